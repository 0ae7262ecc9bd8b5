/* What is known of the value of a register, or of an address. */
#ifndef DWKI_CODE_VALUE_H
#define DWKI_CODE_VALUE_H

#include "code/machine.h"

#include <dwki/mem.h>

typedef enum dwki_value_kind {
    DWKI_UNKNOWN,  /* could be anything, so it contradicts no rule */
    DWKI_OTHER,    /* computed by the function: neither of the last two below */
    DWKI_CONSTANT, /* `number` */
    DWKI_STACK,    /* CFA + `number` */
    DWKI_CALLERS,  /* what register `number` held in the caller */
} dwki_value_kind;

/* A value of the first two kinds gets a name when something is stored relative to it, as after the
 * stack is realigned. It then stands for what was named, plus `number`. Named values, constants
 * and stack addresses may also have a multiple of `index` added: the vector length, or a name. */
typedef struct dwki_value {
    uint16_t kind;
    int16_t scale;
    int32_t number;
    uint32_t name;  /* or 0 */
    uint32_t index; /* 0 if `scale` is */
} dwki_value;

/* What a name stands for, at the address or stack offset that makes it unique. */
typedef enum dwki_naming {
    DWKI_NAME_VECTOR_LENGTH = 1,
    DWKI_NAME_STACK_POINTER, /* after an instruction */
    DWKI_NAME_MERGED,        /* the stack pointer on entry to a block */
    DWKI_NAME_ALIGNED,       /* a stack address, rounded down */
    DWKI_NAME_STORE_BASE,
    DWKI_NAME_STORE_INDEX,
    DWKI_NAME_TRUSTED, /* plus a register: one that a rule is based on */
} dwki_naming;

enum {
    DWKI_NAMING_BITS = 7
};

static inline uint32_t dwki_name(unsigned naming, uint64_t where)
{
    return (uint32_t)(where << DWKI_NAMING_BITS) | naming;
}

static inline unsigned dwki_naming_of(uint32_t name)
{
    return name & ((1u << DWKI_NAMING_BITS) - 1);
}

static inline dwki_value dwki_value_of(dwki_value_kind kind, int64_t number)
{
    if (number != (int32_t)number)
        return (dwki_value){.kind = DWKI_UNKNOWN};
    return (dwki_value){.kind = (uint16_t)kind, .number = (int32_t)number};
}

/* A bare DWKI_OTHER, or else DWKI_UNKNOWN. Copying one is quicker than building it, with narrow
 * stores that stall the next wide load. */
static inline const dwki_value *dwki_vague(bool is_computed)
{
    static const dwki_value values[] = {{.kind = DWKI_UNKNOWN}, {.kind = DWKI_OTHER}};
    return &values[is_computed];
}

static inline bool dwki_same_value(dwki_value left, dwki_value right)
{
    return memcmp(&left, &right, sizeof left) == 0;
}

static inline bool dwki_value_is(dwki_value value, dwki_value_kind kind, int64_t number)
{
    return value.kind == kind && value.number == number && value.scale == 0;
}

/* Whether slots can be kept relative to it. */
static inline bool dwki_is_address(dwki_value value)
{
    return value.kind == DWKI_STACK || value.name != 0;
}

/* Whether two addresses count from the same place. */
static inline bool dwki_same_base(dwki_value left, dwki_value right)
{
    return dwki_is_address(left) && left.kind == right.kind && left.name == right.name;
}

/* Whether they are also a known number of bytes apart. */
static inline bool dwki_fixed_distance(dwki_value left, dwki_value right)
{
    return dwki_same_base(left, right) && left.scale == right.scale && left.index == right.index;
}

/* Whether a sum with it is followed. */
static inline bool dwki_is_linear(dwki_value value)
{
    return value.kind == DWKI_CONSTANT || dwki_is_address(value);
}

static inline dwki_value dwki_value_plus(dwki_value value, int64_t addend)
{
    if (addend == 0)
        return value;
    if (!dwki_is_linear(value))
        return *dwki_vague(value.kind != DWKI_UNKNOWN);
    int64_t number = value.number + addend;
    value.number = (int32_t)number;
    return number == value.number ? value : dwki_value_of(DWKI_UNKNOWN, 0);
}

/* `left + right * scale`. With `for_address`, `right` may be a name. */
dwki_value dwki_value_add(dwki_value left, dwki_value right, int64_t scale, bool for_address);

dwki_value dwki_value_multiply(dwki_value left, dwki_value right);

/* With its low `bits` cleared. */
dwki_value dwki_value_align(dwki_value value, unsigned bits);

#endif
