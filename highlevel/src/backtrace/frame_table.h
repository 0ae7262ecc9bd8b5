/* The `.eh_frame` of loaded code, searched with no allocation. */
#ifndef DWKI_BACKTRACE_FRAME_TABLE_H
#define DWKI_BACKTRACE_FRAME_TABLE_H

#include "query/unwind/unwind_step.h"

#include <dwarf/lowlevel/eh_frame_hdr.h>
#include <dwki/memory.h>

/* Starts zeroed, with no FDEs. With neither the linker's table nor an index of its own, it is
 * searched from its start. */
typedef struct dwki_loaded_frames {
    dwk_frame_section section;
    dwk_eh_frame_hdr hdr;
    const dwk_eh_frame_hdr_entry *index;
    size_t index_count;
} dwki_loaded_frames;

/* Sets the section, whose pointers hold for `address`. */
void dwki_frame_table_place(dwki_loaded_frames *table, dwk_bytes bytes, uint64_t address);

/* Indexes the FDEs up to the terminator. It goes on past one that is damaged, and then fails with
 * the first. */
dwk_status dwki_frame_table_index(dwki_loaded_frames *table, dwki_arena *arena, dwk_error *error);

/* False if no FDE covers the address, or its rules cannot be read. */
bool dwki_frame_table_rules(const dwki_loaded_frames *table, uint64_t address,
                            dwk_cfi_rule *storage, size_t capacity, dwki_unwind_rules *rules);

/* A hash of the FDE that would be read for the address, with its CIE. 0 if there is none. */
uint64_t dwki_frame_table_hash(const dwki_loaded_frames *table, uint64_t address);

#endif
