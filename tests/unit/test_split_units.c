/* Skeletons, .dwo and .dwp files, type units and supplementary files, as compilers write them. */
#include "support/support.h"

#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/open.h>

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static dwk_context *context;
static dwk_error error;

static void tear_down(void)
{
    dwk_context_close(context);
    context = NULL;
}

static const dwk_unit *full_unit(size_t index)
{
    const dwk_unit *unit;
    assert_ok(dwk_unit_by_index(context, index, &unit, &error));
    assert_ok(dwk_unit_split(unit, &unit, &error));
    return unit;
}

static dwk_die find_die(const dwk_unit *unit, uint32_t tag, const char *wanted)
{
    dwk_die_iter iter = dwk_die_begin(unit, 0);
    for (;;) {
        dwk_die die;
        const char *name = "";
        assert_ok(dwk_die_next(&iter, &die, &error));
        ck_assert_int_ge(dwk_die_name(&die, &name, &error), 0);
        if (die.tag == tag && strcmp(name, wanted) == 0)
            return die;
    }
}

static const char *const split_programs[] = {"gcc4",          "gcc5",         "clang4",
                                             "clang5",        "packed/gcc4",  "packed/gcc5",
                                             "packed/clang4", "packed/clang5"};

START_TEST(split_units_have_their_skeletons_addresses)
{
    const char *program = split_programs[_i];
    assert_ok(
        dwk_context_open(fixture("cases/split-dwarf-ranges", program), NULL, &context, &error));
    static const char *const names[] = {"first", "second"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const dwk_unit *unit = full_unit(i);
        const dwk_unit_info *info = dwk_unit_get_info(unit);
        ck_assert_ptr_nonnull(strstr(info->section->file, strchr(program, '/') ? ".dwp" : ".dwo"));
        ck_assert_ptr_eq(dwk_unit_get_info(dwk_unit_skeleton(unit))->context, context);

        dwk_symbol_match symbol;
        dwk_die call = find_die(unit, DWK_TAG_inlined_subroutine, "check"), root;
        assert_ok(dwk_context_symbol_by_name(context, names[i], &symbol, &error));
        assert_ok(dwk_die_covers(&call, symbol.address, &error));
        /* Both compilers put the store that follows the call here. */
        assert_status(dwk_die_covers(&call, symbol.address + 12, &error), DWK_NOT_FOUND);
        dwk_attr lines;
        assert_ok(dwk_unit_root(unit, &root, &error));
        assert_ok(dwk_die_attr_inherited(&root, DWK_AT_stmt_list, &lines, &error));
    }
}
END_TEST

static bool offer_first_file(void *user, const dwk_companion_request *request, char *path,
                             size_t size)
{
    return request->kind == DWK_COMPANION_SPLIT_FILE &&
           snprintf(path, size, "%s", (char *)user) > 0;
}

START_TEST(a_stale_dwo_costs_only_its_unit)
{
    dwk_search_options search = {sizeof search, .find = offer_first_file,
                                 .user =
                                     (void *)fixture("cases/split-dwarf-ranges", "gcc5-first.dwo")};
    dwk_context_options options = {sizeof options, .search = &search};
    assert_ok(
        dwk_context_open(fixture("cases/split-dwarf-ranges", "gcc5"), &options, &context, &error));
    const dwk_unit *unit;
    assert_ok(dwk_unit_by_index(context, 1, &unit, &error));
    assert_status(dwk_unit_split(unit, &unit, &error), DWK_E_MISSING);
    ck_assert_ptr_nonnull(strstr(error.detail, ".dwo"));
    find_die(full_unit(0), DWK_TAG_subprogram, "first");
}
END_TEST

START_TEST(companions_can_be_turned_off)
{
    dwk_context_options options = {sizeof options, .flags = DWK_CONTEXT_NO_COMPANIONS};
    assert_ok(dwk_context_open(fixture("cases/split-dwarf-ranges", "clang5"), &options, &context,
                               &error));
    const dwk_unit *unit;
    assert_ok(dwk_unit_by_index(context, 0, &unit, &error));
    assert_status(dwk_unit_split(unit, &unit, &error), DWK_E_MISSING);
    ck_assert_ptr_nonnull(strstr(error.detail, "clang5-first.dwo"));
}
END_TEST

