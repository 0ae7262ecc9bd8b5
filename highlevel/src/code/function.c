/* Gives a decoded function its rules, links and blocks. */
#include "code/function.h"

/* Stands for a block that is not numbered yet. */
enum {
    STARTS_BLOCK = 0
};

const char *dwki_obstacle_text(dwki_obstacle obstacle)
{
    static const char *const texts[] = {
        [DWKI_NO_OBSTACLE] = "",
        [DWKI_TOO_LARGE] = "it is too large to follow",
        [DWKI_CALLS_ITS_BODY] = "it calls into its own body",
        [DWKI_NO_ROWS] = "it has no FDE",
        [DWKI_ROWS_AT_CALLS_ONLY] = "it has no FDE, and its other table holds only at calls",
        [DWKI_BAD_ROWS] = "its rows cannot be read",
        [DWKI_SIGNAL_FRAME] = "it is a signal frame",
        [DWKI_OUTERMOST_FRAME] = "its return address is undefined",
        [DWKI_SWITCHES_STACKS] = "it switches stacks",
        [DWKI_UNKNOWN_INSTRUCTION] = "an instruction is not understood",
        [DWKI_UNKNOWN_MODE] = "no symbol says which instruction set it is in",
        [DWKI_UNKNOWN_RULE] = "the CFA rule is not understood",
        [DWKI_UNREACHED] = "no branch is seen to lead there",
        [DWKI_STACK_LOST] = "the code does not show where the CFA is",
        [DWKI_RETURN_ADDRESS_LOST] = "the code does not show where the return address is",
        [DWKI_REGISTER_LOST] = "the code does not show where a saved register is",
        [DWKI_UNBALANCED] = "it leaves with the stack pointer moved",
        [DWKI_TWO_FRAMES] = "its frame there depends on a condition",
        [DWKI_UNKNOWN_CASES] = "it is not clear where its indirect jumps lead",
        [DWKI_COLD_PART] = "it is part of another function, whose frame it starts in",
    };
    return texts[obstacle];
}

dwk_status dwki_function_init(dwki_code_function *f, const dwki_code_program *program,
                              dwk_error *error)
{
    *f = (dwki_code_function){.program = program, .memory = program->memory};
    f->storage = dwki_allocate_raw(f->memory, DWKI_CODE_RULE_LIMIT, sizeof(dwk_cfi_rule), error);
    if (!f->storage)
        return DWK_E_NO_MEMORY;
    if (!program->takes_no_shortcuts)
        f->memo = dwki_memo_create(f->memory, program->machine, program->extents.count);
    return DWK_OK;
}

void dwki_function_release(dwki_code_function *f)
{
    void *blocks[] = {f->storage,     f->byte_marks.items, f->steps.items,   f->callee_code.items,
                      f->rules.items, f->blocks.items,     f->pending.items, f->memo};
    for (size_t i = 0; i < DWKI_COUNT(blocks); i++)
        dwki_release(f->memory, blocks[i]);
}

/* Keeps the rules that have been put just past the function's others, unless they repeat. */
static void keep_rules(dwki_code_function *f)
{
    const dwki_machine *machine = f->convention.machine;
    dwki_code_rules *rules = &f->rules.items[f->rules.count];
    if (f->rules.count > 0 && dwki_rules_equal(&rules[-1], rules, machine))
        return;
    if (f->rules.count > 0 && dwki_same_formula(rules[-1].cfa, rules->cfa))
        rules->cfa_begin = rules[-1].cfa_begin;
    f->convention.keeps_anchors |= rules->cfa.loads;
    f->convention.preserved |= rules->expressions & machine->saved_on_request;
    f->convention.volunteered |= rules->expressions & ~f->convention.preserved &
                                 ~dwki_register_bit(DWKI_THE_CFA) &
                                 ~dwki_register_bit(machine->stack_pointer);
    f->rules.count++;
}

