#include "dump/indexes/outline.h"

#include <dwarf/highlevel/apple.h>

static void print_header(dwki_text *text, const dwk_apple_table *table)
{
    DWKI_PUT(text, "Header {\n");
    dwki_outline_hex(text, 1, "Magic", table->magic);
    dwki_outline_hex(text, 1, "Version", table->version);
    dwki_outline_hex(text, 1, "Hash function", table->hash_function);
    dwki_outline_number(text, 1, "Bucket count", table->bucket_count);
    dwki_outline_number(text, 1, "Hashes count", table->hash_count);
    dwki_outline_number(text, 1, "HeaderData length", table->header_data_size);
    DWKI_PUT(text, "}\n");
    dwki_outline_number(text, 0, "DIE offset base", table->die_offset_base);
    dwki_outline_number(text, 0, "Number of atoms", table->atom_count);
    dwki_outline_number(text, 0, "Size of each hash data entry", table->entry_size);
    DWKI_PUT(text, "Atoms [\n");
    dwk_apple_atom atom;
    for (uint32_t i = 0; dwk_apple_table_atom(table, i, &atom); i++) {
        dwki_outline_open(text, 1, "Atom ", i, " {\n    Type: ");
        /* LLVM shows both codes for flags under one name. */
        uint16_t type = atom.type == DWK_ATOM_type_type_flags ? DWK_ATOM_type_flags : atom.type;
        dwki_outline_constant(text, DWK_FAMILY_ATOM, "DW_ATOM_unknown_0x", type);
        DWKI_PUT(text, "\n    Form: ");
        dwki_outline_constant(text, DWK_FAMILY_FORM, "DW_FORM_unknown_", atom.form);
        DWKI_PUT(text, "\n  }\n");
    }
    DWKI_PUT(text, "]\n");
}

static void print_name(dwki_text *text, const dwk_apple_table *table, const dwk_apple_name *name)
{
    dwki_outline_open_hex(text, 2, "Name@", name->offset, " {\n");
    dwki_outline_string(text, 3, name->string_offset, name->text);
    for (uint32_t entry = 0; entry < name->entry_count; entry++) {
        dwki_outline_open(text, 3, "Data ", entry, " [\n");
        dwk_apple_atom atom;
        for (uint32_t i = 0; dwk_apple_table_atom(table, i, &atom); i++) {
            uint64_t value = dwk_apple_name_value(table, name, entry, i);
            dwki_outline_open(text, 4, "Atom[", i, "]: ");
            dwki_outline_value(text, atom.form, value);
            const char *tag = dwk_constant_name(DWK_FAMILY_TAG, value);
            if (atom.type == DWK_ATOM_die_tag && tag) {
                DWKI_PUT(text, " (");
                dwki_put(text, tag);
                dwki_put_char(text, ')');
            }
            dwki_put_char(text, '\n');
        }
        DWKI_PUT(text, "      ]\n");
    }
    DWKI_PUT(text, "    }\n");
}

dwk_status dwki_print_apple_table(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    dwki_text *text = &dumper->text;
    dwk_apple_table table;
    DWKI_TRY(dwk_apple_table_read(dumper->context, section, &table, error));
    print_header(text, &table);
    /* Bytes of names still to be shown: hashes that share names could take for ever. */
    uint64_t room = 2 * (uint64_t)section->bytes.size;
    for (uint32_t bucket = 0; bucket < table.bucket_count && !text->failed; bucket++) {
        dwki_outline_open(text, 0, "Bucket ", bucket, " [\n");
        uint32_t number = dwk_apple_table_bucket(&table, bucket);
        if (number == UINT32_MAX)
            DWKI_PUT(text, "  EMPTY\n");
        uint32_t hash;
        dwk_apple_name name;
        while (dwk_apple_table_hash(&table, number++, &hash, &name.end_offset) &&
               hash % table.bucket_count == bucket) {
            dwki_outline_open_hex(text, 1, "Hash ", hash, " [\n");
            while (dwki_dump_check(
                dumper, dwk_apple_name_read(&table, name.end_offset, &name, error), error)) {
                if (name.end_offset - name.offset > room)
                    return dwki_section_fail(section, DWK_E_MALFORMED, "hashes share their names",
                                             name.offset, hash, error);
                room -= name.end_offset - name.offset;
                print_name(text, &table, &name);
            }
            DWKI_PUT(text, "  ]\n");
        }
        DWKI_PUT(text, "]\n");
    }
    return DWK_OK;
}
