/* The machines whose code can be read. */
#include "code/machine.h"

static const dwki_machine *const machines[] = {&dwki_x86_64, &dwki_i386,    &dwki_aarch64,
                                               &dwki_arm,    &dwki_riscv64, &dwki_riscv32};

const dwki_machine *dwki_machine_for(const dwk_target *target)
{
    for (size_t i = 0; i < DWKI_COUNT(machines); i++)
        if (machines[i]->arch == target->arch && machines[i]->word_size == target->address_size &&
            !(machines[i]->is_little_endian_only && target->big_endian))
            return machines[i];
    return NULL;
}
