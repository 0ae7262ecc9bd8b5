#include "source.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void source_rewind(source *s)
{
    size_t mark = strlen(TOOL_BYTE_ORDER_MARK);
    size_t start = strncmp(s->text, TOOL_BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    s->next = (place){.offset = start, .line_offset = start, .line = 1, .file = s->name};
    s->physical_line = 1;
    s->in_comment = false;
    memcpy(s->code, s->text, s->size + 1);
}

void source_begin(source *s, const char *name, char *text, dwk_arch arch)
{
    const char *suffix = strrchr(name, '.');
    *s = (source){.name = name,
                  .syntax = *dialect_of(arch),
                  .text = text,
                  .code = tool_must_have(strdup(text)),
                  .size = strlen(text),
                  .is_for_preprocessor =
                      suffix && (strcmp(suffix, ".S") == 0 || strcmp(suffix, ".sx") == 0 ||
                                 strcmp(suffix, ".h") == 0)};
    source_rewind(s);
}

bool source_open(source *s, const char *path, dwk_arch arch)
{
    char *text = tool_read_text(path);
    if (text)
        source_begin(s, strcmp(path, "-") == 0 ? "<stdin>" : path, text, arch);
    return text != NULL;
}

bool source_open_arguments(source *s, const command_line *command, char separator)
{
    size_t count = command->argument_count;
    if (count == 0 || (count == 1 && strcmp(command->arguments[0], "-") == 0))
        return source_open(s, "-", command->params.arch);
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += strlen(command->arguments[i]) + 1;
    char *text = tool_must_have(malloc(size));
    char *end = text;
    for (size_t i = 0; i < count; i++) {
        end = stpcpy(end, command->arguments[i]);
        if (i + 1 < count)
            *end++ = separator;
    }
    source_begin(s, "<arguments>", text, command->params.arch);
    return true;
}

void source_close(source *s)
{
    free(s->text);
    free(s->code);
    tool_strings_free(&s->marked_files, true);
}

const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* Spaces, quotes and dashes that come with pasted text are taken for mistakes, not letters. */
static bool is_typography(const char *text)
{
    return strncmp(text, "\xc2\xa0", 2) == 0 || strncmp(text, "\xe2\x80", 2) == 0 ||
           strncmp(text, "\xe2\x88\x92", 3) == 0 || strncmp(text, TOOL_BYTE_ORDER_MARK, 3) == 0;
}

size_t word_length(const char *text)
{
    size_t length = 0;
    for (unsigned char c; (c = (unsigned char)text[length]) != '\0'; length++) {
        if (isascii(c) ? !isalnum(c) && !strchr("_.$", c) : is_typography(text + length))
            break;
    }
    return length;
}

/* A macro may make a label's name, as in `L(loop):` and `\name\():`. */
const char *skip_labels(const char *text)
{
    for (;;) {
        const char *end = *text == '"' ? strchr(text + 1, '"') : NULL;
        if (end)
            end++;
        else
            for (end = text; *(end += word_length(end)) && strchr("\\()@", *end);)
                end++;
        end = skip_spaces(end);
        if (*end != ':')
            return text;
        text = skip_spaces(end + 1);
    }
}

bool take_word(const char **text, const char *word)
{
    size_t length = strlen(word);
    if (strncmp(*text, word, length) != 0 || word_length(*text + length) != 0)
        return false;
    *text = skip_spaces(*text + length);
    return true;
}

bool take_any(const char **text, const char *const *words)
{
    for (; *words; words++) {
        if (take_word(text, *words))
            return true;
    }
    return false;
}

bool take_directive(const char **text, const char *word)
{
    const char *rest = **text == '#' ? skip_spaces(*text + 1) : NULL;
    if (!rest || !take_word(&rest, word))
        return false;
    *text = rest;
    return true;
}

static bool ends_line(char c)
{
    return c == '\n' || c == '\r' || c == '\0';
}

/* `# if` may as well start a comment, so that needs other signs of a preprocessor. */
static bool is_preprocessor_line(const source *s, const char *text)
{
    static const char *const words[] = {"include", "define", "undef", "if",    "ifdef",
                                        "ifndef",  "elif",   "else",  "endif", NULL};
    if (*text++ != '#')
        return false;
    if (s->is_for_preprocessor)
        text += strspn(text, " \t");
    return take_any(&text, words);
}

/* `in_instruction` is whether the statement so far may be a machine instruction. */
static bool starts_line_comment(const source *s, const char *text, bool in_instruction)
{
    switch (text[0]) {
    case '/': return text[1] == '/';
    case '#': return !in_instruction || !s->syntax.hash_is_immediate;
    default: return text[0] == s->syntax.comment;
    }
}

/* 0 if `text` starts with none. */
static size_t separator_length(const source *s, const char *text)
{
    if (text[0] == ';')
        return s->syntax.comment != ';';
    return s->syntax.percents_separate && text[0] == '%' && text[1] == '%' ? 2 : 0;
}

/* Returns where the line after the one that ends at `end` starts. */
static size_t start_line(source *s, size_t end)
{
    s->physical_line++;
    s->next.line++;
    s->next.line_offset = end + (strncmp(s->text + end, "\r\n", 2) == 0 ? 2 : 1);
    return s->next.line_offset;
}

/* The length of the string or character constant that `text` starts with. */
static size_t quoted_length(const char *text)
{
    size_t length = 1;
    while (!ends_line(text[length]) && (text[0] == '"' ? text[length] != '"' : length == 1))
        length += text[length] == '\\' && !ends_line(text[length + 1]) ? 2 : 1;
    return length + (text[length] == text[0]);
}

/* The length of a backslash and the line end after it, where that continues a line; or 0. */
static size_t take_continuation(source *s, size_t at)
{
    if (s->text[at] != '\\' || !s->is_for_preprocessor)
        return 0;
    size_t end = at + 1 + strspn(s->text + at + 1, " \t");
    if (s->text[end] == '\0' || !ends_line(s->text[end]))
        return 0;
    s->has_continued_lines = true;
    return start_line(s, end) - at;
}

/* Prepares `code` up to the end of the statement, and returns that end. */
static size_t scan_statement(source *s)
{
    const char *text = s->text;
    size_t i = s->next.offset;
    char first = '\0'; /* of the statement, after its labels */
    while (!ends_line(text[i]) || (first == '#' && s->in_comment && text[i] != '\0')) {
        size_t blank = ends_line(text[i]) ? start_line(s, i) - i : take_continuation(s, i);
        if (blank > 0) {
            /* The statement goes on in the next line. */
        } else if (strncmp(text + i, s->in_comment ? "*/" : "/*", 2) == 0) {
            s->in_comment = !s->in_comment;
            blank = 2;
        } else if (s->in_comment) {
            blank = 1;
        } else if (first != '#' && separator_length(s, text + i) > 0) {
            break;
        } else if (first == '\0' && is_preprocessor_line(s, text + i)) {
            s->is_for_preprocessor = true;
            first = text[i++];
        } else if (first == '#' ? strncmp(text + i, "//", 2) == 0
                                : starts_line_comment(s, text + i, first && first != '.')) {
            blank = strcspn(text + i, "\r\n");
        } else if (text[i] == '"' || text[i] == '\'') {
            i += quoted_length(text + i);
        } else {
            if (text[i] == ':' && first != '#')
                first = '\0';
            else if (first == '\0' && !isspace((unsigned char)text[i]))
                first = text[i];
            s->code[i] = (char)tolower((unsigned char)text[i]);
            i++;
        }
        memset(s->code + i, ' ', blank);
        i += blank;
    }
    return i;
}

/* Takes `# 12 "file"` or `#line 12`, which number the next line. An empty name, which GCC writes
 * after inline assembly, goes back to the file itself. */
static void follow_line_marker(source *s)
{
    const char *text = s->text + s->next.offset;
    if (*text++ != '#')
        return;
    text += strspn(text, " \t");
    bool is_named = strncmp(text, "line", 4) == 0;
    text += is_named ? 4 + strspn(text + 4, " \t") : 0;
    if (!isdigit((unsigned char)*text))
        return;
    char *end;
    size_t line = strtoul(text, &end, 10);
    text = end + strspn(end, " \t");
    size_t length = *text == '"' ? quoted_length(text) : 0;
    if (length >= 2 || (is_named && ends_line(*text)))
        s->next.line = length == 2 ? s->physical_line : line - 1;
    if (length == 2)
        s->next.file = s->name;
    if (length <= 2)
        return;
    char *name = tool_must_have(strndup(text + 1, length - 2)), *out = name;
    for (const char *in = name; *in; in++)
        *out++ = in[0] == '\\' && (in[1] == '\\' || in[1] == '"') ? *++in : *in;
    *out = '\0';
    tool_strings_add(&s->marked_files, name);
    s->next.file = name;
}

bool source_next(source *s, statement *next)
{
    while (s->next.offset < s->size) {
        if (s->next.offset == s->next.line_offset && !s->in_comment)
            follow_line_marker(s);
        place start = s->next;
        size_t end = scan_statement(s);
        s->next.offset =
            ends_line(s->text[end]) ? start_line(s, end) : end + separator_length(s, s->text + end);
        while (end > start.offset && isspace((unsigned char)s->code[end - 1]))
            end--;
        s->code[end] = '\0';
        *next = (statement){skip_spaces(s->code + start.offset), start, s};
        next->start.offset = (size_t)(next->text - s->code);
        if (*next->text)
            return true;
    }
    return false;
}

place place_in(const statement *in, const char *at)
{
    place inside = in->start;
    inside.offset += (size_t)(at - in->text);
    return inside;
}

const char *as_written(const statement *in, const char *at)
{
    return in->from->text + place_in(in, at).offset;
}

char *copy_as_written(const statement *in, const char *at, size_t length)
{
    char *copy = tool_must_have(strndup(at, length));
    const char *written = as_written(in, at);
    for (size_t i = 0; copy[i]; i++) {
        if (copy[i] != ' ')
            copy[i] = written[i];
    }
    return copy;
}

place source_settle(const source *s, place at)
{
    const char *end;
    while (s->has_continued_lines &&
           (end = memchr(s->text + at.line_offset, '\n', at.offset - at.line_offset))) {
        at.line++;
        at.line_offset = (size_t)(end + 1 - s->text);
    }
    return at;
}

/* Prints a line, or the part of a long one around `at`, with a caret below. */
static void print_excerpt(const source *s, FILE *stream, place at)
{
    enum {
        REACH = 120,
        ESCAPE_WIDTH = 4
    };
    size_t start = at.offset - at.line_offset > REACH ? at.offset - REACH : at.line_offset;
    char line[2 * REACH + 1];
    size_t length = 0;
    for (; length + 1 < sizeof line && !ends_line(s->text[start + length]); length++)
        line[length] = s->text[start + length];
    line[length] = '\0';
    for (char *rest = line; rest;) {
        dwk_text_print(strsep(&rest, "\t"), tool_sink(stream));
        fputc(rest ? '\t' : '\n', stream);
    }
    for (size_t i = start; i < at.offset; i++) {
        unsigned char c = (unsigned char)s->text[i];
        bool continues_character = (c & 0xc0) == 0x80;
        if (c == '\t')
            fputc('\t', stream);
        else if (!continues_character)
            fprintf(stream, "%*s", iscntrl(c) ? ESCAPE_WIDTH : 1, "");
    }
    fputs("^\n", stream);
}

void source_report(const source *s, FILE *stream, place at, const char *severity,
                   const char *message, const char *id)
{
    if (stream != stdout)
        fflush(stdout);
    at = source_settle(s, at);
    dwk_text_print(at.file, tool_sink(stream));
    fprintf(stream, ":%zu:%zu: %s: %s", at.line, at.offset - at.line_offset + 1, severity, message);
    if (id)
        fprintf(stream, " [%s]", id);
    fputc('\n', stream);
    print_excerpt(s, stream, at);
}
