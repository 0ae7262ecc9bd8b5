/* What the checks of frame sections hand to those of `.eh_frame_hdr`. */
#ifndef DWKI_VERIFY_FRAMES_H
#define DWKI_VERIFY_FRAMES_H

#include "verify/verifier.h"

typedef struct dwki_seen_fde {
    dwk_range range;
    uint64_t offset;
    const dwk_section *section;
    bool readable;
    bool live;
    bool after_terminator;
} dwki_seen_fde;

/* `fdes` are those of `eh_frame`, which may be NULL, in order of offset. The walk that found them
 * could not get past `walked`. */
void dwki_verify_eh_frame_hdr(dwki_verifier *v, const dwk_section *eh_frame,
                              const dwki_seen_fde *fdes, size_t count, uint64_t walked);

#endif
