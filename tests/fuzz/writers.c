/* Exercises the writers. The input is a script of their calls' arguments, right or wrong, and what
 * they accept must be readable. */
#include "exercise.h"

#include <dwarf/highlevel/builder.h>
#include <dwarf/highlevel/jit.h>
#include <dwarf/highlevel/line.h>
#include <dwarf/highlevel/verify_code.h>
#include <dwarf/lowlevel/frame_writer.h>
#include <dwarf/lowlevel/lsda_writer.h>
#include <dwarf/lowlevel/reader.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    ROOM = 4,
    LABELS = 4,
    CODE_ADDRESS = 0x40,
    WRITER_CAPACITY = 256,
};

static const char *const texts[] = {"a.c", "", "/a/longer/name", NULL};

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "a writer accepted its arguments, but %s\n", what);
        abort();
    }
}

/* C leaves the order of an initializer's or a call's parts open, so each step reads these first. */
typedef struct arguments {
    uint64_t n[ROOM];
    const void *symbol;
    dwk_bytes bytes;
} arguments;

/* A byte says how many numbers follow, whether there is a symbol, and whether bytes come last. */
static arguments take(dwk_reader *script)
{
    unsigned shape = dwk_read_u8(script);
    arguments taken = {.symbol = shape & 16 ? texts : NULL};
    for (unsigned i = 0; i < shape % 8 && i < ROOM; i++)
        taken.n[i] = (uint64_t)dwk_read_sleb128(script);
    if (shape & 32)
        taken.bytes = dwk_read_bytes(script, dwk_read_u8(script));
    return taken;
}

static void see_fixup(void *seen, const dwk_fixup *fixup)
{
    see_number(seen, fixup->offset + fixup->size);
    see_string(seen, fixup->section);
}

static void see_section_fixup(void *seen, dwk_section_id section, const dwk_fixup *fixup)
{
    see_number(seen, section);
    see_fixup(seen, fixup);
}

/* ---- Frames, exception tables and line tables ---- */

static void write_rule(dwk_fde_writer *fde, uint64_t address, unsigned step, arguments a)
{
    dwk_cfi_insn insn = {.opcode = (uint8_t)a.n[3],
                         .reg = (uint32_t)a.n[1],
                         .source = (uint32_t)a.n[2],
                         .displacement = (int64_t)a.n[2],
                         .value = a.n[2],
                         .expression = a.bytes};
    switch (step % 9) {
    case 0: dwk_fde_cfa_offset(fde, address, (int64_t)a.n[1]); break;
    case 1: dwk_fde_saved(fde, address, insn.reg, insn.displacement); break;
    case 2: dwk_fde_cfa(fde, address, insn.reg, insn.displacement); break;
    case 3: dwk_fde_cfa_register(fde, address, insn.reg); break;
    case 4: dwk_fde_restored(fde, address, insn.reg); break;
    case 5: dwk_fde_remember_state(fde, address); break;
    case 6: dwk_fde_restore_state(fde, address); break;
    case 7: dwk_fde_insn(fde, address, &insn); break;
    default: dwk_fde_escape(fde, address, a.bytes); break;
    }
}

