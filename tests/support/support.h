/* What the Check programs share. */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include <dwarf/lowlevel/base.h>

#include <check.h>

/* Literal bytes, as in BYTES(0x0f, 3). */
#define BYTES(...)                                                                                 \
    ((dwk_bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})})

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define assert_status(call, expected)                                                              \
    ck_assert_str_eq(dwk_status_name(call), dwk_status_name(expected))
#define assert_ok(call) assert_status(call, DWK_OK)

/* Check can select only whole cases. Its tcase_add_* macros come here, which leaves out all but the
 * test that the environment's TEST_CASE names, if that is set. */
void add_if_chosen(TCase *tests, const TTest *test, int signal, int exit_value, int start, int end);
#define _tcase_add_test add_if_chosen

/* Runs a case's tests, and returns the program's exit code. */
int run_tests(TCase *tests);

/* The path of a file that `tests/FOLDER/build.sh` makes, running the script if its output is not
 * there yet. `folder` is as in "cases/bit-fields". The path lives as long as the program. */
const char *fixture(const char *folder, const char *file);

/* The next number of a seeded sequence. */
uint64_t next_random(uint64_t *state);

/* Counts an allocator's calls and bytes, and refuses one call. Threads may share it. */
typedef struct test_heap {
    _Atomic size_t calls;
    size_t failing_call; /* from 1, or 0 for none */
    _Atomic size_t bytes_in_use;
} test_heap;

dwk_allocator allocator_of(test_heap *heap);

/* Collects a printer's output, as a string. Starts zeroed. */
typedef struct captured_text {
    char text[1 << 16];
    size_t size;
} captured_text;

dwk_sink capture(captured_text *captured);

#endif
