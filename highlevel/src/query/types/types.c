#include "query/names/names.h"
#include "query/types/types_internal.h"
#include "sections/context/services.h"

#include <dwarf/highlevel/names.h>
#include <dwarf/highlevel/type_name.h>
#include <dwarf/lowlevel/eval.h>
#include <dwki/mem.h>

enum {
    DEFINITIONS_TRIED = 8,
};

/* Replaces `die` with what one of its own attributes refers to, if it has that attribute. */
static dwk_status follow_own(dwk_die *die, uint32_t name, dwk_error *error)
{
    dwk_attr attr;
    dwk_status status = dwk_die_attr(die, name, &attr, error);
    if (status != DWK_OK)
        return status == DWK_NOT_FOUND ? DWK_OK : status;
    return dwk_attr_reference(&attr, die, error);
}

dwk_status dwki_die_origin(const dwk_die *die, dwk_die *origin, dwk_error *error)
{
    *origin = *die;
    for (unsigned depth = 0; dwk_die_has_attr(origin, DWK_AT_abstract_origin); depth++) {
        if (depth == DWKI_MAX_TYPE_DEPTH)
            return dwki_too_deep(origin, error);
        DWKI_TRY(follow_own(origin, DWK_AT_abstract_origin, error));
    }
    return DWK_OK;
}

dwk_status dwk_type_of(const dwk_die *die, dwk_die *type, dwk_error *error)
{
    DWKI_TRY(dwk_die_reference(die, DWK_AT_type, type, error));
    return follow_own(type, DWK_AT_signature, error);
}

bool dwki_is_wrapper(uint32_t tag, uint32_t *qualifiers)
{
    switch (tag) {
    case DWK_TAG_const_type: *qualifiers |= DWK_TYPE_CONST; return true;
    case DWK_TAG_volatile_type: *qualifiers |= DWK_TYPE_VOLATILE; return true;
    case DWK_TAG_restrict_type: *qualifiers |= DWK_TYPE_RESTRICT; return true;
    case DWK_TAG_atomic_type: *qualifiers |= DWK_TYPE_ATOMIC; return true;
    case DWK_TAG_typedef:
    case DWK_TAG_template_alias:
    case DWK_TAG_immutable_type:
    case DWK_TAG_packed_type:
    case DWK_TAG_shared_type: return true;
    default: return false;
    }
}

dwk_status dwk_type_peel(const dwk_die *type, dwk_die *peeled, uint32_t *qualifiers,
                         dwk_error *error)
{
    uint32_t unwanted;
    qualifiers = qualifiers ? qualifiers : &unwanted;
    *qualifiers = 0;
    *peeled = *type;
    DWKI_TRY(follow_own(peeled, DWK_AT_signature, error));
    for (unsigned depth = 0; dwki_is_wrapper(peeled->tag, qualifiers); depth++) {
        if (depth == DWKI_MAX_TYPE_DEPTH)
            return dwki_too_deep(peeled, error);
        DWKI_TRY(dwk_type_of(peeled, peeled, error));
    }
    return DWK_OK;
}

typedef struct name_buffer {
    dwki_memory *memory;
    DWKI_ARRAY(char) text;
} name_buffer;

static bool append_name(void *user, const char *text, size_t size)
{
    name_buffer *name = user;
    if (DWKI_RESERVE(name->memory, &name->text, size + 1, NULL) != DWK_OK)
        return false;
    memcpy(name->text.items + name->text.count, text, size);
    name->text.count += size;
    name->text.items[name->text.count] = '\0';
    return true;
}

static bool is_class(uint32_t tag)
{
    return tag == DWK_TAG_structure_type || tag == DWK_TAG_class_type;
}

static dwk_status find_definition_in(const dwk_context *file, const char *name, dwk_die *type,
                                     dwk_error *error)
{
    dwk_name_options options = {sizeof options, DWK_NAME_TYPE, .flags = DWKI_FIND_AS_SPACED};
    dwk_die found[DEFINITIONS_TRIED];
    size_t count;
    DWKI_TRY(dwk_name_find(file, name, &options, found, DEFINITIONS_TRIED, &count, error));
    for (size_t i = 0; i < count && i < DEFINITIONS_TRIED; i++) {
        if (found[i].tag == type->tag || (is_class(found[i].tag) && is_class(type->tag))) {
            *type = found[i];
            return DWK_OK;
        }
    }
    return DWK_NOT_FOUND;
}

