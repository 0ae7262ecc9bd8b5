#include "backtrace/frame_table.h"

#include "backtrace/machine.h"
#include "sections/context/hash_set.h"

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

typedef struct fde_scan {
    dwk_frame_entry entry;
    dwk_range range;   /* of the FDE that was found */
    dwk_error problem; /* the first */
} fde_scan;

/* Moves to the next FDE that covers code. `*scan` starts zeroed. */
static bool next_fde(const dwk_frame_section *section, fde_scan *scan)
{
    dwk_frame_entry *entry = &scan->entry;
    for (;;) {
        dwk_error problem;
        dwk_status status = dwk_frame_entry_read(section, entry->end, entry, &problem);
        if (status == DWK_END || (status == DWK_OK && entry->kind == DWK_FRAME_TERMINATOR))
            return false;
        if (status == DWK_OK && entry->kind == DWK_FRAME_FDE) {
            dwk_cie cie;
            dwk_fde fde;
            status = dwk_fde_read_with_cie(section, entry->offset, &cie, &fde, &problem);
            if (status == DWK_OK && !fde.null_address && fde.range.begin < fde.range.end) {
                scan->range = fde.range;
                return true;
            }
        }
        if (status < 0 && scan->problem.status == DWK_OK)
            scan->problem = problem;
    }
}

static dwk_eh_frame_hdr_entry entry_of(const dwk_frame_section *section, const fde_scan *scan)
{
    return (dwk_eh_frame_hdr_entry){scan->range.begin, section->bases.section + scan->entry.offset};
}

dwk_status dwki_frame_table_index(dwki_loaded_frames *table, dwki_arena *arena, dwk_error *error)
{
    size_t count = 0;
    for (fde_scan counting = {0}; next_fde(&table->section, &counting);)
        count++;
    dwk_eh_frame_hdr_entry *index = dwki_arena_allocate(arena, count, sizeof *index, error);
    if (!index)
        return DWK_E_NO_MEMORY;
    fde_scan scan = {0};
    for (size_t i = 0; next_fde(&table->section, &scan); i++)
        index[i] = entry_of(&table->section, &scan);
    DWKI_TRY(dwki_sort(arena->memory, index, count, sizeof *index, compare_entries, error));
    table->index = index;
    table->index_count = count;
    scan.problem.section = ".eh_frame";
    return scan.problem.status == DWK_OK ? DWK_OK : dwki_fail_again(error, &scan.problem);
}

static bool scan_for_entry(const dwk_frame_section *section, uint64_t address,
                           dwk_eh_frame_hdr_entry *entry)
{
    for (fde_scan scan = {0}; next_fde(section, &scan);) {
        *entry = entry_of(section, &scan);
        if (address >= scan.range.begin && address < scan.range.end)
            return true;
    }
    return false;
}

static bool find_entry(const dwki_loaded_frames *table, uint64_t address,
                       dwk_eh_frame_hdr_entry *entry)
{
    if (table->hdr.count > 0)
        return dwk_eh_frame_hdr_find(&table->hdr, address, entry) == DWK_OK;
    if (!table->index)
        return scan_for_entry(&table->section, address, entry);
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

static bool hash_record(const dwk_frame_section *section, uint64_t offset, dwk_frame_entry *record,
                        uint64_t *hash)
{
    if (dwk_frame_entry_read(section, offset, record, NULL) != DWK_OK)
        return false;
    dwk_reader bytes =
        dwki_native_reader((dwk_bytes){section->bytes.data + offset, record->end - offset});
    while (dwk_reader_left(&bytes) >= sizeof(uint32_t))
        *hash = dwki_hash_mix(*hash, dwk_read_u32(&bytes));
    while (dwk_reader_left(&bytes) > 0)
        *hash = dwki_hash_mix(*hash, dwk_read_u8(&bytes));
    return true;
}

uint64_t dwki_frame_table_hash(const dwki_loaded_frames *table, uint64_t address)
{
    dwk_eh_frame_hdr_entry entry;
    if (!find_entry(table, address, &entry))
        return 0;
    const dwk_frame_section *section = &table->section;
    dwk_frame_entry record;
    uint64_t hash = entry.location;
    return hash_record(section, entry.fde - section->bases.section, &record, &hash) &&
                   hash_record(section, record.cie_offset, &record, &hash)
               ? hash
               : 0;
}
