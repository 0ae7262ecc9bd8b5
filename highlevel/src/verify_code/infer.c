/* dwk_infer_cfi: picks a rule that the state proves at each instruction, and writes the changes. */
#include "code/flow.h"
#include "verify_code/wording.h"

#include <dwarf/highlevel/infer_cfi.h>

#include <string.h>

enum {
    MAX_DIRECTIVE = 256
};

typedef struct inference {
    dwki_code_program program;
    dwki_code_function f;
    DWKI_ARRAY(dwk_symbol) starts; /* of functions, in order of address */
    dwk_status status;

    dwki_guesses guesses;
    dwki_code_rules said; /* by the directives so far */
    bool is_signed;
    DWKI_ARRAY(dwk_inferred_directive) directives;
    dwki_arena texts;
    dwki_obstacle obstacle;
    uint64_t obstacle_address;
} inference;

static void give_up(inference *in, dwki_obstacle obstacle, uint64_t address)
{
    if (in->obstacle)
        return;
    in->obstacle = obstacle;
    in->obstacle_address = address;
}

static const char *keep_text(inference *in, dwki_text *text)
{
    dwki_put_char(text, '\0');
    const char *kept = dwki_arena_keep(&in->texts, text->buffer, text->used, 1, NULL);
    if (!kept)
        in->status = DWK_E_NO_MEMORY;
    text->used = 0;
    return kept;
}

static void add(inference *in, uint64_t address, const char *text, const char *formula)
{
    dwk_inferred_directive directive = {address, text, formula, {0}};
    dwk_status status = DWKI_PUSH(in->f.memory, &in->directives, NULL, directive);
    if (status != DWK_OK)
        in->status = status;
}

static void add_rule(inference *in, uint64_t address, unsigned reg, dwki_saved_place place)
{
    const dwki_machine *machine = in->program.machine;
    char buffer[MAX_DIRECTIVE];
    dwki_text text = dwki_fixed_text(buffer, sizeof buffer);
    dwki_code_formula earlier = in->said.cfa, cfa = place.formula;
    bool is_escape = false;
    if (reg == DWKI_THE_CFA && dwki_formula_is_plain(earlier) && dwki_formula_is_plain(cfa) &&
        earlier.base == cfa.base && cfa.offset >= 0) {
        DWKI_PUT(&text, ".cfi_def_cfa_offset ");
        dwki_put_signed(&text, cfa.offset);
    } else {
        is_escape = dwki_put_directive(&text, machine, reg, place);
    }
    const char *directive = keep_text(in, &text);
    if (is_escape)
        dwki_put_whole_rule(&text, machine, reg, place);
    add(in, address, directive, is_escape ? keep_text(in, &text) : NULL);
}

/* Whether the frame pointer is set up as compilers do it: at its own slot, or at the CFA. */
static bool has_frame_pointer(const dwki_state *state, const dwki_machine *machine)
{
    dwki_value value = state->registers[machine->frame_pointer];
    const dwki_slot *slot = dwki_state_slot_at(state, value);
    return dwki_value_is(value, DWKI_STACK, 0) ||
           (value.kind == DWKI_STACK && slot && slot->reg == machine->frame_pointer);
}

static void describe_cfa(inference *in, const dwki_state *state, uint64_t address)
{
    const dwki_machine *machine = in->program.machine;
    unsigned base =
        has_frame_pointer(state, machine) ? machine->frame_pointer : machine->stack_pointer;
    dwki_code_formula cfa = dwki_state_find_cfa(state, machine, dwki_formula_at(base, 0));
    if (cfa.base == DWKI_UNTRACKED)
        give_up(in, state->stack_replaced ? DWKI_SWITCHES_STACKS : DWKI_STACK_LOST, address);
    else if (!dwki_same_formula(cfa, in->said.cfa))
        add_rule(in, address, DWKI_THE_CFA, (dwki_saved_place){DWKI_IN_SLOT, cfa});
    in->said.cfa = cfa;
}

static bool may_be_saved(const dwki_state *state, unsigned reg)
{
    for (size_t i = 0; i < state->slot_count; i++)
        if (state->slots[i].reg == reg)
            return true;
    return state->hidden & dwki_register_bit(reg);
}

/* A register that is overwritten and was never saved is undefined. */
static void describe_register(inference *in, const dwki_state *state, unsigned reg,
                              uint64_t address)
{
    const dwki_machine *machine = in->program.machine;
    dwki_saved_place place = dwki_state_find_place(state, machine, reg);
    if (place.kind == DWKI_IN_SLOT && dwki_value_is(state->registers[reg], DWKI_CALLERS, reg) &&
        dwki_state_is_below_stack(state, machine, dwki_formula_value(state, place.formula), 0))
        place = (dwki_saved_place){.kind = DWKI_NO_RULE};
    if (place.kind == DWKI_ELSEWHERE && reg == machine->return_address)
        give_up(in, DWKI_RETURN_ADDRESS_LOST, address);
    else if (place.kind == DWKI_ELSEWHERE && may_be_saved(state, reg))
        give_up(in, DWKI_REGISTER_LOST, address);
    else if (!dwki_same_place(place, in->said.places[reg]))
        add_rule(in, address, reg, place);
    in->said.places[reg] = place;
}

