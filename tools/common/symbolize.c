#include "symbolize.h"

#include "tool.h"

#include <libiberty/demangle.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

char *tool_demangle(const char *name, bool with_parameters)
{
    return cplus_demangle(name, DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0));
}

void tool_print_symbol(const char *name, bool with_parameters)
{
    char *demangled = tool_demangle(name, with_parameters);
    dwk_text_print(demangled ? demangled : name, tool_sink(stdout));
    free(demangled);
}

static int compare_messages(const void *left, const void *right)
{
    return strcmp(left, right);
}

static char *message_of(const dwk_error *error)
{
    char *message = NULL;
    size_t size;
    FILE *stream = open_memstream(&message, &size);
    if (!stream)
        return NULL;
    dwk_error_print(error, tool_sink(stream));
    fclose(stream);
    return message;
}

void tool_warn_once(tool_warnings *warnings, const dwk_error *error)
{
    char *message = message_of(error);
    char **kept = message ? (char **)tsearch(message, &warnings->seen, compare_messages) : NULL;
    if (!kept || *kept == message)
        tool_report("warning", error);
    if (!kept || *kept != message)
        free(message);
    warnings->any = true;
}

int tool_warnings_finish(tool_warnings *warnings)
{
    tdestroy(warnings->seen, free);
    warnings->seen = NULL;
    return warnings->any ? TOOL_BAD_INPUT : TOOL_SUCCESS;
}
