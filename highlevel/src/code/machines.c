/* The machines whose code can be read. */
#include "code/machine.h"

static const dwki_machine *const machines[] = {&dwki_x86_64, &dwki_aarch64, &dwki_riscv64};

const dwki_machine *dwki_machine_for(dwk_arch arch, unsigned address_size)
{
    for (size_t i = 0; i < DWKI_COUNT(machines); i++)
        if (machines[i]->arch == arch && machines[i]->word_size == address_size)
            return machines[i];
    return NULL;
}
