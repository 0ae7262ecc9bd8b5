/* Formulas, both ways. */
#include <dwarf/highlevel/formula.h>
#include <dwarf/lowlevel/expr.h>

#include "support/formula_round_trip.h"
#include "support/support.h"

#include <string.h>

#define OP(name) DWK_OP_##name

static const dwk_cfi_params x86_64 = {.arch = DWK_ARCH_X86_64};
static const dwk_cfi_params riscv64 = {.arch = DWK_ARCH_RISCV64};

static dwk_cfi_insn only_insn(dwk_bytes bytes, const dwk_cfi_params *params)
{
    dwk_cfi_iter iter = dwk_cfi_begin(bytes, params);
    dwk_cfi_insn insn;
    assert_ok(dwk_cfi_next(&iter, &insn, NULL));
    ck_assert_uint_eq(insn.size, bytes.size);
    return insn;
}

/* NULL if there is no formula. */
static const char *print(dwk_bytes bytes, const dwk_cfi_params *params)
{
    static captured_text out;
    out.size = 0;
    dwk_cfi_insn insn = only_insn(bytes, params);
    dwk_status status = dwk_formula_print(&insn, params, capture(&out), NULL);
    assert_status(status, out.size > 0 ? DWK_OK : DWK_NOT_FOUND);
    return status == DWK_OK ? out.text : NULL;
}

static dwk_bytes encode(const char *text, const dwk_cfi_params *params)
{
    static uint8_t bytes[4096];
    size_t size = 0;
    dwk_error error;
    if (dwk_formula_encode(text, strlen(text), params, bytes, sizeof bytes, &size, &error) !=
        DWK_OK)
        ck_abort_msg("%s: %s", text, error.what);
    return (dwk_bytes){bytes, size};
}

static void assert_encodes(const char *text, const dwk_cfi_params *params, dwk_bytes expected)
{
    dwk_bytes bytes = encode(text, params);
    ck_assert_msg(bytes.size == expected.size, "%s takes %zu bytes", text, bytes.size);
    ck_assert_mem_eq(bytes.data, expected.data, bytes.size);
}

static void assert_both_ways(const char *text, const dwk_cfi_params *params, dwk_bytes bytes)
{
    ck_assert_pstr_eq(print(bytes, params), text);
    assert_encodes(text, params, bytes);
}

START_TEST(formulas_and_their_shortest_bytes)
{
    assert_both_ways("cfa = sp + 32 + 16*vlenb", &riscv64,
                     BYTES(0x0f, 9, 0x72, 32, 0x40, 0x92, 0xa2, 0x38, 0, 0x1e, 0x22));
    assert_both_ways("cfa = [rsp + 8] + 8", &x86_64, BYTES(0x0f, 5, 0x77, 8, 0x06, 0x23, 8));
    assert_both_ways("rbp saved at [rbp]", &x86_64, BYTES(0x10, 6, 2, 0x76, 0));
    assert_both_ways("r12 saved at [((cfa - 8) & -32) - 24]", &x86_64,
                     BYTES(0x10, 12, 7, 0x38, 0x1c, 0x11, 0x60, 0x1a, 0x48, 0x1c));
    assert_both_ways("gp = gp - 8", &riscv64, BYTES(0x16, 3, 2, 0x73, 0x78));
    assert_both_ways("rax = sar(u16[rbx], abs(-rcx))", &x86_64,
                     BYTES(0x16, 0, 9, 0x73, 0, 0x94, 2, 0x72, 0, 0x1f, 0x19, 0x26));
    assert_both_ways("cfa = rsp + 16", &x86_64, BYTES(0x0c, 7, 16));
    assert_both_ways("cfa = rsp - 16", &x86_64, BYTES(0x12, 7, 2));
    assert_both_ways("cfa offset = 16", &x86_64, BYTES(0x0e, 16));
    assert_both_ways("cfa offset = -16", &x86_64, BYTES(0x13, 2));
    assert_both_ways("cfa register = rbp", &x86_64, BYTES(0x0d, 6));
    assert_both_ways("rbp saved at [cfa - 16]", &x86_64, BYTES(0x86, 2));
    assert_both_ways("rbp saved at [cfa + 16]", &x86_64, BYTES(0x11, 6, 0x7e));
    assert_both_ways("rsp = cfa", &x86_64, BYTES(0x14, 7, 0));
    assert_both_ways("rip = rax", &x86_64, BYTES(0x09, 16, 0));
    assert_both_ways("rip undefined", &x86_64, BYTES(0x07, 16));
    assert_both_ways("rbx unchanged", &x86_64, BYTES(0x08, 3));
    assert_both_ways("rbx restored", &x86_64, BYTES(0xc3));
    assert_both_ways("reg200 = reg3", NULL, BYTES(0x09, 0xc8, 1, 3));
    assert_encodes("\tRBP  SAVED AT[ %Rbp+0x0 ]\r\n", &x86_64, BYTES(0x10, 6, 2, 0x76, 0));
    assert_encodes("cfa = 0b10*4 + rsp + 010", &x86_64, BYTES(0x0c, 7, 16));
}
END_TEST

