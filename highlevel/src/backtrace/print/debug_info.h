/* A loaded module's debug information, opened with no lock and no malloc. */
#ifndef DWKI_BACKTRACE_DEBUG_INFO_H
#define DWKI_BACKTRACE_DEBUG_INFO_H

#include "backtrace/internal.h"
#include "backtrace/print/heap.h"
#include "backtrace/print/inflate.h"
#include "backtrace/print/symbols.h"

/* What opening needs from the printer. */
typedef struct dwki_debug_settings {
    const char *directory; /* of separate debug files */
    uint64_t memory_limit;
    dwki_inflaters inflaters;
} dwki_debug_settings;

/* It lies in its own heap, as does all that it leads to. */
typedef struct dwki_module_debug {
    dwki_heap *heap;
    dwki_debug_settings *settings;
    const dwk_context *context;              /* NULL if not even the symbols can be read */
    dwk_error problem;                       /* why there is no DWARF, if its status says so */
    dwki_function_symbols *embedded_symbols; /* of `.gnu_debugdata`, or NULL */
    atomic_bool reported;                    /* a problem has been printed */
} dwki_module_debug;

/* Opens it on first need. NULL if the system has no memory at all. */
dwki_module_debug *dwki_module_debug_of(dwki_loaded_module *module, dwki_debug_settings *settings);

void dwki_module_debug_close(dwki_module_debug *debug);

#endif