/* Compilers define a class with a vtable or a constructor in just one unit. */
dwk_status dwki_type_complete(dwk_die *type, const dwk_program *program, dwk_error *error)
{
    if (!dwki_die_flag(type, DWK_AT_declaration))
        return DWK_OK;
    const dwk_context *own = dwki_context_program(dwk_unit_get_info(type->unit)->context);
    name_buffer name = {.memory = dwki_context_memory(own)};
    dwk_status status =
        append_name(&name, "::", 2)
            ? dwk_die_name_print(type, DWK_PRINT_QUALIFIED, (dwk_sink){append_name, &name}, error)
            : dwki_fail(error, DWK_E_NO_MEMORY, "out of memory");
    bool has_name = status == DWK_OK;
    if (has_name)
        status = find_definition_in(own, name.text.items, type, error);
    for (size_t i = 0; has_name && program && i < program->module_count; i++) {
        const dwk_context *other = program->modules[i].context;
        /* Indexing a library is dear, and only a plain name can be another language's. */
        if (status == DWK_OK || status == DWK_E_NO_MEMORY || !other || other == own ||
            (strpbrk(name.text.items + 2, ":<") &&
             !dwki_file_may_have_language(other, dwki_unit_language(type->unit).name)))
            continue;
        dwk_error failure;
        dwk_status found = find_definition_in(other, name.text.items, type, &failure);
        if (found == DWK_OK || found == DWK_E_NO_MEMORY)
            status = found == DWK_OK ? DWK_OK : dwki_fail_again(error, &failure);
    }
    dwki_release(name.memory, name.text.items);
    return status;
}

dwk_status dwk_type_parts(const dwk_die *type, dwk_type_iter *iter, dwk_error *error)
{
    dwk_die peeled;
    DWKI_TRY(dwk_type_peel(type, &peeled, NULL, error));
    DWKI_TRY(dwki_type_complete(&peeled, NULL, error));
    *iter = (dwk_type_iter){.children_ = dwk_die_begin_at(&peeled, DWK_WALK_CHILDREN)};
    return DWK_OK;
}

/* Compilers write negative numbers as DW_FORM_sdata, and expect other forms to extend with zeros.
 */
dwk_status dwki_type_number(const dwk_die *die, uint32_t name, const dwki_bounds *bounds,
                            uint64_t *value, dwk_error *error)
{
    dwk_attr attr;
    DWKI_TRY(dwk_die_attr_inherited(die, name, &attr, error));
    if (dwk_attr_kind_of(&attr) != DWK_ATTR_CONSTANT)
        return bounds ? bounds->resolve(bounds->user, die, &attr, value, error) : DWK_NOT_FOUND;
    *value = attr.raw;
    return DWK_OK;
}

static dwk_status read_lower_bound(const dwk_die *subrange, const dwki_bounds *bounds,
                                   uint64_t *lower, dwk_error *error)
{
    if (dwk_die_has_attr(subrange, DWK_AT_lower_bound))
        return dwki_type_number(subrange, DWK_AT_lower_bound, bounds, lower, error);
    *lower = dwki_unit_language(subrange->unit).lower_bound;
    return DWK_OK;
}

