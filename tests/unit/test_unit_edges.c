/* Units whose tables, companions or shape could mislead a reader, or make it slow. */
#include "support/support.h"

#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/open.h>

#include <stdio.h>
#include <string.h>

static dwk_context *context;
static dwk_error error;
static uint8_t info[1 << 22];

static void tear_down(void)
{
    dwk_context_close(context);
    context = NULL;
}

static const dwk_unit *unit_at(size_t index)
{
    const dwk_unit *unit;
    assert_ok(dwk_unit_by_index(context, index, &unit, &error));
    return unit;
}

/* Opens a version 5 unit on the `size` bytes of DIEs at `dies`, and gives its root. */
static uint8_t *const dies = info + 12;
static dwk_die open_unit(size_t size, dwk_bytes abbrevs, dwk_section_id id, dwk_bytes other)
{
    for (unsigned i = 0; i < 4; i++)
        info[i] = (uint8_t)((size + 8) >> 8 * i);
    memcpy(info + 4, (uint8_t[]){5, 0, DWK_UT_compile, 8}, 4);
    dwk_section_bytes sections[] = {{.id = id, .bytes = other},
                                    {.id = DWK_SECTION_INFO, .bytes = {info, size + 12}},
                                    {.id = DWK_SECTION_ABBREV, .bytes = abbrevs}};
    dwk_target target = {.address_size = 8};
    dwk_die root;
    assert_ok(dwk_context_open_sections(sections, 3, &target, NULL, &context, &error));
    assert_ok(dwk_unit_root(unit_at(0), &root, &error));
    return root;
}

/* A root with a base and one more attribute, which is returned. */
static dwk_attr open_attr(dwk_bytes specs, dwk_bytes values, dwk_section_id id, dwk_bytes table)
{
    static uint8_t abbrevs[32] = {1, DWK_TAG_compile_unit, 0};
    memset(abbrevs + 3, 0, sizeof abbrevs - 3);
    memcpy(abbrevs + 3, specs.data, specs.size);
    dies[0] = 1;
    memcpy(dies + 1, values.data, values.size);
    dwk_die root = open_unit(1 + values.size, (dwk_bytes){abbrevs, sizeof abbrevs}, id, table);
    dwk_attr attr;
    assert_ok(dwk_die_attr(&root, specs.data[2], &attr, &error));
    return attr;
}

#define RANGES_SPECS                                                                               \
    BYTES(DWK_AT_rnglists_base, DWK_FORM_sec_offset, DWK_AT_ranges, DWK_FORM_rnglistx)
#define ADDRESS_SPECS(...) BYTES(DWK_AT_addr_base, DWK_FORM_sec_offset, DWK_AT_low_pc, __VA_ARGS__)
#define ONES 0xff, 0xff, 0xff, 0xff

START_TEST(the_table_before_does_not_make_a_header_64_bit)
{
    /* The first 8 bytes are how a list may end, as with DW_OP_constu 0xffffffff. */
    dwk_bytes table = BYTES(ONES, 0x0f, 0x9f, 0, 0, 18, 0, 0, 0, 5, 0, 8, 0, 2, 0, 0, 0, 8, 0, 0, 0,
                            9, 0, 0, 0, 0, 0);
    dwk_attr attr = open_attr(RANGES_SPECS, BYTES(20, 0, 0, 0, 1), DWK_SECTION_RNGLISTS, table);
    const dwk_section *section;
    uint64_t offset;
    assert_ok(dwk_attr_section_offset(&attr, &section, &offset, &error));
    ck_assert_uint_eq(offset, 29);
}
END_TEST

START_TEST(a_64_bit_table_serves_a_32_bit_unit)
{
    dwk_bytes table =
        BYTES(ONES, 17, 0, 0, 0, 0, 0, 0, 0, 5, 0, 8, 0, 1, 0, 0, 0, 8, 0, 0, 0, 0, 0, 0, 0, 0);
    dwk_attr attr = open_attr(RANGES_SPECS, BYTES(20, 0, 0, 0, 0), DWK_SECTION_RNGLISTS, table);
    const dwk_section *section;
    uint64_t offset;
    assert_ok(dwk_attr_section_offset(&attr, &section, &offset, &error));
    ck_assert_uint_eq(offset, 28);
}
END_TEST

