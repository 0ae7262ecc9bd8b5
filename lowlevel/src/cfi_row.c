/* The lent storage is a stack. From the bottom: the initial rules (unless the CIE holds them),
 * then for each remembered state its rules and a saved_state, then the current rules. */
#include <dwarf/lowlevel/cfi_row.h>

#include "arch/record.h"
#include "frame_instructions.h"

#include <dwki/fail.h>
#include <dwki/mem.h>

enum {
    AARCH64_RA_SIGN_STATE = 34,
    SPARC_FIRST_WINDOW_REGISTER = 16,
    SPARC_WINDOW_REGISTERS = 16,
};

typedef struct saved_state {
    dwk_cfa_rule cfa;
    size_t rule_count;
    uint32_t ra_state;
} saved_state;

#define SAVED_STATE_SLOTS ((sizeof(saved_state) + sizeof(dwk_cfi_rule) - 1) / sizeof(dwk_cfi_rule))

static const dwk_cfi_rule *find_rule(const dwk_cfi_rule *rules, size_t count, uint32_t reg)
{
    for (size_t i = 0; i < count && rules[i].reg <= reg; i++)
        if (rules[i].reg == reg)
            return &rules[i];
    return NULL;
}

const dwk_cfi_rule *dwk_cfi_row_rule(const dwk_cfi_row *row, uint32_t reg)
{
    return find_rule(row->rules, row->rule_count, reg);
}

/* Most often the one rule is the return address's. */
DWKI_ALWAYS_INLINE void copy_rules(dwk_cfi_rule *to, const dwk_cfi_rule *from, size_t count)
{
    if (count == 1)
        *to = *from;
    else if (count > 0)
        memmove(to, from, count * sizeof *to);
}

static dwk_status storage_full(dwk_error *error)
{
    return dwki_fail(error, DWK_E_LIMIT, "too many unwind rules and remembered states");
}

/* How many more rules fit. */
static size_t room(const dwk_cfi_state *state)
{
    return state->capacity_ - state->first_ - state->row.rule_count;
}

static dwk_cfi_rule *current_rules(const dwk_cfi_state *state)
{
    return state->first_ ? state->storage_ + state->first_ : state->storage_;
}

static void move_current(dwk_cfi_state *state, size_t first)
{
    state->first_ = first;
    state->row.rules = current_rules(state);
}

/* Where a register's rule goes, or NULL if the storage is full. */
static dwk_cfi_rule *place_rule(dwk_cfi_state *state, uint32_t reg)
{
    dwk_cfi_rule *rules = current_rules(state);
    size_t count = state->row.rule_count, place = count;
    while (place > 0 && rules[place - 1].reg > reg)
        place--;
    if (place > 0 && rules[place - 1].reg == reg)
        return &rules[place - 1];
    if (room(state) == 0)
        return NULL;
    copy_rules(rules + place + 1, rules + place, count - place);
    state->row.rule_count++;
    return &rules[place];
}

static bool set_rule(dwk_cfi_state *state, dwk_cfi_rule rule)
{
    dwk_cfi_rule *place = place_rule(state, rule.reg);
    if (place)
        *place = rule;
    return place != NULL;
}

/* Sets the rule of a saved register, given room for one more. The register seldom has a rule yet,
 * so this makes a gap while it searches, and closes the gap if it was not needed. */
DWKI_ALWAYS_INLINE void set_offset_rule(dwk_cfi_state *state, uint32_t reg, int64_t offset)
{
    dwk_cfi_rule *rules = state->storage_ + state->first_, *end = rules + state->row.rule_count;
    dwk_cfi_rule *place = end;
    for (; place > rules && place[-1].reg > reg; place--)
        place[0] = place[-1];
    if (DWKI_UNLIKELY(place > rules && place[-1].reg == reg)) {
        for (dwk_cfi_rule *gap = place--; gap < end; gap++)
            gap[0] = gap[1];
    } else {
        state->row.rule_count++;
    }
    place->reg = reg;
    place->kind = DWK_RULE_OFFSET;
    place->offset = offset;
    place->expression = (dwk_bytes){NULL, 0};
}