/* In Ada, the bounds are values of the index's enumeration, but its gaps take no room. */
static dwk_status count_by_position(dwk_dimension *dimension, int64_t upper, dwk_error *error)
{
    dwk_die index = dimension->die;
    for (unsigned depth = 0; index.tag == DWK_TAG_subrange_type; depth++)
        if (depth == DWKI_MAX_TYPE_DEPTH || dwk_type_of(&index, &index, NULL) != DWK_OK ||
            dwk_type_peel(&index, &index, NULL, NULL) != DWK_OK)
            return DWK_OK;
    if (index.tag != DWK_TAG_enumeration_type ||
        !(dwki_unit_language(index.unit).traits & DWKI_LANGUAGE_INDEXES_BY_POSITION))
        return DWK_OK;
    dwk_type_iter iter = {.children_ = dwk_die_begin_at(&index, DWK_WALK_CHILDREN)};
    dwk_enumerator enumerator;
    dwk_status status;
    int64_t lower = dimension->lower_bound;
    dimension->lower_bound = 0;
    dimension->count = 0;
    while ((status = dwk_enumerator_next(&iter, &enumerator, error)) == DWK_OK) {
        dimension->lower_bound += (int64_t)enumerator.value < lower;
        dimension->count +=
            (int64_t)enumerator.value >= lower && (int64_t)enumerator.value <= upper;
    }
    return status == DWK_END ? DWK_OK : status;
}

static dwk_status read_subrange(const dwki_bounds *bounds, dwk_dimension *dimension,
                                dwk_error *error)
{
    const dwk_die *die = &dimension->die;
    uint64_t lower, upper;
    DWKI_TRY(read_lower_bound(die, bounds, &lower, error));
    dimension->lower_bound = (int64_t)lower;
    dwk_status status = dwki_type_number(die, DWK_AT_count, bounds, &dimension->count, error);
    if (status != DWK_NOT_FOUND)
        return status;
    DWKI_TRY(dwki_type_number(die, DWK_AT_upper_bound, bounds, &upper, error));
    /* GCC ends an array of no elements at -1, as an unsigned number of an address's size. */
    uint64_t all_ones = dwki_address_mask(dwk_unit_get_info(die->unit)->encoding.address_size);
    bool is_empty = (int64_t)upper < (int64_t)lower || ((int64_t)lower >= 0 && upper == all_ones);
    dimension->count = is_empty ? 0 : upper - lower + 1;
    return is_empty ? DWK_OK : count_by_position(dimension, (int64_t)upper, error);
}

/* An array may be indexed by the values of an enumeration. */
static dwk_status count_enumerators(dwk_dimension *dimension, dwk_error *error)
{
    dwk_type_iter iter;
    dwk_enumerator enumerator;
    dwk_status status;
    DWKI_TRY(dwk_type_parts(&dimension->die, &iter, error));
    while ((status = dwk_enumerator_next(&iter, &enumerator, error)) == DWK_OK)
        if (dimension->count++ == 0)
            dimension->lower_bound = (int64_t)enumerator.value;
    return status == DWK_END ? DWK_OK : status;
}

dwk_status dwki_dimension_read(const dwki_bounds *bounds, dwk_dimension *dimension,
                               dwk_error *error)
{
    dwki_memory_watch watch = dwki_die_watch(&dimension->die);
    dwk_status status = dimension->die.tag == DWK_TAG_enumeration_type
                            ? count_enumerators(dimension, error)
                            : read_subrange(bounds, dimension, error);
    dimension->is_known = status == DWK_OK;
    return dwki_watch_end(watch, status, error);
}

dwk_status dwki_dimension_next(dwk_type_iter *iter, const dwki_bounds *bounds,
                               dwk_dimension *dimension, dwk_error *error)
{
    dwk_die die;
    do
        DWKI_TRY(dwk_die_next(&iter->children_, &die, error));
    while (!dwki_is_dimension(die.tag));
    *dimension = (dwk_dimension){.die = die};
    /* A generic subrange stands for as many dimensions as the object has. */
    dwk_status status = die.tag == DWK_TAG_generic_subrange
                            ? DWK_NOT_FOUND
                            : dwki_dimension_read(bounds, dimension, error);
    return status < 0 ? status : DWK_OK;
}

dwk_status dwk_dimension_next(dwk_type_iter *iter, dwk_dimension *dimension, dwk_error *error)
{
    return dwki_dimension_next(iter, NULL, dimension, error);
}