START_TEST(an_indirect_implicit_constant_is_in_the_die)
{
    dwk_attr after =
        open_attr(BYTES(DWK_AT_const_value, DWK_FORM_indirect, DWK_AT_language, DWK_FORM_data1),
                  BYTES(DWK_FORM_implicit_const, 0xb8, 0x7e, 9), DWK_SECTION_STR, BYTES(0));
    ck_assert_uint_eq(after.raw, 9);
    dwk_die root;
    dwk_attr constant;
    int64_t value;
    assert_ok(dwk_unit_root(after.unit, &root, &error));
    assert_ok(dwk_die_attr(&root, DWK_AT_const_value, &constant, &error));
    assert_ok(dwk_attr_signed(&constant, &value, &error));
    ck_assert_int_eq(value, -200);
}
END_TEST

START_TEST(a_supplementary_file_means_its_own_strings)
{
    dwk_section_bytes sections[] = {
        {.id = DWK_SECTION_INFO,
         .bytes = BYTES(13, 0, 0, 0, 5, 0, DWK_UT_partial, 8, 0, 0, 0, 0, 1, 2, 0, 0, 0)},
        {.id = DWK_SECTION_ABBREV,
         .bytes = BYTES(1, DWK_TAG_partial_unit, 0, DWK_AT_name, DWK_FORM_strp_sup, 0, 0, 0)},
        {.id = DWK_SECTION_STR, .bytes = BYTES('a', 0, 'b', 0)},
        {.id = DWK_SECTION_SUP, .bytes = BYTES(5, 0, (uint8_t)_i, 0, 0)}};
    dwk_target target = {.address_size = 8};
    dwk_die root;
    const char *name = NULL;
    assert_ok(
        dwk_context_open_sections(sections, COUNT(sections), &target, NULL, &context, &error));
    assert_ok(dwk_unit_root(unit_at(0), &root, &error));
    assert_status(dwk_die_name(&root, &name, &error), _i ? DWK_OK : DWK_E_MISSING);
    if (_i)
        ck_assert_str_eq(name, "b");
}
END_TEST

START_TEST(a_list_index_stays_in_its_table)
{
    /* The count is 2, but the length leaves room for one offset. */
    dwk_bytes table = BYTES(12, 0, 0, 0, 5, 0, 8, 0, 2, 0, 0, 0, 4, 0, 0, 0, 4, 0, 0, 0);
    dwk_attr attr = open_attr(RANGES_SPECS, BYTES(12, 0, 0, 0, 1), DWK_SECTION_RNGLISTS, table);
    const dwk_section *section;
    uint64_t offset;
    assert_status(dwk_attr_section_offset(&attr, &section, &offset, &error), DWK_E_MALFORMED);
}
END_TEST

START_TEST(an_address_index_stays_in_its_table_after_a_tombstone)
{
    dwk_bytes table =
        BYTES(ONES, ONES, 12, 0, 0, 0, 5, 0, 8, 0, 7, 0, 0, 0, 0, 0, 0, 0, 4, 0, 0, 0, 5, 0, 8, 0);
    dwk_attr attr =
        open_attr(ADDRESS_SPECS(DWK_FORM_addrx), BYTES(16, 0, 0, 0, 0), DWK_SECTION_ADDR, table);
    uint64_t address;
    assert_ok(dwk_attr_address(&attr, &address, &error));
    ck_assert_uint_eq(address, 7);
    assert_status(dwk_unit_address(attr.unit, 1, &address, &error), DWK_E_MALFORMED);
}
END_TEST

START_TEST(a_large_index_with_an_offset_does_not_wrap)
{
    dwk_bytes value = BYTES(1, 0x80, 0x80, 0x80, 0x80, 0x10, 0, 0, 0, 0);
    memcpy(dies, value.data, value.size);
    dwk_bytes abbrevs = BYTES(1, DWK_TAG_compile_unit, 0, DWK_AT_low_pc, 0x81, 0x40, 0, 0);
    dwk_die root = open_unit(value.size, abbrevs, DWK_SECTION_NONE, (dwk_bytes){0});
    dwk_attr attr;
    assert_status(dwk_die_attr(&root, DWK_AT_low_pc, &attr, &error), DWK_E_OVERFLOW);
}
END_TEST

