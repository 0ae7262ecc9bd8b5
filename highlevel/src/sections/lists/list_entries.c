/* The entries of range and location lists, in each of their encodings. */
#include "sections/lists/list_entries.h"
#include "sections/context/record.h"

dwk_list_iter dwk_list_begin(const dwk_section *section, uint64_t offset, dwk_encoding encoding,
                             const dwk_unit *unit)
{
    dwk_list_iter iter = {.unit_ = unit,
                          .section_ = section,
                          .offset_ = offset,
                          .end_ = section->bytes.size,
                          .encoding_ = encoding,
                          .flags_ = DWKI_LIST_SIZE_KNOWN};
    switch (section->id) {
    case DWK_SECTION_RANGES: iter.layout_ = DWKI_LIST_RANGES; break;
    case DWK_SECTION_RNGLISTS:
    case DWK_SECTION_RNGLISTS_DWO: iter.layout_ = DWKI_LIST_RNGLISTS; break;
    case DWK_SECTION_LOC: iter.layout_ = DWKI_LIST_LOC; break;
    case DWK_SECTION_LOCLISTS:
    case DWK_SECTION_LOCLISTS_DWO: iter.layout_ = DWKI_LIST_LOCLISTS; break;
    case DWK_SECTION_LOC_DWO: iter.layout_ = DWKI_LIST_GNU_LOC; break;
    }
    return iter;
}

const dwk_section *dwk_list_iter_section(const dwk_list_iter *iter)
{
    return iter->section_;
}

uint64_t dwk_list_iter_offset(const dwk_list_iter *iter)
{
    return iter->offset_;
}

/* Where the address size changes in a section of lists. Nearly always that is once, at 0. */
typedef struct size_change {
    uint64_t offset;
    uint8_t address_size;
} size_change;

typedef struct size_changes {
    size_change *items;
    size_t count;
} size_changes;

static size_t find_size_changes(const dwk_section *section, size_change *changes)
{
    size_t count = 0;
    uint8_t size = 0;
    dwk_table_header table;
    for (uint64_t offset = 0; offset < section->bytes.size; offset = table.end_offset) {
        if (dwk_table_header_read(section, offset, &table, NULL) != DWK_OK)
            table.encoding.address_size = 0;
        if (table.encoding.address_size == size)
            continue;
        size = table.encoding.address_size;
        if (changes)
            changes[count] = (size_change){offset, size};
        count++;
    }
    return count;
}

static dwk_status build_size_changes(const dwk_context *context, dwk_section_id id,
                                     dwki_arena *arena, void **result, dwk_error *error)
{
    const dwk_section *section;
    DWKI_TRY(dwki_context_require(context, id, &section, error));
    size_changes *changes = dwki_arena_allocate(arena, 1, sizeof *changes, error);
    if (!changes)
        return DWK_E_NO_MEMORY;
    changes->count = find_size_changes(section, NULL);
    changes->items = dwki_arena_allocate(arena, changes->count + 1, sizeof(size_change), error);
    if (!changes->items)
        return DWK_E_NO_MEMORY;
    find_size_changes(section, changes->items);
    *result = changes;
    return DWK_OK;
}

static dwk_status build_range_sizes(const void *context, dwki_arena *arena, void **result,
                                    dwk_error *error)
{
    return build_size_changes(context, DWK_SECTION_RNGLISTS, arena, result, error);
}

static dwk_status build_location_sizes(const void *context, dwki_arena *arena, void **result,
                                       dwk_error *error)
{
    return build_size_changes(context, DWK_SECTION_LOCLISTS, arena, result, error);
}

/* A table's header outranks its unit's. Only entries that hold an address need to know. */
static dwk_status learn_address_size(dwk_list_iter *iter, dwk_error *error)
{
    static const dwki_cache range_sizes = {build_range_sizes};
    static const dwki_cache location_sizes = {build_location_sizes};
    if (iter->flags_ & DWKI_LIST_SIZE_KNOWN)
        return DWK_OK;
    void *cached;
    DWKI_TRY(dwki_context_cached(
        dwk_unit_get_info(iter->unit_)->context,
        iter->layout_ == DWKI_LIST_RNGLISTS ? &range_sizes : &location_sizes, &cached, error));
    const size_changes *changes = cached;
    size_t before = dwki_count_up_to(changes->items, changes->count, sizeof(size_change),
                                     offsetof(size_change, offset), iter->offset_);
    if (before > 0 && changes->items[before - 1].address_size != 0)
        iter->encoding_.address_size = changes->items[before - 1].address_size;
    iter->flags_ |= DWKI_LIST_SIZE_KNOWN;
    return DWK_OK;
}

