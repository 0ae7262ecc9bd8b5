/* From a DIE or attribute to its ranges or locations, whatever the version. */
#include "sections/context/layout.h"
#include "sections/lists/list_entries.h"

static dwk_status wrong_form(const dwk_attr *attr, const char *what, dwk_error *error)
{
    return dwki_section_fail(dwk_unit_get_info(attr->unit)->section, DWK_E_MALFORMED, what,
                             attr->offset, attr->form, error);
}

dwk_status dwk_attr_list(const dwk_attr *attr, dwk_list_iter *iter, dwk_error *error)
{
    *iter = (dwk_list_iter){0};
    dwk_attr_kind kind = dwk_attr_kind_of(attr);
    if (kind != DWK_ATTR_RANGE_LIST && kind != DWK_ATTR_LOCATION_LIST)
        return wrong_form(attr, "form cannot point to a list", error);
    const dwk_section *section;
    uint64_t offset;
    DWKI_TRY(dwk_attr_section_offset(attr, &section, &offset, error));
    const dwk_unit_info *unit = dwk_unit_get_info(attr->unit);
    *iter = dwk_list_begin(section, offset, unit->encoding, attr->unit);
    if ((section->id == DWK_SECTION_RNGLISTS || section->id == DWK_SECTION_LOCLISTS) &&
        section->instance == 0 && !unit->is_split)
        iter->flags_ &= ~(uint32_t)DWKI_LIST_SIZE_KNOWN;
    return DWK_OK;
}

/* GCC writes a list's views just before the list. */
dwk_status dwk_die_view_list(const dwk_die *die, dwk_list_iter *iter, dwk_error *error)
{
    *iter = (dwk_list_iter){0};
    dwk_attr views;
    dwk_attr location;
    DWKI_TRY(dwk_die_attr(die, DWK_AT_GNU_locviews, &views, error));
    DWKI_TRY(dwk_die_attr(die, DWK_AT_location, &location, error));
    dwk_list_iter list;
    DWKI_TRY(dwk_attr_list(&location, &list, error));
    dwki_contribution part;
    bool is_old = list.layout_ != DWKI_LIST_LOCLISTS;
    DWKI_TRY(dwki_unit_contribution(die->unit, is_old ? DWK_SECTION_LOC : DWK_SECTION_LOCLISTS,
                                    &part, error));
    /* In a split unit GCC counts from the end of the table's header, which version 4 lacks. */
    uint64_t start = dwk_unit_get_info(die->unit)->is_split ? part.base : part.offset;
    if (list.offset_ < start || views.raw > list.offset_ - start)
        return dwki_section_fail(dwk_unit_get_info(die->unit)->section, DWK_E_MALFORMED,
                                 "location views are not before their list", views.offset,
                                 views.raw, error);
    *iter = list;
    iter->layout_ = DWKI_LIST_VIEWS;
    iter->offset_ = start + views.raw;
    iter->end_ = list.offset_;
    return DWK_OK;
}

/* DWARF 5, 2.17.2. */
static dwk_status begin_one_range(const dwk_die *die, dwk_list_iter *iter, dwk_error *error)
{
    dwk_attr low;
    dwk_attr high;
    dwk_range range;
    DWKI_TRY(dwk_die_attr(die, DWK_AT_high_pc, &high, error));
    DWKI_TRY(dwk_die_attr(die, DWK_AT_low_pc, &low, error));
    DWKI_TRY(dwk_attr_address(&low, &range.begin, error));
    if (dwk_attr_kind_of(&high) == DWK_ATTR_ADDRESS) {
        DWKI_TRY(dwk_attr_address(&high, &range.end, error));
    } else {
        DWKI_TRY(dwk_attr_unsigned(&high, &range.end, error));
        range.end += range.begin;
    }
    uint64_t mask = dwki_address_mask(dwk_unit_get_info(die->unit)->encoding.address_size);
    iter->range_ = dwki_without_mode_bits(die->unit->info.context, range);
    if (iter->range_.begin < iter->range_.end && range.begin < mask - 1)
        iter->layout_ = DWKI_LIST_ONE_RANGE;
    return DWK_OK;
}

static dwk_status begin_own_ranges(const dwk_die *die, dwk_list_iter *iter, dwk_error *error)
{
    dwk_attr ranges;
    dwk_status status = dwk_die_attr(die, DWK_AT_ranges, &ranges, error);
    if (status == DWK_OK)
        return dwk_attr_list(&ranges, iter, error);
    return status == DWK_NOT_FOUND ? begin_one_range(die, iter, error) : status;
}

