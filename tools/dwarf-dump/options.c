#include "request.h"

#include "common/inputs.h"
#include "common/option_files.h"
#include "common/tool.h"
#include "common/workers.h"

#include <argp.h>
#include <ctype.h>
#include <errno.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

#define WITH_DWO(id) {DWK_SECTION_##id, DWK_SECTION_##id##_DWO}

const section_option section_options[MAX_SECTION_OPTIONS + 1] = {
    {"debug-abbrev", false, WITH_DWO(ABBREV)},
    {"debug-info", true, WITH_DWO(INFO)},
    {"debug-types", true, WITH_DWO(TYPES)},
    {"debug-loc", true, {DWK_SECTION_LOC}},
    {"debug-loclists", true, WITH_DWO(LOCLISTS)},
    {"debug-loc", true, {DWK_SECTION_LOC_DWO}},
    {"debug-frame", true, {DWK_SECTION_FRAME, DWK_SECTION_EH_FRAME}},
    {"debug-macro",
     false,
     {DWK_SECTION_MACRO, DWK_SECTION_MACRO_DWO, DWK_SECTION_MACINFO, DWK_SECTION_MACINFO_DWO}},
    {"debug-aranges", false, {DWK_SECTION_ARANGES}},
    {"debug-line", true, WITH_DWO(LINE)},
    {"debug-cu-index", false, {DWK_SECTION_CU_INDEX}},
    {"debug-tu-index", false, {DWK_SECTION_TU_INDEX}},
    {"debug-str", false, WITH_DWO(STR)},
    {"debug-line-str", false, {DWK_SECTION_LINE_STR}},
    {"debug-addr", false, {DWK_SECTION_ADDR}},
    {"debug-ranges", false, {DWK_SECTION_RANGES}},
    {"debug-rnglists", false, WITH_DWO(RNGLISTS)},
    {"debug-pubnames", false, {DWK_SECTION_PUBNAMES}},
    {"debug-pubtypes", false, {DWK_SECTION_PUBTYPES}},
    {"debug-gnu-pubnames", false, {DWK_SECTION_GNU_PUBNAMES}},
    {"debug-gnu-pubtypes", false, {DWK_SECTION_GNU_PUBTYPES}},
    {"debug-str-offsets", false, WITH_DWO(STR_OFFSETS)},
    {"gdb-index", false, {DWK_SECTION_GDB_INDEX}},
    {"apple-names", false, {DWK_SECTION_APPLE_NAMES}},
    {"apple-types", false, {DWK_SECTION_APPLE_TYPES}},
    {"apple-namespaces", false, {DWK_SECTION_APPLE_NAMESPACES}},
    {"apple-objc", false, {DWK_SECTION_APPLE_OBJC}},
    {"debug-names", false, {DWK_SECTION_NAMES}},
    {"debug-sup", false, {DWK_SECTION_SUP}},
    {"arm-exidx", false, {DWK_SECTION_ARM_EXIDX}},
    {"lsda", false, {DWK_SECTION_GCC_EXCEPT_TABLE}},
};

enum {
    KEY_ARCH = 256,
    KEY_COLOUR,
    KEY_DIFF,
    KEY_DWO,
    KEY_LOOKUP,
    KEY_MAX_OUTPUT,
    KEY_PARENT_DEPTH,
    KEY_SECTION_SIZES,
    KEY_SOURCES,
    KEY_SUMMARIZE_TYPES,
    KEY_ALL_APPLE,
    KEY_ERROR_DISPLAY,
    KEY_LIKE_LLVM,
    KEY_QUIET,
    KEY_STATISTICS,
    KEY_VERIFY,
    KEY_VERIFY_JSON,
    KEY_FIRST_SECTION,
};

