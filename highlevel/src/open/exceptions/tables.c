/* From an FDE to its personality routine and its LSDA. */
#include "open/exceptions/tables.h"

#include "open/exceptions/arm.h"
#include "open/exceptions/targets.h"

#include <dwarf/highlevel/open.h>

#include <string.h>

/* How much of an unknown routine's data is tried against the layout. */
enum {
    TRIED_SITES = 64,
    TRIED_ACTIONS = 16,
};

static const char *const cxx_routine = "__gxx_personality_v0";

static const char *const usual_routines[] = {
    "__gxx_personality_v0",      "__gcc_personality_v0",          "__gccgo_personality_v0",
    "__gcj_personality_v0",      "__gdc_personality_v0",          "__gnat_personality_v0",
    "__gnu_objc_personality_v0", "__gnustep_objc_personality_v0", "__gnustep_objcxx_personality_v0",
    "__objc_personality_v0",     "__crystal_personality",         "_d_eh_personality",
    "rust_eh_personality",
};

/* These number their call sites, or use Windows' tables. */
static const char *const other_routines[] = {
    "__gxx_personality_sj0",  "__gcc_personality_sj0",      "__gdc_personality_sj0",
    "__gnat_personality_sj0", "__gnu_objc_personality_sj0", "__gxx_wasm_personality_v0",
    "__C_specific_handler",   "__CxxFrameHandler3",         "__CxxFrameHandler4",
    "_except_handler3",       "_except_handler4",           "ProcessCLRException",
};

/* A symbol table may add a version, as in `name@GLIBCXX_3.4`. */
static bool is_one_of(const char *symbol, const char *const *names, size_t count)
{
    for (size_t i = 0; symbol && i < count; i++) {
        size_t size = strlen(names[i]);
        if (strncmp(symbol, names[i], size) == 0 && (symbol[size] == '\0' || symbol[size] == '@'))
            return true;
    }
    return false;
}

bool dwki_exception_has_own_layout(const dwk_exception_table *table)
{
    return is_one_of(table->personality.symbol, other_routines, DWKI_COUNT(other_routines));
}

static dwk_status find_personality(const dwk_frame_record *record, dwk_exception_table *table,
                                   dwk_error *error)
{
    const dwk_cie *cie = record->cie;
    dwk_range field = {0};
    if (cie->personality_encoding != DWK_EH_PE_omit && record->section->address != 0) {
        field.begin = record->section->address + cie->entry.offset;
        field.end = record->section->address + cie->instructions_offset;
    }
    return dwki_exception_follow(table->context, cie->personality, field, &table->personality,
                                 error);
}

static bool holds(const dwk_section *section, uint64_t address)
{
    return address - section->address < section->bytes.size;
}

static dwk_status section_of_object(const dwk_object *object, uint64_t address,
                                    dwk_section *section, dwk_error *error)
{
    const dwk_object_info *info = dwk_object_get_info(object);
    const dwk_object_section *found = dwk_object_section_at(object, address);
    *section = (dwk_section){
        .address = address, .name = "segment", .file = info->name, .big_endian = info->big_endian};
    if (!found)
        return dwk_object_bytes_at(object, address, &section->bytes, error);
    section->id = dwk_section_from_name(found->canonical_name);
    section->instance = found->instance;
    section->address = found->address;
    section->name = found->canonical_name;
    return dwk_object_section_data(object, found->index, &section->bytes, error);
}

static dwk_status section_of_context(const dwk_context *context, uint64_t address,
                                     dwk_section *section, dwk_error *error)
{
    for (uint32_t instance = 0;; instance++) {
        const dwk_section *found;
        DWKI_TRY(
            dwk_context_section(context, DWK_SECTION_GCC_EXCEPT_TABLE, instance, &found, error));
        *section = *found;
        if (holds(section, address))
            return DWK_OK;
    }
}

static dwk_status find_data(const dwk_frame_record *record, dwk_exception_table *table,
                            dwk_error *error)
{
    const dwk_context *context = table->context;
    table->address = record->fde.lsda.value;
    if (record->fde.lsda.indirect) {
        dwk_exception_target data;
        DWKI_TRY(dwki_exception_follow(context, record->fde.lsda, (dwk_range){0}, &data, error));
        table->address = data.address;
    }
    const dwk_object *object = dwk_context_object(context);
    dwk_status status = object
                            ? section_of_object(object, table->address, &table->section, error)
                            : section_of_context(context, table->address, &table->section, error);
    if (status < 0 || (status == DWK_OK && holds(&table->section, table->address)))
        return status;
    table->section = (dwk_section){0};
    return dwki_section_fail(
        record->section, DWK_E_MALFORMED,
        "the FDE's LSDA is at an address that the file does not hold", record->entry.offset,
        object ? dwk_object_file_address(object, table->address, NULL) : table->address, error);
}

