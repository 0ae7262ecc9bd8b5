/* Making a datum, and telling its kind. */
#include "query/values/datum.h"

enum {
    PROBED_BYTES = 256,
    MAX_TYPEDEFS = 16, /* that are searched for the name of a wide character */
};

static const struct gap_wording {
    uint32_t gap;
    const char *text, *what;
} gap_wordings[] = {
    {DWK_GAP_NOT_ALLOCATED, "<not allocated>", "the value is not allocated"},
    {DWK_GAP_NOT_ASSOCIATED, "<not associated>", "the pointer is not associated"},
    {DWK_GAP_NO_VARIANT, "<unknown variant>", "the discriminant selects no variant"},
    {DWK_GAP_IMPLICIT_POINTER, "<synthetic pointer>", "the pointer's target has no address"},
    {DWK_GAP_UNAVAILABLE, "<unavailable>", "the value's memory cannot be read"},
    {DWK_GAP_OPTIMIZED_OUT, "<optimized out>", "the value is optimised out"},
};

static const struct gap_wording *wording_of(uint32_t gaps)
{
    size_t i = 0;
    while (i + 1 < DWKI_COUNT(gap_wordings) && !(gaps & gap_wordings[i].gap))
        i++;
    return &gap_wordings[i];
}

const char *dwki_gap_text(uint32_t gaps)
{
    return wording_of(gaps)->text;
}

dwk_status dwki_fail_gap(dwki_reading *reading, uint32_t gaps)
{
    const struct gap_wording *wording = wording_of(gaps);
    reading->error =
        (dwk_error){.status = DWK_E_UNAVAILABLE, .what = wording->what, .value = wording->gap};
    return DWK_E_UNAVAILABLE;
}

/* Characters that compilers describe as integers, or as typedefs of those. */
static const struct named_character {
    const char *name;
    char prefix;
} named_characters[] = {{"wchar_t", 'L'},
                        {"char8_t", 0},
                        {"char16_t", 'u'},
                        {"char32_t", 'U'},
                        {"character(kind=4)", 0}};

static const struct named_character *find_named_character(dwk_die type)
{
    for (unsigned depth = 0; depth < MAX_TYPEDEFS; depth++) {
        const char *name = dwki_die_name_or_empty(&type);
        for (size_t i = 0; i < DWKI_COUNT(named_characters); i++)
            if (name[0] == named_characters[i].name[0] &&
                strcmp(name, named_characters[i].name) == 0)
                return &named_characters[i];
        if (type.tag == DWK_TAG_base_type || dwk_type_of(&type, &type, NULL) != DWK_OK)
            break;
    }
    return NULL;
}

char dwki_character_prefix(const dwk_datum *character)
{
    const struct named_character *wide =
        character->type.unit ? find_named_character(character->type) : NULL;
    if (!wide || !(dwki_datum_traits(character) & DWKI_LANGUAGE_WIDE_PREFIXES))
        return 0;
    return wide->prefix;
}

static dwk_datum_kind kind_of_scalar(const dwk_die *type, const dwki_scalar_type *scalar)
{
    if (scalar->base.tag == DWK_TAG_enumeration_type)
        return DWK_DATUM_ENUMERATION;
    bool fits_character = scalar->size == 1 || scalar->size == 2 || scalar->size == 4;
    switch (scalar->encoding) {
    case DWK_ATE_address: return DWK_DATUM_POINTER;
    case DWK_ATE_boolean: return DWK_DATUM_BOOLEAN;
    case DWK_ATE_float:
    case DWK_ATE_signed_fixed:
    case DWK_ATE_unsigned_fixed: return DWK_DATUM_REAL;
    case DWK_ATE_complex_float: return DWK_DATUM_COMPLEX;
    case DWK_ATE_signed:
    case DWK_ATE_unsigned:
        return fits_character && find_named_character(*type) ? DWK_DATUM_CHARACTER
                                                             : DWK_DATUM_INTEGER;
    case DWK_ATE_signed_char:
    case DWK_ATE_unsigned_char:
    case DWK_ATE_UTF:
    case DWK_ATE_UCS:
    case DWK_ATE_ASCII: return fits_character ? DWK_DATUM_CHARACTER : DWK_DATUM_INTEGER;
    default: return DWK_DATUM_UNKNOWN;
    }
}

