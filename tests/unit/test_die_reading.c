/* Units, abbreviations, DIEs and forms, on sections written out here. */
#include "support/support.h"

#include <dwarf/highlevel/attr.h>
#include <dwarf/lowlevel/leb128.h>

#include <string.h>

typedef struct buffer {
    uint8_t data[1 << 20];
    size_t size;
} buffer;

static buffer info, abbrev;
static dwk_encoding encoding;
static dwk_context *context;
static dwk_error error;
static size_t unit_start;

static void set_up(void)
{
    info.size = abbrev.size = 0;
    encoding = (dwk_encoding){.version = 5, .address_size = 8, .offset_size = 4};
}

static void tear_down(void)
{
    dwk_context_close(context);
    context = NULL;
}

static void put(buffer *to, dwk_bytes bytes)
{
    memcpy(to->data + to->size, bytes.data, bytes.size);
    to->size += bytes.size;
}

static void put_number(buffer *to, uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        to->data[to->size++] = (uint8_t)(value >> 8 * (encoding.big_endian ? size - 1 - i : i));
}

static void put_uleb(buffer *to, uint64_t value)
{
    to->size += dwk_uleb128_encode(value, to->data + to->size, DWK_LEB128_MAX_SIZE);
}

/* `specs` is names and forms in turn, up to a zero. */
static void declare(uint64_t code, uint32_t tag, bool children, const uint32_t *specs)
{
    put_uleb(&abbrev, code);
    put_uleb(&abbrev, tag);
    put_uleb(&abbrev, children);
    for (; *specs; specs++)
        put_uleb(&abbrev, *specs);
    put(&abbrev, BYTES(0, 0));
}
#define DECLARE(code, tag, children, ...) declare(code, tag, children, (uint32_t[]){__VA_ARGS__})

static void begin_unit(void)
{
    if (encoding.offset_size == 8)
        put_number(&info, 0xffffffff, 4);
    unit_start = info.size;
    put_number(&info, 0, encoding.offset_size);
    put_number(&info, encoding.version, 2);
    if (encoding.version >= 5)
        put(&info, BYTES(DWK_UT_compile, encoding.address_size));
    put_number(&info, 0, encoding.offset_size);
    if (encoding.version < 5)
        put_number(&info, encoding.address_size, 1);
}

static void end_unit(void)
{
    size_t end = info.size;
    info.size = unit_start;
    put_number(&info, end - unit_start - encoding.offset_size, encoding.offset_size);
    info.size = end;
}

static dwk_status open_with(const dwk_sections_options *options)
{
    static const char strings[] = "zero\0one";
    dwk_section_bytes sections[] = {
        {.id = DWK_SECTION_INFO, .bytes = {info.data, info.size}},
        {.id = DWK_SECTION_ABBREV, .bytes = {abbrev.data, abbrev.size}},
        {.id = DWK_SECTION_STR, .bytes = {(const uint8_t *)strings, sizeof strings - 1}},
    };
    dwk_target target = {.address_size = encoding.address_size, .big_endian = encoding.big_endian};
    return dwk_context_open_sections(sections, COUNT(sections), &target, options, &context, &error);
}

static const dwk_unit *open_unit(void)
{
    const dwk_unit *unit;
    assert_ok(open_with(&(dwk_sections_options){sizeof(dwk_sections_options), .name = "jit"}));
    assert_ok(dwk_unit_by_index(context, 0, &unit, &error));
    return unit;
}

