/* How bad a finding is. Part of dwarfkit::inspect, which needs lowlevel alone. */
#ifndef DWK_HIGHLEVEL_SEVERITY_H
#define DWK_HIGHLEVEL_SEVERITY_H

#include <dwarf/lowlevel/base.h>

DWK_BEGIN_DECLS

typedef uint32_t dwk_severity;
enum {
    DWK_SEVERITY_NOTE = 1,    /* a known habit of a toolchain */
    DWK_SEVERITY_WARNING = 2, /* a real defect that readers survive */
    DWK_SEVERITY_ERROR = 3,   /* a correct reader would fail or give a wrong answer */
};

/* "note", "warning" or "error". Never NULL. */
DWK_API const char *dwk_severity_name(dwk_severity severity);

DWK_END_DECLS

#endif
