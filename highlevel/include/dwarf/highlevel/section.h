/* The sections that a context reads. */
#ifndef DWK_HIGHLEVEL_SECTION_H
#define DWK_HIGHLEVEL_SECTION_H

#include <dwarf/lowlevel/base.h>

DWK_BEGIN_DECLS

/* A section's role, whatever its container calls it. */
typedef uint32_t dwk_section_id;
enum {
    DWK_SECTION_NONE = 0,
    DWK_SECTION_INFO,
    DWK_SECTION_TYPES,
    DWK_SECTION_ABBREV,
    DWK_SECTION_STR,
    DWK_SECTION_LINE_STR,
    DWK_SECTION_STR_OFFSETS,
    DWK_SECTION_ADDR,
    DWK_SECTION_LINE,
    DWK_SECTION_ARANGES,
    DWK_SECTION_RANGES,
    DWK_SECTION_RNGLISTS,
    DWK_SECTION_LOC,
    DWK_SECTION_LOCLISTS,
    DWK_SECTION_MACRO,
    DWK_SECTION_MACINFO,
    DWK_SECTION_NAMES,
    DWK_SECTION_PUBNAMES,
    DWK_SECTION_PUBTYPES,
    DWK_SECTION_GNU_PUBNAMES,
    DWK_SECTION_GNU_PUBTYPES,
    DWK_SECTION_APPLE_NAMES,
    DWK_SECTION_APPLE_TYPES,
    DWK_SECTION_APPLE_NAMESPACES,
    DWK_SECTION_APPLE_OBJC,
    DWK_SECTION_GDB_INDEX,
    DWK_SECTION_CU_INDEX,
    DWK_SECTION_TU_INDEX,
    DWK_SECTION_SUP,
    DWK_SECTION_FRAME,
    DWK_SECTION_EH_FRAME,
    DWK_SECTION_EH_FRAME_HDR,
    DWK_SECTION_GCC_EXCEPT_TABLE,
    DWK_SECTION_INFO_DWO,
    DWK_SECTION_TYPES_DWO,
    DWK_SECTION_ABBREV_DWO,
    DWK_SECTION_STR_DWO,
    DWK_SECTION_STR_OFFSETS_DWO,
    DWK_SECTION_LINE_DWO,
    DWK_SECTION_RNGLISTS_DWO,
    DWK_SECTION_LOC_DWO,
    DWK_SECTION_LOCLISTS_DWO,
    DWK_SECTION_MACRO_DWO,
    DWK_SECTION_MACINFO_DWO,
    DWK_SECTION_ARM_EXIDX,
    DWK_SECTION_ARM_EXTAB,
};

/* A section's bytes, decompressed and relocated. The context owns it. */
typedef struct dwk_section {
    dwk_section_id id;
    uint32_t instance; /* which of the file's sections with this id, from 0 */
    dwk_bytes bytes;
    uint64_t address; /* where it is loaded, or 0 */
    const char *name; /* as ELF spells it */
    const char *file; /* the file that holds it, or NULL */
    bool big_endian;
    /* NULL, or a relocation that could not be applied: the bytes are right but for that place. */
    const dwk_error *problem;
    uint64_t reserved_[4];
} dwk_section;

/* A section's name as ELF spells it, such as ".debug_info". NULL for an unknown id, which ends
 * a loop over all ids from DWK_SECTION_INFO. */
DWK_API const char *dwk_section_name(dwk_section_id id);

/* The id of the section that ELF calls `name`, or DWK_SECTION_NONE. */
DWK_API dwk_section_id dwk_section_from_name(const char *name);

DWK_END_DECLS

#endif
