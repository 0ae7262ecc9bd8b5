/* Variant parts and the discriminant values that select each variant (DWARF 5, 5.7.10). */
#include "query/types/types_internal.h"

/* Rust names no variant, but gives each a single member that has the name. */
static const char *name_of(const dwk_die *variant)
{
    const char *name = NULL;
    dwk_die member;
    if (dwk_die_name(variant, &name, NULL) == DWK_OK ||
        !(dwki_unit_language(variant->unit).traits & DWKI_LANGUAGE_SUM_TYPES) ||
        dwk_die_child(variant, &member, NULL) != DWK_OK ||
        dwk_die_name(&member, &name, NULL) != DWK_OK)
        return name;
    /* The states of a coroutine are numbered, and their types have the names. */
    if (name[0] >= '0' && name[0] <= '9' && dwk_type_of(&member, &member, NULL) == DWK_OK)
        (void)dwk_die_name(&member, &name, NULL);
    return name;
}

/* A part with no discriminant may still name its type. */
static dwk_status read_discriminant_type(const dwk_die *part, dwki_scalar_type *scalar,
                                         dwk_error *error)
{
    dwk_die holder = *part, type;
    dwk_status status = dwk_die_reference(part, DWK_AT_discr, &holder, error);
    DWKI_TRY(status < 0 ? status : dwk_type_of(&holder, &type, error));
    return dwki_scalar_type_read(&type, scalar, error);
}

dwk_status dwki_variant_of_part(const dwk_die *part, dwk_variant *variant, dwk_error *error)
{
    *variant = (dwk_variant){.size_ = 8};
    dwki_scalar_type scalar;
    dwk_status status = dwk_die_reference(part, DWK_AT_discr, &variant->discriminant, error);
    if (status >= 0)
        status = read_discriminant_type(part, &scalar, error);
    if (status == DWK_OK) {
        variant->is_signed = scalar.is_signed || scalar.bias < 0;
        variant->size_ = scalar.size > 0 && scalar.size < 8 && scalar.bias == 0 ? scalar.size : 8;
    }
    return status < 0 ? status : DWK_OK;
}

dwk_status dwki_variant_advance(const dwk_die *part, dwk_variant *variant, dwk_error *error)
{
    dwk_die *die = &variant->die;
    do
        DWKI_TRY(die->unit ? dwk_die_sibling(die, die, error) : dwk_die_child(part, die, error));
    while (die->tag != DWK_TAG_variant);
    dwk_attr list;
    variant->is_default =
        !dwk_die_has_attr(die, DWK_AT_discr_value) &&
        (dwk_die_attr(die, DWK_AT_discr_list, &list, NULL) != DWK_OK || !list.raw);
    return DWK_OK;
}

void dwki_variant_name(dwk_variant *variant)
{
    variant->name = name_of(&variant->die);
}

/* The variant after the one that `iter` gave last, in the same part. */
static dwk_status next_in_part(dwk_type_iter *iter, dwk_variant *variant, dwk_error *error)
{
    const dwk_unit *unit = iter->children_.unit_;
    dwk_die part;
    DWKI_TRY(dwk_unit_die_at(unit, iter->variant_part_, &part, error));
    DWKI_TRY(dwki_variant_of_part(&part, variant, error));
    if (iter->variant_ != 0)
        DWKI_TRY(dwk_unit_die_at(unit, iter->variant_, &variant->die, error));
    DWKI_TRY(dwki_variant_advance(&part, variant, error));
    dwki_variant_name(variant);
    iter->variant_ = variant->die.offset;
    return DWK_OK;
}

dwk_status dwk_variant_next(dwk_type_iter *iter, dwk_variant *variant, dwk_error *error)
{
    for (;;) {
        dwk_status status =
            iter->variant_part_ != 0 ? next_in_part(iter, variant, error) : DWK_NOT_FOUND;
        if (status != DWK_NOT_FOUND)
            return status;
        dwk_die part;
        iter->variant_part_ = iter->variant_ = 0;
        do
            DWKI_TRY(dwk_die_next(&iter->children_, &part, error));
        while (part.tag != DWK_TAG_variant_part);
        iter->variant_part_ = part.offset;
    }
}

