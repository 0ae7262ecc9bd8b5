/* Goes through the units, and holds what the counters of DIEs and of lines share. */
#include "dump/statistics/census.h"

#include "query/types/types_internal.h"

enum {
    SPLIT_COPY_COST = 16, /* for each byte of a split unit that several skeletons lead to */
};

void dwki_census_report(dwki_census *census, const dwk_error *error)
{
    if (!census->unit_had_problem && census->options.skipped)
        census->options.skipped(census->options.user, error);
    census->unit_had_problem = true;
}

static void count_unit(dwki_census *census, const dwk_unit *unit)
{
    uint8_t type = dwk_unit_get_info(unit)->type;
    if (type == DWK_UT_type || type == DWK_UT_split_type)
        return;
    const dwk_unit *full;
    dwk_error error;
    if (!dwki_census_check(census, dwk_unit_split(unit, &full, &error), &error))
        full = unit;
    if (dwki_is_copy_of_unit(full))
        dwki_census_charge(census, SPLIT_COPY_COST * dwk_unit_get_info(full)->length);
    dwki_census_count_dies(census, full);
    dwki_census_count_lines(census, unit);
}

static void add_up_functions(const dwki_census *census)
{
    dwk_statistics *totals = census->totals;
    totals->functions = census->functions.count;
    totals->source_variables = census->variable_keys.count;
    for (size_t i = 0; i < census->functions.count; i++) {
        const dwki_function_tally *function = &census->functions.items[i];
        totals->functions_with_source_position += function->has_source_position;
        dwki_tally(&totals->expected_variables, function->copies * function->variables);
    }
}

dwk_status dwk_statistics_collect(const dwk_context *context, const dwk_statistics_options *options,
                                  dwk_statistics *statistics, dwk_error *error)
{
    DWKI_TRY(dwki_options_check(options, error));
    *statistics = (dwk_statistics){0};
    dwki_memory_watch watch = dwki_context_watch(context);
    dwki_census census = {.totals = statistics,
                          .memory = dwki_context_memory(context),
                          .work = dwki_output_limit_begin(context, 0, (dwk_sink){0})};
    dwki_options_copy(&census.options, sizeof census.options, options);
    const dwk_unit *unit;
    dwk_error problem;
    dwk_status status;
    dwk_unit_iter units = dwk_unit_begin(context);
    while (!census.work.was_reached && !dwki_watch_saw_refusal(watch) &&
           (status = dwk_unit_next(&units, &unit, &problem)) != DWK_END) {
        census.unit_had_problem = false;
        if (dwki_census_check(&census, status, &problem))
            count_unit(&census, unit);
    }
    add_up_functions(&census);
    dwki_release(census.memory, census.function_keys.slots);
    dwki_release(census.memory, census.functions.items);
    dwki_release(census.memory, census.variable_keys.slots);
    dwki_release(census.memory, census.line_keys.slots);
    if (!census.work.was_reached)
        return dwki_watch_end(watch, DWK_OK, error);
    problem = dwki_output_limit_error(&census.work);
    problem.what = "past the limit on the names and lists that statistics read again and again";
    return dwki_fail_again(error, &problem);
}