static bool restore_rule(dwk_cfi_state *state, uint32_t reg)
{
    const dwk_cfi_rule *initial = find_rule(state->initial_, state->initial_count_, reg);
    if (initial)
        return set_rule(state, *initial);
    dwk_cfi_rule *rules = current_rules(state);
    const dwk_cfi_rule *rule = dwk_cfi_row_rule(&state->row, reg);
    if (rule) {
        size_t place = (size_t)(rule - rules);
        copy_rules(rules + place, rule + 1, --state->row.rule_count - place);
    }
    return true;
}

static bool remember_state(dwk_cfi_state *state)
{
    size_t count = state->row.rule_count;
    if (room(state) < SAVED_STATE_SLOTS + count)
        return false;
    dwk_cfi_rule *rules = current_rules(state);
    saved_state saved = {state->row.cfa, count, state->row.ra_state};
    memcpy(rules + count, &saved, sizeof saved);
    copy_rules(rules + count + SAVED_STATE_SLOTS, rules, count);
    move_current(state, state->first_ + count + SAVED_STATE_SLOTS);
    state->depth++;
    return true;
}

/* The location and the arguments' size are not part of a state, as in libgcc. */
static void restore_state(dwk_cfi_state *state)
{
    saved_state saved;
    memcpy(&saved, current_rules(state) - SAVED_STATE_SLOTS, sizeof saved);
    move_current(state, state->first_ - SAVED_STATE_SLOTS - saved.rule_count);
    state->row.cfa = saved.cfa;
    state->row.rule_count = saved.rule_count;
    state->row.ra_state = saved.ra_state;
    state->depth--;
}

/* Arm's ABI also lets a one-operation expression set the signing state. */
static uint32_t ra_state_of(const dwk_cfi_row *row)
{
    const dwk_cfi_rule *rule = dwk_cfi_row_rule(row, AARCH64_RA_SIGN_STATE);
    if (rule && rule->kind == DWK_RULE_CONSTANT)
        return (uint32_t)rule->constant;
    if (rule && rule->kind == DWK_RULE_VAL_EXPRESSION && rule->expression.size == 1 &&
        rule->expression.data[0] >= DWK_OP_lit0 && rule->expression.data[0] <= DWK_OP_lit3)
        return (uint32_t)(rule->expression.data[0] - DWK_OP_lit0);
    return 0;
}

static bool set_ra_state(dwk_cfi_state *state, uint32_t bits)
{
    return set_rule(
        state,
        (dwk_cfi_rule){.reg = AARCH64_RA_SIGN_STATE, .kind = DWK_RULE_CONSTANT, .constant = bits});
}

static bool flip_ra_state(dwk_cfi_state *state, uint32_t bits)
{
    return set_ra_state(state, state->row.ra_state ^ bits);
}

static bool save_window(dwk_cfi_state *state)
{
    if (room(state) < SPARC_WINDOW_REGISTERS)
        return false;
    for (uint32_t i = 0; i < SPARC_WINDOW_REGISTERS; i++)
        set_offset_rule(state, SPARC_FIRST_WINDOW_REGISTER + i, (int64_t)i * state->address_size_);
    return true;
}

static void set_cfa(dwk_cfa_rule *cfa, uint32_t reg, int64_t offset)
{
    *cfa = (dwk_cfa_rule){.kind = DWK_CFA_IS_REGISTER, .reg = reg, .offset = offset};
}

static uint64_t saturating_add(uint64_t location, uint64_t delta)
{
    return location + delta < location ? UINT64_MAX : location + delta;
}

static bool is_advance(uint32_t opcode)
{
    dwk_cfi_operand operand = dwk_cfi_opcode_operand(opcode, 0);
    return operand == DWK_CFI_OPERAND_DELTA || operand == DWK_CFI_OPERAND_ADDRESS;
}