typedef DWKI_ARRAY(uint64_t) address_array;

/* Counts the FDEs that have an LSDA, and lists the addresses that fit `starts`. */
static size_t list_starts(const dwk_context *context, address_array *starts)
{
    dwk_frames_iter iter = dwk_frames_begin(context, DWK_SECTION_EH_FRAME);
    dwk_frame_record record;
    dwk_status status;
    size_t count = 0;
    while ((status = dwk_frames_next(&iter, &record, NULL)) != DWK_END &&
           status != DWK_E_NO_MEMORY) {
        if (status != DWK_OK || record.entry.kind != DWK_FRAME_FDE || record.fde.lsda.null)
            continue;
        if (count++ < starts->capacity)
            starts->items[starts->count++] = record.fde.lsda.value;
    }
    return count;
}

static dwk_status build_starts(const void *context, dwki_arena *arena, void **result,
                               dwk_error *error)
{
    address_array *starts = dwki_arena_allocate(arena, 1, sizeof *starts, error);
    if (!starts)
        return DWK_E_NO_MEMORY;
    starts->capacity = list_starts(context, starts);
    starts->items = dwki_arena_allocate(arena, starts->capacity, sizeof(uint64_t), error);
    if (!starts->items)
        return DWK_E_NO_MEMORY;
    list_starts(context, starts);
    *result = starts;
    return dwki_sort(arena->memory, starts->items, starts->count, sizeof(uint64_t),
                     dwki_compare_first_words, error);
}

/* The parts of a function that LLVM has split name the base of their landing pads, and each one's
 * sites claim to run on through the tables of the later parts. */
static dwk_status end_sites_at_next_part(dwk_exception_table *table, dwk_error *error)
{
    static const dwki_cache cache = {build_starts};
    void *cached;
    DWKI_TRY(dwki_context_cached(table->context, &cache, &cached, error));
    const address_array *starts = cached;
    size_t next =
        dwki_count_up_to(starts->items, starts->count, sizeof(uint64_t), 0, table->address);
    uint64_t offset = next < starts->count ? starts->items[next] - table->section.address : 0;
    if (offset >= table->lsda.sites_offset && offset < table->lsda.sites_end)
        table->lsda.sites_end = offset;
    return DWK_OK;
}

static dwk_status read_lsda(dwk_exception_table *table, bool is_arm, dwk_error *error)
{
    const dwk_section *section = &table->section;
    dwk_pointer_bases bases = {.section = section->address,
                               .function = table->function.begin,
                               .known = DWK_BASE_FUNCTION,
                               .address_size = dwk_context_target(table->context)->address_size};
    DWKI_TRY(dwk_lsda_read(section->bytes, table->address - section->address, &bases,
                           section->big_endian, &table->lsda, error));
    table->lsda.is_arm_ehabi = is_arm;
    if (table->lsda.landing_pad_encoding == DWK_EH_PE_omit)
        return DWK_OK;
    return end_sites_at_next_part(table, error);
}

static dwk_status try_actions(const dwk_lsda *lsda, const dwk_lsda_site *site, dwk_error *error)
{
    dwk_lsda_iter actions = dwk_lsda_actions_begin(lsda, site);
    dwk_lsda_action action;
    dwk_lsda_type type;
    for (size_t i = 0; i < TRIED_ACTIONS; i++) {
        DWKI_TRY(dwk_lsda_action_next(&actions, &action, error));
        if (action.filter > 0)
            DWKI_TRY(dwk_lsda_type_by_index(lsda, (uint64_t)action.filter, &type, error));
    }
    return DWK_OK;
}

/* A failure says why the data does not fit the layout. */
static dwk_status try_layout(dwk_exception_table *table, bool is_arm, dwk_error *error)
{
    DWKI_TRY(read_lsda(table, is_arm, error));
    /* Zeros would read as an empty table with an absolute base. */
    const dwk_lsda *lsda = &table->lsda;
    if (lsda->landing_pad_encoding != DWK_EH_PE_omit &&
        !dwk_context_is_live(table->context, lsda->landing_pad_base))
        return dwki_fail_at(error, DWK_E_MALFORMED, "the landing pads' base is not in code",
                            lsda->offset);
    dwk_lsda_iter sites = dwk_lsda_sites_begin(lsda);
    dwk_lsda_site site;
    for (size_t i = 0; i < TRIED_SITES; i++) {
        DWKI_TRY(dwk_lsda_site_next(&sites, &site, error));
        if (site.range.begin < table->function.begin || site.range.end < site.range.begin ||
            site.range.end > table->function.end)
            return dwki_fail_at(error, DWK_E_MALFORMED, "a call site lies outside its function",
                                site.offset);
        dwk_status status = try_actions(lsda, &site, error);
        if (status < 0)
            return status;
    }
    return DWK_OK;
}

