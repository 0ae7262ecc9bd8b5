/* Layouts whose bounds may come from a running program. */
#ifndef DWKI_QUERY_TYPES_INTERNAL_H
#define DWKI_QUERY_TYPES_INTERNAL_H

#include "sections/context/services.h"
#include "sections/info/language.h"

#include <dwarf/highlevel/values.h>

enum {
    DWKI_MAX_TYPE_DEPTH = 128,
};

typedef struct dwki_bounds {
    /* Gives the value of a bound or size of `die` that is not a constant, or DWK_NOT_FOUND. */
    dwk_status (*resolve)(const void *user, const dwk_die *die, const dwk_attr *attr,
                          uint64_t *value, dwk_error *error);
    const void *user;
    const dwk_program *program; /* whose modules may define a class that is only declared */
} dwki_bounds;

/* `bounds` may be NULL. */
dwk_status dwki_type_size(const dwk_die *type, const dwki_bounds *bounds, uint64_t *size,
                          dwk_error *error);
dwk_status dwki_dimension_next(dwk_type_iter *iter, const dwki_bounds *bounds,
                               dwk_dimension *dimension, dwk_error *error);

/* An attribute that is a constant or that `bounds` resolves. */
dwk_status dwki_type_number(const dwk_die *die, uint32_t name, const dwki_bounds *bounds,
                            uint64_t *value, dwk_error *error);

/* Reads the bounds of `dimension->die`. DWK_NOT_FOUND if it has no length, or that is unknown. */
dwk_status dwki_dimension_read(const dwki_bounds *bounds, dwk_dimension *dimension,
                               dwk_error *error);

/* Replaces a declaration with its definition: in its own file, or else in any of `program`, which
 * may be NULL. */
dwk_status dwki_type_complete(dwk_die *type, const dwk_program *program, dwk_error *error);

/* Whether a tag only wraps another type, and if so which qualifier it adds. */
bool dwki_is_wrapper(uint32_t tag, uint32_t *qualifiers);

static inline bool dwki_is_structure(uint32_t tag)
{
    return tag == DWK_TAG_structure_type || tag == DWK_TAG_class_type || tag == DWK_TAG_union_type;
}

static inline bool dwki_is_dimension(uint32_t tag)
{
    return tag == DWK_TAG_subrange_type || tag == DWK_TAG_enumeration_type ||
           tag == DWK_TAG_generic_subrange;
}

/* Whether a DIE is a member or base class that takes room in an object. */
bool dwki_is_data_member(const dwk_die *die);
dwk_status dwki_member_read(const dwk_die *die, dwk_member *member, dwk_error *error);

typedef struct dwki_scalar_type {
    dwk_die base; /* under typedefs and subranges */
    uint64_t size;
    int64_t bias; /* added to the stored number */
    uint32_t encoding;
    bool is_signed; /* of the stored number */
    bool big_endian;
} dwki_scalar_type;

/* DWK_NOT_FOUND if the type is no scalar. */
dwk_status dwki_scalar_type_read(const dwk_die *type, dwki_scalar_type *scalar, dwk_error *error);

/* The low `width` bits of `number`, extended with zeros or with their top bit. */
static inline uint64_t dwki_extend(uint64_t number, unsigned width, bool is_signed)
{
    if (width == 0 || width >= 64)
        return number;
    uint64_t sign = is_signed ? (uint64_t)1 << (width - 1) : 0;
    return ((number & (((uint64_t)1 << width) - 1)) ^ sign) - sign;
}

/* The variants of one part. The first call fills in what they share, and the second moves on to
 * the first or next, or gives DWK_NOT_FOUND. Only the third sets `name`. */
dwk_status dwki_variant_of_part(const dwk_die *part, dwk_variant *variant, dwk_error *error);
dwk_status dwki_variant_advance(const dwk_die *part, dwk_variant *variant, dwk_error *error);
void dwki_variant_name(dwk_variant *variant);

typedef void dwki_range_visitor(void *user, dwk_variant_range range);
dwk_status dwki_variant_each_range(const dwk_variant *variant, dwki_range_visitor *visit,
                                   void *user, dwk_error *error);

static inline dwk_status dwki_die_fail(const dwk_die *die, dwk_status status, const char *what,
                                       dwk_error *error)
{
    return dwki_in_section(dwk_unit_get_info(die->unit)->section,
                           dwki_fail_at(error, status, what, die->offset), error);
}

static inline dwk_status dwki_too_deep(const dwk_die *type, dwk_error *error)
{
    return dwki_die_fail(type, DWK_E_LIMIT, "types or origins nest more than 128 deep", error);
}

/* The DIE's name, or "" if it has none. */
static inline const char *dwki_die_name_or_empty(const dwk_die *die)
{
    const char *name;
    return dwk_die_name(die, &name, NULL) == DWK_OK ? name : "";
}

static inline bool dwki_is_same_die(const dwk_die *left, const dwk_die *right)
{
    return left->unit == right->unit && left->offset == right->offset;
}

static inline bool dwki_die_flag(const dwk_die *die, uint32_t name)
{
    dwk_attr attr;
    return dwk_die_attr(die, name, &attr, NULL) == DWK_OK && attr.raw != 0;
}

/* The context of the program that a unit describes, which for a split unit is its skeleton's. */
static inline const dwk_context *dwki_unit_program(const dwk_unit *unit)
{
    const dwk_unit *skeleton = dwk_unit_skeleton(unit);
    return dwk_unit_get_info(skeleton ? skeleton : unit)->context;
}

/* Whether this is the copy of a split unit that a second skeleton with the same id gets. */
static inline bool dwki_is_copy_of_unit(const dwk_unit *unit)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    const dwk_unit *first;
    return info->is_split &&
           dwk_unit_by_index(info->context, info->index, &first, NULL) == DWK_OK && first != unit;
}

/* The end of a DIE's chain of abstract origins: itself, if it has none. */
dwk_status dwki_die_origin(const dwk_die *die, dwk_die *origin, dwk_error *error);

#endif
