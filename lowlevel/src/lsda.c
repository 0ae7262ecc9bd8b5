/* No standard gives this layout: it is what GCC and LLVM write and their runtimes read. A cursor
 * does not move past an item that fails, which makes the failure final. */
#include <dwarf/lowlevel/lsda.h>

#include <dwki/fail.h>

enum {
    FORMAT_BITS = 0x0f,
    SHORTEST_SITE = 4,
};

static dwk_reader reader_between(const dwk_lsda *lsda, uint64_t begin, uint64_t end)
{
    dwk_reader whole = dwk_reader_begin(lsda->bytes_, lsda->big_endian_);
    dwk_reader reader = dwk_reader_split(&whole, end);
    dwk_reader_seek(&reader, begin);
    return reader;
}

static dwk_status refuse_encoding(const dwk_reader *reader, uint8_t encoding, const char *what,
                                  dwk_error *error)
{
    return dwki_fail_value(error, DWK_E_UNSUPPORTED, what, dwk_reader_offset(reader) - 1, encoding);
}

static dwk_status read_landing_pad_base(dwk_reader *reader, dwk_lsda *lsda, dwk_error *error)
{
    uint8_t encoding = lsda->landing_pad_encoding = dwk_read_u8(reader);
    if (encoding == DWK_EH_PE_omit)
        return DWK_OK;
    if (!dwk_pointer_encoding_is_valid(encoding) || encoding & DWK_EH_PE_indirect)
        return refuse_encoding(reader, encoding, "unusable encoding of the landing pads' base",
                               error);
    lsda->landing_pad_base = dwk_read_pointer(reader, encoding, &lsda->bases_).value;
    return dwk_reader_status(reader, error);
}

/* A distance from the end of its own field, as an offset. */
static dwk_status read_distance(dwk_reader *reader, const char *what, uint64_t *offset,
                                dwk_error *error)
{
    uint64_t field = dwk_reader_offset(reader);
    uint64_t distance = dwk_read_uleb128(reader);
    if (distance > dwk_reader_left(reader))
        return dwki_fail_value(error, DWK_E_TRUNCATED, what, field, distance);
    *offset = dwk_reader_offset(reader) + distance;
    return dwk_reader_status(reader, error);
}

static dwk_status read_types_header(dwk_reader *reader, dwk_lsda *lsda, dwk_error *error)
{
    uint8_t encoding = lsda->type_encoding = dwk_read_u8(reader);
    if (encoding == DWK_EH_PE_omit)
        return DWK_OK;
    if (dwk_pointer_size(encoding, lsda->bases_.address_size) == 0)
        return refuse_encoding(reader, encoding, "unusable encoding of the type table", error);
    return read_distance(reader, "the type table lies past the end", &lsda->types_offset, error);
}

static dwk_status read_sites_header(dwk_reader *reader, dwk_lsda *lsda, dwk_error *error)
{
    uint8_t encoding = lsda->site_encoding = dwk_read_u8(reader);
    if (encoding > FORMAT_BITS || !dwk_pointer_encoding_is_valid(encoding))
        return refuse_encoding(reader, encoding, "unusable encoding of call sites", error);
    DWKI_TRY(read_distance(reader, "the call sites run past the end", &lsda->sites_end, error));
    lsda->sites_offset = dwk_reader_offset(reader);
    lsda->actions_offset = lsda->sites_end;
    return DWK_OK;
}

dwk_status dwk_lsda_read(dwk_bytes bytes, uint64_t offset, const dwk_pointer_bases *bases,
                         bool big_endian, dwk_lsda *lsda, dwk_error *error)
{
    *lsda = (dwk_lsda){.offset = offset,
                       .landing_pad_base = bases->function,
                       .big_endian_ = big_endian,
                       .bytes_ = bytes,
                       .bases_ = *bases};
    lsda->bases_.known |= DWK_BASE_FUNCTION;
    if (offset >= bytes.size)
        return dwki_fail_at(error, DWK_E_TRUNCATED, "the LSDA starts past the end", offset);
    dwk_reader reader = reader_between(lsda, offset, bytes.size);
    DWKI_TRY(read_landing_pad_base(&reader, lsda, error));
    DWKI_TRY(read_types_header(&reader, lsda, error));
    DWKI_TRY(read_sites_header(&reader, lsda, error));
    if (lsda->types_offset != 0 && lsda->types_offset < lsda->actions_offset)
        return dwki_fail_value(error, DWK_E_MALFORMED, "the call sites run into the type table",
                               offset, lsda->types_offset);
    return DWK_OK;
}

