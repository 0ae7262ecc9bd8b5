/* The byte writer and the codec of forms. */
#include "support/support.h"

#include <dwarf/lowlevel/form.h>

#include <string.h>

static const dwk_encoding plain = {.address_size = 8};

START_TEST(numbers_have_their_standard_bytes)
{
    uint8_t buffer[32];
    dwk_writer out =
        dwk_writer_begin(buffer, sizeof buffer, (dwk_encoding){.address_size = 2, .big_endian = 1});
    dwk_write_uleb128(&out, 12857);
    dwk_write_sleb128(&out, -129);
    dwk_write_unsigned(&out, 0x010203, 3);
    dwk_write_address(&out, (dwk_address){0x405, NULL});
    dwk_write_offset(&out, ".debug_str", 6);
    assert_ok(dwk_writer_status(&out, NULL));
    dwk_bytes expected = BYTES(0xb9, 100, 0xff, 0x7e, 1, 2, 3, 4, 5, 0, 0, 0, 6);
    ck_assert_uint_eq(out.size, expected.size);
    ck_assert_mem_eq(buffer, expected.data, expected.size);
}
END_TEST

START_TEST(a_full_buffer_is_not_overrun_and_gives_the_size)
{
    uint8_t buffer[8] = {0};
    dwk_writer out = dwk_writer_begin(buffer, 5, plain);
    ck_assert(dwk_write_unsigned(&out, UINT32_MAX, 4) && dwk_write_unsigned(&out, UINT32_MAX, 4));
    dwk_error error;
    assert_status(dwk_writer_status(&out, &error), DWK_E_LIMIT);
    ck_assert(out.size == 8 && error.value == 8 && buffer[5] == 0);
}
END_TEST

START_TEST(the_first_misuse_is_kept)
{
    dwk_writer out = dwk_writer_begin(NULL, 0, plain);
    dwk_write_uleb128(&out, 1);
    ck_assert(!dwk_write_unsigned(&out, 256, 1));
    ck_assert(!dwk_write_unsigned(&out, 1, 9) && !dwk_write_uleb128(&out, 1));
    dwk_error error;
    assert_status(dwk_writer_status(&out, &error), DWK_E_OVERFLOW);
    ck_assert(error.offset == 1 && error.value == 256);

    const dwk_encoding bad[] = {
        {.version = 5}, {.version = 6, .address_size = 8}, {.address_size = 8, .offset_size = 2}};
    for (size_t i = 0; i < COUNT(bad); i++) {
        out = dwk_writer_begin(NULL, 0, bad[i]);
        ck_assert_int_lt(dwk_writer_status(&out, NULL), 0);
    }
    out = dwk_writer_begin(NULL, 0, plain);
    ck_assert(!dwk_write_address(&out, (dwk_address){0, "with no callback"}));
}
END_TEST

static void keep_last(void *kept, const dwk_fixup *fixup)
{
    *(dwk_fixup *)kept = *fixup;
}

START_TEST(fields_that_need_relocations_are_reported)
{
    uint8_t buffer[9];
    dwk_fixup fixup = {0};
    dwk_writer out = dwk_writer_begin(buffer, sizeof buffer, (dwk_encoding){.address_size = 4});
    out.relocate = keep_last;
    out.user = &fixup;
    dwk_write_uleb128(&out, 0);
    dwk_write_address(&out, (dwk_address){(uint64_t)-2, buffer});
    ck_assert(fixup.offset == 1 && fixup.size == 4 && fixup.kind == DWK_FIXUP_ABSOLUTE);
    ck_assert(fixup.symbol == buffer && fixup.addend == -2 && buffer[1] == 0xfe);
    dwk_write_offset(&out, ".debug_str", 7);
    ck_assert(fixup.offset == 5 && fixup.kind == DWK_FIXUP_SECTION_OFFSET && fixup.addend == 7);
    ck_assert_str_eq(fixup.section, ".debug_str");
    dwk_write_offset(&out, ".debug_str", 8);
    ck_assert_msg(fixup.offset == 5, "a field past the buffer is not reported");
    ck_assert(!dwk_write_address(&out, (dwk_address){(uint64_t)1 << 32, buffer}));
}
END_TEST

START_TEST(every_form_reads_back)
{
    uint64_t seed = 1;
    size_t written = 0;
    for (uint32_t form = 1; form <= DWK_FORM_LLVM_addrx_offset; form++) {
        if (!dwk_constant_name(DWK_FAMILY_FORM, form) || form == DWK_FORM_indirect)
            continue;
        size_t before = written;
        for (int round = 0; round < 200; round++) {
            uint8_t buffer[64];
            dwk_encoding encoding = {.version = (uint16_t)(2 + round % 4),
                                     .address_size = (uint8_t)(1 + next_random(&seed) % 8),
                                     .offset_size = next_random(&seed) % 2 ? 4 : 8,
                                     .big_endian = next_random(&seed) % 2};
            uint64_t number = next_random(&seed);
            number >>= next_random(&seed) % 64;
            dwk_bytes bytes = {(const uint8_t *)"sixteen letters!", round % 2 ? 16 : number % 16};
            dwk_writer out = dwk_writer_begin(buffer, sizeof buffer, encoding);
            if (!dwk_write_form(&out, form, number, bytes))
                continue;
            written++;
            dwk_reader in = dwk_reader_begin((dwk_bytes){buffer, out.size}, encoding.big_endian);
            dwk_bytes read;
            uint64_t value = dwk_read_form(&in, form, encoding, &read);
            ck_assert(dwk_reader_ok(&in) && dwk_reader_left(&in) == 0);
            if (read.data)
                ck_assert(read.size == bytes.size && memcmp(read.data, bytes.data, read.size) == 0);
            else
                ck_assert_uint_eq(value, out.size ? number : form == DWK_FORM_flag_present);
        }
        ck_assert_msg(written > before, "form %#x took no value", form);
    }
}
END_TEST

START_TEST(values_that_a_form_cannot_hold_are_refused)
{
    static const uint8_t large[256];
    const struct {
        uint32_t form;
        dwk_status status;
        uint64_t number;
        dwk_bytes bytes;
    } cases[] = {
        {DWK_FORM_data1, DWK_E_OVERFLOW, 256, {0}},
        {DWK_FORM_block1, DWK_E_OVERFLOW, 0, {large, 256}},
        {DWK_FORM_string, DWK_E_ARGUMENT, 0, {large, 1}},
        {DWK_FORM_data16, DWK_E_ARGUMENT, 0, {large, 15}},
        {DWK_FORM_flag_present, DWK_E_ARGUMENT, 0, {0}},
        {DWK_FORM_indirect, DWK_E_UNSUPPORTED, 0, {0}},
        {0x7f, DWK_E_UNSUPPORTED, 0, {0}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        dwk_writer out = dwk_writer_begin(NULL, 0, plain);
        ck_assert(!dwk_write_form(&out, cases[i].form, cases[i].number, cases[i].bytes));
        assert_status(dwk_writer_status(&out, NULL), cases[i].status);
    }
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("writing bytes");
    tcase_add_test(tests, numbers_have_their_standard_bytes);
    tcase_add_test(tests, a_full_buffer_is_not_overrun_and_gives_the_size);
    tcase_add_test(tests, the_first_misuse_is_kept);
    tcase_add_test(tests, fields_that_need_relocations_are_reported);
    tcase_add_test(tests, every_form_reads_back);
    tcase_add_test(tests, values_that_a_form_cannot_hold_are_refused);
    return run_tests(tests);
}
