/* Exercises the object readers. */
#include "exercise.h"

#include <dwarf/lowlevel/reader.h>
#include <dwarf/object/archive.h>
#include <dwarf/object/core.h>
#include <dwarf/object/stubs.h>

static void read_sections(const dwk_object *object, outcome *seen)
{
    const dwk_object_section *section;
    for (size_t i = 0; (section = dwk_object_section_by_index(object, i)); i++) {
        dwk_error error = {0};
        dwk_bytes bytes;
        dwk_relocation relocation;
        see_string(seen, section->name);
        see_string(seen, section->canonical_name);
        see_status(seen, dwk_object_section_data(object, i, &bytes, &error), &error);
        see_bytes(seen, bytes);
        see_status(seen, dwk_object_relocation_at(object, i, 8, &relocation, &error), &error);
        if (see_status(seen, dwk_object_bytes_at(object, section->address, &bytes, &error), &error))
            see_bytes(seen, bytes);
        see_number(seen, dwk_object_section_at(object, section->address) != NULL);
        const char *symbol;
        if (see_status(seen, dwk_object_stub_at(object, section->address + 16, &symbol, &error),
                       &error))
            see_string(seen, symbol);
        const dwk_object_pointer *pointer;
        dwk_range places = {section->address, UINT64_MAX};
        if (see_status(seen, dwk_object_pointer_in(object, places, &pointer, &error), &error))
            see_string(seen, pointer->symbol);
    }
}

static void read_symbols(const dwk_object *object, outcome *seen)
{
    dwk_error error = {0};
    const dwk_symbol *symbol, *found;
    for (size_t i = 0;
         see_status(seen, dwk_object_symbol_by_index(object, i, &symbol, &error), &error); i++) {
        see_string(seen, symbol->stored_name);
        see_status(seen, dwk_object_symbol_by_name(object, symbol->name, &found, &error), &error);
        see_status(seen, dwk_object_symbol_at(object, symbol->address, &found, &error), &error);
    }
    const dwk_debug_map_entry *entry;
    for (size_t i = 0;
         see_status(seen, dwk_object_debug_map_by_index(object, i, &entry, &error), &error); i++) {
        see_string(seen, entry->path);
        for (size_t j = 0; j < entry->symbol_count; j++)
            see_string(seen, entry->symbols[j].name);
    }
}

static void read_core(const dwk_object *object, outcome *seen)
{
    dwk_error error = {0};
    dwk_core *core;
    if (!see_status(seen, dwk_core_open(object, &core, &error), &error))
        return;
    dwk_bytes bytes;
    uint64_t address;
    see_string(seen, dwk_core_get_info(core)->command);
    for (size_t i = 0; dwk_core_thread_by_index(core, i); i++) {
        for (uint32_t number = 0; number < 100; number++) {
            if (dwk_core_register(core, i, number, &bytes) == DWK_OK)
                see_bytes(seen, bytes);
        }
    }
    const dwk_core_mapping *mapping;
    for (size_t i = 0; (mapping = dwk_core_mapping_by_index(core, i)); i++) {
        uint8_t copy[64];
        see_string(seen, mapping->path);
        see_status(seen, dwk_core_read(core, mapping->range.end - 32, copy, sizeof copy, &error),
                   &error);
        if (dwk_core_build_id_at(core, mapping->range.begin, &bytes) == DWK_OK)
            see_bytes(seen, bytes);
    }
    if (dwk_core_vdso(core, &address, &bytes) == DWK_OK)
        see_bytes(seen, bytes);
    dwk_core_close(core);
}

/* With the search off, links are parsed and no file is opened. */
static void read_links(const dwk_object *object, outcome *seen)
{
    dwk_search_options off = {sizeof off, .flags = DWK_SEARCH_OFF};
    dwk_error error = {0};
    dwk_object *other;
    see_status(seen, dwk_companion_open_debug_file(object, &off, &other, &error), &error);
    see_status(seen, dwk_companion_open_supplement(object, &off, &other, &error), &error);
    if (see_status(seen, dwk_companion_open_embedded(object, &other, &error), &error)) {
        read_symbols(other, seen);
        dwk_object_close(other);
    }
}

void exercise_object(dwk_bytes input, outcome *seen)
{
    /* A thin archive's members are other files. */
    dwk_reader magic = dwk_reader_begin(input, true);
    if (dwk_read_u32(&magic) == 0x213c7468)
        return;
    dwk_object_options options = {sizeof options, .inflated_limit = 1 << 20};
    dwk_error error = {0};
    dwk_archive *archive;
    if (!see_status(seen, dwk_archive_open_memory(input, "input", &options, &archive, &error),
                    &error))
        return;
    const dwk_archive_entry *member;
    for (size_t i = 0;
         see_status(seen, dwk_archive_member_by_index(archive, i, &member, &error), &error); i++) {
        dwk_object *object;
        see_string(seen, member->full_name);
        if (!see_status(seen, dwk_archive_open_member(archive, i, &object, &error), &error))
            continue;
        see_bytes(seen, dwk_object_get_info(object)->build_id);
        read_sections(object, seen);
        read_symbols(object, seen);
        read_links(object, seen);
        read_core(object, seen);
        dwk_object_close(object);
    }
    dwk_archive_close(archive);
}
