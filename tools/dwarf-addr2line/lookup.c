#include "lookup.h"

#include <dwarf/object/stubs.h>

#include <stdlib.h>
#include <string.h>

static bool is_unlinked(const symbolizer *lookup)
{
    return dwk_object_get_info(lookup->object)->made_up_addresses;
}

uint64_t address_as_asked(const symbolizer *lookup, query asked)
{
    return asked.kind == QUERY_SYMBOL ? dwk_object_file_address(lookup->object, asked.number, NULL)
                                      : asked.number;
}

static void append(frame_list *frames, const dwk_source_frame *frame)
{
    if (frames->count == frames->capacity) {
        size_t capacity = 2 * frames->capacity + 16;
        found_frame *items = reallocarray(frames->items, capacity, sizeof *items);
        if (!items) {
            frames->out_of_memory = true;
            return;
        }
        frames->items = items;
        frames->capacity = capacity;
    }
    const dwk_source_position *at = &frame->position;
    frames->items[frames->count++] =
        (found_frame){frame->function, frame->linkage_name, at->file,    at->line,
                      at->column,      at->discriminator,   frame->flags};
}

static bool is_c_plus_plus(const dwk_unit *unit)
{
    uint32_t language;
    return dwk_unit_language(unit, &language, NULL) == DWK_OK && language == DWK_LNAME_C_plus_plus;
}

/* GCC writes no linkage name for a C++ function that is local to its file, but its symbol has it.
 */
static void complete_linkage_name(const dwk_context *context, uint64_t address,
                                  dwk_source_frame *frame)
{
    dwk_symbol_match symbol;
    if (!frame->linkage_name && frame->die.unit && !(frame->flags & DWK_SOURCE_INLINED) &&
        is_c_plus_plus(frame->die.unit) &&
        dwk_context_symbol_at(context, address, &symbol, NULL) == DWK_OK &&
        strncmp(symbol.name, "_Z", 2) == 0)
        frame->linkage_name = symbol.name;
}

static void find_at_address(const symbolizer *lookup, const dwk_context *context, uint64_t address,
                            frame_list *frames, tool_warnings *warnings)
{
    dwk_source_frame_iter iter = dwk_source_frame_begin(context, address);
    dwk_source_frame frame;
    dwk_error error;
    dwk_status status;
    size_t before = frames->count;
    while ((status = dwk_source_frame_next(&iter, &frame, &error)) != DWK_END) {
        if (status != DWK_OK) {
            frames->failures++;
            if (warnings)
                tool_warn_once(warnings, &error);
            continue;
        }
        complete_linkage_name(context, address, &frame);
        append(frames, &frame);
        if (!lookup->inlines)
            break;
    }
    const char *target;
    if (frames->count == before &&
        dwk_object_stub_at(lookup->object, address, &target, NULL) == DWK_OK)
        append(frames, &(dwk_source_frame){.function = target,
                                           .linkage_name = target,
                                           .flags = DWK_SOURCE_FROM_SYMBOL | FRAME_IS_STUB});
}

static void find_in_section(const symbolizer *lookup, const dwk_object_section *section,
                            uint64_t offset, frame_list *frames, tool_warnings *warnings)
{
    const dwk_context *view;
    if (dwk_context_for_section(lookup->context, section, &view, NULL) != DWK_OK)
        frames->out_of_memory = true;
    else if (section->flags & DWK_OBJECT_SECTION_ALLOCATED && offset < section->size)
        find_at_address(lookup, view, section->address + offset, frames, warnings);
}

void find_frames(const symbolizer *lookup, query asked, frame_list *frames, tool_warnings *warnings)
{
    if (asked.kind == QUERY_NOTHING)
        return;
    if (asked.kind == QUERY_NUMBER && lookup->section) {
        find_in_section(lookup, lookup->section, asked.number, frames, warnings);
    } else if (asked.kind == QUERY_NUMBER && is_unlinked(lookup)) {
        /* Every section starts at 0. The first that has an answer gives it. */
        size_t before = frames->count, count = dwk_object_section_count(lookup->object);
        for (size_t i = 0; i < count && frames->count == before; i++)
            find_in_section(lookup, dwk_object_section_by_index(lookup->object, i), asked.number,
                            frames, warnings);
        /* Failing that, it may be an address that has no relocation. */
        if (frames->count == before && !dwk_object_section_at(lookup->object, asked.number))
            find_at_address(lookup, asked.context, asked.number, frames, warnings);
    } else {
        find_at_address(lookup, asked.context, asked.number, frames, warnings);
    }
}
