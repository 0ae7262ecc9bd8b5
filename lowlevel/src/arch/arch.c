/* Finding a target's record, by number or by name. */
#include "../names.h"
#include "record.h"

static const dwki_arch *const records[] = {
#define ARCH(constant, name) [DWK_ARCH_##constant] = &dwki_arch_##name,
#include "arches.def"
#undef ARCH
};

const dwki_arch *dwki_arch_of(dwk_arch arch)
{
    return records[arch < DWKI_COUNT(records) ? arch : DWK_ARCH_UNKNOWN];
}

const char *dwk_arch_name(dwk_arch arch)
{
    return dwki_arch_of(arch)->name;
}

const dwk_abi *dwk_arch_abi(dwk_arch arch)
{
    return &dwki_arch_of(arch)->abi;
}

static bool is_listed(const char *name, size_t size, const char *const *list, size_t capacity)
{
    for (size_t i = 0; i < capacity && list[i]; i++) {
        if (dwki_name_is(name, size, list[i]))
            return true;
    }
    return false;
}

static dwk_arch found(dwk_arch arch, bool is_big_endian, bool *big_endian)
{
    if (big_endian)
        *big_endian = is_big_endian;
    return arch;
}

dwk_arch dwk_arch_from_name(const char *name, bool *big_endian)
{
    enum {
        LONGEST_NAME = 16
    };
    size_t size = 0;
    while (size < LONGEST_NAME && name[size] != '\0')
        size++;
    for (dwk_arch arch = 0; arch < DWKI_COUNT(records); arch++) {
        const dwki_arch *r = records[arch];
        if (dwki_name_is(name, size, r->name))
            return found(arch, r->abi.big_endian, big_endian);
        if (is_listed(name, size, r->little_endian_names, DWKI_COUNT(r->little_endian_names)))
            return found(arch, false, big_endian);
        if (is_listed(name, size, r->big_endian_names, DWKI_COUNT(r->big_endian_names)))
            return found(arch, true, big_endian);
    }
    return found(DWK_ARCH_UNKNOWN, false, big_endian);
}
