/* Decides what each mismatch amounts to, once all functions are checked. */
#include "verify_code/checks.h"

#include <string.h>

enum {
    /* With this many functions exact throughout, a file's toolchain describes epilogues. */
    EXACT_FUNCTIONS_FOR_A_NORM = 3,
    /* How many edges back a function's new edge is sought among its others. */
    RECENT_EDGES = 16,
    /* How many times the calls are gone through, in each direction. */
    MAX_CALL_ROUNDS = 32,
};

typedef enum table_style {
    SHOWS_NOTHING, /* right, with no epilogue to describe */
    EXACT,         /* right everywhere, its epilogue included */
    LATE,          /* the same, but for a directive that compilers are known to write late */
    HABIT,         /* right at calls, with more left out than one slip explains */
    BORDERLINE,    /* the same but for one directive, so its neighbours decide */
    WRONG,
} table_style;

typedef struct dwki_outcome {
    uint64_t given_up, may_give_up;
    uint64_t exposed;  /* registers that some caller would lose, if it overwrote them */
    uint64_t reported; /* registers whose rules have drawn a finding */
    uint8_t style;
    bool is_exact; /* in its epilogue too, but for a directive that is known to come late */
    bool is_habit;
    bool jumps_astray; /* it has a mismatch with another function's rows */
    bool has_caller;
    bool is_vouched_for; /* its first row is borne out by its own return or by another function */
} dwki_outcome;

dwk_status dwki_verdicts_init(dwki_verdicts *verdicts, const dwki_code_program *program,
                              dwk_error *error)
{
    *verdicts = (dwki_verdicts){.program = program, .lock = DWKI_LOCK_INIT};
    verdicts->outcomes =
        dwki_allocate(program->memory, program->extents.count, sizeof(dwki_outcome), error);
    return verdicts->outcomes ? DWK_OK : DWK_E_NO_MEMORY;
}

void dwki_verdicts_release(dwki_verdicts *verdicts)
{
    if (!verdicts->program)
        return;
    dwki_release(verdicts->program->memory, verdicts->outcomes);
    dwki_release(verdicts->program->memory, verdicts->mismatches.items);
    dwki_release(verdicts->program->memory, verdicts->edges.items);
    dwki_lock_destroy(&verdicts->lock);
}

static uint32_t index_of(const dwki_verdicts *verdicts, const dwki_code_extent *extent)
{
    return (uint32_t)(extent - verdicts->program->extents.items);
}

static table_style style_of(const dwki_verdict *verdict)
{
    if (verdict->own.registers == 0)
        return verdict->has_late_directive   ? LATE
               : verdict->describes_epilogue ? EXACT
                                             : SHOWS_NOTHING;
    if (verdict->wrong_at_checkpoint || verdict->describes_epilogue || !verdict->describes_prologue)
        return WRONG;
    return verdict->wrong_cfa_steps > 1 ? HABIT : BORDERLINE;
}

static dwk_status add_mismatch(dwki_verdicts *verdicts, uint32_t extent, dwki_mismatch mismatch)
{
    const dwki_code_extent *target = dwki_program_extent_at(verdicts->program, mismatch.address);
    mismatch.extent = extent;
    mismatch.is_at_start = mismatch.is_foreign && target && target->range.begin == mismatch.address;
    return DWKI_PUSH(verdicts->program->memory, &verdicts->mismatches, NULL, mismatch);
}

static dwk_status add_mismatches(dwki_verdicts *verdicts, uint32_t extent,
                                 const dwki_mismatches *found)
{
    for (uint64_t bits = found->registers; bits != 0; bits &= bits - 1)
        DWKI_TRY(add_mismatch(verdicts, extent, found->of[dwki_first_register(bits)]));
    return DWK_OK;
}

/* A caller whose rows are not known is taken to know what it calls. */
static uint64_t unsaved_at(const dwki_code_function *f, const dwki_step *step)
{
    uint64_t unsaved = 0;
    for (uint64_t bits = f->obstacle ? 0 : f->convention.preserved; bits != 0; bits &= bits - 1)
        if (f->rules.items[step->rules].places[dwki_first_register(bits)].kind == DWKI_NO_RULE)
            unsaved |= dwki_register_bit(dwki_first_register(bits));
    return unsaved;
}