dwk_status dwki_function_read_rules(dwki_code_function *f, dwk_error *error)
{
    const dwk_unwind_entry *entry = f->extent->entry;
    const dwk_unwind_entry *other = f->extent->call_entry;
    if (!f->obstacle && !entry)
        f->obstacle = other && !(other->flags & DWK_UNWIND_ENTRY_CANNOT_UNWIND)
                          ? DWKI_ROWS_AT_CALLS_ONLY
                          : DWKI_NO_ROWS;
    else if (!f->obstacle && !entry->record.cie->initial_row)
        f->obstacle = DWKI_BAD_ROWS;
    else if (!f->obstacle && (entry->flags & DWK_UNWIND_ENTRY_SIGNAL_FRAME))
        f->obstacle = DWKI_SIGNAL_FRAME;
    if (f->obstacle)
        return DWK_OK;

    dwk_unwind_rows rows;
    const dwk_cfi_row *row;
    dwki_step *step = f->steps.items, *end = step + f->steps.count;
    dwk_status status = dwk_unwind_rows_begin(&rows, entry, f->storage, DWKI_CODE_RULE_LIMIT, NULL);
    while (status == DWK_OK && step < end && dwk_unwind_rows_next(&rows, &row, NULL) == DWK_OK) {
        for (bool is_due = true; step < end && step->insn.address < row->range.end; step++) {
            if (f->rules.count == DWKI_FUNCTION_BLOCK_LIMIT) {
                f->obstacle = DWKI_TOO_LARGE;
                return DWK_OK;
            }
            if (is_due) {
                DWKI_TRY(DWKI_RESERVE(f->memory, &f->rules, 1, error));
                is_due = dwki_rules_from_row(&f->rules.items[f->rules.count], f->convention.machine,
                                             entry, row, step->insn.address);
                keep_rules(f);
            }
            step->rules = (uint32_t)f->rules.count - 1;
        }
    }
    if (step < end)
        f->obstacle = DWKI_BAD_ROWS;
    return DWK_OK;
}

const dwki_step *dwki_function_step_at(const dwki_code_function *f, uint64_t address)
{
    size_t count = dwki_count_up_to(f->steps.items, f->steps.count, sizeof(dwki_step),
                                    offsetof(dwki_step, insn.address), address);
    return count > 0 && f->steps.items[count - 1].insn.address == address
               ? &f->steps.items[count - 1]
               : NULL;
}

/* Just past the end is where clang puts a block that is never reached, unless a cold part is. */
bool dwki_jumps_out(const dwki_code_function *f, const dwki_instruction *insn)
{
    if ((insn->flow != DWKI_JUMP && insn->flow != DWKI_BRANCH) || !insn->has_target)
        return false;
    if (insn->target != f->range.end)
        return insn->target < f->range.begin || insn->target > f->range.end;
    const dwki_code_extent *next = dwki_program_extent_at(f->program, insn->target);
    return next && next->symbol && dwki_is_cold_part(next->symbol);
}

static void link_target(dwki_code_function *f, dwki_step *step)
{
    const dwki_instruction *insn = &step->insn;
    if (!insn->has_target) {
        f->has_hidden_entries |=
            insn->flow == DWKI_JUMP || (insn->flow == DWKI_BRANCH && insn->is_indirect);
        return;
    }
    if (insn->target < f->range.begin || insn->target >= f->range.end) {
        /* The cold part of a function may jump back. */
        f->has_hidden_entries |= dwki_jumps_out(f, insn);
        return;
    }
    if (insn->flow != DWKI_JUMP && insn->flow != DWKI_BRANCH) {
        if (insn->target != f->range.begin)
            f->obstacle = DWKI_CALLS_ITS_BODY;
        return;
    }
    const dwki_step *target = dwki_function_step_at(f, insn->target);
    if (!target) {
        f->may_have_data = true;
        return;
    }
    step->target = (uint32_t)(target - f->steps.items);
    f->steps.items[step->target].block = STARTS_BLOCK;
}

