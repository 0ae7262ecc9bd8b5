#include "answer.h"

#include "common/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void set_text(json_t *object, const char *key, const char *text)
{
    tool_json_set(object, key, tool_json_text(text ? text : ""));
}

static void set_name(symbolizer_answer *answer, json_t *object, const char *key, const char *name)
{
    set_text(object, key,
             name ? text_readable(&answer->text, name, symbolizer_demangles_for(answer)) : NULL);
}

static void set_hex(json_t *object, const char *key, answer_number number)
{
    tool_json_set(object, key,
                  number.is_known ? json_sprintf("0x%" PRIx64, number.value) : json_string(""));
}

static json_t *frame_json(symbolizer_answer *answer, const answer_item *frame)
{
    json_t *object = tool_must_have(json_pack(
        "{sI sI sI sI}", "Line", (json_int_t)frame->position.line, "Column",
        (json_int_t)frame->position.column, "Discriminator",
        (json_int_t)frame->position.discriminator, "StartLine", (json_int_t)frame->declared.line));
    set_name(answer, object, "FunctionName", frame->function);
    set_text(object, "FileName", frame->position.file);
    set_text(object, "StartFileName", frame->declared.file);
    set_hex(object, "StartAddress", frame->start);
    if (frame->is_approximate)
        tool_json_set(object, "Approximate", json_true());
    char *lines = symbolizer_source_lines(frame, answer->options->context_lines);
    if (lines && *lines)
        set_text(object, "Source", lines);
    free(lines);
    return object;
}

static json_t *variable_json(symbolizer_answer *answer, const answer_item *variable)
{
    json_t *object = tool_must_have(json_object());
    set_name(answer, object, "Name", variable->variable);
    set_hex(object, "Start", (answer_number){variable->start.value, true});
    set_hex(object, "Size", (answer_number){variable->size.value, true});
    return object;
}

static json_t *local_json(symbolizer_answer *answer, const answer_item *local)
{
    (void)answer;
    json_t *object =
        tool_must_have(json_pack("{sI}", "DeclLine", (json_int_t)local->position.line));
    set_text(object, "FunctionName", local->function);
    set_text(object, "Name", local->variable);
    set_text(object, "DeclFile", local->position.file);
    set_hex(object, "Size", local->size);
    set_hex(object, "TagOffset", local->tag_offset);
    if (local->frame_offset.is_known)
        tool_json_set(object, "FrameOffset", json_integer((json_int_t)local->frame_offset.value));
    return object;
}

static json_t *list_of(symbolizer_answer *answer,
                       json_t *(*item_json)(symbolizer_answer *, const answer_item *))
{
    json_t *list = json_array();
    for (size_t i = 0; i < answer->count; i++) {
        if (json_array_append_new(list, item_json(answer, &answer->items[i])) != 0)
            tool_exit_out_of_memory();
    }
    return list;
}

void symbolizer_put_json(symbolizer_answer *answer, const symbolizer_request *request,
                         const char *problem, bool in_list)
{
    json_t *record = tool_must_have(json_object());
    set_text(record, "ModuleName", request->by_build_id ? "" : request->module);
    if (request->symbol)
        set_text(record, "SymName", request->symbol);
    else if (!request->problem)
        set_hex(record, "Address", (answer_number){request->address, true});
    if (problem)
        tool_json_set(record, "Error", json_pack("{so}", "Message", tool_json_text(problem)));
    else if (request->kind == REQUEST_CODE)
        tool_json_set(record, request->symbol ? "Loc" : "Symbol", list_of(answer, frame_json));
    else if (request->kind == REQUEST_DATA)
        tool_json_set(record, "Data", variable_json(answer, answer->items));
    else
        tool_json_set(record, "Frame", list_of(answer, local_json));

    /* A list's item is dumped in a list of its own, for the indentation. */
    record = in_list ? tool_must_have(json_pack("[o]", record)) : record;
    bool pretty = answer->options->pretty;
    size_t flags = JSON_SORT_KEYS | JSON_ENSURE_ASCII | (pretty ? JSON_INDENT(2) : JSON_COMPACT);
    char *text = tool_must_have(json_dumps(record, flags));
    text_put_chars(&answer->text, text + in_list, strlen(text) - (in_list ? 2U + pretty : 0));
    text_put(&answer->text, in_list ? "" : "\n");
    free(text);
    json_decref(record);
}
