/* What ARM's integer instructions do, in whichever state they are encoded. */
#include "code/arm/arm.h"

#include <dwarf/lowlevel/reader.h>

enum {
    SP = DWKI_ARM_SP,
    LR = DWKI_ARM_LR,
    PC = DWKI_ARM_PC,
};

static dwki_sum sum_of(unsigned base, dwki_arm_operand operand)
{
    if (base == DWKI_ZERO && operand.scale == 1)
        return dwki_plus(operand.reg, operand.number);
    return dwki_indexed(base == PC ? DWKI_UNTRACKED : base, operand.reg, operand.scale,
                        operand.number);
}

void dwki_arm_exchange(dwki_arm_decoding *d, unsigned reg, bool links)
{
    dwki_go_indirectly(d->insn, links ? DWKI_CALL : reg == LR ? DWKI_RETURN : DWKI_JUMP);
}

void dwki_arm_compute(dwki_arm_decoding *d, dwki_arm_operation operation, unsigned target,
                      unsigned first, dwki_arm_operand second)
{
    dwki_instruction *insn = d->insn;
    bool is_immediate = second.reg == DWKI_ZERO;
    bool is_sum = operation == DWKI_ARM_ADD || operation == DWKI_ARM_SUB;
    dwki_arm_operand term = dwki_arm_signed(second, operation != DWKI_ARM_SUB);
    if (operation == DWKI_ARM_COMPARE)
        return;
    if (target == PC) {
        dwki_arm_exchange(d, operation == DWKI_ARM_MOV && second.scale == 1 ? second.reg : PC,
                          false);
    } else if (is_sum && first == PC) {
        dwki_overwrite(insn, target);
        if (is_immediate)
            dwki_name_data(insn, d->pc + (uint64_t)term.number);
    } else if (is_sum && second.reg != DWKI_UNTRACKED) {
        dwki_assign(insn, target, sum_of(first, term));
    } else if (operation == DWKI_ARM_MOV && second.reg != DWKI_UNTRACKED) {
        dwki_assign(insn, target, sum_of(DWKI_ZERO, second));
    } else if (operation == DWKI_ARM_MVN && is_immediate) {
        dwki_copy(insn, target, DWKI_ZERO, -second.number - 1);
    } else if (operation == DWKI_ARM_RSB && is_immediate) {
        dwki_assign(insn, target, dwki_indexed(DWKI_ZERO, first, -1, second.number));
    } else if ((operation == DWKI_ARM_AND || operation == DWKI_ARM_BIC) && is_immediate) {
        dwki_mask(insn, target, first,
                  operation == DWKI_ARM_AND ? (uint64_t)second.number : ~(uint64_t)second.number);
    } else {
        dwki_overwrite(insn, target);
    }
}

void dwki_arm_set_top(dwki_arm_decoding *d, unsigned target, uint32_t half)
{
    dwki_add_effect(d->insn, DWKI_INSERT, target, dwki_plus(target, half))->size = 16;
}

/* Thumb-1 takes the size of a large frame from the literal pool. */
static void load_literal(dwki_arm_decoding *d, dwki_arm_access access)
{
    dwki_instruction *insn = d->insn;
    bool is_known = access.offset.reg == DWKI_ZERO;
    if (is_known || access.reg == PC)
        dwki_name_data(insn, d->pc + (uint64_t)access.offset.number);
    dwk_reader reader = dwk_reader_begin(d->code, false);
    dwk_reader_seek(&reader, insn->target - insn->address);
    uint32_t literal = dwk_read_u32(&reader);
    if (access.reg == PC)
        dwki_go_indirectly(insn, DWKI_JUMP);
    else if (is_known && access.size == 4 && dwk_reader_ok(&reader))
        dwki_copy(insn, access.reg, DWKI_ZERO, dwki_sign_extend(literal, 32));
    else
        dwki_overwrite(insn, access.reg);
    if (access.size == 8)
        dwki_overwrite(insn, access.second_reg);
}

static void transfer_pair(dwki_instruction *insn, dwki_arm_access access, dwki_sum low)
{
    dwki_sum high = low;
    high.number += 4;
    if (!access.is_load) {
        dwki_store(insn, access.reg, low, 4);
        dwki_store(insn, access.second_reg, high, 4);
    } else if (access.reg == low.base || access.reg == low.index) {
        dwki_load(insn, access.second_reg, high);
        dwki_load(insn, access.reg, low);
    } else {
        dwki_load(insn, access.reg, low);
        dwki_load(insn, access.second_reg, high);
    }
}

/* A pop into pc is taken as one into lr, and a return. */
void dwki_arm_transfer(dwki_arm_decoding *d, dwki_arm_access access)
{
    dwki_instruction *insn = d->insn;
    if (access.base == PC && access.is_load) {
        load_literal(d, access);
        return;
    }
    dwki_sum moved = sum_of(access.base, access.offset);
    dwki_sum address = access.is_post_indexed ? dwki_plus(access.base, 0) : moved;
    bool returns =
        access.is_load && access.reg == PC && access.base == SP && access.is_post_indexed;
    if (access.size == 8)
        transfer_pair(insn, access, address);
    else if (!access.is_load)
        dwki_store(insn, access.reg, address, access.size);
    else if (access.size < 4)
        dwki_overwrite(insn, access.reg);
    else
        dwki_load(insn, returns ? LR : access.reg, address);
    if (access.writes_back || access.is_post_indexed)
        dwki_assign(insn, access.base, moved);
    if (access.is_load && access.reg == PC)
        dwki_go_indirectly(insn, returns ? DWKI_RETURN : DWKI_JUMP);
}

void dwki_arm_transfer_list(dwki_arm_decoding *d, uint32_t word)
{
    dwki_instruction *insn = d->insn;
    uint64_t list = dwki_bits(word, 15, 0);
    unsigned base = dwki_arm_register(word, 16);
    bool is_load = dwki_arm_bit(word, 20), goes_up = dwki_arm_bit(word, 23);
    bool moves_first = dwki_arm_bit(word, 24);
    int64_t size = 4 * (int64_t)__builtin_popcountll(list);
    if (list == 0 || base == PC) {
        insn->flow = DWKI_INVALID;
        return;
    }
    if (is_load && (list & dwki_register_bit(PC))) {
        bool returns = !(list & dwki_register_bit(LR)) && (base == SP || list >> SP & 1);
        dwki_go_indirectly(insn, returns ? DWKI_RETURN : DWKI_JUMP);
        if (returns)
            list ^= dwki_register_bit(PC) | dwki_register_bit(LR);
    }
    int64_t lowest = (goes_up ? 0 : -size) + (goes_up == moves_first ? 4 : 0);
    dwki_transfer_list(insn, is_load ? DWKI_LOAD_LIST : DWKI_STORE_LIST, list,
                       dwki_plus(base, lowest), 4);
    if (dwki_arm_bit(word, 21) && !(is_load && (list & dwki_register_bit(base))))
        dwki_copy(insn, base, base, goes_up ? size : -size);
}
