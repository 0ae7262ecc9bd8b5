#include "dump/dumper.h"

#include <dwarf/highlevel/macro.h>

/* Deeper includes are indented no further. GCC stops at 200. */
enum {
    MAX_INDENT = 256
};

static void print_header(dwki_text *text, const dwk_macro_list *list)
{
    dwki_put_hex(text, list->offset, 8);
    DWKI_PUT(text, ":\n");
    if (list->encoding.version == 0)
        return;
    DWKI_PUT(text, "macro header: version = ");
    dwki_put_hex(text, list->encoding.version, 4);
    DWKI_PUT(text, ", flags = ");
    dwki_put_hex(text, list->flags, 2);
    DWKI_PUT(text, ", format = ");
    dwki_put(text, dwki_format_name(list->encoding.offset_size));
    if (list->has_line_offset) {
        DWKI_PUT(text, ", debug_line_offset = ");
        dwki_put_hex(text, list->line_offset, 2 * (size_t)list->encoding.offset_size);
    }
    dwki_put_char(text, '\n');
}

static dwk_status print_entry(dwki_text *text, const dwk_macro_list *list, const dwk_macro *macro,
                              dwk_error *error)
{
    uint16_t version = list->encoding.version;
    const char *name = dwk_constant_name(version == 0   ? DWK_FAMILY_MACINFO
                                         : version == 4 ? DWK_FAMILY_MACRO_GNU
                                                        : DWK_FAMILY_MACRO,
                                         macro->opcode);
    dwki_put(text, name ? name : "DW_MACRO_unknown_");
    if (!name)
        dwki_put_hex_digits(text, macro->opcode, 2);
    const char *string = "";
    dwk_status status = dwk_macro_text(list, macro, &string, error);
    if (macro->kind == DWK_MACRO_KIND_IMPORT) {
        DWKI_PUT(text, " - import offset: ");
        dwki_put_hex(text, macro->operand, 2 * (size_t)list->encoding.offset_size);
    } else if (macro->kind == DWK_MACRO_KIND_START_FILE) {
        DWKI_PUT(text, " - lineno: ");
        dwki_put_unsigned(text, macro->line);
        DWKI_PUT(text, " filenum: ");
        dwki_put_unsigned(text, macro->operand);
    } else if (status != DWK_NOT_FOUND) {
        bool is_vendor = macro->kind == DWK_MACRO_KIND_VENDOR;
        dwki_put(text, is_vendor ? " - constant: " : " - lineno: ");
        dwki_put_unsigned(text, macro->line);
        dwki_put(text, is_vendor ? " string: " : " macro: ");
        dwki_put_untrusted(text, status == DWK_OK ? string : "");
    }
    dwki_put_char(text, '\n');
    return status;
}

dwk_status dwki_print_macros(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    dwki_text *text = &dumper->text;
    bool told_of_missing = false;
    dwk_macro_list list = {0};
    while (!text->failed && list.end_offset < section->bytes.size) {
        DWKI_TRY(dwk_macro_list_read(dumper->context, section, list.end_offset, &list, error));
        print_header(text, &list);
        size_t depth = 0;
        dwk_macro macro;
        dwk_status status;
        while ((status = dwk_macro_next(&list, &macro, error)) == DWK_OK) {
            depth -= depth > 0 && macro.kind == DWK_MACRO_KIND_END_FILE;
            dwki_put_repeated(text, ' ', 2 * (depth < MAX_INDENT ? depth : MAX_INDENT));
            depth += macro.kind == DWK_MACRO_KIND_START_FILE;
            status = print_entry(text, &list, &macro, error);
            if (status != DWK_E_MISSING || !told_of_missing)
                dwki_dump_check(dumper, status, error);
            told_of_missing |= status == DWK_E_MISSING;
        }
        if (list.encoding.version == 0 && status != DWK_END && status != DWK_E_TRUNCATED)
            DWKI_PUT(text, "DW_MACINFO_invalid\n");
        if (status != DWK_END)
            return status;
        dwki_put_char(text, '\n');
    }
    return DWK_OK;
}
