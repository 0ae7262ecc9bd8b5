/* Walks the running thread's stack.
 *
 * The quick walk follows only the stack pointer, the frame pointer and the return address, by
 * cached rules. A frame with no cached rule takes a full step, which fills the cache if it can. If
 * that step needs a register that the quick walk dropped, the walk starts again with full steps. */
#include "backtrace/internal.h"
#include "backtrace/probe.h"

enum {
    WORD = sizeof(uintptr_t),
    SLOT_BIAS = DWKI_RULE_SLOT_BIAS * WORD,
    RULE_STORAGE = 96,
    HAS_LINK_REGISTER = DWKI_RETURN_COLUMN < DWKI_GENERAL_REGISTERS,
};

/* How a step or a walk came out: a dwk_backtrace_end, or one of these. */
typedef uint32_t outcome;
enum {
    STEPPED = 100,
    NEEDS_REGISTER,
};

typedef struct walk {
    dwk_backtrace *backtrace;
    const dwki_start_registers *start;
    uintptr_t *addresses;
    size_t capacity;
    size_t count;
    bool from_signal; /* otherwise the first frame is the library's own, and is left out */
    dwki_window window;
    dwk_unwind_frame *frame; /* for full steps */
} walk;

/* A register's slot from the CFA, or 0 if it is unchanged. False for any other rule. */
static bool slot_of(const dwk_cfi_rule *rule, uint64_t *offset)
{
    bool saved = rule && rule->kind == DWK_RULE_OFFSET;
    *offset = saved ? (uint64_t)rule->offset : 0;
    return saved ? rule->offset < 0 && rule->offset % WORD == 0
                 : !rule || rule->kind == DWK_RULE_SAME_VALUE;
}

/* A distance that comes out negative is too large for the cache, which refuses it. */
static bool make_quick(const dwki_unwind_rules *rules, dwki_quick_rule *quick)
{
    const dwk_cfi_row *row = &rules->row;
    const dwk_cfi_rule *return_rule = dwk_cfi_row_rule(row, rules->return_column);
    *quick = (dwki_quick_rule){0};
    if (return_rule && return_rule->kind == DWK_RULE_UNDEFINED)
        return true;

    uint64_t return_offset;
    uint64_t frame_offset;
    if (rules->signal_frame || rules->return_column != DWKI_RETURN_COLUMN ||
        row->cfa.kind != DWK_CFA_IS_REGISTER || row->cfa.offset < 0 ||
        row->cfa.offset % WORD != 0 || dwk_cfi_row_rule(row, DWKI_STACK_POINTER) ||
        !slot_of(return_rule, &return_offset) ||
        !slot_of(dwk_cfi_row_rule(row, DWKI_FRAME_POINTER), &frame_offset))
        return false;
    *quick = (dwki_quick_rule){
        .return_slot = ((uint64_t)row->cfa.offset + return_offset + SLOT_BIAS) / WORD,
        .cfa_above = -return_offset / WORD,
        .frame_below = frame_offset != 0 ? (return_offset - frame_offset) / WORD : 0,
        .from_frame_pointer = row->cfa.reg == DWKI_FRAME_POINTER};
    return quick->from_frame_pointer || row->cfa.reg == DWKI_STACK_POINTER;
}

static bool rules_at(dwk_backtrace *backtrace, uint64_t address, dwk_cfi_rule *storage,
                     dwki_unwind_rules *rules)
{
    dwki_loaded_module *module = dwki_modules_at(&backtrace->modules, address);
    if (!module || !dwki_module_is_loaded(module) ||
        !dwki_frame_table_rules(&module->frames, address, storage, RULE_STORAGE, rules))
        return false;
    rules->bias = module->bias;

    dwki_quick_rule quick;
    if (dwki_rule_find(&backtrace->rules, address + 1) != 0 || !make_quick(rules, &quick))
        return true;
    /* A removal that this check misses has yet to forget the module's rules. */
    dwki_rule_slot *slot = dwki_rule_store(&backtrace->rules, address + 1, quick);
    if (slot && module->removed)
        *slot = 0;
    return true;
}

/* Only x86-64's C library describes the signal trampoline fully, and not every one does. */
static bool find_rules(walk *w, dwk_memory memory, dwk_cfi_rule *storage, dwki_unwind_rules *rules)
{
    dwk_backtrace *backtrace = w->backtrace;
    const dwki_unwind_machine *machine = &backtrace->machine;
    dwki_window code_window = {0};
    dwk_memory code = {dwki_read_memory, &code_window};
    uint64_t address = dwk_unwind_frame_address(w->frame);
    if (!HAS_LINK_REGISTER && rules_at(backtrace, address, storage, rules))
        return true;
    if (dwki_trampoline_rules(machine, code, w->frame, storage, rules) ||
        (HAS_LINK_REGISTER && rules_at(backtrace, address, storage, rules)))
        return true;

    /* A signal in a linker's stub, or after a call through a bad pointer, finds no frame made. The
     * guess stands if it leads to code that has rules. */
    uint64_t pc;
    *rules = dwki_entry_rules(machine, storage);
    if (w->frame->flags & DWK_UNWIND_AFTER_CALL ||
        !dwki_unwind_peek(machine, memory, rules, w->frame, &pc) ||
        !rules_at(backtrace, pc - 1, storage, rules))
        return false;
    *rules = dwki_entry_rules(machine, storage);
    return true;
}

