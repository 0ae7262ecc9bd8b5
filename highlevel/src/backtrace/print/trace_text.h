/* Writes a trace as text. Each line is written as soon as it is whole. */
#ifndef DWKI_BACKTRACE_TRACE_TEXT_H
#define DWKI_BACKTRACE_TRACE_TEXT_H

#include "backtrace/print/printer.h"
#include "backtrace/print/reader.h"
#include <dwki/text.h>

/* One print in progress. */
typedef struct dwki_trace_text {
    dwki_text text;
    dwk_backtrace_printer *printer;
    int descriptor;
    int patience; /* milliseconds to wait for the descriptor to take a line; 0 for no limit */
    int system_error;
    int saved_errno;
    size_t number;              /* of the next line */
    dwki_printed_module module; /* of the last frame */
    dwki_debug_reader *reader;  /* of that module, or NULL */
    char line[2048];
} dwki_trace_text;

typedef struct dwki_trace_entry {
    uintptr_t address;
    bool is_interrupted;   /* otherwise the address is one to return to */
    bool is_guessed;       /* no unwind rules led to it */
    bool is_signal_return; /* the code that a handler returns to */
} dwki_trace_entry;

void dwki_trace_begin(dwki_trace_text *trace, dwk_backtrace_printer *printer, int descriptor);

/* Writes a line for each function that is running there. */
void dwki_trace_put_entry(dwki_trace_text *trace, dwki_trace_entry entry);

void dwki_trace_end_line(dwki_trace_text *trace);

/* Walks the stack from a handler's context or, given NULL, from the function that calls this. It
 * leaves out `skipped` frames. */
void dwki_trace_put_stack(dwki_trace_text *trace, const void *ucontext, size_t skipped);

/* Puts errno back as it was at the beginning. */
dwk_status dwki_trace_finish(dwki_trace_text *trace, dwk_error *error);

#endif
