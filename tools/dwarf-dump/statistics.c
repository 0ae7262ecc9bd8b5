/* --statistics: the library's totals, under the keys of LLVM's JSON. */
#include "request.h"

#include "common/tool.h"

#include <dwarf/highlevel/statistics.h>

#include <stdlib.h>

enum {
    FORMAT_VERSION = 9
};

/* Takes a key from json_sprintf. Once something cannot be added, `*object` is NULL. */
static void add(json_t **object, json_t *key, json_t *value)
{
    if (json_object_set_new(*object, json_string_value(key), value) != 0) {
        json_decref(*object);
        *object = NULL;
    }
    json_decref(key);
}

/* Jansson's integers are signed, so a sum overflows at half of what LLVM's can hold. */
static json_t *number(uint64_t value)
{
    return value > INT64_MAX ? json_string("overflowed") : json_integer((json_int_t)value);
}

#define ADD(object, value, ...) add(object, json_sprintf(__VA_ARGS__), number(value))

static void add_scope_bytes(json_t **object, const char *name, const dwk_variable_totals *totals,
                            const uint64_t *in_any_scope)
{
    ADD(object, totals->scope_bytes, "sum_all_%s(#bytes in parent scope)", name);
    if (in_any_scope)
        ADD(object, *in_any_scope, "sum_all_%s(#bytes in any scope covered by DW_AT_location)",
            name);
    ADD(object, totals->covered_bytes,
        "sum_all_%s(#bytes in parent scope covered by DW_AT_location)", name);
    ADD(object, totals->entry_value_bytes,
        "sum_all_%s(#bytes in parent scope covered by DW_OP_entry_value)", name);
}

static void add_counts(json_t **object, const char *name, const dwk_variable_totals *totals)
{
    ADD(object, totals->count, "#%s", name);
    ADD(object, totals->with_source_position, "#%s with source location", name);
    ADD(object, totals->with_type, "#%s with type", name);
    ADD(object, totals->with_location, "#%s with binary location", name);
}

static void add_coverage(json_t **object, const char *name, const dwk_variable_totals *totals)
{
    static const char *const classes[DWK_COVERAGE_CLASSES] = {
        "0%",        "(0%,10%)",  "[10%,20%)", "[20%,30%)", "[30%,40%)",  "[40%,50%)",
        "[50%,60%)", "[60%,70%)", "[70%,80%)", "[80%,90%)", "[90%,100%)", "100%"};
    uint64_t count = 0;
    for (size_t i = 0; i < DWK_COVERAGE_CLASSES; i++)
        count += totals->by_coverage[i];
    ADD(object, count, "#%s processed by location statistics", name);
    for (int is_plain = 0; is_plain < 2; is_plain++)
        for (size_t i = 0; i < DWK_COVERAGE_CLASSES; i++)
            ADD(object, (is_plain ? totals->by_plain_coverage : totals->by_coverage)[i],
                "#%s%s with %s of parent scope covered by DW_AT_location", name,
                is_plain ? " - entry values" : "", classes[i]);
}

static void add_dies(json_t **object, const dwk_statistics *totals)
{
    ADD(object, totals->functions, "#functions");
    ADD(object, totals->functions_with_source_position, "#functions with location");
    ADD(object, totals->out_of_line_copies, "#out-of-line functions");
    ADD(object, totals->inlined_copies, "#inlined functions");
    ADD(object, totals->inlined_copies_with_origin, "#inlined functions with abstract origins");
    ADD(object, totals->source_variables, "#unique source variables");
    ADD(object, totals->expected_variables, "#source variables");
    ADD(object, totals->located_variables, "#source variables with location");
    ADD(object, totals->call_positions, "#call site entries");
    ADD(object, totals->call_sites, "#call site DIEs");
    ADD(object, totals->call_site_parameters, "#call site parameter DIEs");
    add_scope_bytes(object, "variables", &totals->all, &totals->location_bytes);
    add_scope_bytes(object, "params", &totals->parameters, NULL);
    add_scope_bytes(object, "local_vars", &totals->variables, NULL);
    ADD(object, totals->function_bytes, "#bytes within functions");
    ADD(object, totals->inlined_bytes, "#bytes within inlined functions");
    add_counts(object, "params", &totals->parameters);
    add_counts(object, "local vars", &totals->variables);
}

static void add_lines(json_t **object, const dwk_statistics *totals)
{
    ADD(object, totals->line_bytes, "#bytes with line information");
    ADD(object, totals->line_zero_bytes, "#bytes with line-0 locations");
    ADD(object, totals->line_rows, "#line entries");
    ADD(object, totals->statement_rows, "#line entries (is_stmt)");
    ADD(object, totals->lines, "#line entries (unique)");
    ADD(object, totals->nonzero_lines, "#line entries (unique non-0)");
}

void print_statistics(dump_request *request, const dwk_context *context, const dwk_object *file)
{
    dwk_statistics_options options = {sizeof options, report_problem, request};
    dwk_statistics totals;
    dwk_error error;
    if (!check(request, dwk_statistics_collect(context, &options, &totals, &error), &error))
        return;
    const dwk_object_info *info = dwk_object_get_info(file);
    char *name = printable(info->name);
    json_t *sizes = section_sizes(file), *size;
    json_t *object =
        json_pack("{sissss}", "version", FORMAT_VERSION, "file", name, "format", info->format_name);
    add_dies(&object, &totals);
    const char *section;
    json_object_foreach (sizes, section, size)
        add(&object, json_sprintf("#bytes in %s", section), json_incref(size));
    add_coverage(&object, "variables", &totals.all);
    add_coverage(&object, "params", &totals.parameters);
    add_coverage(&object, "local vars", &totals.variables);
    add_lines(&object, &totals);
    if (!object || !sizes)
        report_no_memory(request);
    else if (json_dumpf(object, request->output, JSON_INDENT(2)) == 0)
        fputc('\n', request->output);
    json_decref(object);
    json_decref(sizes);
    free(name);
}
