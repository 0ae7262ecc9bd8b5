#include "sections/context/layout.h"

#include <string.h>

static const char *const names[DWKI_SECTION_ID_COUNT] = {
    [DWK_SECTION_INFO] = ".debug_info",
    [DWK_SECTION_TYPES] = ".debug_types",
    [DWK_SECTION_ABBREV] = ".debug_abbrev",
    [DWK_SECTION_STR] = ".debug_str",
    [DWK_SECTION_LINE_STR] = ".debug_line_str",
    [DWK_SECTION_STR_OFFSETS] = ".debug_str_offsets",
    [DWK_SECTION_ADDR] = ".debug_addr",
    [DWK_SECTION_LINE] = ".debug_line",
    [DWK_SECTION_ARANGES] = ".debug_aranges",
    [DWK_SECTION_RANGES] = ".debug_ranges",
    [DWK_SECTION_RNGLISTS] = ".debug_rnglists",
    [DWK_SECTION_LOC] = ".debug_loc",
    [DWK_SECTION_LOCLISTS] = ".debug_loclists",
    [DWK_SECTION_MACRO] = ".debug_macro",
    [DWK_SECTION_MACINFO] = ".debug_macinfo",
    [DWK_SECTION_NAMES] = ".debug_names",
    [DWK_SECTION_PUBNAMES] = ".debug_pubnames",
    [DWK_SECTION_PUBTYPES] = ".debug_pubtypes",
    [DWK_SECTION_GNU_PUBNAMES] = ".debug_gnu_pubnames",
    [DWK_SECTION_GNU_PUBTYPES] = ".debug_gnu_pubtypes",
    [DWK_SECTION_APPLE_NAMES] = ".apple_names",
    [DWK_SECTION_APPLE_TYPES] = ".apple_types",
    [DWK_SECTION_APPLE_NAMESPACES] = ".apple_namespaces",
    [DWK_SECTION_APPLE_OBJC] = ".apple_objc",
    [DWK_SECTION_GDB_INDEX] = ".gdb_index",
    [DWK_SECTION_CU_INDEX] = ".debug_cu_index",
    [DWK_SECTION_TU_INDEX] = ".debug_tu_index",
    [DWK_SECTION_SUP] = ".debug_sup",
    [DWK_SECTION_FRAME] = ".debug_frame",
    [DWK_SECTION_EH_FRAME] = ".eh_frame",
    [DWK_SECTION_EH_FRAME_HDR] = ".eh_frame_hdr",
    [DWK_SECTION_GCC_EXCEPT_TABLE] = ".gcc_except_table",
    [DWK_SECTION_INFO_DWO] = ".debug_info.dwo",
    [DWK_SECTION_TYPES_DWO] = ".debug_types.dwo",
    [DWK_SECTION_ABBREV_DWO] = ".debug_abbrev.dwo",
    [DWK_SECTION_STR_DWO] = ".debug_str.dwo",
    [DWK_SECTION_STR_OFFSETS_DWO] = ".debug_str_offsets.dwo",
    [DWK_SECTION_LINE_DWO] = ".debug_line.dwo",
    [DWK_SECTION_RNGLISTS_DWO] = ".debug_rnglists.dwo",
    [DWK_SECTION_LOC_DWO] = ".debug_loc.dwo",
    [DWK_SECTION_LOCLISTS_DWO] = ".debug_loclists.dwo",
    [DWK_SECTION_MACRO_DWO] = ".debug_macro.dwo",
    [DWK_SECTION_MACINFO_DWO] = ".debug_macinfo.dwo",
    [DWK_SECTION_ARM_EXIDX] = ".ARM.exidx",
    [DWK_SECTION_ARM_EXTAB] = ".ARM.extab",
};

const char *dwk_section_name(dwk_section_id id)
{
    return id < DWKI_SECTION_ID_COUNT ? names[id] : NULL;
}

dwk_section_id dwk_section_from_name(const char *name)
{
    for (dwk_section_id id = DWK_SECTION_INFO; id < DWKI_SECTION_ID_COUNT; id++) {
        if (strcmp(name, names[id]) == 0)
            return id;
    }
    return DWK_SECTION_NONE;
}
