/* CIEs, FDEs, their rows and the FDE index, on sections made in memory. */
#include "support/support.h"

#include <dwarf/highlevel/frames.h>

#include <string.h>

#define U32(value) (uint8_t)(value), (uint8_t)((value) >> 8), (uint8_t)((value) >> 16), 0
#define U64(value) U32(value), 0, 0, 0, 0
#define ONES 0xff, 0xff, 0xff, 0xff

typedef struct builder {
    uint8_t bytes[8192];
    size_t size;
} builder;

static void append(builder *b, dwk_bytes bytes)
{
    memcpy(b->bytes + b->size, bytes.data, bytes.size);
    b->size += bytes.size;
}

/* Adds a record of `.eh_frame`: a CIE, or an FDE of the CIE at offset 0. Returns its offset. */
static size_t add_record(builder *b, bool is_cie, dwk_bytes body)
{
    size_t offset = b->size;
    append(b, BYTES(U32(body.size + 4), U32(is_cie ? 0 : offset + 4)));
    append(b, body);
    return offset;
}

static dwk_frame_section section_of(dwk_bytes bytes, bool eh)
{
    return (dwk_frame_section){.bytes = bytes,
                               .bases = {.section = 0x8000, .address_size = 4},
                               .arch = DWK_ARCH_X86_64,
                               .eh = eh};
}

static dwk_status read_pair(builder *b, dwk_bytes cie_body, dwk_bytes fde_body, dwk_cie *cie,
                            dwk_fde *fde)
{
    b->size = 0;
    add_record(b, true, cie_body);
    size_t offset = add_record(b, false, fde_body);
    dwk_frame_section section = section_of((dwk_bytes){b->bytes, b->size}, true);
    return dwk_fde_read_with_cie(&section, offset, cie, fde, NULL);
}

START_TEST(reads_every_augmentation)
{
    builder b;
    dwk_cie cie;
    dwk_fde fde;
    assert_ok(read_pair(&b,
                        BYTES(1, 'z', 'P', 'L', 'R', 'S', 'B', 'G', 'x', 0, 1, 0x78, 130, 6, 0x82,
                              0x34, 0x12, 0x42, 0x02, 99, 0x0a),
                        BYTES(0, 0x10, 0x20, 0, 2, 4, 0, 0x0b), &cie, &fde));
    ck_assert_uint_eq(cie.flags, DWK_CIE_AUGMENTATION_DATA | DWK_CIE_SIGNAL_FRAME | DWK_CIE_B_KEY |
                                     DWK_CIE_TAGGED_STACK | DWK_CIE_UNKNOWN_AUGMENTATION);
    ck_assert(cie.return_column == 130 && cie.params.data_alignment == -8);
    ck_assert(cie.personality.indirect && cie.personality.value == 0x1234);
    ck_assert(cie.instructions.size == 1 && cie.instructions.data[0] == 0x0a);
    ck_assert(fde.range.begin == 0x1000 && fde.range.end == 0x1020 && fde.lsda.value == 0x1004);
    ck_assert(fde.instructions.size == 1 && b.bytes[fde.instructions_offset] == 0x0b);

    assert_ok(read_pair(&b, BYTES(1, 'e', 'h', 0, U32(7), 1, 0x7c, 8), BYTES(U32(0), U32(2)), &cie,
                        &fde));
    ck_assert(cie.return_column == 8 && fde.null_address && fde.lsda.null && fde.range.end == 2);
    assert_ok(read_pair(&b, BYTES(3, 'a', 'r', 'm', 'c', 'c', '+', 0, 1, 4, 14),
                        BYTES(U32(8), U32(2)), &cie, &fde));
    ck_assert(cie.return_column == 14 && cie.flags == 0 && fde.range.end == 10);
}
END_TEST

