/* --name, --find, --find-all-apple and --lookup. */
#include "request.h"

#include "common/tool.h"

#include <dwarf/highlevel/apple.h>
#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/names.h>

#include <stdlib.h>
#include <string.h>

/* Many DIEs may share a long name, and many skeletons a split unit. So a search starts with some
 * credit, each byte of a unit earns more, and each byte that may be read again and again costs. */
enum {
    FIRST_CREDIT = 16 << 20,
    CREDIT_PER_BYTE = 256,
    COPIED_BYTE_COST = 8,
    FREE_NAME_BYTES = 1024,
};

typedef struct name_search {
    dump_request *request;
    int64_t credit;
    dwk_die *matches;
    size_t count;
    size_t capacity;
    bool has_stopped;
} name_search;

static void dump_matches(name_search *search, const dwk_context *context)
{
    dump_request *request = search->request;
    dwk_dump_dies(search->matches, search->count, &request->dump, tool_sink(request->output), NULL);
    free(search->matches);
    dwk_error error = {
        .status = DWK_E_LIMIT,
        .file = dwk_context_name(context),
        .what = "past the limit on long names and split units that a search reads again"};
    if (search->credit < 0)
        report_problem(request, &error);
}

static bool goes_on(const name_search *search)
{
    return search->credit >= 0 && !search->has_stopped;
}

static bool matches(name_search *search, const char *name)
{
    const dump_request *request = search->request;
    size_t size = request->use_regex ? strlen(name) : 0;
    if (size > FREE_NAME_BYTES)
        search->credit -= (int64_t)(size - FREE_NAME_BYTES);
    for (size_t i = 0; i < request->names.count; i++) {
        const char *pattern = request->names.words[i];
        if ((request->use_regex     ? regexec(&request->patterns[i], name, 0, NULL, 0)
             : request->ignore_case ? strcasecmp(pattern, name)
                                    : strcmp(pattern, name)) == 0)
            return true;
    }
    return false;
}

static bool make_room(name_search *search, size_t capacity)
{
    dwk_die *grown = reallocarray(search->matches, capacity, sizeof *grown);
    if (!grown) {
        report_no_memory(search->request);
        search->has_stopped = true;
        return false;
    }
    search->matches = grown;
    search->capacity = capacity;
    return true;
}

static void add_match(name_search *search, const dwk_die *die)
{
    if (search->count < search->capacity || make_room(search, 2 * search->capacity + 16))
        search->matches[search->count++] = *die;
}

/* Of the names in a unit that cannot be read, the first is reported. */
static void search_unit(name_search *search, const dwk_unit *unit)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    const dwk_unit *first;
    bool is_copy =
        dwk_unit_by_index(info->context, info->index, &first, NULL) == DWK_OK && first != unit;
    search->credit += (is_copy ? -COPIED_BYTE_COST : CREDIT_PER_BYTE) * (int64_t)info->length;

    bool was_reported = false;
    dwk_die die;
    dwk_error error;
    dwk_status status = DWK_OK;
    dwk_die_iter walk = dwk_die_begin(unit, 0);
    while (goes_on(search) && (status = dwk_die_next(&walk, &die, &error)) == DWK_OK) {
        const char *name;
        dwk_status named = dwk_die_name(&die, &name, &error);
        if ((named == DWK_OK && matches(search, name)) ||
            (dwk_die_linkage_name(&die, &name, NULL) == DWK_OK && matches(search, name)))
            add_match(search, &die);
        if (!was_reported)
            check(search->request, named, &error);
        was_reported |= named < 0;
    }
    check(search->request, status, &error);
}

