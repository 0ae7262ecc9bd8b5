#include "lookup.h"

#include "common/text.h"

#include <dwarf/highlevel/attr.h>

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    char *end = text + strlen(text);
    while (end > text && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return text;
}

static bool parse_number(const char *text, int base, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, base);
    return isxdigit((unsigned char)*text) && *end == '\0' && errno == 0;
}

static query parse_symbol(const symbolizer *lookup, char *text, tool_warnings *warnings)
{
    char *plus = strchr(text, '+');
    uint64_t offset = 0;
    dwk_error error = {.status = DWK_E_ARGUMENT, .what = "not an address or a symbol"};
    if (plus)
        *plus = '\0';
    error.detail = trim(text);
    dwk_symbol_match symbol;
    const dwk_context *view;
    bool found =
        dwk_context_for_symbol(lookup->context, error.detail, &symbol, &view, NULL) == DWK_OK;
    if (found && plus) {
        error.what = "not an offset";
        error.detail = trim(plus + 1);
    }
    if (!found || (plus && !parse_number(error.detail, 0, &offset))) {
        tool_warn_once(warnings, &error);
        return (query){.kind = QUERY_NOTHING};
    }
    return (query){symbol.address + offset, QUERY_SYMBOL, view};
}

query parse_query(const symbolizer *lookup, char *text, tool_warnings *warnings)
{
    uint64_t number;
    if (!text) {
        tool_warn_once(
            warnings,
            &(dwk_error){.status = DWK_E_ARGUMENT,
                         .what = "a line holds a zero byte, as binary and UTF-16 input does"});
        return (query){.kind = QUERY_NOTHING};
    }
    if (strncmp(text, TOOL_BYTE_ORDER_MARK, strlen(TOOL_BYTE_ORDER_MARK)) == 0)
        text += strlen(TOOL_BYTE_ORDER_MARK);
    text = trim(text);
    /* perf sends a comma after each address, and takes its empty answer for the end of the last. */
    if (*text == '\0' || strcmp(text, ",") == 0)
        return (query){.kind = QUERY_NOTHING};
    if (parse_number(text, 16, &number))
        return (query){number, QUERY_NUMBER, lookup->context};
    return parse_symbol(lookup, text, warnings);
}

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
    } else {
        find_at_address(lookup, asked.context, asked.number, frames, warnings);
    }
}
