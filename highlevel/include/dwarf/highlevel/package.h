/* `.debug_cu_index` and `.debug_tu_index`: where each unit's parts lie in a `.dwp` file (DWARF 5,
 * 7.3.5, and GNU's version 2). Rows count from 1, as in the file; columns and slots from 0. */
#ifndef DWK_HIGHLEVEL_PACKAGE_H
#define DWK_HIGHLEVEL_PACKAGE_H

#include <dwarf/highlevel/section.h>

DWK_BEGIN_DECLS

typedef struct dwk_package_index {
    const dwk_section *section;
    uint32_t version; /* 2 or 5 */
    uint32_t column_count;
    uint32_t row_count;
    uint32_t slot_count;
    uint64_t end_offset; /* of the last table */
    uint64_t reserved_[4];
} dwk_package_index;

/* A unit's part of one section. The file keeps only the low 32 bits of each number. */
typedef struct dwk_package_part {
    uint64_t offset;
    uint64_t size;
} dwk_package_part;

/* Reads the header, and checks that the tables fit, so that the other calls cannot fail. An empty
 * section is an index with no rows. More than 64 columns are DWK_E_LIMIT. */
DWK_API dwk_status dwk_package_index_read(const dwk_section *section, dwk_package_index *index,
                                          dwk_error *error);

/* The section that a column describes, such as DWK_SECTION_INFO_DWO, or DWK_SECTION_NONE if it
 * is unknown. `code`, which may be NULL, gets the number in the file. */
DWK_API dwk_section_id dwk_package_column(const dwk_package_index *index, uint32_t column,
                                          uint32_t *code);

/* The row in a slot of the hash table as it is stored, or 0 if the slot is empty. */
DWK_API uint32_t dwk_package_slot(const dwk_package_index *index, uint32_t slot,
                                  uint64_t *signature);

/* The row of the unit with that id or type signature, or 0 if there is none. The search gives up
 * after 1,024 collisions, which a table filled as the standard asks does not have. */
DWK_API uint32_t dwk_package_find(const dwk_package_index *index, uint64_t signature);

/* A row's part by column, or by a `.dwo` section's id. False if there is no such row or column. */
DWK_API bool dwk_package_cell(const dwk_package_index *index, uint32_t row, uint32_t column,
                              dwk_package_part *part);
DWK_API bool dwk_package_part_of(const dwk_package_index *index, uint32_t row, dwk_section_id id,
                                 dwk_package_part *part);

DWK_END_DECLS

#endif
