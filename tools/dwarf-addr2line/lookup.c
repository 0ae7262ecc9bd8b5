#include "lookup.h"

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

static const dwk_symbol *symbol_named(const symbolizer *lookup, const char *name)
{
    const dwk_symbol *symbol;
    const dwk_object *debug_file;
    if (dwk_object_symbol_named(lookup->object, name, &symbol, NULL) == DWK_OK)
        return symbol;
    if (dwk_context_debug_file(lookup->context, &debug_file, NULL) == DWK_OK &&
        dwk_object_symbol_named(debug_file, name, &symbol, NULL) == DWK_OK)
        return symbol;
    return NULL;
}

static bool parse_symbol(symbolizer *lookup, char *text, uint64_t *address)
{
    char *plus = strchr(text, '+');
    uint64_t offset = 0;
    dwk_error error = {.status = DWK_E_ARGUMENT, .what = "not an address or a symbol"};
    if (plus)
        *plus = '\0';
    error.detail = trim(text);
    const dwk_symbol *symbol = symbol_named(lookup, error.detail);
    if (symbol && plus) {
        error.what = "not an offset";
        error.detail = trim(plus + 1);
    }
    if (!symbol || (plus && !parse_number(error.detail, 0, &offset))) {
        tool_warn_once(&lookup->warnings, &error);
        return false;
    }
    *address = symbol->address + offset;
    return true;
}

static bool make_room(symbolizer *lookup, size_t count)
{
    if (count < lookup->capacity)
        return true;
    size_t capacity = 2 * lookup->capacity + 16;
    dwk_source_frame *frames = reallocarray(lookup->frames, capacity, sizeof *frames);
    if (!frames) {
        tool_warn_once(&lookup->warnings,
                       &(dwk_error){.status = DWK_E_NO_MEMORY, .what = "out of memory"});
        return false;
    }
    lookup->frames = frames;
    lookup->capacity = capacity;
    return true;
}

static bool is_c_plus_plus(const dwk_unit *unit)
{
    dwk_die root;
    uint64_t language;
    if (dwk_unit_root(unit, &root, NULL) != DWK_OK ||
        dwk_die_unsigned(&root, DWK_AT_language, &language, NULL) != DWK_OK)
        return false;
    return language == DWK_LANG_C_plus_plus || language == DWK_LANG_C_plus_plus_03 ||
           language == DWK_LANG_C_plus_plus_11 || language == DWK_LANG_C_plus_plus_14 ||
           language == DWK_LANG_C_plus_plus_17 || language == DWK_LANG_C_plus_plus_20;
}

/* GCC writes no linkage name for a C++ function that is local to its file, but its symbol has it.
 */
static void complete_linkage_name(const symbolizer *lookup, uint64_t address,
                                  dwk_source_frame *frame)
{
    dwk_symbol_match symbol;
    if (!frame->linkage_name && frame->die.unit && !(frame->flags & DWK_SOURCE_INLINED) &&
        is_c_plus_plus(frame->die.unit) &&
        dwk_context_symbol_at(lookup->context, address, &symbol, NULL) == DWK_OK &&
        strncmp(symbol.name, "_Z", 2) == 0)
        frame->linkage_name = symbol.name;
}

static size_t find_frames(symbolizer *lookup, uint64_t address)
{
    dwk_source_frame_iter iter = dwk_source_frame_begin(lookup->context, address);
    size_t count = 0;
    while ((count == 0 || lookup->inlines) && make_room(lookup, count)) {
        dwk_error error;
        dwk_status status = dwk_source_frame_next(&iter, &lookup->frames[count], &error);
        if (status == DWK_END)
            break;
        if (status == DWK_OK)
            complete_linkage_name(lookup, address, &lookup->frames[count++]);
        else
            tool_warn_once(&lookup->warnings, &error);
    }
    return count;
}

static size_t find_in_section(symbolizer *lookup, const dwk_object_section *section,
                              uint64_t offset)
{
    bool holds = section->flags & DWK_OBJECT_SECTION_ALLOCATED && offset < section->size;
    return holds ? find_frames(lookup, section->address + offset) : 0;
}

/* Every section of an unlinked object starts at 0. The first that has an answer gives it. */
static size_t find_at_number(symbolizer *lookup, uint64_t number)
{
    if (lookup->section)
        return find_in_section(lookup, lookup->section, number);
    if (!dwk_object_get_info(lookup->object)->made_up_addresses)
        return find_frames(lookup, number);
    size_t count = 0;
    for (size_t i = 0; count == 0 && i < dwk_object_section_count(lookup->object); i++)
        count = find_in_section(lookup, dwk_object_section_at(lookup->object, i), number);
    return count;
}

static uint64_t address_as_asked(const symbolizer *lookup, uint64_t address)
{
    const dwk_object_section *section = dwk_object_get_info(lookup->object)->made_up_addresses
                                            ? dwk_object_locate(lookup->object, address)
                                            : NULL;
    return section ? address - section->address : address;
}

answer look_up(symbolizer *lookup, char *text)
{
    answer found = {0};
    uint64_t number;
    text = trim(text);
    /* perf sends a comma after each address, and takes its empty answer for the end of the last. */
    if (*text == '\0' || strcmp(text, ",") == 0)
        return found;
    if (parse_number(text, 16, &number)) {
        found.address = number;
        found.count = find_at_number(lookup, number);
    } else if (parse_symbol(lookup, text, &number)) {
        found.address = address_as_asked(lookup, number);
        found.count = find_frames(lookup, number);
    }
    found.frames = lookup->frames;
    return found;
}
