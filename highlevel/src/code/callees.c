/* Calls whose callees do more than the calling convention says. */
#include "code/function.h"

enum {
    MAX_CALLEE_INSTRUCTIONS = 40,
    MAX_CALLEE_CODE = 1 << 16, /* for all of a function's calls */
    CALL_TO_REFILL = 8,        /* the most instructions from a call to the undoing of its pop */
};

/* Reads a callee that runs straight to its end, such as clang's outlined code or RISC-V's routines
 * that save registers. Those jump from one entry point to the next, and return by a jump. */
static dwk_status read_callee(dwki_code_function *f, dwki_step *step, dwk_error *error)
{
    const dwki_machine *machine = f->convention.machine;
    bool is_helper = step->insn.flow == DWKI_HELPER_CALL;
    size_t first = f->callee_code.count;
    uint64_t address = step->insn.target, written = 0;
    uint32_t mode = dwki_program_mode_at(f->program, address);
    dwki_instruction insn = {.flow = DWKI_NEXT};
    for (size_t i = 0; i < MAX_CALLEE_INSTRUCTIONS && insn.flow <= DWKI_PADDING; i++) {
        dwk_bytes code;
        DWKI_TRY(dwki_program_code(f->program, (dwk_range){address, UINT64_MAX}, &code, error));
        dwki_program_decode(f->program, f->memo, code, address, &mode, &insn);
        if (insn.condition)
            return DWK_NOT_FOUND;
        DWKI_TRY(DWKI_PUSH(f->memory, &f->callee_code, error, insn));
        written |= dwki_written_registers(&insn);
        address += insn.size;
        if (is_helper && insn.flow == DWKI_JUMP && insn.has_target) {
            address = insn.target;
            insn.flow = DWKI_NEXT;
        }
    }
    bool returns =
        insn.flow == DWKI_RETURN || (is_helper && insn.flow == DWKI_JUMP && insn.is_indirect);
    bool passes_on = !is_helper && insn.flow == DWKI_JUMP && f->callee_code.count > first + 1 &&
                     !(written & dwki_register_bit(machine->stack_pointer));
    if (!returns && !passes_on)
        return DWK_NOT_FOUND;
    step->callee.kind = returns ? DWKI_SHORT_CALLEE : DWKI_SHORT_PREFIX;
    step->callee.popped = insn.popped;
    step->callee.first = (uint32_t)first;
    step->callee.count = (uint8_t)(f->callee_code.count - first);
    return DWK_OK;
}

dwk_status dwki_function_read_callees(dwki_code_function *f, bool *found, dwk_error *error)
{
    for (dwki_step *step = f->steps.items; step < f->steps.items + f->steps.count; step++) {
        const dwki_instruction *insn = &step->insn;
        if (insn->flow != DWKI_CALL && insn->flow != DWKI_HELPER_CALL)
            continue;
        size_t count = f->callee_code.count;
        if (insn->has_target && count < MAX_CALLEE_CODE) {
            dwk_status status = read_callee(f, step, error);
            if (status < 0)
                return status;
            if (status != DWK_OK)
                f->callee_code.count = count;
        } else if (!insn->has_target && !insn->is_indirect && f->program->has_unseen_helpers) {
            step->callee.kind = DWKI_UNSEEN_HELPER;
        }
        *found |= step->callee.kind != DWKI_ORDINARY_CALLEE;
    }
    return DWK_OK;
}

bool dwki_function_assume_pops(dwki_code_function *f)
{
    unsigned stack_pointer = f->convention.machine->stack_pointer;
    bool found = false;
    for (dwki_step *call = f->steps.items; call < f->steps.items + f->steps.count; call++) {
        if (call->insn.flow != DWKI_CALL || call->callee.kind == DWKI_SHORT_CALLEE)
            continue;
        for (const dwki_step *step = call; step - call < CALL_TO_REFILL && step->continues;) {
            step++;
            int32_t moved = dwki_adjustment(&step->insn, stack_pointer);
            if (moved < 0 && moved > INT32_MIN && step->continues && step[1].rules == step->rules) {
                call->callee.popped = -moved;
                found = true;
            }
            if (step->insn.flow != DWKI_NEXT ||
                (dwki_written_registers(&step->insn) & dwki_register_bit(stack_pointer)))
                break;
        }
    }
    return found;
}

bool dwki_function_allow_any_pops(dwki_code_function *f)
{
    const dwki_machine *machine = f->convention.machine;
    bool found = false;
    for (dwki_step *call = f->steps.items; call < f->steps.items + f->steps.count; call++) {
        call->callee.may_pop_any = machine->has_callees_that_pop && call->insn.flow == DWKI_CALL &&
                                   f->rules.items[call->rules].cfa.base != machine->stack_pointer;
        found |= call->callee.may_pop_any;
    }
    return found;
}

