/* An unwinder's parts. `unwinder.c` keeps them, `unwind.c` finds each frame's rules,
 * `guesses.c` makes rules up where there are none, and `sample.c` walks for addresses alone. */
#ifndef DWKI_QUERY_UNWINDER_H
#define DWKI_QUERY_UNWINDER_H

#include "query/unwind/function_roles.h"
#include "sections/context/services.h"

#include <dwarf/highlevel/unwind_table.h>

enum {
    DWKI_CACHED_RULES = 22, /* a row with more is looked up each time */
    DWKI_RULE_STORAGE = 4 * DWK_CFI_RULES_ADVISED,
};

typedef struct dwki_found_rules {
    dwki_unwind_rules rules;
    dwki_function_role role;
    bool at_calls_only;
} dwki_found_rules;

typedef struct dwki_cached_row {
    bool used;
    uint64_t address;
    dwki_found_rules found;
    dwk_cfi_rule storage[DWKI_CACHED_RULES];
} dwki_cached_row;

struct dwk_unwinder {
    dwki_memory heap;
    dwki_unwind_machine machine;
    dwk_memory memory;
    dwk_memory code; /* that memory or else the modules' files, as a core lacks most code */
    dwk_unwinder_options options;
    dwk_module *modules;
    size_t module_count;
    dwki_cached_row *cache;
    struct dwki_sample_rule *sample_rules; /* made for the first sample */
    dwk_cfi_rule storage[DWKI_RULE_STORAGE];
};

static inline uint64_t dwki_address_in_file(const dwk_unwinder *unwinder, const dwk_module *module,
                                            uint64_t address)
{
    return (address - module->bias) & dwki_address_mask(unwinder->machine.target.address_size);
}

/* Where the symbol that covers one of the target's addresses starts. False if there is none. */
bool dwki_unwinder_symbol_start(const dwk_unwinder *unwinder, uint64_t address, uint64_t *start);

/* Whether a return to `pc` enters the trampoline of a signal. */
bool dwki_unwinder_is_trampoline(const dwk_unwinder *unwinder, uint64_t pc);

/* The rules that the tables, or the code of a trampoline, give for a frame. */
dwk_status dwki_find_rules(dwk_unwinder *unwinder, const dwk_unwind_frame *frame,
                           dwki_found_rules *found, dwk_error *error);

/* The last source of rules, after the tables. False if no guess leads to a likely caller. */
bool dwki_guess_rules(dwk_unwinder *unwinder, const dwk_unwind_frame *frame,
                      dwki_unwind_rules *rules);

#endif