/* The records then go to the search table's writer, and are checked against the code. */
static void write_frames(dwk_writer *out, dwk_arch arch, dwk_reader *script, outcome *seen)
{
    arguments cie = take(script), pointers = take(script), code = take(script);
    dwk_cie_options options = {sizeof options,
                               .arch = arch,
                               .flags = (uint32_t)(cie.n[0] >> 4),
                               .debug_frame = cie.n[0] & 1,
                               .simple = cie.n[0] & 2,
                               .has_lsda = cie.n[0] & 4,
                               .has_return_column = cie.n[0] & 8,
                               .return_column = (uint32_t)cie.n[1],
                               .code_alignment = cie.n[2],
                               .data_alignment = (int64_t)cie.n[3],
                               .personality = {pointers.n[0], pointers.symbol},
                               .personality_encoding = (uint8_t)pointers.n[1],
                               .lsda_encoding = (uint8_t)pointers.n[2],
                               .address_encoding = (uint8_t)pointers.n[3]};
    dwk_error error = {0};
    dwk_written_cie written;
    dwk_cie_write(out, &options, &written, NULL);
    dwk_address start = {CODE_ADDRESS + code.n[0], code.symbol}, lsda = {code.n[2], NULL};
    dwk_fde_writer fde =
        dwk_fde_begin(out, &written, start, code.bytes.size + code.n[1], lsda.value ? &lsda : NULL);
    for (uint64_t address = start.value; dwk_reader_left(script) > 0;) {
        unsigned step = dwk_read_u8(script);
        arguments rule = take(script);
        write_rule(&fde, address += rule.n[0], step, rule);
    }
    if (!see_status(seen, dwk_fde_end(&fde, &error), &error))
        return;
    dwk_frame_section section = {{out->data, out->size},
                                 {.address_size = out->encoding.address_size},
                                 .arch = arch,
                                 .eh = !options.debug_frame,
                                 .big_endian = out->encoding.big_endian};
    dwk_cie read_cie;
    dwk_fde read_fde;
    dwk_frame_entry first;
    require(dwk_frame_entry_read(&section, 0, &first, NULL) == DWK_OK &&
                dwk_fde_read_with_cie(&section, first.end, &read_cie, &read_fde, NULL) == DWK_OK,
            "its FDE cannot be read");
    uint8_t table[32];
    dwk_writer header = dwk_writer_begin(table, sizeof table, out->encoding);
    see_status(seen, dwk_eh_frame_hdr_write(&header, &section, &error), &error);
    dwk_jit_code jit = {arch, code.bytes, start.value, .eh_frame = section.bytes};
    see_status(seen, dwk_verify_jit_code(&jit, NULL, NULL, &error), &error);
}

static void write_lsda(dwk_writer *out, dwk_reader *script, outcome *seen)
{
    dwk_lsda_call calls[ROOM];
    dwk_lsda_clause clauses[ROOM];
    dwk_address types[ROOM];
    arguments a = take(script);
    dwk_lsda_options options = {sizeof options,
                                .calls = calls,
                                .clauses = clauses,
                                .types = types,
                                .function = a.n[0],
                                .specifications = a.bytes,
                                .type_encoding = (uint8_t)a.n[1]};
    while (dwk_reader_left(script) > 0) {
        unsigned step = dwk_read_u8(script) % 3;
        a = take(script);
        if (step == 0 && options.call_count < ROOM)
            calls[options.call_count++] = (dwk_lsda_call){{a.n[0], a.n[1]}, a.n[2], a.n[3]};
        if (step == 1 && options.clause_count < ROOM)
            clauses[options.clause_count++] = (dwk_lsda_clause){(int64_t)a.n[0], a.n[1]};
        if (step == 2 && options.type_count < ROOM)
            types[options.type_count++] = (dwk_address){a.n[0], a.symbol};
    }
    dwk_error error = {0};
    see_status(seen, dwk_lsda_write(out, &options, &error), &error);
}

static dwk_line_options line_options_of(arguments a, dwk_line_file *file)
{
    static const uint8_t md5[16] = {1};
    *file = (dwk_line_file){texts[a.n[0] % 4], a.n[0] >> 2 & 3, .md5 = a.symbol ? md5 : NULL,
                            .source = texts[3 - (a.n[0] >> 4) % 4]};
    return (dwk_line_options){sizeof(dwk_line_options),
                              .directories = texts,
                              .directory_count = (a.n[0] >> 6) % 5,
                              .files = file,
                              .file_count = 1,
                              .min_instruction_length = (uint8_t)a.n[1],
                              .line_base = (int8_t)a.n[2],
                              .line_range = (uint8_t)a.n[3]};
}

