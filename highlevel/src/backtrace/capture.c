/* Walks the running thread's stack.
 *
 * The quick walk follows only the stack pointer, the frame pointer and the return address, by
 * cached rules. A frame with no cached rule takes a full step, which fills the cache if it can. If
 * that step needs a register that the quick walk dropped, the walk starts again with full steps. */
#include "backtrace/loader/plugin.h"
#include "backtrace/step.h"

enum {
    WORD = sizeof(uintptr_t),
    SLOT_BIAS = DWKI_RULE_SLOT_BIAS * WORD,
};

typedef dwki_step_outcome outcome;

typedef struct walk {
    dwki_stepper stepper;
    const dwki_start_registers *start;
    uintptr_t *addresses;
    size_t capacity;
    size_t count;
    bool from_signal;         /* otherwise the first frame is the library's own, and is left out */
    dwki_plugin_place plugin; /* the last one that was met */
    uint64_t salt;            /* of its rules; 0 if each frame has its own */
} walk;

static outcome walk_fully(walk *w)
{
    dwki_stepper_start(&w->stepper, w->start, w->from_signal);
    w->count = 0;
    outcome result = w->from_signal ? DWKI_STEPPED : dwki_step(&w->stepper);
    for (; result == DWKI_STEPPED; result = dwki_step(&w->stepper)) {
        if (w->count == w->capacity)
            return DWK_BACKTRACE_FULL;
        w->addresses[w->count++] = dwk_unwind_frame_address(w->stepper.frame) + 1;
    }
    return result == DWKI_NEEDS_REGISTER ? DWK_BACKTRACE_BAD_STACK : result;
}

/* What the quick walk follows. */
typedef struct position {
    uintptr_t entry; /* as a trace holds it */
    uintptr_t stack_pointer;
    uintptr_t frame_pointer;
} position;

/* What it keeps for the frames that its inner loop leaves. */
typedef struct quick_walk {
    position at;
    /* The start, or where the last full step led. More registers are known there. */
    position resumed;
    uintptr_t link; /* the link register there, or 0 */
    bool frame_is_loaded;
} quick_walk;

static bool has_moved(const quick_walk *q)
{
    return q->at.entry != q->resumed.entry || q->at.stack_pointer != q->resumed.stack_pointer;
}

static uintptr_t register_or_zero(const dwk_unwind_frame *frame, uint32_t number)
{
    uint64_t value = 0;
    dwk_registers_get(&frame->registers, number, &value);
    return value;
}

__attribute__((noinline)) static outcome step_by_row(walk *w, quick_walk *q)
{
    dwk_unwind_frame *frame = w->stepper.frame;
    if (!q->frame_is_loaded)
        dwki_stepper_start(&w->stepper, w->start, w->from_signal);
    q->frame_is_loaded = true;
    if (has_moved(q)) {
        frame->pc = q->at.entry;
        frame->flags = DWK_UNWIND_AFTER_CALL;
        frame->registers = (dwk_registers){0};
        dwk_registers_set(&frame->registers, DWKI_STACK_POINTER, q->at.stack_pointer);
        dwk_registers_set(&frame->registers, DWKI_FRAME_POINTER, q->at.frame_pointer);
    }
    outcome result = dwki_step(&w->stepper);
    q->at =
        (position){dwk_unwind_frame_address(frame) + 1, register_or_zero(frame, DWKI_STACK_POINTER),
                   register_or_zero(frame, DWKI_FRAME_POINTER)};
    q->resumed = q->at;
    q->link = DWKI_HAS_LINK_REGISTER ? register_or_zero(frame, DWKI_RETURN_COLUMN) : 0;
    return result;
}

/* The choice of base is made a branch, which is predicted: a select would wait for the rule. */
static inline uintptr_t biased_base_of(dwki_quick_rule rule, position at)
{
    uintptr_t base = at.stack_pointer;
    if (DWKI_UNLIKELY(rule.from_frame_pointer)) {
        base = at.frame_pointer;
        DWKI_OPAQUE(base);
    }
    return base - SLOT_BIAS;
}

/* The usual step: the return address is on the stack above, and in the window. A return address
 * of 0 is left to a full step, as is all else that this refuses. */
DWKI_ALWAYS_INLINE bool step_in_window(uint64_t packed, dwki_window window, position *at)
{
    dwki_quick_rule rule = dwki_rule_unpack(packed);
    if (DWKI_UNLIKELY(rule.cfa_above == 0))
        return false;
    uintptr_t base = biased_base_of(rule, *at), slot = base + rule.return_slot * WORD;
    if (DWKI_UNLIKELY(slot < at->stack_pointer || !dwki_window_holds(window, slot)))
        return false;
    DWKI_OPAQUE(base); /* so that the load does its own addition */
    uintptr_t entry = dwki_strip_signature(dwki_load_word(base + rule.return_slot * WORD));
    if (DWKI_UNLIKELY(entry == 0))
        return false;
    if (rule.frame_below != 0) {
        uintptr_t frame_slot = slot - rule.frame_below * WORD;
        if (DWKI_UNLIKELY(!dwki_window_holds(window, frame_slot)))
            return false;
        at->frame_pointer = dwki_load_word(frame_slot);
    }
    at->entry = entry;
    at->stack_pointer = slot + rule.cfa_above * WORD;
    return true;
}