dwk_lsda_iter dwk_lsda_sites_begin(const dwk_lsda *lsda)
{
    return (dwk_lsda_iter){.lsda_ = lsda, .next_ = lsda->sites_offset};
}

dwk_status dwk_lsda_site_next(dwk_lsda_iter *iter, dwk_lsda_site *site, dwk_error *error)
{
    const dwk_lsda *lsda = iter->lsda_;
    /* Before the LSDA of a function's next part there may be padding, too short for a site. */
    uint64_t padding = lsda->sites_end < lsda->actions_offset ? SHORTEST_SITE - 1 : 0;
    if (iter->next_ + padding >= lsda->sites_end)
        return DWK_END;
    dwk_reader reader = reader_between(lsda, iter->next_, lsda->sites_end);
    uint64_t start = dwk_read_pointer(&reader, lsda->site_encoding, &lsda->bases_).value;
    uint64_t length = dwk_read_pointer(&reader, lsda->site_encoding, &lsda->bases_).value;
    uint64_t landing_pad = dwk_read_pointer(&reader, lsda->site_encoding, &lsda->bases_).value;
    uint64_t action = dwk_read_uleb128(&reader);
    if (!dwk_reader_ok(&reader))
        return dwki_fail_at(error, dwk_reader_status(&reader, NULL), "unreadable call site",
                            iter->next_);

    uint64_t mask = dwki_address_mask(lsda->bases_.address_size);
    uint64_t begin = (lsda->bases_.function + start) & mask;
    *site = (dwk_lsda_site){
        .offset = iter->next_,
        .range = {begin, (begin + length) & mask},
        .landing_pad = landing_pad != 0 ? (lsda->landing_pad_base + landing_pad) & mask : 0,
        .action = action,
        .has_landing_pad = landing_pad != 0};
    iter->next_ = dwk_reader_offset(&reader);
    return DWK_OK;
}

dwk_status dwk_lsda_site_at(const dwk_lsda *lsda, uint64_t address, dwk_lsda_site *site,
                            dwk_error *error)
{
    dwk_lsda_iter iter = dwk_lsda_sites_begin(lsda);
    dwk_status status;
    while ((status = dwk_lsda_site_next(&iter, site, error)) == DWK_OK &&
           address >= site->range.begin) {
        if (address < site->range.end)
            return DWK_OK;
    }
    return status < 0 ? status : DWK_NOT_FOUND;
}

/* While walking actions, `next_` counts from the table's start, and `source_` is the record that
 * pointed there. */
dwk_lsda_iter dwk_lsda_actions_begin(const dwk_lsda *lsda, const dwk_lsda_site *site)
{
    return (dwk_lsda_iter){.lsda_ = lsda,
                           .next_ = site->action - 1,
                           .source_ = site->offset,
                           .landmark_ = UINT64_MAX,
                           .ended_ = site->action == 0};
}

dwk_status dwk_lsda_action_next(dwk_lsda_iter *iter, dwk_lsda_action *action, dwk_error *error)
{
    const dwk_lsda *lsda = iter->lsda_;
    if (iter->ended_)
        return DWK_END;
    uint64_t end = lsda->types_offset != 0 ? lsda->types_offset : lsda->bytes_.size;
    if (iter->next_ >= end - lsda->actions_offset)
        return dwki_fail_value(error, DWK_E_MALFORMED, "an action lies outside its table",
                               iter->source_, iter->next_ + 1);
    if (iter->next_ == iter->landmark_)
        return dwki_fail_at(error, DWK_E_MALFORMED, "a chain of actions loops", iter->source_);

    uint64_t offset = lsda->actions_offset + iter->next_;
    dwk_reader reader = reader_between(lsda, offset, end);
    int64_t filter = dwk_read_sleb128(&reader);
    uint64_t link_field = dwk_reader_offset(&reader);
    int64_t link = dwk_read_sleb128(&reader);
    if (!dwk_reader_ok(&reader))
        return dwki_fail_at(error, dwk_reader_status(&reader, NULL), "unreadable action", offset);

    /* Brent's method: the landmark moves up after 1, 2, 4... steps. */
    if ((iter->count_ & (iter->count_ + 1)) == 0)
        iter->landmark_ = iter->next_;
    iter->count_++;
    iter->source_ = offset;
    iter->next_ = link_field + (uint64_t)link - lsda->actions_offset;
    iter->ended_ = link == 0;
    *action = (dwk_lsda_action){.offset = offset, .filter = filter};
    return DWK_OK;
}

