/* The writers of frame records, their search table and LSDAs. */
#include "support/support.h"

#include <dwarf/lowlevel/cfi_row.h>
#include <dwarf/lowlevel/eh_frame_hdr.h>
#include <dwarf/lowlevel/frame_writer.h>
#include <dwarf/lowlevel/lsda.h>
#include <dwarf/lowlevel/lsda_writer.h>

#include <string.h>

enum {
    SECTION = 0x8000,
    CODE = 0x1000,
    RBP = 6,
    RSP = 7,
    RELATIVE = DWK_EH_PE_pcrel | DWK_EH_PE_sdata4,
};

static uint8_t buffer[1 << 16];
static dwk_writer out;
static dwk_written_cie cie;
static const dwk_cie_options x86_64 = {.struct_size = sizeof x86_64, .arch = DWK_ARCH_X86_64};

static void begin_section(dwk_encoding encoding)
{
    out = dwk_writer_begin(buffer, sizeof buffer, encoding);
    out.address = SECTION;
}

static dwk_fde_writer begin_function(void)
{
    begin_section((dwk_encoding){.address_size = 8});
    assert_ok(dwk_cie_write(&out, &x86_64, &cie, NULL));
    return dwk_fde_begin(&out, &cie, (dwk_address){CODE, NULL}, 0x20000, NULL);
}

static dwk_frame_section written(dwk_arch arch, bool eh)
{
    return (dwk_frame_section){.bytes = {buffer, out.size},
                               .bases = {SECTION, .address_size = out.encoding.address_size},
                               .arch = arch,
                               .eh = eh,
                               .big_endian = out.encoding.big_endian};
}

START_TEST(each_directive_gets_its_shortest_encoding)
{
    dwk_fde_writer fde = begin_function();
    size_t start = out.size;
    dwk_fde_cfa(&fde, CODE + 1, RSP, 16);
    dwk_fde_saved(&fde, CODE + 1, RBP, -16);
    dwk_fde_cfa(&fde, CODE + 65, RBP, 16);
    dwk_fde_saved(&fde, CODE + 321, 70, -24);
    dwk_fde_saved(&fde, CODE + 321, 3, 8);
    dwk_fde_remember_state(&fde, CODE + 321);
    dwk_fde_cfa(&fde, CODE + 321 + 0x10000, RSP, 256);
    dwk_fde_restored(&fde, CODE + 321 + 0x10000, 70);
    dwk_fde_restore_state(&fde, CODE + 321 + 0x10000);
    ck_assert_int_eq(fde.cfa_offset, 16);
    dwk_fde_escape(&fde, CODE + 321 + 0x10000, BYTES(0x0e, 32));
    dwk_fde_cfa(&fde, CODE + 321 + 0x10000, RBP, 16);
    dwk_bytes expected =
        BYTES(0x41, 0x0e, 16, 0x86, 2, 0x02, 64, 0x0d, RBP, 0x03, 0, 1, 0x05, 70, 3, 0x11, 3, 0x7f,
              0x0a, 0x04, 0, 0, 1, 0, 0x12, RSP, 0x60, 0x06, 70, 0x0b, 0x0e, 32, 0x0c, RBP, 16);
    ck_assert_uint_eq(out.size - start, expected.size);
    ck_assert_mem_eq(buffer + start, expected.data, expected.size);
    assert_ok(dwk_fde_end(&fde, NULL));
}
END_TEST

