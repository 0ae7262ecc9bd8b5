/* Plays a compiler: prints a function for x86-64 as assembly, with debug information in which every
 * address and offset comes from the relocation callback. usage: assemble_program VERSION
 *
 *     10  long scale(long n) {
 *     11      long product = n * factor;
 *     12      return product + bias;
 *     13  } */
#include "support/assembly_text.h"
#include "support/support.h"

#include <dwarf/highlevel/builder.h>
#include <dwarf/lowlevel/frame_writer.h>

#include <stdio.h>

static const char scale[] = "scale";
static const char code[] = ".data\n.quad 0\nfactor: .quad 3\n"
                           ".section .tdata,\"awT\"\n.quad 0\nbias: .quad 100\n"
                           ".section .note.GNU-stack\n"
                           ".text\n.globl scale\n.type scale, @function\n"
                           "scale: push %rbx\n"             /* 0 */
                           "mov %rdi, %rbx\n"               /* 1 */
                           "imul factor(%rip), %rbx\n"      /* 4 */
                           "mov %fs:bias@tpoff, %rax\n"     /* 12 */
                           "add %rbx, %rax\n"               /* 21 */
                           "pop %rbx\n"                     /* 24 */
                           "ret\n.size scale, . - scale\n"; /* 25 */
enum {
    SIZE = 26,
    RBX = 3
};

static fixup_list fixups[DWK_SECTION_MACINFO_DWO];

static void collect(void *user, dwk_section_id section, const dwk_fixup *fixup)
{
    (void)user;
    collect_fixup(&fixups[section], fixup);
}

static void begin_named(dwk_builder *b, uint32_t tag, const char *name, dwk_label type)
{
    dwk_builder_die(b, tag, 0);
    dwk_builder_string(b, DWK_AT_name, name);
    dwk_builder_reference(b, DWK_AT_type, type);
}

static void add_variable(dwk_builder *b, uint32_t tag, const char *name, dwk_label type,
                         const dwk_builder_op *ops, size_t count)
{
    begin_named(b, tag, name, type);
    dwk_builder_expression(b, DWK_AT_location, ops, count);
    dwk_builder_end(b);
}

static void build_units(dwk_builder *b)
{
    const dwk_builder_op in_rdi = {.opcode = DWK_OP_reg5}, in_rbx = {.opcode = DWK_OP_reg3};
    const dwk_builder_op global = {DWK_OP_addr, .symbol = "factor"};
    const dwk_builder_op in_thread[] = {{DWK_OP_const8u, .symbol = "bias"},
                                        {.opcode = DWK_OP_form_tls_address}};
    const dwk_builder_entry whole = {{0, SIZE}, .symbol = scale};
    const dwk_builder_entry product = {{12, 25}, scale, &in_rbx, .op_count = 1};
    const dwk_line_file file = {.path = "scale.c"};
    const dwk_line_options lines = {sizeof lines, "/src", .files = &file, .file_count = 1};
    const dwk_line_row rows[] = {{0, 10, 1, .flags = DWK_LINE_IS_STMT},
                                 {1, 11, 1, .flags = DWK_LINE_IS_STMT},
                                 {12, 12, 1, .flags = DWK_LINE_IS_STMT},
                                 {24, 13, 1, .flags = DWK_LINE_IS_STMT},
                                 {SIZE, .flags = DWK_LINE_END_SEQUENCE}};
    dwk_label type = dwk_builder_label(b, DWK_LABEL_ANY_UNIT);
    dwk_builder_die(b, DWK_TAG_compile_unit, 0);
    dwk_builder_string(b, DWK_AT_name, "scale.c");
    dwk_builder_string(b, DWK_AT_comp_dir, "/src");
    dwk_builder_unsigned(b, DWK_AT_language, DWK_LANG_C99);
    dwk_builder_address(b, DWK_AT_low_pc, (dwk_address){0, NULL});
    dwk_builder_ranges(b, DWK_AT_ranges, &whole, 1);
    dwk_builder_line_table(b, &lines);
    dwk_builder_rows(b, scale, rows, COUNT(rows));
    add_variable(b, DWK_TAG_variable, "factor", type, &global, 1);
    add_variable(b, DWK_TAG_variable, "bias", type, in_thread, COUNT(in_thread));
    begin_named(b, DWK_TAG_subprogram, scale, type);
    dwk_builder_flag(b, DWK_AT_external);
    dwk_builder_address(b, DWK_AT_low_pc, (dwk_address){0, scale});
    dwk_builder_unsigned(b, DWK_AT_high_pc, SIZE);
    add_variable(b, DWK_TAG_formal_parameter, "n", type, &in_rdi, 1);
    begin_named(b, DWK_TAG_variable, "product", type);
    dwk_builder_locations(b, DWK_AT_location, &product, 1);
    for (int open = 0; open < 3; open++)
        dwk_builder_end(b);

    dwk_builder_die(b, DWK_TAG_compile_unit, 0);
    dwk_builder_string(b, DWK_AT_name, "types.c");
    dwk_builder_unsigned(b, DWK_AT_language, DWK_LANG_C99);
    dwk_builder_die(b, DWK_TAG_base_type, type);
    dwk_builder_string(b, DWK_AT_name, "long");
    dwk_builder_unsigned(b, DWK_AT_byte_size, 8);
    dwk_builder_unsigned(b, DWK_AT_encoding, DWK_ATE_signed);
    dwk_builder_end(b);
    dwk_builder_end(b);
}

static dwk_status print_frames(dwk_encoding encoding, dwk_error *error)
{
    uint8_t buffer[128];
    dwk_writer out = dwk_writer_begin(buffer, sizeof buffer, encoding);
    out.relocate = collect_fixup;
    out.user = &fixups[DWK_SECTION_FRAME];
    dwk_written_cie cie;
    dwk_cie_options options = {sizeof options, DWK_ARCH_X86_64, .debug_frame = true};
    dwk_cie_write(&out, &options, &cie, NULL);
    dwk_fde_writer fde = dwk_fde_begin(&out, &cie, (dwk_address){0, scale}, SIZE, NULL);
    dwk_fde_cfa_offset(&fde, 1, 16);
    dwk_fde_saved(&fde, 1, RBX, -16);
    dwk_fde_cfa_offset(&fde, 25, 8);
    dwk_fde_restored(&fde, 25, RBX);
    dwk_status status = dwk_fde_end(&fde, error);
    if (status == DWK_OK)
        print_section(".debug_frame", false, (dwk_bytes){buffer, out.size}, out.user);
    return status;
}

int main(int argc, char **argv)
{
    dwk_builder_options options = {sizeof options, .relocate = collect};
    options.encoding = (dwk_encoding){argc > 1 && argv[1][0] == '4' ? 4 : 5, .address_size = 8};
    dwk_builder *builder;
    const dwk_section_bytes *sections;
    size_t count;
    dwk_error error;
    if (dwk_builder_open(&options, &builder, &error) != DWK_OK)
        return 1;
    build_units(builder);
    if (dwk_builder_finish(builder, &sections, &count, &error) != DWK_OK ||
        print_frames(options.encoding, &error) != DWK_OK) {
        fprintf(stderr, "assemble_program: %s\n", error.what);
        return 1;
    }
    for (size_t i = 0; i < count; i++)
        print_section(dwk_section_name(sections[i].id), false, sections[i].bytes,
                      &fixups[sections[i].id]);
    fputs(code, stdout);
    dwk_builder_close(builder);
    return 0;
}
