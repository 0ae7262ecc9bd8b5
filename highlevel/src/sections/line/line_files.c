/* From a unit's file indexes to files and paths. A unit's files are listed on first need, and each
 * path is joined when it is first asked for. */
#include "sections/line/line_internal.h"

#include <string.h>

enum {
    LONGEST_SCHEME = 64,
};

typedef struct directory_list {
    DWKI_ARRAY(const char *) names; /* by index */
    const char *of_unit;
    bool first_is_of_unit;
} directory_list;

/* Enough to read one file again. */
typedef struct listed_file {
    uint64_t offset;
    _Atomic(void *) path;
} listed_file;

typedef struct file_list {
    dwk_line_table table;
    dwk_line_entry_iter header; /* knows the format of the files there */
    directory_list directories;
    listed_file *files;
    size_t count;
    uint64_t first_index;
} file_list;

typedef DWKI_ARRAY(uint64_t) offset_array;

static bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

/* As in `sdk://v1/include`, which wasi-sdk writes (RFC 3986, 3.1). */
static bool has_url_scheme(const char *path)
{
    size_t size = 0;
    while (size < LONGEST_SCHEME &&
           (is_letter(path[size]) ||
            (size > 0 && path[size] != '\0' && strchr("0123456789+-.", path[size]))))
        size++;
    return size > 0 && strncmp(path + size, "://", 3) == 0;
}

/* Either kind of path, since the file may come from any system. */
static bool is_absolute(const char *path)
{
    bool has_drive = is_letter(path[0]) && path[1] == ':';
    return path[0] == '/' || (path[0] == '\\' && path[1] == '\\') ||
           (has_drive && is_separator(path[2])) || has_url_scheme(path);
}

dwk_status dwki_unit_directory(const dwk_unit *unit, const char **directory, dwk_error *error)
{
    dwk_die root;
    dwk_attr attr;
    DWKI_TRY(dwk_unit_root(unit, &root, error));
    DWKI_TRY(dwk_die_attr_inherited(&root, DWK_AT_comp_dir, &attr, error));
    return dwk_attr_string(&attr, directory, error);
}

/* The caller releases `names`, after a failure too. */
static dwk_status list_directories(const dwk_line_table *table, directory_list *list,
                                   dwk_error *error)
{
    dwki_memory *memory = dwki_context_memory(table->context);
    *list = (directory_list){.of_unit = "", .first_is_of_unit = table->encoding.version >= 5};
    dwk_status status =
        table->unit ? dwki_unit_directory(table->unit, &list->of_unit, error) : DWK_OK;
    /* A directory in a supplementary file that is absent leaves paths relative. */
    if (status < 0 && status != DWK_E_MISSING)
        return status;
    if (!list->first_is_of_unit)
        DWKI_TRY(DWKI_PUSH(memory, &list->names, error, ""));
    dwk_line_entry_iter iter = dwk_line_directories_begin(table);
    dwk_line_entry entry;
    while ((status = dwk_line_entry_next(&iter, &entry, error)) == DWK_OK)
        DWKI_TRY(DWKI_PUSH(memory, &list->names, error, entry.path.text));
    return status == DWK_END ? DWK_OK : status;
}

static dwki_file_parts path_parts(const directory_list *list, const dwk_line_entry *file)
{
    const char *name = file->path.text;
    if (is_absolute(name))
        return (dwki_file_parts){{"", "", name}};
    const char *directory =
        file->directory < list->names.count ? list->names.items[file->directory] : "";
    bool is_whole = is_absolute(directory) || (file->directory == 0 && list->first_is_of_unit);
    return (dwki_file_parts){{is_whole ? "" : list->of_unit, directory, name}};
}

