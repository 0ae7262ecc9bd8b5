#include "options.h"

#include "common/inputs.h"
#include "common/option_files.h"
#include "common/sorted_work.h"
#include "common/text.h"
#include "symbolizer.h"

#include <ctype.h>
#include <errno.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEY_FUNCTIONS = 256,
    KEY_DEMANGLE,
    KEY_JOBS,
    KEY_LLVM_ONLY, /* GNU addr2line has nothing like those that follow */
    KEY_ADJUST_VMA,
    KEY_BUILD_ID,
    KEY_CACHE_SIZE,
    KEY_CONTEXT_LINES,
    KEY_DEFAULT_ARCH,
    KEY_DSYM_HINT,
    KEY_DWP,
    KEY_FALLBACK_PATH,
    KEY_IGNORED,
    KEY_INLINING,
    KEY_NO_DEMANGLE,
    KEY_NO_INLINES,
    KEY_NO_UNTAG,
    KEY_PRINT_ADDRESS,
    KEY_RELATIVE_ADDRESS,
    KEY_RELATIVE_NAMES,
    KEY_SKIP_LINE_ZERO,
    KEY_STYLE,
    KEY_UNTAG,
    KEY_VERBOSE,
};

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "What to read:", 1},
    {"obj", 'e', "FILE", 0, "Read FILE, which requests then do not name", 0},
    {"exe", 0, NULL, OPTION_ALIAS, NULL, 0},
    {"build-id", KEY_BUILD_ID, "HEX", 0, "Read the debug file that has this build id", 0},
    {"default-arch", KEY_DEFAULT_ARCH, "NAME", 0, "Read this slice of universal files", 0},
    {"dwp", KEY_DWP, "FILE", 0, "Use this .dwp file where there is no other", 0},
    {"dsym-hint", KEY_DSYM_HINT, "BUNDLE", 0, "Also try this .dSYM bundle", 0},
    {"fallback-debug-path", KEY_FALLBACK_PATH, "DIR", 0, "As --debug-file-directory", 0},
    {"adjust-vma", KEY_ADJUST_VMA, "OFFSET", 0, "Subtract OFFSET from each address", 0},
    {"relative-address", KEY_RELATIVE_ADDRESS, NULL, 0, "Count from a PE file's image base", 0},
    {"no-untag-addresses", KEY_NO_UNTAG, NULL, 0, "Keep the top byte of symbols' addresses", 0},
    {"untag-addresses", KEY_UNTAG, NULL, OPTION_HIDDEN, NULL, 0},
    {"cache-size", KEY_CACHE_SIZE, "BYTES", 0, "Close modules past this size (default: 2 GiB)", 0},
    {"jobs", KEY_JOBS, "N", 0, "Use up to N threads (default: one for each processor)", 0},
    {NULL, 0, NULL, 0, "What to print:", 2},
    {"output-style", KEY_STYLE, "STYLE", 0, "LLVM, GNU or JSON", 0},
    {"addresses", 'a', NULL, 0, "Print each address before its answer", 0},
    {"print-address", KEY_PRINT_ADDRESS, NULL, 0, "As --addresses", 0},
    {NULL, 'f', NULL, 0, "Print function names", 0},
    {"functions", KEY_FUNCTIONS, "KIND", OPTION_ARG_OPTIONAL, "Names: linkage, short or none", 0},
    {"inlines", 'i', NULL, 0, "Also print the callers of inlined code", 0},
    {"no-inlines", KEY_NO_INLINES, NULL, 0, "Print one frame for each address", 0},
    {"inlining", KEY_INLINING, "BOOL", OPTION_ARG_OPTIONAL,
     "As --inlines, or if false --no-inlines", 0},
    {NULL, 'C', NULL, 0, "Demangle names", 0},
    {"demangle", KEY_DEMANGLE, "BOOL", OPTION_ARG_OPTIONAL, "As -C, or if false --no-demangle", 0},
    {"no-demangle", KEY_NO_DEMANGLE, NULL, 0, "Print names as they are stored", 0},
    {"basenames", 's', NULL, 0, "Print file names without their directories", 0},
    {"relativenames", KEY_RELATIVE_NAMES, NULL, 0, "Leave out the compilation directory", 0},
    {"pretty-print", 'p', NULL, 0, "Print each frame on one line, or indent JSON", 0},
    {"verbose", KEY_VERBOSE, NULL, 0, "Also print where each function starts", 0},
    {"print-source-context-lines", KEY_CONTEXT_LINES, "N", 0, "Print N lines of source", 0},
    {"skip-line-zero", KEY_SKIP_LINE_ZERO, NULL, 0, "For line 0, give the line before it", 0},
    {"no-debuginfod", KEY_IGNORED, NULL, OPTION_HIDDEN, NULL, 0},
    {"disable-gsym", KEY_IGNORED, NULL, OPTION_HIDDEN, NULL, 0},
    {"dia", KEY_IGNORED, NULL, OPTION_HIDDEN, NULL, 0},
    {"color", KEY_IGNORED, "WHEN", OPTION_HIDDEN | OPTION_ARG_OPTIONAL, NULL, 0},
    {NULL, 'h', NULL, OPTION_HIDDEN, NULL, 0},
    {NULL, 'v', NULL, OPTION_HIDDEN, NULL, 0},
    {0},
};

