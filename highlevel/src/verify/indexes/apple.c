/* Apple's tables of names, alone and against the DIEs. */
#include "sections/indexes/apple.h"
#include "query/names/names.h"
#include "sections/indexes/name_hash.h"
#include "verify/tables/tables.h"

static bool find_atom(const dwk_apple_table *table, uint16_t type, uint32_t *number)
{
    dwk_apple_atom atom;
    for (*number = 0; dwk_apple_table_atom(table, *number, &atom); ++*number) {
        if (atom.type == type)
            return true;
    }
    return false;
}

/* Each bucket's hashes lie side by side, and the bucket points to the first. */
static void check_buckets(dwki_verifier *v, const dwk_apple_table *table)
{
    uint32_t hash;
    uint64_t offset;
    for (uint32_t bucket = 0; bucket < table->bucket_count; bucket++) {
        uint32_t first = dwk_apple_table_bucket(table, bucket);
        if (first != UINT32_MAX && (!dwk_apple_table_hash(table, first, &hash, &offset) ||
                                    hash % table->bucket_count != bucket))
            dwki_report(v, DWKI_CHECK_APPLE_BUCKET, table->section,
                        table->buckets_offset + 4 * (uint64_t)bucket,
                        "bucket %u points to hash %u, which is not one of its own", bucket, first);
    }
    uint32_t previous = UINT32_MAX;
    for (uint32_t i = 0; dwk_apple_table_hash(table, i, &hash, &offset); i++) {
        uint32_t bucket = table->bucket_count > 0 ? hash % table->bucket_count : 0;
        if (bucket != previous && dwk_apple_table_bucket(table, bucket) != i)
            dwki_report(v, DWKI_CHECK_APPLE_BUCKET, table->section,
                        table->buckets_offset + 4 * ((uint64_t)table->bucket_count + i),
                        "hash %u is out of the reach of bucket %u", i, bucket);
        previous = bucket;
    }
}

static void check_entry(dwki_verifier *v, const dwk_apple_table *table, const dwk_apple_name *name,
                        uint32_t entry)
{
    uint64_t offset;
    if (!dwk_apple_name_die_offset(table, name, entry, &offset))
        return;
    const dwk_unit *unit;
    dwk_die die;
    dwk_status status = dwk_unit_at(v->context, DWK_SECTION_INFO, 0, offset, &unit, NULL);
    if (status == DWK_OK)
        status = dwki_verify_die_at(v, unit, offset, &die);
    if (status < 0)
        return;
    uint32_t atom;
    uint64_t tag = find_atom(table, DWK_ATOM_die_tag, &atom)
                       ? dwk_apple_name_value(table, name, entry, atom)
                       : 0;
    const char *fault = status == DWK_NOT_FOUND             ? "where no DIE starts"
                        : tag != 0 && tag != die.tag        ? "a DIE with another tag"
                        : !dwki_name_fits(&die, name->text) ? "a DIE with another name"
                                                            : NULL;
    if (fault)
        dwki_report(v, DWKI_CHECK_APPLE_ENTRY, table->section,
                    name->offset + 8 + (uint64_t)entry * table->entry_size,
                    "\"%s\" leads to " DWKI_HEX ", %s", name->text, offset, fault);
}

static void check_names(dwki_verifier *v, const dwk_apple_table *table)
{
    uint64_t room = table->section->bytes.size - table->names_offset;
    uint32_t hash;
    dwk_apple_name name;
    for (uint32_t i = 0; dwk_apple_table_hash(table, i, &hash, &name.end_offset) && !v->stopped;
         i++) {
        uint64_t first = name.end_offset;
        dwk_error error;
        dwk_status status;
        while ((status = dwk_apple_name_read(table, name.end_offset, &name, &error)) == DWK_OK) {
            if (name.end_offset - name.offset > room) {
                dwki_report(v, DWKI_CHECK_APPLE_MALFORMED, table->section, name.offset,
                            "hashes share their names");
                return;
            }
            room -= name.end_offset - name.offset;
            if (dwki_name_hash(name.text) != hash)
                dwki_report(v, DWKI_CHECK_APPLE_HASH, table->section, name.offset,
                            "\"%s\" is stored under hash %#x, not %#x", name.text, hash,
                            dwki_name_hash(name.text));
            v->summary.index_entries += name.entry_count;
            for (uint32_t entry = 0; entry < name.entry_count; entry++)
                check_entry(v, table, &name, entry);
        }
        if (status != DWK_END)
            dwki_report_error(v, DWKI_CHECK_APPLE_MALFORMED, table->section, name.offset, &error);
        else if (name.offset == first)
            dwki_report(v, DWKI_CHECK_APPLE_MALFORMED, table->section, first,
                        "hash %#x has no names", hash);
    }
}

/* With no usable atoms, only the start of each hash's names can be checked. */
static void check_name_offsets(dwki_verifier *v, const dwk_apple_table *table)
{
    uint32_t hash;
    uint64_t offset;
    for (uint32_t i = 0; dwk_apple_table_hash(table, i, &hash, &offset) && !v->stopped; i++) {
        if (offset < table->names_offset || offset + 4 > table->section->bytes.size)
            dwki_report(v, DWKI_CHECK_APPLE_MALFORMED, table->section,
                        table->names_offset - 4 * (uint64_t)(table->hash_count - i),
                        "the names of hash %#x lie outside the table's data", hash);
    }
}

static void check_table(dwki_verifier *v, const dwk_section *section)
{
    dwk_apple_table table, header = {.context = v->context, .section = section};
    dwk_error error;
    uint32_t atom;
    dwk_status status = dwk_apple_table_read(v->context, section, &table, &error);
    bool has_dies = status == DWK_OK && find_atom(&table, DWK_ATOM_die_offset, &atom);
    if (status != DWK_OK)
        dwki_report_error(v, DWKI_CHECK_APPLE_MALFORMED, section, 0, &error);
    else if (!has_dies)
        dwki_report(v, DWKI_CHECK_APPLE_MALFORMED, section, 0, "no atom gives a DIE's offset");
    if (dwki_apple_header_read(&header, NULL) != DWK_OK)
        return;
    check_buckets(v, &header);
    if (status == DWK_OK)
        check_names(v, &table);
    else
        check_name_offsets(v, &header);
}

void dwki_verify_apple_tables(dwki_verifier *v)
{
    static const dwk_section_id ids[] = {DWK_SECTION_APPLE_NAMES, DWK_SECTION_APPLE_TYPES,
                                         DWK_SECTION_APPLE_NAMESPACES, DWK_SECTION_APPLE_OBJC};
    for (size_t i = 0; i < DWKI_COUNT(ids); i++) {
        const dwk_section *section = dwki_verify_section(v, ids[i], 0);
        if (section && section->bytes.size > 0)
            check_table(v, section);
    }
}
