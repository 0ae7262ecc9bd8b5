/* Stacks as text. */
#include "common/tool.h"
#include "format.h"

#include <inttypes.h>

static void begin_thread(const dwk_process *process, size_t index)
{
    const dwk_core_info *info = info_of_process(process);
    const dwk_core_thread *thread = thread_of_process(process, index);
    if (dwk_process_core(process))
        printf("%sThread %" PRIu32, index > 0 ? "\n" : "", thread->id);
    else
        fputs("Snapshot", stdout);
    if (thread->signal != 0)
        printf(", signal %" PRIu32, thread->signal);
    if (thread->signal != 0 && info->has_fault_address)
        printf(", fault address 0x%" PRIx64, info->fault_address);
    fputs(":\n", stdout);
}

static void print_frame(const shown_frame *shown)
{
    const dwk_stack_frame *frame = shown->frame;
    const dwk_source_position *position = &frame->source.position;
    printf("#%-2zu 0x%0*" PRIx64 " in %s", shown->number, 2 * shown->target->address_size,
           frame->machine.pc, shown->function ? shown->function : "??");
    if (position->file) {
        fputs(" at ", stdout);
        dwk_text_print(position->file, tool_sink(stdout));
        printf(":%" PRIu32, position->line);
    } else if (shown->file) {
        fputs(" from ", stdout);
        dwk_text_print(shown->file->path, tool_sink(stdout));
    }
    frame_mark mark;
    for (size_t i = 0; frame_mark_by_index(frame, i, &mark); i++)
        if (mark.is_set)
            printf(" [%s]", mark.text);
    putchar('\n');

    for (size_t i = 0; i < shown->variable_count; i++) {
        const shown_variable *variable = &shown->variables[i];
        fputs(variable->is_argument ? "      arg " : "      var ", stdout);
        dwk_text_print(variable->name, tool_sink(stdout));
        printf(" = %s\n", variable->value);
    }
}

static void end_thread(const dwk_error *stop)
{
    if (!stop)
        return;
    fputs("Stopped: ", stdout);
    dwk_error_print(stop, tool_sink(stdout));
    putchar('\n');
}

static void print_global(const shown_global *shown)
{
    dwk_text_print(shown->name, tool_sink(stdout));
    printf(" = %s", shown->value);
    if (shown->is_ambiguous && shown->position.file) {
        fputs(" [at ", stdout);
        dwk_text_print(shown->position.file, tool_sink(stdout));
        printf(":%" PRIu32 "]", shown->position.line);
    }
    putchar('\n');
}

const stack_format stack_as_text = {.begin_thread = begin_thread,
                                    .frame = print_frame,
                                    .end_thread = end_thread,
                                    .global = print_global};