static const struct argp_option general_options[] = {
    {NULL, 0, NULL, 0, "Searches:", 2},
    {"name", 'n', "PATTERN", 0, "Show each DIE with that name or linkage name", 0},
    {"regex", 'x', NULL, 0, "Take each PATTERN as an extended regular expression", 0},
    {"ignore-case", 'i', NULL, 0, "Let each PATTERN match in any case", 0},
    {"find", 'f', "NAME", 0, "Show the definitions of NAME, by the name index if there is one", 0},
    {"find-all-apple", KEY_ALL_APPLE, NULL, 0, "Show the DIEs of each name in Apple's tables", 0},
    {"lookup", KEY_LOOKUP, "ADDRESS", 0, "Show the unit, function, block and line at ADDRESS", 0},
    {NULL, 0, NULL, 0, "Summaries:", 3},
    {"uuid", 'u', NULL, 0, "Show the UUID of each Mach-O file", 0},
    {"show-sources", KEY_SOURCES, NULL, 0, "List the source files", 0},
    {"show-section-sizes", KEY_SECTION_SIZES, NULL, 0, "List the debug sections' sizes", 0},
    {"statistics", KEY_STATISTICS, NULL, 0, "Measure how much is described, as JSON", 0},
    {NULL, 0, NULL, 0, "Verifying:", 6},
    {"verify", KEY_VERIFY, NULL, 0, "Check the DWARF, as dwarf-verify does", 0},
    {"quiet", KEY_QUIET, NULL, 0, "With --verify, give only the exit status", 0},
    {"error-display", KEY_ERROR_DISPLAY, "HOW", 0, "Verify: quiet, summary, details or full", 0},
    {"verify-json", KEY_VERIFY_JSON, "FILE", 0, "Verify, and write the errors' counts to FILE", 0},
    {NULL, 0, NULL, 0, "Detail:", 4},
    {"verbose", 'v', NULL, 0, "Show how everything is encoded", 0},
    {"show-form", 'F', NULL, 0, "Show each attribute's form", 0},
    {"show-children", 'c', NULL, 0, "Show the children of a DIE that was asked for", 0},
    {"show-parents", 'p', NULL, 0, "Show the parents of a DIE that was asked for", 0},
    {"recurse-depth", 'r', "N", 0, "Show at most N levels of children", 0},
    {"parent-recurse-depth", KEY_PARENT_DEPTH, "N", 0, "Show at most N parents", 0},
    {"filter-child-tag", 't', "TAG", 0, "Show only children with that tag", 0},
    {"diff", KEY_DIFF, NULL, 0, "Leave out offsets and addresses", 0},
    {"dwo", KEY_DWO, NULL, 0, "After each skeleton, show its split unit", 0},
    {"summarize-types", KEY_SUMMARIZE_TYPES, NULL, 0, "Show one line for each type unit", 0},
    {NULL, 0, NULL, 0, "Input and output:", 5},
    {"arch", KEY_ARCH, "NAME", 0, "Dump only that slice of a Mach-O file", 0},
    {"output", 'o', "FILE", 0, "Write to FILE", 0},
    {"out-file", 0, NULL, OPTION_ALIAS, NULL, 0},
    {"like-llvm", KEY_LIKE_LLVM, NULL, 0, "Name registers and forgive damage as LLVM does", 0},
    {"max-output", KEY_MAX_OUTPUT, "BYTES", 0, "Change the limit on each section or search", 0},
    {"color", KEY_COLOUR, "WHEN", OPTION_ARG_OPTIONAL, "Colour always, never or auto", 0},
    {"jobs", 'j', "N", 0, "Use up to N threads (default: one for each processor)", 0},
    {"verify-num-threads", 0, NULL, OPTION_ALIAS, NULL, 0},
    {NULL, 'h', NULL, OPTION_HIDDEN, NULL, 0},
    {NULL, 0, NULL, 0, "Sections (by default, --debug-info):", 1},
    {"all", 'a', NULL, 0, "Every DWARF section", 0},
};

enum {
    GENERAL_COUNT = sizeof general_options / sizeof general_options[0],
    MAX_OPTIONS = GENERAL_COUNT + MAX_SECTION_OPTIONS + 2,
};

