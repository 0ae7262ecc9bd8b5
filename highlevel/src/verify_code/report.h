/* Puts findings into words, and hands them to the caller. */
#ifndef DWKI_VERIFY_CODE_REPORT_H
#define DWKI_VERIFY_CODE_REPORT_H

#include "verify_code/rules.h"

#include <dwarf/highlevel/verify_code.h>

typedef struct dwki_code_reporter {
    const dwk_context *context;
    const dwki_machine *machine;
    dwk_verify_options options;
    dwk_verify_code_summary summary;
} dwki_code_reporter;

/* Each gives DWK_END if the caller wants no more findings. */
dwk_status dwki_report_mismatch(dwki_code_reporter *reporter, const dwki_mismatch *mismatch,
                                bool habit);
dwk_status dwki_report_missing_fde(dwki_code_reporter *reporter, const char *name,
                                   uint64_t address);

#endif
