/* What the ABIs and Linux say about frames that have no call frame information. */
#include "query/unwind/unwind_step.h"

#include <dwki/mem.h>

const dwki_unwind_arch *dwki_unwind_arch_of(dwk_arch arch)
{
    static const dwki_unwind_arch *const records[] = {
#define DWKI_UNWIND_ARCH(name) &dwki_unwind_##name,
#include "query/unwind/arch/list.def"
    };
    for (size_t i = 0; i < DWKI_COUNT(records); i++)
        if (records[i]->arch == arch)
            return records[i];
    return NULL;
}

static bool is_fixed(const dwki_unwind_arch *arch, uint32_t number)
{
    for (size_t i = 0; i < DWKI_COUNT(arch->fixed); i++)
        if (dwki_span_holds(arch->fixed[i], number))
            return true;
    return false;
}

bool dwki_unwind_machine_init(dwki_unwind_machine *machine, const dwk_target *target,
                              uint64_t signature_mask)
{
    const dwki_unwind_arch *arch = dwki_unwind_arch_of(target->arch);
    if (!arch)
        return false;
    *machine =
        (dwki_unwind_machine){.target = *target,
                              .abi = dwk_arch_abi(target->arch),
                              .arch = arch,
                              .signature_mask = signature_mask ? signature_mask : UINT64_MAX << 48};
    if (target->address_size == 0 || target->address_size > machine->abi->address_size)
        machine->target.address_size = machine->abi->address_size;
    for (uint32_t slot = 0; slot < DWKI_REGISTER_SLOTS; slot++) {
        uint32_t number = dwki_kept_register(slot);
        bool fixed = is_fixed(arch, number);
        machine->callee_saved[slot] = !fixed && dwk_register_is_callee_saved(target->arch, number);
        if (fixed || machine->callee_saved[slot])
            machine->preserved_slots[machine->preserved_count++] = (uint8_t)slot;
    }
    for (uint32_t i = 0; i < DWKI_ARM_DOUBLES; i++)
        if (dwk_register_is_callee_saved(target->arch, DWKI_ARM_D0 + i))
            machine->preserved_doubles |= 1U << i;
    return true;
}

dwki_unwind_rules dwki_rules_with_cfa(uint32_t base, int64_t offset, uint32_t return_column,
                                      const dwk_cfi_rule *storage)
{
    return (dwki_unwind_rules){
        .row = {.cfa = {.kind = DWK_CFA_IS_REGISTER, .reg = base, .offset = offset},
                .rules = storage},
        .return_column = return_column};
}

/* Keeps the rules in order of register, as a row has them. */
void dwki_rules_add_slot(dwki_unwind_rules *rules, dwk_cfi_rule *storage, uint32_t reg,
                         int64_t offset)
{
    size_t i = rules->row.rule_count++;
    for (; i > 0 && storage[i - 1].reg > reg; i--)
        storage[i] = storage[i - 1];
    storage[i] = (dwk_cfi_rule){.reg = reg, .kind = DWK_RULE_OFFSET, .offset = offset};
}

dwki_unwind_rules dwki_entry_rules(const dwki_unwind_machine *machine, dwk_cfi_rule *storage)
{
    const dwk_abi *abi = machine->abi;
    dwki_unwind_rules rules = dwki_rules_with_cfa(abi->stack_pointer, abi->initial_cfa_offset,
                                                  abi->return_column, storage);
    if (abi->return_address_offset != 0)
        dwki_rules_add_slot(&rules, storage, abi->return_column, abi->return_address_offset);
    rules.guessed = true;
    return rules;
}

dwki_unwind_rules dwki_frame_pointer_rules(const dwki_unwind_machine *machine,
                                           dwk_cfi_rule *storage)
{
    const dwk_abi *abi = machine->abi;
    const dwki_frame_record_shape *record = &machine->arch->frame_record;
    dwki_unwind_rules rules =
        dwki_rules_with_cfa(abi->frame_pointer, record->cfa_offset, abi->return_column, storage);
    if (record->back_chain.size > 0)
        rules.row.cfa =
            (dwk_cfa_rule){.kind = DWK_CFA_IS_EXPRESSION, .expression = record->back_chain};
    else
        dwki_rules_add_slot(&rules, storage, abi->frame_pointer, record->frame_pointer);
    dwki_rules_add_slot(&rules, storage, abi->return_column, record->return_address);
    rules.guessed = rules.from_frame_pointer = true;
    /* To strip an address that is not signed changes nothing. */
    rules.row.ra_state = record->may_be_signed ? DWK_RA_SIGNED : 0;
    return rules;
}

static bool starts_at(const dwki_trampoline *kind, dwk_memory code, uint64_t address)
{
    uint8_t bytes[sizeof kind->code];
    return code.read(code.user, address, bytes, kind->code_size) &&
           memcmp(bytes, kind->code, kind->code_size) == 0;
}

const dwki_trampoline *dwki_trampoline_at(const dwki_unwind_machine *machine, dwk_memory code,
                                          uint64_t pc, bool interrupted)
{
    for (size_t i = 0; i < machine->arch->trampoline_count; i++) {
        const dwki_trampoline *kind = &machine->arch->trampolines[i];
        if (starts_at(kind, code, pc) ||
            (interrupted && starts_at(kind, code, pc - kind->first_size)))
            return kind;
    }
    return NULL;
}

bool dwki_trampoline_rules(const dwki_unwind_machine *machine, dwk_memory code,
                           const dwk_unwind_frame *frame, dwk_cfi_rule *storage,
                           dwki_unwind_rules *rules)
{
    const dwki_trampoline *kind =
        dwki_trampoline_at(machine, code, frame->pc, !(frame->flags & DWK_UNWIND_AFTER_CALL));
    if (!kind)
        return false;
    *rules = dwki_rules_with_cfa(machine->abi->stack_pointer, 0, kind->pc_column, storage);
    for (int64_t i = 0; i < kind->count; i++)
        if (kind->order[i] != DWKI_NOT_KEPT)
            dwki_rules_add_slot(rules, storage, kind->order[i],
                                kind->registers_offset + machine->abi->address_size * i);
    rules->signal_frame = true;
    return true;
}
