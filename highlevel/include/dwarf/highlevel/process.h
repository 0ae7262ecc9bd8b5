/* A process as its core file left it: the core, with its program and libraries at their load
 * addresses. It holds an unwinder, so it belongs to one thread at a time. */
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

/* Opens a Linux ELF core. DWK_E_MISSING if the executable is not the one that it was made from. A
 * library that is absent or stale is no failure: see dwk_process_file_at. */
DWK_API dwk_status dwk_process_open(const char *core_path, const char *executable_path,
                                    const dwk_process_options *options, dwk_process **process,
                                    dwk_error *error);

/* Ends the life of everything that came from the process. Accepts NULL. */
DWK_API void dwk_process_close(dwk_process *process);

/* The core, for its threads and its signal. The process owns it. */
DWK_API const dwk_core *dwk_process_core(const dwk_process *process);

/* Its memory is the core's, and the files' where the core has none. */
DWK_API dwk_unwinder *dwk_process_unwinder(dwk_process *process);

typedef struct dwk_process_file {
    const char *path; /* where it was looked for */
    dwk_error error;  /* unless its status is DWK_OK, why the file is not used */
} dwk_process_file;

/* The program or library that was loaded at `address`, or NULL. */
DWK_API const dwk_process_file *dwk_process_file_at(const dwk_process *process, uint64_t address);

/* The innermost frame of the core's thread at `index`, or DWK_END past the last. The executable's
 * thread-local variables can be read in it, and those of libraries are unavailable. */
DWK_API dwk_status dwk_process_stack(dwk_process *process, size_t index, dwk_stack_frame *frame,
                                     dwk_error *error);

DWK_END_DECLS

#endif
