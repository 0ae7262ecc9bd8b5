/* Range lists, location lists, and the tables that hold them, addresses and string offsets
 * (DWARF 5, 2.6.2, 2.17 and 7.26 to 7.29). The first half hides versions and encodings; the
 * second shows entries as they are stored. */
#ifndef DWK_HIGHLEVEL_LISTS_H
#define DWK_HIGHLEVEL_LISTS_H

#include <dwarf/highlevel/attr.h>

DWK_BEGIN_DECLS

/* A cursor over one list. One that fails stays failed. */
typedef struct dwk_list_iter {
    const dwk_unit *unit_;
    const dwk_section *section_;
    uint64_t offset_;
    uint64_t end_;
    uint64_t base_;
    dwk_range range_;
    dwk_encoding encoding_;
    uint32_t flags_;
    uint32_t layout_;
    uint64_t reserved_[3];
} dwk_list_iter;

/* Starts on the addresses of a DIE, whether it has DW_AT_low_pc and DW_AT_high_pc or a list. A
 * split unit's root has its skeleton's. A DIE with neither has an empty list. */
DWK_API dwk_status dwk_die_ranges(const dwk_die *die, dwk_list_iter *iter, dwk_error *error);

/* The next range, or DWK_END. Ranges that are empty, inverted or at the tombstones -1 and -2 are
 * passed over; dwk_context_is_live tells other dropped code. A Thumb or microMIPS bit is cleared.
 */
DWK_API dwk_status dwk_range_next(dwk_list_iter *iter, dwk_range *range, dwk_error *error);

/* DWK_OK if one of the DIE's ranges holds `address`, and DWK_NOT_FOUND if none does. */
DWK_API dwk_status dwk_die_covers(const dwk_die *die, uint64_t address, dwk_error *error);

/* An expression, and the addresses at which it holds. */
typedef struct dwk_location_entry {
    dwk_range range; /* every address if `is_default` */
    dwk_bytes expression;
    const dwk_section *section; /* that holds the expression */
    uint64_t expression_offset; /* in that section */
    bool is_default;            /* it holds wherever no other entry does */
    uint64_t reserved_[3];
} dwk_location_entry;

/* Starts on the locations of an attribute such as DW_AT_location or DW_AT_frame_base. A single
 * expression is a list of one default entry. */
DWK_API dwk_status dwk_attr_locations(const dwk_attr *attr, dwk_list_iter *iter, dwk_error *error);

/* The next location, or DWK_END. Entries that are inverted or at a tombstone are passed over.
 * Empty ones are not, since they can span location views. */
DWK_API dwk_status dwk_location_next(dwk_list_iter *iter, dwk_location_entry *location,
                                     dwk_error *error);

/* The first location that holds at `address`, or else the default. DWK_NOT_FOUND if none. */
DWK_API dwk_status dwk_attr_location_at(const dwk_attr *attr, uint64_t address,
                                        dwk_location_entry *location, dwk_error *error);

/* What an entry does, whatever its encoding. */
typedef uint32_t dwk_list_role;
enum {
    DWK_LIST_END = 0,
    DWK_LIST_BASE,    /* sets the base address, which is `range.begin` */
    DWK_LIST_BOUNDED, /* a range, with an expression in a location list */
    DWK_LIST_DEFAULT, /* an expression with no range */
    DWK_LIST_VIEWS,   /* GCC's pair of view numbers, which are the operands */
};

typedef struct dwk_list_entry {
    uint64_t offset;
    uint64_t end_offset;
    dwk_list_role role;
    uint8_t kind; /* DWK_RLE_* or DWK_LLE_*; before version 5, the one with the same meaning */
    uint8_t operand_count;
    bool resolved;        /* `range` is known: no base or indexed address was lacking */
    bool tombstone;       /* its start, or the base that it counts from, is -1 or -2 */
    uint64_t operands[2]; /* as stored; a base address entry has just the address or index */
    dwk_range range;
    dwk_bytes expression;
    uint64_t expression_offset;
    uint64_t reserved_[3];
} dwk_list_entry;

/* Starts on the list at `offset` of `.debug_ranges`, `.debug_rnglists`, `.debug_loc`,
 * `.debug_loclists` or a `.dwo` form of them. `encoding` gives the address size. `unit` gives the
 * base and indexed addresses; with NULL, entries that need those are not resolved. */
DWK_API dwk_list_iter dwk_list_begin(const dwk_section *section, uint64_t offset,
                                     dwk_encoding encoding, const dwk_unit *unit);

/* Starts on the range list or location list that an attribute points to. */
DWK_API dwk_status dwk_attr_list(const dwk_attr *attr, dwk_list_iter *iter, dwk_error *error);

/* Starts on the view pairs of DW_AT_GNU_locviews: one for each bounded entry of the DIE's
 * DW_AT_location, with no end entry. DWK_NOT_FOUND if the DIE has none. */
DWK_API dwk_status dwk_die_view_list(const dwk_die *die, dwk_list_iter *iter, dwk_error *error);

/* The next entry as it is stored, the one that ends the list included; then DWK_END. */
DWK_API dwk_status dwk_list_next(dwk_list_iter *iter, dwk_list_entry *entry, dwk_error *error);

/* The section that a cursor reads, and the offset just past the last entry that it gave. */
DWK_API const dwk_section *dwk_list_iter_section(const dwk_list_iter *iter);
DWK_API uint64_t dwk_list_iter_offset(const dwk_list_iter *iter);

/* A version 5 table of `.debug_rnglists`, `.debug_loclists`, `.debug_addr`, `.debug_str_offsets`
 * or a `.dwo` form of them. GNU's split DWARF 4 has no such headers. */
typedef struct dwk_table_header {
    const dwk_section *section;
    uint64_t offset;
    uint64_t length;       /* as the header gives it */
    uint64_t base;         /* just past the header, where DW_AT_addr_base and the like point */
    uint64_t count;        /* of the offsets or addresses that start at `base` */
    uint64_t lists_offset; /* just past those: in a table of lists, where the first one starts */
    uint64_t end_offset;
    dwk_encoding encoding; /* string offsets have no address size, so it is 0 */
    uint8_t segment_size;
    uint64_t reserved_[3];
} dwk_table_header;

/* Reads the header at `offset`; DWK_END at the section's end. Even after a failure, the fields
 * that could be read are set, and `end_offset` is where to go on: past `offset` in any case. */
DWK_API dwk_status dwk_table_header_read(const dwk_section *section, uint64_t offset,
                                         dwk_table_header *table, dwk_error *error);

/* An address, a string's offset, or a list's offset from `base`. DWK_END past the last. */
DWK_API dwk_status dwk_table_entry(const dwk_table_header *table, uint64_t index, uint64_t *value,
                                   dwk_error *error);

DWK_END_DECLS

#endif
