/* Checks of a file as a whole: that its sections load and its companions are there. */
#include "verify/info/supplement.h"
#include "verify/run.h"

#include <dwarf/highlevel/open.h>

static bool holds_units(dwk_section_id id)
{
    return id == DWK_SECTION_INFO || id == DWK_SECTION_TYPES || id == DWK_SECTION_INFO_DWO ||
           id == DWK_SECTION_TYPES_DWO;
}

static size_t instance_limit(const dwk_context *context)
{
    const dwk_object *object = dwk_context_object(context);
    return object ? dwk_object_section_count(object) : 0;
}

static void check_sections(dwki_verifier *v, dwk_section_id id)
{
    /* A source that fails for every instance must not keep this loop going. */
    size_t failures_left = instance_limit(v->context) + 1;
    for (uint32_t instance = 0; failures_left > 0 && !v->stopped; instance++) {
        const dwk_section *section;
        dwk_error error;
        dwk_status status = dwk_context_section(v->context, id, instance, &section, &error);
        if (status == DWK_NOT_FOUND)
            return;
        if (status != DWK_OK) {
            failures_left--;
            v->summary.sections_past_limits += status == DWK_E_LIMIT;
            dwki_report_error(v, DWKI_CHECK_SECTION_UNREADABLE, NULL, 0, &error);
        } else if (section->problem) {
            dwki_report_error(v, DWKI_CHECK_SECTION_UNREADABLE, section, 0, section->problem);
        } else if (holds_units(id) && section->bytes.size == 0) {
            dwki_report(v, DWKI_CHECK_UNIT_SECTION_EMPTY, section, 0, "the section is empty");
        }
    }
}

static void report_debug_file(dwki_verifier *v, const dwk_error *error)
{
    bool is_stale = error->status == DWK_E_MISSING && (error->flags & DWK_ERROR_STALE);
    dwki_report_error(v, is_stale ? DWKI_CHECK_DEBUG_FILE_STALE : DWKI_CHECK_DEBUG_FILE_MISSING,
                      NULL, 0, error);
}

static void check_companions(dwki_verifier *v)
{
    dwk_error error;
    const dwk_object *debug_file;
    if (dwk_context_debug_file(v->context, &debug_file, &error) < 0)
        report_debug_file(v, &error);

    const dwk_context *companion;
    if (!dwki_verifier_file(v)->is_supplement &&
        dwk_context_supplement(v->context, &companion, &error) < 0 &&
        dwki_uses_supplement(v->context))
        dwki_report_error(v, DWKI_CHECK_COMPANION_MISSING, NULL, 0, &error);

    dwk_status status = DWK_OK;
    for (size_t i = 0; (status == DWK_OK || status == DWK_E_MISSING) && !v->stopped; i++) {
        status = dwk_context_mapped_object_by_index(v->context, i, &companion, &error);
        if (status < 0)
            report_debug_file(v, &error);
    }
}

void dwki_verify_file(dwki_verifier *v)
{
    check_companions(v);
    for (dwk_section_id id = DWK_SECTION_INFO; dwk_section_name(id); id++)
        check_sections(v, id);
}
