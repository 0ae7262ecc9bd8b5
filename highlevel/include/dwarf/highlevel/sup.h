/* `.debug_sup`, which ties a file to its supplementary file (DWARF 5, 7.3.6). To open that file,
 * see dwk_context_supplement. */
#ifndef DWK_HIGHLEVEL_SUP_H
#define DWK_HIGHLEVEL_SUP_H

#include <dwarf/highlevel/section.h>

DWK_BEGIN_DECLS

typedef struct dwk_sup {
    uint16_t version;
    bool is_supplementary; /* this is the supplementary file itself, and `file_name` is empty */
    const char *file_name;
    dwk_bytes checksum;
    uint64_t reserved_[2];
} dwk_sup;

/* Reads the section's one record, whose name and checksum are borrowed from it. */
DWK_API dwk_status dwk_sup_read(const dwk_section *section, dwk_sup *sup, dwk_error *error);

DWK_END_DECLS

#endif
