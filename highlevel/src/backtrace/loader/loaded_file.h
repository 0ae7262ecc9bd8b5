/* A file as the loader mapped it. All of this is safe in a signal handler. */
#ifndef DWKI_BACKTRACE_LOADED_FILE_H
#define DWKI_BACKTRACE_LOADED_FILE_H

#include "backtrace/frame_table.h"

#include <elf.h>

typedef enum dwki_loaded_kind {
    DWKI_LOADED_LIBRARY,
    DWKI_LOADED_PROGRAM,
    DWKI_LOADED_VDSO,
} dwki_loaded_kind;

typedef struct dwki_mapped_file {
    dwki_loaded_kind kind;
    uint64_t bias;
    const Elf64_Phdr *segments;
    size_t segment_count;
    const char *name;   /* as it was when the backtrace was opened; NULL for a plugin */
    uintptr_t link_map; /* the loader's record of a plugin, or 0 */
} dwki_mapped_file;

static inline dwk_bytes dwki_bytes_in_memory(uintptr_t address, size_t size)
{
    return (dwk_bytes){(const uint8_t *)address, size};
}

static inline bool dwki_range_has(dwk_range range, uint64_t address)
{
    return address >= range.begin && address < range.end;
}

/* The first segment of that type, or NULL. */
const Elf64_Phdr *dwki_loaded_segment(const dwki_mapped_file *file, uint32_t type);

/* From the first executable segment to the end of the last. Empty if there is none. */
dwk_range dwki_loaded_code(const dwki_mapped_file *file);

/* From `address` to the end of the readable segment that holds it. Empty if none does. */
dwk_bytes dwki_loaded_from(const dwki_mapped_file *file, uint64_t address);

typedef struct dwki_loaded_id {
    uint8_t bytes[64];
    size_t size; /* 0 if the file has no build id */
} dwki_loaded_id;

void dwki_loaded_build_id(const dwki_mapped_file *file, dwk_memory memory, dwki_loaded_id *id);

/* Fills in `frames`, but for an index. Damage only costs the frames that need those tables. */
void dwki_loaded_find_frames(const dwki_mapped_file *file, dwki_loaded_frames *frames);

#endif
