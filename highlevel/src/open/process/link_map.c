/* The dynamic linker's list of loaded files, in a process's memory: see <link.h>. */
#include "open/process/process.h"

#include <string.h>

enum {
    MAX_LINK_MAP_LENGTH = 4096,
    MAX_DYNAMIC_ENTRIES = 4096,
    MAX_PATH_SIZE = 4096,
};

/* The fields of `struct r_debug`, and of `struct link_map`, in words. */
enum {
    DEBUG_MAP = 1,
    DEBUG_NEXT = 5, /* from version 2, the next namespace */
    LINK_BIAS = 0,
    LINK_NAME,
    LINK_DYNAMIC,
    LINK_NEXT,
};

typedef struct link_cursor {
    dwk_process *process;
    uint64_t debug; /* the `struct r_debug` of the present namespace */
    uint64_t next;
    uint32_t count;                        /* of the entries read */
    uint64_t address, bias, name, dynamic; /* of the last */
} link_cursor;

static link_cursor link_cursor_begin(dwk_process *process, uint64_t debug)
{
    link_cursor cursor = {.process = process, .debug = debug};
    if (debug != 0)
        dwki_process_read_word(process, debug, DEBUG_MAP, &cursor.next);
    return cursor;
}

static bool link_cursor_next(link_cursor *c)
{
    dwk_process *process = c->process;
    for (uint64_t version; c->next == 0; c->count++) {
        if (c->debug == 0 || c->count >= MAX_LINK_MAP_LENGTH ||
            !dwki_process_read_number(process, c->debug, 4, &version) || version < 2 ||
            !dwki_process_read_word(process, c->debug, DEBUG_NEXT, &c->debug))
            return false;
        c->next = link_cursor_begin(process, c->debug).next;
    }
    c->address = c->next;
    return c->count++ < MAX_LINK_MAP_LENGTH &&
           dwki_process_read_word(process, c->address, LINK_BIAS, &c->bias) &&
           dwki_process_read_word(process, c->address, LINK_NAME, &c->name) &&
           dwki_process_read_word(process, c->address, LINK_DYNAMIC, &c->dynamic) &&
           dwki_process_read_word(process, c->address, LINK_NEXT, &c->next);
}

/* Only a program has DT_DEBUG, which the loader points to its `struct r_debug`. */
static bool read_debug_entry(dwk_process *process, const dwki_process_file *file, uint64_t *debug)
{
    dwki_program_header dynamic = dwki_program_header_first(&file->headers, PT_DYNAMIC);
    uint64_t address = dynamic.address + file->public.bias, tag;
    for (int64_t i = 0; dynamic.type != PT_NULL && i < MAX_DYNAMIC_ENTRIES &&
                        dwki_process_read_word(process, address, 2 * i, &tag) && tag != DT_NULL;
         i++)
        if (tag == DT_DEBUG)
            return dwki_process_read_word(process, address, 2 * i + 1, debug);
    return false;
}

/* Leaves `path` empty if it cannot be read. */
static void read_path(dwk_process *process, uint64_t address, char path[MAX_PATH_SIZE])
{
    for (size_t i = 0; i < MAX_PATH_SIZE && dwki_process_read(process, address + i, path + i, 1);
         i++)
        if (path[i] == '\0')
            return;
    *path = '\0';
}

/* What the kernel started, by the name that it was given. */
static dwk_status add_started_file(dwki_file_loader *loader, dwk_error *error)
{
    dwk_process *process = loader->process;
    char path[MAX_PATH_SIZE];
    read_path(process, dwki_process_auxv(process, AT_EXECFN), path);
    dwki_process_file file = {.is_started = true};
    DWKI_TRY(dwki_loader_find(loader, path, NULL, &file, error));
    return file.object ? dwki_loader_add(loader, &file, error) : DWK_OK;
}

/* Each namespace lists the loader. */
static bool is_added(const dwk_process *process, uint64_t address)
{
    for (size_t i = 0; i < process->files.count; i++) {
        dwk_range range = process->files.items[i].public.range;
        if (address >= range.begin && address < range.end)
            return true;
    }
    return false;
}

dwk_status dwki_loader_add_linked_files(dwki_file_loader *loader, dwk_error *error)
{
    dwk_process *process = loader->process;
    if (process->files.count == 0)
        DWKI_TRY(add_started_file(loader, error));
    if (process->files.count == 0)
        return DWK_OK;
    process->sorted_files = 1; /* the loader's name is in the program's constants */
    uint64_t debug = 0;
    read_debug_entry(process, &process->files.items[0], &debug);
    for (link_cursor entry = link_cursor_begin(process, debug); link_cursor_next(&entry);) {
        char path[MAX_PATH_SIZE];
        read_path(process, entry.name, path);
        /* The first is the program, and a name with no directory is the vDSO's. */
        if (entry.count == 1 || entry.dynamic <= entry.bias || !strchr(path, '/') ||
            is_added(process, entry.dynamic))
            continue;
        /* A library's code lies before its dynamic section, which bounds one that is missing. */
        dwki_process_file file = {.public.range = {entry.bias, entry.dynamic + 1},
                                  .public.bias = entry.bias};
        DWKI_TRY(dwki_loader_find(loader, path, NULL, &file, error));
        DWKI_TRY(dwki_loader_add(loader, &file, error));
    }
    return DWK_OK;
}

/* The file that the kernel started, unless that was a loader. */
static dwki_process_file *find_program(dwk_process *process, uint64_t *debug)
{
    dwki_process_file *started =
        dwki_process_file_at(process, dwki_process_auxv(process, AT_ENTRY));
    if (process->files.count == 1 &&
        process->files.items->is_started) /* there may be no AT_ENTRY */
        started = process->files.items;
    if ((started && read_debug_entry(process, started, debug)) ||
        dwki_process_auxv(process, AT_BASE) != 0)
        return started;
    for (size_t i = 0; i < process->files.count; i++)
        if (read_debug_entry(process, &process->files.items[i], debug) && *debug != 0)
            return &process->files.items[i];
    return started;
}

void dwki_process_order_files(dwk_process *process)
{
    uint64_t debug = 0;
    dwki_process_file *program = find_program(process, &debug);
    if (!program)
        return;
    program->is_program = true;
    program->load_order = 1;
    for (link_cursor entry = link_cursor_begin(process, debug); link_cursor_next(&entry);) {
        dwki_process_file *file = dwki_process_file_at(process, entry.dynamic);
        if (file && file->link_entry == 0) {
            file->link_entry = entry.address;
            file->load_order = entry.count;
        }
    }
}