dwk_status dwk_die_ranges(const dwk_die *die, dwk_list_iter *iter, dwk_error *error)
{
    *iter = (dwk_list_iter){0};
    dwk_status status = begin_own_ranges(die, iter, error);
    if (status == DWK_NOT_FOUND && die->offset == dwk_unit_get_info(die->unit)->root_offset) {
        const dwk_unit *skeleton = dwk_unit_skeleton(die->unit);
        dwk_die root;
        if (!skeleton)
            return DWK_OK;
        DWKI_TRY(dwk_unit_root(skeleton, &root, error));
        status = begin_own_ranges(&root, iter, error);
    }
    return status == DWK_NOT_FOUND ? DWK_OK : status;
}

dwk_status dwk_range_next(dwk_list_iter *iter, dwk_range *range, dwk_error *error)
{
    if (iter->layout_ == DWKI_LIST_ONE_RANGE) {
        *range = iter->range_;
        iter->layout_ = DWKI_LIST_DONE;
        return DWK_OK;
    }
    iter->flags_ |= DWKI_LIST_STRICT;
    dwk_list_entry entry;
    do {
        DWKI_TRY(dwk_list_next(iter, &entry, error));
        if (iter->unit_ && iter->unit_->info.context->mode_bits)
            entry.range = dwki_without_mode_bits(iter->unit_->info.context, entry.range);
    } while (entry.role != DWK_LIST_BOUNDED || entry.tombstone ||
             entry.range.begin >= entry.range.end);
    *range = entry.range;
    return DWK_OK;
}

dwk_status dwk_die_covers(const dwk_die *die, uint64_t address, dwk_error *error)
{
    dwk_list_iter iter;
    DWKI_TRY(dwk_die_ranges(die, &iter, error));
    dwk_range range;
    dwk_status status;
    while ((status = dwk_range_next(&iter, &range, error)) == DWK_OK) {
        if (range.begin <= address && address < range.end)
            return DWK_OK;
    }
    return status == DWK_END ? DWK_NOT_FOUND : status;
}

dwk_status dwk_attr_locations(const dwk_attr *attr, dwk_list_iter *iter, dwk_error *error)
{
    *iter = (dwk_list_iter){0};
    dwk_attr_kind kind = dwk_attr_kind_of(attr);
    if (kind == DWK_ATTR_LOCATION_LIST)
        return dwk_attr_list(attr, iter, error);
    if (kind != DWK_ATTR_EXPRESSION && kind != DWK_ATTR_BLOCK)
        return wrong_form(attr, "form cannot hold a location", error);
    dwk_bytes expression;
    DWKI_TRY(dwk_attr_block(attr, &expression, error));
    iter->layout_ = DWKI_LIST_ONE_EXPRESSION;
    iter->section_ = dwk_unit_get_info(attr->unit)->section;
    iter->offset_ =
        expression.data ? (uint64_t)(expression.data - iter->section_->bytes.data) : attr->offset;
    iter->end_ = iter->offset_ + expression.size;
    return DWK_OK;
}

dwk_status dwk_location_next(dwk_list_iter *iter, dwk_location_entry *location, dwk_error *error)
{
    const dwk_range everywhere = {0, UINT64_MAX};
    if (iter->layout_ == DWKI_LIST_ONE_EXPRESSION) {
        *location = (dwk_location_entry){.range = everywhere,
                                         .expression = {iter->section_->bytes.data + iter->offset_,
                                                        (size_t)(iter->end_ - iter->offset_)},
                                         .section = iter->section_,
                                         .expression_offset = iter->offset_,
                                         .is_default = true};
        iter->layout_ = DWKI_LIST_DONE;
        return DWK_OK;
    }
    iter->flags_ |= DWKI_LIST_STRICT;
    dwk_list_entry entry;
    do {
        DWKI_TRY(dwk_list_next(iter, &entry, error));
    } while (entry.role != DWK_LIST_DEFAULT &&
             (entry.role != DWK_LIST_BOUNDED || !entry.resolved || entry.tombstone ||
              entry.range.begin > entry.range.end));
    bool is_default = entry.role == DWK_LIST_DEFAULT;
    *location = (dwk_location_entry){.range = is_default ? everywhere : entry.range,
                                     .expression = entry.expression,
                                     .section = iter->section_,
                                     .expression_offset = entry.expression_offset,
                                     .is_default = is_default};
    return DWK_OK;
}

dwk_status dwk_attr_location_at(const dwk_attr *attr, uint64_t address,
                                dwk_location_entry *location, dwk_error *error)
{
    dwk_list_iter iter;
    DWKI_TRY(dwk_attr_locations(attr, &iter, error));
    dwk_status outcome = DWK_NOT_FOUND;
    dwk_location_entry entry;
    dwk_status status;
    while ((status = dwk_location_next(&iter, &entry, error)) == DWK_OK) {
        if (entry.is_default) {
            *location = entry;
            outcome = DWK_OK;
        } else if (entry.range.begin <= address && address < entry.range.end) {
            *location = entry;
            return DWK_OK;
        }
    }
    return status == DWK_END ? outcome : status;
}
