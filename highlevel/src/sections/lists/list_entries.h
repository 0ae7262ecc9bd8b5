/* What list_entries.c, which decodes lists, shares with lists.c, which finds and filters them. */
#ifndef DWKI_SECTIONS_LIST_ENTRIES_H
#define DWKI_SECTIONS_LIST_ENTRIES_H

#include <dwarf/highlevel/lists.h>

/* A cursor's `layout_`. */
enum {
    DWKI_LIST_DONE = 0,
    DWKI_LIST_ONE_RANGE,      /* `range_` */
    DWKI_LIST_ONE_EXPRESSION, /* from `offset_` to `end_` */
    DWKI_LIST_VIEWS,          /* from `offset_` to `end_` */
    DWKI_LIST_RANGES,
    DWKI_LIST_RNGLISTS,
    DWKI_LIST_LOC,
    DWKI_LIST_LOCLISTS,
    DWKI_LIST_GNU_LOC, /* split DWARF 4 */
};

/* A cursor's `flags_`. */
enum {
    DWKI_LIST_BASE_SET = 1,   /* by an entry, or already taken from the unit */
    DWKI_LIST_BASE_KNOWN = 2, /* `base_` is valid */
    DWKI_LIST_SIZE_KNOWN = 4, /* the table's own address size is in `encoding_` */
    DWKI_LIST_STRICT = 8,     /* an address that cannot be resolved is a failure */
};

#endif
