#include "code/program.h"
#include "code/decoder.h"

#include <dwarf/highlevel/exceptions.h>
#include <dwarf/highlevel/open.h>

#include <string.h>

static int compare_entries(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwk_unwind_entry *)left)->range.begin,
                            ((const dwk_unwind_entry *)right)->range.begin);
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

static dwk_status collect_entries(dwki_code_program *program, dwk_error *error)
{
    dwk_unwind_entry_iter iter = dwk_unwind_entries_begin(program->context);
    dwk_unwind_entry entry;
    dwk_error failure;
    dwk_status status;
    while ((status = dwk_unwind_entry_next(&iter, &entry, &failure)) != DWK_END) {
        if (status == DWK_E_NO_MEMORY)
            return dwki_fail_again(error, &failure);
        if (status == DWK_OK && (entry.flags & DWK_UNWIND_ENTRY_AT_CALLS_ONLY))
            DWKI_TRY(DWKI_PUSH(program->memory, &program->call_entries, error, entry));
        else if (status == DWK_OK)
            DWKI_TRY(DWKI_PUSH(program->memory, &program->fdes, error, entry));
    }
    DWKI_TRY(dwki_sort(program->memory, program->call_entries.items, program->call_entries.count,
                       sizeof entry, compare_entries, error));
    return dwki_sort(program->memory, program->fdes.items, program->fdes.count, sizeof entry,
                     compare_entries, error);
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
    program->has_mapping_symbols |= is_mapping;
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
    const dwk_object_info *info = dwk_object_get_info(program->object);
    if (machine->hard_float_flags && !(info->machine_flags & machine->hard_float_flags))
        program->callee_saved &= dwki_register_bit(machine->first_float) - 1;
    bool is_unlinked = info->kind == DWK_OBJECT_KIND_RELOCATABLE;
    program->has_unseen_helpers &= is_unlinked;
    program->has_unlinked_addends = is_unlinked && machine->has_addends_in_code;
    const dwk_object_pointer *pointer;
    dwk_error failure;
    if (program->has_unlinked_addends && /* so that no later search can miss for lack of memory */
        dwk_object_pointer_in(program->object, (dwk_range){0, 0}, &pointer, &failure) ==
            DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &failure);
    return DWK_OK;
}

/* A search that misses builds every index, so that no later one can miss for lack of memory. */
static dwk_status build_indexes(const dwk_context *context, dwk_error *error)
{
    dwk_error failure;
    dwk_unwind_entry entry;
    dwk_symbol_match symbol;
    if (dwk_unwind_entry_at(context, UINT64_MAX, &entry, &failure) == DWK_E_NO_MEMORY ||
        dwk_context_symbol_at(context, UINT64_MAX, &symbol, &failure) == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &failure);
    return DWK_OK;
}

/* Of FDEs that overlap, only the first counts. */
static dwk_status add_described(dwki_code_program *program, dwk_error *error)
{
    uint64_t covered = 0;
    for (size_t i = 0; i < program->fdes.count; i++) {
        const dwk_unwind_entry *entry = &program->fdes.items[i];
        if (entry->range.begin < covered)
            continue;
        covered = entry->range.end;
        DWKI_TRY(DWKI_PUSH(program->memory, &program->extents, error,
                           (dwki_code_extent){.range = entry->range, .entry = entry}));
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
        if (end == symbol->address || !dwk_context_is_live(context, symbol->address))
            continue;
        dwk_unwind_entry entry;
        dwk_status status = dwk_unwind_entry_at(context, symbol->address, &entry, NULL);
        if (status < 0 || (status == DWK_OK && !(entry.flags & DWK_UNWIND_ENTRY_AT_CALLS_ONLY)))
            continue;
        size_t next = dwki_count_up_to(program->fdes.items, program->fdes.count, sizeof entry,
                                       offsetof(dwk_unwind_entry, range.begin), symbol->address);
        if (next < program->fdes.count)
            end = earlier(end, program->fdes.items[next].range.begin);
        if (symbol->size > 0)
            end = symbol->address + earlier(symbol->size, end - symbol->address);
        DWKI_TRY(DWKI_PUSH(program->memory, &program->extents, error,
                           (dwki_code_extent){.range = {symbol->address, end}, .symbol = symbol}));
    }
    return DWK_OK;
}

static dwk_status sort_extents(dwki_code_program *program, dwk_error *error)
{
    return dwki_sort(program->memory, program->extents.items, program->extents.count,
                     sizeof(dwki_code_extent), compare_extents, error);
}

/* In a stripped file, a table that holds at calls tells of functions that have no symbol. */
static dwk_status add_nameless(dwki_code_program *program, dwk_error *error)
{
    size_t known = program->extents.count, next = 0;
    for (size_t i = 0; i < program->call_entries.count; i++) {
        const dwk_unwind_entry *entry = &program->call_entries.items[i];
        const dwki_code_extent *extents = program->extents.items;
        dwk_range range = entry->range;
        while (next < known && extents[next].range.end <= range.begin)
            next++;
        if (next < known)
            range.end = earlier(range.end, extents[next].range.begin);
        if (range.begin < range.end && !(entry->flags & DWK_UNWIND_ENTRY_CANNOT_UNWIND))
            DWKI_TRY(DWKI_PUSH(program->memory, &program->extents, error,
                               (dwki_code_extent){.range = range}));
    }
    return program->extents.count > known ? sort_extents(program, error) : DWK_OK;
}