START_TEST(bytes_depend_on_the_data_alignment_only_if_it_is_known)
{
    assert_both_ways("ra saved at [cfa - 8]", &riscv64, BYTES(0x10, 1, 2, 0x38, 0x1c));
    dwk_cfi_params stated = {.arch = DWK_ARCH_RISCV64, .data_alignment = -8};
    assert_both_ways("ra saved at [cfa - 8]", &stated, BYTES(0x81, 1));
    assert_both_ways("ra saved at [cfa - 4]", &stated, BYTES(0x10, 1, 2, 0x34, 0x1c));
}
END_TEST

START_TEST(some_instructions_have_no_formula)
{
    ck_assert_ptr_null(print(BYTES(0x0a), &x86_64));
    ck_assert_ptr_null(print(BYTES(0x0f, 0), &x86_64));
    ck_assert_ptr_null(print(BYTES(0x0f, 2, OP(lit1), OP(plus)), &x86_64));
    ck_assert_ptr_null(print(BYTES(0x0f, 2, OP(fbreg), 0), &x86_64));
    ck_assert_ptr_null(print(BYTES(0x0f, 4, OP(lit1), OP(skip), 0, 0), &x86_64));
    /* Written out, this has 2 to the 60th terms. */
    uint8_t doubling[123] = {0x16, 0, 120};
    for (size_t i = 3; i < sizeof doubling; i++)
        doubling[i] = i % 2 ? OP(dup) : OP(plus);
    ck_assert_ptr_null(print((dwk_bytes){doubling, sizeof doubling}, &x86_64));
}
END_TEST

START_TEST(rows_show_operations_where_there_is_no_formula)
{
    static captured_text out;
    dwk_cfi_rule rules[] = {
        {.reg = 29, .kind = DWK_RULE_EXPRESSION, .expression = BYTES(OP(skip), 0, 0)},
        {.reg = 34, .kind = DWK_RULE_CONSTANT, .constant = 1},
    };
    dwk_cfi_row row = {.rules = rules, .rule_count = COUNT(rules)};
    assert_ok(dwk_formula_print_row(&row, &(dwk_cfi_params){.arch = DWK_ARCH_AARCH64},
                                    capture(&out), NULL));
    ck_assert_str_eq(out.text, "cfa undefined; x29 saved at [{DW_OP_skip +0}]; ra_sign_state = 1");
}
END_TEST

