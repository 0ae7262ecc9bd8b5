#include "support/support.h"

#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/verify.h>
#include <dwarf/lowlevel/constants.h>

#include <stdlib.h>

/* A unit of two variables, whose types point between DIEs. */
static const uint8_t abbrev[] = {1,           DWK_TAG_compile_unit, 1, 0, 0, 2, DWK_TAG_variable, 0,
                                 DWK_AT_type, DWK_FORM_ref1,        0, 0, 0};
static const uint8_t info[] = {13, 0, 0, 0, 4, 0, 0, 0, 0, 0, 8, 1, 2, 13, 2, 15, 0};

typedef struct listener {
    size_t wanted; /* how many findings it takes before it stops the run */
    size_t count;
    dwk_finding last;
    uint64_t done, total;
} listener;

static bool take_finding(void *user, const dwk_finding *finding)
{
    listener *l = user;
    l->last = *finding;
    return ++l->count != l->wanted;
}

static void take_progress(void *user, uint64_t done, uint64_t total)
{
    listener *l = user;
    ck_assert_uint_ge(done, l->done);
    l->done = done;
    l->total = total;
}

static dwk_status verify_bytes(const dwk_verify_options *options, dwk_verify_summary *summary)
{
    dwk_section_bytes sections[] = {{.id = DWK_SECTION_INFO, .bytes = {info, sizeof info}},
                                    {.id = DWK_SECTION_ABBREV, .bytes = {abbrev, sizeof abbrev}}};
    dwk_target target = {.arch = DWK_ARCH_X86_64, .address_size = 8};
    dwk_context *context;
    assert_ok(dwk_context_open_sections(sections, COUNT(sections), &target, NULL, &context, NULL));
    dwk_status status = dwk_verify(context, options, summary, NULL);
    dwk_context_close(context);
    return status;
}

START_TEST(counts_with_no_options)
{
    dwk_verify_summary summary;
    assert_ok(verify_bytes(NULL, &summary));
    ck_assert_uint_eq(summary.errors, 2);
    ck_assert_uint_eq(summary.dies, 3);
    ck_assert_uint_eq(summary.sections, 1u << DWK_SECTION_INFO | 1u << DWK_SECTION_ABBREV);
}
END_TEST

START_TEST(reports_findings_and_progress)
{
    listener l = {0};
    dwk_verify_options options = {.struct_size = sizeof options,
                                  .jobs = 3,
                                  .report = take_finding,
                                  .progress = take_progress,
                                  .user = &l};
    assert_ok(verify_bytes(&options, NULL));
    ck_assert_uint_eq(l.count, 2);
    ck_assert_ptr_eq(l.last.check, dwk_check_find("reference-invalid"));
    ck_assert_uint_eq(l.last.offset, 15);
    ck_assert_uint_eq(l.last.flags, DWK_FINDING_HAS_DIE);
    ck_assert_uint_eq(l.last.die_offset, 14);
    ck_assert_uint_gt(l.total, 0);
    ck_assert_uint_eq(l.done, l.total);
}
END_TEST

START_TEST(the_callback_can_stop_the_run)
{
    listener l = {.wanted = 1};
    dwk_verify_options options = {
        .struct_size = sizeof options, .jobs = 3, .report = take_finding, .user = &l};
    assert_status(verify_bytes(&options, NULL), DWK_END);
    ck_assert_uint_eq(l.count, 1);
}
END_TEST

START_TEST(checks_are_disabled_by_id)
{
    const char *ids[] = {"reference-invalid", "no-such-check"};
    dwk_verify_options options = {.struct_size = sizeof options, .disabled = ids};
    dwk_verify_summary summary;
    options.disabled_count = 1;
    assert_ok(verify_bytes(&options, &summary));
    ck_assert_uint_eq(summary.errors, 0);
    options.disabled_count = 2;
    assert_status(verify_bytes(&options, NULL), DWK_E_ARGUMENT);
}
END_TEST

/* Refuses every allocation once `*user` of them have been made. */
static void *allocate_some(void *user, size_t size)
{
    size_t *left = user;
    if (*left == 0)
        return NULL;
    --*left;
    return malloc(size);
}

static void release(void *user, void *memory, size_t size)
{
    (void)user, (void)size;
    free(memory);
}

/* Want of memory is a failure, and never passes for a defect or for a full run. */
START_TEST(any_allocation_may_fail)
{
    static const char *const names[] = {"gcc-cxx-v4-types", "clang-c-v5-split"};
    const char *path = fixture("inputs/matrix", names[_i]);
    dwk_context *context;
    dwk_verify_summary whole, summary;
    assert_ok(dwk_context_open(path, NULL, &context, NULL));
    assert_ok(dwk_verify(context, NULL, &whole, NULL));
    dwk_context_close(context);

    dwk_status status = DWK_E_NO_MEMORY;
    for (size_t allowed = 0; status == DWK_E_NO_MEMORY; allowed++) {
        size_t left = allowed;
        dwk_allocator allocator = {allocate_some, release, &left};
        dwk_context_options options = {.struct_size = sizeof options, .allocator = &allocator};
        status = dwk_context_open(path, &options, &context, NULL);
        if (status != DWK_OK)
            continue;
        status = dwk_verify(context, NULL, &summary, NULL);
        dwk_context_close(context);
        ck_assert_uint_eq(summary.errors + summary.warnings, 0);
    }
    assert_ok(status);
    ck_assert_mem_eq(&summary, &whole, sizeof whole);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("verify");
    tcase_add_test(tests, counts_with_no_options);
    tcase_add_test(tests, reports_findings_and_progress);
    tcase_add_test(tests, the_callback_can_stop_the_run);
    tcase_add_test(tests, checks_are_disabled_by_id);
    tcase_add_loop_test(tests, any_allocation_may_fail, 0, 2);
    return run_tests(tests);
}
