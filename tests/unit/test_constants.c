/* The public enums against the tables, and what the tables say. */
#include <dwarf/lowlevel/constants.h>

#include "support/support.h"

#include <string.h>

typedef struct constant {
    dwk_family family;
    uint64_t in_table;
    uint64_t in_enum;
    unsigned version;
    const char *name;
} constant;

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define ROW(value, name, version, ...)                                                             \
    {JOIN(DWK_FAMILY_, FAMILY), value, JOIN(JOIN(DWK_, FAMILY), _##name), version, "_" #name},

static const constant constants[] = {
#define FAMILY TAG
#include "../../lowlevel/tables/tag.def"
#undef FAMILY
#define FAMILY AT
#include "../../lowlevel/tables/at.def"
#undef FAMILY
#define FAMILY FORM
#include "../../lowlevel/tables/form.def"
#undef FAMILY
#define FAMILY OP
#include "../../lowlevel/tables/op.def"
#undef FAMILY
#define FAMILY OP_LLVM
#include "../../lowlevel/tables/op_llvm.def"
#undef FAMILY
#define FAMILY CFA
#include "../../lowlevel/tables/cfa.def"
#undef FAMILY
#define FAMILY EH_PE
#include "../../lowlevel/tables/eh_pe.def"
#undef FAMILY
#define FAMILY UT
#include "../../lowlevel/tables/ut.def"
#undef FAMILY
#define FAMILY CHILDREN
#include "../../lowlevel/tables/children.def"
#undef FAMILY
#define FAMILY ATE
#include "../../lowlevel/tables/ate.def"
#undef FAMILY
#define FAMILY LANG
#include "../../lowlevel/tables/lang.def"
#undef FAMILY
#define FAMILY LNAME
#include "../../lowlevel/tables/lname.def"
#undef FAMILY
#define FAMILY LNS
#include "../../lowlevel/tables/lns.def"
#undef FAMILY
#define FAMILY LNE
#include "../../lowlevel/tables/lne.def"
#undef FAMILY
#define FAMILY LNCT
#include "../../lowlevel/tables/lnct.def"
#undef FAMILY
#define FAMILY RLE
#include "../../lowlevel/tables/rle.def"
#undef FAMILY
#define FAMILY LLE
#include "../../lowlevel/tables/lle.def"
#undef FAMILY
#define FAMILY MACRO
#include "../../lowlevel/tables/macro.def"
#undef FAMILY
#define FAMILY MACRO_GNU
#include "../../lowlevel/tables/macro_gnu.def"
#undef FAMILY
#define FAMILY MACINFO
#include "../../lowlevel/tables/macinfo.def"
#undef FAMILY
#define FAMILY IDX
#include "../../lowlevel/tables/idx.def"
#undef FAMILY
#define FAMILY SECT
#include "../../lowlevel/tables/sect.def"
#undef FAMILY
#define FAMILY SECT_V2
#include "../../lowlevel/tables/sect_v2.def"
#undef FAMILY
#define FAMILY ATOM
#include "../../lowlevel/tables/atom.def"
#undef FAMILY
#define FAMILY CC
#include "../../lowlevel/tables/cc.def"
#undef FAMILY
#define FAMILY INL
#include "../../lowlevel/tables/inl.def"
#undef FAMILY
#define FAMILY ACCESS
#include "../../lowlevel/tables/access.def"
#undef FAMILY
#define FAMILY VIS
#include "../../lowlevel/tables/vis.def"
#undef FAMILY
#define FAMILY DS
#include "../../lowlevel/tables/ds.def"
#undef FAMILY
#define FAMILY ID
#include "../../lowlevel/tables/id.def"
#undef FAMILY
#define FAMILY ORD
#include "../../lowlevel/tables/ord.def"
#undef FAMILY
#define FAMILY DSC
#include "../../lowlevel/tables/dsc.def"
#undef FAMILY
#define FAMILY VIRTUALITY
#include "../../lowlevel/tables/virtuality.def"
#undef FAMILY
#define FAMILY END
#include "../../lowlevel/tables/end.def"
#undef FAMILY
#define FAMILY DEFAULTED
#include "../../lowlevel/tables/defaulted.def"
#undef FAMILY
#define FAMILY APPLE_PROPERTY
#include "../../lowlevel/tables/apple_property.def"
#undef FAMILY
#define FAMILY APPLE_ENUM_KIND
#include "../../lowlevel/tables/apple_enum_kind.def"
#undef FAMILY
};

START_TEST(enums_match_the_tables)
{
    for (size_t i = 0; i < COUNT(constants); i++) {
        const constant *c = &constants[i];
        ck_assert_msg(c->in_enum == c->in_table, "%s", c->name);
        const char *name = dwk_constant_name(c->family, c->in_table);
        ck_assert_msg(name != NULL, "%s is out of order", c->name);
        ck_assert_str_eq(name + strlen(name) - strlen(c->name), c->name);
        ck_assert_uint_eq(dwk_constant_version(c->family, c->in_table), c->version);
    }
}
END_TEST

START_TEST(unknown_values_have_no_facts)
{
    ck_assert_str_eq(dwk_constant_name(DWK_FAMILY_TAG, 0x0d), "DW_TAG_member");
    ck_assert_ptr_null(dwk_constant_name(DWK_FAMILY_TAG, 0x10000000d));
    ck_assert_ptr_null(dwk_constant_name(DWK_FAMILY_NONE, 0));
    ck_assert_ptr_null(dwk_constant_name(1000, 1));
    ck_assert_uint_eq(dwk_constant_version(DWK_FAMILY_FORM, 0x7f), 0);
    ck_assert_uint_eq(dwk_attribute_classes(0x3fff), 0);
    ck_assert_uint_eq(dwk_form_classes(0x7f, 5), 0);
    ck_assert_uint_eq(dwk_language_lower_bound(0xffff), 0);
}
END_TEST

START_TEST(every_standard_attribute_has_a_form)
{
    dwk_classes offered = 0;
    for (uint64_t form = 0; form < 0x100; form++)
        offered |= dwk_form_classes(form, 5);
    for (size_t i = 0; i < COUNT(constants); i++) {
        const constant *c = &constants[i];
        if (c->family == DWK_FAMILY_AT) {
            dwk_classes classes = dwk_attribute_classes(c->in_table);
            ck_assert_msg((classes != 0 || c->version == 0) && !(classes & ~offered), "%s",
                          c->name);
        }
    }
}
END_TEST

START_TEST(classes_depend_on_the_version)
{
    dwk_classes location = dwk_attribute_classes(DWK_AT_location);
    ck_assert_uint_eq(location & dwk_form_classes(DWK_FORM_block1, 3), DWK_CLASSES_EXPRLOC);
    ck_assert_uint_eq(location & dwk_form_classes(DWK_FORM_data4, 3), DWK_CLASSES_LOCLIST);
    ck_assert_uint_eq(location & dwk_form_classes(DWK_FORM_block1, 4), 0);
    ck_assert_uint_eq(location & dwk_form_classes(DWK_FORM_data4, 4), 0);
    ck_assert_uint_eq(location & dwk_form_classes(DWK_FORM_sec_offset, 4), DWK_CLASSES_LOCLIST);
}
END_TEST

START_TEST(attributes_name_their_values)
{
    static const struct {
        uint32_t attribute;
        const char *name_of_one;
    } cases[] = {
        {DWK_AT_accessibility, "DW_ACCESS_public"},
        {DWK_AT_APPLE_enum_kind, "DW_APPLE_ENUM_KIND_Open"},
        {DWK_AT_language, "DW_LANG_C89"},
        {DWK_AT_calling_convention, "DW_CC_normal"},
        {DWK_AT_decimal_sign, "DW_DS_unsigned"},
        {DWK_AT_defaulted, "DW_DEFAULTED_in_class"},
        {DWK_AT_encoding, "DW_ATE_address"},
        {DWK_AT_endianity, "DW_END_big"},
        {DWK_AT_identifier_case, "DW_ID_up_case"},
        {DWK_AT_inline, "DW_INL_inlined"},
        {DWK_AT_language_name, "DW_LNAME_Ada"},
        {DWK_AT_ordering, "DW_ORD_col_major"},
        {DWK_AT_virtuality, "DW_VIRTUALITY_virtual"},
        {DWK_AT_visibility, "DW_VIS_local"},
        {DWK_AT_byte_size, NULL},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        ck_assert_pstr_eq(dwk_constant_name(dwk_attribute_family(cases[i].attribute), 1),
                          cases[i].name_of_one);
}
END_TEST

/* DWARF 5, table 7.17. A later edition of a language keeps its first index. */
START_TEST(arrays_start_where_their_language_says)
{
    static const char *const from_one[] = {"_Ada",    "_Cobol", "_Fortran", "_Julia",  "_Modula",
                                           "_Pascal", "_PLI",   "_Algol",   "_Erlang", "_Elixir"};
    for (size_t i = 0; i < COUNT(constants); i++) {
        const constant *c = &constants[i];
        if (c->family != DWK_FAMILY_LANG)
            continue;
        unsigned expected = 0;
        for (size_t k = 0; k < COUNT(from_one); k++)
            expected |= strstr(c->name, from_one[k]) != NULL;
        ck_assert_msg(dwk_language_lower_bound(c->in_table) == expected, "%s", c->name);
    }
}
END_TEST

START_TEST(every_form_but_indirect_has_a_class)
{
    for (size_t i = 0; i < COUNT(constants); i++) {
        const constant *c = &constants[i];
        if (c->family == DWK_FAMILY_FORM && c->in_table != DWK_FORM_indirect)
            ck_assert_msg(dwk_form_classes(c->in_table, 5) != 0, "%s", c->name);
    }
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("constants");
    tcase_add_test(tests, enums_match_the_tables);
    tcase_add_test(tests, unknown_values_have_no_facts);
    tcase_add_test(tests, every_standard_attribute_has_a_form);
    tcase_add_test(tests, classes_depend_on_the_version);
    tcase_add_test(tests, attributes_name_their_values);
    tcase_add_test(tests, arrays_start_where_their_language_says);
    tcase_add_test(tests, every_form_but_indirect_has_a_class);
    return run_tests(tests);
}
