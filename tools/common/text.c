#include "text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void tool_exit_out_of_memory(void)
{
    tool_report("error", &(dwk_error){.status = DWK_E_NO_MEMORY, .what = "out of memory"});
    exit(TOOL_CANNOT_RUN);
}

void *tool_must_have(void *memory)
{
    if (!memory)
        tool_exit_out_of_memory();
    return memory;
}

char *tool_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return tool_must_have(size < 0 ? NULL : text);
}

FILE *tool_text_begin(tool_text *text)
{
    text->stream = tool_must_have(open_memstream(&text->chars, &text->size));
    return text->stream;
}

char *tool_text_end(tool_text *text)
{
    bool failed = ferror(text->stream);
    failed |= fclose(text->stream) != 0;
    text->stream = NULL;
    return tool_must_have(failed ? NULL : text->chars);
}

char *tool_read_text(const char *path)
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
    if (!error.what && size >= 0)
        return text;
    free(text);
    if (!error.what)
        return tool_must_have(strdup(""));
    tool_report("error", &error);
    return NULL;
}

/* The array is full whenever the count is a power of two. */
void tool_strings_add(tool_strings *list, const char *item)
{
    if ((list->count & (list->count - 1)) == 0)
        list->items = (const char **)tool_must_have(
            reallocarray((void *)list->items, 2 * list->count + 1, sizeof item));
    list->items[list->count++] = item;
}

void tool_strings_free(tool_strings *list, bool with_strings)
{
    for (size_t i = 0; with_strings && i < list->count; i++)
        free((void *)list->items[i]);
    free((void *)list->items);
    *list = (tool_strings){0};
}
