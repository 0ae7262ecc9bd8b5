/* Relocations of every format, reduced to one form: a field, and a number to set, add or take. */
#ifndef DWKI_OBJECT_RELOCATION_H
#define DWKI_OBJECT_RELOCATION_H

#include "internal.h"

typedef enum dwki_action {
    DWKI_UNKNOWN,
    DWKI_KEEP, /* the bytes are right as they are */
    DWKI_SET,
    DWKI_SET_LOW, /* the bits that fit, as the first of a pair that gives a difference does */
    DWKI_ADD,
    DWKI_SUBTRACT,
    DWKI_GOT_SLOT, /* points to a slot that the linker has yet to make, so the bytes are kept */
} dwki_action;

/* What a symbol's address is counted from. */
typedef enum dwki_base {
    DWKI_ABSOLUTE,
    DWKI_FROM_PLACE,
    DWKI_FROM_SECTION, /* the start of the symbol's own */
} dwki_base;

/* A field is that many whole bytes, or one of these. */
enum {
    DWKI_LOW_6_BITS = 9,
    DWKI_LOW_31_BITS, /* of 4 bytes, signed */
    DWKI_ULEB128,     /* of the length that it has already */
};

/* What one type of relocation does. */
typedef struct dwki_rule {
    uint16_t type;
    uint8_t action;
    uint8_t field;
    uint8_t base;
    bool adds_field; /* even where the record has an addend too */
    int32_t bias;
} dwki_rule;

#define DWKI_RULE_KEEP(type) {type, DWKI_KEEP, 0, DWKI_ABSOLUTE, false, 0}
#define DWKI_RULE_GOT_SLOT(type) {type, DWKI_GOT_SLOT, 0, DWKI_ABSOLUTE, false, 0}
#define DWKI_RULE_SET(type, field) {type, DWKI_SET, field, DWKI_ABSOLUTE, false, 0}
#define DWKI_RULE_SET_LOW(type, field) {type, DWKI_SET_LOW, field, DWKI_ABSOLUTE, false, 0}
#define DWKI_RULE_ADD(type, field) {type, DWKI_ADD, field, DWKI_ABSOLUTE, false, 0}
#define DWKI_RULE_SUBTRACT(type, field) {type, DWKI_SUBTRACT, field, DWKI_ABSOLUTE, false, 0}
#define DWKI_RULE_RELATIVE(type, field, bias) {type, DWKI_SET, field, DWKI_FROM_PLACE, false, bias}
#define DWKI_RULE_OFFSET(type, field, bias) {type, DWKI_SET, field, DWKI_FROM_SECTION, false, bias}
#define DWKI_RULE_IN_PLACE(type, field, base) {type, DWKI_SET, field, base, true, 0}

typedef struct dwki_relocation_rules {
    const dwki_rule *items;
    size_t count;
} dwki_relocation_rules;

#define DWKI_RULES(array) {array, DWKI_COUNT(array)}

/* Its action is DWKI_UNKNOWN if the type is not there. */
dwki_rule dwki_find_rule(dwki_relocation_rules rules, uint32_t type);

#define DWKI_NO_SYMBOL UINT64_MAX

struct dwki_relocation {
    uint64_t offset;
    uint32_t type;
    dwki_rule rule;
    uint64_t symbol; /* its index, not yet checked, or DWKI_NO_SYMBOL */
    int64_t addend;
    bool addend_in_place; /* the field holds it, or more of it */
};

/* Applies all that it can to the section's bytes, and gives the first failure. The symbols have
 * been read. */
dwk_status dwki_relocate(const dwk_object *object, const dwki_object_section *section,
                         uint8_t *data, dwk_error *error);

/* The section's bytes before relocation, for the caller to release. */
dwk_status dwki_copy_section(const dwk_object *object, const dwki_object_section *section,
                             uint8_t **data, dwk_error *error);

#endif