/* A package's sections, with a unit put first that is exactly 4 GiB long. That leaves the low
 * 32 bits of each offset, which is all that the index holds, as they were. */
START_TEST(a_package_may_pass_four_gigabytes)
{
    static const char *const packages[] = {"packed/gcc4.dwp", "packed/clang5.dwp"};
    const uint64_t gap = (uint64_t)1 << 32;
    dwk_context *small;
    assert_ok(
        dwk_context_open(fixture("cases/split-dwarf-ranges", packages[_i]), NULL, &small, &error));
    dwk_section_bytes sections[16] = {0};
    size_t count = 0, size = 0;
    uint8_t *large = NULL;
    for (dwk_section_id id = DWK_SECTION_INFO; dwk_section_name(id); id++) {
        const dwk_section *section;
        if (dwk_context_section(small, id, 0, &section, &error) != DWK_OK)
            continue;
        sections[count++] = (dwk_section_bytes){.id = id, .bytes = section->bytes};
        if (id != DWK_SECTION_INFO_DWO)
            continue;
        size = (size_t)gap + section->bytes.size;
        large = mmap(NULL, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        ck_assert_ptr_ne(large, MAP_FAILED);
        dwk_bytes header = BYTES(0xff, 0xff, 0xff, 0xff, 0xf4, 0xff, 0xff, 0xff, 0, 0, 0, 0);
        memcpy(large, header.data, header.size);
        memcpy(large + gap, section->bytes.data, section->bytes.size);
        sections[count - 1].bytes = (dwk_bytes){large, size};
    }
    assert_ok(dwk_context_open_sections(sections, count, dwk_context_target(small), NULL, &context,
                                        &error));
    ck_assert_uint_gt(find_die(full_unit(1), DWK_TAG_subprogram, "first").offset, gap);
    ck_assert_uint_gt(find_die(full_unit(2), DWK_TAG_subprogram, "second").offset, gap);
    munmap(large, size);
    dwk_context_close(small);
}
END_TEST

START_TEST(signatures_lead_to_type_units)
{
    static const char *const files[] = {"v4.so", "v5.so", "v4.o", "v5.o"};
    assert_ok(dwk_context_open(fixture("cases/type-units", files[_i]), NULL, &context, &error));
    const dwk_unit *unit = full_unit(0);
    for (size_t i = 1; dwk_unit_get_info(unit)->type != DWK_UT_compile; i++)
        unit = full_unit(i);
    dwk_die die = find_die(unit, DWK_TAG_variable, "edge");
    const char *name;
    uint64_t size;
    assert_ok(dwk_die_reference(&die, DWK_AT_type, &die, &error));
    assert_ok(dwk_die_name(&die, &name, &error));
    assert_ok(dwk_die_unsigned(&die, DWK_AT_byte_size, &size, &error));
    ck_assert_str_eq(name, "segment");
    ck_assert_uint_eq(size, 16);
}
END_TEST

START_TEST(strings_and_types_lead_into_the_supplementary_file)
{
    static const char *const files[] = {"gnu-a", "sup-a"};
    assert_ok(dwk_context_open(fixture("cases/dwz-alt-file", files[_i]), NULL, &context, &error));
    dwk_die call = find_die(full_unit(0), DWK_TAG_inlined_subroutine, "shared_helper");
    dwk_die type = find_die(call.unit, DWK_TAG_member, "alpha");
    const dwk_context *supplement;
    assert_ok(dwk_context_supplement(context, &supplement, &error));
    assert_ok(dwk_die_reference(&type, DWK_AT_type, &type, &error));
    ck_assert_ptr_eq(dwk_unit_get_info(type.unit)->context, supplement);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("split units");
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_loop_test(tests, split_units_have_their_skeletons_addresses, 0,
                        COUNT(split_programs));
    tcase_add_test(tests, a_stale_dwo_costs_only_its_unit);
    tcase_add_test(tests, companions_can_be_turned_off);
    if (sizeof(size_t) > 4)
        tcase_add_loop_test(tests, a_package_may_pass_four_gigabytes, 0, 2);
    tcase_add_loop_test(tests, signatures_lead_to_type_units, 0, 4);
    tcase_add_loop_test(tests, strings_and_types_lead_into_the_supplementary_file, 0, 2);
    return run_tests(tests);
}
