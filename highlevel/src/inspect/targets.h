/* How an architecture's CFI departs from the usual. A target that does not needs no record. */
#ifndef DWKI_INSPECT_TARGETS_H
#define DWKI_INSPECT_TARGETS_H

#include <dwarf/lowlevel/arch.h>

typedef struct dwki_inspect_arch {
    bool fixed_data_alignment; /* every assembler gives its CIEs the factor of dwk_abi */
    bool cfa_is_optional;      /* producers write rows with no rule for the CFA */
    bool locations_in_cfi;     /* CFI expressions may hold location descriptions */
    /* Registers that are fields of one word, and so are saved in one slot. */
    uint32_t first_field;
    uint32_t field_count;
} dwki_inspect_arch;

/* Never NULL. */
const dwki_inspect_arch *dwki_inspect_arch_of(dwk_arch arch);

#endif