static dwk_status add_edge(dwki_verdicts *verdicts, dwki_code_edge edge)
{
    dwki_code_edge *edges = verdicts->edges.items;
    size_t count = verdicts->edges.count;
    for (size_t back = 1; back <= count && back <= RECENT_EDGES; back++) {
        dwki_code_edge *known = &edges[count - back];
        if (known->caller != edge.caller)
            break;
        if (known->callee == edge.callee) {
            known->unsaved |= edge.unsaved;
            known->is_call |= edge.is_call;
            known->to_start |= edge.to_start;
            return DWK_OK;
        }
    }
    return DWKI_PUSH(verdicts->program->memory, &verdicts->edges, NULL, edge);
}

static dwk_status add_function(dwki_verdicts *verdicts, const dwki_code_function *f,
                               const dwki_verdict *verdict)
{
    uint32_t index = index_of(verdicts, f->extent);
    DWKI_TRY(add_mismatches(verdicts, index, &verdict->own));
    DWKI_TRY(add_mismatches(verdicts, index, &verdict->foreign));
    if (verdicts->outcomes[index].style == LATE)
        DWKI_TRY(add_mismatch(verdicts, index, verdict->late_directive));
    for (const dwki_step *step = f->steps.items; step < f->steps.items + f->steps.count; step++) {
        const dwki_instruction *insn = &step->insn;
        if (!insn->has_target || (insn->target >= f->range.begin && insn->target < f->range.end))
            continue;
        const dwki_code_extent *callee = dwki_program_extent_at(f->program, insn->target);
        if (callee && !callee->is_global)
            DWKI_TRY(add_edge(verdicts, (dwki_code_edge){unsaved_at(f, step), index,
                                                         index_of(verdicts, callee) & 0x3fffffff,
                                                         insn->flow < DWKI_BRANCH,
                                                         insn->target == callee->range.begin}));
    }
    return DWK_OK;
}

dwk_status dwki_verdicts_add(dwki_verdicts *verdicts, const dwki_code_function *f,
                             const dwki_verdict *verdict)
{
    verdicts->outcomes[index_of(verdicts, f->extent)] =
        (dwki_outcome){.given_up = verdict->given_up,
                       .may_give_up = verdict->may_give_up,
                       .style = (uint8_t)style_of(verdict),
                       .is_exact = verdict->own.registers == 0 && verdict->describes_epilogue,
                       .jumps_astray = verdict->foreign.registers != 0,
                       .is_vouched_for = verdict->returns && verdict->own.registers == 0};
    dwki_lock_acquire(&verdicts->lock);
    dwk_status status = add_function(verdicts, f, verdict);
    dwki_lock_release(&verdicts->lock);
    return status;
}

static bool may_be_habit(const dwki_outcome *outcome)
{
    return outcome && (outcome->style == HABIT || outcome->style == BORDERLINE);
}

/* A function's neighbours are the nearest that show anything. */
static void find_habits(dwki_outcome *outcomes, size_t count)
{
    size_t exact = 0;
    for (size_t i = 0; i < count; i++)
        exact += outcomes[i].is_exact;
    dwki_outcome *previous = NULL;
    for (dwki_outcome *o = outcomes; o < outcomes + count; o++) {
        if (o->style == SHOWS_NOTHING)
            continue;
        o->is_habit = o->style == LATE || o->style == HABIT ||
                      (o->style == BORDERLINE && exact < EXACT_FUNCTIONS_FOR_A_NORM);
        if (may_be_habit(previous) && may_be_habit(o))
            previous->is_habit = o->is_habit = true;
        previous = o;
    }
}

static int compare_edges(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwki_code_edge *)left)->caller,
                            ((const dwki_code_edge *)right)->caller);
}

/* A function with unknown callers must keep every register. One that only others call must keep
 * those that they must, and have not saved. */
static dwk_status follow_edges(dwki_verdicts *verdicts)
{
    const dwki_code_program *program = verdicts->program;
    dwki_outcome *outcomes = verdicts->outcomes;
    dwki_code_edge *edges = verdicts->edges.items;
    size_t count = verdicts->edges.count;
    DWKI_TRY(dwki_sort(program->memory, edges, count, sizeof *edges, compare_edges, NULL));
    for (size_t i = 0; i < count; i++) {
        dwki_outcome *callee = &outcomes[edges[i].callee];
        callee->has_caller |= edges[i].to_start;
        callee->is_vouched_for |= edges[i].is_call || !outcomes[edges[i].caller].jumps_astray;
    }
    for (size_t i = 0; i < program->extents.count; i++)
        outcomes[i].exposed = outcomes[i].has_caller ? 0 : UINT64_MAX;
    bool changed = true;
    for (size_t round = 0; changed && round < (size_t)2 * MAX_CALL_ROUNDS; round++) {
        changed = false;
        for (size_t i = 0; i < count; i++) {
            const dwki_code_edge *edge = &edges[round % 2 ? count - 1 - i : i];
            uint64_t lost = edge->unsaved & outcomes[edge->caller].exposed;
            changed |= (lost & ~outcomes[edge->callee].exposed) != 0;
            outcomes[edge->callee].exposed |= lost;
        }
    }
    return DWK_OK;
}

