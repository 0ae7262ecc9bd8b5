/* The builder of units, and the JIT's object. */
#include "support/support.h"

#include <dwarf/highlevel/builder.h>
#include <dwarf/highlevel/jit.h>
#include <dwarf/highlevel/line.h>
#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/verify.h>
#include <dwarf/lowlevel/expr.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPS(...) (const dwk_builder_op[]){__VA_ARGS__}, COUNT(((dwk_builder_op[]){__VA_ARGS__}))

/* Check's own assertions write to a pipe on success too, which is slow in loops. */
#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("%s", #condition);                                                        \
    } while (0)

static dwk_builder *b;
static const dwk_section_bytes *sections;
static size_t section_count;
static const dwk_line_file file = {.path = "f.c"};
static const dwk_line_options one_file = {sizeof one_file, .files = &file, .file_count = 1};

static dwk_encoding encoding_for(int i)
{
    return (dwk_encoding){(uint16_t)(4 + i % 2), i / 2 % 2 ? 4 : 8, i / 4 % 2 ? 8 : 4,
                          .big_endian = i / 8 % 2};
}

static void open_builder(dwk_encoding encoding)
{
    assert_ok(dwk_builder_open(
        &(dwk_builder_options){sizeof(dwk_builder_options), .encoding = encoding}, &b, NULL));
}

static dwk_context *read_back(dwk_encoding encoding)
{
    dwk_error error = {.what = ""};
    dwk_status status = dwk_builder_finish(b, &sections, &section_count, &error);
    ck_assert_msg(status == DWK_OK, "%s", error.what);
    dwk_target target = {.address_size = encoding.address_size, .big_endian = encoding.big_endian};
    dwk_context *context;
    assert_ok(dwk_context_open_sections(sections, section_count, &target, NULL, &context, NULL));
    return context;
}

enum {
    UNITS = 3,
    UNIT_DIES = 700,
    DIES = UNITS * UNIT_DIES
};

/* What a random DIE holds follows from its number. Label `n + 1` is DIE `n`. */
typedef struct planned_die {
    char name[24];
    uint32_t vendor_attr; /* these make hundreds of abbreviations */
    int64_t number;
    size_t near, anywhere;
    dwk_builder_entry entries[3];
} planned_die;

static planned_die plan_die(uint64_t seed, size_t index)
{
    seed = seed * DIES + index + 1;
    planned_die die = {.vendor_attr = (uint32_t)(0x3000 + next_random(&seed) % 100)};
    snprintf(die.name, sizeof die.name, "%.*s%u", (int)(index % 12), "abcdefghijkl",
             (unsigned)(next_random(&seed) % 50));
    die.number = (int64_t)next_random(&seed) / ((int64_t)1 << index % 63);
    die.near = index / UNIT_DIES * UNIT_DIES + (size_t)(next_random(&seed) % UNIT_DIES);
    die.anywhere = (size_t)(next_random(&seed) % (DIES / 2)) * 2;
    for (size_t i = 0; i < COUNT(die.entries); i++) {
        uint64_t begin = next_random(&seed) % ((uint64_t)1 << (4 + index % 26));
        die.entries[i].range = (dwk_range){begin, begin + 1 + next_random(&seed) % 300};
    }
    return die;
}

static void build_die(planned_die *die)
{
    const dwk_builder_op ops[] = {
        {.opcode = DWK_OP_bra, .operands = {4}},
        {.opcode = DWK_OP_entry_value, .operands = {1}},
        {.opcode = DWK_OP_regval_type, .die = (dwk_label)die->near + 1, .operands = {300}},
        {.opcode = DWK_OP_call4, .die = (dwk_label)die->near + 1},
        {.opcode = DWK_OP_implicit_pointer,
         .die = (dwk_label)die->anywhere + 1,
         .operands = {0, 9}},
        {.opcode = DWK_OP_skip, .operands = {0}}};
    for (size_t i = 0; i < COUNT(die->entries); i++) {
        die->entries[i].ops = ops;
        die->entries[i].op_count = COUNT(ops);
    }
    dwk_builder_string(b, DWK_AT_name, die->name);
    dwk_builder_signed(b, die->vendor_attr, die->number);
    dwk_builder_reference(b, DWK_AT_type, (dwk_label)die->near + 1);
    dwk_builder_reference(b, DWK_AT_import, (dwk_label)die->anywhere + 1);
    dwk_builder_expression(b, DWK_AT_frame_base, ops, COUNT(ops));
    dwk_builder_ranges(b, DWK_AT_ranges, die->entries, COUNT(die->entries));
    dwk_builder_locations(b, DWK_AT_location, die->entries, COUNT(die->entries));
}

