/* Checks that a running program's unwinder can find the FDEs that the file has. */
#include "verify/symbols/symbols.h"

#include <dwarf/highlevel/frames.h>
#include <dwarf/highlevel/open.h>

#include <string.h>

void dwki_check_empty_fde(dwki_verifier *v, const dwk_section *section, const dwk_eh_frame_hdr *hdr,
                          const dwk_eh_frame_hdr_entry *entry, uint64_t place)
{
    dwk_eh_frame_hdr_entry found;
    dwk_frame_record hidden;
    if (dwk_eh_frame_hdr_find(hdr, entry->location, &found) != DWK_OK || found.fde != entry->fde ||
        dwk_frames_find(v->context, entry->location, &hidden, NULL) != DWK_OK ||
        hidden.section->id != DWK_SECTION_EH_FRAME)
        return;
    v->address = entry->location;
    v->has_address = true;
    dwki_report(v, DWKI_CHECK_EH_HDR_EMPTY_FDE, section, place,
                "the entry for " DWKI_ADDRESS
                " leads to an empty FDE, so an unwinder never finds the "
                "one for " DWKI_RANGE " at .eh_frame+" DWKI_HEX,
                entry->location, hidden.fde.range.begin, hidden.fde.range.end, hidden.entry.offset);
    v->has_address = false;
}

/* A symbol table may add a version, as in `name@GCC_3.0`. */
static bool imports(const dwk_object *object, const char *name)
{
    size_t size = strlen(name);
    const dwk_symbol *symbol;
    for (size_t i = 0; dwk_object_symbol_by_index(object, i, &symbol, NULL) == DWK_OK; i++) {
        if (!(symbol->flags & DWK_SYMBOL_IS_DEFINED) && strncmp(symbol->name, name, size) == 0 &&
            (symbol->name[size] == '\0' || symbol->name[size] == '@'))
            return true;
    }
    return false;
}

/* Whether an exception is known to pass through the file's own frames. */
static bool meets_exceptions(const dwk_context *context, const dwk_object *object)
{
    dwk_frames_iter iter = dwk_frames_begin(context, DWK_SECTION_EH_FRAME);
    dwk_frame_record record;
    bool has_code = false;
    for (dwk_status status; (status = dwk_frames_next(&iter, &record, NULL)) != DWK_END;) {
        if (status == DWK_E_NO_MEMORY)
            return false;
        if (status != DWK_OK || !dwk_frames_is_live(context, &record))
            continue;
        if (!record.fde.lsda.null)
            return true;
        has_code = true;
    }
    return has_code &&
           (imports(object, "__cxa_throw") || imports(object, "_Unwind_RaiseException"));
}

/* Static programs, and start-up code on some systems, hand their FDEs to the unwinder instead.
 * Arm's exceptions have an index of their own. */
void dwki_verify_unwinder_headers(dwki_verifier *v)
{
    const dwk_object *object = dwk_context_object(v->context);
    const dwk_object_info *info = object ? dwk_object_get_info(object) : NULL;
    if (!info || !info->is_dynamic || dwk_object_section_by_name(object, ".ARM.exidx", 0))
        return;
    const dwk_section *hdr = dwki_verify_section(v, DWK_SECTION_EH_FRAME_HDR, 0);
    if ((hdr && info->eh_frame_hdr == hdr->address) || !meets_exceptions(v->context, object) ||
        imports(object, "__register_frame_info"))
        return;
    const char *result = "so an exception that reaches this file's code ends the program";
    if (info->eh_frame_hdr == 0)
        dwki_report(v, DWKI_CHECK_EH_HDR_NO_SEGMENT, hdr, 0, "the file has no PT_GNU_EH_FRAME, %s",
                    result);
    else if (hdr)
        dwki_report(v, DWKI_CHECK_EH_HDR_NO_SEGMENT, hdr, 0,
                    "PT_GNU_EH_FRAME is at " DWKI_ADDRESS ", and the table at " DWKI_ADDRESS ", %s",
                    info->eh_frame_hdr, hdr->address, result);
}
