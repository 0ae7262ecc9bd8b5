#include "support/support.h"

#include <dwarf/highlevel/names.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/types.h>

#include <string.h>

static const char *const layout_files[] = {"gcc2.so", "gcc5.so", "gcc4-types.so", "clang3.so",
                                           "clang5-types.so"};
static const char *const bit_field_files[] = {"gcc2.o",   "gcc4.o",   "gcc5.o",
                                              "clang2.o", "clang5.o", "clang2-be.o"};

static dwk_context *context;

static void open_input(const char *folder, const char *file)
{
    assert_ok(dwk_context_open(fixture(folder, file), NULL, &context, NULL));
}

static void close_input(void)
{
    dwk_context_close(context);
}

static dwk_die type_of(const char *variable)
{
    dwk_name_options options = {.struct_size = sizeof options, .kinds = DWK_NAME_VARIABLE};
    dwk_die die;
    size_t count;
    assert_ok(dwk_name_find(context, variable, &options, &die, 1, &count, NULL));
    assert_ok(dwk_type_of(&die, &die, NULL));
    return die;
}

static uint64_t size_of(dwk_die type)
{
    uint64_t size;
    assert_ok(dwk_type_size(&type, &size, NULL));
    return size;
}

static dwk_type_iter parts_of(dwk_die type)
{
    dwk_type_iter iter;
    assert_ok(dwk_type_parts(&type, &iter, NULL));
    return iter;
}

static dwk_member member_of(dwk_die type, const char *name)
{
    dwk_type_iter iter = parts_of(type);
    dwk_member member;
    do
        assert_ok(dwk_member_next(&iter, &member, NULL));
    while (!member.name || strcmp(member.name, name) != 0);
    return member;
}

START_TEST(bit_fields_have_one_position_in_every_version)
{
    open_input("cases/bit-fields", bit_field_files[_i]);
    dwk_member low = member_of(type_of("flags"), "low");
    dwk_member across = member_of(type_of("flags"), "across");
    ck_assert_uint_eq(low.bit_offset, 128);
    ck_assert_uint_eq(low.bit_size, 6);
    ck_assert_uint_eq(across.bit_offset, 134);
    ck_assert_uint_eq(across.bit_size, 5);
    ck_assert_uint_eq(across.flags, DWK_MEMBER_BIT_FIELD);
    ck_assert_uint_eq(member_of(type_of("flags"), "pad").flags, 0);
}
END_TEST

START_TEST(sizes_are_the_abis)
{
    open_input("inputs/layouts", layout_files[_i]);
    ck_assert_uint_eq(size_of(type_of("object")), 40);
    ck_assert_uint_eq(size_of(type_of("matrix")), 2400);
    ck_assert_uint_eq(size_of(type_of("handle")), 8);
    ck_assert_uint_eq(size_of(type_of("direction")), 4);
    ck_assert_uint_eq(size_of(type_of("method")), 16);
    ck_assert_uint_eq(size_of(type_of("field")), 8);

    /* Its own unit only declares this class. */
    ck_assert_uint_eq(size_of(type_of("keyed_object")), 32);
    ck_assert_uint_eq(member_of(type_of("keyed_object"), "payload").bit_offset, 64);

    dwk_die pointee = type_of("handle");
    uint64_t size;
    assert_ok(dwk_type_of(&pointee, &pointee, NULL));
    assert_status(dwk_type_size(&pointee, &size, NULL), DWK_NOT_FOUND);
}
END_TEST

START_TEST(members_include_bases_and_leave_out_statics)
{
    open_input("inputs/layouts", layout_files[_i]);
    static const struct {
        uint32_t flags;
        uint64_t offset, size;
    } expected[] = {{DWK_MEMBER_BASE_CLASS, 8, 2},
                    {DWK_MEMBER_BASE_CLASS | DWK_MEMBER_DYNAMIC, 0, 4},
                    {0, 0, 8},
                    {0, 16, 8},
                    {0, 24, 8}};
    dwk_type_iter iter = parts_of(type_of("object"));
    dwk_member member;
    for (size_t i = 0; i < COUNT(expected); i++) {
        assert_ok(dwk_member_next(&iter, &member, NULL));
        ck_assert_uint_eq(member.flags, expected[i].flags);
        ck_assert_uint_eq(member.bit_offset, expected[i].offset * 8);
        ck_assert_uint_eq(size_of(member.type), expected[i].size);
    }
    assert_status(dwk_member_next(&iter, &member, NULL), DWK_END);
}
END_TEST

START_TEST(arrays_have_bounds)
{
    open_input("inputs/layouts", layout_files[_i]);
    dwk_type_iter iter = parts_of(type_of("matrix"));
    dwk_dimension dimension;
    assert_ok(dwk_dimension_next(&iter, &dimension, NULL));
    ck_assert(dimension.is_known && dimension.lower_bound == 0 && dimension.count == 3);
    assert_ok(dwk_dimension_next(&iter, &dimension, NULL));
    ck_assert_uint_eq(dimension.count, 200);
    assert_status(dwk_dimension_next(&iter, &dimension, NULL), DWK_END);

    ck_assert_uint_eq(size_of(member_of(type_of("tails"), "none").type), 0);
    iter = parts_of(member_of(type_of("tails"), "rest").type);
    assert_ok(dwk_dimension_next(&iter, &dimension, NULL));
    ck_assert(!dimension.is_known);
}
END_TEST