START_TEST(reads_64_bit_lengths_and_version_4)
{
    dwk_frame_section debug = section_of(BYTES(ONES, U64(15), ONES, ONES, 4, 0, 2, 1, 1, 0x7e, 3,
                                               /* */ ONES, U64(13), U64(0), 9, 0, 0x10, 4, 0),
                                         false);
    dwk_frame_section eh = section_of(BYTES(ONES, U64(9), U32(0), 3, 0, 1, 0x7e, 3, /* */ ONES,
                                            U64(12), U32(33), U32(0x1000), U32(4)),
                                      true);
    dwk_cie cie;
    dwk_fde fde;
    assert_ok(dwk_fde_read_with_cie(&debug, 27, &cie, &fde, NULL));
    ck_assert(cie.params.address_size == 2 && cie.segment_size == 1 && fde.entry.offset_size == 8);
    ck_assert(fde.range.begin == 0x1000 && fde.range.end == 0x1004);
    assert_ok(dwk_fde_read_with_cie(&eh, 21, &cie, &fde, NULL));
    ck_assert(cie.version == 3 && fde.range.begin == 0x1000 && fde.range.end == 0x1004);
    assert_status(dwk_fde_read_with_cie(&eh, 0, &cie, &fde, NULL), DWK_E_MALFORMED);
    assert_status(dwk_fde_read_with_cie(&eh, 999, &cie, &fde, NULL), DWK_E_TRUNCATED);
    assert_status(dwk_cie_read(&eh, 21, &cie, NULL), DWK_E_MALFORMED);
    assert_status(dwk_cie_read(&eh, 999, &cie, NULL), DWK_E_MALFORMED);
}
END_TEST

START_TEST(reads_addresses_relative_to_the_record)
{
    dwk_bytes cie_body = BYTES(1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b);
    const dwk_bytes bodies[] = {BYTES(0xf0, 0xff, 0xff, 0xff, U32(4), 0, 0x0a),
                                BYTES(0xf0, 0xff, 0xff, 0xff, U32(4), 1, 99, 0x0a)};
    builder b;
    dwk_cie cie;
    dwk_fde fde;
    for (size_t i = 0; i < COUNT(bodies); i++) {
        assert_ok(read_pair(&b, cie_body, bodies[i], &cie, &fde));
        ck_assert(fde.range.begin == 0x8009 && fde.range.end == 0x800d && !fde.null_address);
        ck_assert(fde.instructions.size == 1 && b.bytes[fde.instructions_offset] == 0x0a);
    }
    assert_status(read_pair(&b, cie_body, BYTES(U32(1), U32(4)), &cie, &fde), DWK_E_TRUNCATED);
}
END_TEST

START_TEST(refuses_bad_records)
{
    dwk_bytes fde_body = BYTES(U32(0x1000), U32(4), 0);
    const struct {
        dwk_bytes cie;
        dwk_status status;
    } cases[] = {
        {BYTES(2, 0, 1, 0x78, 16), DWK_E_UNSUPPORTED},
        {BYTES(1, 0, 1, 0x78), DWK_E_TRUNCATED},
        {BYTES(4, 0, 9, 0, 1, 0x78, 16), DWK_E_UNSUPPORTED},
        {BYTES(3, 0, 1, 0x78, 0x80, 0x80, 0x80, 0x80, 0x10), DWK_E_OVERFLOW},
        {BYTES(3, 0, ONES, ONES, 0xff, 0x7f, 0x78, 16), DWK_E_OVERFLOW},
        {BYTES(1, 'x', 0, 1, 0x78, 16), DWK_E_UNSUPPORTED},
        {BYTES(1, 'z', 'x', 'R', 0, 1, 0x78, 16, 1, 0x1b), DWK_E_UNSUPPORTED},
        {BYTES(1, 'z', 'R', 0, 1, 0x78, 16, 1, 0xff), DWK_E_UNSUPPORTED},
        {BYTES(1, 'z', 'L', 0, 1, 0x78, 16, 1, 0x07), DWK_E_UNSUPPORTED},
        {BYTES(1, 'z', 'R', 0, 1, 0x78, 16, 0, 0x1b), DWK_E_TRUNCATED},
        {BYTES(1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x33), DWK_E_UNAVAILABLE},
        {BYTES(1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x04), DWK_E_TRUNCATED},
        {BYTES(1, 'z', 'L', 0, 1, 0x78, 16, 1, 0x03), DWK_E_TRUNCATED},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        builder b;
        dwk_cie cie;
        dwk_fde fde;
        assert_status(read_pair(&b, cases[i].cie, fde_body, &cie, &fde), cases[i].status);
    }

    dwk_frame_section section =
        section_of(BYTES(U32(2), 0, 0, U32(0), 0xf0, 0xff, 0xff, 0xff, 0), true);
    dwk_frame_entry entry;
    assert_status(dwk_frame_entry_read(&section, 0, &entry, NULL), DWK_E_TRUNCATED);
    assert_ok(dwk_frame_entry_read(&section, entry.end, &entry, NULL));
    ck_assert_uint_eq(entry.kind, DWK_FRAME_TERMINATOR);
    assert_status(dwk_frame_entry_read(&section, entry.end, &entry, NULL), DWK_E_MALFORMED);
    assert_status(dwk_frame_entry_read(&section, entry.end, &entry, NULL), DWK_END);
}
END_TEST

