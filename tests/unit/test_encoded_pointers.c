/* Encoded pointers and `.eh_frame_hdr`. */
#include "support/support.h"

#include <dwarf/lowlevel/eh_frame_hdr.h>

static const dwk_pointer_bases all_bases = {.section = 0x1001,
                                            .text = 0x20000,
                                            .data = 0x30000,
                                            .function = 0x40000,
                                            .known =
                                                DWK_BASE_TEXT | DWK_BASE_DATA | DWK_BASE_FUNCTION,
                                            .address_size = 8};

START_TEST(reads_each_format_and_base)
{
    const struct {
        uint8_t encoding;
        dwk_bytes bytes;
        uint64_t value;
    } cases[] = {
        {DWK_EH_PE_absptr, BYTES(1, 2, 3, 4, 5, 6, 7, 8), 0x0807060504030201},
        {DWK_EH_PE_uleb128, BYTES(0x80, 1), 128},
        {DWK_EH_PE_udata2, BYTES(0xfe, 0xff), 0xfffe},
        {DWK_EH_PE_udata4 | DWK_EH_PE_textrel, BYTES(1, 0, 0, 0), 0x20001},
        {DWK_EH_PE_udata8 | DWK_EH_PE_funcrel, BYTES(2, 0, 0, 0, 0, 0, 0, 0), 0x40002},
        {DWK_EH_PE_sleb128 | DWK_EH_PE_datarel, BYTES(0x7f), 0x2ffff},
        {DWK_EH_PE_sdata2, BYTES(0xfe, 0xff), UINT64_MAX - 1},
        {DWK_EH_PE_sdata4 | DWK_EH_PE_pcrel, BYTES(0xff, 0xff, 0xff, 0xff), 0x1000},
        {DWK_EH_PE_aligned, BYTES(9, 9, 9, 9, 9, 9, 9, 5, 0, 0, 0, 0, 0, 0, 0), 5},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        dwk_reader reader = dwk_reader_begin(cases[i].bytes, false);
        dwk_pointer pointer = dwk_read_pointer(&reader, cases[i].encoding, &all_bases);
        ck_assert(dwk_reader_ok(&reader) && dwk_reader_left(&reader) == 0);
        ck_assert_uint_eq(pointer.value, cases[i].value);
        ck_assert(!pointer.indirect && !pointer.null);
    }
}
END_TEST

START_TEST(reports_indirection_and_null)
{
    dwk_reader reader = dwk_reader_begin(BYTES(4, 0, 0, 0, 0, 0, 0, 0), false);
    dwk_pointer pointer = dwk_read_pointer(&reader, 0x9b, &all_bases);
    ck_assert(pointer.indirect && pointer.value == 0x1005);
    ck_assert(dwk_read_pointer(&reader, DWK_EH_PE_omit, &all_bases).null);
    ck_assert(dwk_read_pointer(&reader, 0x1b, &all_bases).null);
    ck_assert(dwk_reader_ok(&reader));
    ck_assert_uint_eq(dwk_pointer_size(0x9b, 8), 4);
    ck_assert_uint_eq(dwk_pointer_size(DWK_EH_PE_absptr, 2), 2);
    ck_assert_uint_eq(dwk_pointer_size(DWK_EH_PE_uleb128, 8), 0);
    ck_assert_uint_eq(dwk_pointer_size(DWK_EH_PE_omit, 8), 0);
}
END_TEST

START_TEST(refuses_what_it_cannot_read_or_write)
{
    const struct {
        uint8_t encoding, address_size;
        dwk_status status;
    } cases[] = {{0x05, 8, DWK_E_UNSUPPORTED}, {0x63, 8, DWK_E_UNSUPPORTED},
                 {0x53, 8, DWK_E_UNSUPPORTED}, {0x50, 0, DWK_E_UNSUPPORTED},
                 {0x22, 8, DWK_E_UNAVAILABLE}, {0x32, 8, DWK_E_UNAVAILABLE},
                 {0x42, 8, DWK_E_UNAVAILABLE}};
    uint8_t out[8];
    size_t size;
    for (size_t i = 0; i < COUNT(cases); i++) {
        dwk_pointer_bases bases = {.address_size = cases[i].address_size};
        dwk_reader reader = dwk_reader_begin(BYTES(1, 2), false);
        ck_assert(dwk_read_pointer(&reader, cases[i].encoding, &bases).null);
        assert_status(dwk_reader_status(&reader, NULL), cases[i].status);
        assert_status(
            dwk_pointer_encode(1, cases[i].encoding, &bases, 0, false, out, 8, &size, NULL),
            cases[i].status);
    }
    assert_status(
        dwk_pointer_encode(0x8000, DWK_EH_PE_sdata2, &all_bases, 0, false, out, 8, &size, NULL),
        DWK_E_OVERFLOW);
    assert_status(
        dwk_pointer_encode(1, DWK_EH_PE_udata4, &all_bases, 0, false, out, 3, &size, NULL),
        DWK_E_LIMIT);
    ck_assert_uint_eq(size, 4);
    assert_ok(dwk_pointer_encode(1, DWK_EH_PE_omit, &all_bases, 0, false, NULL, 0, &size, NULL));
    ck_assert_uint_eq(size, 0);
}
END_TEST

