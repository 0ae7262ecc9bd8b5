/* The calls of values.h, on the cores of tests/inputs/values. */
#include "support/support.h"

#include <dwarf/highlevel/names.h>
#include <dwarf/highlevel/process.h>
#include <dwarf/highlevel/type_name.h>
#include <dwarf/highlevel/values.h>

#include <stdio.h>
#include <string.h>

static dwk_process *process;
static dwk_stack_frame frame;
static dwk_error error;

static void stop_in_show(const char *program)
{
    char core[64];
    snprintf(core, sizeof core, "%s.core", program);
    assert_ok(dwk_process_open(fixture("inputs/values", core), fixture("inputs/values", program),
                               NULL, &process, &error));
    assert_ok(dwk_process_stack(process, 0, &frame, &error));
    while (!frame.source.function || !strstr(frame.source.function, "show"))
        assert_ok(dwk_stack_step(&frame, &error));
}

static void close_process(void)
{
    dwk_process_close(process);
}

static dwk_die variable(const char *name)
{
    dwk_die die;
    assert_ok(dwk_stack_variable_by_name(&frame, name, &die, &error));
    return die;
}

static dwk_datum local(const char *name)
{
    dwk_die die = variable(name);
    dwk_datum datum;
    assert_ok(dwk_datum_of_variable(&frame, &die, &datum, &error));
    return datum;
}

static dwk_datum member(dwk_datum datum, const char *name)
{
    assert_ok(dwk_datum_member_by_name(&datum, name, &datum, &error));
    return datum;
}

static dwk_datum pointee(dwk_datum datum)
{
    assert_ok(dwk_datum_pointee(&datum, &datum, &error));
    return datum;
}

static dwk_datum element(dwk_datum datum, size_t rank, int64_t first, int64_t second)
{
    assert_ok(dwk_datum_element(&datum, (int64_t[]){first, second}, rank, &datum, &error));
    return datum;
}

static int64_t number(dwk_datum datum)
{
    int64_t result;
    assert_ok(dwk_datum_signed(&datum, &result, &error));
    return result;
}

static double real(dwk_datum datum)
{
    double result;
    assert_ok(dwk_datum_real(&datum, &result, &error));
    return result;
}

static const char *text(dwk_datum datum, uint32_t max_elements, uint32_t max_depth)
{
    static captured_text captured;
    dwk_datum_print_options options = {sizeof options, max_elements, .max_depth = max_depth};
    captured.size = 0;
    assert_ok(dwk_datum_print(&datum, &options, capture(&captured), &error));
    return captured.text;
}

static const char *type_name(dwk_datum datum)
{
    static captured_text captured;
    captured.size = 0;
    assert_ok(
        dwk_type_name_print_with(&datum.type, DWK_PRINT_OWN_LANGUAGE, capture(&captured), NULL));
    return captured.text;
}

START_TEST(c_values_lead_to_their_parts)
{
    stop_in_show(_i == 0 ? "c-O0" : "c-O2");
    ck_assert_int_eq(number(member(local("bits"), "low")), -3);
    ck_assert_int_eq(number(member(local("packed"), "wide")), -5000000000);
    ck_assert_int_eq(number(member(pointee(member(local("cycle"), "next")), "half")), 0x4142);
    ck_assert_int_eq(number(element(local("grid"), 2, 1, 2)), 6);
    ck_assert_int_eq(number(element(local("sized"), 1, 2, 0)), 4);
    ck_assert_int_eq(number(pointee(local("text"))), 'c');
    ck_assert_int_eq(number(element(local("broad"), 1, 2, 0)), 'd');
    ck_assert(real(local("extended")) == 2.5 && real(local("whole")) == -42);
    ck_assert(local("buffer").is_text && !local("grid").is_text);

    dwk_datum grid = local("grid"), null = local("null"), huge = local("huge"), part;
    dwk_datum wide = local("wide"), whole = local("whole"), lost = pointee(local("wild"));
    int64_t as_signed;
    uint64_t as_unsigned;
    assert_status(dwk_datum_element(&grid, (int64_t[]){0, 3}, 2, &part, NULL), DWK_NOT_FOUND);
    assert_status(dwk_datum_element(&grid, (int64_t[]){0}, 1, &part, NULL), DWK_E_ARGUMENT);
    assert_status(dwk_datum_member_by_name(&grid, "x", &part, NULL), DWK_NOT_FOUND);
    assert_status(dwk_datum_signed(&grid, &as_signed, NULL), DWK_NOT_FOUND);
    assert_status(dwk_datum_pointee(&null, &part, NULL), DWK_NOT_FOUND);
    assert_status(dwk_datum_signed(&huge, &as_signed, NULL), DWK_E_OVERFLOW);
    assert_status(dwk_datum_signed(&wide, &as_signed, NULL), DWK_E_OVERFLOW);
    assert_status(dwk_datum_unsigned(&whole, &as_unsigned, NULL), DWK_E_OVERFLOW);
    assert_ok(dwk_datum_unsigned(&wide, &as_unsigned, NULL));
    ck_assert_uint_eq(as_unsigned, UINT64_MAX);
    assert_status(dwk_datum_signed(&lost, &as_signed, &error), DWK_E_UNAVAILABLE);
    ck_assert_uint_eq(error.value, DWK_GAP_UNAVAILABLE);
}
END_TEST

