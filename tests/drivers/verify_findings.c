/* verify_findings fast|full FILE...
 * Prints every error and warning, found with the verifier's shortcuts or without them. */
#include "../../highlevel/src/verify/shortcuts.h"

#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/verify.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool write_out(void *user, const char *text, size_t size)
{
    return fwrite(text, 1, size, user) == size;
}

static bool print_finding(void *user, const dwk_finding *finding)
{
    printf("%s %s %s+%#" PRIx64 " %#" PRIx64 " ", finding->check->id, finding->file,
           finding->section ? finding->section : "", finding->offset, finding->die_offset);
    dwk_text_print(finding->message, (dwk_sink){write_out, user});
    return putchar('\n') != EOF;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    bool is_full = strcmp(argv[1], "full") == 0;
    dwk_verify_options options = {.struct_size = sizeof options,
                                  .flags = is_full ? DWKI_VERIFY_NO_SHORTCUTS : 0,
                                  .report = print_finding,
                                  .user = stdout};
    for (int i = 2; i < argc; i++) {
        dwk_context *context;
        if (dwk_context_open(argv[i], NULL, &context, NULL) != DWK_OK)
            return 2;
        dwk_status status = dwk_verify(context, &options, NULL, NULL);
        dwk_context_close(context);
        if (status != DWK_OK)
            return 2;
    }
    return 0;
}
