/* The program's code by address: a skip list that one thread changes while any thread or handler
 * reads it with no lock. Readers are counted, and a module that has been taken out is released
 * only at a moment when there are none. */
#ifndef DWKI_BACKTRACE_MODULE_LIST_H
#define DWKI_BACKTRACE_MODULE_LIST_H

#include "backtrace/frame_table.h"

enum {
    DWKI_LIST_LEVELS = 12
};

typedef enum dwki_module_kind {
    DWKI_MODULE_PROGRAM,
    DWKI_MODULE_VDSO,
    DWKI_MODULE_LIBRARY,   /* may be unloaded at any time */
    DWKI_MODULE_GENERATED, /* registered by a JIT */
} dwki_module_kind;

typedef struct dwki_loaded_module {
    dwk_range code;
    uint64_t bias;
    dwki_module_kind kind;
    const char *name;
    dwk_bytes header;      /* the start of its file, where that is mapped: up to the build id */
    dwk_bytes header_copy; /* which tells it from a later module, and from a newer file */
    dwki_loaded_frames frames;
    dwki_arena arena; /* holds all that the module owns */

    _Atomic(struct dwki_module_debug *) debug; /* the printer's */

    bool listed;         /* the refresh in progress has seen it */
    atomic_bool removed; /* set before its rules are forgotten */
    struct dwki_loaded_module *next_retired;
    _Atomic(struct dwki_loaded_module *) next[DWKI_LIST_LEVELS];
} dwki_loaded_module;

/* Starts zeroed. */
typedef struct dwki_module_list {
    _Atomic(dwki_loaded_module *) first[DWKI_LIST_LEVELS];
    atomic_size_t readers;
    size_t insertions;
    dwki_loaded_module *retired;
} dwki_module_list;

/* The last module that starts at or before `address`, or NULL. */
dwki_loaded_module *dwki_modules_before(dwki_module_list *list, uint64_t address);

/* The module whose code holds `address`, or NULL. */
dwki_loaded_module *dwki_modules_at(dwki_module_list *list, uint64_t address);

/* No other module may start at the same address. */
void dwki_modules_insert(dwki_module_list *list, dwki_loaded_module *module);

/* Moves a module to the retired ones. */
void dwki_modules_retire(dwki_module_list *list, dwki_loaded_module *module);

#endif
