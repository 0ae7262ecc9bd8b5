/* x86-64 and i386 instructions, through Zydis. Of APX, which Zydis 4.0 lacks, the REX2 prefix and
 * the paired pushes and pops are decoded here (Intel APX Architecture Specification, 3.1). */
#include "code/decoder.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum {
    RAX = 0,
    RBP = 6,
    RSP = 7,
    RETURN_COLUMN = 16,
    ESP = 4,
    EBP = 5,
    ESI = 6,
    EIP = 8,
    REX2 = 0xd5,
    EVEX = 0x62,
};

/* DWARF's numbers for x86-64's registers as instructions number them. On i386 they are the same. */
static const uint8_t columns[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

typedef struct flavour {
    bool is_wide;
    uint8_t word_size;
    uint8_t stack_pointer;
    uint8_t frame_pointer;
} flavour;

/* The tracked register that `reg` is all or part of. */
static unsigned enclosing(const flavour *x, ZydisRegister reg)
{
    ZydisRegister full = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (full < ZYDIS_REGISTER_RAX || full > ZYDIS_REGISTER_R15)
        return DWKI_UNTRACKED;
    return x->is_wide ? columns[full - ZYDIS_REGISTER_RAX] : full - ZYDIS_REGISTER_RAX;
}

static unsigned whole(const flavour *x, ZydisRegister reg)
{
    ZydisRegisterClass words = x->is_wide ? ZYDIS_REGCLASS_GPR64 : ZYDIS_REGCLASS_GPR32;
    return ZydisRegisterGetClass(reg) == words ? enclosing(x, reg) : DWKI_UNTRACKED;
}

static unsigned whole_register(const flavour *x, const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? whole(x, operand->reg.value)
                                                        : DWKI_UNTRACKED;
}

static dwki_sum address_of(const flavour *x, const ZydisDecodedOperand *operand)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    if (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS ||
        memory->base == ZYDIS_REGISTER_RIP)
        return dwki_plus(DWKI_UNTRACKED, 0);
    return dwki_indexed(whole(x, memory->base), whole(x, memory->index),
                        memory->index == ZYDIS_REGISTER_NONE ? 0 : memory->scale,
                        memory->disp.value);
}

static bool is_memory(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
}

