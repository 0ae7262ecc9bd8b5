#include "frames.h"

#include "capture.h"
#include "common/tool.h"
#include "values.h"

#include <dwarf/highlevel/type_name.h>
#include <dwarf/highlevel/variables.h>

#include <stdlib.h>

typedef struct stack_printer {
    dwk_process *process;
    const stack_request *request;
    tool_warnings warnings;
    tool_warnings doubts; /* these leave the exit code alone */
} stack_printer;

const dwk_core_info *info_of_process(const dwk_process *process)
{
    static const dwk_core_info none = {0};
    const dwk_core *core = dwk_process_core(process);
    return core ? dwk_core_get_info(core) : &none;
}

const dwk_core_thread *thread_of_process(const dwk_process *process, size_t index)
{
    static const dwk_core_thread none = {0};
    const dwk_core *core = dwk_process_core(process);
    return core ? dwk_core_thread_by_index(core, index) : &none;
}

bool frame_mark_by_index(const dwk_stack_frame *frame, size_t index, frame_mark *mark)
{
    uint32_t machine = frame->machine.flags;
    const frame_mark marks[] = {
        {"inlined", "inlined", frame->source.flags & DWK_SOURCE_INLINED},
        {"tail call", "tail_call", frame->flags & DWK_STACK_TAIL_CALL},
        {"signal handler called", "signal_frame", machine & DWK_UNWIND_SIGNAL_FRAME},
        {"guessed", "guessed", machine & DWK_UNWIND_GUESSED},
        {"caller uncertain", "caller_uncertain", machine & DWK_UNWIND_CALLER_UNCERTAIN},
    };
    if (index >= sizeof marks / sizeof *marks)
        return false;
    *mark = marks[index];
    return true;
}

static char *text_of_function(stack_printer *out, const dwk_source_frame *source)
{
    if (!source->function && !source->linkage_name)
        return NULL;
    capture text;
    dwk_error error;
    capture_begin(&text, &stdout);
    if (!source->function || source->flags & DWK_SOURCE_FROM_SYMBOL)
        tool_print_symbol(source->linkage_name, false);
    else if (dwk_die_name_print(&source->die, DWK_PRINT_QUALIFIED | DWK_PRINT_HOLDER,
                                tool_sink(stdout), &error) < 0)
        tool_warn_once(&out->warnings, &error);
    return capture_end(&text);
}

static void add_variables(stack_printer *out, shown_frame *shown)
{
    const dwk_stack_frame *frame = shown->frame;
    const dwk_die *function = &frame->source.die;
    size_t count = 0;
    dwk_error error;
    dwk_status status = function->unit
                            ? dwk_scope_variables(function, frame->address, NULL, 0, &count, &error)
                            : DWK_NOT_FOUND;
    dwk_variable *variables = tool_must_have(calloc(count + 1, sizeof *variables));
    shown->variables = tool_must_have(calloc(count + 1, sizeof *shown->variables));
    if (status == DWK_OK)
        status = dwk_scope_variables(function, frame->address, variables, count, &count, &error);
    if (status < 0)
        tool_warn_once(&out->warnings, &error);
    for (size_t i = 0; status == DWK_OK && i < count; i++)
        if (variables[i].name)
            shown->variables[shown->variable_count++] = (shown_variable){
                variables[i].name, variables[i].die.tag == DWK_TAG_formal_parameter,
                text_of_variable(frame, &variables[i].die, &out->warnings)};
    free(variables);
}

static void warn(tool_warnings *warnings, shown_frame *shown, dwk_error error)
{
    shown->warnings[shown->warning_count++] = error;
    tool_warn_once(warnings, &error);
}

/* A file is spoken of only when a frame needs it. Most libraries name a debug file that is not
 * installed, so only one that is there and cannot be used is worth a warning. */
static void check_file(stack_printer *out, shown_frame *shown)
{
    const dwk_process_file *file = shown->file;
    dwk_error error = {.status = DWK_E_MISSING, .file = file->path};
    if (file->error.status < 0) {
        warn(&out->warnings, shown, file->error);
    } else if (file->has_only_debug_file) {
        error.what = "it was not found, and its debug file has neither code nor .eh_frame";
        warn(&out->warnings, shown, error);
    } else if (file->match == DWK_MATCH_UNCHECKED) {
        error.what = "it could not be checked, as neither its headers nor its code were saved: "
                     "if it was rebuilt, its frames are false";
        warn(&out->doubts, shown, error);
    } else if (file->match == DWK_MATCH_CODE_DIFFERS) {
        error.what = "its code is not that of the process: if it was rebuilt, its frames are false";
        warn(&out->warnings, shown, error);
    }
    const dwk_module *module = shown->frame->module;
    const dwk_object *debug_file;
    if (module && module->context &&
        dwk_context_debug_file(module->context, &debug_file, &error) < 0 &&
        (error.status != DWK_E_MISSING || error.flags & (DWK_ERROR_STALE | DWK_ERROR_UNREADABLE)))
        warn(&out->warnings, shown, error);
}

static void print_frame(stack_printer *out, size_t number, const dwk_stack_frame *frame)
{
    shown_frame shown = {
        .number = number,
        .target = dwk_unwinder_target(dwk_process_unwinder(out->process)),
        .frame = frame,
        .file = dwk_process_file_at(out->process, dwk_unwind_frame_address(&frame->machine))};
    if (shown.file)
        check_file(out, &shown);
    if (frame->damage.status < 0)
        warn(&out->warnings, &shown, frame->damage);
    shown.function = text_of_function(out, &frame->source);
    if (out->request->variables)
        add_variables(out, &shown);
    out->request->format->frame(&shown);
    for (size_t i = 0; i < shown.variable_count; i++)
        free(shown.variables[i].value);
    free(shown.variables);
    free(shown.function);
}

int print_stacks(dwk_process *process, const stack_request *request)
{
    stack_printer out = {.process = process, .request = request};
    const stack_format *format = request->format;
    if (info_of_process(process)->truncated)
        tool_warn_once(&out.warnings,
                       &(dwk_error){.status = DWK_E_TRUNCATED, .what = "the core is cut short"});
    if (format->begin)
        format->begin(process);
    int code = TOOL_SUCCESS;
    dwk_stack_frame frame;
    dwk_error error;
    dwk_status status;
    bool wants_stacks = request->variables || request->global_count == 0;
    for (size_t i = 0;
         wants_stacks && (status = dwk_process_stack(process, i, &frame, &error)) != DWK_END; i++) {
        format->begin_thread(process, i);
        for (size_t number = 0; status == DWK_OK && !ferror(stdout); number++) {
            print_frame(&out, number, &frame);
            status = dwk_stack_step(&frame, &error);
        }
        format->end_thread(status < 0 ? &error : NULL);
        code = tool_worse(code, status < 0 ? TOOL_BAD_INPUT : TOOL_SUCCESS);
    }
    if (request->global_count > 0) {
        if (format->begin_globals)
            format->begin_globals();
        print_globals(process, request->globals, request->global_count, format, &out.warnings);
    }
    if (format->end)
        format->end();
    tool_warnings_finish(&out.doubts);
    return tool_worse(code, tool_warnings_finish(&out.warnings));
}
