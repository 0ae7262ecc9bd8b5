/* What the ABIs and Linux say about frames that have no call frame information. */
#include "query/unwind/unwind_step.h"

#include <dwki/mem.h>

static bool is_riscv(dwk_arch arch)
{
    return arch == DWK_ARCH_RISCV32 || arch == DWK_ARCH_RISCV64;
}

/* Whether a register belongs to the thread or the machine, and so is the same in every frame. */
static bool is_fixed(dwk_arch arch, uint32_t slot)
{
    if (is_riscv(arch))
        return slot == 0 || slot == 3 || slot == 4 || slot == DWKI_VLENB_SLOT; /* zero, gp, tp */
    if (arch == DWK_ARCH_AARCH64)
        return slot == 36 || slot == 46;                          /* TPIDR_EL0, VG */
    return arch == DWK_ARCH_X86_64 && (slot == 58 || slot == 59); /* fs.base, gs.base */
}

bool dwki_unwind_machine_init(dwki_unwind_machine *machine, const dwk_target *target,
                              uint64_t signature_mask)
{
    dwk_arch arch = target->arch;
    if (arch != DWK_ARCH_X86 && arch != DWK_ARCH_X86_64 && arch != DWK_ARCH_AARCH64 &&
        !is_riscv(arch))
        return false;
    *machine =
        (dwki_unwind_machine){.target = *target,
                              .abi = dwk_arch_abi(arch),
                              .signature_mask = signature_mask ? signature_mask : UINT64_MAX << 48};
    if (target->address_size == 0 || target->address_size > machine->abi->address_size)
        machine->target.address_size = machine->abi->address_size;
    for (uint32_t slot = 0; slot < DWKI_REGISTER_SLOTS; slot++) {
        bool fixed = is_fixed(arch, slot);
        machine->callee_saved[slot] = !fixed && dwk_register_is_callee_saved(arch, slot);
        machine->preserved[slot] = fixed || machine->callee_saved[slot];
    }
    return true;
}

static dwki_unwind_rules rules_with_cfa(uint32_t base, int64_t offset, uint32_t return_column,
                                        const dwk_cfi_rule *storage)
{
    return (dwki_unwind_rules){
        .row = {.cfa = {.kind = DWK_CFA_IS_REGISTER, .reg = base, .offset = offset},
                .rules = storage},
        .return_column = return_column};
}

/* Keeps the rules in order of register, as a row has them. */
static void add_slot(dwki_unwind_rules *rules, dwk_cfi_rule *storage, uint32_t reg, int64_t offset)
{
    size_t i = rules->row.rule_count++;
    for (; i > 0 && storage[i - 1].reg > reg; i--)
        storage[i] = storage[i - 1];
    storage[i] = (dwk_cfi_rule){.reg = reg, .kind = DWK_RULE_OFFSET, .offset = offset};
}

dwki_unwind_rules dwki_entry_rules(const dwki_unwind_machine *machine, dwk_cfi_rule *storage)
{
    const dwk_abi *abi = machine->abi;
    dwki_unwind_rules rules =
        rules_with_cfa(abi->stack_pointer, abi->initial_cfa_offset, abi->return_column, storage);
    if (abi->return_address_offset != 0)
        add_slot(&rules, storage, abi->return_column, abi->return_address_offset);
    rules.guessed = true;
    return rules;
}

dwki_unwind_rules dwki_frame_pointer_rules(const dwki_unwind_machine *machine,
                                           dwk_cfi_rule *storage)
{
    /* RISC-V's frame pointer is just above the saved pair, and the others' point at it. */
    const dwk_abi *abi = machine->abi;
    int64_t word = abi->address_size;
    dwki_unwind_rules rules =
        rules_with_cfa(abi->frame_pointer, is_riscv(machine->target.arch) ? 0 : 2 * word,
                       abi->return_column, storage);
    add_slot(&rules, storage, abi->frame_pointer, -2 * word);
    add_slot(&rules, storage, abi->return_column, -word);
    rules.guessed = rules.from_frame_pointer = true;
    /* Any code may sign its return address, and to strip an unsigned one changes nothing. */
    rules.row.ra_state = machine->target.arch == DWK_ARCH_AARCH64 ? DWK_RA_SIGNED : 0;
    return rules;
}

/* The two instructions that call rt_sigreturn, and the 8-byte registers that it restores. */
typedef struct trampoline {
    dwk_arch arch;
    uint8_t code[9];
    uint8_t code_size;
    uint8_t first_size;        /* of the first instruction */
    uint16_t registers_offset; /* from the stack pointer */
    uint8_t pc_column;
    uint8_t count;
    uint8_t order[DWKI_STAND_IN_RULES];
} trampoline;

#define FROM_1_TO_31                                                                               \
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, \
        27, 28, 29, 30, 31

static const trampoline trampolines[] = {
    {.arch = DWK_ARCH_X86_64,
     .code = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05}, /* mov $15, %rax; syscall */
     .code_size = 9,
     .first_size = 7,
     .registers_offset = 40,
     .pc_column = 16,
     .count = 17,
     .order = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16}},
    {.arch = DWK_ARCH_AARCH64,
     .code = {0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4}, /* mov x8, #139; svc #0 */
     .code_size = 8,
     .first_size = 4,
     .registers_offset = 128 + 176 + 8, /* past siginfo, to mcontext, past the fault's address */
     .pc_column = 32,
     .count = 33,
     .order = {0, FROM_1_TO_31, 32}},
    {.arch = DWK_ARCH_RISCV64,
     .code = {0x93, 0x08, 0xb0, 0x08, 0x73, 0, 0, 0}, /* li a7, 139; ecall */
     .code_size = 8,
     .first_size = 4,
     .registers_offset = 128 + 176,
     .pc_column = 64,
     .count = 32,
     .order = {64, FROM_1_TO_31}},
};

static bool starts_at(const trampoline *kind, dwk_memory code, uint64_t address)
{
    uint8_t bytes[sizeof kind->code];
    return code.read(code.user, address, bytes, kind->code_size) &&
           memcmp(bytes, kind->code, kind->code_size) == 0;
}

static bool is_inside(const trampoline *kind, dwk_memory code, const dwk_unwind_frame *frame)
{
    bool interrupted = !(frame->flags & DWK_UNWIND_AFTER_CALL);
    return starts_at(kind, code, frame->pc) ||
           (interrupted && starts_at(kind, code, frame->pc - kind->first_size));
}

bool dwki_trampoline_rules(const dwki_unwind_machine *machine, dwk_memory code,
                           const dwk_unwind_frame *frame, dwk_cfi_rule *storage,
                           dwki_unwind_rules *rules)
{
    for (const trampoline *kind = trampolines; kind < trampolines + DWKI_COUNT(trampolines);
         kind++) {
        if (kind->arch != machine->target.arch || !is_inside(kind, code, frame))
            continue;
        *rules = rules_with_cfa(machine->abi->stack_pointer, 0, kind->pc_column, storage);
        for (int64_t i = 0; i < kind->count; i++)
            add_slot(rules, storage, kind->order[i], kind->registers_offset + 8 * i);
        rules->signal_frame = true;
        return true;
    }
    return false;
}