/* Goes on from a table whose routine and data have been found. */
static dwk_status read_data(dwk_exception_table *table, bool is_arm, dwk_error *error)
{
    const char *routine = table->personality.symbol;
    if (is_one_of(routine, usual_routines, DWKI_COUNT(usual_routines))) {
        table->layout = DWK_LAYOUT_KNOWN;
        return dwki_in_section(&table->section, read_lsda(table, is_arm, error), error);
    }
    dwk_status status =
        dwki_exception_has_own_layout(table)
            ? dwki_fail_at(&table->misfit, DWK_E_UNSUPPORTED, "this routine has tables of its own",
                           table->address - table->section.address)
            : try_layout(table, is_arm, &table->misfit);
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &table->misfit);
    table->layout = status < 0 ? DWK_LAYOUT_OTHER : DWK_LAYOUT_ASSUMED;
    if (dwki_in_section(&table->section, status, &table->misfit) < 0)
        table->lsda = (dwk_lsda){0};
    return DWK_OK;
}

dwk_status dwk_exception_table_read(const dwk_context *context, const dwk_frame_record *record,
                                    dwk_exception_table *table, dwk_error *error)
{
    if (record->entry.kind != DWK_FRAME_FDE || record->fde.lsda.null)
        return DWK_NOT_FOUND;
    *table = (dwk_exception_table){.context = context, .function = record->fde.range};
    DWKI_TRY(find_personality(record, table, error));
    DWKI_TRY(find_data(record, table, error));
    return read_data(table, false, error);
}

dwk_status dwk_exception_table_of_entry(const dwk_unwind_entry *entry, dwk_exception_table *table,
                                        dwk_error *error)
{
    const dwk_context *context = entry->context_;
    if (entry->record.cie)
        return dwk_exception_table_read(context, &entry->record, table, error);
    *table = (dwk_exception_table){.context = context, .function = entry->range};
    dwki_exidx_record record;
    DWKI_TRY(dwki_exidx_read(context, entry->section, entry->offset, &record, error));
    if (record.entry.kind != DWK_EXIDX_IN_TABLE || record.program.is_compact)
        return DWK_NOT_FOUND;
    table->section = record.holder;
    table->address = record.holder.address + record.program.data_offset;
    DWKI_TRY(dwki_exidx_personality(context, &record, &table->personality, error));
    return read_data(table, true, error);
}

/* In a stripped static program the routine has no name, and its types are tried as C++'s. */
static bool may_be_cxx(const dwk_exception_table *table)
{
    const char *routine = table->personality.symbol;
    return !routine || is_one_of(routine, &cxx_routine, 1);
}

dwk_status dwk_exception_type_by_index(const dwk_exception_table *table, uint64_t index,
                                       dwk_exception_target *type, dwk_error *error)
{
    dwk_lsda_type entry;
    DWKI_TRY(dwki_in_section(&table->section,
                             dwk_lsda_type_by_index(&table->lsda, index, &entry, error), error));
    if (table->lsda.is_arm_ehabi)
        entry.pointer.indirect = dwki_exidx_type_is_indirect(table->context, entry.pointer);
    uint64_t field = table->section.address + entry.offset;
    DWKI_TRY(dwki_exception_follow(table->context, entry.pointer, (dwk_range){field, field + 1},
                                   type, error));
    return dwki_exception_name_type(table->context, type, may_be_cxx(table), error);
}

uint64_t dwki_exception_budget(const dwk_context *context)
{
    const dwk_object *object = dwk_context_object(context);
    uint64_t size = object ? dwk_object_get_info(object)->bytes.size : 0;
    const dwk_section *section;
    for (uint32_t i = 0; !object && dwk_context_section(context, DWK_SECTION_GCC_EXCEPT_TABLE, i,
                                                        &section, NULL) == DWK_OK;
         i++)
        size += section->bytes.size;
    return (1 << 20) + 16 * size;
}

dwk_status dwki_exception_spend(uint64_t *budget, dwk_error *error)
{
    if (*budget == 0)
        return dwki_fail(error, DWK_E_LIMIT,
                         "the exception tables expand to more than 16 items for each byte of the "
                         "file");
    --*budget;
    return DWK_OK;
}
