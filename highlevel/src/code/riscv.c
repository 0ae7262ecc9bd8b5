/* RV32GC and RV64GC instructions, with V, Zba, Zcb, Zcmp and Zcmt (The RISC-V Instruction Set
 * Manual, volume I). */
#include "code/decoder.h"

#include <dwarf/lowlevel/reader.h>

#include <string.h>

enum {
    RA = 1,
    SP = 2,
    S0 = 8,
    S2 = 18,
    A0 = 10,
    A1 = 11,
    FS0 = 32,
    V1 = FS0 + 12,
    V24 = V1 + 7,
    REGISTER_COUNT = V24 + 8,
    VLENB = 0xc22,
    FLOAT_ABI_FLAGS = 6, /* of the ELF header */
    MAX_ISA_SIZE = 4096,
};

/* The modes. Zcmp and Zcmt take over the encodings of c.fsdsp. */
enum {
    MAY_BE_EITHER,
    HAS_FSDSP,
    HAS_ZCMP,
    HAS_ZCLSD = 4, /* a flag: on RV32, it takes over those of c.flw and its like */
};

enum {
    LOAD = 0x03,
    LOAD_FP = 0x07,
    MISC_MEM = 0x0f,
    OP_IMM = 0x13,
    AUIPC = 0x17,
    OP_IMM_32 = 0x1b,
    STORE = 0x23,
    STORE_FP = 0x27,
    AMO = 0x2f,
    OP = 0x33,
    LUI = 0x37,
    OP_32 = 0x3b,
    MADD = 0x43,
    MSUB = 0x47,
    NMSUB = 0x4b,
    NMADD = 0x4f,
    OP_FP = 0x53,
    OP_V = 0x57,
    BRANCH = 0x63,
    JALR = 0x67,
    JAL = 0x6f,
    SYSTEM = 0x73,
    OP_VE = 0x77,
};

static const uint32_t nop = 0x00000013, ecall = 0x00000073, ebreak = 0x00100073, unimp = 0xc0001073;

static unsigned integer(unsigned number)
{
    return number == 0 ? DWKI_ZERO : number;
}

/* fs0 and fs1 are f8 and f9, and fs2 to fs11 are f18 to f27. */
static unsigned floating(unsigned number)
{
    if (number == 8 || number == 9)
        return FS0 + number - 8;
    return number >= 18 && number <= 27 ? FS0 + number - 16 : DWKI_UNTRACKED;
}

/* The vector calling convention has a callee save v1 to v7 and v24 to v31. */
static unsigned vector(unsigned number)
{
    if (number >= 1 && number <= 7)
        return V1 + number - 1;
    return number >= 24 ? V24 + number - 24 : DWKI_UNTRACKED;
}

/* Bits `high` to `low` of the word, moved to bit `to` of an immediate. */
static uint32_t field(uint32_t word, unsigned high, unsigned low, unsigned to)
{
    return dwki_bits(word, high, low) << to;
}

static int64_t i_immediate(uint32_t word)
{
    return dwki_sign_extend(dwki_bits(word, 31, 20), 12);
}

static int64_t u_immediate(uint32_t word)
{
    return dwki_sign_extend(word & 0xfffff000, 32);
}

static void jump_and_link(dwki_instruction *insn, unsigned link, int64_t distance)
{
    dwki_go(insn,
            link == DWKI_ZERO ? DWKI_JUMP
            : link == RA      ? DWKI_CALL
                              : DWKI_HELPER_CALL,
            distance);
}

static void jump_to_register(dwki_instruction *insn, unsigned link, unsigned base)
{
    if (link == DWKI_ZERO && base == RA)
        insn->flow = DWKI_RETURN;
    else
        jump_and_link(insn, link, 0);
    insn->is_indirect = true;
}

/* `addiw` is followed only where it completes a constant. */
static void add_word(dwki_instruction *insn, unsigned target, unsigned source, int64_t addend)
{
    dwki_add_effect(insn, DWKI_NARROW, target, dwki_plus(source, addend));
}

