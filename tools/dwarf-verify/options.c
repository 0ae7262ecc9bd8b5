#include "options.h"

#include "common/inputs.h"
#include "common/text.h"
#include "common/workers.h"

#include <argp.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_SHOWN 3
#define BLANKS " \t\r\n"

enum {
    OPTION_FORMAT = 256,
    OPTION_SHOW,
    OPTION_NOTES,
    OPTION_DISABLE,
    OPTION_WERROR,
    OPTION_CODE,
    OPTION_LIST_CHECKS,
    OPTION_EXPLAIN,
    OPTION_ARCH,
    OPTION_BASELINE,
    OPTION_IGNORE,
    OPTION_ERROR,
    OPTION_REQUIRE,
};

static const struct argp_option option_table[] = {
    {NULL, 0, NULL, 0, "What to check:", 1},
    {"code", OPTION_CODE, NULL, 0,
     "Also check unwind tables and debug information against the machine code", 0},
    {"disable", OPTION_DISABLE, "ID[,ID...]", 0, "Leave out these checks", 0},
    {"notes", OPTION_NOTES, NULL, 0, "Also report known habits of toolchains", 0},
    {"arch", OPTION_ARCH, "NAME", 0, "Check only this slice of a universal Mach-O file", 0},
    {"jobs", 'j', "N", 0, "Work on N threads (default: one for each processor)", 0},
    {NULL, 0, NULL, 0, "What fails the run:", 2},
    {"werror", OPTION_WERROR, NULL, 0, "Treat warnings as errors", 0},
    {"error", OPTION_ERROR, "ID[,ID...]", 0, "Treat these checks' findings as errors", 0},
    {"ignore", OPTION_IGNORE, "ID:FIELD=GLOB", 0,
     "Silence a check where its function, file, source or producer matches", 0},
    {"baseline", OPTION_BASELINE, "FILE", 0,
     "Show and count only findings that FILE, the output of --format=json, lacks", 0},
    {"require", OPTION_REQUIRE, "WHAT", 0,
     "Fail unless debug-info, frames or code:PERCENT was checked in each file", 0},
    {NULL, 0, NULL, 0, "Output:", 3},
    {"format", OPTION_FORMAT, "FORMAT", 0, "text (the default), json or sarif", 0},
    {"show", OPTION_SHOW, "N", 0, "In text, show N findings of each check, or all (default: 3)", 0},
    {"quiet", 'q', NULL, 0, "Print no findings; the exit status tells", 0},
    {NULL, 0, NULL, 0, "About the checks:", 4},
    {"list-checks", OPTION_LIST_CHECKS, NULL, 0, "List every check", 0},
    {"explain", OPTION_EXPLAIN, "ID", 0, "Explain one check", 0},
    {0},
};

static void add_word(word_list *list, const char *word)
{
    list->items = tool_must_have(reallocarray(list->items, list->count + 1, sizeof *list->items));
    list->items[list->count++] = word;
}

/* Takes ids in any case, with commas or white space between them. */
static void add_checks(struct argp_state *state, word_list *list, char *ids)
{
    for (char *c = ids; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    size_t before = list->count;
    for (const char *id; (id = strsep(&ids, "," BLANKS));) {
        const dwk_check *check = dwk_check_find(id);
        if (check)
            add_word(list, check->id);
        else if (*id)
            argp_error(state, "no check is named '%s'; --list-checks names them all", id);
    }
    if (list->count == before)
        argp_error(state, "the id of a check is needed; --list-checks names them all");
}

static bool has_word(const word_list *list, const char *word)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i], word) == 0)
            return true;
    }
    return false;
}

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return text;
}

static void add_ignore_rules(struct argp_state *state, command_options *options, char *text)
{
    char *ids = strsep(&text, ":");
    char *field = strsep(&text, "=");
    const char *glob = text ? trim(text) : "";
    field_matcher *matches = field ? ignore_field(trim(field)) : NULL;
    if (!matches || !*glob)
        argp_error(state, "--ignore takes ID:FIELD=GLOB, where FIELD is function, file, source or "
                          "producer; --disable leaves a check out everywhere");
    word_list checks = {0};
    add_checks(state, &checks, ids);
    for (size_t i = 0; i < checks.count; i++) {
        options->ignored = tool_must_have(
            reallocarray(options->ignored, options->ignored_count + 1, sizeof *options->ignored));
        options->ignored[options->ignored_count++] =
            (ignore_rule){dwk_check_find(checks.items[i]), matches, glob};
    }
    free(checks.items);
}

static void add_requirements(struct argp_state *state, requirements *required, char *words)
{
    for (char *word; (word = strsep(&words, ","));) {
        if (!requirements_add(required, trim(word)))
            argp_error(state, "--require takes debug-info, frames or code:PERCENT, not '%s'", word);
    }
}

