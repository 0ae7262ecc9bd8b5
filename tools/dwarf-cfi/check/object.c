/* Checking the object that the source was assembled into, for what macros hide and for the code. */
#include <dwarf/highlevel/frames.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/verify_code.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "checker.h"

enum {
    MAX_LEFT_OUT_SHOWN = 10
};

typedef struct object_check {
    checker *checker;
    const dwk_context *context;
    char *real_source;  /* the checked file's real path, or NULL */
    symbol_table seen;  /* since `.eh_frame` and `.debug_frame` may both draw a finding */
    tool_text left_out; /* lines of the summary, on code that was not followed */
    size_t left_out_count;
} object_check;

static dwk_context *open_context(const char *path, const char *name)
{
    dwk_context_options options = {.struct_size = sizeof options,
                                   .flags = DWK_CONTEXT_NO_COMPANIONS};
    dwk_context *context;
    dwk_error error;
    if (dwk_context_open(path, &options, &context, &error) == DWK_OK)
        return context;
    tool_report("error", &(dwk_error){.status = error.status,
                                      .what = "cannot read the compiler's object",
                                      .file = name,
                                      .detail = error.what});
    return NULL;
}

bool learn_target(command_line *command, const char *path)
{
    dwk_context *context = open_context(path, command->compiler);
    if (!context)
        return false;
    const dwk_object_info *info = dwk_object_get_info(dwk_context_object(context));
    dwk_cfi_params *params = &command->params;
    bool agrees = !command->arch_name || params->arch == info->arch;
    if (!agrees)
        tool_report("error", &(dwk_error){.status = DWK_E_ARGUMENT,
                                          .what = "--arch is not the target of --cc",
                                          .detail = dwk_arch_name(info->arch)});
    params->arch = info->arch;
    params->big_endian = info->big_endian;
    params->address_size = info->address_size;
    command->platform = info->format == DWK_OBJECT_FORMAT_MACHO ? PLATFORM_APPLE : PLATFORM_OTHER;

    dwk_frame_record record;
    dwk_frames_iter eh = dwk_frames_begin(context, DWK_SECTION_EH_FRAME);
    dwk_frames_iter debug = dwk_frames_begin(context, DWK_SECTION_FRAME);
    if ((dwk_frames_next(&eh, &record, NULL) == DWK_OK ||
         dwk_frames_next(&debug, &record, NULL) == DWK_OK) &&
        record.cie) {
        params->code_alignment = record.cie->params.code_alignment;
        params->data_alignment = record.cie->params.data_alignment;
    }
    dwk_context_close(context);
    return agrees;
}

