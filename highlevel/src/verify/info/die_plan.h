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
    DWKI_KEY_LOCATION,
    DWKI_KEY_COUNT,
} dwki_key;

#define DWKI_MAX_STEPS 16

/* A rule to run on one attribute. */
typedef struct dwki_plan_step {
    uint16_t position; /* among the DIE's attributes */
    uint16_t rule;     /* its row in the table of rules */
} dwki_plan_step;

#define DWKI_PLAIN_MAX_POSITION 120

/* A value of up to 4 bytes: `(the bytes at position & mask) | constant`. */
typedef struct dwki_field {
    uint32_t mask;
    uint32_t constant;
    uint8_t position; /* past the DIE's code, and past its name if it starts with that */
    bool present;
    bool is_index; /* of a string, and not its offset */
} dwki_field;

/* A DIE is plain if its rules look at these fields alone, as in most types and members. */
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
    uint16_t first_location; /* the positions between which all expressions and their lists lie */
    uint16_t end_location;
    uint32_t die_rules; /* a bit for each rule on the whole DIE that applies */
    bool has_steps;     /* if not, every rule is tried on every attribute */
    uint8_t step_count;
    dwki_plan_step steps[DWKI_MAX_STEPS];
} dwki_die_plan;

#endif
