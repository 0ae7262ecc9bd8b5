/* x86-64 instructions, through Zydis. */
#include "code/machine.h"

#include <Zydis/Zydis.h>

enum {
    RAX = 0,
    RBP = 6,
    RSP = 7,
    RETURN_COLUMN = 16
};

/* The tracked register that `reg` is all or part of. */
static unsigned enclosing(ZydisRegister reg)
{
    static const uint8_t columns[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    ZydisRegister full = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    return full >= ZYDIS_REGISTER_RAX && full <= ZYDIS_REGISTER_R15
               ? columns[full - ZYDIS_REGISTER_RAX]
               : DWKI_UNTRACKED;
}

static unsigned whole(ZydisRegister reg)
{
    return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64 ? enclosing(reg) : DWKI_UNTRACKED;
}

static unsigned whole_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? whole(operand->reg.value)
                                                        : DWKI_UNTRACKED;
}

/* The register that a memory operand is a constant distance from. */
static unsigned base_of(const ZydisDecodedOperand *operand)
{
    bool plain = operand->mem.index == ZYDIS_REGISTER_NONE &&
                 operand->mem.segment != ZYDIS_REGISTER_FS &&
                 operand->mem.segment != ZYDIS_REGISTER_GS;
    return plain ? whole(operand->mem.base) : DWKI_UNTRACKED;
}

static bool is_memory(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
}

