#include "backtrace/print/inflate.h"

#include "backtrace/machine.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

enum {
    COMPRESSED_BY_ZLIB = 1,
    COMPRESSED_BY_ZSTD = 2,
    ZDEBUG_MAGIC = 0x5a4c4942, /* "ZLIB" */
    XZ_FIRST_ROOM = 256 << 10,
    XZ_LIMIT = 256 << 20,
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

/* Some linkers leave several streams end to end. */
static bool inflate_zlib(struct libdeflate_decompressor *zlib, dwk_bytes packed, uint8_t *output,
                         size_t size)
{
    for (size_t taken = 0, made = 0; size > 0; output += made, size -= made) {
        if (libdeflate_zlib_decompress_ex(zlib, packed.data, packed.size, output, size, &taken,
                                          &made) != LIBDEFLATE_SUCCESS)
            return false;
        packed = (dwk_bytes){packed.data + taken, packed.size - taken};
    }
    return true;
}

/* The library would call malloc for a frame in one of its formats from before 1.0. */
static bool has_only_current_frames(dwk_bytes packed)
{
    while (packed.size > 0) {
        dwk_reader start = dwk_reader_begin(packed, false);
        uint32_t magic = dwk_read_u32(&start);
        if (magic != ZSTD_MAGICNUMBER &&
            (magic & ZSTD_MAGIC_SKIPPABLE_MASK) != ZSTD_MAGIC_SKIPPABLE_START)
            return false;
        size_t size = ZSTD_findFrameCompressedSize(packed.data, packed.size);
        if (ZSTD_isError(size))
            return false;
        packed = (dwk_bytes){packed.data + size, packed.size - size};
    }
    return true;
}

static bool inflate_with(struct dwki_inflater *inflater, uint32_t type, dwk_bytes stream,
                         void *output, size_t size)
{
    if (type == COMPRESSED_BY_ZLIB)
        return inflate_zlib(inflater->zlib, stream, output, size);
    return has_only_current_frames(stream) &&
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

static dwk_status inflate_block(dwki_inflaters *inflaters, dwki_memory *memory, uint32_t type,
                                dwk_bytes stream, uint64_t size, dwk_bytes *inflated,
                                dwk_error *error)
{
    void *output = dwki_allocate_raw(memory, size, 1, error);
    if (!output)
        return DWK_E_NO_MEMORY;
    dwk_status status = inflate_stream(inflaters, type, stream, output, size, error);
    if (status == DWK_OK)
        *inflated = (dwk_bytes){output, size};
    else
        dwki_release(memory, output);
    return status;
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
    return inflate_block(inflaters, memory, type, dwk_reader_rest(&reader), size, inflated, error);
}

dwk_status dwki_inflate_zdebug(dwki_inflaters *inflaters, dwki_memory *memory, dwk_bytes stored,
                               dwk_bytes *inflated, dwk_error *error)
{
    dwk_reader reader = dwk_reader_begin(stored, true);
    uint32_t magic = dwk_read_u32(&reader);
    uint64_t size = dwk_read_u64(&reader);
    *inflated = stored;
    if (magic != ZDEBUG_MAGIC || !dwk_reader_ok(&reader))
        return DWK_OK;
    return inflate_block(inflaters, memory, COMPRESSED_BY_ZLIB, dwk_reader_rest(&reader), size,
                         inflated, error);
}

static void *allocate_for_xz(void *memory, size_t count, size_t size)
{
    return dwki_allocate_raw(memory, count, size, NULL);
}

static void release_for_xz(void *memory, void *block)
{
    dwki_release(memory, block);
}

/* Nothing at the start says how large the result is, so each try has more room than the last. */
dwk_status dwki_inflate_debugdata(dwki_memory *memory, dwk_bytes stored, dwk_bytes *inflated,
                                  dwk_error *error)
{
    const lzma_allocator allocator = {allocate_for_xz, release_for_xz, memory};
    lzma_ret result = LZMA_BUF_ERROR;
    for (size_t room = XZ_FIRST_ROOM; result == LZMA_BUF_ERROR && room <= XZ_LIMIT; room *= 4) {
        uint8_t *output = dwki_allocate_raw(memory, room, 1, error);
        if (!output)
            return DWK_E_NO_MEMORY;
        uint64_t dictionary_limit = XZ_LIMIT;
        size_t taken = 0;
        size_t made = 0;
        result = lzma_stream_buffer_decode(&dictionary_limit, LZMA_CONCATENATED, &allocator,
                                           stored.data, &taken, stored.size, output, &made, room);
        if (result == LZMA_OK) {
            *inflated = (dwk_bytes){output, made};
            return DWK_OK;
        }
        dwki_release(memory, output);
    }
    if (result == LZMA_MEM_ERROR)
        return dwki_fail(error, DWK_E_NO_MEMORY, "out of memory");
    if (result == LZMA_BUF_ERROR || result == LZMA_MEMLIMIT_ERROR)
        return dwki_fail(error, DWK_E_LIMIT, ".gnu_debugdata needs more than 256 MiB");
    return dwki_fail(error, DWK_E_MALFORMED, "damaged compressed data in .gnu_debugdata");
}
