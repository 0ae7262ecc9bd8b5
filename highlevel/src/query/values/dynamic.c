/* Attributes whose values depend on the running program or on the object (DWARF 5, 2.19, 5.18). */
#include "query/values/datum.h"

enum {
    /* An object that is not in memory is given the last addresses, which no program uses. */
    STAND_IN_SIZE = 0x1000,
};

/* An evaluation on one datum. */
typedef struct object_scope {
    dwki_eval_scope scope;
    const dwk_datum *datum;
    dwki_reading *reading;
    uint64_t address;
    uint32_t gaps; /* met in reading an object that is not in memory */
} object_scope;

static bool read_with_stand_in(void *user, uint64_t address, void *buffer, size_t size)
{
    object_scope *object = user;
    const dwk_datum *datum = object->datum;
    if (address - object->address >= STAND_IN_SIZE)
        return datum->program_.memory.read(datum->program_.memory.user, address, buffer, size);
    dwk_datum_place place = dwki_place_moved(datum->place_, (address - object->address) * 8);
    dwk_variable_bytes bytes = {.data = buffer, .size = size};
    if (dwki_place_read(datum, &place, &bytes, object->reading) != DWK_OK)
        return false;
    object->gaps |= bytes.gaps;
    return bytes.gaps == 0;
}

static void begin_on(object_scope *object, const dwk_datum *datum, dwki_reading *reading)
{
    *object = (object_scope){dwki_datum_scope(datum, reading), datum, reading,
                             .address = datum->place_.offset_};
    object->scope.object = &object->address;
    reading->budget.memory_failed = false;
    if (dwki_is_in_memory(&datum->place_))
        return;
    object->address = dwki_address_mask(dwki_datum_encoding(datum)->address_size) - STAND_IN_SIZE;
    object->scope.program.memory = (dwk_memory){read_with_stand_in, object};
}

/* The place that an address computed from the object's stands for. */
static dwk_datum_place place_at(const object_scope *object, uint64_t address)
{
    const dwk_datum_place *own = &object->datum->place_;
    return !dwki_is_in_memory(own) && address - object->address < STAND_IN_SIZE
               ? dwki_place_moved(*own, (address - object->address) * 8)
               : (dwk_datum_place){.offset_ = address};
}

static uint64_t number_of(const dwk_value *value)
{
    bool is_signed =
        value->type.encoding == DWK_ATE_signed || value->type.encoding == DWK_ATE_signed_char;
    return dwki_extend(value->low, value->type.size * 8U, is_signed);
}

/* DW_AT_string_length gives the place of the length, which has a size of its own. */
static dwk_status read_string_length(const dwki_eval_scope *scope, const dwk_die *type,
                                     const dwk_attr *attr, uint64_t *length, dwk_error *error)
{
    const dwk_encoding *encoding = &dwk_unit_get_info(attr->unit)->encoding;
    dwki_frame_eval run;
    dwk_piece piece;
    uint8_t bytes[16];
    uint64_t size = encoding->address_size;
    if (dwk_die_unsigned(type, DWK_AT_string_length_byte_size, &size, NULL) != DWK_OK)
        (void)dwk_die_unsigned(type, DWK_AT_byte_size, &size, NULL);
    DWKI_TRY(dwki_frame_eval_begin(&run, scope, attr, false, error));
    DWKI_TRY(dwki_frame_eval_next(&run, &piece, error));
    size_t held = size > 0 && size <= 8 ? (size_t)size : 0;
    if (piece.kind == DWK_PIECE_VALUE) {
        *length = piece.value.low;
        return DWK_OK;
    }
    if (piece.kind == DWK_PIECE_REGISTER) {
        held = held > 0 ? dwki_frame_register(&run, piece.number, size, bytes) : 0;
    } else if (piece.kind != DWK_PIECE_MEMORY) {
        held = 0;
    } else if (!scope->program.memory.read(scope->program.memory.user, piece.number, bytes, held)) {
        scope->budget->memory_failed = true;
        held = 0;
    }
    if (held == 0 || held < size)
        return DWK_NOT_FOUND;
    dwk_reader reader = dwk_reader_begin((dwk_bytes){bytes, held}, encoding->big_endian);
    dwk_reader_skip(&reader, encoding->big_endian ? held - size : 0);
    *length = dwk_read_unsigned(&reader, (unsigned)size);
    return DWK_OK;
}

