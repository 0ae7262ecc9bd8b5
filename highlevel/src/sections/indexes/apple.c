#include "sections/indexes/apple.h"

#include "sections/context/record.h"
#include "sections/indexes/name_hash.h"

#include <string.h>

enum {
    MAGIC = 0x48415348,
    HEADER_SIZE = 20,
    ATOMS_OFFSET = 28,
    MAX_ATOMS = 16
};

static unsigned form_size(uint32_t form)
{
    switch (form) {
    case DWK_FORM_flag:
    case DWK_FORM_data1:
    case DWK_FORM_ref1: return 1;
    case DWK_FORM_data2:
    case DWK_FORM_ref2: return 2;
    case DWK_FORM_data4:
    case DWK_FORM_ref4:
    case DWK_FORM_strp:
    case DWK_FORM_sec_offset: return 4;
    case DWK_FORM_data8:
    case DWK_FORM_ref8: return 8;
    default: return 0;
    }
}

dwk_status dwki_apple_header_read(dwk_apple_table *table, dwk_error *error)
{
    const dwk_section *section = table->section;
    dwk_reader r = dwki_section_reader(section, 0);
    table->magic = dwk_read_u32(&r);
    table->version = dwk_read_u16(&r);
    table->hash_function = dwk_read_u16(&r);
    table->bucket_count = dwk_read_u32(&r);
    table->hash_count = dwk_read_u32(&r);
    table->header_data_size = dwk_read_u32(&r);
    table->die_offset_base = dwk_read_u32(&r);
    table->atom_count = dwk_read_u32(&r);
    DWKI_TRY(dwki_section_status(section, &r, error));
    if (table->magic != MAGIC)
        return dwki_section_fail(section, DWK_E_MALFORMED, "wrong magic number", 0, table->magic,
                                 error);
    if (table->version != 1)
        return dwki_section_fail(section, DWK_E_UNSUPPORTED, "unknown table version", 4,
                                 table->version, error);
    if (table->hash_function != 0)
        return dwki_section_fail(section, DWK_E_UNSUPPORTED, "unknown hash function", 6,
                                 table->hash_function, error);
    table->buckets_offset = HEADER_SIZE + (uint64_t)table->header_data_size;
    table->names_offset =
        table->buckets_offset + 4 * (uint64_t)table->bucket_count + 8 * (uint64_t)table->hash_count;
    if (table->names_offset > section->bytes.size ||
        ATOMS_OFFSET + 4 * (uint64_t)table->atom_count > table->buckets_offset)
        return dwki_section_fail(section, DWK_E_TRUNCATED, "atoms, buckets or hashes do not fit", 0,
                                 table->names_offset, error);
    return DWK_OK;
}

static dwk_status read_atoms(dwk_apple_table *table, dwk_error *error)
{
    const dwk_section *section = table->section;
    if (table->atom_count == 0)
        return dwki_section_fail(section, DWK_E_MALFORMED, "table has no atoms", 24, 0, error);
    if (table->atom_count > MAX_ATOMS)
        return dwki_section_fail(section, DWK_E_LIMIT, "table has more than 16 atoms", 24,
                                 table->atom_count, error);
    dwk_apple_atom atom;
    for (uint32_t i = 0; dwk_apple_table_atom(table, i, &atom); i++) {
        if (form_size(atom.form) == 0)
            return dwki_section_fail(section, DWK_E_UNSUPPORTED, "unsupported form of an atom",
                                     ATOMS_OFFSET + 4 * i, atom.form, error);
        table->entry_size += form_size(atom.form);
    }
    return DWK_OK;
}

dwk_status dwk_apple_table_read(const dwk_context *context, const dwk_section *section,
                                dwk_apple_table *table, dwk_error *error)
{
    dwk_apple_table read = {.context = context, .section = section};
    *table = read;
    DWKI_TRY(dwki_apple_header_read(&read, error));
    DWKI_TRY(read_atoms(&read, error));
    *table = read;
    return DWK_OK;
}

