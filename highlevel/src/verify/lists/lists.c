/* What range lists and location lists share: reading them, the headers of their tables, and the
 * bytes that no list covers. */
#include "verify/info/attributes.h"
#include "verify/lists/list_walk.h"

#define MAX_PADDING 16

static const dwk_section_id list_sections[] = {
    DWK_SECTION_RANGES,  DWK_SECTION_RNGLISTS,     DWK_SECTION_LOC,         DWK_SECTION_LOCLISTS,
    DWK_SECTION_LOC_DWO, DWK_SECTION_RNGLISTS_DWO, DWK_SECTION_LOCLISTS_DWO};

dwk_status dwki_list_bytes_begin(dwki_verified_file *file, dwki_arena *arena, dwk_error *error)
{
    for (size_t i = 0; i < DWKI_COUNT(list_sections); i++) {
        const dwk_section *section;
        dwk_status status =
            dwk_context_section(file->context, list_sections[i], 0, &section, error);
        if (status == DWK_E_NO_MEMORY)
            return status;
        if (status != DWK_OK)
            continue;
        file->list_size += section->bytes.size;
        file->list_bytes[section->id] = dwki_arena_allocate(arena, section->bytes.size / 64 + 1,
                                                            sizeof(_Atomic(uint64_t)), error);
        if (!file->list_bytes[section->id])
            return DWK_E_NO_MEMORY;
    }
    return DWK_OK;
}

/* Any number of DIEs may share one long list. To keep the work in step with the file's size, a
 * unit may read entries in proportion to its own size and to its share of the lists. */
uint64_t dwki_list_budget(const dwki_unit_state *s)
{
    const dwki_verified_file *file = dwki_verifier_file(s->v);
    uint64_t share =
        file->unit_count <= 64 ? file->list_size : 64 * file->list_size / file->unit_count;
    uint64_t allowance = file->unit_count <= 256 ? 16384 : ((uint64_t)1 << 22) / file->unit_count;
    return allowance + 8 * s->info->length + share;
}

void dwki_list_bytes_use(dwki_unit_state *s, const dwk_section *section, uint64_t begin,
                         uint64_t end)
{
    /* A split unit's lists may be in its skeleton's file. */
    const dwk_section *own;
    _Atomic(uint64_t) *bits = dwki_verifier_file(s->v)->list_bytes[section->id];
    if (!bits || section->instance != 0 || end > section->bytes.size ||
        (s->info->is_split &&
         (dwk_context_section(s->v->context, section->id, 0, &own, NULL) != DWK_OK ||
          own != section)))
        return;
    while (begin < end) {
        uint64_t count = 64 - begin % 64 < end - begin ? 64 - begin % 64 : end - begin;
        uint64_t mask = UINT64_MAX >> (64 - count) << (begin % 64);
        atomic_fetch_or_explicit(&bits[begin / 64], mask, memory_order_relaxed);
        begin += count;
    }
}

bool dwki_list_walk_begin(dwki_unit_state *s, const dwk_attr *attr, dwki_list_walk *walk)
{
    dwk_error error;
    dwk_status status = dwk_attr_list(attr, &walk->iter, &error);
    if (status != DWK_OK) {
        dwki_verifier_file(s->v)->lists_unknown = true;
        if (status < 0 && !(s->lacks_skeleton && status == DWK_E_MISSING))
            dwki_report_attribute(s, DWKI_CHECK_LIST_UNREADABLE, attr, &error);
        return false;
    }
    walk->attr = attr;
    walk->section = dwk_list_iter_section(&walk->iter);
    walk->start = dwk_list_iter_offset(&walk->iter);
    walk->failed = false;
    s->v->summary.lists++;
    dwki_count_section(s->v, walk->section);
    return true;
}

static bool fail_walk(dwki_unit_state *s, dwki_list_walk *walk)
{
    dwki_verifier_file(s->v)->lists_unknown = true;
    walk->failed = true;
    return false;
}

bool dwki_list_walk_next(dwki_unit_state *s, dwki_list_walk *walk, dwk_list_entry *entry)
{
    if (s->list_budget == 0)
        return fail_walk(s, walk);

    dwk_error error;
    dwk_status status = dwk_list_next(&walk->iter, entry, &error);
    if (status == DWK_END) {
        dwki_list_bytes_use(s, walk->section, walk->start, dwk_list_iter_offset(&walk->iter));
        return false;
    }
    if (status != DWK_OK) {
        dwki_report_error(s->v, DWKI_CHECK_LIST_UNREADABLE, walk->section, walk->start, &error);
        return fail_walk(s, walk);
    }
    uint64_t cost = 1 + entry->expression.size / 16;
    s->list_budget -= cost < s->list_budget ? cost : s->list_budget;
    if (s->list_budget == 0)
        DWKI_UNIT_REPORT(s, LIMIT_REACHED, walk->attr->offset,
                         "the unit's lists have more than " DWKI_DEC
                         " entries in all, the limit for its size",
                         dwki_list_budget(s));
    if (!entry->resolved && entry->role == DWK_LIST_BOUNDED && !s->lacks_skeleton) {
        dwki_report(s->v, DWKI_CHECK_LIST_UNREADABLE, walk->section, entry->offset,
                    "the entry's address, or its base, is not in the unit's address table");
        return fail_walk(s, walk);
    }
    return true;
}

