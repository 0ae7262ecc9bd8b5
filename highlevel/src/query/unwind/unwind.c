/* Finds the rules of each frame among a target's modules. */
#include "query/unwind/unwinder.h"

static dwk_status look_up_rules(dwk_unwinder *unwinder, uint64_t address, dwki_found_rules *found,
                                dwk_error *error)
{
    const dwk_module *module = dwk_unwinder_module_at(unwinder, address);
    if (!module || !module->context)
        return DWK_NOT_FOUND;
    *found = (dwki_found_rules){.rules.bias = module->bias};
    address = dwki_address_in_file(unwinder, module, address);
    dwk_unwind_entry entry;
    DWKI_TRY(dwk_unwind_row_at(module->context, address, unwinder->storage, DWKI_RULE_STORAGE,
                               &found->rules.row, &entry, error));
    found->rules.return_column = entry.return_column;
    found->rules.signal_frame = entry.flags & DWK_UNWIND_ENTRY_SIGNAL_FRAME;
    found->at_calls_only = entry.flags & DWK_UNWIND_ENTRY_AT_CALLS_ONLY;
    /* Go writes `.debug_frame` alone, so other programs need not have their symbols read. */
    if (entry.section->id == DWK_SECTION_FRAME) {
        dwki_memory_watch watch = dwki_context_watch(module->context);
        found->role = dwki_function_role_at(module->context, address);
        DWKI_TRY(dwki_watch_end(watch, DWK_OK, error));
    }
    uint64_t start = dwki_address_in_file(unwinder, module, module->entry);
    if (module->entry != 0 && start >= entry.range.begin && start < entry.range.end)
        found->role = DWKI_ROLE_ENTRY;
    return DWK_OK;
}

/* A row's expressions may lie in the storage, which the next look-up reuses. */
static bool borrows_storage(const dwk_unwinder *unwinder, const dwk_cfi_row *row)
{
    uintptr_t storage = (uintptr_t)unwinder->storage;
    bool borrows = (uintptr_t)row->cfa.expression.data - storage < sizeof unwinder->storage;
    for (size_t i = 0; i < row->rule_count; i++)
        borrows |= (uintptr_t)row->rules[i].expression.data - storage < sizeof unwinder->storage;
    return borrows;
}

/* A signal trampoline is told by its code first, where the kernel's rules for it are incomplete. */
dwk_status dwki_find_rules(dwk_unwinder *unwinder, const dwk_unwind_frame *frame,
                           dwki_found_rules *found, dwk_error *error)
{
    uint64_t address = dwk_unwind_frame_address(frame);
    dwki_cached_row *cached =
        &unwinder->cache[(address ^ address >> 8) % unwinder->options.cached_rows];
    if (cached->used && cached->address == address) {
        *found = cached->found;
        return DWK_OK;
    }
    const dwki_unwind_machine *machine = &unwinder->machine;
    dwki_unwind_rules *rules = &found->rules;
    *found = (dwki_found_rules){0};
    if (machine->arch->exception_rules) {
        dwk_status status = machine->arch->exception_rules(machine, unwinder->memory, frame,
                                                           unwinder->storage, rules, error);
        if (status != DWK_NOT_FOUND)
            return status;
    }
    bool rules_first = machine->arch->trusts_trampoline_rules;
    if (!rules_first &&
        dwki_trampoline_rules(machine, unwinder->code, frame, unwinder->storage, rules))
        return DWK_OK;
    dwk_status status = look_up_rules(unwinder, address, found, error);
    if (status != DWK_OK)
        return rules_first && dwki_trampoline_rules(machine, unwinder->code, frame,
                                                    unwinder->storage, rules)
                   ? DWK_OK
                   : status;

    if (rules->row.rule_count <= DWKI_CACHED_RULES && !borrows_storage(unwinder, &rules->row)) {
        *cached = (dwki_cached_row){.used = true, .address = address, .found = *found};
        for (size_t i = 0; i < rules->row.rule_count; i++)
            cached->storage[i] = rules->row.rules[i];
        cached->found.rules.row.rules = cached->storage;
    }
    return DWK_OK;
}

