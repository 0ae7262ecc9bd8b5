#include "format.h"

#include <dwarf/lowlevel/constants.h>

#include <string.h>

const char *diff_subject_name(dwk_diff_subject subject)
{
    static const char *const names[] = {
        [DWK_DIFF_FUNCTION] = "function", [DWK_DIFF_VARIABLE] = "variable",
        [DWK_DIFF_LINES] = "lines",       [DWK_DIFF_TYPE] = "type",
        [DWK_DIFF_MEMBER] = "member",     [DWK_DIFF_ENUMERATOR] = "enumerator",
        [DWK_DIFF_SECTION] = "section",   [DWK_DIFF_UNIT] = "unit",
    };
    return names[subject];
}

const char *diff_effect_name(dwk_diff_effect effect)
{
    static const char *const names[] = {
        [DWK_DIFF_LOST] = "lost",       [DWK_DIFF_REDUCED] = "reduced",
        [DWK_DIFF_CHANGED] = "changed", [DWK_DIFF_IMPROVED] = "improved",
        [DWK_DIFF_GAINED] = "gained",
    };
    return names[effect];
}

const char *diff_encoding_name(uint32_t encoding)
{
    const char *name = dwk_constant_name(DWK_FAMILY_ATE, encoding);
    return name ? name + strlen("DW_ATE_") : NULL;
}
