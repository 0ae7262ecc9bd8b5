/* What follows from a DIE's abbreviation for the checks of its values. */
#ifndef DWKI_VERIFY_DIE_PLAN_H
#define DWKI_VERIFY_DIE_PLAN_H

#include <dwki/fail.h>

/* The attributes that checks across a DIE ask for. */
typedef enum dwki_key {
    DWKI_KEY_NONE,
    DWKI_KEY_TYPE,
    DWKI_KEY_LOW_PC,
    DWKI_KEY_HIGH_PC,
    DWKI_KEY_RANGES,
    DWKI_KEY_BYTE_SIZE,
    DWKI_KEY_BIT_SIZE,
    DWKI_KEY_MEMBER_LOCATION,
    DWKI_KEY_DATA_BIT_OFFSET,
    DWKI_KEY_FRAME_BASE,
    DWKI_KEY_CALL_PC,
    DWKI_KEY_COUNT,
} dwki_key;

/* Positions among a DIE's attributes. It holds all that are past 63, once it holds one of them. */
typedef struct dwki_attr_set {
    uint64_t low;
    bool high;
} dwki_attr_set;

static inline void dwki_attr_set_add(dwki_attr_set *set, size_t position)
{
    if (position < 64)
        set->low |= (uint64_t)1 << position;
    else
        set->high = true;
}

/* The set's first position from `position` up, or else SIZE_MAX. */
static inline size_t dwki_attr_set_next(const dwki_attr_set *set, size_t position)
{
    uint64_t rest = position < 64 ? set->low >> position : 0;
    if (rest != 0)
        return position + (size_t)__builtin_ctzll(rest);
    return !set->high ? SIZE_MAX : position < 64 ? 64 : position;
}

#define DWKI_PLAIN_MAX_POSITION 120

/* A value of up to 4 bytes: `(the bytes at position & mask) | constant`. */
typedef struct dwki_field {
    uint32_t mask;
    uint32_t constant;
    uint8_t position; /* past the DIE's code, and past its name if it starts with that */
    bool present;
    bool is_index; /* of a string, and not its offset */
} dwki_field;

/* Most DIEs are types, members and declarations, in which nothing but these can be at fault. */
typedef struct dwki_plain_die {
    bool starts_with_name; /* as DW_FORM_string */
    dwki_field strings[2];
    dwki_field file;
    dwki_field type;
    dwki_field sibling;
    dwki_field member_location;
    dwki_field byte_size;
} dwki_plain_die;

typedef struct dwki_die_plan {
    const struct dwki_abbrev *abbrev;
    uint32_t tag;
    uint32_t kind;
    uint32_t parent_kinds; /* those that may own it */
    bool has_children;
    bool is_plain;
    dwki_plain_die plain;
    uint16_t keys[DWKI_KEY_COUNT]; /* positions among the attributes from 1, or 0 */
    dwki_attr_set values;          /* those that dwki_check_attributes can find fault with */
    dwki_attr_set locations;       /* expressions, and lists of them */
} dwki_die_plan;

#endif
