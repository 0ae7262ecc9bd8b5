/* Range lists and location lists (DWARF 5, 2.6.2 and 2.17.3; DWARF 4, 2.6.2 and 2.17.3). */
#include "builder/state.h"

typedef struct list_kind {
    dwki_output_index output;
    dwk_classes classes;
    uint8_t base_address, offset_pair, start_length; /* the entries of version 5 */
} list_kind;

static const list_kind range_list = {DWKI_OUT_RANGES, DWK_CLASSES_RNGLIST, DWK_RLE_base_address,
                                     DWK_RLE_offset_pair, DWK_RLE_start_length};
static const list_kind location_list = {DWKI_OUT_LOCATIONS, DWK_CLASSES_LOCLIST,
                                        DWK_LLE_base_address, DWK_LLE_offset_pair,
                                        DWK_LLE_start_length};

typedef struct list_writer {
    const list_kind *kind;
    dwki_output *output;
    bool is_5;
    bool has_base;
    dwk_address base;
} list_writer;

/* In version 4, an empty entry at the base would read as the end of the list. */
static bool is_left_out(const list_writer *list, const dwk_builder_entry *entry)
{
    return !list->is_5 && entry->range.begin == entry->range.end;
}

static bool begin_list(dwk_builder *b, const list_kind *kind, uint32_t name, dwk_classes classes,
                       list_writer *list)
{
    dwki_output *output = &b->outputs[kind->output];
    dwk_writer *out = &output->writer;
    *list = (list_writer){kind, output, out->encoding.version >= 5, b->has_base, b->base};
    if (!dwki_builder_ok(b) || !dwki_output_reserve(output, DWKI_FIELD_ROOM))
        return false;
    if (list->is_5 && output->length_start == 0) {
        output->length_start = dwki_length_begin(out, out->encoding.offset_size);
        dwki_write_unsigned(out, 5, 2);
        dwki_write_byte(out, out->encoding.address_size);
        dwki_write_unsigned(out, 0, 1 + 4); /* no segments, and no table of offsets */
    }
    return dwki_builder_offset_attr(b, name, classes, output);
}

static uint64_t pairs_size(const dwk_builder_entry *entries, size_t count, uint64_t base)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += dwki_uleb128_size(entries[i].range.begin - base) +
                dwki_uleb128_size(entries[i].range.end - base);
    return size;
}

/* Chooses the shortest way to write entries that share a symbol, and sets a new base if that is
 * part of it. Returns whether they count from the base. */
static bool choose_base(list_writer *list, const dwk_builder_entry *entries, size_t count)
{
    dwk_writer *out = &list->output->writer;
    unsigned address_size = out->encoding.address_size;
    dwk_address lowest = {UINT64_MAX, entries->symbol};
    uint64_t apart = 0;
    for (size_t i = 0; i < count; i++) {
        dwk_range range = entries[i].range;
        lowest.value = range.begin < lowest.value ? range.begin : lowest.value;
        apart += address_size + dwki_uleb128_size(range.end - range.begin);
    }
    bool base_serves =
        list->has_base && list->base.symbol == lowest.symbol && list->base.value <= lowest.value;
    if (list->is_5) {
        uint64_t kept = base_serves ? pairs_size(entries, count, list->base.value) : UINT64_MAX;
        uint64_t moved = 1 + address_size + pairs_size(entries, count, lowest.value);
        if (kept <= moved || apart <= moved)
            return kept <= apart;
        dwki_write_byte(out, list->kind->base_address);
    } else if (base_serves) {
        return true;
    } else {
        dwki_write_unsigned(out, UINT64_MAX, address_size);
    }
    dwk_write_address(out, lowest);
    list->base = lowest;
    return list->has_base = true;
}

static bool write_entry(const list_writer *list, const dwk_builder_entry *entry, bool from_base)
{
    dwki_output *output = list->output;
    dwk_writer *out = &output->writer;
    dwk_range range = entry->range;
    if (range.end < range.begin || range.end > dwki_address_mask(out->encoding.address_size))
        return dwki_builder_misuse(output->builder, "a range is inverted or too high, at",
                                   range.begin);
    if (is_left_out(list, entry))
        return true;
    size_t size = 0;
    bool is_location = list->kind == &location_list;
    if ((is_location &&
         !dwki_lay_out_expression(output->builder, entry->ops, entry->op_count, &size)) ||
        !dwki_output_reserve(output, DWKI_FIELD_ROOM + size))
        return false;
    if (!list->is_5) {
        dwki_write_unsigned(out, range.begin - list->base.value, out->encoding.address_size);
        dwki_write_unsigned(out, range.end - list->base.value, out->encoding.address_size);
    } else if (from_base) {
        dwki_write_byte(out, list->kind->offset_pair);
        dwki_write_uleb128(out, range.begin - list->base.value);
        dwki_write_uleb128(out, range.end - list->base.value);
    } else {
        dwki_write_byte(out, list->kind->start_length);
        dwk_write_address(out, (dwk_address){range.begin, entry->symbol});
        dwki_write_uleb128(out, range.end - range.begin);
    }
    if (is_location &&
        (list->is_5 ? dwk_write_uleb128(out, size) : dwk_write_unsigned(out, size, 2)))
        dwki_write_built_expression(output, entry->ops, entry->op_count);
    return dwki_builder_settle(output);
}

static bool write_list(dwk_builder *b, const list_kind *kind, uint32_t name,
                       const dwk_builder_entry *entries, size_t count)
{
    list_writer list;
    if (!begin_list(b, kind, name, kind->classes, &list))
        return false;
    for (size_t first = 0, end = 0; first < count;) {
        while (end < count && entries[end].symbol == entries[first].symbol)
            end++;
        if (!dwki_output_reserve(list.output, DWKI_FIELD_ROOM))
            return false;
        bool from_base = choose_base(&list, entries + first, end - first);
        for (; first < end; first++)
            if (!write_entry(&list, &entries[first], from_base))
                return false;
    }
    if (!dwki_output_reserve(list.output, DWKI_FIELD_ROOM))
        return false;
    unsigned terminator = list.is_5 ? 1 : 2u * b->options.encoding.address_size;
    while (terminator-- > 0)
        dwki_write_byte(&list.output->writer, 0);
    return dwki_builder_settle(list.output);
}

static bool write_views(dwk_builder *b, const dwk_builder_entry *entries, size_t count)
{
    list_writer list;
    if (!begin_list(b, &location_list, DWK_AT_GNU_locviews, UINT32_MAX, &list))
        return false;
    for (size_t i = 0; i < count && dwki_output_reserve(list.output, DWKI_FIELD_ROOM); i++) {
        if (!is_left_out(&list, &entries[i])) {
            dwki_write_uleb128(&list.output->writer, entries[i].views[0]);
            dwki_write_uleb128(&list.output->writer, entries[i].views[1]);
        }
    }
    return dwki_builder_ok(b);
}

bool dwk_builder_ranges(dwk_builder *builder, uint32_t name, const dwk_builder_entry *entries,
                        size_t count)
{
    return write_list(builder, &range_list, name, entries, count);
}

bool dwk_builder_locations(dwk_builder *builder, uint32_t name, const dwk_builder_entry *entries,
                           size_t count)
{
    return name == DWK_AT_GNU_locviews ? write_views(builder, entries, count)
                                       : write_list(builder, &location_list, name, entries, count);
}
