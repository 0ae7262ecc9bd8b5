#include "support/support.h"

#include <dwarf/highlevel/line.h>
#include <dwarf/lowlevel/leb128.h>

#include <stdlib.h>
#include <string.h>

typedef struct buffer {
    uint8_t data[4096];
    size_t size;
} buffer;

static void put(buffer *out, dwk_bytes bytes)
{
    ck_assert_uint_le(out->size + bytes.size, sizeof out->data);
    memcpy(out->data + out->size, bytes.data, bytes.size);
    out->size += bytes.size;
}

static void put_u32(buffer *out, size_t value)
{
    put(out, BYTES((uint8_t)value, (uint8_t)(value >> 8), 0, 0));
}

#define TEXT(literal) ((dwk_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

typedef struct table_plan {
    uint8_t version;
    uint8_t min_length, max_ops, line_range, opcode_base;
    dwk_bytes entries;
    dwk_bytes program;
} table_plan;

static const table_plan plain = {
    4, 1, 1, 14, 13, {(const uint8_t *)"\0", 2}, {(const uint8_t *)"", 0}};

static void put_table(buffer *out, table_plan plan)
{
    static const uint8_t lengths[] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 2, 2, 2, 2};
    buffer header = {0};
    put(&header, BYTES(plan.min_length));
    if (plan.version >= 4)
        put(&header, BYTES(plan.max_ops));
    put(&header, BYTES(1, (uint8_t)-5, plan.line_range, plan.opcode_base));
    put(&header, (dwk_bytes){lengths, plan.opcode_base - 1U});
    put(&header, plan.entries);

    put_u32(out, (plan.version >= 5 ? 8 : 6) + header.size + plan.program.size);
    put(out, BYTES(plan.version, 0));
    if (plan.version >= 5)
        put(out, BYTES(8, 0));
    put_u32(out, header.size);
    put(out, (dwk_bytes){header.data, header.size});
    put(out, plan.program);
}

static dwk_context *context;
static const dwk_section *section;
static const dwk_unit *unit;
static uint8_t *exact_copy; /* so that a sanitizer sees a read past the end */

static void close_tables(void)
{
    dwk_context_close(context);
    free(exact_copy);
    context = NULL;
    exact_copy = NULL;
}

/* With one unit, in the directory `/work`, that refers to the first table. */
static void open_tables(const buffer *tables)
{
    static const uint8_t abbrev[] = {1,
                                     DWK_TAG_compile_unit,
                                     0,
                                     DWK_AT_stmt_list,
                                     DWK_FORM_sec_offset,
                                     DWK_AT_comp_dir,
                                     DWK_FORM_string,
                                     0,
                                     0,
                                     0};
    static const char info[] = "\x12\0\0\0\4\0\0\0\0\0\x08\1\0\0\0\0/work";
    close_tables();
    exact_copy = memcpy(malloc(tables->size), tables->data, tables->size);
    dwk_section_bytes sections[] = {
        {.id = DWK_SECTION_LINE, .bytes = {exact_copy, tables->size}},
        {.id = DWK_SECTION_LINE_STR, .bytes = TEXT("/top\0sub\0")},
        {.id = DWK_SECTION_ABBREV, .bytes = {abbrev, sizeof abbrev}},
        {.id = DWK_SECTION_INFO, .bytes = {(const uint8_t *)info, sizeof info}},
    };
    dwk_target target = {.address_size = 8};
    assert_ok(dwk_context_open_sections(sections, COUNT(sections), &target, NULL, &context, NULL));
    assert_ok(dwk_context_section(context, DWK_SECTION_LINE, 0, &section, NULL));
    assert_ok(dwk_unit_by_index(context, 0, &unit, NULL));
}

static dwk_line_table open_table(table_plan plan)
{
    buffer tables = {0};
    put_table(&tables, plan);
    open_tables(&tables);
    dwk_line_table table;
    assert_ok(dwk_unit_line_table(unit, &table, NULL));
    return table;
}

static dwk_line_row expect_row(dwk_line_iter *iter, uint64_t address, uint32_t line)
{
    dwk_line_row row;
    assert_ok(dwk_line_next(iter, &row, NULL));
    ck_assert_uint_eq(row.address, address);
    ck_assert_uint_eq(row.line, line);
    return row;
}