static dwk_status find_tables(const dwki_code_program *program, dwki_code_extent *extent,
                              dwk_error *error)
{
    const dwk_unwind_entry *entries = program->call_entries.items;
    size_t count = dwki_count_up_to(entries, program->call_entries.count, sizeof *entries,
                                    offsetof(dwk_unwind_entry, range.begin), extent->range.begin);
    extent->has_landing_pads = extent->entry && !extent->entry->record.fde.lsda.null;
    if (count == 0 || entries[count - 1].range.end <= extent->range.begin)
        return DWK_OK;
    extent->call_entry = &entries[count - 1];
    dwk_exception_table table;
    dwk_error failure;
    dwk_status status = extent->call_entry->range.begin == extent->range.begin
                            ? dwk_exception_table_of_entry(extent->call_entry, &table, &failure)
                            : DWK_NOT_FOUND;
    extent->has_landing_pads |= status == DWK_OK;
    return status == DWK_E_NO_MEMORY ? dwki_fail_again(error, &failure) : DWK_OK;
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
    const dwki_machine *machine = dwki_machine_for(target);
    *program = (dwki_code_program){.context = context,
                                   .object = dwk_context_object(context),
                                   .machine = machine,
                                   .memory = memory};
    if (!loose && !program->object)
        return dwki_fail(error, DWK_E_ARGUMENT, "the context has no file to read code from");
    if (!machine || (machine->is_renumbered_in_mach_o && program->object &&
                     dwk_object_get_info(program->object)->format == DWK_OBJECT_FORMAT_MACHO)) {
        dwki_fail(error, DWK_E_UNSUPPORTED,
                  "code is read only for x86-64, AArch64, little-endian ARM, RISC-V, and i386 "
                  "outside Mach-O");
        if (error)
            error->file = dwk_context_name(context);
        return DWK_E_UNSUPPORTED;
    }
    if (loose) {
        uint64_t mode_bits = loose->address & dwk_arch_abi(machine->arch)->mode_bits;
        program->loose = (dwki_loose_code){loose->bytes, loose->address - mode_bits};
        program->mode = machine->modes_by_address[mode_bits];
    }
    for (unsigned reg = 0; reg < machine->register_count; reg++)
        if (dwk_register_is_callee_saved(machine->arch, dwki_register_column(machine, reg)))
            program->callee_saved |= dwki_register_bit(reg);

    DWKI_TRY(collect_entries(program, error));
    if (program->object)
        DWKI_TRY(read_file(program, error));
    DWKI_TRY(build_indexes(context, error));
    DWKI_TRY(add_described(program, error));
    /* Functions may be described by tables of another kind, which are not read. */
    if (program->object && !dwk_object_get_info(program->object)->unread_unwind)
        DWKI_TRY(add_undescribed(program, error));
    DWKI_TRY(sort_extents(program, error));
    DWKI_TRY(add_nameless(program, error));
    for (size_t i = 0; i < program->extents.count; i++)
        DWKI_TRY(find_tables(program, &program->extents.items[i], error));
    name_extents(program);
    return DWK_OK;
}

void dwki_program_close(dwki_code_program *program)
{
    dwki_release(program->memory, program->fdes.items);
    dwki_release(program->memory, program->call_entries.items);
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
    if (program->has_mapping_symbols) {
        size_t count = dwki_program_marks_up_to(program, address);
        return count > 0 ? program->marks.items[count - 1].mode : program->mode;
    }
    const uint32_t *modes = program->machine->modes_by_address;
    const dwki_code_extent *extent = modes[0] ? dwki_program_extent_at(program, address) : NULL;
    bool is_told = extent && extent->symbol &&
                   dwk_object_get_info(program->object)->format == DWK_OBJECT_FORMAT_ELF;
    return is_told ? modes[(extent->symbol->flags & DWK_SYMBOL_HAD_MODE_BIT) != 0] : program->mode;
}

void dwki_program_link_target(const dwki_code_program *program, dwk_bytes code,
                              dwki_instruction *insn)
{
    const dwki_machine *machine = program->machine;
    const dwk_object_pointer *pointer;
    if (machine->word_size == 4)
        insn->target &= UINT32_MAX;
    dwk_range range = {insn->address, insn->address + insn->size};
    if (program->has_unlinked_addends &&
        dwk_object_pointer_in(program->object, range, &pointer, NULL) == DWK_OK)
        insn->has_target = insn->names_data = false;
    if (insn->flow != DWKI_CALL || !insn->has_target || insn->target != range.end ||
        code.size <= insn->size)
        return;
    /* A call that pushes the next instruction's address, and goes there, is only a push. */
    int32_t moved = dwk_arch_abi(machine->arch)->return_address_offset;
    if (moved != 0) {
        insn->flow = DWKI_NEXT;
        insn->has_target = false;
        dwki_store(insn, DWKI_UNTRACKED, dwki_plus(machine->stack_pointer, moved),
                   machine->word_size);
        dwki_copy(insn, machine->stack_pointer, machine->stack_pointer, moved);
    }
}

uint64_t dwki_program_preserved(const dwki_code_program *program, const dwki_code_extent *extent)
{
    /* Go's callees save no registers. Its FDEs are in .debug_frame, unlike those of linked C. */
    bool is_go = program->is_go && extent->entry && extent->entry->section->id == DWK_SECTION_FRAME;
    return (is_go ? 0 : program->callee_saved) |
           dwki_register_bit(program->machine->return_address);
}
