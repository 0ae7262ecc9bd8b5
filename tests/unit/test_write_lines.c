/* The writer of line tables. */
#include "support/support.h"

#include <dwarf/highlevel/line.h>
#include <dwarf/lowlevel/leb128.h>
#include <dwarf/lowlevel/line_writer.h>

#include <string.h>

static uint8_t buffer[1 << 16];
static dwk_writer out;
static const uint8_t md5[16] = {1, 2, 3};
static const char *const directories[] = {"/usr/include"};
static const dwk_line_file files[] = {{"main.c", 0, md5, .source = "int x;"},
                                      {"stdio.h", 1, .md5 = md5}};
static const dwk_line_options two_files = {.struct_size = sizeof two_files,
                                           .directories = directories,
                                           .directory_count = 1,
                                           .files = files,
                                           .file_count = 2};

static dwk_line_writer begin_table(uint16_t version, const dwk_line_options *options)
{
    out = dwk_writer_begin(buffer, sizeof buffer, (dwk_encoding){version, .address_size = 8});
    return dwk_line_writer_begin(&out, options);
}

static uint64_t of_any_size(uint64_t *seed, unsigned bits)
{
    uint64_t limit = (uint64_t)1 << next_random(seed) % (bits + 1);
    return next_random(seed) % limit;
}

static void make_rows(uint64_t *seed, unsigned step, dwk_line_row *rows, size_t count)
{
    dwk_line_row row = {.line = 1};
    for (size_t i = 0; i < count; i++) {
        row.address = row.flags & DWK_LINE_END_SEQUENCE ? of_any_size(seed, 20) : row.address;
        row.address += of_any_size(seed, 18) * (i % 7 ? step : 1);
        uint32_t change = (uint32_t)of_any_size(seed, i % 9 ? 8 : 32);
        row.line = next_random(seed) % 2 ? row.line + change : row.line - change;
        row.line += !row.line;
        row.file = 1 + (uint32_t)(next_random(seed) % 2);
        row.column = (uint32_t)of_any_size(seed, 9);
        row.discriminator = (uint32_t)of_any_size(seed, 9);
        row.isa = (uint8_t)of_any_size(seed, 2);
        row.flags = (uint16_t)(next_random(seed) % 32 & ~(uint64_t)DWK_LINE_END_SEQUENCE);
        if (i % 50 == 49 || i == count - 1)
            row.flags |= DWK_LINE_END_SEQUENCE;
        rows[i] = row;
    }
}

static void expect_files(const dwk_line_table *table)
{
    dwk_line_entry_iter entries = dwk_line_files_begin(table);
    dwk_line_entry entry;
    size_t count = 0;
    for (; dwk_line_entry_next(&entries, &entry, NULL) == DWK_OK; count++) {
        const dwk_line_file *file = &files[entry.index > 0 ? entry.index - 1 : 0];
        ck_assert_str_eq(entry.path.text, file->path);
        ck_assert_uint_eq(entry.directory, file->directory);
        if (table->encoding.version == 5) {
            ck_assert_mem_eq(entry.md5, md5, sizeof md5);
            ck_assert_str_eq(entry.source.text, file->source ? file->source : "");
        }
    }
    ck_assert_uint_eq(count, table->encoding.version == 5 ? 3 : 2);
    ck_assert_uint_eq(entry.offset, table->program_offset);
}

START_TEST(random_rows_read_back)
{
    uint64_t seed = (uint64_t)_i + 1;
    dwk_encoding encoding = {(uint16_t)(2 + _i % 4), _i / 4 % 2 ? 4 : 8, _i / 8 % 2 ? 8 : 4,
                             .big_endian = next_random(&seed) % 2};
    dwk_line_options options = two_files;
    options.min_instruction_length = (uint8_t)(1 << next_random(&seed) % 3);
    if (_i >= 16) {
        options.line_base = (int8_t)((int)(next_random(&seed) % 12) - 9);
        options.line_range = (uint8_t)(1 + of_any_size(&seed, 7));
    }
    dwk_line_row rows[500], row;
    make_rows(&seed, options.min_instruction_length, rows, COUNT(rows));
    out = dwk_writer_begin(NULL, 0, encoding);
    for (int pass = 0; pass < 2; pass++) {
        out = pass == 0 ? out : dwk_writer_begin(buffer, out.size, encoding);
        dwk_line_writer writer = dwk_line_writer_begin(&out, &options);
        ck_assert(dwk_line_writer_rows(&writer, NULL, rows, 77));
        ck_assert(dwk_line_writer_rows(&writer, NULL, rows + 77, COUNT(rows) - 77));
        assert_status(dwk_line_writer_end(&writer, NULL), pass == 0 ? DWK_E_LIMIT : DWK_OK);
    }

    dwk_section_bytes given = {.id = DWK_SECTION_LINE, .bytes = {buffer, out.size}};
    dwk_target target = {.address_size = encoding.address_size, .big_endian = encoding.big_endian};
    dwk_context *context;
    const dwk_section *section;
    dwk_line_table table;
    assert_ok(dwk_context_open_sections(&given, 1, &target, NULL, &context, NULL));
    assert_ok(dwk_context_section(context, DWK_SECTION_LINE, 0, &section, NULL));
    assert_ok(dwk_line_table_read(context, section, 0, NULL, &table, NULL));
    expect_files(&table);
    dwk_line_iter iter = dwk_line_begin(&table);
    for (size_t i = 0; i < COUNT(rows); i++)
        if (dwk_line_next(&iter, &row, NULL) != DWK_OK || memcmp(&row, &rows[i], sizeof row) != 0)
            ck_abort_msg("row %zu differs", i);
    assert_status(dwk_line_next(&iter, &row, NULL), DWK_END);
    dwk_context_close(context);
}
END_TEST

