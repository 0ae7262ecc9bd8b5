/* What compilers and qemu do not write for 32-bit ARM: rare programs, and rare exception frames. */
#include "support/support.h"

#include <dwarf/highlevel/formula.h>
#include <dwarf/highlevel/unwind.h>
#include <dwarf/lowlevel/arm_exidx.h>

#include <string.h>

enum {
    SP = 13,
    LR = 14,
    D0 = 256,
    RAM = 0x20000000,
};

static dwk_error error;

static bool append(void *user, const char *text, size_t size)
{
    strncat(user, text, size);
    return true;
}

/* Six instruction bytes, in the second compact model. */
static dwk_status row_of(const uint8_t code[6], size_t capacity, char *text)
{
    const uint8_t words[] = {0x81, 1, code[0], code[1], code[2], code[3], code[4], code[5]};
    dwk_exidx_section table = {{words, sizeof words}, 0x100, true};
    dwk_exidx_program program;
    assert_ok(dwk_exidx_program_read(
        &table, &(dwk_exidx_entry){.kind = DWK_EXIDX_IN_TABLE, .program = 0x100}, &program,
        &error));
    dwk_cfi_rule storage[DWK_CFI_RULES_ADVISED];
    dwk_cfi_row row;
    dwk_status status = dwk_exidx_row(&program, storage, capacity, &row, &error);
    dwk_cfi_params params = {.arch = DWK_ARCH_ARM, .address_size = 4};
    if (status == DWK_OK)
        assert_ok(dwk_formula_print_row(&row, &params, (dwk_sink){append, text}, &error));
    return status;
}

static const struct {
    uint8_t code[6];
    const char *row;
} programs[] = {
    {{0xb0, 0xa8}, "cfa = sp"},
    {{0x97, 0x41, 0x84, 0x08, 0xb0}, "cfa = r7; r7 saved at [cfa - 8]; lr saved at [cfa - 4]"},
    {{0xb8, 0xb4, 0xb0}, "cfa = sp + 16; ra_auth_code saved at [cfa - 4]; d8 saved at [cfa - 16]"},
    {{0xb2, 0x81, 0x01, 0x88, 0x00, 0xb0}, "cfa = sp + 1036; lr saved at [cfa - 4]"},
    /* A function that realigned its stack, and pushed the old pointer from r0. */
    {{0xb1, 0x01, 0x84, 0x00, 0x90, 0x01},
     "cfa = [sp] + 8; r0 saved at [sp]; lr saved at [sp + 4]"},
    {{0x9b, 0x42, 0x86, 0x80, 0xb0},
     "cfa = [r11 - 8]; r11 saved at [r11 - 12]; lr saved at [r11 - 4]"},
};

START_TEST(programs_become_rows)
{
    char text[256] = "";
    assert_ok(row_of(programs[_i].code, DWK_CFI_RULES_ADVISED, text));
    ck_assert_str_eq(text, programs[_i].row);
}
END_TEST

START_TEST(some_programs_have_no_row)
{
    assert_status(row_of((uint8_t[6]){0xa8, 0x80, 0x00}, 8, NULL), DWK_NOT_FOUND);
    assert_status(row_of((uint8_t[6]){0x82, 0x00, 0x82, 0x00}, 8, NULL), DWK_E_UNSUPPORTED);
    assert_status(row_of(programs[4].code, 4, NULL), DWK_E_LIMIT);
}
END_TEST

START_TEST(doubles_leave_other_registers_alone)
{
    dwk_registers registers = {0};
    uint64_t value;
    for (uint32_t i = 0; i < 32; i++) {
        ck_assert(!dwk_registers_get(&registers, D0 + i, &value));
        ck_assert(dwk_registers_set(&registers, D0 + i, UINT64_MAX - i));
    }
    for (uint32_t i = 0; i < 128; i++)
        ck_assert(dwk_registers_set(&registers, i, i));
    for (uint32_t i = 0; i < 32; i++) {
        ck_assert(dwk_registers_get(&registers, D0 + i, &value) && value == UINT64_MAX - i);
        ck_assert(dwk_registers_get(&registers, i, &value) && value == i);
    }
    ck_assert(!dwk_registers_set(&registers, D0 + 32, 0));

    /* No machine has both a wide register 17 and d17. */
    uint8_t wide[16] = {1};
    dwk_registers_set_bytes(&registers, 17, (dwk_bytes){wide, sizeof wide}, false);
    ck_assert(!dwk_registers_get(&registers, D0 + 17, &value));
}
END_TEST

/* Each word holds twice its distance from the start of RAM, plus 0x1000. */
static bool read_ram(void *user, uint64_t address, void *buffer, size_t size)
{
    (void)user;
    uint64_t word = 0x1000 + 2 * (address - RAM);
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)buffer)[i] = (uint8_t)(word >> 8 * i);
    return address >= RAM && size == 4;
}

static dwk_status leave_exception(uint32_t code, dwk_unwind_frame *frame)
{
    dwk_unwinder *unwinder;
    assert_ok(dwk_unwinder_open(&(dwk_target){.arch = DWK_ARCH_ARM, .address_size = 4}, NULL, 0,
                                (dwk_memory){read_ram, NULL}, NULL, &unwinder, &error));
    *frame = (dwk_unwind_frame){.pc = code};
    dwk_registers_set(&frame->registers, SP, RAM);
    dwk_status status = dwk_unwind_step(unwinder, frame, frame, &error);
    dwk_unwinder_close(unwinder);
    return status;
}

static uint64_t value_of(const dwk_unwind_frame *frame, uint32_t number)
{
    uint64_t value;
    ck_assert(dwk_registers_get(&frame->registers, number, &value));
    return value;
}

START_TEST(armv8_m_may_stack_every_register)
{
    dwk_unwind_frame frame;
    assert_ok(leave_exception(0xffffffd9, &frame));
    ck_assert_uint_eq(value_of(&frame, 4), 0x1000 + 2 * 8);
    ck_assert_uint_eq(value_of(&frame, 0), 0x1000 + 2 * 40);
    ck_assert_uint_eq(value_of(&frame, LR), 0x1000 + 2 * 60);
    ck_assert_uint_eq(frame.pc, 0x1000 + 2 * 64);
    ck_assert_uint_eq(value_of(&frame, SP), RAM + 72);

    assert_ok(leave_exception(0xffffffb8, &frame)); /* neither is secure */
    ck_assert_uint_eq(value_of(&frame, SP), RAM + 32);
    assert_status(leave_exception(0xfffffff8, &frame), DWK_E_UNAVAILABLE);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("ARM");
    tcase_add_loop_test(tests, programs_become_rows, 0, sizeof programs / sizeof *programs);
    tcase_add_test(tests, some_programs_have_no_row);
    tcase_add_test(tests, doubles_leave_other_registers_alone);
    tcase_add_test(tests, armv8_m_may_stack_every_register);
    return run_tests(tests);
}
