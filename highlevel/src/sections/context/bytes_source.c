/* Contexts on sections that the caller has loaded. */
#include "sections/context/layout.h"

#include <string.h>

typedef struct given_sections {
    size_t count;
    size_t starts[DWKI_SECTION_ID_COUNT + 1]; /* where the sections with each id start */
    dwk_section_bytes items[];                /* sorted by id */
} given_sections;

static int compare_ids(const void *left, const void *right)
{
    const dwk_section_bytes *a = left, *b = right;
    return dwki_compare_u64(a->id, b->id);
}

static dwk_status find_section(void *state, dwk_section_id id, uint32_t instance,
                               dwki_section *section, dwk_error *error)
{
    (void)error;
    const given_sections *given = state;
    if (instance >= given->starts[id + 1] - given->starts[id])
        return DWK_NOT_FOUND;
    const dwk_section_bytes *found = &given->items[given->starts[id] + instance];
    section->public.bytes = found->bytes;
    section->public.address = found->address;
    return DWK_OK;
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

static dwk_status keep_sections(dwk_context *context, const dwk_section_bytes *sections,
                                size_t count, dwk_error *error)
{
    size_t size = count * sizeof *sections;
    given_sections *given = dwki_arena_allocate(&context->arena, 1, sizeof *given + size, error);
    if (!given)
        return DWK_E_NO_MEMORY;
    given->count = count;
    if (count > 0)
        memcpy(given->items, sections, size);
    DWKI_TRY(
        dwki_sort(&context->memory, given->items, count, sizeof *sections, compare_ids, error));
    size_t start = 0;
    for (size_t id = 0; id < DWKI_COUNT(given->starts); id++) {
        while (start < count && given->items[start].id < id)
            start++;
        given->starts[id] = start;
    }
    context->state = given;
    return DWK_OK;
}

dwk_status dwk_context_open_sections(const dwk_section_bytes *sections, size_t count,
                                     const dwk_target *target, const dwk_sections_options *options,
                                     dwk_context **context, dwk_error *error)
{
    DWKI_TRY(dwki_context_open_source(&bytes_source, NULL, target, options, context, error));
    dwk_status status = keep_sections(*context, sections, count, error);
    if (status != DWK_OK) {
        dwk_context_close(*context);
        *context = NULL;
    }
    return status;
}
