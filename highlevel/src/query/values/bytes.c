/* A datum's address, size and bytes. */
#include "query/values/datum.h"

enum {
    READ_UNIT = 256, /* a read that fails is tried again in aligned parts of this size */
};

static void read_memory(dwk_memory memory, uint64_t address, uint8_t *data, uint8_t *known,
                        size_t size, size_t unit, uint32_t *gaps)
{
    if (memory.read(memory.user, address, data, size)) {
        if (known)
            memset(known, 0xff, size);
        return;
    }
    if (unit == 0) {
        memset(data, 0, size);
        *gaps |= DWK_GAP_UNAVAILABLE;
        return;
    }
    for (size_t done = 0, part; done < size; done += part) {
        part = unit - (size_t)((address + done) % unit);
        part = part < size - done ? part : size - done;
        read_memory(memory, address + done, data + done, known ? known + done : NULL, part, 0,
                    gaps);
    }
}

dwk_status dwki_place_read(const dwk_datum *datum, const dwk_datum_place *place,
                           dwk_variable_bytes *bytes, dwki_reading *reading)
{
    bytes->offset = 0;
    DWKI_TRY(dwki_variable_bytes_reset(bytes, &reading->error));
    bytes->gaps = place->gaps_;
    if (place->gaps_ != 0 || bytes->size == 0)
        return DWK_OK;
    if (!place->variable_.unit) {
        uint64_t mask = dwki_address_mask(dwki_datum_encoding(datum)->address_size);
        read_memory(datum->program_.memory, place->offset_ & mask, bytes->data, bytes->known,
                    bytes->size, bytes->size <= READ_UNIT ? 1 : READ_UNIT, &bytes->gaps);
        return DWK_OK;
    }
    if (place->offset_ < place->held_size_ && bytes->size <= place->held_size_ - place->offset_) {
        memcpy(bytes->data, (const uint8_t *)&place->held_ + place->offset_, bytes->size);
        if (bytes->known)
            memset(bytes->known, 0xff, bytes->size);
        reading->budget.may_be_stale |= datum->may_be_stale;
        return DWK_OK;
    }
    /* Only a stride that is garbage leads before the start of a variable. */
    if (place->offset_ > UINT32_MAX) {
        bytes->gaps = DWK_GAP_OPTIMIZED_OUT;
        return DWK_OK;
    }
    /* Reads of one variable do not depend on one another, so each has a budget of its own. */
    dwki_eval_budget budget = {.depth = reading->budget.depth};
    dwki_eval_scope scope = {datum->program_, datum->frame_, NULL, &budget};
    bytes->offset = place->offset_;
    DWKI_TRY(dwki_variable_read(&scope, &place->variable_, bytes, &reading->error));
    reading->budget.may_be_stale |= budget.may_be_stale && bytes->gaps == 0;
    return DWK_OK;
}

static bool has_descriptor(const dwk_die *type)
{
    return dwk_die_has_attr(type, DWK_AT_data_location);
}

static dwk_status array_size(const dwk_datum *array, const dwki_array_shape *shape, uint64_t *size,
                             dwki_reading *reading)
{
    uint64_t bits = shape->element_bits;
    for (size_t i = 0; i < shape->rank; i++) {
        uint64_t count = shape->dimensions[i].count;
        if (!shape->dimensions[i].is_known)
            return DWK_NOT_FOUND;
        if (count != 0 && bits > UINT64_MAX / count)
            return dwki_die_fail(&array->bare_, DWK_E_OVERFLOW, "size does not fit 64 bits",
                                 &reading->error);
        bits *= count;
    }
    *size = bits / 8 + (bits % 8 != 0);
    return DWK_OK;
}

