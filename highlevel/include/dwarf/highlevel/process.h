/* A process that stands still, as a core file or a snapshot left it or stopped while it runs: its
 * threads, with its program and libraries at their load addresses. It holds an unwinder, so it
 * belongs to one thread at a time. */
#ifndef DWK_HIGHLEVEL_PROCESS_H
#define DWK_HIGHLEVEL_PROCESS_H

#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/stack.h>
#include <dwarf/object/core.h>

DWK_BEGIN_DECLS

typedef struct dwk_process dwk_process;

typedef struct dwk_process_options {
    size_t struct_size;
    const char *sysroot;                /* goes before the paths of libraries */
    const dwk_context_options *context; /* how each file is opened */
} dwk_process_options;

/* Opens a Linux ELF core. Each file is looked for at the path that the core records, and then as
 * dwk_companion_open_loaded_file does. One that is absent or stale is no failure: see
 * dwk_process_file_at.
 *
 * `executable_path` may be NULL. Otherwise that file is the program, and this gives DWK_E_MISSING
 * if it is not the one that the core was made from. */
DWK_API dwk_status dwk_process_open(const char *core_path, const char *executable_path,
                                    const dwk_process_options *options, dwk_process **process,
                                    dwk_error *error);

/* Stops every thread of a running Linux process with ptrace, until dwk_process_close or the end of
 * the calling thread lets it go on as it was. Only that thread may close it. DWK_E_IO, with the
 * system's error, if there is no such process or it may not be traced.
 *
 * A thread that stays in the kernel for two seconds has no stack. Should it still be there at the
 * close, it is let go only when the calling thread ends. */
DWK_API dwk_status dwk_process_attach(uint32_t process_id, const dwk_process_options *options,
                                      dwk_process **process, dwk_error *error);

/* Bytes of the target's memory, such as all of its RAM. */
typedef struct dwk_memory_dump {
    uint64_t address;
    dwk_bytes bytes;
} dwk_memory_dump;

/* The state of firmware that has stopped, as a debug probe or a fault handler saved it. */
typedef struct dwk_snapshot {
    dwk_unwind_frame innermost; /* its `pc` and registers */
    const dwk_memory_dump *dumps;
    size_t dump_count;
    uint64_t reserved_[4];
} dwk_snapshot;

/* Reads registers as gdb's `info registers` prints them: on each line a name, and a number that
 * starts with `0x`. Cortex-M's `psp` is taken too, and lines with no register's name are passed
 * over. A failure has the offset of its line, unless it is that pc or sp is not given. */
DWK_API dwk_status dwk_snapshot_registers_parse(const dwk_target *target, const char *text,
                                                size_t size, dwk_unwind_frame *innermost,
                                                dwk_error *error);

/* A process of one thread, whose program is at the addresses that it was linked for. The dumps'
 * bytes are borrowed until it is closed. Where they hold the program's code or constants, it is
 * checked against them. */
DWK_API dwk_status dwk_process_open_snapshot(const dwk_snapshot *snapshot,
                                             const char *executable_path,
                                             const dwk_process_options *options,
                                             dwk_process **process, dwk_error *error);

/* Ends the life of everything that came from the process. Accepts NULL. */
DWK_API void dwk_process_close(dwk_process *process);

/* The core, for its threads and its signal. The process owns it. That of a running process
 * has its threads and mappings, but little of its memory. NULL for a snapshot. */
DWK_API const dwk_core *dwk_process_core(const dwk_process *process);

/* Its memory is the core's, and the files' where the core has none. */
DWK_API dwk_unwinder *dwk_process_unwinder(dwk_process *process);

/* What shows that a file is the one that the process loaded. */
typedef uint32_t dwk_file_match;
enum {
    DWK_MATCH_UNCHECKED = 0, /* nothing: the core holds neither its headers nor its code */
    DWK_MATCH_BUILD_ID,
    DWK_MATCH_CONTENTS, /* there is no build id, but the core holds a part of it, which is equal */
    /* The same, but for some code: either it was rebuilt, or the process changed its own. */
    DWK_MATCH_CODE_DIFFERS,
};

typedef struct dwk_process_file {
    const char *path; /* where it was found, or else first looked for */
    dwk_error error;  /* unless its status is DWK_OK, why the file is not used */
    dwk_file_match match;
    bool has_only_debug_file; /* it was not found, but its symbols and DWARF were */
    dwk_bytes build_id;       /* the one in the core, or else that of the file used; may be empty */
    dwk_range range;          /* as in its dwk_module */
    uint64_t bias;
} dwk_process_file;

/* The files in order of address, with those that were not found. NULL past the last. */
DWK_API const dwk_process_file *dwk_process_file_by_index(const dwk_process *process, size_t index);

/* The program or library that was loaded at `address`, or NULL. */
DWK_API const dwk_process_file *dwk_process_file_at(const dwk_process *process, uint64_t address);

/* The innermost frame of the thread at `index`, or DWK_END past the last. Thread-local
 * variables can be read in it: the program's always, and those of libraries under glibc. */
DWK_API dwk_status dwk_process_stack(dwk_process *process, size_t index, dwk_stack_frame *frame,
                                     dwk_error *error);

DWK_END_DECLS

#endif
