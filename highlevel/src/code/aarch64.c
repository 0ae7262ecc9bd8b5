/* AArch64 instructions, by the encoding groups of the Arm Architecture Reference Manual, C4.1. */
#include "code/decoder.h"

#include <dwarf/lowlevel/reader.h>

enum {
    FP = 29,
    LR = 30,
    SP = 31,
    D8 = 32
};

static const uint32_t nop = 0xd503201f;

static bool matches(uint32_t word, uint32_t mask, uint32_t pattern)
{
    return (word & mask) == pattern;
}

static bool bit(uint32_t word, unsigned position)
{
    return word >> position & 1;
}

/* The register field at bit `low`, where 31 is the stack pointer. */
static unsigned x_or_sp(uint32_t word, unsigned low)
{
    return dwki_bits(word, low + 4, low);
}

/* The same, where 31 is the zero register. */
static unsigned x_or_zero(uint32_t word, unsigned low)
{
    return x_or_sp(word, low) == SP ? DWKI_ZERO : x_or_sp(word, low);
}

static unsigned vector(unsigned number)
{
    return number >= 8 && number <= 15 ? D8 + number - 8 : DWKI_UNTRACKED;
}

/* The register that a load or store transfers. */
static unsigned transferred(uint32_t word, unsigned low)
{
    return bit(word, 26) ? vector(x_or_sp(word, low)) : x_or_zero(word, low);
}

static void decode_move_wide(uint32_t word, dwki_instruction *insn)
{
    unsigned target = x_or_zero(word, 0), shift = 16 * dwki_bits(word, 22, 21);
    uint64_t value = (uint64_t)dwki_bits(word, 20, 5) << shift;
    if (dwki_bits(word, 30, 29) == 3) /* movk */
        dwki_add_effect(insn, DWKI_INSERT, target, dwki_plus(target, dwki_bits(word, 20, 5)))
            ->size = (uint8_t)shift;
    else if (bit(word, 30)) /* movz */
        dwki_copy(insn, target, DWKI_ZERO, (int64_t)value);
    else /* movn */
        dwki_copy(insn, target, DWKI_ZERO, (int64_t)(bit(word, 31) ? ~value : (uint32_t)~value));
}

static void decode_logical(uint32_t word, dwki_instruction *insn)
{
    unsigned target = dwki_bits(word, 30, 29) == 3 ? x_or_zero(word, 0) : x_or_sp(word, 0);
    unsigned rotation = dwki_bits(word, 21, 16), ones = dwki_bits(word, 15, 10) + 1;
    if (matches(word, 0xffc00000, 0x92400000) && ones == rotation) /* and, of the high bits */
        dwki_mask(insn, target, x_or_zero(word, 5), UINT64_MAX << (64 - ones));
    else
        dwki_overwrite(insn, target);
}

static void decode_immediate(uint32_t word, dwki_instruction *insn)
{
    bool sets_flags = bit(word, 29);
    switch (dwki_bits(word, 25, 23)) {
    case 2: { /* add, sub */
        unsigned target = sets_flags ? x_or_zero(word, 0) : x_or_sp(word, 0);
        int64_t addend = (int64_t)dwki_bits(word, 21, 10) << (bit(word, 22) ? 12 : 0);
        if (bit(word, 31))
            dwki_copy(insn, target, x_or_sp(word, 5), bit(word, 30) ? -addend : addend);
        else
            dwki_overwrite(insn, target);
        break;
    }
    case 0:
    case 1:
        dwki_overwrite(insn, x_or_zero(word, 0));
        if (!bit(word, 31)) /* adr */
            dwki_name_data(insn,
                           insn->address + (uint64_t)dwki_sign_extend(dwki_bits(word, 23, 5) << 2 |
                                                                          dwki_bits(word, 30, 29),
                                                                      21));
        break;
    case 3: /* addg and subg may write the stack pointer; smax and its like may not */
        dwki_forget(insn, bit(word, 22) ? x_or_zero(word, 0) : x_or_sp(word, 0));
        break;
    case 4: decode_logical(word, insn); break;
    case 5: decode_move_wide(word, insn); break;
    case 6:
        if (matches(word, 0xffc00000, 0xd3400000) &&
            dwki_bits(word, 15, 10) + 1 == dwki_bits(word, 21, 16)) /* lsl */
            dwki_shift_left(insn, x_or_zero(word, 0), x_or_zero(word, 5),
                            63 - dwki_bits(word, 15, 10));
        else
            dwki_overwrite(insn, x_or_zero(word, 0));
        break;
    default: dwki_overwrite(insn, x_or_zero(word, 0));
    }
}