static bool is_immediate(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

static void decode_writes(const flavour *x, const ZydisDecodedInstruction *decoded,
                          const ZydisDecodedOperand *operands, dwki_instruction *insn)
{
    for (const ZydisDecodedOperand *o = operands; o < operands + decoded->operand_count; o++) {
        if (!(o->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        if (o->type == ZYDIS_OPERAND_TYPE_REGISTER)
            dwki_overwrite(insn, enclosing(x, o->reg.value));
        else if (is_memory(o) && o->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN)
            dwki_store(insn, DWKI_UNTRACKED, address_of(x, o), o->size / 8);
    }
}

static bool decode_move(const flavour *x, const ZydisDecodedOperand *to,
                        const ZydisDecodedOperand *from, dwki_instruction *insn)
{
    unsigned target = whole_register(x, to);
    if (is_memory(to))
        dwki_store(insn, whole_register(x, from), address_of(x, to), to->size / 8);
    else if (is_immediate(from) && to->size == 32 && x->is_wide)
        dwki_copy(insn, enclosing(x, to->reg.value), DWKI_ZERO, (uint32_t)from->imm.value.u);
    else if (target == DWKI_UNTRACKED)
        return false;
    else if (is_immediate(from))
        dwki_copy(insn, target, DWKI_ZERO, from->imm.value.s);
    else if (is_memory(from))
        dwki_load(insn, target, address_of(x, from));
    else
        dwki_copy(insn, target, whole_register(x, from), 0);
    return true;
}

static bool decode_sum(const flavour *x, bool subtract, const ZydisDecodedOperand *operands,
                       dwki_instruction *insn)
{
    unsigned target = whole_register(x, &operands[0]);
    if (target == DWKI_UNTRACKED)
        return false;
    if (is_immediate(&operands[1]))
        dwki_copy(insn, target, target,
                  subtract ? -operands[1].imm.value.s : operands[1].imm.value.s);
    else
        dwki_combine(insn, subtract, target, target, whole_register(x, &operands[1]));
    return true;
}

static bool decode_exchange(const flavour *x, const ZydisDecodedOperand *operands,
                            dwki_instruction *insn)
{
    unsigned left = whole_register(x, &operands[0]), right = whole_register(x, &operands[1]);
    if (left == DWKI_UNTRACKED || right == DWKI_UNTRACKED)
        return false;
    dwki_copy(insn, DWKI_SCRATCH, left, 0);
    dwki_copy(insn, left, right, 0);
    dwki_copy(insn, right, DWKI_SCRATCH, 0);
    return true;
}

static void push(const flavour *x, dwki_instruction *insn, unsigned value, unsigned size)
{
    dwki_store(insn, value, dwki_plus(x->stack_pointer, -(int64_t)size), size);
    dwki_copy(insn, x->stack_pointer, x->stack_pointer, -(int64_t)size);
}

static void pop(const flavour *x, dwki_instruction *insn, unsigned target, unsigned size)
{
    dwki_copy(insn, x->stack_pointer, x->stack_pointer, size);
    dwki_load(insn, target, dwki_plus(x->stack_pointer, -(int64_t)size));
}

/* `pusha` and `popa` take the registers in an order that no list has, so their slots are lost. */
static void transfer_all(dwki_instruction *insn, dwki_effect_kind kind, int64_t bytes)
{
    dwki_transfer_list(insn, kind, 0xff & ~dwki_register_bit(ESP), dwki_plus(DWKI_UNTRACKED, 0), 4);
    dwki_copy(insn, ESP, ESP, bytes);
}

/* False if the instruction only overwrites its operands. */
static bool decode_effects(const flavour *x, const ZydisDecodedInstruction *decoded,
                           const ZydisDecodedOperand *operands, dwki_instruction *insn)
{
    const ZydisDecodedOperand *first = &operands[0], *second = &operands[1];
    unsigned width = decoded->operand_width / 8;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_MOV: return decode_move(x, first, second, insn);
    case ZYDIS_MNEMONIC_ADD: return decode_sum(x, false, operands, insn);
    case ZYDIS_MNEMONIC_SUB: return decode_sum(x, true, operands, insn);
    case ZYDIS_MNEMONIC_XCHG: return decode_exchange(x, operands, insn);
    case ZYDIS_MNEMONIC_LEA:
        if (whole_register(x, first) == DWKI_UNTRACKED)
            return false;
        dwki_assign(insn, whole_register(x, first), address_of(x, second));
        return true;
    case ZYDIS_MNEMONIC_MOVQ: /* a register that is kept in a vector register is lost from sight */
    case ZYDIS_MNEMONIC_VMOVQ:
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_VMOVD:
        if (whole_register(x, second) == DWKI_UNTRACKED)
            return whole_register(x, first) != DWKI_UNTRACKED &&
                   decode_move(x, first, second, insn);
        dwki_store(insn, whole_register(x, second), dwki_plus(DWKI_UNTRACKED, 0), x->word_size);
        return true;
    case ZYDIS_MNEMONIC_OR: /* `or $0, (%rsp)` is a stack probe or a fence */
        return is_memory(first) && is_immediate(second) && second->imm.value.u == 0;
    case ZYDIS_MNEMONIC_AND:
        if (whole_register(x, first) == DWKI_UNTRACKED || !is_immediate(second))
            return false;
        dwki_mask(insn, whole_register(x, first), whole_register(x, first), second->imm.value.u);
        return true;
    case ZYDIS_MNEMONIC_PUSH:
        if (is_memory(first))
            dwki_load(insn, DWKI_SCRATCH, address_of(x, first));
        push(x, insn, is_memory(first) ? DWKI_SCRATCH : whole_register(x, first), width);
        return true;
    case ZYDIS_MNEMONIC_PUSHF:
    case ZYDIS_MNEMONIC_PUSHFD:
    case ZYDIS_MNEMONIC_PUSHFQ: push(x, insn, DWKI_UNTRACKED, width); return true;
    case ZYDIS_MNEMONIC_POP:
        pop(x, insn, is_memory(first) ? DWKI_SCRATCH : whole_register(x, first), width);
        if (is_memory(first))
            dwki_store(insn, DWKI_SCRATCH, address_of(x, first), width);
        return true;
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFD:
    case ZYDIS_MNEMONIC_POPFQ: pop(x, insn, DWKI_UNTRACKED, width); return true;
    case ZYDIS_MNEMONIC_LEAVE:
        dwki_copy(insn, x->stack_pointer, x->frame_pointer, 0);
        pop(x, insn, x->frame_pointer, x->word_size);
        return true;
    case ZYDIS_MNEMONIC_ENTER:
        dwki_store(insn, x->frame_pointer, dwki_plus(x->stack_pointer, -x->word_size),
                   x->word_size);
        dwki_copy(insn, x->frame_pointer, x->stack_pointer, -x->word_size);
        dwki_copy(insn, x->stack_pointer, x->frame_pointer, -(int64_t)(uint16_t)first->imm.value.u);
        return true;
    case ZYDIS_MNEMONIC_PUSHAD: transfer_all(insn, DWKI_STORE_LIST, -32); return true;
    case ZYDIS_MNEMONIC_POPAD: transfer_all(insn, DWKI_LOAD_LIST, 32); return true;
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_SYSCALL: dwki_overwrite(insn, RAX); return false;
    default: return false;
    }
}

static void set_flow(dwki_instruction *insn, dwki_flow flow, const ZydisDecodedInstruction *decoded)
{
    const struct ZydisDecodedInstructionRawImm_ *distance = &decoded->raw.imm[0];
    bool left_for_linker =
        decoded->stack_width == 64 && distance->size == 32 && distance->value.s == 0;
    if (distance->size == 0 || !distance->is_relative)
        dwki_go_indirectly(insn, flow);
    else
        dwki_go(insn, flow, left_for_linker ? 0 : distance->value.s + decoded->length);
}

/* A displacement of zero is what an unlinked object holds. */
static void decode_data(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                        dwki_instruction *insn)
{
    if (decoded->raw.disp.size != 32 || decoded->raw.disp.value == 0)
        return;
    for (const ZydisDecodedOperand *o = operands; o < operands + decoded->operand_count; o++) {
        if (is_memory(o) && o->mem.base == ZYDIS_REGISTER_RIP)
            dwki_name_data(insn, insn->address + insn->size + (uint64_t)o->mem.disp.value);
        else if (is_memory(o) && o->mem.base == ZYDIS_REGISTER_NONE &&
                 decoded->mnemonic != ZYDIS_MNEMONIC_LEA && o->mem.segment == ZYDIS_REGISTER_DS)
            dwki_name_data(insn, (uint64_t)o->mem.disp.value);
    }
}

/* False if the instruction goes on to the next as usual. */
static bool decode_flow(const ZydisDecodedInstruction *decoded, dwki_instruction *insn)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP: insn->flow = DWKI_PADDING; return true;
    case ZYDIS_MNEMONIC_CALL: set_flow(insn, DWKI_CALL, decoded); return true;
    case ZYDIS_MNEMONIC_JMP: set_flow(insn, DWKI_JUMP, decoded); return true;
    case ZYDIS_MNEMONIC_RET:
        insn->flow = DWKI_RETURN;
        insn->popped = (uint16_t)decoded->raw.imm[0].value.u;
        return true;
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_SYSRET:
    case ZYDIS_MNEMONIC_SYSEXIT: insn->flow = DWKI_TRAP; return true;
    default:
        if (decoded->raw.imm[0].size != 0 && decoded->raw.imm[0].is_relative)
            set_flow(insn, DWKI_BRANCH, decoded);
        return false;
    }
}

