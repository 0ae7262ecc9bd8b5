/* Finding and checking companion files. */
#include "support/support.h"

#include <dwarf/object/companion.h>

#include <stdio.h>
#include <string.h>

#define FILES "inputs/object-files"
#define SEPARATE "cases/separate-debug-files"

static dwk_error error;
static dwk_object *object;
static dwk_object *companion;

static void close_both(void)
{
    dwk_object_close(companion);
    dwk_object_close(object);
    object = companion = NULL;
}

static const dwk_object *start(const char *folder, const char *file)
{
    close_both();
    assert_ok(dwk_object_open(fixture(folder, file), NULL, &object, &error));
    return object;
}

static void assert_ends_with(const char *text, const char *end)
{
    ck_assert_uint_ge(strlen(text), strlen(end));
    ck_assert_str_eq(text + strlen(text) - strlen(end), end);
}

static void assert_found(dwk_status status, const char *end)
{
    assert_ok(status);
    assert_ends_with(dwk_object_get_info(companion)->name, end);
}

static void assert_missing(dwk_status status, const char *reason, const char *end)
{
    assert_status(status, DWK_E_MISSING);
    ck_assert_ptr_null(companion);
    ck_assert_msg(strstr(error.what, reason), "%s", error.what);
    assert_ends_with(error.detail, end);
    ck_assert_str_eq(error.file, dwk_object_get_info(object)->name);
}

static dwk_status debug_file(const char *folder, const char *file, const dwk_search_options *search)
{
    return dwk_companion_open_debug_file(start(folder, file), search, &companion, &error);
}

static dwk_search_options searching(const char *const *directory)
{
    return (dwk_search_options){
        .struct_size = sizeof(dwk_search_options), .directories = directory, .directory_count = 1};
}

START_TEST(debug_links_are_followed)
{
    assert_found(debug_file(SEPARATE, "by-link.so", NULL), "/lib.debug");
    ck_assert(dwk_object_get_info(companion)->has_dwarf && !dwk_object_get_info(object)->has_dwarf);
    assert_found(debug_file(FILES, "no-id", NULL), "/no-id.debug");
    assert_found(debug_file(FILES, "hidden/no-id", NULL), "hidden/.debug/no-id.debug");
    assert_found(debug_file(FILES, "linked/another-name", NULL), "hidden/.debug/no-id.debug");
    assert_found(debug_file(FILES, "stripped.wasm", NULL), "/full.wasm");
    assert_found(debug_file(FILES, "two/x86_64", NULL), "DWARF/x86_64");
}
END_TEST

START_TEST(a_debug_file_has_its_programs_code_ranges_and_no_code)
{
    assert_ok(debug_file(SEPARATE, "by-link.so", NULL));
    size_t count, own_count;
    const dwk_range *code = dwk_object_code_ranges(companion, &count);
    const dwk_range *own = dwk_object_code_ranges(object, &own_count);
    ck_assert_uint_eq(count, own_count);
    ck_assert_mem_eq(code, own, count * sizeof *code);
    dwk_bytes bytes;
    assert_ok(dwk_object_bytes_at(object, code->begin, &bytes, &error));
    assert_status(dwk_object_bytes_at(companion, code->begin, &bytes, &error), DWK_NOT_FOUND);
}
END_TEST

START_TEST(build_ids_are_looked_up)
{
    assert_status(debug_file(SEPARATE, "by-id.so", NULL), DWK_NOT_FOUND);
    const char *directory = fixture(SEPARATE, "debug");
    dwk_search_options search = searching(&directory);
    assert_found(debug_file(SEPARATE, "by-id.so", &search), ".build-id/ab/cdef0123456789.debug");
}
END_TEST

