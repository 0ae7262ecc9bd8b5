/* From a file and line to addresses. Only tables that name the file have their programs run. */
#include "query/address/address_index.h"
#include "sections/context/services.h"

#include "sections/context/sharing.h"
#include "sections/line/line_internal.h"

#include <dwki/mem.h>

enum {
    ROWS_AT_ONCE = 64,
    /* How many scopes a search may look at, since any number of rows may be in the same deep ones.
     */
    FIRST_SCOPES = 1 << 20,
    SCOPES_PER_ROW = 256,
};

/* Reads a path's components from the last, dropping `.` and resolving `..`. */
typedef struct component_reader {
    dwki_file_parts path;
    size_t part; /* parts before this one are unread */
    const char *start;
    const char *end;
} component_reader;

static component_reader components_of(dwki_file_parts path)
{
    return (component_reader){.path = path, .part = DWKI_COUNT(path.parts)};
}

static bool previous_component(component_reader *reader, const char **name, size_t *size)
{
    size_t dropped = 0;
    for (;;) {
        while (reader->end == reader->start) {
            if (reader->part == 0)
                return false;
            reader->start = reader->path.parts[--reader->part];
            reader->end = reader->start + strlen(reader->start);
        }
        *name = reader->end;
        while (*name > reader->start && (*name)[-1] != '/' && (*name)[-1] != '\\')
            --*name;
        *size = (size_t)(reader->end - *name);
        reader->end = *name > reader->start ? *name - 1 : *name;
        if (*size == 0 || (*size == 1 && **name == '.'))
            continue;
        if (*size == 2 && memcmp(*name, "..", 2) == 0)
            dropped++;
        else if (dropped-- == 0)
            return true;
    }
}

static bool path_ends_with(const dwki_file_parts *path, const char *ending)
{
    component_reader whole = components_of(*path);
    component_reader wanted = components_of((dwki_file_parts){{"", "", ending}});
    const char *name, *wanted_name;
    size_t size, wanted_size;
    bool matched = false;
    while (previous_component(&wanted, &wanted_name, &wanted_size)) {
        if (!previous_component(&whole, &name, &size) || size != wanted_size ||
            memcmp(name, wanted_name, size) != 0)
            return false;
        matched = true;
    }
    return matched && (ending[0] != '/' || !previous_component(&whole, &name, &size));
}

typedef struct candidate {
    dwk_line_address place;
    const dwk_unit *unit;
    const void *scope; /* the inlined call, function or unit that holds it */
    bool is_inlined;
} candidate;

typedef struct line_search {
    const dwk_context *program;
    dwki_memory *memory;
    const char *file;
    uint32_t line;
    DWKI_ARRAY(bool) wanted_files;    /* by index, in the table being read */
    DWKI_ARRAY(candidate) candidates; /* all on the nearest line so far */
    dwki_sharing tables;
    dwk_error damage;
} line_search;

static dwk_status note_file(void *user, uint64_t index, const dwki_file_parts *path,
                            dwk_error *error)
{
    line_search *search = user;
    if (!path_ends_with(path, search->file))
        return DWK_OK;
    while (search->wanted_files.count <= index)
        DWKI_TRY(DWKI_PUSH(search->memory, &search->wanted_files, error, false));
    search->wanted_files.items[index] = true;
    return DWK_OK;
}

static bool is_wanted(const line_search *search, const dwk_line_row *row)
{
    return (row->flags & (DWK_LINE_IS_STMT | DWK_LINE_END_SEQUENCE)) == DWK_LINE_IS_STMT &&
           row->file < search->wanted_files.count && search->wanted_files.items[row->file] &&
           row->line >= search->line && row->line > 0 &&
           (search->candidates.count == 0 ||
            row->line <= search->candidates.items[0].place.position.line);
}

static dwk_status add_candidate(line_search *search, const dwk_line_table *table,
                                const dwk_line_row *row, dwk_error *error)
{
    candidate found = {.place.address = row->address, .unit = table->unit, .scope = table->unit};
    if (table->context != search->program) {
        dwk_status status = dwk_context_unmap_address(search->program, table->context, row->address,
                                                      &found.place.address, error);
        if (status != DWK_OK)
            return status == DWK_NOT_FOUND ? DWK_OK : status;
    }
    DWKI_TRY(dwki_row_position(table->unit, row, &found.place.position, error));
    if (search->candidates.count > 0 && row->line < search->candidates.items[0].place.position.line)
        search->candidates.count = 0;
    return DWKI_PUSH(search->memory, &search->candidates, error, found);
}

