/* The rows that the frame cases' expect.md files give. */
#include "support/support.h"

#include <dwarf/highlevel/cfi_print.h>
#include <dwarf/highlevel/frames.h>
#include <dwarf/highlevel/open.h>

#include <string.h>

static dwk_context *context;
static dwk_frame_record record;
static dwk_cfi_row row;

static void close_case(void)
{
    dwk_context_close(context);
    context = NULL;
}

static void open_case(const char *folder, const char *file)
{
    close_case();
    assert_ok(dwk_context_open(fixture(folder, file), NULL, &context, NULL));
}

static uint64_t address_of(const char *name)
{
    const dwk_symbol *symbol;
    assert_ok(dwk_object_symbol_by_name(dwk_context_object(context), name, &symbol, NULL));
    return symbol->address;
}

/* The row at `address` as text, or "none". It also sets `row` and `record`. */
static const char *row_at(uint64_t address)
{
    static dwk_cfi_rule storage[DWK_CFI_RULES_ADVISED];
    static captured_text text;
    dwk_status status =
        dwk_frames_row_at(context, address, storage, COUNT(storage), &row, &record, NULL);
    if (status == DWK_NOT_FOUND)
        return "none";
    assert_ok(status);
    text.size = 0;
    assert_ok(dwk_cfi_print_row(&row, &record.cie->params, capture(&text), NULL));
    return text.text;
}

static uint32_t ra_state_at(uint64_t address)
{
    ck_assert_str_ne(row_at(address), "none");
    return row.ra_state;
}

START_TEST(aarch64_pauth)
{
    const char *const keys[] = {"akey", "bkey"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        open_case("cases/cfi-aarch64-pauth", keys[i]);
        ck_assert(ra_state_at(0x401000) == 0 && ra_state_at(0x401004) == DWK_RA_SIGNED);
        ck_assert(ra_state_at(0x401028) == DWK_RA_SIGNED && ra_state_at(0x40102c) == 0);
        ck_assert_uint_eq(record.cie->flags & DWK_CIE_B_KEY, i ? DWK_CIE_B_KEY : 0);
    }
    open_case("cases/cfi-aarch64-pauth", "withpc");
    ck_assert(ra_state_at(0x401004) == 3 && ra_state_at(0x401034) == 3);
    ck_assert_str_eq(row_at(0x401038), "CFA=SP: RA_SIGN_STATE=0");
    open_case("cases/cfi-aarch64-pauth", "memtag");
    ck_assert_str_eq(row_at(0x401000), "CFA=SP");
    ck_assert(record.cie->flags & DWK_CIE_TAGGED_STACK);
    open_case("cases/cfi-aarch64-pauth", "sve");
    ck_assert_str_eq(row_at(0x401008),
                     "CFA=DW_OP_breg31 SP+16, DW_OP_bregx VG+0, DW_OP_lit8, DW_OP_mul, "
                     "DW_OP_plus: X29=[CFA-16], X30=[CFA-8]");
}
END_TEST

START_TEST(args_size)
{
    open_case("cases/cfi-args-size", "push.so");
    uint64_t guarded = address_of("guarded");
    ck_assert_ptr_nonnull(strstr(row_at(guarded + 0x27), "CFA=RBP+16:"));
    ck_assert_uint_eq(row.args_size, 0);
    ck_assert_ptr_nonnull(strstr(row_at(guarded + 0x28), "CFA=RBP+16:"));
    ck_assert_uint_eq(row.args_size, 16);
    ck_assert_str_eq(record.cie->augmentation, "zPLR");
    ck_assert(!record.fde.lsda.null);
}
END_TEST

static uint64_t plt_address(void)
{
    return dwk_object_section_by_name(dwk_context_object(context), ".plt", 0)->address;
}

START_TEST(plt_expression)
{
    open_case("cases/cfi-plt-expression", "bfd.so");
    ck_assert_str_eq(row_at(plt_address()), "CFA=RSP+16: RIP=[CFA-8]");
    ck_assert_str_eq(row_at(plt_address() + 6), "CFA=RSP+24: RIP=[CFA-8]");
    ck_assert_str_eq(
        row_at(plt_address() + 0x1a),
        "CFA=DW_OP_breg7 RSP+8, DW_OP_breg16 RIP+0, DW_OP_lit15, DW_OP_and, DW_OP_lit11, "
        "DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus: RIP=[CFA-8]");
    open_case("cases/cfi-plt-expression", "lld.so");
    ck_assert_str_eq(row_at(plt_address() + 0x1a), "none");
}
END_TEST

START_TEST(realigned_stack)
{
    open_case("cases/cfi-realigned-stack", "prog");
    uint64_t address = address_of("realigned");
    /* The call is in the body, which is the row with the most rules. */
    while (strcmp(row_at(address), "none") != 0 && row.rule_count < 4)
        address = row.range.end;
    ck_assert_str_eq(row_at(address),
                     "CFA=DW_OP_breg6 RBP-16, DW_OP_deref: RBX=[DW_OP_breg6 RBP-24], "
                     "RBP=[DW_OP_breg6 RBP+0], R12=[DW_OP_breg6 RBP-8], RIP=[CFA-8]");
}
END_TEST

