/* The bounds, strides and elements of arrays and strings (DWARF 5, 5.5, 5.11 and 5.18). */
#include "query/values/datum.h"

enum {
    FORTRAN_RANKS = 15,
};

bool dwki_has_characters(const dwk_die *array)
{
    dwk_die element;
    return array->tag == DWK_TAG_string_type ||
           (dwk_type_of(array, &element, NULL) == DWK_OK && dwki_is_character_type(&element));
}

/* In bits. DWK_NOT_FOUND if the DIE states none. */
static dwk_status read_stride(const dwk_die *die, dwki_datum_bounds *resolver, uint64_t *bits)
{
    dwk_error *error = &resolver->reading->error;
    dwk_status status = dwki_type_number(die, DWK_AT_byte_stride, &resolver->bounds, bits, error);
    if (status == DWK_OK)
        *bits *= 8;
    return status == DWK_NOT_FOUND
               ? dwki_type_number(die, DWK_AT_bit_stride, &resolver->bounds, bits, error)
               : status;
}

static dwk_status add_dimension(dwki_array_shape *shape, const dwk_die *die,
                                dwki_datum_bounds *resolver, bool *has_stride)
{
    if (shape->rank == DWKI_MAX_RANK)
        return DWK_NOT_FOUND;
    size_t axis = shape->rank++;
    shape->dimensions[axis] = (dwk_dimension){.die = *die};
    dwk_status status =
        dwki_dimension_read(&resolver->bounds, &shape->dimensions[axis], &resolver->reading->error);
    if (status >= 0)
        status = read_stride(die, resolver, &shape->strides[axis]);
    has_stride[axis] = status == DWK_OK;
    return status < 0 ? status : DWK_OK;
}

/* One DIE stands for each of DW_AT_rank dimensions, whose number its expressions start with. */
static dwk_status add_generic_dimensions(dwki_array_shape *shape, const dwk_die *die,
                                         dwki_datum_bounds *resolver, bool *has_stride)
{
    uint64_t rank;
    DWKI_TRY(dwki_type_number(&resolver->datum->bare_, DWK_AT_rank, &resolver->bounds, &rank,
                              &resolver->reading->error));
    dwk_status status = DWK_OK;
    for (uint64_t axis = 0; axis < rank && status == DWK_OK; axis++) {
        resolver->initial = &axis;
        status = add_dimension(shape, die, resolver, has_stride);
        resolver->initial = NULL;
    }
    return status;
}

static dwk_status read_dimensions(dwki_array_shape *shape, dwki_datum_bounds *resolver,
                                  bool *has_stride)
{
    const dwk_die *array = &resolver->datum->bare_;
    dwk_die_iter children = dwk_die_begin_at(array, DWK_WALK_CHILDREN);
    dwk_die die;
    dwk_status status;
    while ((status = dwk_die_next(&children, &die, &resolver->reading->error)) == DWK_OK) {
        if (die.tag == DWK_TAG_generic_subrange)
            DWKI_TRY(add_generic_dimensions(shape, &die, resolver, has_stride));
        else if (dwki_is_dimension(die.tag))
            DWKI_TRY(add_dimension(shape, &die, resolver, has_stride));
    }
    if (status < 0)
        return status;
    /* With no DW_AT_rank before version 5, gfortran gives an array of any rank all 15 dimensions.
     */
    if (shape->rank == FORTRAN_RANKS && dwki_datum_encoding(resolver->datum)->version < 5 &&
        dwk_die_has_attr(array, DWK_AT_data_location))
        return DWK_NOT_FOUND;
    return shape->rank > 0 || dwk_die_has_attr(array, DWK_AT_rank) ? DWK_OK : DWK_NOT_FOUND;
}