/* The forms of DWARF 5, table 7.6, and GNU's, by how they are stored. */
enum {
    ULEB = 20,
    SLEB,
    ADDRESS,
    OFFSET,
    REF_ADDR
};
static const struct {
    uint32_t form;
    unsigned size;
    bool is_block;
} forms[] = {
    {DWK_FORM_addr, ADDRESS, false},
    {DWK_FORM_data1, 1, false},
    {DWK_FORM_data2, 2, false},
    {DWK_FORM_data4, 4, false},
    {DWK_FORM_block2, 2, true},
    {DWK_FORM_block4, 4, true},
    {DWK_FORM_data8, 8, false},
    {DWK_FORM_block, ULEB, true},
    {DWK_FORM_block1, 1, true},
    {DWK_FORM_flag, 1, false},
    {DWK_FORM_sdata, SLEB, false},
    {DWK_FORM_strp, OFFSET, false},
    {DWK_FORM_udata, ULEB, false},
    {DWK_FORM_ref_addr, REF_ADDR, false},
    {DWK_FORM_ref1, 1, false},
    {DWK_FORM_ref2, 2, false},
    {DWK_FORM_ref4, 4, false},
    {DWK_FORM_ref8, 8, false},
    {DWK_FORM_ref_udata, ULEB, false},
    {DWK_FORM_sec_offset, OFFSET, false},
    {DWK_FORM_exprloc, ULEB, true},
    {DWK_FORM_strx, ULEB, false},
    {DWK_FORM_addrx, ULEB, false},
    {DWK_FORM_ref_sup4, 4, false},
    {DWK_FORM_strp_sup, OFFSET, false},
    {DWK_FORM_line_strp, OFFSET, false},
    {DWK_FORM_ref_sig8, 8, false},
    {DWK_FORM_loclistx, ULEB, false},
    {DWK_FORM_rnglistx, ULEB, false},
    {DWK_FORM_ref_sup8, 8, false},
    {DWK_FORM_strx1, 1, false},
    {DWK_FORM_strx2, 2, false},
    {DWK_FORM_strx3, 3, false},
    {DWK_FORM_strx4, 4, false},
    {DWK_FORM_addrx1, 1, false},
    {DWK_FORM_addrx2, 2, false},
    {DWK_FORM_addrx3, 3, false},
    {DWK_FORM_addrx4, 4, false},
    {DWK_FORM_GNU_addr_index, ULEB, false},
    {DWK_FORM_GNU_str_index, ULEB, false},
    {DWK_FORM_GNU_ref_alt, OFFSET, false},
    {DWK_FORM_GNU_strp_alt, OFFSET, false},
};

/* Writes a random value in a form, and returns it as `raw` should give it. */
static uint64_t put_value(size_t index, uint64_t *seed)
{
    unsigned size = forms[index].size;
    if (size == REF_ADDR)
        size = encoding.version == 2 ? ADDRESS : OFFSET;
    size = size == ADDRESS ? encoding.address_size : size == OFFSET ? encoding.offset_size : size;
    uint64_t value = next_random(seed);
    value = forms[index].is_block ? value % 200 : value >> next_random(seed) % 64;
    if (size == SLEB) {
        value = value & 1 ? ~value : value;
        info.size += dwk_sleb128_encode((int64_t)value, info.data + info.size, DWK_LEB128_MAX_SIZE);
    } else if (size == ULEB) {
        put_uleb(&info, value);
    } else {
        value &= UINT64_MAX >> (64 - 8 * size);
        put_number(&info, value, size);
    }
    for (uint64_t i = 0; forms[index].is_block && i < value; i++)
        put_number(&info, i, 1);
    return value;
}

