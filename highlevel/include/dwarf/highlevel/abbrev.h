/* `.debug_abbrev` as it is stored (DWARF 5, 7.5.3). Reading DIEs needs none of this. */
#ifndef DWK_HIGHLEVEL_ABBREV_H
#define DWK_HIGHLEVEL_ABBREV_H

#include <dwarf/highlevel/section.h>

DWK_BEGIN_DECLS

typedef struct dwk_abbrev {
    uint64_t offset;
    uint64_t end_offset; /* where the next one starts */
    uint64_t code;
    uint32_t tag;
    uint8_t children; /* 0 or 1 in a sound table */
    size_t spec_count;
    const dwk_section *section_;
    uint64_t next_spec_;
    uint64_t reserved_[2];
} dwk_abbrev;

/* One attribute of an abbreviation. */
typedef struct dwk_abbrev_spec {
    uint64_t offset;
    uint32_t name;
    uint32_t form;
    int64_t implicit_const;
    uint64_t reserved_;
} dwk_abbrev_spec;

/* Reads the abbreviation at `offset`. DWK_END at the zero that ends a table, or at the section's
 * end; `end_offset` is then where the next table starts. */
DWK_API dwk_status dwk_abbrev_read(const dwk_section *section, uint64_t offset, dwk_abbrev *abbrev,
                                   dwk_error *error);

/* The abbreviation's next attribute, or false after the last. */
DWK_API bool dwk_abbrev_spec_next(dwk_abbrev *abbrev, dwk_abbrev_spec *spec);

DWK_END_DECLS

#endif
