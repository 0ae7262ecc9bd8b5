/* Numbers, enumerations and pointers as text. */
#include "query/types/data_model.h"
#include "query/values/printer.h"

#include <dwarf/highlevel/type_name.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_BASE_CLASSES = 64, /* that are searched for the member that a pointer names */
};

static void print_integer(dwki_text *text, dwki_number number)
{
    if (number.is_negative) {
        dwki_put_char(text, '-');
        number.high = ~number.high + (number.low == 0);
        number.low = 0 - number.low;
    }
    if (number.high == 0) {
        dwki_put_unsigned(text, number.low);
        return;
    }
    /* Long division by a billion, 32 bits at a time. */
    uint64_t parts[] = {number.high >> 32, (uint32_t)number.high, number.low >> 32,
                        (uint32_t)number.low};
    uint64_t rest = 0;
    for (size_t i = 0; i < DWKI_COUNT(parts); i++) {
        uint64_t part = rest << 32 | parts[i];
        parts[i] = part / 1000000000;
        rest = part % 1000000000;
    }
    print_integer(text, (dwki_number){parts[2] << 32 | parts[3], parts[0] << 32 | parts[1], false});
    dwki_put_unsigned_padded(text, rest, 9, '0');
}

static dwk_status print_real(dwki_value_printer *out, const dwk_datum *datum, unsigned part)
{
    dwki_real real;
    char digits[64];
    DWKI_TRY(dwki_datum_real(datum, part, &real, &out->reading));
    (void)snprintf(digits, sizeof digits, "%.*Lg", real.digits, real.value);
    /* Whatever the locale writes for the point becomes one. */
    size_t before = strspn(digits, "+-0123456789aefin");
    dwki_put_chars(&out->text, digits, before);
    if (digits[before] != '\0') {
        dwki_put_char(&out->text, '.');
        dwki_put(&out->text, digits + before + strcspn(digits + before, "0123456789"));
    }
    return DWK_OK;
}

static dwk_status print_complex(dwki_value_printer *out, const dwk_datum *datum)
{
    dwk_status status = print_real(out, datum, 0);
    if (status != DWK_OK && status != DWK_E_UNAVAILABLE)
        return status;
    dwki_print_outcome(out, status);
    DWKI_PUT(&out->text, " + ");
    dwki_print_outcome(out, print_real(out, datum, 1));
    dwki_put_char(&out->text, 'i');
    return DWK_OK;
}

/* Enumerations */

static void print_flags(dwki_text *text, dwk_type_iter iter, uint64_t bits)
{
    dwk_enumerator flag;
    const char *separator = "(";
    while (dwk_enumerator_next(&iter, &flag, NULL) == DWK_OK) {
        if ((bits & flag.value) == 0)
            continue;
        dwki_put(text, separator);
        dwki_put_untrusted(text, flag.name);
        separator = " | ";
        bits &= ~flag.value;
    }
    if (bits != 0) {
        dwki_put(text, separator);
        DWKI_PUT(text, "unknown: ");
        dwki_put_hex(text, bits, 0);
    }
    dwki_put_char(text, ')');
}

/* GNAT puts the package first, and writes the literals 'a' and 'A' as `Qa` and `QU41`. */
static void print_flat_enumerator(dwki_value_printer *out, const char *name)
{
    static const dwki_text_style bytes = {.size = 1};
    for (const char *dot; (dot = strstr(name, "__")) != NULL && dot[2] != '\0';)
        name = dot + 2;
    if (name[0] == 'Q' && strlen(name) == 2)
        dwki_print_character(out, &bytes, (uint8_t)name[1]);
    else if (strncmp(name, "QU", 2) == 0 && strlen(name) == 4)
        dwki_print_character(out, &bytes, (uint8_t)strtoul(name + 2, NULL, 16));
    else
        dwki_put_untrusted(&out->text, name);
}