START_TEST(bytes_start_at_the_first_bit_and_stop_at_the_end)
{
    stop_in_show("c-O0");
    dwk_datum high = member(local("bits"), "high");
    uint8_t data[3], known[3];
    dwk_variable_bytes bytes = {.data = data, .size = 3, .known = known};
    assert_ok(dwk_datum_read(&high, &bytes, &error));
    ck_assert_mem_eq(data, "\x2c\x01\0", 3);
    ck_assert_mem_eq(known, "\xff\xff\0", 3);
    ck_assert_uint_eq(bytes.gaps, DWK_GAP_PAST_END);
}
END_TEST

START_TEST(a_type_and_an_address_make_a_value)
{
    stop_in_show("c-O0");
    dwk_program program = dwk_unwinder_program(dwk_process_unwinder(process));
    dwk_datum grid = local("grid"), place = local("place"), cast;
    uint64_t address;
    assert_ok(dwk_datum_address(&grid, &address, &error));
    assert_ok(dwk_datum_at(&program, &place.type, address + 4, &cast, &error));
    ck_assert_str_eq(text(cast, 0, 0), "{x = 2, y = 3}");

    dwk_die die = variable("whole");
    size_t count;
    assert_status(dwk_datum_of_global(&program, &die, &cast, NULL), DWK_NOT_FOUND);
    assert_status(dwk_variable_address(&die, &address, NULL), DWK_NOT_FOUND);
    assert_ok(dwk_program_variables_by_name(&program, "per_thread", &die, 1, &count, &error));
    assert_status(dwk_datum_of_global(&program, &die, &cast, NULL), DWK_NOT_FOUND);
    assert_ok(dwk_program_variables_by_name(&program, "counter", &die, 1, &count, &error));
    assert_ok(dwk_datum_of_global(&program, &die, &cast, &error));
    ck_assert_int_eq(number(cast), 77);
    dwk_symbol_match symbol;
    assert_ok(dwk_variable_address(&die, &address, &error));
    assert_ok(dwk_context_symbol_by_name(frame.module->context, "counter", &symbol, &error));
    ck_assert_uint_eq(address, symbol.address);

    program.module_count = 0;
    assert_status(dwk_datum_of_global(&program, &die, &cast, NULL), DWK_E_ARGUMENT);
}
END_TEST

START_TEST(limits_leave_a_mark)
{
    stop_in_show("c-O0");
    ck_assert_str_eq(text(local("grid"), 2, 0), "{{1, 2...}, {4, 5...}}");
    ck_assert_str_eq(text(local("names"), 2, 0), "{\"ab\", \"cd\"...}");
    ck_assert_str_eq(text(local("place"), 0, 1), "{x = ..., y = ...}");
    dwk_datum zeros = local("zeros");
    assert_status(dwk_datum_print(&zeros, NULL, capture(&(captured_text){0}), NULL), DWK_OK);
    assert_status(dwk_datum_print(&zeros, &(dwk_datum_print_options){0}, (dwk_sink){0}, NULL),
                  DWK_E_ARGUMENT);
}
END_TEST