static void decode_register(uint32_t word, dwki_instruction *insn)
{
    unsigned target = x_or_zero(word, 0), second = x_or_zero(word, 16);
    int64_t sign = bit(word, 30) ? -1 : 1;
    if (matches(word, 0xffe0ffe0, 0xaa0003e0)) { /* mov */
        dwki_copy(insn, target, second, 0);
    } else if (matches(word, 0x9fe08000, 0x8b000000)) { /* add, sub, shifted left */
        dwki_assign(insn, target,
                    dwki_indexed(x_or_zero(word, 5), second,
                                 sign * ((int64_t)1 << dwki_bits(word, 14, 10)), 0));
    } else if (matches(word, 0xbfe00000, 0x8b200000)) { /* add, sub, extended */
        bool unchanged = dwki_bits(word, 14, 13) == 3;
        dwki_assign(insn, x_or_sp(word, 0),
                    dwki_indexed(x_or_sp(word, 5), unchanged ? second : DWKI_UNTRACKED,
                                 sign * (1 << dwki_bits(word, 12, 10)), 0));
    } else if (matches(word, 0xffe00000, 0x9b000000)) { /* madd, msub */
        dwki_multiply(insn, DWKI_SCRATCH, x_or_zero(word, 5), second);
        dwki_combine(insn, bit(word, 15), target, x_or_zero(word, 10), DWKI_SCRATCH);
    } else if (matches(word, 0xbfe0e000, 0x9a002000) ||
               matches(word, 0xffe0fc00, 0x9ac01000)) { /* addpt, subpt, irg */
        dwki_forget(insn, x_or_sp(word, 0));
    } else if (matches(word, 0xffff0000, 0xdac10000)) {
        /* Signing a pointer or checking it leaves it the same pointer. */
    } else if (matches(word, 0x1fe00000, 0x1a400000) ||
               (matches(word, 0x1fe00000, 0x1a000000) && dwki_bits(word, 15, 10) != 0)) {
        /* ccmp, ccmn, rmif and setf write only flags. */
    } else {
        dwki_overwrite(insn, target);
    }
}

static void decode_branch(uint32_t word, dwki_instruction *insn)
{
    if (word == 0x94000001) { /* what lld makes of a call to an absent weak function */
        dwki_go(insn, DWKI_CALL, 0);
    } else if (matches(word, 0x7c000000, 0x14000000)) { /* b, bl */
        dwki_go(insn, bit(word, 31) ? DWKI_CALL : DWKI_JUMP,
                4 * dwki_sign_extend(dwki_bits(word, 25, 0), 26));
    } else if (matches(word, 0x7e000000, 0x34000000) || matches(word, 0xff000000, 0x54000000)) {
        dwki_go(insn, DWKI_BRANCH, 4 * dwki_sign_extend(dwki_bits(word, 23, 5), 19));
    } else if (matches(word, 0x7e000000, 0x36000000)) { /* tbz, tbnz */
        dwki_go(insn, DWKI_BRANCH, 4 * dwki_sign_extend(dwki_bits(word, 18, 5), 14));
    } else if (matches(word, 0x7e000000, 0x74000000)) { /* compare and branch */
        dwki_go(insn, DWKI_BRANCH, 4 * dwki_sign_extend(dwki_bits(word, 13, 5), 9));
    } else if (matches(word, 0xfe000000, 0xd6000000)) { /* br, blr, ret, eret */
        static const uint8_t flows[] = {DWKI_JUMP, DWKI_CALL, DWKI_RETURN};
        unsigned kind = dwki_bits(word, 23, 21);
        dwki_go_indirectly(insn, kind < DWKI_COUNT(flows) ? flows[kind] : DWKI_TRAP);
    } else if (matches(word, 0xff000000, 0x55000000)) { /* retaasppc, retabsppc */
        insn->flow = DWKI_RETURN;
    } else if (matches(word, 0xffe00000, 0xd4000000)) { /* svc, hvc, smc */
        dwki_overwrite(insn, 0);
    } else if (matches(word, 0xff000000, 0xd4000000)) { /* brk, hlt */
        insn->flow = DWKI_TRAP;
    } else if (matches(word, 0xffe00000, 0xd5200000)) { /* mrs, sysl */
        dwki_overwrite(insn, x_or_zero(word, 0));
    } else if (matches(word, 0xffffff1f, 0xd503231f)) { /* paciasp to autibsp, and with zero */
        int key = bit(word, 7) ? 0 : 1 + bit(word, 6);
        dwki_add_effect(insn, DWKI_SIGN, DWKI_UNTRACKED, dwki_plus(DWKI_ZERO, key));
    } else if (word == nop) {
        insn->flow = DWKI_PADDING;
    }
}

