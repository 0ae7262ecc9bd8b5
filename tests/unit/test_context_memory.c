/* Contexts that run out of memory: a call fails and says so, or gives its usual answer. */
#include "support/support.h"

#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/diff.h>
#include <dwarf/highlevel/open.h>

#include <stdlib.h>
#include <string.h>

static size_t allocations, failing_allocation, live_blocks;
static dwk_error error;

static void *allocate(void *user, size_t size)
{
    (void)user;
    if (++allocations == failing_allocation)
        return NULL;
    live_blocks++;
    return malloc(size);
}

static void release(void *user, void *block, size_t size)
{
    (void)user;
    (void)size;
    live_blocks--;
    free(block);
}

/* Returns from a question unless the call gives DWK_OK. */
#define STEP(call)                                                                                 \
    do {                                                                                           \
        dwk_status outcome = (call);                                                               \
        if (outcome != DWK_OK)                                                                     \
            return outcome;                                                                        \
    } while (0)

/* Sums up what it learns in `*answer`. */
typedef dwk_status question(const dwk_context *context, uint64_t *answer);

static dwk_status hidden_symbol(const dwk_context *context, uint64_t *answer)
{
    dwk_symbol_match symbol;
    STEP(dwk_context_symbol_by_name(context, "hidden", &symbol, &error));
    *answer = symbol.address;
    return DWK_OK;
}

static dwk_status symbol_sizes(const dwk_context *context, uint64_t *answer)
{
    size_t count;
    const dwk_range *code = dwk_object_code_ranges(dwk_context_object(context), &count);
    for (uint64_t address = code->end; address-- > code->begin;) {
        dwk_symbol_match symbol = {0};
        dwk_status status = dwk_context_symbol_at(context, address, &symbol, &error);
        if (status < 0)
            return status;
        *answer += symbol.size;
    }
    return DWK_OK;
}

static dwk_status dsym_replaces_the_map(const dwk_context *context, uint64_t *answer)
{
    const dwk_context *object;
    dwk_status status = dwk_context_mapped_object_by_index(context, 0, &object, &error);
    *answer = status == DWK_END;
    return status < 0 ? status : DWK_OK;
}

static dwk_status mapped_main(const dwk_context *context, uint64_t *answer)
{
    dwk_symbol_match symbol;
    dwk_address_scopes scopes;
    STEP(dwk_context_symbol_by_name(context, "main", &symbol, &error));
    STEP(dwk_address_scopes_find(context, symbol.address, &scopes, &error));
    return dwk_context_unmap_address(context, dwk_unit_get_info(scopes.unit)->context,
                                     scopes.address, answer, &error);
}

static dwk_status add_value(const dwk_attr *attr, uint64_t *answer)
{
    uint64_t number = attr->raw;
    const char *string;
    const dwk_section *section;
    dwk_die target;
    switch (dwk_attr_kind_of(attr)) {
    case DWK_ATTR_ADDRESS: STEP(dwk_attr_address(attr, &number, &error)); break;
    case DWK_ATTR_STRING:
        STEP(dwk_attr_string(attr, &string, &error));
        number = strlen(string);
        break;
    case DWK_ATTR_REFERENCE:
        STEP(dwk_attr_reference(attr, &target, &error));
        number = target.offset + target.tag;
        break;
    case DWK_ATTR_RANGE_LIST:
    case DWK_ATTR_LOCATION_LIST:
    case DWK_ATTR_SECTION_OFFSET:
        STEP(dwk_attr_section_offset(attr, &section, &number, &error));
        number += section->id + section->instance;
        break;
    default: break;
    }
    *answer = *answer * 31 + number;
    return DWK_OK;
}

static dwk_status add_unit(const dwk_unit *unit, uint64_t *answer)
{
    uint64_t base;
    STEP(dwk_unit_base_address(unit, &base, &error));
    *answer += base + (dwk_unit_skeleton(unit) != NULL);
    dwk_die_iter dies = dwk_die_begin(unit, 0);
    dwk_die die;
    dwk_status status;
    while ((status = dwk_die_next(&dies, &die, &error)) == DWK_OK) {
        dwk_attr_iter attrs = dwk_attr_begin(&die);
        for (dwk_attr attr; dwk_attr_next(&attrs, &attr, &error) == DWK_OK;)
            STEP(add_value(&attr, answer));
    }
    return status == DWK_END ? DWK_OK : status;
}

/* The last unit goes first, so that a split unit is met before its skeleton in the same file. */
static dwk_status all_values(const dwk_context *context, uint64_t *answer)
{
    size_t count;
    STEP(dwk_unit_count(context, &count, &error));
    while (count-- > 0) {
        const dwk_unit *unit;
        STEP(dwk_unit_by_index(context, count, &unit, &error));
        STEP(dwk_unit_split(unit, &unit, &error));
        STEP(add_unit(unit, answer));
    }
    return DWK_OK;
}