static void expect_expression(dwk_bytes bytes, const dwk_unit *unit, uint64_t near,
                              uint64_t anywhere)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    dwk_expr_iter iter = dwk_expr_begin(bytes, info->encoding);
    dwk_expr_op ops[5], held;
    for (size_t i = 0; i < COUNT(ops); i++)
        EXPECT(dwk_expr_next(&iter, &ops[i], NULL) == DWK_OK);
    EXPECT(ops[0].end + ops[0].operands[0] == ops[3].offset && ops[4].end == bytes.size);
    EXPECT(ops[4].end + ops[4].operands[0] == 0 && ops[2].operands[0] == near - info->offset);
    EXPECT(ops[3].operands[0] == anywhere && ops[3].operands[1] == 9);
    iter = dwk_expr_begin(ops[1].block, info->encoding);
    EXPECT(dwk_expr_next(&iter, &held, NULL) == DWK_OK && held.end == ops[1].block.size);
    EXPECT(held.operands[0] == 300 && held.operands[1] == near - info->offset);
}

static void expect_die(const dwk_die *dies, size_t index, const planned_die *plan)
{
    const dwk_die *die = &dies[index];
    uint64_t near = dies[plan->near].offset, anywhere = dies[plan->anywhere].offset;
    const char *name;
    dwk_die target;
    dwk_attr attr;
    dwk_bytes bytes;
    EXPECT(dwk_die_name(die, &name, NULL) == DWK_OK && strcmp(name, plan->name) == 0);
    EXPECT(dwk_die_attr(die, plan->vendor_attr, &attr, NULL) == DWK_OK &&
           (int64_t)attr.raw == plan->number);
    EXPECT(dwk_die_reference(die, DWK_AT_type, &target, NULL) == DWK_OK && target.offset == near);
    EXPECT(dwk_die_reference(die, DWK_AT_import, &target, NULL) == DWK_OK &&
           target.offset == anywhere);
    EXPECT(dwk_die_attr(die, DWK_AT_frame_base, &attr, NULL) == DWK_OK &&
           dwk_attr_block(&attr, &bytes, NULL) == DWK_OK);
    expect_expression(bytes, die->unit, near, anywhere);

    dwk_list_iter ranges, locations;
    dwk_range range;
    dwk_location_entry location;
    EXPECT(dwk_die_attr(die, DWK_AT_location, &attr, NULL) == DWK_OK &&
           dwk_attr_locations(&attr, &locations, NULL) == DWK_OK &&
           dwk_die_ranges(die, &ranges, NULL) == DWK_OK);
    for (size_t i = 0; i < COUNT(plan->entries); i++) {
        EXPECT(dwk_range_next(&ranges, &range, NULL) == DWK_OK &&
               dwk_location_next(&locations, &location, NULL) == DWK_OK);
        EXPECT(memcmp(&range, &plan->entries[i].range, sizeof range) == 0 &&
               memcmp(&range, &location.range, sizeof range) == 0);
        expect_expression(location.expression, die->unit, near, anywhere);
    }
    EXPECT(dwk_range_next(&ranges, &range, NULL) == DWK_END &&
           dwk_location_next(&locations, &location, NULL) == DWK_END);
}