bool symbolizer_owns_option(const char *word)
{
    if (strncmp(word, "--", 2) != 0)
        return false;
    size_t size = strcspn(word += 2, "=");
    for (const struct argp_option *option = options; option->key || option->name || option->doc;
         option++) {
        bool is_own = option->key > KEY_LLVM_ONLY || (option->key == KEY_FUNCTIONS && word[size]);
        if (is_own && strlen(option->name) == size && strncmp(option->name, word, size) == 0)
            return true;
    }
    return false;
}

bool symbolizer_parse_number(const char *word, int base, uint64_t *number)
{
    if (base == 0 && word[0] == '0' && word[1] && strchr("bBo", word[1])) {
        base = word[1] == 'o' ? 8 : 2;
        word += 2;
    }
    char *end;
    errno = 0;
    *number = strtoull(word, &end, base);
    return isxdigit((unsigned char)*word) && *end == '\0' && errno == 0;
}

static bool is_build_id(const char *word)
{
    return *word && word[strspn(word, "0123456789abcdefABCDEF")] == '\0';
}

static uint64_t parse_number(const struct argp_state *state, const char *word)
{
    uint64_t number;
    if (!symbolizer_parse_number(word, 0, &number))
        argp_error(state, "'%s' is not a number", word);
    return number;
}

/* The index of `word` among three choices, or of `absent` if it is NULL. */
static unsigned parse_choice(const struct argp_state *state, const char *word, unsigned absent,
                             const char *const choices[3])
{
    for (unsigned i = 0; word && i < 3 && choices[i]; i++) {
        if (strcasecmp(word, choices[i]) == 0)
            return i;
    }
    if (word)
        argp_error(state, "'%s' is not %s%s%s or %s", word, choices[0], choices[2] ? ", " : "",
                   choices[2] ? choices[1] : "", choices[choices[2] ? 2 : 1]);
    return absent;
}

static bool parse_bool(const struct argp_state *state, const char *word)
{
    return parse_choice(state, word, 1, (const char *const[3]){"false", "true"}) == 1;
}