#define PLAIN_CIE BYTES(1, 0, 1, 0x78, 16, 0x0c, 7, 8, 0x90, 1)

START_TEST(gives_rows_in_batches_before_a_failure)
{
    builder b;
    dwk_cie cie;
    dwk_fde fde;
    assert_ok(read_pair(
        &b, PLAIN_CIE, BYTES(U32(0x100), U32(8), 0x01, U32(0x101), 0x83, 2, 0x40, 0x4a, 0x41, 0x0b),
        &cie, &fde));
    dwk_cfi_rule storage[8], rules[4];
    dwk_cfi_row batch[8];
    dwk_cfi_rows rows;
    size_t count;
    dwk_error error;
    assert_ok(dwk_cfi_rows_begin(&rows, &cie, &fde, storage, COUNT(storage), NULL));
    assert_status(dwk_cfi_rows_next_batch(&rows, batch, 8, rules, 0, &count, NULL), DWK_E_LIMIT);
    assert_ok(dwk_cfi_rows_next_batch(&rows, batch, 8, rules, COUNT(rules), &count, NULL));
    ck_assert(count == 2 && batch[0].rules[0].reg == 16 && batch[1].rules[0].reg == 3);
    ck_assert(batch[0].range.end == 0x101 && batch[1].range.end == 0x101);
    assert_ok(dwk_cfi_rows_next_batch(&rows, batch, 8, NULL, 0, &count, NULL));
    ck_assert(count == 2 && batch[0].rule_count == 0 && batch[0].range.end == 0x108);
    ck_assert(batch[1].range.begin == 0x10b && batch[1].range.end == 0x10b);
    for (int i = 0; i < 2; i++) {
        assert_status(dwk_cfi_rows_next_batch(&rows, batch, 8, NULL, 0, &count, &error),
                      DWK_E_MALFORMED);
        ck_assert_uint_eq(error.offset, b.size - 1);
    }
    assert_status(dwk_cfi_row_at(&cie, &fde, 0x108, storage, 8, batch, NULL), DWK_NOT_FOUND);
    assert_status(dwk_cfi_row_at(&cie, &fde, 0x101, storage, 2, batch, NULL), DWK_E_LIMIT);
    assert_status(dwk_cfi_rows_begin(&rows, &cie, &fde, storage, 0, NULL), DWK_E_LIMIT);
}
END_TEST

static bool same_rules(const dwk_cfi_row *left, const dwk_cfi_row *right)
{
    bool same = left->cfa.reg == right->cfa.reg && left->cfa.offset == right->cfa.offset &&
                left->rule_count == right->rule_count;
    for (size_t i = 0; same && i < left->rule_count; i++)
        same = left->rules[i].reg == right->rules[i].reg &&
               left->rules[i].offset == right->rules[i].offset;
    return same;
}

static void add_random_instruction(builder *b, uint64_t *seed)
{
    uint8_t small = (uint8_t)(next_random(seed) % 20);
    switch (next_random(seed) % 10) {
    case 0: append(b, BYTES(0x40 | small % 4)); break;
    case 1: append(b, BYTES(0x02, small)); break;
    case 2: append(b, BYTES(0x03, small, 0)); break;
    case 3: append(b, BYTES(0x0e, small)); break;
    case 4: append(b, BYTES(0x0e, 0x80, small)); break;
    case 5: append(b, BYTES(0x80 | small, (uint8_t)(small + 1))); break;
    case 6: append(b, BYTES(0xc0 | small)); break;
    case 7: append(b, BYTES(0x0a, 0x80 | small, 0x81, 1, 0x41, 0x0b)); break;
    case 8: append(b, BYTES(0x04, U32(small))); break;
    default: append(b, BYTES(0x00));
    }
}