static dwk_status print_enumerator(dwki_value_printer *out, const dwk_die *type,
                                   const dwk_enumerator *enumerator)
{
    if (dwki_die_flag(type, DWK_AT_enum_class))
        return dwk_die_name_print(&enumerator->die, DWK_PRINT_QUALIFIED, dwki_text_sink(&out->text),
                                  &out->reading.error);
    if (dwki_unit_language(type->unit).traits & DWKI_LANGUAGE_FLAT_NAMES)
        print_flat_enumerator(out, enumerator->name);
    else
        dwki_put_untrusted(&out->text, enumerator->name);
    return DWK_OK;
}

static dwk_status print_enumeration(dwki_value_printer *out, const dwki_scalar_type *scalar,
                                    dwki_number number)
{
    dwk_type_iter first, iter;
    dwk_enumerator enumerator;
    dwk_status status = dwk_type_parts(&scalar->base, &first, &out->reading.error);
    bool are_flags = false, are_single_bits = true;
    unsigned width = scalar->size < 8 && scalar->bias == 0 ? (unsigned)scalar->size * 8 : 64;
    for (iter = first;
         status == DWK_OK &&
         (status = dwk_enumerator_next(&iter, &enumerator, &out->reading.error)) == DWK_OK;) {
        if (dwki_extend(enumerator.value ^ number.low, width, false) == 0)
            return print_enumerator(out, &scalar->base, &enumerator);
        are_single_bits = are_single_bits && (enumerator.value & (enumerator.value - 1)) == 0;
        are_flags = are_single_bits;
    }
    if (status >= 0 && are_flags && number.low != 0)
        print_flags(&out->text, first, dwki_extend(number.low, width, false));
    else if (status >= 0)
        print_integer(&out->text, number);
    return status < 0 ? status : DWK_OK;
}

/* Pointers */

static void print_code_address(dwki_value_printer *out, const dwk_program *program,
                               uint64_t address)
{
    dwki_put_hex(&out->text, address, 0);
    for (size_t i = 0; i < program->module_count && address != 0; i++) {
        const dwk_module *module = &program->modules[i];
        const dwk_range *range = &module->range;
        dwk_symbol_match symbol;
        uint64_t in_file = address - module->bias;
        if (!module->context ||
            (range->begin < range->end && (address < range->begin || address >= range->end)) ||
            dwk_context_symbol_at(module->context, in_file, &symbol, NULL) != DWK_OK ||
            (symbol.address != in_file &&
             !(symbol.address + 1 == in_file &&
               dwki_data_model_of(module->context)->has_odd_code_addresses)))
            continue;
        DWKI_PUT(&out->text, " <");
        if (out->options.print_symbol)
            out->options.print_symbol(out->options.user, symbol.name, dwki_text_sink(&out->text));
        else
            dwki_put_untrusted(&out->text, symbol.name);
        dwki_put_char(&out->text, '>');
        return;
    }
}

static dwk_status print_referent(dwki_value_printer *out, const dwk_datum *reference)
{
    dwk_datum referent;
    dwk_status status = dwki_datum_pointee(reference, &referent, &out->reading);
    if (status == DWK_NOT_FOUND)
        return DWK_OK;
    DWKI_PUT(&out->text, ": ");
    DWKI_TRY(status);
    out->in_reference = true;
    dwki_print_datum(out, &referent);
    out->in_reference = false;
    return DWK_OK;
}

static dwk_status print_reference(dwki_value_printer *out, const dwk_datum *reference)
{
    dwk_datum_place target;
    DWKI_TRY(dwki_pointer_target(reference, &target, &out->reading));
    dwki_put_char(&out->text, '@');
    if (dwki_is_in_memory(&target))
        dwki_put_hex(&out->text, target.offset_, 0);
    else
        dwki_put(&out->text, dwki_gap_text(DWK_GAP_IMPLICIT_POINTER));
    return out->in_reference ? DWK_OK : print_referent(out, reference);
}

