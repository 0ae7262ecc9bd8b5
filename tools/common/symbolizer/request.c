#include "request.h"

#include "common/text.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t\r\n"

/* A part of the line. It is ended only once the whole line is known to be sound. */
typedef struct line_part {
    char *start;
    size_t size;
} line_part;

static bool skip(char **rest, const char *prefix)
{
    bool found = **rest == *prefix && strncmp(*rest, prefix, strlen(prefix)) == 0;
    if (found)
        *rest += strlen(prefix) + strspn(*rest + strlen(prefix), BLANKS);
    return found;
}

static line_part take_word(char **rest)
{
    *rest += strspn(*rest, BLANKS);
    line_part word = {*rest, strcspn(*rest, BLANKS)};
    *rest += word.size;
    return word;
}

/* The functions that follow give what is wrong, or NULL. */

static const char *take_path(char **rest, line_part *path)
{
    if (**rest != '"' && **rest != '\'') {
        *path = take_word(rest);
        return NULL;
    }
    char *end = strchr(*rest + 1, **rest);
    if (!end)
        return "unbalanced quotes in input file name";
    *path = (line_part){*rest + 1, (size_t)(end - *rest - 1)};
    *rest = end + 1;
    return NULL;
}

static const char *take_module(const symbolizer_options *options, char **rest, line_part *module,
                               symbolizer_request *request)
{
    bool by_build_id = skip(rest, "BUILDID:");
    bool has_prefix = by_build_id || skip(rest, "FILE:");
    if (has_prefix && (skip(rest, "FILE:") || skip(rest, "BUILDID:")))
        return "duplicate input file specification prefix";
    if (options->object || options->build_id) {
        request->module = options->object ? options->object : options->build_id;
        request->by_build_id = !options->object;
        return has_prefix ? "input file has already been specified" : NULL;
    }
    request->by_build_id = by_build_id;
    if (**rest == '\0')
        return by_build_id  ? "must be followed by a hash"
               : has_prefix ? "must be followed by an input file"
                            : "no input filename has been specified";
    if (!by_build_id)
        return take_path(rest, module);
    *module = take_word(rest);
    return strspn(module->start, "0123456789abcdefABCDEF") < module->size
               ? "wrong format of build-id"
               : NULL;
}

static const char *read_target(const symbolizer_options *options, char *word,
                               symbolizer_request *request)
{
    const char *number = word + (options->as_addr2line && word[0] == '+');
    if (symbolizer_parse_number(number, options->as_addr2line ? 16 : 0, &request->address))
        return NULL;
    if (isdigit((unsigned char)*number))
        return "expected a number as module offset";
    char *plus = strrchr(word, '+');
    if (plus && symbolizer_parse_number(plus + 1, 0, &request->address))
        *plus = '\0';
    else
        request->address = 0;
    request->symbol = word;
    return NULL;
}

symbolizer_request symbolizer_parse_request(const symbolizer_options *options, char *line)
{
    symbolizer_request request = {.module = ""};
    if (!line) {
        request.problem = tool_format("a line holds a zero byte, as binary and UTF-16 input does");
        return request;
    }
    skip(&line, TOOL_BYTE_ORDER_MARK);
    line += strspn(line, BLANKS);
    if (*line == '\0') {
        request.problem = tool_format("%s", "");
        return request;
    }
    const char *carriage_return = strchr(line, '\r');
    if (carriage_return && carriage_return[strspn(carriage_return, BLANKS)] != '\0') {
        request.problem = tool_format("a carriage return with no line feed does not end a request");
        return request;
    }
    char *rest = line;
    if (!skip(&rest, "CODE "))
        request.kind = skip(&rest, "DATA ")    ? REQUEST_DATA
                       : skip(&rest, "FRAME ") ? REQUEST_FRAME
                                               : REQUEST_CODE;
    line_part module = {0};
    const char *problem = take_module(options, &rest, &module, &request);
    line_part target = take_word(&rest);
    if (!problem && target.size == 0)
        problem = "no module offset has been specified";
    char after = *rest;
    *rest = '\0';
    problem = problem ? problem : read_target(options, target.start, &request);
    if (problem) {
        *rest = after;
        request.problem = tool_format("'%.*s': %s", (int)strcspn(line, "\r"), line, problem);
    }
    if (module.start) {
        module.start[module.size] = '\0';
        request.module = module.start;
    }
    return request;
}