/* Streams and look-ups apply common instructions by a short cut, which dwk_cfi_state_apply lacks.
 * Gives DWK_END, or the failure that all of them meet. */
static dwk_status compare_ways_to_rows(const dwk_cie *cie, const dwk_fde *fde, size_t capacity)
{
    dwk_cfi_rule storage[3][64];
    dwk_cfi_state state;
    dwk_cfi_rows rows;
    assert_ok(dwk_cfi_state_from_cie(&state, cie, storage[0], capacity, NULL));
    assert_ok(dwk_cfi_rows_begin(&rows, cie, fde, storage[1], capacity, NULL));
    state.row.range.begin = fde->range.begin;
    dwk_cfi_iter iter = dwk_frame_instructions(cie, fde);
    const dwk_cfi_row *streamed;
    dwk_error expected = {0}, error = {0};
    dwk_status status = DWK_OK;
    while (status == DWK_OK) {
        uint64_t begin = state.row.range.begin;
        dwk_cfi_insn insn;
        status = dwk_cfi_next(&iter, &insn, &expected);
        if (status == DWK_OK)
            status = dwk_cfi_state_apply(&state, &insn, &expected);
        if (status < 0 ||
            (status == DWK_OK && dwk_cfi_opcode_operand(insn.opcode, 0) != DWK_CFI_OPERAND_DELTA))
            continue;
        uint64_t end = begin < fde->range.end ? fde->range.end : begin;
        if (status == DWK_OK && state.row.range.begin < end)
            end = state.row.range.begin;
        dwk_cfi_row found;
        bool agree = dwk_cfi_rows_next(&rows, &streamed, NULL) == DWK_OK &&
                     streamed->range.begin == begin && streamed->range.end == end &&
                     same_rules(streamed, &state.row);
        if (agree && begin < end)
            agree =
                dwk_cfi_row_at(cie, fde, end - 1, storage[2], capacity, &found, NULL) == DWK_OK &&
                found.range.begin == begin && found.range.end == end &&
                same_rules(&found, &state.row);
        if (!agree)
            ck_abort_msg("the rows at %#x differ", (unsigned)begin);
    }
    assert_status(dwk_cfi_rows_next(&rows, &streamed, &error), status);
    ck_assert_uint_eq(error.offset, expected.offset);
    return status;
}

static void read_random_pair(builder *b, uint64_t *seed, dwk_cie *cie, dwk_fde *fde)
{
    builder body = {{U32(0x100), U32(0x1000)}, 8};
    for (int i = 0; i < 60; i++)
        add_random_instruction(&body, seed);
    assert_ok(read_pair(b, PLAIN_CIE, (dwk_bytes){body.bytes, body.size}, cie, fde));
}

START_TEST(every_way_to_a_row_agrees)
{
    uint64_t seed = 3;
    for (int round = 0; round < 300; round++) {
        builder b;
        dwk_cie cie;
        dwk_fde fde;
        read_random_pair(&b, &seed, &cie, &fde);
        assert_status(compare_ways_to_rows(&cie, &fde, 64), DWK_END);
    }
}
END_TEST

START_TEST(they_agree_on_any_factors_and_on_failures)
{
    static const uint64_t code_factors[] = {0, 1, 4, UINT32_MAX, (uint64_t)1 << 62};
    static const int64_t data_factors[] = {-4, 8, INT32_MIN, INT64_MAX / 8};
    uint64_t seed = 5;
    unsigned ended = 0, cut_short = 0, full = 0, overflowed = 0;
    for (int round = 0; round < 3000; round++) {
        builder b;
        dwk_cie cie;
        dwk_fde fde;
        read_random_pair(&b, &seed, &cie, &fde);
        cie.params.big_endian = next_random(&seed) % 2;
        cie.params.code_alignment = code_factors[next_random(&seed) % COUNT(code_factors)];
        cie.params.data_alignment = data_factors[next_random(&seed) % COUNT(data_factors)];
        fde.instructions.size = (size_t)(next_random(&seed) % fde.instructions.size);
        if (round % 4 == 0)
            fde.range = (dwk_range){UINT64_MAX - 100, UINT64_MAX};
        dwk_status status = compare_ways_to_rows(&cie, &fde, 2 + (size_t)(next_random(&seed) % 24));
        ended += status == DWK_END;
        cut_short += status == DWK_E_TRUNCATED;
        full += status == DWK_E_LIMIT;
        overflowed += status == DWK_E_OVERFLOW;
    }
    ck_assert(ended > 100 && cut_short > 100 && full > 100 && overflowed > 100);
}
END_TEST