/* Only vs1r.v to vs8r.v save registers. What vectors hold is otherwise not followed. */
static void decode_vector_memory(uint32_t word, dwki_instruction *insn)
{
    unsigned first = vector(dwki_bits(word, 11, 7)), count = dwki_bits(word, 31, 29) + 1;
    if ((word & 0x1ff0707f) == 0x02800027 && first + count <= REGISTER_COUNT)
        dwki_transfer_list(insn, DWKI_STORE_LIST, (((uint64_t)1 << count) - 1) << first,
                           dwki_plus(integer(dwki_bits(word, 19, 15)), 0), 0);
}

static void decode_memory(uint32_t word, unsigned word_size, dwki_instruction *insn)
{
    unsigned opcode = word & 0x7f, width = dwki_bits(word, 14, 12);
    unsigned base = integer(dwki_bits(word, 19, 15));
    bool is_float = opcode == LOAD_FP || opcode == STORE_FP;
    bool is_store = opcode == STORE || opcode == STORE_FP;
    if (is_float && (width == 0 || width > 4)) {
        decode_vector_memory(word, insn);
        return;
    }
    unsigned number = is_store ? dwki_bits(word, 24, 20) : dwki_bits(word, 11, 7);
    unsigned reg = is_float ? floating(number) : integer(number);
    if (!is_float && (1u << (width & 3)) > word_size) /* Zilsd's pairs */
        insn->flow = DWKI_INVALID;
    else if (is_store)
        dwki_store(
            insn, reg,
            dwki_plus(base, dwki_sign_extend(field(word, 31, 25, 5) | field(word, 11, 7, 0), 12)),
            1u << width);
    else if (width == 3 || 1u << width == word_size)
        dwki_load(insn, reg, dwki_plus(base, i_immediate(word)));
    else
        dwki_overwrite(insn, reg);
}

static void decode_float(uint32_t word, dwki_instruction *insn)
{
    enum {
        COMPARE = 0x14,
        TO_INTEGER = 0x18,
        MOVE_TO_INTEGER = 0x1c
    };
    unsigned operation = dwki_bits(word, 31, 27), target = dwki_bits(word, 11, 7);
    bool to_integer =
        operation == COMPARE || operation == TO_INTEGER || operation == MOVE_TO_INTEGER;
    dwki_overwrite(insn, to_integer ? integer(target) : floating(target));
}

static void decode_vector(uint32_t word, dwki_instruction *insn)
{
    enum {
        FLOAT_VECTORS = 1,
        MASK_VECTORS = 2,
        CONFIGURE = 7,
        TO_SCALAR = 0x10
    };
    unsigned kind = dwki_bits(word, 14, 12), target = dwki_bits(word, 11, 7);
    bool to_scalar = dwki_bits(word, 31, 26) == TO_SCALAR;
    if (kind == CONFIGURE || (kind == MASK_VECTORS && to_scalar))
        dwki_overwrite(insn, integer(target));
    else if (kind == FLOAT_VECTORS && to_scalar)
        dwki_overwrite(insn, floating(target));
}

static void decode_arithmetic(uint32_t word, dwki_instruction *insn)
{
    unsigned target = integer(dwki_bits(word, 11, 7)), first = integer(dwki_bits(word, 19, 15));
    unsigned second = integer(dwki_bits(word, 24, 20));
    if ((word & 0xbe007000) == 0) /* add, sub */
        dwki_combine(insn, dwki_bits(word, 30, 30), target, first, second);
    else if ((word & 0xfe007000) == 0x02000000)
        dwki_multiply(insn, target, first, second);
    else if ((word & 0xfe001000) == 0x20000000) /* sh1add to sh3add */
        dwki_assign(insn, target, dwki_indexed(second, first, 1 << dwki_bits(word, 14, 13), 0));
    else
        dwki_overwrite(insn, target);
}

static void decode_system(uint32_t word, dwki_instruction *insn)
{
    unsigned target = integer(dwki_bits(word, 11, 7));
    bool leaves_handler = (word & 0x8fffffff) == 0x00200073; /* sret, mret, mnret */
    if (word == ebreak || word == unimp || leaves_handler)
        insn->flow = DWKI_TRAP;
    else if ((word & 0xfffff000) == ((uint32_t)VLENB << 20 | 0x2000)) /* csrr */
        dwki_copy(insn, target, DWKI_VECTOR_LENGTH, 0);
    else
        dwki_overwrite(insn, word == ecall ? A0 : target);
}