/* In the tests of size that follow, quadratic work would take many minutes. */

#define NESTING_ABBREVS BYTES(1, DWK_TAG_lexical_block, 1, 0, 0, 2, DWK_TAG_variable, 0, 0, 0, 0)

START_TEST(siblings_of_deep_dies_take_linear_work)
{
    /* Each block holds the next, and every other one a variable after that. */
    const size_t depth = 1000000;
    size_t size = depth;
    memset(dies, 1, depth);
    for (size_t i = depth; i-- > 0;) {
        if (i % 2 == 0)
            dies[size++] = 2;
        dies[size++] = 0;
    }
    dwk_bytes abbrevs = NESTING_ABBREVS;
    dwk_die die = open_unit(size, abbrevs, DWK_SECTION_NONE, (dwk_bytes){0}), sibling;
    size_t right = 0;
    for (size_t i = 1; i < depth && dwk_die_child(&die, &die, &error) == DWK_OK; i++) {
        dwk_status status = dwk_die_sibling(&die, &sibling, &error);
        right += i % 2 ? status == DWK_OK && sibling.offset == 12 + size - 2 - i / 2 * 3
                       : status == DWK_NOT_FOUND;
    }
    ck_assert_uint_eq(right, depth - 1);
}
END_TEST

/* Asking often enough moves the answers from a walk to the unit's index. */
START_TEST(siblings_do_not_change_with_use)
{
    uint64_t seed = (uint64_t)_i + 1;
    enum {
        SIZE = 200
    };
    memset(dies, 1, 8);
    for (size_t i = 8; i < SIZE; i++)
        dies[i] = (uint8_t)(next_random(&seed) % 3);
    dies[SIZE - 1 - next_random(&seed) % 20] = _i % 2 ? 9 : 2; /* 9 is an unknown code */
    dwk_bytes abbrevs = NESTING_ABBREVS;
    size_t changed = 0;
    dwk_status statuses[SIZE];
    uint64_t offsets[SIZE];
    for (size_t i = 0; i < SIZE * 40; i++) {
        if (i <= SIZE) {
            tear_down();
            open_unit(SIZE, abbrevs, DWK_SECTION_NONE, (dwk_bytes){0});
        }
        dwk_die die = {0};
        dwk_status status = dwk_die_at(context, 12 + i % SIZE, &die, &error);
        if (status == DWK_OK)
            status = dwk_die_sibling(&die, &die, &error);
        uint64_t offset = status < 0 ? error.offset : die.offset;
        changed += i >= SIZE && (status != statuses[i % SIZE] || offset != offsets[i % SIZE]);
        statuses[i % SIZE] = status;
        offsets[i % SIZE] = offset;
    }
    ck_assert_uint_eq(changed, 0);
}
END_TEST

START_TEST(a_null_entry_belongs_to_the_die_that_it_closes)
{
    memcpy(dies, (uint8_t[]){1, 1, 1, 2, 0, 0, 0}, 7);
    dwk_bytes abbrevs = NESTING_ABBREVS;
    dwk_die die = open_unit(7, abbrevs, DWK_SECTION_NONE, (dwk_bytes){0});
    dwk_die_iter iter = dwk_die_begin_at(&die, DWK_WALK_NULLS);
    for (size_t i = 0; i < 6; i++)
        assert_ok(dwk_die_next(&iter, &die, &error));
    assert_ok(dwk_die_parent(&die, &die, &error));
    ck_assert_uint_eq(die.offset, 13);
}
END_TEST

START_TEST(an_unended_string_is_not_searched_again)
{
    memset(info, 'x', sizeof info);
    info[1] = 0;
    dwk_section_bytes section = {.id = DWK_SECTION_STR, .bytes = {info, sizeof info}};
    dwk_target target = {.address_size = 8};
    assert_ok(dwk_context_open_sections(&section, 1, &target, NULL, &context, &error));
    const char *string;
    size_t refused = 0;
    for (size_t i = 0; i < sizeof info; i++)
        refused += dwk_context_string(context, section.id, i, &string, NULL) == DWK_E_TRUNCATED;
    ck_assert_uint_eq(refused, sizeof info - 2);
}
END_TEST