static dwk_context *open_eh_frame_with(const builder *b, const dwk_sections_options *options)
{
    dwk_section_bytes section = {.id = DWK_SECTION_EH_FRAME, .bytes = {b->bytes, b->size}};
    dwk_target target = {.arch = DWK_ARCH_X86_64, .address_size = 4};
    dwk_context *context;
    assert_ok(dwk_context_open_sections(&section, 1, &target, options, &context, NULL));
    return context;
}

static dwk_context *open_eh_frame(const builder *b)
{
    return open_eh_frame_with(b, NULL);
}

/* Some FDEs overlap, some have a row of over 64 KiB, and some fail partway. */
static void add_random_fde(builder *b, uint64_t *seed)
{
    static const uint8_t instructions[][3] = {{DWK_CFA_def_cfa_offset, 16, DWK_CFA_advance_loc | 3},
                                              {DWK_CFA_def_cfa_offset, 24, DWK_CFA_advance_loc | 1},
                                              {DWK_CFA_offset | 3, 2, DWK_CFA_advance_loc | 0},
                                              {DWK_CFA_restore | 3, DWK_CFA_advance_loc1, 200},
                                              {DWK_CFA_GNU_args_size, 8, DWK_CFA_remember_state},
                                              {DWK_CFA_def_cfa_expression, 1, DWK_OP_lit0},
                                              {DWK_CFA_restore_state, DWK_CFA_nop, DWK_CFA_nop}};
    uint64_t begin = 2 + next_random(seed) % 200000;
    uint64_t size = next_random(seed) % (next_random(seed) % 30 ? 900 : 90000);
    builder body = {.size = 0};
    append(&body, BYTES(U32(begin), U32(size)));
    for (uint64_t left = next_random(seed) % 20; left > 0; left--)
        append(&body, (dwk_bytes){instructions[next_random(seed) % COUNT(instructions)], 3});
    add_record(b, false, (dwk_bytes){body.bytes, body.size});
}

/* Looks up every `step`th address below `end`, and gives how many have a row. */
static size_t compare_look_ups(const dwk_context *context, uint64_t end, uint64_t step)
{
    size_t found = 0;
    for (uint64_t address = 0; address < end; address += step) {
        static dwk_cfi_rule storage[2][DWK_CFI_RULES_ADVISED];
        dwk_frame_record record;
        dwk_cfi_row row, run;
        dwk_status status = dwk_frames_row_at(context, address, storage[0], COUNT(storage[0]), &row,
                                              address % 2 ? &record : NULL, NULL);
        dwk_status expected = dwk_frames_find(context, address, &record, NULL);
        if (expected == DWK_OK)
            expected = dwk_cfi_row_at(record.cie, &record.fde, address, storage[1],
                                      COUNT(storage[1]), &run, NULL);
        if (status != expected ||
            (status == DWK_OK &&
             (row.range.begin != run.range.begin || row.range.end != run.range.end ||
              (size_t)(row.rules - storage[0]) >= COUNT(storage[0]) ||
              row.args_size != run.args_size ||
              row.cfa.expression.data != run.cfa.expression.data || !same_rules(&row, &run))))
            ck_abort_msg("address %u, in steps of %u", (unsigned)address, (unsigned)step);
        found += status == DWK_OK;
    }
    return found;
}