START_TEST(random_forms_read_back_in_every_encoding)
{
    enum {
        DIES = 300,
        WIDTH = 5
    };
    uint64_t seed = (uint64_t)_i;
    encoding = (dwk_encoding){.version = (uint16_t)(2 + _i % 4),
                              .offset_size = _i & 4 ? 8 : 4,
                              .big_endian = _i & 8,
                              .address_size = (uint8_t)(1 + next_random(&seed) % 8)};
    static dwk_attr expected[DIES][WIDTH];
    DECLARE(1, DWK_TAG_compile_unit, true, 0);
    begin_unit();
    put_uleb(&info, 1);
    for (uint64_t i = 0; i < DIES; i++) {
        uint64_t code = i % 3 ? i + 2 : (i + 2) << 20;
        uint32_t specs[2 * WIDTH + 1] = {0};
        put_uleb(&info, code);
        for (size_t j = 0; j < WIDTH; j++) {
            size_t index = (size_t)(next_random(&seed) % COUNT(forms));
            bool indirect = next_random(&seed) % 8 == 0;
            specs[2 * j] = (uint32_t)(0x2000 + j);
            specs[2 * j + 1] = indirect ? DWK_FORM_indirect : forms[index].form;
            if (indirect)
                put_uleb(&info, forms[index].form);
            expected[i][j] = (dwk_attr){.form = forms[index].form, .offset = info.size};
            expected[i][j].raw = put_value(index, &seed);
        }
        declare(code, DWK_TAG_variable, false, specs);
    }
    end_unit();

    const dwk_unit *unit = open_unit();
    dwk_die_iter skipping = dwk_die_begin(unit, DWK_WALK_CHILDREN),
                 decoding = dwk_die_begin(unit, 0);
    static dwk_die dies[DIES + 1];
    static dwk_attr attrs[DIES * WIDTH];
    dwk_die_batch batch = {
        .dies = dies, .die_capacity = COUNT(dies), .attrs = attrs, .attr_capacity = COUNT(attrs)};
    assert_ok(dwk_die_next_with_attrs(&decoding, &batch, &error));
    ck_assert_uint_eq(batch.die_count, DIES + 1);
    for (size_t i = 0; i < DIES; i++) {
        dwk_die die;
        assert_ok(dwk_die_next(&skipping, &die, &error));
        ck_assert_uint_eq(die.offset, dies[i + 1].offset);
        for (size_t j = 0; j < WIDTH; j++) {
            dwk_attr found[2] = {attrs[i * WIDTH + j]};
            dwk_status status = dwk_die_attr(&die, (uint32_t)(0x2000 + j), &found[1], &error);
            for (size_t k = 0; k < 2; k++) {
                if (status != DWK_OK || found[k].form != expected[i][j].form ||
                    found[k].raw != expected[i][j].raw || found[k].offset != expected[i][j].offset)
                    ck_abort_msg("DIE %zu, form 0x%x", i, expected[i][j].form);
            }
        }
    }
    assert_status(dwk_die_next(&skipping, dies, &error), DWK_END);
    assert_status(dwk_die_next_with_attrs(&decoding, &batch, &error), DWK_END);
}
END_TEST

/* unit { f { a b } g {} c }, where f's DW_AT_sibling is wrong. */
static void write_tree(void)
{
    DECLARE(1, DWK_TAG_compile_unit, true, 0);
    DECLARE(2, DWK_TAG_subprogram, true, DWK_AT_name, DWK_FORM_string, DWK_AT_sibling,
            DWK_FORM_ref1, 0);
    DECLARE(3, DWK_TAG_variable, false, DWK_AT_name, DWK_FORM_string, 0);
    begin_unit();
    put(&info, BYTES(1, 2, 'f', 0, 13, 3, 'a', 0, 3, 'b', 0, 0, 2, 'g', 0, 29, 0, 3, 'c', 0, 0));
    end_unit();
}

static char letter(const dwk_die *die)
{
    const char *name = die->tag == 0 ? "." : "u";
    ck_assert_int_ge(dwk_die_name(die, &name, &error), 0);
    return name[0];
}

/* Each DIE's letter and depth; the children of `skipped` are passed over. */
static const char *outline(dwk_die_iter iter, char skipped)
{
    static char text[64];
    size_t size = 0;
    for (dwk_die die; dwk_die_next(&iter, &die, &error) == DWK_OK;) {
        text[size++] = letter(&die);
        text[size++] = (char)('0' + die.depth);
        if (letter(&die) == skipped)
            assert_ok(dwk_die_skip_children(&iter, &error));
    }
    text[size] = '\0';
    return text;
}