START_TEST(decoding_returns_what_was_encoded)
{
    uint64_t seed = 1;
    size_t encoded = 0;
    for (int i = 0; i < 100000; i++) {
        uint8_t encoding = (uint8_t)(next_random(&seed) % 255), out[32] = {0};
        dwk_pointer_bases bases = all_bases;
        bases.address_size = (uint8_t)(1 + next_random(&seed) % 8);
        bool big_endian = next_random(&seed) & 1;
        uint64_t value = next_random(&seed);
        value >>= next_random(&seed) % 64;
        size_t offset = next_random(&seed) % 8, size;
        if (dwk_pointer_encode(value, encoding, &bases, offset, big_endian, out + offset, 24, &size,
                               NULL) != DWK_OK)
            continue;
        encoded++;
        dwk_reader reader = dwk_reader_begin((dwk_bytes){out, offset + size}, big_endian);
        dwk_reader_seek(&reader, offset);
        if (dwk_read_pointer(&reader, encoding, &bases).value != value || !dwk_reader_ok(&reader) ||
            dwk_reader_left(&reader) != 0)
            ck_abort_msg("round %d, encoding %#x", i, encoding);
    }
    ck_assert_uint_gt(encoded, 10000);
}
END_TEST

START_TEST(searches_a_header_table)
{
    const dwk_bytes tables[] = {
        BYTES(1, 0x1b, 0x03, 0x3b, 0xfc, 0, 0, 0, 2, 0, 0, 0, /* */ 0xf0, 0xff, 0xff, 0xff, 0x18, 1,
              0, 0, 0x40, 0, 0, 0, 0x30, 1, 0, 0),
        BYTES(1, 0x02, 0x01, 0x02, 0, 0x11, 2, 0xf0, 0x0f, 0x18, 0x11, 0x40, 0x10, 0x30, 0x11),
    };
    for (size_t i = 0; i < COUNT(tables); i++) {
        dwk_eh_frame_hdr hdr;
        dwk_eh_frame_hdr_entry entry;
        assert_ok(dwk_eh_frame_hdr_read(tables[i], 0x1000, 8, false, &hdr, NULL));
        ck_assert(hdr.eh_frame == 0x1100 && hdr.count == 2);
        assert_status(dwk_eh_frame_hdr_find(&hdr, 0xfef, &entry), DWK_NOT_FOUND);
        assert_ok(dwk_eh_frame_hdr_find(&hdr, 0x103f, &entry));
        ck_assert(entry.location == 0xff0 && entry.fde == 0x1118);
        assert_ok(dwk_eh_frame_hdr_find(&hdr, 0x1040, &entry));
        ck_assert(entry.location == 0x1040 && entry.fde == 0x1130);
        assert_status(dwk_eh_frame_hdr_by_index(&hdr, 2, &entry), DWK_END);
    }
}
END_TEST

START_TEST(checks_a_header)
{
    const struct {
        dwk_bytes bytes;
        dwk_status status;
        uint64_t offset;
    } cases[] = {
        {BYTES(1, 0x02, 0xff, 0xff, 0, 0x11), DWK_OK, 0},
        {BYTES(1, 0x02), DWK_E_TRUNCATED, 2},
        {BYTES(2, 0x02, 0xff, 0xff, 0, 0x11), DWK_E_UNSUPPORTED, 0},
        {BYTES(1, 0x82, 0xff, 0xff, 0, 0x11), DWK_E_UNSUPPORTED, 1},
        {BYTES(1, 0x02, 0x01, 0x22, 0, 0x11, 0), DWK_E_UNSUPPORTED, 3},
        {BYTES(1, 0x02, 0x01, 0x01, 0, 0x11, 0), DWK_E_UNSUPPORTED, 3},
        {BYTES(1, 0x02, 0x01, 0x02, 0, 0x11), DWK_E_TRUNCATED, 6},
        {BYTES(1, 0x02, 0x01, 0x02, 0, 0x11, 1, 0, 0, 0), DWK_E_TRUNCATED, 6},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        dwk_eh_frame_hdr hdr;
        dwk_eh_frame_hdr_entry entry;
        dwk_error error = {0};
        assert_status(dwk_eh_frame_hdr_read(cases[i].bytes, 0, 8, false, &hdr, &error),
                      cases[i].status);
        ck_assert_uint_eq(error.offset, cases[i].offset);
        assert_status(dwk_eh_frame_hdr_find(&hdr, 1, &entry), DWK_NOT_FOUND);
    }
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("encoded pointers");
    tcase_add_test(tests, reads_each_format_and_base);
    tcase_add_test(tests, reports_indirection_and_null);
    tcase_add_test(tests, refuses_what_it_cannot_read_or_write);
    tcase_add_test(tests, decoding_returns_what_was_encoded);
    tcase_add_test(tests, searches_a_header_table);
    tcase_add_test(tests, checks_a_header);
    return run_tests(tests);
}
