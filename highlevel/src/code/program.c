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

static int compare_marks(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwki_code_mark *)left)->address,
                            ((const dwki_code_mark *)right)->address);
}

static int compare_extents(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwki_code_extent *)left)->range.begin,
                            ((const dwki_code_extent *)right)->range.begin);
}

bool dwki_is_cold_part(const dwk_symbol *symbol)
{
    const char *suffix = strchr(symbol->name, '.');
    return suffix && strstr(suffix, ".cold");
}

bool dwki_is_outlined(const dwk_symbol *symbol)
{
    static const char prefix[] = "OUTLINED_FUNCTION_";
    return strncmp(symbol->name, prefix, sizeof prefix - 1) == 0;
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

static dwk_status add_symbol(dwki_code_program *program, const dwk_symbol *symbol, dwk_error *error)
{
    const dwki_machine *machine = program->machine;
    if (symbol->kind == DWK_SYMBOL_FUNCTION) {
        program->has_unseen_helpers |= dwki_is_outlined(symbol);
        return DWKI_PUSH(program->memory, &program->symbols, error, *symbol);
    }
    bool is_mapping = symbol->kind == DWK_SYMBOL_MARKER && symbol->name[0] == '$';
    if ((!is_mapping && symbol->kind != DWK_SYMBOL_DATA) ||
        !dwk_context_is_live(program->context, symbol->address))
        return DWK_OK;
    dwki_code_mark mark = {symbol->address, program->mode, !is_mapping || symbol->name[1] == 'd'};
    if (!mark.is_data && machine->mode_of_symbol)
        mark.mode = machine->mode_of_symbol(symbol->name + 1, program->mode);
    return DWKI_PUSH(program->memory, &program->marks, error, mark);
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
        if (symbol->flags & DWK_SYMBOL_IS_DEFINED)
            DWKI_TRY(add_symbol(program, symbol, error));
    }
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &failure);
    DWKI_TRY(dwki_sort(program->memory, program->symbols.items, program->symbols.count,
                       sizeof(dwk_symbol), compare_symbols, error));
    dwki_code_mark *marks = program->marks.items;
    DWKI_TRY(dwki_sort(program->memory, marks, program->marks.count, sizeof *marks, compare_marks,
                       error));
    for (size_t i = 1; i < program->marks.count; i++)
        if (marks[i].is_data)
            marks[i].mode = marks[i - 1].mode;
    return DWK_OK;
}

static dwk_status read_file(dwki_code_program *program, dwk_error *error)
{
    const dwki_machine *machine = program->machine;
    const dwk_object_section *attributes =
        machine->attributes_section
            ? dwk_object_section_by_name(program->object, machine->attributes_section, 0)
            : NULL;
    dwk_bytes bytes;
    if (attributes &&
        dwk_object_section_data(program->object, attributes->index, &bytes, NULL) == DWK_OK &&
        bytes.size > 0)
        program->mode = machine->mode_of_attributes(bytes);
    program->is_go = dwk_object_section_by_name(program->object, ".note.go.buildid", 0) != NULL;
    DWKI_TRY(collect_symbols(program, error));
    program->has_unseen_helpers &=
        dwk_object_get_info(program->object)->kind == DWK_OBJECT_KIND_RELOCATABLE;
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
                           (dwki_code_extent){.range = record->fde.range, .record = record}));
    }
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
                           (dwki_code_extent){.range = {symbol->address, end}, .symbol = symbol}));
    }
    return DWK_OK;
}

static void name_extents(dwki_code_program *program)
{
    const dwk_symbol *symbol = program->symbols.items;
    size_t left = program->symbols.count;
    for (size_t i = 0; i < program->extents.count; i++) {
        dwki_code_extent *extent = &program->extents.items[i];
        for (; left > 0 && symbol->address <= extent->range.begin; symbol++, left--) {
            if (symbol->address < extent->range.begin)
                continue;
            if (extent->symbol &&
                ((symbol->size == 0 && dwki_is_cold_part(symbol)) ||
                 (extent->symbol->size == 0 && dwki_is_cold_part(extent->symbol))))
                extent->follows_empty_part = true;
            if (!extent->symbol || extent->symbol->size < symbol->size)
                extent->symbol = symbol;
            extent->is_global |= (symbol->flags & (DWK_SYMBOL_IS_GLOBAL | DWK_SYMBOL_IS_WEAK)) != 0;
        }
    }
}