START_TEST(register_only_cfa)
{
    open_case("cases/cfi-register-only-cfa", "prog");
    ck_assert_str_eq(row_at(0x401000), "CFA=RSP");
    ck_assert_str_eq(row_at(0x401001), "CFA=RSP+16");
    ck_assert_str_eq(row_at(0x401005), "CFA=RSP+32: RIP=[CFA-8]");
}
END_TEST

START_TEST(remember_state)
{
    open_case("cases/cfi-remember-state", "prog");
    const int64_t offsets[] = {8, 16, 24, 32, 24, 16, 8};
    for (size_t i = 0; i < COUNT(offsets); i++) {
        ck_assert_str_ne(row_at(0x401000 + i), "none");
        const dwk_cfi_rule *rbx = dwk_cfi_row_rule(&row, 3), *rbp = dwk_cfi_row_rule(&row, 6);
        ck_assert_int_eq(row.cfa.offset, offsets[i]);
        ck_assert_int_eq(rbx ? rbx->offset : 0, i >= 1 && i <= 5 ? -16 : 0);
        ck_assert_int_eq(rbp ? rbp->offset : 0, i >= 2 && i <= 4 ? -24 : 0);
    }
}
END_TEST

/* Checks the row at offset 1 of the only FDE of a section, and leaves that FDE in `record`. */
static void check_only_fde(dwk_section_id id, const char *expected)
{
    dwk_frames_iter iter = dwk_frames_begin(context, id);
    do
        assert_ok(dwk_frames_next(&iter, &record, NULL));
    while (record.entry.kind != DWK_FRAME_FDE);
    dwk_cfi_rule storage[8];
    static captured_text text;
    text.size = 0;
    assert_ok(dwk_cfi_row_at(record.cie, &record.fde, record.fde.range.begin + 1, storage, 8, &row,
                             NULL));
    assert_ok(dwk_cfi_print_row(&row, &record.cie->params, capture(&text), NULL));
    ck_assert_str_eq(text.text, expected);
}

START_TEST(signal_frame)
{
    open_case("cases/cfi-signal-frame", "gas.o");
    check_only_fde(DWK_SECTION_FRAME, "CFA=RSP+16: RIP=[CFA-8]");
    ck_assert_uint_eq(record.cie->flags, DWK_CIE_SIGNAL_FRAME);
    open_case("cases/cfi-signal-frame", "llvm.o");
    check_only_fde(DWK_SECTION_FRAME, "CFA=RSP+16: RIP=[CFA-8]");
    ck_assert_uint_eq(record.cie->flags, 0);
    check_only_fde(DWK_SECTION_EH_FRAME, "CFA=RSP+16: RIP=[CFA-8]");
    ck_assert(record.cie->flags & DWK_CIE_SIGNAL_FRAME);
}
END_TEST

START_TEST(cie_versions)
{
    const char *const files[] = {"v1.o", "v3.o", "v4.o"};
    const dwk_section_id ids[] = {DWK_SECTION_EH_FRAME, DWK_SECTION_FRAME};
    for (size_t i = 0; i < COUNT(files); i++) {
        open_case("cases/cie-versions", files[i]);
        for (size_t j = 0; j < COUNT(ids); j++) {
            check_only_fde(ids[j], "CFA=RSP+24: R16=[CFA-8]");
            ck_assert_int_eq(record.cie->version, files[i][1] - '0');
            ck_assert_uint_eq(record.cie->return_column, 130);
        }
    }
}
END_TEST

START_TEST(eh_frame_terminator)
{
    const char *const files[] = {"absent-bfd",  "absent-gold", "absent-lld", "middle-bfd",
                                 "middle-gold", "middle-lld",  "middle.o"};
    for (size_t i = 0; i < COUNT(files); i++) {
        open_case("cases/eh-frame-terminator", files[i]);
        dwk_frames_iter iter = dwk_frames_begin(context, DWK_SECTION_EH_FRAME);
        size_t fdes = 0;
        dwk_status status;
        while ((status = dwk_frames_next(&iter, &record, NULL)) == DWK_OK)
            fdes += record.entry.kind == DWK_FRAME_FDE;
        assert_status(status, DWK_END);
        ck_assert_uint_eq(fdes, 2);
        ck_assert_str_eq(row_at(address_of("one")), "CFA=RSP+8: RIP=[CFA-8]");
        ck_assert_str_eq(row_at(address_of("two")), "CFA=RSP+8: RIP=[CFA-8]");
    }
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("frame cases");
    tcase_add_checked_fixture(tests, NULL, close_case);
    tcase_add_test(tests, aarch64_pauth);
    tcase_add_test(tests, args_size);
    tcase_add_test(tests, plt_expression);
    tcase_add_test(tests, realigned_stack);
    tcase_add_test(tests, register_only_cfa);
    tcase_add_test(tests, remember_state);
    tcase_add_test(tests, signal_frame);
    tcase_add_test(tests, cie_versions);
    tcase_add_test(tests, eh_frame_terminator);
    return run_tests(tests);
}