START_TEST(faults_point_at_their_character)
{
    /* `@` marks the place. */
    static const char *const cases[][2] = {
        {"@", "`cfa` or a register"},
        {"cfa @rsp", "`=`"},
        {"cfa = rsp +@", "a number, a register"},
        {"cfa = @rsq", "no register of this name"},
        {"cfa = @reg56", "no register of this number"},
        {"cfa = @cfa + 8", "by itself"},
        {"cfa = [rsp + 8@", "`]`"},
        {"cfa = (rsp @8)", "`)`"},
        {"cfa = rsp @8", "unexpected text"},
        {"cfa = rsp @\xe2\x88\x92 8", "outside ASCII"},
        {"cfa = rsp + @8h", "not a number"},
        {"cfa = rsp + @09", "octal"},
        {"cfa = @0x10000000000000000", "too large"},
        {"cfa = @u12[rsp]", "whole bytes"},
        {"cfa = sar(rsp@)", "`,`"},
        {"@cfa offset = -3", "multiple"},
        {"rbp saved at @cfa - 16", "brackets"},
        {"rbp @lost", "`undefined`"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char text[64];
        size_t at = strcspn(cases[i][0], "@");
        size_t length = strlen(cases[i][0]) - 1;
        memcpy(text, cases[i][0], at);
        memcpy(text + at, cases[i][0] + at + 1, length - at);
        size_t size;
        dwk_error error;
        assert_status(dwk_formula_encode(text, length, &x86_64, NULL, 0, &size, &error),
                      DWK_E_MALFORMED);
        ck_assert_msg(error.offset == at && strstr(error.what, cases[i][1]), "%s: %d: %s",
                      cases[i][0], (int)error.offset, error.what);
    }
}
END_TEST

START_TEST(long_formulas_name_the_limit)
{
    static const char *const repeats[] = {"((", "1+", "--"};
    for (size_t k = 0; k < COUNT(repeats); k++) {
        static char text[100000] = "cfa = ";
        for (size_t i = strlen("cfa = "); i < sizeof text; i++)
            text[i] = repeats[k][i % 2];
        size_t size;
        dwk_error error;
        assert_status(dwk_formula_encode(text, sizeof text, &x86_64, NULL, 0, &size, &error),
                      DWK_E_MALFORMED);
        ck_assert_ptr_nonnull(strstr(error.what, "more than 128"));
    }
}
END_TEST

static size_t random_expression(uint64_t *seed, const dwk_cfi_params *params, size_t depth,
                                uint8_t *bytes)
{
    static const uint8_t opcodes[] = {
        OP(lit0),  OP(lit1),  OP(lit31), OP(consts), OP(consts), OP(constu),     OP(breg3),
        OP(breg3), OP(breg7), OP(dup),   OP(over),   OP(swap),   OP(rot),        OP(drop),
        OP(plus),  OP(plus),  OP(plus),  OP(minus),  OP(minus),  OP(mul),        OP(mul),
        OP(div),   OP(mod),   OP(and),   OP(or),     OP(xor),    OP(shl),        OP(shr),
        OP(shra),  OP(neg),   OP(not),   OP(abs),    OP(deref),  OP(deref_size), OP(plus_uconst),
        OP(eq),    OP(ne),    OP(lt),    OP(le),     OP(gt),     OP(ge),         OP(nop)};
    dwk_encoding encoding = {.address_size = 8, .big_endian = params->big_endian};
    size_t used = 0;
    for (uint64_t count = next_random(seed) % 14 + 1; count > 0;) {
        dwk_expr_op op = {.opcode = opcodes[next_random(seed) % sizeof opcodes]};
        int64_t number = (int64_t)next_random(seed);
        op.operands[0] =
            op.opcode == OP(deref_size) ? 2 : (uint64_t)(number >> (number % 3 ? 56 : 0));
        size_t size;
        (void)dwk_expr_encode(&op, encoding, bytes + used, 11, &size, NULL);
        dwk_expr_iter iter = dwk_expr_begin((dwk_bytes){bytes + used, size}, encoding);
        (void)dwk_expr_next(&iter, &op, NULL);
        if (op.needs > depth || depth - op.needs + op.leaves == 0)
            continue;
        depth = depth - op.needs + op.leaves;
        used += size;
        count--;
    }
    return used;
}

START_TEST(random_rules_mean_the_same_after_a_round_trip)
{
    static const uint32_t opcodes[] = {DWK_CFA_def_cfa_expression, DWK_CFA_expression,
                                       DWK_CFA_val_expression};
    const dwk_cfi_params targets[] = {x86_64, {.arch = DWK_ARCH_PPC, .big_endian = true}};
    uint64_t seed = 7;
    for (size_t i = 0; i < 6000; i++) {
        const dwk_cfi_params *params = &targets[i % 2];
        uint8_t bytes[160];
        dwk_cfi_insn insn = {.opcode = opcodes[i % 3], .reg = i % 3 ? 6 : 0};
        insn.expression = (dwk_bytes){bytes, random_expression(&seed, params, i % 3 != 0, bytes)};
        const char *fault = formula_round_trip_fault(&insn, params);
        if (fault)
            ck_abort_msg("rule %zu: %s", i, fault);
    }
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("formula");
    tcase_add_test(tests, formulas_and_their_shortest_bytes);
    tcase_add_test(tests, bytes_depend_on_the_data_alignment_only_if_it_is_known);
    tcase_add_test(tests, some_instructions_have_no_formula);
    tcase_add_test(tests, rows_show_operations_where_there_is_no_formula);
    tcase_add_test(tests, faults_point_at_their_character);
    tcase_add_test(tests, long_formulas_name_the_limit);
    tcase_add_test(tests, random_rules_mean_the_same_after_a_round_trip);
    return run_tests(tests);
}
