/* Instructions of ARM state. */
#include "code/arm/arm.h"

static void overwrite(dwki_arm_decoding *d, uint32_t word, unsigned low)
{
    dwki_overwrite(d->insn, dwki_arm_register(word, low));
}

static void decode_multiply(dwki_arm_decoding *d, uint32_t word, bool is_long)
{
    overwrite(d, word, 16);
    if (is_long)
        overwrite(d, word, 12);
}

static dwki_arm_operand shifted_register(uint32_t word)
{
    return dwki_arm_shifted(dwki_arm_register(word, 0), dwki_bits(word, 6, 4),
                            dwki_bits(word, 11, 7));
}

static void decode_data_processing(dwki_arm_decoding *d, uint32_t word, dwki_arm_operand operand)
{
    static const dwki_arm_operation operations[16] = {
        DWKI_ARM_AND,     DWKI_ARM_OTHER,   DWKI_ARM_SUB,     DWKI_ARM_RSB,
        DWKI_ARM_ADD,     DWKI_ARM_OTHER,   DWKI_ARM_OTHER,   DWKI_ARM_OTHER,
        DWKI_ARM_COMPARE, DWKI_ARM_COMPARE, DWKI_ARM_COMPARE, DWKI_ARM_COMPARE,
        DWKI_ARM_OTHER,   DWKI_ARM_MOV,     DWKI_ARM_BIC,     DWKI_ARM_MVN};
    dwki_arm_operation operation = operations[dwki_bits(word, 24, 21)];
    unsigned target = dwki_arm_register(word, 12);
    if (target == DWKI_ARM_PC && dwki_arm_bit(word, 20) && operation != DWKI_ARM_COMPARE)
        d->insn->flow = DWKI_TRAP; /* a return from an exception */
    else
        dwki_arm_compute(d, operation, target, dwki_arm_register(word, 16), operand);
}

static void transfer(dwki_arm_decoding *d, uint32_t word, bool is_load, unsigned size,
                     dwki_arm_operand offset)
{
    unsigned reg = dwki_arm_register(word, 12);
    dwki_arm_transfer(d, (dwki_arm_access){is_load, size, reg, reg | 1, dwki_arm_register(word, 16),
                                           dwki_arm_signed(offset, dwki_arm_bit(word, 23)),
                                           !dwki_arm_bit(word, 24), dwki_arm_bit(word, 21)});
}

/* Halves, signed bytes and pairs. */
static void decode_extra_transfer(dwki_arm_decoding *d, uint32_t word)
{
    unsigned kind = dwki_bits(word, 6, 5), low = dwki_bits(word, 3, 0);
    bool is_load = dwki_arm_bit(word, 20), is_pair = !is_load && kind > 1;
    transfer(d, word, is_pair ? kind == 2 : is_load, is_pair ? 8 : 2,
             dwki_arm_bit(word, 22) ? dwki_arm_immediate(dwki_bits(word, 11, 8) << 4 | low)
                                    : dwki_arm_shifted(low, 0, 0));
}

/* Swaps, and loads and stores that are exclusive or ordered. */
static void decode_synchronisation(dwki_arm_decoding *d, uint32_t word)
{
    bool is_load = dwki_arm_bit(word, 20);
    if (is_load || !dwki_arm_bit(word, 23) || dwki_bits(word, 9, 8) != 0)
        overwrite(d, word, 12);
    if (is_load && dwki_bits(word, 22, 21) == 1)
        dwki_overwrite(d->insn, dwki_arm_register(word, 12) | 1);
}

/* A write to the control bits of CPSR may change the mode, and with it the stack pointer. */
static void decode_status_write(dwki_arm_decoding *d, uint32_t word)
{
    if (!dwki_arm_bit(word, 22) && dwki_arm_bit(word, 16))
        dwki_forget(d->insn, DWKI_ARM_SP);
}

static void decode_miscellaneous(dwki_arm_decoding *d, uint32_t word)
{
    unsigned kind = dwki_bits(word, 7, 4), operation = dwki_bits(word, 22, 21);
    if (kind >= 8)
        decode_multiply(d, word, operation == 2);
    else if (kind == 0 && (operation & 1))
        decode_status_write(d, word);
    else if (kind <= 3 && operation == 1)
        dwki_arm_exchange(d, dwki_arm_register(word, 0), kind == 3);
    else if (kind == 6) /* eret */
        d->insn->flow = DWKI_TRAP;
    else /* bkpt, hvc and smc may answer in r0 */
        dwki_overwrite(d->insn, kind == 7 ? 0 : dwki_arm_register(word, 12));
}

/* Where a comparison that set no flags would be. */
static bool is_miscellaneous(uint32_t word)
{
    return (word & 0x01900000) == 0x01000000;
}

