/* Range and location lists: each encoding by hand, then what compilers write. */
#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/names.h>
#include <dwarf/highlevel/open.h>

#include "support/support.h"

#include <string.h>

static const dwk_encoding two_bytes = {.version = 5, .address_size = 2, .offset_size = 4};

static dwk_section section_of(dwk_section_id id, dwk_bytes bytes)
{
    return (dwk_section){.id = id, .bytes = bytes, .name = dwk_section_name(id)};
}

static dwk_list_entry next_entry(dwk_list_iter *iter, dwk_list_role role, uint8_t kind)
{
    dwk_list_entry entry;
    assert_ok(dwk_list_next(iter, &entry, NULL));
    ck_assert_uint_eq(entry.role, role);
    ck_assert_uint_eq(entry.kind, kind);
    return entry;
}

static void assert_range(dwk_range range, uint64_t begin, uint64_t end)
{
    ck_assert_uint_eq(range.begin, begin);
    ck_assert_uint_eq(range.end, end);
}

/* The list must give exactly those begins and ends. */
static void assert_ranges(dwk_list_iter iter, const uint64_t *bounds, size_t count)
{
    dwk_range range;
    for (size_t i = 0; i < count; i += 2) {
        assert_ok(dwk_range_next(&iter, &range, NULL));
        assert_range(range, bounds[i], bounds[i + 1]);
    }
    assert_status(dwk_range_next(&iter, &range, NULL), DWK_END);
}

// clang-format off
START_TEST(range_lists_skip_what_holds_no_address)
{
    dwk_section section = section_of(DWK_SECTION_RNGLISTS, BYTES(
        DWK_RLE_offset_pair, 1, 2,             /* no base is known */
        DWK_RLE_base_address, 0x00, 0x10,
        DWK_RLE_offset_pair, 1, 0x80, 0x01,
        DWK_RLE_offset_pair, 4, 4,             /* empty */
        DWK_RLE_start_end, 9, 0, 8, 0,         /* inverted */
        DWK_RLE_start_length, 0xf0, 0xff, 16,  /* up to the top of memory */
        DWK_RLE_base_address, 0xff, 0xff,      /* dropped */
        DWK_RLE_offset_pair, 2, 8,
        DWK_RLE_start_end, 0, 0, 3, 0,
        DWK_RLE_end_of_list));
    const uint64_t bounds[] = {0x1001, 0x1080, 0xfff0, 0x10000, 0, 3};
    assert_ranges(dwk_list_begin(&section, 0, two_bytes, NULL), bounds, COUNT(bounds));
}
END_TEST

START_TEST(old_range_lists)
{
    dwk_section section = section_of(DWK_SECTION_RANGES, BYTES(
        0xff, 0xff, 0x10, 0x00,
        0x00, 0x00, 0x00, 0x04,
        0xff, 0xfe, 0xff, 0xff,  /* dropped */
        0x00, 0x01, 0x00, 0x01,  /* dropped */
        0x00, 0x00, 0x00, 0x00));
    section.big_endian = true;
    dwk_list_iter iter = dwk_list_begin(&section, 0, two_bytes, NULL);
    assert_ranges(iter, (const uint64_t[]){0x1000, 0x1004}, 2);
    ck_assert_uint_eq(next_entry(&iter, DWK_LIST_BASE, DWK_RLE_base_address).operands[0], 0x1000);
}
END_TEST

