/* Takes each expression rule of a file through its formula and back, and prints how many. */
#include <dwarf/highlevel/frames.h>
#include <dwarf/highlevel/open.h>

#include "support/formula_round_trip.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    dwk_context *context;
    if (argc != 2 || dwk_context_open(argv[1], NULL, &context, NULL) != DWK_OK)
        return 2;
    size_t count = 0;
    const char *fault = NULL;
    dwk_frames_iter records = dwk_frames_begin(context, DWK_SECTION_EH_FRAME);
    for (dwk_frame_record record; dwk_frames_next(&records, &record, NULL) == DWK_OK;) {
        if (record.entry.kind != DWK_FRAME_FDE)
            continue;
        dwk_cfi_iter iter = dwk_frame_instructions(record.cie, &record.fde);
        for (dwk_cfi_insn insn; !fault && dwk_cfi_next(&iter, &insn, NULL) == DWK_OK;) {
            if (insn.expression.size > 0) {
                fault = formula_round_trip_fault(&insn, &record.cie->params);
                count++;
            }
        }
    }
    dwk_context_close(context);
    printf("%zu\n", count);
    if (fault)
        fprintf(stderr, "the last rule does not round-trip: %s\n", fault);
    return fault ? 1 : 0;
}
