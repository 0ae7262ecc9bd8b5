/* Fails each allocation in turn. The call must say so, leak nothing, and leave the context able
 * to give the right answers. */
#include "exercise.h"
#include "support/support.h"

static const struct {
    const char *folder, *file;
} inputs[] = {
    {"cases/split-dwarf-ranges", "gcc4"}, {"cases/split-dwarf-ranges", "packed/clang5"},
    {"cases/dwz-alt-file", "gnu-a"},      {"cases/separate-debug-files", "by-link.so"},
    {"cases/type-units", "v4.o"},         {"cases/macho-dwarf5", "map-only/prog"},
    {"cases/cfi-args-size", "push.so"},   {"cases/wasm-tombstones", "v5.o"},
    {"inputs/matrix", "clang-c-v5-zstd"},
};

static context_exercise *const exercises[] = {exercise_query,  exercise_unwind, exercise_dump,
                                              exercise_verify, exercise_code,   exercise_values};

/* Runs the exercise twice on one context. */
static void run(const char *path, context_exercise *exercise, test_heap *state, outcome seen[2])
{
    dwk_allocator allocator = allocator_of(state);
    dwk_context_options options = {sizeof options, .allocator = &allocator};
    dwk_context *context;
    dwk_error error = {0};
    dwk_status status = dwk_context_open(path, &options, &context, &error);
    if (status != DWK_OK) {
        see_status(&seen[0], status, &error);
        assert_ok(dwk_context_open(path, &options, &context, &error));
    } else {
        exercise(context, &seen[0]);
    }
    state->failing_call = 0;
    size_t calls = state->calls;
    exercise(context, &seen[1]);
    state->calls = calls;
    dwk_context_close(context);
}

static void fail_each_allocation(const char *path, context_exercise *exercise)
{
    test_heap clean = {0};
    outcome expected[2] = {0};
    run(path, exercise, &clean, expected);
    ck_assert_uint_eq(expected[0].digest, expected[1].digest);
    ck_assert_uint_gt(clean.calls, 0);

    for (size_t call = 1; call <= clean.calls; call++) {
        test_heap state = {.failing_call = call};
        outcome seen[2] = {0};
        run(path, exercise, &state, seen);
        const char *fault = state.bytes_in_use != 0                ? "leaks"
                            : seen[1].digest != expected[1].digest ? "spoils the context"
                            : seen[0].digest != expected[0].digest && !seen[0].out_of_memory
                                ? "changes the answer in silence"
                                : NULL;
        if (fault)
            ck_abort_msg("%s: failing allocation %zu %s", path, call, fault);
    }
}

START_TEST(each_allocation_can_fail)
{
    size_t input = (size_t)_i / COUNT(exercises);
    fail_each_allocation(fixture(inputs[input].folder, inputs[input].file),
                         exercises[(size_t)_i % COUNT(exercises)]);
}
END_TEST

static const char *const value_inputs[][2] = {{"inputs/values", "adb-O0"},

                                              {"inputs/partial-units", "first"},
                                              {"inputs/static-data", "aarch64.o"}};

START_TEST(each_allocation_for_values_can_fail)
{
    fail_each_allocation(fixture(value_inputs[_i][0], value_inputs[_i][1]), exercise_values);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("allocation failures");
    tcase_add_loop_test(tests, each_allocation_can_fail, 0, COUNT(inputs) * COUNT(exercises));
    tcase_add_loop_test(tests, each_allocation_for_values_can_fail, 0, COUNT(value_inputs));
    return run_tests(tests);
}
