/* An attribute, with what its name adds to the value: paths, names of constants and of the DIEs
 * that it refers to, expressions and lists. */
#include "dump/info/die_printer.h"
#include "dump/lists/list_printer.h"
#include "dump/parallel.h"

/* How far a list's entries stand in from its attribute's name. */
enum {
    LIST_INDENT = 3
};

static bool is_unsigned_constant(const dwk_attr *attr)
{
    switch (attr->form) {
    case DWK_FORM_data1:
    case DWK_FORM_data2:
    case DWK_FORM_data4:
    case DWK_FORM_data8:
    case DWK_FORM_udata:
    case DWK_FORM_implicit_const:
    case DWK_FORM_flag:
    case DWK_FORM_flag_present: return true;
    default: return false;
    }
}

static bool print_file(dwki_die_printer *printer, uint64_t index)
{
    dwk_error error;
    dwk_status status;
    if ((printer->dumper->options.flags & DWK_DUMP_LLVM_NAMES) && printer->info->is_split &&
        printer->info->type != DWK_UT_type && printer->info->type != DWK_UT_split_type)
        return false;
    if (printer->files.unit != printer->unit) {
        status = dwki_file_names_load(&printer->files, printer->unit, &error);
        if (!(status == DWK_E_MISSING && dwki_lacks_skeleton(printer->unit)))
            dwki_dump_check(printer->dumper, status, &error);
    }
    dwki_file_name file;
    status = dwki_file_names_get(&printer->files, index, &file, &error);
    if (!dwki_dump_check(printer->dumper, status, &error))
        return false;
    dwki_colour_on(printer, DWKI_COLOUR_STRING);
    dwki_put_char(printer->text, '"');
    dwki_put_file_name(printer->text, &file);
    dwki_put_char(printer->text, '"');
    dwki_colour_off(printer);
    return true;
}

static bool print_named_constant(dwki_die_printer *printer, const dwk_attr *attr)
{
    dwk_family family = dwk_attribute_family(attr->name);
    const char *name = family == DWK_FAMILY_NONE ? NULL : dwk_constant_name(family, attr->raw);
    if (!name)
        return false;
    dwki_colour_on(printer, DWKI_COLOUR_CONSTANT);
    dwki_put(printer->text, name);
    dwki_colour_off(printer);
    return true;
}

static void print_property_bits(dwki_die_printer *printer, const dwk_attr *attr)
{
    dwki_print_form(printer, attr);
    const char *separator = " (";
    for (uint64_t bits = attr->raw; bits != 0; bits &= bits - 1) {
        dwki_put(printer->text, separator);
        dwki_put_constant(printer->text, DWK_FAMILY_APPLE_PROPERTY, "DW_APPLE_PROPERTY_0x",
                          bits & (0 - bits));
        separator = ", ";
    }
    dwki_put(printer->text, attr->raw ? ")" : "");
}

static void print_language_version(dwki_die_printer *printer, const dwk_die *die, uint64_t version)
{
    dwk_attr language;
    bool has_title = dwk_die_attr(die, DWK_AT_language_name, &language, NULL) == DWK_OK;
    if (!has_title || printer->dumper->verbose)
        dwki_put_unsigned(printer->text, version);
    if (has_title) {
        dwki_put(printer->text, printer->dumper->verbose ? " " : "");
        dwki_put(printer->text, dwki_language_title(language.raw, version));
    }
}

static bool is_tombstone(const dwki_die_printer *printer, uint64_t address)
{
    return address == dwki_address_mask(printer->info->encoding.address_size);
}

/* A size, shown as the address that it comes to. */
static bool print_end_address(dwki_die_printer *printer, const dwk_die *die, uint64_t size)
{
    dwk_attr low_pc;
    uint64_t start;
    if (!printer->shows_addresses)
        return true;
    if (dwk_die_attr(die, DWK_AT_low_pc, &low_pc, NULL) != DWK_OK ||
        low_pc.form == DWK_FORM_exprloc || dwk_attr_address(&low_pc, &start, NULL) != DWK_OK ||
        is_tombstone(printer, start))
        return false;
    dwki_put_wide_hex(printer->text, dwki_dump_address(printer->dumper, start) + size,
                      printer->info->encoding.address_size * 2u);
    return true;
}

