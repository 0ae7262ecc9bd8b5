/* Tells a toolchain's habits from mistakes, once all functions are checked. */
#include "verify_code/checks.h"

/* With this many functions exact throughout, a file's toolchain describes epilogues. */
enum {
    EXACT_FUNCTIONS_FOR_A_NORM = 3
};

typedef enum table_style {
    EXACT,      /* right everywhere, its epilogue included */
    LATE,       /* the same, but for a directive that clang is known to write late */
    HABIT,      /* right at calls, with more left out than one slip explains */
    BORDERLINE, /* the same but for one directive, so its neighbours decide */
    WRONG,
} table_style;

/* A function that has findings, or that shows its toolchain's style. */
typedef struct dwki_outcome {
    table_style style;
    size_t first_mismatch;
    size_t mismatch_count;
} dwki_outcome;

static int compare_mismatches(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwki_mismatch *)left)->address,
                            ((const dwki_mismatch *)right)->address);
}

static table_style style_of(const dwki_verdict *verdict)
{
    if (verdict->mismatched == 0)
        return verdict->has_late_directive ? LATE : EXACT;
    if (verdict->wrong_at_checkpoint || verdict->describes_epilogue || !verdict->describes_prologue)
        return WRONG;
    return verdict->wrong_cfa_steps > 1 ? HABIT : BORDERLINE;
}

dwk_status dwki_verdicts_add(dwki_verdicts *verdicts, dwki_memory *memory,
                             const dwki_verdict *verdict)
{
    if (verdict->mismatched == 0 && !verdict->has_late_directive && !verdict->describes_epilogue)
        return DWK_OK;
    dwki_outcome kept = {style_of(verdict), verdicts->mismatches.count, 0};
    for (unsigned reg = DWKI_MAX_REGISTERS; reg-- > 0;)
        if (verdict->mismatched & dwki_register_bit(reg))
            DWKI_TRY(DWKI_PUSH(memory, &verdicts->mismatches, NULL, verdict->mismatches[reg]));
    if (kept.style == LATE)
        DWKI_TRY(DWKI_PUSH(memory, &verdicts->mismatches, NULL, verdict->late_directive));
    kept.mismatch_count = verdicts->mismatches.count - kept.first_mismatch;
    if (kept.mismatch_count > 1)
        DWKI_TRY(dwki_sort(memory, verdicts->mismatches.items + kept.first_mismatch,
                           kept.mismatch_count, sizeof(dwki_mismatch), compare_mismatches, NULL));
    return DWKI_PUSH(memory, &verdicts->outcomes, NULL, kept);
}

static dwk_status append(dwki_verdicts *all, dwki_memory *memory, const dwki_verdicts *part)
{
    for (size_t i = 0; i < part->outcomes.count; i++) {
        dwki_outcome moved = part->outcomes.items[i];
        moved.first_mismatch += all->mismatches.count;
        DWKI_TRY(DWKI_PUSH(memory, &all->outcomes, NULL, moved));
    }
    for (size_t i = 0; i < part->mismatches.count; i++)
        DWKI_TRY(DWKI_PUSH(memory, &all->mismatches, NULL, part->mismatches.items[i]));
    return DWK_OK;
}

static bool may_be_habit(const dwki_outcome *o)
{
    return o->style == HABIT || o->style == BORDERLINE;
}

static void report_all(dwki_verifier *v, const dwki_machine *machine, const dwki_verdicts *all)
{
    const dwki_outcome *outcomes = all->outcomes.items;
    size_t count = all->outcomes.count, exact = 0;
    for (size_t i = 0; i < count; i++)
        exact += outcomes[i].style == EXACT;
    for (size_t i = 0; i < count && !v->stopped; i++) {
        const dwki_outcome *o = &outcomes[i];
        bool alone = !(i > 0 && may_be_habit(o - 1)) && !(i + 1 < count && may_be_habit(o + 1));
        bool slip = o->style == BORDERLINE && alone && exact >= EXACT_FUNCTIONS_FOR_A_NORM;
        bool habit = o->style == LATE || (may_be_habit(o) && !slip);
        for (size_t j = 0; j < (habit ? 1 : o->mismatch_count); j++)
            dwki_report_mismatch(v, machine, &all->mismatches.items[o->first_mismatch + j], habit);
    }
}

dwk_status dwki_verdicts_report(dwki_verifier *v, const dwki_code_program *program,
                                const dwki_verdicts *parts, size_t count)
{
    dwki_verdicts all = {0};
    dwk_status status = DWK_OK;
    for (size_t i = 0; i < count && status == DWK_OK; i++)
        status = append(&all, v->memory, &parts[i]);
    if (status == DWK_OK)
        report_all(v, program->machine, &all);
    dwki_verdicts_release(&all, v->memory);
    return status;
}

void dwki_verdicts_release(dwki_verdicts *verdicts, dwki_memory *memory)
{
    dwki_release(memory, verdicts->outcomes.items);
    dwki_release(memory, verdicts->mismatches.items);
}
