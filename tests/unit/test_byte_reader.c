/* LEB128, the byte reader, and the printers of base.h. */
#include <dwarf/lowlevel/reader.h>

#include "support/support.h"

#include <stdio.h>
#include <string.h>

START_TEST(leb128_round_trips)
{
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        uint64_t value = next_random(&seed) >> i % 64;
        int64_t signed_value = (int64_t)(i / 64 % 2 ? ~value : value);
        uint8_t bytes[2 * DWK_LEB128_MAX_SIZE];
        size_t first = dwk_uleb128_encode(value, bytes, sizeof bytes);
        size_t second = dwk_sleb128_encode(signed_value, bytes + first, sizeof bytes - first);
        ck_assert_uint_eq(first, value ? (size_t)(70 - __builtin_clzll(value)) / 7 : 1);
        ck_assert_uint_eq(second, (size_t)(70 - __builtin_clrsbll(signed_value)) / 7);
        ck_assert_uint_eq(dwk_uleb128_encode(value, NULL, 0), first);
        ck_assert_uint_eq(dwk_sleb128_encode(signed_value, NULL, 0), second);
        dwk_reader reader = dwk_reader_begin((dwk_bytes){bytes, first + second}, false);
        ck_assert_uint_eq(dwk_read_uleb128(&reader), value);
        ck_assert_int_eq(dwk_read_sleb128(&reader), signed_value);
        ck_assert(dwk_reader_ok(&reader) && dwk_reader_left(&reader) == 0);
    }
}
END_TEST

#define NINE(byte) byte, byte, byte, byte, byte, byte, byte, byte, byte

START_TEST(leb128_takes_padding_but_not_overflow)
{
    uint64_t value;
    int64_t signed_value;
    size_t size;
    assert_ok(dwk_uleb128_decode(BYTES(0x85, NINE(0x80), NINE(0x80), 0), &value, &size, NULL));
    ck_assert(value == 5 && size == 20);
    assert_ok(dwk_sleb128_decode(BYTES(0xfe, NINE(0xff), 0xff, 0x7f), &signed_value, &size, NULL));
    ck_assert(signed_value == -2 && size == 12);
    assert_ok(dwk_sleb128_decode(BYTES(NINE(0x80), 0x7f), &signed_value, &size, NULL));
    ck_assert_int_eq(signed_value, INT64_MIN);
    assert_status(dwk_uleb128_decode(BYTES(NINE(0xff), 2), &value, &size, NULL), DWK_E_OVERFLOW);
    assert_status(dwk_uleb128_decode(BYTES(NINE(0x80), 0x80, 1), &value, &size, NULL),
                  DWK_E_OVERFLOW);
    assert_status(dwk_sleb128_decode(BYTES(NINE(0x80), 1), &signed_value, &size, NULL),
                  DWK_E_OVERFLOW);
    assert_status(dwk_sleb128_decode(BYTES(NINE(0xff), 0xff, 0), &signed_value, &size, NULL),
                  DWK_E_OVERFLOW);
    assert_status(dwk_uleb128_decode(BYTES(0x80), &value, &size, NULL), DWK_E_TRUNCATED);
    assert_status(dwk_sleb128_decode(BYTES(0x80), &signed_value, &size, NULL), DWK_E_TRUNCATED);
}
END_TEST

START_TEST(numbers_of_each_size_and_order_round_trip)
{
    uint64_t seed = 2;
    for (unsigned i = 0; i < 1600; i++) {
        unsigned size = i % 8 + 1;
        bool big_endian = i / 8 % 2;
        uint64_t top_aligned = next_random(&seed);
        uint64_t value = top_aligned >> (64 - 8 * size);
        uint8_t bytes[8];
        for (unsigned k = 0; k < size; k++)
            bytes[big_endian ? size - 1 - k : k] = (uint8_t)(value >> (8 * k));
        dwk_reader reader = dwk_reader_begin((dwk_bytes){bytes, size}, big_endian);
        ck_assert_uint_eq(dwk_read_unsigned(&reader, size), value);
        dwk_reader_seek(&reader, 0);
        ck_assert_int_eq(dwk_read_signed(&reader, size), (int64_t)top_aligned >> (64 - 8 * size));
        dwk_reader_seek(&reader, 1);
        ck_assert_uint_eq(dwk_read_unsigned(&reader, size), 0);
        assert_status(dwk_reader_status(&reader, NULL), DWK_E_TRUNCATED);
    }
}
END_TEST

