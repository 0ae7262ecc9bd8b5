/* Attributes (DWARF 5, 7.5.4 to 7.5.6). Reading one only decodes its bytes; the typed calls
 * then follow indexes and offsets into other sections and files. */
#ifndef DWK_HIGHLEVEL_ATTR_H
#define DWK_HIGHLEVEL_ATTR_H

#include <dwarf/highlevel/die.h>

DWK_BEGIN_DECLS

typedef struct dwk_attr {
    const dwk_unit *unit;
    uint64_t offset; /* of the value in the unit's section, past the code of an indirect form */
    uint64_t raw;    /* the number as stored: a constant (sign-extended if the form is signed),
                        address, offset or index; or the size of a block or an inline string */
    uint32_t name;   /* DWK_AT_* */
    uint32_t form;   /* DWK_FORM_*; for DW_FORM_indirect, the form that it names */
    uint64_t reserved_;
} dwk_attr;

typedef struct dwk_attr_iter {
    dwk_die die_;
    uint64_t offset_;
    size_t next_;
    uint64_t reserved_[2];
} dwk_attr_iter;

/* Starts on the DIE's own attributes, in the order of the file. `die` is copied. */
DWK_API dwk_attr_iter dwk_attr_begin(const dwk_die *die);

/* The DIE's next attribute, or DWK_END. An iterator that fails stays failed. */
DWK_API dwk_status dwk_attr_next(dwk_attr_iter *iter, dwk_attr *attr, dwk_error *error);

/* Up to `capacity` attributes at once. DWK_OK means at least one. */
DWK_API dwk_status dwk_attr_next_batch(dwk_attr_iter *iter, dwk_attr *attrs, size_t capacity,
                                       size_t *count, dwk_error *error);

/* The caller's storage for DIEs with their attributes. Those of `dies[0]` come first in `attrs`,
 * then those of `dies[1]`, and so on. */
typedef struct dwk_die_batch {
    dwk_die *dies;
    uint32_t *attr_counts; /* one for each DIE; may be NULL */
    size_t die_capacity;
    dwk_attr *attrs;
    size_t attr_capacity;
    size_t die_count;  /* set by the call */
    size_t attr_count; /* set by the call */
    uint64_t reserved_[2];
} dwk_die_batch;

/* dwk_die_next_batch with every attribute decoded on the way: the fastest way to read them all.
 * DWK_E_LIMIT if the next DIE alone has more than `attr_capacity`; the walk can then go on with
 * more room, or with dwk_die_next. What the arrays hold past the counts may be overwritten. */
DWK_API dwk_status dwk_die_next_with_attrs(dwk_die_iter *iter, dwk_die_batch *batch,
                                           dwk_error *error);

/* Whether the DIE itself has an attribute. This reads only its abbreviation. */
DWK_API bool dwk_die_has_attr(const dwk_die *die, uint32_t name);

/* The DIE's own attribute, or DWK_NOT_FOUND. */
DWK_API dwk_status dwk_die_attr(const dwk_die *die, uint32_t name, dwk_attr *attr,
                                dwk_error *error);

/* The same, also looking through DW_AT_abstract_origin, DW_AT_specification and DW_AT_signature,
 * and from a split unit's root to its skeleton's. DW_AT_sibling and DW_AT_declaration are never
 * inherited. A file index belongs to `attr->unit`, which may not be the DIE's. */
DWK_API dwk_status dwk_die_attr_inherited(const dwk_die *die, uint32_t name, dwk_attr *attr,
                                          dwk_error *error);

/* Shorthands for dwk_die_attr_inherited and a typed call. Each may give DWK_NOT_FOUND, and
 * `target` may overwrite `die`. */
DWK_API dwk_status dwk_die_name(const dwk_die *die, const char **name, dwk_error *error);
DWK_API dwk_status dwk_die_linkage_name(const dwk_die *die, const char **name, dwk_error *error);
DWK_API dwk_status dwk_die_unsigned(const dwk_die *die, uint32_t name, uint64_t *value,
                                    dwk_error *error);
DWK_API dwk_status dwk_die_reference(const dwk_die *die, uint32_t name, dwk_die *target,
                                     dwk_error *error);

/* Which typed call reads a value. */
typedef uint32_t dwk_attr_kind;
enum {
    DWK_ATTR_UNKNOWN = 0,
    DWK_ATTR_ADDRESS,        /* dwk_attr_address */
    DWK_ATTR_CONSTANT,       /* dwk_attr_unsigned or dwk_attr_signed */
    DWK_ATTR_FLAG,           /* `raw` is not 0 */
    DWK_ATTR_STRING,         /* dwk_attr_string */
    DWK_ATTR_REFERENCE,      /* dwk_attr_reference */
    DWK_ATTR_BLOCK,          /* dwk_attr_block; DW_FORM_data16 too */
    DWK_ATTR_EXPRESSION,     /* dwk_attr_block */
    DWK_ATTR_RANGE_LIST,     /* dwk_attr_section_offset */
    DWK_ATTR_LOCATION_LIST,  /* dwk_attr_section_offset */
    DWK_ATTR_SECTION_OFFSET, /* dwk_attr_section_offset: a line table, macros or a base */
};

/* Tells the kind from the form, name and version: in DWARF 3, for instance, a DW_AT_location is
 * an expression as a block and a location list as DW_FORM_data4. */
DWK_API dwk_attr_kind dwk_attr_kind_of(const dwk_attr *attr);

/* The typed calls. Each fails with DWK_E_MALFORMED if the form cannot hold such a value. */

/* An address, stored in place or in `.debug_addr`, or the expression that LLVM can write for a code
 * address such as DW_AT_low_pc. A DW_AT_high_pc that is a length is a constant. */
DWK_API dwk_status dwk_attr_address(const dwk_attr *attr, uint64_t *address, dwk_error *error);

/* A constant or flag. DW_FORM_data1 to data8 carry no sign: the first call extends them with
 * zeros, the second with their top bit. */
DWK_API dwk_status dwk_attr_unsigned(const dwk_attr *attr, uint64_t *value, dwk_error *error);
DWK_API dwk_status dwk_attr_signed(const dwk_attr *attr, int64_t *value, dwk_error *error);

/* A string, wherever it is stored, the supplementary file included. */
DWK_API dwk_status dwk_attr_string(const dwk_attr *attr, const char **string, dwk_error *error);

/* The bytes of a block, an expression or DW_FORM_data16. */
DWK_API dwk_status dwk_attr_block(const dwk_attr *attr, dwk_bytes *bytes, dwk_error *error);

/* Follows any reference: in the unit, to another, by type signature or into the supplementary
 * file. One that leads nowhere is a failure, never DWK_NOT_FOUND. */
DWK_API dwk_status dwk_attr_reference(const dwk_attr *attr, dwk_die *target, dwk_error *error);

/* The section that the attribute points into, and the offset from that section's start, with
 * list indexes, bases and a package's contributions applied. */
DWK_API dwk_status dwk_attr_section_offset(const dwk_attr *attr, const dwk_section **section,
                                           uint64_t *offset, dwk_error *error);

DWK_END_DECLS

#endif