START_TEST(peeling_reaches_the_scalar)
{
    open_input("inputs/layouts", layout_files[_i]);
    dwk_die type = type_of("scalar");
    uint32_t qualifiers, encoding;
    assert_ok(dwk_type_peel(&type, &type, &qualifiers, NULL));
    ck_assert_uint_eq(type.tag, DWK_TAG_base_type);
    ck_assert_uint_eq(qualifiers, DWK_TYPE_CONST | DWK_TYPE_VOLATILE);

    type = type_of("anything");
    assert_ok(dwk_type_of(&type, &type, NULL));
    assert_status(dwk_type_peel(&type, &type, &qualifiers, NULL), DWK_NOT_FOUND);
    ck_assert_uint_eq(qualifiers, DWK_TYPE_CONST);

    type = type_of("direction");
    assert_ok(dwk_type_encoding(&type, &encoding, NULL));
    ck_assert_uint_eq(encoding, DWK_ATE_signed);
    dwk_type_iter iter = parts_of(type);
    dwk_enumerator enumerator;
    assert_ok(dwk_enumerator_next(&iter, &enumerator, NULL));
    ck_assert_str_eq(enumerator.name, "minus");
    ck_assert_int_eq((int32_t)enumerator.value, -1);
}
END_TEST

START_TEST(a_type_made_from_itself_hits_the_limit)
{
    uint8_t tag = _i == 0 ? DWK_TAG_typedef : DWK_TAG_enumeration_type;
    dwk_section_bytes sections[] = {
        {.id = DWK_SECTION_ABBREV, .bytes = BYTES(1, tag, 0, DWK_AT_type, DWK_FORM_ref1, 0, 0, 0)},
        {.id = DWK_SECTION_INFO, .bytes = BYTES(9, 0, 0, 0, 4, 0, 0, 0, 0, 0, 8, 1, 11)},
    };
    dwk_target target = {.address_size = 8};
    assert_ok(dwk_context_open_sections(sections, COUNT(sections), &target, NULL, &context, NULL));
    dwk_die type;
    uint64_t size;
    uint32_t encoding;
    dwk_error error;
    assert_ok(dwk_die_at(context, 11, &type, NULL));
    assert_status(dwk_type_size(&type, &size, &error), DWK_E_LIMIT);
    ck_assert_uint_eq(error.offset, 11);
    assert_status(dwk_type_encoding(&type, &encoding, NULL), DWK_E_LIMIT);
}
END_TEST

static uint32_t language_of(dwk_die die)
{
    uint32_t language;
    assert_ok(dwk_unit_language(die.unit, &language, NULL));
    return language;
}

static const char *const shared_fortran_files[] = {"before", "first", "second"};

START_TEST(a_partial_unit_takes_its_importers_language)
{
    open_input("inputs/partial-units", shared_fortran_files[_i]);
    dwk_die grid = type_of("grid"), root;
    assert_ok(dwk_unit_root(grid.unit, &root, NULL));
    ck_assert_uint_eq(root.tag, _i == 0 ? DWK_TAG_compile_unit : DWK_TAG_partial_unit);
    ck_assert_uint_eq(language_of(grid), DWK_LNAME_Fortran);
    ck_assert_uint_eq(size_of(grid), 240);
}
END_TEST

/* A partial unit, one that imports it, and a unit that imports the second after another child. */
START_TEST(a_language_name_reaches_through_late_and_nested_imports)
{
    dwk_section_bytes sections[] = {
        {.id = DWK_SECTION_ABBREV,
         .bytes =
             BYTES(1, DWK_TAG_partial_unit, 1, 0, 0, 2, DWK_TAG_imported_unit, 0, DWK_AT_import,
                   DWK_FORM_ref_addr, 0, 0, 3, DWK_TAG_compile_unit, 1, DWK_AT_language_name, 1,
                   DWK_FORM_data1, 0, 0, 4, DWK_TAG_base_type, 0, 0, 0, 0)},
        {.id = DWK_SECTION_INFO,
         .bytes = BYTES(9, 0, 0, 0, 4, 0, 0, 0, 0, 0, 8, 1, 0,                  //
                        14, 0, 0, 0, 4, 0, 0, 0, 0, 0, 8, 1, 2, 11, 0, 0, 0, 0, //
                        16, 0, 0, 0, 4, 0, 0, 0, 0, 0, 8, 3, DWK_LNAME_Ada, 4, 2, 24, 0, 0, 0, 0)},
    };
    dwk_target target = {.address_size = 8};
    assert_ok(dwk_context_open_sections(sections, COUNT(sections), &target, NULL, &context, NULL));
    dwk_die innermost;
    assert_ok(dwk_die_at(context, 11, &innermost, NULL));
    ck_assert_uint_eq(language_of(innermost), DWK_LNAME_Ada);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("types");
    tcase_add_checked_fixture(tests, NULL, close_input);
    tcase_add_loop_test(tests, bit_fields_have_one_position_in_every_version, 0,
                        COUNT(bit_field_files));
    tcase_add_loop_test(tests, sizes_are_the_abis, 0, COUNT(layout_files));
    tcase_add_loop_test(tests, members_include_bases_and_leave_out_statics, 0, COUNT(layout_files));
    tcase_add_loop_test(tests, arrays_have_bounds, 0, COUNT(layout_files));
    tcase_add_loop_test(tests, peeling_reaches_the_scalar, 0, COUNT(layout_files));
    tcase_add_loop_test(tests, a_type_made_from_itself_hits_the_limit, 0, 2);
    tcase_add_loop_test(tests, a_partial_unit_takes_its_importers_language, 0,
                        COUNT(shared_fortran_files));
    tcase_add_test(tests, a_language_name_reaches_through_late_and_nested_imports);
    return run_tests(tests);
}