/* A check that is to fail the run has to be run. */
static void enable_promoted(struct argp_state *state, command_options *options)
{
    bool needs_notes = false;
    for (size_t i = 0; i < options->promoted.count; i++) {
        const dwk_check *check = dwk_check_find(options->promoted.items[i]);
        if (has_word(&options->disabled, check->id))
            argp_error(state, "--error and --disable both name '%s'", check->id);
        needs_notes |= check->severity == DWK_SEVERITY_NOTE;
        options->code |= strncmp(check->id, "code-", 5) == 0;
    }
    if (!needs_notes || options->notes)
        return;
    options->notes = true;
    const dwk_check *check;
    for (size_t i = 0; (check = dwk_check_by_index(i)); i++) {
        if (shown_severity(options, check) == DWK_SEVERITY_NOTE)
            add_word(&options->disabled, check->id);
    }
}

dwk_severity shown_severity(const command_options *options, const dwk_check *check)
{
    bool promoted = (options->werror && check->severity == DWK_SEVERITY_WARNING) ||
                    has_word(&options->promoted, check->id);
    return promoted ? DWK_SEVERITY_ERROR : check->severity;
}

static uint32_t parse_count(struct argp_state *state, const char *option, const char *text)
{
    char *end;
    errno = 0;
    long long count = strtoll(text, &end, 10);
    if (errno != 0 || end == text || end[strspn(end, BLANKS)] || count < 1 || count > INT32_MAX)
        argp_error(state, "%s takes a positive number, not '%s'", option, text);
    return (uint32_t)count;
}

static const output_format *parse_format(struct argp_state *state, const char *name)
{
    if (strcasecmp(name, "json") == 0)
        return &json_format;
    if (strcasecmp(name, "sarif") == 0)
        return &sarif_format;
    if (strcasecmp(name, "text") != 0)
        argp_error(state, "--format takes text, json or sarif, not '%s'", name);
    return &text_format;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    command_options *options = state->input;
    switch (key) {
    case 'j': options->jobs = parse_count(state, "--jobs", argument); break;
    case 'q': options->quiet = true; break;
    case OPTION_FORMAT: options->format = parse_format(state, argument); break;
    case OPTION_NOTES: options->notes = true; break;
    case OPTION_CODE: options->code = true; break;
    case OPTION_WERROR: options->werror = true; break;
    case OPTION_ERROR: add_checks(state, &options->promoted, argument); break;
    case OPTION_IGNORE: add_ignore_rules(state, options, argument); break;
    case OPTION_BASELINE: add_word(&options->baselines, argument); break;
    case OPTION_REQUIRE: add_requirements(state, &options->required, argument); break;
    case OPTION_LIST_CHECKS: options->list_checks = true; break;
    case OPTION_DISABLE: add_checks(state, &options->disabled, argument); break;
    case OPTION_EXPLAIN: add_checks(state, &options->explained, argument); break;
    case OPTION_ARCH: add_word(&options->archs, argument); break;
    case ARGP_KEY_ARG: add_word(&options->paths, argument); break;
    case OPTION_SHOW:
        options->shown_per_check =
            strcasecmp(argument, "all") == 0 ? UINT64_MAX : parse_count(state, "--show", argument);
        break;
    case ARGP_KEY_END: {
        bool describes = options->list_checks || options->explained.count > 0;
        if (describes && options->paths.count > 0)
            argp_error(state, "--list-checks and --explain take no file");
        if (!describes && options->paths.count == 0)
            argp_error(state, "name a file or a directory");
        options->code |= options->required.code;
        enable_promoted(state, options);
        break;
    }
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

void parse_options(int argc, char **argv, command_options *options)
{
    static const struct argp parser = {
        .options = option_table,
        .parser = parse_option,
        .children = tool_input_parsers,
        .args_doc = "FILE|DIR...",
        .doc = "Check the DWARF debug and unwind information of object files and their companions."
               "\vThe exit status is 0 with no errors, 1 with at least one or if --require is not "
               "met, "
               "and 2 if a file could not be read or the usage is wrong."};
    *options = (command_options){
        .format = &text_format, .shown_per_check = DEFAULT_SHOWN, .jobs = tool_processor_count()};
    /* Bad usage never returns. */
    if (argp_parse(&parser, argc, argv, 0, NULL, options) != 0)
        tool_exit_out_of_memory();
}

void release_options(command_options *options)
{
    free(options->paths.items);
    free(options->disabled.items);
    free(options->explained.items);
    free(options->promoted.items);
    free(options->baselines.items);
    free(options->ignored);
    free(options->archs.items);
}
