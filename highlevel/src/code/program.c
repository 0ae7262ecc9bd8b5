#include "code/program.h"

#include <dwarf/highlevel/open.h>

#include <string.h>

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

static dwk_status collect_fdes(dwki_code_program *program, dwk_section_id id, dwk_error *error)
{
    const dwk_context *context = program->context;
    dwk_frames_iter iter = dwk_frames_begin(context, id);
    dwk_frame_record record;
    dwk_error failure;
    dwk_status status;
    while ((status = dwk_frames_next(&iter, &record, &failure)) != DWK_END) {
        if (status == DWK_E_NO_MEMORY)
            return dwki_fail_again(error, &failure);
        if (status == DWK_OK && dwk_frames_is_live(context, &record))
            DWKI_TRY(DWKI_PUSH(program->memory, &program->fdes, error, record));
    }
    return DWK_OK;
}

static dwk_status collect_symbols(dwki_code_program *program, dwk_error *error)
{
    const dwk_object *holder;
    dwk_error failure;
    dwk_status status = dwk_context_debug_file(program->context, &holder, &failure);
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &failure);
    if (status != DWK_OK)
        holder = program->object;
    const dwk_symbol *symbol;
    for (size_t i = 0;
         (status = dwk_object_symbol_by_index(holder, i, &symbol, &failure)) == DWK_OK; i++) {
        if (!(symbol->flags & DWK_SYMBOL_IS_DEFINED))
            continue;
        if (symbol->kind == DWK_SYMBOL_FUNCTION)
            DWKI_TRY(DWKI_PUSH(program->memory, &program->symbols, error, *symbol));
        else if (symbol->kind == DWK_SYMBOL_DATA || strncmp(symbol->name, "$d", 2) == 0)
            DWKI_TRY(DWKI_PUSH(program->memory, &program->data_marks, error, symbol->address));
    }
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &failure);
    DWKI_TRY(dwki_sort(program->memory, program->symbols.items, program->symbols.count,
                       sizeof(dwk_symbol), compare_symbols, error));
    return dwki_sort(program->memory, program->data_marks.items, program->data_marks.count,
                     sizeof(uint64_t), compare_addresses, error);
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

/* Of FDEs that overlap, only the first counts. */
static dwk_status add_described(dwki_code_program *program, dwk_error *error)
{
    uint64_t covered = 0;
    for (size_t i = 0; i < program->fdes.count; i++) {
        const dwk_frame_record *record = &program->fdes.items[i];
        if (record->fde.range.begin < covered)
            continue;
        covered = record->fde.range.end;
        DWKI_TRY(DWKI_PUSH(program->memory, &program->extents, error,
                           (dwki_code_extent){record->fde.range, record, NULL}));
    }
    program->described_count = program->extents.count;
    return DWK_OK;
}

static uint64_t earlier(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

/* Adds the function symbols that no FDE covers. */
static dwk_status add_undescribed(dwki_code_program *program, dwk_error *error)
{
    const dwk_context *context = program->context;
    for (size_t i = 0; i < program->symbols.count; i++) {
        const dwk_symbol *symbol = &program->symbols.items[i];
        uint64_t end = i + 1 < program->symbols.count ? symbol[1].address : UINT64_MAX;
        dwk_frame_record record;
        if (end == symbol->address || !dwk_context_is_live(context, symbol->address) ||
            dwk_frames_find(context, symbol->address, &record, NULL) != DWK_NOT_FOUND)
            continue;
        size_t next =
            dwki_count_up_to(program->fdes.items, program->fdes.count, sizeof record,
                             offsetof(dwk_frame_record, fde.range.begin), symbol->address);
        if (next < program->fdes.count)
            end = earlier(end, program->fdes.items[next].fde.range.begin);
        if (symbol->size > 0)
            end = symbol->address + earlier(symbol->size, end - symbol->address);
        DWKI_TRY(DWKI_PUSH(program->memory, &program->extents, error,
                           (dwki_code_extent){{symbol->address, end}, NULL, symbol}));
    }
    return DWK_OK;
}

dwk_status dwki_program_open(dwki_code_program *program, const dwk_context *context,
                             dwki_memory *memory, dwk_error *error)
{
    const dwk_target *target = dwk_context_target(context);
    const dwki_machine *machine = dwki_machine_for(target->arch, target->address_size);
    *program = (dwki_code_program){.context = context,
                                   .object = dwk_context_object(context),
                                   .machine = machine,
                                   .memory = memory};
    if (!program->object)
        return dwki_fail(error, DWK_E_ARGUMENT, "the context has no file to read code from");
    if (!machine) {
        dwki_fail(error, DWK_E_UNSUPPORTED,
                  "code is checked only for x86-64, AArch64 and RISC-V 64");
        if (error)
            error->file = dwk_context_name(context);
        return DWK_E_UNSUPPORTED;
    }
    for (unsigned reg = 0; reg < machine->register_count; reg++)
        if (dwk_register_is_callee_saved(machine->arch, dwki_register_column(machine, reg)))
            program->callee_saved |= dwki_register_bit(reg);

    DWKI_TRY(collect_fdes(program, DWK_SECTION_EH_FRAME, error));
    DWKI_TRY(collect_fdes(program, DWK_SECTION_FRAME, error));
    DWKI_TRY(dwki_sort(memory, program->fdes.items, program->fdes.count, sizeof(dwk_frame_record),
                       compare_fdes, error));
    DWKI_TRY(collect_symbols(program, error));
    DWKI_TRY(build_indexes(context, error));
    DWKI_TRY(add_described(program, error));
    /* Functions may be described by tables of another kind, which are not read. */
    return dwk_object_get_info(program->object)->unread_unwind ? DWK_OK
                                                               : add_undescribed(program, error);
}

void dwki_program_close(dwki_code_program *program)
{
    dwki_release(program->memory, program->fdes.items);
    dwki_release(program->memory, program->symbols.items);
    dwki_release(program->memory, program->data_marks.items);
    dwki_release(program->memory, program->extents.items);
}

dwk_status dwki_program_code(const dwki_code_program *program, dwk_range range, dwk_bytes *code,
                             dwk_error *error)
{
    dwk_error failure;
    dwk_status status = dwk_object_bytes_at(program->object, range.begin, code, &failure);
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &failure);
    if (status != DWK_OK || code->size == 0)
        return DWK_NOT_FOUND;
    code->size = (size_t)earlier(code->size, range.end - range.begin);
    return DWK_OK;
}

bool dwki_program_has_data(const dwki_code_program *program, dwk_range range)
{
    size_t marks = dwki_count_up_to(program->data_marks.items, program->data_marks.count,
                                    sizeof(uint64_t), 0, range.end - 1);
    return marks > 0 && program->data_marks.items[marks - 1] >= range.begin;
}

uint64_t dwki_program_preserved(const dwki_code_program *program, const dwki_code_extent *extent)
{
    /* Go's callees save no registers. Its FDEs are in .debug_frame, unlike those of linked C. */
    bool is_go = extent->record && extent->record->section->id == DWK_SECTION_FRAME &&
                 dwk_object_section_by_name(program->object, ".note.go.buildid", 0);
    return (is_go ? 0 : program->callee_saved) |
           dwki_register_bit(program->machine->return_address);
}
