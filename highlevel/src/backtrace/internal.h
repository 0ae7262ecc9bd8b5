/* What capturing and printing share. */
#ifndef DWKI_BACKTRACE_INTERNAL_H
#define DWKI_BACKTRACE_INTERNAL_H

#include "backtrace/module_list.h"
#include "backtrace/rule_cache.h"
#include "backtrace/writer_lock.h"

#include <dwarf/highlevel/backtrace.h>

struct dwk_backtrace {
    dwki_memory memory;
    dwki_rule_cache rules;
    dwki_unwind_machine machine;
    dwki_module_list modules;
    dwki_writer_lock lock; /* between the calls that change the modules, and for what follows */
    /* The open printer, and its part of a refresh: a pointer, so that capturing links without it.
     */
    dwk_backtrace_printer *printer;
    void (*refresh_printer)(dwk_backtrace_printer *printer);
};

#endif