START_TEST(a_failure_sticks_and_keeps_its_offset)
{
    dwk_reader reader = dwk_reader_begin(BYTES(1, 2, 'a', 0, 3, 4, 5), true);
    ck_assert_uint_eq(dwk_read_u16(&reader), 0x102);
    ck_assert_str_eq(dwk_read_string(&reader), "a");
    dwk_reader part = dwk_reader_split(&reader, 2);
    ck_assert_uint_eq(dwk_read_u8(&reader), 5);
    ck_assert_str_eq(dwk_read_string(&part), "");
    dwk_reader_seek(&part, 0);
    ck_assert_uint_eq(dwk_read_u16(&part), 0);
    dwk_error error;
    assert_status(dwk_reader_status(&part, &error), DWK_E_TRUNCATED);
    ck_assert_uint_eq(error.offset, 4);
    ck_assert_uint_eq(dwk_read_unsigned(&reader, 9), 0);
    assert_status(dwk_reader_status(&reader, &error), DWK_E_UNSUPPORTED);
    reader = dwk_reader_begin(BYTES(NINE(0xff), 0x7e), false);
    ck_assert_int_eq(dwk_read_sleb128(&reader), 0);
    assert_status(dwk_reader_status(&reader, &error), DWK_E_OVERFLOW);
}
END_TEST

START_TEST(initial_lengths)
{
    dwk_bytes bytes =
        BYTES(7, 0, 0, 0, 0xff, 0xff, 0xff, 0xff, 1, 0, 0, 0, 1, 0, 0, 0, 0xf0, 0xff, 0xff, 0xff);
    dwk_reader reader = dwk_reader_begin(bytes, false);
    uint8_t size;
    ck_assert(dwk_read_initial_length(&reader, &size) == 7 && size == 4);
    ck_assert(dwk_read_initial_length(&reader, &size) == 0x100000001 && size == 8);
    ck_assert_uint_eq(dwk_read_initial_length(&reader, &size), 0);
    dwk_error error;
    assert_status(dwk_reader_status(&reader, &error), DWK_E_MALFORMED);
    ck_assert_uint_eq(error.offset, 16);
}
END_TEST

START_TEST(errors_print_the_parts_that_they_have)
{
    static captured_text full, bare;
    dwk_error error = {.what = "bad", .flags = DWK_ERROR_HAS_OFFSET, .offset = 16};
    assert_ok(dwk_error_print(&error, capture(&bare)));
    ck_assert_str_eq(bare.text, "offset 0x10: bad");
    error.file = "a\n.o";
    error.section = ".debug_info";
    error.section_instance = 2;
    error.detail = "name";
    error.flags |= DWK_ERROR_HAS_VALUE;
    error.value = 255;
    assert_ok(dwk_error_print(&error, capture(&full)));
    ck_assert_str_eq(full.text, "a\\x0a.o: .debug_info[2]+0x10: bad: name (0xff)");
    full.size = sizeof full.text - 1;
    assert_status(dwk_error_print(&error, capture(&full)), DWK_E_IO);
    assert_status(dwk_text_print("text", capture(&full)), DWK_E_IO);
}
END_TEST

START_TEST(untrusted_text_is_made_safe)
{
    static const char *const cases[][2] = {
        {"\xc3\xa9 \xe2\x82\xac \xf0\x9f\x98\x80", "\xc3\xa9 \xe2\x82\xac \xf0\x9f\x98\x80"},
        {"\x1b[2J\x7f", "\\x1b[2J\\x7f"},
        {"\xc2\x9b", "\\xc2\\x9b"},          /* a control character */
        {"\xe2\x80\xa8", "\\xe2\\x80\\xa8"}, /* a line separator */
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"}, /* a surrogate */
        {"\xe0\x80\xaf", "\\xe0\\x80\\xaf"}, /* overlong */
        {"\xe2\x82", "\\xe2\\x82"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        static captured_text out;
        out.size = 0;
        assert_ok(dwk_text_print(cases[i][0], capture(&out)));
        ck_assert_str_eq(out.text, cases[i][1]);
    }
}
END_TEST

START_TEST(statuses_have_distinct_names)
{
    for (dwk_status status = DWK_E_UNAVAILABLE; status <= DWK_NEED_INPUT; status++) {
        ck_assert_int_eq(strncmp(dwk_status_name(status), "DWK_E_", 6) == 0, status < 0);
        for (dwk_status other = status + 1; other <= DWK_NEED_INPUT + 1; other++)
            ck_assert_str_ne(dwk_status_name(status), dwk_status_name(other));
    }
    ck_assert_str_eq(dwk_version(), DWK_VERSION);
    char spelled[32];
    snprintf(spelled, sizeof spelled, "%d.%d.%d", DWK_VERSION_NUMBER / 10000,
             DWK_VERSION_NUMBER / 100 % 100, DWK_VERSION_NUMBER % 100);
    ck_assert_str_eq(spelled, DWK_VERSION);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("byte reader");
    tcase_add_test(tests, leb128_round_trips);
    tcase_add_test(tests, leb128_takes_padding_but_not_overflow);
    tcase_add_test(tests, numbers_of_each_size_and_order_round_trip);
    tcase_add_test(tests, a_failure_sticks_and_keeps_its_offset);
    tcase_add_test(tests, initial_lengths);
    tcase_add_test(tests, errors_print_the_parts_that_they_have);
    tcase_add_test(tests, untrusted_text_is_made_safe);
    tcase_add_test(tests, statuses_have_distinct_names);
    return run_tests(tests);
}