static dwk_status print_pointer(dwki_value_printer *out, const dwk_datum *pointer)
{
    uint64_t address;
    dwk_die type, bare = {0};
    dwk_datum first;
    DWKI_TRY(dwki_datum_word(pointer, &address, &out->reading));
    if (address != 0 && pointer->bare_.tag == DWK_TAG_pointer_type &&
        dwk_type_of(&pointer->bare_, &type, NULL) == DWK_OK &&
        dwk_type_peel(&type, &bare, NULL, NULL) == DWK_OK && bare.tag == DWK_TAG_subroutine_type) {
        print_code_address(out, &pointer->program_, address);
        return DWK_OK;
    }
    dwki_put_hex(&out->text, address, 0);
    if (bare.tag != DWK_TAG_base_type || !dwki_is_character_type(&type))
        return DWK_OK;
    dwki_put_char(&out->text, ' ');
    DWKI_TRY(dwki_datum_make(pointer, &type, (dwk_datum_place){.offset_ = address}, &first,
                             &out->reading));
    return dwki_print_c_string(out, &first);
}

/* Pointers to members, as the Itanium C++ ABI lays them out. */

static bool is_in_slot(const dwk_die *method, uint64_t slot)
{
    dwk_attr attr;
    dwk_bytes expression;
    uint64_t stated;
    return dwk_die_attr(method, DWK_AT_vtable_elem_location, &attr, NULL) == DWK_OK &&
           dwk_attr_block(&attr, &expression, NULL) == DWK_OK &&
           dwk_eval_number(expression, dwk_unit_get_info(attr.unit)->encoding, NULL, NULL, NULL,
                           &stated, NULL) == DWK_OK &&
           stated == slot;
}

/* The data member at `offset` of a class or, given a slot, the virtual method that the part at
 * `offset` has there. */
static bool find_pointed_member(const dwk_die *type, uint64_t offset, const uint64_t *slot,
                                unsigned *visits, dwk_die *found)
{
    dwk_type_iter iter;
    dwk_member member;
    uint64_t size;
    if (++*visits > MAX_BASE_CLASSES || dwk_type_parts(type, &iter, NULL) != DWK_OK)
        return false;
    for (dwk_die_iter methods = iter.children_;
         slot && offset == 0 && dwk_die_next(&methods, found, NULL) == DWK_OK;)
        if (is_in_slot(found, *slot))
            return true;
    while (dwk_member_next(&iter, &member, NULL) == DWK_OK) {
        uint64_t within = offset - member.bit_offset / 8;
        if (member.flags & (DWK_MEMBER_DYNAMIC | DWK_MEMBER_BIT_FIELD))
            continue;
        *found = member.die;
        if (member.name && !slot && within == 0 && !dwki_die_flag(found, DWK_AT_artificial))
            return true;
        if (!member.name && dwk_type_size(&member.type, &size, NULL) == DWK_OK && within < size &&
            find_pointed_member(&member.type, within, slot, visits, found))
            return true;
    }
    return false;
}

static bool print_pointed_member(dwki_value_printer *out, const dwk_datum *pointer, uint64_t offset,
                                 const uint64_t *slot)
{
    dwk_die owner, member;
    return dwk_die_reference(&pointer->bare_, DWK_AT_containing_type, &owner, NULL) == DWK_OK &&
           find_pointed_member(&owner, offset, slot, &(unsigned){0}, &member) &&
           dwk_die_name_print(&member, DWK_PRINT_QUALIFIED, dwki_text_sink(&out->text), NULL) ==
               DWK_OK;
}