static dwk_status measure_element(dwki_array_shape *shape, dwki_reading *reading)
{
    uint64_t size = 0;
    if (reading->budget.depth >= DWKI_MAX_RANK * 2)
        return dwki_die_fail(&shape->first.bare_, DWK_E_LIMIT, "arrays nest more than 32 deep",
                             &reading->error);
    reading->budget.depth++;
    dwk_status status = dwki_datum_size(&shape->first, &size, reading);
    reading->budget.depth--;
    shape->element_bits = size * 8;
    return status;
}

/* Each dimension that states no stride holds the next faster one whole. */
static dwk_status fill_strides(dwki_array_shape *shape, const bool *has_stride)
{
    uint64_t dense = shape->element_bits;
    shape->is_dense = true;
    for (size_t i = 0; i < shape->rank; i++) {
        size_t axis = shape->is_by_column ? i : shape->rank - 1 - i;
        if (!has_stride[axis])
            shape->strides[axis] = dense;
        shape->is_dense = shape->is_dense && shape->strides[axis] == dense;
        if (!shape->dimensions[axis].is_known && i + 1 < shape->rank)
            return DWK_NOT_FOUND;
        dense = shape->strides[axis] * shape->dimensions[axis].count;
    }
    return DWK_OK;
}

dwk_status dwki_shape_of_row(dwki_array_shape *shape, uint64_t count, dwki_reading *reading)
{
    shape->rank = 1;
    shape->is_by_column = false;
    shape->dimensions[0] = (dwk_dimension){.count = count, .is_known = true};
    DWKI_TRY(measure_element(shape, reading));
    return fill_strides(shape, &(bool){false});
}

static dwk_status string_shape(const dwk_datum *string, dwk_datum_place data,
                               dwki_array_shape *shape, dwki_reading *reading)
{
    dwk_die character;
    dwk_status status = dwk_type_of(&string->bare_, &character, &reading->error);
    if (status == DWK_NOT_FOUND) {
        shape->first = (dwk_datum){.kind = DWK_DATUM_CHARACTER,
                                   .may_be_stale = string->may_be_stale,
                                   .program_ = string->program_,
                                   .frame_ = string->frame_,
                                   .bare_ = string->bare_,
                                   .place_ = data,
                                   .bit_size_ = 8};
    } else {
        DWKI_TRY(status);
        DWKI_TRY(dwki_datum_make(string, &character, data, &shape->first, reading));
    }
    DWKI_TRY(dwki_shape_of_row(shape, 0, reading));
    dwki_datum_bounds resolver;
    uint64_t size = 0;
    dwki_datum_bounds_begin(&resolver, string, reading);
    status = dwki_type_size(&string->bare_, &resolver.bounds, &size, &reading->error);
    dwk_dimension *length = &shape->dimensions[0];
    length->lower_bound = dwki_unit_language(string->bare_.unit).lower_bound;
    length->is_known = status == DWK_OK && shape->element_bits > 0;
    length->count = length->is_known ? size / (shape->element_bits / 8) : 0;
    if (size == 0 && string->length_ != 0 &&
        !dwk_die_has_attr(&string->bare_, DWK_AT_string_length)) {
        length->is_known = string->length_ != DWKI_LENGTH_IF_STATED;
        length->count = length->is_known ? string->length_ - 1 : 0;
    }
    return status < 0 ? status : DWK_OK;
}

