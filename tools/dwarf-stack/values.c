#include "values.h"

#include "common/tool.h"
#include "scalars.h"

#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/type_name.h>

#include <inttypes.h>
#include <string.h>

enum {
    MAX_ELEMENTS = 200, /* of one array or string */
    MAX_PARTS = 2000,   /* of one variable */
    MAX_DEPTH = 20,
    MAX_DIMENSIONS = 16,
    MAX_SCALAR_BITS = 128,
};

typedef struct printer {
    const dwk_stack_frame *frame;
    const dwk_target *target;
    const dwk_unwinder *unwinder;
    dwk_memory memory;
    tool_warnings *warnings;
    unsigned parts_left;
    unsigned depth;
    bool in_reference;
    bool may_be_stale;
    dwk_error error;
} printer;

/* Where a value is: in a variable, or with no variable, in memory. */
typedef struct place {
    const dwk_die *variable;
    uint64_t offset;     /* in bytes, or the address */
    unsigned bit_offset; /* below 8 */
    uint64_t bit_size;   /* of a bit-field, or 0 */
} place;

static void print_value(printer *out, place at, const dwk_die *type);

static place moved(place at, uint64_t bytes)
{
    at.offset += bytes;
    return at;
}

static dwk_status read_bytes(printer *out, place at, dwk_variable_bytes *bytes)
{
    bytes->offset = at.offset;
    if (at.variable) {
        dwk_status status = dwk_stack_variable_read(out->frame, at.variable, bytes, &out->error);
        out->may_be_stale |= bytes->may_be_stale && bytes->gaps == 0;
        return status;
    }
    bool was_read = out->memory.read(out->memory.user, at.offset, bytes->data, bytes->size);
    bytes->gaps = was_read ? 0 : DWK_GAP_UNAVAILABLE;
    if (bytes->known)
        memset(bytes->known, was_read ? 0xff : 0, bytes->size);
    return DWK_OK;
}

/* DWK_END if the scalar has a gap, which is then printed in its stead. */
static dwk_status read_scalar(printer *out, place at, uint64_t width, scalar *value)
{
    if (width > MAX_SCALAR_BITS)
        return DWK_NOT_FOUND;
    uint8_t data[MAX_SCALAR_BITS / 8 + 1], known[sizeof data];
    dwk_variable_bytes bytes = {
        .data = data, .size = (at.bit_offset + (size_t)width + 7) / 8, .known = known};
    dwk_status status = read_bytes(out, at, &bytes);
    if (status != DWK_OK)
        return status;
    bool big_endian = out->target->big_endian;
    *value = scalar_from_bits(data, at.bit_offset, (unsigned)width, big_endian);
    for (size_t i = 0; i < bytes.size; i++)
        known[i] = (uint8_t)~known[i];
    scalar unknown = scalar_from_bits(known, at.bit_offset, (unsigned)width, big_endian);
    if (unknown.low == 0 && unknown.high == 0)
        return DWK_OK;
    fputs(bytes.gaps & DWK_GAP_IMPLICIT_POINTER ? "<synthetic pointer>"
          : bytes.gaps & DWK_GAP_UNAVAILABLE    ? "<unavailable>"
                                                : "<optimized out>",
          stdout);
    return DWK_END;
}

static void print_quoted(const uint8_t *text, size_t size, bool is_cut)
{
    putchar('"');
    for (size_t i = 0; i < size; i++)
        print_escaped(text[i], '"');
    fputs(is_cut ? "\"..." : "\"", stdout);
}

static bool is_character(const dwk_die *type)
{
    uint32_t encoding;
    uint64_t size;
    return dwk_type_encoding(type, &encoding, NULL) == DWK_OK &&
           (encoding == DWK_ATE_signed_char || encoding == DWK_ATE_unsigned_char) &&
           dwk_type_size(type, &size, NULL) == DWK_OK && size == 1;
}