static void print_method_pointer(dwki_value_printer *out, const dwk_datum *pointer, uint64_t code,
                                 uint64_t adjustment)
{
    bool is_marked_apart =
        dwki_data_model_of(dwk_unit_get_info(pointer->bare_.unit)->context)->has_odd_code_addresses;
    bool is_virtual = (is_marked_apart ? adjustment : code) & 1;
    adjustment = is_marked_apart ? dwki_extend(adjustment >> 1, 63, true) : adjustment;
    uint64_t slot = code / dwki_datum_encoding(pointer)->address_size;
    if (is_virtual) {
        DWKI_PUT(&out->text, "&virtual ");
        if (print_pointed_member(out, pointer, adjustment, &slot))
            return;
        DWKI_PUT(&out->text, "table offset ");
        dwki_put_unsigned(&out->text, slot);
    } else if (code == 0) {
        DWKI_PUT(&out->text, "NULL");
        return;
    } else {
        print_code_address(out, &pointer->program_, code);
    }
    if (adjustment != 0) {
        DWKI_PUT(&out->text, " this adjustment ");
        dwki_put_signed(&out->text, (int64_t)adjustment);
    }
}

static dwk_status print_member_pointer(dwki_value_printer *out, const dwk_datum *pointer)
{
    const dwk_encoding *encoding = dwki_datum_encoding(pointer);
    unsigned width = encoding->address_size * 8U;
    uint64_t size;
    dwki_number words[2] = {0};
    DWKI_TRY(dwki_datum_size(pointer, &size, &out->reading));
    if (size * 8 != width && size * 4 != width)
        return DWK_NOT_FOUND;
    for (size_t i = 0; i * width < size * 8; i++) {
        dwk_datum_place place = dwki_place_moved(pointer->place_, i * width);
        DWKI_TRY(dwki_place_bits(pointer, &place, width, encoding->big_endian, &words[i],
                                 &out->reading));
    }
    if (size * 8 != width) {
        print_method_pointer(out, pointer, words[0].low, dwki_extend(words[1].low, width, true));
    } else if (dwki_extend(words[0].low, width, true) == UINT64_MAX) {
        DWKI_PUT(&out->text, "NULL");
    } else {
        dwki_put_char(&out->text, '&');
        if (!print_pointed_member(out, pointer, words[0].low, NULL)) {
            DWKI_PUT(&out->text, "member at offset ");
            dwki_put_unsigned(&out->text, words[0].low);
        }
    }
    return DWK_OK;
}

static dwk_status print_number(dwki_value_printer *out, const dwk_datum *datum)
{
    dwki_scalar_type scalar;
    dwki_number number;
    dwki_text_style style;
    DWKI_TRY(dwki_datum_integer(datum, &scalar, &number, &out->reading));
    if (datum->kind == DWK_DATUM_ENUMERATION)
        return print_enumeration(out, &scalar, number);
    if (scalar.size == 0)
        DWKI_PUT(&out->text, "()"); /* Rust's unit */
    else if (datum->kind == DWK_DATUM_BOOLEAN && number.low <= 1 && number.high == 0)
        dwki_put(&out->text, number.low ? "true" : "false");
    else
        print_integer(&out->text, number);
    if (datum->kind != DWK_DATUM_CHARACTER)
        return DWK_OK;
    DWKI_TRY(dwki_text_style_of(datum, &style, &out->reading));
    dwki_put_char(&out->text, ' ');
    dwki_print_character(out, &style, (uint32_t)dwki_extend(number.low, style.size * 8, false));
    return DWK_OK;
}

dwk_status dwki_print_scalar(dwki_value_printer *out, const dwk_datum *datum)
{
    switch (datum->kind) {
    case DWK_DATUM_REAL: return print_real(out, datum, 0);
    case DWK_DATUM_COMPLEX: return print_complex(out, datum);
    case DWK_DATUM_POINTER: return print_pointer(out, datum);
    case DWK_DATUM_REFERENCE: return print_reference(out, datum);
    case DWK_DATUM_MEMBER_POINTER: return print_member_pointer(out, datum);
    case DWK_DATUM_FUNCTION:
        if (!dwki_is_in_memory(&datum->place_))
            return DWK_NOT_FOUND;
        print_code_address(out, &datum->program_, datum->place_.offset_);
        return DWK_OK;
    default: return print_number(out, datum);
    }
}
