/* The layout of types (DWARF 5, chapter 5). To print one's name, see type_name.h.
 *
 * Every call follows a type signature to its type unit, and all but dwk_type_of look through
 * typedefs and qualifiers. Types that nest more than 128 deep, as a cycle does, fail with
 * DWK_E_LIMIT. A result may overwrite the DIE that it came from. */
#ifndef DWK_HIGHLEVEL_TYPES_H
#define DWK_HIGHLEVEL_TYPES_H

#include <dwarf/highlevel/die.h>

DWK_BEGIN_DECLS

/* The type of a variable or member, the result of a function, or what a pointer, array or typedef
 * is made from. DWK_NOT_FOUND stands for `void`. */
DWK_API dwk_status dwk_type_of(const dwk_die *die, dwk_die *type, dwk_error *error);

enum {
    DWK_TYPE_CONST = 1,
    DWK_TYPE_VOLATILE = 2,
    DWK_TYPE_RESTRICT = 4,
    DWK_TYPE_ATOMIC = 8,
};

/* The type under all typedefs and qualifiers, or DWK_NOT_FOUND for `void`. `qualifiers`, which may
 * be NULL, gets the DWK_TYPE_* bits of those passed. */
DWK_API dwk_status dwk_type_peel(const dwk_die *type, dwk_die *peeled, uint32_t *qualifiers,
                                 dwk_error *error);

/* The size in bytes. A class that its unit only declares is looked up by name. DWK_NOT_FOUND if
 * the type is incomplete, or its size is known only at run time. */
DWK_API dwk_status dwk_type_size(const dwk_die *type, uint64_t *size, dwk_error *error);

/* The alignment in bytes: the stated one, or else what the System V ABI of the file's architecture
 * gives. A packed structure shows only if its size or a member is out of line. DWK_NOT_FOUND if the
 * type is incomplete, or the architecture is not known. */
DWK_API dwk_status dwk_type_alignment(const dwk_die *type, uint64_t *alignment, dwk_error *error);

/* How a scalar is stored, as a DWK_ATE_*: for an enumeration, that of its underlying type, and for
 * a pointer or reference, DWK_ATE_address. DWK_NOT_FOUND for any other type. */
DWK_API dwk_status dwk_type_encoding(const dwk_die *type, uint32_t *encoding, dwk_error *error);

/* A cursor over the parts of a type. */
typedef struct dwk_type_iter {
    dwk_die_iter children_;
    uint64_t variant_part_;
    uint64_t variant_;
} dwk_type_iter;

/* Starts on the members or variants of a structure, the dimensions of an array or the values of an
 * enumeration. DWK_NOT_FOUND for `void`, and for a type that is declared but nowhere defined. */
DWK_API dwk_status dwk_type_parts(const dwk_die *type, dwk_type_iter *iter, dwk_error *error);

enum {
    DWK_MEMBER_BASE_CLASS = 1,
    DWK_MEMBER_BIT_FIELD = 2,
    /* Its place depends on the object, as a virtual base's does, so `bit_offset` means nothing. */
    DWK_MEMBER_DYNAMIC = 4,
};

typedef struct dwk_member {
    dwk_die die;
    dwk_die type;
    const char *name; /* NULL for a base class or an anonymous member */
    /* From the start of the object, as DW_AT_data_bit_offset counts in any version: in each byte,
     * from the lowest bit on a little-endian target and from the highest on a big-endian one. */
    uint64_t bit_offset;
    uint64_t bit_size; /* of a bit-field, or else 0 */
    uint32_t flags;    /* DWK_MEMBER_* */
    uint64_t reserved_[3];
} dwk_member;

/* The next data member or base class, or DWK_END. Static members take no room and are left out. */
DWK_API dwk_status dwk_member_next(dwk_type_iter *iter, dwk_member *member, dwk_error *error);

/* One of the layouts that a structure may have, as in a Rust enum or an Ada record. */
typedef struct dwk_variant {
    dwk_die die;          /* dwk_type_parts on it gives its members, and the variants inside it */
    const char *name;     /* such as Rust's `Some`, or NULL */
    dwk_die discriminant; /* the member whose value selects it; its `unit` is NULL if none does */
    bool is_default;      /* it has no values of its own, and is selected by all others */
    bool is_signed;       /* its values are int64_t */
    uint64_t size_;
    uint64_t reserved_[3];
} dwk_variant;

/* A structure's next variant, or DWK_END. dwk_member_next gives only the members that are in none.
 */
DWK_API dwk_status dwk_variant_next(dwk_type_iter *iter, dwk_variant *variant, dwk_error *error);

/* The values from `first` to `last`, both included. */
typedef struct dwk_variant_range {
    uint64_t first;
    uint64_t last;
} dwk_variant_range;

/* The discriminant's values that select a variant. `*count` gets the number of ranges, and `ranges`
 * the first `capacity` of them. */
DWK_API dwk_status dwk_variant_ranges(const dwk_variant *variant, dwk_variant_range *ranges,
                                      size_t capacity, size_t *count, dwk_error *error);

typedef struct dwk_dimension {
    dwk_die die;
    /* The language's default, where none is stated. Ada's enumerations index by position, from 0.
     */
    int64_t lower_bound;
    uint64_t count;
    bool is_known; /* false if a bound is absent, or known only at run time */
    uint64_t reserved_[3];
} dwk_dimension;

/* An array's next dimension in the order of the source, or DWK_END. */
DWK_API dwk_status dwk_dimension_next(dwk_type_iter *iter, dwk_dimension *dimension,
                                      dwk_error *error);

typedef struct dwk_enumerator {
    dwk_die die;
    const char *name;
    uint64_t value; /* only the bits within the enumeration's size count */
    uint64_t reserved_[2];
} dwk_enumerator;

/* An enumeration's next value, or DWK_END. */
DWK_API dwk_status dwk_enumerator_next(dwk_type_iter *iter, dwk_enumerator *enumerator,
                                       dwk_error *error);

DWK_END_DECLS

#endif