dwk_status dwk_enumerator_next(dwk_type_iter *iter, dwk_enumerator *enumerator, dwk_error *error)
{
    *enumerator = (dwk_enumerator){.name = ""};
    do
        DWKI_TRY(dwk_die_next(&iter->children_, &enumerator->die, error));
    while (enumerator->die.tag != DWK_TAG_enumerator);
    dwk_status status = dwk_die_name(&enumerator->die, &enumerator->name, error);
    if (status >= 0)
        status =
            dwki_type_number(&enumerator->die, DWK_AT_const_value, NULL, &enumerator->value, error);
    if (status == DWK_NOT_FOUND)
        return dwki_die_fail(&enumerator->die, DWK_E_UNSUPPORTED,
                             "enumerator has no value of at most 64 bits", error);
    return status;
}

static dwk_status multiply(const dwk_die *type, uint64_t *product, uint64_t factor,
                           dwk_error *error)
{
    if (factor != 0 && *product > UINT64_MAX / factor)
        return dwki_die_fail(type, DWK_E_OVERFLOW, "size does not fit 64 bits", error);
    *product *= factor;
    return DWK_OK;
}

static dwk_status multiply_by_dimensions(const dwk_die *array, const dwki_bounds *bounds,
                                         uint64_t *count, dwk_error *error)
{
    dwk_type_iter iter = {.children_ = dwk_die_begin_at(array, DWK_WALK_CHILDREN)};
    dwk_dimension dimension = {.is_known = false};
    dwk_status status;
    while ((status = dwki_dimension_next(&iter, bounds, &dimension, error)) == DWK_OK &&
           dimension.is_known)
        DWKI_TRY(multiply(array, count, dimension.count, error));
    if (status < 0)
        return status;
    return dimension.is_known ? DWK_OK : DWK_NOT_FOUND;
}

static bool is_pointer(uint32_t tag)
{
    return tag == DWK_TAG_pointer_type || tag == DWK_TAG_reference_type ||
           tag == DWK_TAG_rvalue_reference_type || tag == DWK_TAG_unspecified_type;
}

/* In bits. DWK_NOT_FOUND unless the DIE has one of the two attributes. */
static dwk_status read_bits(const dwk_die *die, uint32_t in_bytes, uint32_t in_bits,
                            const dwki_bounds *bounds, uint64_t *bits, dwk_error *error)
{
    dwk_status status = dwki_type_number(die, in_bytes, bounds, bits, error);
    if (status == DWK_NOT_FOUND)
        return dwki_type_number(die, in_bits, bounds, bits, error);
    return status == DWK_OK ? multiply(die, bits, 8, error) : status;
}

static dwk_status read_string_bits(const dwk_die *type, const dwki_bounds *bounds, uint64_t *bits,
                                   dwk_error *error)
{
    dwk_die character;
    uint64_t size = 1;
    DWKI_TRY(dwki_type_number(type, DWK_AT_string_length, bounds, bits, error));
    if (dwk_type_of(type, &character, NULL) == DWK_OK)
        (void)dwki_type_number(&character, DWK_AT_byte_size, NULL, &size, NULL);
    DWKI_TRY(multiply(type, bits, size, error));
    return multiply(type, bits, 8, error);
}

/* The size of a type that has one without regard to the type that it is made from. */
static dwk_status read_own_bits(const dwk_die *type, const dwki_bounds *bounds, uint64_t *bits,
                                dwk_error *error)
{
    /* Beside DW_AT_string_length, DW_AT_byte_size is the size of the length. */
    if (type->tag == DWK_TAG_string_type && dwk_die_has_attr(type, DWK_AT_string_length))
        return read_string_bits(type, bounds, bits, error);
    dwk_status status = read_bits(type, DWK_AT_byte_size, DWK_AT_bit_size, bounds, bits, error);
    if (status != DWK_NOT_FOUND ||
        !(is_pointer(type->tag) || type->tag == DWK_TAG_ptr_to_member_type))
        return status;
    *bits = 8U * dwk_unit_get_info(type->unit)->encoding.address_size;
    if (type->tag != DWK_TAG_ptr_to_member_type)
        return DWK_OK;
    /* In the Itanium C++ ABI, a pointer to a member function also holds an adjustment to `this`. */
    dwk_die member;
    DWKI_TRY(dwk_type_of(type, &member, error));
    DWKI_TRY(dwk_type_peel(&member, &member, NULL, error));
    *bits *= member.tag == DWK_TAG_subroutine_type ? 2 : 1;
    return DWK_OK;
}

