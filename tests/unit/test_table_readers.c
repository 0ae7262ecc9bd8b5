/* What the readers of macros, indexes and packages do that no compiler at hand brings out. */
#include <dwarf/highlevel/aranges.h>
#include <dwarf/highlevel/debug_names.h>
#include <dwarf/highlevel/gdb_index.h>
#include <dwarf/highlevel/macro.h>
#include <dwarf/highlevel/names.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/package.h>

#include "support/support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static dwk_context *open_one(dwk_section_id id, dwk_bytes bytes, const dwk_section **section)
{
    const dwk_section_bytes given = {.id = id, .bytes = bytes};
    const dwk_target target = {.address_size = 8};
    dwk_context *context;
    assert_ok(dwk_context_open_sections(&given, 1, &target, NULL, &context, NULL));
    assert_ok(dwk_context_section(context, id, 0, section, NULL));
    return context;
}

static void assert_macro(dwk_macro_list *list, dwk_macro_kind kind, const char *expected)
{
    dwk_macro macro;
    const char *text = "none";
    assert_ok(dwk_macro_next(list, &macro, NULL));
    ck_assert_uint_eq(macro.kind, kind);
    ck_assert_int_ge(dwk_macro_text(list, &macro, &text, NULL), 0);
    ck_assert_str_eq(text, expected);
}

// clang-format off
START_TEST(vendors_macro_opcodes)
{
    const dwk_section *section;
    dwk_context *context = open_one(DWK_SECTION_MACRO, BYTES(
        5, 0, 4, 2, 0xe0, 0, 0xe1, 2, DWK_FORM_data2, DWK_FORM_string,
        0xe1, 1, 2, 'x', 0,
        0xe0,
        DWK_MACRO_undef, 7, 'A', 0,
        0xe2), &section);
    dwk_macro_list list;
    assert_ok(dwk_macro_list_read(context, section, 0, &list, NULL));
    assert_macro(&list, DWK_MACRO_KIND_VENDOR, "none");
    assert_macro(&list, DWK_MACRO_KIND_VENDOR, "none");
    assert_macro(&list, DWK_MACRO_KIND_UNDEF, "A");
    dwk_macro macro;
    dwk_error error;
    assert_status(dwk_macro_next(&list, &macro, NULL), DWK_E_UNSUPPORTED);
    assert_status(dwk_macro_next(&list, &macro, &error), DWK_E_UNSUPPORTED);
    ck_assert(error.offset == 20 && error.value == 0xe2);
    dwk_context_close(context);

    context = open_one(DWK_SECTION_MACINFO, BYTES(DWK_MACINFO_vendor_ext, 3, 'v', 0, 0), &section);
    assert_ok(dwk_macro_list_read(context, section, 0, &list, NULL));
    assert_macro(&list, DWK_MACRO_KIND_VENDOR, "v");
    assert_status(dwk_macro_next(&list, &macro, NULL), DWK_END);
    assert_status(dwk_macro_list_read(context, section, list.end_offset, &list, NULL), DWK_END);
    dwk_context_close(context);
}
END_TEST

START_TEST(zeros_inside_a_set_of_ranges)
{
    const dwk_section section = {.id = DWK_SECTION_ARANGES, .bytes = BYTES(
        20, 0, 0, 0, 2, 0, 0, 0, 0, 0, 2, 0,
        0, 0, 0, 0,
        0x10, 0, 4, 0,
        0, 0, 0, 0)};
    dwk_arange_set set;
    dwk_arange arange;
    assert_ok(dwk_arange_set_read(&section, 0, &set, NULL));
    assert_ok(dwk_arange_next(&set, &arange, NULL));
    assert_ok(dwk_arange_next(&set, &arange, NULL));
    ck_assert(arange.address == 0x10 && arange.size == 4);
    assert_status(dwk_arange_next(&set, &arange, NULL), DWK_END);
    assert_status(dwk_arange_next(&set, &arange, NULL), DWK_END);
}
END_TEST