/* What an operand means, which also tells how it is stored. */
enum {
    NO_OPERAND,
    ADDRESS,
    INDEX,
    OFFSET,
    LENGTH,
    VIEW
};

typedef struct entry_shape {
    uint8_t role;
    uint8_t first;
    uint8_t second;
} entry_shape;

/* DWARF 5, 2.17.3. */
static const entry_shape range_shapes[] = {
    [DWK_RLE_end_of_list] = {DWK_LIST_END, NO_OPERAND, NO_OPERAND},
    [DWK_RLE_base_addressx] = {DWK_LIST_BASE, INDEX, NO_OPERAND},
    [DWK_RLE_startx_endx] = {DWK_LIST_BOUNDED, INDEX, INDEX},
    [DWK_RLE_startx_length] = {DWK_LIST_BOUNDED, INDEX, LENGTH},
    [DWK_RLE_offset_pair] = {DWK_LIST_BOUNDED, OFFSET, OFFSET},
    [DWK_RLE_base_address] = {DWK_LIST_BASE, ADDRESS, NO_OPERAND},
    [DWK_RLE_start_end] = {DWK_LIST_BOUNDED, ADDRESS, ADDRESS},
    [DWK_RLE_start_length] = {DWK_LIST_BOUNDED, ADDRESS, LENGTH},
};

/* DWARF 5, 2.6.2. Split DWARF 4 has the first five. */
static const entry_shape location_shapes[] = {
    [DWK_LLE_end_of_list] = {DWK_LIST_END, NO_OPERAND, NO_OPERAND},
    [DWK_LLE_base_addressx] = {DWK_LIST_BASE, INDEX, NO_OPERAND},
    [DWK_LLE_startx_endx] = {DWK_LIST_BOUNDED, INDEX, INDEX},
    [DWK_LLE_startx_length] = {DWK_LIST_BOUNDED, INDEX, LENGTH},
    [DWK_LLE_offset_pair] = {DWK_LIST_BOUNDED, OFFSET, OFFSET},
    [DWK_LLE_default_location] = {DWK_LIST_DEFAULT, NO_OPERAND, NO_OPERAND},
    [DWK_LLE_base_address] = {DWK_LIST_BASE, ADDRESS, NO_OPERAND},
    [DWK_LLE_start_end] = {DWK_LIST_BOUNDED, ADDRESS, ADDRESS},
    [DWK_LLE_start_length] = {DWK_LIST_BOUNDED, ADDRESS, LENGTH},
    [DWK_LLE_GNU_view_pair] = {DWK_LIST_VIEWS, VIEW, VIEW},
};

static uint64_t read_operand(dwk_reader *r, const dwk_list_iter *iter, uint8_t meaning)
{
    if (meaning == ADDRESS)
        return dwk_read_unsigned(r, iter->encoding_.address_size);
    if (iter->layout_ == DWKI_LIST_GNU_LOC && meaning != INDEX)
        return dwk_read_u32(r);
    return dwk_read_uleb128(r);
}

/* An entry that starts with its kind. */
static dwk_status read_coded(dwk_reader *r, dwk_list_iter *iter, dwk_list_entry *entry,
                             entry_shape *shape, dwk_error *error)
{
    bool is_range = iter->layout_ == DWKI_LIST_RNGLISTS;
    size_t kinds = is_range                             ? DWKI_COUNT(range_shapes)
                   : iter->layout_ == DWKI_LIST_GNU_LOC ? DWK_LLE_offset_pair + 1
                                                        : DWKI_COUNT(location_shapes);
    entry->kind = dwk_read_u8(r);
    if (entry->kind >= kinds)
        return dwki_section_fail(iter->section_, DWK_E_UNSUPPORTED, "unknown kind of list entry",
                                 entry->offset, entry->kind, error);
    *shape = is_range ? range_shapes[entry->kind] : location_shapes[entry->kind];
    if (shape->first == ADDRESS)
        DWKI_TRY(learn_address_size(iter, error));
    if (shape->first != NO_OPERAND)
        entry->operands[0] = read_operand(r, iter, shape->first);
    if (shape->second != NO_OPERAND)
        entry->operands[1] = read_operand(r, iter, shape->second);
    return DWK_OK;
}

