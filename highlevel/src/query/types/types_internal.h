/* Layouts whose bounds may come from a running program. */
#ifndef DWKI_QUERY_TYPES_INTERNAL_H
#define DWKI_QUERY_TYPES_INTERNAL_H

#include "sections/context/services.h"

#include <dwarf/highlevel/types.h>

/* Gives the value of a bound or size that is not a constant, or DWK_NOT_FOUND. */
typedef struct dwki_bounds {
    dwk_status (*resolve)(const void *user, const dwk_attr *attr, uint64_t *value,
                          dwk_error *error);
    const void *user;
} dwki_bounds;

/* `bounds` may be NULL. */
dwk_status dwki_type_size(const dwk_die *type, const dwki_bounds *bounds, uint64_t *size,
                          dwk_error *error);
dwk_status dwki_dimension_next(dwk_type_iter *iter, const dwki_bounds *bounds,
                               dwk_dimension *dimension, dwk_error *error);

static inline dwk_status dwki_die_fail(const dwk_die *die, dwk_status status, const char *what,
                                       dwk_error *error)
{
    return dwki_in_section(dwk_unit_get_info(die->unit)->section,
                           dwki_fail_at(error, status, what, die->offset), error);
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
