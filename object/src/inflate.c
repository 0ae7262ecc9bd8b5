#include "internal.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    XZ_MEMORY_LIMIT = 256 << 20, /* four times what `xz -9` needs */
    XZ_STEP = 64 << 10,
};

static dwk_status fail_corrupt(dwk_error *error)
{
    return dwki_fail(error, DWK_E_MALFORMED,
                     "the compressed data is damaged, or is not of the size stated");
}

/* Some linkers leave several streams end to end. */
static dwk_status inflate_zlib(dwk_bytes packed, uint8_t *data, size_t size, dwk_error *error)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        return dwki_fail(error, DWK_E_NO_MEMORY, "out of memory");
    while (size > 0 && packed.size > 0) {
        size_t taken = 0;
        size_t made = 0;
        if (libdeflate_zlib_decompress_ex(decompressor, packed.data, packed.size, data, size,
                                          &taken, &made) != LIBDEFLATE_SUCCESS)
            break;
        packed = dwki_clip(packed, taken, UINT64_MAX);
        data += made;
        size -= made;
    }
    libdeflate_free_decompressor(decompressor);
    return size == 0 ? DWK_OK : fail_corrupt(error);
}

dwk_status dwki_inflate(dwki_compression compression, dwk_bytes packed, uint8_t *data, size_t size,
                        dwk_error *error)
{
    if (compression == DWKI_ZLIB)
        return inflate_zlib(packed, data, size, error);
    size_t made = ZSTD_decompress(data, size, packed.data, packed.size);
    if (ZSTD_getErrorCode(made) == ZSTD_error_memory_allocation)
        return dwki_fail(error, DWK_E_NO_MEMORY, "out of memory");
    return made == size ? DWK_OK : fail_corrupt(error);
}

static dwk_status run_xz(lzma_stream *stream, uint64_t limit, dwki_image *image, dwk_error *error)
{
    lzma_ret result = lzma_stream_decoder(stream, XZ_MEMORY_LIMIT, LZMA_CONCATENATED);
    while (result == LZMA_OK && image->bytes.size <= limit) {
        DWKI_TRY(dwki_image_grow(image, XZ_STEP, error));
        stream->next_out = image->buffer + image->bytes.size;
        stream->avail_out = XZ_STEP;
        result = lzma_code(stream, LZMA_FINISH);
        image->bytes.size += XZ_STEP - stream->avail_out;
    }
    if (image->bytes.size > limit)
        return dwki_fail(error, DWK_E_LIMIT, "the inflated size is past `inflated_limit`");
    if (result == LZMA_MEMLIMIT_ERROR)
        return dwki_fail(error, DWK_E_LIMIT, "the xz dictionary is larger than 256 MiB");
    if (result == LZMA_MEM_ERROR)
        return dwki_fail(error, DWK_E_NO_MEMORY, "out of memory");
    return result == LZMA_STREAM_END ? DWK_OK : fail_corrupt(error);
}

dwk_status dwki_inflate_xz(dwk_bytes packed, const dwki_settings *settings, dwki_image **image,
                           dwk_error *error)
{
    DWKI_TRY(dwki_image_borrow((dwk_bytes){NULL, 0}, settings, image, error));
    lzma_stream stream = {.next_in = packed.data, .avail_in = packed.size};
    dwk_status status = run_xz(&stream, settings->inflated_limit, *image, error);
    lzma_end(&stream);
    if (status != DWK_OK)
        dwki_image_release(*image);
    return status;
}