/* The kind of rule that an opcode gives its register, or 0. */
static dwk_cfi_rule_kind rule_kind(uint32_t opcode)
{
    switch (opcode) {
    case DWK_CFA_undefined: return DWK_RULE_UNDEFINED;
    case DWK_CFA_same_value: return DWK_RULE_SAME_VALUE;
    case DWK_CFA_offset:
    case DWK_CFA_offset_extended:
    case DWK_CFA_offset_extended_sf:
    case DWK_CFA_GNU_negative_offset_extended: return DWK_RULE_OFFSET;
    case DWK_CFA_val_offset:
    case DWK_CFA_val_offset_sf: return DWK_RULE_VAL_OFFSET;
    case DWK_CFA_register: return DWK_RULE_REGISTER;
    case DWK_CFA_expression: return DWK_RULE_EXPRESSION;
    case DWK_CFA_val_expression: return DWK_RULE_VAL_EXPRESSION;
    default: return 0;
    }
}

/* Applies an instruction that cannot be malformed. False if the storage is full. */
static bool apply_to_row(dwk_cfi_state *state, const dwk_cfi_insn *insn)
{
    dwk_cfa_rule *cfa = &state->row.cfa;
    dwk_cfi_rule rule = {.reg = insn->reg, .kind = rule_kind(insn->opcode)};
    if (rule.kind) {
        rule.offset = rule.kind == DWK_RULE_REGISTER ? insn->source : insn->displacement;
        rule.expression = insn->expression;
        return set_rule(state, rule);
    }
    switch (insn->opcode) {
    case DWK_CFA_restore:
    case DWK_CFA_restore_extended: return restore_rule(state, insn->reg);
    case DWK_CFA_remember_state: return remember_state(state);
    case DWK_CFA_restore_state: restore_state(state); break;
    case DWK_CFA_def_cfa:
    case DWK_CFA_def_cfa_sf: set_cfa(cfa, insn->reg, insn->displacement); break;
    case DWK_CFA_LLVM_def_aspace_cfa:
    case DWK_CFA_LLVM_def_aspace_cfa_sf:
        set_cfa(cfa, insn->reg, insn->displacement);
        cfa->address_space = insn->address_space;
        cfa->has_address_space = true;
        break;
    case DWK_CFA_def_cfa_register:
        cfa->kind = DWK_CFA_IS_REGISTER;
        cfa->reg = insn->reg;
        cfa->expression = (dwk_bytes){NULL, 0};
        break;
    case DWK_CFA_def_cfa_offset:
    case DWK_CFA_def_cfa_offset_sf: cfa->offset = insn->displacement; break;
    case DWK_CFA_def_cfa_expression:
        set_cfa(cfa, cfa->reg, cfa->offset);
        cfa->kind = DWK_CFA_IS_EXPRESSION;
        cfa->expression = insn->expression;
        break;
    case DWK_CFA_GNU_args_size: state->row.args_size = insn->value; break;
    case DWK_CFA_AARCH64_set_ra_state: /* its operand numbers the states, where a row has bits */
        return set_ra_state(state, (insn->value >= 1 ? DWK_RA_SIGNED : 0U) |
                                       (insn->value >= 2 ? DWK_RA_SIGNED_WITH_PC : 0U));
    case DWK_CFA_AARCH64_negate_ra_state_with_pc:
        return flip_ra_state(state, DWK_RA_SIGNED | DWK_RA_SIGNED_WITH_PC);
    case DWK_CFA_GNU_window_save:
        return state->signs_returns_ ? flip_ra_state(state, DWK_RA_SIGNED) : save_window(state);
    case DWK_CFA_set_loc: state->row.range.begin = insn->value; break;
    default:
        if (is_advance(insn->opcode))
            state->row.range.begin = saturating_add(state->row.range.begin, insn->value);
    }
    return true;
}

