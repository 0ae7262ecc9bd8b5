/* Instructions of Thumb state, with those of Armv8-M's security extension. */
#include "code/arm/arm.h"

enum {
    IP = 12,
    SP = DWKI_ARM_SP,
    LR = DWKI_ARM_LR,
    PC = DWKI_ARM_PC,
};

/* These four as ARM state has them, with no list and the last two with no base. */
static const uint32_t push = 0x092d0000, pop = 0x08bd0000, stmia = 0x08a00000, ldmia = 0x08b00000;

static unsigned low_register(uint32_t half, unsigned low)
{
    return half >> low & 7;
}

static dwki_arm_operand plain(unsigned reg)
{
    return dwki_arm_shifted(reg, 0, 0);
}

static void transfer(dwki_arm_decoding *d, bool is_load, unsigned size, unsigned reg, unsigned base,
                     dwki_arm_operand offset)
{
    dwki_arm_transfer(d, (dwki_arm_access){is_load, size, reg, .base = base, .offset = offset});
}

static void decode_shift_or_sum(dwki_arm_decoding *d, uint32_t half)
{
    unsigned target = low_register(half, 0), first = low_register(half, 3);
    unsigned type = dwki_bits(half, 12, 11), second = low_register(half, 6);
    if (half == 0) /* movs r0, r0 */
        d->insn->flow = DWKI_PADDING;
    else if (type < 3)
        dwki_arm_compute(d, DWKI_ARM_MOV, target, 0,
                         dwki_arm_shifted(first, type, dwki_bits(half, 10, 6)));
    else
        dwki_arm_compute(d, dwki_arm_bit(half, 9) ? DWKI_ARM_SUB : DWKI_ARM_ADD, target, first,
                         dwki_arm_bit(half, 10) ? dwki_arm_immediate(second) : plain(second));
}

static void decode_two_registers(dwki_arm_decoding *d, uint32_t half)
{
    static const dwki_arm_operation of_low[16] = {[8] = DWKI_ARM_COMPARE,
                                                  [9] = DWKI_ARM_RSB,
                                                  [10] = DWKI_ARM_COMPARE,
                                                  [11] = DWKI_ARM_COMPARE};
    static const dwki_arm_operation of_any[] = {DWKI_ARM_ADD, DWKI_ARM_COMPARE, DWKI_ARM_MOV};
    unsigned target = low_register(half, 0) + 8u * dwki_arm_bit(half, 7);
    unsigned source = dwki_arm_register(half, 3);
    if (!dwki_arm_bit(half, 10))
        dwki_arm_compute(d, of_low[dwki_bits(half, 9, 6)], low_register(half, 0),
                         low_register(half, 3), dwki_arm_immediate(0));
    else if (half == 0x46c0) /* mov r8, r8 */
        d->insn->flow = DWKI_PADDING;
    else if (dwki_bits(half, 9, 8) == 3)
        dwki_arm_exchange(d, source, dwki_arm_bit(half, 7));
    else
        dwki_arm_compute(d, of_any[dwki_bits(half, 9, 8)], target, target, plain(source));
}

static void decode_narrow_miscellaneous(dwki_arm_decoding *d, uint32_t half)
{
    dwki_instruction *insn = d->insn;
    uint32_t byte = dwki_bits(half, 7, 0), with_link = dwki_arm_bit(half, 8);
    switch (dwki_bits(half, 11, 8)) {
    case 0: dwki_copy(insn, SP, SP, (byte >> 7 ? -4 : 4) * (int64_t)(byte & 127)); break;
    case 1:
    case 3:
    case 9:
    case 11: /* cbz, cbnz */
        dwki_go(insn, DWKI_BRANCH, 4 + (dwki_bits(half, 9, 9) << 6 | dwki_bits(half, 7, 3) << 1));
        break;
    case 2:
    case 10: dwki_overwrite(insn, low_register(half, 0)); break;
    case 4:
    case 5: dwki_arm_transfer_list(d, push | byte | with_link << LR); break;
    case 12:
    case 13: dwki_arm_transfer_list(d, pop | byte | with_link << PC); break;
    case 6: break;                           /* cps, setend */
    case 14: dwki_overwrite(insn, 0); break; /* bkpt, which semihosting answers */
    case 15:
        if (byte == 0)
            insn->flow = DWKI_PADDING;
        else if (byte & 15)
            d->it_block = byte;
        break;
    default: insn->flow = DWKI_INVALID;
    }
}

