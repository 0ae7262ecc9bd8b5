/* Exercises the ways that only save time, batches of DIEs and tables of rows. Each must give what
 * the plain way gives. */
#include "exercise.h"

#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/unwind_table.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    DIE_ROOM = 7,
    ATTR_ROOM = 40,
    MAX_ENTRIES = 24,
    PROBES_PER_ENTRY = 8,
    LOOK_UPS_FOR_A_TABLE = 4300, /* a little more than row_table.c waits for */
};

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "a shortcut changes %s\n", what);
        abort();
    }
}

static void compare_attrs(const dwk_die *die, const dwk_attr *attrs, size_t count)
{
    dwk_attr_iter iter = dwk_attr_begin(die);
    dwk_attr attr;
    for (size_t i = 0; i < count; i++)
        require(dwk_attr_next(&iter, &attr, NULL) == DWK_OK && attr.name == attrs[i].name &&
                    attr.form == attrs[i].form && attr.raw == attrs[i].raw &&
                    attr.offset == attrs[i].offset,
                "an attribute");
    require(dwk_attr_next(&iter, &attr, NULL) == DWK_END, "the number of attributes");
}

static void compare_walks(const dwk_unit *unit, bool with_attrs, outcome *seen)
{
    dwk_die dies[DIE_ROOM], die;
    dwk_attr attrs[ATTR_ROOM];
    uint32_t counts[DIE_ROOM];
    dwk_die_batch batch = {dies, counts, DIE_ROOM, attrs, .attr_capacity = ATTR_ROOM};
    dwk_die_iter quick = dwk_die_begin(unit, 0), plain = dwk_die_begin(unit, 0);
    dwk_error error = {0};
    dwk_status status;
    while ((status = with_attrs ? dwk_die_next_with_attrs(&quick, &batch, &error)
                                : dwk_die_next_batch(&quick, dies, DIE_ROOM, &batch.die_count,
                                                     &error)) == DWK_OK) {
        for (size_t i = 0, first = 0; i < batch.die_count; i++) {
            require(dwk_die_next(&plain, &die, NULL) == DWK_OK && die.offset == dies[i].offset &&
                        die.tag == dies[i].tag && die.depth == dies[i].depth,
                    "a DIE");
            if (with_attrs) {
                compare_attrs(&die, attrs + first, counts[i]);
                first += counts[i];
            }
        }
    }
    see_status(seen, status, &error);
    require(status == DWK_E_LIMIT || dwk_die_next(&plain, &die, NULL) == status, "a walk's end");
}

void exercise_batches(const dwk_context *context, outcome *seen)
{
    dwk_unit_iter units = dwk_unit_begin(context);
    const dwk_unit *unit;
    for (dwk_status status; (status = dwk_unit_next(&units, &unit, NULL)) != DWK_END;) {
        if (status == DWK_OK) {
            compare_walks(unit, true, seen);
            compare_walks(unit, false, seen);
        }
    }
}

/* A digest of the row at `address`, or of the lack of one. */
static uint64_t look_up(const dwk_context *context, uint64_t address)
{
    dwk_cfi_rule storage[DWK_CFI_RULES_ADVISED];
    dwk_cfi_row row;
    dwk_unwind_entry entry;
    dwk_error error = {0};
    outcome seen = {0};
    if (!see_status(&seen,
                    dwk_unwind_row_at(context, address, storage, DWK_CFI_RULES_ADVISED, &row,
                                      &entry, &error),
                    &error))
        return seen.digest;
    const uint64_t numbers[] = {row.range.begin,          row.range.end, row.cfa.kind, row.cfa.reg,
                                (uint64_t)row.cfa.offset, row.args_size, row.ra_state};
    see_bytes(&seen, (dwk_bytes){(const uint8_t *)numbers, sizeof numbers});
    see_bytes(&seen, row.cfa.expression);
    for (size_t i = 0; i < row.rule_count; i++) {
        see_number(&seen, (uint64_t)row.rules[i].kind << 32 | row.rules[i].reg);
        see_number(&seen, row.rules[i].constant);
        see_bytes(&seen, row.rules[i].expression);
    }
    return seen.digest;
}

/* Look-ups that miss bring on the table of long rows, and then that of all rows. */
void exercise_row_tables(const dwk_context *context)
{
    uint64_t probes[MAX_ENTRIES * PROBES_PER_ENTRY], answers[MAX_ENTRIES * PROBES_PER_ENTRY];
    size_t count = 0;
    dwk_unwind_entry_iter entries = dwk_unwind_entries_begin(context);
    dwk_unwind_entry entry;
    for (int i = 0; i < MAX_ENTRIES; i++) {
        if (dwk_unwind_entry_next(&entries, &entry, NULL) != DWK_OK)
            continue;
        uint64_t size = entry.range.end - entry.range.begin;
        const uint64_t offsets[PROBES_PER_ENTRY] = {0, 1, 4, 16, size / 2, size - 1, size, 1 << 16};
        for (size_t j = 0; j < PROBES_PER_ENTRY; j++, count++) {
            probes[count] = entry.range.begin + offsets[j];
            answers[count] = look_up(context, probes[count]);
        }
    }
    for (int table = 0; table < 2 && count > 0; table++) {
        for (int i = 0; i < LOOK_UPS_FOR_A_TABLE; i++) {
            dwk_cfi_rule storage[1]; /* too little for a table to answer, so each misses */
            dwk_cfi_row row;
            (void)dwk_unwind_row_at(context, probes[0], storage, 1, &row, &entry, NULL);
        }
        for (size_t i = 0; i < count; i++)
            require(look_up(context, probes[i]) == answers[i], "a row");
    }
}