static void transfer(dwki_instruction *insn, bool load, unsigned reg, unsigned base, int64_t offset,
                     unsigned size)
{
    if (!load)
        dwki_store(insn, reg, dwki_plus(base, offset), size);
    else if (size >= 8)
        dwki_load(insn, reg, dwki_plus(base, offset));
    else
        dwki_overwrite(insn, reg);
}

static void decode_pair(uint32_t word, dwki_instruction *insn)
{
    unsigned base = x_or_sp(word, 5), opc = dwki_bits(word, 31, 30), mode = dwki_bits(word, 24, 23);
    bool load = bit(word, 22), with_tag = !bit(word, 26) && opc == 1 && !load;
    unsigned size = bit(word, 26) ? 4u << opc : opc >= 2 || with_tag ? 8 : 4;
    int64_t offset = dwki_sign_extend(dwki_bits(word, 21, 15), 7) * (with_tag ? 16 : size);
    int64_t first = mode == 1 ? 0 : offset;
    /* A load may replace its own base, which must then come last. */
    unsigned last = transferred(word, 0) == base ? 0 : 1;
    for (unsigned half = 1 - last, i = 0; i < 2; half ^= 1, i++)
        transfer(insn, load, transferred(word, 10 * half), base, first + half * size, size);
    if (mode & 1)
        dwki_copy(insn, base, base, offset);
}

static void decode_single(uint32_t word, dwki_instruction *insn)
{
    unsigned base = x_or_sp(word, 5), reg = transferred(word, 0), opc = dwki_bits(word, 23, 22);
    unsigned size = bit(word, 26) && opc >= 2 ? 16 : 1u << dwki_bits(word, 31, 30);
    unsigned mode = dwki_bits(word, 11, 10);
    bool load = bit(word, 26) ? opc & 1 : opc != 0;
    if (!bit(word, 24) && bit(word, 21) && mode != 2) { /* atomics, and loads that authenticate */
        dwki_overwrite(insn, reg);
        if (mode == 3)
            dwki_forget(insn, base);
    } else if (!bit(word, 26) && size == 8 && opc == 2) {
        /* A prefetch names no register. */
    } else if (bit(word, 24)) {
        transfer(insn, load, reg, base, (int64_t)dwki_bits(word, 21, 10) * size, size);
    } else if (bit(word, 21)) { /* with an index register */
        transfer(insn, load, reg, DWKI_UNTRACKED, 0, size);
    } else {
        int64_t offset = dwki_sign_extend(dwki_bits(word, 20, 12), 9);
        transfer(insn, load, reg, base, mode == 1 ? 0 : offset, size);
        if (mode & 1)
            dwki_copy(insn, base, base, offset);
    }
}