void dump_by_name(dump_request *request, const dwk_context *context)
{
    name_search search = {.request = request, .credit = FIRST_CREDIT};
    const dwk_unit *unit, *split;
    dwk_error error;
    dwk_status status;
    dwk_unit_iter units = dwk_unit_begin(context);
    while (goes_on(&search) && (status = dwk_unit_next(&units, &unit, &error)) != DWK_END) {
        if (status == DWK_OK)
            search_unit(&search, unit);
        if (status == DWK_OK && (request->dump.flags & DWK_DUMP_SPLIT_UNITS)) {
            status = dwk_unit_split(unit, &split, &error);
            if (status == DWK_OK && split != unit)
                search_unit(&search, split);
        }
        check(request, status, &error);
    }
    dump_matches(&search, context);
}

/* Apple's tables. They may also index what is no definition, or goes by another name. */

typedef struct apple_tables {
    dwk_apple_table each[3];
    size_t count;
} apple_tables;

/* `error` is NULL where a bad table does not matter, as the units have been searched too. */
static apple_tables read_apple_tables(name_search *search, const dwk_context *context,
                                      dwk_error *error)
{
    static const dwk_section_id ids[] = {DWK_SECTION_APPLE_NAMES, DWK_SECTION_APPLE_TYPES,
                                         DWK_SECTION_APPLE_NAMESPACES};
    apple_tables tables = {.count = 0};
    for (size_t i = 0; i < sizeof ids / sizeof ids[0]; i++) {
        const dwk_section *section;
        dwk_status status = dwk_context_section(context, ids[i], 0, &section, error);
        if (status == DWK_OK)
            status = dwk_apple_table_read(context, section, &tables.each[tables.count], error);
        if (error)
            check(search->request, status, error);
        if (status == DWK_OK) {
            search->credit += (int64_t)section->bytes.size;
            tables.count++;
        }
    }
    return tables;
}

static void add_apple_entries(name_search *search, const dwk_apple_table *table,
                              const dwk_apple_name *name, dwk_error *error)
{
    search->credit -= (int64_t)(name->end_offset - name->offset);
    for (uint32_t i = 0; i < name->entry_count && goes_on(search); i++) {
        uint64_t offset;
        dwk_die die;
        if (!dwk_apple_name_die_offset(table, name, i, &offset))
            continue;
        dwk_status status = dwk_die_at(table->context, offset, &die, error);
        if (error ? check(search->request, status, error) : status == DWK_OK)
            add_match(search, &die);
    }
}

/* Adds the entries for `text` of the tables from `first` on. */
static void find_in_apple(name_search *search, const apple_tables *tables, size_t first,
                          const char *text, dwk_error *error)
{
    dwk_apple_name name;
    for (size_t i = first; i < tables->count; i++)
        if (dwk_apple_table_find(&tables->each[i], text, &name, NULL) == DWK_OK)
            add_apple_entries(search, &tables->each[i], &name, error);
}