dwk_status dwk_cfi_state_apply(dwk_cfi_state *state, const dwk_cfi_insn *insn, dwk_error *error)
{
    if (!dwk_cfi_opcode_name(insn->opcode, state->arch_))
        return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unknown call frame opcode", insn->offset,
                               insn->opcode);
    if (insn->opcode == DWK_CFA_restore_state && state->depth == 0)
        return dwki_fail_at(error, DWK_E_MALFORMED, "DW_CFA_restore_state has no state to restore",
                            insn->offset);
    if (insn->opcode == DWK_CFA_set_loc && insn->value < state->row.range.begin)
        return dwki_fail_value(error, DWK_E_MALFORMED, "DW_CFA_set_loc moves back", insn->offset,
                               insn->value);
    if (!apply_to_row(state, insn))
        return dwki_fail_value(error, DWK_E_LIMIT, "too many unwind rules and remembered states",
                               insn->offset, state->capacity_);
    if (state->signs_returns_)
        state->row.ra_state = ra_state_of(&state->row);
    return DWK_OK;
}

DWKI_ALWAYS_INLINE void set_target(dwk_cfi_state *state, const dwk_cfi_params *params)
{
    state->arch_ = params->arch;
    state->address_size_ = params->address_size;
    state->signs_returns_ = dwki_arch_of(params->arch)->cfi_extension == DWKI_CFI_SIGNED_RETURNS;
}

void dwk_cfi_state_init(dwk_cfi_state *state, const dwk_cfi_params *params, dwk_cfi_rule *storage,
                        size_t capacity)
{
    dwk_cfi_params known = dwk_cfi_params_resolve(params);
    *state = (dwk_cfi_state){.row.rules = storage, .storage_ = storage, .capacity_ = capacity};
    set_target(state, &known);
}

dwk_status dwk_cfi_state_mark_initial(dwk_cfi_state *state, dwk_error *error)
{
    size_t count = state->row.rule_count;
    if (count > state->capacity_ / 2)
        return storage_full(error);
    copy_rules(state->storage_, state->row.rules, count);
    state->initial_ = state->storage_;
    state->initial_count_ = count;
    state->depth = 0;
    move_current(state, count);
    copy_rules(current_rules(state), state->storage_, count);
    return DWK_OK;
}

/* Applies the next instruction in the general way. After a failure, `iter` is still before it. */
static dwk_status step(dwk_cfi_state *state, dwk_cfi_iter *iter, bool *moved, dwk_error *error)
{
    dwk_cfi_insn insn;
    DWKI_TRY(dwk_cfi_next(iter, &insn, error));
    dwk_status status = dwk_cfi_state_apply(state, &insn, error);
    if (status != DWK_OK)
        dwk_reader_seek(&iter->reader_, insn.offset);
    *moved = is_advance(insn.opcode);
    return status;
}

/* Whether a short operand times its factor is sure to fit 64 bits. */
static bool has_small_factors(const dwk_cfi_params *params)
{
    return params->code_alignment <= UINT32_MAX &&
           params->data_alignment == (int32_t)params->data_alignment;
}

typedef enum run_end {
    AT_ADVANCE,
    AT_END,
    AT_OTHER_INSTRUCTION,
} run_end;

/* Nearly every instruction in real tables is one of a few opcodes with a short operand. This
 * applies those straight from their bytes, up to an advance, whose size goes in `*delta`. It needs
 * small factors. */
