#include "symbolize.h"

#include "tool.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_REMEMBERED = 1 << 20 /* bytes of messages */
};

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
    if (warnings->size > MOST_REMEMBERED)
        tool_warnings_finish(warnings);
    char *message = message_of(error);
    char **kept = message ? (char **)tsearch(message, &warnings->seen, compare_messages) : NULL;
    if (!kept || *kept == message)
        tool_report("warning", error);
    if (kept && *kept == message)
        warnings->size += strlen(message);
    else
        free(message);
    warnings->any = true;
}

int tool_warnings_finish(tool_warnings *warnings)
{
    tdestroy(warnings->seen, free);
    warnings->seen = NULL;
    warnings->size = 0;
    return warnings->any ? TOOL_BAD_INPUT : TOOL_SUCCESS;
}
