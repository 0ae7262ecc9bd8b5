/* Globals and their types, from files alone. */
#include "support/support.h"

#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/values.h>

#include <stdio.h>

static dwk_context *context;
static dwk_module module;
static dwk_program program;
static dwk_error error;

static void open_input(const char *file)
{
    assert_ok(dwk_context_open(fixture("inputs/static-data", file), NULL, &context, &error));
    module = (dwk_module){.context = context};
    program = (dwk_program){&module, 1, .memory = dwk_context_initial_memory(context)};
}

static void close_input(void)
{
    dwk_context_close(context);
}

static dwk_die find(const char *name)
{
    dwk_die variable;
    size_t count;
    assert_ok(dwk_program_variables_by_name(&program, name, &variable, 1, &count, &error));
    ck_assert_uint_eq(count, 1);
    return variable;
}

static uint64_t value_of(dwk_die variable)
{
    dwk_datum datum;
    uint64_t number;
    assert_ok(dwk_datum_of_global(&program, &variable, &datum, &error));
    assert_ok(dwk_datum_unsigned(&datum, &number, &error));
    return number;
}

static const char *const targets[] = {"gcc.o",     "gcc-x86.o",   "aarch64.o", "armeb-none-eabi.o",
                                      "riscv32.o", "powerpc64.o", "s390x.o",   "mips.o",
                                      "msp430.o"};

START_TEST(alignments_are_the_compilers)
{
    static const char *const names[] = {
        "letter", "wide", "extended", "complex_number", "pointer",    "shorts", "pairs", "choice",
        "either", "bits", "packed",   "stated",         "by_typedef", "lanes",  "shared"};
    open_input(targets[_i]);
    for (size_t i = 0; i < COUNT(names); i++) {
        char beside[64];
        dwk_die type = find(names[i]);
        uint64_t alignment;
        snprintf(beside, sizeof beside, "%s_alignment", names[i]);
        assert_ok(dwk_type_of(&type, &type, &error));
        assert_ok(dwk_type_alignment(&type, &alignment, &error));
        ck_assert_msg(alignment == value_of(find(beside)), "%s: %s has %u, not %u", targets[_i],
                      names[i], (unsigned)value_of(find(beside)), (unsigned)alignment);
    }
}
END_TEST

START_TEST(statics_are_found_through_a_debug_map)
{
    open_input("mapped");
    ck_assert_uint_eq(value_of(find("first_global")), 11);
    ck_assert_uint_eq(value_of(find("second_global")), 21);
    ck_assert_uint_eq(value_of(find("calls")), 13);
    ck_assert_uint_eq(value_of(find("common_count")), 0);
    dwk_die twins[2], common = find("common_count"), unused = find("unused");
    size_t count;
    assert_ok(dwk_program_variables_by_name(&program, "twin", twins, 2, &count, &error));
    ck_assert(count == 2 && value_of(twins[0]) == 12 && value_of(twins[1]) == 22);

    uint64_t address;
    dwk_symbol_match symbol;
    assert_ok(dwk_variable_address(&common, &address, &error));
    assert_ok(dwk_context_symbol_by_name(context, "common_count", &symbol, &error));
    ck_assert_uint_eq(address, symbol.address);
    assert_status(dwk_variable_address(&unused, &address, NULL), DWK_NOT_FOUND);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("static data");
    tcase_add_checked_fixture(tests, NULL, close_input);
    tcase_add_loop_test(tests, alignments_are_the_compilers, 0, COUNT(targets));
    tcase_add_test(tests, statics_are_found_through_a_debug_map);
    return run_tests(tests);
}