/* `auipc` and the word that follows it make one far call or jump, or one address. */
static void decode_auipc(uint32_t word, uint32_t following, dwki_instruction *insn)
{
    unsigned target = integer(dwki_bits(word, 11, 7)), opcode = following & 0x7f;
    int64_t distance = u_immediate(word) + i_immediate(following);
    dwki_overwrite(insn, target);
    if (dwki_bits(following, 19, 15) != target)
        return;
    if ((following & 0x707f) == JALR) {
        insn->size = 8;
        insn->seams = 1 << 4;
        jump_and_link(insn, integer(dwki_bits(following, 11, 7)), distance);
    } else if (opcode == OP_IMM || opcode == LOAD || opcode == LOAD_FP) {
        dwki_name_data(insn, insn->address + (uint64_t)distance);
    }
}

static void decode_full(uint32_t word, uint32_t following, unsigned word_size,
                        dwki_instruction *insn)
{
    unsigned target = integer(dwki_bits(word, 11, 7)), source = integer(dwki_bits(word, 19, 15));
    unsigned function = dwki_bits(word, 14, 12);
    switch (word & 0x7f) {
    case LOAD:
    case LOAD_FP:
    case STORE:
    case STORE_FP: decode_memory(word, word_size, insn); break;
    case LUI: dwki_copy(insn, target, DWKI_ZERO, u_immediate(word)); break;
    case AUIPC: decode_auipc(word, following, insn); break;
    case OP_IMM:
        if (word == nop)
            insn->flow = DWKI_PADDING;
        else if (function == 0)
            dwki_copy(insn, target, source, i_immediate(word));
        else if (function == 1 && dwki_bits(word, 31, 26) == 0)
            dwki_shift_left(insn, target, source, dwki_bits(word, 25, 20));
        else if (function == 7)
            dwki_mask(insn, target, source, (uint64_t)i_immediate(word));
        else
            dwki_overwrite(insn, target);
        break;
    case OP_IMM_32:
        if (function == 0)
            add_word(insn, target, source, i_immediate(word));
        else
            dwki_overwrite(insn, target);
        break;
    case OP: decode_arithmetic(word, insn); break;
    case OP_32:
    case AMO: dwki_overwrite(insn, target); break;
    case MADD:
    case MSUB:
    case NMSUB:
    case NMADD: dwki_overwrite(insn, floating(dwki_bits(word, 11, 7))); break;
    case OP_FP: decode_float(word, insn); break;
    case OP_V: decode_vector(word, insn); break;
    case BRANCH:
        dwki_go(insn, DWKI_BRANCH,
                dwki_sign_extend(field(word, 31, 31, 12) | field(word, 7, 7, 11) |
                                     field(word, 30, 25, 5) | field(word, 11, 8, 1),
                                 13));
        break;
    case JAL:
        jump_and_link(insn, target,
                      dwki_sign_extend(field(word, 31, 31, 20) | field(word, 19, 12, 12) |
                                           field(word, 20, 20, 11) | field(word, 30, 21, 1),
                                       21));
        break;
    case JALR: jump_to_register(insn, target, source); break;
    case SYSTEM: decode_system(word, insn); break;
    case MISC_MEM:
    case OP_VE: break;
    default: insn->flow = DWKI_INVALID;
    }
}

/* One of x8 to x15, in the three bits from `low`. */
static unsigned popular(uint32_t half, unsigned low)
{
    return 8 + dwki_bits(half, low + 2, low);
}

static int64_t small_immediate(uint32_t half)
{
    return dwki_sign_extend(field(half, 12, 12, 5) | field(half, 6, 2, 0), 6);
}

/* The loads and stores of quadrants 0 and 2, by their top three bits. On RV32, those that RV64 has
 * for its doublewords are of single floats. */
static void decode_compressed_memory(uint32_t half, unsigned word_size, unsigned number,
                                     unsigned base, const uint32_t offsets[2],
                                     dwki_instruction *insn)
{
    unsigned kind = dwki_bits(half, 14, 13), size = kind == 1 ? 8 : kind == 2 ? 4 : word_size;
    unsigned reg = kind == 1 || (kind == 3 && word_size == 4) ? floating(number) : integer(number);
    dwki_sum address = dwki_plus(base, offsets[size == 8]);
    if (dwki_bits(half, 15, 15))
        dwki_store(insn, reg, address, size);
    else if (size >= word_size)
        dwki_load(insn, reg, address);
    else
        dwki_overwrite(insn, reg);
}

