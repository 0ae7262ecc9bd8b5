/* Which checks a DIE gets. Both the fast path and the full one are planned from these tables, and a
 * DIE is decoded unless the fast path repeats each of its rules, so a new row always runs. */
#ifndef DWKI_VERIFY_RULES_H
#define DWKI_VERIFY_RULES_H

#include "sections/info/compiled_abbrev.h"
#include "verify/info/unit_state.h"

/* The test in plain_die.h or dies.c that does a rule's work on the fast path. */
typedef enum dwki_fast_test {
    DWKI_FAST_NONE,
    DWKI_FAST_STRING,
    DWKI_FAST_FILE,
    DWKI_FAST_TYPE,
    DWKI_FAST_SIBLING,
} dwki_fast_test;

typedef struct dwki_attribute_rule {
    dwk_attr_kind kind;
    uint32_t name; /* 0 for any */
    void (*check)(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr);
    /* Whether the abbreviation alone shows that the check has nothing to say. May be NULL. */
    bool (*is_settled)(const dwki_unit_state *s, const dwki_spec *spec, const dwk_attr *attr);
    dwki_fast_test fast;
    bool is_fallback; /* it applies only if no earlier row does */
} dwki_attribute_rule;

/* A rule for a whole DIE below the root. It runs once the DIE's ranges are known. */
typedef struct dwki_die_rule {
    bool (*applies)(const dwki_entry *entry); /* decided from the abbreviation */
    void (*check)(dwki_unit_state *s, const dwki_entry *entry);
    bool has_fast_test; /* in check_plain_die */
} dwki_die_rule;

/* Each ends with a row that has no check. */
extern const dwki_attribute_rule dwki_attribute_rules[];
extern const dwki_die_rule dwki_die_rules[];

/* The rule after `previous` that applies to an attribute of that kind, or NULL. Start from NULL. */
const dwki_attribute_rule *dwki_next_rule(const dwki_attribute_rule *previous, const dwk_attr *attr,
                                          dwk_attr_kind kind);

/* Checks the entry's shape, and sets its plan and kind. The plan is kept in `s->plans` if it can
 * be, and may otherwise be `own`. */
dwk_status dwki_plan_first_die(dwki_unit_state *s, dwki_entry *entry, uint64_t code,
                               dwki_die_plan *own, dwk_error *error);

#endif
