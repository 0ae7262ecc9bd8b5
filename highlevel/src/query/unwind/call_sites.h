/* Call-site entries (DWARF 5, 3.4) and GNU's forerunners, across the modules of a target. They are
 * evidence that may be lacking, so damaged ones count as absent. Addresses are the target's. */
#ifndef DWKI_QUERY_CALL_SITES_H
#define DWKI_QUERY_CALL_SITES_H

#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/stack.h>

/* A function in a loaded module. */
typedef struct dwki_routine {
    const dwk_module *module; /* or NULL */
    dwk_die die;              /* its `unit` is NULL if no DIE describes it */
    uint64_t bias;            /* a target address, less the same in the DIE's unit */
    uint64_t entry;           /* 0 if not known */
} dwki_routine;

dwki_routine dwki_routine_at(const dwk_unwinder *unwinder, uint64_t address);

typedef struct dwki_call_site {
    dwk_die die;
    uint64_t pc;
    bool pc_is_after_call; /* Clang gives just the address of a tail call's jump */
    bool is_tail_call;
} dwki_call_site;

bool dwki_call_site_at(const dwki_routine *caller, uint64_t pc, bool pc_is_after_call,
                       dwki_call_site *site);

/* The entry of the function that a direct call names. */
bool dwki_call_site_target(const dwk_unwinder *unwinder, const dwki_routine *caller,
                           const dwki_call_site *site, uint64_t *entry);

/* The attribute under its standard name, or else under GNU's. */
bool dwki_call_attr(const dwk_die *die, uint32_t name, uint32_t gnu_name, dwk_attr *attr);

/* Of the tail calls between the call that returns to `return_address` and the function at
 * `callee`, the one at `index` from the innermost. False past the last that is certain. */
bool dwki_tail_call_between(const dwk_unwinder *unwinder, uint64_t return_address, uint64_t callee,
                            size_t index, dwki_call_site *site);

/* False only if no chain of tail calls leads from the function at `entry` back to it. */
bool dwki_may_tail_call_itself(const dwk_unwinder *unwinder, uint64_t entry);

/* Like dwk_stack_step, but passes over inlined calls and leaves `source` unset. */
dwk_status dwki_stack_step_out(dwk_stack_frame *frame, dwk_error *error);

/* A signal handler returns to the start of its trampoline, which made no call. */
static inline uint64_t dwki_frame_address(const dwk_stack_frame *frame)
{
    return frame->machine.flags & DWK_UNWIND_SIGNAL_FRAME
               ? frame->machine.pc
               : dwk_unwind_frame_address(&frame->machine);
}

/* The function that owns a frame's code. */
static inline dwki_routine dwki_frame_routine(const dwk_stack_frame *frame)
{
    uint64_t bias = dwki_frame_address(frame) - frame->address;
    return (dwki_routine){frame->module, frame->function_, bias, frame->entry_};
}

#endif
