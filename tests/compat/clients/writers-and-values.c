/* Builds a unit and an unwind table, reads both back, and prints a global of a core. */
#include <dwarf/highlevel/builder.h>
#include <dwarf/highlevel/diff.h>
#include <dwarf/highlevel/process.h>
#include <dwarf/highlevel/statistics.h>
#include <dwarf/highlevel/unwind_table.h>
#include <dwarf/highlevel/values.h>
#include <dwarf/lowlevel/frame_writer.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const dwk_target target = {.arch = DWK_ARCH_X86_64, .address_size = 8};

static void require(dwk_status status)
{
    if (status != DWK_OK) {
        fputs(dwk_status_name(status), stderr);
        exit(1);
    }
}

static void count_a_built_unit(void)
{
    dwk_builder *builder;
    const dwk_section_bytes *sections;
    size_t count;
    require(dwk_builder_open(NULL, &builder, NULL));
    dwk_builder_die(builder, DWK_TAG_compile_unit, 0);
    dwk_builder_die(builder, DWK_TAG_subprogram, 0);
    dwk_builder_string(builder, DWK_AT_name, "run");
    dwk_builder_address(builder, DWK_AT_low_pc, (dwk_address){0x1000, NULL});
    dwk_builder_unsigned(builder, DWK_AT_high_pc, 16);
    dwk_builder_end(builder);
    dwk_builder_end(builder);
    require(dwk_builder_finish(builder, &sections, &count, NULL));

    dwk_context *context;
    dwk_statistics statistics;
    dwk_diff_summary summary;
    require(dwk_context_open_sections(sections, count, &target, NULL, &context, NULL));
    require(dwk_statistics_collect(context, NULL, &statistics, NULL));
    require(dwk_diff(context, context, NULL, &summary, NULL));
    printf("%" PRIu64 " function of %" PRIu64 " bytes, %" PRIu64 " lost\n", statistics.functions,
           statistics.function_bytes, summary.functions.lost);
    dwk_context_close(context);
    dwk_builder_close(builder);
}

static void read_a_written_frame(void)
{
    uint8_t bytes[128];
    dwk_writer out = dwk_writer_begin(bytes, sizeof bytes, (dwk_encoding){.address_size = 8});
    dwk_cie_options options = {.struct_size = sizeof options, .arch = target.arch};
    dwk_written_cie cie;
    require(dwk_cie_write(&out, &options, &cie, NULL));
    dwk_fde_writer fde = dwk_fde_begin(&out, &cie, (dwk_address){0x1000, NULL}, 16, NULL);
    dwk_fde_cfa_offset(&fde, 0x1001, 16);
    require(dwk_fde_end(&fde, NULL));

    dwk_section_bytes section = {.id = DWK_SECTION_EH_FRAME, .bytes = {bytes, out.size}};
    dwk_context *context;
    dwk_cfi_rule rules[DWK_CFI_RULES_ADVISED];
    dwk_cfi_row row;
    dwk_unwind_entry entry;
    require(dwk_context_open_sections(&section, 1, &target, NULL, &context, NULL));
    require(dwk_unwind_row_at(context, 0x1004, rules, DWK_CFI_RULES_ADVISED, &row, &entry, NULL));
    printf("CFA offset %" PRId64 " up to %#" PRIx64 "\n", row.cfa.offset, entry.range.end);
    dwk_context_close(context);
}

static void print_a_global(void)
{
    dwk_process *process;
    dwk_die variable;
    size_t count;
    dwk_datum pair, value;
    dwk_member member;
    int64_t number;
    require(dwk_process_open("sample.core", "sample", NULL, &process, NULL));
    dwk_program program = dwk_unwinder_program(dwk_process_unwinder(process));
    require(dwk_program_variables_by_name(&program, "pair", &variable, 1, &count, NULL));
    require(dwk_datum_of_global(&program, &variable, &pair, NULL));
    dwk_datum_iter members = dwk_datum_members_begin(&pair);
    while (dwk_datum_member_next(&members, &member, &value, NULL) == DWK_OK) {
        require(dwk_datum_signed(&value, &number, NULL));
        printf("%s = %" PRId64 "\n", member.name, number);
    }
    dwk_process_close(process);
}

int main(void)
{
    count_a_built_unit();
    read_a_written_frame();
    print_a_global();
    return 0;
}
