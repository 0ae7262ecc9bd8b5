#include "output.h"

#include "common/symbolize.h"
#include "common/tool.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static const char *file_of(const found_frame *frame, const output_style *style)
{
    const char *path = frame->file;
    const char *slash = path && style->basenames ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path;
}

static void print_or_unknown(const char *text)
{
    dwk_text_print(text && *text ? text : "??", tool_sink(stdout));
}

static void print_line(uint32_t line)
{
    char text[sizeof ":4294967295"];
    char *end = text + sizeof text, *start = end;
    if (line == 0)
        *--start = '?';
    for (; line > 0; line /= 10)
        *--start = (char)('0' + line % 10);
    *--start = ':';
    fwrite(start, 1, (size_t)(end - start), stdout);
}

static void print_frame(const found_frame *frame, const output_style *style)
{
    if (style->functions) {
        const char *name = frame->linkage_name ? frame->linkage_name : frame->function;
        if (style->demangle && name && *name)
            tool_print_symbol(name, true);
        else
            print_or_unknown(name);
        fputs(style->pretty ? " at " : "\n", stdout);
    }
    print_or_unknown(file_of(frame, style));
    print_line(frame->line);
    if (frame->line != 0 && frame->discriminator != 0)
        printf(" (discriminator %" PRIu32 ")", frame->discriminator);
    putchar('\n');
}

void print_text(const answer *found, const output_style *style)
{
    if (style->addresses)
        printf("0x%0*" PRIx64 "%s", style->address_size > 4 ? 16 : 8, found->address,
               style->pretty ? ": " : "\n");
    if (found->count == 0) {
        if (style->functions)
            fputs(style->pretty ? "?? " : "??\n", stdout);
        fputs("??:0\n", stdout);
    }
    for (size_t i = 0; i < found->count; i++) {
        if (i > 0 && style->pretty)
            fputs(" (inlined by) ", stdout);
        print_frame(&found->frames[i], style);
    }
}

/* JSON cannot hold bytes that are not UTF-8, so text with any is escaped as for a terminal. */
static json_t *json_text(const char *text)
{
    /* JSON lets DEL through raw, so text with one is escaped like text that is not UTF-8. */
    json_t *value = !text ? json_null() : strchr(text, 0x7f) ? NULL : json_string(text);
    char *escaped = NULL;
    size_t size;
    FILE *stream = value ? NULL : open_memstream(&escaped, &size);
    if (stream) {
        dwk_text_print(text, tool_sink(stream));
        fclose(stream);
        value = json_string(escaped);
        free(escaped);
    }
    return value;
}

static json_t *json_frame(const found_frame *frame, const output_style *style)
{
    char *demangled =
        frame->linkage_name && style->demangle ? tool_demangle(frame->linkage_name, true) : NULL;
    json_t *function = json_text(demangled ? demangled : frame->function);
    free(demangled);
    return json_pack("{so so so sI sI sI sb sb}",                         //
                     "function", function,                                //
                     "linkage_name", json_text(frame->linkage_name),      //
                     "file", json_text(file_of(frame, style)),            //
                     "line", (json_int_t)frame->line,                     //
                     "column", (json_int_t)frame->column,                 //
                     "discriminator", (json_int_t)frame->discriminator,   //
                     "inlined", (frame->flags & DWK_SOURCE_INLINED) != 0, //
                     "from_symbol", (frame->flags & DWK_SOURCE_FROM_SYMBOL) != 0);
}

bool print_json(const answer *found, const output_style *style)
{
    json_t *frames = json_array();
    bool complete = true;
    for (size_t i = 0; i < found->count && complete; i++)
        complete = json_array_append_new(frames, json_frame(&found->frames[i], style)) == 0;
    json_t *record = json_pack("{so so}", "address", json_sprintf("0x%" PRIx64, found->address),
                               "frames", frames);
    char *text = complete && record ? json_dumps(record, JSON_COMPACT | JSON_ENSURE_ASCII) : NULL;
    complete = text != NULL;
    if (complete)
        puts(text);
    free(text);
    json_decref(record);
    return complete;
}