START_TEST(many_look_ups_give_what_running_each_fde_does)
{
    uint64_t seed = 9;
    size_t found = 0;
    for (uint64_t step = 1; step <= 8; step++) {
        builder b = {.size = 0};
        add_record(&b, true, PLAIN_CIE);
        for (int i = 0; i < 100; i++)
            add_random_fde(&b, &seed);
        dwk_context *context = open_eh_frame(&b);
        found += compare_look_ups(context, 300000, step);
        dwk_context_close(context);
    }
    ck_assert_uint_gt(found, 100000);
}
END_TEST

/* Each pass over the short rows misses the table of long ones, until every row is tabled. */
START_TEST(rows_of_every_length_are_tabled)
{
    static const uint32_t lengths[] = {15, 16, 17, 0xffff, 0x10000, 1, 0x20001, 300};
    builder b = {.size = 0}, body = {{U32(2), U32(0x42000)}, 8};
    for (unsigned i = 0; i < 300; i++)
        append(&body, BYTES(DWK_CFA_def_cfa_offset, (uint8_t)(i % 100),
                            (uint8_t)(DWK_CFA_advance_loc | (1 + i % 19))));
    for (size_t i = 0; i < COUNT(lengths); i++)
        append(&body, BYTES(DWK_CFA_advance_loc4, U32(lengths[i])));
    add_record(&b, true, PLAIN_CIE);
    add_record(&b, false, (dwk_bytes){body.bytes, body.size});
    add_record(&b, false, BYTES(U32(0x50000), U32(70))); /* then a gap that 16 bits cannot span */
    add_record(&b, false, BYTES(U32(0x78000), U32(70)));
    dwk_context *context = open_eh_frame(&b);
    for (int pass = 0; pass < 6; pass++)
        ck_assert_uint_eq(compare_look_ups(context, 3002, 1), 3000);
    ck_assert_uint_eq(compare_look_ups(context, 0x79000, 7), (0x42001 + 2 * 70) / 7);
    dwk_context_close(context);
}
END_TEST

START_TEST(rows_that_a_table_has_no_room_for_are_still_found)
{
    builder b = {.size = 0}, body = {{U32(2), U32(8000)}, 8};
    for (uint8_t reg = 0; reg < 64; reg++)
        append(&body, BYTES((uint8_t)(DWK_CFA_offset | reg), 1));
    for (uint8_t i = 0; i < 127; i++)
        append(&body, BYTES(DWK_CFA_GNU_args_size, i, DWK_CFA_advance_loc | 16));
    append(&body, BYTES(DWK_CFA_GNU_args_size, 0));
    for (uint8_t i = 0; i < 127; i++)
        append(&body, BYTES(DWK_CFA_def_cfa_offset, i, DWK_CFA_advance_loc | 16));
    add_record(&b, true, PLAIN_CIE);
    add_record(&b, false, (dwk_bytes){body.bytes, body.size});
    dwk_context *context = open_eh_frame(&b);
    for (int pass = 0; pass < 2; pass++)
        ck_assert_uint_eq(compare_look_ups(context, 9000, 1), 8000);
    dwk_context_close(context);
}
END_TEST

/* Gives the number of allocations made after the index, of which the `failing`th fails. */
static size_t table_rows_with_a_failure(const builder *b, size_t failing)
{
    test_heap state = {0};
    dwk_allocator allocator = allocator_of(&state);
    dwk_sections_options options = {sizeof options, .allocator = &allocator};
    dwk_context *context = open_eh_frame_with(b, &options);
    ck_assert_uint_eq(compare_look_ups(context, 3, 1), 1);
    state.calls = 0;
    state.failing_call = failing;
    for (int pass = 0; pass < 20; pass++)
        ck_assert_uint_eq(compare_look_ups(context, 1002, 1), 1000);
    dwk_context_close(context);
    ck_assert_uint_eq(state.bytes_in_use, 0);
    return state.calls;
}

START_TEST(a_table_that_gets_no_memory_changes_no_answer)
{
    builder b = {.size = 0}, body = {{U32(2), U32(1000)}, 8};
    for (uint8_t i = 0; i < 120; i++)
        append(&body, BYTES((uint8_t)(DWK_CFA_offset | i % 12), i, DWK_CFA_advance_loc | 8));
    add_record(&b, true, PLAIN_CIE);
    add_record(&b, false, (dwk_bytes){body.bytes, body.size});
    size_t calls = table_rows_with_a_failure(&b, 0);
    ck_assert_uint_ge(calls, 10);
    for (size_t failing = 1; failing <= calls; failing++)
        table_rows_with_a_failure(&b, failing);
}
END_TEST

