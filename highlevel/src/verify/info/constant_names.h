/* The names of constants, for messages. */
#ifndef DWKI_VERIFY_CONSTANT_NAMES_H
#define DWKI_VERIFY_CONSTANT_NAMES_H

#include <dwarf/lowlevel/constants.h>

static inline const char *dwki_name_or(dwk_family family, uint64_t value, const char *otherwise)
{
    const char *name = dwk_constant_name(family, value);
    return name ? name : otherwise;
}

static inline const char *dwki_tag_name(uint32_t tag)
{
    return dwki_name_or(DWK_FAMILY_TAG, tag, "an unknown tag");
}

static inline const char *dwki_attribute_name(uint32_t name)
{
    return dwki_name_or(DWK_FAMILY_AT, name, "an unknown attribute");
}

#endif
