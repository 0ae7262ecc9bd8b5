/* Names and versions of constants, from the tables. */
#include <dwarf/lowlevel/constants.h>

#include <dwki/fail.h>

typedef struct constant {
    uint32_t value;
    uint32_t version;
    const char *name;
} constant;

#define ROW(value, name, version, ...) {value, version, PREFIX #name},

static const constant tag_constants[] = {
#define PREFIX "DW_TAG_"
#include "../tables/tag.def"
#undef PREFIX
};

static const constant at_constants[] = {
#define PREFIX "DW_AT_"
#include "../tables/at.def"
#undef PREFIX
};

static const constant form_constants[] = {
#define PREFIX "DW_FORM_"
#include "../tables/form.def"
#undef PREFIX
};

static const constant op_constants[] = {
#define PREFIX "DW_OP_"
#include "../tables/op.def"
#undef PREFIX
};

static const constant op_llvm_constants[] = {
#define PREFIX "DW_OP_LLVM_"
#include "../tables/op_llvm.def"
#undef PREFIX
};

static const constant cfa_constants[] = {
#define PREFIX "DW_CFA_"
#include "../tables/cfa.def"
#undef PREFIX
};

static const constant eh_pe_constants[] = {
#define PREFIX "DW_EH_PE_"
#include "../tables/eh_pe.def"
#undef PREFIX
};

static const constant ut_constants[] = {
#define PREFIX "DW_UT_"
#include "../tables/ut.def"
#undef PREFIX
};

static const constant children_constants[] = {
#define PREFIX "DW_CHILDREN_"
#include "../tables/children.def"
#undef PREFIX
};

static const constant ate_constants[] = {
#define PREFIX "DW_ATE_"
#include "../tables/ate.def"
#undef PREFIX
};

static const constant lang_constants[] = {
#define PREFIX "DW_LANG_"
#include "../tables/lang.def"
#undef PREFIX
};

static const constant lname_constants[] = {
#define PREFIX "DW_LNAME_"
#include "../tables/lname.def"
#undef PREFIX
};

static const constant lns_constants[] = {
#define PREFIX "DW_LNS_"
#include "../tables/lns.def"
#undef PREFIX
};

static const constant lne_constants[] = {
#define PREFIX "DW_LNE_"
#include "../tables/lne.def"
#undef PREFIX
};

static const constant lnct_constants[] = {
#define PREFIX "DW_LNCT_"
#include "../tables/lnct.def"
#undef PREFIX
};

static const constant rle_constants[] = {
#define PREFIX "DW_RLE_"
#include "../tables/rle.def"
#undef PREFIX
};

static const constant lle_constants[] = {
#define PREFIX "DW_LLE_"
#include "../tables/lle.def"
#undef PREFIX
};

static const constant macro_constants[] = {
#define PREFIX "DW_MACRO_"
#include "../tables/macro.def"
#undef PREFIX
};

static const constant macro_gnu_constants[] = {
#define PREFIX "DW_MACRO_GNU_"
#include "../tables/macro_gnu.def"
#undef PREFIX
};

static const constant macinfo_constants[] = {
#define PREFIX "DW_MACINFO_"
#include "../tables/macinfo.def"
#undef PREFIX
};

static const constant idx_constants[] = {
#define PREFIX "DW_IDX_"
#include "../tables/idx.def"
#undef PREFIX
};

static const constant sect_constants[] = {
#define PREFIX "DW_SECT_"
#include "../tables/sect.def"
#undef PREFIX
};

static const constant sect_v2_constants[] = {
#define PREFIX "DW_SECT_"
#include "../tables/sect_v2.def"
#undef PREFIX
};

static const constant atom_constants[] = {
#define PREFIX "DW_ATOM_"
#include "../tables/atom.def"
#undef PREFIX
};

static const constant cc_constants[] = {
#define PREFIX "DW_CC_"
#include "../tables/cc.def"
#undef PREFIX
};

static const constant inl_constants[] = {
#define PREFIX "DW_INL_"
#include "../tables/inl.def"
#undef PREFIX
};

static const constant access_constants[] = {
#define PREFIX "DW_ACCESS_"
#include "../tables/access.def"
#undef PREFIX
};

