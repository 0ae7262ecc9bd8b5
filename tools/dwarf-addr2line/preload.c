#include "preload.h"

static void *load_sections(void *context)
{
    static const dwk_section_id ids[] = {DWK_SECTION_ABBREV, DWK_SECTION_RNGLISTS,
                                         DWK_SECTION_RANGES, DWK_SECTION_LINE, DWK_SECTION_STR};
    const dwk_section *section;
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++)
        (void)dwk_context_section(context, ids[i], 0, &section, NULL);
    return NULL;
}

void preload_begin(preload *loading, const dwk_context *context)
{
    loading->started = pthread_create(&loading->thread, NULL, load_sections, (void *)context) == 0;
}

void preload_end(preload *loading)
{
    if (loading->started)
        pthread_join(loading->thread, NULL);
}