START_TEST(many_sections_of_one_name_keep_their_order)
{
    static dwk_section_bytes sections[200000];
    for (size_t i = 0; i < COUNT(sections); i++)
        sections[i] =
            (dwk_section_bytes){.id = i % 2 ? DWK_SECTION_INFO : DWK_SECTION_TYPES, .address = i};
    dwk_target target = {.address_size = 8};
    assert_ok(
        dwk_context_open_sections(sections, COUNT(sections), &target, NULL, &context, &error));
    const dwk_section *section;
    uint32_t count = 0;
    while (dwk_context_section(context, DWK_SECTION_INFO, count, &section, &error) == DWK_OK &&
           section->address == 2 * count + 1)
        count++;
    ck_assert_uint_eq(count, COUNT(sections) / 2);
}
END_TEST

START_TEST(units_that_share_a_huge_abbreviation_read_it_once)
{
    static uint8_t abbrevs[1 << 20] = {1, DWK_TAG_compile_unit, 0};
    memset(abbrevs + 3, DWK_FORM_flag_present, sizeof abbrevs - 6);
    dwk_bytes unit = BYTES(8, 0, 0, 0, 4, 0, 0, 0, 0, 0, 8, 1);
    const size_t count = 100000;
    /* In the second run, each unit's table starts two bytes further into the abbreviation. */
    for (size_t i = 0; i < count; i++) {
        memcpy(info + i * unit.size, unit.data, unit.size);
        for (unsigned byte = 0; _i == 1 && byte < 4; byte++)
            info[i * unit.size + 6 + byte] = (uint8_t)(2 * i >> 8 * byte);
    }
    dwk_section_bytes sections[] = {{.id = DWK_SECTION_INFO, .bytes = {info, count * unit.size}},
                                    {.id = DWK_SECTION_ABBREV, .bytes = {abbrevs, sizeof abbrevs}}};
    dwk_target target = {.address_size = 8};
    assert_ok(dwk_context_open_sections(sections, 2, &target, NULL, &context, &error));
    size_t refused = 0;
    dwk_unit_iter units = dwk_unit_begin(context);
    dwk_die root;
    for (const dwk_unit *next; dwk_unit_next(&units, &next, &error) == DWK_OK;)
        refused += dwk_unit_root(next, &root, &error) < 0;
    ck_assert_uint_eq(refused, count);
}
END_TEST

START_TEST(a_missing_debug_file_is_no_error_of_a_symbol_search)
{
    dwk_context_options options = {sizeof options, .flags = DWK_CONTEXT_NO_COMPANIONS};
    assert_ok(dwk_context_open(fixture("cases/separate-debug-files", "by-link.so"), &options,
                               &context, &error));
    dwk_error untouched = {0};
    dwk_symbol_match symbol;
    assert_status(dwk_context_symbol_at(context, 1, &symbol, &untouched), DWK_NOT_FOUND);
    assert_status(dwk_context_symbol_by_name(context, "hidden", &symbol, &untouched),
                  DWK_NOT_FOUND);
    assert_ok(untouched.status);
}
END_TEST

static size_t searches;

static bool offer_from_folder(void *folder, const dwk_companion_request *request, char *path,
                              size_t size)
{
    if (request->kind != DWK_COMPANION_SPLIT_FILE)
        return false;
    searches++;
    return snprintf(path, size, "%s/%s", (char *)folder, request->name) > 0;
}

START_TEST(a_dwo_is_opened_once_for_all_its_skeletons)
{
    bool is_stale = _i;
    dwk_search_options search = {
        sizeof search, .find = offer_from_folder,
        .user = (void *)fixture("inputs/split-files", is_stale ? "stale" : ".")};
    dwk_context_options options = {sizeof options, .search = &search};
    searches = 0;
    assert_ok(
        dwk_context_open(fixture("inputs/split-files", "alternating"), &options, &context, &error));
    for (size_t i = 0; i < 6; i++) {
        const dwk_unit *full;
        assert_status(dwk_unit_split(unit_at(i), &full, &error), is_stale ? DWK_E_MISSING : DWK_OK);
        if (is_stale)
            ck_assert_ptr_nonnull(strstr(error.detail, i % 2 ? "second.dwo" : "first.dwo"));
        else
            ck_assert_ptr_eq(dwk_unit_skeleton(full), unit_at(i));
    }
    ck_assert_uint_eq(searches, 2);
}
END_TEST

