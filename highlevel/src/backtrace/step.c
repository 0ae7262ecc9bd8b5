#include "backtrace/step.h"

#include "backtrace/loader/mappings.h"
#include "backtrace/loader/plugin.h"

#include <dwarf/lowlevel/expr.h>

enum {
    WORD = sizeof(uintptr_t),
    RULE_STORAGE = 96,
};

_Thread_local uintptr_t dwki_interrupted_entry DWKI_SIGNAL_SAFE_TLS;

/* The rules of one step, and where they are looked for. */
typedef struct rule_search {
    dwk_backtrace *backtrace;
    const dwk_unwind_frame *frame;
    dwk_memory stack;
    dwk_memory code;
    dwki_unwind_rules rules;
    dwk_cfi_rule *storage;
} rule_search;

/* Returns the slot, if the rule was new and is simple. */
static dwki_rule_slot *cache_rules(const rule_search *s, uint64_t key)
{
    dwki_rule_cache *cache = &s->backtrace->rules;
    dwki_quick_rule quick;
    return dwki_rule_find(cache, key) == 0 && dwki_rule_make(&s->rules, &quick)
               ? dwki_rule_store(cache, key, quick)
               : NULL;
}

__attribute__((noinline)) static bool plugin_rules_at(rule_search *s, uint64_t address)
{
    dwki_plugin_place place;
    dwki_plugin plugin;
    if (!dwki_plugin_place_at(address, &place) ||
        !dwki_plugin_read(&place, address, s->code, &plugin))
        return false;
    dwki_loaded_frames frames;
    dwki_loaded_find_frames(&plugin.file, &frames);
    if (!dwki_frame_table_rules(&frames, address, s->storage, RULE_STORAGE, &s->rules))
        return false;
    s->rules.bias = plugin.file.bias;
    uint64_t hash = dwki_plugin_hash(&place);
    uint64_t salt = dwki_rule_salt(hash != 0 ? hash : dwki_plugin_frame_hash(&place, address));
    if (salt != 0)
        cache_rules(s, (address + 1) ^ salt);
    return true;
}

static bool rules_at(rule_search *s, uint64_t address)
{
    dwki_loaded_module *module = dwki_modules_at(&s->backtrace->modules, address);
    if (!module)
        return plugin_rules_at(s, address);
    if (!dwki_frame_table_rules(&module->frames, address, s->storage, RULE_STORAGE, &s->rules))
        return false;
    s->rules.bias = module->file.bias;
    /* A removal that this check misses has yet to forget the module's rules. */
    dwki_rule_slot *slot = cache_rules(s, address + 1);
    if (slot && module->removed)
        *slot = 0;
    return true;
}

/* Code that a JIT did not register counts too. */
static bool is_code(const rule_search *s, uint64_t address)
{
    dwki_own_mapping mapping;
    return dwki_modules_at(&s->backtrace->modules, address) || dwki_plugin_has_code_at(address) ||
           (dwki_own_mapping_at(address, &mapping, NULL) && mapping.is_executable);
}

/* Where the present rules return to, or 0. */
static uint64_t caller_by_rules(const rule_search *s)
{
    uint64_t pc;
    return dwki_unwind_peek(&s->backtrace->machine, s->stack, &s->rules, s->frame, &pc) ? pc : 0;
}

static bool is_interrupted(const rule_search *s)
{
    return !(s->frame->flags & DWK_UNWIND_AFTER_CALL);
}

static bool use_entry_rules(rule_search *s)
{
    s->rules = dwki_entry_rules(&s->backtrace->machine, s->storage);
    return true;
}

/* Sets the rules, and gives the code that they return to, or 0. */
static uint64_t try_frame_pointer(rule_search *s)
{
    uint64_t frame_pointer;
    uint64_t stack_pointer = 0;
    dwk_registers_get(&s->frame->registers, DWKI_STACK_POINTER, &stack_pointer);
    if (!dwk_registers_get(&s->frame->registers, DWKI_FRAME_POINTER, &frame_pointer) ||
        frame_pointer % WORD != 0 || frame_pointer < stack_pointer)
        return 0;
    s->rules = dwki_frame_pointer_rules(&s->backtrace->machine, s->storage);
    uint64_t caller = caller_by_rules(s);
    if (DWKI_LEAF_RECORD_IS_SHORT && is_interrupted(s) && caller > frame_pointer &&
        !is_code(s, caller - 1)) {
        s->storage[0] =
            (dwk_cfi_rule){.reg = DWKI_FRAME_POINTER, .kind = DWK_RULE_OFFSET, .offset = -WORD};
        s->rules.row.rule_count = 1;
        caller = caller_by_rules(s);
    }
    return caller != 0 && is_code(s, caller - 1) ? caller : 0;
}