bool dwk_apple_table_atom(const dwk_apple_table *table, uint32_t number, dwk_apple_atom *atom)
{
    if (number >= table->atom_count)
        return false;
    dwk_reader r = dwki_section_reader(table->section, ATOMS_OFFSET + 4 * number);
    atom->type = dwk_read_u16(&r);
    atom->form = dwk_read_u16(&r);
    return true;
}

/* The buckets, hashes and offsets are one run of words. */
static uint32_t word(const dwk_apple_table *table, uint64_t number)
{
    return (uint32_t)dwki_section_number(table->section, table->buckets_offset + 4 * number, 4);
}

uint32_t dwk_apple_table_bucket(const dwk_apple_table *table, uint32_t bucket)
{
    return bucket < table->bucket_count ? word(table, bucket) : UINT32_MAX;
}

bool dwk_apple_table_hash(const dwk_apple_table *table, uint32_t number, uint32_t *hash,
                          uint64_t *offset)
{
    if (number >= table->hash_count)
        return false;
    *hash = word(table, (uint64_t)table->bucket_count + number);
    *offset = word(table, (uint64_t)table->bucket_count + table->hash_count + number);
    return true;
}

dwk_status dwk_apple_name_read(const dwk_apple_table *table, uint64_t offset, dwk_apple_name *name,
                               dwk_error *error)
{
    dwk_reader r = dwki_section_reader(table->section, offset);
    *name = (dwk_apple_name){.offset = offset, .string_offset = dwk_read_u32(&r), .text = ""};
    uint32_t count = name->string_offset != 0 ? dwk_read_u32(&r) : 0;
    dwk_reader_skip(&r, (uint64_t)count * table->entry_size);
    if (!dwk_reader_ok(&r) || offset < table->names_offset)
        return dwki_section_fail(table->section, DWK_E_TRUNCATED,
                                 "name's entries lie outside the table's data", offset, count,
                                 error);
    name->end_offset = dwk_reader_offset(&r);
    if (name->string_offset == 0)
        return DWK_END;
    name->entry_count = count;
    return dwk_context_string(table->context, DWK_SECTION_STR, name->string_offset, &name->text,
                              error);
}

dwk_status dwk_apple_table_find(const dwk_apple_table *table, const char *text,
                                dwk_apple_name *name, dwk_error *error)
{
    if (table->bucket_count == 0)
        return DWK_NOT_FOUND;
    uint32_t wanted = dwki_name_hash(text);
    uint32_t bucket = wanted % table->bucket_count;
    uint32_t hash;
    uint64_t offset;
    uint32_t number = dwk_apple_table_bucket(table, bucket);
    do {
        if (!dwk_apple_table_hash(table, number++, &hash, &offset) ||
            hash % table->bucket_count != bucket)
            return DWK_NOT_FOUND;
    } while (hash != wanted);

    dwk_status status;
    while ((status = dwk_apple_name_read(table, offset, name, error)) == DWK_OK) {
        if (strcmp(name->text, text) == 0)
            return DWK_OK;
        offset = name->end_offset;
    }
    return status == DWK_END ? DWK_NOT_FOUND : status;
}

uint64_t dwk_apple_name_value(const dwk_apple_table *table, const dwk_apple_name *name,
                              uint32_t entry, uint32_t atom)
{
    uint64_t offset = name->offset + 8 + (uint64_t)entry * table->entry_size;
    dwk_apple_atom each;
    for (uint32_t i = 0; entry < name->entry_count && dwk_apple_table_atom(table, i, &each); i++) {
        if (i == atom)
            return dwki_section_number(table->section, offset, form_size(each.form));
        offset += form_size(each.form);
    }
    return 0;
}

bool dwk_apple_name_die_offset(const dwk_apple_table *table, const dwk_apple_name *name,
                               uint32_t entry, uint64_t *offset)
{
    dwk_apple_atom atom;
    for (uint32_t i = 0; entry < name->entry_count && dwk_apple_table_atom(table, i, &atom); i++) {
        if (atom.type != DWK_ATOM_die_offset)
            continue;
        bool is_relative = atom.form >= DWK_FORM_ref1 && atom.form <= DWK_FORM_ref8;
        *offset = dwk_apple_name_value(table, name, entry, i) +
                  (is_relative ? table->die_offset_base : 0);
        return true;
    }
    return false;
}
