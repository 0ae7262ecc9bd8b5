/* A context's `.ARM.exidx`: its entries by address, and their programs. */
#ifndef DWKI_SECTIONS_EXIDX_H
#define DWKI_SECTIONS_EXIDX_H

#include "sections/context/services.h"

#include <dwarf/lowlevel/arm_exidx.h>

/* An entry of live code. It ends at the next one, or with that code. */
typedef struct dwki_exidx_span {
    dwk_range range;
    const dwk_section *section;
    uint64_t offset;
} dwki_exidx_span;

typedef struct dwki_exidx_index {
    dwki_exidx_span *spans; /* sorted and disjoint */
    size_t count;
    dwk_section *tables; /* the instances of `.ARM.extab`, in order of address */
    size_t table_count;
    dwk_error failure; /* of the first entry that could not be read; its status is 0 if none */
} dwki_exidx_index;

dwk_status dwki_exidx_index_of(const dwk_context *context, const dwki_exidx_index **index,
                               dwk_error *error);

/* NULL if no entry covers the address. */
const dwki_exidx_span *dwki_exidx_span_at(const dwki_exidx_index *index, uint64_t address);

static inline dwk_exidx_section dwki_exidx_bytes(const dwk_section *section)
{
    return (dwk_exidx_section){section->bytes, section->address, section->big_endian};
}

typedef struct dwki_exidx_record {
    dwk_exidx_entry entry;
    dwk_section holder; /* of the program, whose offsets count from its start */
    dwk_exidx_program program;
} dwki_exidx_record;

/* The entry at `offset` and, unless it cannot be unwound, its program. DWK_END past the last. After
 * a failure, the entry's `kind` is 0 unless that much was read. */
dwk_status dwki_exidx_read(const dwk_context *context, const dwk_section *section, uint64_t offset,
                           dwki_exidx_record *record, dwk_error *error);

/* As dwk_exidx_row, with the place in its errors. */
dwk_status dwki_exidx_record_row(const dwki_exidx_record *record, dwk_cfi_rule *storage,
                                 size_t capacity, dwk_cfi_row *row, dwk_error *error);

#endif
