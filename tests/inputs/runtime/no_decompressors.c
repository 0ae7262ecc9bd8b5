/* Stands in for print/inflate.c on targets that have no compression libraries installed. */
#include "backtrace/print/inflate.h"

#include <libdeflate.h>

dwk_status dwki_inflaters_make(dwki_inflaters *inflaters, dwk_error *error)
{
    return DWK_OK;
}

void dwki_inflaters_release(dwki_inflaters *inflaters)
{
}

dwk_status dwki_inflate_debugdata(dwki_memory *memory, dwk_bytes stored, dwk_bytes *inflated,
                                  dwk_error *error)
{
    return dwki_fail(error, DWK_E_UNSUPPORTED, "this build cannot inflate");
}

dwk_status dwki_inflate_section(dwki_inflaters *inflaters, dwki_memory *memory, dwk_bytes stored,
                                dwk_bytes *inflated, dwk_error *error)
{
    return dwki_inflate_debugdata(memory, stored, inflated, error);
}

dwk_status dwki_inflate_zdebug(dwki_inflaters *inflaters, dwki_memory *memory, dwk_bytes stored,
                               dwk_bytes *inflated, dwk_error *error)
{
    return dwki_inflate_debugdata(memory, stored, inflated, error);
}

uint32_t libdeflate_crc32(uint32_t crc, const void *buffer, size_t size)
{
    return 0;
}