/* push2 and pop2, whose prefix holds most bits inverted. False for any other instruction. */
static bool decode_pair(dwk_bytes code, dwki_instruction *insn)
{
    const uint8_t *bytes = code.data;
    if (code.size < 6 || bytes[0] != EVEX || (bytes[1] & 7) != 4 || (bytes[3] & 0xf7) != 0x10)
        return false;
    unsigned low = dwki_bits(bytes[5], 2, 0) + (bytes[1] & 0x20 ? 0 : 8);
    unsigned first = bytes[3] & 8 ? columns[15 - dwki_bits(bytes[2], 6, 3)] : DWKI_UNTRACKED;
    unsigned second = bytes[1] & 8 ? DWKI_UNTRACKED : columns[low];
    if (bytes[4] == 0xff && (bytes[5] & 0xf8) == 0xf0) {
        dwki_store(insn, first, dwki_plus(RSP, -8), 8);
        dwki_store(insn, second, dwki_plus(RSP, -16), 8);
        dwki_copy(insn, RSP, RSP, -16);
    } else if (bytes[4] == 0x8f && (bytes[5] & 0xf8) == 0xc0) {
        dwki_load(insn, first, dwki_plus(RSP, 0));
        dwki_load(insn, second, dwki_plus(RSP, 8));
        dwki_copy(insn, RSP, RSP, 16);
    } else {
        return false;
    }
    insn->size = 6;
    return true;
}