dwk_status dwki_datum_size(const dwk_datum *datum, uint64_t *size, dwki_reading *reading)
{
    if (datum->bit_size_ != 0) {
        *size = datum->bit_size_ / 8 + (datum->bit_size_ % 8 != 0);
        return DWK_OK;
    }
    bool is_sized = datum->bare_.tag == DWK_TAG_array_type && !has_descriptor(&datum->bare_) &&
                    dwk_die_has_attr(&datum->bare_, DWK_AT_byte_size);
    if (datum->kind == DWK_DATUM_ARRAY && !is_sized) {
        dwki_array_shape shape;
        DWKI_TRY(dwki_datum_shape(datum, &shape, reading));
        return array_size(datum, &shape, size, reading);
    }
    dwki_datum_bounds resolver;
    dwki_datum_bounds_begin(&resolver, datum, reading);
    return dwki_type_size(&datum->bare_, &resolver.bounds, size, &reading->error);
}

dwk_status dwk_datum_size(const dwk_datum *datum, uint64_t *size, dwk_error *error)
{
    dwki_reading reading;
    dwki_reading_begin(&reading, &datum->bare_);
    return dwki_reading_end(&reading, dwki_datum_size(datum, size, &reading), error);
}

static dwk_status find_data(const dwk_datum *datum, dwk_datum_place *place, dwki_reading *reading)
{
    *place = datum->place_;
    DWKI_TRY(datum->kind == DWK_DATUM_ARRAY ? dwki_datum_data(datum, place, reading) : DWK_OK);
    place->offset_ &= place->variable_.unit
                          ? UINT64_MAX
                          : dwki_address_mask(dwki_datum_encoding(datum)->address_size);
    return DWK_OK;
}

dwk_status dwk_datum_address(const dwk_datum *datum, uint64_t *address, dwk_error *error)
{
    dwki_reading reading;
    dwk_datum_place place;
    dwki_reading_begin(&reading, &datum->bare_);
    DWKI_TRY(dwki_reading_end(&reading, find_data(datum, &place, &reading), error));
    *address = place.offset_;
    return dwki_is_in_memory(&place) ? DWK_OK : DWK_NOT_FOUND;
}

/* Reads `size` bytes at a place into `out`, from its byte `at`. */
static dwk_status read_part(const dwk_datum *datum, dwk_datum_place place, size_t at, size_t size,
                            dwk_variable_bytes *out, dwki_reading *reading)
{
    dwk_variable_bytes part = {(uint8_t *)out->data + at, size,
                               .known = out->known ? out->known + at : NULL};
    DWKI_TRY(dwki_place_read(datum, &place, &part, reading));
    if (part.gaps & ~out->gaps & DWK_GAP_IMPLICIT_POINTER) {
        out->pointee = part.pointee;
        out->pointee_offset = part.pointee_offset;
    }
    out->gaps |= part.gaps;
    return DWK_OK;
}

/* For a datum of `bits` bits that is not made of whole bytes. */
static dwk_status read_shifted(const dwk_datum *datum, dwk_datum_place place, uint64_t bits,
                               size_t size, dwk_variable_bytes *out, dwki_reading *reading)
{
    bool big_endian = dwki_datum_encoding(datum)->big_endian;
    for (size_t i = 0; i < size; i++) {
        uint64_t from = (out->offset + i) * 8, width = bits - from < 8 ? bits - from : 8;
        dwk_datum_place at = dwki_place_moved(place, from);
        dwki_number number;
        dwk_status status = dwki_place_bits(datum, &at, width, big_endian, &number, reading);
        if (status == DWK_E_UNAVAILABLE) {
            out->gaps |= (uint32_t)reading->error.value;
            continue;
        }
        DWKI_TRY(status);
        ((uint8_t *)out->data)[i] = (uint8_t)(number.low << (big_endian ? 8 - width : 0));
        if (out->known)
            out->known[i] = 0xff;
    }
    return DWK_OK;
}