START_TEST(attributes_and_expressions_evaluate_in_a_frame)
{
    stop_in_show("c-O0");
    dwk_datum sized = local("sized"), place = local("place");
    dwk_die die = variable("sized");
    dwk_dimension dimension;
    dwk_piece pieces[2];
    size_t count;
    uint64_t address;
    assert_ok(dwk_datum_address(&sized, &address, &error));
    assert_ok(
        dwk_stack_evaluate_attr(&frame, &die, DWK_AT_location, NULL, pieces, 2, &count, &error));
    ck_assert(count == 1 && pieces[0].kind == DWK_PIECE_MEMORY && pieces[0].number == address);
    assert_ok(dwk_datum_dimensions(&sized, &dimension, 1, &count, &error));
    assert_ok(dwk_stack_evaluate_attr(&frame, &dimension.die, DWK_AT_upper_bound, NULL, pieces, 2,
                                      &count, &error));
    ck_assert(pieces[0].kind == DWK_PIECE_VALUE && pieces[0].number == 2);
    assert_status(dwk_stack_evaluate_attr(&frame, &die, DWK_AT_rank, NULL, pieces, 2, &count, NULL),
                  DWK_NOT_FOUND);
    assert_ok(dwk_stack_evaluate_attr(&frame, &frame.source.die, DWK_AT_frame_base, NULL, pieces, 2,
                                      &count, &error));
    ck_assert_uint_eq(pieces[0].number, frame.machine.cfa);

    assert_ok(dwk_datum_address(&place, &address, &error));
    assert_ok(
        dwk_stack_evaluate(&frame, die.unit,
                           BYTES(DWK_OP_push_object_address, DWK_OP_deref_size, 4,
                                 DWK_OP_stack_value, DWK_OP_piece, 4, DWK_OP_reg6, DWK_OP_piece, 4),
                           &address, pieces, 2, &count, &error));
    ck_assert(count == 2 && pieces[0].value.low == 3 && pieces[1].kind == DWK_PIECE_REGISTER);
    assert_status(
        dwk_stack_evaluate(&frame, die.unit, BYTES(DWK_OP_plus), NULL, pieces, 2, &count, NULL),
        DWK_E_MALFORMED);
}
END_TEST

START_TEST(cxx_members_include_those_of_bases)
{
    stop_in_show("cc-O0");
    ck_assert_int_eq(number(member(local("both"), "y")), 2);
    ck_assert_int_eq(number(member(pointee(local("given")), "y")), 9);
    ck_assert_uint_eq(local("field").kind, DWK_DATUM_MEMBER_POINTER);
    ck_assert_str_eq(type_name(local("place")), "shapes::point");
}
END_TEST

START_TEST(a_template_is_found_whatever_its_spacing)
{
    static const char *const names[] = {"box<short int,3>", " shapes :: box < short  int , 3 > ",
                                        "box<shapes::box<char const *,1>,2>"};
    stop_in_show("cc-O0");
    dwk_die die;
    size_t count;
    for (size_t i = 0; i < COUNT(names); i++)
        assert_ok(dwk_name_find(frame.module->context, names[i], NULL, &die, 1, &count, &error));
    assert_status(
        dwk_name_find(frame.module->context, "box<short int,4>", NULL, &die, 1, &count, NULL),
        DWK_NOT_FOUND);
}
END_TEST

START_TEST(rust_variants_are_listed_and_selected)
{
    stop_in_show("rs-O0");
    dwk_datum minus = local("minus"), some = local("some"), part;
    dwk_variant variant;
    dwk_variant_range range;
    dwk_type_iter parts;
    size_t count;
    assert_ok(dwk_type_parts(&minus.type, &parts, &error));
    for (int64_t value = -2; value <= 2; value += 4) {
        assert_ok(dwk_variant_next(&parts, &variant, &error));
        ck_assert_str_eq(variant.name, value < 0 ? "Minus" : "Plus");
        assert_ok(dwk_variant_ranges(&variant, &range, 1, &count, &error));
        ck_assert(count == 1 && variant.is_signed && (int64_t)range.last == value);
    }
    assert_status(dwk_variant_next(&parts, &variant, NULL), DWK_END);
    assert_ok(dwk_datum_variant(&some, &variant, &error));
    ck_assert_str_eq(variant.name, "Some");
    ck_assert_int_eq(number(member(member(some, "Some"), "__0")), 7);
    assert_status(dwk_datum_member_by_name(&some, "None", &part, NULL), DWK_NOT_FOUND);
    ck_assert_int_eq(number(element(local("vector"), 1, 1, 0)), 5);
    ck_assert_int_eq(number(member(local("text"), "length")), 5);
    ck_assert_str_eq(type_name(local("pointer")), "&i32");
}
END_TEST