static dwk_status run_expression(const dwki_eval_scope *scope, const dwk_die *die,
                                 const dwk_attr *attr, const uint64_t *initial, uint64_t *number,
                                 dwk_error *error)
{
    if (attr->name == DWK_AT_string_length)
        return read_string_length(scope, die, attr, number, error);
    dwk_value value;
    DWKI_TRY(dwki_frame_value(scope, attr, initial, &value, error));
    *number = number_of(&value);
    return DWK_OK;
}

/* Most need only the object, so the frame that the DIE belongs to is looked for only on need. */
static dwk_status evaluate_expression(const dwki_eval_scope *scope, const dwk_die *die,
                                      const dwk_attr *attr, const uint64_t *initial,
                                      uint64_t *number, dwk_error *error)
{
    dwki_eval_scope own = *scope;
    own.frame = NULL;
    scope->budget->lacked_frame = false;
    dwk_status status = run_expression(&own, die, attr, initial, number, error);
    if (status != DWK_NOT_FOUND || !scope->budget->lacked_frame || !scope->frame)
        return status;
    dwk_stack_frame outer;
    scope->budget->lacked_frame = false;
    own.frame = dwki_frame_of(scope, die, &outer);
    return own.frame ? run_expression(&own, die, attr, initial, number, error) : DWK_NOT_FOUND;
}

/* An Ada discriminant, which is a member of the record that the bounds are in. */
static dwk_status read_discriminant(const object_scope *object, const dwk_die *die,
                                    uint64_t *number)
{
    dwki_reading *reading = object->reading;
    dwk_datum record = *object->datum, value;
    dwk_member member;
    dwk_die owner;
    if (record.kind == DWK_DATUM_UNKNOWN || !dwki_eval_may_start(&reading->budget))
        return DWK_NOT_FOUND;
    if (dwk_die_parent(die, &owner, NULL) != DWK_OK || !dwki_is_same_die(&owner, &record.bare_))
        record.place_ = record.record_;
    DWKI_TRY(dwki_member_read(die, &member, &reading->error));
    reading->budget.depth++;
    dwk_status status = dwki_datum_member(&record, &member, &value, reading);
    if (status == DWK_OK)
        status = dwki_datum_word(&value, number, reading);
    reading->budget.depth--;
    return status;
}

/* `object` is NULL where there is only a scope. */
static dwk_status evaluate(const dwki_eval_scope *scope, const object_scope *object,
                           const dwk_die *die, const dwk_attr *attr, const uint64_t *initial,
                           uint64_t *number, dwk_error *error)
{
    dwk_attr_kind kind = dwk_attr_kind_of(attr);
    if (kind == DWK_ATTR_CONSTANT || kind == DWK_ATTR_FLAG) {
        *number = attr->raw;
        return DWK_OK;
    }
    if (kind != DWK_ATTR_REFERENCE)
        return evaluate_expression(scope, die, attr, initial, number, error);
    dwk_die target;
    dwk_attr procedure;
    DWKI_TRY(dwk_attr_reference(attr, &target, error));
    if (target.tag == DWK_TAG_member)
        return object ? read_discriminant(object, &target, number) : DWK_NOT_FOUND;
    if (target.tag != DWK_TAG_dwarf_procedure)
        return dwki_variable_number(scope, &target, number, error);
    DWKI_TRY(dwk_die_attr(&target, DWK_AT_location, &procedure, error));
    return evaluate_expression(scope, &target, &procedure, initial, number, error);
}

/* An expression has no sign, and GNAT loads a negative bound with zeros above it. */
static uint64_t with_sign(const dwk_die *die, const dwk_attr *attr, uint64_t number)
{
    bool is_stride = attr->name == DWK_AT_byte_stride || attr->name == DWK_AT_bit_stride;
    bool is_bound = attr->name == DWK_AT_lower_bound || attr->name == DWK_AT_upper_bound;
    dwk_attr_kind kind = dwk_attr_kind_of(attr);
    if (!(is_stride || is_bound) || kind == DWK_ATTR_CONSTANT || kind == DWK_ATTR_REFERENCE)
        return number;
    uint64_t size = dwk_unit_get_info(die->unit)->encoding.address_size;
    dwk_die type;
    dwki_scalar_type index;
    if (is_bound && dwk_type_of(die, &type, NULL) == DWK_OK &&
        dwki_scalar_type_read(&type, &index, NULL) == DWK_OK) {
        if (index.encoding != DWK_ATE_signed)
            return number;
        size = index.size < size ? index.size : size;
    }
    return dwki_extend(number, (unsigned)size * 8, true);
}

