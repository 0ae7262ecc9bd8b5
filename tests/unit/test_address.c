#include "support/support.h"

#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/names.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/variables.h>

#include <stdlib.h>
#include <string.h>

static const char *const line_files[] = {"lines-gcc.so", "lines-clang.so", "lines.o"};

static dwk_context *context;
static dwk_line_address places[8];

static void open_input(const char *folder, const char *file)
{
    assert_ok(dwk_context_open(fixture(folder, file), NULL, &context, NULL));
}

static void close_input(void)
{
    dwk_context_close(context);
}

static size_t count_places(const char *file, uint32_t line)
{
    size_t count;
    dwk_status status =
        dwk_line_addresses(context, file, line, places, COUNT(places), &count, NULL);
    assert_status(status, count > 0 ? DWK_OK : DWK_NOT_FOUND);
    return count;
}

static dwk_status break_on(const char *name)
{
    dwk_name_options options = {.struct_size = sizeof options, .kinds = DWK_NAME_ANY};
    dwk_die function;
    size_t count;
    assert_ok(dwk_name_find(context, name, &options, &function, 1, &count, NULL));
    return dwk_function_breakpoint(context, &function, &places[0], NULL);
}

static uint64_t address_of(const char *name)
{
    dwk_symbol_match symbol;
    assert_ok(dwk_context_symbol_by_name(context, name, &symbol, NULL));
    return symbol.address;
}

START_TEST(a_line_has_an_address_in_each_inlined_call)
{
    open_input("inputs/layouts", line_files[_i]);
    ck_assert_uint_eq(count_places("lines.c", 4), 3);
    const char *callers[] = {"first", "second", "second"};
    for (size_t i = 0; i < COUNT(callers); i++) {
        dwk_source_frame frames[2];
        size_t count;
        assert_ok(dwk_address_frames(context, places[i].address, frames, 2, &count, NULL));
        ck_assert_uint_eq(count, 2);
        ck_assert_uint_eq(frames[0].flags, DWK_SOURCE_INLINED);
        ck_assert_uint_eq(frames[0].position.line, 4);
        ck_assert_str_eq(frames[1].function, callers[i]);
        ck_assert(i == 0 || places[i].address > places[i - 1].address);

        dwk_source_position declared;
        assert_ok(dwk_die_declared_at(&frames[0].die, &declared, NULL));
        ck_assert_uint_eq(declared.line, 2);
        ck_assert_str_eq(declared.file, places[i].position.file);
        assert_ok(dwk_address_frames(context, places[i].address, NULL, 0, &count, NULL));
        ck_assert_uint_eq(count, 2);
    }
}
END_TEST

START_TEST(a_line_with_no_code_stands_for_the_next)
{
    open_input("inputs/layouts", line_files[_i]);
    ck_assert_uint_eq(count_places("lines.c", 10), 1);
    ck_assert_uint_eq(places[0].position.line, 11);
    ck_assert_uint_eq(count_places("lines.c", 20), 1);
    ck_assert_uint_eq(count_places("lines.c", 22), 0);
}
END_TEST

START_TEST(files_match_by_whole_components)
{
    open_input("inputs/layouts", line_files[_i]);
    const char *same[] = {"src/lines.c", "./layouts//src/lines.c", "other/../src/lines.c",
                          fixture("inputs/layouts", "src/lines.c")};
    const char *other[] = {"ines.c", "other/lines.c", "/src/lines.c", "src", ""};
    for (size_t i = 0; i < COUNT(same); i++)
        ck_assert_uint_eq(count_places(same[i], 13), 1);
    for (size_t i = 0; i < COUNT(other); i++)
        ck_assert_uint_eq(count_places(other[i], 13), 0);
}
END_TEST

START_TEST(dropped_code_has_no_addresses)
{
    open_input("cases/gc-tombstones", "gold5");
    ck_assert_uint_eq(count_places("dead.c", 3), 1);
    ck_assert_uint_eq(places[0].position.line, 7);
    ck_assert_uint_eq(count_places("live.c", 2), 1);
    assert_status(break_on("dropped"), DWK_NOT_FOUND);
}
END_TEST