/* DWARF 4, 2.6.2 and 2.17.3: two addresses, whose values tell the kind. */
static entry_shape read_pair(dwk_reader *r, const dwk_list_iter *iter, dwk_list_entry *entry)
{
    bool is_range = iter->layout_ == DWKI_LIST_RANGES;
    uint64_t first = read_operand(r, iter, ADDRESS);
    uint64_t second = read_operand(r, iter, ADDRESS);
    if (first == dwki_address_mask(iter->encoding_.address_size)) {
        entry->kind = is_range ? DWK_RLE_base_address : DWK_LLE_base_address;
        entry->operands[0] = second;
    } else if (first != 0 || second != 0) {
        entry->kind = is_range ? DWK_RLE_offset_pair : DWK_LLE_offset_pair;
        entry->operands[0] = first;
        entry->operands[1] = second;
    }
    return is_range ? range_shapes[entry->kind] : location_shapes[entry->kind];
}

/* The address that an operand stands for, or DWK_NOT_FOUND if there is no unit to ask. */
static dwk_status resolve_operand(dwk_list_iter *iter, uint8_t meaning, uint64_t operand,
                                  uint64_t *address, dwk_error *error)
{
    if (meaning == INDEX)
        return iter->unit_ ? dwk_unit_address(iter->unit_, operand, address, error) : DWK_NOT_FOUND;
    *address = operand;
    if (meaning != OFFSET)
        return DWK_OK;
    if (!(iter->flags_ & DWKI_LIST_BASE_SET) && iter->unit_) {
        DWKI_TRY(dwk_unit_base_address(iter->unit_, &iter->base_, error));
        iter->flags_ |= DWKI_LIST_BASE_SET | DWKI_LIST_BASE_KNOWN;
    }
    *address += iter->base_;
    return iter->flags_ & DWKI_LIST_BASE_KNOWN ? DWK_OK : DWK_NOT_FOUND;
}

/* Offsets wrap at the address size, though a range may end at the very top. */
static dwk_range wrapped_range(uint64_t begin, uint64_t end, uint64_t mask)
{
    return (dwk_range){begin & mask, end - 1 == mask ? end : end & mask};
}

static dwk_status resolve(dwk_list_iter *iter, entry_shape shape, dwk_list_entry *entry,
                          dwk_error *error)
{
    uint64_t mask = dwki_address_mask(iter->encoding_.address_size);
    uint64_t begin = 0;
    DWKI_TRY(resolve_operand(iter, shape.first, entry->operands[0], &begin, error));
    uint64_t end = begin + entry->operands[1];
    if (shape.second != LENGTH && shape.second != NO_OPERAND)
        DWKI_TRY(resolve_operand(iter, shape.second, entry->operands[1], &end, error));
    bool is_pair = iter->layout_ == DWKI_LIST_RANGES || iter->layout_ == DWKI_LIST_LOC;
    entry->tombstone = (shape.first == OFFSET ? iter->base_ : begin) >= mask - 1 ||
                       (is_pair && entry->operands[0] >= mask - 1);
    entry->range = wrapped_range(begin, end, mask);
    entry->resolved = true;
    return DWK_OK;
}

static dwk_status read_entry(dwk_list_iter *iter, dwk_list_entry *entry, entry_shape *shape,
                             dwk_error *error)
{
    dwk_reader r = dwki_section_span(iter->section_, iter->offset_, iter->end_);
    if (iter->layout_ == DWKI_LIST_VIEWS) {
        entry->kind = DWK_LLE_GNU_view_pair;
        entry->operands[0] = dwk_read_uleb128(&r);
        entry->operands[1] = dwk_read_uleb128(&r);
        *shape = location_shapes[entry->kind];
    } else if (iter->layout_ == DWKI_LIST_RANGES || iter->layout_ == DWKI_LIST_LOC) {
        *shape = read_pair(&r, iter, entry);
    } else {
        DWKI_TRY(read_coded(&r, iter, entry, shape, error));
    }
    entry->role = shape->role;
    entry->operand_count = (uint8_t)((shape->first != NO_OPERAND) + (shape->second != NO_OPERAND));
    if (iter->layout_ >= DWKI_LIST_LOC &&
        (entry->role == DWK_LIST_BOUNDED || entry->role == DWK_LIST_DEFAULT)) {
        uint64_t size =
            iter->layout_ == DWKI_LIST_LOCLISTS ? dwk_read_uleb128(&r) : dwk_read_u16(&r);
        entry->expression_offset = dwk_reader_offset(&r);
        entry->expression = dwk_read_bytes(&r, size);
    }
    entry->end_offset = dwk_reader_offset(&r);
    if (r.status_ == DWK_E_TRUNCATED)
        return dwki_in_section(
            iter->section_,
            dwki_fail_at(error, DWK_E_TRUNCATED, "list entry runs past its section", entry->offset),
            error);
    return dwki_section_status(iter->section_, &r, error);
}