static void list_options(struct argp_option options[MAX_OPTIONS])
{
    memcpy(options, general_options, sizeof general_options);
    struct argp_option *next = options + GENERAL_COUNT;
    for (int i = 0; section_options[i].name; i++) {
        const section_option *section = &section_options[i];
        if (section->ids[0] == DWK_SECTION_LOC_DWO)
            continue;
        *next++ = (struct argp_option){
            .name = section->name,
            .key = KEY_FIRST_SECTION + i,
            .arg = section->takes_offset ? "OFFSET" : NULL,
            .flags = section->takes_offset ? OPTION_ARG_OPTIONAL : 0,
            .doc = section->ids[1] == DWK_SECTION_EH_FRAME  ? ".debug_frame and .eh_frame"
                   : section->ids[2] == DWK_SECTION_MACINFO ? ".debug_macro and .debug_macinfo"
                                                            : dwk_section_name(section->ids[0]),
        };
        if (section->ids[1] == DWK_SECTION_EH_FRAME)
            *next++ = (struct argp_option){.name = "eh-frame", .flags = OPTION_ALIAS};
    }
}

/* Decimal, or hex after `0x`, with any spaces around it. */
static uint64_t parse_number(struct argp_state *state, const char *text, uint64_t largest)
{
    const char *digits = text + strspn(text, " \t");
    char *end;
    errno = 0;
    uint64_t number = strtoull(digits, &end, 0);
    if (!isdigit((unsigned char)digits[0]) || end[strspn(end, " \t\r\n")] != '\0')
        argp_error(state, "'%s' is not a number: write it in decimal, or in hex after 0x", text);
    if (errno != 0 || number > largest)
        argp_error(state, "%s is too large", text);
    return number;
}

static void add_word(struct argp_state *state, word_list *list, const char *word)
{
    const char **words =
        (const char **)reallocarray((void *)list->words, list->count + 1, sizeof word);
    if (!words) {
        argp_failure(state, TOOL_CANNOT_RUN, errno, "cannot read the options");
        return;
    }
    list->words = words;
    words[list->count++] = word;
}

static void choose_section(dump_request *request, const char *name, section_choice choice)
{
    for (size_t i = 0; section_options[i].name; i++)
        if (strcmp(section_options[i].name, name) == 0)
            request->sections[i] = choice;
}

static void compile_patterns(struct argp_state *state, dump_request *request)
{
    request->patterns = calloc(request->names.count, sizeof *request->patterns);
    if (!request->patterns)
        argp_failure(state, TOOL_CANNOT_RUN, errno, "cannot read the options");
    for (size_t i = 0; i < request->names.count; i++) {
        int code = regcomp(&request->patterns[i], request->names.words[i],
                           REG_EXTENDED | REG_NOSUB | (request->ignore_case ? REG_ICASE : 0));
        if (code != 0) {
            char why[128];
            regerror(code, &request->patterns[i], why, sizeof why);
            argp_error(state, "bad regular expression '%s': %s", request->names.words[i], why);
        }
    }
}

static void finish_request(struct argp_state *state, dump_request *request)
{
    bool verbose = request->dump.flags & DWK_DUMP_VERBOSE, any_section = false;
    if (verbose && (request->dump.flags & DWK_DUMP_NO_ADDRESSES))
        argp_error(state, "--diff leaves out what --verbose adds; give only one of them");
    for (size_t i = 0; section_options[i].name; i++)
        any_section |= request->sections[i].is_chosen;
    if (!any_section && !request->uuid && verbose)
        request->all_sections = true;
    if (!any_section && !request->uuid && !request->all_sections)
        choose_section(request, "debug-info", (section_choice){.is_chosen = true});
    if (request->files.count == 0)
        add_word(state, &request->files, "a.out");
    if (request->like_llvm)
        request->dump.flags |= DWK_DUMP_LLVM_NAMES;
    if (request->use_regex && request->names.count > 0)
        compile_patterns(state, request);
}