DWKI_ALWAYS_INLINE run_end run_short(dwk_cfi_state *state, dwk_cfi_iter *iter, uint64_t *delta)
{
    const uint8_t *bytes = iter->reader_.start_;
    size_t at = iter->reader_.position_, end = iter->reader_.end_;
    run_end reached = AT_END;
    while (at < end) {
        unsigned opcode = bytes[at];
        if (opcode >= DWK_CFA_offset) {
            unsigned reg = opcode - DWK_CFA_offset;
            if (opcode < DWK_CFA_restore && reg != AARCH64_RA_SIGN_STATE && end - at > 1 &&
                bytes[at + 1] < 0x80 && room(state) > 0) {
                set_offset_rule(state, reg, bytes[at + 1] * iter->params_.data_alignment);
                at += 2;
                continue;
            }
            reg = opcode - DWK_CFA_restore;
            if (opcode >= DWK_CFA_restore && reg != AARCH64_RA_SIGN_STATE &&
                restore_rule(state, reg)) {
                at += 1;
                continue;
            }
        } else if (opcode >= DWK_CFA_advance_loc) {
            *delta = opcode - DWK_CFA_advance_loc;
            at += 1;
            reached = AT_ADVANCE;
            break;
        } else if (opcode == DWK_CFA_nop) {
            /* The length of the padding is hard to predict, so it goes in one step. */
            size_t left = end - at;
            at += left <= 3 && (bytes[at + left / 2] | bytes[end - 1]) == 0 ? left : 1;
            continue;
        } else if (opcode == DWK_CFA_def_cfa_offset && end - at > 1) {
            if (bytes[at + 1] < 0x80) {
                state->row.cfa.offset = bytes[at + 1];
                at += 2;
                continue;
            }
            if (end - at > 2 && bytes[at + 2] < 0x80) {
                state->row.cfa.offset = (bytes[at + 1] & 0x7f) | bytes[at + 2] << 7;
                at += 3;
                continue;
            }
        } else if (opcode == DWK_CFA_advance_loc1 || opcode == DWK_CFA_advance_loc2) {
            /* Which of the two comes is hard to predict, so no branch asks. */
            size_t more = opcode - DWK_CFA_advance_loc1, last = at + 1 + more;
            if (last < end) {
                size_t swapped = iter->params_.big_endian ? more : 0;
                *delta = bytes[at + 1 + swapped] | (uint64_t)bytes[last - swapped] << (8 * more);
                at = last + 1;
                reached = AT_ADVANCE;
                break;
            }
        }
        reached = AT_OTHER_INSTRUCTION;
        break;
    }
    iter->reader_.position_ = at;
    return reached;
}

/* Runs instructions up to an advance, which is left out of the state: its target goes in `*next`.
 * DWK_END if the instructions end first. */
DWKI_ALWAYS_INLINE dwk_status run_to_advance(dwk_cfi_state *state, dwk_cfi_iter *iter,
                                             bool small_factors, uint64_t *next, dwk_error *error)
{
    uint64_t location = state->row.range.begin, delta = 0;
    for (bool moved = false; !moved;) {
        run_end reached = small_factors ? run_short(state, iter, &delta) : AT_OTHER_INSTRUCTION;
        if (reached == AT_ADVANCE) {
            *next = saturating_add(location, delta * iter->params_.code_alignment);
            return DWK_OK;
        }
        if (dwk_reader_left(&iter->reader_) == 0)
            return DWK_END;
        DWKI_TRY(step(state, iter, &moved, error));
    }
    *next = state->row.range.begin;
    state->row.range.begin = location;
    return DWK_OK;
}

/* The same, up to an advance that takes the location past `stop`. */
static dwk_status run_past(dwk_cfi_state *state, dwk_cfi_iter *iter, uint64_t stop, uint64_t *next,
                           dwk_error *error)
{
    bool small_factors = has_small_factors(&iter->params_);
    for (uint64_t target = 0;; state->row.range.begin = target) {
        DWKI_TRY(run_to_advance(state, iter, small_factors, &target, error));
        if (target > stop) {
            *next = target;
            return DWK_OK;
        }
    }
}

static DWKI_NOINLINE dwk_status run_cie(dwk_cfi_state *state, const dwk_cie *cie,
                                        dwk_cfi_rule *storage, size_t capacity, dwk_error *error)
{
    dwk_cfi_state_init(state, &cie->params, storage, capacity);
    dwk_cfi_iter iter = dwk_frame_instructions(cie, NULL);
    uint64_t next;
    dwk_status status = run_past(state, &iter, UINT64_MAX, &next, error);
    state->row.range.begin = 0;
    return status < 0 ? status : dwk_cfi_state_mark_initial(state, error);
}

