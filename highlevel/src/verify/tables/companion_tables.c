/* The sections that join files together: a package's indexes, and `.debug_sup`. */
#include "verify/tables/tables.h"

#include <dwarf/highlevel/package.h>
#include <dwarf/highlevel/sup.h>

enum {
    HEADER_SIZE = 16
};

typedef struct placed_part {
    dwk_package_part part;
    uint32_t row;
} placed_part;

typedef struct package_check {
    dwki_verifier *v;
    dwk_package_index index;
    dwk_section_id units; /* the column that holds the DIEs */
    uint64_t *signatures; /* by row */
    bool *has_slot;       /* by row */
    placed_part *parts;   /* room for one column */
} package_check;

static uint64_t cell_offset(const dwk_package_index *index, uint32_t row, uint32_t column)
{
    return HEADER_SIZE + 12 * (uint64_t)index->slot_count +
           4 * ((uint64_t)row * index->column_count + column);
}

static bool check_columns(package_check *c)
{
    const dwk_package_index *index = &c->index;
    uint64_t seen = 0;
    for (uint32_t column = 0; column < index->column_count; column++) {

        dwk_section_id id = dwk_package_column(index, column, NULL);
        if (id != DWK_SECTION_NONE && (seen >> id & 1))
            dwki_report(c->v, DWKI_CHECK_PACKAGE_MALFORMED, index->section,
                        cell_offset(index, 0, column), "two columns describe %s",
                        dwk_section_name(id));
        seen |= (uint64_t)1 << id;
    }
    if (seen >> c->units & 1)
        return true;
    dwki_report(c->v, DWKI_CHECK_PACKAGE_MALFORMED, index->section, cell_offset(index, 0, 0),
                "no column describes %s", dwk_section_name(c->units));
    return false;
}

static void check_slots(package_check *c)
{
    const dwk_package_index *index = &c->index;
    for (uint32_t slot = 0; slot < index->slot_count && !c->v->stopped; slot++) {
        uint64_t signature;
        uint32_t row = dwk_package_slot(index, slot, &signature);
        uint64_t offset = HEADER_SIZE + 8 * (uint64_t)slot;
        if (row == 0)
            continue;
        if (row > index->row_count || c->has_slot[row]) {
            dwki_report(c->v, DWKI_CHECK_PACKAGE_MALFORMED, index->section, offset,
                        "slot %u names row %u, which is absent or has a slot already", slot, row);
            continue;
        }
        c->has_slot[row] = true;
        c->signatures[row] = signature;
        c->v->summary.index_entries++;
        if (dwk_package_find(index, signature) != row)
            dwki_report(c->v, DWKI_CHECK_PACKAGE_HASH, index->section, offset,
                        "a search for " DWKI_HEX " does not reach slot %u", signature, slot);
    }
    for (uint32_t row = 0; row++ < index->row_count;) {
        if (!c->has_slot[row])
            dwki_report(c->v, DWKI_CHECK_PACKAGE_MALFORMED, index->section,
                        cell_offset(index, row, 0), "row %u has no slot", row);
    }
}

static void check_unit(package_check *c, placed_part placed, uint64_t cell)
{
    const dwk_unit *unit;
    dwk_status status = dwk_unit_at(c->v->context, c->units, 0, placed.part.offset, &unit, NULL);
    const dwk_unit_info *info = dwki_tables_ok(c->v, status) ? dwk_unit_get_info(unit) : NULL;
    if (status < 0)
        return;
    if (!info || info->offset != placed.part.offset ||
        info->end_offset - info->offset != placed.part.size) {
        dwki_report(c->v, DWKI_CHECK_PACKAGE_UNIT, c->index.section, cell,
                    "no unit of " DWKI_HEX " bytes starts at " DWKI_HEX, placed.part.size,
                    placed.part.offset);
        return;
    }
    uint64_t id = info->id;
    if (info->type == DWK_UT_compile && dwk_unit_dwo_id(unit, &id, NULL) != DWK_OK)
        return;
    if (c->has_slot[placed.row] && id != c->signatures[placed.row])
        dwki_report(c->v, DWKI_CHECK_PACKAGE_UNIT, c->index.section, cell,
                    "the row for " DWKI_HEX " leads to unit " DWKI_HEX, c->signatures[placed.row],
                    id);
}