static void print_string_at(const printer *out, uint64_t address)
{
    uint8_t text[MAX_ELEMENTS + 1];
    size_t size = 0;
    bool is_readable;
    while ((is_readable = out->memory.read(out->memory.user, address + size, &text[size], 1)) &&
           text[size] != 0 && size < MAX_ELEMENTS)
        size++;
    putchar(' ');
    if (is_readable || size > 0)
        print_quoted(text, size, is_readable && text[size] != 0);
    if (!is_readable)
        fputs("<unavailable>", stdout);
}

static void print_symbol_at(const printer *out, uint64_t address)
{
    const dwk_module *module = dwk_unwinder_module_at(out->unwinder, address);
    dwk_symbol_match symbol;
    if (!module || !module->context ||
        dwk_context_symbol_at(module->context, address - module->bias, &symbol, NULL) != DWK_OK ||
        symbol.address != address - module->bias)
        return;
    fputs(" <", stdout);
    tool_print_symbol(symbol.name, true);
    putchar('>');
}

static void print_address(printer *out, uint64_t address, const dwk_die *type)
{
    bool is_reference =
        type->tag == DWK_TAG_reference_type || type->tag == DWK_TAG_rvalue_reference_type;
    dwk_die pointee;
    printf("%s0x%" PRIx64, is_reference ? "@" : "", address);
    if (address == 0 || dwk_type_of(type, &pointee, NULL) != DWK_OK)
        return;
    if (is_reference && !out->in_reference) {
        fputs(": ", stdout);
        out->in_reference = true;
        print_value(out, (place){.offset = address}, &pointee);
        out->in_reference = false;
    } else if (!is_reference && is_character(&pointee)) {
        print_string_at(out, address);
    } else if (dwk_type_peel(&pointee, &pointee, NULL, NULL) == DWK_OK &&
               pointee.tag == DWK_TAG_subroutine_type) {
        print_symbol_at(out, address);
    }
}

static uint64_t low_bits(uint64_t number, unsigned width)
{
    return width >= 64 ? number : number & (((uint64_t)1 << width) - 1);
}

static void print_flags(dwk_type_iter iter, uint64_t bits)
{
    dwk_enumerator flag;
    const char *separator = "(";
    while (dwk_enumerator_next(&iter, &flag, NULL) == DWK_OK) {
        if ((bits & flag.value) == 0)
            continue;
        fputs(separator, stdout);
        dwk_text_print(flag.name, tool_sink(stdout));
        separator = " | ";
        bits &= ~flag.value;
    }
    if (bits != 0)
        printf("%sunknown: 0x%" PRIx64, separator, bits);
    putchar(')');
}

static dwk_status print_enumeration(printer *out, scalar value, bool is_signed, const dwk_die *type)
{
    dwk_type_iter first, iter;
    dwk_enumerator enumerator;
    dwk_status status = dwk_type_parts(type, &first, &out->error);
    bool are_flags = false, are_single_bits = true;
    iter = first;
    uint64_t number = value.low;
    if (is_signed && value.width < 64 && number >> (value.width - 1))
        number |= UINT64_MAX << value.width;
    uint32_t name_flags = dwk_die_has_attr(type, DWK_AT_enum_class) ? DWK_PRINT_QUALIFIED : 0;
    uint64_t size = 8;
    (void)dwk_type_size(type, &size, NULL);
    while (status == DWK_OK &&
           (status = dwk_enumerator_next(&iter, &enumerator, &out->error)) == DWK_OK) {
        if (low_bits(enumerator.value ^ number, size < 8 ? (unsigned)size * 8 : 64) == 0)
            return dwk_die_name_print(&enumerator.die, name_flags, tool_sink(stdout), &out->error);
        are_single_bits = are_single_bits && (enumerator.value & (enumerator.value - 1)) == 0;
        are_flags = are_single_bits;
    }
    if (status >= 0 && are_flags && value.low != 0)
        print_flags(first, value.low);
    else if (status >= 0)
        print_integer(value, is_signed);
    return status < 0 ? status : DWK_OK;
}