static dwk_line_row row_of(arguments a)
{
    return (dwk_line_row){a.n[0],
                          .line = (uint32_t)a.n[1],
                          .file = 1 + (uint32_t)(a.n[3] >> 32),
                          .column = (uint32_t)a.n[3],
                          .discriminator = (uint32_t)(a.n[2] >> 13),
                          .flags = a.n[2] & 31,
                          .isa = (uint8_t)(a.n[2] >> 5)};
}

static dwk_context *open_written(const dwk_section_bytes *sections, size_t count,
                                 dwk_encoding encoding)
{
    dwk_target target = {.address_size = encoding.address_size, .big_endian = encoding.big_endian};
    dwk_context *context;
    require(dwk_context_open_sections(sections, count, &target, NULL, &context, NULL) == DWK_OK,
            "its sections cannot be opened");
    return context;
}

static void compare_rows(const dwk_writer *out, dwk_reader script)
{
    dwk_section_bytes bytes = {.id = DWK_SECTION_LINE, .bytes = {out->data, out->size}};
    dwk_context *context = open_written(&bytes, 1, out->encoding);
    const dwk_section *section;
    dwk_line_table table;
    require(dwk_context_section(context, DWK_SECTION_LINE, 0, &section, NULL) == DWK_OK &&
                dwk_line_table_read(context, section, 0, NULL, &table, NULL) == DWK_OK,
            "its line table cannot be read");
    for (dwk_line_iter rows = dwk_line_begin(&table); dwk_reader_left(&script) > 0;) {
        dwk_line_row given = row_of(take(&script)), read;
        require(dwk_line_next(&rows, &read, NULL) == DWK_OK && read.address == given.address &&
                    (read.line == given.line || given.flags & DWK_LINE_END_SEQUENCE),
                "a row has changed");
    }
    dwk_context_close(context);
}

static void write_lines(dwk_writer *out, dwk_reader *script, outcome *seen)
{
    dwk_line_file file;
    dwk_line_options options = line_options_of(take(script), &file);
    dwk_line_writer table = dwk_line_writer_begin(out, &options);
    dwk_reader rows = *script;
    while (dwk_reader_left(script) > 0) {
        arguments a = take(script);
        dwk_line_row row = row_of(a);
        dwk_line_writer_rows(&table, a.symbol, &row, 1);
    }
    dwk_error error = {0};
    if (see_status(seen, dwk_line_writer_end(&table, &error), &error))
        compare_rows(out, rows);
}

void exercise_writers(dwk_arch arch, dwk_encoding encoding, dwk_bytes input, outcome *seen)
{
    dwk_reader script = dwk_reader_begin(input, false);
    unsigned choice = dwk_read_u8(&script);
    size_t capacity = WRITER_CAPACITY - choice;
    dwk_writer out = dwk_writer_begin(malloc(capacity), capacity, encoding);
    out.relocate = see_fixup;
    out.user = seen;
    if (choice % 3 == 0)
        write_frames(&out, arch, &script, seen);
    else if (choice % 3 == 1)
        write_lsda(&out, &script, seen);
    else
        write_lines(&out, &script, seen);
    free(out.data);
}

/* ---- Units ---- */

static size_t take_ops(dwk_reader *script, uint64_t count, dwk_builder_op *ops)
{
    count %= ROOM + 1;
    for (size_t i = 0; i < count; i++) {
        arguments a = take(script);
        ops[i] = (dwk_builder_op){
            (uint8_t)a.n[0], (dwk_label)a.n[3], {a.n[1], a.n[2]}, a.bytes, .symbol = a.symbol};
    }
    return (size_t)count;
}