/* A dropped sequence may have the very range of the live one. The function there picks its own. */
static bool is_chosen_sequence(const dwk_line_table *table, uint64_t offset, uint64_t address)
{
    dwki_place place;
    dwk_line_iter chosen;
    return dwki_place_from(table->context, table->unit, address, &place, NULL) != DWK_OK ||
           !place.function ||
           (place.unit == table->unit &&
            dwki_rows_before(place.unit, address, place.function, &chosen, NULL) == DWK_OK &&
            chosen.offset_ == offset);
}

/* `rows` start the sequence at `offset`, and `rest` follows them. */
static bool is_live_sequence(uint64_t offset, dwk_line_iter rest, const dwk_line_row *rows,
                             size_t count)
{
    const dwk_line_table *table = rest.table_;
    dwk_line_row last = rows[count - 1];
    if (!dwki_is_contested(table->context, rows[0].address))
        return dwk_context_is_live(table->context, rows[0].address);
    while (!(last.flags & DWK_LINE_END_SEQUENCE)) {
        if (dwk_line_next(&rest, &last, NULL) != DWK_OK)
            return false;
    }
    dwk_range range = {rows[0].address, last.address};
    return range.begin < range.end && dwki_range_is_live(table->context, table->unit, range) &&
           is_chosen_sequence(table, offset, range.begin);
}

static dwk_status search_unit(line_search *search, const dwk_unit *unit, dwk_error *error)
{
    dwk_line_table table;
    search->wanted_files.count = 0;
    DWKI_TRY(dwk_unit_line_table(unit, &table, error));
    DWKI_TRY(dwki_sharing_enter(&search->tables, table.section, table.offset, error));
    dwki_sharing_leave(&search->tables, table.end_offset);
    DWKI_TRY(dwki_line_visit_files(&table, note_file, search, error));

    dwk_line_iter iter = dwk_line_begin(&table);
    bool starts_sequence = true, is_live = false;
    while (search->wanted_files.count > 0) {
        dwk_line_row rows[ROWS_AT_ONCE];
        size_t count;
        uint64_t offset = iter.offset_;
        DWKI_TRY(dwk_line_next_batch(&iter, rows, ROWS_AT_ONCE, &count, error));
        if (starts_sequence)
            is_live = is_live_sequence(offset, iter, rows, count);
        starts_sequence = rows[count - 1].flags & DWK_LINE_END_SEQUENCE;
        for (size_t i = 0; is_live && i < count; i++)
            if (is_wanted(search, &rows[i]))
                DWKI_TRY(add_candidate(search, &table, &rows[i], error));
    }
    return DWK_OK;
}

static dwk_status search_context(line_search *search, const dwk_context *context, dwk_error *error)
{
    size_t count = 0;
    dwk_error failure;
    search->tables = (dwki_sharing){0};
    dwk_status status = dwk_unit_count(context, &count, &failure);
    DWKI_TRY(dwki_note_damage(status, &failure, &search->damage, error));
    for (size_t i = 0; i < count; i++) {
        const dwk_unit *unit;
        dwk_die root;
        status = dwk_unit_by_index(context, i, &unit, &failure);
        if (status == DWK_OK && !dwki_unit_may_hold_code(unit))
            continue;
        if (status == DWK_OK)
            status = dwk_unit_root(unit, &root, &failure);
        if (status == DWK_OK && root.tag != DWK_TAG_partial_unit)
            status = search_unit(search, unit, &failure);
        DWKI_TRY(dwki_note_damage(status, &failure, &search->damage, error));
    }
    return DWK_OK;
}

static dwk_status search_program(line_search *search, dwk_error *error)
{
    if (!dwki_context_is_moved(search->program))
        DWKI_TRY(search_context(search, search->program, error));
    for (size_t i = 0;; i++) {
        const dwk_context *object;
        dwk_error failure;
        dwk_status status =
            dwk_context_mapped_object_by_index(search->program, i, &object, &failure);
        if (status == DWK_END)
            return DWK_OK;
        DWKI_TRY(status == DWK_OK ? search_context(search, object, error)
                                  : dwki_note_damage(status, &failure, &search->damage, error));
    }
}

