#include "backtrace/frame_table.h"

#include "backtrace/machine.h"

void dwki_frame_table_place(dwki_loaded_frames *table, dwk_bytes bytes, uint64_t address)
{
    table->section =
        (dwk_frame_section){.bytes = bytes,
                            .bases = {.section = address, .address_size = sizeof(void *)},
                            .arch = DWKI_ARCH,
                            .eh = true,
                            .big_endian = DWKI_BIG_ENDIAN};
}

static int compare_entries(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwk_eh_frame_hdr_entry *)left)->location,
                            ((const dwk_eh_frame_hdr_entry *)right)->location);
}

/* Counts the FDEs that cover code, and lists them unless `index` is NULL. */
static size_t list_fdes(const dwk_frame_section *section, dwk_eh_frame_hdr_entry *index,
                        dwk_error *first_problem)
{
    size_t count = 0;
    dwk_frame_entry entry = {0};
    for (;;) {
        dwk_error problem;
        dwk_status status = dwk_frame_entry_read(section, entry.end, &entry, &problem);
        if (status == DWK_END || (status == DWK_OK && entry.kind == DWK_FRAME_TERMINATOR))
            return count;
        if (status == DWK_OK && entry.kind == DWK_FRAME_FDE) {
            dwk_cie cie;
            dwk_fde fde;
            status = dwk_fde_read_with_cie(section, entry.offset, &cie, &fde, &problem);
            bool covers = status == DWK_OK && !fde.null_address && fde.range.begin < fde.range.end;
            if (covers && index)
                index[count] = (dwk_eh_frame_hdr_entry){fde.range.begin,
                                                        section->bases.section + entry.offset};
            count += covers;
        }
        if (status < 0 && first_problem->status == DWK_OK)
            *first_problem = problem;
    }
}

dwk_status dwki_frame_table_index(dwki_loaded_frames *table, dwki_arena *arena, dwk_error *error)
{
    dwk_error problem = {0};
    size_t count = list_fdes(&table->section, NULL, &problem);
    dwk_eh_frame_hdr_entry *index = dwki_arena_allocate(arena, count, sizeof *index, error);
    if (!index)
        return DWK_E_NO_MEMORY;
    list_fdes(&table->section, index, &problem);
    DWKI_TRY(dwki_sort(arena->memory, index, count, sizeof *index, compare_entries, error));
    table->index = index;
    table->index_count = count;
    problem.section = ".eh_frame";
    return problem.status == DWK_OK ? DWK_OK : dwki_fail_again(error, &problem);
}

static bool find_entry(const dwki_loaded_frames *table, uint64_t address,
                       dwk_eh_frame_hdr_entry *entry)
{
    if (table->hdr.count > 0)
        return dwk_eh_frame_hdr_find(&table->hdr, address, entry) == DWK_OK;
    size_t before = dwki_count_up_to(table->index, table->index_count, sizeof *entry,
                                     offsetof(dwk_eh_frame_hdr_entry, location), address);
    if (before > 0)
        *entry = table->index[before - 1];
    return before > 0;
}

bool dwki_frame_table_rules(const dwki_loaded_frames *table, uint64_t address,
                            dwk_cfi_rule *storage, size_t capacity, dwki_unwind_rules *rules)
{
    dwk_eh_frame_hdr_entry entry;
    dwk_cie cie;
    dwk_fde fde;
    *rules = (dwki_unwind_rules){0};
    if (!find_entry(table, address, &entry) ||
        dwk_fde_read_with_cie(&table->section, entry.fde - table->section.bases.section, &cie, &fde,
                              NULL) != DWK_OK ||
        dwk_cfi_row_at(&cie, &fde, address, storage, capacity, &rules->row, NULL) != DWK_OK)
        return false;
    dwki_unwind_rules_use_cie(rules, &cie);
    return true;
}