/* The debug information that -g added is the assembler's own. */
static bool is_about_frames(const dwk_finding *finding)
{
    static const char *const prefixes[] = {"cfi-", "expr-", "frame-", "lsda-", "code-", "section-"};
    const char *id = finding->check->id;
    for (size_t i = 0; i < sizeof prefixes / sizeof prefixes[0] && !finding->unit; i++) {
        if (strncmp(id, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    }
    return false;
}

/* Whether the source of that procedure drew the same finding, or an error that garbles the rest. */
static bool is_repeat(const checker *c, const char *id, const dwk_source_position *at)
{
    for (size_t i = 0; i < c->reported_count; i++) {
        const reported_finding *r = &c->reported[i];
        bool is_same = strcmp(r->id, id) == 0;
        bool is_inside = r->file && at->line >= r->first_line && at->line <= r->last_line &&
                         at->file && strcmp(basename(r->file), basename(at->file)) == 0;
        /* A finding in a CIE has no line. */
        if (at->line == 0 ? is_same : is_inside && (is_same || r->is_error))
            return true;
    }
    return false;
}

static bool is_first(object_check *o, const dwk_finding *finding)
{
    char *key =
        tool_format("%s %" PRIx64 " %s", finding->check->id, finding->address, finding->message);
    bool first = symbols_add_new(&o->seen, key);
    free(key);
    return first;
}

/* The checked file goes by the name that it was given. */
static const char *shown_name(const object_check *o, const char *file)
{
    char *real = file && o->real_source ? realpath(file, NULL) : NULL;
    bool is_input = !file || (real && strcmp(real, o->real_source) == 0) ||
                    strcmp(basename(file), "<stdin>") == 0;
    free(real);
    return is_input ? o->checker->input.name : file;
}

static void take_note(object_check *o, const dwk_finding *finding)
{
    const char *id = finding->check->id;
    if ((strcmp(id, "code-left-out") != 0 && strcmp(id, "code-partly-checked") != 0) ||
        o->left_out_count++ >= MAX_LEFT_OUT_SHOWN)
        return;
    FILE *stream = o->left_out.stream;
    dwk_text_print(o->checker->input.name, tool_sink(stream));
    fputs(": not checked: ", stream);
    dwk_text_print(finding->message, tool_sink(stream));
    fputc('\n', stream);
}

static bool take_finding(void *user, const dwk_finding *finding)
{
    object_check *o = user;
    const dwk_check *check = finding->check;
    dwk_finding_place where;
    if (!is_about_frames(finding) || !is_first(o, finding))
        return true;
    if (check->severity == DWK_SEVERITY_NOTE) {
        take_note(o, finding);
        return true;
    }
    if (dwk_finding_locate(o->context, finding, &where, NULL) != DWK_OK)
        tool_exit_out_of_memory();
    if (!is_repeat(o->checker, check->id, &where.source))
        checker_report_line(o->checker, shown_name(o, where.source.file), where.source.line,
                            where.function, check->severity, check->id, finding->message);
    return true;
}

/* Returns what is to be said of it, to be freed. */
static char *check_code(const object_check *o, const dwk_verify_options *verify, dwk_status *status,
                        dwk_error *error)
{
#ifdef WITHOUT_VERIFY_CODE
    (void)o, (void)verify, (void)status, (void)error;
    return tool_format("not checked: the code, as this build has no disassembler");
#else
    dwk_verify_code_options options = {.struct_size = sizeof options, .verify = verify};
    dwk_verify_code_summary summary = {0};
    dwk_status outcome = dwk_verify_code(o->context, &options, &summary, error);
    if (outcome == DWK_E_UNSUPPORTED)
        return tool_format("not checked: the code, whose instruction set is not decoded");
    *status = outcome;
    return tool_format("%" PRIu64 " of %" PRIu64 " instructions were compared with their rows",
                       summary.checked, summary.instructions);
#endif
}

static void summarize(const object_check *o, const dwk_verify_summary *summary, const char *code)
{
    const checker *c = o->checker;
    checker_begin_line(c);
    if (summary->fdes == 0)
        fputs("nothing to check in the object: it has no FDE\n", stderr);
    else
        fprintf(stderr, "checked %" PRIu64 " FDE%s in the object; %s\n", summary->fdes,
                summary->fdes == 1 ? "" : "s", code);
    fputs(o->left_out.chars, stderr);
    if (o->left_out_count > MAX_LEFT_OUT_SHOWN) {
        checker_begin_line(c);
        fprintf(stderr, "not checked: %zu more, which dwarf-verify --code --notes lists\n",
                o->left_out_count - MAX_LEFT_OUT_SHOWN);
    }
    if (summary->past_limits > 0) {
        checker_begin_line(c);
        fprintf(stderr, "not checked: %" PRIu64 " past a limit\n", summary->past_limits);
    }
    if (dwk_object_get_info(dwk_context_object(o->context))->unread_unwind != 0) {
        checker_begin_line(c);
        fputs("not checked: the object's unwind tables that are not DWARF\n", stderr);
    }
}

int check_object(checker *c, const char *path, const char *source_path)
{
    dwk_context *context = open_context(path, c->input.name);
    if (!context)
        return TOOL_CANNOT_RUN;
    object_check o = {.checker = c, .context = context, .real_source = realpath(source_path, NULL)};
    tool_text_begin(&o.left_out);
    dwk_verify_options options = {.struct_size = sizeof options,
                                  .flags = DWK_VERIFY_NOTES,
                                  .report = take_finding,
                                  .user = &o};
    dwk_verify_summary summary;
    dwk_error error;
    dwk_status status = dwk_verify(context, &options, &summary, &error);
    char *code = status == DWK_OK ? check_code(&o, &options, &status, &error) : NULL;
    tool_text_end(&o.left_out);
    checker_summarize(c);
    if (status == DWK_OK)
        summarize(&o, &summary, code);
    else
        tool_report("error", &error);
    free(code);
    free(o.left_out.chars);
    free(o.real_source);
    symbols_free(&o.seen);
    dwk_context_close(context);
    return status == DWK_OK ? TOOL_SUCCESS : TOOL_CANNOT_RUN;
}
