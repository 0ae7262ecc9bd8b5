/* Finds a file's functions, checks each, and tells a toolchain's habits from mistakes. */
#include "verify_code/function.h"
#include "verify_code/report.h"

#include <dwarf/highlevel/open.h>

#include <string.h>

enum {
    /* With this many functions exact throughout, a file's toolchain describes epilogues. */
    EXACT_FUNCTIONS_FOR_A_NORM = 3,
    LOOKUP_BYTES_PER_CODE_BYTE = 64,
};

typedef enum table_style {
    EXACT,      /* right everywhere, its epilogue included */
    LATE,       /* the same, but for a directive that clang is known to write late */
    HABIT,      /* right at calls, with more left out than one slip explains */
    BORDERLINE, /* the same but for one directive, so its neighbours decide */
    WRONG,
} table_style;

/* A function that has findings, or that shows its toolchain's style. */
typedef struct outcome {
    table_style style;
    size_t first_mismatch;
    size_t mismatch_count;
} outcome;

typedef struct code_run {
    dwki_code_reporter reporter;
    dwki_memory memory;
    const dwk_object *object;
    uint64_t preserved;
    dwki_code_function function;
    DWKI_ARRAY(dwk_frame_record) fdes;
    DWKI_ARRAY(dwk_symbol) symbols; /* the functions */
    DWKI_ARRAY(uint64_t) data_marks;
    DWKI_ARRAY(outcome) outcomes;
    DWKI_ARRAY(dwki_mismatch) mismatches;
} code_run;

static int compare_fdes(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwk_frame_record *)left)->fde.range.begin,
                            ((const dwk_frame_record *)right)->fde.range.begin);
}

static int compare_symbols(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwk_symbol *)left)->address,
                            ((const dwk_symbol *)right)->address);
}

static int compare_addresses(const void *left, const void *right)
{
    return dwki_compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}

static int compare_mismatches(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwki_mismatch *)left)->address,
                            ((const dwki_mismatch *)right)->address);
}

static dwk_status collect_fdes(code_run *run, dwk_section_id id, dwk_error *error)
{
    const dwk_context *context = run->reporter.context;
    dwk_frames_iter iter = dwk_frames_begin(context, id);
    dwk_frame_record record;
    dwk_error failure;
    dwk_status status;
    while ((status = dwk_frames_next(&iter, &record, &failure)) != DWK_END) {
        if (status == DWK_E_NO_MEMORY)
            return dwki_fail_again(error, &failure);
        if (status == DWK_OK && dwk_frames_is_live(context, &record))
            DWKI_TRY(DWKI_PUSH(&run->memory, &run->fdes, error, record));
    }
    return DWK_OK;
}

static dwk_status collect_symbols(code_run *run, dwk_error *error)
{
    const dwk_object *holder;
    dwk_error failure;
    dwk_status status = dwk_context_debug_file(run->reporter.context, &holder, &failure);
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &failure);
    if (status != DWK_OK)
        holder = run->object;
    const dwk_symbol *symbol;
    for (size_t i = 0;
         (status = dwk_object_symbol_by_index(holder, i, &symbol, &failure)) == DWK_OK; i++) {
        if (!(symbol->flags & DWK_SYMBOL_IS_DEFINED))
            continue;
        if (symbol->kind == DWK_SYMBOL_FUNCTION)
            DWKI_TRY(DWKI_PUSH(&run->memory, &run->symbols, error, *symbol));
        else if (symbol->kind == DWK_SYMBOL_DATA || strncmp(symbol->name, "$d", 2) == 0)
            DWKI_TRY(DWKI_PUSH(&run->memory, &run->data_marks, error, symbol->address));
    }
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &failure);
    DWKI_TRY(dwki_sort(&run->memory, run->symbols.items, run->symbols.count, sizeof(dwk_symbol),
                       compare_symbols, error));
    return dwki_sort(&run->memory, run->data_marks.items, run->data_marks.count, sizeof(uint64_t),
                     compare_addresses, error);
}