START_TEST(random_units_read_back)
{
    static uint32_t depths[DIES];
    static dwk_die dies[DIES];
    uint64_t seed = (uint64_t)_i + 1;
    open_builder(encoding_for(_i));
    for (size_t i = 0; i < DIES; i++)
        dwk_builder_label(b, i % 2 ? 0 : DWK_LABEL_ANY_UNIT);
    for (uint32_t i = 0, depth = 0; i < DIES; i++) {
        depths[i] = depth++;
        dwk_builder_die(b, i % UNIT_DIES ? DWK_TAG_variable : DWK_TAG_compile_unit, i + 1);
        if (i == UNIT_DIES)
            dwk_builder_address(b, DWK_AT_low_pc, (dwk_address){64, NULL});
        planned_die plan = plan_die((uint64_t)_i, i);
        build_die(&plan);
        for (; depth > 0 && ((i + 1) % UNIT_DIES == 0 || (depth > 1 && next_random(&seed) % 3));
             depth--)
            dwk_builder_end(b);
    }
    dwk_context *context = read_back(encoding_for(_i));
    for (size_t i = 0; i < UNITS; i++) {
        const dwk_unit *unit;
        assert_ok(dwk_unit_by_index(context, i, &unit, NULL));
        dwk_die_iter walk = dwk_die_begin(unit, 0);
        for (size_t at = i * UNIT_DIES; at < (i + 1) * UNIT_DIES; at++)
            EXPECT(dwk_die_next(&walk, &dies[at], NULL) == DWK_OK && dies[at].depth == depths[at]);
        assert_status(dwk_die_next(&walk, &(dwk_die){0}, NULL), DWK_END);
        ck_assert_uint_eq(dwk_die_iter_offset(&walk), dwk_unit_get_info(unit)->end_offset);
    }
    for (size_t i = 0; i < DIES; i++) {
        planned_die plan = plan_die((uint64_t)_i, i);
        expect_die(dies, i, &plan);
    }
    dwk_context_close(context);
    dwk_builder_close(b);
}
END_TEST

static void build_function(void)
{
    dwk_label type = dwk_builder_label(b, 0);
    dwk_builder_die(b, DWK_TAG_compile_unit, 0);
    dwk_builder_string(b, DWK_AT_name, "f.c");
    dwk_builder_unsigned(b, DWK_AT_language, DWK_LANG_C99);
    dwk_builder_address(b, DWK_AT_low_pc, (dwk_address){0x1000, NULL});
    dwk_builder_unsigned(b, DWK_AT_high_pc, 16);
    dwk_builder_line_table(b, &one_file);
    const dwk_line_row rows[] = {{0x1000, 7, 1, .flags = DWK_LINE_IS_STMT},
                                 {0x1010, .flags = DWK_LINE_END_SEQUENCE}};
    dwk_builder_rows(b, NULL, rows, COUNT(rows));
    for (int i = 0; i < 2; i++) {
        dwk_builder_die(b, DWK_TAG_subprogram, 0);
        dwk_builder_string(b, DWK_AT_name, "shared_name");
        dwk_builder_flag(b, DWK_AT_external);
        dwk_builder_form(b, DWK_AT_decl_file, DWK_FORM_data1, 1, (dwk_bytes){NULL, 0});
        dwk_builder_reference(b, DWK_AT_type, type);
        if (i == 0) {
            dwk_builder_flag(b, DWK_AT_declaration);
        } else {
            dwk_builder_ranges(b, DWK_AT_ranges, &(dwk_builder_entry){.range = {0x1000, 0x1010}},
                               1);
            dwk_builder_expression(b, DWK_AT_frame_base, OPS({.opcode = DWK_OP_reg6}));
        }
        dwk_builder_end(b);
    }
    dwk_builder_die(b, DWK_TAG_base_type, type);
    dwk_builder_string(b, DWK_AT_name, "int");
    dwk_builder_unsigned(b, DWK_AT_byte_size, 4);
    dwk_builder_unsigned(b, DWK_AT_encoding, DWK_ATE_signed);
    dwk_builder_end(b);
    dwk_builder_end(b);
}