/* Code is taken to be right, so if it seems to leave a frame behind, it has been misread. */
static void check_exit(inference *in, const dwki_visit *at)
{
    const dwki_instruction *insn = &at->step->insn;
    bool has_frame = !dwki_cfa_is_proven(at->after, dwki_entry_cfa(in->program.machine));
    bool jumps_out =
        insn->flow == DWKI_JUMP && !insn->is_indirect && at->step->target == DWKI_NO_INDEX;
    if (has_frame && insn->flow == DWKI_RETURN)
        give_up(in, at->after->stack_replaced ? DWKI_SWITCHES_STACKS : DWKI_UNBALANCED,
                insn->address);
    if (has_frame ? jumps_out && in->guesses.may_lack_frame
                  : insn->flow == DWKI_CALL && in->guesses.may_have_frame)
        give_up(in, DWKI_UNKNOWN_CASES, insn->address);
}

static void visit(void *user, const dwki_visit *at)
{
    inference *in = user;
    const dwki_convention *convention = &in->f.convention;
    uint64_t address = at->step->insn.address;
    if (in->obstacle || in->status != DWK_OK)
        return;
    /* A call's rules must hold while the callee runs. */
    dwki_state state;
    dwki_state_copy(&state, at->before, convention->machine);
    if (at->step->insn.flow == DWKI_CALL && at->step->callee.kind != DWKI_SHORT_CALLEE)
        dwki_state_call(&state, convention);
    else if (at->step->insn.flow == DWKI_CALL)
        dwki_function_forget_callees_writes(&in->f, at->step, &state);

    if (at->step->has_two_frames)
        give_up(in, DWKI_TWO_FRAMES, address);
    if (state.signing_key == DWKI_KEYS_DIFFER)
        give_up(in, DWKI_RETURN_ADDRESS_LOST, address);
    if (in->is_signed != (state.signing_key != 0))
        add(in, address, ".cfi_negate_ra_state", NULL);
    in->is_signed = state.signing_key != 0;
    describe_cfa(in, &state, address);
    for (uint64_t bits = convention->preserved; bits != 0; bits &= bits - 1)
        describe_register(in, &state, dwki_first_register(bits), address);
    check_exit(in, at);
}

static bool uses_second_key(const dwki_code_function *f)
{
    for (const dwki_step *step = f->steps.items; step < f->steps.items + f->steps.count; step++)
        if (step->insn.effects[0].kind == DWKI_SIGN && step->insn.effects[0].sum.number == 2)
            return true;
    return false;
}

static dwk_status describe(inference *in, dwk_error *error)
{
    dwki_code_function *f = &in->f;
    bool found = false;
    if (dwki_is_cold_part(f->extent->symbol))
        give_up(in, DWKI_COLD_PART, f->range.begin);
    if (f->has_undecoded)
        give_up(in, DWKI_UNKNOWN_INSTRUCTION, f->first_undecoded);
    DWKI_TRY(dwki_function_read_callees(f, &found, error));
    DWKI_TRY(dwki_flow_settle_unaided(f, &in->guesses, error));
    give_up(in, f->obstacle, f->range.begin);
    const dwki_step *unreached = in->obstacle ? NULL : dwki_flow_first_unreached(f, NULL);
    if (unreached)
        give_up(in, DWKI_UNREACHED, unreached->insn.address);
    if (in->obstacle)
        return DWK_OK;

    dwki_rules_on_entry(&in->said, in->program.machine);
    in->is_signed = false;
    add(in, f->range.begin, ".cfi_startproc", NULL);
    if (uses_second_key(f))
        add(in, f->range.begin, ".cfi_b_key_frame", NULL);
    dwki_flow_walk(f, visit, in);
    add(in, f->range.end, ".cfi_endproc", NULL);
    return in->status == DWK_OK ? DWK_OK : dwki_fail(error, in->status, "out of memory");
}