dwk_status dwki_array_shape_at(const dwk_datum *array, dwk_datum_place data,
                               dwki_array_shape *shape, dwki_reading *reading)
{
    dwki_datum_bounds resolver;
    dwk_die element;
    uint64_t ordering, stride;
    bool has_stride[DWKI_MAX_RANK];
    dwki_datum_bounds_begin(&resolver, array, reading);
    shape->rank = 0;
    DWKI_TRY(read_dimensions(shape, &resolver, has_stride));
    shape->is_by_column =
        shape->rank > 1 &&
        (dwk_die_unsigned(&array->bare_, DWK_AT_ordering, &ordering, NULL) == DWK_OK
             ? ordering == DWK_ORD_col_major
             : (dwki_datum_traits(array) & DWKI_LANGUAGE_BY_COLUMN) != 0);
    DWKI_TRY(dwk_type_of(&array->bare_, &element, &reading->error));
    DWKI_TRY(dwki_datum_make(array, &element, data, &shape->first, reading));
    shape->first.record_ = array->record_;
    dwk_status status = read_stride(&array->bare_, &resolver, &stride);
    if (status == DWK_NOT_FOUND) {
        DWKI_TRY(measure_element(shape, reading));
        return fill_strides(shape, has_stride);
    }
    DWKI_TRY(status);
    /* A stride that is less than the type's size packs the elements. */
    if (measure_element(shape, reading) == DWK_OK && stride < shape->element_bits)
        shape->first.bit_size_ = stride;
    shape->element_bits = stride;
    return fill_strides(shape, has_stride);
}

dwk_status dwki_datum_shape(const dwk_datum *datum, dwki_array_shape *shape, dwki_reading *reading)
{
    if (datum->kind == DWK_DATUM_SLICE)
        return dwki_slice_shape(datum, shape, reading);
    if (datum->kind != DWK_DATUM_ARRAY)
        return DWK_NOT_FOUND;
    dwk_datum_place data;
    DWKI_TRY(dwki_datum_data(datum, &data, reading));
    return datum->bare_.tag == DWK_TAG_string_type
               ? string_shape(datum, data, shape, reading)
               : dwki_array_shape_at(datum, data, shape, reading);
}

static dwk_status find_shape(const dwk_datum *datum, dwki_array_shape *shape, dwk_error *error)
{
    dwki_reading reading;
    dwki_reading_begin(&reading, &datum->bare_);
    return dwki_reading_end(&reading, dwki_datum_shape(datum, shape, &reading), error);
}

dwk_status dwk_datum_dimensions(const dwk_datum *datum, dwk_dimension *dimensions, size_t capacity,
                                size_t *rank, dwk_error *error)
{
    dwki_array_shape shape;
    *rank = 0;
    DWKI_TRY(find_shape(datum, &shape, error));
    *rank = shape.rank;
    for (size_t i = 0; i < shape.rank && i < capacity; i++)
        dimensions[i] = shape.dimensions[i];
    return DWK_OK;
}

static dwk_status index_pointer(const dwk_datum *pointer, int64_t index, dwk_datum *element,
                                dwki_reading *reading)
{
    uint64_t size;
    DWKI_TRY(dwki_datum_pointee(pointer, element, reading));
    DWKI_TRY(dwki_datum_size(element, &size, reading));
    element->place_ = dwki_place_moved(element->place_, (uint64_t)index * size * 8);
    return DWK_OK;
}

dwk_status dwk_datum_element(const dwk_datum *datum, const int64_t *indexes, size_t count,
                             dwk_datum *element, dwk_error *error)
{
    if (datum->kind == DWK_DATUM_POINTER && count == 1) {
        dwki_reading reading;
        dwki_reading_begin(&reading, &datum->bare_);
        return dwki_reading_end(&reading, index_pointer(datum, indexes[0], element, &reading),
                                error);
    }
    dwki_array_shape shape;
    DWKI_TRY(find_shape(datum, &shape, error));
    if (count != shape.rank)
        return dwki_fail(error, DWK_E_ARGUMENT, "an element needs one index for each dimension");
    for (size_t i = 0; i < count; i++) {
        const dwk_dimension *dimension = &shape.dimensions[i];
        uint64_t position = (uint64_t)indexes[i] - (uint64_t)dimension->lower_bound;
        if (indexes[i] < dimension->lower_bound ||
            (dimension->is_known && position >= dimension->count))
            return DWK_NOT_FOUND;
        shape.first.place_ = dwki_place_moved(shape.first.place_, position * shape.strides[i]);
    }
    *element = shape.first;
    return DWK_OK;
}
