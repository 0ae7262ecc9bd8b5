/* The statistics of a unit's line table. */
#include "dump/statistics/census.h"

#include <dwarf/highlevel/line.h>

enum {
    KNOWN_FILES = 64,
    ROWS_AT_ONCE = 32, /* whose keys wait for memory together */
};

typedef struct line_counter {
    dwki_census *census;
    const dwk_unit *unit;
    struct {
        uint32_t index;
        uint64_t key; /* 0 until it is known */
    } files[KNOWN_FILES];
} line_counter;

/* Units number their files in their own ways, so a file is known by its path. */
static uint64_t file_key(line_counter *counter, uint32_t index)
{
    size_t slot = index % KNOWN_FILES;
    if (counter->files[slot].key == 0 || counter->files[slot].index != index) {
        const char *path;
        if (dwk_unit_file_path(counter->unit, index, &path, NULL) != DWK_OK)
            path = NULL;
        counter->files[slot].index = index;
        counter->files[slot].key = dwki_key_mix_text(&counter->census->work, 0, path);
    }
    return counter->files[slot].key;
}

static uint64_t row_key(line_counter *counter, const dwk_line_row *row)
{
    return dwki_hash_mix(dwki_hash_mix(file_key(counter, row->file), row->line), row->column);
}

static void count_row(line_counter *counter, const dwk_line_row *row, uint64_t key, uint64_t end)
{
    dwki_census *census = counter->census;
    dwk_statistics *totals = census->totals;
    totals->line_rows++;
    totals->statement_rows += (row->flags & DWK_LINE_IS_STMT) != 0;
    if (row->line == 0 && end > row->address)
        dwki_tally(&totals->line_zero_bytes, end - row->address);
    if (dwki_key_number(&census->work, &census->line_keys, key) > totals->lines) {
        totals->lines++;
        totals->nonzero_lines += row->line != 0;
    }
}

/* A sequence that is empty, or that the linker has marked as dropped, holds no code. */
static void count_sequence(line_counter *counter, const dwk_line_row *rows, size_t count,
                           unsigned address_size)
{
    uint64_t begin = rows[0].address, end = rows[count - 1].address;
    if (begin >= end || begin == dwki_address_mask(address_size))
        return;
    dwki_tally(&counter->census->totals->line_bytes, end - begin);
    for (size_t left = count - 1, taken; left > 0; left -= taken, rows += taken) {
        uint64_t keys[ROWS_AT_ONCE];
        taken = left < ROWS_AT_ONCE ? left : ROWS_AT_ONCE;
        for (size_t i = 0; i < taken; i++) {
            keys[i] = row_key(counter, &rows[i]);
            dwki_key_prefetch(&counter->census->line_keys, keys[i]);
        }
        for (size_t i = 0; i < taken; i++)
            count_row(counter, &rows[i], keys[i], rows[i + 1].address);
    }
}

void dwki_census_count_lines(dwki_census *census, const dwk_unit *unit)
{
    enum {
        BATCH = 256
    };
    dwk_line_table table;
    dwk_error error;
    if (dwk_unit_get_info(unit)->is_split ||
        !dwki_census_check(census, dwk_unit_line_table(unit, &table, &error), &error) ||
        !dwki_census_charge(census, table.length))
        return;
    line_counter counter = {.census = census, .unit = unit};
    DWKI_ARRAY(dwk_line_row) rows = {0};
    dwk_line_iter iter = dwk_line_begin(&table);
    size_t count;
    dwk_status status;
    while ((status = DWKI_RESERVE(census->memory, &rows, BATCH, &error)) == DWK_OK &&
           (status = dwk_line_next_batch(&iter, rows.items + rows.count, BATCH, &count, &error)) ==
               DWK_OK &&
           !census->work.was_reached) {
        rows.count += count;
        if (rows.items[rows.count - 1].flags & DWK_LINE_END_SEQUENCE) {
            count_sequence(&counter, rows.items, rows.count, table.encoding.address_size);
            rows.count = 0;
        }
    }
    dwki_census_check(census, status, &error);
    dwki_release(census->memory, rows.items);
}
