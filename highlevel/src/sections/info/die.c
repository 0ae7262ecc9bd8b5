/* DIE handles: by offset, and from one to its relatives. */
#include "sections/info/compiled_abbrev.h"

enum {
    MAX_PASSES = 8
};

bool dwk_die_has_children(const dwk_die *die)
{
    return die->abbrev_->entry.depth_change > 0;
}

size_t dwk_die_attr_count(const dwk_die *die)
{
    return die->abbrev_->spec_count;
}

uint64_t dwk_die_abbrev_code(const dwk_die *die)
{
    dwk_reader r = dwki_unit_reader(die->unit, die->offset);
    return dwk_read_uleb128(&r);
}

static void set_handle(dwk_die *die, const dwk_unit *unit, uint64_t offset,
                       const dwki_abbrev *abbrev)
{
    *die = (dwk_die){.unit = unit, .offset = offset, .tag = abbrev->entry.tag, .abbrev_ = abbrev};
}

static dwk_status read_code(const dwk_unit *unit, uint64_t offset, uint64_t *code, dwk_error *error)
{
    dwk_reader r = dwki_unit_reader(unit, offset);
    *code = dwk_read_uleb128(&r);
    DWKI_TRY(dwki_section_status(unit->info.section, &r, error));
    return *code == 0 ? DWK_NOT_FOUND : DWK_OK;
}

static DWKI_NOINLINE dwk_status read_die(const dwk_unit *unit, uint64_t offset, dwk_die *die,
                                         dwk_error *error)
{
    if (offset < unit->info.root_offset || offset >= unit->info.end_offset)
        return dwki_unit_fail(unit, DWK_E_MALFORMED, "DIE offset is outside the unit's DIEs",
                              unit->info.offset, offset, error);
    uint64_t code;
    dwki_abbrevs abbrevs;
    const dwki_abbrev *abbrev = NULL;
    DWKI_TRY(read_code(unit, offset, &code, error));
    DWKI_TRY(dwki_abbrevs_borrow(unit, &abbrevs, error));
    dwk_status status = dwki_abbrev_find(unit, abbrevs.table, code, offset, &abbrev, error);
    dwki_abbrevs_return(abbrevs);
    if (status == DWK_OK)
        set_handle(die, unit, offset, abbrev);
    return status;
}

dwk_status dwk_unit_die_at(const dwk_unit *unit, uint64_t offset, dwk_die *die, dwk_error *error)
{
    /* Every reference comes through here, and most lead to a code of one byte. */
    const dwki_abbrev_table *table = atomic_load_explicit(&unit->abbrevs, memory_order_acquire);
    if (table && offset >= unit->info.root_offset && offset < unit->info.end_offset) {
        size_t code = unit->info.section->bytes.data[offset];
        if (code > 0 && code < 0x80 && code < table->dense_count && table->dense[code].abbrev) {
            set_handle(die, unit, offset, table->dense[code].abbrev);
            return DWK_OK;
        }
    }
    return read_die(unit, offset, die, error);
}

dwk_status dwk_unit_root(const dwk_unit *unit, dwk_die *root, dwk_error *error)
{
    uint64_t offset = unit->info.root_offset, code;
    const dwki_abbrev *abbrev = atomic_load_explicit(&unit->root_abbrev, memory_order_acquire);
    if (!abbrev) {
        if (offset == unit->info.end_offset)
            return DWK_NOT_FOUND;
        DWKI_TRY(read_code(unit, offset, &code, error));
        dwk_status status = atomic_load(&unit->abbrevs) || atomic_load(&unit->abbrev_ticket) != 0
                                ? DWK_NOT_FOUND
                                : dwki_abbrev_search(unit, code, &abbrev, error);
        if (status < 0)
            return status;
        if (status == DWK_NOT_FOUND) {
            DWKI_TRY(dwk_unit_die_at(unit, offset, root, error));
            abbrev = root->abbrev_;
        }
        atomic_store_explicit(&dwki_mutable_unit(unit)->root_abbrev, abbrev, memory_order_release);
    }
    set_handle(root, unit, offset, abbrev);
    return DWK_OK;
}

dwk_status dwk_die_at(const dwk_context *context, uint64_t offset, dwk_die *die, dwk_error *error)
{
    const dwk_section *section;
    const dwk_unit *unit;
    dwk_status status = dwk_context_section(context, DWK_SECTION_INFO, 0, &section, error);
    if (status < 0)
        return status;
    dwk_section_id id = status == DWK_OK ? DWK_SECTION_INFO : DWK_SECTION_INFO_DWO;
    DWKI_TRY(dwk_unit_at(context, id, 0, offset, &unit, error));
    return dwk_unit_die_at(unit, offset, die, error);
}

/* The DIE at which a walk stands, unless a list of siblings ends there. */
static dwk_status die_ahead(const dwk_die_iter *iter, dwk_die *die, dwk_error *error)
{
    if (iter->offset_ >= iter->unit_->info.end_offset)
        return DWK_NOT_FOUND;
    return dwk_unit_die_at(iter->unit_, iter->offset_, die, error);
}

static dwk_status pass_die(const dwk_die *die, dwk_die_iter *iter, dwk_error *error)
{
    dwk_die same;
    *iter = dwk_die_begin_at(die, 0);
    dwk_status status = dwk_die_next(iter, &same, error);
    return status == DWK_END ? DWK_NOT_FOUND : status;
}

dwk_status dwk_die_child(const dwk_die *die, dwk_die *child, dwk_error *error)
{
    if (!dwk_die_has_children(die))
        return DWK_NOT_FOUND;
    dwk_die_iter iter;
    DWKI_TRY(pass_die(die, &iter, error));
    return die_ahead(&iter, child, error);
}

/* Passing over children is fast, but passes a DIE once for each of its ancestors. So once a unit
 * has been passed over many times, its index answers. */
static bool prefers_index(const dwk_unit *unit)
{
    uint64_t size = unit->info.end_offset - unit->info.offset;
    return atomic_load_explicit(&unit->bytes_passed, memory_order_relaxed) / MAX_PASSES > size &&
           size <= UINT32_MAX;
}

dwk_status dwk_die_sibling(const dwk_die *die, dwk_die *sibling, dwk_error *error)
{
    const dwk_unit *unit = die->unit;
    if (die->offset == unit->info.root_offset)
        return DWK_NOT_FOUND;
    dwk_die_iter iter;
    DWKI_TRY(pass_die(die, &iter, error));
    if (!dwk_die_has_children(die))
        return die_ahead(&iter, sibling, error);

    if (prefers_index(unit)) {
        uint64_t offset;
        dwk_status status = dwki_die_indexed_sibling(die, iter.offset_, &offset, error);
        if (status == DWK_OK)
            return offset ? dwk_unit_die_at(unit, offset, sibling, error) : DWK_NOT_FOUND;
        if (status < 0)
            return status;
    }
    dwk_status status = dwk_die_skip_children(&iter, error);
    atomic_fetch_add_explicit(&dwki_mutable_unit(unit)->bytes_passed,
                              (size_t)(iter.offset_ - die->offset), memory_order_relaxed);
    return status == DWK_OK ? die_ahead(&iter, sibling, error) : status;
}