dwk_status dwki_line_visit_files(const dwk_line_table *table,
                                 dwk_status (*visit)(void *user, uint64_t index,
                                                     const dwki_file_parts *path, dwk_error *error),
                                 void *user, dwk_error *error)
{
    directory_list directories;
    dwk_line_entry_iter iter = dwk_line_files_begin(table);
    dwk_line_entry file;
    dwk_status status = list_directories(table, &directories, error);
    while (status == DWK_OK && (status = dwk_line_entry_next(&iter, &file, error)) == DWK_OK) {
        dwki_file_parts path = path_parts(&directories, &file);
        status = visit(user, file.index, &path, error);
    }
    dwki_release(dwki_context_memory(table->context), (void *)directories.names.items);
    return status == DWK_END ? DWK_OK : status;
}

static dwk_status keep_files(file_list *list, const offset_array *offsets, dwki_arena *arena,
                             dwk_error *error)
{
    list->count = offsets->count;
    list->files = dwki_arena_allocate(arena, list->count, sizeof *list->files, error);
    if (!list->files)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < list->count; i++)
        list->files[i].offset = offsets->items[i];
    return DWK_OK;
}

static dwk_status keep_directories(file_list *list, dwki_arena *arena, dwk_error *error)
{
    directory_list *directories = &list->directories;
    dwk_status status = list_directories(&list->table, directories, error);
    const char **names = directories->names.items;
    directories->names.items = NULL;
    if (status == DWK_OK) {
        directories->names.items = (const char **)dwki_arena_keep(
            arena, (const void *)names, directories->names.count, sizeof *names, error);
        status = directories->names.items ? DWK_OK : DWK_E_NO_MEMORY;
    }
    dwki_release(arena->memory, (void *)names);
    return status;
}

static dwk_status build_header_files(const void *unit, dwki_arena *arena, void **result,
                                     dwk_error *error)
{
    file_list *list = *result = dwki_arena_allocate(arena, 1, sizeof *list, error);
    if (!list)
        return DWK_E_NO_MEMORY;
    dwk_status status = dwk_unit_line_table(unit, &list->table, error);
    if (status != DWK_OK)
        return status == DWK_NOT_FOUND ? DWK_OK : status;
    DWKI_TRY(keep_directories(list, arena, error));

    list->first_index = list->table.encoding.version >= 5 ? 0 : 1;
    offset_array offsets = {0};
    dwk_line_entry_iter iter = dwk_line_files_begin(&list->table);
    dwk_line_entry file;
    while (status == DWK_OK && (status = dwk_line_entry_next(&iter, &file, error)) == DWK_OK)
        status = DWKI_PUSH(arena->memory, &offsets, error, file.offset);
    list->header = iter;
    if (status == DWK_END)
        status = keep_files(list, &offsets, arena, error);
    dwki_release(arena->memory, offsets.items);
    return status;
}

static const dwki_cache header_files = {build_header_files};

/* The files of DW_LNE_define_file, as far as the program can be read. */
static dwk_status build_defined_files(const void *unit, dwki_arena *arena, void **result,
                                      dwk_error *error)
{
    file_list *header;
    DWKI_TRY(dwki_unit_cached(unit, &header_files, (void **)&header, error));
    file_list *list = *result = dwki_arena_allocate(arena, 1, sizeof *list, error);
    if (!list)
        return DWK_E_NO_MEMORY;
    *list = *header;
    list->first_index += header->count;

    offset_array offsets = {0};
    dwk_status status = DWK_OK;
    dwk_line_iter iter = dwk_line_begin(&list->table);
    dwk_line_op op;
    while (status == DWK_OK && dwk_line_next_op(&iter, &op, NULL) == DWK_OK)
        if (op.file.path.text)
            status = DWKI_PUSH(arena->memory, &offsets, error, op.offset);
    if (status == DWK_OK)
        status = keep_files(list, &offsets, arena, error);
    dwki_release(arena->memory, offsets.items);
    return status;
}

static const dwki_cache defined_files = {build_defined_files};

typedef struct found_file {
    const file_list *list;
    listed_file *file;
} found_file;

