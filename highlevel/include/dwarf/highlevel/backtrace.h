/* Backtraces of the running program, on Linux for x86-64, AArch64 and RISC-V.
 *
 * For a trace at a crash, call dwk_backtrace_install_handler. The other calls are its parts.
 *
 * Capturing and printing take no lock and call no malloc, so they are safe in a signal handler,
 * whatever the signal interrupted. They keep errno. The other calls are not safe there: they may
 * allocate, and wait for each other. Every call is safe from any thread. */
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

/* Lists the modules that the program started with. Those of dlopen and dlmopen are found when a
 * trace meets them. Reads no debug information. */
DWK_API dwk_status dwk_backtrace_open(const dwk_backtrace_options *options,
                                      dwk_backtrace **backtrace, dwk_error *error);

/* No other call on it may be running, nor any printer be open. Accepts NULL. */
DWK_API void dwk_backtrace_close(dwk_backtrace *backtrace);

/* Gives back what the printer keeps for libraries that have been unloaded. Traces are right
 * without it. It is safe in a forked child. */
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
 * It follows unwind rules alone, allocates nothing, and does not fault on a smashed stack. */
DWK_API size_t dwk_backtrace_capture(dwk_backtrace *backtrace, const void *ucontext,
                                     uintptr_t *addresses, size_t capacity, dwk_backtrace_end *end);

/* Turns addresses into text. A program that only captures does not link this part. */
typedef struct dwk_backtrace_printer dwk_backtrace_printer;

enum {
    /* Give each frame's module, offset and build id, for symbolizing on another machine. */
    DWK_BACKTRACE_PRINTER_BUILD_IDS = 1,
};

typedef struct dwk_backtrace_printer_options {
    size_t struct_size;
    const char *debug_directory; /* of separate debug files; by default, /usr/lib/debug */
    uint64_t memory_limit;       /* in bytes, for each module; by default, none */
    uint64_t flags;              /* DWK_BACKTRACE_PRINTER_BUILD_IDS */
    size_t max_frames;           /* for dwk_backtrace_print_stack; by default, 256 */
    /* For a function that only its symbol names. It writes the readable name and returns true, or
     * returns false to have the symbol shown. The sink refuses text past 1,535 bytes. It is called
     * wherever a print is, in handlers too, and the stack that it needs is extra. */
    bool (*demangle)(void *user, const char *symbol, dwk_sink sink);
    void *user;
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

/* Walks the stack from where dwk_backtrace_capture would start, and prints it likewise. Where there
 * are no unwind rules it goes on by the frame pointer, and marks those frames `(guessed)`. If the
 * trace ends early, a last line says why. */
DWK_API dwk_status dwk_backtrace_print_stack(dwk_backtrace_printer *printer, const void *ucontext,
                                             int descriptor, dwk_error *error);

typedef struct dwk_backtrace_handler_options {
    size_t struct_size;
    int descriptor;     /* 0 stands for standard error */
    size_t extra_stack; /* as for dwk_backtrace_install_stack */
    /* At most one of these: options for a printer of the handler's own, or a printer that is never
     * closed, as a JIT has. */
    const dwk_backtrace_printer_options *printer_options;
    dwk_backtrace_printer *printer;
} dwk_backtrace_handler_options;

/* Prints the signal and the stack on SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP and SIGSYS.
 * The signal then goes to its earlier handler, or ends the process as it would have. This also
 * gives the calling thread its alternate stack. A second call is DWK_E_ARGUMENT. */
DWK_API dwk_status dwk_backtrace_install_handler(const dwk_backtrace_handler_options *options,
                                                 dwk_error *error);

/* Gives the calling thread an alternate stack, without which its overflow prints nothing. There is
 * room for a print, and `extra` bytes more. One that is large enough already is kept. It is given
 * back when the thread ends. */
DWK_API dwk_status dwk_backtrace_install_stack(size_t extra, dwk_error *error);

DWK_END_DECLS

#endif