/* A signal in a linker's stub, or after a call through a bad pointer, finds no frame made. That
 * guess stands if it leads to code that has rules, unless the frame pointer makes a better one. */
static bool guess_rules(rule_search *s, bool follows_frame_pointers)
{
    use_entry_rules(s);
    uint64_t at_entry = is_interrupted(s) ? caller_by_rules(s) : 0;
    bool has_rules = at_entry != 0 && rules_at(s, at_entry - 1);
    if (!follows_frame_pointers)
        return has_rules && use_entry_rules(s);

    bool leads_to_code = has_rules || (at_entry != 0 && is_code(s, at_entry - 1));
    if (leads_to_code && !is_code(s, s->frame->pc))
        return use_entry_rules(s);
    bool frameless = leads_to_code && dwki_is_frameless(s->code, s->frame->pc, at_entry, has_rules);
    uint64_t by_frame_pointer = try_frame_pointer(s);
    if (by_frame_pointer != 0 && (!frameless || by_frame_pointer == at_entry))
        return true;
    return (has_rules || frameless) && use_entry_rules(s);
}

/* Only x86-64's C library describes the signal trampoline fully, and not every one does. */
static bool find_rules(rule_search *s)
{
    const dwki_unwind_machine *machine = &s->backtrace->machine;
    uint64_t address = dwk_unwind_frame_address(s->frame);
    bool rules_first = machine->arch->trusts_trampoline_rules;
    return (rules_first && rules_at(s, address)) ||
           dwki_trampoline_rules(machine, s->code, s->frame, s->storage, &s->rules) ||
           (!rules_first && rules_at(s, address));
}

static bool reads_vector_length(dwk_bytes expression)
{
    dwk_encoding encoding = {.version = 5, .address_size = WORD, .big_endian = DWKI_BIG_ENDIAN};
    dwk_expr_iter iter = dwk_expr_begin(expression, encoding);
    dwk_expr_op op;
    for (uint64_t number; dwk_expr_next(&iter, &op, NULL) == DWK_OK;) {
        if (dwk_expr_op_register(&op, &number) && number == DWKI_VECTOR_LENGTH)
            return true;
    }
    return false;
}

/* The length belongs to the thread, so the processor has it for every frame. */
static void supply_vector_length(const dwk_cfi_row *row, dwk_unwind_frame *frame)
{
    bool is_needed =
        row->cfa.kind == DWK_CFA_IS_EXPRESSION && reads_vector_length(row->cfa.expression);
    for (size_t i = 0; i < row->rule_count && !is_needed; i++)
        is_needed = row->rules[i].kind == DWK_RULE_EXPRESSION &&
                    reads_vector_length(row->rules[i].expression);
    uint64_t length;
    if (is_needed && dwki_read_vector_length(&length))
        dwk_registers_set(&frame->registers, DWKI_VECTOR_LENGTH, length);
}

dwki_step_outcome dwki_step(dwki_stepper *stepper)
{
    dwk_backtrace *backtrace = stepper->backtrace;
    dwk_unwind_frame *frame = stepper->frame;
    dwk_cfi_rule storage[RULE_STORAGE];
    dwki_window code_window = {0};
    rule_search s = {.backtrace = backtrace,
                     .frame = frame,
                     .stack = {dwki_read_memory, &stepper->window},
                     .code = {dwki_read_memory, &code_window},
                     .storage = storage};
    backtrace->modules.readers++;
    dwk_status status = DWK_NOT_FOUND;
    if (find_rules(&s) || guess_rules(&s, stepper->follows_frame_pointers)) {
        if (DWKI_VECTOR_LENGTH != 0)
            supply_vector_length(&s.rules.row, frame);
        status = dwki_unwind_apply(&backtrace->machine, s.stack, &s.rules, frame, frame, NULL);
    }
    backtrace->modules.readers--;
    if (status == DWK_OK && is_interrupted(&s))
        dwki_interrupted_entry = frame->pc + 1;
    switch (status) {
    case DWK_OK: return DWKI_STEPPED;
    case DWK_END: return DWK_BACKTRACE_COMPLETE;
    case DWK_NOT_FOUND: return DWK_BACKTRACE_NO_RULES;
    case DWK_E_UNAVAILABLE: return DWKI_NEEDS_REGISTER;
    default: return DWK_BACKTRACE_BAD_STACK;
    }
}

void dwki_stepper_start(dwki_stepper *stepper, const dwki_start_registers *start, bool from_signal)
{
    *stepper->frame = (dwk_unwind_frame){.pc = start->pc};
    for (uint32_t i = 0; i < DWKI_GENERAL_REGISTERS; i++) {
        if (from_signal || stepper->backtrace->machine.callee_saved[i] || i == DWKI_STACK_POINTER ||
            i == DWKI_RETURN_COLUMN)
            dwk_registers_set(&stepper->frame->registers, i, start->general[i]);
    }
}
