/* Turns a function's bytes and FDE into steps, rules and blocks. */
#include "code/function.h"

/* Stands for a block that is not numbered yet. */
enum {
    STARTS_BLOCK = 0
};

enum {
    LOOKUP_BYTES_PER_CODE_BYTE = 64
};

static bool is_within(const dwki_code_function *f, uint64_t address)
{
    return address >= f->range.begin && address < f->range.end;
}

dwk_status dwki_function_init(dwki_code_function *f, const dwki_code_program *program,
                              dwk_error *error)
{
    *f = (dwki_code_function){
        .program = program, .memory = program->memory, .convention.machine = program->machine};
    f->storage = dwki_allocate_raw(f->memory, DWKI_CODE_RULE_LIMIT, sizeof(dwk_cfi_rule), error);
    return f->storage ? DWK_OK : DWK_E_NO_MEMORY;
}

dwk_status dwki_function_decode(dwki_code_function *f, const dwki_code_extent *extent,
                                dwk_error *error)
{
    dwk_bytes code;
    DWKI_TRY(dwki_program_code(f->program, extent->range, &code, error));
    uint64_t address = extent->range.begin;
    f->extent = extent;
    f->convention.preserved = dwki_program_preserved(f->program, extent);
    f->lookup_budget += (uint64_t)LOOKUP_BYTES_PER_CODE_BYTE * code.size;
    f->range = (dwk_range){address, address + code.size};
    f->steps.count = f->rules.count = f->blocks.count = 0;
    f->instruction_count = 0;
    f->has_data = dwki_program_has_data(f->program, extent->range);
    f->has_hidden_entries = f->unconventional = f->settled = false;
    for (size_t at = 0; at < code.size;) {
        dwki_step step = {
            .insn.address = address + at, .target = DWKI_NO_INDEX, .block = DWKI_NO_INDEX};
        f->convention.machine->decode((dwk_bytes){code.data + at, code.size - at}, &step.insn);
        at += step.insn.size;
        f->instruction_count += step.insn.flow != DWKI_PADDING;
        f->has_data |= step.insn.flow == DWKI_INVALID;
        if (f->steps.count < DWKI_FUNCTION_INSTRUCTION_LIMIT)
            DWKI_TRY(DWKI_PUSH(f->memory, &f->steps, error, step));
        else
            f->unconventional = true;
    }
    return DWK_OK;
}

/* Keeps the rows that some instruction starts in, and gives each step its own. */
static dwk_status read_rules(dwki_code_function *f, const dwk_frame_record *record,
                             dwk_error *error)
{
    dwk_cfi_rows rows;
    const dwk_cfi_row *row;
    size_t next = 0;
    dwk_status status = dwk_cfi_rows_begin(&rows, record->cie, &record->fde, f->storage,
                                           DWKI_CODE_RULE_LIMIT, NULL);
    while (status == DWK_OK && next < f->steps.count &&
           (status = dwk_cfi_rows_next(&rows, &row, NULL)) == DWK_OK) {
        if (f->steps.items[next].insn.address >= row->range.end)
            continue;
        dwki_code_rules rules;
        dwki_rules_from_row(&rules, f->convention.machine, record->cie, row);
        const dwki_code_rules *previous =
            f->rules.count ? &f->rules.items[f->rules.count - 1] : NULL;
        if (previous && dwki_same_cfa(previous->cfa, rules.cfa))
            rules.cfa_begin = previous->cfa_begin;
        if (!previous || !dwki_rules_equal(previous, &rules))
            DWKI_TRY(DWKI_PUSH(f->memory, &f->rules, error, rules));
        for (; next < f->steps.count && f->steps.items[next].insn.address < row->range.end; next++)
            f->steps.items[next].rules = (uint32_t)f->rules.count - 1;
    }
    return next == f->steps.count ? DWK_OK : DWK_NOT_FOUND;
}

static void link_target(dwki_code_function *f, dwki_step *step)
{
    const dwki_instruction *insn = &step->insn;
    if (!insn->has_target) {
        f->has_hidden_entries |= insn->flow == DWKI_JUMP;
        return;
    }
    if (!is_within(f, insn->target))
        return;
    if (insn->flow != DWKI_JUMP && insn->flow != DWKI_BRANCH) {
        f->unconventional |= insn->target != f->range.begin;
        return;
    }
    size_t index = dwki_count_up_to(f->steps.items, f->steps.count, sizeof *step,
                                    offsetof(dwki_step, insn.address), insn->target) -
                   1;
    if (f->steps.items[index].insn.address != insn->target) {
        f->has_data = true;
        return;
    }
    step->target = (uint32_t)index;
    f->steps.items[index].block = STARTS_BLOCK;
}

/* Goes backwards, to know the first real instruction after each call. A call changes no rule, so
 * if the rules differ there, the callee does not return. Nor is the `nop` run that GCC puts
 * before a landing pad at the very start. */
static void link_steps(dwki_code_function *f)
{
    const dwki_step *following = NULL;
    for (size_t i = f->steps.count; i-- > 0;) {
        dwki_step *step = &f->steps.items[i];
        dwki_flow flow = step->insn.flow;
        link_target(f, step);
        if (flow == DWKI_CALL || (flow == DWKI_PADDING && i == 0)) {
            step->continues = following && following->rules == step->rules;
            f->has_hidden_entries |= following && !step->continues;
        } else {
            step->continues = i + 1 < f->steps.count && flow <= DWKI_BRANCH;
        }
        if (following && (!step->continues || flow == DWKI_BRANCH))
            f->steps.items[step->continues ? i + 1 : (size_t)(following - f->steps.items)].block =
                STARTS_BLOCK;
        if (flow != DWKI_PADDING)
            following = step;
    }
    f->steps.items[0].block = STARTS_BLOCK;
}

dwk_status dwki_function_prepare(dwki_code_function *f, dwk_error *error)
{
    const dwk_frame_record *record = f->extent->record;
    DWKI_TRY(read_rules(f, record, error));
    link_steps(f);
    /* Landing pads, and the cold part of a function, are entered from elsewhere. */
    f->has_hidden_entries |=
        !record->fde.lsda.null ||
        !dwki_same_cfa(f->rules.items[0].cfa, dwki_entry_cfa(f->convention.machine));
    for (uint32_t i = 0; i < f->steps.count; i++) {
        if (f->steps.items[i].block == DWKI_NO_INDEX)
            continue;
        f->steps.items[i].block = (uint32_t)f->blocks.count;
        DWKI_TRY(DWKI_PUSH(f->memory, &f->blocks, error, (dwki_block){.first = i}));
    }
    return DWK_OK;
}

void dwki_function_release(dwki_code_function *f)
{
    dwki_release(f->memory, f->storage);
    dwki_release(f->memory, f->steps.items);
    dwki_release(f->memory, f->rules.items);
    dwki_release(f->memory, f->blocks.items);
    dwki_release(f->memory, f->pending.items);
}