DWKI_ALWAYS_INLINE dwk_status start_state(dwk_cfi_state *state, const dwk_cie *cie,
                                          dwk_cfi_rule *storage, size_t capacity, dwk_error *error)
{
    const dwk_cfi_row *initial = cie->initial_row;
    if (!initial || initial->rule_count > capacity)
        return run_cie(state, cie, storage, capacity, error);
    state->row = *initial;
    state->depth = 0;
    state->storage_ = storage;
    state->capacity_ = capacity;
    state->initial_ = initial->rules;
    state->initial_count_ = initial->rule_count;
    move_current(state, 0);
    copy_rules(storage, initial->rules, initial->rule_count);
    set_target(state, &cie->params);
    return DWK_OK;
}

dwk_status dwk_cfi_state_from_cie(dwk_cfi_state *state, const dwk_cie *cie, dwk_cfi_rule *storage,
                                  size_t capacity, dwk_error *error)
{
    return start_state(state, cie, storage, capacity, error);
}

static uint64_t smaller(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

/* Bits of a dwk_cfi_rows' phase. */
enum {
    ROW_HELD = 1, /* the state holds a row that has not been returned */
    LAST_ROW = 2, /* the instructions have ended */
    LARGE_FACTORS = 4,
};

dwk_status dwk_cfi_rows_begin(dwk_cfi_rows *rows, const dwk_cie *cie, const dwk_fde *fde,
                              dwk_cfi_rule *storage, size_t capacity, dwk_error *error)
{
    dwki_frame_instructions(&rows->iter_, cie, fde);
    rows->location_ = fde->range.begin;
    rows->end_ = fde->range.end < fde->range.begin ? fde->range.begin : fde->range.end;
    rows->phase_ = has_small_factors(&cie->params) ? 0 : LARGE_FACTORS;
    dwk_status status = start_state(&rows->state_, cie, storage, capacity, error);
    if (status != DWK_OK)
        rows->phase_ = LAST_ROW;
    return status;
}

DWKI_ALWAYS_INLINE dwk_status end_row(dwk_cfi_rows *rows, uint64_t next)
{
    uint64_t begin = rows->location_, end = smaller(next, rows->end_);
    rows->state_.row.range.begin = begin;
    rows->location_ = next;
    rows->state_.row.range.end = end < begin ? begin : end;
    return DWK_OK;
}

static DWKI_NOINLINE dwk_status end_row_past_fde(dwk_cfi_rows *rows, uint64_t size)
{
    return end_row(rows, saturating_add(rows->location_, size));
}

DWKI_ALWAYS_INLINE dwk_status end_row_after(dwk_cfi_rows *rows, uint64_t delta)
{
    uint64_t size = delta * rows->iter_.params_.code_alignment, begin = rows->location_;
    rows->state_.row.range.begin = begin;
    if (DWKI_UNLIKELY(begin + size < begin || begin + size > rows->end_))
        return end_row_past_fde(rows, size);
    rows->state_.row.range.end = rows->location_ = begin + size;
    return DWK_OK;
}

DWKI_ALWAYS_INLINE dwk_status end_last_row(dwk_cfi_rows *rows)
{
    rows->phase_ = LAST_ROW;
    return end_row(rows, UINT64_MAX);
}

static DWKI_NOINLINE dwk_status run_any_row(dwk_cfi_rows *rows, dwk_error *error)
{
    if (rows->phase_ & ROW_HELD) {
        rows->phase_ &= ~(uint32_t)ROW_HELD;
        return DWK_OK;
    }
    uint64_t next = 0;
    rows->state_.row.range.begin = rows->location_;
    dwk_status status =
        run_to_advance(&rows->state_, &rows->iter_, !(rows->phase_ & LARGE_FACTORS), &next, error);
    if (status < 0)
        return status;
    return status == DWK_END ? end_last_row(rows) : end_row(rows, next);
}

static DWKI_NOINLINE dwk_status run_short_row(dwk_cfi_rows *rows, dwk_error *error)
{
    uint64_t delta = 0;
    switch (run_short(&rows->state_, &rows->iter_, &delta)) {
    case AT_ADVANCE: return end_row_after(rows, delta);
    case AT_END: return end_last_row(rows);
    default: return run_any_row(rows, error);
    }
}

/* A row takes so few instructions that saving registers would show. So each of three functions
 * does what it can with the registers that it has, and leaves the rest to the next. */
DWKI_ALWAYS_INLINE dwk_status advance_rows(dwk_cfi_rows *rows, dwk_error *error)
{
    if (DWKI_UNLIKELY(rows->phase_ != 0))
        return rows->phase_ == LAST_ROW ? DWK_END : run_any_row(rows, error);
    dwk_reader *reader = &rows->iter_.reader_;
    if (DWKI_UNLIKELY(dwk_reader_left(reader) < 4))
        return run_short_row(rows, error);
    dwk_reader ahead = dwk_reader_begin((dwk_bytes){reader->start_ + reader->position_, 4}, false);
    uint32_t bytes = dwk_read_u32(&ahead);
    /* Most rows are a push or a pop: a one-byte offset for the CFA, and then a short advance. */
    if (DWKI_LIKELY((bytes & 0xc080ff) == (DWK_CFA_advance_loc << 16 | DWK_CFA_def_cfa_offset))) {
        rows->state_.row.cfa.offset = bytes >> 8 & 0xff;
        reader->position_ += 3;
        return end_row_after(rows, bytes >> 16 & 0x3f);
    }
    if ((bytes & 0xc0) == DWK_CFA_advance_loc) {
        reader->position_ += 1;
        return end_row_after(rows, bytes & 0x3f);
    }
    return run_short_row(rows, error);
}

dwk_status dwk_cfi_rows_next(dwk_cfi_rows *rows, const dwk_cfi_row **row, dwk_error *error)
{
    *row = &rows->state_.row;
    return advance_rows(rows, error);
}

dwk_status dwk_cfi_rows_next_batch(dwk_cfi_rows *rows, dwk_cfi_row *out, size_t capacity,
                                   dwk_cfi_rule *rules, size_t rule_capacity, size_t *count,
                                   dwk_error *error)
{
    const dwk_cfi_row *row = &rows->state_.row;
    dwk_status status = DWK_OK;
    size_t filled = 0;
    while (filled < capacity && (status = advance_rows(rows, filled ? NULL : error)) == DWK_OK) {
        size_t rule_count = rules ? row->rule_count : 0;
        if (rule_count > rule_capacity) {
            rows->phase_ |= ROW_HELD;
            break;
        }
        out[filled] = *row;
        out[filled].rules = rules;
        out[filled++].rule_count = rule_count;
        if (rule_count > 0) {
            copy_rules(rules, row->rules, rule_count);
            rules += rule_count;
            rule_capacity -= rule_count;
        }
    }
    *count = filled;
    if (filled > 0)
        return DWK_OK;
    return status == DWK_OK ? dwki_fail(error, DWK_E_LIMIT, "the batch has no room for one row")
                            : status;
}

dwk_status dwk_cfi_row_at(const dwk_cie *cie, const dwk_fde *fde, uint64_t address,
                          dwk_cfi_rule *storage, size_t capacity, dwk_cfi_row *row,
                          dwk_error *error)
{
    if (address < fde->range.begin || address >= fde->range.end)
        return DWK_NOT_FOUND;
    dwk_cfi_state state;
    DWKI_TRY(dwk_cfi_state_from_cie(&state, cie, storage, capacity, error));
    state.row.range.begin = fde->range.begin;
    dwk_cfi_iter iter;
    dwki_frame_instructions(&iter, cie, fde);
    uint64_t next = UINT64_MAX;
    dwk_status status = run_past(&state, &iter, address, &next, error);
    if (status < 0)
        return status;
    *row = state.row;
    row->range.end = smaller(next, fde->range.end);
    return DWK_OK;
}