static const constant vis_constants[] = {
#define PREFIX "DW_VIS_"
#include "../tables/vis.def"
#undef PREFIX
};

static const constant ds_constants[] = {
#define PREFIX "DW_DS_"
#include "../tables/ds.def"
#undef PREFIX
};

static const constant id_constants[] = {
#define PREFIX "DW_ID_"
#include "../tables/id.def"
#undef PREFIX
};

static const constant ord_constants[] = {
#define PREFIX "DW_ORD_"
#include "../tables/ord.def"
#undef PREFIX
};

static const constant dsc_constants[] = {
#define PREFIX "DW_DSC_"
#include "../tables/dsc.def"
#undef PREFIX
};

static const constant virtuality_constants[] = {
#define PREFIX "DW_VIRTUALITY_"
#include "../tables/virtuality.def"
#undef PREFIX
};

static const constant end_constants[] = {
#define PREFIX "DW_END_"
#include "../tables/end.def"
#undef PREFIX
};

static const constant defaulted_constants[] = {
#define PREFIX "DW_DEFAULTED_"
#include "../tables/defaulted.def"
#undef PREFIX
};

static const constant apple_property_constants[] = {
#define PREFIX "DW_APPLE_PROPERTY_"
#include "../tables/apple_property.def"
#undef PREFIX
};

static const constant apple_enum_kind_constants[] = {
#define PREFIX "DW_APPLE_ENUM_KIND_"
#include "../tables/apple_enum_kind.def"
#undef PREFIX
};

static const struct {
    const constant *constants;
    size_t count;
} families[] = {
#define FAMILY(name, constants) [DWK_FAMILY_##name] = {constants, DWKI_COUNT(constants)}
    FAMILY(TAG, tag_constants),
    FAMILY(AT, at_constants),
    FAMILY(FORM, form_constants),
    FAMILY(OP, op_constants),
    FAMILY(OP_LLVM, op_llvm_constants),
    FAMILY(CFA, cfa_constants),
    FAMILY(EH_PE, eh_pe_constants),
    FAMILY(UT, ut_constants),
    FAMILY(CHILDREN, children_constants),
    FAMILY(ATE, ate_constants),
    FAMILY(LANG, lang_constants),
    FAMILY(LNAME, lname_constants),
    FAMILY(LNS, lns_constants),
    FAMILY(LNE, lne_constants),
    FAMILY(LNCT, lnct_constants),
    FAMILY(RLE, rle_constants),
    FAMILY(LLE, lle_constants),
    FAMILY(MACRO, macro_constants),
    FAMILY(MACRO_GNU, macro_gnu_constants),
    FAMILY(MACINFO, macinfo_constants),
    FAMILY(IDX, idx_constants),
    FAMILY(SECT, sect_constants),
    FAMILY(SECT_V2, sect_v2_constants),
    FAMILY(ATOM, atom_constants),
    FAMILY(CC, cc_constants),
    FAMILY(INL, inl_constants),
    FAMILY(ACCESS, access_constants),
    FAMILY(VIS, vis_constants),
    FAMILY(DS, ds_constants),
    FAMILY(ID, id_constants),
    FAMILY(ORD, ord_constants),
    FAMILY(DSC, dsc_constants),
    FAMILY(VIRTUALITY, virtuality_constants),
    FAMILY(END, end_constants),
    FAMILY(DEFAULTED, defaulted_constants),
    FAMILY(APPLE_PROPERTY, apple_property_constants),
    FAMILY(APPLE_ENUM_KIND, apple_enum_kind_constants),
};

static const constant *find_constant(dwk_family family, uint64_t value)
{
    if (family >= DWKI_COUNT(families))
        return NULL;
    const constant *constants = families[family].constants;
    size_t low = 0;
    size_t high = families[family].count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (constants[middle].value == value)
            return &constants[middle];
        if (constants[middle].value < value)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const char *dwk_constant_name(dwk_family family, uint64_t value)
{
    const constant *found = find_constant(family, value);
    return found ? found->name : NULL;
}

uint32_t dwk_constant_version(dwk_family family, uint64_t value)
{
    const constant *found = find_constant(family, value);
    return found ? found->version : 0;
}