static dwk_status require_types(const dwk_lsda *lsda, dwk_error *error)
{
    if (lsda->types_offset != 0)
        return DWK_OK;
    return dwki_fail_at(error, DWK_E_MALFORMED, "an action needs a type table, and there is none",
                        lsda->offset);
}

/* Added to the offset from `types_offset` of a word of ARM's specifications, it makes an index. */
#define LSDA_LISTED_TYPE ((uint64_t)1 << 63)

dwk_status dwk_lsda_type_by_index(const dwk_lsda *lsda, uint64_t index, dwk_lsda_type *type,
                                  dwk_error *error)
{
    DWKI_TRY(require_types(lsda, error));
    uint8_t encoding = lsda->type_encoding;
    if (lsda->is_arm_ehabi)
        encoding = (encoding & DWK_EH_PE_indirect) | DWK_EH_PE_pcrel | DWK_EH_PE_sdata4;
    uint64_t size = dwk_pointer_size(encoding, lsda->bases_.address_size);
    uint64_t room = lsda->types_offset - lsda->actions_offset;
    uint64_t offset = lsda->types_offset - index * size, end = lsda->types_offset;
    if (lsda->is_arm_ehabi && index - LSDA_LISTED_TYPE < lsda->bytes_.size - lsda->types_offset) {
        offset = lsda->types_offset + (index - LSDA_LISTED_TYPE);
        end = lsda->bytes_.size;
    } else if (index == 0 || index > UINT32_MAX || index * size > room) {
        return dwki_fail_value(error, DWK_E_MALFORMED, "a type index is outside its table",
                               lsda->offset, index);
    }
    dwk_reader reader = reader_between(lsda, offset, end);
    *type = (dwk_lsda_type){.offset = offset,
                            .pointer = dwk_read_pointer(&reader, encoding, &lsda->bases_)};
    return dwk_reader_status(&reader, error);
}

/* While walking a specification, `next_` counts from `types_offset`. */
dwk_lsda_iter dwk_lsda_specification_begin(const dwk_lsda *lsda, int64_t filter)
{
    uint64_t start = ~(uint64_t)filter;
    if (lsda->is_arm_ehabi)
        start = start <= UINT32_MAX ? 4 * start : UINT64_MAX;
    return (dwk_lsda_iter){.lsda_ = lsda, .next_ = start};
}

dwk_status dwk_lsda_specification_next(dwk_lsda_iter *iter, uint64_t *index, dwk_error *error)
{
    const dwk_lsda *lsda = iter->lsda_;
    DWKI_TRY(require_types(lsda, error));
    if (iter->next_ >= lsda->bytes_.size - lsda->types_offset)
        return dwki_fail_value(error, DWK_E_TRUNCATED,
                               "an exception specification runs past the end", lsda->offset,
                               iter->next_);
    dwk_reader reader = reader_between(lsda, lsda->types_offset + iter->next_, lsda->bytes_.size);
    if (lsda->is_arm_ehabi)
        *index = dwk_read_u32(&reader) != 0 ? LSDA_LISTED_TYPE + iter->next_ : 0;
    else
        *index = dwk_read_uleb128(&reader);
    DWKI_TRY(dwk_reader_status(&reader, error));
    if (*index == 0)
        return DWK_END;
    iter->next_ = dwk_reader_offset(&reader) - lsda->types_offset;
    return DWK_OK;
}