static dwk_status print_real(printer *out, place at, uint64_t size, const dwk_die *type)
{
    const char *name = NULL;
    (void)dwk_die_name(type, &name, NULL);
    const float_format *format =
        float_format_of(size, name, dwk_arch_abi(out->target->arch)->long_double_is_x87);
    scalar value;
    dwk_status status = format ? read_scalar(out, at, float_width(format), &value) : DWK_NOT_FOUND;
    if (status == DWK_OK)
        print_float(value, format);
    return status == DWK_END ? DWK_OK : status;
}

static dwk_status print_complex(printer *out, place at, uint64_t size, const dwk_die *type)
{
    dwk_status status = print_real(out, at, size / 2, type);
    if (status != DWK_OK)
        return status;
    fputs(" + ", stdout);
    status = print_real(out, moved(at, size / 2), size / 2, type);
    putchar('i');
    return status;
}

static dwk_status print_scalar(printer *out, place at, const dwk_die *type)
{
    uint64_t size;
    uint32_t encoding = DWK_ATE_unsigned;
    dwk_status status = dwk_type_size(type, &size, &out->error);
    if (status == DWK_OK && type->tag != DWK_TAG_ptr_to_member_type)
        status = dwk_type_encoding(type, &encoding, &out->error);
    if (status != DWK_OK || size == 0 || size > MAX_SCALAR_BITS)
        return status < 0 ? status : DWK_NOT_FOUND;
    if (encoding == DWK_ATE_float)
        return print_real(out, at, size, type);
    if (encoding == DWK_ATE_complex_float)
        return print_complex(out, at, size, type);

    scalar value;
    status = read_scalar(out, at, at.bit_size > 0 ? at.bit_size : size * 8, &value);
    if (status != DWK_OK)
        return status == DWK_END ? DWK_OK : status;
    bool is_signed = encoding == DWK_ATE_signed || encoding == DWK_ATE_signed_char;
    if (type->tag == DWK_TAG_enumeration_type)
        return print_enumeration(out, value, is_signed, type);
    switch (encoding) {
    case DWK_ATE_address: print_address(out, value.low, type); return DWK_OK;
    case DWK_ATE_boolean:
        if (value.low <= 1 && value.high == 0)
            fputs(value.low ? "true" : "false", stdout);
        else
            print_integer(value, false);
        return DWK_OK;
    case DWK_ATE_signed:
    case DWK_ATE_unsigned:
    case DWK_ATE_signed_char:
    case DWK_ATE_unsigned_char:
    case DWK_ATE_UTF: print_integer(value, is_signed); break;
    default: return DWK_NOT_FOUND;
    }
    if (is_character(type)) {
        fputs(" '", stdout);
        print_escaped((uint8_t)value.low, '\'');
        putchar('\'');
    }
    return DWK_OK;
}

static dwk_status print_dynamic_member(printer *out, place object, const dwk_member *member)
{
    dwk_variable_bytes whole = {.has_address = !object.variable};
    dwk_status status =
        object.variable ? dwk_stack_variable_read(out->frame, object.variable, &whole, &out->error)
                        : DWK_OK;
    place at = {0};
    if (status == DWK_OK)
        status = whole.has_address
                     ? dwk_stack_member_address(out->frame, member, whole.address + object.offset,
                                                &at.offset, &out->error)
                     : DWK_NOT_FOUND;
    if (status == DWK_OK)
        print_value(out, at, &member->type);
    else if (status > 0)
        fputs("<unavailable>", stdout);
    return status < 0 ? status : DWK_OK;
}

