#include "backtrace/print/inflate.h"

#include "backtrace/machine.h"

#include <libdeflate.h>
#include <zstd.h>

enum {
    COMPRESSED_BY_ZLIB = 1,
    COMPRESSED_BY_ZSTD = 2,
};

dwk_status dwki_inflaters_make(dwki_inflaters *inflaters, dwk_error *error)
{
    for (size_t i = 0; i < DWKI_INFLATER_COUNT; i++) {
        struct dwki_inflater *inflater = &inflaters->pool[i];
        inflater->zlib = libdeflate_alloc_decompressor();
        inflater->zstd = ZSTD_createDCtx();
        if (!inflater->zlib || !inflater->zstd)
            return dwki_fail(error, DWK_E_NO_MEMORY, "out of memory");
    }
    return DWK_OK;
}

void dwki_inflaters_release(dwki_inflaters *inflaters)
{
    for (size_t i = 0; i < DWKI_INFLATER_COUNT; i++) {
        libdeflate_free_decompressor(inflaters->pool[i].zlib);
        ZSTD_freeDCtx(inflaters->pool[i].zstd);
    }
}

static bool inflate_with(struct dwki_inflater *inflater, uint32_t type, dwk_bytes stream,
                         void *output, size_t size)
{
    if (type == COMPRESSED_BY_ZLIB)
        return libdeflate_zlib_decompress(inflater->zlib, stream.data, stream.size, output, size,
                                          NULL) == LIBDEFLATE_SUCCESS;
    /* The library would call malloc for a stream in one of its formats from before 1.0. */
    dwk_reader magic = dwk_reader_begin(stream, false);
    return dwk_read_u32(&magic) == ZSTD_MAGICNUMBER &&
           ZSTD_decompressDCtx(inflater->zstd, output, size, stream.data, stream.size) == size;
}

static dwk_status inflate_stream(dwki_inflaters *inflaters, uint32_t type, dwk_bytes stream,
                                 void *output, size_t size, dwk_error *error)
{
    for (size_t i = 0; i < DWKI_INFLATER_COUNT; i++) {
        struct dwki_inflater *inflater = &inflaters->pool[i];
        if (atomic_exchange(&inflater->busy, true))
            continue;
        bool whole = inflate_with(inflater, type, stream, output, size);
        inflater->busy = false;
        return whole ? DWK_OK : dwki_fail(error, DWK_E_MALFORMED, "damaged compressed data");
    }
    return dwki_fail(error, DWK_E_LIMIT, "more than 4 threads are inflating sections at once");
}

dwk_status dwki_inflate_section(dwki_inflaters *inflaters, dwki_memory *memory, dwk_bytes stored,
                                dwk_bytes *inflated, dwk_error *error)
{
    dwk_reader reader = dwki_native_reader(stored);
    uint32_t type = dwk_read_u32(&reader);
    dwk_reader_skip(&reader, 4); /* reserved */
    uint64_t size = dwk_read_u64(&reader);
    dwk_reader_skip(&reader, 8); /* the alignment */
    DWKI_TRY(dwk_reader_status(&reader, error));
    if (type != COMPRESSED_BY_ZLIB && type != COMPRESSED_BY_ZSTD)
        return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unknown compression", 0, type);

    void *output = dwki_allocate_raw(memory, size, 1, error);
    if (!output)
        return DWK_E_NO_MEMORY;
    dwk_status status =
        inflate_stream(inflaters, type, dwk_reader_rest(&reader), output, size, error);
    if (status == DWK_OK)
        *inflated = (dwk_bytes){output, size};
    else
        dwki_release(memory, output);
    return status;
}
