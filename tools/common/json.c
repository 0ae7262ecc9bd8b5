#include "json.h"

#include <stdlib.h>
#include <string.h>

static void *allocate(size_t size)
{
    return tool_must_have(malloc(size));
}

void tool_json_begin(void)
{
    json_set_alloc_funcs(allocate, free);
}

json_t *tool_json_text(const char *text)
{
    if (!text)
        return json_null();
    /* JSON lets DEL through raw, so text with one is escaped like text that is not UTF-8. */
    json_t *string = strchr(text, 0x7f) ? NULL : json_string(text);
    if (string)
        return string;
    tool_text escaped;
    dwk_text_print(text, tool_sink(tool_text_begin(&escaped)));
    string = json_string(tool_text_end(&escaped));
    free(escaped.chars);
    return tool_must_have(string);
}

/* Jansson's integers are signed. Only a damaged offset is too large for one. */
json_t *tool_json_number(uint64_t value)
{
    return value <= INT64_MAX ? json_integer((json_int_t)value) : json_real((double)value);
}

void tool_json_set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new_nocheck(object, key, value) != 0)
        tool_exit_out_of_memory();
}

void tool_json_put(json_t *value, const char *after)
{
    if (json_dumpf(tool_must_have(value), stdout, TOOL_JSON_STYLE) != 0 && !ferror(stdout))
        tool_exit_out_of_memory();
    json_decref(value);
    fputs(after, stdout);
}