/* ld1 to ld4 and st1 to st4. */
static void decode_structures(uint32_t word, dwki_instruction *insn)
{
    static const uint8_t register_counts[16] = {[0] = 4, [2] = 4, [4] = 3, [6] = 3,
                                                [7] = 1, [8] = 2, [10] = 2};
    bool single = bit(word, 24);
    unsigned count = single ? 1 + (dwki_bits(word, 13, 13) << 1 | dwki_bits(word, 21, 21))
                            : register_counts[dwki_bits(word, 15, 12)];
    for (unsigned i = 0; i < count && bit(word, 22); i++)
        dwki_overwrite(insn, vector((x_or_sp(word, 0) + i) % 32));
    if (bit(word, 23))
        dwki_forget(insn, x_or_sp(word, 5));
}

static void decode_exclusive(uint32_t word, dwki_instruction *insn)
{
    bool pair_or_swap = bit(word, 21), ordered = bit(word, 23);
    bool swap = pair_or_swap && (ordered || !bit(word, 31));
    if (swap || (!ordered && !bit(word, 22))) { /* the old value, or a store's status */
        dwki_overwrite(insn, x_or_zero(word, 16));
    } else if (bit(word, 22)) {
        dwki_overwrite(insn, x_or_zero(word, 0));
        if (pair_or_swap)
            dwki_overwrite(insn, x_or_zero(word, 10));
    }
}

static void decode_memory(uint32_t word, dwki_instruction *insn)
{
    if (matches(word, 0x38000000, 0x28000000)) {
        decode_pair(word, insn);
    } else if (matches(word, 0x38000000, 0x38000000)) {
        decode_single(word, insn);
    } else if (matches(word, 0xbe000000, 0x0c000000)) {
        decode_structures(word, insn);
    } else if (matches(word, 0x3f000000, 0x08000000)) {
        decode_exclusive(word, insn);
    } else if (matches(word, 0x3b000000, 0x18000000)) { /* literals */
        if (!matches(word, 0xff000000, 0xd8000000))
            dwki_overwrite(insn, transferred(word, 0));
        dwki_name_data(insn,
                       insn->address + 4 * (uint64_t)dwki_sign_extend(dwki_bits(word, 23, 5), 19));
    } else if (matches(word, 0xff200400, 0xd9200400)) { /* storing tags, with write-back */
        dwki_copy(insn, x_or_sp(word, 5), x_or_sp(word, 5),
                  16 * dwki_sign_extend(dwki_bits(word, 20, 12), 9));
    } else if (matches(word, 0x3f200c00, 0x19000000) || matches(word, 0xff200000, 0xd9200000)) {
        dwki_forget(insn, x_or_zero(word, 0)); /* ldapur, stlur, and the rest of tagging */
    } else { /* copying memory, ordered pairs and others may change any register that they name */
        dwki_forget(insn, x_or_zero(word, 0));
        dwki_forget(insn, x_or_sp(word, 5));
        dwki_forget(insn, x_or_zero(word, 16));
    }
}

static void decode_vector(uint32_t word, dwki_instruction *insn)
{
    bool compares = matches(word, 0x5f203c00, 0x1e202000) || matches(word, 0x5f200c00, 0x1e200400);
    bool converts = matches(word, 0x5f20fc00, 0x1e200000) || matches(word, 0x5f200000, 0x1e000000);
    unsigned conversion = dwki_bits(word, 18, 16);
    bool to_integer = converts && conversion != 2 && conversion != 3 && conversion != 7;
    if (to_integer || matches(word, 0xbfe0ec00, 0x0e002c00)) /* or smov, umov */
        dwki_overwrite(insn, x_or_zero(word, 0));
    else if (!compares)
        dwki_overwrite(insn, vector(x_or_sp(word, 0)));
}

/* The instructions that count in vectors. VG is the number of 8-byte granules in one. */
static bool decode_vector_count(uint32_t word, dwki_instruction *insn)
{
    unsigned target = x_or_zero(word, 0), source = DWKI_ZERO;
    int64_t vectors = dwki_sign_extend(dwki_bits(word, 10, 5), 6), scale = 8 * vectors;
    if (matches(word, 0xffa0f800, 0x04205000)) { /* addvl, addpl */
        target = x_or_sp(word, 0);
        source = x_or_sp(word, 16);
        scale = bit(word, 22) ? vectors : scale;
    } else if (matches(word, 0xff20fbe0, 0x0420e3e0)) { /* cntb, incb, decb... of all elements */
        source = bit(word, 20) ? target : DWKI_ZERO;
        scale = (dwki_bits(word, 19, 16) + 1) * (8 >> dwki_bits(word, 23, 22));
        scale = bit(word, 10) ? -scale : scale;
    } else if (!matches(word, 0xfffff800, 0x04bf5000)) { /* rdvl */
        return false;
    }
    dwki_assign(insn, target, dwki_indexed(source, DWKI_VECTOR_LENGTH, scale, 0));
    return true;
}