static void print_version(FILE *stream, struct argp_state *state)
{
    (void)state;
    fprintf(stream, "%s\ndwarfkit %s, with the options and output of LLVM version 22\n",
            program_invocation_short_name, dwk_version());
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    static const char *const styles[] = {"LLVM", "GNU", "JSON"};
    static const char *const names[] = {"none", "short", "linkage"};
    symbolizer_options *chosen = state->input;
    switch (key) {
    case 'e': chosen->object = argument + (argument[0] == '='); break;
    case 'a':
    case KEY_PRINT_ADDRESS: chosen->addresses = true; break;
    case 'f':
    case KEY_FUNCTIONS: chosen->names = parse_choice(state, argument, NAMES_LINKAGE, names); break;
    case 'i':
    case KEY_INLINING: chosen->inlines = parse_bool(state, argument); break;
    case KEY_NO_INLINES: chosen->inlines = false; break;
    case 'C':
    case KEY_DEMANGLE: chosen->demangle = parse_bool(state, argument); break;
    case KEY_NO_DEMANGLE: chosen->demangle = false; break;
    case 's': chosen->paths = PATHS_BASE; break;
    case KEY_RELATIVE_NAMES: chosen->paths = PATHS_RELATIVE; break;
    case 'p': chosen->pretty = true; break;
    case 'h': argp_state_help(state, stdout, ARGP_HELP_STD_HELP); break;
    case 'v': tool_exit_with_version();
    case KEY_STYLE: chosen->style = parse_choice(state, argument, STYLE_LLVM, styles); break;
    case KEY_VERBOSE: chosen->verbose = true; break;
    case KEY_SKIP_LINE_ZERO: chosen->skip_line_zero = true; break;
    case KEY_RELATIVE_ADDRESS: chosen->relative_address = true; break;
    case KEY_UNTAG:
    case KEY_NO_UNTAG: chosen->untag = key == KEY_UNTAG; break;
    case KEY_ADJUST_VMA: chosen->adjust_vma = parse_number(state, argument); break;
    case KEY_CONTEXT_LINES: chosen->context_lines = parse_number(state, argument); break;
    case KEY_CACHE_SIZE: chosen->cache_size = parse_number(state, argument); break;
    case KEY_DEFAULT_ARCH: chosen->default_arch = argument; break;
    case KEY_DWP: chosen->package = argument; break;
    case KEY_IGNORED: break;
    case KEY_JOBS:
        chosen->jobs = tool_parse_jobs(argument);
        if (chosen->jobs == 0)
            argp_error(state, "--jobs takes a number of at least 1");
        break;
    case KEY_BUILD_ID:
        chosen->build_id = argument;
        if (!is_build_id(argument))
            argp_error(state, "--build-id=: expected a build ID, but got '%s'", argument);
        break;
    case KEY_FALLBACK_PATH:
        if (!tool_add_debug_directory(argument))
            tool_exit_out_of_memory();
        break;
    case KEY_DSYM_HINT:
        chosen->dsym_hints = (const char **)tool_must_have(
            reallocarray((void *)chosen->dsym_hints, chosen->dsym_hint_count + 1, sizeof argument));
        chosen->dsym_hints[chosen->dsym_hint_count++] = argument;
        break;
    case ARGP_KEY_ARGS:
        chosen->requests = state->argv + state->next;
        chosen->request_count = (size_t)(state->argc - state->next);
        break;
    case ARGP_KEY_END:
        if (chosen->object && chosen->build_id)
            argp_error(state, "error: cannot specify both --build-id and --obj");
        break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

/* Spells as argp needs them the few options that LLVM takes with one dash and a value. */
static char *respell(char *word)
{
    if (strncmp(word, "-f=", 3) == 0)
        return tool_format("--functions%s", word + 2);
    bool is_long = strncmp(word, "-demangle=", 10) == 0 || strncmp(word, "-inlining=", 10) == 0;
    return is_long ? tool_format("-%s", word) : word;
}

/* The words of the environment's variable come first. All last as long as the program. */
static char **all_words(int *argc, char **argv, const char *variable)
{
    static char **given;
    static char **extra;
    static char **words;
    given = argv;
    const char *text = getenv(variable);
    extra = text && text[strspn(text, " \t")] ? buildargv(text) : NULL;
    int extra_count = countargv(extra);
    words = (char **)tool_must_have(calloc((size_t)*argc + (size_t)extra_count + 1, sizeof *words));
    for (int i = 0; i < *argc + extra_count; i++)
        words[i] = i == 0 ? given[0] : i <= extra_count ? extra[i - 1] : given[i - extra_count];
    *argc += extra_count;
    argv = words;
    tool_read_option_files(argc, &argv);
    for (int i = 1; i < *argc; i++)
        argv[i] = respell(argv[i]);
    return argv;
}

const symbolizer_options *symbolizer_parse_options(int argc, char **argv, bool as_addr2line)
{
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .children = tool_input_parsers,
        .args_doc = "[REQUEST...]",
        .doc = "Answer requests about addresses, as llvm-symbolizer does.\v"
               "A REQUEST is [CODE|DATA|FRAME] [FILE] ADDRESS. With none, each line of standard "
               "input is one. @FILE stands for the options in FILE.",
    };
    static symbolizer_options chosen;
    chosen = (symbolizer_options){.as_addr2line = as_addr2line,
                                  .style = as_addr2line ? STYLE_GNU : STYLE_LLVM,
                                  .names = as_addr2line ? NAMES_NONE : NAMES_LINKAGE,
                                  .demangle = !as_addr2line,
                                  .inlines = !as_addr2line,
                                  .untag = !as_addr2line,
                                  .cache_size = sizeof(size_t) > 4 ? 2U << 30 : 512U << 20,
                                  .jobs = tool_parse_jobs(NULL)};
    /* Under the name of one of LLVM's tools, scripts look for the version of the protocol. */
    if (strncmp(program_invocation_short_name, "llvm-", strlen("llvm-")) == 0)
        argp_program_version_hook = print_version;
    argv = all_words(&argc, argv, as_addr2line ? "LLVM_ADDR2LINE_OPTS" : "LLVM_SYMBOLIZER_OPTS");
    argp_parse(&parser, argc, argv, 0, NULL, &chosen);
    return &chosen;
}
