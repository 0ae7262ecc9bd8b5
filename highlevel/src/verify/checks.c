/* The table of checks. */
#include "verify/verifier.h"

#include <string.h>

static const dwk_check checks[] = {
#define DWKI_CHECK(symbol, id, severity, clause, explanation)                                      \
    {id, DWK_SEVERITY_##severity, DWKI_TOPIC, clause, explanation, DWKI_CHECK_##symbol},
#include "verify/checks.def"
#undef DWKI_CHECK
};

const dwk_check *dwk_check_by_index(size_t index)
{
    return index < DWKI_COUNT(checks) ? &checks[index] : NULL;
}

const dwk_check *dwk_check_find(const char *id)
{
    for (size_t i = 0; i < DWKI_COUNT(checks); i++) {
        if (strcmp(checks[i].id, id) == 0)
            return &checks[i];
    }
    return NULL;
}