static void expect_path(uint64_t index, const char *expected)
{
    const char *path;
    assert_status(dwk_unit_file_path(unit, index, &path, NULL), expected ? DWK_OK : DWK_NOT_FOUND);
    if (expected)
        ck_assert_str_eq(path, expected);
}

START_TEST(registers_are_set_and_reset)
{
    table_plan plan = plain;
    plan.program = BYTES(0, 5, DWK_LNE_set_address, 0, 0x10, 0, 0, DWK_LNS_set_column, 0x81, 1, 0,
                         2, DWK_LNE_set_discriminator, 3, DWK_LNS_set_prologue_end, DWK_LNS_set_isa,
                         2, 13 + 14 * 2 + 6, DWK_LNS_negate_stmt, DWK_LNS_const_add_pc,
                         DWK_LNS_advance_line, 0x7f, DWK_LNS_copy, DWK_LNS_fixed_advance_pc, 0, 1,
                         0, 1, DWK_LNE_end_sequence, DWK_LNS_copy);
    dwk_line_table table = open_table(plan);
    dwk_line_iter iter = dwk_line_begin(&table);
    dwk_line_row row = expect_row(&iter, 0x1002, 2);
    ck_assert(row.column == 129 && row.discriminator == 3 && row.isa == 2 && row.file == 1);
    ck_assert_uint_eq(row.flags, DWK_LINE_IS_STMT | DWK_LINE_PROLOGUE_END);
    row = expect_row(&iter, 0x1002 + 17, 1);
    ck_assert(row.column == 129 && row.discriminator == 0 && row.flags == 0);
    ck_assert_uint_eq(expect_row(&iter, 0x1102 + 17, 1).flags, DWK_LINE_END_SEQUENCE);
    row = expect_row(&iter, 0, 1);
    ck_assert(row.column == 0 && row.isa == 0 && row.flags == DWK_LINE_IS_STMT);
    assert_status(dwk_line_next(&iter, &row, NULL), DWK_END);
}
END_TEST

START_TEST(vliw_operations_carry_into_the_address)
{
    table_plan plan = plain;
    plan.min_length = 16;
    plan.max_ops = 3;
    plan.program = BYTES(13 + 14 * 2 + 5, DWK_LNS_advance_pc, 5, DWK_LNS_copy,
                         DWK_LNS_fixed_advance_pc, 16, 0, DWK_LNS_copy);
    dwk_line_table table = open_table(plan);
    dwk_line_iter iter = dwk_line_begin(&table);
    ck_assert_uint_eq(expect_row(&iter, 0, 1).op_index, 2);
    dwk_line_op op;
    assert_ok(dwk_line_next_op(&iter, &op, NULL));
    ck_assert(op.operand == 5 && op.address_advance == 32 && op.op_index_advance == -1);
    ck_assert_uint_eq(expect_row(&iter, 32, 1).op_index, 1);
    ck_assert_uint_eq(expect_row(&iter, 48, 1).op_index, 0);
}
END_TEST

START_TEST(unknown_opcodes_are_passed_over)
{
    table_plan plan = plain;
    plan.opcode_base = 14;
    plan.program =
        BYTES(13, 0x80, 1, 7, 0, 3, 0x99, 1, 2, 0, 0, 0, 3, DWK_LNE_set_discriminator, 1, 9);
    dwk_line_table table = open_table(plan);
    dwk_line_iter iter = dwk_line_begin(&table);
    dwk_line_op op;
    assert_ok(dwk_line_next_op(&iter, &op, NULL));
    ck_assert(op.kind == DWK_LINE_OP_STANDARD && op.operands.size == 3);
    ck_assert_uint_eq(op.offset, table.program_offset);
    assert_ok(dwk_line_next_op(&iter, &op, NULL));
    ck_assert(op.kind == DWK_LINE_OP_EXTENDED && op.opcode == 0x99 && op.operands.size == 2);
    assert_ok(dwk_line_next_op(&iter, &op, NULL));
    ck_assert_uint_eq(op.length, 0);
    assert_ok(dwk_line_next_op(&iter, &op, NULL));
    ck_assert(op.unused_size == 1 && op.end_offset == table.end_offset);
}
END_TEST