static const char *parse_colour(struct argp_state *state, const char *when)
{
    static const char *const spellings[][3] = {
        {"always", "true", "1"}, {"never", "false", "0"}, {"auto", "auto", "auto"}};
    for (size_t i = 0; i < 9; i++)
        if (strcasecmp(when, spellings[i / 3][i % 3]) == 0)
            return spellings[i / 3][0];
    argp_error(state, "--color takes always, never or auto, not '%s'", when);
    return NULL;
}

/* A name, or the number of a Mach-O CPU type, which stands for all its variants. */
static const char *parse_arch(struct argp_state *state, const char *text)
{
    static const struct {
        uint32_t number;
        const char *name;
    } types[] = {{7, "x86"},           {0x01000007, "amd64"},   {12, "arm"},
                 {18, "ppc"},          {0x0100000c, "aarch64"}, {0x0200000c, "arm64_32"},
                 {0x01000012, "ppc64"}};
    for (size_t i = 0; isdigit((unsigned char)text[0]) && i < sizeof types / sizeof types[0]; i++)
        if (parse_number(state, text, UINT32_MAX) == types[i].number)
            return types[i].name;
    return text;
}

/* With or without `DW_TAG_`, in any case. */
static uint32_t parse_tag(struct argp_state *state, const char *text)
{
    const size_t prefix_size = strlen("DW_TAG_");
    for (uint32_t tag = 1; tag <= UINT16_MAX; tag++) {
        const char *name = dwk_constant_name(DWK_FAMILY_TAG, tag);
        if (name && (strcasecmp(text, name) == 0 || strcasecmp(text, name + prefix_size) == 0))
            return tag;
    }
    argp_error(state, "'%s' is not a tag, such as DW_TAG_variable", text);
    return 0;
}

static void add_child_tags(struct argp_state *state, dump_request *request, char *list)
{
    static const char separators[] = ", \t\r\n";
    char *rest;
    for (char *text = strtok_r(list, separators, &rest); text;
         text = strtok_r(NULL, separators, &rest)) {
        size_t count = ++request->dump.child_tag_count;
        request->child_tags = xrealloc(request->child_tags, count * sizeof *request->child_tags);
        request->child_tags[count - 1] = parse_tag(state, text);
        request->dump.child_tags = request->child_tags;
    }
}