dwk_status dwki_type_size(const dwk_die *type, const dwki_bounds *bounds, uint64_t *size,
                          dwk_error *error)
{
    dwk_die inner = *type;
    uint64_t count = 1, bits;
    for (unsigned depth = 0; depth < DWKI_MAX_TYPE_DEPTH; depth++) {
        DWKI_TRY(dwk_type_peel(&inner, &inner, NULL, error));
        if (!dwk_die_has_attr(&inner, DWK_AT_byte_size))
            DWKI_TRY(dwki_type_complete(&inner, bounds ? bounds->program : NULL, error));
        dwk_status status = read_own_bits(&inner, bounds, &bits, error);
        if (status == DWK_NOT_FOUND && inner.tag == DWK_TAG_array_type) {
            DWKI_TRY(multiply_by_dimensions(&inner, bounds, &count, error));
            status = read_bits(&inner, DWK_AT_byte_stride, DWK_AT_bit_stride, bounds, &bits, error);
        }
        if (status == DWK_OK) {
            DWKI_TRY(multiply(&inner, &bits, count, error));
            *size = bits / 8 + (bits % 8 != 0);
            return DWK_OK;
        }
        if (status < 0 || (inner.tag != DWK_TAG_array_type && inner.tag != DWK_TAG_subrange_type &&
                           inner.tag != DWK_TAG_enumeration_type))
            return status;
        DWKI_TRY(dwk_type_of(&inner, &inner, error));
    }
    return dwki_too_deep(&inner, error);
}

dwk_status dwk_type_size(const dwk_die *type, uint64_t *size, dwk_error *error)
{
    dwki_memory_watch watch = dwki_die_watch(type);
    return dwki_watch_end(watch, dwki_type_size(type, NULL, size, error), error);
}

/* Before version 3, an enumeration names no underlying type. */
static dwk_status guess_enumeration_encoding(const dwk_die *type, uint32_t *encoding,
                                             dwk_error *error)
{
    dwk_type_iter iter = {.children_ = dwk_die_begin_at(type, DWK_WALK_CHILDREN)};
    dwk_enumerator enumerator;
    dwk_status status;
    *encoding = DWK_ATE_unsigned;
    while ((status = dwk_enumerator_next(&iter, &enumerator, error)) == DWK_OK)
        if ((int64_t)enumerator.value < 0)
            *encoding = DWK_ATE_signed;
    return status == DWK_END ? DWK_OK : status;
}

dwk_status dwk_type_encoding(const dwk_die *type, uint32_t *encoding, dwk_error *error)
{
    dwk_die inner = *type;
    for (unsigned depth = 0; depth < DWKI_MAX_TYPE_DEPTH; depth++) {
        DWKI_TRY(dwk_type_peel(&inner, &inner, NULL, error));
        uint64_t stated = DWK_ATE_address;
        dwk_status status = is_pointer(inner.tag)
                                ? DWK_OK
                                : dwk_die_unsigned(&inner, DWK_AT_encoding, &stated, error);
        if (status == DWK_OK)
            *encoding = (uint32_t)stated;
        bool is_enumeration = inner.tag == DWK_TAG_enumeration_type;
        if (status != DWK_NOT_FOUND || !(is_enumeration || inner.tag == DWK_TAG_subrange_type))
            return status;
        if (is_enumeration && !dwk_die_has_attr(&inner, DWK_AT_type))
            return guess_enumeration_encoding(&inner, encoding, error);
        DWKI_TRY(dwk_type_of(&inner, &inner, error));
    }
    return dwki_too_deep(&inner, error);
}

