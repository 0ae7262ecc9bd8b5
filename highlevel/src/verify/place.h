/* What placing a finding and hashing its identity share. */
#ifndef DWKI_VERIFY_PLACE_H
#define DWKI_VERIFY_PLACE_H

#include <dwarf/highlevel/verify.h>

/* How many enclosing DIEs, or inlined calls, are looked at. */
#define DWKI_PLACE_MAX_DEPTH 64

/* NULL if the DIE has no name, or one too long to show. */
const char *dwki_place_name(const dwk_die *die);

/* `place` is complete but for this. */
uint64_t dwki_finding_identity(const dwk_context *context, const dwk_finding *finding,
                               const dwk_finding_place *place);

#endif