__attribute__((noinline)) static outcome step_fully(walk *w)
{
    dwk_backtrace *backtrace = w->backtrace;
    dwk_memory memory = {dwki_read_memory, &w->window};
    dwk_cfi_rule storage[RULE_STORAGE];
    dwki_unwind_rules rules;
    backtrace->modules.readers++;
    dwk_status status = DWK_NOT_FOUND;
    if (find_rules(w, memory, storage, &rules))
        status = dwki_unwind_apply(&backtrace->machine, memory, &rules, w->frame, w->frame, NULL);
    backtrace->modules.readers--;
    switch (status) {
    case DWK_OK: return STEPPED;
    case DWK_END: return DWK_BACKTRACE_COMPLETE;
    case DWK_NOT_FOUND: return DWK_BACKTRACE_NO_RULES;
    case DWK_E_UNAVAILABLE: return NEEDS_REGISTER;
    default: return DWK_BACKTRACE_BAD_STACK;
    }
}

static void load_start(walk *w)
{
    *w->frame = (dwk_unwind_frame){.pc = w->start->pc};
    for (uint32_t i = 0; i < DWKI_GENERAL_REGISTERS; i++) {
        if (w->from_signal || w->backtrace->machine.callee_saved[i] || i == DWKI_STACK_POINTER ||
            i == DWKI_RETURN_COLUMN)
            dwk_registers_set(&w->frame->registers, i, w->start->general[i]);
    }
}

static outcome walk_fully(walk *w)
{
    load_start(w);
    w->count = 0;
    outcome result = w->from_signal ? STEPPED : step_fully(w);
    for (; result == STEPPED; result = step_fully(w)) {
        if (w->count == w->capacity)
            return DWK_BACKTRACE_FULL;
        w->addresses[w->count++] = dwk_unwind_frame_address(w->frame) + 1;
    }
    return result == NEEDS_REGISTER ? DWK_BACKTRACE_BAD_STACK : result;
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
    dwk_unwind_frame *frame = w->frame;
    if (!q->frame_is_loaded)
        load_start(w);
    q->frame_is_loaded = true;
    if (has_moved(q)) {
        frame->pc = q->at.entry;
        frame->flags = DWK_UNWIND_AFTER_CALL;
        frame->registers = (dwk_registers){0};
        dwk_registers_set(&frame->registers, DWKI_STACK_POINTER, q->at.stack_pointer);
        dwk_registers_set(&frame->registers, DWKI_FRAME_POINTER, q->at.frame_pointer);
    }
    outcome result = step_fully(w);
    q->at =
        (position){dwk_unwind_frame_address(frame) + 1, register_or_zero(frame, DWKI_STACK_POINTER),
                   register_or_zero(frame, DWKI_FRAME_POINTER)};
    q->resumed = q->at;
    q->link = HAS_LINK_REGISTER ? register_or_zero(frame, DWKI_RETURN_COLUMN) : 0;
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

/* Any step, by the cheapest means that will do. */
DWKI_ALWAYS_INLINE outcome step_once(walk *w, quick_walk *q)
{
    uint64_t packed = dwki_rule_find(&w->backtrace->rules, q->at.entry);
    if (packed == 0)
        return step_by_row(w, q);
    dwki_quick_rule rule = dwki_rule_unpack(packed);
    uintptr_t slot = biased_base_of(rule, q->at) + rule.return_slot * WORD;
    if (rule.cfa_above != 0) {
        if (!dwki_window_holds(w->window, slot))
            w->window = dwki_window_around(slot);
        return step_in_window(packed, w->window, &q->at) ? STEPPED : step_by_row(w, q);
    }
    if (rule.return_slot == 0)
        return DWK_BACKTRACE_COMPLETE;
    if (q->link == 0 || rule.frame_below != 0 || has_moved(q))
        return step_by_row(w, q);
    q->at.entry = dwki_strip_signature(q->link);
    q->at.stack_pointer = slot;
    q->link = 0;
    return STEPPED;
}

/* Stores the present entry and those that usual steps lead to, while there is room. */
__attribute__((noinline)) static void run_in_window(walk *w, position *from)
{
    dwki_rule_cache *cache = &w->backtrace->rules;
    dwki_window window = w->window;
    position at = *from;
    uintptr_t *next = w->addresses + w->count;
    uintptr_t *end = w->addresses + w->capacity;
    do
        *next++ = at.entry;
    while (next != end && step_in_window(dwki_rule_find(cache, at.entry), window, &at));
    w->count = (size_t)(next - w->addresses);
    *from = at;
}

static outcome walk_quickly(walk *w)
{
    const uintptr_t *general = w->start->general;
    position start = {w->start->pc + 1, general[DWKI_STACK_POINTER], general[DWKI_FRAME_POINTER]};
    quick_walk q = {.at = start,
                    .resumed = start,
                    .link = HAS_LINK_REGISTER ? general[DWKI_RETURN_COLUMN % DWKI_GENERAL_REGISTERS]
                                              : 0};
    outcome result = w->from_signal ? STEPPED : step_once(w, &q);
    for (; result == STEPPED; result = step_once(w, &q)) {
        if (w->count == w->capacity)
            return DWK_BACKTRACE_FULL;
        run_in_window(w, &q.at);
    }
    return result;
}

/* Never inlined, since the walk leaves out exactly one frame as the library's own. */
__attribute__((noinline)) size_t dwk_backtrace_capture(dwk_backtrace *backtrace,
                                                       const void *ucontext, uintptr_t *addresses,
                                                       size_t capacity, dwk_backtrace_end *end)
{
    dwki_start_registers start;
    if (ucontext)
        dwki_registers_of_signal(&start, ucontext);
    else
        dwki_registers_here(&start);
    dwk_unwind_frame frame;
    walk w = {.backtrace = backtrace,
              .start = &start,
              .addresses = addresses,
              .capacity = capacity,
              .from_signal = ucontext != NULL,
              .frame = &frame};
    outcome result = walk_quickly(&w);
    if (result == NEEDS_REGISTER)
        result = walk_fully(&w);
    if (end)
        *end = result;
    return w.count;
}
