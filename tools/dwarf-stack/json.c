/* Stacks as one JSON object, on one line. It is written a frame at a time, since a stack that
 * overflowed may have a million. */
#include "common/json.h"
#include "common/tool.h"
#include "format.h"

#include <inttypes.h>
#include <stdlib.h>

/* Jansson's integers are signed, and many readers' are doubles. */
static json_t *address(uint64_t value)
{
    return json_sprintf("0x%" PRIx64, value);
}

static json_t *number_or_null(uint32_t value)
{
    return value != 0 ? json_integer(value) : json_null();
}

static json_t *message(const dwk_error *error)
{
    if (!error || error->status >= 0)
        return json_null();
    tool_text text;
    dwk_error_print(error, tool_sink(tool_text_begin(&text)));
    char *printed = tool_text_end(&text);
    json_t *string = tool_json_text(printed);
    free(printed);
    return string;
}

static json_t *hexadecimal(dwk_bytes bytes)
{
    if (bytes.size == 0)
        return json_null();
    char *digits = tool_must_have(malloc(2 * bytes.size + 1));
    for (size_t i = 0; i < bytes.size; i++)
        snprintf(digits + 2 * i, 3, "%02x", bytes.data[i]);
    json_t *string = json_string(digits);
    free(digits);
    return string;
}

/* Writes an object with no braces, and takes the reference. */
static void put_fields(json_t *object)
{
    json_dumpf(tool_must_have(object), stdout, TOOL_JSON_STYLE | JSON_EMBED);
    json_decref(object);
}

/* Leaves an object open, inside the array that is its field `name`. */
static void open_object(json_t *first_fields, const char *name)
{
    putchar('{');
    put_fields(first_fields);
    printf(",\"%s\":[", name);
}

/* A missing file that is not known to be ELF may be any data. */
static json_t *modules(const dwk_process *process)
{
    static const char *const matches[] = {[DWK_MATCH_UNCHECKED] = "unchecked",
                                          [DWK_MATCH_BUILD_ID] = "build_id",
                                          [DWK_MATCH_CONTENTS] = "contents",
                                          [DWK_MATCH_CODE_DIFFERS] = "code_differs"};
    json_t *list = tool_must_have(json_array());
    const dwk_process_file *file;
    for (size_t i = 0; (file = dwk_process_file_by_index(process, i)) != NULL; i++) {
        bool is_used = file->error.status == DWK_OK;
        if (!is_used && file->build_id.size == 0)
            continue;
        json_array_append_new(
            list, tool_must_have(json_pack(
                      "{so so so so so ss? so}", "path", tool_json_text(file->path), "build_id",
                      hexadecimal(file->build_id), "start", address(file->range.begin), "end",
                      address(file->range.end), "bias", address(file->bias), "match",
                      is_used ? matches[file->match] : NULL, "error", message(&file->error))));
    }
    return list;
}

static void begin(dwk_process *process)
{
    const dwk_core_info *info = info_of_process(process);
    const dwk_target *target = dwk_unwinder_target(dwk_process_unwinder(process));
    open_object(json_pack("{so so ss so so sb so}", "pid", number_or_null(info->process_id),
                          "command", tool_json_text(info->command), "arch",
                          dwk_arch_name(target->arch), "signal", number_or_null(info->signal),
                          "fault_address",
                          info->has_fault_address ? address(info->fault_address) : json_null(),
                          "truncated", info->truncated, "modules", modules(process)),
                "threads");
}

static void begin_thread(const dwk_process *process, size_t index)
{
    const dwk_core_thread *thread = thread_of_process(process, index);
    fputs(index > 0 ? "," : "", stdout);
    open_object(json_pack("{so so}", "id", number_or_null(thread->id), "signal",
                          number_or_null(thread->signal)),
                "frames");
}

static json_t *variables(const shown_frame *shown)
{
    json_t *list = tool_must_have(json_array());
    for (size_t i = 0; i < shown->variable_count; i++) {
        const shown_variable *variable = &shown->variables[i];
        json_array_append_new(
            list, tool_must_have(json_pack("{so sb so}", "name", tool_json_text(variable->name),
                                           "argument", variable->is_argument, "value",
                                           tool_json_text(variable->value))));
    }
    return list;
}

static void put_frame(const shown_frame *shown)
{
    const dwk_stack_frame *frame = shown->frame;
    const dwk_source_position *position = &frame->source.position;
    const dwk_process_file *file = shown->file;
    uint64_t place = dwk_unwind_frame_address(&frame->machine);
    json_t *warnings = tool_must_have(json_array());
    for (size_t i = 0; i < shown->warning_count; i++)
        json_array_append_new(warnings, tool_must_have(message(&shown->warnings[i])));
    json_t *object = tool_must_have(json_pack(
        "{so so so so so so so so so}", "pc", address(frame->machine.pc), "module",
        tool_json_text(file ? file->path : NULL), "module_address",
        file ? address(place - file->bias) : json_null(), "function",
        tool_json_text(shown->function), "linkage_name", tool_json_text(frame->source.linkage_name),
        "file", tool_json_text(position->file), "line", number_or_null(position->line), "column",
        number_or_null(position->column), "warnings", warnings));
    frame_mark mark;
    for (size_t i = 0; frame_mark_by_index(frame, i, &mark); i++)
        tool_json_set(object, mark.json, json_boolean(mark.is_set));
    if (shown->variables)
        tool_json_set(object, "variables", variables(shown));
    fputs(shown->number > 0 ? "," : "", stdout);
    tool_json_put(object, "");
}

static void end_thread(const dwk_error *stop)
{
    fputs("],", stdout);
    put_fields(json_pack("{sb so}", "complete", !stop, "stopped", message(stop)));
    putchar('}');
}

static void begin_globals(void)
{
    fputs("],\"globals\":[", stdout);
}

static void put_global(const shown_global *shown)
{
    fputs(shown->number > 0 ? "," : "", stdout);
    tool_json_put(tool_must_have(json_pack("{so so so so}", "name", tool_json_text(shown->name),
                                           "value", tool_json_text(shown->value), "file",
                                           tool_json_text(shown->position.file), "line",
                                           number_or_null(shown->position.line))),
                  "");
}

static void end(void)
{
    puts("]}");
}

const stack_format stack_as_json = {begin,         begin_thread, put_frame, end_thread,
                                    begin_globals, put_global,   end};