static bool misuse_fde(dwk_fde_writer *fde, int which)
{
    dwk_fde_cfa_offset(fde, CODE + 4, 16);
    switch (which) {
    case 0: return dwk_fde_cfa_offset(fde, CODE + 3, 24);
    case 1: return dwk_fde_cfa_offset(fde, CODE + 0x20001, 24);
    case 2: return dwk_fde_saved(fde, CODE + 4, RBP, -12);
    case 3: return dwk_fde_restore_state(fde, CODE + 4);
    case 4: return dwk_fde_escape(fde, CODE + 4, BYTES(0x0e));
    case 5: return dwk_fde_escape(fde, CODE + 4, BYTES(0x41));
    case 6: return dwk_fde_escape(fde, CODE + 4, BYTES(0x0f, 1, 0x77));
    case 7: return dwk_fde_insn(fde, CODE + 4, &(dwk_cfi_insn){.opcode = DWK_CFA_GNU_window_save});
    case 8: return dwk_write_uleb128(&out, 0) && dwk_fde_cfa_register(fde, CODE + 4, RBP);
    case 9: return dwk_fde_end(fde, NULL) == DWK_OK && dwk_fde_cfa_register(fde, CODE + 4, RBP);
    default:
        for (int i = 0; i < DWK_FDE_MAX_REMEMBERED; i++)
            ck_assert(dwk_fde_remember_state(fde, CODE + 4));
        return dwk_fde_remember_state(fde, CODE + 4);
    }
}

START_TEST(a_bad_directive_fails_at_its_call)
{
    dwk_fde_writer fde = begin_function();
    ck_assert(!misuse_fde(&fde, _i));
    ck_assert(!dwk_fde_cfa_offset(&fde, CODE + 8, 8));
    dwk_status status = dwk_fde_end(&fde, NULL);
    ck_assert(status < 0 && status != DWK_E_LIMIT);
}
END_TEST

START_TEST(bad_records_are_refused)
{
    const size_t size = sizeof(dwk_cie_options);
    const dwk_cie_options bad[] = {
        {.arch = DWK_ARCH_X86_64},
        {size, DWK_ARCH_UNKNOWN, .flags = 0},
        {size, DWK_ARCH_UNKNOWN, .has_return_column = true},
        {size, DWK_ARCH_X86_64, .flags = DWK_CIE_UNKNOWN_AUGMENTATION},
        {size, DWK_ARCH_X86_64, .debug_frame = true, .has_lsda = true},
        {size, DWK_ARCH_X86_64, .address_encoding = DWK_EH_PE_uleb128},
        {size, DWK_ARCH_X86_64, .address_encoding = DWK_EH_PE_indirect},
        {size, DWK_ARCH_X86_64, .personality = {1ull << 40, NULL},
         .personality_encoding = RELATIVE},
    };
    for (size_t i = 0; i < COUNT(bad); i++) {
        begin_section((dwk_encoding){.address_size = 8});
        ck_assert_msg(dwk_cie_write(&out, &bad[i], &cie, NULL) < 0, "options %zu", i);
    }
    const dwk_address start = {CODE, NULL};
    for (int i = 0; i < 3; i++) {
        begin_section((dwk_encoding){.address_size = 8});
        cie = (dwk_written_cie){0};
        if (i > 0)
            assert_ok(dwk_cie_write(&out, &x86_64, &cie, NULL));
        dwk_fde_writer fde =
            dwk_fde_begin(&out, &cie, start, i == 1 ? UINT64_MAX : 1, i == 2 ? &start : NULL);
        ck_assert_int_lt(dwk_fde_end(&fde, NULL), 0);
    }
}
END_TEST

static dwk_cfi_insn random_directive(uint64_t *seed, size_t depth)
{
    static const uint8_t opcodes[] = {DWK_CFA_def_cfa,
                                      DWK_CFA_def_cfa,
                                      DWK_CFA_def_cfa_offset,
                                      DWK_CFA_def_cfa_register,
                                      DWK_CFA_offset,
                                      DWK_CFA_val_offset,
                                      DWK_CFA_restore,
                                      DWK_CFA_undefined,
                                      DWK_CFA_register,
                                      DWK_CFA_expression,
                                      DWK_CFA_def_cfa_expression,
                                      DWK_CFA_remember_state,
                                      DWK_CFA_restore_state};
    static const uint8_t expression[] = {DWK_OP_breg7, 8};
    dwk_cfi_insn insn = {.opcode = opcodes[next_random(seed) % COUNT(opcodes)]};
    if (insn.opcode == DWK_CFA_restore_state && depth == 0)
        insn.opcode = DWK_CFA_same_value;
    insn.reg = (uint32_t)(next_random(seed) % 3 * 40);
    for (size_t i = 0; i < 2; i++) {
        dwk_cfi_operand operand = dwk_cfi_opcode_operand(insn.opcode, i);
        if (operand == DWK_CFI_OPERAND_SOURCE)
            insn.source = (uint32_t)(next_random(seed) % 200);
        else if (operand == DWK_CFI_OPERAND_EXPRESSION)
            insn.expression = (dwk_bytes){expression, sizeof expression};
        else if (operand != DWK_CFI_OPERAND_REGISTER && operand != DWK_CFI_OPERAND_NONE)
            insn.displacement = ((int64_t)(next_random(seed) % 5) - 1) * 136;
    }
    return insn;
}

