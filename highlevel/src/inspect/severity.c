#include <dwarf/highlevel/severity.h>

const char *dwk_severity_name(dwk_severity severity)
{
    switch (severity) {
    case DWK_SEVERITY_NOTE: return "note";
    case DWK_SEVERITY_WARNING: return "warning";
    case DWK_SEVERITY_ERROR: return "error";
    default: return "unknown";
    }
}
