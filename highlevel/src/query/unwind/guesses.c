/* Rules for a frame that no table describes. Each guess stands only if it leads somewhere likely.
 */
#include "query/unwind/unwinder.h"

enum {
    MAX_FUNCTION_SIZE = 16384, /* how far back a prologue is looked for */
    MAX_PROLOGUES = 4,         /* that are tried, as data may look like one */
    LOOP_SIZE = 256,
};

static bool is_likely_return(const dwk_unwinder *unwinder, uint64_t pc)
{
    const dwki_unwind_arch *arch = unwinder->machine.arch;
    if (arch->can_return_to)
        return arch->can_return_to(unwinder->code, pc) || dwki_unwinder_is_trampoline(unwinder, pc);
    const dwk_module *module = dwk_unwinder_module_at(unwinder, pc - 1);
    dwk_unwind_entry entry;
    return module && module->context &&
           dwk_unwind_entry_at(module->context, dwki_address_in_file(unwinder, module, pc - 1),
                               &entry, NULL) == DWK_OK;
}

static bool peek(const dwk_unwinder *unwinder, const dwk_unwind_frame *frame,
                 const dwki_unwind_rules *rules, uint64_t *pc)
{
    return dwki_unwind_peek(&unwinder->machine, unwinder->memory, rules, frame, pc);
}

/* A stub, or a call through a bad pointer, has made no frame. A link register that is stale points
 * into the function itself. */
static bool guess_entry(dwk_unwinder *unwinder, const dwk_unwind_frame *frame,
                        dwki_unwind_rules *rules)
{
    *rules = dwki_entry_rules(&unwinder->machine, unwinder->storage);
    uint64_t pc;
    return !(frame->flags & DWK_UNWIND_AFTER_CALL) && peek(unwinder, frame, rules, &pc) &&
           is_likely_return(unwinder, pc);
}

/* An interrupted leaf has no prologue, so the one before it is another function's. It shows by a
 * link register that is neither what that prologue saved nor left by a call after it. */
static bool link_register_agrees(const dwk_unwinder *unwinder, const dwk_unwind_frame *frame,
                                 uint64_t prologue, uint64_t saved)
{
    const dwki_unwind_machine *machine = &unwinder->machine;
    uint64_t link;
    if (frame->flags & DWK_UNWIND_AFTER_CALL ||
        !dwk_registers_get(&frame->registers, machine->abi->return_column, &link))
        return true;
    link &= ~(uint64_t)machine->abi->mode_bits;
    return link == (saved & ~(uint64_t)machine->abi->mode_bits) ||
           !is_likely_return(unwinder, link) || (link > prologue && link <= frame->pc + LOOP_SIZE);
}

static bool guess_prologue(dwk_unwinder *unwinder, const dwk_unwind_frame *frame,
                           dwki_unwind_rules *rules)
{
    const dwki_unwind_arch *arch = unwinder->machine.arch;
    if (!arch->find_prologue)
        return false;
    dwk_range before = {frame->pc > MAX_FUNCTION_SIZE ? frame->pc - MAX_FUNCTION_SIZE : 0,
                        frame->pc};
    uint64_t start, pc;
    if (dwki_unwinder_symbol_start(unwinder, dwk_unwind_frame_address(frame), &start) &&
        start > before.begin)
        before.begin = start;
    for (int i = 0; i < MAX_PROLOGUES && arch->find_prologue(unwinder->code, &before, frame->pc,
                                                             unwinder->storage, rules);
         i++)
        if (peek(unwinder, frame, rules, &pc) && is_likely_return(unwinder, pc) &&
            link_register_agrees(unwinder, frame, before.end, pc))
            return true;
    return false;
}

/* A return address outside every module may be generated code's, so it is not judged. */
static bool guess_frame_pointer(dwk_unwinder *unwinder, const dwk_unwind_frame *frame,
                                dwki_unwind_rules *rules)
{
    const dwk_abi *abi = unwinder->machine.abi;
    const dwki_frame_record_shape *record = &unwinder->machine.arch->frame_record;
    if (record->return_address == 0)
        return false;
    uint64_t frame_pointer;
    uint64_t stack_pointer = 0;
    uint64_t pc;
    dwk_registers_get(&frame->registers, abi->stack_pointer, &stack_pointer);
    *rules = dwki_frame_pointer_rules(&unwinder->machine, unwinder->storage);
    /* The ABI keeps a back chain, to its very end, in all code that has a file. */
    if (record->back_chain.size > 0)
        return dwk_unwinder_module_at(unwinder, frame->pc) || peek(unwinder, frame, rules, &pc);
    return dwk_registers_get(&frame->registers, abi->frame_pointer, &frame_pointer) &&
           frame_pointer >= stack_pointer && frame_pointer % abi->address_size == 0 &&
           peek(unwinder, frame, rules, &pc);
}

bool dwki_guess_rules(dwk_unwinder *unwinder, const dwk_unwind_frame *frame,
                      dwki_unwind_rules *rules)
{
    return guess_prologue(unwinder, frame, rules) || guess_entry(unwinder, frame, rules) ||
           guess_frame_pointer(unwinder, frame, rules);
}