START_TEST(a_debug_map_gives_the_programs_addresses)
{
    open_input("cases/macho-dwarf5", "map-only/prog");
    const dwk_symbol *symbol;
    assert_ok(dwk_object_symbol_by_name(dwk_context_object(context), "main", &symbol, NULL));
    ck_assert_uint_eq(count_places("main.c", 1), 1);
    ck_assert_uint_eq(places[0].address, symbol->address);
    assert_ok(break_on("main"));
    ck_assert_uint_eq(places[0].address, symbol->address);
}
END_TEST

START_TEST(a_function_and_its_opening_line_break_past_the_prologue)
{
    open_input("inputs/layouts", line_files[_i]);
    assert_ok(break_on("first"));
    dwk_line_address body = places[0];
    ck_assert_uint_eq(body.position.line, 9);
    ck_assert_uint_gt(body.address, address_of("first"));
    for (uint32_t line = 7; line <= 9; line++) {
        ck_assert_uint_eq(count_places("lines.c", line), 1);
        ck_assert_uint_eq(places[0].address, body.address);
        ck_assert_uint_eq(places[0].position.line, 9);
    }
    assert_status(break_on("int"), DWK_NOT_FOUND);
}
END_TEST

START_TEST(assembly_has_no_prologue)
{
    open_input("inputs/layouts", "two.so");
    assert_ok(break_on("two"));
    ck_assert_uint_eq(places[0].address, address_of("two"));
    ck_assert_uint_eq(count_places("two.s", 3), 1);
    ck_assert_uint_eq(places[0].address, address_of("two"));
}
END_TEST

START_TEST(a_mapping_of_code_gives_the_module)
{
    open_input("inputs/layouts", "lines-gcc.so");
    const uint64_t bias = 0x7f0000000000, page = address_of("first") & ~(uint64_t)0xfff;
    dwk_range mapping = {bias + page, bias + page + 0x1000};
    dwk_module module;
    assert_ok(dwk_module_from_mapping(context, mapping, page, &module, NULL));
    ck_assert(module.context == context && module.bias == bias && module.range.begin == bias);
    ck_assert_uint_gt(module.range.end, bias + address_of("_DYNAMIC"));
    assert_status(dwk_module_from_mapping(context, mapping, 0, &module, NULL), DWK_NOT_FOUND);
    assert_status(dwk_module_from_mapping(context, (dwk_range){bias, bias}, page, &module, NULL),
                  DWK_E_ARGUMENT);
}
END_TEST

static void expect_variables(const dwk_die *function, uint64_t address, const char *expected)
{
    dwk_variable variables[8];
    size_t count;
    char names[100] = "", *end = names;
    assert_ok(dwk_scope_variables(function, address, variables, COUNT(variables), &count, NULL));
    for (size_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, i > 0 ? " " : ""), variables[i].name);
    ck_assert_str_eq(names, expected);
}

START_TEST(scopes_and_their_variables_follow_the_address)
{
    open_input("inputs/layouts", line_files[_i]);
    dwk_address_scopes scopes;
    count_places("lines.c", 4);
    assert_ok(dwk_address_scopes_find(context, places[0].address, &scopes, NULL));
    ck_assert_uint_eq(scopes.block.tag, DWK_TAG_lexical_block);
    expect_variables(&scopes.inlined, scopes.address, "value");
    expect_variables(&scopes.function, scopes.address, "count total i step");

    count_places("lines.c", 15);
    assert_ok(dwk_address_scopes_find(context, places[0].address, &scopes, NULL));
    ck_assert(!scopes.block.unit && !scopes.inlined.unit);
    expect_variables(&scopes.function, scopes.address, "count total");
    assert_status(dwk_address_scopes_find(context, 0x7fffffff, &scopes, NULL), DWK_NOT_FOUND);
}
END_TEST

START_TEST(a_missing_split_file_leaves_the_line_and_symbol)
{
    open_input("inputs/layouts", "lost-dwo");
    dwk_source_frame frame;
    dwk_error error;
    size_t count;
    assert_status(dwk_line_addresses(context, "lines.c", 13, places, 1, &count, NULL),
                  DWK_E_MISSING);
    ck_assert_uint_eq(count, 1);
    assert_status(dwk_address_frames(context, places[0].address, &frame, 1, &count, &error),
                  DWK_E_MISSING);
    ck_assert_ptr_nonnull(strstr(error.detail, "lost.dwo"));
    ck_assert(count == 1 && frame.flags == DWK_SOURCE_FROM_SYMBOL && frame.position.line == 13);
    ck_assert_str_eq(frame.function, "first");
}
END_TEST