/* Nearly every entry of version 5 is a pair of offsets from a base that is known, or the end. This
 * reads a sound one of those, or else returns false. */
static bool read_usual_entry(dwk_list_iter *iter, dwk_list_entry *entry)
{
    _Static_assert((int)DWK_RLE_offset_pair == DWK_LLE_offset_pair, "one code serves both");
    bool has_expression = iter->layout_ == DWKI_LIST_LOCLISTS;
    if (!has_expression && iter->layout_ != DWKI_LIST_RNGLISTS)
        return false;
    dwk_reader r = dwki_section_span(iter->section_, iter->offset_, iter->end_);
    uint8_t kind = dwk_read_u8(&r);
    if (kind == DWK_LLE_end_of_list && dwk_reader_ok(&r)) {
        *entry = (dwk_list_entry){.offset = iter->offset_, .end_offset = iter->offset_ + 1};
        iter->offset_++;
        iter->layout_ = DWKI_LIST_DONE;
        return true;
    }
    if (kind != DWK_LLE_offset_pair || !(iter->flags_ & DWKI_LIST_BASE_KNOWN))
        return false;
    uint64_t first = dwk_read_uleb128(&r), second = dwk_read_uleb128(&r);
    uint64_t size = has_expression ? dwk_read_uleb128(&r) : 0, offset = dwk_reader_offset(&r);
    dwk_bytes expression = dwk_read_bytes(&r, size);
    if (!dwk_reader_ok(&r))
        return false;
    uint64_t mask = dwki_address_mask(iter->encoding_.address_size);
    entry->offset = iter->offset_;
    entry->end_offset = iter->offset_ = dwk_reader_offset(&r);
    entry->role = DWK_LIST_BOUNDED;
    entry->kind = DWK_LLE_offset_pair;
    entry->operand_count = 2;
    entry->resolved = true;
    entry->tombstone = iter->base_ >= mask - 1;
    entry->operands[0] = first;
    entry->operands[1] = second;
    entry->range = wrapped_range(iter->base_ + first, iter->base_ + second, mask);
    entry->expression = has_expression ? expression : (dwk_bytes){NULL, 0};
    entry->expression_offset = has_expression ? offset : 0;
    return true;
}

static DWKI_NOINLINE dwk_status read_any_entry(dwk_list_iter *iter, dwk_list_entry *entry,
                                               dwk_error *error)
{
    if (iter->layout_ < DWKI_LIST_VIEWS ||
        (iter->layout_ == DWKI_LIST_VIEWS && iter->offset_ >= iter->end_))
        return DWK_END;
    *entry = (dwk_list_entry){.offset = iter->offset_};
    entry_shape shape = {0};
    DWKI_TRY(read_entry(iter, entry, &shape, error));

    if (entry->role == DWK_LIST_BASE || entry->role == DWK_LIST_BOUNDED) {
        bool strict = iter->flags_ & DWKI_LIST_STRICT;
        dwk_status status = resolve(iter, shape, entry, strict ? error : NULL);
        if (status < 0 && strict)
            return status;
    }
    if (entry->role == DWK_LIST_BASE) {
        iter->base_ = entry->range.begin;
        iter->flags_ &= ~(uint32_t)DWKI_LIST_BASE_KNOWN;
        iter->flags_ |= DWKI_LIST_BASE_SET | (entry->resolved ? DWKI_LIST_BASE_KNOWN : 0);
    }
    if (entry->role == DWK_LIST_END)
        iter->layout_ = DWKI_LIST_DONE;
    iter->offset_ = entry->end_offset;
    return DWK_OK;
}

dwk_status dwk_list_next(dwk_list_iter *iter, dwk_list_entry *entry, dwk_error *error)
{
    return read_usual_entry(iter, entry) ? DWK_OK : read_any_entry(iter, entry, error);
}
