/* --verify: our verifier, with LLVM's first and last lines. */
#include "request.h"

#include "common/tool.h"

#include <dwarf/highlevel/verify.h>

#include <errno.h>
#include <inttypes.h>

static void print_finding(FILE *output, const dwk_finding *finding)
{
    dwk_sink sink = tool_sink(output);
    fputs(finding->check->severity == DWK_SEVERITY_ERROR ? "error: " : "warning: ", output);
    if (finding->file) {
        dwk_text_print(finding->file, sink);
        fputs(": ", output);
    }
    if (finding->section) {
        dwk_text_print(finding->section, sink);
        fprintf(output, "+0x%" PRIx64 ": ", finding->offset);
    }
    dwk_text_print(finding->message, sink);
    fprintf(output, " [%s]\n", finding->check->id);
}

/* Adds one to the count under `key`. */
static bool count_in(json_t *counts, const char *key)
{
    json_int_t count = json_integer_value(json_object_get(counts, key));
    return json_object_set_new(counts, key, json_integer(count + 1)) == 0;
}

typedef struct verify_run {
    dump_request *request;
    json_t *errors; /* of this file, by check */
} verify_run;

static bool take_finding(void *user, const dwk_finding *finding)
{
    verify_run *run = user;
    dump_request *request = run->request;
    if (request->shows_findings && !request->quiet)
        print_finding(request->output, finding);
    const char *id = finding->check->id;
    if (finding->check->severity != DWK_SEVERITY_ERROR ||
        (count_in(run->errors, id) && count_in(request->errors_by_check, id)))
        return true;
    report_no_memory(request);
    return false;
}

static void print_verdict(const verify_run *run, bool is_sound)
{
    FILE *output = run->request->output;
    if (run->request->shows_totals && json_object_size(run->errors) > 0) {
        const char *id;
        const json_t *count;
        fputs("error: Aggregated error counts:\n", output);
        json_object_foreach (run->errors, id, count)
            fprintf(output, "error: %s occurred %lld time(s).\n", id, json_integer_value(count));
    }
    fputs(is_sound ? "No errors.\n" : "Errors detected.\n", output);
}

void verify_file(dump_request *request, const dwk_context *context, const dwk_object_info *info)
{
    if (!request->quiet) {
        fputs("Verifying ", request->output);
        print_title(request->output, info);
    }
    verify_run run = {request, json_object()};
    dwk_verify_options options = {.struct_size = sizeof options,
                                  .jobs = request->dump.jobs,
                                  .report = take_finding,
                                  .user = &run};
    dwk_verify_summary summary;
    dwk_error error;
    bool has_run = check(request, dwk_verify(context, &options, &summary, &error), &error);
    bool is_sound = has_run && summary.errors == 0;
    if (has_run && summary.sections == 0 && !request->quiet)
        tool_report("warning", &(dwk_error){.status = DWK_NOT_FOUND,
                                            .file = info->name,
                                            .what = "there is no DWARF to verify"});
    if (!request->quiet)
        print_verdict(&run, is_sound);
    request->code = tool_worse(request->code, is_sound ? TOOL_SUCCESS : TOOL_BAD_INPUT);
    json_decref(run.errors);
}

void write_verify_json(dump_request *request)
{
    json_t *categories = json_object();
    json_int_t total = 0;
    const char *id;
    json_t *count;
    bool is_whole = true;
    json_object_foreach (request->errors_by_check, id, count) {
        total += json_integer_value(count);
        is_whole &= json_object_set_new(categories, id, json_pack("{sO}", "count", count)) == 0;
    }
    json_t *report = json_pack("{sosI}", "error-categories", categories, "error-count", total);
    if (!report || !is_whole) {
        report_no_memory(request);
    } else if (json_dump_file(report, request->verify_json, JSON_COMPACT) != 0) {
        tool_report("error", &(dwk_error){.status = DWK_E_IO,
                                          .file = request->verify_json,
                                          .what = "cannot write the file",
                                          .system_error = errno});
        request->code = TOOL_CANNOT_RUN;
    }
    json_decref(report);
}