START_TEST(a_package_that_does_not_serve_is_named)
{
    const char *program = _i ? "stale-package/alternating" : "broken-package/alternating";
    assert_ok(dwk_context_open(fixture("inputs/split-files", program), NULL, &context, &error));
    const dwk_unit *full;
    assert_status(dwk_unit_split(unit_at(0), &full, &error), DWK_E_MISSING);
    ck_assert_ptr_nonnull(strstr(error.detail, "alternating.dwp"));
}
END_TEST

START_TEST(a_package_needs_the_index_of_its_units)
{
    dwk_bytes unit = BYTES(17, 0, 0, 0, 5, 0, DWK_UT_split_compile, 8, 0, 0, 0, 0, ONES, ONES, 1);
    dwk_section_bytes sections[] = {{.id = DWK_SECTION_INFO_DWO, .bytes = unit},
                                    {.id = DWK_SECTION_TU_INDEX}};
    dwk_target target = {.address_size = 8};
    const dwk_unit *found;
    assert_ok(dwk_context_open_sections(sections, 2, &target, NULL, &context, &error));
    assert_status(dwk_unit_by_index(context, 0, &found, &error), DWK_E_MALFORMED);
}
END_TEST

START_TEST(split_view_offsets_lead_to_the_views)
{
    const char *program = _i ? "gcc5" : "gcc4";
    assert_ok(
        dwk_context_open(fixture("cases/split-dwarf-ranges", program), NULL, &context, &error));
    const dwk_unit *full;
    assert_ok(dwk_unit_split(unit_at(0), &full, &error));
    dwk_die_iter iter = dwk_die_begin(full, 0);
    dwk_die die;
    dwk_attr attr;
    do
        assert_ok(dwk_die_next(&iter, &die, &error));
    while (dwk_die_attr(&die, DWK_AT_GNU_locviews, &attr, &error) != DWK_OK);
    dwk_list_iter views;
    dwk_list_entry first;
    const dwk_section *section;
    uint64_t offset;
    assert_ok(dwk_die_view_list(&die, &views, &error));
    assert_ok(dwk_list_next(&views, &first, &error));
    assert_ok(dwk_attr_section_offset(&attr, &section, &offset, &error));
    ck_assert_uint_eq(offset, first.offset);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("unit edges");
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_test(tests, the_table_before_does_not_make_a_header_64_bit);
    tcase_add_test(tests, a_64_bit_table_serves_a_32_bit_unit);
    tcase_add_test(tests, an_indirect_implicit_constant_is_in_the_die);
    tcase_add_loop_test(tests, a_supplementary_file_means_its_own_strings, 0, 2);
    tcase_add_test(tests, a_list_index_stays_in_its_table);
    tcase_add_test(tests, an_address_index_stays_in_its_table_after_a_tombstone);
    tcase_add_test(tests, a_large_index_with_an_offset_does_not_wrap);
    tcase_add_test(tests, siblings_of_deep_dies_take_linear_work);
    tcase_add_loop_test(tests, siblings_do_not_change_with_use, 0, 20);
    tcase_add_test(tests, a_null_entry_belongs_to_the_die_that_it_closes);
    tcase_add_test(tests, an_unended_string_is_not_searched_again);
    tcase_add_test(tests, many_sections_of_one_name_keep_their_order);
    tcase_add_loop_test(tests, units_that_share_a_huge_abbreviation_read_it_once, 0, 2);
    tcase_add_test(tests, a_missing_debug_file_is_no_error_of_a_symbol_search);
    tcase_add_loop_test(tests, a_dwo_is_opened_once_for_all_its_skeletons, 0, 2);
    tcase_add_loop_test(tests, a_package_that_does_not_serve_is_named, 0, 2);
    tcase_add_test(tests, a_package_needs_the_index_of_its_units);
    tcase_add_loop_test(tests, split_view_offsets_lead_to_the_views, 0, 2);
    return run_tests(tests);
}
