/* The benchmark's writing workloads. peers/gimli-writer makes up the same program. */
#include "harness.h"

#include <dwarf/highlevel/builder.h>

enum {
    UNITS = 200,
    FUNCTIONS = 1000, /* in a unit, each with two parameters and a variable */
    ROWS = 20000,     /* in a unit */
    NAMES = 20000,
    BATCH = 100,
};

static char names[NAMES][24];
static uint32_t state = 1;
static dwk_builder *b;

static uint32_t draw(uint32_t limit)
{
    state = state * 1664525 + 1013904223;
    return (state >> 8) % limit;
}

static void begin(void)
{
    if (dwk_builder_open(NULL, &b, NULL) != DWK_OK)
        bench_fail("out of memory");
}

static uint64_t finish(dwk_section_id measured)
{
    const dwk_section_bytes *sections;
    size_t count;
    dwk_error error;
    if (dwk_builder_finish(b, &sections, &count, &error) != DWK_OK)
        bench_fail(error.what);
    while (sections->id != measured)
        sections++;
    return sections->bytes.size;
}

static void begin_declaration(uint32_t tag, dwk_label type)
{
    dwk_builder_die(b, tag, 0);
    dwk_builder_string(b, DWK_AT_name, names[draw(NAMES)]);
    dwk_builder_unsigned(b, DWK_AT_decl_line, draw(5000));
    dwk_builder_reference(b, DWK_AT_type, type);
}

static void add_function(uint64_t address, dwk_label type)
{
    begin_declaration(DWK_TAG_subprogram, type);
    dwk_builder_flag(b, DWK_AT_external);
    dwk_builder_address(b, DWK_AT_low_pc, (dwk_address){address, NULL});
    dwk_builder_unsigned(b, DWK_AT_high_pc, 200);
    dwk_builder_expression(b, DWK_AT_frame_base, &(dwk_builder_op){.opcode = DWK_OP_call_frame_cfa},
                           1);
    for (uint64_t i = 1; i <= 3; i++) {
        begin_declaration(i < 3 ? DWK_TAG_formal_parameter : DWK_TAG_variable, type);
        dwk_builder_op slot = {DWK_OP_fbreg, .operands = {0 - 8 * i}};
        dwk_builder_expression(b, DWK_AT_location, &slot, 1);
        dwk_builder_end(b);
    }
    dwk_builder_end(b);
}

static void write_dies(bench_job *job)
{
    for (unsigned i = 0; i < NAMES; i++)
        snprintf(names[i], sizeof names[i], "identifier_%u", i);
    begin();
    for (uint64_t unit = 0; unit < UNITS; unit++) {
        dwk_label type = dwk_builder_label(b, 0);
        dwk_builder_die(b, DWK_TAG_compile_unit, 0);
        dwk_builder_die(b, DWK_TAG_base_type, type);
        dwk_builder_unsigned(b, DWK_AT_byte_size, 8);
        dwk_builder_end(b);
        for (uint64_t i = 0; i < FUNCTIONS; i++)
            add_function((unit * FUNCTIONS + i) * 200, type);
        dwk_builder_end(b);
        job->count += 2 + 4 * FUNCTIONS;
    }
    job->checksum = finish(DWK_SECTION_STR);
}

static void write_lines(bench_job *job)
{
    const dwk_line_file file = {.path = "main.c"};
    const dwk_line_options options = {sizeof options, .files = &file, .file_count = 1};
    begin();
    for (uint64_t unit = 0; unit < UNITS; unit++) {
        dwk_builder_die(b, DWK_TAG_compile_unit, 0);
        dwk_builder_line_table(b, &options);
        dwk_line_row rows[BATCH], row = {unit << 20, 100000, 1, .flags = DWK_LINE_IS_STMT};
        for (size_t i = 0; i < ROWS; i++) {
            row.address += draw(24);
            row.line += draw(8) == 0 ? draw(101) - 50 : draw(4);
            row.column = draw(40);
            job->checksum += row.line;
            rows[i % BATCH] = row;
            if (i % BATCH == BATCH - 1)
                dwk_builder_rows(b, NULL, rows, BATCH);
        }
        row = (dwk_line_row){row.address + 1, .flags = DWK_LINE_END_SEQUENCE};
        dwk_builder_rows(b, NULL, &row, 1);
        dwk_builder_end(b);
        job->count += ROWS;
    }
    finish(DWK_SECTION_LINE);
}

int main(int argc, char **argv)
{
    static const bench_workload workloads[] = {
        {"write-dies", write_dies}, {"write-lines", write_lines}, {NULL, NULL}};
    int code = bench_main(argc, argv, workloads);
    dwk_builder_close(b);
    return code;
}