static dwk_status find_scope(const dwk_context *program, candidate *found, uint64_t *scopes_seen,
                             dwk_error *error)
{
    dwki_place place;
    dwki_scopes around;
    DWKI_TRY(dwki_place_from(program, found->unit, found->place.address, &place, error));
    if (!place.function)
        return DWK_OK;
    dwk_status status = dwki_scopes_at(place.function, place.address, &around, error);
    *scopes_seen += around.count;
    DWKI_TRY(status);
    const dwki_scope *call = around.call;
    /* A statement that starts with an inlined call belongs to the scope that makes the call. */
    for (const dwki_scope *inner = call; inner; inner = dwki_scope_caller(inner)) {
        dwk_die die;
        uint64_t line;
        const char *file;
        ++*scopes_seen;
        DWKI_TRY(dwk_unit_die_at(place.function->unit, inner->offset, &die, error));
        DWKI_TRY(dwki_die_file(&die, DWK_AT_call_file, &file, error));
        if (dwk_die_unsigned(&die, DWK_AT_call_line, &line, NULL) == DWK_OK && file &&
            line == found->place.position.line && strcmp(file, found->place.position.file) == 0)
            call = dwki_scope_caller(inner);
    }
    found->is_inlined = call != NULL;
    found->scope = call ? (const void *)call : place.function;
    return DWK_OK;
}

static int compare_addresses(const void *left, const void *right)
{
    return dwki_compare_u64(((const candidate *)left)->place.address,
                            ((const candidate *)right)->place.address);
}

static int compare_scopes(const void *left, const void *right)
{
    return dwki_compare_u64((uintptr_t)((const candidate *)left)->scope,
                            (uintptr_t)((const candidate *)right)->scope);
}

/* Sorts the candidates, and keeps the first of each run of equal ones. */
static dwk_status keep_distinct(line_search *search, int (*compare)(const void *, const void *),
                                dwk_error *error)
{
    candidate *items = search->candidates.items;
    DWKI_TRY(
        dwki_sort(search->memory, items, search->candidates.count, sizeof *items, compare, error));
    size_t kept = 0;
    for (size_t i = 0; i < search->candidates.count; i++)
        if (kept == 0 || compare(&items[kept - 1], &items[i]) != 0)
            items[kept++] = items[i];
    search->candidates.count = kept;
    return DWK_OK;
}

static dwk_status keep_first_of_each_scope(line_search *search, dwk_error *error)
{
    DWKI_TRY(keep_distinct(search, compare_addresses, error));
    uint64_t scopes_seen = 0;
    for (size_t i = 0; i < search->candidates.count; i++) {
        if (scopes_seen > FIRST_SCOPES + (uint64_t)SCOPES_PER_ROW * i)
            return dwki_fail(error, DWK_E_LIMIT,
                             "past the limit on the scopes around a line's rows");
        dwk_error failure;
        dwk_status status =
            find_scope(search->program, &search->candidates.items[i], &scopes_seen, &failure);
        DWKI_TRY(dwki_note_damage(status, &failure, &search->damage, error));
    }
    DWKI_TRY(keep_distinct(search, compare_scopes, error));
    for (size_t i = 0; i < search->candidates.count; i++) {
        candidate *found = &search->candidates.items[i];
        if (found->is_inlined)
            continue;
        dwk_error failure;
        dwk_status status =
            dwki_skip_prologue(search->program, found->unit, &found->place, &failure);
        DWKI_TRY(dwki_note_damage(status, &failure, &search->damage, error));
    }
    return keep_distinct(search, compare_addresses, error);
}

static dwk_status find_line(const dwk_context *context, const char *file, uint32_t line,
                            dwk_line_address *addresses, size_t capacity, size_t *count,
                            dwk_error *error)
{
    line_search search = {
        .program = context, .memory = dwki_context_memory(context), .file = file, .line = line};
    dwk_status status = search_program(&search, error);
    if (status == DWK_OK)
        status = keep_first_of_each_scope(&search, error);
    *count = status == DWK_OK ? search.candidates.count : 0;
    for (size_t i = 0; i < *count && i < capacity; i++)
        addresses[i] = search.candidates.items[i].place;
    dwki_release(search.memory, search.wanted_files.items);
    dwki_release(search.memory, search.candidates.items);
    if (status == DWK_OK && (*count == 0 || search.damage.status < 0))
        return dwki_miss(&search.damage, error);
    return status;
}

dwk_status dwk_line_addresses(const dwk_context *context, const char *file, uint32_t line,
                              dwk_line_address *addresses, size_t capacity, size_t *count,
                              dwk_error *error)
{
    dwki_memory_watch watch = dwki_context_watch(context);
    return dwki_watch_end(watch, find_line(context, file, line, addresses, capacity, count, error),
                          error);
}