START_TEST(a_jit_object_opens_and_verifies)
{
    dwk_encoding encoding = encoding_for(_i);
    open_builder(encoding);
    build_function();
    assert_ok(dwk_builder_finish(b, &sections, &section_count, NULL));
    const dwk_arch arches[2][2] = {{DWK_ARCH_X86, DWK_ARCH_X86_64}, {DWK_ARCH_PPC, DWK_ARCH_S390X}};
    dwk_jit_object_options options = {sizeof options,
                                      arches[encoding.big_endian][encoding.address_size / 8],
                                      "generated",
                                      {0x1000, 0x1010},
                                      _i % 3 ? NULL : (const uint8_t[16]){0},
                                      sections,
                                      section_count};
    static uint64_t buffer[512];
    dwk_writer out = dwk_writer_begin((uint8_t *)buffer, sizeof buffer, encoding);
    assert_ok(dwk_jit_object_write(&out, &options, NULL));

    dwk_object *object;
    dwk_context *context;
    assert_ok(dwk_object_open_memory((dwk_bytes){out.data, out.size}, "jit", NULL, &object, NULL));
    assert_ok(dwk_context_open_object(object, NULL, &context, NULL));
    ck_assert_uint_eq(dwk_context_target(context)->arch, options.arch);
    dwk_symbol_match symbol;
    assert_ok(dwk_context_symbol_by_name(context, "generated", &symbol, NULL));
    ck_assert(symbol.address == 0x1000 && symbol.size == 16);
    dwk_verify_summary summary;
    assert_ok(dwk_verify(context, NULL, &summary, NULL));
    ck_assert(summary.errors + summary.warnings == 0 && summary.dies == 4 &&
              summary.line_rows == 2);
    const dwk_section *strings;
    assert_ok(dwk_context_section(context, DWK_SECTION_STR, 0, &strings, NULL));
    ck_assert_uint_eq(strings->bytes.size, sizeof "shared_name");
    dwk_context_close(context);
    dwk_object_close(object);

    assert_status(dwk_jit_object_write(&out, &options, NULL), DWK_E_ARGUMENT);
    options.arch = DWK_ARCH_WASM32;
    out = dwk_writer_begin(NULL, 0, encoding);
    assert_status(dwk_jit_object_write(&out, &options, NULL), DWK_E_UNSUPPORTED);
    dwk_builder_close(b);
}
END_TEST

/* Misuses a builder whose root is open and has a line table. Gives words of the expected error. */
static const char *misuse(int which, dwk_label root, bool *accepted)
{
    const dwk_bytes none = {NULL, 0};
    const dwk_line_row rows[] = {{8, 1, .file = 1}, {4, 1, .file = 1}};
#define CASE(number, words, call)                                                                  \
    case number: *accepted = (call); return words
    switch (which) {
        CASE(0, "defines label",
             dwk_builder_reference(b, DWK_AT_type, dwk_builder_label(b, 0)) && dwk_builder_end(b));
        CASE(1, "no such label", dwk_builder_reference(b, DWK_AT_type, 99));
        CASE(2, "two DIEs", dwk_builder_die(b, DWK_TAG_variable, root));
        CASE(3, "already has", dwk_builder_line_table(b, &one_file));
        CASE(4, "does not suit", dwk_builder_unsigned(b, DWK_AT_name, 1));
        CASE(5, "has a child",
             dwk_builder_die(b, DWK_TAG_variable, 0) && dwk_builder_end(b) &&
                 dwk_builder_flag(b, DWK_AT_external));
        CASE(6, "no DIE is open", dwk_builder_end(b) && dwk_builder_end(b));
        CASE(7, "a root must", dwk_builder_end(b) && dwk_builder_die(b, DWK_TAG_variable, 0));
        CASE(8, "a child cannot", dwk_builder_die(b, DWK_TAG_compile_unit, 0));
        CASE(9, "goes back", dwk_builder_rows(b, NULL, rows, 2));
        CASE(10, "has no end", dwk_builder_rows(b, NULL, rows, 1) && dwk_builder_end(b));
        CASE(11, "no line table", dwk_builder_end(b) && dwk_builder_rows(b, NULL, rows, 1));
        CASE(12, "has no file", dwk_builder_unsigned(b, DWK_AT_decl_file, 2));
        CASE(13, "callback", dwk_builder_address(b, DWK_AT_low_pc, (dwk_address){0, b}));
        CASE(14, "lay out", dwk_builder_form(b, DWK_AT_type, DWK_FORM_ref4, 11, none));
        CASE(15, "lacks form",
             dwk_builder_form(b, DWK_AT_language, DWK_FORM_implicit_const, 1, none));
        CASE(16, "does not fit", dwk_builder_form(b, DWK_AT_language, DWK_FORM_data1, 256, none));
        CASE(17, "inverted",
             dwk_builder_ranges(b, DWK_AT_ranges, &(dwk_builder_entry){.range = {2, 1}}, 1));
        CASE(18, "unknown expression",
             dwk_builder_expression(b, DWK_AT_location, OPS({.opcode = 1})));
        CASE(19, "a branch leaves",
             dwk_builder_expression(b, DWK_AT_location, OPS({DWK_OP_skip, .operands = {2}})));
        CASE(
            20, "cannot hold",
            dwk_builder_expression(b, DWK_AT_location, OPS({DWK_OP_entry_value, .operands = {1}})));
        CASE(21, "no DIE is taken",
             dwk_builder_expression(b, DWK_AT_location, OPS({DWK_OP_lit0, .die = root})));
        CASE(22, "no symbol",
             dwk_builder_expression(b, DWK_AT_location, OPS({DWK_OP_lit0, .symbol = b})));
        CASE(23, "no table of addresses",
             dwk_builder_expression(b, DWK_AT_location, OPS({.opcode = DWK_OP_addrx})));
        CASE(24, "cannot leave",
             dwk_builder_end(b) && dwk_builder_die(b, DWK_TAG_partial_unit, 0) &&
                 dwk_builder_expression(b, DWK_AT_location, OPS({DWK_OP_call4, .die = root})));
        CASE(25, "is NULL", dwk_builder_string(b, DWK_AT_name, NULL));
        CASE(26, "still open", dwk_builder_finish(b, &sections, &section_count, NULL) == DWK_OK);
    default:
        dwk_builder_reference(b, DWK_AT_import, dwk_builder_label(b, DWK_LABEL_ANY_UNIT));
        ck_assert(dwk_builder_end(b));
        *accepted = dwk_builder_finish(b, &sections, &section_count, NULL) == DWK_OK;
        return "no DIE defines";
    }
}

