/* Where Linux puts an architecture's registers in a thread's notes.
 *
 * To add one, fill in a record in arch/NAME.c and name it in arch/list.def. */
#ifndef DWKI_OBJECT_CORE_ARCH_H
#define DWKI_OBJECT_CORE_ARCH_H

#include "elf/elf_file.h"

#include <dwarf/object/core.h>

/* Stands for a note in the run of a register that is always zero. */
#define DWKI_NOTE_OF_ZEROS 0

/* Registers with consecutive DWARF numbers, at even steps in one note. A register may be in
 * several runs, of which the first whose note the core holds is used. */
typedef struct dwki_register_run {
    uint16_t number;
    uint8_t count;
    uint32_t note; /* NT_*. In NT_PRSTATUS, offsets count from its general registers */
    uint8_t size;
    uint16_t offset;
    int16_t step;
} dwki_register_run;

/* `count` general registers of `size` bytes, from that slot of the kernel's struct. */
#define DWKI_GENERAL(number, count, size, slot)                                                    \
    {number, count, NT_PRSTATUS, size, (slot) * (size), size}
#define DWKI_DOWNWARD(number, count, size, slot)                                                   \
    {number, count, NT_PRSTATUS, size, (slot) * (size), -(size)}

typedef struct dwki_core_arch {
    dwk_arch arch;
    uint8_t address_size;
    const dwki_register_run *runs;
    size_t run_count;
    dwki_register_run pc;
    uint64_t pc_flags;                /* bits that are no part of the address */
    dwki_register_run thread_pointer; /* of size 0 if there is none */
    uint8_t bus_signal;               /* SIGBUS, if it is not the usual 7 */
    /* Sees each note of a thread, and may replace its contents with registers worked out from
     * them. May be NULL. */
    dwk_status (*prepare_note)(dwk_core *core, uint32_t type, dwk_bytes *contents,
                               dwk_error *error);
} dwki_core_arch;

#define DWKI_CORE_ARCH(name) extern const dwki_core_arch dwki_core_##name;
#include "core/arch/list.def"
#undef DWKI_CORE_ARCH

/* NULL if cores of this architecture are not read. */
const dwki_core_arch *dwki_core_arch_of(const dwk_object_info *info);

#endif