/* Puts untracked registers in place of those that a REX2 prefix makes r16 to r31. */
static void hide_high_registers(uint8_t payload, const ZydisDecodedInstruction *decoded,
                                ZydisDecodedOperand *operands)
{
    bool in_reg = payload & 0x40, in_index = payload & 0x20, in_base = payload & 0x10;
    for (ZydisDecodedOperand *o = operands; o < operands + decoded->operand_count_visible; o++) {
        bool is_base = o->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM ||
                       o->encoding == ZYDIS_OPERAND_ENCODING_OPCODE;
        if (is_memory(o) && (in_base || in_index))
            o->mem.base = ZYDIS_REGISTER_EAX;
        else if (o->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                 (is_base ? in_base : in_reg && o->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG))
            o->reg.value = ZYDIS_REGISTER_NONE;
    }
}

/* Decodes the same instruction with a REX prefix in place of its REX2. */
static bool decode_rex2(const ZydisDecoder *decoder, dwk_bytes code,
                        ZydisDecodedInstruction *decoded, ZydisDecodedOperand *operands)
{
    static const uint8_t prefixes[] = {0x66, 0x67, 0xf0, 0xf2, 0xf3, 0x2e, 0x3e, 0x64, 0x65};
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t size = code.size < sizeof bytes ? code.size : sizeof bytes, at = 0;
    memcpy(bytes, code.data, size);
    while (at < size && memchr(prefixes, bytes[at], sizeof prefixes))
        at++;
    if (size - at < 3 || bytes[at] != REX2)
        return false;
    uint8_t payload = bytes[at + 1], opcode = bytes[at + 2];
    bool escapes = payload & 0x80;
    if (!escapes && (opcode == 0x90 || opcode >> 4 == 0xa)) /* not `nop`, nor a move: jmpabs */
        return false;
    bytes[at] = 0x40 | (payload & 15);
    bytes[at + 1] = escapes ? 0x0f : bytes[at];
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(decoder, bytes, size, decoded, operands)))
        return false;
    hide_high_registers(payload, decoded, operands);
    return true;
}

