/* Reads numbers, runs an escape into a row, and evaluates that row's expression. */
#include <dwarf/lowlevel/cfi_row.h>
#include <dwarf/lowlevel/eval.h>

#include <inttypes.h>
#include <stdio.h>

static bool answer(void *user, const dwk_eval_request *request, dwk_eval_answer *reply)
{
    (void)user;
    reply->number = request->kind == DWK_REQUEST_REGISTER ? 0x1000 : request->number * 2;
    return true;
}

int main(void)
{
    static const uint8_t numbers[] = {0x34, 0x12, 0xe5, 0x8e, 0x26};
    dwk_reader reader = dwk_reader_begin((dwk_bytes){numbers, sizeof numbers}, false);
    dwk_error error;
    printf("%#x\n", dwk_read_u16(&reader));
    printf("%" PRIu64 "\n", dwk_read_uleb128(&reader));
    dwk_read_u8(&reader);
    printf("%s", dwk_status_name(dwk_reader_status(&reader, &error)));
    printf(" at %" PRIu64 "\n", error.offset);

    static const uint8_t escape[] = {0x0f, 3, 0x77, 8, 6, 0x86, 2};
    dwk_cfi_params params = {.arch = DWK_ARCH_X86_64};
    dwk_cfi_rule storage[DWK_CFI_RULES_ADVISED];
    dwk_cfi_state state;
    dwk_cfi_state_init(&state, &params, storage, DWK_CFI_RULES_ADVISED);
    dwk_cfi_iter iter = dwk_cfi_begin((dwk_bytes){escape, sizeof escape}, &params);
    dwk_cfi_insn insn;
    while (dwk_cfi_next(&iter, &insn, &error) == DWK_OK &&
           dwk_cfi_state_apply(&state, &insn, &error) == DWK_OK)
        puts(dwk_cfi_opcode_name(insn.opcode, params.arch));
    const dwk_cfi_rule *rule = dwk_cfi_row_rule(&state.row, 6);
    uint64_t cfa;
    if (!rule || dwk_eval_number(state.row.cfa.expression, (dwk_encoding){.address_size = 8}, NULL,
                                 answer, NULL, &cfa, &error) != DWK_OK)
        return 1;
    printf("%s at %#" PRIx64 "%" PRId64 "\n", dwk_register_name(params.arch, rule->reg), cfa,
           rule->offset);
    return 0;
}