/* Signatures 2 and 4 both start at slot 0, and no slot is empty. */
START_TEST(a_full_big_endian_package)
{
    dwk_section section = {.id = DWK_SECTION_CU_INDEX, .big_endian = true, .bytes = BYTES(
        0, 5, 0, 0,  0, 0, 0, 1,  0, 0, 0, 2,  0, 0, 0, 2,
        0, 0, 0, 0, 0, 0, 0, 2,  0, 0, 0, 0, 0, 0, 0, 4,
        0, 0, 0, 2,  0, 0, 0, 1,
        0, 0, 0, 8,
        0, 0, 0, 0,  0, 0, 0, 9,
        0, 0, 0, 9,  0, 0, 0, 7)};
    dwk_package_index index;
    dwk_package_part part;
    assert_ok(dwk_package_index_read(&section, &index, NULL));
    ck_assert_uint_eq(dwk_package_find(&index, 4), 1);
    ck_assert_uint_eq(dwk_package_find(&index, 6), 0);
    ck_assert(dwk_package_part_of(&index, dwk_package_find(&index, 2), DWK_SECTION_RNGLISTS_DWO, &part));
    ck_assert(part.offset == 9 && part.size == 7);
    ck_assert(!dwk_package_part_of(&index, 1, DWK_SECTION_MACRO_DWO, &part));
    section.bytes.size--;
    assert_status(dwk_package_index_read(&section, &index, NULL), DWK_E_TRUNCATED);
}
END_TEST

START_TEST(gdb_index_version_9)
{
    const dwk_section section = {.id = DWK_SECTION_GDB_INDEX, .big_endian = true, .bytes = BYTES(
        9, 0, 0, 0,  28, 0, 0, 0,  28, 0, 0, 0,  28, 0, 0, 0,  28, 0, 0, 0,  36, 0, 0, 0,  44, 0, 0, 0,
        8, 0, 0, 0,  0, 0, 0, 0,
        2, 0, 0, 0,  8, 0, 0, 0,
        1, 0, 0, 0,  5, 0, 0, 0xb0,  'f', 0)};
    dwk_gdb_index index;
    dwk_gdb_symbol symbol;
    dwk_gdb_use use;
    assert_ok(dwk_gdb_index_read(&section, &index, NULL));
    assert_status(dwk_gdb_index_find(&index, "F", &symbol, NULL), DWK_NOT_FOUND);
    assert_ok(dwk_gdb_index_find(&index, "f", &symbol, NULL));
    ck_assert(dwk_gdb_symbol_use(&index, &symbol, 0, &use));
    ck_assert(use.unit == 5 && use.kind == DWK_GDB_KIND_FUNCTION && use.is_static);
    ck_assert(!dwk_gdb_symbol_use(&index, &symbol, 1, &use));
}
END_TEST

START_TEST(a_foreign_type_unit_need_not_name_a_compilation_unit)
{
    const dwk_section_bytes sections[] = {
        {.id = DWK_SECTION_ABBREV, .bytes = BYTES(1, DWK_TAG_compile_unit, 0, 0, 0,  2, DWK_TAG_type_unit, 0, 0, 0,  0)},
        {.id = DWK_SECTION_INFO, .bytes = BYTES(
            9, 0, 0, 0,  5, 0, DWK_UT_compile, 8,  0, 0, 0, 0,  1,
            9, 0, 0, 0,  5, 0, DWK_UT_compile, 8,  0, 0, 0, 0,  1,
            21, 0, 0, 0,  5, 0, DWK_UT_type, 8,  0, 0, 0, 0,  7, 0, 0, 0, 0, 0, 0, 0,  24, 0, 0, 0,  2)},
        {.id = DWK_SECTION_NAMES, .bytes = BYTES(
            58, 0, 0, 0,  5, 0, 0, 0,
            2, 0, 0, 0,  0, 0, 0, 0,  1, 0, 0, 0,  0, 0, 0, 0,  0, 0, 0, 0,  7, 0, 0, 0,  0, 0, 0, 0,
            0, 0, 0, 0,  13, 0, 0, 0,  7, 0, 0, 0, 0, 0, 0, 0,
            1, DWK_TAG_structure_type, DWK_IDX_type_unit, DWK_FORM_data1, 0, 0, 0,
            1, 0, 0)}};
    const dwk_target target = {.address_size = 8};
    dwk_context *context;
    const dwk_name_index *index;
    dwk_name_entry entry;
    const dwk_unit *unit;
    assert_ok(dwk_context_open_sections(sections, COUNT(sections), &target, NULL, &context, NULL));
    assert_ok(dwk_name_index_by_index(context, 0, &index, NULL));
    assert_ok(dwk_name_entry_read(index, index->entries_offset, &entry, NULL));
    assert_ok(dwk_name_entry_unit(index, &entry, &unit, NULL));
    ck_assert_uint_eq(dwk_unit_get_info(unit)->id, 7);
    dwk_context_close(context);
}
END_TEST
// clang-format on

/* How many definitions of `start` a list and its imports have. */
static size_t count_definitions(dwk_macro_list list, const char *start)
{
    size_t count = 0;
    dwk_macro macro;
    while (dwk_macro_next(&list, &macro, NULL) == DWK_OK) {
        dwk_macro_list imported;
        const char *text;
        if (dwk_macro_import(&list, &macro, &imported, NULL) == DWK_OK)
            count += count_definitions(imported, start);
        if (macro.kind == DWK_MACRO_KIND_DEFINE) {
            assert_ok(dwk_macro_text(&list, &macro, &text, NULL));
            count += strncmp(text, start, strlen(start)) == 0;
        }
    }
    return count;
}

