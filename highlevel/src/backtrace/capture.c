/* Walks the running thread's stack.
 *
 * The quick walk follows only the stack pointer, the frame pointer and the return address, by
 * cached rules. A frame with no cached rule takes a full step, which fills the cache if it can. If
 * that step needs a register that the quick walk dropped, the walk starts again with full steps. */
#include "backtrace/internal.h"
#include "backtrace/probe.h"
#include "backtrace/registers.h"

enum {
    WORD = sizeof(uintptr_t),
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

/* A slot as the cache holds it, if the register is saved in one or has no rule. */
static bool quick_slot(const dwk_cfi_rule *rule, uint32_t *slot)
{
    *slot = 0;
    if (!rule || rule->kind == DWK_RULE_SAME_VALUE)
        return true;
    if (rule->kind != DWK_RULE_OFFSET || rule->offset >= 0 || rule->offset < INT32_MIN ||
        rule->offset % WORD != 0)
        return false;
    *slot = (uint32_t)(rule->offset / -WORD);
    return true;
}

static bool make_quick(const dwki_unwind_rules *rules, dwki_quick_rule *quick)
{
    const dwk_cfi_row *row = &rules->row;
    const dwk_cfi_rule *return_rule = dwk_cfi_row_rule(row, rules->return_column);
    if (return_rule && return_rule->kind == DWK_RULE_UNDEFINED) {
        *quick = (dwki_quick_rule){.flags = DWKI_RULE_OUTERMOST};
        return true;
    }
    bool from_frame_pointer = row->cfa.reg == DWKI_FRAME_POINTER;
    *quick = (dwki_quick_rule){.flags = (from_frame_pointer ? DWKI_RULE_FROM_FRAME_POINTER : 0) |
                                        (row->ra_state != 0 ? DWKI_RULE_SIGNED : 0),
                               .cfa_offset = (uint32_t)row->cfa.offset};
    return !rules->signal_frame && rules->return_column == DWKI_RETURN_COLUMN &&
           row->cfa.kind == DWK_CFA_RULE_REGISTER && quick->cfa_offset == row->cfa.offset &&
           (from_frame_pointer || row->cfa.reg == DWKI_STACK_POINTER) &&
           !dwk_cfi_row_rule(row, DWKI_STACK_POINTER) &&
           quick_slot(return_rule, &quick->return_slot) &&
           quick_slot(dwk_cfi_row_rule(row, DWKI_FRAME_POINTER), &quick->frame_slot);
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
    if (dwki_rule_find(&backtrace->rules, address, &quick) || !make_quick(rules, &quick))
        return true;
    /* A removal that this check misses has yet to forget the module's rules. */
    dwki_rule_slot *slot = dwki_rule_store(&backtrace->rules, address, quick);
    if (slot && module->removed)
        dwki_rule_slot_clear(slot);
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
    uintptr_t address; /* to look up */
    uintptr_t stack_pointer;
    uintptr_t frame_pointer;
    uintptr_t link; /* 0 if it is not known */
} position;

/* Where the last full step left off, which has more registers if nothing has moved since. */
typedef struct last_step {
    bool taken;
    position at;
} last_step;

__attribute__((noinline)) static outcome step_from(walk *w, last_step *last, position at)
{
    dwk_unwind_frame *frame = w->frame;
    if (!last->taken)
        load_start(w);
    last->taken = true;
    if (at.address != last->at.address || at.stack_pointer != last->at.stack_pointer) {
        frame->pc = at.address + 1;
        frame->flags = DWK_UNWIND_AFTER_CALL;
        frame->registers = (dwk_registers){0};
        dwk_registers_set(&frame->registers, DWKI_STACK_POINTER, at.stack_pointer);
        dwk_registers_set(&frame->registers, DWKI_FRAME_POINTER, at.frame_pointer);
    }
    outcome result = step_fully(w);

    uint64_t values[3] = {0};
    dwk_registers_get(&frame->registers, DWKI_STACK_POINTER, &values[0]);
    dwk_registers_get(&frame->registers, DWKI_FRAME_POINTER, &values[1]);
    if (HAS_LINK_REGISTER)
        dwk_registers_get(&frame->registers, DWKI_RETURN_COLUMN, &values[2]);
    last->at = (position){dwk_unwind_frame_address(frame), values[0], values[1], values[2]};
    return result;
}

/* False if the frame is in any way unusual, which leaves it to a full step. */
DWKI_ALWAYS_INLINE bool step_quickly(dwki_quick_rule rule, dwki_window *window, position *at)
{
    uintptr_t base =
        rule.flags & DWKI_RULE_FROM_FRAME_POINTER ? at->frame_pointer : at->stack_pointer;
    uintptr_t cfa = base + rule.cfa_offset;
    uintptr_t pc = at->link;
    uintptr_t frame_pointer = at->frame_pointer;
    if (DWKI_LIKELY(rule.return_slot != 0) &&
        (cfa <= at->stack_pointer ||
         !dwki_read_word(window, cfa - (uintptr_t)rule.return_slot * WORD, &pc)))
        return false;
    if (rule.frame_slot != 0 &&
        !dwki_read_word(window, cfa - (uintptr_t)rule.frame_slot * WORD, &frame_pointer))
        return false;
    if (rule.flags & DWKI_RULE_SIGNED)
        pc = dwki_strip_signature(pc);
    if (DWKI_UNLIKELY(pc == 0))
        return false;
    *at = (position){pc - 1, cfa, frame_pointer, 0};
    return true;
}

static outcome walk_quickly(walk *w)
{
    const uintptr_t *general = w->start->general;
    position at = {w->start->pc, general[DWKI_STACK_POINTER], general[DWKI_FRAME_POINTER],
                   HAS_LINK_REGISTER ? general[DWKI_RETURN_COLUMN % DWKI_GENERAL_REGISTERS] : 0};
    last_step last = {.at = at};
    dwki_rule_cache *cache = &w->backtrace->rules;
    dwki_window window = {0};
    uintptr_t *addresses = w->addresses;
    size_t capacity = w->capacity;
    size_t count = 0;
    outcome result = STEPPED;
    for (bool wanted = w->from_signal; result == STEPPED; wanted = true) {
        if (DWKI_LIKELY(wanted)) {
            if (DWKI_UNLIKELY(count == capacity)) {
                result = DWK_BACKTRACE_FULL;
                break;
            }
            addresses[count++] = at.address + 1;
        }
        dwki_quick_rule rule;
        bool cached = dwki_rule_find(cache, at.address, &rule);
        if (DWKI_UNLIKELY(cached && rule.flags & DWKI_RULE_OUTERMOST)) {
            result = DWK_BACKTRACE_COMPLETE;
        } else if (DWKI_UNLIKELY(!cached || !step_quickly(rule, &window, &at))) {
            result = step_from(w, &last, at);
            at = last.at;
        }
    }
    w->count = count;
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