static dwk_status read_strided(const dwki_array_shape *shape, size_t size, dwk_variable_bytes *out,
                               dwki_reading *reading)
{
    uint64_t element_size = shape->element_bits / 8;
    if (shape->element_bits % 8 != 0)
        return dwki_die_fail(&shape->first.bare_, DWK_E_UNSUPPORTED,
                             "the elements are both packed and strided", &reading->error);
    for (size_t done = 0, part; done < size; done += part) {
        uint64_t index = (out->offset + done) / element_size;
        uint64_t within = (out->offset + done) % element_size, bits = within * 8;
        for (size_t i = 0; i < shape->rank; i++) {
            size_t axis = shape->is_by_column ? i : shape->rank - 1 - i;
            bits += index % shape->dimensions[axis].count * shape->strides[axis];
            index /= shape->dimensions[axis].count;
        }
        part = element_size - within < size - done ? (size_t)(element_size - within) : size - done;
        DWKI_TRY(read_part(&shape->first, dwki_place_moved(shape->first.place_, bits), done, part,
                           out, reading));
    }
    return DWK_OK;
}

static dwk_status read_datum(const dwk_datum *datum, dwk_variable_bytes *out, dwki_reading *reading)
{
    dwk_datum_place place;
    uint64_t total = UINT64_MAX / 8;
    DWKI_TRY(find_data(datum, &place, reading));
    dwk_status sized = dwki_datum_size(datum, &total, reading);
    if (sized < 0 && sized != DWK_E_UNAVAILABLE)
        return sized;
    uint64_t left = out->offset < total ? total - out->offset : 0;
    size_t size = out->size < left ? out->size : (size_t)left;
    out->gaps = size < out->size ? DWK_GAP_PAST_END : 0;
    if (datum->kind == DWK_DATUM_ARRAY) {
        dwki_array_shape shape;
        dwk_status status = dwki_datum_shape(datum, &shape, reading);
        if (status < 0 && (status != DWK_E_UNAVAILABLE || has_descriptor(&datum->bare_)))
            return status;
        if (status == DWK_OK && !shape.is_dense)
            return sized == DWK_OK ? read_strided(&shape, size, out, reading)
                                   : dwki_fail_gap(reading, DWK_GAP_OPTIMIZED_OUT);
    }
    if (place.bit_ != 0 || datum->bit_size_ % 8 != 0)
        return read_shifted(datum, place, datum->bit_size_ != 0 ? datum->bit_size_ : total * 8,
                            size, out, reading);
    out->has_address = dwki_is_in_memory(&place);
    out->address = out->has_address ? place.offset_ : 0;
    return size > 0
               ? read_part(datum, dwki_place_moved(place, out->offset * 8), 0, size, out, reading)
               : DWK_OK;
}

dwk_status dwk_datum_read(const dwk_datum *datum, dwk_variable_bytes *bytes, dwk_error *error)
{
    DWKI_TRY(dwki_variable_bytes_reset(bytes, error));
    dwki_reading reading;
    dwki_reading_begin(&reading, &datum->bare_);
    dwk_status status = read_datum(datum, bytes, &reading);
    if (status == DWK_E_UNAVAILABLE) {
        bytes->gaps = (uint32_t)reading.error.value;
        status = DWK_OK;
    }
    bytes->may_be_stale = datum->may_be_stale || reading.budget.may_be_stale;
    return dwki_reading_end(&reading, status, error);
}

dwk_status dwk_stack_variable_read(const dwk_stack_frame *frame, const dwk_die *variable,
                                   dwk_variable_bytes *bytes, dwk_error *error)
{
    dwki_memory_watch watch = dwki_die_watch(variable);
    dwk_die type;
    if (dwk_type_of(variable, &type, NULL) == DWK_OK &&
        dwk_type_peel(&type, &type, NULL, NULL) == DWK_OK && has_descriptor(&type)) {
        dwk_datum array;
        dwk_status status = dwk_datum_of_variable(frame, variable, &array, error);
        if (status != DWK_NOT_FOUND)
            return status == DWK_OK ? dwk_datum_read(&array, bytes, error) : status;
    }
    dwki_eval_budget budget = {0};
    dwki_eval_scope scope = dwki_frame_scope(frame, &budget);
    DWKI_TRY(dwki_variable_bytes_reset(bytes, error));
    return dwki_watch_end(watch, dwki_variable_read(&scope, variable, bytes, error), error);
}
