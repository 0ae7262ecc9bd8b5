/* Applies a row's rules to a frame (DWARF 5, 6.4.1). Every rule reads the callee's registers. */
#include "query/unwind/unwind_step.h"

#include <dwarf/lowlevel/eval.h>

enum {
    EXPRESSION_STACK = 24,
    EXPRESSION_STEPS = 4096,
};

typedef struct step {
    const dwki_unwind_machine *machine;
    dwk_memory memory;
    const dwki_unwind_rules *rules;
    const dwk_unwind_frame *frame;
    uint64_t cfa;
} step;

static dwk_status fail_with(dwk_error *error, dwk_status status, const char *what, uint64_t value)
{
    if (error)
        *error = (dwk_error){
            .status = status, .flags = DWK_ERROR_HAS_VALUE, .what = what, .value = value};
    return status;
}

static dwk_status fail_for_register(const step *s, const char *what, uint64_t reg, dwk_error *error)
{
    fail_with(error, DWK_E_UNAVAILABLE, what, reg);
    if (error)
        error->detail = dwk_register_name(s->machine->target.arch, reg);
    return DWK_E_UNAVAILABLE;
}

static uint64_t wrap(const step *s, uint64_t address)
{
    return address & dwki_address_mask(s->machine->target.address_size);
}

/* How many bytes a register takes where it is saved. */
static size_t saved_size(const dwki_unwind_machine *machine, uint32_t reg)
{
    const dwki_unwind_arch *arch = machine->arch;
    return dwki_span_holds(arch->wide, reg) ? arch->wide_size : machine->abi->address_size;
}

static bool read_register(const step *s, uint64_t reg, uint64_t *value)
{
    if (reg >= DWK_NO_REGISTER)
        return false;
    *value = s->frame->pc;
    return reg == s->machine->arch->pc_register ||
           dwk_registers_get(&s->frame->registers, (uint32_t)reg, value);
}

typedef struct rule_evaluation {
    const step *step;
    bool lacks_register;
    uint64_t reg; /* the last that was asked for */
} rule_evaluation;

static bool answer_request(void *user, const dwk_eval_request *request, dwk_eval_answer *answer)
{
    rule_evaluation *run = user;
    const step *s = run->step;
    if (request->kind == DWK_REQUEST_REGISTER) {
        run->reg = request->number;
        run->lacks_register = !read_register(s, request->number, &answer->number);
        return !run->lacks_register;
    }
    answer->bytes = (dwk_bytes){answer->buffer, request->size};
    return request->kind == DWK_REQUEST_MEMORY &&
           s->memory.read(s->memory.user, request->number, answer->buffer, request->size);
}

static dwk_status evaluate(const step *s, dwk_bytes expression, const uint64_t *initial,
                           uint64_t *result, dwk_error *error)
{
    const dwk_target *target = &s->machine->target;
    dwk_encoding encoding = {.version = 5,
                             .address_size = target->address_size,
                             .offset_size = 4,
                             .big_endian = target->big_endian};
    dwk_eval_options options = {.struct_size = sizeof options,
                                .arch = target->arch,
                                .max_steps = EXPRESSION_STEPS,
                                .registers_are_values = true,
                                .load_bias = s->rules->bias};
    dwk_value stack[EXPRESSION_STACK];
    dwk_eval eval;
    dwk_eval_begin(&eval, expression, encoding, stack, EXPRESSION_STACK, &options);
    if (initial)
        DWKI_TRY(dwk_eval_push(&eval, *initial, error));
    dwk_piece piece;
    rule_evaluation run = {.step = s};
    dwk_status status = dwk_eval_next_with(&eval, answer_request, &run, &piece, error);
    if (run.lacks_register)
        return fail_for_register(s, "a rule needs a register that is not known", run.reg, error);
    if (status < 0)
        return status;
    if (status != DWK_OK || !piece.is_whole ||
        (piece.kind != DWK_PIECE_MEMORY && piece.kind != DWK_PIECE_VALUE))
        return dwki_fail(error, DWK_E_MALFORMED, "an unwind rule's expression gives no value");
    *result = wrap(s, piece.value.low);
    return DWK_OK;
}

/* A guess from a frame record that lies anywhere cannot tell the stack pointer. The frame pointer
 * points at its own slot, so the caller's rule for it gives the caller's CFA. */
static bool cfa_from_frame_record(const step *s, uint64_t *cfa)
{
    const dwk_abi *abi = s->machine->abi;
    const dwk_cfi_rule *rule = dwk_cfi_row_rule(&s->rules->row, abi->frame_pointer);
    if (!s->machine->arch->frame_record.lies_anywhere || !(s->frame->flags & DWK_UNWIND_GUESSED) ||
        !rule || rule->kind != DWK_RULE_OFFSET || !read_register(s, abi->frame_pointer, cfa))
        return false;
    *cfa -= (uint64_t)rule->offset;
    return true;
}

