#include "dump/file_names.h"

#include <dwki/text.h>

#include <string.h>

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

dwk_status dwki_file_names_replace(dwki_file_names *names, const dwk_line_table *table,
                                   dwk_error *error)
{
    const char *directory = "";
    bool is_known = dwki_unit_directory(table->unit, &directory, NULL) >= 0;
    if (is_known && names->source.section == table->section &&
        names->source.offset == table->offset && strcmp(names->source.directory, directory) == 0)
        return DWK_OK;
    dwki_file_names_clear(names);
    DWKI_TRY(dwki_file_names_read(names, table, error));
    names->source.section = table->section;
    names->source.offset = table->offset;
    names->source.directory = directory;
    return DWK_OK;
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

static void join(const char *const parts[3], path_text *path)
{
    bool needs_separator = false;
    for (int i = 0; i < 3; i++) {
        if (parts[i][0] == '\0')
            continue;
        if (needs_separator)
            append_to_path(path, "/", 1);
        dwk_text_print(parts[i], (dwk_sink){append_to_path, path});
        needs_separator = parts[i][strlen(parts[i]) - 1] != '/';
    }
}

static dwk_status make_path(dwki_file_names *names, dwki_file_name *file, dwk_error *error)
{
    const char *const *parts = file->parts.parts;
    path_text path = {0};
    join(parts, &path);
    path = (path_text){dwki_arena_allocate(&names->arena, path.size + 1, 1, error), 0};
    if (!path.chars)
        return DWK_E_NO_MEMORY;
    join(parts, &path);
    file->path = path.chars;
    file->path_size = path.size;
    return DWK_OK;
}

dwk_status dwki_file_names_get(dwki_file_names *names, uint64_t index, const dwki_file_name **file,
                               dwk_error *error)
{
    uint64_t position = index - names->first_index;
    if (position >= names->files.count)
        return DWK_NOT_FOUND;
    dwki_file_name *found = &names->files.items[position];
    *file = found;
    return found->path ? DWK_OK : make_path(names, found, error);
}

void dwki_file_names_clear(dwki_file_names *names)
{
    dwki_memory *memory = names->arena.memory;
    dwki_arena_release(&names->arena);
    dwki_release(memory, names->files.items);
    *names = (dwki_file_names){.arena = {.memory = memory}};
}