static void expect_same_row(const dwk_cfi_row *read, const dwk_cfi_row *meant)
{
    ck_assert(read->cfa.kind == meant->cfa.kind && read->cfa.reg == meant->cfa.reg &&
              read->cfa.offset == meant->cfa.offset && read->rule_count == meant->rule_count);
    for (size_t i = 0; i < read->rule_count; i++)
        ck_assert(read->rules[i].reg == meant->rules[i].reg &&
                  read->rules[i].kind == meant->rules[i].kind &&
                  read->rules[i].offset == meant->rules[i].offset);
}

START_TEST(random_directives_read_back_as_the_same_rows)
{
    uint64_t seed = (uint64_t)_i + 1;
    const dwk_arch arches[] = {DWK_ARCH_X86_64, DWK_ARCH_AARCH64, DWK_ARCH_X86, DWK_ARCH_S390X};
    dwk_cie_options options = {sizeof options, arches[_i % 4], .debug_frame = _i / 4 % 2};
    const dwk_abi *abi = dwk_arch_abi(options.arch);
    begin_section((dwk_encoding){(uint16_t)(2 + next_random(&seed) % 4), abi->address_size,
                                 next_random(&seed) % 2 ? 4 : 8, .big_endian = abi->big_endian});
    dwk_address lsda = {0x9000, NULL};
    if (!options.debug_frame && _i / 8 % 2) {
        options.address_encoding = options.lsda_encoding = options.personality_encoding = RELATIVE;
        options.personality.value = 0x2000;
        options.has_lsda = true;
        options.flags = DWK_CIE_SIGNAL_FRAME;
    }
    assert_ok(dwk_cie_write(&out, &options, &cie, NULL));
    size_t offset = out.size;
    dwk_fde_writer writer = dwk_fde_begin(&out, &cie, (dwk_address){CODE, NULL}, 1 << 28,
                                          options.has_lsda ? &lsda : NULL);
    dwk_cfi_insn directives[60];
    uint64_t addresses[COUNT(directives)], address = CODE;
    for (size_t i = 0, depth = 0; i < COUNT(directives); i++) {
        uint64_t longest = (uint64_t)1 << next_random(&seed) % 19;
        addresses[i] = address += 4 * (1 + next_random(&seed) % longest);
        directives[i] = random_directive(&seed, depth);
        depth += directives[i].opcode == DWK_CFA_remember_state;
        depth -= directives[i].opcode == DWK_CFA_restore_state;
        ck_assert(dwk_fde_insn(&writer, address, &directives[i]));
    }
    assert_ok(dwk_fde_end(&writer, NULL));

    dwk_frame_section section = written(options.arch, !options.debug_frame);
    dwk_cie read_cie;
    dwk_fde fde;
    assert_ok(dwk_fde_read_with_cie(&section, offset, &read_cie, &fde, NULL));
    ck_assert(fde.range.begin == CODE && fde.range.end == CODE + (1 << 28));
    ck_assert(fde.entry.end == out.size && read_cie.return_column == abi->return_column);
    ck_assert(fde.lsda.value == (options.has_lsda ? lsda.value : 0) &&
              read_cie.personality.value == options.personality.value &&
              (read_cie.flags & DWK_CIE_SIGNAL_FRAME) == options.flags);
    dwk_cfi_rule meant_rules[DWK_CFI_RULES_ADVISED], rules[DWK_CFI_RULES_ADVISED];
    dwk_cfi_state meant;
    assert_ok(dwk_cfi_state_from_cie(&meant, &read_cie, meant_rules, COUNT(meant_rules), NULL));
    ck_assert_int_eq(meant.row.cfa.offset, abi->initial_cfa_offset);
    for (size_t i = 0; i < COUNT(directives); i++) {
        dwk_cfi_row row;
        assert_ok(dwk_cfi_state_apply(&meant, &directives[i], NULL));
        assert_ok(dwk_cfi_row_at(&read_cie, &fde, addresses[i], rules, COUNT(rules), &row, NULL));
        ck_assert_uint_eq(row.range.begin, addresses[i]);
        expect_same_row(&row, &meant.row);
    }
}
END_TEST

