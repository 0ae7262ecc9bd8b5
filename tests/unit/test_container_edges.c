/* Containers with fields that are too narrow, or parts in more pieces than usual. */
#include "support/support.h"

#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/lowlevel/frame.h>
#include <dwarf/object/companion.h>

#include <stdlib.h>
#include <string.h>

static dwk_error error;
static dwk_object *object;
static dwk_object *other;
static uint8_t *copy;

static void tear_down(void)
{
    dwk_object_close(other);
    dwk_object_close(object);
    free(copy);
    object = other = NULL;
    copy = NULL;
}

static void open_input(const char *name)
{
    assert_ok(dwk_object_open(fixture("inputs/container-edges", name), NULL, &object, &error));
}

static const dwk_symbol *named(const dwk_object *holder, const char *name)
{
    const dwk_symbol *symbol;
    assert_ok(dwk_object_symbol_by_name(holder, name, &symbol, &error));
    return symbol;
}

static dwk_status load(const char *name, dwk_bytes *data)
{
    return dwk_object_section_data(object, dwk_object_section_by_name(object, name, 0)->index, data,
                                   &error);
}

static void assert_line_of(const char *name, uint32_t line)
{
    dwk_context *context;
    dwk_source_frame frame;
    size_t count;
    assert_ok(dwk_context_open_object(object, NULL, &context, &error));
    assert_ok(dwk_address_frames(context, named(object, name)->address, &frame, 1, &count, &error));
    ck_assert_uint_eq(frame.flags & DWK_SOURCE_FROM_SYMBOL, 0);
    ck_assert_str_eq(frame.function, name);
    ck_assert_uint_eq(frame.position.line, line);
    dwk_context_close(context);
}

/* Clang gives addresses two bytes for AVR, and four for MSP430. */
START_TEST(short_addresses_serve_while_they_fit)
{
    static const char *const files[] = {"avr-fits.o", "msp430-fits.o", "msp430-past.o"};
    open_input(files[_i]);
    assert_line_of("early", 1);
    assert_line_of("late", 3);
}
END_TEST

START_TEST(short_addresses_never_wrap)
{
    open_input("avr-past.o");
    dwk_bytes data;
    assert_status(load(".debug_info", &data), DWK_E_LIMIT);
    ck_assert_uint_eq(error.value, 2);
    ck_assert_mem_eq(data.data + error.offset, "\xff\xff", 2);
    /* The first to fail starts within reach, and ends past it. */
    dwk_relocation relocation;
    size_t info = dwk_object_section_by_name(object, ".debug_info", 0)->index;
    assert_ok(dwk_object_relocation_at(object, info, error.offset, &relocation, NULL));
    ck_assert_str_eq(dwk_object_section_by_index(object, relocation.section)->name, ".text.gap");
}
END_TEST

START_TEST(gigabytes_of_zeros_do_not_part_frames_from_code)
{
    open_input("huge.o");
    dwk_frame_section frames = {
        .eh = true,
        .bases = {.section = dwk_object_section_by_name(object, ".eh_frame", 0)->address,
                  .address_size = 8}};
    assert_ok(load(".eh_frame", &frames.bytes));
    dwk_cie cie;
    dwk_fde fde;
    assert_ok(dwk_cie_read(&frames, 0, &cie, &error));
    assert_ok(dwk_fde_read_with_cie(&frames, cie.entry.end, &cie, &fde, &error));
    ck_assert_uint_eq(fde.range.begin, named(object, "early")->address);
}
END_TEST

START_TEST(a_value_must_fit_its_field)
{
    open_input("overflow.o");
    dwk_bytes data;
    assert_status(load(".debug_info", &data), DWK_E_OVERFLOW);
    ck_assert_uint_eq(error.offset, 8);
}
END_TEST

START_TEST(xz_streams_are_joined)
{
    open_input("streams.o");
    assert_ok(dwk_companion_open_embedded(object, &other, &error));
    ck_assert_uint_eq(named(other, "early")->kind, DWK_SYMBOL_FUNCTION);
}
END_TEST

static size_t copy_file(void)
{
    dwk_bytes file = dwk_object_get_info(object)->bytes;
    copy = malloc(file.size);
    ck_assert_ptr_nonnull(copy);
    memcpy(copy, file.data, file.size);
    return file.size;
}

START_TEST(a_macho_section_may_lie_past_4_gib)
{
    enum {
        SEGMENT_FILE_OFFSET = 32 + 40
    };
    open_input("macho.o");
    size_t size = copy_file();
    copy[SEGMENT_FILE_OFFSET + 4] = 1;
    assert_ok(dwk_object_open_memory((dwk_bytes){copy, size}, NULL, NULL, &other, &error));
    ck_assert_uint_eq(dwk_object_section_by_name(other, ".debug_line", 0)->file_offset,
                      dwk_object_section_by_name(object, ".debug_line", 0)->file_offset +
                          ((uint64_t)1 << 32));
}
END_TEST

START_TEST(a_build_id_need_not_be_the_first_debug_record)
{
    enum {
        ENTRY_SIZE = 28,
        TYPE_OFFSET = 12,
        REPRODUCIBLE = 16
    };
    open_input("small.exe");
    size_t size = copy_file();
    uint8_t *first = copy + dwk_object_section_by_name(object, ".buildid", 0)->file_offset;
    uint8_t saved[ENTRY_SIZE];
    memcpy(saved, first, ENTRY_SIZE);
    memcpy(first, first + ENTRY_SIZE, ENTRY_SIZE);
    memcpy(first + ENTRY_SIZE, saved, ENTRY_SIZE);
    ck_assert_uint_eq(first[TYPE_OFFSET], REPRODUCIBLE);
    assert_ok(dwk_object_open_memory((dwk_bytes){copy, size}, NULL, NULL, &other, &error));
    dwk_bytes id = dwk_object_get_info(other)->build_id;
    ck_assert_uint_eq(id.size, 16);
    ck_assert_mem_eq(id.data, dwk_object_get_info(object)->build_id.data, 16);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("container edges");
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_loop_test(tests, short_addresses_serve_while_they_fit, 0, 3);
    tcase_add_test(tests, short_addresses_never_wrap);
    tcase_add_test(tests, gigabytes_of_zeros_do_not_part_frames_from_code);
    tcase_add_test(tests, a_value_must_fit_its_field);
    tcase_add_test(tests, xz_streams_are_joined);
    tcase_add_test(tests, a_macho_section_may_lie_past_4_gib);
    tcase_add_test(tests, a_build_id_need_not_be_the_first_debug_record);
    return run_tests(tests);
}