bool dwki_is_character_type(const dwk_die *type)
{
    dwk_die bare;
    dwki_scalar_type scalar;
    return dwk_type_peel(type, &bare, NULL, NULL) == DWK_OK &&
           (bare.tag == DWK_TAG_base_type || bare.tag == DWK_TAG_subrange_type) &&
           dwki_scalar_type_read(&bare, &scalar, NULL) == DWK_OK &&
           kind_of_scalar(type, &scalar) == DWK_DATUM_CHARACTER;
}

static bool is_hidden_pointer(const dwk_datum *pointer)
{
    uint32_t traits = dwki_datum_traits(pointer);
    dwk_die target;
    if (traits & DWKI_LANGUAGE_HIDDEN_POINTERS)
        return dwk_type_of(&pointer->bare_, &target, NULL) == DWK_OK &&
               target.tag != DWK_TAG_subroutine_type;
    return traits & DWKI_LANGUAGE_NAMED_REFERENCES &&
           dwki_die_name_or_empty(&pointer->bare_)[0] == '&';
}

static dwk_status classify(dwk_datum *datum, dwki_reading *reading)
{
    dwki_scalar_type scalar;
    switch (datum->bare_.tag) {
    case DWK_TAG_structure_type:
    case DWK_TAG_class_type:
    case DWK_TAG_union_type:
        DWKI_TRY(dwki_type_complete(&datum->bare_, &datum->program_, &reading->error));
        datum->kind = DWK_DATUM_STRUCTURE;
        dwki_recognise_slice(datum);
        break;
    case DWK_TAG_array_type:
    case DWK_TAG_string_type:
        datum->kind = DWK_DATUM_ARRAY;
        datum->is_text = dwki_has_characters(&datum->bare_);
        break;
    case DWK_TAG_pointer_type:
        datum->kind = is_hidden_pointer(datum) ? DWK_DATUM_REFERENCE : DWK_DATUM_POINTER;
        break;
    case DWK_TAG_reference_type:
    case DWK_TAG_rvalue_reference_type: datum->kind = DWK_DATUM_REFERENCE; break;
    case DWK_TAG_ptr_to_member_type: datum->kind = DWK_DATUM_MEMBER_POINTER; break;
    case DWK_TAG_subroutine_type:
        /* Go's function values have a size, and point to a closure. */
        datum->kind = dwk_die_has_attr(&datum->bare_, DWK_AT_byte_size) ? DWK_DATUM_POINTER
                                                                        : DWK_DATUM_FUNCTION;
        break;
    default:
        DWKI_TRY(dwki_scalar_type_read(&datum->bare_, &scalar, &reading->error));
        datum->kind = kind_of_scalar(&datum->type, &scalar);
    }
    return DWK_OK;
}

/* Leaves `bare_` at the type under typedefs, qualifiers and DW_TAG_dynamic_type. */
static dwk_status peel(dwk_datum *datum, dwki_reading *reading)
{
    for (unsigned depth = 0; depth < DWKI_MAX_TYPE_DEPTH; depth++) {
        dwk_die inner;
        DWKI_TRY(dwk_type_peel(&datum->bare_, &inner, NULL, &reading->error));
        datum->bare_ = inner;
        if (inner.tag != DWK_TAG_dynamic_type)
            return DWK_OK;
        dwk_datum_place data;
        dwk_status status = dwki_datum_data(datum, &data, reading);
        if (status == DWK_E_UNAVAILABLE)
            data = (dwk_datum_place){.gaps_ = (uint32_t)reading->error.value};
        else
            DWKI_TRY(status);
        datum->place_ = data;
        DWKI_TRY(dwk_type_of(&inner, &inner, &reading->error));
        datum->bare_ = inner;
    }
    return dwki_too_deep(&datum->bare_, &reading->error);
}