static void parse_error_display(struct argp_state *state, dump_request *request, const char *how)
{
    bool is_full = strcasecmp(how, "full") == 0;
    request->verify = true;
    request->shows_findings = is_full || strcasecmp(how, "details") == 0;
    request->shows_totals = is_full || strcasecmp(how, "summary") == 0;
    if (!request->shows_findings && !request->shows_totals && strcasecmp(how, "quiet") != 0)
        argp_error(state, "--error-display takes quiet, summary, details or full, not '%s'", how);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    dump_request *request = state->input;
    dwk_dump_options *dump = &request->dump;
    switch (key) {
    case 'a': request->all_sections = true; break;
    case 'c': dump->flags |= DWK_DUMP_CHILDREN; break;
    case 'F': dump->flags |= DWK_DUMP_FORMS; break;
    case 'f': add_word(state, &request->finds, argument); break;
    case 'h': argp_state_help(state, stdout, ARGP_HELP_STD_HELP); break;
    case 'i': request->ignore_case = true; break;
    case 'j': dump->jobs = (uint32_t)parse_number(state, argument, UINT32_MAX); break;
    case 'n': add_word(state, &request->names, argument); break;
    case 'o': request->output_path = argument; break;
    case 'p': dump->flags |= DWK_DUMP_PARENTS; break;
    case 'r': dump->child_levels = (uint32_t)parse_number(state, argument, UINT32_MAX) + 1; break;
    case 't': add_child_tags(state, request, argument); break;
    case 'u': request->uuid = true; break;
    case 'v': dump->flags |= DWK_DUMP_VERBOSE; break;
    case 'x': request->use_regex = true; break;
    case KEY_ARCH: add_word(state, &request->archs, parse_arch(state, argument)); break;
    case KEY_COLOUR: request->colour = parse_colour(state, argument ? argument : "always"); break;
    case KEY_DIFF: dump->flags |= DWK_DUMP_NO_ADDRESSES; break;
    case KEY_DWO: dump->flags |= DWK_DUMP_SPLIT_UNITS; break;
    case KEY_LOOKUP:
        request->has_lookup = true;
        request->lookup = parse_number(state, argument, UINT64_MAX);
        break;
    case KEY_MAX_OUTPUT:
        dump->output_limit = parse_number(state, argument, UINT64_MAX);
        if (dump->output_limit == 0)
            argp_error(state, "--max-output takes a positive number");
        break;
    case KEY_PARENT_DEPTH:
        dump->parent_levels = (uint32_t)parse_number(state, argument, UINT32_MAX);
        break;
    case KEY_SECTION_SIZES: request->section_sizes = true; break;
    case KEY_SOURCES: request->sources = true; break;
    case KEY_SUMMARIZE_TYPES: dump->flags |= DWK_DUMP_SUMMARIZE_TYPES; break;
    case KEY_ALL_APPLE: request->finds_all_apple = true; break;
    case KEY_ERROR_DISPLAY: parse_error_display(state, request, argument); break;
    case KEY_LIKE_LLVM: request->like_llvm = true; break;
    case KEY_QUIET: request->quiet = true; break;
    case KEY_STATISTICS: request->statistics = true; break;
    case KEY_VERIFY: request->verify = true; break;
    case KEY_VERIFY_JSON:
        request->verify = true;
        request->verify_json = argument;
        break;
    case ARGP_KEY_ARG: add_word(state, &request->files, argument); break;
    case ARGP_KEY_END: finish_request(state, request); break;
    default:
        if (key < KEY_FIRST_SECTION || key >= KEY_FIRST_SECTION + MAX_SECTION_OPTIONS)
            return ARGP_ERR_UNKNOWN;
        choose_section(request, section_options[key - KEY_FIRST_SECTION].name,
                       (section_choice){true, argument != NULL,
                                        argument ? parse_number(state, argument, UINT64_MAX) : 0});
    }
    return 0;
}

/* Scripts written for LLVM say `-r=1` and `-n=main`, where getopt would keep the `=`. */
static void drop_equals_signs(int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        char *word = argv[i];
        if (word[0] == '-' && word[1] != '\0' && strchr("fjnort", word[1]) && word[2] == '=' &&
            word[3] != '\0')
            memmove(word + 2, word + 3, strlen(word + 2));
    }
}

void parse_request(int argc, char **argv, dump_request *request)
{
    struct argp_option options[MAX_OPTIONS] = {{0}};
    list_options(options);
    struct argp parser = {
        .options = options,
        .parser = parse_option,
        .children = tool_input_parsers,
        .args_doc = "[FILE...]",
        .doc = "Print the DWARF of object files, archives and .dSYM bundles. FILE is a.out by "
               "default, and - is standard input. @FILE stands for the options in FILE.",
    };
    *request = (dump_request){.dump = {.struct_size = sizeof request->dump},
                              .shows_findings = true,
                              .shows_totals = true,
                              .like_llvm = strstr(lbasename(argv[0]), "llvm-dwarfdump") != NULL};
    tool_read_option_files(&argc, &argv);
    drop_equals_signs(argc, argv);
    /* As in LLVM's tools, long options may have one dash. */
    argp_parse(&parser, argc, argv, ARGP_LONG_ONLY, NULL, request);
    if (request->dump.jobs == 0)
        request->dump.jobs = tool_processor_count();
}

void release_request(dump_request *request)
{
    for (size_t i = 0; request->patterns && i < request->names.count; i++)
        regfree(&request->patterns[i]);
    free(request->patterns);
    free(request->child_tags);
    free((void *)request->names.words);
    free((void *)request->finds.words);
    free((void *)request->archs.words);
    free((void *)request->files.words);
}