START_TEST(location_entries_as_stored)
{
    dwk_section section = section_of(DWK_SECTION_LOCLISTS, BYTES(
        DWK_LLE_GNU_view_pair, 3, 4,
        DWK_LLE_startx_endx, 5, 6, 1, DWK_OP_reg1,
        DWK_LLE_default_location, 1, DWK_OP_reg2,
        DWK_LLE_start_length, 0x20, 0, 0, 1, DWK_OP_reg3,
        DWK_LLE_end_of_list));
    dwk_list_iter iter = dwk_list_begin(&section, 0, two_bytes, NULL);
    dwk_list_iter filtered = iter;
    ck_assert_uint_eq(next_entry(&iter, DWK_LIST_VIEWS, DWK_LLE_GNU_view_pair).operands[1], 4);
    dwk_list_entry entry = next_entry(&iter, DWK_LIST_BOUNDED, DWK_LLE_startx_endx);
    ck_assert(!entry.resolved && entry.operand_count == 2 && entry.expression_offset == 7);
    next_entry(&iter, DWK_LIST_DEFAULT, DWK_LLE_default_location);
    assert_range(next_entry(&iter, DWK_LIST_BOUNDED, DWK_LLE_start_length).range, 0x20, 0x20);
    next_entry(&iter, DWK_LIST_END, DWK_LLE_end_of_list);
    assert_status(dwk_list_next(&iter, &entry, NULL), DWK_END);
    ck_assert_uint_eq(dwk_list_iter_offset(&iter), section.bytes.size);

    dwk_location_entry location;
    assert_ok(dwk_location_next(&filtered, &location, NULL));
    ck_assert(location.is_default && location.expression.data[0] == DWK_OP_reg2);
    assert_ok(dwk_location_next(&filtered, &location, NULL));
    ck_assert(!location.is_default && location.expression.data[0] == DWK_OP_reg3);
    assert_status(dwk_location_next(&filtered, &location, NULL), DWK_END);
}
END_TEST

