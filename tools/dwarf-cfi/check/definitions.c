/* A first pass over the source and the files that it includes, for their constants and macros. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "checker.h"

enum {
    MAX_INCLUDE_DEPTH = 32
};

/* `name = value`, in any of its spellings. */
typedef struct assignment {
    const char *name;
    size_t length;
    const char *value; /* NULL if it cannot be a constant */
} assignment;

/* The preprocessor pastes text, so only one number or a whole in parentheses has a value. */
static bool is_one_term(const char *text)
{
    text += *text == '-';
    if (*text != '(')
        return text[word_length(text)] == '\0';
    size_t open = 0;
    do
        open = open + (*text == '(') - (*text == ')');
    while (*++text && open > 0);
    return *text == '\0';
}

static bool read_assignment(const char *text, assignment *found)
{
    static const char *const directives[] = {".set", ".equ", ".equiv", ".eqv", NULL};
    bool is_define = take_directive(&text, "define");
    bool is_undefine = !is_define && take_directive(&text, "undef");
    char sign = take_any(&text, directives) ? ',' : '=';
    *found = (assignment){text, word_length(text), NULL};
    const char *rest = skip_spaces(text + found->length);
    if (is_define && text[found->length] != '(' && is_one_term(rest))
        found->value = rest;
    else if (!is_define && !is_undefine && *rest == sign)
        found->value = skip_spaces(rest + 1 + (rest[1] == '='));
    return found->length > 0 && (is_define || is_undefine || found->value);
}

static symbol *symbol_of(checker *c, const statement *in, const assignment *set)
{
    return symbol_add(&c->symbols, as_written(in, set->name), set->length);
}

bool follow_assignment(checker *c, const statement *in, const char *text)
{
    assignment set;
    if (!read_assignment(text, &set))
        return false;
    symbol *target = symbol_of(c, in, &set);
    int64_t value = 0;
    bool is_constant = set.value && read_constant(in, set.value, &value);
    if (target->is_volatile || (target->assignments == 1 && target->has_value))
        return true;
    symbol_set_passing(&c->symbols, target, value);
    target->has_value = is_constant;
    return true;
}

bool follow_macro_nesting(const char *text, size_t *depth)
{
    if (take_word(&text, ".macro"))
        ++*depth;
    else if (*depth > 0 && (take_word(&text, ".endm") || take_word(&text, ".endmacro")))
        --*depth;
    else
        return false;
    return true;
}

static bool take_include(const char **text)
{
    return take_word(text, ".include") || take_directive(text, "include");
}

bool is_include(const char *text)
{
    return take_include(&text);
}

/* A symbol that is set once has that value everywhere, even before its definition. */
static void survey_assignment(checker *c, const statement *in, const assignment *set, bool in_macro)
{
    symbol *target = symbol_of(c, in, set);
    int64_t value = 0;
    bool is_constant = set->value && read_constant(in, set->value, &value);
    target->is_volatile |= in_macro;
    target->has_value = ++target->assignments == 1 && is_constant && !in_macro;
    target->value = value;
}

static void add_to_body(symbol *macro, const statement *in, const char *text, size_t length)
{
    tool_strings_add(&macro->body, copy_as_written(in, text, length));
}

static void survey_define(checker *c, const statement *in, const char *text)
{
    size_t length = word_length(text);
    symbol *macro = symbol_add(&c->symbols, as_written(in, text), length);
    macro->is_preprocessor_macro = true;
    text += length;
    if (*text == '(')
        text += strcspn(text, ")") + (strchr(text, ')') != NULL);
    for (; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, ";");
        add_to_body(macro, in, text, length);
    }
}

/* `origin` is the line of the checked file that led here, or NULL for that file itself. */
static void survey(checker *c, source *s, const place *origin, unsigned depth);

