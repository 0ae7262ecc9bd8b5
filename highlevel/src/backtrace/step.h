/* The full step from a frame of this thread to its caller, with every register. */
#ifndef DWKI_BACKTRACE_STEP_H
#define DWKI_BACKTRACE_STEP_H

#include "backtrace/internal.h"
#include "backtrace/probe.h"

/* How a step or a walk came out: a dwk_backtrace_end, or one of these. */
typedef uint32_t dwki_step_outcome;
enum {
    DWKI_STEPPED = 100,
    DWKI_NEEDS_REGISTER, /* or memory that cannot be read */
};

typedef struct dwki_stepper {
    dwk_backtrace *backtrace;
    dwki_window window;
    dwk_unwind_frame *frame;
    bool follows_frame_pointers; /* where there are no rules */
} dwki_stepper;

/* The entry of the last interrupted frame that this thread met. No return address can equal it,
 * so the printer can tell it in an array. */
extern _Thread_local uintptr_t dwki_interrupted_entry DWKI_SIGNAL_SAFE_TLS;

/* Makes the innermost frame. Without `from_signal`, only what a call preserves is known. */
void dwki_stepper_start(dwki_stepper *stepper, const dwki_start_registers *start, bool from_signal);

/* Replaces the frame with its caller, and caches the rule if that is a simple one. */
dwki_step_outcome dwki_step(dwki_stepper *stepper);

#endif