static int compare_dies(const void *left, const void *right)
{
    const dwk_die *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* If there are matches past the `first` few, sorts them all and keeps each once. */
static void drop_repeats(name_search *search, size_t first)
{
    if (search->count == first)
        return;
    qsort(search->matches, search->count, sizeof *search->matches, compare_dies);
    size_t kept = 1;
    for (size_t i = 1; i < search->count; i++) {
        const dwk_die *last = &search->matches[kept - 1], *die = &search->matches[i];
        if (die->offset != last->offset || die->unit != last->unit)
            search->matches[kept++] = *die;
    }
    search->count = kept;
}

/* A name is shown with the first table that has it, but with the entries of all. */
static void dump_apple_name(name_search *search, const apple_tables *tables, size_t table,
                            const dwk_apple_name *name)
{
    dump_request *request = search->request;
    dwk_sink sink = tool_sink(request->output);
    dwk_error error;
    dwk_apple_name earlier;
    search->credit -= (int64_t)(strlen(name->text) / FREE_NAME_BYTES * FREE_NAME_BYTES) + 1;
    for (size_t i = 0; i < table; i++)
        if (dwk_apple_table_find(&tables->each[i], name->text, &earlier, NULL) == DWK_OK)
            return;
    add_apple_entries(search, &tables->each[table], name, &error);
    find_in_apple(search, tables, table + 1, name->text, &error);
    drop_repeats(search, 0);
    fputs("\nApple accelerator entries with name = \"", request->output);
    dwk_text_print(name->text, sink);
    fputs("\":\n", request->output);
    /* Each name has the whole limit on output, so the first to pass it ends the search. */
    if (dwk_dump_dies(search->matches, search->count, &request->dump, sink, NULL) == DWK_E_LIMIT)
        search->has_stopped = true;
    search->count = 0;
}

void dump_all_apple(dump_request *request, const dwk_context *context)
{
    name_search search = {.request = request, .credit = FIRST_CREDIT};
    dwk_apple_name name;
    dwk_error error;
    apple_tables tables = read_apple_tables(&search, context, &error);
    for (size_t number = 0; number < tables.count; number++) {
        const dwk_apple_table *table = &tables.each[number];
        uint32_t hash;
        for (uint32_t i = 0; dwk_apple_table_hash(table, i, &hash, &name.end_offset); i++)
            while (
                goes_on(&search) &&
                check(request, dwk_apple_name_read(table, name.end_offset, &name, &error), &error))
                dump_apple_name(&search, &tables, number, &name);
    }
    dump_matches(&search, context);
}

static void find_definitions(name_search *search, const dwk_context *context, const char *name)
{
    dwk_name_options options = {.struct_size = sizeof options,
                                .kinds = DWK_NAME_ANY,
                                .jobs = search->request->dump.jobs,
                                .skipped = report_problem,
                                .user = search->request};
    size_t count = 64;
    dwk_error error;
    while (count > search->capacity && make_room(search, count)) {
        dwk_status status = dwk_name_find(context, name, &options, search->matches,
                                          search->capacity, &count, &error);
        if (status < 0 && search->request->code == TOOL_SUCCESS)
            report_problem(search->request, &error);
        count = status == DWK_OK ? count : 0;
        options.skipped = NULL;
    }
    search->count = count < search->capacity ? count : search->capacity;
}

void dump_by_index(dump_request *request, const dwk_context *context)
{
    for (size_t i = 0; i < request->finds.count; i++) {
        name_search search = {.request = request, .credit = FIRST_CREDIT};
        find_definitions(&search, context, request->finds.words[i]);
        size_t definitions = search.count;
        apple_tables tables = read_apple_tables(&search, context, NULL);
        find_in_apple(&search, &tables, 0, request->finds.words[i], NULL);
        drop_repeats(&search, definitions);
        dump_matches(&search, context);
    }
}

/* In an unlinked object the address is an offset, which each section of code may have. */
static dwk_status look_up_offset(const dump_request *request, const dwk_context *context)
{
    dwk_status outcome = DWK_NOT_FOUND;
    const dwk_object_section *section;
    for (size_t i = 0; (section = dwk_object_section_by_index(dwk_context_object(context), i));
         i++) {
        if (!(section->flags & DWK_OBJECT_SECTION_CODE) || request->lookup >= section->size)
            continue;
        dwk_status status = dwk_dump_lookup(context, section->address + request->lookup,
                                            &request->dump, tool_sink(request->output), NULL);
        outcome = status < outcome ? status : outcome;
    }
    return outcome;
}

void dump_by_address(dump_request *request, const dwk_context *context)
{
    const dwk_object_info *info = dwk_object_get_info(dwk_context_object(context));
    dwk_status status = info->made_up_addresses
                            ? look_up_offset(request, context)
                            : dwk_dump_lookup(context, request->lookup, &request->dump,
                                              tool_sink(request->output), NULL);
    if (status != DWK_NOT_FOUND)
        return;
    tool_report("error", &(dwk_error){.status = status,
                                      .flags = DWK_ERROR_HAS_VALUE,
                                      .file = info->name,
                                      .what = "no unit covers the address",
                                      .value = request->lookup});
    request->code = tool_worse(request->code, TOOL_BAD_INPUT);
}