static void build_list(dwk_builder *b, arguments list, dwk_reader *script)
{
    dwk_builder_entry entries[ROOM];
    dwk_builder_op ops[ROOM][ROOM];
    size_t count = list.n[1] % (ROOM + 1);
    for (size_t i = 0; i < count; i++) {
        arguments a = take(script);
        entries[i] = (dwk_builder_entry){{a.n[0], a.n[1]},
                                         a.symbol,
                                         ops[i],
                                         take_ops(script, a.n[2], ops[i]),
                                         .views = {(uint32_t)a.n[3], 1}};
    }
    (list.n[2] ? dwk_builder_locations : dwk_builder_ranges)(b, (uint32_t)list.n[0], entries,
                                                             count);
}

/* Gives the number of DIEs that it opened. */
static int build_step(dwk_builder *b, dwk_reader *script)
{
    unsigned step = dwk_read_u8(script);
    arguments a = take(script);
    uint32_t name = (uint32_t)a.n[0];
    dwk_builder_op ops[ROOM];
    dwk_line_file file;
    dwk_line_options lines = line_options_of(a, &file);
    dwk_line_row row = row_of(a);
    switch (step % 13) {
    case 0: return dwk_builder_die(b, name, (dwk_label)a.n[1]);
    case 1: return -dwk_builder_end(b);
    case 2: dwk_builder_string(b, name, texts[a.n[1] % 4]); break;
    case 3: dwk_builder_unsigned(b, name, a.n[1]); break;
    case 4: dwk_builder_signed(b, name, (int64_t)a.n[1]); break;
    case 5: dwk_builder_flag(b, name); break;
    case 6: dwk_builder_address(b, name, (dwk_address){a.n[1], a.symbol}); break;
    case 7: dwk_builder_reference(b, name, (dwk_label)a.n[1]); break;
    case 8: dwk_builder_form(b, name, (uint32_t)a.n[1], a.n[2], a.bytes); break;
    case 9: dwk_builder_expression(b, name, ops, take_ops(script, a.n[1], ops)); break;
    case 10: build_list(b, a, script); break;
    case 11: dwk_builder_line_table(b, &lines); break;
    default: dwk_builder_rows(b, a.symbol, &row, 1); break;
    }
    return 0;
}

static void read_dies(const dwk_context *context)
{
    dwk_unit_iter units = dwk_unit_begin(context);
    const dwk_unit *unit;
    for (dwk_status status; (status = dwk_unit_next(&units, &unit, NULL)) != DWK_END;) {
        require(status == DWK_OK, "a unit cannot be read");
        dwk_die_iter dies = dwk_die_begin(unit, 0);
        for (dwk_die die; (status = dwk_die_next(&dies, &die, NULL)) != DWK_END;)
            require(status == DWK_OK, "a DIE cannot be read");
    }
}

void exercise_builder(dwk_arch arch, dwk_encoding encoding, dwk_bytes input, outcome *seen)
{
    dwk_builder_options options = {sizeof options, encoding, .relocate = see_section_fixup,
                                   .user = seen};
    dwk_builder *b;
    dwk_error error = {0};
    if (!see_status(seen, dwk_builder_open(&options, &b, &error), &error))
        return;
    for (uint32_t i = 0; i < LABELS; i++)
        dwk_builder_label(b, i % 2 ? DWK_LABEL_ANY_UNIT : 0);
    int depth = 0;
    for (dwk_reader script = dwk_reader_begin(input, false); dwk_reader_left(&script) > 0;)
        depth += build_step(b, &script);
    while (depth-- > 0)
        dwk_builder_end(b);
    dwk_jit_object_options jit = {sizeof jit, arch, "f", .range = {CODE_ADDRESS, CODE_ADDRESS + 8}};
    if (see_status(seen, dwk_builder_finish(b, &jit.sections, &jit.section_count, &error),
                   &error)) {
        dwk_context *context = open_written(jit.sections, jit.section_count, encoding);
        read_dies(context);
        dwk_context_close(context);
        uint8_t object[4 * WRITER_CAPACITY];
        dwk_writer out = dwk_writer_begin(object, sizeof object, encoding);
        see_status(seen, dwk_jit_object_write(&out, &jit, &error), &error);
    }
    dwk_builder_close(b);
}
