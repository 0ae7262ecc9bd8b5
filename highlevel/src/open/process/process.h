/* A process's parts. `process.c` joins its memory and threads to an unwinder. `files.c` finds what
 * it had loaded, from `mappings.c` or `link_map.c`, and `match.c` checks each file against it. */
#ifndef DWKI_OPEN_PROCESS_H
#define DWKI_OPEN_PROCESS_H

#include "open/process/elf_headers.h"

#include <dwarf/highlevel/process.h>
#include <dwki/memory.h>

typedef struct dwki_process_file {
    dwk_process_file public;
    dwk_object *object;       /* or NULL */
    dwk_context *context;     /* NULL if the file is not used */
    dwki_elf_headers headers; /* those in the process's memory, or else the object's */
    uint64_t link_entry;      /* the address of its `struct link_map`, or 0 */
    uint32_t load_order;
    bool is_started; /* the kernel started it, so its entry point tells its bias */
    bool is_program;
} dwki_process_file;

typedef struct dwki_process_thread {
    dwk_process *process;
    uint64_t thread_pointer;
} dwki_process_thread;

struct dwk_process {
    dwki_memory memory;
    dwki_arena arena;
    struct dwki_tracee *tracee;   /* if it is running */
    const dwk_snapshot *snapshot; /* if it has no core */
    dwk_object *core_object;
    dwk_core *core;
    dwk_target target;
    DWKI_ARRAY(dwki_process_file) files;
    size_t sorted_files; /* none while they are being found */
    dwki_process_thread *threads;
    dwk_unwinder *unwinder;
};

/* The state of the search for a process's files. */
typedef struct dwki_file_loader {
    dwk_process *process;
    const dwk_process_options *options;
    /* The file that the caller named, until it has been placed, and why it has not been. */
    dwki_process_file executable;
} dwki_file_loader;

/* process.c */

dwki_process_file *dwki_process_file_at(const dwk_process *process, uint64_t address);

/* The process's own memory, with nothing from its files. */
bool dwki_process_read_held(const dwk_process *process, uint64_t address, void *buffer,
                            size_t size);

/* Its memory, or else its files' code and constants, as a dwk_memory reads it. */
bool dwki_process_read(void *process, uint64_t address, void *buffer, size_t size);

bool dwki_process_read_number(dwk_process *process, uint64_t address, unsigned size,
                              uint64_t *number);

/* The address-sized field at `index` of a structure. */
bool dwki_process_read_word(dwk_process *process, uint64_t address, int64_t index, uint64_t *word);

/* An entry of the auxiliary vector, or 0. */
uint64_t dwki_process_auxv(const dwk_process *process, uint64_t type);

/* files.c */

/* Fills in `files`. `executable_path` may be NULL. */
dwk_status dwki_process_load(dwk_process *process, const char *executable_path,
                             const dwk_process_options *options, dwk_error *error);

/* The headers in the process's memory at `start`, if it holds any. */
dwki_elf_headers dwki_process_headers_at(const dwk_process *process, uint64_t start);

/* Opens the file that the process knew as `name`, and `mapping` if that is not NULL. `file` has its
 * bias if nothing else tells it, and the range to give it should it be missing. A file that is
 * absent or stale is no failure: its own error says so. */
dwk_status dwki_loader_find(dwki_file_loader *loader, const char *name,
                            const dwk_core_mapping *mapping, dwki_process_file *file,
                            dwk_error *error);

/* Makes it one of the process's files, which then owns its object whatever the outcome. */
dwk_status dwki_loader_add(dwki_file_loader *loader, dwki_process_file *file, dwk_error *error);

/* match.c */

/* Compares a file, whose object is open and whose bias is set, with what the process holds of it.
 * Sets its `match`, or gives DWK_E_MISSING and sets its error. */
dwk_status dwki_file_compare(const dwk_process *process, dwki_process_file *file);

/* The part of that which needs none of the file's headers. */
dwk_status dwki_file_compare_sections(const dwk_process *process, dwki_process_file *file);

/* snapshot.c */

/* Fills in `snapshot`, `target` and `files`. */
dwk_status dwki_snapshot_load(dwk_process *process, const dwk_snapshot *snapshot, const char *path,
                              const dwk_context_options *options, dwk_error *error);

bool dwki_snapshot_memory_at(const dwk_snapshot *snapshot, uint64_t address, dwk_bytes *bytes);

/* mappings.c */

dwk_status dwki_loader_add_mapped_files(dwki_file_loader *loader, dwk_error *error);

/* link_map.c */

/* Adds the files of the dynamic linker's list, for a core that has no list of mappings. */
dwk_status dwki_loader_add_linked_files(dwki_file_loader *loader, dwk_error *error);

/* Tells which of the sorted files is the program, and gives each its entry of that list. */
void dwki_process_order_files(dwk_process *process);

/* thread_storage.c */

/* For dwk_stack_options, with a dwki_process_thread as `user`. */
bool dwki_process_thread_local(void *user, const dwk_module *module, uint64_t offset,
                               uint64_t *address);

#endif