/* A symbol with no size reaches to the next function. DWK_NOT_FOUND if it has no code. */
static dwk_status infer_function(inference *in, const dwk_symbol *symbol,
                                 dwk_inference_callback take, void *user, dwk_error *error)
{
    size_t next = dwki_count_up_to(in->starts.items, in->starts.count, sizeof *symbol,
                                   offsetof(dwk_symbol, address), symbol->address);
    dwki_code_extent extent = {.range = {symbol->address, UINT64_MAX}, .symbol = symbol};
    if (symbol->size > 0)
        extent.range.end = symbol->address + symbol->size;
    else if (next < in->starts.count)
        extent.range.end = in->starts.items[next].address;
    DWKI_TRY(dwki_function_decode(&in->f, &extent, error));

    in->directives.count = 0;
    in->obstacle = DWKI_NO_OBSTACLE;
    dwki_arena_release(&in->texts);
    DWKI_TRY(describe(in, error));
    dwk_inferred_function result = {.name = symbol->name, .range = in->f.range};
    if (in->obstacle) {
        result.obstacle = dwki_obstacle_text(in->obstacle);
        result.obstacle_address = in->obstacle_address;
    } else {
        result.directives = in->directives.items;
        result.directive_count = in->directives.count;
    }
    return take(user, &result) ? DWK_OK : DWK_END;
}

/* Of aliases, the largest comes first. */
static int compare_starts(const void *left, const void *right)
{
    const dwk_symbol *a = left, *b = right;
    return a->address != b->address ? dwki_compare_u64(a->address, b->address)
                                    : dwki_compare_u64(b->size, a->size);
}

static bool is_in_code(const dwk_object *object, uint64_t address)
{
    const dwk_object_section *section = dwk_object_section_at(object, address);
    return section && (section->flags & DWK_OBJECT_SECTION_CODE);
}

/* Assembly source often gives its functions no type. */
static dwk_status collect_starts(inference *in, dwk_error *error)
{
    const dwki_code_program *program = &in->program;
    for (size_t i = 0; i < program->symbols.count; i++)
        DWKI_TRY(DWKI_PUSH(program->memory, &in->starts, error, program->symbols.items[i]));
    const dwk_symbol *symbol;
    for (size_t i = 0; dwk_object_symbol_by_index(program->object, i, &symbol, NULL) == DWK_OK; i++)
        if (symbol->kind == DWK_SYMBOL_OTHER && (symbol->flags & DWK_SYMBOL_IS_DEFINED) &&
            (symbol->flags & DWK_SYMBOL_IS_GLOBAL) && is_in_code(program->object, symbol->address))
            DWKI_TRY(DWKI_PUSH(program->memory, &in->starts, error, *symbol));
    return dwki_sort(program->memory, in->starts.items, in->starts.count, sizeof *symbol,
                     compare_starts, error);
}

static dwk_status infer_named(inference *in, const char *name, dwk_inference_callback take,
                              void *user, dwk_error *error)
{
    dwk_symbol_match match;
    DWKI_TRY(dwk_context_symbol_by_name(in->program.context, name, &match, error));
    dwk_symbol symbol = {.name = match.name, .address = match.address, .size = match.size};
    return is_in_code(in->program.object, symbol.address)
               ? infer_function(in, &symbol, take, user, error)
               : DWK_NOT_FOUND;
}

/* A symbol inside a function is another way into it, and is not inferred apart. */
static dwk_status infer_all(inference *in, dwk_inference_callback take, void *user,
                            dwk_error *error)
{
    dwk_status outcome = DWK_NOT_FOUND;
    for (size_t i = 0; i < in->starts.count; i++) {
        const dwk_symbol *symbol = &in->starts.items[i];
        if (outcome == DWK_OK && symbol->address < in->f.range.end)
            continue;
        dwk_status status = infer_function(in, symbol, take, user, error);
        if (status == DWK_OK)
            outcome = DWK_OK;
        else if (status != DWK_NOT_FOUND)
            return status;
    }
    return outcome;
}

dwk_status dwk_infer_cfi(const dwk_context *context, const dwk_infer_options *options,
                         dwk_inference_callback take, void *user, dwk_error *error)
{
    DWKI_TRY(dwki_options_check(options, error));
    dwk_infer_options known;
    dwki_options_copy(&known, sizeof known, options);
    dwki_memory memory;
    dwki_memory_init(&memory, known.allocator, known.memory_limit);
    inference in = {.f.memory = &memory, .texts.memory = &memory};
    dwk_status status = dwki_program_open(&in.program, context, NULL, &memory, error);
    if (status == DWK_OK)
        status = dwki_function_init(&in.f, &in.program, error);
    if (status == DWK_OK)
        status = collect_starts(&in, error);
    if (status == DWK_OK)
        status = known.symbol ? infer_named(&in, known.symbol, take, user, error)
                              : infer_all(&in, take, user, error);
    dwki_arena_release(&in.texts);
    dwki_release(&memory, in.directives.items);
    dwki_release(&memory, in.starts.items);
    dwki_function_release(&in.f);
    dwki_program_close(&in.program);
    return status;
}
