/* A loaded module's debug information, opened with no lock and no malloc. */
#ifndef DWKI_BACKTRACE_DEBUG_INFO_H
#define DWKI_BACKTRACE_DEBUG_INFO_H

#include "backtrace/loader/origin.h"
#include "backtrace/print/heap.h"
#include "backtrace/print/inflate.h"
#include "backtrace/print/symbols.h"

/* What opening needs from the printer. */
typedef struct dwki_debug_settings {
    const char *directory; /* of separate debug files */
    uint64_t memory_limit;
    dwki_inflaters inflaters;
} dwki_debug_settings;

/* What all prints share of a module. It lies in its own heap, as does all that it leads to, and
 * nothing in it depends on where the module is loaded. */
typedef struct dwki_module_debug {
    dwki_heap *heap;
    dwki_debug_settings *settings;
    char name[PATH_MAX];
    dwki_loaded_id build_id;
    dwk_range code;
    dwki_elf_image program;                  /* it has no sections if the file cannot be read */
    dwki_elf_image dwarf;                    /* that file again, or its debug file */
    dwk_error problem;                       /* why there is no DWARF, if its status says so */
    dwki_function_symbols *embedded_symbols; /* of `.gnu_debugdata`, or NULL */
    atomic_int reported;                     /* a problem has been printed */

    /* What readers make on first need, and publish by compare-and-swap. */
    _Atomic(struct dwki_debug_reader *) readers;
    _Atomic(struct dwki_inflated_section *) inflated;
    _Atomic(dwki_function_symbols *) symbols;
    _Atomic(struct dwki_companion_image *) supplement;
    _Atomic(struct dwki_companion_image *) package;

    /* For the printer's list. */
    uint64_t identity;
    atomic_uintptr_t plugin_address; /* of some code, where it was last seen; 0 if permanent */
    _Atomic(struct dwki_module_debug *) next;
    struct dwki_module_debug *next_retired;
} dwki_module_debug;

/* NULL if the system has no memory at all. */
dwki_module_debug *dwki_module_debug_open(dwki_origin_search *origin,
                                          dwki_debug_settings *settings);

void dwki_module_debug_close(dwki_module_debug *debug);

#endif