static void decode_narrow_branch(dwki_arm_decoding *d, uint32_t half)
{
    unsigned condition = dwki_bits(half, 11, 8);
    if (condition == 14) { /* udf */
        d->insn->flow = DWKI_TRAP;
    } else if (condition == 15) { /* svc */
        dwki_overwrite(d->insn, 0);
    } else {
        d->condition = condition;
        dwki_go(d->insn, DWKI_JUMP, 4 + 2 * dwki_sign_extend(dwki_bits(half, 7, 0), 8));
    }
}

void dwki_arm_decode_narrow(dwki_arm_decoding *d, uint32_t half)
{
    static const dwki_arm_operation with_byte[] = {DWKI_ARM_MOV, DWKI_ARM_COMPARE, DWKI_ARM_ADD,
                                                   DWKI_ARM_SUB};
    static const uint8_t indexed_sizes[] = {4, 2, 1, 1, 4, 2, 1, 2}, offset_sizes[] = {4, 1, 2};
    unsigned upper = low_register(half, 8), reg = low_register(half, 0);
    unsigned base = low_register(half, 3), group = half >> 12;
    uint32_t byte = dwki_bits(half, 7, 0);
    bool is_load = dwki_arm_bit(half, 11);
    switch (group) {
    case 0:
    case 1: decode_shift_or_sum(d, half); break;
    case 2:
    case 3:
        dwki_arm_compute(d, with_byte[dwki_bits(half, 12, 11)], upper, upper,
                         dwki_arm_immediate(byte));
        break;
    case 4:
        if (is_load)
            transfer(d, true, 4, upper, PC, dwki_arm_immediate(4 * byte));
        else
            decode_two_registers(d, half);
        break;
    case 5:
        transfer(d, dwki_bits(half, 11, 9) >= 3, indexed_sizes[dwki_bits(half, 11, 9)], reg, base,
                 plain(low_register(half, 6)));
        break;
    case 6:
    case 7:
    case 8:
        transfer(d, is_load, offset_sizes[group - 6], reg, base,
                 dwki_arm_immediate(offset_sizes[group - 6] * dwki_bits(half, 10, 6)));
        break;
    case 9: transfer(d, is_load, 4, upper, SP, dwki_arm_immediate(4 * byte)); break;
    case 10:
        dwki_arm_compute(d, DWKI_ARM_ADD, upper, dwki_arm_bit(half, 11) ? SP : PC,
                         dwki_arm_immediate(4 * byte));
        break;
    case 11: decode_narrow_miscellaneous(d, half); break;
    case 12: dwki_arm_transfer_list(d, (is_load ? ldmia : stmia) | upper << 16 | byte); break;
    case 13: decode_narrow_branch(d, half); break;
    default: dwki_go(d->insn, DWKI_JUMP, 4 + 2 * dwki_sign_extend(dwki_bits(half, 10, 0), 11));
    }
}

static void overwrite(dwki_arm_decoding *d, uint32_t word, unsigned low)
{
    dwki_overwrite(d->insn, dwki_arm_register(word, low));
}

/* With pc for its target, an operation only sets the flags. `orr` and `orn` from pc are moves. */
static void decode_data_processing(dwki_arm_decoding *d, uint32_t word, dwki_arm_operand operand)
{
    static const dwki_arm_operation operations[16] = {
        DWKI_ARM_AND,       DWKI_ARM_BIC,        DWKI_ARM_MOV,       DWKI_ARM_MVN,
        [8] = DWKI_ARM_ADD, [13] = DWKI_ARM_SUB, [14] = DWKI_ARM_RSB};
    dwki_arm_operation operation = operations[dwki_bits(word, 24, 21)];
    unsigned target = dwki_arm_register(word, 8), first = dwki_arm_register(word, 16);
    if ((operation == DWKI_ARM_MOV || operation == DWKI_ARM_MVN) && first != PC)
        operation = DWKI_ARM_OTHER;
    if (target != PC)
        dwki_arm_compute(d, operation, target, first, operand);
}

static void decode_shifted_register(dwki_arm_decoding *d, uint32_t word)
{
    unsigned reg = dwki_arm_register(word, 0);
    bool is_orrs = dwki_bits(word, 24, 20) == 5;
    if (is_orrs && dwki_arm_bit(word, 15)) /* Armv8.1-M's csel and its like */
        overwrite(d, word, 8);
    else if (is_orrs && (reg == SP || reg == PC)) /* its long shifts */
        d->insn->flow = DWKI_INVALID;
    else
        decode_data_processing(
            d, word,
            dwki_arm_shifted(reg, dwki_bits(word, 5, 4),
                             dwki_bits(word, 14, 12) << 2 | dwki_bits(word, 7, 6)));
}

