/* The printer, and the debug information that it keeps for the modules that it has met. */
#ifndef DWKI_BACKTRACE_PRINTER_H
#define DWKI_BACKTRACE_PRINTER_H

#include "backtrace/internal.h"
#include "backtrace/print/debug_info.h"

struct dwk_backtrace_printer {
    dwk_backtrace *backtrace;
    dwki_arena arena; /* holds the printer */
    dwk_backtrace_printer_options options;
    dwki_debug_settings settings;
    /* Prints add to the front. A refresh takes items out, and they are closed when the backtrace's
     * modules have no readers. */
    _Atomic(dwki_module_debug *) known;
    dwki_module_debug *retired;
};

/* What holds some code now. It is zeroed if nothing does. */
typedef struct dwki_printed_module {
    dwk_range code;
    uint64_t base; /* what offsets count from */
    const char *name;
    dwki_module_debug *debug; /* NULL for generated code, or with no memory */
} dwki_printed_module;

/* The caller is counted among the modules' readers for as long as it uses the result. */
dwki_printed_module dwki_printer_module_at(dwk_backtrace_printer *printer, uintptr_t address);

#endif
