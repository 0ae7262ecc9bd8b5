#include "output.h"

#include "common/json.h"
#include "common/symbolize.h"

#include <inttypes.h>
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

/* To be freed, or NULL. */
static char *demangled_name(const char *name, const output_style *style)
{
    return name && style->demangle ? tool_demangle_as(name, style->demangling) : NULL;
}

static void print_frame(const found_frame *frame, const output_style *style)
{
    if (style->functions) {
        const char *name = frame->linkage_name ? frame->linkage_name : frame->function;
        char *demangled = demangled_name(name, style);
        print_or_unknown(demangled ? demangled : name);
        free(demangled);
        if (frame->flags & FRAME_IS_STUB)
            fputs("@plt", stdout);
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

static json_t *json_name(const found_frame *frame, const char *name)
{
    if (!(frame->flags & FRAME_IS_STUB))
        return tool_json_text(name);
    char *stub = tool_format("%s@plt", name);
    json_t *text = tool_json_text(stub);
    free(stub);
    return text;
}

static json_t *json_frame(const found_frame *frame, const output_style *style)
{
    char *demangled = demangled_name(frame->linkage_name, style);
    json_t *function = json_name(frame, demangled ? demangled : frame->function);
    free(demangled);
    return json_pack("{so so so sI sI sI sb sb}",                           //
                     "function", function,                                  //
                     "linkage_name", json_name(frame, frame->linkage_name), //
                     "file", tool_json_text(file_of(frame, style)),         //
                     "line", (json_int_t)frame->line,                       //
                     "column", (json_int_t)frame->column,                   //
                     "discriminator", (json_int_t)frame->discriminator,     //
                     "inlined", (frame->flags & DWK_SOURCE_INLINED) != 0,   //
                     "from_symbol", (frame->flags & DWK_SOURCE_FROM_SYMBOL) != 0);
}

void print_json(const answer *found, const output_style *style)
{
    json_t *frames = json_array();
    for (size_t i = 0; i < found->count; i++) {
        if (json_array_append_new(frames, json_frame(&found->frames[i], style)) != 0)
            tool_exit_out_of_memory();
    }
    tool_json_put(json_pack("{so so}", "address", json_sprintf("0x%" PRIx64, found->address),
                            "frames", frames),
                  "\n");
}