START_TEST(misuse_is_an_error_at_the_call_and_gives_no_output)
{
    open_builder(encoding_for(0));
    dwk_label root = dwk_builder_label(b, 0);
    ck_assert(dwk_builder_die(b, DWK_TAG_compile_unit, root) &&
              dwk_builder_line_table(b, &one_file));
    bool accepted;
    const char *words = misuse(_i, root, &accepted);
    ck_assert(!accepted && !dwk_builder_die(b, DWK_TAG_compile_unit, 0) &&
              !dwk_builder_label(b, 0));
    dwk_error error;
    ck_assert_int_lt(dwk_builder_finish(b, &sections, &section_count, &error), 0);
    ck_assert_msg(strstr(error.what, words), "\"%s\" lacks \"%s\"", error.what, words);
    ck_assert(!sections && section_count == 0 && error.section);
    dwk_builder_close(b);
}
END_TEST

static size_t allocations_left, live_blocks;

static void *allocate_some(void *user, size_t size)
{
    (void)user;
    if (allocations_left-- == 0)
        return NULL;
    live_blocks++;
    return malloc(size);
}

static void release_block(void *user, void *block, size_t size)
{
    (void)user, (void)size;
    live_blocks--;
    free(block);
}

static void ignore_fixup(void *user, dwk_section_id section, const dwk_fixup *fixup)
{
    (void)user, (void)section, (void)fixup;
}

START_TEST(each_allocation_may_fail)
{
    dwk_allocator allocator = {allocate_some, release_block, NULL};
    dwk_builder_options options = {sizeof options, .allocator = &allocator,
                                   .relocate = ignore_fixup};
    size_t allowed = 0;
    for (bool refused = true; refused; allowed++) {
        allocations_left = allowed;
        dwk_status status = dwk_builder_open(&options, &b, NULL);
        if (status == DWK_OK) {
            build_function();
            status = dwk_builder_finish(b, &sections, &section_count, NULL);
        }
        refused = allocations_left > allowed;
        assert_status(status, refused ? DWK_E_NO_MEMORY : DWK_OK);
        dwk_builder_close(b);
        ck_assert_uint_eq(live_blocks, 0);
    }
    ck_assert_uint_gt(allowed, 15);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("builder");
    tcase_add_loop_test(tests, random_units_read_back, 0, 16);
    tcase_add_loop_test(tests, a_jit_object_opens_and_verifies, 0, 16);
    tcase_add_loop_test(tests, misuse_is_an_error_at_the_call_and_gives_no_output, 0, 28);
    tcase_add_test(tests, each_allocation_may_fail);
    return run_tests(tests);
}