/* Decodes the code in `range`, or gives DWK_NOT_FOUND if the file does not hold it. */
static dwk_status decode_range(code_run *run, dwk_range range, dwk_error *error)
{
    dwk_bytes code;
    dwk_error failure;
    dwk_status status = dwk_object_bytes_at(run->object, range.begin, &code, &failure);
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &failure);
    if (status != DWK_OK || code.size == 0)
        return DWK_NOT_FOUND;
    if (code.size > range.end - range.begin)
        code.size = (size_t)(range.end - range.begin);
    dwki_code_function *f = &run->function;
    DWKI_TRY(dwki_function_decode(f, range.begin, code, error));
    size_t marks = dwki_count_up_to(run->data_marks.items, run->data_marks.count, sizeof(uint64_t),
                                    0, range.end - 1);
    f->has_data |= marks > 0 && run->data_marks.items[marks - 1] >= range.begin;
    f->lookup_budget += (uint64_t)LOOKUP_BYTES_PER_CODE_BYTE * code.size;
    run->reporter.summary.functions++;
    run->reporter.summary.instructions += f->instruction_count;
    return DWK_OK;
}

static table_style style_of(const dwki_verdict *verdict)
{
    if (verdict->mismatched == 0)
        return verdict->has_late_directive ? LATE : EXACT;
    if (verdict->wrong_at_checkpoint || verdict->describes_epilogue || !verdict->describes_prologue)
        return WRONG;
    return verdict->wrong_cfa_steps > 1 ? HABIT : BORDERLINE;
}

static dwk_status keep_verdict(code_run *run, const dwki_verdict *verdict, dwk_error *error)
{
    run->reporter.summary.checked += verdict->checked;
    if (verdict->mismatched == 0 && !verdict->has_late_directive && !verdict->describes_epilogue)
        return DWK_OK;
    outcome kept = {style_of(verdict), run->mismatches.count, 0};
    for (unsigned reg = DWKI_MAX_REGISTERS; reg-- > 0;)
        if (verdict->mismatched & dwki_register_bit(reg))
            DWKI_TRY(DWKI_PUSH(&run->memory, &run->mismatches, error, verdict->mismatches[reg]));
    if (kept.style == LATE)
        DWKI_TRY(DWKI_PUSH(&run->memory, &run->mismatches, error, verdict->late_directive));
    kept.mismatch_count = run->mismatches.count - kept.first_mismatch;
    if (kept.mismatch_count > 1)
        DWKI_TRY(dwki_sort(&run->memory, run->mismatches.items + kept.first_mismatch,
                           kept.mismatch_count, sizeof(dwki_mismatch), compare_mismatches, error));
    return DWKI_PUSH(&run->memory, &run->outcomes, error, kept);
}

static dwk_status check_fde(code_run *run, const dwk_frame_record *record, dwk_error *error)
{
    dwki_code_function *f = &run->function;
    const dwki_machine *machine = f->convention.machine;
    const dwk_cie *cie = record->cie;
    DWKI_TRY(decode_range(run, record->fde.range, error));
    if (!cie->initial_row || (cie->flags & DWK_CIE_SIGNAL_FRAME) || f->unconventional)
        return DWK_OK;
    /* Go's callees save no registers. Its FDEs are in .debug_frame, unlike those of linked C. */
    bool saves_registers = record->section->id != DWK_SECTION_FRAME ||
                           !dwk_object_section_by_name(run->object, ".note.go.buildid", 0);
    f->convention.preserved =
        (saves_registers ? run->preserved : 0) | dwki_register_bit(machine->return_address);
    dwki_verdict verdict;
    DWKI_TRY(dwki_function_prepare(f, record, error));
    DWKI_TRY(dwki_function_check(f, &verdict, error));
    return keep_verdict(run, &verdict, error);
}