START_TEST(old_files_count_from_one_and_go_on_in_the_program)
{
    table_plan plan = plain;
    plan.version = 2;
    plan.entries = TEXT("sub/\0/abs\0\0"
                        "a.c\0\0\5\6"
                        "b.h\0\1\0\0"
                        "c.h\0\2\0\0"
                        "C:\\d.h\0\1\0\0\0");
    plan.program = TEXT("\0\x08\3"
                        "e.y\0\1\0\0");
    open_table(plan);
    const char *paths[] = {
        NULL, "/work/a.c", "/work/sub/b.h", "/abs/c.h", "C:\\d.h", "/work/sub/e.y", NULL};
    for (size_t i = 0; i < COUNT(paths); i++)
        expect_path(i, paths[i]);
    dwk_line_entry file;
    assert_ok(dwk_unit_file(unit, 1, &file, NULL));
    ck_assert(file.index == 1 && file.time == 5 && file.size == 6);
}
END_TEST

/* Directories as offsets; files with a name, a directory, a checksum and their source. */
#define NEW_ENTRIES                                                                                \
    TEXT("\1\1\x1f\2\0\0\0\0\5\0\0\0"                                                              \
         "\4\1\x08\2\x0b\5\x1e\x81\x40\x08\2"                                                      \
         "a.c\0\0"                                                                                 \
         "0123456789abcdef"                                                                        \
         "int a;\0"                                                                                \
         "b.h\0\1"                                                                                 \
         "fedcba9876543210"                                                                        \
         "\0")

START_TEST(new_files_count_from_zero_and_keep_their_forms)
{
    table_plan plan = plain;
    plan.version = 5;
    plan.entries = NEW_ENTRIES;
    dwk_line_table table = open_table(plan);
    dwk_line_entry entry;
    dwk_line_entry_iter iter = dwk_line_directories_begin(&table);
    assert_ok(dwk_line_entry_next(&iter, &entry, NULL));
    assert_ok(dwk_line_entry_next(&iter, &entry, NULL));
    ck_assert(entry.index == 1 && entry.path.form == DWK_FORM_line_strp && entry.path.raw == 5);

    iter = dwk_line_files_begin(&table);
    assert_ok(dwk_line_entry_next(&iter, &entry, NULL));
    ck_assert_mem_eq(entry.md5, "0123456789abcdef", 16);
    ck_assert_str_eq(entry.source.text, "int a;");
    ck_assert_uint_eq(entry.flags, DWK_LINE_ENTRY_HAS_DIRECTORY);
    assert_ok(dwk_line_entry_next(&iter, &entry, NULL));
    assert_status(dwk_line_entry_next(&iter, &entry, NULL), DWK_END);
    ck_assert_uint_eq(entry.offset, table.program_offset);
    expect_path(0, "/top/a.c");
    expect_path(1, "/work/sub/b.h");
    expect_path(2, NULL);
}
END_TEST

START_TEST(entries_of_no_bytes_are_refused)
{
    table_plan plan = plain;
    plan.version = 5;
    plan.entries = BYTES(0, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f);
    dwk_line_table table = open_table(plan);
    dwk_line_entry entry;
    dwk_line_entry_iter iter = dwk_line_files_begin(&table);
    assert_status(dwk_line_entry_next(&iter, &entry, NULL), DWK_E_MALFORMED);
    assert_status(dwk_line_entry_next(&iter, &entry, NULL), DWK_E_MALFORMED);
}
END_TEST

START_TEST(a_bad_table_costs_only_itself)
{
    buffer tables = {0};
    table_plan unknown = plain, no_range = plain;
    unknown.version = 6;
    no_range.line_range = 0;
    no_range.program = BYTES(DWK_LNS_copy, 0x20);
    put_table(&tables, unknown);
    put_table(&tables, no_range);
    put_u32(&tables, 100);
    open_tables(&tables);

    dwk_line_table table;
    dwk_error error;
    assert_status(dwk_line_table_read(context, section, 0, NULL, &table, &error),
                  DWK_E_UNSUPPORTED);
    ck_assert(error.offset == 4 && error.value == 6);
    ck_assert_str_eq(error.section, ".debug_line");

    assert_ok(dwk_line_table_read(context, section, table.end_offset, NULL, &table, NULL));
    dwk_line_iter iter = dwk_line_begin(&table);
    dwk_line_row rows[4];
    size_t count;
    assert_ok(dwk_line_next_batch(&iter, rows, COUNT(rows), &count, NULL));
    ck_assert_uint_eq(count, 1);
    assert_status(dwk_line_next_batch(&iter, rows, COUNT(rows), &count, &error), DWK_E_MALFORMED);
    ck_assert_uint_eq(error.offset, table.program_offset + 1);

    assert_status(dwk_line_table_read(context, section, table.end_offset, NULL, &table, NULL),
                  DWK_E_TRUNCATED);
    assert_status(dwk_line_table_read(context, section, table.end_offset, NULL, &table, NULL),
                  DWK_END);
}
END_TEST