/* Goes backwards, to know the first real instruction after each call. An ordinary callee changes no
 * rule, so if the rules differ there, it does not return. Nor is the `nop` run that GCC puts before
 * a landing pad at the very start. */
static void link_steps(dwki_code_function *f)
{
    dwki_step *following = NULL;
    for (size_t i = f->steps.count; i-- > 0;) {
        dwki_step *step = &f->steps.items[i];
        dwki_flow flow = step->insn.flow;
        if (flow != DWKI_NEXT || step->insn.has_target)
            link_target(f, step);
        step->continues = flow <= DWKI_BRANCH && dwki_step_has_neighbour(f, step);
        bool is_ordinary_call =
            flow == DWKI_CALL && !step->insn.condition && step->callee.kind != DWKI_SHORT_CALLEE;
        if (is_ordinary_call || (flow == DWKI_PADDING && i == 0)) {
            step->continues &= following && following->rules == step->rules;
            f->has_hidden_entries |= following && !step->continues;
        }
        if (following && (!step->continues || flow == DWKI_BRANCH))
            (step->continues ? &step[1] : following)->block = STARTS_BLOCK;
        if (flow != DWKI_PADDING)
            following = step;
    }
    f->steps.items[0].block = STARTS_BLOCK;
}

dwk_status dwki_function_link(dwki_code_function *f, dwk_error *error)
{
    if (f->obstacle)
        return DWK_OK;
    for (size_t i = 0; i < f->steps.count; i++)
        f->steps.items[i].target = f->steps.items[i].block = DWKI_NO_INDEX;
    /* Landing pads, and the cold part of a function, are entered from elsewhere. */
    f->has_hidden_entries =
        f->rules.count > 0 &&
        (f->extent->has_landing_pads ||
         !dwki_same_formula(f->rules.items[0].cfa, dwki_entry_cfa(f->convention.machine)));
    link_steps(f);

    /* The heap is not in use yet, and meanwhile lists the blocks' first steps. */
    f->blocks.count = f->pending.count = 0;
    DWKI_TRY(DWKI_RESERVE(f->memory, &f->pending, f->steps.count, error));
    uint32_t *firsts = f->pending.items;
    size_t count = 0;
    for (uint32_t i = 0; i < f->steps.count; i++) {
        firsts[count] = i;
        count += f->steps.items[i].block != DWKI_NO_INDEX;
    }
    if (count > DWKI_FUNCTION_BLOCK_LIMIT)
        f->obstacle = DWKI_TOO_LARGE;
    if (f->obstacle)
        return DWK_OK;
    DWKI_TRY(DWKI_RESERVE(f->memory, &f->blocks, count, error));
    f->blocks.count = count;
    for (uint32_t i = 0; i < count; i++) {
        dwki_block *block = &f->blocks.items[i];
        block->first = firsts[i];
        f->steps.items[block->first].block = i;
        block->reached = block->pending = block->is_guessed = false;
    }
    return DWK_OK;
}

/* A jump to itself has no target, like a long one that awaits the linker. */
static bool is_endless_loop(const dwki_code_function *f, const dwki_instruction *insn)
{
    return insn->flow == DWKI_JUMP && !insn->has_target && !insn->is_indirect &&
           (insn->size == 2 || !f->program->has_unlinked_addends);
}

bool dwki_function_may_save_nothing(const dwki_code_function *f)
{
    if (!f->convention.machine->saves_only_to_return)
        return false;
    for (const dwki_step *step = f->steps.items; step < f->steps.items + f->steps.count; step++) {
        const dwki_instruction *insn = &step->insn;
        bool stays = step->target != DWKI_NO_INDEX || is_endless_loop(f, insn) ||
                     insn->names_data; /* a jump table */
        if (insn->flow >= DWKI_RETURN_OR_NEXT && insn->flow <= DWKI_RETURN && !stays)
            return false;
    }
    return true;
}
