/* Variables of a big-endian program, with made-up registers and the file's own data as memory. */
#include "support/support.h"

#include <dwarf/highlevel/names.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/variables.h>

#include <string.h>

enum {
    V0 = 64,
    V1
};

static dwk_context *context;
static dwk_unwinder *unwinder;
static dwk_stack_frame frame;
static dwk_error error;

static bool read_file_data(void *user, uint64_t address, void *buffer, size_t size)
{
    (void)user;
    dwk_bytes bytes;
    if (dwk_object_bytes_at(dwk_context_object(context), address, &bytes, NULL) != DWK_OK ||
        bytes.size < size)
        return false;
    memcpy(buffer, bytes.data, size);
    return true;
}

static void set_up(void)
{
    assert_ok(dwk_context_open(fixture("inputs/big-endian", "values"), NULL, &context, &error));
    dwk_module module = {.context = context, .range = {0, UINT32_MAX}};
    assert_ok(dwk_unwinder_open(dwk_context_target(context), &module, 1,
                                (dwk_memory){read_file_data, NULL}, NULL, &unwinder, &error));
    const dwk_symbol *stop;
    assert_ok(dwk_object_symbol_by_name(dwk_context_object(context), "stop", &stop, &error));
    dwk_unwind_frame innermost = {.pc = stop->address};
    static const uint64_t general[] = {0xeeeeeeee11223344, 0xeeeeeeee00005566, 0x0102030405060708,
                                       0x1112131415161718};
    for (uint32_t i = 0; i < COUNT(general); i++)
        dwk_registers_set(&innermost.registers, i, general[i]);
    dwk_registers_set_bytes(&innermost.registers, V0,
                            BYTES(9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 0x3f, 0xc0, 0, 0), true);
    dwk_registers_set(&innermost.registers, V1, 0x4004000000000000);
    dwk_stack_begin(unwinder, &innermost, NULL, &frame);
}

static void tear_down(void)
{
    dwk_unwinder_close(unwinder);
    dwk_context_close(context);
}

static dwk_die find(const char *name)
{
    dwk_die variable;
    size_t count;
    if (dwk_stack_variable_by_name(&frame, name, &variable, &error) != DWK_OK)
        assert_ok(dwk_name_find(context, name, NULL, &variable, 1, &count, &error));
    return variable;
}

static void expect(const char *name, uint64_t offset, dwk_bytes expected)
{
    uint8_t data[16];
    dwk_die variable = find(name);
    dwk_variable_bytes bytes = {.data = data, .size = expected.size, .offset = offset};
    assert_ok(dwk_stack_variable_read(&frame, &variable, &bytes, &error));
    ck_assert_msg(bytes.gaps == 0, "%s has gaps", name);
    ck_assert_mem_eq(data, expected.data, expected.size);
}

START_TEST(narrow_values_are_at_the_low_end_of_registers)
{
    expect("number", 0, BYTES(0x11, 0x22, 0x33, 0x44));
    expect("number", 1, BYTES(0x22, 0x33));
    expect("small", 0, BYTES(0x55, 0x66));
    expect("single", 0, BYTES(0x3f, 0xc0, 0, 0));
    expect("twice", 0, BYTES(0x40, 4, 0, 0, 0, 0, 0, 0));
}
END_TEST

START_TEST(pieces_are_in_the_order_of_memory)
{
    expect("pair", 0,
           BYTES(1, 2, 3, 4, 5, 6, 7, 8, 0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17, 0x18));
    expect("pair", 7, BYTES(8, 0x11));
}
END_TEST

START_TEST(values_with_no_place_are_in_the_targets_order)
{
    expect("constant", 0, BYTES(0xfe, 0xd4));
    expect("computed", 0, BYTES(0x11, 0x22, 0x33, 0x49));
    expect("folded", 0, BYTES(0x3f, 0xe8, 0, 0, 0, 0, 0, 0));
}
END_TEST

START_TEST(memory_is_copied_as_it_is)
{
    expect("in_memory", 0, BYTES(1, 2, 3, 4));
    expect("flags", 0, BYTES(0xb2, 0x30));
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("big-endian variables");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, narrow_values_are_at_the_low_end_of_registers);
    tcase_add_test(tests, pieces_are_in_the_order_of_memory);
    tcase_add_test(tests, values_with_no_place_are_in_the_targets_order);
    tcase_add_test(tests, memory_is_copied_as_it_is);
    return run_tests(tests);
}
