#include "frames.h"

#include "common/tool.h"
#include "values.h"

#include <dwarf/highlevel/type_name.h>

#include <inttypes.h>
#include <stdlib.h>

typedef struct stack_printer {
    dwk_process *process;
    bool with_variables;
    tool_warnings warnings;
} stack_printer;

static void print_function(stack_printer *out, const dwk_source_frame *source)
{
    dwk_error error;
    if (source->function && !(source->flags & DWK_SOURCE_FROM_SYMBOL)) {
        if (dwk_die_name_print(&source->die, DWK_PRINT_QUALIFIED, tool_sink(stdout), &error) < 0)
            tool_warn_once(&out->warnings, &error);
        return;
    }
    tool_print_symbol(source->linkage_name ? source->linkage_name : "??", false);
}

static void print_marks(const dwk_stack_frame *frame)
{
    if (frame->source.flags & DWK_SOURCE_INLINED)
        fputs(" [inlined]", stdout);
    if (frame->flags & DWK_STACK_TAIL_CALL)
        fputs(" [tail call]", stdout);
    if (frame->machine.flags & DWK_UNWIND_SIGNAL_FRAME)
        fputs(" [signal handler called]", stdout);
    if (frame->machine.flags & DWK_UNWIND_GUESSED)
        fputs(" [guessed]", stdout);
}

static void print_variables(stack_printer *out, const dwk_stack_frame *frame)
{
    const dwk_die *function = &frame->source.die;
    dwk_variable *variables = NULL;
    size_t count;
    dwk_error error = {.status = DWK_E_NO_MEMORY, .what = "out of memory"};
    bool listed =
        dwk_scope_variables(function, frame->address, NULL, 0, &count, &error) == DWK_OK &&
        (variables = calloc(count + 1, sizeof *variables)) != NULL &&
        dwk_scope_variables(function, frame->address, variables, count, &count, &error) == DWK_OK;
    if (!listed)
        tool_warn_once(&out->warnings, &error);
    for (size_t i = 0; listed && i < count; i++) {
        if (!variables[i].name)
            continue;
        fputs(variables[i].die.tag == DWK_TAG_formal_parameter ? "      arg " : "      var ",
              stdout);
        dwk_text_print(variables[i].name, tool_sink(stdout));
        fputs(" = ", stdout);
        print_variable(dwk_process_unwinder(out->process), frame, &variables[i].die,
                       &out->warnings);
        putchar('\n');
    }
    free(variables);
}

static void print_frame(stack_printer *out, size_t number, const dwk_stack_frame *frame)
{
    const dwk_target *target = dwk_unwinder_target(dwk_process_unwinder(out->process));
    const dwk_source_position *position = &frame->source.position;
    const dwk_process_file *file =
        dwk_process_file_at(out->process, dwk_unwind_frame_address(&frame->machine));
    printf("#%-2zu 0x%0*" PRIx64 " in ", number, 2 * target->address_size, frame->machine.pc);
    print_function(out, &frame->source);
    if (position->file) {
        fputs(" at ", stdout);
        dwk_text_print(position->file, tool_sink(stdout));
        printf(":%" PRIu32, position->line);
    } else if (file) {
        fputs(" from ", stdout);
        dwk_text_print(file->path, tool_sink(stdout));
    }
    print_marks(frame);
    putchar('\n');

    if (file && file->error.status < 0)
        tool_warn_once(&out->warnings, &file->error);
    if (frame->damage.status < 0)
        tool_warn_once(&out->warnings, &frame->damage);
    if (out->with_variables && frame->source.die.unit)
        print_variables(out, frame);
}

/* False if the stack could not be followed to its end. */
static bool print_thread(stack_printer *out, const dwk_core_thread *thread, dwk_stack_frame *frame)
{
    printf("Thread %" PRIu32, thread->id);
    if (thread->signal != 0)
        printf(", signal %" PRIu32, thread->signal);
    fputs(":\n", stdout);

    dwk_error error;
    dwk_status status = DWK_OK;
    for (size_t number = 0; status == DWK_OK && !ferror(stdout); number++) {
        print_frame(out, number, frame);
        status = dwk_stack_step(frame, &error);
    }
    if (status < 0) {
        fputs("Stopped: ", stdout);
        dwk_error_print(&error, tool_sink(stdout));
        putchar('\n');
    }
    return status >= 0;
}

int print_stacks(dwk_process *process, bool with_variables)
{
    stack_printer out = {.process = process, .with_variables = with_variables};
    const dwk_core *core = dwk_process_core(process);
    if (dwk_core_get_info(core)->truncated)
        tool_warn_once(&out.warnings,
                       &(dwk_error){.status = DWK_E_TRUNCATED, .what = "the core is cut short"});
    if (!dwk_core_thread_by_index(core, 0))
        tool_warn_once(&out.warnings,
                       &(dwk_error){.status = DWK_E_MALFORMED, .what = "the core has no threads"});
    int code = TOOL_SUCCESS;
    dwk_stack_frame frame;
    for (size_t i = 0; dwk_process_stack(process, i, &frame, NULL) == DWK_OK; i++) {
        if (i > 0)
            putchar('\n');
        if (!print_thread(&out, dwk_core_thread_by_index(core, i), &frame))
            code = TOOL_BAD_INPUT;
    }
    return tool_worse(code, tool_warnings_finish(&out.warnings));
}