static void add_function(uint64_t start, uint64_t size)
{
    dwk_fde_writer fde = dwk_fde_begin(&out, &cie, (dwk_address){start, NULL}, size, NULL);
    assert_ok(dwk_fde_end(&fde, NULL));
}

static dwk_status write_search_table(uint8_t *data, size_t *size)
{
    dwk_frame_section section = written(DWK_ARCH_X86_64, true);
    dwk_writer table = dwk_writer_begin(data, *size, out.encoding);
    table.address = 0x4000;
    dwk_status status = dwk_eh_frame_hdr_write(&table, &section, NULL);
    *size = table.size;
    return status;
}

START_TEST(the_search_table_is_sorted_and_finds_each_function)
{
    begin_section((dwk_encoding){.address_size = 8, .big_endian = _i});
    assert_ok(dwk_cie_write(&out, &x86_64, &cie, NULL));
    uint64_t offsets[101];
    for (uint64_t i = 0; i < COUNT(offsets); i++) {
        offsets[i * 37 % 101] = out.size;
        add_function(CODE + i * 37 % 101 * 0x100, 0x100);
    }
    add_function(CODE, 0);
    uint8_t data[1024];
    size_t size = 0;
    assert_status(write_search_table(NULL, &size), DWK_E_LIMIT);
    ck_assert_uint_eq(size, 12 + 101 * 8);
    assert_ok(write_search_table(data, &size));
    dwk_eh_frame_hdr hdr;
    assert_ok(dwk_eh_frame_hdr_read((dwk_bytes){data, size}, 0x4000, 8, _i, &hdr, NULL));
    ck_assert_uint_eq(hdr.eh_frame, SECTION);
    for (uint64_t i = 0; i < COUNT(offsets); i++) {
        dwk_eh_frame_hdr_entry entry;
        assert_ok(dwk_eh_frame_hdr_find(&hdr, CODE + i * 0x100 + 5, &entry));
        ck_assert_uint_eq(entry.fde, SECTION + offsets[i]);
    }
    size = sizeof data;
    add_function(CODE + 0x180, 1);
    assert_status(write_search_table(data, &size), DWK_E_ARGUMENT);
    add_function(1ull << 32, 1);
    assert_status(write_search_table(data, &size), DWK_E_OVERFLOW);
}
END_TEST

static void expect_chain(const dwk_lsda *lsda, const dwk_lsda_site *site,
                         const dwk_lsda_clause *clauses, uint64_t clause)
{
    dwk_lsda_iter chain = dwk_lsda_actions_begin(lsda, site);
    dwk_lsda_action action;
    for (; clause != 0; clause = clauses[clause - 1].next) {
        assert_ok(dwk_lsda_action_next(&chain, &action, NULL));
        ck_assert_int_eq(action.filter, clauses[clause - 1].filter);
    }
    assert_status(dwk_lsda_action_next(&chain, &action, NULL), DWK_END);
}