static void decode_quadrant_0(uint32_t half, unsigned word_size, dwki_instruction *insn)
{
    unsigned reg = popular(half, 2), base = popular(half, 7);
    const uint32_t offsets[] = {field(half, 12, 10, 3) | field(half, 6, 6, 2) |
                                    field(half, 5, 5, 6),
                                field(half, 12, 10, 3) | field(half, 6, 5, 6)};
    switch (dwki_bits(half, 15, 13)) {
    case 0: /* c.addi4spn */
        dwki_copy(insn, reg, SP,
                  field(half, 12, 11, 4) | field(half, 10, 7, 6) | field(half, 6, 6, 2) |
                      field(half, 5, 5, 3));
        break;
    case 4: /* Zcb's loads and stores of bytes and halves */
        if (!dwki_bits(half, 11, 11))
            dwki_overwrite(insn, reg);
        break;
    default: decode_compressed_memory(half, word_size, reg, base, offsets, insn);
    }
}

static int64_t jump_distance(uint32_t half)
{
    return dwki_sign_extend(field(half, 12, 12, 11) | field(half, 11, 11, 4) |
                                field(half, 10, 9, 8) | field(half, 8, 8, 10) |
                                field(half, 7, 7, 6) | field(half, 6, 6, 7) | field(half, 5, 3, 1) |
                                field(half, 2, 2, 5),
                            12);
}

static void decode_quadrant_1(uint32_t half, unsigned word_size, dwki_instruction *insn)
{
    unsigned reg = integer(dwki_bits(half, 11, 7));
    switch (dwki_bits(half, 15, 13)) {
    case 0:
        if (reg == DWKI_ZERO)
            insn->flow = DWKI_PADDING;
        else
            dwki_copy(insn, reg, reg, small_immediate(half));
        break;
    case 1:
        if (word_size == 4) /* c.jal */
            dwki_go(insn, DWKI_CALL, jump_distance(half));
        else
            add_word(insn, reg, reg, small_immediate(half));
        break;
    case 2: dwki_copy(insn, reg, DWKI_ZERO, small_immediate(half)); break;
    case 3:
        if (reg == SP) /* c.addi16sp */
            dwki_copy(insn, SP, SP,
                      dwki_sign_extend(field(half, 12, 12, 9) | field(half, 6, 6, 4) |
                                           field(half, 5, 5, 6) | field(half, 4, 3, 7) |
                                           field(half, 2, 2, 5),
                                       10));
        else if (small_immediate(half) != 0) /* c.lui; with zero, a shadow stack operation */
            dwki_copy(insn, reg, DWKI_ZERO, small_immediate(half) * 4096);
        break;
    case 4:
        if ((half & 0x1c60) == 0x0c00) /* c.sub */
            dwki_combine(insn, true, popular(half, 7), popular(half, 7), popular(half, 2));
        else if ((half & 0x1c60) == 0x1c40) /* c.mul */
            dwki_multiply(insn, popular(half, 7), popular(half, 7), popular(half, 2));
        else
            dwki_overwrite(insn, popular(half, 7));
        break;
    case 5: dwki_go(insn, DWKI_JUMP, jump_distance(half)); break;
    default:
        dwki_go(insn, DWKI_BRANCH,
                dwki_sign_extend(field(half, 12, 12, 8) | field(half, 11, 10, 3) |
                                     field(half, 6, 5, 6) | field(half, 4, 3, 1) |
                                     field(half, 2, 2, 5),
                                 9));
    }
}