/* Rules that hold only at calls may be wrong for an interrupted frame. At a function's first
 * instruction, where a stack overflows, the right ones are known. */
static void doubt_rules(dwk_unwinder *unwinder, dwk_unwind_frame *frame, dwki_unwind_rules *rules)
{
    uint64_t start;
    if (dwki_unwinder_symbol_start(unwinder, frame->pc, &start) && start == frame->pc) {
        *rules = dwki_entry_rules(&unwinder->machine, unwinder->storage);
        rules->guessed = false;
    }
    frame->flags |= DWK_UNWIND_CALLER_UNCERTAIN;
}

/* Where calls do not push it, a Go function keeps it at the bottom of its frame. */
static void restore_return_address(dwk_unwinder *unwinder, dwki_unwind_rules *rules)
{
    dwk_cfa_rule cfa = rules->row.cfa;
    const dwk_cfi_rule *rule = dwk_cfi_row_rule(&rules->row, rules->return_column);
    if (!rule || rule->kind != DWK_RULE_UNDEFINED || cfa.kind != DWK_CFA_IS_REGISTER ||
        cfa.offset <= 0)
        return;
    int64_t pushed = unwinder->machine.abi->return_address_offset;
    *rules = dwki_rules_with_cfa(cfa.reg, cfa.offset, rules->return_column, unwinder->storage);
    dwki_rules_add_slot(rules, unwinder->storage, rules->return_column,
                        pushed ? pushed : -cfa.offset);
}

static dwk_status fail_without_rules(const dwk_unwinder *unwinder, const dwk_unwind_frame *frame,
                                     dwk_error *error)
{
    const dwk_module *module = dwk_unwinder_module_at(unwinder, dwk_unwind_frame_address(frame));
    if (error)
        *error = (dwk_error){
            .status = DWK_E_MISSING,
            .flags = DWK_ERROR_HAS_VALUE,
            .what = !module           ? "the frame's address is in no module"
                    : module->context ? "no call frame information covers the frame's address"
                                      : "the file that holds the frame's address is missing",
            .file = module && module->context ? dwk_context_name(module->context) : NULL,
            .value = frame->pc};
    return DWK_E_MISSING;
}

/* An entry that holds only at calls may span other functions too. */
static bool is_in_entry_function(const dwk_unwinder *unwinder, const dwki_found_rules *found,
                                 const dwk_unwind_frame *frame)
{
    return found->role == DWKI_ROLE_ENTRY &&
           (!found->at_calls_only ||
            dwki_frame_is_at_entry(
                dwk_unwinder_module_at(unwinder, dwk_unwind_frame_address(frame)), frame));
}

/* A kernel starts a task as if it had been called, with the start of a function to return to. */
static bool is_planted_return(const dwk_unwinder *unwinder, const dwk_unwind_frame *caller)
{
    const dwki_unwind_arch *arch = unwinder->machine.arch;
    uint64_t start;
    return arch->can_return_to && caller->flags & DWK_UNWIND_AFTER_CALL &&
           !arch->can_return_to(unwinder->code, caller->pc) &&
           !dwki_unwinder_is_trampoline(unwinder, caller->pc) &&
           dwki_unwinder_symbol_start(unwinder, caller->pc, &start) && start == caller->pc;
}

