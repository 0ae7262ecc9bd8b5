#include "dump/info/file_names.h"

#include "dump/line/shared_tables.h"

#include <string.h>

/* A unit reads a header for itself if it has no more than these many bytes. */
enum {
    SMALL_HEADER = 1024,
    HEADER_PER_UNIT_BYTE = 8,
};

static dwk_status add_file(void *user, uint64_t index, const dwki_file_parts *parts,
                           dwk_error *error)
{
    dwki_file_names *names = user;
    (void)index;
    return DWKI_PUSH(names->arena.memory, &names->files, error, (dwki_file_name){.parts = *parts});
}

dwk_status dwki_file_names_read(dwki_file_names *names, const dwk_line_table *table,
                                dwk_error *error)
{
    names->first_index = table->encoding.version < 5;
    return dwki_line_visit_files(table, add_file, names, error);
}

typedef struct lent_names {
    dwki_file_names names;
    dwk_status status;
    dwk_error problem;
} lent_names;

static dwk_status build_lent_names(const void *unit, dwki_arena *arena, void **result,
                                   dwk_error *error)
{
    lent_names *lent = *result = dwki_arena_allocate(arena, 1, sizeof *lent, error);
    if (!lent)
        return DWK_E_NO_MEMORY;
    dwk_line_table table;
    DWKI_TRY(dwk_unit_line_table(unit, &table, error));
    dwki_file_names read = {.arena = {.memory = arena->memory}};
    lent->status = dwki_file_names_read(&read, &table, &lent->problem);
    size_t count = read.files.count;
    dwki_file_name *files = dwki_arena_keep(arena, read.files.items, count, sizeof *files, error);
    lent->names.files.items = files;
    lent->names.files.count = count;
    dwki_file_names_clear(&read);
    return files ? DWK_OK : DWK_E_NO_MEMORY;
}

static dwk_status borrow(dwki_file_names *names, const dwk_line_table *table, dwk_error *error)
{
    static const dwki_cache cache = {build_lent_names};
    dwki_shared_table *shared;
    lent_names *lent;
    DWKI_TRY(dwki_shared_table_of(table, &shared, error));
    DWKI_TRY(dwki_slot_cached(table->context, &shared->files, &cache, shared->unit, (void **)&lent,
                              error));
    names->borrowed = &lent->names;
    names->first_index = table->encoding.version < 5;
    return lent->status < 0 ? dwki_fail_again(error, &lent->problem) : DWK_OK;
}

dwk_status dwki_file_names_load(dwki_file_names *names, const dwk_unit *unit, dwk_error *error)
{
    dwki_file_names_clear(names);
    names->unit = unit;
    dwk_line_table table;
    DWKI_TRY(dwk_unit_line_table(unit, &table, error));
    bool is_large = table.header_length > SMALL_HEADER &&
                    table.header_length / HEADER_PER_UNIT_BYTE > dwk_unit_get_info(unit)->length;
    dwk_status status = is_large ? borrow(names, &table, error) : DWK_NOT_FOUND;
    return status == DWK_NOT_FOUND ? dwki_file_names_read(names, &table, error) : status;
}

/* Only measures while `chars` is NULL. */
typedef struct path_text {
    char *chars;
    size_t size;
} path_text;

static bool append_to_path(void *user, const char *chars, size_t size)
{
    path_text *path = user;
    if (path->chars)
        memcpy(path->chars + path->size, chars, size);
    path->size += size;
    return true;
}

static void join(const char *const parts[3], dwk_sink sink)
{
    bool needs_separator = false;
    for (int i = 0; i < 3; i++) {
        if (parts[i][0] == '\0')
            continue;
        if (needs_separator)
            sink.write(sink.user, "/", 1);
        dwk_text_print(parts[i], sink);
        needs_separator = parts[i][strlen(parts[i]) - 1] != '/';
    }
}

dwk_status dwki_file_name_join(dwki_file_names *names, dwki_file_name *file, dwk_error *error)
{
    path_text path = {0};
    join(file->parts.parts, (dwk_sink){append_to_path, &path});
    path = (path_text){dwki_arena_allocate(&names->arena, path.size + 1, 1, error), 0};
    if (!path.chars)
        return DWK_E_NO_MEMORY;
    join(file->parts.parts, (dwk_sink){append_to_path, &path});
    file->path = path.chars;
    file->path_size = path.size;
    return DWK_OK;
}

void dwki_put_file_name(dwki_text *text, const dwki_file_name *file)
{
    if (file->path)
        dwki_put_chars(text, file->path, file->path_size);
    else if (!text->failed)
        join(file->parts.parts, dwki_text_sink(text));
}

/* Finding one runs the whole program, so it is done in one unit for all that share the table. */
static dwk_status find_defined_file(const dwk_unit *unit, uint64_t index, dwki_file_name *file)
{
    dwk_line_table table;
    dwki_shared_table *shared;
    *file = (dwki_file_name){.parts = {{"", "", ""}}};
    bool found = dwk_unit_line_table(unit, &table, NULL) == DWK_OK &&
                 dwki_shared_table_of(&table, &shared, NULL) == DWK_OK &&
                 dwk_unit_file_path(shared->unit, index, &file->parts.parts[2], NULL) == DWK_OK;
    return found ? DWK_OK : DWK_NOT_FOUND;
}

dwk_status dwki_file_names_get(dwki_file_names *names, uint64_t index, dwki_file_name *file,
                               dwk_error *error)
{
    const dwki_file_names *holder = names->borrowed ? names->borrowed : names;
    uint64_t position = index - names->first_index;
    /* Before version 5, a file past those of the header may come from DW_LNE_define_file. */
    if (position >= holder->files.count)
        return index > 0 && names->first_index > 0 ? find_defined_file(names->unit, index, file)
                                                   : DWK_NOT_FOUND;
    dwki_file_name *found = &holder->files.items[position];
    if (!found->path && !names->borrowed)
        DWKI_TRY(dwki_file_name_join(names, found, error));
    *file = *found;
    return DWK_OK;
}

void dwki_file_names_clear(dwki_file_names *names)
{
    dwki_memory *memory = names->arena.memory;
    dwki_arena_release(&names->arena);
    dwki_release(memory, names->files.items);
    *names = (dwki_file_names){.arena = {.memory = memory}};
}
