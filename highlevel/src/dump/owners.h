/* Which units use which parts of a section. A section that is dumped from start to end needs them
 * for what its own bytes do not say. */
#ifndef DWKI_DUMP_OWNERS_H
#define DWKI_DUMP_OWNERS_H

#include "dump/dumper.h"

typedef struct dwki_owner {
    uint64_t offset;
    const dwk_unit *unit;
    uint64_t views_of; /* if GCC's view pairs start at `offset`, their DIE's offset; else 0 */
} dwki_owner;

/* In order of offset. */
typedef struct dwki_owners {
    dwki_memory *memory;
    DWKI_ARRAY(dwki_owner) list;
    dwk_encoding fallback;   /* the first unit's, or else the file's as version 4 */
    uint16_t newest_version; /* of any unit, or 0 if there is none */
} dwki_owners;

typedef dwk_status dwki_owned_printer(dwki_dumper *dumper, const dwk_section *section,
                                      const dwki_owners *owners, dwk_error *error);

/* Runs `print` with what units refer to in `section`: their line tables, each of their location
 * lists, or where their entries start in other tables. Bad units are passed over. */
dwk_status dwki_dump_with_owners(dwki_dumper *dumper, const dwk_section *section,
                                 dwki_owned_printer *print, dwk_error *error);

/* The last owner that starts at or before `offset`, or NULL. */
const dwki_owner *dwki_owner_before(const dwki_owners *owners, uint64_t offset);

/* The unit of the owner that starts at `offset`, or NULL. */
const dwk_unit *dwki_owner_at(const dwki_owners *owners, uint64_t offset);

/* Where the first owner after `offset` starts, or `end` if that is sooner. */
uint64_t dwki_owner_after(const dwki_owners *owners, uint64_t offset, uint64_t end);

#endif