static dwk_status print_member(printer *out, place object, const dwk_member *member)
{
    if (member->flags & DWK_MEMBER_BASE_CLASS) {
        putchar('<');
        (void)dwk_type_name_print(&member->type, tool_sink(stdout), NULL);
        fputs("> = ", stdout);
    } else if (member->name) {
        dwk_text_print(member->name, tool_sink(stdout));
        fputs(" = ", stdout);
    }
    if (member->flags & DWK_MEMBER_DYNAMIC)
        return print_dynamic_member(out, object, member);
    place at = moved(object, member->bit_offset / 8);
    at.bit_offset = member->bit_offset % 8;
    at.bit_size = member->bit_size;
    print_value(out, at, &member->type);
    return DWK_OK;
}

static dwk_status print_structure(printer *out, place at, const dwk_die *type)
{
    dwk_type_iter iter;
    dwk_member member;
    dwk_status status = dwk_type_parts(type, &iter, &out->error);
    if (status != DWK_OK)
        return status;
    putchar('{');
    for (size_t i = 0; (status = dwk_member_next(&iter, &member, &out->error)) == DWK_OK; i++) {
        if (out->parts_left == 0) {
            fputs("...", stdout);
            break;
        }
        fputs(i > 0 ? ", " : "", stdout);
        status = print_member(out, at, &member);
        if (status < 0)
            break;
    }
    putchar('}');
    return status < 0 ? status : DWK_OK;
}

/* An array as nested lists, the outermost first. */
typedef struct shape {
    dwk_die element;
    size_t rank;
    uint64_t counts[MAX_DIMENSIONS];
    uint64_t strides[MAX_DIMENSIONS];
} shape;

/* False, with nothing printed, if some of the characters have no value. */
static bool print_characters(printer *out, place at, uint64_t count)
{
    uint8_t text[MAX_ELEMENTS];
    dwk_variable_bytes bytes = {.data = text,
                                .size = count < MAX_ELEMENTS ? (size_t)count : MAX_ELEMENTS};
    if (read_bytes(out, at, &bytes) != DWK_OK || bytes.gaps != 0)
        return false;
    while (count <= MAX_ELEMENTS && bytes.size > 0 && text[bytes.size - 1] == 0)
        bytes.size--;
    print_quoted(text, bytes.size, count > MAX_ELEMENTS);
    return true;
}

static void print_elements(printer *out, place at, const shape *array, size_t level)
{
    uint64_t count = array->counts[level];
    bool is_last = level + 1 == array->rank;
    out->parts_left -= out->parts_left > 0;
    if (is_last && is_character(&array->element) && print_characters(out, at, count))
        return;
    putchar('{');
    uint64_t i = 0;
    for (; i < count && i < MAX_ELEMENTS && out->parts_left > 0; i++) {
        place item = moved(at, i * array->strides[level]);
        fputs(i > 0 ? ", " : "", stdout);
        if (is_last)
            print_value(out, item, &array->element);
        else
            print_elements(out, item, array, level + 1);
    }
    fputs(i < count ? "...}" : "}", stdout);
}

static dwk_status read_shape(printer *out, const dwk_die *type, shape *array)
{
    dwk_type_iter iter;
    dwk_dimension dimension;
    uint64_t stride = 0;
    dwk_status status = dwk_type_of(type, &array->element, &out->error);
    if (status == DWK_OK)
        status = dwk_stack_type_size(out->frame, &array->element, &stride, &out->error);
    if (status == DWK_OK)
        status = dwk_type_parts(type, &iter, &out->error);
    while (status == DWK_OK && (status = dwk_stack_dimension_next(out->frame, &iter, &dimension,
                                                                  &out->error)) == DWK_OK) {
        if (!dimension.is_known || array->rank == MAX_DIMENSIONS)
            return DWK_NOT_FOUND;
        array->counts[array->rank++] = dimension.count;
    }
    if (status != DWK_END || array->rank == 0)
        return status < 0 ? status : DWK_NOT_FOUND;

    /* Fortran's first index varies fastest, so its last one is the outermost list. */
    uint64_t ordering;
    bool is_by_column = dwk_die_unsigned(type, DWK_AT_ordering, &ordering, NULL) == DWK_OK &&
                        ordering == DWK_ORD_col_major;
    for (size_t i = 0; is_by_column && i < array->rank / 2; i++) {
        uint64_t count = array->counts[i];
        array->counts[i] = array->counts[array->rank - 1 - i];
        array->counts[array->rank - 1 - i] = count;
    }
    for (size_t i = array->rank; i-- > 0; stride *= array->counts[i])
        array->strides[i] = stride;
    return DWK_OK;
}

