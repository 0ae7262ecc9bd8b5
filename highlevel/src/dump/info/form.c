/* A value as its form alone explains it. */
#include "dump/info/die_printer.h"

/* An offset, which a dump for diff leaves out. */
static void print_offset(dwki_die_printer *printer, uint64_t offset, size_t digits)
{
    if (!printer->shows_addresses)
        return;
    dwki_colour_on(printer, DWKI_COLOUR_ADDRESS);
    dwki_put_wide_hex(printer->text, offset, digits);
    dwki_colour_off(printer);
}

void dwki_print_address(dwki_die_printer *printer, uint64_t address)
{
    print_offset(printer, dwki_dump_address(printer->dumper, address),
                 printer->info->encoding.address_size * 2u);
    if (printer->shows_addresses)
        dwki_dump_section_of(printer->dumper, address);
}

static void print_indexed_address(dwki_die_printer *printer, const dwk_attr *attr)
{
    dwki_text *text = printer->text;
    uint64_t address;
    dwk_error error;
    dwk_status status = dwk_attr_address(attr, &address, &error);
    if (printer->shows_addresses && (status != DWK_OK || printer->dumper->verbose)) {
        bool has_offset = attr->form == DWK_FORM_LLVM_addrx_offset;
        DWKI_PUT(text, "indexed (");
        dwki_put_hex_digits(text, has_offset ? attr->raw >> 32 : attr->raw, 8);
        dwki_put(text, has_offset ? ") + " : ")");
        if (has_offset)
            dwki_put_hex(text, (uint32_t)attr->raw, 0);
        DWKI_PUT(text, " address = ");
    }
    if (status == DWK_OK) {
        dwki_print_address(printer, address);
        return;
    }
    DWKI_PUT(text, "<unresolved>");
    if (!dwki_lacks_skeleton(attr->unit))
        dwki_dump_report(printer->dumper, &error);
}

static void print_string(dwki_die_printer *printer, const dwk_attr *attr)
{
    if (printer->dumper->verbose)
        dwki_put_string_origin(printer->text, attr->form, attr->raw,
                               printer->info->encoding.offset_size);
    const char *string;
    dwk_error error;
    if (!dwki_dump_check(printer->dumper, dwk_attr_string(attr, &string, &error), &error))
        return;
    dwki_colour_on(printer, DWKI_COLOUR_STRING);
    dwki_put_quoted(printer->text, string);
    dwki_colour_off(printer);
}

static void print_block(dwki_die_printer *printer, const dwk_attr *attr, size_t size_digits)
{
    dwki_text *text = printer->text;
    dwk_bytes bytes;
    dwk_error error;
    if (!dwki_dump_check(printer->dumper, dwk_attr_block(attr, &bytes, &error), &error))
        return;
    bool is_number = attr->form == DWK_FORM_data16;
    if (bytes.size == 0 || !(is_number || printer->shows_addresses))
        return;
    if (!is_number) {
        dwki_put_char(text, '<');
        dwki_put_hex(text, bytes.size, size_digits);
        DWKI_PUT(text, "> ");
    }
    for (size_t i = 0; i < bytes.size; i++) {
        dwki_put_hex_digits(text, bytes.data[i], 2);
        if (!is_number)
            dwki_put_char(text, ' ');
    }
}

static void print_unit_reference(dwki_die_printer *printer, const dwk_attr *attr, size_t digits)
{
    bool verbose = printer->dumper->verbose;
    if (verbose) {
        DWKI_PUT(printer->text, "cu + ");
        dwki_put_hex(printer->text, attr->raw, digits);
        DWKI_PUT(printer->text, " => {");
    }
    print_offset(printer, printer->info->offset + attr->raw, 8);
    if (verbose)
        dwki_put_char(printer->text, '}');
}

void dwki_print_form(dwki_die_printer *printer, const dwk_attr *attr)
{
    dwki_text *text = printer->text;
    switch (attr->form) {
    case DWK_FORM_flag_present: DWKI_PUT(text, "true"); break;
    case DWK_FORM_flag:
    case DWK_FORM_data1: dwki_put_hex(text, attr->raw, 2); break;
    case DWK_FORM_data2: dwki_put_hex(text, attr->raw, 4); break;
    case DWK_FORM_data4: dwki_put_hex(text, attr->raw, 8); break;
    case DWK_FORM_data8: dwki_put_hex(text, attr->raw, 16); break;
    case DWK_FORM_udata: dwki_put_unsigned(text, attr->raw); break;
    case DWK_FORM_sdata:
    case DWK_FORM_implicit_const: dwki_put_signed(text, (int64_t)attr->raw); break;

    case DWK_FORM_addr: dwki_print_address(printer, attr->raw); break;

    case DWK_FORM_ref1: print_unit_reference(printer, attr, 2); break;
    case DWK_FORM_ref2:
    case DWK_FORM_ref4: print_unit_reference(printer, attr, 4); break;
    case DWK_FORM_ref8: print_unit_reference(printer, attr, 8); break;
    case DWK_FORM_ref_udata: print_unit_reference(printer, attr, 0); break;
    case DWK_FORM_ref_addr:
    case DWK_FORM_ref_sig8: print_offset(printer, attr->raw, 16); break;
    case DWK_FORM_GNU_ref_alt:
    case DWK_FORM_ref_sup4:
    case DWK_FORM_ref_sup8:
        if (printer->shows_addresses) {
            DWKI_PUT(text, "<alt ");
            print_offset(printer, attr->raw, 0);
            dwki_put_char(text, '>');
        }
        break;

    case DWK_FORM_block:
    case DWK_FORM_exprloc:
    case DWK_FORM_data16: print_block(printer, attr, 0); break;
    case DWK_FORM_block1: print_block(printer, attr, 2); break;
    case DWK_FORM_block2: print_block(printer, attr, 4); break;
    case DWK_FORM_block4: print_block(printer, attr, 8); break;

    case DWK_FORM_sec_offset:
        print_offset(printer, attr->raw, printer->info->encoding.offset_size * 2u);
        break;
    case DWK_FORM_rnglistx:
    case DWK_FORM_loclistx:
        DWKI_PUT(text, "indexed (");
        dwki_put_hex(text, attr->raw, 0);
        dwki_put(text, attr->form == DWK_FORM_rnglistx ? ") rangelist = " : ") loclist = ");
        break;

    default:
        if (dwk_attr_kind_of(attr) == DWK_ATTR_STRING)
            print_string(printer, attr);
        else if (dwk_attr_kind_of(attr) == DWK_ATTR_ADDRESS)
            print_indexed_address(printer, attr);
        else
            dwki_put_hex(text, attr->raw, 0);
    }
}