START_TEST(a_header_cut_anywhere_is_a_failure)
{
    table_plan plan = plain;
    plan.version = 5;
    dwk_bytes whole = NEW_ENTRIES;
    for (size_t size = 0; size < whole.size; size++) {
        plan.entries = (dwk_bytes){whole.data, size};
        open_table(plan);
        const char *path;
        assert_status(dwk_unit_file_path(unit, 0, &path, NULL), DWK_E_TRUNCATED);
    }
}
END_TEST

static void put_random_instruction(buffer *program, uint64_t *seed)
{
    uint8_t opcode = (uint8_t)(next_random(seed) % 3 ? next_random(seed) % 13 : next_random(seed));
    uint8_t operand[DWK_LEB128_MAX_SIZE];
    uint64_t number = next_random(seed) >> (next_random(seed) % 2 ? 57 : next_random(seed) % 64);
    size_t size = dwk_uleb128_encode(number >> 1, operand, sizeof operand);
    put(program, BYTES(opcode));
    if (opcode == 0)
        put(program, BYTES((uint8_t)(size + 1),
                           number % 8 ? DWK_LNE_set_discriminator : DWK_LNE_end_sequence));
    if (opcode == 0 || (opcode >= DWK_LNS_advance_pc && opcode <= DWK_LNS_set_column))
        put(program, (dwk_bytes){operand, size});
}

START_TEST(batches_equal_single_instructions)
{
    uint64_t seed = 3;
    size_t compared = 0;
    for (int round = 0; round < 300; round++) {
        buffer program = {0};
        while (program.size < 1000)
            put_random_instruction(&program, &seed);
        table_plan plan = plain;
        plan.min_length = (uint8_t)(1 + round % 4);
        plan.line_range = (uint8_t)(1 + round % 255);
        plan.opcode_base = round % 5 ? 13 : (uint8_t)(8 + round % 8);
        plan.program = (dwk_bytes){program.data, program.size};
        dwk_line_table table = open_table(plan);

        dwk_line_iter fast = dwk_line_begin(&table), slow = fast;
        dwk_line_row rows[7];
        dwk_line_op op;
        dwk_status status, slow_status;
        size_t count;
        do {
            status = dwk_line_next_batch(&fast, rows, COUNT(rows), &count, NULL);
            for (size_t i = 0; i < (status == DWK_OK ? count : 1); i++) {
                while ((slow_status = dwk_line_next_op(&slow, &op, NULL)) == DWK_OK &&
                       !op.emits_row)
                    ;
                if (slow_status != status ||
                    (status == DWK_OK && memcmp(&rows[i], &op.row, sizeof op.row) != 0))
                    ck_abort_msg("round %d differs at %#lx", round, (unsigned long)op.offset);
                compared++;
            }
        } while (status == DWK_OK);
    }
    ck_assert_uint_gt(compared, 20000);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("line");
    tcase_add_checked_fixture(tests, NULL, close_tables);
    tcase_add_test(tests, registers_are_set_and_reset);
    tcase_add_test(tests, vliw_operations_carry_into_the_address);
    tcase_add_test(tests, unknown_opcodes_are_passed_over);
    tcase_add_test(tests, old_files_count_from_one_and_go_on_in_the_program);
    tcase_add_test(tests, new_files_count_from_zero_and_keep_their_forms);
    tcase_add_test(tests, entries_of_no_bytes_are_refused);
    tcase_add_test(tests, a_bad_table_costs_only_itself);
    tcase_add_test(tests, a_header_cut_anywhere_is_a_failure);
    tcase_add_test(tests, batches_equal_single_instructions);
    return run_tests(tests);
}
