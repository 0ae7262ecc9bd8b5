/* Parts of WebAssembly, Mach-O and COFF that small programs do not use. */
#include "support/support.h"

#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/names.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/type_name.h>
#include <dwarf/highlevel/types.h>
#include <dwarf/lowlevel/reader.h>

#include <string.h>

static dwk_error error;
static dwk_object *object;
static dwk_context *context;

static const char *input(const char *file)
{
    return fixture("inputs/rare-objects", file);
}

static void finish(void)
{
    dwk_context_close(context);
    dwk_object_close(object);
    context = NULL;
    object = NULL;
}

static const char *const modules[] = {"imports.o", "imports.wasm", "shared.wasm"};

START_TEST(wasm_symbols_count_the_imports)
{
    assert_ok(dwk_object_open(input(modules[_i]), NULL, &object, &error));
    assert_ok(dwk_context_open(input(modules[_i]), NULL, &context, &error));
    const char *const names[] = {"first", "second"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const dwk_symbol *symbol;
        dwk_source_frame frame;
        size_t count;
        assert_ok(dwk_object_symbol_by_name(object, names[i], &symbol, &error));
        assert_ok(dwk_address_frames(context, symbol->address + symbol->size - 1, &frame, 1, &count,
                                     &error));
        ck_assert_str_eq(frame.function, names[i]);
        ck_assert_uint_eq(frame.position.line, 3 + i);
    }
}
END_TEST

static const char *const libraries[] = {"shared.wasm", "library.dylib", "universal.dylib"};

START_TEST(libraries_are_shared)
{
    assert_ok(dwk_object_open(input(libraries[_i]), NULL, &object, &error));
    ck_assert_uint_eq(dwk_object_get_info(object)->kind, DWK_OBJECT_KIND_SHARED);
}
END_TEST

START_TEST(a_missing_slice_is_named)
{
    dwk_object_options options = {.struct_size = sizeof options, .arch = DWK_ARCH_X86_64};
    assert_status(dwk_object_open(input("universal.dylib"), &options, &object, &error),
                  DWK_E_MISSING);
    ck_assert_str_eq(error.detail, dwk_arch_name(DWK_ARCH_X86_64));
}
END_TEST

START_TEST(coff_relocations_overflow_their_count)
{
    assert_ok(dwk_object_open(input("relocations.obj"), NULL, &object, &error));
    dwk_bytes data;
    assert_ok(dwk_object_section_data(
        object, dwk_object_section_by_name(object, ".debug_info", 0)->index, &data, &error));
    dwk_reader reader = dwk_reader_begin(data, false);
    unsigned relocated = 0;
    while (dwk_read_u32(&reader) == 5)
        relocated++;
    ck_assert_uint_eq(relocated, 70000);
}
END_TEST

START_TEST(coff_weak_symbols)
{
    assert_ok(dwk_object_open(input("relocations.obj"), NULL, &object, &error));
    unsigned flags = 0;
    const dwk_symbol *symbol;
    for (size_t i = 0; dwk_object_symbol_by_index(object, i, &symbol, &error) == DWK_OK; i++)
        if (strcmp(symbol->name, "optional") == 0)
            flags = symbol->flags;
    ck_assert_uint_eq(flags, DWK_SYMBOL_IS_GLOBAL | DWK_SYMBOL_IS_WEAK);
}
END_TEST

START_TEST(signed_pointers_are_spelt_with_their_qualifier)
{
    static captured_text output;
    assert_ok(dwk_context_open(input("signed.o"), NULL, &context, &error));
    dwk_die variable, type;
    size_t count;
    assert_ok(dwk_name_find(context, "signed_pointer", NULL, &variable, 1, &count, &error));
    assert_ok(dwk_type_of(&variable, &type, &error));
    assert_ok(dwk_type_name_print(&type, capture(&output), &error));
    ck_assert_str_eq(output.text, "int *__ptrauth(2, 1, 0x01234)");
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("rare objects");
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_add_loop_test(tests, wasm_symbols_count_the_imports, 0, COUNT(modules));
    tcase_add_loop_test(tests, libraries_are_shared, 0, COUNT(libraries));
    tcase_add_test(tests, a_missing_slice_is_named);
    tcase_add_test(tests, coff_relocations_overflow_their_count);
    tcase_add_test(tests, coff_weak_symbols);
    tcase_add_test(tests, signed_pointers_are_spelt_with_their_qualifier);
    return run_tests(tests);
}