/* cm.push, cm.pop, cm.popretz and cm.popret. The list is ra, then some of s0 to s11. */
static void decode_push_or_pop(uint32_t half, unsigned word_size, dwki_instruction *insn)
{
    unsigned code = dwki_bits(half, 7, 4), count = code == 15 ? 13 : code - 3;
    unsigned operation = dwki_bits(half, 10, 9);
    uint64_t list = dwki_register_bit(RA);
    for (unsigned i = 0; i + 1 < count; i++)
        list |= dwki_register_bit(i < 2 ? S0 + i : S2 + i - 2);
    int64_t size = word_size * (int64_t)count, frame = (size + 15) / 16 * 16 + field(half, 3, 2, 4);
    if (operation == 0)
        dwki_transfer_list(insn, DWKI_STORE_LIST, list, dwki_plus(SP, -size), word_size);
    else
        dwki_transfer_list(insn, DWKI_LOAD_LIST, list, dwki_plus(SP, frame - size), word_size);
    dwki_copy(insn, SP, SP, operation == 0 ? -frame : frame);
    if (operation == 2)
        dwki_overwrite(insn, A0);
    if (operation >= 2)
        insn->flow = DWKI_RETURN;
}

/* One of s0 to s7, in the three bits from `low`. */
static unsigned saved(uint32_t half, unsigned low)
{
    unsigned number = dwki_bits(half, low + 2, low);
    return number < 2 ? S0 + number : S2 + number - 2;
}

/* Zcmp and Zcmt. */
static void decode_multiple(uint32_t half, unsigned word_size, dwki_instruction *insn)
{
    if ((half & 0x1900) == 0x1800 && dwki_bits(half, 7, 4) >= 4) {
        decode_push_or_pop(half, word_size, insn);
    } else if ((half & 0x1c60) == 0x0c20) { /* cm.mvsa01 */
        dwki_copy(insn, saved(half, 7), A0, 0);
        dwki_copy(insn, saved(half, 2), A1, 0);
    } else if ((half & 0x1c60) == 0x0c60) { /* cm.mva01s */
        dwki_copy(insn, A0, saved(half, 7), 0);
        dwki_copy(insn, A1, saved(half, 2), 0);
    } else if ((half & 0x1c00) == 0) { /* cm.jt, cm.jalt */
        dwki_go_indirectly(insn, dwki_bits(half, 9, 2) < 32 ? DWKI_JUMP : DWKI_CALL);
    } else {
        insn->flow = DWKI_INVALID;
    }
}

/* False if it is c.fsdsp instead. */
static bool decode_if_multiple(uint32_t half, unsigned word_size, uint32_t mode,
                               dwki_instruction *insn)
{
    if (mode == HAS_FSDSP)
        return false;
    decode_multiple(half, word_size, insn);
    if (mode == HAS_ZCMP)
        return true;
    bool may_be_multiple = insn->flow != DWKI_INVALID;
    insn->flow = may_be_multiple ? DWKI_INVALID : DWKI_NEXT;
    return may_be_multiple;
}

static void decode_quadrant_2(uint32_t half, unsigned word_size, uint32_t mode,
                              dwki_instruction *insn)
{
    unsigned first = dwki_bits(half, 11, 7), second = dwki_bits(half, 6, 2);
    unsigned reg = integer(first);
    bool high = dwki_bits(half, 12, 12);
    const uint32_t load_offsets[] = {
        field(half, 12, 12, 5) | field(half, 6, 4, 2) | field(half, 3, 2, 6),
        field(half, 12, 12, 5) | field(half, 6, 5, 3) | field(half, 4, 2, 6)};
    const uint32_t store_offsets[] = {field(half, 12, 9, 2) | field(half, 8, 7, 6),
                                      field(half, 12, 10, 3) | field(half, 9, 7, 6)};
    if (dwki_bits(half, 15, 13) == 5 && decode_if_multiple(half, word_size, mode, insn))
        return;
    switch (dwki_bits(half, 15, 13)) {
    case 0: dwki_shift_left(insn, reg, reg, field(half, 12, 12, 5) | second); break;
    case 1:
    case 2:
    case 3: decode_compressed_memory(half, word_size, first, SP, load_offsets, insn); break;
    case 4:
        if (second != 0 && high)
            dwki_combine(insn, false, reg, reg, second);
        else if (second != 0)
            dwki_copy(insn, reg, second, 0);
        else if (first == 0) /* c.ebreak */
            insn->flow = DWKI_TRAP;
        else
            jump_to_register(insn, high ? RA : DWKI_ZERO, reg);
        break;
    default: decode_compressed_memory(half, word_size, second, SP, store_offsets, insn);
    }
}