static dwk_status print_array(printer *out, place at, const dwk_die *type)
{
    /* The elements of these are not where the variable is, or not evenly packed. */
    if (dwk_die_has_attr(type, DWK_AT_data_location) || dwk_die_has_attr(type, DWK_AT_bit_stride) ||
        dwk_die_has_attr(type, DWK_AT_byte_stride))
        return DWK_NOT_FOUND;
    shape array = {0};
    dwk_status status = read_shape(out, type, &array);
    if (status == DWK_OK)
        print_elements(out, at, &array, 0);
    else if (status > 0)
        fputs("<unknown length>", stdout);
    return status < 0 ? status : DWK_OK;
}

static dwk_status print_peeled(printer *out, place at, const dwk_die *type)
{
    switch (type->tag) {
    case DWK_TAG_structure_type:
    case DWK_TAG_class_type:
    case DWK_TAG_union_type: return print_structure(out, at, type);
    case DWK_TAG_array_type: return print_array(out, at, type);
    default: return print_scalar(out, at, type);
    }
}

static void print_outcome(printer *out, dwk_status status)
{
    if (status != DWK_OK)
        fputs(status < 0 ? "<error>" : "<unknown type>", stdout);
    if (status < 0)
        tool_warn_once(out->warnings, &out->error);
}

static void print_value(printer *out, place at, const dwk_die *type)
{
    out->parts_left -= out->parts_left > 0;
    if (out->depth == MAX_DEPTH) {
        fputs("...", stdout);
        return;
    }
    dwk_die peeled;
    out->depth++;
    dwk_status status = dwk_type_peel(type, &peeled, NULL, &out->error);
    print_outcome(out, status == DWK_OK ? print_peeled(out, at, &peeled) : status);
    out->depth--;
}

static bool is_all_optimized_out(printer *out, const dwk_die *variable, const dwk_die *type)
{
    uint8_t data[4096], known[sizeof data];
    uint64_t size = 1;
    (void)dwk_stack_type_size(out->frame, type, &size, NULL);
    dwk_variable_bytes bytes = {
        .data = data, .size = size < sizeof data ? (size_t)size : sizeof data, .known = known};
    if (dwk_stack_variable_read(out->frame, variable, &bytes, NULL) != DWK_OK ||
        bytes.gaps != DWK_GAP_OPTIMIZED_OUT)
        return false;
    for (size_t i = 0; i < bytes.size; i++)
        if (known[i] != 0)
            return false;
    return true;
}

void print_variable(const dwk_unwinder *unwinder, const dwk_stack_frame *frame,
                    const dwk_die *variable, tool_warnings *warnings)
{
    printer out = {.frame = frame,
                   .target = dwk_unwinder_target(unwinder),
                   .unwinder = unwinder,
                   .memory = dwk_unwinder_memory(unwinder),
                   .warnings = warnings,
                   .parts_left = MAX_PARTS};
    dwk_die type;
    dwk_status status = dwk_type_of(variable, &type, &out.error);
    if (status != DWK_OK)
        print_outcome(&out, status);
    else if (is_all_optimized_out(&out, variable, &type))
        fputs("<optimized out>", stdout);
    else
        print_value(&out, (place){.variable = variable}, &type);
    if (out.may_be_stale)
        fputs(" [may be stale]", stdout);
}
