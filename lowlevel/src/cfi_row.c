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
DWKI_ALWAYS_INLINE dwk_cfi_rule *place_rule(dwk_cfi_state *state, uint32_t reg)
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

DWKI_ALWAYS_INLINE bool set_offset_rule(dwk_cfi_state *state, uint32_t reg, int64_t offset)
{
    dwk_cfi_rule *place = place_rule(state, reg);
    if (!place)
        return false;
    place->reg = reg;
    place->kind = DWK_RULE_OFFSET;
    place->offset = offset;
    place->expression = (dwk_bytes){NULL, 0};
    return true;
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
    return delta > UINT64_MAX - location ? UINT64_MAX : location + delta;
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

static void set_target(dwk_cfi_state *state, const dwk_cfi_params *params)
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

/* Runs instructions up to an advance that takes the location past `stop`, or up to any advance if
 * `every_advance`. That advance is left out of the state, and its target goes in `*next`. DWK_END
 * if the instructions end first.
 *
 * Nearly every instruction in real tables is one of a few opcodes with a short operand. Those
 * are applied straight from their bytes, and step() does the rest. */
DWKI_ALWAYS_INLINE dwk_status run(dwk_cfi_state *state, dwk_cfi_iter *iter, bool every_advance,
                                  uint64_t stop, uint64_t *next, dwk_error *error)
{
    const uint8_t *bytes = iter->reader_.start_;
    size_t at = iter->reader_.position_, end = iter->reader_.end_;
    uint64_t location = state->row.range.begin, code_factor = iter->params_.code_alignment;
    int64_t data_factor = iter->params_.data_alignment;
    bool small_factors = code_factor <= UINT32_MAX && data_factor == (int32_t)data_factor;
    dwk_status status = DWK_END;

    while (at < end) {
        unsigned opcode = bytes[at], low = opcode & 0x3f, high = opcode & 0xc0;
        unsigned operand = at + 1 < end ? bytes[at + 1] : 0x100;
        uint64_t target;
        if (high == DWK_CFA_advance_loc && small_factors) {
            target = saturating_add(location, low * code_factor);
            at += 1;
        } else if (opcode == DWK_CFA_def_cfa_offset && operand < 0x80) {
            state->row.cfa.offset = operand;
            at += 2;
            continue;
        } else if (opcode == DWK_CFA_nop) {
            at += 1;
            continue;
        } else if (high == DWK_CFA_offset && operand < 0x80 && small_factors &&
                   low != AARCH64_RA_SIGN_STATE &&
                   set_offset_rule(state, low, operand * data_factor)) {
            at += 2;
            continue;
        } else if (opcode == DWK_CFA_advance_loc1 && operand < 0x100 && small_factors) {
            target = saturating_add(location, operand * code_factor);
            at += 2;
        } else if (opcode == DWK_CFA_def_cfa_offset && end - at > 2 && bytes[at + 2] < 0x80) {
            state->row.cfa.offset = (operand & 0x7f) | (unsigned)bytes[at + 2] << 7;
            at += 3;
            continue;
        } else if (opcode == DWK_CFA_advance_loc2 && end - at > 2 && small_factors) {
            dwk_reader delta =
                dwk_reader_begin((dwk_bytes){bytes + at + 1, 2}, iter->params_.big_endian);
            target = saturating_add(location, dwk_read_u16(&delta) * code_factor);
            at += 3;
        } else {
            bool moved;
            iter->reader_.position_ = at;
            state->row.range.begin = location;
            dwk_status stepped = step(state, iter, &moved, error);
            if (stepped != DWK_OK)
                return stepped;
            at = iter->reader_.position_;
            if (!moved)
                continue;
            target = state->row.range.begin;
        }
        if (every_advance || target > stop) {
            *next = target;
            status = DWK_OK;
            break;
        }
        location = target;
    }
    iter->reader_.position_ = at;
    state->row.range.begin = location;
    return status;
}

static dwk_status run_past(dwk_cfi_state *state, dwk_cfi_iter *iter, uint64_t stop, uint64_t *next,
                           dwk_error *error)
{
    return run(state, iter, false, stop, next, error);
}

dwk_status dwk_cfi_state_from_cie(dwk_cfi_state *state, const dwk_cie *cie, dwk_cfi_rule *storage,
                                  size_t capacity, dwk_error *error)
{
    const dwk_cfi_row *initial = cie->initial_row;
    if (initial && initial->rule_count <= capacity) {
        state->row = *initial;
        state->depth = 0;
        state->storage_ = storage;
        state->capacity_ = capacity;
        state->initial_ = initial->rules;
        state->initial_count_ = initial->rule_count;
        set_target(state, &cie->params);
        move_current(state, 0);
        copy_rules(storage, initial->rules, initial->rule_count);
        return DWK_OK;
    }
    dwk_cfi_state_init(state, &cie->params, storage, capacity);
    dwk_cfi_iter iter = dwk_frame_instructions(cie, NULL);
    uint64_t next;
    dwk_status status = run_past(state, &iter, UINT64_MAX, &next, error);
    state->row.range.begin = 0;
    return status < 0 ? status : dwk_cfi_state_mark_initial(state, error);
}

static uint64_t smaller(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

/* Bits of a dwk_cfi_rows' phase. */
enum {
    ROW_HELD = 1, /* the state holds a row that has not been returned */
    LAST_ROW = 2, /* the instructions have ended */
};

dwk_status dwk_cfi_rows_begin(dwk_cfi_rows *rows, const dwk_cie *cie, const dwk_fde *fde,
                              dwk_cfi_rule *storage, size_t capacity, dwk_error *error)
{
    dwk_status status = dwk_cfi_state_from_cie(&rows->state_, cie, storage, capacity, error);
    dwki_frame_instructions(&rows->iter_, cie, fde);
    rows->location_ = fde->range.begin;
    rows->end_ = fde->range.end < fde->range.begin ? fde->range.begin : fde->range.end;
    rows->phase_ = status == DWK_OK ? 0 : LAST_ROW;
    return status;
}

DWKI_ALWAYS_INLINE void end_row(dwk_cfi_rows *rows, uint64_t begin, uint64_t next)
{
    rows->location_ = next;
    rows->state_.row.range.begin = begin;
    rows->state_.row.range.end = begin < rows->end_ ? smaller(next, rows->end_) : begin;
}

/* Most rows are a push or a pop: a new offset for the CFA, and then a short advance. */
DWKI_ALWAYS_INLINE bool run_push_or_pop(dwk_cfi_rows *rows)
{
    dwk_reader *reader = &rows->iter_.reader_;
    uint64_t factor = rows->iter_.params_.code_alignment;
    if (rows->phase_ != 0 || dwk_reader_left(reader) < 3 || factor > UINT32_MAX)
        return false;
    const uint8_t *bytes = reader->start_ + reader->position_;
    if (bytes[0] != DWK_CFA_def_cfa_offset || bytes[1] >= 0x80 ||
        (bytes[2] & 0xc0) != DWK_CFA_advance_loc)
        return false;
    uint64_t next = saturating_add(rows->location_, (bytes[2] & 0x3fu) * factor);
    rows->state_.row.cfa.offset = bytes[1];
    reader->position_ += 3;
    end_row(rows, rows->location_, next);
    return true;
}

static DWKI_NOINLINE dwk_status run_any_row(dwk_cfi_rows *rows, dwk_error *error)
{
    if (DWKI_UNLIKELY(rows->phase_ != 0)) {
        bool held = rows->phase_ & ROW_HELD;
        rows->phase_ &= ~(uint32_t)ROW_HELD;
        return held ? DWK_OK : DWK_END;
    }
    uint64_t begin = rows->state_.row.range.begin = rows->location_, next = UINT64_MAX;
    dwk_status status = run(&rows->state_, &rows->iter_, true, 0, &next, error);
    if (status < 0)
        return status;
    if (status == DWK_END)
        rows->phase_ = LAST_ROW;
    end_row(rows, begin, next);
    return DWK_OK;
}

DWKI_ALWAYS_INLINE dwk_status advance_rows(dwk_cfi_rows *rows, dwk_error *error)
{
    return run_push_or_pop(rows) ? DWK_OK : run_any_row(rows, error);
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
