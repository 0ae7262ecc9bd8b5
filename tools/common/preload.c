#include "preload.h"

#include <dwarf/highlevel/die.h>

static void load_sections(const dwk_context *context)
{
    static const dwk_section_id ids[] = {DWK_SECTION_ABBREV, DWK_SECTION_RNGLISTS,
                                         DWK_SECTION_RANGES, DWK_SECTION_LINE, DWK_SECTION_STR};
    const dwk_section *section;
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++)
        (void)dwk_context_section(context, ids[i], 0, &section, NULL);
}

/* The first look-up reads every root from the first unit on, so this meets it halfway. */
static void load_roots(const dwk_context *context)
{
    size_t count = 0;
    (void)dwk_unit_count(context, &count, NULL);
    for (size_t i = count; i > count / 3; i--) {
        const dwk_unit *unit;
        dwk_die root;
        if (dwk_unit_by_index(context, i - 1, &unit, NULL) == DWK_OK)
            (void)dwk_unit_root(unit, &root, NULL);
    }
}

static void load(void *context)
{
    load_sections(context);
    load_roots(context);
}

void tool_preload(tool_worker *loader, const dwk_context *context)
{
    tool_worker_start(loader, load, (void *)context);
}