START_TEST(a_bad_list_stays_failed)
{
    const struct {
        dwk_section section;
        dwk_status status;
        uint64_t offset;
    } cases[] = {
        {section_of(DWK_SECTION_RNGLISTS, BYTES(DWK_RLE_offset_pair, 1, 2, 8)), DWK_E_UNSUPPORTED, 3},
        {section_of(DWK_SECTION_RNGLISTS, BYTES(DWK_RLE_offset_pair, 1, 2)), DWK_E_TRUNCATED, 3},
        {section_of(DWK_SECTION_LOC, BYTES(1, 0, 2, 0, 9, 0, DWK_OP_reg0)), DWK_E_TRUNCATED, 0},
        {section_of(DWK_SECTION_LOC_DWO, BYTES(DWK_LLE_default_location, 0, 0)), DWK_E_UNSUPPORTED, 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        dwk_list_iter iter = dwk_list_begin(&cases[i].section, 0, two_bytes, NULL);
        for (int attempt = 0; attempt < 2; attempt++) {
            dwk_range range;
            dwk_error error;
            assert_status(dwk_range_next(&iter, &range, &error), cases[i].status);
            ck_assert_str_eq(error.section, cases[i].section.name);
            ck_assert_uint_eq(error.offset, cases[i].offset);
        }
    }
}
END_TEST

START_TEST(a_tables_address_size_outranks_its_units)
{
    const dwk_section_bytes sections[] = {
        {.id = DWK_SECTION_ABBREV, .bytes = BYTES(
            1, DWK_TAG_compile_unit, 0, DWK_AT_ranges, DWK_FORM_sec_offset, 0, 0, 0)},
        {.id = DWK_SECTION_INFO, .bytes = BYTES(
            13, 0, 0, 0, 5, 0, DWK_UT_compile, 8, 0, 0, 0, 0, 1, 24, 0, 0, 0)},
        {.id = DWK_SECTION_RNGLISTS, .bytes = BYTES(
            8, 0, 0, 0, 5, 0, 8, 0, 0, 0, 0, 0,
            13, 0, 0, 0, 5, 0, 2, 0, 0, 0, 0, 0, DWK_RLE_start_length, 0x34, 0x12, 2, 0)},
    };
    dwk_context *context;
    const dwk_target target = {.address_size = 8};
    assert_ok(dwk_context_open_sections(sections, COUNT(sections), &target, NULL, &context, NULL));
    dwk_die root;
    assert_ok(dwk_die_at(context, 12, &root, NULL));
    assert_status(dwk_die_covers(&root, 0x1233, NULL), DWK_NOT_FOUND);
    assert_ok(dwk_die_covers(&root, 0x1235, NULL));
    assert_status(dwk_die_covers(&root, 0x1236, NULL), DWK_NOT_FOUND);
    dwk_context_close(context);
}
END_TEST

START_TEST(table_headers)
{
    dwk_section section = section_of(DWK_SECTION_ADDR, BYTES(
        4, 0, 0, 0, 9, 0, 2, 0,
        0xff, 0xff, 0xff, 0xff, 10, 0, 0, 0, 0, 0, 0, 0, 5, 0, 2, 1, 7, 1, 0, 7, 2, 0));
    dwk_table_header table;
    assert_status(dwk_table_header_read(&section, 0, &table, NULL), DWK_E_UNSUPPORTED);
    assert_ok(dwk_table_header_read(&section, table.end_offset, &table, NULL));
    ck_assert(table.encoding.offset_size == 8 && table.base == 24 && table.count == 2);
    uint64_t address;
    assert_ok(dwk_table_entry(&table, 1, &address, NULL));
    ck_assert_uint_eq(address, 2);
    assert_status(dwk_table_entry(&table, 2, &address, NULL), DWK_END);
    assert_status(dwk_table_header_read(&section, table.end_offset, &table, NULL), DWK_END);

    section = section_of(DWK_SECTION_LOCLISTS, BYTES(12, 0, 0, 0, 5, 0, 8, 0, 2, 0, 0, 0, 0, 0, 0, 0));
    assert_status(dwk_table_header_read(&section, 0, &table, NULL), DWK_E_TRUNCATED);
}
END_TEST
// clang-format on

static dwk_context *open_fixture(const char *folder, const char *file)
{
    dwk_context *context;
    assert_ok(dwk_context_open(fixture(folder, file), NULL, &context, NULL));
    return context;
}

static dwk_die function_named(const dwk_context *context, const char *name)
{
    dwk_die die;
    size_t count;
    assert_ok(dwk_name_find(context, name, NULL, &die, 1, &count, NULL));
    return die;
}

/* The first DIE below `parent` that has that attribute and a tag of `tag`. */
static dwk_die first_below(const dwk_die *parent, uint32_t tag, uint32_t attribute)
{
    dwk_die_iter iter = dwk_die_begin_at(parent, 0);
    dwk_die die;
    do {
        assert_ok(dwk_die_next(&iter, &die, NULL));
    } while (die.tag != tag || !dwk_die_has_attr(&die, attribute));
    return die;
}

static dwk_range first_range(const dwk_die *die)
{
    dwk_list_iter iter;
    dwk_range range;
    assert_ok(dwk_die_ranges(die, &iter, NULL));
    assert_ok(dwk_range_next(&iter, &range, NULL));
    return range;
}

/* There is one pair of views for each location, and the pairs end where the list starts. */
static void assert_views_match(const dwk_die *die)
{
    dwk_attr attr;
    dwk_list_iter list;
    dwk_list_iter views;
    assert_ok(dwk_die_attr(die, DWK_AT_location, &attr, NULL));
    assert_ok(dwk_attr_list(&attr, &list, NULL));
    assert_ok(dwk_die_view_list(die, &views, NULL));
    uint64_t start = dwk_list_iter_offset(&list);
    dwk_location_entry location;
    while (dwk_location_next(&list, &location, NULL) == DWK_OK)
        next_entry(&views, DWK_LIST_VIEWS, DWK_LLE_GNU_view_pair);
    ck_assert_uint_eq(dwk_list_iter_offset(&views), start);
}

START_TEST(location_views)
{
    static const uint8_t first_operations[] = {DWK_OP_lit0, DWK_OP_reg0, DWK_OP_reg3, DWK_OP_breg3,
                                               DWK_OP_reg0};
    dwk_context *context = open_fixture("cases/location-views", _i ? "v5.so" : "v4.so");
    dwk_die sum = function_named(context, "sum");
    dwk_die total = first_below(&sum, DWK_TAG_variable, DWK_AT_location);
    assert_views_match(&total);
    dwk_attr attr;
    dwk_list_iter iter;
    dwk_location_entry location;
    assert_ok(dwk_die_attr(&total, DWK_AT_location, &attr, NULL));
    assert_ok(dwk_attr_locations(&attr, &iter, NULL));
    for (size_t i = 0; i < COUNT(first_operations); i++) {
        assert_ok(dwk_location_next(&iter, &location, NULL));
        ck_assert_uint_eq(location.expression.data[0], first_operations[i]);
    }
    assert_status(dwk_location_next(&iter, &location, NULL), DWK_END);

    dwk_range code = first_range(&sum);
    dwk_die seed = first_below(&sum, DWK_TAG_formal_parameter, DWK_AT_location);
    assert_ok(dwk_die_attr(&seed, DWK_AT_location, &attr, NULL));
    assert_ok(dwk_attr_location_at(&attr, code.begin, &location, NULL));
    ck_assert_uint_eq(location.expression.data[0], DWK_OP_reg5);
    assert_status(dwk_attr_location_at(&attr, code.end, &location, NULL), DWK_NOT_FOUND);

    assert_ok(dwk_die_attr(&sum, DWK_AT_frame_base, &attr, NULL));
    assert_ok(dwk_attr_location_at(&attr, code.end, &location, NULL));
    ck_assert(location.is_default && location.expression.size == 1);
    ck_assert_uint_eq(location.section->bytes.data[location.expression_offset],
                      DWK_OP_call_frame_cfa);
    dwk_context_close(context);
}
END_TEST

START_TEST(views_in_split_units)
{
    static const char *const programs[] = {"gcc4-split", "packed/gcc4-split", "gcc5-split"};
    dwk_context *context = open_fixture("inputs/tables", programs[_i]);
    dwk_die measure = function_named(context, "measure");
    dwk_die parameter = first_below(&measure, DWK_TAG_formal_parameter, DWK_AT_GNU_locviews);
    assert_views_match(&parameter);
    dwk_context_close(context);
}
END_TEST

START_TEST(indexed_range_list)
{
    dwk_context *context = open_fixture("cases/rnglistx-inline", "prog");
    dwk_die second = function_named(context, "second");
    dwk_die call = first_below(&second, DWK_TAG_inlined_subroutine, DWK_AT_ranges);
    uint64_t start = first_range(&second).begin;
    dwk_list_iter iter;
    assert_ok(dwk_die_ranges(&call, &iter, NULL));
    assert_ranges(iter, (const uint64_t[]){start, start + 7, start + 0xf, start + 0x11}, 4);
    dwk_context_close(context);
}
END_TEST

START_TEST(split_ranges)
{
    static const char *const programs[] = {"gcc4",          "gcc5",         "clang4",
                                           "clang5",        "packed/gcc4",  "packed/gcc5",
                                           "packed/clang4", "packed/clang5"};
    dwk_context *context = open_fixture("cases/split-dwarf-ranges", programs[_i]);
    dwk_die second = function_named(context, "second");
    uint64_t start = first_range(&second).begin;
    dwk_symbol_match symbol;
    assert_ok(dwk_context_symbol_at(context, start, &symbol, NULL));
    ck_assert(strcmp(symbol.name, "second") == 0 && symbol.address == start);

    dwk_die first = function_named(context, "first");
    dwk_die inner[] = {first_below(&second, DWK_TAG_inlined_subroutine, DWK_AT_ranges), {0}};
    assert_ok(dwk_unit_root(second.unit, &inner[1], NULL));
    for (size_t i = 0; i < COUNT(inner); i++) {
        assert_ok(dwk_die_covers(&inner[i], start, NULL));
        assert_status(dwk_die_covers(&inner[i], first_range(&first).begin, NULL), DWK_NOT_FOUND);
    }
    dwk_context_close(context);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("lists");
    tcase_add_test(tests, range_lists_skip_what_holds_no_address);
    tcase_add_test(tests, old_range_lists);
    tcase_add_test(tests, location_entries_as_stored);
    tcase_add_test(tests, a_bad_list_stays_failed);
    tcase_add_test(tests, a_tables_address_size_outranks_its_units);
    tcase_add_test(tests, table_headers);
    tcase_add_loop_test(tests, location_views, 0, 2);
    tcase_add_loop_test(tests, views_in_split_units, 0, 3);
    tcase_add_test(tests, indexed_range_list);
    tcase_add_loop_test(tests, split_ranges, 0, 8);
    return run_tests(tests);
}
