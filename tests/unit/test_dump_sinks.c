/* What the dump calls promise beyond their text: reports, refusing sinks and scarce memory. */
#include "support/support.h"

#include <dwarf/highlevel/dump.h>
#include <dwarf/highlevel/open.h>

/* Sums up text and reports, in the order that they come. */
typedef struct listener {
    uint64_t hash;
    uint64_t size;
    uint64_t capacity; /* the sink refuses past this */
    size_t reports;
    size_t refusals;
} listener;

static bool hear_text(void *user, const char *text, size_t size)
{
    listener *heard = user;
    if (size > heard->capacity - heard->size) {
        heard->refusals++;
        return false;
    }
    heard->size += size;
    for (size_t i = 0; i < size; i++)
        heard->hash = heard->hash * 31 + (unsigned char)text[i];
    return true;
}

static void hear_report(void *user, const dwk_error *error)
{
    listener *heard = user;
    heard->reports++;
    heard->hash = heard->hash * 31 + error->offset + error->value;
}

static dwk_status dump_units(uint32_t jobs, uint64_t memory_limit, listener *heard,
                             dwk_error *error)
{
    dwk_context_options limits = {.struct_size = sizeof limits, .memory_limit = memory_limit};
    dwk_context *context;
    assert_ok(dwk_context_open(fixture("inputs/dump", "many_units.o"), &limits, &context, NULL));
    dwk_dump_options options = {
        .struct_size = sizeof options, .jobs = jobs, .report = hear_report, .user = heard};
    dwk_status status =
        dwk_dump_section(context, DWK_SECTION_INFO, &options, (dwk_sink){hear_text, heard}, error);
    dwk_context_close(context);
    return status;
}

START_TEST(threads_and_memory_change_neither_text_nor_reports)
{
    static const struct {
        uint32_t jobs;
        uint64_t memory_limit;
    } runs[] = {{2, 0}, {100, 0}, {4, 5 << 20}, {4, 1 << 20}};
    listener alone = {.capacity = UINT64_MAX}, together = alone;
    dwk_error first, again;
    ck_assert_int_lt(dump_units(0, 0, &alone, &first), 0);
    ck_assert_uint_eq(alone.reports, 4);
    assert_status(dump_units(runs[_i].jobs, runs[_i].memory_limit, &together, &again),
                  first.status);
    ck_assert_uint_eq(again.offset, first.offset);
    ck_assert_uint_eq(together.size, alone.size);
    ck_assert_uint_eq(together.hash, alone.hash);
}
END_TEST

START_TEST(a_sink_that_refuses_is_not_asked_again)
{
    listener heard = {.capacity = 1 << 20};
    assert_status(dump_units(_i == 0 ? 1 : 3, 0, &heard, NULL), DWK_E_IO);
    ck_assert_uint_eq(heard.refusals, 1);
}
END_TEST

START_TEST(every_section_has_a_printer)
{
    static captured_text output;
    dwk_context *context;
    assert_ok(
        dwk_context_open_sections(NULL, 0, &(dwk_target){.address_size = 8}, NULL, &context, NULL));
    for (dwk_section_id id = DWK_SECTION_INFO; dwk_section_name(id); id++)
        if (id != DWK_SECTION_GCC_EXCEPT_TABLE && id != DWK_SECTION_EH_FRAME_HDR &&
            id != DWK_SECTION_ARM_EXTAB)
            assert_status(dwk_dump_section(context, id, NULL, capture(&output), NULL),
                          DWK_NOT_FOUND);
    ck_assert_uint_eq(output.size, 0);
    assert_status(dwk_dump_section(context, 1000, NULL, capture(&output), NULL), DWK_E_ARGUMENT);
    dwk_context_close(context);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("dump sinks");
    tcase_add_loop_test(tests, threads_and_memory_change_neither_text_nor_reports, 0, 4);
    tcase_add_loop_test(tests, a_sink_that_refuses_is_not_asked_again, 0, 2);
    tcase_add_test(tests, every_section_has_a_printer);
    return run_tests(tests);
}
