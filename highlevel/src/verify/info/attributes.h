/* The checks of one attribute's value. rules.c says which attributes each is for. */
#ifndef DWKI_VERIFY_ATTRIBUTES_H
#define DWKI_VERIFY_ATTRIBUTES_H

#include "verify/info/unit_state.h"

void dwki_check_file_index(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr);
void dwki_check_line_or_column(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr);
void dwki_check_alignment(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr);
void dwki_check_code(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr);
void dwki_check_object_index(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr);
void dwki_check_string_tail(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr);
void dwki_check_string(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr);
void dwki_check_address(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr);
void dwki_check_sequence_offset(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr);
void dwki_check_table_offset(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr);
void dwki_check_table_base(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr);
void dwki_check_reference(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr);
void dwki_check_type_reference(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr);
void dwki_note_sibling(dwki_unit_state *s, const dwki_entry *entry, const dwk_attr *attr);

/* Whether the DIE has an attribute twice, and the check that the two values agree. */
bool dwki_repeats_attribute(const dwki_entry *entry);
void dwki_check_repeats(dwki_unit_state *s, const dwki_entry *entry);

/* Whether dwki_check_code accepts the attribute. */
bool dwki_is_known_code(const dwk_attr *attr);

/* Reports a failure to follow an attribute, unless its cause is reported elsewhere. */
void dwki_report_attribute(dwki_unit_state *s, dwki_check check, const dwk_attr *attr,
                           const dwk_error *error);

#endif