static void move_stack(dwki_state *state, const dwki_machine *machine, int32_t bytes)
{
    dwki_value *top = &state->registers[machine->stack_pointer];
    *top = dwki_value_plus(*top, bytes);
}

/* A register that the callee overwrites is its fault, so here it becomes unknown. */
static void run_callee(const dwki_code_function *f, const dwki_step *step, dwki_state *state)
{
    const dwki_machine *machine = f->convention.machine;
    int32_t pushed = dwki_entry_cfa(machine).offset;
    uint64_t written = 0;
    if (step->insn.flow == DWKI_CALL)
        state->registers[machine->return_address] = dwki_value_of(DWKI_OTHER, 0);
    move_stack(state, machine, -pushed);
    for (uint32_t i = 0; i < step->callee.count; i++) {
        const dwki_instruction *insn = &f->callee_code.items[step->callee.first + i];
        /* The address is moved out of the function, so that each call makes names of its own. */
        dwki_state_execute(state, &f->convention, insn,
                           step->insn.address + ((uint64_t)(i + 1) << 19));
        written |= dwki_written_registers(insn);
    }
    move_stack(state, machine, pushed + step->callee.popped);
    for (written &= f->convention.preserved; written != 0; written &= written - 1) {
        dwki_value *value = &state->registers[dwki_first_register(written)];
        if (value->kind == DWKI_OTHER || value->kind == DWKI_CONSTANT)
            *value = dwki_value_of(DWKI_UNKNOWN, 0);
    }
}

static void forget_registers(dwki_state *state, uint64_t registers)
{
    for (; registers != 0; registers &= registers - 1)
        state->registers[dwki_first_register(registers)] = dwki_value_of(DWKI_UNKNOWN, 0);
}

void dwki_function_forget_callees_writes(const dwki_code_function *f, const dwki_step *call,
                                         dwki_state *state)
{
    const dwki_machine *machine = f->convention.machine;
    uint64_t written = dwki_register_bit(machine->return_address);
    for (uint32_t i = 0; i < call->callee.count; i++)
        written |= dwki_written_registers(&f->callee_code.items[call->callee.first + i]);
    forget_registers(state, written & ~dwki_register_bit(machine->stack_pointer) &
                                ~f->program->callee_saved);
}

static uint64_t execute(const dwki_code_function *f, const dwki_step *step, dwki_state *state)
{
    const dwki_machine *machine = f->convention.machine;
    const dwki_callee *callee = &step->callee;
    uint64_t changed = dwki_state_execute(state, &f->convention, &step->insn, step->insn.address);
    if (callee->count > 0)
        run_callee(f, step, state);
    if (callee->kind == DWKI_SHORT_CALLEE)
        return UINT64_MAX;
    if (step->insn.flow == DWKI_HELPER_CALL) {
        state->slot_count = 0;
        state->hidden = UINT64_MAX;
        state->stack_replaced = false;
        forget_registers(state, dwki_register_bit(machine->register_count) - 1);
        return UINT64_MAX;
    }
    if (step->insn.flow != DWKI_CALL)
        return changed;
    if (callee->kind == DWKI_UNSEEN_HELPER) {
        state->hidden = UINT64_MAX;
        forget_registers(state, f->convention.preserved);
    }
    changed |= dwki_state_call(state, &f->convention);
    if (callee->kind == DWKI_ORDINARY_CALLEE && callee->popped == 0 && !callee->may_pop_any)
        return changed;
    move_stack(state, machine, callee->popped);
    if (callee->may_pop_any)
        forget_registers(state, dwki_register_bit(machine->stack_pointer));
    return UINT64_MAX;
}

static DWKI_NOINLINE void execute_or_skip(const dwki_code_function *f, const dwki_step *step,
                                          dwki_state *state)
{
    dwki_state executed;
    dwki_state_copy(&executed, state, f->convention.machine);
    execute(f, step, &executed);
    dwki_state_merge(state, &executed, f->convention.machine, step->insn.address + 1);
}

uint64_t dwki_step_execute_rest(const dwki_code_function *f, const dwki_step *step,
                                dwki_state *state)
{
    if (!step->insn.condition || step->insn.flow == DWKI_BRANCH)
        return execute(f, step, state);
    if (!step->is_on_way_out)
        execute_or_skip(f, step, state);
    return UINT64_MAX;
}