START_TEST(ada_records_have_ranges_of_discriminants)
{
    stop_in_show("adb-O0");
    dwk_datum below = local("below");
    dwk_variant variant;
    dwk_variant_range ranges[2];
    size_t count;
    assert_ok(dwk_datum_variant(&below, &variant, &error));
    assert_ok(dwk_variant_ranges(&variant, ranges, 2, &count, &error));
    ck_assert(count == 2 && (int64_t)ranges[0].first == -5 && (int64_t)ranges[0].last == -1);
    ck_assert(ranges[1].first == 7 && ranges[1].last == 7 && !variant.is_default);
    ck_assert_int_eq(number(member(local("p"), "b")), 102);
    ck_assert_int_eq(number(member(local("child"), "id")), 1);
    ck_assert_int_eq(number(element(local("numbers"), 1, -5, 0)), 60);
    ck_assert_int_eq(number(element(local("small_grid"), 2, 2, 3)), -3);
    ck_assert(real(local("fx")) == -2.625);
}
END_TEST

START_TEST(fortran_arrays_are_read_through_their_descriptors)
{
    stop_in_show("f90-O0");
    ck_assert(real(element(local("matrix"), 2, 1, 2)) == 3.5);
    ck_assert_int_eq(number(element(local("offset"), 1, -1, 0)), 60);
    ck_assert_int_eq(number(element(local("unsized"), 1, 6, 0)), 6);
    ck_assert_int_eq(number(element(local("word"), 1, 2, 0)), 'e');
    dwk_datum section = local("section"), loose = local("loose");
    uint64_t size;
    assert_ok(dwk_datum_size(&section, &size, &error));
    ck_assert_uint_eq(size, 16);
    assert_status(dwk_datum_size(&loose, &size, &error), DWK_E_UNAVAILABLE);
    ck_assert_uint_eq(error.value, DWK_GAP_NOT_ASSOCIATED);

    uint8_t data[12];
    dwk_die die = variable("section");
    dwk_variable_bytes bytes = {.data = data, .size = sizeof data, .offset = 4};
    assert_ok(dwk_stack_variable_read(&frame, &die, &bytes, &error));
    ck_assert_mem_eq(data, "\3\0\0\0\4\0\0\0\6\0\0\0", sizeof data);
    ck_assert_uint_eq(bytes.gaps, 0);
    die = variable("loose");
    assert_ok(dwk_stack_variable_read(&frame, &die, &bytes, &error));
    ck_assert_uint_eq(bytes.gaps, DWK_GAP_NOT_ASSOCIATED);
}
END_TEST

START_TEST(go_types_keep_their_names)
{
    stop_in_show("go-O0");
    ck_assert_int_eq(number(member(local("outer"), "y")), 4);
    ck_assert_str_eq(type_name(local("pointer")), "*main.point");
    ck_assert_str_eq(type_name(local("grid")), "[2][2]uint16");
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("datums");
    tcase_add_checked_fixture(tests, NULL, close_process);
    tcase_add_loop_test(tests, c_values_lead_to_their_parts, 0, 2);
    tcase_add_test(tests, bytes_start_at_the_first_bit_and_stop_at_the_end);
    tcase_add_test(tests, a_type_and_an_address_make_a_value);
    tcase_add_test(tests, limits_leave_a_mark);
    tcase_add_test(tests, attributes_and_expressions_evaluate_in_a_frame);
    tcase_add_test(tests, cxx_members_include_those_of_bases);
    tcase_add_test(tests, a_template_is_found_whatever_its_spacing);
    tcase_add_test(tests, rust_variants_are_listed_and_selected);
    tcase_add_test(tests, ada_records_have_ranges_of_discriminants);
    tcase_add_test(tests, fortran_arrays_are_read_through_their_descriptors);
    tcase_add_test(tests, go_types_keep_their_names);
    return run_tests(tests);
}