/* Those that give an instruction its operands or its opcode are never written apart from it. */
static uint16_t seams_after_prefixes(const ZydisDecodedInstruction *decoded)
{
    unsigned seams = 0;
    for (unsigned i = 0; i < decoded->raw.prefix_count; i++) {
        uint8_t prefix = decoded->raw.prefixes[i].value;
        bool sizes_operands = prefix == 0x66 || prefix >> 4 == 4;
        if (decoded->raw.prefixes[i].type != ZYDIS_PREFIX_TYPE_MANDATORY &&
            (!sizes_operands || decoded->raw.prefixes[i].type == ZYDIS_PREFIX_TYPE_IGNORED ||
             decoded->mnemonic == ZYDIS_MNEMONIC_CALL || decoded->mnemonic == ZYDIS_MNEMONIC_NOP))
            seams |= 2u << i;
    }
    /* `rep` may have a line of its own, also where it makes `pause` or `tzcnt` of an older one. */
    if ((decoded->attributes &
         (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) ||
        decoded->mnemonic == ZYDIS_MNEMONIC_PAUSE || decoded->mnemonic == ZYDIS_MNEMONIC_TZCNT)
        seams |= 2;
    return (uint16_t)seams;
}

static uint8_t opcode_size_of(const ZydisDecodedInstruction *decoded)
{
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM)
        return (uint8_t)(decoded->raw.modrm.offset + 1);
    if (decoded->raw.disp.size != 0)
        return decoded->raw.disp.offset;
    return decoded->raw.imm[0].size != 0 ? decoded->raw.imm[0].offset : decoded->length;
}

/* Whether the instruction comes to the same with any other immediate. */
static bool ignores_immediate(const flavour *x, const ZydisDecodedInstruction *decoded,
                              const ZydisDecodedOperand *operands)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_IMUL:
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_SHR:
    case ZYDIS_MNEMONIC_SAR: return true;
    case ZYDIS_MNEMONIC_MOV: return is_memory(&operands[0]);
    case ZYDIS_MNEMONIC_OR: return !is_memory(&operands[0]);
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_AND: return whole_register(x, &operands[0]) == DWKI_UNTRACKED;
    default: return false;
    }
}

/* Whether the displacement is just added to a base, in the first effect if in any. EVEX scales it,
 * and on i386 a `lea` of 0 may be padding. */
static bool has_plain_displacement(const flavour *x, const ZydisDecodedInstruction *decoded,
                                   const ZydisDecodedOperand *memory, const dwki_instruction *insn)
{
    return (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
            decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX) &&
           whole(x, memory->mem.base) != DWKI_UNTRACKED && insn->effect_count <= 1 &&
           (x->is_wide || decoded->mnemonic != ZYDIS_MNEMONIC_LEA);
}

static dwki_key_layout layout_of(const flavour *x, const ZydisDecodedInstruction *decoded,
                                 const ZydisDecodedOperand *operands, const dwki_instruction *insn)
{
    const struct ZydisDecodedInstructionRawImm_ *immediate = &decoded->raw.imm[0];
    const struct ZydisDecodedInstructionRawDisp_ *displacement = &decoded->raw.disp;
    const dwki_key_layout none = {0};
    dwki_key_layout layout = {opcode_size_of(decoded), decoded->length, DWKI_NO_FIELD, 0};
    if (immediate->size != 0 && immediate->is_relative)
        return immediate->size == 16 ? none
                                     : (dwki_key_layout){layout.opcode_size, immediate->offset,
                                                         DWKI_FIELD_DISTANCE, immediate->size / 8};
    if (immediate->size != 0 && ignores_immediate(x, decoded, operands))
        layout.key_size = immediate->offset;
    else if (immediate->size != 0 && decoded->mnemonic == ZYDIS_MNEMONIC_ADD)
        return (dwki_key_layout){layout.opcode_size, immediate->offset, DWKI_FIELD_NUMBER,
                                 immediate->size / 8};
    if (displacement->size == 0)
        return layout;

    const ZydisDecodedOperand *memory = operands, *end = operands + decoded->operand_count_visible;
    while (memory < end && !is_memory(memory))
        memory++;
    if (memory == end)
        return none;
    dwki_key_layout open = {layout.opcode_size, displacement->offset, DWKI_NO_FIELD,
                            displacement->size / 8};
    bool ends_key = open.key_size + open.field_size == layout.key_size;
    if (memory->mem.base == ZYDIS_REGISTER_RIP) {
        open.field = DWKI_FIELD_DISTANCE;
        return ends_key ? open : none;
    }
    const dwki_effect *effect = &insn->effects[0];
    if (insn->effect_count == 1 && effect->sum.base != DWKI_UNTRACKED &&
        (effect->kind != DWKI_COPY || decoded->mnemonic == ZYDIS_MNEMONIC_LEA))
        open.field = DWKI_FIELD_NUMBER;
    return ends_key && has_plain_displacement(x, decoded, memory, insn) ? open : layout;
}

