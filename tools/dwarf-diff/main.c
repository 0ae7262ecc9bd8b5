/* dwarf-diff: what a debugger loses or gains between two builds. */
#include "common/inputs.h"
#include "common/json.h"
#include "format.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct command {
    const char *paths[2];
    const char *arch;
    const diff_format *format;
    double max_loss;
    uint64_t top;
    diff_outcome outcome;
    uint64_t counts[DWK_DIFF_UNIT + 1][DWK_DIFF_GAINED + 1];
    bool last_is_shown;
} command;

enum {
    OPTION_FORMAT = 256,
    OPTION_MAX_LOSS,
    OPTION_TOP,
    OPTION_ARCH,
};

static const struct argp_option options[] = {
    {"format", OPTION_FORMAT, "FORMAT", 0, "text (the default) or json", 0},
    {"max-loss", OPTION_MAX_LOSS, "PERCENT", 0, "Exit with 1 if any total loses more than this", 0},
    {"top", OPTION_TOP, "N", 0, "List only the first N differences of each kind", 0},
    {"arch", OPTION_ARCH, "NAME", 0, "Compare this slice of universal files", 0},
    {0},
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    command *c = state->input;
    char *end;
    switch (key) {
    case OPTION_FORMAT:
        c->format = strcasecmp(argument, "json") == 0 ? &diff_as_json : &diff_as_text;
        if (c->format == &diff_as_text && strcasecmp(argument, "text") != 0)
            argp_error(state, "--format takes text or json, not '%s'", argument);
        break;
    case OPTION_MAX_LOSS:
        c->max_loss = strtod(argument, &end);
        if (end == argument || end[*end == '%'] != '\0' ||
            !(c->max_loss >= 0 && c->max_loss <= 100))
            argp_error(state, "--max-loss takes a number from 0 to 100, not '%s'", argument);
        break;
    case OPTION_TOP:
        c->top = strtoull(argument, &end, 10);
        if (end == argument || *end != '\0' || strchr(argument, '-'))
            argp_error(state, "--top takes a count, not '%s'", argument);
        break;
    case OPTION_ARCH: c->arch = argument; break;
    case ARGP_KEY_ARG:
        if (state->arg_num >= 2)
            return ARGP_ERR_UNKNOWN;
        c->paths[state->arg_num] = argument;
        break;
    case ARGP_KEY_END:
        if (!c->paths[1])
            argp_error(state, "give the old file and the new one");
        break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .children = tool_input_parsers,
    .args_doc = "OLD NEW",
    .doc = "List what a debugger loses or gains between two builds: functions, variables and their "
           "locations, lines, types and bytes. The worst comes first.",
};

static void take_difference(void *user, const dwk_difference *difference)
{
    command *c = user;
    if (difference->subject != DWK_DIFF_MEMBER && difference->subject != DWK_DIFF_ENUMERATOR)
        c->last_is_shown = c->counts[difference->subject][difference->effect]++ < c->top;
    c->outcome.differences++;
    c->outcome.left_out += !c->last_is_shown;
    if (c->last_is_shown)
        c->format->difference(difference);
}

static void take_problem(void *user, const dwk_error *error)
{
    command *c = user;
    c->outcome.problems++;
    tool_report("error", error);
}

static diff_measure measure_of(const char *key, const char *title, dwk_diff_total total,
                               double unit)
{
    return (diff_measure){key, title, (double)total.before / unit, (double)total.after / unit,
                          total.lost ? 100.0 * (double)total.lost / (double)total.before : 0};
}

static void summarize(diff_outcome *outcome, const dwk_diff_summary *summary)
{
    const diff_measure measures[DIFF_MEASURES] = {
        measure_of("functions", "functions", summary->functions, 1),
        measure_of("variables", "variables with a location", summary->variables, 1),
        measure_of("coverage", "coverage, in whole scopes", summary->coverage,
                   DWK_DIFF_WHOLE_SCOPE),
        measure_of("lines", "lines for breakpoints", summary->lines, 1),
        measure_of("types", "types", summary->types, 1),
        measure_of("bytes", "bytes", summary->bytes, 1),
    };
    memcpy(outcome->measures, measures, sizeof measures);
}

static bool passes_gate(const command *c)
{
    bool passes = true;
    fflush(stdout);
    for (size_t i = 0; i < DIFF_MEASURES; i++) {
        const diff_measure *row = &c->outcome.measures[i];
        if (row->loss_percent <= c->max_loss)
            continue;
        fprintf(stderr, "dwarf-diff: error: the loss of %s is %.4g%%, past --max-loss=%g\n",
                row->key, row->loss_percent, c->max_loss);
        passes = false;
    }
    return passes;
}

static int compare(command *c, const dwk_context *old, const dwk_context *new)
{
    dwk_diff_options diff_options = {sizeof diff_options, take_difference, take_problem, c};
    dwk_diff_summary summary;
    dwk_error error;
    if (dwk_diff(old, new, &diff_options, &summary, &error) != DWK_OK) {
        tool_report("error", &error);
        return TOOL_CANNOT_RUN;
    }
    c->outcome.old_name = c->paths[0];
    c->outcome.new_name = c->paths[1];
    summarize(&c->outcome, &summary);
    c->format->end(&c->outcome);
    return passes_gate(c) && c->outcome.problems == 0 ? TOOL_SUCCESS : TOOL_BAD_INPUT;
}

int main(int argc, char **argv)
{
    tool_begin("dwarf-diff");
    tool_json_begin();
    command c = {.format = &diff_as_text, .max_loss = 100, .top = UINT64_MAX};
    argp_parse(&parser, argc, argv, 0, NULL, &c);
    dwk_context_options open_options = tool_context_options();
    dwk_object *objects[2];
    dwk_context *contexts[2] = {NULL, NULL};
    for (size_t i = 0; i < 2; i++) {
        dwk_error error;
        objects[i] = tool_open_input(c.paths[i], c.arch);
        if (objects[i] &&
            dwk_context_open_object(objects[i], &open_options, &contexts[i], &error) != DWK_OK)
            tool_report("error", &error);
    }
    int code = contexts[0] && contexts[1] ? compare(&c, contexts[0], contexts[1]) : TOOL_CANNOT_RUN;
    for (size_t i = 0; i < 2; i++) {
        dwk_context_close(contexts[i]);
        dwk_object_close(objects[i]);
    }
    return tool_finish(stdout, code);
}