/* False if there is no more to say than the form does. */
static bool print_constant(dwki_die_printer *printer, const dwk_die *die, const dwk_attr *attr)
{
    switch (attr->name) {
    case DWK_AT_decl_file:
    case DWK_AT_call_file: return print_file(printer, attr->raw);
    case DWK_AT_decl_line:
    case DWK_AT_decl_column:
    case DWK_AT_call_line:
    case DWK_AT_call_column: dwki_put_unsigned(printer->text, attr->raw); return true;
    case DWK_AT_language_version: print_language_version(printer, die, attr->raw); return true;
    case DWK_AT_high_pc: return !printer->shows_forms && print_end_address(printer, die, attr->raw);
    case DWK_AT_APPLE_property_attribute: print_property_bits(printer, attr); return true;
    default: return print_named_constant(printer, attr);
    }
}

static void print_start_address(dwki_die_printer *printer, const dwk_attr *attr)
{
    uint64_t address;
    bool is_dead =
        dwk_attr_address(attr, &address, NULL) == DWK_OK && is_tombstone(printer, address);
    if (!is_dead || printer->dumper->verbose)
        dwki_print_form(printer, attr);
    if (is_dead)
        dwki_put(printer->text, printer->dumper->verbose ? " (dead code)" : "dead code");
}

static bool refers_to_type(uint32_t name)
{
    return name == DWK_AT_type || name == DWK_AT_containing_type;
}

static bool refers_to_entity(uint32_t name)
{
    return name == DWK_AT_abstract_origin || name == DWK_AT_specification ||
           name == DWK_AT_call_origin || name == DWK_AT_import || name == DWK_AT_APPLE_property;
}

/* NULL if it has none. */
static const char *name_of_entity(dwki_dumper *dumper, const dwk_die *die)
{
    const char *name;
    dwk_attr attr;
    dwk_error error;
    dwk_status status = dwk_die_linkage_name(die, &name, &error);
    if (status != DWK_OK)
        status = dwk_die_name(die, &name, &error);
    if (status == DWK_NOT_FOUND &&
        dwk_die_attr(die, DWK_AT_APPLE_property_name, &attr, NULL) == DWK_OK)
        status = dwk_attr_string(&attr, &name, &error);
    return dwki_dump_check(dumper, status, &error) ? name : NULL;
}

static void print_reference(dwki_die_printer *printer, const dwk_attr *attr)
{
    dwki_print_form(printer, attr);
    bool is_type = refers_to_type(attr->name);
    dwk_die target;
    dwk_error error;
    if (!(is_type || refers_to_entity(attr->name)) ||
        !dwki_dump_check(printer->dumper, dwk_attr_reference(attr, &target, &error), &error))
        return;
    const char *name = is_type ? NULL : name_of_entity(printer->dumper, &target);
    if (!is_type && !name)
        return;
    dwki_put(printer->text, printer->shows_addresses ? " \"" : "\"");
    /* LLVM does not read supplementary files, so there is no spelling of its to keep there. */
    if (is_type)
        dwki_print_type_name(printer, &target,
                             dwk_unit_get_info(target.unit)->context == printer->info->context);
    else
        dwki_put_untrusted(printer->text, name);
    dwki_put_char(printer->text, '"');
}

static dwki_list_style style_at(const dwki_die_printer *printer, size_t column)
{
    return (dwki_list_style){.encoding = printer->info->encoding,
                             .unit = printer->unit,
                             .column = column + LIST_INDENT,
                             .known = printer->expressions};
}

static void print_expression(dwki_die_printer *printer, const dwk_attr *attr)
{
    dwk_bytes bytes;
    dwk_error error;
    dwki_list_style style = style_at(printer, 0);
    if (dwki_dump_check(printer->dumper, dwk_attr_block(attr, &bytes, &error), &error))
        dwki_dump_expression(printer->dumper, printer->info->section, bytes, &style);
}

/* False if the list cannot be reached. */
static bool begin_list(dwki_die_printer *printer, const dwk_attr *attr, dwk_list_iter *list)
{
    dwk_error error;
    dwk_status status = dwk_attr_list(attr, list, &error);
    return !(status == DWK_E_MISSING && dwki_lacks_skeleton(attr->unit)) &&
           dwki_dump_check(printer->dumper, status, &error);
}

