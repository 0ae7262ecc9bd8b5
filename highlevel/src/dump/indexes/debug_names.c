#include "dump/indexes/outline.h"

#include <dwarf/highlevel/debug_names.h>

static void print_header(dwki_text *text, const dwk_name_index *index)
{
    DWKI_PUT(text, "  Header {\n");
    dwki_outline_hex(text, 2, "Length", index->length);
    DWKI_PUT(text, "    Format: ");
    dwki_put(text, dwki_format_name(index->encoding.offset_size));
    dwki_put_char(text, '\n');
    dwki_outline_number(text, 2, "Version", index->encoding.version);
    dwki_outline_number(text, 2, "CU count", index->compile_unit_count);
    dwki_outline_number(text, 2, "Local TU count", index->local_type_unit_count);
    dwki_outline_number(text, 2, "Foreign TU count", index->foreign_type_unit_count);
    dwki_outline_number(text, 2, "Bucket count", index->bucket_count);
    dwki_outline_number(text, 2, "Name count", index->name_count);
    dwki_outline_hex(text, 2, "Abbreviations table size", index->abbrevs_size);
    DWKI_PUT(text, "    Augmentation: '");
    for (size_t i = 0; i < index->augmentation.size; i++)
        dwki_put_untrusted(text, (const char[]){(char)index->augmentation.data[i], '\0'});
    DWKI_PUT(text, "'\n  }\n");
}

static void print_units(dwki_text *text, const dwk_name_index *index)
{
    const struct {
        const char *title;
        const char *label;
        uint32_t count;
        size_t width;
    } lists[] = {
        {"Compilation Unit offsets [\n", "CU[", index->compile_unit_count, 8},
        {"Local Type Unit offsets [\n", "LocalTU[", index->local_type_unit_count, 8},
        {"Foreign Type Unit signatures [\n", "ForeignTU[", index->foreign_type_unit_count, 16},
    };
    uint64_t number = 0;
    for (size_t list = 0; list < DWKI_COUNT(lists); list++) {
        if (list > 0 && lists[list].count == 0)
            continue;
        dwki_outline_start(text, 1, lists[list].title);
        for (uint32_t i = 0; i < lists[list].count; i++) {
            dwki_outline_open(text, 2, lists[list].label, i, "]: ");
            dwki_put_hex(text, dwk_name_index_unit(index, number++), lists[list].width);
            dwki_put_char(text, '\n');
        }
        DWKI_PUT(text, "  ]\n");
    }
}

static void print_tag(dwki_text *text, unsigned depth, uint32_t tag)
{
    dwki_outline_start(text, depth, "Tag: ");
    dwki_outline_constant(text, DWK_FAMILY_TAG, "DW_TAG_unknown_", tag);
    dwki_put_char(text, '\n');
}

static void print_attribute_name(dwki_text *text, unsigned depth, uint32_t name)
{
    dwki_outline_start(text, depth, "");
    dwki_outline_constant(text, DWK_FAMILY_IDX, "DW_IDX_unknown_", name);
    DWKI_PUT(text, ": ");
}

static void print_abbrevs(dwki_text *text, const dwk_name_index *index)
{
    DWKI_PUT(text, "  Abbreviations [\n");
    const dwk_name_abbrev *abbrev;
    for (size_t i = 0; (abbrev = dwk_name_index_abbrev(index, i)) != NULL; i++) {
        dwki_outline_open_hex(text, 2, "Abbreviation ", abbrev->code, " {\n");
        print_tag(text, 3, abbrev->tag);
        for (uint32_t s = 0; s < abbrev->spec_count; s++) {
            print_attribute_name(text, 3, abbrev->specs[s].name);
            dwki_outline_constant(text, DWK_FAMILY_FORM, "DW_FORM_unknown_", abbrev->specs[s].form);
            dwki_put_char(text, '\n');
        }
        DWKI_PUT(text, "    }\n");
    }
    DWKI_PUT(text, "  ]\n");
}