/* The first offset from `offset` up to `end` whose bit is `wanted`, or else `end`. */
static uint64_t find_bit(_Atomic(uint64_t) *bits, uint64_t offset, uint64_t end, bool wanted)
{
    while (offset < end) {
        uint64_t word = atomic_load_explicit(&bits[offset / 64], memory_order_relaxed);
        word = (wanted ? word : ~word) >> (offset % 64);
        if (word & 1)
            return offset;
        offset += word == 0 ? 64 - offset % 64 : 1;
    }
    return end;
}

static bool is_padding(const dwk_section *section, uint64_t begin, uint64_t end)
{
    for (uint64_t i = begin; i < end; i++) {
        if (section->bytes.data[i] != 0 || i - begin >= MAX_PADDING)
            return false;
    }
    return true;
}

static void check_unused(dwki_verifier *v, const dwk_section *section, uint64_t offset,
                         uint64_t end)
{
    dwki_verified_file *file = dwki_verifier_file(v);
    _Atomic(uint64_t) *bits = file->list_bytes[section->id];
    if (!bits || section->instance != 0 || file->lists_unknown)
        return;
    while ((offset = find_bit(bits, offset, end, false)) < end && !v->stopped) {
        uint64_t next_used = find_bit(bits, offset, end, true);
        if (!is_padding(section, offset, next_used))
            dwki_report(v, DWKI_CHECK_LIST_UNUSED_BYTES, section, offset,
                        "no list covers the " DWKI_DEC " bytes up to " DWKI_HEX, next_used - offset,
                        next_used);
        offset = next_used;
    }
}

static void check_table(dwki_verifier *v, const dwk_table_header *table)
{
    if (table->segment_size != 0)
        dwki_report(v, DWKI_CHECK_LIST_TABLE_HEADER, table->section, table->offset,
                    "the segment selector size is %u, not 0", table->segment_size);
    uint64_t offset;
    for (uint64_t i = 0; dwk_table_entry(table, i, &offset, NULL) == DWK_OK; i++) {
        if (offset < table->lists_offset - table->base ||
            offset >= table->end_offset - table->base) {
            dwki_report(v, DWKI_CHECK_LIST_TABLE_HEADER, table->section,
                        table->base + i * table->encoding.offset_size,
                        "the offset " DWKI_HEX " of list " DWKI_DEC " is outside the table's lists",
                        offset, i);
            return;
        }
    }
    check_unused(v, table->section, table->lists_offset, table->end_offset);
}

static bool is_unused(dwki_verifier *v, const dwk_section *section)
{
    dwki_verified_file *file = dwki_verifier_file(v);
    _Atomic(uint64_t) *bits = file->list_bytes[section->id];
    return bits && section->instance == 0 && !file->lists_unknown &&
           find_bit(bits, 0, section->bytes.size, true) == section->bytes.size;
}

static void check_tables(dwki_verifier *v, const dwk_section *section)
{
    dwk_table_header table;
    dwk_error error;
    dwk_status status;
    for (uint64_t offset = 0;
         (status = dwk_table_header_read(section, offset, &table, &error)) != DWK_END;
         offset = table.end_offset) {
        if (status != DWK_OK) {
            /* What seems to follow a bad header would only be more noise. */
            dwki_report_error(
                v, is_unused(v, section) ? DWKI_CHECK_STRAY_BYTES : DWKI_CHECK_LIST_TABLE_HEADER,
                section, offset, &error);
            return;
        }
        check_table(v, &table);
    }
}

void dwki_verify_list_bytes(dwki_verifier *v)
{
    for (size_t i = 0; i < DWKI_COUNT(list_sections); i++) {
        dwk_section_id id = list_sections[i];
        bool has_headers =
            id != DWK_SECTION_RANGES && id != DWK_SECTION_LOC && id != DWK_SECTION_LOC_DWO;
        const dwk_section *section;
        for (uint32_t instance = 0; (section = dwki_verify_section(v, id, instance)); instance++) {
            if (has_headers)
                check_tables(v, section);
            else
                check_unused(v, section, 0, section->bytes.size);
        }
    }
}
