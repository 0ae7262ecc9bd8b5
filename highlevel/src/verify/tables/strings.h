/* The check of text, wherever it is stored. */
#ifndef DWKI_VERIFY_STRINGS_H
#define DWKI_VERIFY_STRINGS_H

#include "verify/verifier.h"

void dwki_check_text(dwki_verifier *v, const dwk_section *section, uint64_t offset,
                     const char *string);

#endif
