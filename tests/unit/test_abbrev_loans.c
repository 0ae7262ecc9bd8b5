/* A file whose abbreviation tables would take 80 MB is streamed in less than 32. */
#include "support/support.h"

#include <dwarf/highlevel/attr.h>

#include <pthread.h>
#include <string.h>

enum {
    UNITS = 32000,
    UNIT_SIZE = 16,
    TABLE_SIZE = 16,
    STREAM_HEAP = 32 << 20,
};

static uint8_t info[UNITS * UNIT_SIZE], abbrev[UNITS * TABLE_SIZE];
static dwk_context *context;
static test_heap heap;

static uint8_t tag_of_table(size_t table)
{
    return (uint8_t)(1 + table % 101);
}

/* A root of code 1, and a child of code 127. */
static void write_unit(size_t index, size_t abbrev_offset)
{
    uint8_t unit[UNIT_SIZE] = {UNIT_SIZE - 4, 0, 0, 0, 5, 0, DWK_UT_compile, 8, [12] = 1, 127};
    for (size_t byte = 0; byte < 4; byte++)
        unit[8 + byte] = (uint8_t)(abbrev_offset >> 8 * byte);
    memcpy(info + index * UNIT_SIZE, unit, sizeof unit);
}

static void open_sections(size_t info_size, size_t abbrev_size, uint64_t memory_limit)
{
    dwk_section_bytes sections[] = {{.id = DWK_SECTION_INFO, .bytes = {info, info_size}},
                                    {.id = DWK_SECTION_ABBREV, .bytes = {abbrev, abbrev_size}}};
    static dwk_allocator allocator;
    allocator = allocator_of(&heap);
    dwk_sections_options options = {sizeof options, .allocator = &allocator,
                                    .memory_limit = memory_limit};
    assert_ok(dwk_context_open_sections(sections, COUNT(sections), &(dwk_target){.address_size = 8},
                                        &options, &context, NULL));
}

/* A table is indexed by code, so the code 127 makes one of two abbreviations take over 2 KB. The
 * tag of a unit's child tells which table it was read with. */
static void open_units(size_t table_count, uint64_t memory_limit)
{
    for (size_t i = 0; i < UNITS; i++) {
        const uint8_t table[TABLE_SIZE] = {1, DWK_TAG_compile_unit, 1, 0, 0, 127, tag_of_table(i)};
        memcpy(abbrev + i * TABLE_SIZE, table, sizeof table);
        write_unit(i, i % table_count * TABLE_SIZE);
    }
    open_sections(sizeof info, table_count * TABLE_SIZE, memory_limit);
}

static void close_units(void)
{
    dwk_context_close(context);
    ck_assert_uint_eq(heap.bytes_in_use, 0);
}

/* By a walk and by offset. DWK_NOT_FOUND for a wrong tag. */
static dwk_status read_unit(size_t index, size_t table)
{
    const dwk_unit *unit;
    dwk_die dies[3];
    size_t count = 0;
    dwk_status status = dwk_unit_by_index(context, index, &unit, NULL);
    if (status != DWK_OK)
        return status;
    dwk_die_iter iter = dwk_die_begin(unit, 0);
    status = dwk_die_next_batch(&iter, dies, 2, &count, NULL);
    if (status == DWK_OK)
        status = dwk_unit_die_at(unit, index * UNIT_SIZE + 13, &dies[2], NULL);
    if (status != DWK_OK)
        return status;
    bool is_right = count == 2 && dies[1].tag == tag_of_table(table) && dies[2].tag == dies[1].tag;
    return is_right ? DWK_OK : DWK_NOT_FOUND;
}

static dwk_status read_units(size_t begin, size_t end, size_t table_count)
{
    dwk_status status = DWK_OK;
    for (size_t i = begin; i < end && status == DWK_OK; i++)
        status = read_unit(i, i % table_count);
    return status;
}

START_TEST(streams_take_bounded_memory)
{
    open_units(UNITS, STREAM_HEAP);
    assert_ok(read_units(0, UNITS, UNITS));
    assert_ok(read_units(0, UNITS, UNITS));
    close_units();
}
END_TEST

