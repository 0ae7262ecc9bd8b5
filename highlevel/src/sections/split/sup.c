#include <dwarf/highlevel/sup.h>

#include "sections/context/services.h"

dwk_status dwk_sup_read(const dwk_section *section, dwk_sup *sup, dwk_error *error)
{
    dwk_reader r = dwki_section_reader(section, 0);
    *sup = (dwk_sup){.version = dwk_read_u16(&r)};
    if (dwk_reader_ok(&r) && sup->version != 5)
        return dwki_section_fail(section, DWK_E_UNSUPPORTED, "unknown version", 0, sup->version,
                                 error);
    sup->is_supplementary = dwk_read_u8(&r) != 0;
    sup->file_name = dwk_read_string(&r);
    sup->checksum = dwk_read_bytes(&r, dwk_read_uleb128(&r));
    return dwki_section_status(section, &r, error);
}