static dwk_status first_die(const dwk_context *context, uint64_t *answer)
{
    dwk_die die;
    STEP(dwk_die_at(context, 20, &die, &error));
    *answer = die.tag;
    return DWK_OK;
}

static void add_difference(void *answer, const dwk_difference *difference)
{
    *(uint64_t *)answer += 1 + difference->before.amount + difference->line_count +
                           (difference->name ? strlen(difference->name) : 0);
}

static dwk_status differences(const dwk_context *context, uint64_t *answer)
{
    dwk_context *other;
    assert_ok(dwk_context_open(fixture("cases/dwz-alt-file", "gnu-b"), NULL, &other, NULL));
    dwk_diff_options options = {sizeof options, .report = add_difference, .user = answer};
    dwk_diff_summary summary;
    dwk_status status = dwk_diff(context, other, &options, &summary, &error);
    dwk_context_close(other);
    *answer += summary.coverage.before + summary.lines.before + summary.types.before;
    return status;
}

static const struct {
    const char *folder, *file;
    question *ask;
} cases[] = {
    {"cases/separate-debug-files", "by-link.so", hidden_symbol},
    {"cases/separate-debug-files", "by-link.so", symbol_sizes},
    {"cases/separate-debug-files", "by-link.so", all_values},
    {"cases/separate-debug-files", "mini.so", hidden_symbol},
    {"cases/separate-debug-files", "mini.so", symbol_sizes},
    {"cases/macho-dwarf5", "prog", dsym_replaces_the_map},
    {"cases/macho-dwarf5", "map-only/prog", mapped_main},
    {"cases/split-dwarf-ranges", "gcc4", all_values},
    {"cases/split-dwarf-ranges", "packed/clang5", all_values},
    {"cases/split-dwarf-ranges", "clang5-first.dwo", first_die},
    {"cases/dwz-alt-file", "gnu-a", all_values},
    {"cases/dwz-alt-file", "gnu-a", differences},
    {"inputs/split-files", "single4.o", all_values},
    {"inputs/split-files", "single5.o", all_values},
    {"inputs/split-files", "two-info-sections.o", all_values},
};

START_TEST(each_failed_allocation_is_reported_and_forgotten)
{
    const char *path = fixture(cases[_i].folder, cases[_i].file);
    dwk_allocator allocator = {allocate, release, NULL};
    dwk_context_options options = {sizeof options, .allocator = &allocator};
    uint64_t expected = 0;
    size_t total = 0;
    for (failing_allocation = 0; failing_allocation <= total; failing_allocation++) {
        dwk_context *context;
        uint64_t answer = 0;
        allocations = 0;
        error = (dwk_error){0};
        dwk_status status = dwk_context_open(path, &options, &context, &error);
        if (status == DWK_OK)
            status = cases[_i].ask(context, &answer);
        if (status == DWK_E_NO_MEMORY) {
            assert_status(error.status, DWK_E_NO_MEMORY);
            ck_assert_pstr_eq(error.what, "out of memory");
            answer = 0;
            status = context ? cases[_i].ask(context, &answer) : DWK_OK;
        }
        assert_ok(status);
        if (failing_allocation == 0) {
            expected = answer;
            total = allocations;
        }
        ck_assert_uint_ne(expected, 0);
        ck_assert_msg(!context || answer == expected, "allocation %zu changes the answer",
                      failing_allocation);
        dwk_context_close(context);
        ck_assert_uint_eq(live_blocks, 0);
    }
}
END_TEST

START_TEST(the_limit_is_named_whichever_file_passes_it)
{
    const char *path = fixture(cases[_i].folder, cases[_i].file);
    dwk_context_options options = {.struct_size = sizeof options};
    dwk_status status;
    do {
        dwk_context *context;
        uint64_t answer = 0;
        options.memory_limit += 500 + options.memory_limit / 32;
        status = dwk_context_open(path, &options, &context, &error);
        if (status == DWK_OK)
            status = cases[_i].ask(context, &answer);
        if (status == DWK_E_NO_MEMORY)
            ck_assert_pstr_eq(error.what, "past the memory limit");
        dwk_context_close(context);
    } while (status == DWK_E_NO_MEMORY);
    assert_ok(status);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("context memory");
    tcase_add_loop_test(tests, each_failed_allocation_is_reported_and_forgotten, 0, COUNT(cases));
    tcase_add_loop_test(tests, the_limit_is_named_whichever_file_passes_it, 0, COUNT(cases));
    return run_tests(tests);
}
