/* Encodes a formula, prints it both ways, and checks a faulty escape. */
#include <dwarf/highlevel/cfi_print.h>
#include <dwarf/highlevel/cfi_verify.h>
#include <dwarf/highlevel/formula.h>

#include <inttypes.h>
#include <stdio.h>

static bool write_file(void *file, const char *text, size_t size)
{
    return fwrite(text, 1, size, file) == size;
}

static void report(void *user, const dwk_bytecode_finding *finding)
{
    (void)user;
    printf("%s %s at %" PRIu64 "\n", dwk_severity_name(finding->severity), finding->id,
           finding->offset);
}

int main(void)
{
    static const char formula[] = "cfa = [rsp + 8]";
    dwk_cfi_params params = {.arch = DWK_ARCH_X86_64};
    dwk_sink sink = {write_file, stdout};
    uint8_t bytes[16];
    size_t size;
    if (dwk_formula_encode(formula, sizeof formula - 1, &params, bytes, 16, &size, NULL) != DWK_OK)
        return 1;
    dwk_cfi_iter iter = dwk_cfi_begin((dwk_bytes){bytes, size}, &params);
    dwk_cfi_insn insn;
    if (dwk_cfi_next(&iter, &insn, NULL) != DWK_OK)
        return 1;
    dwk_cfi_print(&insn, &params, NULL, sink, NULL);
    putchar('\n');
    dwk_formula_print(&insn, &params, sink, NULL);
    putchar('\n');

    static const uint8_t faulty[] = {0x0f, 3, 0x77, 8, 0x22};
    dwk_bytecode_reporter reporter = {report, NULL};
    printf("%zu\n", dwk_cfi_verify((dwk_bytes){faulty, sizeof faulty}, &params, NULL, reporter));
    return 0;
}