static void decode_immediate(dwki_arm_decoding *d, uint32_t word)
{
    static const uint32_t repeats[] = {1, 0x00010001, 0x01000100, 0x01010101};
    uint32_t byte = dwki_bits(word, 7, 0);
    uint32_t value = dwki_bits(word, 26, 26) << 11 | dwki_bits(word, 14, 12) << 8 | byte;
    unsigned target = dwki_arm_register(word, 8), first = dwki_arm_register(word, 16);
    unsigned operation = dwki_bits(word, 24, 20);
    if (!dwki_arm_bit(word, 25))
        decode_data_processing(d, word,
                               dwki_arm_immediate(value >> 10
                                                      ? dwki_arm_rotate(byte | 128, value >> 7)
                                                      : byte * repeats[value >> 8]));
    else if (operation == 0 || operation == 10)
        dwki_arm_compute(d, operation == 0 ? DWKI_ARM_ADD : DWKI_ARM_SUB, target, first,
                         dwki_arm_immediate(value));
    else if (operation == 4)
        dwki_copy(d->insn, target, DWKI_ZERO, first << 12 | value);
    else if (operation == 12)
        dwki_arm_set_top(d, target, first << 12 | value);
    else
        dwki_overwrite(d->insn, target);
}

/* Pairs, loads and stores that are exclusive or ordered, `tt`, and jumps through tables. */
static void decode_pair_or_exclusive(dwki_arm_decoding *d, uint32_t word)
{
    bool is_load = dwki_arm_bit(word, 20), goes_up = dwki_arm_bit(word, 23);
    bool moves_first = dwki_arm_bit(word, 24), writes_back = dwki_arm_bit(word, 21);
    unsigned base = dwki_arm_register(word, 16), kind = dwki_bits(word, 7, 4);
    if (word == 0xe97fe97f) /* sg */
        return;
    if (moves_first || writes_back) {
        dwki_arm_operand offset = dwki_arm_immediate(4 * dwki_bits(word, 7, 0));
        dwki_arm_transfer(d, (dwki_arm_access){is_load, 8, dwki_arm_register(word, 12),
                                               dwki_arm_register(word, 8), base,
                                               dwki_arm_signed(offset, goes_up), !moves_first,
                                               writes_back});
    } else if (!goes_up) {
        overwrite(d, word, is_load ? 12 : 8);
    } else if (is_load && kind <= 1) { /* tbb, tbh */
        dwki_go_indirectly(d->insn, DWKI_JUMP);
        if (base == PC)
            dwki_name_data(d->insn, d->insn->address + 4);
    } else if (is_load) {
        overwrite(d, word, 12);
        overwrite(d, word, (kind & 7) == 7 ? 8 : 12);
    } else if (kind & 4) {
        overwrite(d, word, 0);
    }
}

static void decode_single(dwki_arm_decoding *d, uint32_t word)
{
    dwki_arm_access access = {dwki_arm_bit(word, 20), 1u << dwki_bits(word, 22, 21),
                              dwki_arm_register(word, 12), .base = dwki_arm_register(word, 16)};
    bool is_valid = access.size <= 4;
    if (access.base == PC || dwki_arm_bit(word, 23)) {
        access.offset =
            dwki_arm_signed(dwki_arm_immediate(dwki_bits(word, 11, 0)), dwki_arm_bit(word, 23));
    } else if (dwki_arm_bit(word, 11)) {
        access.offset =
            dwki_arm_signed(dwki_arm_immediate(dwki_bits(word, 7, 0)), dwki_arm_bit(word, 9));
        access.is_post_indexed = !dwki_arm_bit(word, 10);
        access.writes_back = dwki_arm_bit(word, 8);
    } else {
        access.offset = dwki_arm_shifted(dwki_arm_register(word, 0), 0, dwki_bits(word, 5, 4));
        is_valid &= dwki_bits(word, 10, 6) == 0;
    }
    bool is_preload = access.is_load && access.reg == PC && access.size < 4;
    if (!is_valid)
        d->insn->flow = DWKI_INVALID;
    else if (!is_preload)
        dwki_arm_transfer(d, access);
}

/* The M profile's MSP and CONTROL, and the others' mode, decide what the stack pointer is. */
static bool may_switch_stacks(uint32_t word)
{
    bool writes_status = (word & 0x07f00000) == 0x03800000;
    uint32_t special = dwki_bits(word, 7, 0);
    return (writes_status && (special == 8 || special == 20 || dwki_arm_bit(word, 8))) ||
           (word & 0x07f00100) == 0x03a00100;
}

