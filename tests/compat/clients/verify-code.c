/* Checks a function whose unwind table lacks a push. */
#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/verify_code.h>

#include <inttypes.h>
#include <stdio.h>

static bool report(void *user, const dwk_finding *finding)
{
    (void)user;
    return printf("%s in %s\n", finding->check->id, finding->section) > 0;
}

int main(void)
{
    dwk_verify_options verify = {.struct_size = sizeof verify, .report = report};
    dwk_verify_code_options options = {.struct_size = sizeof options, .verify = &verify};
    dwk_verify_code_summary summary;
    dwk_context *context;
    if (dwk_context_open("faulty.o", NULL, &context, NULL) != DWK_OK ||
        dwk_verify_code(context, &options, &summary, NULL) != DWK_OK)
        return 1;
    printf("%" PRIu64 " function, %" PRIu64 " instructions\n", summary.functions,
           summary.instructions);
    dwk_context_close(context);
    return 0;
}