START_TEST(a_units_macros_wherever_they_are)
{
    static const char *const files[] = {"gcc3-macinfo", "gcc5-macro",   "gcc5-macro-first.o",
                                        "dwz-gnu",      "dwz-sup",      "clang4-split",
                                        "clang5-names", "clang5-split", "packed/clang5-split"};
    dwk_context *context;
    assert_ok(dwk_context_open(fixture("inputs/tables", files[_i]), NULL, &context, NULL));
    dwk_die entry;
    size_t count;
    dwk_macro_list list;
    assert_ok(dwk_name_find(context, "main", NULL, &entry, 1, &count, NULL));
    const dwk_unit *skeleton = dwk_unit_skeleton(entry.unit);
    assert_ok(dwk_unit_macros(skeleton ? skeleton : entry.unit, &list, NULL));
    ck_assert_uint_eq(count_definitions(list, "AREA(w,h) ((w) * (h))"), 1);
    ck_assert_uint_eq(count_definitions(list, "__cplusplus "), 1);
    dwk_context_close(context);
}
END_TEST

static void *count_totals(void *context)
{
    const dwk_name_options options = {.struct_size = sizeof options, .jobs = 2};
    size_t count;
    dwk_status status = dwk_name_find(context, "total", &options, NULL, 0, &count, NULL);
    return status == DWK_OK && count == 2 ? context : NULL;
}

static const char *const indexed_programs[] = {"half-indexed", "gcc4-split", "apple.dwarf",
                                               "gcc4-macro-gdb", "packed/clang5-split"};

START_TEST(threads_share_a_fresh_context)
{
    dwk_context *context;
    assert_ok(
        dwk_context_open(fixture("inputs/tables", indexed_programs[_i]), NULL, &context, NULL));
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, count_totals, context), 0);
    for (size_t i = 0; i < COUNT(threads); i++) {
        void *result;
        ck_assert_int_eq(pthread_join(threads[i], &result), 0);
        ck_assert_ptr_eq(result, context);
    }
    dwk_context_close(context);
}
END_TEST

typedef struct budget {
    size_t allocations_left;
    size_t in_use;
} budget;

static void *allocate(void *user, size_t size)
{
    budget *b = user;
    if (b->allocations_left == 0)
        return NULL;
    b->allocations_left--;
    b->in_use += size;
    return malloc(size);
}

static void release(void *user, void *memory, size_t size)
{
    ((budget *)user)->in_use -= size;
    free(memory);
}

START_TEST(want_of_memory_is_never_a_short_answer)
{
    const char *path = fixture("inputs/tables", indexed_programs[_i]);
    dwk_status status = DWK_E_NO_MEMORY;
    for (size_t allowed = 0; status == DWK_E_NO_MEMORY; allowed++) {
        budget b = {.allocations_left = SIZE_MAX};
        const dwk_allocator allocator = {allocate, release, &b};
        const dwk_context_options options = {.struct_size = sizeof options,
                                             .allocator = &allocator};
        dwk_context *context;
        assert_ok(dwk_context_open(path, &options, &context, NULL));
        b.allocations_left = allowed;
        size_t count;
        status = dwk_name_find(context, "deep::total", NULL, NULL, 0, &count, NULL);
        ck_assert_msg(status == DWK_E_NO_MEMORY || (status == DWK_OK && count == 1),
                      "%s after %zu allocations", dwk_status_name(status), allowed);
        b.allocations_left = SIZE_MAX;
        assert_ok(dwk_name_find(context, "total", NULL, NULL, 0, &count, NULL));
        ck_assert_uint_eq(count, 2);
        dwk_context_close(context);
        ck_assert_uint_eq(b.in_use, 0);
    }
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("table readers");
    tcase_add_test(tests, vendors_macro_opcodes);
    tcase_add_test(tests, zeros_inside_a_set_of_ranges);
    tcase_add_test(tests, a_full_big_endian_package);
    tcase_add_test(tests, gdb_index_version_9);
    tcase_add_test(tests, a_foreign_type_unit_need_not_name_a_compilation_unit);
    tcase_add_loop_test(tests, a_units_macros_wherever_they_are, 0, 9);
    tcase_add_loop_test(tests, threads_share_a_fresh_context, 0, COUNT(indexed_programs));
    tcase_add_loop_test(tests, want_of_memory_is_never_a_short_answer, 0, COUNT(indexed_programs));
    return run_tests(tests);
}