static void decode(dwk_bytes code, unsigned word_size, uint32_t mode, dwki_instruction *insn)
{
    dwk_reader reader = dwk_reader_begin(code, false);
    unsigned quadrant = code.data[0] & 3;
    insn->size = quadrant == 3 ? 4 : 2;
    uint32_t word = (uint32_t)dwk_read_unsigned(&reader, insn->size);
    if (!dwk_reader_ok(&reader) || ((mode & HAS_ZCLSD) && (word & 0x6001) == 0x6000)) {
        insn->flow = DWKI_INVALID;
    } else if (word == 0) {
        insn->flow = DWKI_TRAP;
    } else if (quadrant == 0) {
        decode_quadrant_0(word, word_size, insn);
    } else if (quadrant == 1) {
        decode_quadrant_1(word, word_size, insn);
    } else if (quadrant == 2) {
        decode_quadrant_2(word, word_size, mode & ~(uint32_t)HAS_ZCLSD, insn);
    } else {
        decode_full(word, dwk_read_u32(&reader), word_size, insn);
    }
}

static void decode_rv32(dwk_bytes code, uint32_t *mode, dwki_instruction *insn)
{
    decode(code, 4, *mode, insn);
}

static void decode_rv64(dwk_bytes code, uint32_t *mode, dwki_instruction *insn)
{
    decode(code, 8, *mode, insn);
}

static bool mentions(dwk_bytes isa, const char *extension)
{
    return memmem(isa.data, isa.size, extension, strlen(extension)) != NULL;
}

/* An ISA string is like "rv64i2p1_m2p0_zcmp1p0". The attributes hold one as plain text. A file that
 * was linked from objects of both kinds names both. */
static uint32_t mode_of_isa(dwk_bytes isa)
{
    if (!mentions(isa, "rv"))
        return MAY_BE_EITHER;
    uint32_t pairs = mentions(isa, "_zclsd") ? HAS_ZCLSD : 0;
    if (!mentions(isa, "_zcmp") && !mentions(isa, "_zcmt") && !mentions(isa, "_xqccmp"))
        return HAS_FSDSP | pairs;
    /* Xqccmp has Zcmp's encodings, but stores its registers in another order. */
    bool is_unclear = mentions(isa, "_zcd") || mentions(isa, "_xqccmp") ||
                      (mentions(isa, "_c2") && mentions(isa, "_d2"));
    return (is_unclear ? MAY_BE_EITHER : HAS_ZCMP) | pairs;
}

static uint32_t mode_of_symbol(const char *name, uint32_t file_mode)
{
    return strncmp(name, "xrv", 3) == 0
               ? mode_of_isa((dwk_bytes){(const uint8_t *)name, strnlen(name, MAX_ISA_SIZE)})
               : file_mode;
}

static const uint8_t float_columns[] = {40,  41,  50,  51,  52,  53,  54,  55,  56,
                                        57,  58,  59,  97,  98,  99,  100, 101, 102,
                                        103, 120, 121, 122, 123, 124, 125, 126, 127};

#define RISCV(name, size, decoder)                                                                 \
    {.arch = (name),                                                                               \
     .word_size = (size),                                                                          \
     .register_count = REGISTER_COUNT,                                                             \
     .stack_pointer = SP,                                                                          \
     .frame_pointer = S0,                                                                          \
     .return_address = RA,                                                                         \
     .split_steps = {-2048, 2032},                                                                 \
     .first_float = FS0,                                                                           \
     .float_columns = float_columns,                                                               \
     .hard_float_flags = FLOAT_ABI_FLAGS,                                                          \
     .saved_on_request = ((uint64_t)1 << REGISTER_COUNT) - ((uint64_t)1 << V1),                    \
     .vector_length_column = 4096 + VLENB,                                                         \
     .attributes_section = ".riscv.attributes",                                                    \
     .mode_of_attributes = mode_of_isa,                                                            \
     .mode_of_symbol = mode_of_symbol,                                                             \
     .decode = (decoder)}

const dwki_machine dwki_riscv32 = RISCV(DWK_ARCH_RISCV32, 4, decode_rv32);
const dwki_machine dwki_riscv64 = RISCV(DWK_ARCH_RISCV64, 8, decode_rv64);
