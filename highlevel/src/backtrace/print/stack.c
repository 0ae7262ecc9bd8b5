/* Prints the thread's stack as it walks it, and so knows more of each frame than an array holds. */
#include "backtrace/print/trace_text.h"
#include "backtrace/step.h"

enum {
    DEFAULT_MAX_FRAMES = 256,
    MOST_REPEATS_SHOWN = 3,
    MOST_STEPS = 1 << 22,
};

typedef struct stack_listing {
    dwki_trace_text *trace;
    size_t room;       /* for frames */
    uintptr_t address; /* of the last frame */
    size_t repeats;    /* how many in a row have had it */
} stack_listing;

static void end_repeats(stack_listing *list)
{
    dwki_trace_text *t = list->trace;
    if (list->repeats > MOST_REPEATS_SHOWN) {
        DWKI_PUT(&t->text, "note: more of the same frame: ");
        dwki_put_unsigned(&t->text, list->repeats - MOST_REPEATS_SHOWN);
        dwki_trace_end_line(t);
    }
    list->repeats = 0;
}

/* False if there is no room. A recursion is cut short, so that what started it is shown. */
static bool list_entry(stack_listing *list, dwki_trace_entry entry)
{
    if (entry.address != list->address)
        end_repeats(list);
    list->address = entry.address;
    if (++list->repeats > MOST_REPEATS_SHOWN)
        return true;
    if (list->room == 0)
        return false;
    list->room--;
    dwki_trace_put_entry(list->trace, entry);
    return true;
}

static const char *reason_of(dwki_step_outcome end)
{
    switch (end) {
    case DWK_BACKTRACE_FULL: return "there are more frames than the limit";
    case DWK_BACKTRACE_NO_RULES:
        return "the last frame has no unwind rules, and no frame pointer that leads to code";
    default: return "the stack is unreadable, or leads nowhere";
    }
}

static dwki_step_outcome walk_stack(stack_listing *list, dwki_stepper *stepper, size_t skipped)
{
    const dwk_unwind_frame *frame = stepper->frame;
    for (size_t depth = 0; depth < MOST_STEPS && !list->trace->text.failed; depth++) {
        dwki_trace_entry entry = {.address = frame->pc,
                                  .is_interrupted = !(frame->flags & DWK_UNWIND_AFTER_CALL),
                                  .is_guessed = frame->flags & DWK_UNWIND_GUESSED};
        dwki_step_outcome outcome = dwki_step(stepper);
        entry.is_signal_return = outcome == DWKI_STEPPED && !(frame->flags & DWK_UNWIND_AFTER_CALL);
        if (depth >= skipped && !list_entry(list, entry))
            break;
        if (outcome != DWKI_STEPPED)
            return outcome;
    }
    return DWK_BACKTRACE_FULL;
}

/* Never inlined, since it leaves out exactly one frame as its own. */
__attribute__((noinline)) void dwki_trace_put_stack(dwki_trace_text *t, const void *ucontext,
                                                    size_t skipped)
{
    dwki_start_registers start;
    if (ucontext)
        dwki_registers_of_signal(&start, ucontext);
    else
        dwki_registers_here(&start);
    dwk_unwind_frame frame;
    dwki_stepper stepper = {
        .backtrace = t->printer->backtrace, .frame = &frame, .follows_frame_pointers = true};
    dwki_stepper_start(&stepper, &start, ucontext != NULL);
    size_t max_frames = t->printer->options.max_frames;
    stack_listing list = {.trace = t, .room = max_frames != 0 ? max_frames : DEFAULT_MAX_FRAMES};
    dwki_step_outcome end = walk_stack(&list, &stepper, skipped + !ucontext);
    end_repeats(&list);
    if (end == DWK_BACKTRACE_COMPLETE)
        return;
    DWKI_PUT(&t->text, "note: the trace ends early: ");
    dwki_put(&t->text, reason_of(end));
    dwki_trace_end_line(t);
}

/* Never inlined, for the same reason. */
__attribute__((noinline)) dwk_status dwk_backtrace_print_stack(dwk_backtrace_printer *printer,
                                                               const void *ucontext, int descriptor,
                                                               dwk_error *error)
{
    dwki_trace_text t;
    dwki_trace_begin(&t, printer, descriptor);
    dwki_trace_put_stack(&t, ucontext, !ucontext);
    return dwki_trace_finish(&t, error);
}
