/* Instructions of any target, reduced to their control flow and their effects on registers.
 *
 * To add a machine: write NAME.c with a decoder and a dwki_machine, and list it in machines.c. A
 * decoder gives DWKI_INVALID for what it does not know, and never takes it for something else. */
#ifndef DWKI_CODE_MACHINE_H
#define DWKI_CODE_MACHINE_H

#include <dwarf/highlevel/context.h>
#include <dwarf/lowlevel/arch.h>
#include <dwki/fail.h>

/* Registers are numbered densely: the integer ones as in DWARF, then the floating-point and vector
 * ones that a callee may have to save. */
enum {
    DWKI_MAX_REGISTERS = 60,
    DWKI_SCRATCH = DWKI_MAX_REGISTERS - 1, /* for effects that take two steps */
    DWKI_VECTOR_LENGTH = 0xfd,             /* reads as VG or vlenb */
    DWKI_ZERO = 0xfe,                      /* reads as 0, and ignores writes */
    DWKI_UNTRACKED = 0xff,                 /* reads as some value, and ignores writes */
};

/* `base + index * scale + number`. With a scale of 0 there is no index. */
typedef struct dwki_sum {
    uint8_t base;
    uint8_t index;
    int32_t scale;
    int32_t number;
} dwki_sum;

typedef enum dwki_effect_kind {
    DWKI_COPY,       /* target = sum */
    DWKI_NARROW,     /* target = sum, cut to less than a word */
    DWKI_MULTIPLY,   /* target = base * index */
    DWKI_ALIGN,      /* target = base, with its low `number` bits cleared */
    DWKI_INSERT,     /* 16 bits of target, from bit `size`, = number */
    DWKI_LOAD,       /* target = all that a register holds, from memory at sum */
    DWKI_STORE,      /* `size` bytes at sum = `stored` */
    DWKI_LOAD_LIST,  /* the instruction's `list`, lowest first, from sum and up by `size` */
    DWKI_STORE_LIST, /* likewise. A size of 0 stands for the vector length */
    DWKI_FORGET,     /* target may or may not change */
    DWKI_SIGN,       /* the return address is now signed with key `number`, or for 0 is plain */
} dwki_effect_kind;

typedef struct dwki_effect {
    uint8_t kind;
    uint8_t target;
    uint8_t stored;
    uint8_t size;
    dwki_sum sum;
} dwki_effect;

/* Those up to DWKI_BRANCH may go on to the next instruction. */
typedef enum dwki_flow {
    DWKI_NEXT,
    DWKI_PADDING, /* does nothing, and may only be there for alignment */
    DWKI_CALL,
    DWKI_HELPER_CALL,    /* follows no calling convention, so it may do anything to the frame */
    DWKI_RETURN_OR_NEXT, /* its effects happen only if it returns */
    DWKI_BRANCH,         /* to the target or to the next instruction */
    DWKI_JUMP,
    DWKI_RETURN,
    DWKI_TRAP,
    DWKI_INVALID, /* not understood, and so of unknown size */
} dwki_flow;

typedef enum dwki_key_field {
    DWKI_NO_FIELD,
    DWKI_FIELD_DISTANCE, /* from the instruction's end to its `target` */
    DWKI_FIELD_NUMBER,   /* of its first effect's sum */
} dwki_key_field;

/* Which bytes of an instruction matter, so that code/memo.h can know it again: its key, and then
 * any field, which is signed and little-endian. All zeros if it is to be decoded every time. */
typedef struct dwki_key_layout {
    uint8_t opcode_size; /* the bytes that nearly always decide the other sizes */
    uint8_t key_size;
    uint8_t field;
    uint8_t field_size; /* 1 or 4 */
} dwki_key_layout;

typedef struct dwki_instruction {
    uint64_t address;
    uint64_t target;      /* of control, or with `names_data` of an operand */
    uint64_t overwritten; /* a bit for each register that gets a new value, after the effects */
    uint64_t list;        /* the registers of a DWKI_LOAD_LIST or DWKI_STORE_LIST */
    dwki_effect effects[3];
    /* Bit N is set if assembly may have a label N bytes into it: after a prefix that is written as
     * an instruction, or between two that are decoded as one. */
    uint16_t seams;
    uint16_t popped;   /* of a return: the bytes of arguments that it takes off the stack */
    uint8_t condition; /* 0 if it always runs. Otherwise the same for those that test the same */
    uint8_t effect_count;
    uint8_t size;
    uint8_t flow;
    bool has_target; /* not if it is indirect, or left for the linker to fill in */
    bool is_indirect;
    bool names_data; /* it reads `target`, or takes its address: a table or a literal */
    dwki_key_layout layout;
} dwki_instruction;