START_TEST(packed_symbols_are_read)
{
    assert_ok(dwk_companion_open_embedded(start(SEPARATE, "mini.so"), &companion, &error));
    const dwk_symbol *symbol;
    assert_status(dwk_object_symbol_by_name(object, "hidden", &symbol, &error), DWK_NOT_FOUND);
    assert_ok(dwk_object_symbol_by_name(companion, "hidden", &symbol, &error));
    assert_ok(dwk_object_symbol_at(companion, symbol->address + 1, &symbol, &error));
    ck_assert_str_eq(symbol->name, "hidden");
    assert_status(dwk_companion_open_embedded(start(SEPARATE, "full.so"), &companion, &error),
                  DWK_NOT_FOUND);
}
END_TEST

START_TEST(what_is_absent_or_stale_is_named)
{
    assert_missing(debug_file(FILES, "alone/no-id", NULL), "cannot find", "no-id.debug");
    assert_missing(debug_file(FILES, "alone/stripped.wasm", NULL), "cannot find", "full.wasm");
    assert_missing(debug_file(FILES, "stale/no-id", NULL), "another build", "stale/no-id.debug");
    assert_missing(debug_file(FILES, "stale/arm64", NULL), "another build", "DWARF/x86_64");
    assert_missing(debug_file(FILES, "pipe/no-id", NULL), "cannot read", "pipe/no-id.debug");
}
END_TEST

START_TEST(the_search_goes_on_past_a_stale_file)
{
    const char *directory = fixture(FILES, "hidden/.debug");
    dwk_search_options search = searching(&directory);
    assert_found(debug_file(FILES, "stale/no-id", &search), "hidden/.debug/no-id.debug");
}
END_TEST

static bool offer(void *user, const dwk_companion_request *request, char *path, size_t size)
{
    ck_assert_uint_eq(request->kind, DWK_COMPANION_DEBUG_FILE);
    ck_assert_str_eq(request->name, "lib.debug");
    ck_assert_mem_eq(request->build_id.data, "\xab\xcd\xef\x01\x23\x45\x67\x89", 8);
    return user && snprintf(path, size, "%s", (const char *)user) > 0;
}

START_TEST(the_search_can_be_replaced_or_turned_off)
{
    dwk_search_options search = {.struct_size = sizeof search, .find = offer};
    assert_missing(debug_file(SEPARATE, "by-link.so", &search), "cannot find", "lib.debug");
    search.user = (void *)fixture(FILES, "program");
    assert_missing(debug_file(SEPARATE, "by-link.so", &search), "another build", "/program");
    search.user = (void *)fixture(SEPARATE, "full.so");
    assert_found(debug_file(SEPARATE, "by-link.so", &search), "/full.so");
    search.flags = DWK_SEARCH_OFF;
    assert_missing(debug_file(SEPARATE, "by-link.so", &search), "cannot find", "lib.debug");
}
END_TEST

static bool offer_any(void *user, const dwk_companion_request *request, char *path, size_t size)
{
    (void)request;
    return snprintf(path, size, "%s", (const char *)user) > 0;
}

START_TEST(supplements_are_found_and_checked)
{
    const char *folder = "cases/dwz-alt-file";
    const char *file = _i ? "sup-a" : "gnu-a";
    const char *own = _i ? "sup.alt" : "gnu.alt";
    assert_found(dwk_companion_open_supplement(start(folder, file), NULL, &companion, &error), own);
    assert_status(dwk_companion_open_supplement(start(folder, own), NULL, &companion, &error),
                  DWK_NOT_FOUND);
    dwk_search_options search = {.struct_size = sizeof search,
                                 .find = offer_any,
                                 .user = (void *)fixture(folder, _i ? "sup-b" : "gnu-b")};
    assert_missing(dwk_companion_open_supplement(start(folder, file), &search, &companion, &error),
                   "another build", "-b");
}
END_TEST

START_TEST(a_universal_dsym_gives_the_slice_with_the_uuid)
{
    dwk_object_options options = {.struct_size = sizeof options,
                                  .arch = _i ? DWK_ARCH_AARCH64 : DWK_ARCH_X86_64};
    assert_ok(dwk_object_open(fixture(FILES, "universal"), &options, &object, &error));
    assert_found(dwk_companion_open_debug_file(object, NULL, &companion, &error),
                 _i ? "DWARF/universal(arm64)" : "DWARF/universal(x86_64)");
    ck_assert_mem_eq(dwk_object_get_info(companion)->build_id.data,
                     dwk_object_get_info(object)->build_id.data, 16);
}
END_TEST

