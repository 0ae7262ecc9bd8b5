#include "input_lines.h"

#include "tool.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BUFFER_SIZE = 2 << 20,
};

typedef struct line_reader {
    char **lines;
    size_t line_count;
    char *buffer;
    size_t used;
    size_t given; /* how much of the buffer `lines` covers */
    bool ended;
} line_reader;

static bool more_has_arrived(void)
{
    struct pollfd watched = {.fd = STDIN_FILENO, .events = POLLIN};
    return poll(&watched, 1, 0) > 0;
}

static bool fill(line_reader *input)
{
    bool has_line = false;
    while (!input->ended && input->used < BUFFER_SIZE && (!has_line || more_has_arrived())) {
        char *start = input->buffer + input->used;
        ssize_t size = read(STDIN_FILENO, start, BUFFER_SIZE - input->used);
        if (size < 0)
            return false;
        input->ended = size == 0;
        if (input->ended && input->used > 0 && start[-1] != '\n')
            start[size++] = '\n';
        has_line = has_line || memchr(start, '\n', (size_t)size);
        input->used += (size_t)size;
    }
    errno = EMSGSIZE;
    return has_line || input->ended;
}

static bool split(line_reader *input)
{
    size_t count = 0;
    for (size_t i = 0; i < input->used; i++)
        count += input->buffer[i] == '\n';
    free((void *)input->lines);
    input->lines = (char **)calloc(count + 1, sizeof *input->lines);
    if (!input->lines)
        return false;
    char *next = input->buffer;
    for (input->line_count = 0; input->line_count < count; *next++ = '\0') {
        char *line = next;
        next = rawmemchr(line, '\n');
        input->lines[input->line_count++] = memchr(line, 0, (size_t)(next - line)) ? NULL : line;
    }
    input->given = (size_t)(next - input->buffer);
    return true;
}

/* Waits for one line, and takes any more that need no waiting. There are none at the end. */
static bool read_lines(line_reader *input)
{
    if (!input->buffer)
        input->buffer = malloc(BUFFER_SIZE);
    if (!input->buffer)
        return false;
    input->used -= input->given;
    memmove(input->buffer, input->buffer + input->given, input->used);
    return fill(input) && split(input);
}

int tool_serve_lines(tool_lines_answerer *answer, void *user)
{
    line_reader input = {0};
    dwk_error error = {.status = DWK_E_IO};
    while (!error.what && fflush(stdout) == 0) {
        if (!read_lines(&input)) {
            error.what = "cannot read standard input";
            error.system_error = errno;
        } else if (input.line_count == 0) {
            break;
        } else if (!answer(user, input.lines, input.line_count)) {
            error.what = "out of memory";
        }
    }
    free((void *)input.lines);
    free(input.buffer);
    if (error.what)
        tool_report("error", &error);
    return error.what ? TOOL_CANNOT_RUN : TOOL_SUCCESS;
}
