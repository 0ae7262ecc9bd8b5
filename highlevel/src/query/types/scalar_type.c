/* How the bits of a scalar make a number. */
#include "query/types/types_internal.h"

/* A subrange with no negative values may use its top bit, though the type under it is signed. */
static bool is_never_negative(const dwk_die *subrange)
{
    dwk_attr lower;
    if (dwk_die_attr(subrange, DWK_AT_lower_bound, &lower, NULL) != DWK_OK)
        return dwk_die_has_attr(subrange, DWK_AT_upper_bound);
    return dwk_attr_kind_of(&lower) == DWK_ATTR_CONSTANT && (int64_t)lower.raw >= 0;
}

static dwk_status pass_subranges(dwki_scalar_type *scalar, bool *is_unsigned, dwk_error *error)
{
    dwk_die *base = &scalar->base;
    for (unsigned depth = 0; base->tag == DWK_TAG_subrange_type; depth++) {
        if (depth == DWKI_MAX_TYPE_DEPTH)
            return dwki_too_deep(base, error);
        dwk_attr bias;
        if (scalar->bias == 0 && dwk_die_attr(base, DWK_AT_GNU_bias, &bias, NULL) == DWK_OK)
            scalar->bias = (int64_t)bias.raw;
        *is_unsigned = *is_unsigned || scalar->bias != 0 || is_never_negative(base);
        if (!dwk_die_has_attr(base, DWK_AT_type))
            break;
        DWKI_TRY(dwk_type_of(base, base, error));
        DWKI_TRY(dwk_type_peel(base, base, NULL, error));
    }
    return DWK_OK;
}

dwk_status dwki_scalar_type_read(const dwk_die *type, dwki_scalar_type *scalar, dwk_error *error)
{
    *scalar = (dwki_scalar_type){.big_endian = dwk_unit_get_info(type->unit)->encoding.big_endian};
    DWKI_TRY(dwk_type_peel(type, &scalar->base, NULL, error));
    DWKI_TRY(dwki_type_size(&scalar->base, NULL, &scalar->size, error));
    bool is_unsigned = false;
    DWKI_TRY(pass_subranges(scalar, &is_unsigned, error));
    /* A subrange that names no type is of signed integers (DWARF 5, 5.13). */
    scalar->encoding = DWK_ATE_signed;
    if (scalar->base.tag != DWK_TAG_subrange_type)
        DWKI_TRY(dwk_type_encoding(&scalar->base, &scalar->encoding, error));
    scalar->is_signed = !is_unsigned && (scalar->encoding == DWK_ATE_signed ||
                                         scalar->encoding == DWK_ATE_signed_char ||
                                         scalar->encoding == DWK_ATE_signed_fixed);
    dwk_attr order;
    if (dwk_die_attr(&scalar->base, DWK_AT_endianity, &order, NULL) == DWK_OK &&
        order.raw != DWK_END_default)
        scalar->big_endian = order.raw == DWK_END_big;
    return DWK_OK;
}