/* Only regular files are read, and each once. */
static bool survey_file(checker *c, char *path, const place *origin, unsigned depth)
{
    struct stat status;
    bool found = stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, R_OK) == 0;
    char *identity = tool_format("%llu %llu", found ? (unsigned long long)status.st_dev : 0,
                                 found ? (unsigned long long)status.st_ino : 0);
    bool is_new = found && status.st_size > 0 && symbols_add_new(&c->included_files, identity);
    source included;
    if (is_new)
        found = source_open(&included, path, c->params.arch);
    if (is_new && found) {
        included.syntax = c->input.syntax;
        included.is_for_preprocessor |= c->input.is_for_preprocessor;
        survey(c, &included, origin, depth + 1);
        source_close(&included);
    }
    free(identity);
    free(path);
    return found;
}

static bool survey_include(checker *c, const statement *in, const char *text, const place *origin,
                           unsigned depth)
{
    if ((*text != '"' && *text != '<') || depth == MAX_INCLUDE_DEPTH)
        return false;
    int length = (int)strcspn(text + 1, "\">");
    const char *name = as_written(in, text + 1), *holder = in->from->name;
    const char *slash = strrchr(holder, '/');
    int beside = slash && *name != '/' ? (int)(slash + 1 - holder) : 0;
    bool found =
        *text == '"' &&
        survey_file(c, tool_format("%.*s%.*s", beside, holder, length, name), origin, depth);
    const tool_strings *directories = &c->command->include_directories;
    for (size_t i = 0; !found && i < directories->count; i++)
        found = survey_file(c, tool_format("%s/%.*s", directories->items[i], length, name), origin,
                            depth);
    /* The assembler also looks in the current directory. */
    return found ||
           (*in->text != '#' && survey_file(c, tool_format("./%.*s", length, name), origin, depth));
}

static void survey(checker *c, source *s, const place *origin, unsigned depth)
{
    s->symbols = &c->symbols;
    symbol *macro = NULL;
    size_t macro_depth = 0;
    for (statement in; source_next(s, &in);) {
        const char *text = skip_labels(in.text), *rest = text;
        const place *at = origin ? origin : &in.start;
        assignment set;
        if (read_assignment(text, &set))
            survey_assignment(c, &in, &set, macro_depth > 0 && *text != '#');
        if (take_directive(&rest, "define")) {
            survey_define(c, &in, rest);
        } else if (take_word(&rest, ".macro")) {
            symbol *defined = symbol_add(&c->symbols, rest, word_length(rest));
            defined->is_assembler_macro = true;
            /* One macro that defines another has a body that serves for both. */
            if (macro_depth > 0)
                tool_strings_add(&defined->body, tool_must_have(strdup(macro->name)));
            macro = macro_depth == 0 ? defined : macro;
        } else if (take_include(&rest)) {
            if (!survey_include(c, &in, rest, at, depth))
                checker_count_gap(c, GAP_UNREAD_INCLUDE, *at);
        } else if (macro_depth > 0) {
            add_to_body(macro, &in, text, strlen(text));
        } else if (origin && strncmp(text, ".cfi_", 5) == 0) {
            checker_count_gap(c, GAP_INCLUDED, *at);
        }
        follow_macro_nesting(text, &macro_depth);
    }
}

void survey_definitions(checker *c)
{
    const tool_strings *defines = &c->command->defines;
    for (size_t i = 0; i < defines->count && !c->command->compiler; i++) {
        const char *name = defines->items[i];
        int length = (int)strcspn(name, "=");
        source line;
        source_begin(
            &line, "<arguments>",
            tool_format("#define %.*s %s", length, name, name[length] ? name + length + 1 : "1"),
            c->params.arch);
        survey(c, &line, &c->input.next, 0);
        source_close(&line);
    }
    bool is_for_preprocessor = c->input.is_for_preprocessor;
    survey(c, &c->input, NULL, 0);
    c->input.is_for_preprocessor = is_for_preprocessor;
    source_rewind(&c->input);
}
