#include "dump/output_limit.h"

#include "query/types/types_internal.h"

enum {
    FREE_OUTPUT = 16 << 20,
    OUTPUT_PER_BYTE = 512, /* real DIEs grow about 20 times in print, and line programs 150 */
};

dwki_output_limit dwki_output_limit_begin(const dwk_context *context, uint64_t bytes, dwk_sink sink)
{
    return (dwki_output_limit){.sink = sink,
                               .context = context,
                               .allowed = bytes ? bytes : FREE_OUTPUT,
                               .uncounted = bytes ? DWK_SECTION_NONE : DWK_SECTION_INFO};
}

static uint64_t size_of_sections(const dwk_context *context, dwk_section_id id)
{
    uint64_t size = 0;
    const dwk_section *section;
    for (uint32_t i = 0; dwk_context_section(context, id, i, &section, NULL) == DWK_OK; i++)
        size += section->bytes.size;
    return size;
}

static uint64_t size_of_split_units(const dwk_context *context)
{
    uint64_t size = 0;
    const dwk_unit *unit, *split;
    dwk_unit_iter units = dwk_unit_begin(context);
    for (dwk_status status; (status = dwk_unit_next(&units, &unit, NULL)) != DWK_END;) {
        if (status == DWK_OK && dwk_unit_split(unit, &split, NULL) == DWK_OK && split != unit &&
            !dwki_is_copy_of_unit(split))
            size += dwk_unit_get_info(split)->length;
    }
    return size;
}

/* To learn a size, a section must be inflated or a file opened. So only as much of the input is
 * counted as the text so far needs. */
static bool has_room(dwki_output_limit *limit, uint64_t bytes)
{
    while (limit->used + bytes > limit->allowed && limit->uncounted != DWK_SECTION_NONE) {
        bool is_section = dwk_section_name(limit->uncounted) != NULL;
        limit->allowed +=
            OUTPUT_PER_BYTE * (is_section ? size_of_sections(limit->context, limit->uncounted)
                                          : size_of_split_units(limit->context));
        limit->uncounted = is_section ? limit->uncounted + 1 : DWK_SECTION_NONE;
    }
    return limit->used + bytes <= limit->allowed;
}

static bool is_gap(char c)
{
    return c == '\n' || c == ' ' || c == ':' || c == '<';
}

/* A cut anywhere else could halve a character or a colour's escape sequence. */
static bool write_within_limit(void *user, const char *chars, size_t size)
{
    dwki_output_limit *limit = user;
    size_t kept = size;
    if (!has_room(limit, size)) {
        kept = limit->used < limit->allowed ? (size_t)(limit->allowed - limit->used) : 0;
        while (kept < size && !is_gap(chars[kept]))
            kept++;
    }
    limit->used += kept;
    if (kept > 0 && !limit->sink.write(limit->sink.user, chars, kept))
        return false;
    limit->was_reached = kept < size && limit->sink.write(limit->sink.user, "\n", 1);
    return kept == size;
}

dwk_sink dwki_output_limit_sink(dwki_output_limit *limit)
{
    return (dwk_sink){write_within_limit, limit};
}

bool dwki_output_limit_charge(dwki_output_limit *limit, uint64_t bytes)
{
    if (limit->used + bytes > limit->allowed)
        limit->was_reached |= !has_room(limit, bytes);
    limit->used += bytes;
    return !limit->was_reached;
}

dwk_error dwki_output_limit_error(const dwki_output_limit *limit)
{
    return (dwk_error){.status = DWK_E_LIMIT,
                       .flags = DWK_ERROR_HAS_VALUE,
                       .file = dwk_context_name(limit->context),
                       .what = "past the limit on the size of a dump's output",
                       .value = limit->allowed};
}
