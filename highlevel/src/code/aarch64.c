/* AArch64 instructions, by the encoding groups of the Arm Architecture Reference Manual, C4.1. */
#include "code/machine.h"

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
        dwki_add_effect(insn, DWKI_INSERT, target, target, DWKI_UNTRACKED, dwki_bits(word, 20, 5),
                        shift);
    else if (bit(word, 30)) /* movz */
        dwki_copy(insn, target, DWKI_ZERO, (int64_t)value);
    else /* movn */
        dwki_copy(insn, target, DWKI_ZERO, (int64_t)(bit(word, 31) ? ~value : (uint32_t)~value));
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
    case 4: /* logical */
        dwki_overwrite(insn, dwki_bits(word, 30, 29) == 3 ? x_or_zero(word, 0) : x_or_sp(word, 0));
        break;
    case 5: decode_move_wide(word, insn); break;
    default: dwki_overwrite(insn, x_or_zero(word, 0));
    }
}

static void decode_register(uint32_t word, dwki_instruction *insn)
{
    unsigned target = x_or_zero(word, 0), second = x_or_zero(word, 16);
    if (matches(word, 0xffe0ffe0, 0xaa0003e0)) { /* mov */
        dwki_copy(insn, target, second, 0);
    } else if (matches(word, 0x9fe0fc00, 0x8b000000)) { /* add, sub with no shift */
        dwki_combine(insn, bit(word, 30), target, x_or_zero(word, 5), second);
    } else if (matches(word, 0xbfe00000, 0x8b200000)) { /* add, sub, extended */
        bool unchanged = dwki_bits(word, 14, 10) == 0x18;
        dwki_combine(insn, bit(word, 30), x_or_sp(word, 0), x_or_sp(word, 5),
                     unchanged ? second : DWKI_UNTRACKED);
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
    if (matches(word, 0x7c000000, 0x14000000)) { /* b, bl */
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
        insn->flow = kind < DWKI_COUNT(flows) ? flows[kind] : DWKI_TRAP;
    } else if (matches(word, 0xff000000, 0x55000000)) { /* retaasppc, retabsppc */
        insn->flow = DWKI_RETURN;
    } else if (matches(word, 0xffe00000, 0xd4000000)) { /* svc, hvc, smc */
        dwki_overwrite(insn, 0);
    } else if (matches(word, 0xff000000, 0xd4000000)) { /* brk, hlt */
        insn->flow = DWKI_TRAP;
    } else if (matches(word, 0xffe00000, 0xd5200000)) { /* mrs, sysl */
        dwki_overwrite(insn, x_or_zero(word, 0));
    } else if (word == nop) {
        insn->flow = DWKI_PADDING;
    }
}

static void transfer(dwki_instruction *insn, bool load, unsigned reg, unsigned base, int64_t offset,
                     unsigned size)
{
    if (!load)
        dwki_store(insn, reg, base, offset, size);
    else if (size >= 8)
        dwki_load(insn, reg, base, offset);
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
    } else if (matches(word, 0xff200400, 0xd9200400)) { /* storing tags, with write-back */
        dwki_copy(insn, x_or_sp(word, 5), x_or_sp(word, 5),
                  16 * dwki_sign_extend(dwki_bits(word, 20, 12), 9));
    } else {
        dwki_forget(insn, x_or_zero(word, 0));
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

static void decode(dwk_bytes code, dwki_instruction *insn)
{
    dwk_reader reader = dwk_reader_begin(code, false);
    uint32_t word = dwk_read_u32(&reader);
    unsigned group = dwki_bits(word, 28, 25);
    insn->size = (uint8_t)(code.size < 4 ? code.size : 4);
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
    else if (matches(word, 0xffa0f000, 0x04205000)) /* addvl, addpl and their streaming forms */
        dwki_forget(insn, x_or_sp(word, 0));
    else if (group == 2 || (group == 0 && bit(word, 31))) /* the rest of SVE and SME */
        dwki_forget(insn, x_or_zero(word, 0));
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
                                   .decode = decode};