typedef struct dwki_machine {
    dwk_arch arch;
    uint8_t word_size;
    uint8_t register_count;
    uint8_t stack_pointer;
    uint8_t frame_pointer;
    uint8_t return_address; /* the link register, or on x86 the column that stands for it */
    uint8_t red_zone;       /* how far below the stack pointer memory is safe from signals */
    /* The least steps down and up that a compiler may follow with another, for want of a longer
     * one, and describe only their sum. Or 0. */
    int16_t split_steps[2];
    uint8_t first_float;
    const uint8_t *float_columns; /* the DWARF numbers of the registers from `first_float` on */
    uint16_t first_pair_column;   /* if not 0, those from here on are each two of the same */
    uint32_t hard_float_flags; /* if not 0, a callee saves them only if the file has one of these */
    uint64_t saved_on_request; /* callee-saved only in a function that has rules for them */
    uint32_t pc_column;        /* as an expression names it, or 0 */
    uint32_t vector_length_column; /* likewise */
    const char *register_prefix;   /* in a `.cfi_` directive, or NULL */

    bool gives_layouts; /* of instructions, which are under 16 bytes and have no mode */
    bool is_little_endian_only;
    bool is_renumbered_in_mach_o; /* by its unwind rules, so such files are refused */
    bool has_addends_in_code;     /* so an unlinked branch may seem to lead anywhere */
    bool has_callees_that_pop;    /* their arguments, as a matter of course */
    bool keeps_rules_of_popped;   /* clang does, though no red zone guards their slots */
    bool has_literal_pools;       /* which only mapping symbols tell from code for certain */
    bool jumps_far_by_calls;      /* inside a function, where no jump reaches */
    bool saves_only_to_return;    /* GCC saves no registers in a function that never does */

    /* A mode is whatever decides between two meanings of the same bytes. It is 0 unless these two,
     * which may be NULL, say otherwise: for a file, from its section of build attributes, and from
     * a mapping symbol on, given the name after its `$`. */
    const char *attributes_section;
    uint32_t (*mode_of_attributes)(dwk_bytes attributes);
    uint32_t (*mode_of_symbol)(const char *name, uint32_t file_mode);

    /* Where no mapping symbol says, the mode of a function at an even address and at an odd one. A
     * machine that has these can decode nothing in mode 0. */
    uint32_t modes_by_address[2];

    /* Fills in a zeroed instruction whose address is set. `code` is not empty. A change to `*mode`
     * holds for the next instruction. */
    void (*decode)(dwk_bytes code, uint32_t *mode, dwki_instruction *insn);
} dwki_machine;

extern const dwki_machine dwki_x86_64, dwki_i386, dwki_aarch64, dwki_arm, dwki_riscv64,
    dwki_riscv32;

/* NULL if the target has no decoder. */
const dwki_machine *dwki_machine_for(const dwk_target *target);

static inline uint64_t dwki_register_bit(unsigned reg)
{
    return reg < DWKI_MAX_REGISTERS ? (uint64_t)1 << reg : 0;
}

/* The lowest of a set of registers, which is not empty. */
static inline unsigned dwki_first_register(uint64_t registers)
{
    return (unsigned)__builtin_ctzll(registers);
}

static inline uint32_t dwki_register_column(const dwki_machine *machine, unsigned reg)
{
    if (reg == DWKI_VECTOR_LENGTH)
        return machine->vector_length_column;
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

/* The registers that an instruction may write, but for what a callee does. */
static inline uint64_t dwki_written_registers(const dwki_instruction *insn)
{
    uint64_t written = insn->overwritten;
    for (const dwki_effect *e = insn->effects; e < insn->effects + insn->effect_count; e++)
        written |= e->kind == DWKI_LOAD_LIST ? insn->list : dwki_register_bit(e->target);
    return written & ~dwki_register_bit(DWKI_SCRATCH);
}

/* Whether a place `offset` bytes from an instruction's start is inside it, and no seam. */
static inline bool dwki_splits(uint64_t offset, unsigned size, unsigned seams)
{
    return offset > 0 && offset < size && !(seams >> offset & 1);
}

/* What an instruction adds to `reg`, if that is all that it does. Otherwise 0. */
static inline int32_t dwki_adjustment(const dwki_instruction *insn, unsigned reg)
{
    const dwki_effect *effect = &insn->effects[0];
    bool adjusts = insn->effect_count == 1 && effect->kind == DWKI_COPY && effect->target == reg &&
                   effect->sum.base == reg && effect->sum.scale == 0;
    return adjusts ? effect->sum.number : 0;
}

#endif