START_TEST(a_unit_with_no_ranges_is_found_by_its_lines)
{
    dwk_section_bytes sections[] = {
        {.id = DWK_SECTION_ABBREV,
         .bytes = BYTES(1, DWK_TAG_compile_unit, 0, DWK_AT_stmt_list, DWK_FORM_data4, 0, 0, 0)},
        {.id = DWK_SECTION_INFO, .bytes = BYTES(12, 0, 0, 0, 2, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0)},
        {.id = DWK_SECTION_LINE,
         .bytes = BYTES(31, 0, 0, 0, 2, 0, 15, 0, 0, 0, 1, 1, 0, 4, 4, 0, 1, 1, 0, 'a', 0, 0, 0, 0,
                        0, 0, 2, DWK_LNE_set_address, 0x40, 4 + 2, DWK_LNS_advance_pc, 8, 0, 1,
                        DWK_LNE_end_sequence)},
    };
    dwk_target target = {.address_size = 1};
    assert_ok(dwk_context_open_sections(sections, COUNT(sections), &target, NULL, &context, NULL));
    dwk_source_frame frame;
    size_t count;
    assert_ok(dwk_address_frames(context, 0x47, &frame, 1, &count, NULL));
    ck_assert(!frame.function && frame.position.line == 3);
    ck_assert_str_eq(frame.position.file, "a");
    assert_status(dwk_address_frames(context, 0x48, &frame, 1, &count, NULL), DWK_NOT_FOUND);
}
END_TEST

static void *allocate_or_fail(void *countdown, size_t size)
{
    return (*(long *)countdown)-- == 0 ? NULL : malloc(size);
}

static void release(void *countdown, void *block, size_t size)
{
    (void)countdown;
    (void)size;
    free(block);
}

START_TEST(running_out_of_memory_is_reported_and_not_remembered)
{
    const char *path = fixture("inputs/layouts", "lines-gcc.so");
    long countdown = -1, failing = 0;
    dwk_allocator allocator = {allocate_or_fail, release, &countdown};
    dwk_context_options options = {.struct_size = sizeof options, .allocator = &allocator};
    do {
        dwk_context_close(context);
        countdown = -1;
        assert_ok(dwk_context_open(path, &options, &context, NULL));
        countdown = failing++;
        size_t count;
        dwk_status status = dwk_line_addresses(context, "lines.c", 4, NULL, 0, &count, NULL);
        ck_assert(status == DWK_E_NO_MEMORY || (status == DWK_OK && count == 3));
        countdown = countdown < 0 ? -1 : INT32_MAX;
        ck_assert_uint_eq(count_places("lines.c", 4), 3);
    } while (countdown < 0);
    ck_assert_int_gt(failing, 20);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("address");
    tcase_add_checked_fixture(tests, NULL, close_input);
    tcase_add_loop_test(tests, a_line_has_an_address_in_each_inlined_call, 0, COUNT(line_files));
    tcase_add_loop_test(tests, a_line_with_no_code_stands_for_the_next, 0, COUNT(line_files));
    tcase_add_loop_test(tests, files_match_by_whole_components, 0, COUNT(line_files));
    tcase_add_loop_test(tests, scopes_and_their_variables_follow_the_address, 0, COUNT(line_files));
    tcase_add_loop_test(tests, a_function_and_its_opening_line_break_past_the_prologue, 0,
                        COUNT(line_files));
    tcase_add_test(tests, assembly_has_no_prologue);
    tcase_add_test(tests, a_mapping_of_code_gives_the_module);
    tcase_add_test(tests, dropped_code_has_no_addresses);
    tcase_add_test(tests, a_debug_map_gives_the_programs_addresses);
    tcase_add_test(tests, a_missing_split_file_leaves_the_line_and_symbol);
    tcase_add_test(tests, a_unit_with_no_ranges_is_found_by_its_lines);
    tcase_add_test(tests, running_out_of_memory_is_reported_and_not_remembered);
    return run_tests(tests);
}
