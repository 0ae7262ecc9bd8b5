/* Parents within one unit, for a caller that streams through a file. dwk_die_parent keeps its
 * index until the context closes; this one is reused from unit to unit. */
#ifndef DWKI_QUERY_NESTING_H
#define DWKI_QUERY_NESTING_H

#include "sections/context/services.h"

/* A DIE that has children. Places within it are distances from its start. */
typedef struct dwki_nest {
    uint64_t offset;
    uint32_t end;                             /* the null entry after its children */
    uint32_t outer;                           /* the index of its parent, or UINT32_MAX */
    uint32_t first_parameter, last_parameter; /* of a template; or 0 */
} dwki_nest;

/* Starts zeroed; release `nests.items` with dwki_release. */
typedef struct dwki_nesting {
    const dwk_unit *unit;
    DWKI_ARRAY(dwki_nest) nests;
} dwki_nesting;

/* Indexes as much of `unit` as can be read. Without the memory, or in a unit of 4 GiB, it
 * indexes nothing. */
void dwki_nesting_index(dwki_nesting *nesting, const dwk_unit *unit, dwki_memory *memory);

/* As dwk_die_parent, which answers for other units and when `nesting` is NULL. */
dwk_status dwki_nesting_parent(const dwki_nesting *nesting, const dwk_die *die, dwk_die *parent,
                               dwk_error *error);

/* The offsets within which the template parameters among a DIE's children start, or DWK_NOT_FOUND.
 * A large class is not searched each time it is named: `nesting`, which may be NULL, answers for
 * its unit, and an index that the context keeps for others. */
dwk_status dwki_nesting_parameters(const dwki_nesting *nesting, const dwk_die *die,
                                   dwk_range *offsets, dwk_error *error);

static inline bool dwki_is_template_parameter(uint32_t tag)
{
    return tag == DWK_TAG_template_type_parameter || tag == DWK_TAG_template_value_parameter ||
           tag == DWK_TAG_GNU_template_template_param || tag == DWK_TAG_GNU_template_parameter_pack;
}

#endif