START_TEST(walks_give_the_tree)
{
    write_tree();
    const dwk_unit *unit = open_unit();
    ck_assert_str_eq(outline(dwk_die_begin(unit, 0), 0), "u0f1a2b2g1c1");
    ck_assert_str_eq(outline(dwk_die_begin(unit, DWK_WALK_NULLS), 0), "u0f1a2b2.2g1.2c1.1");
    ck_assert_str_eq(outline(dwk_die_begin(unit, DWK_WALK_CHILDREN), 0), "f1g1c1");
    ck_assert_str_eq(outline(dwk_die_begin(unit, 0), 'f'), "u0f1g1c1");
    ck_assert_str_eq(outline(dwk_die_begin(unit, 0), 'b'), "u0f1a2b2g1c1");
    ck_assert_str_eq(outline(dwk_die_begin(unit, 0), 'u'), "u0");

    dwk_die die;
    assert_ok(dwk_die_at(context, 13, &die, &error));
    ck_assert_str_eq(outline(dwk_die_begin_at(&die, 0), 0), "f0a1b1");
    assert_ok(dwk_die_child(&die, &die, &error));
    ck_assert_str_eq(outline(dwk_die_begin_at(&die, DWK_WALK_CHILDREN), 0), "");
    assert_ok(dwk_die_sibling(&die, &die, &error));
    ck_assert_int_eq(letter(&die), 'b');
    assert_status(dwk_die_sibling(&die, &die, &error), DWK_NOT_FOUND);
    assert_ok(dwk_die_parent(&die, &die, &error));
    assert_ok(dwk_die_sibling(&die, &die, &error));
    ck_assert_int_eq(letter(&die), 'g');
    assert_status(dwk_die_child(&die, &die, &error), DWK_NOT_FOUND);
    assert_ok(dwk_die_parent(&die, &die, &error));
    assert_status(dwk_die_parent(&die, &die, &error), DWK_NOT_FOUND);
}
END_TEST

START_TEST(a_full_batch_can_go_on)
{
    write_tree();
    dwk_die_iter iter = dwk_die_begin(open_unit(), 0);
    dwk_die dies[8];
    dwk_attr attrs[8];
    uint32_t counts[8];
    dwk_die_batch batch = {
        .dies = dies, .attr_counts = counts, .die_capacity = 8, .attrs = attrs, .attr_capacity = 1};
    assert_ok(dwk_die_next_with_attrs(&iter, &batch, &error));
    ck_assert_uint_eq(batch.die_count, 1);
    assert_status(dwk_die_next_with_attrs(&iter, &batch, &error), DWK_E_LIMIT);
    batch.attr_capacity = 8;
    assert_ok(dwk_die_next_with_attrs(&iter, &batch, &error));
    ck_assert_uint_eq(batch.die_count, 5);
    ck_assert_mem_eq(counts, ((uint32_t[]){2, 1, 1, 2, 1}), 5 * sizeof *counts);
}
END_TEST

START_TEST(a_bad_die_comes_after_the_good_ones_and_stays)
{
    write_tree();
    info.data[20] = 9;
    dwk_die_iter iter = dwk_die_begin(open_unit(), 0);
    dwk_die dies[8];
    size_t count;
    assert_ok(dwk_die_next_batch(&iter, dies, 8, &count, &error));
    ck_assert_uint_eq(count, 3);
    for (int i = 0; i < 2; i++) {
        captured_text text = {0};
        assert_status(dwk_die_next_batch(&iter, dies, 8, &count, &error), DWK_E_MALFORMED);
        assert_ok(dwk_error_print(&error, capture(&text)));
        ck_assert_str_eq(text.text, "jit: .debug_info+0x14: unknown abbreviation code (0x9)");
    }
}
END_TEST

