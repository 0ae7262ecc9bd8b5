#include "tool.h"

#include <argp.h>
#include <errno.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *tool_name;

static void print_version(FILE *stream, struct argp_state *state)
{
    (void)state;
    fprintf(stream, "%s (dwarfkit) %s\n", tool_name, dwk_version());
}

void tool_begin(const char *name)
{
    tool_name = name;
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    argp_program_version_hook = print_version;
    argp_err_exit_status = TOOL_CANNOT_RUN;
}

void tool_exit_with_version(void)
{
    argp_program_version_hook(stdout, NULL);
    exit(tool_finish(stdout, TOOL_SUCCESS));
}

void tool_buffer_output(void)
{
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    __fsetlocking(stdout, FSETLOCKING_BYCALLER);
}

int tool_finish(FILE *output, int code)
{
    if (fflush(output) == 0 && !ferror(output))
        return code;
    if (errno != EPIPE)
        fprintf(stderr, "%s: error: cannot write the output: %s\n", tool_name, strerror(errno));
    return TOOL_CANNOT_RUN;
}

static bool write_stream(void *stream, const char *text, size_t size)
{
    return fwrite(text, 1, size, stream) == size;
}

dwk_sink tool_sink(FILE *stream)
{
    return (dwk_sink){write_stream, stream};
}

bool tool_wants_colour(FILE *stream)
{
    const char *no_colour = getenv("NO_COLOR");
    return isatty(fileno(stream)) && !(no_colour && *no_colour);
}

void tool_report(const char *severity, const dwk_error *error)
{
    fflush(stdout);
    fprintf(stderr, "%s: %s: ", tool_name, severity);
    dwk_error_print(error, tool_sink(stderr));
    if (error->system_error != 0)
        fprintf(stderr, ": %s", strerror(error->system_error));
    fputc('\n', stderr);
}
