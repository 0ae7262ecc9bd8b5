/* Contexts on sections that the caller has loaded. */
#include "sections/core.h"

#include <string.h>

typedef struct given_sections {
    size_t count;
    dwk_section_bytes items[];
} given_sections;

static dwk_status find_section(void *state, dwk_section_id id, uint32_t instance,
                               dwki_section *section, dwk_error *error)
{
    (void)error;
    const given_sections *given = state;
    for (size_t i = 0; i < given->count; i++) {
        if (given->items[i].id == id && instance-- == 0) {
            section->public.bytes = given->items[i].bytes;
            section->public.address = given->items[i].address;
            return DWK_OK;
        }
    }
    return DWK_NOT_FOUND;
}

static dwk_status find_bytes(void *state, uint64_t address, dwk_bytes *bytes, dwk_error *error)
{
    (void)error;
    const given_sections *given = state;
    for (size_t i = 0; i < given->count; i++) {
        const dwk_section_bytes *section = &given->items[i];
        uint64_t offset = address - section->address;
        if (section->address != 0 && offset < section->bytes.size) {
            *bytes =
                (dwk_bytes){section->bytes.data + offset, section->bytes.size - (size_t)offset};
            return DWK_OK;
        }
    }
    return DWK_NOT_FOUND;
}

static const dwki_source bytes_source = {.section = find_section, .bytes_at = find_bytes};

dwk_status dwk_context_open_sections(const dwk_section_bytes *sections, size_t count,
                                     const dwk_target *target, const dwk_sections_options *options,
                                     dwk_context **context, dwk_error *error)
{
    DWKI_TRY(dwki_context_open_source(&bytes_source, NULL, target, options, context, error));
    size_t size = count * sizeof *sections;
    given_sections *given = dwki_arena_allocate(&(*context)->arena, 1, sizeof *given + size, error);
    if (!given) {
        dwk_context_close(*context);
        *context = NULL;
        return DWK_E_NO_MEMORY;
    }
    given->count = count;
    if (count > 0)
        memcpy(given->items, sections, size);
    (*context)->state = given;
    return DWK_OK;
}