static void print_entry(dwki_text *text, unsigned depth, const dwk_name_index *index,
                        const dwk_name_entry *entry)
{
    dwki_outline_open_hex(text, depth, "Entry @ ", entry->offset, " {\n");
    dwki_outline_open_hex(text, depth + 1, "Abbrev: ", entry->abbrev->code, "\n");
    print_tag(text, depth + 1, entry->abbrev->tag);
    for (uint32_t s = 0; s < entry->abbrev->spec_count; s++) {
        uint32_t name = entry->abbrev->specs[s].name;
        uint64_t value;
        uint32_t form = dwk_name_entry_value(index, entry, name, &value);
        print_attribute_name(text, depth + 1, name);
        if (name != DWK_IDX_parent)
            dwki_outline_value(text, form, value);
        else if (form == DWK_FORM_flag_present)
            DWKI_PUT(text, "<parent not indexed>");
        else
            dwki_outline_open_hex(text, 0, "Entry @ ", index->entries_offset + value, "");
        dwki_put_char(text, '\n');
    }
    dwki_outline_start(text, depth, "}\n");
}

/* `*room` is the bytes of entries not yet shown: names that share entries could take for ever. */
static dwk_status print_name(dwki_dumper *dumper, const dwk_name_index *index, uint32_t number,
                             uint64_t *room, dwk_error *error)
{
    dwki_text *text = &dumper->text;
    unsigned depth = index->bucket_count > 0 ? 2 : 1;
    dwk_indexed_name name;
    dwki_dump_check(dumper, dwk_name_index_name(index, number, &name, error), error);
    dwki_outline_open(text, depth, "Name ", number, " {\n");
    if (index->bucket_count > 0)
        dwki_outline_hex(text, depth + 1, "Hash", name.hash);
    dwki_outline_string(text, depth + 1, name.string_offset, name.text);
    dwk_name_entry entry = {.end_offset = name.entry_offset};
    while (dwki_dump_check(dumper, dwk_name_entry_read(index, entry.end_offset, &entry, error),
                           error)) {
        if (entry.end_offset - entry.offset > *room)
            return dwki_section_fail(index->section, DWK_E_MALFORMED, "names share their entries",
                                     entry.offset, number, error);
        *room -= entry.end_offset - entry.offset;
        print_entry(text, depth + 1, index, &entry);
    }
    dwki_outline_start(text, depth, "}\n");
    return DWK_OK;
}

static dwk_status print_names(dwki_dumper *dumper, const dwk_name_index *index, dwk_error *error)
{
    dwki_text *text = &dumper->text;
    uint64_t room = 2 * (index->end_offset - index->entries_offset);
    if (index->bucket_count == 0) {
        DWKI_PUT(text, "  Hash table not present\n");
        for (uint32_t i = 0; i < index->name_count && !text->failed; i++)
            DWKI_TRY(print_name(dumper, index, i + 1, &room, error));
    }
    for (uint32_t bucket = 0; bucket < index->bucket_count && !text->failed; bucket++) {
        dwki_outline_open(text, 1, "Bucket ", bucket, " [\n");
        uint32_t number = dwk_name_index_bucket(index, bucket);
        if (number == 0)
            DWKI_PUT(text, "    EMPTY\n");
        if (number > index->name_count) {
            DWKI_PUT(text, "    Name index is invalid\n");
            dwki_section_fail(index->section, DWK_E_MALFORMED, "bucket points past the last name",
                              index->buckets_offset + 4 * (uint64_t)bucket, number, error);
            dwki_dump_report(dumper, error);
        }
        dwk_indexed_name name;
        for (; dwk_name_index_name(index, number, &name, NULL) != DWK_END &&
               name.hash % index->bucket_count == bucket;
             number++)
            DWKI_TRY(print_name(dumper, index, number, &room, error));
        DWKI_PUT(text, "  ]\n");
    }
    return DWK_OK;
}

dwk_status dwki_print_debug_names(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    dwki_text *text = &dumper->text;
    if (section->instance > 0)
        return dwki_section_fail(section, DWK_E_UNSUPPORTED,
                                 "only a file's first section of name indexes is read", 0,
                                 section->instance, error);
    for (size_t i = 0; !text->failed; i++) {
        const dwk_name_index *index;
        dwk_status status = dwk_name_index_by_index(dumper->context, i, &index, error);
        if (status == DWK_END)
            break;
        if (status == DWK_E_NO_MEMORY)
            return status;
        if (!dwki_dump_check(dumper, status, error))
            continue;
        dwki_outline_open_hex(text, 0, "Name Index @ ", index->offset, " {\n");
        print_header(text, index);
        print_units(text, index);
        print_abbrevs(text, index);
        dwki_dump_check(dumper, print_names(dumper, index, error), error);
        DWKI_PUT(text, "}\n");
    }
    return DWK_OK;
}