START_TEST(a_random_lsda_reads_back)
{
    uint64_t seed = (uint64_t)_i + 1;
    dwk_address types[100];
    dwk_lsda_clause clauses[100];
    dwk_lsda_call calls[100];
    size_t count = 1 + (size_t)(next_random(&seed) % 100);
    for (size_t i = 0; i < count; i++) {
        types[i] = (dwk_address){i % 5 * 0x100, NULL};
        clauses[i].filter = (int64_t)(next_random(&seed) % (count + 2)) - 1;
        clauses[i].next = next_random(&seed) % (i + 1);
        calls[i] = (dwk_lsda_call){{CODE + i * 9, CODE + i * 9 + 5}, 0, 0};
        if (i % 4 != 3) {
            calls[i].landing_pad = CODE + 1 + next_random(&seed) % 999;
            calls[i].clause = next_random(&seed) % (count + 1);
        }
    }
    dwk_lsda_options options = {
        sizeof options, CODE,  calls, count,       clauses,
        count,          types, count, BYTES(1, 0), _i % 2 ? RELATIVE : DWK_EH_PE_absptr};
    begin_section((dwk_encoding){.address_size = 8, .big_endian = _i / 2 % 2});
    assert_ok(dwk_lsda_write(&out, &options, NULL));

    dwk_pointer_bases bases = {.section = SECTION, .function = CODE, .address_size = 8};
    dwk_lsda lsda;
    assert_ok(dwk_lsda_read((dwk_bytes){buffer, out.size}, 0, &bases, _i / 2 % 2, &lsda, NULL));
    for (size_t i = 0; i < count; i++) {
        dwk_lsda_site site;
        dwk_lsda_type type;
        assert_ok(dwk_lsda_site_at(&lsda, calls[i].range.begin, &site, NULL));
        ck_assert(site.range.end == calls[i].range.end && site.landing_pad == calls[i].landing_pad);
        expect_chain(&lsda, &site, clauses, calls[i].clause);
        assert_ok(dwk_lsda_type_by_index(&lsda, i + 1, &type, NULL));
        ck_assert_uint_eq(type.pointer.null ? 0 : type.pointer.value, types[i].value);
    }
    dwk_lsda_iter allowed = dwk_lsda_specification_begin(&lsda, -1);
    uint64_t index;
    assert_ok(dwk_lsda_specification_next(&allowed, &index, NULL));
    ck_assert_uint_eq(index, 1);
}
END_TEST

START_TEST(a_bad_lsda_is_refused)
{
    const struct {
        dwk_lsda_call call;
        dwk_lsda_clause clause;
    } cases[] = {
        {{{CODE - 1, CODE}, 0, 0}, {0, 0}},         {{{CODE + 2, CODE + 1}, 0, 0}, {0, 0}},
        {{{CODE, CODE + 1}, CODE, 0}, {0, 0}},      {{{CODE, CODE + 1}, 0, 1}, {0, 0}},
        {{{CODE, CODE + 1}, CODE + 1, 2}, {0, 0}},  {{{CODE, CODE + 1}, CODE + 1, 1}, {1, 0}},
        {{{CODE, CODE + 1}, CODE + 1, 1}, {-1, 0}}, {{{CODE, CODE + 1}, CODE + 1, 1}, {0, 1}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        dwk_lsda_options options = {sizeof options,
                                    CODE,
                                    &cases[i].call,
                                    1,
                                    &cases[i].clause,
                                    1,
                                    .specifications = BYTES(1, 0)};
        begin_section((dwk_encoding){.address_size = 8});
        assert_status(dwk_lsda_write(&out, &options, NULL), DWK_E_ARGUMENT);
        ck_assert_uint_eq(out.size, 0);
    }
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("writing frames");
    tcase_add_test(tests, each_directive_gets_its_shortest_encoding);
    tcase_add_loop_test(tests, a_bad_directive_fails_at_its_call, 0, 11);
    tcase_add_test(tests, bad_records_are_refused);
    tcase_add_loop_test(tests, random_directives_read_back_as_the_same_rows, 0, 48);
    tcase_add_loop_test(tests, the_search_table_is_sorted_and_finds_each_function, 0, 2);
    tcase_add_loop_test(tests, a_random_lsda_reads_back, 0, 16);
    tcase_add_test(tests, a_bad_lsda_is_refused);
    return run_tests(tests);
}
