/* What the decoders of ARM's two instruction sets share (Arm Architecture Reference Manual, ARMv7-A
 * and ARMv7-R edition, chapters A5 to A7; Armv8-M Architecture Reference Manual, part C). */
#ifndef DWKI_CODE_ARM_H
#define DWKI_CODE_ARM_H

#include "code/decoder.h"

/* Of the floating-point registers, s16 to s31 are followed. They are the halves of d8 to d15. */
enum {
    DWKI_ARM_SP = 13,
    DWKI_ARM_LR = 14,
    DWKI_ARM_PC = 15,
    DWKI_ARM_S16 = 16,
    DWKI_ARM_REGISTER_COUNT = 32,
    DWKI_ARM_ALWAYS = 14, /* a condition */
};

/* One instruction on its way through a decoder. */
typedef struct dwki_arm_decoding {
    dwki_instruction *insn;
    dwk_bytes code;     /* from the instruction on */
    uint64_t pc;        /* as a literal's address counts from it */
    unsigned condition; /* as encoded */
    unsigned it_block;  /* set by an IT instruction to its low byte */
} dwki_arm_decoding;

/* `reg * scale + number`. An immediate has DWKI_ZERO, and what is not followed DWKI_UNTRACKED. */
typedef struct dwki_arm_operand {
    unsigned reg;
    int64_t scale;
    int64_t number;
} dwki_arm_operand;

static inline dwki_arm_operand dwki_arm_immediate(uint32_t value)
{
    return (dwki_arm_operand){DWKI_ZERO, 0, dwki_sign_extend(value, 32)};
}

/* A shift of `type` 0 is to the left. */
static inline dwki_arm_operand dwki_arm_shifted(unsigned reg, unsigned type, unsigned amount)
{
    bool is_followed = type == 0 && amount < 31 && reg != DWKI_ARM_PC;
    return (dwki_arm_operand){is_followed ? reg : DWKI_UNTRACKED, is_followed ? 1 << amount : 1, 0};
}

static inline dwki_arm_operand dwki_arm_signed(dwki_arm_operand operand, bool is_added)
{
    return is_added ? operand : (dwki_arm_operand){operand.reg, -operand.scale, -operand.number};
}

static inline uint32_t dwki_arm_rotate(uint32_t value, unsigned amount)
{
    return value >> amount | value << ((32 - amount) & 31);
}

static inline bool dwki_arm_bit(uint32_t word, unsigned position)
{
    return word >> position & 1;
}

/* The register whose number is in the four bits from `low`. */
static inline unsigned dwki_arm_register(uint32_t word, unsigned low)
{
    return word >> low & 15;
}

typedef enum dwki_arm_operation {
    DWKI_ARM_OTHER, /* writes its target */
    DWKI_ARM_COMPARE,
    DWKI_ARM_AND,
    DWKI_ARM_BIC,
    DWKI_ARM_ADD,
    DWKI_ARM_SUB,
    DWKI_ARM_RSB,
    DWKI_ARM_MOV,
    DWKI_ARM_MVN,
} dwki_arm_operation;

/* effects.c. With pc for a target, each of these three is a jump or a return. */
void dwki_arm_compute(dwki_arm_decoding *d, dwki_arm_operation operation, unsigned target,
                      unsigned first, dwki_arm_operand second);

/* A load or store of one register, or with a size of 8 of two. */
typedef struct dwki_arm_access {
    bool is_load;
    unsigned size;
    unsigned reg, second_reg;
    unsigned base;
    dwki_arm_operand offset;
    bool is_post_indexed;
    bool writes_back; /* as one that is post-indexed always does */
} dwki_arm_access;

void dwki_arm_transfer(dwki_arm_decoding *d, dwki_arm_access access);

/* Takes a load or store multiple as ARM state encodes it. */
void dwki_arm_transfer_list(dwki_arm_decoding *d, uint32_t word);

/* `movt`. */
void dwki_arm_set_top(dwki_arm_decoding *d, unsigned target, uint32_t half);

/* `bx`, or with `links`, `blx`. */
void dwki_arm_exchange(dwki_arm_decoding *d, unsigned reg, bool links);

/* vfp.c. Both states encode these alike, but for the top byte of the last two. */
void dwki_arm_decode_coprocessor(dwki_arm_decoding *d, uint32_t word);
void dwki_arm_decode_vector_arithmetic(dwki_arm_decoding *d, uint32_t word);
void dwki_arm_decode_vector_memory(dwki_arm_decoding *d, uint32_t word);

/* a32.c and thumb.c. A wide Thumb instruction has its first half on top. */
void dwki_arm_decode_a32(dwki_arm_decoding *d, uint32_t word);
void dwki_arm_decode_narrow(dwki_arm_decoding *d, uint32_t half);
void dwki_arm_decode_wide(dwki_arm_decoding *d, uint32_t word);

#endif