/* The fewest bytes that add to the line and the address and append a row, by trying each special
 * opcode of the default header with each way to make up the rest. */
static size_t fewest_bytes(int64_t lines, uint64_t distance)
{
    size_t fewest = SIZE_MAX;
    for (unsigned special = 0; special <= 255 - 13 && special / 14 <= distance; special++) {
        int64_t lines_left = lines - ((int64_t)(special % 14) - 5);
        uint64_t left = distance - special / 14;
        size_t advance = left == 0 ? 0 : left == 17 ? 1 : 1 + dwk_uleb128_encode(left, NULL, 0);
        size_t size = 1 + (left <= UINT16_MAX && advance > 3 ? 3 : advance) +
                      (lines_left ? 1 + dwk_sleb128_encode(lines_left, NULL, 0) : 0);
        fewest = size < fewest ? size : fewest;
    }
    return fewest;
}

START_TEST(each_row_takes_the_fewest_bytes)
{
    const uint64_t distances[] = {0, 120, 16370, 65510, 2097140};
    for (int64_t lines = -80; lines <= 80; lines++) {
        for (uint64_t i = 0; i < COUNT(distances) * 50; i++) {
            uint64_t distance = distances[i / 50] + i % 50;
            dwk_line_writer writer = begin_table(5, &two_files);
            dwk_line_row row = {.line = 1000, .file = 1};
            dwk_line_writer_rows(&writer, NULL, &row, 1);
            size_t before = out.size;
            row = (dwk_line_row){distance, (uint32_t)(1000 + lines), .file = 1};
            dwk_line_writer_rows(&writer, NULL, &row, 1);
            if (out.size - before != fewest_bytes(lines, distance))
                ck_abort_msg("%d lines and %u bytes take %zu", (int)lines, (unsigned)distance,
                             out.size - before);
        }
    }
}
END_TEST

START_TEST(a_bad_row_fails_at_its_call)
{
    const dwk_line_row first = {16, 1, .file = 1};
    const dwk_line_row bad[] = {{15, 1, .file = 1},
                                {16, 1, .file = 3},
                                {16, 1, .file = 0},
                                {16, 1, 1, .op_index = 1},
                                {16, 1, 1, .flags = 32}};
    for (size_t i = 0; i <= COUNT(bad) + 1; i++) {
        dwk_line_writer writer = begin_table(4, &two_files);
        ck_assert(dwk_line_writer_rows(&writer, NULL, &first, 1));
        if (i < COUNT(bad))
            ck_assert(!dwk_line_writer_rows(&writer, NULL, &bad[i], 1));
        else if (i == COUNT(bad))
            ck_assert(!dwk_line_writer_rows(&writer, "another symbol", &first, 1));
        ck_assert_int_lt(dwk_line_writer_end(&writer, NULL), 0);
    }
}
END_TEST

START_TEST(a_bad_header_is_refused)
{
    const dwk_line_file bad[] = {{"", .md5 = md5}, {"a.c", 2, .md5 = md5}, {"a.c", .md5 = NULL}};
    for (size_t i = 0; i < COUNT(bad) + 3; i++) {
        dwk_line_options options = two_files;
        options.primary_file = i < COUNT(bad) ? &bad[i] : NULL;
        options.file_count = i == COUNT(bad) ? 0 : 2;
        options.line_range = i == COUNT(bad) + 1 ? 244 : 0;
        options.directories = i == COUNT(bad) + 2 ? &bad[0].path : directories;
        dwk_line_writer writer = begin_table(5, &options);
        assert_status(dwk_line_writer_end(&writer, NULL), DWK_E_ARGUMENT);
        ck_assert_uint_eq(out.size, 0);
    }
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("writing lines");
    tcase_add_loop_test(tests, random_rows_read_back, 0, 48);
    tcase_add_test(tests, each_row_takes_the_fewest_bytes);
    tcase_add_test(tests, a_bad_row_fails_at_its_call);
    tcase_add_test(tests, a_bad_header_is_refused);
    return run_tests(tests);
}
