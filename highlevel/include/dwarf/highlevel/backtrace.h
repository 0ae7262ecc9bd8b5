/* Backtraces of the running program, on Linux for x86-64, AArch64 and RISC-V.
 *
 * Capturing and printing are safe in a signal handler, whatever the signal interrupted, and keep
 * errno. The other calls are not: they may allocate, and wait for each other. Every call is safe
 * from any thread. */
#ifndef DWK_HIGHLEVEL_BACKTRACE_H
#define DWK_HIGHLEVEL_BACKTRACE_H

#include <dwarf/lowlevel/base.h>

DWK_BEGIN_DECLS

/* Bytes of stack that the calls need, beyond the kernel's signal frame and the handler's own. */
#define DWK_BACKTRACE_CAPTURE_STACK 16384
#define DWK_BACKTRACE_PRINT_STACK 131072

/* The program's modules, and a cache of their unwind rules. */
typedef struct dwk_backtrace dwk_backtrace;

typedef struct dwk_backtrace_options {
    size_t struct_size;
    const dwk_allocator *allocator; /* for the list of modules; by default, malloc */
} dwk_backtrace_options;

/* Lists the loaded modules. Reads no debug information. */
DWK_API dwk_status dwk_backtrace_open(const dwk_backtrace_options *options,
                                      dwk_backtrace **backtrace, dwk_error *error);

/* No other call on it may be running, nor any printer be open. Accepts NULL. */
DWK_API void dwk_backtrace_close(dwk_backtrace *backtrace);

/* Lists the modules again: call it after dlopen and dlclose. Until then, a trace is right only
 * up to its first frame in a new module. */
DWK_API dwk_status dwk_backtrace_refresh(dwk_backtrace *backtrace, dwk_error *error);

/* Registers generated code, described by the records of an `.eh_frame` section whose pointers
 * hold for the place where it lies. Those bytes and `name` are copied. */
DWK_API dwk_status dwk_backtrace_add_code(dwk_backtrace *backtrace, const char *name,
                                          const void *code, size_t code_size, dwk_bytes eh_frame,
                                          dwk_error *error);

/* Undoes dwk_backtrace_add_code. DWK_NOT_FOUND if `code` is not registered. */
DWK_API dwk_status dwk_backtrace_remove_code(dwk_backtrace *backtrace, const void *code,
                                             dwk_error *error);

/* Why a trace ends. */
typedef uint32_t dwk_backtrace_end;
enum {
    DWK_BACKTRACE_COMPLETE = 0,  /* at the thread's start */
    DWK_BACKTRACE_FULL = 1,      /* the array has no more room */
    DWK_BACKTRACE_NO_RULES = 2,  /* no usable unwind rules cover the last address */
    DWK_BACKTRACE_BAD_STACK = 3, /* the stack is unreadable, or leads nowhere */
};

/* Stores the return addresses of this thread's stack, innermost first, and returns how many. It
 * starts in the function that calls this or, given a handler's `ucontext`, in the one that the
 * signal interrupted. An interrupted frame has no return address, so its instruction's address
 * plus 1 is stored: every entry is looked up at its value minus 1. `end` may be NULL.
 *
 * It takes no lock, allocates nothing, and does not fault on a smashed stack. */
DWK_API size_t dwk_backtrace_capture(dwk_backtrace *backtrace, const void *ucontext,
                                     uintptr_t *addresses, size_t capacity, dwk_backtrace_end *end);

/* Turns addresses into text. A program that only captures does not link this part. */
typedef struct dwk_backtrace_printer dwk_backtrace_printer;

typedef struct dwk_backtrace_printer_options {
    size_t struct_size;
    const char *debug_directory; /* of separate debug files; by default, /usr/lib/debug */
    uint64_t memory_limit;       /* in bytes, for each module; by default, none */
} dwk_backtrace_printer_options;

/* Makes the decompressors, and reads no debug information. A backtrace has one printer at a
 * time: a second is DWK_E_ARGUMENT. */
DWK_API dwk_status dwk_backtrace_printer_open(dwk_backtrace *backtrace,
                                              const dwk_backtrace_printer_options *options,
                                              dwk_backtrace_printer **printer, dwk_error *error);

/* No print may be running. Accepts NULL. */
DWK_API void dwk_backtrace_printer_close(dwk_backtrace_printer *printer);

/* Writes a line for each frame, inlined ones too, with its function, file and line. A module's
 * debug information is loaded on first need, into memory from mmap. If it is missing or damaged,
 * the cause is written once, and frames get symbol names, or else module and offset. Fails only
 * if the descriptor refuses the text. */
DWK_API dwk_status dwk_backtrace_print(dwk_backtrace_printer *printer, const uintptr_t *addresses,
                                       size_t count, int descriptor, dwk_error *error);

DWK_END_DECLS

#endif