static dwk_status find_cfa(step *s, dwk_error *error)
{
    const dwk_cfa_rule *rule = &s->rules->row.cfa;
    if (rule->kind == DWK_CFA_IS_EXPRESSION)
        return evaluate(s, rule->expression, NULL, &s->cfa, error);
    if (rule->kind != DWK_CFA_IS_REGISTER)
        return fail_with(error, DWK_E_MALFORMED, "no rule gives the CFA at the frame's address",
                         s->frame->pc);
    uint64_t base;
    if (read_register(s, rule->reg, &base))
        s->cfa = wrap(s, base + (uint64_t)rule->offset);
    else if (!cfa_from_frame_record(s, &s->cfa))
        return fail_for_register(s, "the CFA needs a register that is not known", rule->reg, error);
    return DWK_OK;
}

/* A register's value in the caller. */
typedef struct recovered {
    uint8_t bytes[DWKI_REGISTER_BYTES];
    size_t size;
} recovered;

static dwk_status recover_number(const step *s, uint64_t number, recovered *value)
{
    bool big_endian = s->machine->target.big_endian;
    value->size = sizeof number;
    for (size_t i = 0; i < sizeof number; i++)
        value->bytes[big_endian ? sizeof number - 1 - i : i] = (uint8_t)(number >> 8 * i);
    return DWK_OK;
}

static dwk_status recover_copy(const step *s, uint64_t reg, recovered *value, dwk_error *error)
{
    value->size = 0;
    if (reg < DWK_NO_REGISTER)
        value->size = dwk_registers_get_bytes(&s->frame->registers, (uint32_t)reg, value->bytes,
                                              sizeof value->bytes, s->machine->target.big_endian);
    if (value->size == 0)
        return fail_for_register(s, "the return address is in a register that is not known", reg,
                                 error);
    return DWK_OK;
}

static dwk_status recover_saved(const step *s, uint32_t reg, uint64_t address, recovered *value,
                                dwk_error *error)
{
    value->size = saved_size(s->machine, reg);
    if (!s->memory.read(s->memory.user, address, value->bytes, value->size))
        return fail_with(error, DWK_E_UNAVAILABLE, "cannot read the stack at the address", address);
    return DWK_OK;
}

/* Errors are worded for the return address: any other register just becomes unknown. */
static dwk_status recover(const step *s, const dwk_cfi_rule *rule, recovered *value,
                          dwk_error *error)
{
    uint64_t number = wrap(s, s->cfa + (uint64_t)rule->offset);
    if (rule->kind == DWK_RULE_EXPRESSION || rule->kind == DWK_RULE_VAL_EXPRESSION)
        DWKI_TRY(evaluate(s, rule->expression, &s->cfa, &number, error));
    switch (rule->kind) {
    case DWK_RULE_SAME_VALUE: return recover_copy(s, rule->reg, value, error);
    case DWK_RULE_REGISTER: return recover_copy(s, rule->source, value, error);
    case DWK_RULE_OFFSET:
    case DWK_RULE_EXPRESSION: return recover_saved(s, rule->reg, number, value, error);
    case DWK_RULE_VAL_OFFSET:
    case DWK_RULE_VAL_EXPRESSION: return recover_number(s, number, value);
    default: return DWK_NOT_FOUND;
    }
}

/* DWK_END in the outermost frame, whose return address is undefined or zero. */
static dwk_status find_return_address(const step *s, uint64_t *pc, dwk_error *error)
{
    const dwki_unwind_rules *rules = s->rules;
    const dwk_cfi_rule *rule = dwk_cfi_row_rule(&rules->row, rules->return_column);
    dwk_cfi_rule unchanged = {.reg = rules->return_column, .kind = DWK_RULE_SAME_VALUE};
    recovered value;
    dwk_status status = recover(s, rule ? rule : &unchanged, &value, error);
    if (status != DWK_OK)
        return status < 0 ? status : DWK_END;

    bool big_endian = s->machine->target.big_endian;
    size_t size = value.size < sizeof *pc ? value.size : sizeof *pc;
    dwk_reader reader = dwk_reader_begin(
        (dwk_bytes){value.bytes + (big_endian ? value.size - size : 0), size}, big_endian);
    *pc = wrap(s, dwk_read_unsigned(&reader, (unsigned)size));
    const dwki_unwind_machine *machine = s->machine;
    if (machine->arch->clean_return_address)
        *pc =
            machine->arch->clean_return_address(*pc, rules->row.ra_state, machine->signature_mask);
    /* Such a frame would be its own caller for ever, each time at another CFA. */
    bool is_copied = !rule || rule->kind == DWK_RULE_SAME_VALUE || rule->kind == DWK_RULE_REGISTER;
    if (is_copied && s->frame->depth > 0 && *pc == s->frame->pc)
        return fail_with(error, DWK_E_MALFORMED,
                         "the frame saves no return address, and so returns to itself", *pc);
    return *pc == 0 && !rules->signal_frame ? DWK_END : DWK_OK;
}