static dwk_status mapped_object(const char *file, size_t index)
{
    return dwk_companion_open_mapped_object(start(FILES, file), index, NULL, &companion, &error);
}

START_TEST(debug_maps_lead_to_objects)
{
    assert_found(mapped_object("arm64", 0), "/arm64.o");
    const dwk_debug_map_entry *entry;
    assert_ok(dwk_object_debug_map_by_index(object, 0, &entry, &error));
    static const char *const names[] = {"bump", "twice", "counter"};
    ck_assert_uint_eq(entry->symbol_count, COUNT(names));
    for (size_t i = 0; i < COUNT(names); i++) {
        const dwk_symbol *symbol;
        assert_ok(dwk_object_symbol_by_name(object, names[i], &symbol, &error));
        ck_assert_str_eq(entry->symbols[i].name, names[i]);
        ck_assert_uint_eq(entry->symbols[i].address, symbol->address);
    }
    ck_assert_uint_eq(entry->symbols[0].size,
                      entry->symbols[1].address - entry->symbols[0].address);
    assert_status(mapped_object("arm64", 1), DWK_END);
    assert_found(mapped_object("from-archive", 0), "/arm64.a(arm64.o)");
    assert_missing(mapped_object("alone/arm64", 0), "cannot find", "arm64.o");
    assert_missing(mapped_object("stale/arm64", 0), "has changed", "stale/arm64.o");
}
END_TEST

static dwk_status refuse(void *user, const dwk_object *candidate)
{
    (void)user;
    ck_assert_ptr_nonnull(dwk_object_section_by_name(candidate, ".debug_info.dwo", 0));
    return DWK_NOT_FOUND;
}

static dwk_status split_file(dwk_split_file_query query)
{
    return dwk_companion_open_split_file(start(FILES, "split"), &query, NULL, &companion, &error);
}

START_TEST(split_files_are_found_after_a_move)
{
    dwk_split_file_query query = {.directory = "/no/such/build", .name = "objects/split.dwo"};
    assert_found(split_file(query), "/objects/split.dwo");
    assert_found(split_file((dwk_split_file_query){.name = "/no/such/build/objects/split.dwo"}),
                 "/objects/split.dwo");
    query.accept = refuse;
    assert_missing(split_file(query), "another build", "/objects/split.dwo");
    query.name = "absent.dwo";
    assert_missing(split_file(query), "cannot find", "/no/such/build/absent.dwo");
    assert_found(dwk_companion_open_package(start(FILES, "split"), NULL, &companion, &error),
                 "/split.dwp");
    assert_status(dwk_companion_open_package(start(FILES, "program"), NULL, &companion, &error),
                  DWK_NOT_FOUND);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("companions");
    tcase_add_checked_fixture(tests, NULL, close_both);
    tcase_add_test(tests, debug_links_are_followed);
    tcase_add_test(tests, a_debug_file_has_its_programs_code_ranges_and_no_code);
    tcase_add_test(tests, build_ids_are_looked_up);
    tcase_add_test(tests, packed_symbols_are_read);
    tcase_add_test(tests, what_is_absent_or_stale_is_named);
    tcase_add_test(tests, the_search_goes_on_past_a_stale_file);
    tcase_add_test(tests, the_search_can_be_replaced_or_turned_off);
    tcase_add_loop_test(tests, supplements_are_found_and_checked, 0, 2);
    tcase_add_loop_test(tests, a_universal_dsym_gives_the_slice_with_the_uuid, 0, 2);
    tcase_add_test(tests, debug_maps_lead_to_objects);
    tcase_add_test(tests, split_files_are_found_after_a_move);
    return run_tests(tests);
}
