#include "source.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/tool.h"
#include "dialect.h"

void *require_memory(void *memory)
{
    if (memory)
        return memory;
    tool_report("error", &(dwk_error){.status = DWK_E_NO_MEMORY, .what = "out of memory"});
    exit(TOOL_CANNOT_RUN);
}

/* Takes ownership of `text`. */
static void begin(source *s, const char *name, char *text, dwk_arch arch)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t start = strncmp(text, byte_order_mark, 3) == 0 ? 3 : 0;
    *s = (source){.name = name,
                  .arch = arch,
                  .text = text,
                  .code = require_memory(strdup(text)),
                  .size = strlen(text),
                  .next = {.offset = start, .line_offset = start, .line = 1}};
}

bool source_open(source *s, const char *path, dwk_arch arch)
{
    bool is_input = strcmp(path, "-") == 0;
    dwk_error error = {.status = DWK_E_IO, .file = is_input ? "<stdin>" : path};
    FILE *file = is_input ? stdin : fopen(path, "r");
    char *text = NULL;
    size_t capacity = 0;
    ssize_t size = file ? getdelim(&text, &capacity, '\0', file) : -1;
    if (!file || (size < 0 && !feof(file))) {
        error.what = "cannot read the file";
        error.system_error = errno;
    } else if (size > 0 && text[size - 1] == '\0') {
        error.what = "not ASCII or UTF-8 text: it holds a zero byte, as binary and UTF-16 files do";
    }
    if (file && !is_input)
        fclose(file);
    if (error.what || size < 0) {
        free(text);
        text = error.what ? NULL : require_memory(strdup(""));
    }
    if (text)
        begin(s, error.file, text, arch);
    else
        tool_report("error", &error);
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
    char *text = require_memory(malloc(size));
    char *end = text;
    for (size_t i = 0; i < count; i++) {
        end = stpcpy(end, command->arguments[i]);
        if (i + 1 < count)
            *end++ = separator;
    }
    begin(s, "<arguments>", text, command->params.arch);
    return true;
}

void source_close(source *s)
{
    free(s->text);
    free(s->code);
}

const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("_.$", text[length])))
        length++;
    return length;
}

bool take_word(const char **text, const char *word)
{
    size_t length = strlen(word);
    if (strncmp(*text, word, length) != 0 || word_length(*text + length) != 0)
        return false;
    *text = skip_spaces(*text + length);
    return true;
}

static bool ends_line(char c)
{
    return c == '\n' || c == '\r' || c == '\0';
}

static bool is_preprocessor_line(const char *text)
{
    static const char *const words[] = {"#include", "#define", "#if",
                                        "#ifdef",   "#ifndef", "#endif"};
    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++) {
        size_t length = strlen(words[i]);
        if (strncmp(text, words[i], length) == 0 && word_length(text + length) == 0)
            return true;
    }
    return false;
}

/* `in_instruction` is whether the statement so far may be a machine instruction. */
static bool starts_line_comment(const source *s, const char *text, bool in_instruction)
{
    switch (text[0]) {
    case '/': return text[1] == '/';
    case '#': return !in_instruction || !dialect_of(s->arch)->hash_is_immediate;
    default: return text[0] == dialect_of(s->arch)->comment;
    }
}

/* The length of the string or character constant that `text` starts with. */
static size_t quoted_length(const char *text)
{
    size_t length = 1;
    while (!ends_line(text[length]) && (text[0] == '"' ? text[length] != '"' : length == 1))
        length += text[length] == '\\' && !ends_line(text[length + 1]) ? 2 : 1;
    return length + (text[length] == text[0]);
}

/* Prepares `code` up to the end of the statement, and returns that end. */
static size_t scan_statement(source *s)
{
    const char *text = s->text;
    size_t i = s->next.offset;
    char first = '\0';
    while (!ends_line(text[i]) && (s->in_comment || text[i] != ';')) {
        size_t blank = 0;
        if (strncmp(text + i, s->in_comment ? "*/" : "/*", 2) == 0) {
            s->in_comment = !s->in_comment;
            blank = 2;
        } else if (s->in_comment) {
            blank = 1;
        } else if (first == '\0' && is_preprocessor_line(text + i)) {
            return i + strcspn(text + i, "\r\n");
        } else if (starts_line_comment(s, text + i, first != '\0' && first != '.')) {
            blank = strcspn(text + i, "\r\n");
        } else if (text[i] == '"' || text[i] == '\'') {
            i += quoted_length(text + i);
        } else {
            if (text[i] == ':')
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

bool source_next(source *s, statement *next)
{
    while (s->next.offset < s->size) {
        place start = s->next;
        size_t end = scan_statement(s);
        s->next.offset = end + (strncmp(s->text + end, "\r\n", 2) == 0 ? 2 : 1);
        if (s->text[end] != ';') {
            s->next.line++;
            s->next.line_offset = s->next.offset;
        }
        while (end > start.offset && isspace((unsigned char)s->code[end - 1]))
            end--;
        s->code[end] = '\0';
        next->text = skip_spaces(s->code + start.offset);
        next->start = start;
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
    dwk_text_print(s->name, tool_sink(stream));
    fprintf(stream, ":%zu:%zu: %s: %s", at.line, at.offset - at.line_offset + 1, severity, message);
    if (id)
        fprintf(stream, " [%s]", id);
    fputc('\n', stream);
    print_excerpt(s, stream, at);
}