static void decode_with_registers(dwki_arm_decoding *d, uint32_t word)
{
    if ((word & 0x0fffffff) == 0x01a00000) /* mov r0, r0 */
        d->insn->flow = DWKI_PADDING;
    else if ((word & 0x010000f0) == 0x00000090)
        decode_multiply(d, word, dwki_arm_bit(word, 23) || dwki_bits(word, 22, 21) == 2);
    else if ((word & 0xf0) == 0x90)
        decode_synchronisation(d, word);
    else if ((word & 0x90) == 0x90)
        decode_extra_transfer(d, word);
    else if (is_miscellaneous(word))
        decode_miscellaneous(d, word);
    else
        decode_data_processing(d, word, shifted_register(word));
}

static void decode_with_immediate(dwki_arm_decoding *d, uint32_t word)
{
    uint32_t half = dwki_bits(word, 19, 16) << 12 | dwki_bits(word, 11, 0);
    if (!is_miscellaneous(word))
        decode_data_processing(
            d, word,
            dwki_arm_immediate(dwki_arm_rotate(dwki_bits(word, 7, 0), 2 * dwki_bits(word, 11, 8))));
    else if ((word & 0x0fffffff) == 0x0320f000)
        d->insn->flow = DWKI_PADDING;
    else if (dwki_arm_bit(word, 21))
        decode_status_write(d, word);
    else if (dwki_arm_bit(word, 22))
        dwki_arm_set_top(d, dwki_arm_register(word, 12), half);
    else
        dwki_copy(d->insn, dwki_arm_register(word, 12), DWKI_ZERO, half);
}

static void decode_media(dwki_arm_decoding *d, uint32_t word)
{
    unsigned operation = dwki_bits(word, 24, 20);
    if (operation == 31 && dwki_bits(word, 7, 5) == 7) /* udf */
        d->insn->flow = DWKI_TRAP;
    else if (operation >= 16 && operation <= 24)
        decode_multiply(d, word, operation == 20);
    else
        overwrite(d, word, 12);
}

static int64_t branch_distance(uint32_t word)
{
    return 8 + 4 * dwki_sign_extend(dwki_bits(word, 23, 0), 24);
}

static void decode_unconditional(dwki_arm_decoding *d, uint32_t word)
{
    dwki_instruction *insn = d->insn;
    unsigned group = dwki_bits(word, 27, 25);
    if (group == 1)
        dwki_arm_decode_vector_arithmetic(d, word);
    else if ((word & 0x0f100000) == 0x04000000)
        dwki_arm_decode_vector_memory(d, word);
    else if (group == 5)
        dwki_go(insn, DWKI_CALL, branch_distance(word) + 2 * (int64_t)dwki_arm_bit(word, 24));
    else if (group >= 6)
        dwki_arm_decode_coprocessor(d, word);
    else if ((word & 0x0e500000) == 0x08100000) /* rfe */
        insn->flow = DWKI_TRAP;
    else if ((word & 0x0ff30000) == 0x01020000) /* cps, to another mode */
        dwki_forget(insn, DWKI_ARM_SP);
    else if ((word & 0x0ff00000) != 0x01000000 && (word & 0x0c100000) != 0x04100000)
        insn->flow = DWKI_INVALID; /* nor cps, setend, a preload or a barrier */
}

void dwki_arm_decode_a32(dwki_arm_decoding *d, uint32_t word)
{
    if (word >> 28 == 15) {
        decode_unconditional(d, word);
        return;
    }
    d->condition = word >> 28;
    bool is_load = dwki_arm_bit(word, 20);
    unsigned size = dwki_arm_bit(word, 22) ? 1 : 4;
    switch (dwki_bits(word, 27, 25)) {
    case 0: decode_with_registers(d, word); break;
    case 1: decode_with_immediate(d, word); break;
    case 2: transfer(d, word, is_load, size, dwki_arm_immediate(dwki_bits(word, 11, 0))); break;
    case 3:
        if (dwki_arm_bit(word, 4))
            decode_media(d, word);
        else
            transfer(d, word, is_load, size, shifted_register(word));
        break;
    case 4:
        if (!dwki_arm_bit(word, 22))
            dwki_arm_transfer_list(d, word);
        else /* it returns from an exception, or moves another mode's registers */
            d->insn->flow = is_load && dwki_arm_bit(word, 15) ? DWKI_TRAP : DWKI_INVALID;
        break;
    case 5:
        dwki_go(d->insn, dwki_arm_bit(word, 24) ? DWKI_CALL : DWKI_JUMP, branch_distance(word));
        break;
    default:
        if (dwki_bits(word, 27, 24) == 15) /* svc */
            dwki_overwrite(d->insn, 0);
        else
            dwki_arm_decode_coprocessor(d, word);
    }
}
