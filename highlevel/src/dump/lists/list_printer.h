/* Printing expressions and lists, in a DIE or in their own section. */
#ifndef DWKI_DUMP_LIST_PRINTER_H
#define DWKI_DUMP_LIST_PRINTER_H

#include "dump/dumper.h"

#include <dwarf/highlevel/lists.h>

/* The text of a short expression. Most are a register or a stack slot, and come again and again. */
typedef struct dwki_known_expression {
    const dwk_unit *unit;
    uint64_t key; /* its size and its bytes */
    size_t size;
    char text[DWKI_SHORT_TEXT];
} dwki_known_expression;

enum {
    DWKI_KNOWN_EXPRESSION_BITS = 9
};

/* Bounds a list that a DIE leads to, and that others may share. */
typedef struct dwki_list_meter {
    uint64_t free_until;  /* the offset up to which the unit's own allowance goes */
    dwki_sharing *shared; /* what the rest is counted against, once that is reached */
} dwki_list_meter;

typedef struct dwki_list_style {
    dwk_encoding encoding;
    const dwk_unit *unit;         /* NULL if the list was not reached from a DIE */
    size_t column;                /* where each entry starts */
    bool shows_stored;            /* show every entry as it is stored, before what it means */
    dwki_known_expression *known; /* NULL, or 1 << DWKI_KNOWN_EXPRESSION_BITS of them */
    dwki_list_meter *meter;       /* or NULL */
} dwki_list_style;

/* Starts to count against the whole dump. False, with a report, if that is past its limit. */
bool dwki_list_meter_overdraw(dwki_dumper *dumper, const dwk_list_iter *list, uint64_t offset,
                              dwki_list_meter *meter);

/* Whether the list's entry at `offset` may be printed. */
static inline bool dwki_list_goes_on(dwki_dumper *dumper, const dwk_list_iter *list,
                                     uint64_t offset, const dwki_list_style *style)
{
    return DWKI_LIKELY(!style->meter || offset <= style->meter->free_until) ||
           dwki_list_meter_overdraw(dumper, list, offset, style->meter);
}

/* `expression` lies in `section`. The style's `unit` names base types. */
void dwki_dump_expression(dwki_dumper *dumper, const dwk_section *section, dwk_bytes expression,
                          const dwki_list_style *style);

/* Each writes a newline before every entry, and none at the end. False if the list broke off. */
bool dwki_dump_locations(dwki_dumper *dumper, dwk_list_iter *list, const dwki_list_style *style);
bool dwki_dump_range_list(dwki_dumper *dumper, dwk_list_iter *list, const dwki_list_style *style);

/* Reports an entry of a unit's list whose address cannot be read. */
void dwki_dump_unresolved(dwki_dumper *dumper, const dwk_list_iter *list,
                          const dwk_list_entry *entry, const dwk_unit *unit);

/* tables.c: reads and writes the version 5 header at `offset`, with the offsets of its lists. As
 * with dwk_table_header_read, `table->end_offset` says where to go on. */
bool dwki_dump_table_header(dwki_dumper *dumper, const dwk_section *section, uint64_t offset,
                            const char *title, dwk_table_header *table);

#endif
