/* The permanent files and the generated code, by address. Plugins are not here. It is a skip list
 * that one thread changes while any thread or handler reads it with no lock. Readers are counted,
 * and a module that has been taken out is released only at a moment when there are none. */
#ifndef DWKI_BACKTRACE_MODULE_LIST_H
#define DWKI_BACKTRACE_MODULE_LIST_H

#include "backtrace/loader/loaded_file.h"

enum {
    DWKI_LIST_LEVELS = 12
};

typedef struct dwki_loaded_module {
    dwk_range code;
    bool is_generated;     /* registered by a JIT */
    dwki_mapped_file file; /* of generated code, only the name */
    dwki_loaded_frames frames;
    dwki_arena arena; /* holds all that the module owns */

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