dwk_status dwki_program_open(dwki_code_program *program, const dwk_context *context,
                             const dwki_loose_code *loose, dwki_memory *memory, dwk_error *error)
{
    const dwk_target *target = dwk_context_target(context);
    const dwki_machine *machine = dwki_machine_for(target->arch, target->address_size);
    *program = (dwki_code_program){.context = context,
                                   .object = dwk_context_object(context),
                                   .machine = machine,
                                   .memory = memory};
    if (loose)
        program->loose = *loose;
    else if (!program->object)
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
    if (program->object)
        DWKI_TRY(read_file(program, error));
    DWKI_TRY(build_indexes(context, error));
    DWKI_TRY(add_described(program, error));
    /* Functions may be described by tables of another kind, which are not read. */
    if (program->object && !dwk_object_get_info(program->object)->unread_unwind)
        DWKI_TRY(add_undescribed(program, error));
    DWKI_TRY(dwki_sort(memory, program->extents.items, program->extents.count,
                       sizeof(dwki_code_extent), compare_extents, error));
    name_extents(program);
    return DWK_OK;
}

void dwki_program_close(dwki_code_program *program)
{
    dwki_release(program->memory, program->fdes.items);
    dwki_release(program->memory, program->symbols.items);
    dwki_release(program->memory, program->marks.items);
    dwki_release(program->memory, program->extents.items);
}

dwk_status dwki_program_code(const dwki_code_program *program, dwk_range range, dwk_bytes *code,
                             dwk_error *error)
{
    dwk_error failure;
    dwk_status status = DWK_OK;
    dwk_bytes loose = program->loose.bytes;
    uint64_t offset = range.begin - program->loose.address;
    if (program->object)
        status = dwk_object_bytes_at(program->object, range.begin, code, &failure);
    else if (offset < loose.size)
        *code = (dwk_bytes){loose.data + offset, loose.size - (size_t)offset};
    else
        status = DWK_NOT_FOUND;
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &failure);
    if (status != DWK_OK || code->size == 0 || range.end <= range.begin)
        return DWK_NOT_FOUND;
    code->size = (size_t)earlier(code->size, range.end - range.begin);
    return DWK_OK;
}

const dwki_code_extent *dwki_program_extent_at(const dwki_code_program *program, uint64_t address)
{
    const dwki_code_extent *extents = program->extents.items;
    size_t count = dwki_count_up_to(extents, program->extents.count, sizeof *extents,
                                    offsetof(dwki_code_extent, range.begin), address);
    return count > 0 && address < extents[count - 1].range.end ? &extents[count - 1] : NULL;
}

size_t dwki_program_marks_up_to(const dwki_code_program *program, uint64_t address)
{
    return dwki_count_up_to(program->marks.items, program->marks.count, sizeof(dwki_code_mark),
                            offsetof(dwki_code_mark, address), address);
}

uint32_t dwki_program_mode_at(const dwki_code_program *program, uint64_t address)
{
    size_t count = dwki_program_marks_up_to(program, address);
    return count > 0 ? program->marks.items[count - 1].mode : program->mode;
}

uint64_t dwki_program_preserved(const dwki_code_program *program, const dwki_code_extent *extent)
{
    /* Go's callees save no registers. Its FDEs are in .debug_frame, unlike those of linked C. */
    bool is_go =
        program->is_go && extent->record && extent->record->section->id == DWK_SECTION_FRAME;
    return (is_go ? 0 : program->callee_saved) |
           dwki_register_bit(program->machine->return_address);
}