static int compare_parts(const void *left, const void *right)
{
    return dwki_compare_u64(((const placed_part *)left)->part.offset,
                            ((const placed_part *)right)->part.offset);
}

static void check_column(package_check *c, uint32_t column)
{
    dwki_verifier *v = c->v;
    const dwk_package_index *index = &c->index;
    dwk_section_id id = dwk_package_column(index, column, NULL);
    const dwk_section *section;
    dwk_status status = dwk_context_section(v->context, id, 0, &section, NULL);
    uint64_t size = status == DWK_OK ? section->bytes.size : 0;
    /* Past 4 GiB the stored offsets wrap around. */
    if (id == DWK_SECTION_NONE || status < 0 || size > UINT32_MAX)
        return;
    size_t count = 0;
    placed_part placed = {.row = 1};
    for (; dwk_package_cell(index, placed.row, column, &placed.part); placed.row++) {
        uint64_t cell = cell_offset(index, placed.row, column);
        if (placed.part.size > 0)
            c->parts[count++] = placed;
        if (placed.part.size > 0 && placed.part.offset + placed.part.size > size)
            dwki_report(v, DWKI_CHECK_PACKAGE_BOUNDS, index->section, cell,
                        "row %u's part of %s ends at " DWKI_HEX ", past " DWKI_HEX, placed.row,
                        dwk_section_name(id), placed.part.offset + placed.part.size, size);
        else if (id == c->units)
            check_unit(c, placed, cell);
    }
    if (!dwki_tables_ok(v,
                        dwki_sort(v->memory, c->parts, count, sizeof placed, compare_parts, NULL)))
        return;
    for (size_t i = 1; i < count; i++) {
        placed_part a = c->parts[i - 1];
        placed_part b = c->parts[i];
        bool shared =
            id != c->units && a.part.offset == b.part.offset && a.part.size == b.part.size;
        if (!shared && a.part.offset + a.part.size > b.part.offset)
            dwki_report(v, DWKI_CHECK_PACKAGE_OVERLAP, index->section,
                        cell_offset(index, b.row, column), "rows %u and %u overlap in %s", a.row,
                        b.row, dwk_section_name(id));
    }
}

static void check_index(dwki_verifier *v, dwk_section_id id)
{
    const dwk_section *section = dwki_verify_section(v, id, 0);
    package_check c = {.v = v};
    dwk_error error;
    if (section && dwk_package_index_read(section, &c.index, &error) != DWK_OK)
        dwki_report_error(v, DWKI_CHECK_PACKAGE_MALFORMED, section, 0, &error);
    if (c.index.row_count == 0)
        return;
    bool has_types_section = id == DWK_SECTION_TU_INDEX && c.index.version == 2;
    c.units = has_types_section ? DWK_SECTION_TYPES_DWO : DWK_SECTION_INFO_DWO;
    c.signatures = dwki_tables_allocate(v, c.index.row_count, sizeof *c.signatures);
    c.has_slot = dwki_tables_allocate(v, c.index.row_count, sizeof *c.has_slot);
    c.parts = dwki_tables_allocate(v, c.index.row_count, sizeof *c.parts);
    if (!c.signatures || !c.has_slot || !c.parts || !check_columns(&c))
        return;
    check_slots(&c);
    for (uint32_t column = 0; column < c.index.column_count && !v->stopped; column++)
        check_column(&c, column);
}

void dwki_verify_companion_tables(dwki_verifier *v)
{
    check_index(v, DWK_SECTION_CU_INDEX);
    check_index(v, DWK_SECTION_TU_INDEX);

    const dwk_section *section = dwki_verify_section(v, DWK_SECTION_SUP, 0);
    dwk_sup sup;
    dwk_error error;
    if (!section)
        return;
    if (dwk_sup_read(section, &sup, &error) != DWK_OK)
        dwki_report_error(v, DWKI_CHECK_SUP_MALFORMED, section, 0, &error);
    else if (!sup.is_supplementary && sup.file_name[0] == '\0')
        dwki_report(v, DWKI_CHECK_SUP_MALFORMED, section, 3, "the supplementary file has no name");
}
