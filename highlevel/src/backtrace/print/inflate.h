/* Decompressors that are made ahead of a crash, since making one calls malloc. */
#ifndef DWKI_BACKTRACE_INFLATE_H
#define DWKI_BACKTRACE_INFLATE_H

#include <dwki/memory.h>

/* Each thread that inflates takes one of them, and never waits for one. */
enum {
    DWKI_INFLATER_COUNT = 4
};

/* Starts zeroed. */
typedef struct dwki_inflaters {
    struct dwki_inflater {
        atomic_int busy;
        struct libdeflate_decompressor *zlib;
        struct ZSTD_DCtx_s *zstd;
    } pool[DWKI_INFLATER_COUNT];
} dwki_inflaters;

/* Release them after a failure too. */
dwk_status dwki_inflaters_make(dwki_inflaters *inflaters, dwk_error *error);

void dwki_inflaters_release(dwki_inflaters *inflaters);

/* Inflates the bytes of an SHF_COMPRESSED section into a block of `memory`. */
dwk_status dwki_inflate_section(dwki_inflaters *inflaters, dwki_memory *memory, dwk_bytes stored,
                                dwk_bytes *inflated, dwk_error *error);

/* The same for a `.zdebug` section, which is given back as it is if compressing it did not pay. */
dwk_status dwki_inflate_zdebug(dwki_inflaters *inflaters, dwki_memory *memory, dwk_bytes stored,
                               dwk_bytes *inflated, dwk_error *error);

/* The same for `.gnu_debugdata`. liblzma takes an allocator, so it needs nothing made ahead. */
dwk_status dwki_inflate_debugdata(dwki_memory *memory, dwk_bytes stored, dwk_bytes *inflated,
                                  dwk_error *error);

#endif