static void decode(const flavour *x, dwk_bytes code, dwki_instruction *insn)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder,
                     x->is_wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     x->is_wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data, code.size, &decoded, operands)) &&
        !(x->is_wide && decode_rex2(&decoder, code, &decoded, operands))) {
        insn->flow = DWKI_INVALID;
        return;
    }
    insn->size = decoded.length;
    insn->seams = seams_after_prefixes(&decoded);
    decode_data(&decoded, operands, insn);
    if (!decode_flow(&decoded, insn) && !decode_effects(x, &decoded, operands, insn))
        decode_writes(x, &decoded, operands, insn);
    insn->layout = layout_of(x, &decoded, operands, insn);
}

static void decode_x86_64(dwk_bytes code, uint32_t *mode, dwki_instruction *insn)
{
    (void)mode;
    if (!decode_pair(code, insn))
        decode(&(const flavour){true, 8, RSP, RBP}, code, insn);
}

/* Assemblers pad with `lea` and `mov` of a register to itself, and linkers with zeros. */
static void decode_i386(dwk_bytes code, uint32_t *mode, dwki_instruction *insn)
{
    (void)mode;
    decode(&(const flavour){false, 4, ESP, EBP}, code, insn);
    const dwki_effect *effect = &insn->effects[0];
    /* An `add` or `lea` of 0 may also be waiting for the linker. */
    bool is_move = code.data[0] == 0x89 || (code.data[0] == 0x8d && effect->target >= ESI);
    bool is_zeros = insn->size == 2 && code.data[0] == 0 && code.data[1] == 0;
    if (is_zeros ||
        (is_move && insn->effect_count == 1 && effect->kind == DWKI_COPY &&
         effect->sum.base == effect->target && effect->sum.scale == 0 && effect->sum.number == 0)) {
        insn->flow = DWKI_PADDING;
        insn->effect_count = 0;
    }
}

const dwki_machine dwki_i386 = {.arch = DWK_ARCH_X86,
                                .word_size = 4,
                                .register_count = EIP + 1,
                                .stack_pointer = ESP,
                                .frame_pointer = EBP,
                                .return_address = EIP,
                                .first_float = EIP + 1,
                                .pc_column = EIP,
                                .register_prefix = "%",
                                .gives_layouts = true,
                                .is_renumbered_in_mach_o = true,
                                .has_addends_in_code = true,
                                .has_callees_that_pop = true,
                                .keeps_rules_of_popped = true,
                                .decode = decode_i386};

const dwki_machine dwki_x86_64 = {.arch = DWK_ARCH_X86_64,
                                  .word_size = 8,
                                  .register_count = RETURN_COLUMN + 1,
                                  .stack_pointer = RSP,
                                  .frame_pointer = RBP,
                                  .return_address = RETURN_COLUMN,
                                  .red_zone = 128,
                                  .first_float = RETURN_COLUMN + 1,
                                  .pc_column = RETURN_COLUMN,
                                  .register_prefix = "%",
                                  .gives_layouts = true,
                                  .decode = decode_x86_64};