/* SVE and SME. The low 8 bytes of z8 to z15 are d8 to d15. */
static void decode_scalable(uint32_t word, dwki_instruction *insn)
{
    unsigned number = x_or_sp(word, 0);
    if (decode_vector_count(word, insn))
        return;
    if (matches(word, 0x9fc0e000, 0x85804000) && bit(word, 30) == bit(word, 29)) { /* ldr, str */
        int64_t vectors =
            dwki_sign_extend(dwki_bits(word, 21, 16) << 3 | dwki_bits(word, 12, 10), 9);
        dwki_sum address = dwki_indexed(x_or_sp(word, 5), DWKI_VECTOR_LENGTH, 8 * vectors, 0);
        if (bit(word, 30))
            dwki_store(insn, vector(number), address, 16);
        else
            dwki_load(insn, vector(number), address);
    } else if (matches(word, 0xffa0f800, 0x04205800)) { /* addsvl, addspl */
        dwki_forget(insn, x_or_sp(word, 0));
    } else if (matches(word, 0xff20e000, 0x0420e000) || matches(word, 0xffa0f000, 0x04a05000) ||
               matches(word, 0xff2ee000, 0x0520a000) || matches(word, 0xff30c000, 0x25208000) ||
               matches(word, 0xfffc8000, 0xc04c0000)) {
        /* Other counts, lasta and its like, and movt may write an integer register. */
        dwki_forget(insn, x_or_zero(word, 0));
    } else if (matches(word, 0x9fc0e010, 0x85800000) ||
               (matches(word, 0xfe000000, 0x24000000) && !matches(word, 0x0120c000, 0x0120c000))) {
        /* These read or write only predicates. */
    } else if (matches(word, 0xfe000000, 0xe4000000) || matches(word, 0xfe200000, 0xa0200000)) {
        dwki_store(insn, vector(number & ~1u), dwki_plus(DWKI_UNTRACKED, 0), 16);
        dwki_store(insn, vector(number | 1), dwki_plus(DWKI_UNTRACKED, 0), 16);
    } else {
        dwki_forget(insn, vector(number));
        if (bit(word, 31)) /* a load may be of several */
            dwki_forget(insn, vector(number ^ 1));
    }
}

static void decode(dwk_bytes code, uint32_t *mode, dwki_instruction *insn)
{
    (void)mode;
    dwk_reader reader = dwk_reader_begin(code, false);
    uint32_t word = dwk_read_u32(&reader);
    unsigned group = dwki_bits(word, 28, 25);
    insn->size = 4;
    if (word >> 16 == 0) /* udf */
        insn->flow = DWKI_TRAP;
    else if (group >> 1 == 4)
        decode_immediate(word, insn);
    else if (group >> 1 == 5)
        decode_branch(word, insn);
    else if ((group & 5) == 4)
        decode_memory(word, insn);
    else if ((group & 7) == 5)
        decode_register(word, insn);
    else if ((group & 7) == 7)
        decode_vector(word, insn);
    else if (group == 2 || (group == 0 && bit(word, 31)))
        decode_scalable(word, insn);
    else
        insn->flow = DWKI_INVALID;
}

static const uint8_t float_columns[] = {72, 73, 74, 75, 76, 77, 78, 79};

const dwki_machine dwki_aarch64 = {.arch = DWK_ARCH_AARCH64,
                                   .word_size = 8,
                                   .register_count = D8 + DWKI_COUNT(float_columns),
                                   .stack_pointer = SP,
                                   .frame_pointer = FP,
                                   .return_address = LR,
                                   .first_float = D8,
                                   .float_columns = float_columns,
                                   .vector_length_column = 46,
                                   .decode = decode};
