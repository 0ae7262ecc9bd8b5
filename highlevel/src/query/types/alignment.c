/* Compilers state an alignment only where the source did, so the others follow from the ABI. */
#include "query/types/data_model.h"
#include "query/types/types_internal.h"

enum {
    MAX_VISITS = 100000,
};

typedef struct alignment_walk {
    unsigned depth;
    unsigned visits;
} alignment_walk;

static dwk_status find_alignment(alignment_walk *walk, dwk_die type, uint64_t *alignment,
                                 dwk_error *error);

/* The largest power of two that divides `size`, up to `limit`, which is one itself. */
static uint64_t dividing(uint64_t size, uint64_t limit)
{
    uint64_t both = size | limit;
    return both & (0 - both);
}

static dwk_status align_scalar(const dwk_die *type, uint64_t *alignment, dwk_error *error)
{
    const dwki_data_model *model = dwki_data_model_of(dwk_unit_get_info(type->unit)->context);
    uint64_t size;
    uint32_t encoding = 0;
    DWKI_TRY(dwk_type_size(type, &size, error));
    (void)dwk_type_encoding(type, &encoding, NULL);
    if (encoding == DWK_ATE_complex_float)
        size /= 2;
    if (type->tag == DWK_TAG_ptr_to_member_type)
        size = dwk_unit_get_info(type->unit)->encoding.address_size;
    uint64_t limit = type->tag == DWK_TAG_array_type ? model->vector_alignment
                     : size > 12                     ? model->wide_alignment
                                                     : model->scalar_alignment;
    *alignment = size == 0 || type->tag == DWK_TAG_string_type ? 1 : dividing(size, limit);
    return limit != 0 ? DWK_OK : DWK_NOT_FOUND;
}

/* Nothing marks a packed structure, but its members' offsets or its size may give it away. */
static dwk_status align_structure(alignment_walk *walk, const dwk_die *type, uint64_t *alignment,
                                  dwk_error *error)
{
    dwk_type_iter iter;
    dwk_member member;
    dwk_status status;
    uint64_t most = 1, allowed = UINT64_MAX, size;
    DWKI_TRY(dwk_type_parts(type, &iter, error));
    dwk_type_iter variants = iter;
    while ((status = dwk_member_next(&iter, &member, error)) == DWK_OK) {
        uint64_t own;
        if (dwk_die_unsigned(&member.die, DWK_AT_alignment, &own, NULL) != DWK_OK)
            DWKI_TRY(find_alignment(walk, member.type, &own, error));
        bool has_offset = !(member.flags & (DWK_MEMBER_BIT_FIELD | DWK_MEMBER_DYNAMIC));
        uint64_t fits = has_offset ? dividing(member.bit_offset / 8, own) : own;
        allowed = fits < own && fits < allowed ? fits : allowed;
        most = own > most ? own : most;
    }
    for (dwk_variant variant;
         status >= 0 && (status = dwk_variant_next(&variants, &variant, error)) == DWK_OK;) {
        uint64_t own;
        DWKI_TRY(find_alignment(walk, variant.die, &own, error));
        most = own > most ? own : most;
    }
    *alignment = most < allowed ? most : allowed;
    if (dwk_type_size(type, &size, NULL) == DWK_OK)
        *alignment = dividing(size, *alignment);
    return status < 0 ? status : DWK_OK;
}

/* An atomic of a size that the machine can load at once is aligned to that size. */
static void align_atomic(const dwk_die *type, uint64_t *alignment)
{
    uint64_t size;
    if (dwk_type_size(type, &size, NULL) == DWK_OK && (size & (size - 1)) == 0 &&
        size > *alignment &&
        size <= dwki_data_model_of(dwk_unit_get_info(type->unit)->context)->wide_alignment)
        *alignment = size;
}

static dwk_status align_by_tag(alignment_walk *walk, const dwk_die *type, uint64_t *alignment,
                               dwk_error *error)
{
    uint32_t qualifiers = 0;
    if (dwki_is_structure(type->tag) || type->tag == DWK_TAG_variant)
        return align_structure(walk, type, alignment, error);
    bool is_array = type->tag == DWK_TAG_array_type && !dwk_die_has_attr(type, DWK_AT_GNU_vector);
    if (!is_array && !dwki_is_wrapper(type->tag, &qualifiers))
        return align_scalar(type, alignment, error);
    dwk_die inner;
    DWKI_TRY(dwk_type_of(type, &inner, error));
    DWKI_TRY(find_alignment(walk, inner, alignment, error));
    if (qualifiers & DWK_TYPE_ATOMIC)
        align_atomic(&inner, alignment);
    return DWK_OK;
}

static dwk_status find_alignment(alignment_walk *walk, dwk_die type, uint64_t *alignment,
                                 dwk_error *error)
{
    if (walk->depth == DWKI_MAX_TYPE_DEPTH || ++walk->visits > MAX_VISITS)
        return dwki_die_fail(&type, DWK_E_LIMIT, "a type nests too deep or has too many parts",
                             error);
    if (dwki_is_structure(type.tag)) {
        DWKI_TRY(dwk_type_peel(&type, &type, NULL, error));
        DWKI_TRY(dwki_type_complete(&type, NULL, error));
    }
    dwk_status status = dwk_die_unsigned(&type, DWK_AT_alignment, alignment, error);
    if (status != DWK_NOT_FOUND)
        return status;
    walk->depth++;
    status = align_by_tag(walk, &type, alignment, error);
    walk->depth--;
    return status;
}

dwk_status dwk_type_alignment(const dwk_die *type, uint64_t *alignment, dwk_error *error)
{
    dwki_memory_watch watch = dwki_die_watch(type);
    return dwki_watch_end(watch, find_alignment(&(alignment_walk){0}, *type, alignment, error),
                          error);
}