START_TEST(the_index_agrees_with_a_linear_search)
{
    uint64_t seed = 4;
    for (int round = 0; round < 50; round++) {
        builder b = {.size = 0};
        add_record(&b, true, PLAIN_CIE);
        dwk_range ranges[40];
        for (size_t i = 0; i < COUNT(ranges); i++) {
            uint64_t begin = 2 + next_random(&seed) % 2000,
                     size = next_random(&seed) % (i % 8 ? 30 : 300);
            ranges[i] = (dwk_range){begin, begin + size};
            add_record(&b, false, BYTES(U32(begin), U32(size)));
        }
        dwk_context *context = open_eh_frame(&b);
        for (uint64_t address = 0; address < 2400; address++) {
            uint64_t latest = 0;
            for (size_t i = 0; i < COUNT(ranges); i++)
                if (ranges[i].begin <= address && address < ranges[i].end &&
                    ranges[i].begin > latest)
                    latest = ranges[i].begin;
            dwk_frame_record record;
            dwk_status status = dwk_frames_find(context, address, &record, NULL);
            if (status != (latest ? DWK_OK : DWK_NOT_FOUND) ||
                (latest && (record.fde.range.begin != latest || record.fde.range.end <= address)))
                ck_abort_msg("round %d, address %u", round, (unsigned)address);
        }
        dwk_context_close(context);
    }
}
END_TEST

START_TEST(a_bad_record_costs_only_itself)
{
    builder b = {.size = 0};
    add_record(&b, true, PLAIN_CIE);
    size_t bad = add_record(&b, false, BYTES(U32(0x100)));
    add_record(&b, false, BYTES(U32(0x200), U32(4), 0x0e, 32));
    dwk_context *context = open_eh_frame(&b);
    dwk_frames_iter iter = dwk_frames_begin(context, DWK_SECTION_EH_FRAME);
    dwk_frame_record record;
    const dwk_status expected[] = {DWK_OK, DWK_E_TRUNCATED, DWK_OK, DWK_END, DWK_END};
    for (size_t i = 0; i < COUNT(expected); i++)
        assert_status(dwk_frames_next(&iter, &record, NULL), expected[i]);

    dwk_cfi_rule storage[4];
    dwk_cfi_row row;
    dwk_error error;
    assert_ok(dwk_frames_row_at(context, 0x203, storage, 4, &row, NULL, NULL));
    ck_assert_int_eq(row.cfa.offset, 32);
    assert_status(dwk_frames_row_at(context, 0x100, storage, 4, &row, NULL, &error),
                  DWK_E_TRUNCATED);
    ck_assert_str_eq(error.section, ".eh_frame");
    ck_assert_uint_eq(error.offset, bad + 12);

    iter = dwk_frames_begin(context, DWK_SECTION_INFO);
    assert_status(dwk_frames_next(&iter, &record, NULL), DWK_E_ARGUMENT);
    assert_status(dwk_frames_next(&iter, &record, NULL), DWK_END);
    dwk_context_close(context);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("frame records");
    tcase_add_test(tests, reads_every_augmentation);
    tcase_add_test(tests, reads_64_bit_lengths_and_version_4);
    tcase_add_test(tests, reads_addresses_relative_to_the_record);
    tcase_add_test(tests, refuses_bad_records);
    tcase_add_test(tests, gives_rows_in_batches_before_a_failure);
    tcase_add_test(tests, every_way_to_a_row_agrees);
    tcase_add_test(tests, they_agree_on_any_factors_and_on_failures);
    tcase_add_test(tests, many_look_ups_give_what_running_each_fde_does);
    tcase_add_test(tests, rows_of_every_length_are_tabled);
    tcase_add_test(tests, rows_that_a_table_has_no_room_for_are_still_found);
    tcase_add_test(tests, a_table_that_gets_no_memory_changes_no_answer);
    tcase_add_test(tests, the_index_agrees_with_a_linear_search);
    tcase_add_test(tests, a_bad_record_costs_only_itself);
    return run_tests(tests);
}
