#include "support.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#undef _tcase_add_test

void add_if_chosen(TCase *tests, const TTest *test, int signal, int exit_value, int start, int end)
{
    const char *chosen = getenv("TEST_CASE");
    if (!chosen || strcmp(chosen, test->name) == 0)
        _tcase_add_test(tests, test, signal, exit_value, start, end);
}

int run_tests(TCase *tests)
{
    Suite *suite = suite_create(program_invocation_short_name);
    tcase_set_timeout(tests, 300);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

const char *fixture(const char *folder, const char *file)
{
    static char paths[1 << 20];
    static size_t used;
    const char *source = getenv("DWARFKIT_SOURCE"), *fixtures = getenv("DWARFKIT_FIXTURES");
    ck_assert_msg(source && fixtures, "run this program through ctest");

    char script[4096];
    snprintf(script, sizeof script, "%s/tests/support/build-fixture", source);
    char *arguments[] = {script, (char *)folder, NULL};
    pid_t child;
    int status;
    ck_assert_int_eq(posix_spawn(&child, script, NULL, NULL, arguments, environ), 0);
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(status == 0, "tests/%s/build.sh failed", folder);

    char *path = paths + used;
    used += (size_t)snprintf(path, sizeof paths - used, "%s/%s/%s", fixtures, folder, file) + 1;
    ck_assert_uint_lt(used, sizeof paths);
    return path;
}

uint64_t next_random(uint64_t *state)
{
    *state += 0x9e3779b97f4a7c15;
    uint64_t mixed = (*state ^ *state >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

static bool append(void *user, const char *text, size_t size)
{
    captured_text *captured = user;
    if (size >= sizeof captured->text - captured->size)
        return false;
    memcpy(captured->text + captured->size, text, size);
    captured->size += size;
    captured->text[captured->size] = '\0';
    return true;
}

dwk_sink capture(captured_text *captured)
{
    return (dwk_sink){append, captured};
}

static void *allocate(void *user, size_t size)
{
    test_heap *heap = user;
    if (++heap->calls == heap->failing_call)
        return NULL;
    heap->bytes_in_use += size;
    return malloc(size);
}

static void release(void *user, void *block, size_t size)
{
    ((test_heap *)user)->bytes_in_use -= size;
    free(block);
}

dwk_allocator allocator_of(test_heap *heap)
{
    return (dwk_allocator){allocate, release, heap};
}