/* Of FDEs that overlap, only the first is checked. */
static dwk_status check_fdes(code_run *run, dwk_error *error)
{
    const dwk_verify_options *options = &run->reporter.options;
    uint64_t covered = 0;
    for (size_t i = 0; i < run->fdes.count; i++) {
        const dwk_frame_record *record = &run->fdes.items[i];
        if (record->fde.range.begin < covered)
            continue;
        covered = record->fde.range.end;
        dwk_status status = check_fde(run, record, error);
        if (status < 0)
            return status;
        if (options->progress && i % 1024 == 0)
            options->progress(options->user, i, run->fdes.count);
    }
    return DWK_OK;
}

static bool may_be_habit(const outcome *o)
{
    return o->style == HABIT || o->style == BORDERLINE;
}

static dwk_status report_outcomes(code_run *run)
{
    const outcome *outcomes = run->outcomes.items;
    size_t count = run->outcomes.count, exact = 0;
    for (size_t i = 0; i < count; i++)
        exact += outcomes[i].style == EXACT;
    for (size_t i = 0; i < count; i++) {
        const outcome *o = &outcomes[i];
        bool alone = !(i > 0 && may_be_habit(o - 1)) && !(i + 1 < count && may_be_habit(o + 1));
        bool slip = o->style == BORDERLINE && alone && exact >= EXACT_FUNCTIONS_FOR_A_NORM;
        bool habit = o->style == LATE || (may_be_habit(o) && !slip);
        for (size_t j = 0; j < (habit ? 1 : o->mismatch_count); j++)
            DWKI_TRY(dwki_report_mismatch(&run->reporter,
                                          &run->mismatches.items[o->first_mismatch + j], habit));
    }
    return DWK_OK;
}

static bool writes_register(const dwki_instruction *insn, unsigned reg)
{
    for (unsigned i = 0; i < insn->effect_count; i++)
        if (insn->effects[i].target == reg)
            return true;
    return insn->overwritten & dwki_register_bit(reg);
}

/* Looks as far as the function's first exit or, if its size is known and it has no data, on. */
static dwk_status check_bare_function(code_run *run, const dwk_symbol *symbol, uint64_t end,
                                      dwk_error *error)
{
    DWKI_TRY(decode_range(run, (dwk_range){symbol->address, end}, error));
    const dwki_code_function *f = &run->function;
    for (size_t i = 0; i < f->steps.count; i++) {
        const dwki_instruction *insn = &f->steps.items[i].insn;
        if (writes_register(insn, f->convention.machine->stack_pointer))
            return dwki_report_missing_fde(&run->reporter, symbol->name, insn->address);
        if (insn->flow > DWKI_BRANCH && (symbol->size == 0 || f->has_data))
            break;
    }
    return DWK_OK;
}

