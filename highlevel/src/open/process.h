/* A process's parts, for the code that finds its modules. */
#ifndef DWKI_OPEN_PROCESS_H
#define DWKI_OPEN_PROCESS_H

#include <dwarf/highlevel/process.h>
#include <dwki/memory.h>

typedef struct dwki_loaded_file {
    dwk_process_file public;
    dwk_object *object;   /* or NULL */
    dwk_context *context; /* NULL if the file is not used */
    dwk_range range;
    uint64_t bias;
} dwki_loaded_file;

/* A program header of the executable, at the target's address. */
typedef struct dwki_program_header {
    uint64_t address;
    uint64_t size; /* 0 if there is no such header */
    uint64_t alignment;
} dwki_program_header;

struct dwk_process {
    dwki_memory memory;
    dwki_arena arena;
    dwk_object *core_object;
    dwk_core *core;
    dwk_target target;
    DWKI_ARRAY(dwki_loaded_file) files;
    bool files_are_sorted; /* until then, only the first is read: the executable */
    dwk_range executable;
    dwki_program_header thread_storage;
    struct dwki_process_thread *threads;
    dwk_unwinder *unwinder;
};

/* The target's memory, as a dwk_memory reads it. */
bool dwki_process_read(void *process, uint64_t address, void *buffer, size_t size);

/* Opens the executable, the libraries and the vDSO, and fills in `files`. */
dwk_status dwki_process_load(dwk_process *process, const char *executable_path,
                             const dwk_process_options *options, dwk_error *error);

#endif
