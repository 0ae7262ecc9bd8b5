/* What base.h promises of every call. */
#include "support/support.h"

#include <dwarf/highlevel/dump.h>
#include <dwarf/highlevel/expr_print.h>
#include <dwarf/highlevel/names.h>
#include <dwarf/highlevel/process.h>
#include <dwarf/highlevel/verify.h>
#include <dwarf/lowlevel/eval.h>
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

#define UNSIZED(name) (&(dwk_##name##_options){0})
#define assert_refused(call) assert_status(call, DWK_E_ARGUMENT)

START_TEST(options_with_no_size_are_refused)
{
    const char *path = fixture("inputs/layouts", "lines.o");
    static captured_text text;
    dwk_sink sink = capture(&text);
    dwk_target target = {.arch = DWK_ARCH_X86_64, .address_size = 8};
    dwk_context_options in_object = {.struct_size = sizeof in_object, .object = UNSIZED(object)};
    dwk_context_options in_search = {.struct_size = sizeof in_search, .search = UNSIZED(search)};
    dwk_process_options in_context = {.struct_size = sizeof in_context,
                                      .context = UNSIZED(context)};
    dwk_object *object;
    dwk_archive *archive;
    dwk_context *context;
    dwk_process *process;
    size_t count;
    assert_refused(dwk_object_open(path, UNSIZED(object), &object, NULL));
    assert_refused(dwk_archive_open(path, UNSIZED(object), &archive, NULL));
    assert_refused(dwk_context_open(path, UNSIZED(context), &context, NULL));
    assert_refused(dwk_context_open(path, &in_object, &context, NULL));
    assert_refused(dwk_context_open(path, &in_search, &context, NULL));
    assert_refused(dwk_context_open_sections(NULL, 0, &target, UNSIZED(sections), &context, NULL));
    assert_refused(dwk_process_open(path, path, UNSIZED(process), &process, NULL));
    assert_refused(dwk_process_open(path, path, &in_context, &process, NULL));

    assert_ok(dwk_context_open(path, NULL, &context, NULL));
    assert_refused(
        dwk_companion_open_package(dwk_context_object(context), UNSIZED(search), &object, NULL));
    assert_refused(dwk_name_find(context, "first", UNSIZED(name), NULL, 0, &count, NULL));
    assert_refused(dwk_dump_section(context, DWK_SECTION_INFO, UNSIZED(dump), sink, NULL));
    assert_refused(dwk_verify(context, UNSIZED(verify), NULL, NULL));
    dwk_context_close(context);

    dwk_bytes one = BYTES(DWK_OP_lit1);
    dwk_encoding encoding = {.address_size = 8};
    dwk_eval eval;
    dwk_value stack[2];
    dwk_piece piece;
    dwk_eval_begin(&eval, one, encoding, stack, COUNT(stack), UNSIZED(eval));
    assert_refused(dwk_eval_next(&eval, &piece, NULL));
    assert_refused(dwk_expr_print(one, encoding, UNSIZED(expr_print), sink, NULL));
    ck_assert_uint_eq(text.size, 0);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("conventions");
    tcase_add_test(tests, a_failed_open_gives_null);
    tcase_add_test(tests, options_with_no_size_are_refused);
    return run_tests(tests);
}