static uint64_t earlier(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

/* Checks the function symbols that no FDE covers. */
static dwk_status check_symbols(code_run *run, dwk_error *error)
{
    const dwk_context *context = run->reporter.context;
    for (size_t i = 0; i < run->symbols.count; i++) {
        const dwk_symbol *symbol = &run->symbols.items[i];
        uint64_t end = i + 1 < run->symbols.count ? symbol[1].address : UINT64_MAX;
        dwk_frame_record record;
        if (end == symbol->address || !dwk_context_is_live(context, symbol->address) ||
            dwk_frames_find(context, symbol->address, &record, NULL) != DWK_NOT_FOUND)
            continue;
        size_t next =
            dwki_count_up_to(run->fdes.items, run->fdes.count, sizeof record,
                             offsetof(dwk_frame_record, fde.range.begin), symbol->address);
        if (next < run->fdes.count)
            end = earlier(end, run->fdes.items[next].fde.range.begin);
        if (symbol->size > 0)
            end = symbol->address + earlier(symbol->size, end - symbol->address);
        dwk_status status = check_bare_function(run, symbol, end, error);
        if (status != DWK_OK && status != DWK_NOT_FOUND)
            return status;
    }
    return DWK_OK;
}

/* A search that misses builds every index, so that no later one can miss for lack of memory. */
static dwk_status build_indexes(const dwk_context *context, dwk_error *error)
{
    dwk_error failure;
    dwk_frame_record record;
    dwk_symbol_match symbol;
    if (dwk_frames_find(context, UINT64_MAX, &record, &failure) == DWK_E_NO_MEMORY ||
        dwk_context_symbol_at(context, UINT64_MAX, &symbol, &failure) == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &failure);
    return DWK_OK;
}

static dwk_status check_file(code_run *run, dwk_error *error)
{
    DWKI_TRY(collect_fdes(run, DWK_SECTION_EH_FRAME, error));
    DWKI_TRY(collect_fdes(run, DWK_SECTION_FRAME, error));
    if (run->fdes.count == 0)
        return DWK_OK;
    DWKI_TRY(dwki_sort(&run->memory, run->fdes.items, run->fdes.count, sizeof(dwk_frame_record),
                       compare_fdes, error));
    DWKI_TRY(collect_symbols(run, error));
    DWKI_TRY(build_indexes(run->reporter.context, error));
    run->function.storage =
        dwki_allocate_raw(&run->memory, DWKI_CODE_RULE_LIMIT, sizeof(dwk_cfi_rule), error);
    if (!run->function.storage)
        return DWK_E_NO_MEMORY;
    DWKI_TRY(check_fdes(run, error));
    DWKI_TRY(report_outcomes(run));
    /* Functions may be described by tables of another kind, which are not read. */
    return dwk_object_get_info(run->object)->unread_unwind ? DWK_OK : check_symbols(run, error);
}

static const dwki_machine *machine_for(const dwk_target *target)
{
    const dwki_machine *const machines[] = {&dwki_x86_64, &dwki_aarch64, &dwki_riscv64};
    for (size_t i = 0; i < DWKI_COUNT(machines); i++)
        if (machines[i]->arch == target->arch && target->address_size == 8)
            return machines[i];
    return NULL;
}

dwk_status dwk_verify_code(const dwk_context *context, const dwk_verify_code_options *options,
                           dwk_verify_code_summary *summary, dwk_error *error)
{
    DWKI_TRY(dwki_options_check(options, error));
    dwk_verify_code_options known;
    dwki_options_copy(&known, sizeof known, options);
    DWKI_TRY(dwki_options_check(known.verify, error));
    const dwki_machine *machine = machine_for(dwk_context_target(context));
    code_run run = {.reporter = {.context = context, .machine = machine},
                    .object = dwk_context_object(context)};
    dwki_options_copy(&run.reporter.options, sizeof run.reporter.options, known.verify);
    if (summary)
        *summary = run.reporter.summary;
    if (!run.object)
        return dwki_fail(error, DWK_E_ARGUMENT, "the context has no file to read code from");
    if (!machine) {
        dwki_fail(error, DWK_E_UNSUPPORTED,
                  "code is checked only for x86-64, AArch64 and RISC-V 64");
        if (error)
            error->file = dwk_context_name(context);
        return DWK_E_UNSUPPORTED;
    }

    dwki_memory_init(&run.memory, known.allocator, known.memory_limit);
    run.function = (dwki_code_function){
        .context = context, .memory = &run.memory, .convention.machine = machine};
    for (unsigned reg = 0; reg < machine->register_count; reg++)
        if (dwk_register_is_callee_saved(machine->arch, dwki_register_column(machine, reg)))
            run.preserved |= dwki_register_bit(reg);
    dwk_status status = check_file(&run, error);
    if (summary)
        *summary = run.reporter.summary;

    dwki_function_release(&run.function);
    void *blocks[] = {run.function.storage, run.fdes.items,     run.symbols.items,
                      run.data_marks.items, run.outcomes.items, run.mismatches.items};
    for (size_t i = 0; i < DWKI_COUNT(blocks); i++)
        dwki_release(&run.memory, blocks[i]);
    return status;
}
