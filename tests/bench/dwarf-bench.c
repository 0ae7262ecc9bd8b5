/* The benchmark's workloads on dwarfkit's public API, on one thread. */
#include "harness.h"

#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/frames.h>
#include <dwarf/highlevel/line.h>
#include <dwarf/highlevel/open.h>

enum {
    BATCH = 128
};

/* As with the peers, the time does not include closing the file. */
static dwk_context *context;
static dwk_error error;

/* Whether there is an item; a failure ends the program. */
static bool more(dwk_status status)
{
    if (status < 0)
        bench_fail(error.what);
    return status == DWK_OK;
}

static void open_context(const bench_job *job)
{
    more(dwk_context_open(job->path, NULL, &context, &error));
}

static void walk(bench_job *job)
{
    open_context(job);
    dwk_unit_iter units = dwk_unit_begin(context);
    for (const dwk_unit *unit; more(dwk_unit_next(&units, &unit, &error));) {
        dwk_die_iter iter = dwk_die_begin(unit, 0);
        dwk_die dies[BATCH];
        for (size_t count; more(dwk_die_next_batch(&iter, dies, BATCH, &count, &error));) {
            uint64_t tags = 0;
            for (size_t i = 0; i < count; i++)
                tags += dies[i].tag;
            job->count += count;
            job->checksum += tags;
        }
    }
}

static void attrs(bench_job *job)
{
    open_context(job);
    dwk_unit_iter units = dwk_unit_begin(context);
    dwk_die dies[BATCH];
    dwk_attr values[4 * BATCH];
    dwk_die_batch batch = {
        .dies = dies, .die_capacity = BATCH, .attrs = values, .attr_capacity = (size_t)4 * BATCH};
    for (const dwk_unit *unit; more(dwk_unit_next(&units, &unit, &error));) {
        dwk_die_iter iter = dwk_die_begin(unit, 0);
        while (more(dwk_die_next_with_attrs(&iter, &batch, &error))) {
            job->count += batch.die_count;
            job->checksum += batch.attr_count;
        }
    }
}

static void add_rows(bench_job *job, const dwk_line_table *table)
{
    dwk_line_iter iter = dwk_line_begin(table);
    dwk_line_row rows[BATCH];
    for (size_t count; more(dwk_line_next_batch(&iter, rows, BATCH, &count, &error));) {
        uint64_t lines = 0;
        for (size_t i = 0; i < count; i++)
            lines += rows[i].line;
        job->count += count;
        job->checksum += lines;
    }
}

static void lines(bench_job *job)
{
    open_context(job);
    const dwk_section *section;
    dwk_line_table table = {0};
    if (more(dwk_context_section(context, DWK_SECTION_LINE, 0, &section, &error))) {
        while (more(dwk_line_table_read(context, section, table.end_offset, NULL, &table, &error)))
            add_rows(job, &table);
    }
}

static void add_row(bench_job *job, const dwk_cfi_row *row)
{
    job->count++;
    job->checksum += row->cfa.kind == DWK_CFA_IS_REGISTER ? (uint64_t)row->cfa.offset : 0;
}

static void cfi(bench_job *job)
{
    open_context(job);
    dwk_frames_iter frames = dwk_frames_begin(context, DWK_SECTION_EH_FRAME);
    dwk_cfi_rule rules[DWK_CFI_RULES_ADVISED];
    for (dwk_frame_record record; more(dwk_frames_next(&frames, &record, &error));) {
        if (record.entry.kind != DWK_FRAME_FDE)
            continue;
        dwk_cfi_rows rows;
        more(dwk_cfi_rows_begin(&rows, record.cie, &record.fde, rules, DWK_CFI_RULES_ADVISED,
                                &error));
        for (const dwk_cfi_row *row; more(dwk_cfi_rows_next(&rows, &row, &error));)
            add_row(job, row);
    }
}

static void lookup(bench_job *job)
{
    open_context(job);
    dwk_cfi_rule rules[DWK_CFI_RULES_ADVISED];
    for (size_t i = 0; i < job->address_count; i++) {
        dwk_cfi_row row;
        if (more(dwk_frames_row_at(context, job->addresses[i], rules, DWK_CFI_RULES_ADVISED, &row,
                                   NULL, &error)))
            add_row(job, &row);
    }
}

int main(int argc, char **argv)
{
    static const bench_workload workloads[] = {{"walk", walk}, {"attrs", attrs},   {"lines", lines},
                                               {"cfi", cfi},   {"lookup", lookup}, {NULL, NULL}};
    int code = bench_main(argc, argv, workloads);
    dwk_context_close(context);
    return code;
}