START_TEST(a_value_may_not_run_into_the_next_unit)
{
    static const uint32_t cut[] = {DWK_FORM_data8, DWK_FORM_string, DWK_FORM_udata, DWK_FORM_block1,
                                   DWK_FORM_data16};
    DECLARE(1, DWK_TAG_compile_unit, false, DWK_AT_name, cut[_i], 0);
    begin_unit();
    put(&info, BYTES(1, 0x81, 0x81));
    end_unit();
    info.size += 300;
    dwk_die_iter iter = dwk_die_begin(open_unit(), 0);
    dwk_die die;
    dwk_attr attr;
    dwk_die_batch batch = {.dies = &die, .die_capacity = 1, .attrs = &attr, .attr_capacity = 1};
    assert_status(dwk_die_next(&iter, &die, &error), DWK_E_TRUNCATED);
    assert_status(dwk_die_next_with_attrs(&iter, &batch, &error), DWK_E_TRUNCATED);
    ck_assert_uint_eq(error.offset, 13);
}
END_TEST

START_TEST(a_bad_unit_costs_no_other)
{
    encoding.version = 9;
    begin_unit();
    end_unit();
    encoding.version = 4;
    encoding.address_size = 9;
    begin_unit();
    end_unit();
    encoding.address_size = 8;
    put(&info, BYTES(0, 0, 0, 0, 0, 0, 0, 0));
    write_tree();
    put(&info, BYTES(0xff, 0xff, 0, 0, 5, 0));
    assert_ok(open_with(NULL));
    static const dwk_status outcomes[] = {
        DWK_E_UNSUPPORTED, DWK_E_UNSUPPORTED, DWK_E_MALFORMED, DWK_OK, DWK_E_TRUNCATED, DWK_END};
    dwk_unit_iter units = dwk_unit_begin(context);
    const dwk_unit *unit;
    for (size_t i = 0; i < COUNT(outcomes); i++)
        assert_status(dwk_unit_next(&units, &unit, &error), outcomes[i]);
    ck_assert_uint_eq(dwk_unit_get_info(unit)->offset, 31);
}
END_TEST

START_TEST(typed_values_check_their_form_and_target)
{
    DECLARE(1, DWK_TAG_compile_unit, false, DWK_AT_name, DWK_FORM_strp, DWK_AT_producer,
            DWK_FORM_strp, DWK_AT_const_value, DWK_FORM_data1, DWK_AT_type, DWK_FORM_ref1,
            DWK_AT_specification, DWK_FORM_ref1, DWK_AT_low_pc, DWK_FORM_addrx1, DWK_AT_comp_dir,
            DWK_FORM_strp_sup, 0);
    begin_unit();
    put(&info, BYTES(1, 1, 0, 0, 0, 5, 0, 0, 0, 0xfe, 200, 12, 0, 0, 0, 0, 0));
    end_unit();
    dwk_die root, target;
    dwk_attr attrs[7];
    size_t count;
    assert_ok(dwk_unit_root(open_unit(), &root, &error));
    dwk_attr_iter iter = dwk_attr_begin(&root);
    assert_ok(dwk_attr_next_batch(&iter, attrs, 7, &count, &error));

    const char *text;
    uint64_t number;
    int64_t signed_number;
    assert_ok(dwk_attr_string(&attrs[0], &text, &error));
    ck_assert_str_eq(text, "ero");
    assert_status(dwk_attr_string(&attrs[1], &text, &error), DWK_E_TRUNCATED);
    assert_status(dwk_attr_string(&attrs[2], &text, &error), DWK_E_MALFORMED);
    assert_status(dwk_attr_unsigned(&attrs[0], &number, &error), DWK_E_MALFORMED);
    assert_ok(dwk_attr_unsigned(&attrs[2], &number, &error));
    assert_ok(dwk_attr_signed(&attrs[2], &signed_number, &error));
    ck_assert(number == 254 && signed_number == -2);
    assert_status(dwk_attr_reference(&attrs[3], &target, &error), DWK_E_MALFORMED);
    assert_status(dwk_die_linkage_name(&root, &text, &error), DWK_E_LIMIT);
    assert_status(dwk_attr_address(&attrs[5], &number, &error), DWK_E_MISSING);
    ck_assert_str_eq(error.section, ".debug_addr");
    assert_status(dwk_attr_string(&attrs[6], &text, &error), DWK_E_MISSING);
}
END_TEST