START_TEST(handles_and_cursors_outlive_their_table)
{
    open_units(UNITS, STREAM_HEAP);
    assert_ok(read_units(0, 6000, UNITS));
    const dwk_unit *unit;
    dwk_die root, child;
    assert_ok(dwk_unit_by_index(context, 6000, &unit, NULL));
    dwk_die_iter iter = dwk_die_begin(unit, 0);
    assert_ok(dwk_die_next(&iter, &root, NULL));
    assert_ok(read_units(6001, 7000, UNITS));
    ck_assert(dwk_die_has_children(&root));
    assert_ok(dwk_die_next(&iter, &child, NULL));
    ck_assert_uint_eq(child.tag, tag_of_table(6000));
    close_units();
}
END_TEST

START_TEST(tables_that_are_asked_for_again_and_again_are_kept)
{
    enum {
        TABLES = 8000 /* half are lent, or a little fewer where pointers are small */
    };
    open_units(TABLES, 0);
    for (int pass = 0; pass < 6; pass++)
        assert_ok(read_units(0, UNITS, TABLES));
    heap.failing_call = heap.calls + 1;
    assert_ok(read_units(0, UNITS, TABLES));
    heap.failing_call = 0;
    close_units();
}
END_TEST

START_TEST(a_loan_that_finds_no_memory_can_be_tried_again)
{
    open_units(UNITS, 0);
    assert_ok(read_units(0, 6000, UNITS));
    size_t refused = 0;
    for (size_t i = 6000; i < 6600; i++) {
        heap.failing_call = heap.calls + 1 + i % 3;
        dwk_status status = read_unit(i, i);
        assert_status(status, heap.calls >= heap.failing_call ? DWK_E_NO_MEMORY : DWK_OK);
        refused += status != DWK_OK;
        heap.failing_call = 0;
        assert_ok(read_unit(i, i));
    }
    ck_assert_uint_gt(refused, 0);
    close_units();
}
END_TEST

/* Each unit's table is the last one's but for its first entry, so they soon pass the limit. */
START_TEST(a_unit_that_was_read_is_never_refused_for_overlap)
{
    enum {
        CODES = 12000,
        ENTRY_SIZE = 6,
        OVERLAPPING = 120
    };
    for (size_t i = 0; i < CODES; i++) {
        size_t code = CODES - i;
        const uint8_t entry[ENTRY_SIZE] = {(uint8_t)(code | 0x80), (uint8_t)(code >> 7),
                                           DWK_TAG_compile_unit};
        memcpy(abbrev + i * ENTRY_SIZE, entry, sizeof entry);
    }
    for (size_t i = 0; i < OVERLAPPING; i++)
        write_unit(i, i * ENTRY_SIZE);
    open_sections((size_t)OVERLAPPING * UNIT_SIZE, (size_t)CODES * ENTRY_SIZE, 0);
    dwk_status first[OVERLAPPING];
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < OVERLAPPING; i++) {
            const dwk_unit *unit;
            dwk_die root;
            assert_ok(dwk_unit_by_index(context, i, &unit, NULL));
            dwk_die_iter iter = dwk_die_begin(unit, 0);
            dwk_status status = dwk_die_next(&iter, &root, NULL);
            if (pass == 0)
                first[i] = status;
            assert_status(status, first[i]);
        }
    }
    assert_ok(first[0]);
    assert_status(first[OVERLAPPING - 1], DWK_E_LIMIT);
    close_units();
}
END_TEST

static void *stream(void *status)
{
    *(dwk_status *)status = read_units(0, UNITS / 2, UNITS);
    return NULL;
}

START_TEST(threads_share_loans)
{
    open_units(UNITS, 0);
    pthread_t threads[4];
    dwk_status statuses[COUNT(threads)];
    for (size_t i = 0; i < COUNT(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, stream, &statuses[i]), 0);
    for (size_t i = 0; i < COUNT(threads); i++) {
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
        assert_ok(statuses[i]);
    }
    close_units();
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("loans of abbreviation tables");
    tcase_add_test(tests, streams_take_bounded_memory);
    tcase_add_test(tests, handles_and_cursors_outlive_their_table);
    tcase_add_test(tests, tables_that_are_asked_for_again_and_again_are_kept);
    tcase_add_test(tests, a_loan_that_finds_no_memory_can_be_tried_again);
    tcase_add_test(tests, a_unit_that_was_read_is_never_refused_for_overlap);
    tcase_add_test(tests, threads_share_loans);
    return run_tests(tests);
}