dwk_status dwki_datum_make(const dwk_datum *from, const dwk_die *type, dwk_datum_place place,
                           dwk_datum *datum, dwki_reading *reading)
{
    *datum = (dwk_datum){.type = *type,
                         .may_be_stale = from->may_be_stale,
                         .program_ = from->program_,
                         .frame_ = from->frame_,
                         .bare_ = *type,
                         .place_ = place,
                         .record_.gaps_ = DWK_GAP_OPTIMIZED_OUT};
    dwk_status status = peel(datum, reading);
    if (status == DWK_OK)
        status = classify(datum, reading);
    return status < 0 ? status : DWK_OK;
}

static bool is_all_zero(const uint8_t *bytes, size_t size)
{
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* A variable that is all in memory becomes an address, and one that is all lost becomes a gap. Any
 * other is put together again for each read. */
static dwk_status locate(dwk_datum *datum, const dwk_die *variable, const dwk_die *type,
                         dwk_datum_place *place, dwki_reading *reading)
{
    uint8_t data[PROBED_BYTES], known[PROBED_BYTES];
    dwki_eval_scope scope = dwki_datum_scope(datum, reading);
    uint64_t size = PROBED_BYTES + 1;
    bool has_pieces = false;
    (void)dwk_type_size(type, &size, NULL);
    dwk_variable_bytes bytes = {data, size < sizeof data ? (size_t)size : sizeof data,
                                .known = known};
    DWKI_TRY(dwki_variable_bytes_reset(&bytes, &reading->error));
    DWKI_TRY(dwki_variable_probe(&scope, variable, &bytes, &has_pieces, &reading->error));
    if (bytes.has_address) {
        *place = (dwk_datum_place){.offset_ = bytes.address};
        datum->may_be_stale = bytes.may_be_stale;
        return DWK_OK;
    }
    bool has_bits = !is_all_zero(known, bytes.size);
    bool is_lost = !has_bits && bytes.gaps != 0 && !(bytes.gaps & DWK_GAP_IMPLICIT_POINTER) &&
                   size > 0 && (!has_pieces || size <= sizeof data);
    *place = (dwk_datum_place){.variable_ = *variable, .gaps_ = is_lost ? bytes.gaps : 0};
    if (bytes.gaps == 0 && size <= sizeof place->held_) {
        place->held_size_ = (uint8_t)size;
        memcpy(&place->held_, data, bytes.size);
    }
    datum->may_be_stale = has_bits && bytes.may_be_stale;
    return DWK_OK;
}

/* `datum` has only its program and frame. */
static dwk_status of_variable(const dwk_die *variable, dwk_datum *datum, dwki_reading *reading)
{
    dwk_die type;
    dwk_datum_place place;
    DWKI_TRY(dwk_type_of(variable, &type, &reading->error));
    if (dwki_die_flag(variable, DWK_AT_declaration) &&
        !dwk_die_has_attr(variable, DWK_AT_const_value) &&
        !dwk_die_has_attr(variable, DWK_AT_location))
        return DWK_NOT_FOUND;
    DWKI_TRY(locate(datum, variable, &type, &place, reading));
    if (reading->budget.lacked_frame)
        return DWK_NOT_FOUND;
    DWKI_TRY(dwki_datum_make(datum, &type, place, datum, reading));
    if (datum->kind == DWK_DATUM_POINTER &&
        dwki_datum_traits(datum) & DWKI_LANGUAGE_ESCAPED_VARIABLES &&
        dwki_die_name_or_empty(variable)[0] == '&')
        datum->kind = DWK_DATUM_REFERENCE;
    return DWK_OK;
}

dwk_status dwk_datum_of_variable(const dwk_stack_frame *frame, const dwk_die *variable,
                                 dwk_datum *datum, dwk_error *error)
{
    dwki_reading reading;
    dwki_reading_begin(&reading, variable);
    *datum = (dwk_datum){.program_ = dwk_unwinder_program(frame->unwinder_), .frame_ = frame};
    return dwki_reading_end(&reading, of_variable(variable, datum, &reading), error);
}

static dwk_status check_program(const dwk_program *program, dwk_error *error)
{
    return program->memory.read
               ? DWK_OK
               : dwki_fail(error, DWK_E_ARGUMENT, "a program needs a way to read memory");
}

dwk_status dwk_datum_of_global(const dwk_program *program, const dwk_die *variable,
                               dwk_datum *datum, dwk_error *error)
{
    DWKI_TRY(check_program(program, error));
    dwki_reading reading;
    dwki_reading_begin(&reading, variable);
    *datum = (dwk_datum){.program_ = *program};
    return dwki_reading_end(&reading, of_variable(variable, datum, &reading), error);
}

dwk_status dwk_datum_at(const dwk_program *program, const dwk_die *type, uint64_t address,
                        dwk_datum *datum, dwk_error *error)
{
    DWKI_TRY(check_program(program, error));
    dwki_reading reading;
    dwki_reading_begin(&reading, type);
    dwk_datum from = {.program_ = *program};
    dwk_datum_place place = {.offset_ = address};
    return dwki_reading_end(&reading, dwki_datum_make(&from, type, place, datum, &reading), error);
}

static dwk_status implicit_target(const dwk_datum *pointer, dwk_datum_place *place,
                                  dwki_reading *reading)
{
    uint8_t byte;
    dwk_variable_bytes bytes = {.data = &byte, .size = 1};
    DWKI_TRY(dwki_place_read(pointer, &pointer->place_, &bytes, reading));
    if (!bytes.pointee.unit || bytes.pointee_offset < 0)
        return dwki_fail_gap(reading, DWK_GAP_OPTIMIZED_OUT);
    if (pointer->frame_)
        DWKI_TRY(dwki_variable_instance(pointer->frame_, &bytes.pointee, &reading->error));
    *place = (dwk_datum_place){bytes.pointee, .offset_ = (uint64_t)bytes.pointee_offset};
    return DWK_OK;
}

dwk_status dwki_pointer_target(const dwk_datum *pointer, dwk_datum_place *place,
                               dwki_reading *reading)
{
    *place = (dwk_datum_place){0};
    dwk_status status = dwki_datum_word(pointer, &place->offset_, reading);
    return status == DWK_E_UNAVAILABLE && reading->error.value == DWK_GAP_IMPLICIT_POINTER
               ? implicit_target(pointer, place, reading)
               : status;
}

dwk_status dwki_datum_pointee(const dwk_datum *pointer, dwk_datum *pointee, dwki_reading *reading)
{
    dwk_die type;
    dwk_datum_place place;
    if ((pointer->kind != DWK_DATUM_POINTER && pointer->kind != DWK_DATUM_REFERENCE) ||
        pointer->bare_.tag == DWK_TAG_subroutine_type)
        return DWK_NOT_FOUND;
    DWKI_TRY(dwk_type_of(&pointer->bare_, &type, &reading->error));
    DWKI_TRY(dwki_pointer_target(pointer, &place, reading));
    if (dwki_is_in_memory(&place) && place.offset_ == 0)
        return DWK_NOT_FOUND;
    /* GNAT evaluates the bounds of such an array on the slice, and not on the array itself. */
    if (type.tag == DWK_TAG_array_type && strstr(dwki_die_name_or_empty(&type), "___XUA"))
        return dwki_die_fail(&type, DWK_E_UNSUPPORTED, "the array's bounds are in its slice",
                             &reading->error);
    uint64_t length = pointer->length_;
    DWKI_TRY(dwki_datum_make(pointer, &type, place, pointee, reading));
    /* A string of deferred length may be described as empty. */
    if (pointee->bare_.tag == DWK_TAG_string_type)
        pointee->length_ = length != 0 ? length : DWKI_LENGTH_IF_STATED;
    return dwk_type_peel(&type, &type, NULL, &reading->error);
}

dwk_status dwk_datum_pointee(const dwk_datum *datum, dwk_datum *pointee, dwk_error *error)
{
    dwki_reading reading;
    dwki_reading_begin(&reading, &datum->bare_);
    return dwki_reading_end(&reading, dwki_datum_pointee(datum, pointee, &reading), error);
}
