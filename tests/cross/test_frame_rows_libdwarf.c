/* Every unwind row of the system's libc against libdwarf's. */
#include "support/support.h"

#include <dwarf/highlevel/frames.h>
#include <dwarf/highlevel/open.h>

#include <fcntl.h>
#include <inttypes.h>
#include <libdwarf/libdwarf.h>
#include <string.h>
#include <unistd.h>

enum {
    COLUMNS = 33
};

static const char libc[] = "/usr/lib/x86_64-linux-gnu/libc.so.6";

static bool same_expression(dwk_bytes ours, const Dwarf_Regtable_Entry3 *theirs)
{
    return theirs->dw_offset_or_block_len == ours.size &&
           memcmp(theirs->dw_block_ptr, ours.data, ours.size) == 0;
}

static bool same_cfa(const dwk_cfa_rule *ours, const Dwarf_Regtable_Entry3 *theirs)
{
    if (ours->kind == DWK_CFA_IS_EXPRESSION)
        return theirs->dw_value_type == DW_EXPR_EXPRESSION &&
               same_expression(ours->expression, theirs);
    return theirs->dw_value_type == DW_EXPR_OFFSET && theirs->dw_regnum == ours->reg &&
           (int64_t)theirs->dw_offset_or_block_len == ours->offset;
}

static bool same_rule(const dwk_cfi_rule *ours, const Dwarf_Regtable_Entry3 *theirs)
{
    bool names_register = theirs->dw_value_type == DW_EXPR_OFFSET && !theirs->dw_offset_relevant;
    switch (ours ? ours->kind : DWK_RULE_SAME_VALUE) {
    case DWK_RULE_SAME_VALUE: return names_register && theirs->dw_regnum == DW_FRAME_SAME_VAL;
    case DWK_RULE_UNDEFINED: return names_register && theirs->dw_regnum == DW_FRAME_UNDEFINED_VAL;
    case DWK_RULE_REGISTER: return names_register && theirs->dw_regnum == ours->source;
    case DWK_RULE_OFFSET:
        return theirs->dw_value_type == DW_EXPR_OFFSET && theirs->dw_offset_relevant &&
               (int64_t)theirs->dw_offset_or_block_len == ours->offset;
    case DWK_RULE_EXPRESSION:
        return theirs->dw_value_type == DW_EXPR_EXPRESSION &&
               same_expression(ours->expression, theirs);
    default: return false; /* libc has no other kind */
    }
}

/* Returns how many rows the FDE has. */
static size_t compare_fde(const dwk_context *context, Dwarf_Fde fde)
{
    Dwarf_Addr begin, row_begin;
    Dwarf_Unsigned size;
    Dwarf_Error error;
    ck_assert_int_eq(dwarf_get_fde_range(fde, &begin, &size, NULL, NULL, NULL, NULL, NULL, &error),
                     DW_DLV_OK);
    size_t count = 0;
    dwk_cfi_row row;
    for (uint64_t address = begin; address < begin + size; address = row.range.end, count++) {
        dwk_cfi_rule storage[DWK_CFI_RULES_ADVISED];
        Dwarf_Regtable_Entry3 columns[COLUMNS];
        Dwarf_Regtable3 table = {.rt3_reg_table_size = COLUMNS, .rt3_rules = columns};
        bool same = dwk_frames_row_at(context, address, storage, COUNT(storage), &row, NULL,
                                      NULL) == DWK_OK &&
                    dwarf_get_fde_info_for_all_regs3(fde, row.range.end - 1, &table, &row_begin,
                                                     &error) == DW_DLV_OK &&
                    row_begin == row.range.begin && same_cfa(&row.cfa, &table.rt3_cfa_rule);
        for (uint32_t reg = 0; same && reg < COLUMNS; reg++)
            same = same_rule(dwk_cfi_row_rule(&row, reg), &columns[reg]);
        if (!same)
            ck_abort_msg("the rows at %#" PRIx64 " differ", address);
    }
    return count;
}

START_TEST(rows_equal_libdwarfs)
{
    dwk_context *context;
    assert_ok(dwk_context_open(libc, NULL, &context, NULL));
    int descriptor = open(libc, O_RDONLY);
    Dwarf_Debug debug;
    Dwarf_Error error;
    ck_assert_int_eq(dwarf_init(descriptor, DW_DLC_READ, NULL, NULL, &debug, &error), DW_DLV_OK);
    dwarf_set_frame_rule_initial_value(debug, DW_FRAME_SAME_VAL);
    dwarf_set_frame_cfa_value(debug, DW_FRAME_CFA_COL3);
    Dwarf_Cie *cies;
    Dwarf_Fde *fdes;
    Dwarf_Signed cie_count, fde_count;
    ck_assert_int_eq(dwarf_get_fde_list_eh(debug, &cies, &cie_count, &fdes, &fde_count, &error),
                     DW_DLV_OK);

    size_t rows = 0;
    for (Dwarf_Signed i = 0; i < fde_count; i++)
        rows += compare_fde(context, fdes[i]);
    ck_assert_uint_gt(rows, 20000);

    dwk_frames_iter iter = dwk_frames_begin(context, DWK_SECTION_EH_FRAME);
    dwk_frame_record record;
    Dwarf_Signed counts[DWK_FRAME_TERMINATOR + 1] = {0};
    while (dwk_frames_next(&iter, &record, NULL) == DWK_OK)
        counts[record.entry.kind]++;
    ck_assert(counts[DWK_FRAME_CIE] == cie_count && counts[DWK_FRAME_FDE] == fde_count);

    dwarf_fde_cie_list_dealloc(debug, cies, cie_count, fdes, fde_count);
    dwarf_finish(debug, &error);
    close(descriptor);
    dwk_context_close(context);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("frame rows against libdwarf");
    tcase_add_test(tests, rows_equal_libdwarfs);
    return run_tests(tests);
}
