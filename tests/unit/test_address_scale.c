/* One function with 100,000 line rows and as many inlined calls, side by side or nested. */
#include "support/support.h"

#include <dwarf/highlevel/address.h>

#include <stdlib.h>
#include <string.h>

enum {
    CALLS = 100000,
    START = 0x1000,
};

typedef struct writer {
    uint8_t *data;
    size_t size;
} writer;

static void put(writer *out, dwk_bytes bytes)
{
    memcpy(out->data + out->size, bytes.data, bytes.size);
    out->size += bytes.size;
}

static void put_u32(writer *out, size_t value)
{
    put(out, BYTES((uint8_t)value, (uint8_t)(value >> 8), (uint8_t)(value >> 16), 0));
}

static dwk_bytes with_length(writer *out)
{
    put_u32(&(writer){out->data, 0}, out->size - 4);
    return (dwk_bytes){out->data, out->size};
}

static void put_die(writer *info, uint8_t code, size_t offset, size_t size, size_t last_value)
{
    put(info, BYTES(code));
    put_u32(info, START + offset);
    put_u32(info, size);
    put_u32(info, last_value);
}

#define ABBREV(code, tag, name, form)                                                              \
    code, tag, 1, DWK_AT_low_pc, DWK_FORM_addr, DWK_AT_high_pc, DWK_FORM_data4, name, form, 0, 0

/* Each call has a row, `line_step` lines after the last. */
static dwk_context *open_calls(bool nested, uint8_t line_step)
{
    static uint8_t info_bytes[15 * CALLS], line_bytes[2 * CALLS];
    writer info = {info_bytes, 4}, line = {line_bytes, 4};
    put(&info, BYTES(4, 0, 0, 0, 0, 0, 4));
    put_die(&info, 1, 0, CALLS, 0);
    put_die(&info, 2, 0, CALLS, 0);
    put(&line, BYTES(2, 0, 15, 0, 0, 0, 1, 1, 0, 2, 4, 0, 1, 1, 0, 'a', 0, 0, 0, 0, 0));
    put(&line, BYTES(0, 5, DWK_LNE_set_address, 0, START >> 8, 0, 0, DWK_LNS_copy));
    for (size_t i = 0; i < CALLS; i++) {
        put_die(&info, 3, i, nested ? CALLS - i : 1, i);
        if (!nested)
            put(&info, BYTES(0));
        put(&line, BYTES((uint8_t)(4 + 2 + line_step))); /* and one byte on */
    }
    put(&line, BYTES(0, 1, DWK_LNE_end_sequence));
    static const uint8_t abbrevs[] = {
        ABBREV(1, DWK_TAG_compile_unit, DWK_AT_stmt_list, DWK_FORM_sec_offset),
        ABBREV(2, DWK_TAG_subprogram, DWK_AT_decl_line, DWK_FORM_data4),
        ABBREV(3, DWK_TAG_inlined_subroutine, DWK_AT_call_line, DWK_FORM_data4), 0};
    dwk_section_bytes sections[] = {
        {.id = DWK_SECTION_ABBREV, .bytes = {abbrevs, sizeof abbrevs}},
        {.id = DWK_SECTION_INFO, .bytes = with_length(&info)},
        {.id = DWK_SECTION_LINE, .bytes = with_length(&line)},
    };
    dwk_target target = {.address_size = 4};
    dwk_context *context;
    assert_ok(dwk_context_open_sections(sections, COUNT(sections), &target, NULL, &context, NULL));
    return context;
}

START_TEST(every_address_has_its_row_and_calls)
{
    bool nested = _i == 1;
    dwk_context *context = open_calls(nested, 1);
    for (size_t i = 0; i < CALLS; i += nested ? CALLS / 3 : 1) {
        dwk_source_frame frames[2];
        size_t count;
        if (dwk_address_frames(context, START + i, frames, 2, &count, NULL) != DWK_OK ||
            count != (nested ? i + 2 : 2) || frames[0].position.line != i + 1 ||
            frames[1].position.line != i)
            ck_abort_msg("wrong frames at offset %zu", i);
    }
    dwk_context_close(context);
}
END_TEST

START_TEST(a_line_is_found_in_every_call_unless_they_nest)
{
    bool nested = _i == 1;
    dwk_context *context = open_calls(nested, 0);
    size_t count;
    assert_status(dwk_line_addresses(context, "a", 1, NULL, 0, &count, NULL),
                  nested ? DWK_E_LIMIT : DWK_OK);
    ck_assert_uint_eq(count, nested ? 0 : CALLS + 1); /* the last row follows the function */
    dwk_context_close(context);
}
END_TEST

START_TEST(units_that_share_one_large_table_are_refused_a_breakpoint)
{
    writer info = {malloc(16 * CALLS), 0}, line = {malloc(2 * CALLS), 4};
    put(&line, BYTES(2, 0, 15, 0, 0, 0, 1, 1, 0, 2, 4, 0, 1, 1, 0, 'a', 0, 0, 0, 0, 0));
    put(&line, BYTES(0, 5, DWK_LNE_set_address, 0, START >> 8, 0, 0, DWK_LNS_copy));
    for (size_t i = 0; i < CALLS; i++) {
        put(&info, BYTES(12, 0, 0, 0, 2, 0, 0, 0, 0, 0, 4, 1, 0, 0, 0, 0));
        put(&line, BYTES(4 + 2 + 1));
    }
    put(&line, BYTES(0, 1, DWK_LNE_end_sequence));
    dwk_section_bytes sections[] = {
        {.id = DWK_SECTION_ABBREV,
         .bytes = BYTES(1, DWK_TAG_compile_unit, 0, DWK_AT_stmt_list, DWK_FORM_data4, 0, 0, 0)},
        {.id = DWK_SECTION_INFO, .bytes = {info.data, info.size}},
        {.id = DWK_SECTION_LINE, .bytes = with_length(&line)},
    };
    dwk_context *context;
    dwk_target target = {.address_size = 4};
    dwk_line_address found;
    size_t count;
    assert_ok(dwk_context_open_sections(sections, COUNT(sections), &target, NULL, &context, NULL));
    assert_status(dwk_line_addresses(context, "a", 3, &found, 1, &count, NULL), DWK_E_LIMIT);
    ck_assert(count == 1 && found.address == START + 2);
    dwk_context_close(context);
    free(info.data);
    free(line.data);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("address_scale");
    tcase_add_loop_test(tests, a_line_is_found_in_every_call_unless_they_nest, 0, 2);
    tcase_add_loop_test(tests, every_address_has_its_row_and_calls, 0, 2);
    tcase_add_test(tests, units_that_share_one_large_table_are_refused_a_breakpoint);
    return run_tests(tests);
}
