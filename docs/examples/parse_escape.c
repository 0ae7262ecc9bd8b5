/* Parses the bytes of a `.cfi_escape` directive, as an assembler would. Links lowlevel alone.
 *
 *     parse_escape 0x0f 3 0x77 8 6
 */
#include <dwarf/lowlevel/cfi.h>
#include <dwarf/lowlevel/expr.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const dwk_arch arch = DWK_ARCH_X86_64;

static dwk_status list_operations(const dwk_cfi_insn *insn, dwk_error *error)
{
    dwk_encoding encoding = {.address_size = dwk_arch_abi(arch)->address_size};
    dwk_expr_iter iter = dwk_expr_begin(insn->expression, encoding);
    dwk_expr_op op;
    dwk_status status;
    while ((status = dwk_expr_next(&iter, &op, error)) == DWK_OK) {
        uint64_t number;
        const char *name =
            dwk_expr_op_register(&op, &number) ? dwk_register_name(arch, number) : NULL;
        printf("    %s%s%s\n", dwk_constant_name(DWK_FAMILY_OP, op.opcode), name ? " " : "",
               name ? name : "");
    }
    if (status == DWK_END)
        return DWK_OK;
    /* The expression is the instruction's last bytes. */
    error->offset += insn->offset + insn->size - insn->expression.size;
    return status;
}

int main(int argc, char **argv)
{
    uint8_t bytes[256];
    size_t size = 0;
    for (int i = 1; i < argc; i++) {
        char *end;
        unsigned long value = strtoul(argv[i], &end, 0);
        if (size == sizeof bytes || end == argv[i] || *end != '\0' || value > UINT8_MAX) {
            fprintf(stderr, "usage: parse_escape BYTE... (at most %zu)\n", sizeof bytes);
            return 2;
        }
        bytes[size++] = (uint8_t)value;
    }

    dwk_cfi_params params = {.arch = arch};
    dwk_cfi_iter iter = dwk_cfi_begin((dwk_bytes){bytes, size}, &params);
    dwk_cfi_insn insn;
    dwk_error error;
    dwk_status status;
    while ((status = dwk_cfi_next(&iter, &insn, &error)) == DWK_OK) {
        printf("%" PRIu64 ": %s\n", insn.offset, dwk_cfi_opcode_name(insn.opcode, arch));
        status = list_operations(&insn, &error);
        if (status != DWK_OK)
            break;
    }
    if (status == DWK_END)
        return 0;
    fprintf(stderr, "byte %" PRIu64 ": %s\n", error.offset, error.what);
    return 1;
}