static dwk_status find_file(const dwk_unit *unit, uint64_t index, found_file *found,
                            dwk_error *error)
{
    file_list *list;
    unit = dwki_line_owner(unit);
    DWKI_TRY(dwki_unit_cached(unit, &header_files, (void **)&list, error));
    if (list->first_index > 0 && index > list->count)
        DWKI_TRY(dwki_unit_cached(unit, &defined_files, (void **)&list, error));
    if (index < list->first_index || index - list->first_index >= list->count)
        return DWK_NOT_FOUND;
    *found = (found_file){list, &list->files[index - list->first_index]};
    return DWK_OK;
}

static dwk_status read_file(const found_file *found, dwk_line_entry *file, dwk_error *error)
{
    const file_list *list = found->list;
    if (found->file->offset < list->table.program_offset) {
        dwk_line_entry_iter iter = list->header;
        iter.offset_ = found->file->offset;
        iter.left_ = 1;
        DWKI_TRY(dwk_line_entry_next(&iter, file, error));
    } else {
        dwk_line_iter iter = dwki_line_begin_at(&list->table, found->file->offset);
        dwk_line_op op;
        DWKI_TRY(dwk_line_next_op(&iter, &op, error));
        *file = op.file;
    }
    file->index = list->first_index + (uint64_t)(found->file - list->files);
    return DWK_OK;
}

dwk_status dwk_unit_file(const dwk_unit *unit, uint64_t index, dwk_line_entry *file,
                         dwk_error *error)
{
    found_file found;
    DWKI_TRY(find_file(unit, index, &found, error));
    return read_file(&found, file, error);
}

static const char *separator_after(const char *directory)
{
    size_t size = strlen(directory);
    return size == 0 || is_separator(directory[size - 1]) ? "" : "/";
}

static dwk_status build_path(const void *owner, dwki_arena *arena, void **result, dwk_error *error)
{
    const found_file *found = owner;
    dwk_line_entry file;
    DWKI_TRY(read_file(found, &file, error));
    dwki_file_parts path = path_parts(&found->list->directories, &file);
    const char *pieces[] = {path.parts[0], separator_after(path.parts[0]),
                            path.parts[1], separator_after(path.parts[1]),
                            path.parts[2], NULL};
    *result = dwki_arena_join(arena, pieces, error);
    return *result ? DWK_OK : DWK_E_NO_MEMORY;
}

dwk_status dwk_unit_file_path(const dwk_unit *unit, uint64_t index, const char **path,
                              dwk_error *error)
{
    static const dwki_cache joined_path = {build_path};
    found_file found;
    void *joined;
    DWKI_TRY(find_file(unit, index, &found, error));
    DWKI_TRY(dwki_slot_cached(found.list->table.context, &found.file->path, &joined_path, &found,
                              &joined, error));
    *path = joined;
    return DWK_OK;
}

dwk_status dwki_die_file(const dwk_die *die, uint32_t name, const char **path, dwk_error *error)
{
    dwk_attr attr;
    uint64_t index;
    *path = NULL;
    dwk_status status = dwk_die_attr_inherited(die, name, &attr, error);
    if (status == DWK_OK)
        status = dwk_attr_unsigned(&attr, &index, error);
    if (status == DWK_OK)
        status = dwk_unit_file_path(attr.unit, index, path, error);
    return status < 0 ? status : DWK_OK;
}

static dwk_status read_number(const dwk_die *die, uint32_t name, uint32_t *number, dwk_error *error)
{
    uint64_t value = 0;
    dwk_status status = dwk_die_unsigned(die, name, &value, error);
    *number = status == DWK_OK ? (uint32_t)value : 0;
    return status < 0 ? status : DWK_OK;
}

dwk_status dwk_die_declared_at(const dwk_die *die, dwk_source_position *position, dwk_error *error)
{
    *position = (dwk_source_position){0};
    DWKI_TRY(read_number(die, DWK_AT_decl_line, &position->line, error));
    DWKI_TRY(read_number(die, DWK_AT_decl_column, &position->column, error));
    DWKI_TRY(dwki_die_file(die, DWK_AT_decl_file, &position->file, error));
    return position->file || position->line != 0 ? DWK_OK : DWK_NOT_FOUND;
}
