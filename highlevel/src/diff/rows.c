/* Takes the lines that can take a breakpoint into an inventory: those with a statement in live
 * code. */
#include "diff/inventory.h"

#include "sections/context/live.h"

#include <dwarf/highlevel/line.h>

enum {
    BATCH = 256
};

static void add_sequence(dwki_inventory *build, const dwk_unit *unit, const dwk_line_row *rows,
                         size_t count)
{
    dwk_range range = {rows[0].address, rows[count - 1].address};
    if (range.begin >= range.end ||
        !dwki_range_is_live(dwk_unit_get_info(unit)->context, unit, range))
        return;
    const dwk_line_row *last = NULL;
    uint32_t file = 0;
    for (const dwk_line_row *row = rows; row < rows + count - 1; row++) {
        if (!(row->flags & DWK_LINE_IS_STMT) || row->line == 0 ||
            !dwki_inventory_keeps(build, unit, row->address))
            continue;
        if (!last || row->file != last->file)
            file = dwki_file_by_index(build, unit, row->file);
        last = row;
        uint64_t *bits =
            file ? dwki_word_for(build, &build->line_bits, dwki_line_id(file, row->line) / 64)
                 : NULL;
        if (bits) {
            *bits |= (uint64_t)1 << row->line % 64;
            dwki_item_at(build, DWKI_ITEM_FILE, file)->has_rows = true;
        }
    }
}

void dwki_inventory_read_lines(dwki_inventory *build, const dwk_unit *unit)
{
    dwk_line_table table;
    if (!dwki_inventory_check(build, dwk_unit_line_table(unit, &table, &build->error)) ||
        !dwki_inventory_charge(build, DWKI_DIFF_DIE_COST * table.length))
        return;
    DWKI_ARRAY(dwk_line_row) rows = {0};
    dwk_line_iter iter = dwk_line_begin(&table);
    size_t count;
    while (!dwki_inventory_failed(build) &&
           DWKI_RESERVE(build->memory, &rows, BATCH, NULL) == DWK_OK &&
           dwki_inventory_check(build, dwk_line_next_batch(&iter, rows.items + rows.count, BATCH,
                                                           &count, &build->error))) {
        rows.count += count;
        if (rows.items[rows.count - 1].flags & DWK_LINE_END_SEQUENCE) {
            add_sequence(build, unit, rows.items, rows.count);
            rows.count = 0;
        }
    }
    dwki_release(build->memory, rows.items);
}