START_TEST(a_broken_abbreviation_costs_only_its_dies)
{
    write_tree();
    abbrev.size -= 3;
    dwk_die_iter iter = dwk_die_begin(open_unit(), 0);
    ck_assert_str_eq(outline(iter, 0), "u0f1");
    ck_assert_str_eq(error.section, ".debug_abbrev");
    ck_assert_uint_eq(error.offset, 14);
}
END_TEST

START_TEST(too_many_attributes_are_refused)
{
    put(&abbrev, BYTES(1, DWK_TAG_compile_unit, 0));
    for (int i = 0; i < 1025; i++)
        put(&abbrev, BYTES(DWK_AT_external, DWK_FORM_flag_present));
    put(&abbrev, BYTES(0, 0, 0));
    begin_unit();
    put_uleb(&info, 1);
    end_unit();
    dwk_die root;
    assert_status(dwk_unit_root(open_unit(), &root, &error), DWK_E_LIMIT);
    ck_assert_uint_eq(error.value, 1024);
}
END_TEST

START_TEST(deep_nesting_needs_no_stack)
{
    enum {
        DEPTH = 100000
    };
    DECLARE(1, DWK_TAG_namespace, true, 0);
    begin_unit();
    memset(info.data + info.size, 1, DEPTH);
    info.size += DEPTH;
    end_unit();
    dwk_die die;
    assert_ok(dwk_unit_die_at(open_unit(), info.size - 1, &die, &error));
    size_t ancestors = 0;
    while (dwk_die_parent(&die, &die, &error) == DWK_OK)
        ancestors++;
    ck_assert_uint_eq(ancestors, DEPTH - 1);
}
END_TEST

START_TEST(code_ranges_tell_live_from_dropped)
{
    const dwk_range code[] = {{0x30, 0x40}, {0, 0x10}, {0x38, 0x50}};
    assert_ok(open_with(NULL));
    ck_assert(!dwk_context_is_live(context, 0) && !dwk_context_is_live(context, UINT64_MAX - 1));
    ck_assert(dwk_context_is_live(context, 0x20));
    dwk_context_close(context);
    assert_ok(open_with(
        &(dwk_sections_options){sizeof(dwk_sections_options), .code = code, .code_count = 3}));
    ck_assert(dwk_context_is_live(context, 0) && dwk_context_is_live(context, 0x4f));
    ck_assert(!dwk_context_is_live(context, 0x20) && !dwk_context_is_live(context, 0x50));
}
END_TEST

START_TEST(the_memory_limit_is_named)
{
    assert_status(
        open_with(&(dwk_sections_options){sizeof(dwk_sections_options), .memory_limit = 100}),
        DWK_E_NO_MEMORY);
    ck_assert_str_eq(error.what, "past the memory limit");
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("DIEs");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, random_forms_read_back_in_every_encoding, 0, 32);
    tcase_add_test(tests, walks_give_the_tree);
    tcase_add_test(tests, a_full_batch_can_go_on);
    tcase_add_test(tests, a_bad_die_comes_after_the_good_ones_and_stays);
    tcase_add_loop_test(tests, a_value_may_not_run_into_the_next_unit, 0, 5);
    tcase_add_test(tests, a_bad_unit_costs_no_other);
    tcase_add_test(tests, typed_values_check_their_form_and_target);
    tcase_add_test(tests, a_broken_abbreviation_costs_only_its_dies);
    tcase_add_test(tests, too_many_attributes_are_refused);
    tcase_add_test(tests, deep_nesting_needs_no_stack);
    tcase_add_test(tests, code_ranges_tell_live_from_dropped);
    tcase_add_test(tests, the_memory_limit_is_named);
    return run_tests(tests);
}