/* No register lasts across a call in OCaml's code, and outlined code is part of its callers. */
static bool is_private_convention(const dwki_verdicts *verdicts, const dwki_mismatch *mismatch)
{
    const dwk_symbol *symbol = verdicts->program->extents.items[mismatch->extent].symbol;
    const dwki_outcome *outcome = &verdicts->outcomes[mismatch->extent];
    if (symbol && (strncmp(symbol->name, "caml", 4) == 0 || dwki_is_outlined(symbol)))
        return true;
    return ((outcome->given_up & ~outcome->exposed) | outcome->may_give_up) &
           dwki_register_bit(mismatch->reg);
}

static void report_own(dwki_verifier *v, dwki_verdicts *verdicts, const dwki_mismatch *mismatch,
                       bool is_first)
{
    const dwki_machine *machine = verdicts->program->machine;
    dwki_outcome *outcome = &verdicts->outcomes[mismatch->extent];
    dwki_check check = dwki_mismatch_check(machine, mismatch);
    if (outcome->is_habit)
        check = DWKI_CHECK_CODE_CALL_SITES_ONLY;
    else if (check == DWKI_CHECK_CODE_UNSAVED_REGISTER && is_private_convention(verdicts, mismatch))
        check = DWKI_CHECK_CODE_PRIVATE_CONVENTION;
    else
        outcome->reported |= dwki_register_bit(mismatch->reg);
    if (is_first || !outcome->is_habit)
        dwki_report_mismatch(v, machine, check, mismatch);
}

/* A jump to the start of a function whose first row is right is never taken: it leads to a cold
 * part that came out empty. A row that is wrong draws one finding, however many jump to it, and a
 * part that starts with a wrong row says nothing of the rows that it jumps back to. */
static void report_foreign(dwki_verifier *v, dwki_verdicts *verdicts, const dwki_mismatch *mismatch)
{
    const dwki_code_program *program = verdicts->program;
    const dwki_code_extent *target = dwki_program_extent_at(program, mismatch->address);
    if (!target)
        return;
    dwki_outcome *outcome = &verdicts->outcomes[index_of(verdicts, target)];
    bool never_taken = mismatch->is_at_start &&
                       (outcome->is_vouched_for || target->is_global || target->follows_empty_part);
    uint64_t reported = outcome->reported | verdicts->outcomes[mismatch->extent].reported;
    if (never_taken || (reported & dwki_register_bit(mismatch->reg)))
        return;
    outcome->reported |= dwki_register_bit(mismatch->reg);
    dwki_report_mismatch(v, program->machine, dwki_mismatch_check(program->machine, mismatch),
                         mismatch);
}

/* By function and address, with the CFA first. Those with other functions' rows come last, and of
 * them the jumps to a function's start first. */
static int compare_mismatches(const void *left, const void *right)
{
    const dwki_mismatch *a = left, *b = right;
    if (a->is_foreign != b->is_foreign)
        return a->is_foreign - b->is_foreign;
    if (a->is_at_start != b->is_at_start)
        return b->is_at_start - a->is_at_start;
    if (a->extent != b->extent)
        return dwki_compare_u64(a->extent, b->extent);
    return a->address != b->address ? dwki_compare_u64(a->address, b->address) : b->reg - a->reg;
}

dwk_status dwki_verdicts_report(dwki_verifier *v, dwki_verdicts *verdicts)
{
    dwki_mismatch *mismatches = verdicts->mismatches.items;
    size_t count = verdicts->mismatches.count;
    if (count == 0)
        return DWK_OK;
    DWKI_TRY(dwki_sort(v->memory, mismatches, count, sizeof *mismatches, compare_mismatches, NULL));
    find_habits(verdicts->outcomes, verdicts->program->extents.count);
    DWKI_TRY(follow_edges(verdicts));
    for (size_t i = 0; i < count && !v->stopped; i++) {
        if (mismatches[i].is_foreign)
            report_foreign(v, verdicts, &mismatches[i]);
        else
            report_own(v, verdicts, &mismatches[i],
                       i == 0 || mismatches[i - 1].extent != mismatches[i].extent);
    }
    return DWK_OK;
}