static void keep_preserved(const step *s, dwk_registers *registers)
{
    const dwk_registers *own = &s->frame->registers;
    const dwki_unwind_machine *machine = s->machine;
    for (size_t i = 0; i < machine->preserved_count; i++) {
        size_t slot = machine->preserved_slots[i];
        bool changeable = s->rules->from_frame_pointer && machine->callee_saved[slot];
        if (own->sizes_[slot] == 0 || changeable)
            continue;
        /* Of AArch64's vector registers, a call keeps only the low half. */
        registers->values_[slot][0] = own->values_[slot][0];
        registers->sizes_[slot] = own->sizes_[slot] < 8 ? own->sizes_[slot] : 8;
    }
    registers->doubles_ = own->doubles_ & machine->preserved_doubles;
    for (size_t slot = 0; registers->doubles_ != 0 && slot < DWKI_ARM_DOUBLES; slot++)
        registers->values_[slot][1] = own->values_[slot][1];
}

static bool cfa_is_exact(const step *s)
{
    return !s->rules->from_frame_pointer || !s->machine->arch->frame_record.lies_anywhere;
}

static void recover_registers(const step *s, uint64_t pc, dwk_registers *registers)
{
    const dwk_abi *abi = s->machine->abi;
    const dwki_unwind_rules *rules = s->rules;
    keep_preserved(s, registers);
    /* On s390, the CFA is some way above the caller's stack pointer. */
    int64_t above = abi->initial_cfa_offset + abi->return_address_offset;
    if (cfa_is_exact(s))
        dwk_registers_set(registers, abi->stack_pointer, s->cfa - (uint64_t)above);

    /* A routine that returns through another register leaves the link register alone. */
    uint64_t link;
    if (rules->return_column != abi->return_column && read_register(s, abi->return_column, &link))
        dwk_registers_set(registers, abi->return_column, link);

    for (size_t i = 0; i < rules->row.rule_count; i++) {
        const dwk_cfi_rule *rule = &rules->row.rules[i];
        recovered value;
        bool is_return_address = rule->reg == rules->return_column && !rules->signal_frame;
        if (is_return_address || recover(s, rule, &value, NULL) != DWK_OK)
            value.size = 0;
        dwk_registers_set_bytes(registers, rule->reg, (dwk_bytes){value.bytes, value.size},
                                s->machine->target.big_endian);
    }
    dwk_registers_set(registers, s->machine->arch->pc_register, pc);
    if (s->machine->arch->join_registers)
        s->machine->arch->join_registers(registers, &rules->row);
}

/* A stack may switch to another at any address, so only a frame that comes again proves a loop.
 * By Brent's method, the landmark moves up at depths 1, 2, 4 and so on. */
static dwk_status check_progress(const step *s, uint64_t landmark[2], dwk_error *error)
{
    const dwk_unwind_frame *frame = s->frame;
    if (frame->depth > 0 && frame->pc == frame->landmark_[0] && s->cfa == frame->landmark_[1])
        return fail_with(error, DWK_E_MALFORMED, "the stack loops back to the frame at the CFA",
                         s->cfa);
    bool moves = (frame->depth & (frame->depth - 1)) == 0;
    landmark[0] = moves ? frame->pc : frame->landmark_[0];
    landmark[1] = moves ? s->cfa : frame->landmark_[1];
    return DWK_OK;
}

dwk_status dwki_unwind_apply(const dwki_unwind_machine *machine, dwk_memory memory,
                             const dwki_unwind_rules *rules, dwk_unwind_frame *frame,
                             dwk_unwind_frame *caller, dwk_error *error)
{
    step s = {machine, memory, rules, frame, 0};
    const dwk_cfi_rule *return_rule = dwk_cfi_row_rule(&rules->row, rules->return_column);
    bool outermost = return_rule && return_rule->kind == DWK_RULE_UNDEFINED;
    frame->flags |= rules->signal_frame ? DWK_UNWIND_SIGNAL_FRAME : 0;
    dwk_status status = find_cfa(&s, outermost ? NULL : error);
    if (status != DWK_OK)
        return outermost ? DWK_END : status;
    if (cfa_is_exact(&s)) {
        frame->cfa = s.cfa;
        frame->flags |= DWK_UNWIND_HAS_CFA;
    }

    uint64_t landmark[2];
    uint64_t pc;
    DWKI_TRY(check_progress(&s, landmark, error));
    DWKI_TRY(find_return_address(&s, &pc, error));
    dwk_registers registers = {0};
    recover_registers(&s, pc, &registers);

    caller->registers = registers;
    caller->pc = pc;
    caller->cfa = 0;
    caller->flags = (rules->signal_frame ? 0 : DWK_UNWIND_AFTER_CALL) |
                    (rules->guessed ? DWK_UNWIND_GUESSED : 0);
    caller->depth = frame->depth + 1;
    caller->landmark_[0] = landmark[0];
    caller->landmark_[1] = landmark[1];
    return DWK_OK;
}

bool dwki_unwind_peek(const dwki_unwind_machine *machine, dwk_memory memory,
                      const dwki_unwind_rules *rules, const dwk_unwind_frame *frame, uint64_t *pc)
{
    step s = {machine, memory, rules, frame, 0};
    return find_cfa(&s, NULL) == DWK_OK && find_return_address(&s, pc, NULL) == DWK_OK;
}
