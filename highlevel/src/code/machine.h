/* Instructions of any target, reduced to their control flow and their effects on registers. */
#ifndef DWKI_CODE_MACHINE_H
#define DWKI_CODE_MACHINE_H

#include <dwarf/lowlevel/arch.h>
#include <dwki/fail.h>

/* Registers are numbered densely: the integer ones as in DWARF, then the callee-saved
 * floating-point ones. */
enum {
    DWKI_MAX_REGISTERS = 45,
    DWKI_SCRATCH = DWKI_MAX_REGISTERS - 1, /* for effects that take two steps */
    DWKI_ZERO = 0xfe,                      /* reads as 0, and ignores writes */
    DWKI_UNTRACKED = 0xff,                 /* reads as some value, and ignores writes */
};

typedef enum dwki_effect_kind {
    DWKI_COPY,     /* target = source + number */
    DWKI_ADD,      /* target = source + second */
    DWKI_SUBTRACT, /* target = source - second */
    DWKI_SHIFT,    /* target = source << number */
    DWKI_INSERT,   /* 16 bits of target, from bit `size`, = number */
    DWKI_LOAD,     /* target = 8 bytes at source + number */
    DWKI_STORE,    /* `size` bytes at source + number = second */
    DWKI_FORGET,   /* target may or may not change */
} dwki_effect_kind;

typedef struct dwki_effect {
    uint8_t kind;
    uint8_t target;
    uint8_t source;
    uint8_t second;
    uint16_t size;
    int32_t number;
} dwki_effect;

/* Those up to DWKI_BRANCH may go on to the next instruction. */
typedef enum dwki_flow {
    DWKI_NEXT,
    DWKI_PADDING, /* does nothing, and may only be there for alignment */
    DWKI_CALL,
    DWKI_HELPER_CALL, /* follows no calling convention, so it may do anything to the frame */
    DWKI_BRANCH,      /* to the target or to the next instruction */
    DWKI_JUMP,
    DWKI_RETURN,
    DWKI_TRAP,
    DWKI_INVALID,
} dwki_flow;

typedef struct dwki_instruction {
    uint64_t address;
    uint64_t target;
    uint64_t overwritten; /* a bit for each register that gets a new value, after the effects */
    dwki_effect effects[3];
    uint8_t effect_count;
    uint8_t size;
    uint8_t flow;
    bool has_target; /* not if it is indirect, or left for the linker to fill in */
} dwki_instruction;

typedef struct dwki_machine {
    dwk_arch arch;
    uint8_t word_size;
    uint8_t register_count;
    uint8_t stack_pointer;
    uint8_t frame_pointer;
    uint8_t return_address; /* the link register, or on x86-64 the column that stands for it */
    uint8_t red_zone;       /* how far below the stack pointer memory is safe from signals */
    /* The largest steps down and up that one instruction moves the stack pointer by, if clang
     * follows such a step with another and describes only their sum. */
    int16_t split_steps[2];
    uint8_t first_float;
    const uint8_t *float_columns; /* the DWARF numbers of the registers from `first_float` on */
    /* Fills in a zeroed instruction whose address is set. `code` is not empty. */
    void (*decode)(dwk_bytes code, dwki_instruction *insn);
} dwki_machine;

extern const dwki_machine dwki_x86_64, dwki_aarch64, dwki_riscv64;

/* NULL if the target has no decoder. */
const dwki_machine *dwki_machine_for(dwk_arch arch, unsigned address_size);

static inline uint64_t dwki_register_bit(unsigned reg)
{
    return reg < DWKI_MAX_REGISTERS ? (uint64_t)1 << reg : 0;
}

static inline uint32_t dwki_register_column(const dwki_machine *machine, unsigned reg)
{
    return reg < machine->first_float ? reg : machine->float_columns[reg - machine->first_float];
}

static inline uint8_t dwki_column_register(const dwki_machine *machine, uint64_t column)
{
    if (column < machine->first_float)
        return (uint8_t)column;
    for (uint8_t reg = machine->first_float; reg < machine->register_count; reg++)
        if (dwki_register_column(machine, reg) == column)
            return reg;
    return DWKI_UNTRACKED;
}

static inline bool dwki_writes_register(const dwki_instruction *insn, unsigned reg)
{
    for (unsigned i = 0; i < insn->effect_count; i++)
        if (insn->effects[i].target == reg)
            return true;
    return insn->overwritten & dwki_register_bit(reg);
}

/* What the decoders build instructions with. */

static inline void dwki_overwrite(dwki_instruction *insn, unsigned reg)
{
    insn->overwritten |= dwki_register_bit(reg);
}

static inline void dwki_add_effect(dwki_instruction *insn, dwki_effect_kind kind, unsigned target,
                                   unsigned source, unsigned second, int64_t number, unsigned size)
{
    if (number == (int32_t)number && insn->effect_count < DWKI_COUNT(insn->effects))
        insn->effects[insn->effect_count++] =
            (dwki_effect){(uint8_t)kind,   (uint8_t)target, (uint8_t)source,
                          (uint8_t)second, (uint16_t)size,  (int32_t)number};
    else
        dwki_overwrite(insn, target);
}

static inline void dwki_copy(dwki_instruction *insn, unsigned target, unsigned source,
                             int64_t addend)
{
    dwki_add_effect(insn, DWKI_COPY, target, source, DWKI_UNTRACKED, addend, 0);
}

static inline void dwki_combine(dwki_instruction *insn, bool subtract, unsigned target,
                                unsigned left, unsigned right)
{
    dwki_add_effect(insn, subtract ? DWKI_SUBTRACT : DWKI_ADD, target, left, right, 0, 0);
}

static inline void dwki_load(dwki_instruction *insn, unsigned target, unsigned base, int64_t offset)
{
    dwki_add_effect(insn, DWKI_LOAD, target, base, DWKI_UNTRACKED, offset, 8);
}

static inline void dwki_store(dwki_instruction *insn, unsigned value, unsigned base, int64_t offset,
                              unsigned size)
{
    dwki_add_effect(insn, DWKI_STORE, DWKI_UNTRACKED, base, size >= 8 ? value : DWKI_UNTRACKED,
                    offset, size);
}

static inline void dwki_forget(dwki_instruction *insn, unsigned reg)
{
    dwki_add_effect(insn, DWKI_FORGET, reg, DWKI_UNTRACKED, DWKI_UNTRACKED, 0, 0);
}

/* A distance of zero is what an unlinked object holds in place of a target. */
static inline void dwki_go(dwki_instruction *insn, dwki_flow flow, int64_t distance)
{
    insn->flow = (uint8_t)flow;
    insn->target = insn->address + (uint64_t)distance;
    insn->has_target = distance != 0;
}

/* Bits `high` down to `low` of an instruction word. */
static inline uint32_t dwki_bits(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((2u << (high - low)) - 1);
}

static inline int64_t dwki_sign_extend(uint32_t value, unsigned width)
{
    int64_t sign = (int64_t)1 << (width - 1);
    return ((int64_t)value ^ sign) - sign;
}

#endif