static bool is_immediate(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

static void decode_writes(const ZydisDecodedInstruction *decoded,
                          const ZydisDecodedOperand *operands, dwki_instruction *insn)
{
    for (const ZydisDecodedOperand *o = operands; o < operands + decoded->operand_count; o++) {
        if (!(o->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        if (o->type == ZYDIS_OPERAND_TYPE_REGISTER)
            dwki_overwrite(insn, enclosing(o->reg.value));
        else if (is_memory(o) && o->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN)
            dwki_store(insn, DWKI_UNTRACKED, base_of(o), o->mem.disp.value, o->size / 8);
    }
}

static bool decode_move(const ZydisDecodedOperand *to, const ZydisDecodedOperand *from,
                        dwki_instruction *insn)
{
    unsigned target = whole_register(to);
    if (is_memory(to))
        dwki_store(insn, whole_register(from), base_of(to), to->mem.disp.value, to->size / 8);
    else if (is_immediate(from) && to->size == 32)
        dwki_copy(insn, enclosing(to->reg.value), DWKI_ZERO, (uint32_t)from->imm.value.u);
    else if (target == DWKI_UNTRACKED)
        return false;
    else if (is_immediate(from))
        dwki_copy(insn, target, DWKI_ZERO, from->imm.value.s);
    else if (is_memory(from))
        dwki_load(insn, target, base_of(from), from->mem.disp.value);
    else
        dwki_copy(insn, target, whole_register(from), 0);
    return true;
}

static bool decode_sum(bool subtract, const ZydisDecodedOperand *operands, dwki_instruction *insn)
{
    unsigned target = whole_register(&operands[0]);
    if (target == DWKI_UNTRACKED)
        return false;
    if (is_immediate(&operands[1]))
        dwki_copy(insn, target, target,
                  subtract ? -operands[1].imm.value.s : operands[1].imm.value.s);
    else
        dwki_combine(insn, subtract, target, target, whole_register(&operands[1]));
    return true;
}

static bool decode_exchange(const ZydisDecodedOperand *operands, dwki_instruction *insn)
{
    unsigned left = whole_register(&operands[0]), right = whole_register(&operands[1]);
    if (left == DWKI_UNTRACKED || right == DWKI_UNTRACKED)
        return false;
    dwki_copy(insn, DWKI_SCRATCH, left, 0);
    dwki_copy(insn, left, right, 0);
    dwki_copy(insn, right, DWKI_SCRATCH, 0);
    return true;
}

static void push(dwki_instruction *insn, unsigned value, unsigned size)
{
    dwki_store(insn, value, RSP, -(int64_t)size, size);
    dwki_copy(insn, RSP, RSP, -(int64_t)size);
}

static void pop(dwki_instruction *insn, unsigned target, unsigned size)
{
    dwki_copy(insn, RSP, RSP, size);
    dwki_load(insn, target, RSP, -(int64_t)size);
}

/* False if the instruction only overwrites its operands. */
static bool decode_effects(const ZydisDecodedInstruction *decoded,
                           const ZydisDecodedOperand *operands, dwki_instruction *insn)
{
    const ZydisDecodedOperand *first = &operands[0], *second = &operands[1];
    unsigned width = decoded->operand_width / 8;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_MOV: return decode_move(first, second, insn);
    case ZYDIS_MNEMONIC_ADD: return decode_sum(false, operands, insn);
    case ZYDIS_MNEMONIC_SUB: return decode_sum(true, operands, insn);
    case ZYDIS_MNEMONIC_XCHG: return decode_exchange(operands, insn);
    case ZYDIS_MNEMONIC_LEA:
        if (whole_register(first) == DWKI_UNTRACKED)
            return false;
        dwki_copy(insn, whole_register(first), base_of(second), second->mem.disp.value);
        return true;
    case ZYDIS_MNEMONIC_MOVQ: /* a register that is kept in a vector register is lost from sight */
    case ZYDIS_MNEMONIC_VMOVQ:
        if (whole_register(second) == DWKI_UNTRACKED)
            return whole_register(first) != DWKI_UNTRACKED && decode_move(first, second, insn);
        dwki_store(insn, whole_register(second), DWKI_UNTRACKED, 0, 8);
        return true;
    case ZYDIS_MNEMONIC_OR: /* `or $0, (%rsp)` is a stack probe or a fence */
        return is_memory(first) && is_immediate(second) && second->imm.value.u == 0;
    case ZYDIS_MNEMONIC_PUSH: push(insn, whole_register(first), width); return true;
    case ZYDIS_MNEMONIC_PUSHF:
    case ZYDIS_MNEMONIC_PUSHFQ: push(insn, DWKI_UNTRACKED, width); return true;
    case ZYDIS_MNEMONIC_POP: pop(insn, whole_register(first), width); return true;
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFQ: pop(insn, DWKI_UNTRACKED, width); return true;
    case ZYDIS_MNEMONIC_LEAVE:
        dwki_copy(insn, RSP, RBP, 0);
        pop(insn, RBP, 8);
        return true;
    case ZYDIS_MNEMONIC_ENTER:
        dwki_store(insn, RBP, RSP, -8, 8);
        dwki_copy(insn, RBP, RSP, -8);
        dwki_copy(insn, RSP, RBP, -(int64_t)(uint16_t)first->imm.value.u);
        return true;
    case ZYDIS_MNEMONIC_SYSCALL: dwki_overwrite(insn, RAX); return false;
    default: return false;
    }
}

static void set_flow(dwki_instruction *insn, dwki_flow flow, const ZydisDecodedInstruction *decoded)
{
    const struct ZydisDecodedInstructionRawImm_ *distance = &decoded->raw.imm[0];
    bool left_for_linker = distance->size == 32 && distance->value.s == 0;
    bool direct = distance->size != 0 && distance->is_relative && !left_for_linker;
    dwki_go(insn, flow, direct ? distance->value.s + decoded->length : 0);
}

/* False if the instruction goes on to the next as usual. */
static bool decode_flow(const ZydisDecodedInstruction *decoded, dwki_instruction *insn)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP: insn->flow = DWKI_PADDING; return true;
    case ZYDIS_MNEMONIC_CALL: set_flow(insn, DWKI_CALL, decoded); return true;
    case ZYDIS_MNEMONIC_JMP: set_flow(insn, DWKI_JUMP, decoded); return true;
    case ZYDIS_MNEMONIC_RET: insn->flow = DWKI_RETURN; return true;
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

static void decode(dwk_bytes code, dwki_instruction *insn)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data, code.size, &decoded, operands))) {
        insn->size = 1;
        insn->flow = DWKI_INVALID;
        return;
    }
    insn->size = decoded.length;
    if (!decode_flow(&decoded, insn) && !decode_effects(&decoded, operands, insn))
        decode_writes(&decoded, operands, insn);
}

const dwki_machine dwki_x86_64 = {.arch = DWK_ARCH_X86_64,
                                  .word_size = 8,
                                  .register_count = RETURN_COLUMN + 1,
                                  .stack_pointer = RSP,
                                  .frame_pointer = RBP,
                                  .return_address = RETURN_COLUMN,
                                  .red_zone = 128,
                                  .first_float = RETURN_COLUMN + 1,
                                  .decode = decode};