/* In version 2 every offset is an expression, which adds it to the object's address. */
static dwk_status read_member_location(dwk_member *member, dwk_error *error)
{
    dwk_attr attr;
    dwk_status status = dwk_die_attr(&member->die, DWK_AT_data_member_location, &attr, error);
    if (status != DWK_OK)
        return status < 0 ? status : DWK_OK;
    uint64_t offset = attr.raw;
    dwk_attr_kind kind = dwk_attr_kind_of(&attr);
    if (kind == DWK_ATTR_EXPRESSION || kind == DWK_ATTR_BLOCK) {
        const uint64_t object = 0;
        dwk_bytes expression;
        DWKI_TRY(dwk_attr_block(&attr, &expression, error));
        status = dwk_eval_number(expression, dwk_unit_get_info(attr.unit)->encoding, &object, NULL,
                                 NULL, &offset, NULL);
        if (status != DWK_OK && status != DWK_E_UNAVAILABLE)
            return dwki_die_fail(&member->die, status, "cannot evaluate the member's place", error);
    }
    /* No compiler writes a list here, though version 3 reads DW_FORM_data4 as one. */
    if (status != DWK_OK || attr.form == DWK_FORM_sec_offset || attr.form == DWK_FORM_loclistx ||
        kind == DWK_ATTR_REFERENCE)
        member->flags |= DWK_MEMBER_DYNAMIC;
    else
        member->bit_offset = offset * 8;
    return DWK_OK;
}

/* DW_AT_bit_offset counts from the top bit of a storage unit, and may be negative. */
static dwk_status add_old_bit_offset(dwk_member *member, dwk_error *error)
{
    uint64_t from_top, unit_size;
    DWKI_TRY(dwki_type_number(&member->die, DWK_AT_bit_offset, NULL, &from_top, error));
    if (dwk_unit_get_info(member->die.unit)->encoding.big_endian) {
        member->bit_offset += from_top;
        return DWK_OK;
    }
    dwk_status status = dwki_type_number(&member->die, DWK_AT_byte_size, NULL, &unit_size, error);
    DWKI_TRY(status == DWK_NOT_FOUND ? dwk_type_size(&member->type, &unit_size, error) : status);
    member->bit_offset += unit_size * 8 - from_top - member->bit_size;
    return DWK_OK;
}

static dwk_status read_member_place(dwk_member *member, dwk_error *error)
{
    dwk_status status =
        dwki_type_number(&member->die, DWK_AT_bit_size, NULL, &member->bit_size, error);
    if (status == DWK_OK)
        member->flags |= DWK_MEMBER_BIT_FIELD;
    if (status >= 0)
        status = dwki_type_number(&member->die, DWK_AT_data_bit_offset, NULL, &member->bit_offset,
                                  error);
    if (status != DWK_NOT_FOUND)
        return status;
    if (dwk_die_has_attr(&member->die, DWK_AT_data_bit_offset)) {
        member->flags |= DWK_MEMBER_DYNAMIC;
        return DWK_OK;
    }
    DWKI_TRY(read_member_location(member, error));
    status = add_old_bit_offset(member, error);
    return status < 0 ? status : DWK_OK;
}

bool dwki_is_data_member(const dwk_die *die)
{
    return (die->tag == DWK_TAG_member || die->tag == DWK_TAG_inheritance) &&
           !dwki_die_flag(die, DWK_AT_declaration);
}

dwk_status dwki_member_read(const dwk_die *die, dwk_member *member, dwk_error *error)
{
    *member = (dwk_member){.die = *die,
                           .flags = die->tag == DWK_TAG_inheritance ? DWK_MEMBER_BASE_CLASS : 0};
    dwk_status status = dwk_die_name(die, &member->name, error);
    if (status >= 0)
        status = dwk_type_of(die, &member->type, error);
    if (status == DWK_NOT_FOUND)
        return dwki_die_fail(die, DWK_E_MALFORMED, "member has no type", error);
    DWKI_TRY(status);
    return read_member_place(member, error);
}

dwk_status dwk_member_next(dwk_type_iter *iter, dwk_member *member, dwk_error *error)
{
    dwk_die die;
    do
        DWKI_TRY(dwk_die_next(&iter->children_, &die, error));
    while (!dwki_is_data_member(&die));
    return dwki_member_read(&die, member, error);
}