/* A step whose caller may prove to be none. The frame is completed even so. */
static dwk_status step_with_care(const dwk_unwinder *unwinder, const dwki_found_rules *found,
                                 dwk_unwind_frame *frame, dwk_unwind_frame *caller,
                                 dwk_error *error)
{
    const dwki_unwind_machine *machine = &unwinder->machine;
    dwk_unwind_frame next = {0};
    dwk_status status =
        dwki_unwind_apply(machine, unwinder->memory, &found->rules, frame, &next, error);
    bool has_called = frame->flags & DWK_UNWIND_AFTER_CALL;
    if (is_in_entry_function(unwinder, found, frame) &&
        (status != DWK_OK || !dwk_unwinder_module_at(unwinder, next.pc) ||
         (machine->arch->can_return_to && !machine->arch->can_return_to(unwinder->code, next.pc))))
        return DWK_END;
    if (found->role == DWKI_ROLE_STARTS_STACK && has_called)
        return DWK_END;
    if (found->role == DWKI_ROLE_SWITCHES_STACK && has_called)
        return dwki_fail(error, DWK_E_UNSUPPORTED,
                         "Go's runtime came here from a goroutine's stack, which is not followed");
    if (found->role == DWKI_ROLE_GO_HANDLER && status == DWK_END)
        return dwki_fail(error, DWK_E_MISSING,
                         "the rules of Go's signal handler lead to no caller");
    DWKI_TRY(status);
    if (found->role == DWKI_ROLE_FAKED_CALL)
        dwki_undo_faked_call(machine, unwinder->memory, &next);
    if (is_planted_return(unwinder, &next))
        return DWK_END;
    *caller = next;
    return DWK_OK;
}

/* Whether a frame that has no rules is known to have no caller. */
static bool is_outermost(const dwk_unwinder *unwinder, const dwk_unwind_frame *frame)
{
    uint64_t address = dwk_unwind_frame_address(frame);
    const dwk_module *module = dwk_unwinder_module_at(unwinder, address);
    if (module && dwki_frame_is_at_entry(module, frame))
        return true;
    if (!module || !module->context || !(frame->flags & DWK_UNWIND_AFTER_CALL))
        return false;
    address = dwki_address_in_file(unwinder, module, address);
    return dwki_address_is_in_clone(module->context, address) ||
           dwki_function_role_at(module->context, address) == DWKI_ROLE_STARTS_STACK;
}

/* A guess by the back chain loses the frame pointer, which the next rules may need. */
static bool needs_lost_register(const dwk_unwinder *unwinder, const dwk_unwind_frame *frame,
                                const dwk_cfa_rule *cfa)
{
    uint64_t value;
    return frame->flags & DWK_UNWIND_GUESSED &&
           unwinder->machine.arch->frame_record.back_chain.size > 0 &&
           cfa->kind == DWK_CFA_IS_REGISTER &&
           !dwk_registers_get(&frame->registers, cfa->reg, &value);
}

dwk_status dwk_unwind_step(dwk_unwinder *unwinder, dwk_unwind_frame *frame,
                           dwk_unwind_frame *caller, dwk_error *error)
{
    if (frame->depth >= unwinder->options.max_depth)
        return dwki_fail(error, DWK_E_LIMIT, "the stack is deeper than the unwinder's max_depth");
    dwki_found_rules found;
    dwk_error problem;
    dwk_status status = dwki_find_rules(unwinder, frame, &found, &problem);
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &problem);
    if (status != DWK_OK) {
        if (is_outermost(unwinder, frame))
            return DWK_END;
        if (unwinder->options.flags & DWK_UNWINDER_NO_GUESSES ||
            !dwki_guess_rules(unwinder, frame, &found.rules))
            return status < 0 ? dwki_fail_again(error, &problem)
                              : fail_without_rules(unwinder, frame, error);
    } else if (found.at_calls_only && !found.rules.signal_frame &&
               !(frame->flags & DWK_UNWIND_AFTER_CALL)) {
        doubt_rules(unwinder, frame, &found.rules);
    } else if (found.role == DWKI_ROLE_GO_HANDLER) {
        restore_return_address(unwinder, &found.rules);
    } else if (needs_lost_register(unwinder, frame, &found.rules.row.cfa)) {
        found.rules = dwki_frame_pointer_rules(&unwinder->machine, unwinder->storage);
    }
    if (found.role != DWKI_ROLE_NONE || unwinder->machine.arch->can_return_to)
        return step_with_care(unwinder, &found, frame, caller, error);
    return dwki_unwind_apply(&unwinder->machine, unwinder->memory, &found.rules, frame, caller,
                             error);
}
