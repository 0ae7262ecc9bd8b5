/* Call frame instructions on bare bytes: decoding, encoding, printing, applying and checking. */
#include "support/support.h"

#include <dwarf/highlevel/cfi_print.h>
#include <dwarf/highlevel/cfi_verify.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const dwk_cfi_params x86_64 = {.arch = DWK_ARCH_X86_64},
                            aarch64 = {.arch = DWK_ARCH_AARCH64}, sparc = {.arch = DWK_ARCH_SPARC};

static captured_text output;

static dwk_sink fresh_output(void)
{
    output.size = 0;
    output.text[0] = '\0';
    return capture(&output);
}

START_TEST(decodes_prints_and_encodes_every_opcode)
{
    const struct {
        const dwk_cfi_params *params;
        dwk_bytes bytes;
        const char *text;
    } cases[] = {
        {NULL, BYTES(0x85, 2), "DW_CFA_offset: reg5 2"},
        {&x86_64, BYTES(0x00), "DW_CFA_nop:"},
        {&x86_64, BYTES(0x01, 0, 2, 0, 0, 0, 0, 0, 0), "DW_CFA_set_loc: 200"},
        {&aarch64, BYTES(0x43), "DW_CFA_advance_loc: 12 to 0x10c"},
        {&x86_64, BYTES(0x02, 0xff), "DW_CFA_advance_loc1: 255 to 0x1ff"},
        {&x86_64, BYTES(0x03, 0, 1), "DW_CFA_advance_loc2: 256 to 0x200"},
        {&x86_64, BYTES(0x04, 0, 0, 1, 0), "DW_CFA_advance_loc4: 65536 to 0x10100"},
        {&x86_64, BYTES(0x1d, 0, 0, 0, 0, 1, 0, 0, 0),
         "DW_CFA_MIPS_advance_loc8: 4294967296 to 0x100000100"},
        {&x86_64, BYTES(0x86, 2), "DW_CFA_offset: RBP -16"},
        {&x86_64, BYTES(0xc3), "DW_CFA_restore: RBX"},
        {&x86_64, BYTES(0x05, 17, 4), "DW_CFA_offset_extended: XMM0 -32"},
        {&x86_64, BYTES(0x06, 17), "DW_CFA_restore_extended: XMM0"},
        {&x86_64, BYTES(0x07, 16), "DW_CFA_undefined: RIP"},
        {&x86_64, BYTES(0x08, 0xc8, 1), "DW_CFA_same_value: reg200"},
        {&x86_64, BYTES(0x09, 16, 5), "DW_CFA_register: RIP RDI"},
        {&x86_64, BYTES(0x0a), "DW_CFA_remember_state:"},
        {&x86_64, BYTES(0x0b), "DW_CFA_restore_state:"},
        {&aarch64, BYTES(0x0c, 31, 16), "DW_CFA_def_cfa: SP +16"},
        {&aarch64, BYTES(0x0d, 29), "DW_CFA_def_cfa_register: X29"},
        {&x86_64, BYTES(0x0e, 0x80, 0x80, 0x80, 0x80, 0x10), "DW_CFA_def_cfa_offset: +4294967296"},
        {&x86_64, BYTES(0x0f, 3, 0x77, 8, 6),
         "DW_CFA_def_cfa_expression: DW_OP_breg7 RSP+8, DW_OP_deref"},
        {&x86_64, BYTES(0x10, 3, 0), "DW_CFA_expression: RBX <empty>"},
        {&x86_64, BYTES(0x11, 3, 0x7e), "DW_CFA_offset_extended_sf: RBX 16"},
        {&x86_64, BYTES(0x12, 7, 0x7e), "DW_CFA_def_cfa_sf: RSP 16"},
        {&x86_64, BYTES(0x13, 1), "DW_CFA_def_cfa_offset_sf: -8"},
        {&x86_64, BYTES(0x14, 7, 0), "DW_CFA_val_offset: RSP 0"},
        {&x86_64, BYTES(0x15, 7, 0x7f), "DW_CFA_val_offset_sf: RSP 8"},
        {&x86_64, BYTES(0x16, 3, 1, 0x30), "DW_CFA_val_expression: RBX DW_OP_lit0"},
        {&aarch64, BYTES(0x2b, 2, 0x7e), "DW_CFA_AARCH64_set_ra_state: 2 -8"},
        {&aarch64, BYTES(0x2c), "DW_CFA_AARCH64_negate_ra_state_with_pc:"},
        {&aarch64, BYTES(0x2d), "DW_CFA_AARCH64_negate_ra_state:"},
        {&sparc, BYTES(0x2d), "DW_CFA_GNU_window_save:"},
        {&x86_64, BYTES(0x2e, 16), "DW_CFA_GNU_args_size: +16"},
        {&x86_64, BYTES(0x2f, 3, 2), "DW_CFA_GNU_negative_offset_extended: RBX 16"},
        {&x86_64, BYTES(0x30, 7, 8, 3), "DW_CFA_LLVM_def_aspace_cfa: RSP +8 in addrspace3"},
        {&x86_64, BYTES(0x31, 7, 0x7e, 3), "DW_CFA_LLVM_def_aspace_cfa_sf: RSP 16 in addrspace3"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        dwk_bytes bytes = cases[i].bytes;
        dwk_cfi_iter iter = dwk_cfi_begin(bytes, cases[i].params);
        dwk_cfi_insn insn;
        uint64_t location = 0x100;
        assert_ok(dwk_cfi_next(&iter, &insn, NULL));
        assert_ok(dwk_cfi_print(&insn, cases[i].params, &location, fresh_output(), NULL));
        ck_assert_str_eq(output.text, cases[i].text);
        ck_assert_uint_eq(insn.size, bytes.size);

        uint8_t encoded[16];
        size_t size;
        assert_ok(dwk_cfi_encode(&insn, cases[i].params, encoded, sizeof encoded, &size, NULL));
        ck_assert_uint_eq(size, bytes.size);
        ck_assert_mem_eq(encoded, bytes.data, size);
        assert_status(dwk_cfi_encode(&insn, cases[i].params, encoded, size - 1, &size, NULL),
                      DWK_E_LIMIT);
        assert_status(dwk_cfi_next(&iter, &insn, NULL), DWK_END);

        while (--bytes.size > 0) {
            iter = dwk_cfi_begin(bytes, cases[i].params);
            assert_status(dwk_cfi_next(&iter, &insn, NULL), DWK_E_TRUNCATED);
            assert_status(dwk_cfi_next(&iter, &insn, NULL), DWK_E_TRUNCATED);
        }
    }
}
END_TEST

START_TEST(refuses_operands_that_do_not_fit)
{
    const dwk_cfi_insn cases[] = {
        {.opcode = DWK_CFA_advance_loc, .value = 256},
        {.opcode = DWK_CFA_advance_loc, .value = 6},
        {.opcode = DWK_CFA_advance_loc1, .value = 1024},
        {.opcode = DWK_CFA_offset, .reg = 64},
        {.opcode = DWK_CFA_offset, .displacement = 8},
        {.opcode = DWK_CFA_offset_extended_sf, .displacement = 4},
        {.opcode = DWK_CFA_def_cfa_offset, .displacement = -8},
        {.opcode = DWK_CFA_set_loc, .value = (uint64_t)1 << 32},
    };
    dwk_cfi_params params = {.arch = DWK_ARCH_AARCH64, .address_size = 4};
    uint8_t out[16];
    size_t size;
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_status(dwk_cfi_encode(&cases[i], &params, out, sizeof out, &size, NULL),
                      DWK_E_OVERFLOW);

    dwk_cfi_insn unknown = {.opcode = 0x1000};
    dwk_cfi_state state;
    dwk_cfi_state_init(&state, NULL, NULL, 0);
    assert_status(dwk_cfi_encode(&unknown, NULL, out, sizeof out, &size, NULL), DWK_E_UNSUPPORTED);
    assert_status(dwk_cfi_print(&unknown, NULL, NULL, fresh_output(), NULL), DWK_E_UNSUPPORTED);
    assert_status(dwk_cfi_state_apply(&state, &unknown, NULL), DWK_E_UNSUPPORTED);
    ck_assert_uint_eq(dwk_cfi_verify_insn(&unknown, NULL, NULL, (dwk_bytecode_reporter){0}), 1);
}
END_TEST

static uint64_t random_number(uint64_t *seed)
{
    uint64_t bits = next_random(seed);
    return bits >> next_random(seed) % 64;
}

static dwk_cfi_insn random_insn(uint64_t *seed, const dwk_cfi_params *params)
{
    static const uint8_t block[200] = {1, 2, 3};
    dwk_cfi_insn insn = {0};
    do
        insn.opcode = (uint32_t)(next_random(seed) % 256);
    while (!dwk_cfi_opcode_name(insn.opcode, params->arch));
    for (size_t i = 0; i < 3; i++) {
        uint64_t number = random_number(seed), sign = next_random(seed) & 1 ? 1 : UINT64_MAX;
        switch (dwk_cfi_opcode_operand(insn.opcode, i)) {
        case DWK_CFI_OPERAND_NONE: break;
        case DWK_CFI_OPERAND_REGISTER: insn.reg = (uint32_t)number; break;
        case DWK_CFI_OPERAND_SOURCE: insn.source = (uint32_t)number; break;
        case DWK_CFI_OPERAND_ADDRESS_SPACE: insn.address_space = (uint32_t)number; break;
        case DWK_CFI_OPERAND_DISPLACEMENT:
        case DWK_CFI_OPERAND_FACTORED_DISPLACEMENT:
            insn.displacement = (int64_t)(number * sign * (uint64_t)params->data_alignment);
            break;
        case DWK_CFI_OPERAND_EXPRESSION:
            insn.expression = (dwk_bytes){block, (size_t)(number % sizeof block)};
            break;
        default: insn.value = number * params->code_alignment;
        }
    }
    return insn;
}

START_TEST(decoding_returns_what_was_encoded)
{
    uint64_t seed = 2;
    size_t encoded = 0;
    for (int i = 0; i < 100000; i++) {
        dwk_cfi_params params = {.arch = DWK_ARCH_AARCH64, .address = 0x1000};
        params.address_size = (uint8_t)(1 + next_random(&seed) % 8);
        params.big_endian = next_random(&seed) & 1;
        params.address_encoding = next_random(&seed) & 1 ? 0x1b : 0;
        params.code_alignment = 1 + next_random(&seed) % 4;
        params.data_alignment = (int64_t)(next_random(&seed) % 17) - 8;
        params = dwk_cfi_params_resolve(&params);
        dwk_cfi_insn in = random_insn(&seed, &params), out;
        uint8_t bytes[256];
        size_t size;
        if (dwk_cfi_encode(&in, &params, bytes, sizeof bytes, &size, NULL) != DWK_OK)
            continue;
        encoded++;
        dwk_cfi_iter iter = dwk_cfi_begin((dwk_bytes){bytes, size}, &params);
        if (dwk_cfi_next(&iter, &out, NULL) != DWK_OK || out.size != size ||
            out.opcode != in.opcode || out.reg != in.reg || out.source != in.source ||
            out.address_space != in.address_space || out.displacement != in.displacement ||
            out.value != in.value || out.expression.size != in.expression.size ||
            (in.expression.size &&
             memcmp(out.expression.data, in.expression.data, in.expression.size) != 0))
            ck_abort_msg("round %d, opcode %#x", i, in.opcode);
    }
    ck_assert_uint_gt(encoded, 50000);
}
END_TEST

static dwk_status apply_all(dwk_cfi_state *state, dwk_bytes bytes, const dwk_cfi_params *params)
{
    dwk_cfi_iter iter = dwk_cfi_begin(bytes, params);
    dwk_cfi_insn insn;
    dwk_status status;
    while ((status = dwk_cfi_next(&iter, &insn, NULL)) == DWK_OK &&
           (status = dwk_cfi_state_apply(state, &insn, NULL)) == DWK_OK)
        continue;
    return status;
}

START_TEST(applies_instructions_one_at_a_time)
{
    const struct {
        dwk_bytes bytes;
        const char *row;
    } steps[] = {
        {BYTES(0x86, 2, 0x09, 3, 0, 0x07, 1),
         "CFA=RSP+8: RDX=undefined, RBX=RAX, RBP=[CFA-16], RIP=[CFA-8]"},
        {BYTES(0x0a, 0xc1, 0xc3, 0xc3, 0x06, 6, 0x08, 16, 0x0d, 6), "CFA=RBP+8: RIP=same"},
        {BYTES(0xd0, 0x14, 7, 0, 0x2f, 3, 1), "CFA=RBP+8: RBX=[CFA+8], RSP=CFA, RIP=[CFA-8]"},
        {BYTES(0x0a, 0x0f, 1, 0x30, 0x10, 3, 1, 0x31, 0x16, 7, 1, 0x32),
         "CFA=DW_OP_lit0: RBX=[DW_OP_lit1], RSP=DW_OP_lit2, RIP=[CFA-8]"},
        {BYTES(0xc3, 0xc7, 0x30, 7, 0, 2), "CFA=RSP+0 in addrspace2: RIP=[CFA-8]"},
        {BYTES(0x2e, 32, 0x44, 0x0b, 0x0b),
         "CFA=RSP+8: RDX=undefined, RBX=RAX, RBP=[CFA-16], RIP=[CFA-8]"},
    };
    dwk_cfi_rule storage[DWK_CFI_RULES_ADVISED];
    dwk_cfi_state state;
    dwk_cfi_state_init(&state, &x86_64, storage, COUNT(storage));
    assert_ok(dwk_cfi_print_row(&state.row, &x86_64, fresh_output(), NULL));
    ck_assert_str_eq(output.text, "CFA=unspecified");
    assert_status(apply_all(&state, BYTES(0x0a, 0x0c, 7, 8, 0x90, 1), &x86_64), DWK_END);
    assert_ok(dwk_cfi_state_mark_initial(&state, NULL));
    for (size_t i = 0; i < COUNT(steps); i++) {
        assert_status(apply_all(&state, steps[i].bytes, &x86_64), DWK_END);
        assert_ok(dwk_cfi_print_row(&state.row, &x86_64, fresh_output(), NULL));
        ck_assert_str_eq(output.text, steps[i].row);
    }
    ck_assert(state.row.args_size == 32 && state.row.range.begin == 4 && state.depth == 0);
    assert_status(apply_all(&state, BYTES(0x0b), &x86_64), DWK_E_MALFORMED);
    assert_status(apply_all(&state, BYTES(0x01, 3, 0, 0, 0, 0, 0, 0, 0), &x86_64), DWK_E_MALFORMED);
}
END_TEST

START_TEST(follows_the_signing_state_and_register_windows)
{
    const struct {
        dwk_bytes bytes;
        uint32_t ra_state;
    } steps[] = {{BYTES(0x2d), 1},      {BYTES(0x0a, 0x2d), 0},    {BYTES(0x0b), 1},
                 {BYTES(0xe2), 0},      {BYTES(0x2c), 3},          {BYTES(0x16, 34, 1, 0x31), 1},
                 {BYTES(0x2d), 0},      {BYTES(0x2b, 2, 0x7f), 3}, {BYTES(0x2b, 1, 0), 1},
                 {BYTES(0x2b, 0, 0), 0}};
    dwk_cfi_rule storage[20];
    dwk_cfi_state state;
    dwk_cfi_state_init(&state, &aarch64, storage, COUNT(storage));
    for (size_t i = 0; i < COUNT(steps); i++) {
        assert_status(apply_all(&state, steps[i].bytes, &aarch64), DWK_END);
        ck_assert_uint_eq(state.row.ra_state, steps[i].ra_state);
    }

    dwk_cfi_state_init(&state, &sparc, storage, COUNT(storage));
    assert_status(apply_all(&state, BYTES(0x2d), &sparc), DWK_END);
    ck_assert_uint_eq(state.row.rule_count, 16);
    ck_assert_int_eq(dwk_cfi_row_rule(&state.row, 31)->offset, 60);
    assert_status(dwk_cfi_state_mark_initial(&state, NULL), DWK_E_LIMIT);
    assert_status(apply_all(&state, BYTES(0x0a), &sparc), DWK_E_LIMIT);
    assert_status(apply_all(&state, BYTES(0x81, 1, 0x82, 2, 0x83, 3, 0x84, 4, 0x85, 5), &sparc),
                  DWK_E_LIMIT);
    ck_assert_uint_eq(state.row.rule_count, COUNT(storage));
    dwk_cfi_state_init(&state, &sparc, storage, 15);
    assert_status(apply_all(&state, BYTES(0x2d), &sparc), DWK_E_LIMIT);
}
END_TEST

static void list_finding(void *user, const dwk_bytecode_finding *finding)
{
    char *list = user;
    snprintf(list + strlen(list), 100, "%s@%" PRIu64 " ", finding->id, finding->offset);
}

START_TEST(finds_each_fault_at_its_offset)
{
    const struct {
        dwk_bytes bytes;
        size_t errors;
        const char *findings;
    } cases[] = {
        {BYTES(0x0f, 3, 0x77, 8, 6, 0x10, 3, 2, 0x23, 8), 0, ""},
        {BYTES(0x00, 0x0c, 7), 1, "cfi-truncated@1 "},
        {BYTES(0x10, 3, 4, 0x77, 8), 1, "cfi-block-length@0 "},
        {BYTES(0x00, 0x00, 0x17), 1, "cfi-unknown-opcode@2 "},
        {BYTES(0x2d), 1, "cfi-unknown-opcode@0 "},
        {BYTES(0x2c), 1, "cfi-unknown-opcode@0 "},
        {BYTES(0x07, 0x80, 0x80, 0x80, 0x80, 0x10), 1, "cfi-bad-operand@0 "},
        {BYTES(0x83, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x3f), 1,
         "cfi-bad-operand@0 "},
        {BYTES(0x09, 0xc8, 1, 0xc9, 1), 2, "cfi-unknown-register@0 cfi-unknown-register@0 "},
        {BYTES(0x0b), 1, "cfi-no-state@0 "},
        {BYTES(0x41, 0x01, 0, 0, 0, 0, 0, 0, 0, 0), 1, "cfi-location@1 "},
        {BYTES(0x0f, 2, 0x77, 8, 0x0e, 8), 0, "cfi-cfa-not-register@4 "},
        {BYTES(0x00, 0x0f, 2, 0x23, 8), 1, "expr-stack-underflow@3 "},
        {BYTES(0x81, 1, 0x82, 2, 0x83, 3, 0x0b), 0, "cfi-too-complex@4 "},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char list[1000] = "";
        dwk_cfi_rule storage[2];
        dwk_cfi_state state;
        dwk_cfi_state_init(&state, &x86_64, storage, COUNT(storage));
        size_t errors = dwk_cfi_verify(cases[i].bytes, &x86_64, &state,
                                       (dwk_bytecode_reporter){list_finding, list});
        ck_assert_str_eq(list, cases[i].findings);
        ck_assert_uint_eq(errors, cases[i].errors);
    }
    ck_assert_uint_eq(dwk_cfi_verify(BYTES(0x0b), &x86_64, NULL, (dwk_bytecode_reporter){0}), 0);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("cfi instructions");
    tcase_add_test(tests, decodes_prints_and_encodes_every_opcode);
    tcase_add_test(tests, refuses_operands_that_do_not_fit);
    tcase_add_test(tests, decoding_returns_what_was_encoded);
    tcase_add_test(tests, applies_instructions_one_at_a_time);
    tcase_add_test(tests, follows_the_signing_state_and_register_windows);
    tcase_add_test(tests, finds_each_fault_at_its_offset);
    return run_tests(tests);
}
