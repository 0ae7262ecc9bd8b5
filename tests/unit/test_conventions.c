/* What base.h promises of every call. */
#include "support/support.h"

#include <dwarf/highlevel/process.h>
#include <dwarf/object/archive.h>

static max_align_t something;

/* `call` must fail, and set `opened` to NULL. */
#define assert_open_fails(type, call)                                                              \
    do {                                                                                           \
        type *opened = (type *)&something;                                                         \
        ck_assert_int_lt(call, 0);                                                                 \
        ck_assert_ptr_null(opened);                                                                \
        type##_close(opened);                                                                      \
    } while (0)

static void *refuse(void *user, size_t size)
{
    (void)user;
    (void)size;
    return NULL;
}

static void release(void *user, void *memory, size_t size)
{
    (void)user;
    (void)size;
    ck_assert_ptr_null(memory);
}

START_TEST(a_failed_open_gives_null)
{
    const char *path = fixture("inputs/layouts", "lines.o");
    dwk_bytes text = BYTES('t', 'e', 'x', 't');
    dwk_allocator none = {refuse, release, NULL};
    dwk_context_options starved = {.struct_size = sizeof starved, .allocator = &none};
    dwk_sections_options sections = {.struct_size = sizeof sections, .allocator = &none};
    dwk_target target = {.arch = DWK_ARCH_X86_64, .address_size = 8};
    dwk_object *object;
    assert_ok(dwk_object_open(path, NULL, &object, NULL));

    assert_open_fails(dwk_object, dwk_object_open("", NULL, &opened, NULL));
    assert_open_fails(dwk_object, dwk_object_open_descriptor(-1, NULL, NULL, &opened, NULL));
    assert_open_fails(dwk_object, dwk_object_open_memory(text, NULL, NULL, &opened, NULL));
    assert_open_fails(dwk_archive, dwk_archive_open("", NULL, &opened, NULL));
    assert_open_fails(dwk_archive, dwk_archive_open_descriptor(-1, NULL, NULL, &opened, NULL));
    assert_open_fails(dwk_core, dwk_core_open(object, &opened, NULL));
    assert_open_fails(dwk_context, dwk_context_open("", NULL, &opened, NULL));
    assert_open_fails(dwk_context, dwk_context_open_object(object, &starved, &opened, NULL));
    assert_open_fails(dwk_context,
                      dwk_context_open_sections(NULL, 0, &target, &sections, &opened, NULL));
    assert_open_fails(dwk_process, dwk_process_open(path, path, NULL, &opened, NULL));
    assert_open_fails(dwk_unwinder,
                      dwk_unwinder_open(&target, NULL, 0, (dwk_memory){0}, NULL, &opened, NULL));
    dwk_object_close(object);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("conventions");
    tcase_add_test(tests, a_failed_open_gives_null);
    return run_tests(tests);
}
