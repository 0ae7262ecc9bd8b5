/* code_findings fast|full JOBS FILE...
 * Prints every finding against machine code, made with the verifier's shortcuts or without them. */
#include "../../highlevel/src/verify/shortcuts.h"

#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/verify_code.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool print_finding(void *user, const dwk_finding *finding)
{
    (void)user;
    return printf("%s %#" PRIx64 " %s\n", finding->check->id, finding->address, finding->message) >
           0;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    bool is_full = strcmp(argv[1], "full") == 0;
    dwk_verify_options verify = {.struct_size = sizeof verify,
                                 .flags =
                                     DWK_VERIFY_NOTES | (is_full ? DWKI_VERIFY_NO_SHORTCUTS : 0),
                                 .jobs = (unsigned)strtoul(argv[2], NULL, 10),
                                 .report = print_finding};
    dwk_verify_code_options options = {.struct_size = sizeof options, .verify = &verify};
    for (int i = 3; i < argc; i++) {
        dwk_context *context;
        if (dwk_context_open(argv[i], NULL, &context, NULL) != DWK_OK)
            return 2;
        dwk_verify_code_summary summary;
        dwk_status status = dwk_verify_code(context, &options, &summary, NULL);
        dwk_context_close(context);
        if (status != DWK_OK)
            return 2;
        printf("checked %" PRIu64 " of %" PRIu64 " in %s\n", summary.checked, summary.instructions,
               argv[i]);
    }
    return 0;
}