dwk_status dwki_attr_number(const dwki_eval_scope *scope, const dwk_die *die, const dwk_attr *attr,
                            uint64_t *number, dwk_error *error)
{
    DWKI_TRY(evaluate(scope, NULL, die, attr, NULL, number, error));
    *number = with_sign(die, attr, *number);
    return DWK_OK;
}

/* Unlike `evaluate`, this says why a value cannot be told. */
static dwk_status evaluate_on(object_scope *object, const dwk_die *die, const dwk_attr *attr,
                              const uint64_t *initial, uint64_t *number)
{
    dwki_reading *reading = object->reading;
    dwk_status status =
        evaluate(&object->scope, object, die, attr, initial, number, &reading->error);
    if (status > 0)
        return dwki_fail_gap(reading,
                             object->gaps ? object->gaps : dwki_eval_gap(&reading->budget));
    if (status == DWK_OK)
        *number = with_sign(die, attr, *number);
    return status;
}

static dwk_status resolve_on_datum(const void *user, const dwk_die *die, const dwk_attr *attr,
                                   uint64_t *number, dwk_error *error)
{
    const dwki_datum_bounds *resolver = user;
    object_scope object;
    (void)error; /* it is the reading's */
    begin_on(&object, resolver->datum, resolver->reading);
    return evaluate_on(&object, die, attr, resolver->initial, number);
}

void dwki_datum_bounds_begin(dwki_datum_bounds *resolver, const dwk_datum *datum,
                             dwki_reading *reading)
{
    *resolver =
        (dwki_datum_bounds){{resolve_on_datum, resolver, &datum->program_}, datum, NULL, reading};
}

/* The same for an attribute that may be absent, which is DWK_NOT_FOUND. */
static dwk_status evaluate_named(object_scope *object, const dwk_die *die, uint32_t name,
                                 const uint64_t *initial, uint64_t *number)
{
    dwk_attr attr;
    DWKI_TRY(dwk_die_attr(die, name, &attr, &object->reading->error));
    return evaluate_on(object, die, &attr, initial, number);
}

dwk_status dwki_datum_data(const dwk_datum *datum, dwk_datum_place *place, dwki_reading *reading)
{
    static const struct {
        uint32_t attribute, gap;
    } conditions[] = {{DWK_AT_allocated, DWK_GAP_NOT_ALLOCATED},
                      {DWK_AT_associated, DWK_GAP_NOT_ASSOCIATED}};
    object_scope object;
    uint64_t number;
    begin_on(&object, datum, reading);
    for (size_t i = 0; i < DWKI_COUNT(conditions); i++) {
        dwk_status status =
            evaluate_named(&object, &datum->bare_, conditions[i].attribute, NULL, &number);
        if (status < 0)
            return status;
        if (status == DWK_OK && number == 0)
            return dwki_fail_gap(reading, conditions[i].gap);
    }
    dwk_status status = evaluate_named(&object, &datum->bare_, DWK_AT_data_location, NULL, &number);
    *place = status == DWK_OK ? place_at(&object, number) : datum->place_;
    return status < 0 ? status : DWK_OK;
}

dwk_status dwki_dynamic_member_place(const dwk_datum *whole, const dwk_member *member,
                                     dwk_datum_place *place, dwki_reading *reading)
{
    object_scope object;
    dwk_attr attr;
    uint64_t number = 0;
    begin_on(&object, whole, reading);
    bool is_in_bits = dwk_die_has_attr(&member->die, DWK_AT_data_bit_offset);
    DWKI_TRY(dwk_die_attr(&member->die,
                          is_in_bits ? DWK_AT_data_bit_offset : DWK_AT_data_member_location, &attr,
                          &reading->error));
    bool is_address = !is_in_bits && dwk_attr_kind_of(&attr) != DWK_ATTR_REFERENCE;
    DWKI_TRY(
        evaluate_on(&object, &member->die, &attr, is_address ? &object.address : NULL, &number));
    /* Beside an address, DW_AT_bit_offset may place a bit-field. */
    *place = is_address ? dwki_place_moved(place_at(&object, number), member->bit_offset)
                        : dwki_place_moved(whole->place_, is_in_bits ? number : number * 8);
    return DWK_OK;
}
