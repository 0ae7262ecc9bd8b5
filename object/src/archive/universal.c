#include "archive/universal.h"
#include "internal.h"

enum {
    /* A Java class has the same magic, and then a version that is larger. */
    MOST_SLICES = 42,
    HEADER_SIZE = 8,
};

static uint32_t slice_count(dwk_bytes file)
{
    dwk_reader reader = dwk_reader_begin(dwki_clip(file, 4, 4), true);
    return dwk_read_u32(&reader);
}

bool dwki_is_universal(dwk_bytes file)
{
    return (DWKI_BYTES_START(file, "\xca\xfe\xba\xbe") ||
            DWKI_BYTES_START(file, "\xca\xfe\xba\xbf")) &&
           slice_count(file) > 0 && slice_count(file) <= MOST_SLICES;
}

dwk_status dwki_slice_at(dwk_bytes file, uint32_t index, dwki_slice *slice, dwk_error *error)
{
    if (index >= slice_count(file))
        return DWK_END;
    unsigned word = file.data[3] == 0xbf ? 8 : 4;
    dwk_reader r = dwk_reader_begin(file, true);
    dwk_reader_seek(&r, HEADER_SIZE + index * (word == 8 ? 32 : 20));
    uint32_t type = dwk_read_u32(&r);
    slice->cpu = dwki_macho_cpu_of(type, dwk_read_u32(&r));
    uint64_t offset = dwk_read_unsigned(&r, word);
    uint64_t size = dwk_read_unsigned(&r, word);
    dwk_reader_seek(&r, offset);
    slice->bytes = dwk_read_bytes(&r, size);
    return dwki_check_reader(&r, "a slice runs past the end of the universal file", error);
}

dwk_status dwki_choose_slice(dwk_bytes *file, dwk_arch arch, dwk_error *error)
{
    dwki_slice slice;
    dwk_status status;
    for (uint32_t i = 0; (status = dwki_slice_at(*file, i, &slice, error)) == DWK_OK; i++) {
        if (arch == DWK_ARCH_UNKNOWN || slice.cpu->arch == arch) {
            *file = slice.bytes;
            return DWK_OK;
        }
    }
    if (status != DWK_END)
        return status;
    dwki_fail(error, DWK_E_MISSING, "the universal file has no slice for the architecture");
    if (error)
        error->detail = dwk_arch_name(arch);
    return DWK_E_MISSING;
}