bool dwki_list_meter_overdraw(dwki_dumper *dumper, const dwk_list_iter *list, uint64_t offset,
                              dwki_list_meter *meter)
{
    dwk_error error;
    meter->free_until = UINT64_MAX;
    meter->shared = &dwki_dump_await_turn(dumper)->lists;
    dwk_status status =
        dwki_sharing_enter(meter->shared, dwk_list_iter_section(list), offset, &error);
    return dwki_dump_check(dumper, status, &error);
}

typedef bool list_printer(dwki_dumper *dumper, dwk_list_iter *list, const dwki_list_style *style);

static void print_list(dwki_die_printer *printer, dwk_list_iter *list, list_printer *print,
                       size_t column)
{
    uint64_t free_end = dwk_list_iter_offset(list) + DWKI_FREE_BYTES;
    dwki_list_meter meter = {.free_until = free_end + printer->list_allowance};
    dwki_list_style style = style_at(printer, column);
    style.meter = &meter;
    print(printer->dumper, list, &style);
    uint64_t end = dwk_list_iter_offset(list), excess = end > free_end ? end - free_end : 0;
    printer->list_allowance -= excess < printer->list_allowance ? excess : printer->list_allowance;
    if (meter.shared)
        dwki_sharing_leave(meter.shared, end);
}

static void print_locations(dwki_die_printer *printer, const dwk_attr *attr, size_t column)
{
    bool is_indexed = attr->form == DWK_FORM_loclistx;
    if (is_indexed)
        dwki_print_form(printer, attr);
    else
        dwki_put_wide_hex(printer->text, attr->raw, 8);
    dwk_list_iter list;
    if (!begin_list(printer, attr, &list))
        return;
    dwki_contribution part;
    if (is_indexed &&
        dwki_unit_contribution(attr->unit, DWK_SECTION_LOCLISTS, &part, NULL) == DWK_OK)
        dwki_put_hex(printer->text, dwk_list_iter_offset(&list) - part.offset, 8);
    DWKI_PUT(printer->text, ": ");
    print_list(printer, &list, dwki_dump_locations, column);
}

static void print_ranges(dwki_die_printer *printer, const dwk_attr *attr, size_t column)
{
    dwki_print_form(printer, attr);
    dwk_list_iter list;
    if (!printer->shows_addresses || !begin_list(printer, attr, &list))
        return;
    if (attr->form == DWK_FORM_rnglistx)
        dwki_put_hex(printer->text, dwk_list_iter_offset(&list), 8);
    print_list(printer, &list, dwki_dump_range_list, column);
}

static void print_value(dwki_die_printer *printer, const dwk_die *die, const dwk_attr *attr,
                        size_t column)
{
    if (is_unsigned_constant(attr) && print_constant(printer, die, attr))
        return;
    dwk_attr_kind kind = dwk_attr_kind_of(attr);
    if (kind == DWK_ATTR_REFERENCE)
        print_reference(printer, attr);
    else if (kind == DWK_ATTR_EXPRESSION)
        print_expression(printer, attr);
    else if (kind == DWK_ATTR_LOCATION_LIST)
        print_locations(printer, attr, column);
    else if (kind == DWK_ATTR_RANGE_LIST)
        print_ranges(printer, attr, column);
    else if (kind == DWK_ATTR_ADDRESS && attr->name == DWK_AT_low_pc)
        print_start_address(printer, attr);
    else
        dwki_print_form(printer, attr);
}

void dwki_print_attribute(dwki_die_printer *printer, const dwk_die *die, const dwk_attr *attr,
                          size_t column)
{
    dwki_text *text = printer->text;
    dwki_put_spaces(text, column);
    dwki_colour_on(printer, DWKI_COLOUR_ATTRIBUTE);
    dwki_put_known(text, printer->attribute_names, DWK_FAMILY_AT, "DW_AT_unknown_", attr->name);
    dwki_colour_off(printer);
    if (printer->shows_forms) {
        DWKI_PUT(text, " [");
        dwki_put_constant(text, DWK_FAMILY_FORM, "DW_FORM_unknown_", attr->form);
        dwki_put_char(text, ']');
    }
    DWKI_PUT(text, "\t(");
    print_value(printer, die, attr, column);
    DWKI_PUT(text, ")\n");
}
