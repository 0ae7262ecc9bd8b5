/* Exercises the dumps, the statistics, the comparison and the verifiers. */
#include "exercise.h"

#include <dwarf/highlevel/diff.h>
#include <dwarf/highlevel/dump.h>
#include <dwarf/highlevel/infer_cfi.h>
#include <dwarf/highlevel/statistics.h>
#include <dwarf/highlevel/verify_code.h>

static void see_difference(void *seen, const dwk_difference *difference)
{
    see_string(seen, difference->name);
    see_string(seen, difference->owner);
    see_string(seen, difference->file);
    see_bytes(seen, (dwk_bytes){(const uint8_t *)difference->lines,
                                difference->line_count * sizeof *difference->lines});
}

void exercise_diff(const dwk_context *before, const dwk_context *after, outcome *seen)
{
    dwk_error error = {0};
    dwk_diff_options options = {sizeof options, see_difference, see_error, seen};
    dwk_diff_summary summary;
    see_status(seen, dwk_diff(before, after, &options, &summary, &error), &error);
}

void exercise_dump(const dwk_context *context, outcome *seen)
{
    dwk_error error = {0};
    dwk_dump_options options = {sizeof options, .report = see_error, .user = seen};
    for (int pass = 0; pass < 2; pass++, options.flags = DWK_DUMP_VERBOSE | DWK_DUMP_SPLIT_UNITS) {
        for (dwk_section_id id = DWK_SECTION_INFO; dwk_section_name(id); id++)
            see_status(seen, dwk_dump_section(context, id, &options, seeing_sink(seen), &error),
                       &error);
    }
    see_status(seen, dwk_dump_sources(context, &options, seeing_sink(seen), &error), &error);
    dwk_statistics_options counting = {sizeof counting, see_error, seen};
    dwk_statistics totals;
    if (see_status(seen, dwk_statistics_collect(context, &counting, &totals, &error), &error))
        see_number(seen, totals.location_bytes + totals.lines);
    exercise_diff(context, context, seen);
}

typedef struct finding_reader {
    const dwk_context *context;
    outcome *seen;
} finding_reader;

static bool see_finding(void *user, const dwk_finding *finding)
{
    const finding_reader *reader = user;
    outcome *seen = reader->seen;
    dwk_finding_place place;
    dwk_error error = {0};
    if (see_status(seen, dwk_finding_locate(reader->context, finding, &place, &error), &error)) {
        see_string(seen, place.function);
        see_string(seen, place.source.file);
        see_number(seen, place.identity);
    }
    see_string(seen, finding->check->id);
    see_string(seen, finding->message);
    see_string(seen, finding->file);
    see_string(seen, finding->section);
    return true;
}

static dwk_verify_options verify_options(finding_reader *reader)
{
    return (dwk_verify_options){sizeof(dwk_verify_options), .flags = DWK_VERIFY_NOTES,
                                .report = see_finding, .user = reader};
}

void exercise_verify(const dwk_context *context, outcome *seen)
{
    dwk_error error = {0};
    finding_reader reader = {context, seen};
    dwk_verify_options options = verify_options(&reader);
    see_status(seen, dwk_verify(context, &options, NULL, &error), &error);
}

static bool see_inferred(void *seen, const dwk_inferred_function *function)
{
    see_string(seen, function->name);
    see_string(seen, function->obstacle);
    for (size_t i = 0; i < function->directive_count; i++)
        see_string(seen, function->directives[i].text);
    return true;
}

void exercise_code(const dwk_context *context, outcome *seen)
{
    dwk_error error = {0};
    finding_reader reader = {context, seen};
    dwk_verify_options verify = verify_options(&reader);
    dwk_verify_code_options options = {sizeof options, .verify = &verify};
    see_status(seen, dwk_verify_code(context, &options, NULL, &error), &error);
    see_status(seen, dwk_infer_cfi(context, NULL, see_inferred, seen, &error), &error);
}