__attribute__((noinline)) static uint64_t find_plugin_rule(walk *w, uintptr_t entry)
{
    if (!dwki_range_has(w->plugin.range, entry - 1)) {
        if (!dwki_plugin_place_at(entry - 1, &w->plugin))
            return 0;
        w->salt = dwki_rule_salt(dwki_plugin_hash(&w->plugin));
    }
    uint64_t salt =
        w->salt != 0 ? w->salt : dwki_rule_salt(dwki_plugin_frame_hash(&w->plugin, entry - 1));
    return dwki_rule_find(&w->stepper.backtrace->rules, entry ^ salt);
}

/* Any step, by the cheapest means that will do. */
DWKI_ALWAYS_INLINE outcome step_once(walk *w, quick_walk *q)
{
    uint64_t packed = dwki_rule_find(&w->stepper.backtrace->rules, q->at.entry);
    if (DWKI_UNLIKELY(packed == 0))
        packed = find_plugin_rule(w, q->at.entry);
    if (packed == 0)
        return step_by_row(w, q);
    dwki_quick_rule rule = dwki_rule_unpack(packed);
    uintptr_t slot = biased_base_of(rule, q->at) + rule.return_slot * WORD;
    if (rule.cfa_above != 0) {
        if (!dwki_window_holds(w->stepper.window, slot))
            w->stepper.window = dwki_window_around(slot);
        return step_in_window(packed, w->stepper.window, &q->at) ? DWKI_STEPPED : step_by_row(w, q);
    }
    if (rule.return_slot == 0)
        return DWK_BACKTRACE_COMPLETE;
    if (q->link == 0 || rule.frame_below != 0 || has_moved(q))
        return step_by_row(w, q);
    q->at.entry = dwki_strip_signature(q->link);
    q->at.stack_pointer = slot;
    q->link = 0;
    return DWKI_STEPPED;
}

/* Stores the present entry and those that usual steps lead to, while there is room. */
DWKI_ALWAYS_INLINE void run_in_window(walk *w, position *from, uint64_t salt)
{
    dwki_rule_cache *cache = &w->stepper.backtrace->rules;
    dwki_window window = w->stepper.window;
    position at = *from;
    uintptr_t *next = w->addresses + w->count;
    uintptr_t *end = w->addresses + w->capacity;
    do
        *next++ = at.entry;
    while (next != end && step_in_window(dwki_rule_find(cache, at.entry ^ salt), window, &at));
    w->count = (size_t)(next - w->addresses);
    *from = at;
}

__attribute__((noinline)) static void run_in_listed_code(walk *w, position *from)
{
    run_in_window(w, from, 0);
}

__attribute__((noinline)) static void run_in_plugin(walk *w, position *from)
{
    run_in_window(w, from, w->salt);
}

static outcome walk_quickly(walk *w)
{
    const uintptr_t *general = w->start->general;
    position start = {w->start->pc + 1, general[DWKI_STACK_POINTER], general[DWKI_FRAME_POINTER]};
    quick_walk q = {
        .at = start,
        .resumed = start,
        .link = DWKI_HAS_LINK_REGISTER ? general[DWKI_RETURN_COLUMN % DWKI_GENERAL_REGISTERS] : 0};
    outcome result = w->from_signal ? DWKI_STEPPED : step_once(w, &q);
    for (; result == DWKI_STEPPED; result = step_once(w, &q)) {
        if (w->count == w->capacity)
            return DWK_BACKTRACE_FULL;
        if (DWKI_UNLIKELY(q.at.entry < w->plugin.range.end && q.at.entry > w->plugin.range.begin))
            run_in_plugin(w, &q.at);
        else
            run_in_listed_code(w, &q.at);
    }
    return result;
}

/* Never inlined, since the walk leaves out exactly one frame as the library's own. */
__attribute__((noinline)) size_t dwk_backtrace_capture(dwk_backtrace *backtrace,
                                                       const void *ucontext, uintptr_t *addresses,
                                                       size_t capacity, dwk_backtrace_end *end)
{
    dwki_start_registers start;
    if (ucontext) {
        dwki_registers_of_signal(&start, ucontext);
        dwki_interrupted_entry = start.pc + 1;
    } else {
        dwki_registers_here(&start);
    }
    dwk_unwind_frame frame;
    walk w = {.stepper = {.backtrace = backtrace, .frame = &frame},
              .start = &start,
              .addresses = addresses,
              .capacity = capacity,
              .from_signal = ucontext != NULL};
    outcome result = walk_quickly(&w);
    if (result == DWKI_NEEDS_REGISTER)
        result = walk_fully(&w);
    if (end)
        *end = result;
    return w.count;
}
