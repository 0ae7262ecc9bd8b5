/* The index of one kind of frame section: its FDEs by address and, once it is busy, its rows. */
#ifndef DWKI_SECTIONS_FRAME_INDEX_H
#define DWKI_SECTIONS_FRAME_INDEX_H

#include "sections/frames/frames.h"

/* Where an FDE is. */
typedef struct dwki_fde_place {
    uint32_t offset;
    uint32_t cie; /* an index of the dwki_frame_index's `cies` */
} dwki_fde_place;

/* Addresses that end with their FDE, or where the next piece begins. */
typedef struct dwki_frame_piece {
    uint64_t begin;
    dwki_fde_place fde;
} dwki_frame_piece;

typedef struct dwki_frame_bucket {
    uint32_t pieces_before;
    uint32_t likely_offset; /* of an FDE in the first section, to prefetch */
} dwki_frame_bucket;

typedef struct dwki_frame_index {
    dwki_frame_piece *pieces;
    size_t count;
    const dwki_cached_cie **cies;
    const uint8_t *first_section;
    dwk_range range;
    dwki_frame_bucket *buckets; /* each covers `1 << shift` addresses */
    unsigned shift;
    _Atomic(void *) long_rows, all_rows; /* tables of rows, or NULL */
    dwk_error failure;    /* of the first record that could not be read; its status is 0 if none */
    atomic_size_t misses; /* look-ups that had to run an FDE */
} dwki_frame_index;

dwk_status dwki_frame_index_read(const dwki_frame_index *index, dwki_fde_place place,
                                 dwk_frame_record *record, dwk_error *error);

/* As dwk_frames_find, in one kind of section. It also gives the index that holds the FDE. */
dwk_status dwki_frames_find_in(const dwk_context *context, dwk_section_id id, uint64_t address,
                               dwk_frame_record *record, dwki_frame_index **holder,
                               dwk_error *error);

/* The row at `address` of an FDE that this found. */
dwk_status dwki_frames_row_of(const dwk_context *context, dwki_frame_index *holder,
                              const dwk_frame_record *record, uint64_t address,
                              dwk_cfi_rule *storage, size_t capacity, dwk_cfi_row *row,
                              dwk_error *error);

/* Gives what dwk_cfi_row_at would, if the index has a table of rows that holds the address. */
bool dwki_row_table_find(const dwki_frame_index *index, uint64_t address, dwk_cfi_rule *storage,
                         size_t capacity, dwk_cfi_row *row);

/* Builds a table once there have been enough look-ups without it to expect many more. */
void dwki_row_table_note_miss(const dwk_context *context, dwki_frame_index *index);

#endif
