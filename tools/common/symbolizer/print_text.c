/* The styles LLVM and GNU. */
#include "answer.h"

#include <stdlib.h>

static void put_path(answer_text *out, const char *before, const char *path)
{
    text_put(out, before);
    text_put_readable(out, path, NULL);
}

static void put_verbose(const answer_item *frame, const symbolizer_options *options,
                        answer_text *out)
{
    put_path(out, "  Filename: ", frame->position.file);
    if (frame->declared.line != 0) {
        put_path(out, "\n  Function start filename: ", frame->declared.file);
        text_put_number(out, "\n  Function start line: ", frame->declared.line);
    }
    if (frame->start.is_known && options->style == STYLE_LLVM)
        text_put_hex(out, "\n  Function start address: ", frame->start.value);
    text_put_number(out, "\n  Line: ", frame->position.line);
    text_put_number(out, "\n  Column: ", frame->position.column);
    if (frame->position.discriminator != 0)
        text_put_number(out, "\n  Discriminator: ", frame->position.discriminator);
    text_put(out, frame->is_approximate ? "\n  Approximate: true\n" : "\n");
}

static void put_position(const answer_item *frame, const symbolizer_options *options,
                         answer_text *out)
{
    const dwk_source_position *at = &frame->position;
    text_put_readable(out, at->file, NULL);
    text_put_number(out, ":", at->line);
    if (options->style == STYLE_LLVM)
        text_put_number(out, ":", at->column);
    if (frame->is_approximate)
        text_put(out, " (approximate)");
    if (options->style == STYLE_GNU && at->discriminator != 0) {
        text_put_number(out, " (discriminator ", at->discriminator);
        text_put(out, ")");
    }
    text_put(out, "\n");
    char *lines = symbolizer_source_lines(frame, options->context_lines);
    if (lines)
        text_put(out, lines);
    free(lines);
}

static void put_frame(symbolizer_answer *answer, const answer_item *frame, bool is_caller)
{
    const symbolizer_options *options = answer->options;
    answer_text *out = &answer->text;
    if (options->names != NAMES_NONE) {
        if (is_caller && options->pretty)
            text_put(out, " (inlined by) ");
        text_put_readable(out, frame->function, symbolizer_demangles_for(answer));
        text_put(out, options->pretty ? " at " : "\n");
    }
    (options->verbose ? put_verbose : put_position)(frame, options, out);
}

static void put_variable(symbolizer_answer *answer, const answer_item *variable)
{
    answer_text *out = &answer->text;
    text_put_readable(out, variable->variable, symbolizer_demangles_for(answer));
    text_put_number(out, "\n", variable->start.value);
    text_put_number(out, " ", variable->size.value);
    put_path(out, "\n", variable->position.file);
    if (variable->position.file)
        text_put_number(out, ":", variable->position.line);
    text_put(out, variable->position.file ? "\n" : ":?\n");
}

static void put_signed(answer_text *out, answer_number number, const char *after)
{
    bool is_negative = (int64_t)number.value < 0;
    if (number.is_known)
        text_put_number(out, is_negative ? "-" : "", is_negative ? 0 - number.value : number.value);
    else
        text_put(out, "??");
    text_put(out, after);
}

static void put_local(answer_text *out, const answer_item *local)
{
    text_put_readable(out, local->function, NULL);
    text_put(out, "\n");
    text_put_readable(out, local->variable, NULL);
    put_path(out, "\n", local->position.file);
    text_put_number(out, ":", local->position.line);
    text_put(out, "\n");
    put_signed(out, local->frame_offset, " ");
    put_signed(out, local->size, " ");
    put_signed(out, local->tag_offset, "\n");
}

void symbolizer_put_text(symbolizer_answer *answer, const symbolizer_request *request)
{
    const symbolizer_options *options = answer->options;
    answer_text *out = &answer->text;
    if (options->addresses && !request->symbol && !request->problem) {
        text_put_hex(out, "", request->address);
        text_put(out, options->pretty ? ": " : "\n");
    }
    for (size_t i = 0; i < answer->count; i++) {
        if (request->kind == REQUEST_CODE)
            put_frame(answer, &answer->items[i], i > 0 && !request->symbol);
        else if (request->kind == REQUEST_DATA)
            put_variable(answer, &answer->items[i]);
        else
            put_local(out, &answer->items[i]);
    }
    if (answer->count == 0 && request->kind == REQUEST_FRAME)
        text_put(out, "??\n");
    else if (answer->count == 0)
        put_frame(answer, &(answer_item){0}, false);
    if (options->style == STYLE_LLVM)
        text_put(out, "\n");
}