static void decode_control(dwki_arm_decoding *d, uint32_t word)
{
    dwki_instruction *insn = d->insn;
    unsigned operation = dwki_bits(word, 26, 20);
    if (word == 0xf3af8000)
        insn->flow = DWKI_PADDING;
    else if (word == 0xf3af800d || word == 0xf3af801d) /* pacbti, pac */
        dwki_overwrite(insn, IP);
    else if (may_switch_stacks(word))
        dwki_forget(insn, SP);
    else if (operation == 0x3d || (operation == 0x7f && dwki_arm_bit(word, 13))) /* eret, udf */
        insn->flow = DWKI_TRAP;
    else if (operation == 0x3e || operation == 0x3f) /* mrs */
        overwrite(d, word, 8);
    else if (operation >= 0x7e) /* hvc, smc */
        dwki_overwrite(insn, 0);
    else if (operation > 0x3b) /* nor msr, a hint or a barrier */
        insn->flow = DWKI_INVALID;
}

static void decode_wide_branch(dwki_arm_decoding *d, uint32_t word)
{
    uint32_t sign = dwki_bits(word, 26, 26), j1 = dwki_bits(word, 13, 13);
    uint32_t j2 = dwki_bits(word, 11, 11), low = dwki_bits(word, 10, 0);
    uint32_t far = sign << 23 | (uint32_t)(j1 == sign) << 22 | (uint32_t)(j2 == sign) << 21 |
                   dwki_bits(word, 25, 16) << 11 | low;
    uint32_t near = sign << 19 | j2 << 18 | j1 << 17 | dwki_bits(word, 21, 16) << 11 | low;
    int64_t distance = 4 + 2 * dwki_sign_extend(far, 24);
    bool links = dwki_arm_bit(word, 14);
    if (dwki_arm_bit(word, 12)) {
        dwki_go(d->insn, links ? DWKI_CALL : DWKI_JUMP, distance);
    } else if (links && (low & 1)) { /* Armv8.1-M's loops */
        d->insn->flow = DWKI_INVALID;
    } else if (links) { /* blx, which counts from a multiple of 4 */
        dwki_go(d->insn, DWKI_CALL, distance == 0 ? 0 : distance - (int64_t)(d->insn->address & 2));
    } else if (dwki_bits(word, 25, 22) < DWKI_ARM_ALWAYS) {
        d->condition = dwki_bits(word, 25, 22);
        dwki_go(d->insn, DWKI_JUMP, 4 + 2 * dwki_sign_extend(near, 20));
    } else {
        decode_control(d, word);
    }
}

/* Shifts by a register, extensions, multiplications and the like. */
static void decode_register_arithmetic(dwki_arm_decoding *d, uint32_t word)
{
    bool is_long = dwki_bits(word, 24, 23) == 3 && dwki_arm_register(word, 12) != PC;
    if (dwki_arm_register(word, 8) == PC) /* autg, bxaut */
        d->insn->flow = DWKI_INVALID;
    overwrite(d, word, 8);
    if (is_long)
        overwrite(d, word, 12);
}

void dwki_arm_decode_wide(dwki_arm_decoding *d, uint32_t word)
{
    unsigned group = dwki_bits(word, 28, 25);
    bool is_list = group == 4 && !dwki_arm_bit(word, 22);
    if ((word & 0x0f000000) == 0x0f000000)
        dwki_arm_decode_vector_arithmetic(d, word);
    else if ((group & 6) == 6)
        dwki_arm_decode_coprocessor(d, word);
    else if (is_list && dwki_arm_bit(word, 24) == dwki_arm_bit(word, 23)) /* rfe, srs */
        d->insn->flow = dwki_arm_bit(word, 20) ? DWKI_TRAP : DWKI_INVALID;
    else if (is_list)
        dwki_arm_transfer_list(d, word);
    else if (group == 4)
        decode_pair_or_exclusive(d, word);
    else if (group == 5)
        decode_shifted_register(d, word);
    else if (group < 12 && dwki_arm_bit(word, 15))
        decode_wide_branch(d, word);
    else if (group < 12)
        decode_immediate(d, word);
    else if (group == 13)
        decode_register_arithmetic(d, word);
    else if (dwki_arm_bit(word, 24) && !dwki_arm_bit(word, 20))
        dwki_arm_decode_vector_memory(d, word);
    else
        decode_single(d, word);
}
