/* What refers to a supplementary file. */
#ifndef DWKI_VERIFY_SUPPLEMENT_H
#define DWKI_VERIFY_SUPPLEMENT_H

#include "verify/verifier.h"

bool dwki_is_supplement_form(uint32_t form);

/* Whether abbreviations or macros refer to it. Stripping removes both, and leaves the link. */
bool dwki_uses_supplement(const dwk_context *context);

#endif
