/* What capturing and printing share. */
#ifndef DWKI_BACKTRACE_INTERNAL_H
#define DWKI_BACKTRACE_INTERNAL_H

#include "backtrace/module_list.h"
#include "backtrace/rule_cache.h"

#include <dwarf/highlevel/backtrace.h>
#include <dwki/host.h>

struct dwk_backtrace {
    dwki_memory memory;
    dwki_rule_cache rules;
    dwki_unwind_machine machine;
    dwki_module_list modules;
    dwki_lock lock; /* between the calls that change the modules, and for what follows */
    /* Releases a module's `debug`. Set while a printer is open, so capturing links without it. */
    void (*close_debug)(struct dwki_module_debug *debug);
};

/* Whether the module is still the one at its address. It is if a running thread has a frame in it,
 * unless another was loaded in its place since the last refresh. */
bool dwki_module_is_loaded(const dwki_loaded_module *module);

/* Maps the file that the module was loaded from. It fails if another has taken that file's name. */
dwk_status dwki_module_map_file(const dwki_loaded_module *module, dwk_bytes *file,
                                dwk_error *error);

#endif
