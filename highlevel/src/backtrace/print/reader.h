/* A context on a module's debug information, for one print at a time.
 *
 * A print that finds a module's readers taken, by other threads or by the code that it interrupted,
 * makes one more. So it never waits, and never sees a context in the middle of a change. The files
 * and the inflated sections are shared. */
#ifndef DWKI_BACKTRACE_READER_H
#define DWKI_BACKTRACE_READER_H

#include "backtrace/print/debug_info.h"

typedef struct dwki_debug_reader {
    const dwk_context *context;
    dwki_module_debug *debug;
    atomic_int is_taken;
    bool is_spoiled; /* it may remember a failure that was only for want of a decompressor */
    struct dwki_debug_reader *next;
} dwki_debug_reader;

/* DWK_NOT_FOUND if the module has no file to read. */
dwk_status dwki_reader_take(dwki_module_debug *debug, dwki_debug_reader **reader, dwk_error *error);

/* Accepts NULL. */
void dwki_reader_give_back(dwki_debug_reader *reader);

#endif