/* Producers differ in how many bits of a negative value they write. */
static uint64_t in_discriminant(const dwk_variant *variant, uint64_t value)
{
    return dwki_extend(value, (unsigned)variant->size_ * 8, variant->is_signed);
}

/* LLVM writes the value of a 128-bit discriminant as a block. */
static dwk_status read_wide_value(const dwk_variant *variant, const dwk_attr *attr, uint64_t *value,
                                  dwk_error *error)
{
    dwk_bytes block;
    DWKI_TRY(dwk_attr_block(attr, &block, error));
    bool big_endian = dwk_unit_get_info(attr->unit)->encoding.big_endian, fits = true;
    *value = 0;
    for (size_t i = 0; i < block.size; i++) {
        uint8_t byte = block.data[big_endian ? block.size - 1 - i : i];
        if (i < 8)
            *value |= (uint64_t)byte << 8 * i;
        else
            fits = fits && byte == (variant->is_signed && *value >> 63 ? 0xff : 0);
    }
    return fits ? DWK_OK
                : dwki_die_fail(&variant->die, DWK_E_UNSUPPORTED,
                                "a variant's discriminant value has more than 64 bits", error);
}

static dwk_status read_value(const dwk_variant *variant, const dwk_attr *attr, uint64_t *value,
                             dwk_error *error)
{
    int64_t negative;
    if (dwk_attr_kind_of(attr) == DWK_ATTR_BLOCK)
        return read_wide_value(variant, attr, value, error);
    if (!variant->is_signed) {
        *value = attr->raw;
        return DWK_OK;
    }
    DWKI_TRY(dwk_attr_signed(attr, &negative, error));
    *value = (uint64_t)negative;
    return DWK_OK;
}

static uint64_t read_listed(const dwk_variant *variant, dwk_reader *list)
{
    return in_discriminant(variant, variant->is_signed ? (uint64_t)dwk_read_sleb128(list)
                                                       : dwk_read_uleb128(list));
}

dwk_status dwki_variant_each_range(const dwk_variant *variant, dwki_range_visitor *visit,
                                   void *user, dwk_error *error)
{
    dwk_attr attr;
    dwk_bytes bytes;
    dwk_status status = dwk_die_attr(&variant->die, DWK_AT_discr_value, &attr, error);
    if (status == DWK_OK) {
        uint64_t value;
        DWKI_TRY(read_value(variant, &attr, &value, error));
        value = in_discriminant(variant, value);
        visit(user, (dwk_variant_range){value, value});
    } else if (status == DWK_NOT_FOUND && !variant->is_default) {
        DWKI_TRY(dwk_die_attr(&variant->die, DWK_AT_discr_list, &attr, error));
        DWKI_TRY(dwk_attr_block(&attr, &bytes, error));
        for (dwk_reader list = dwk_reader_begin(bytes, false); dwk_reader_left(&list) > 0;) {
            uint8_t kind = dwk_read_u8(&list);
            uint64_t first = read_listed(variant, &list);
            uint64_t last = kind == DWK_DSC_range ? read_listed(variant, &list) : first;
            if (kind > DWK_DSC_range || !dwk_reader_ok(&list))
                return dwki_die_fail(&variant->die, DWK_E_MALFORMED, "bad discriminant list",
                                     error);
            visit(user, (dwk_variant_range){first, last});
        }
    }
    return status < 0 ? status : DWK_OK;
}

typedef struct range_list {
    dwk_variant_range *ranges;
    size_t capacity;
    size_t count;
} range_list;

static void add_range(void *user, dwk_variant_range range)
{
    range_list *list = user;
    if (list->count < list->capacity)
        list->ranges[list->count] = range;
    list->count++;
}

dwk_status dwk_variant_ranges(const dwk_variant *variant, dwk_variant_range *ranges,
                              size_t capacity, size_t *count, dwk_error *error)
{
    range_list list = {ranges, capacity, 0};
    dwk_status status = dwki_variant_each_range(variant, add_range, &list, error);
    *count = list.count;
    return status;
}
