/* Batches of any size give the DIEs and values that were written. */
#include "support/support.h"

#include <dwarf/highlevel/attr.h>
#include <dwarf/lowlevel/leb128.h>

#include <stdlib.h>
#include <string.h>

enum {
    CODES = 200,
    MAX_WIDTH = 40,
    UNITS = 3,
    ENTRIES = 1500
};

typedef struct entry {
    size_t offset;
    uint32_t code, depth;
    dwk_attr values[MAX_WIDTH];
} entry;

static struct {
    size_t width;
    uint32_t forms[MAX_WIDTH];
} abbrevs[CODES];
static entry entries[UNITS][ENTRIES];
static uint8_t abbrev_bytes[1 << 15], info_bytes[1 << 20];
static size_t abbrev_size, info_size;
static uint64_t seed;

static size_t below(size_t bound)
{
    return (size_t)(next_random(&seed) % bound);
}

static bool has_children(uint32_t code)
{
    return code % 4 == 1;
}

static void add_abbrev_number(uint64_t number)
{
    abbrev_size += dwk_uleb128_encode(number, abbrev_bytes + abbrev_size, DWK_LEB128_MAX_SIZE);
}

/* Mostly fixed-size forms, as compilers write them. */
static void write_abbrevs(void)
{
    static const uint32_t fixed[] = {DWK_FORM_data1, DWK_FORM_data2,        DWK_FORM_strx3,
                                     DWK_FORM_ref4,  DWK_FORM_flag_present, DWK_FORM_implicit_const,
                                     DWK_FORM_addr};
    static const uint32_t varied[] = {DWK_FORM_string, DWK_FORM_exprloc, DWK_FORM_block1,
                                      DWK_FORM_udata};
    abbrev_size = 0;
    for (uint32_t code = 1; code < CODES; code++) {
        add_abbrev_number(code);
        add_abbrev_number(0x4000 + code);
        add_abbrev_number(has_children(code));
        bool is_wide = code % 7 == 0;
        abbrevs[code].width = below(is_wide ? MAX_WIDTH + 1 : 15);
        size_t pair = code % 10 == 0 ? below(abbrevs[code].width + 1) : SIZE_MAX;
        for (size_t i = 0; i < abbrevs[code].width; i++) {
            uint32_t form = i >= pair && i - pair < 2 ? DWK_FORM_exprloc
                            : is_wide && below(16)    ? DWK_FORM_addr
                            : below(12)               ? fixed[below(COUNT(fixed))]
                                                      : varied[below(COUNT(varied))];
            abbrevs[code].forms[i] = form;
            add_abbrev_number(0x2000 + i);
            add_abbrev_number(form);
            if (form == DWK_FORM_implicit_const)
                add_abbrev_number(0x7e); /* -2 */
        }
        add_abbrev_number(0);
        add_abbrev_number(0);
    }
}

static uint64_t add_fixed(uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        info_bytes[info_size++] = (uint8_t)(value >> 8 * i);
    return size < 8 ? value & (((uint64_t)1 << 8 * size) - 1) : value;
}

static uint64_t add_leb128(uint64_t value)
{
    info_size += dwk_uleb128_encode(value, info_bytes + info_size, DWK_LEB128_MAX_SIZE);
    return value;
}

/* Returns what `raw` should hold. */
static uint64_t add_value(uint32_t form)
{
    size_t size = below(8) ? below(10) : below(200);
    switch (form) {
    case DWK_FORM_flag_present: return 1;
    case DWK_FORM_implicit_const: return (uint64_t)-2;
    case DWK_FORM_data1: return add_fixed(next_random(&seed), 1);
    case DWK_FORM_data2: return add_fixed(next_random(&seed), 2);
    case DWK_FORM_strx3: return add_fixed(next_random(&seed), 3);
    case DWK_FORM_ref4: return add_fixed(next_random(&seed), 4);
    case DWK_FORM_addr: return add_fixed(next_random(&seed), 8);
    case DWK_FORM_udata: return add_leb128(size);
    case DWK_FORM_exprloc: add_leb128(size); break;
    case DWK_FORM_block1: add_fixed(size, 1); break;
    default: break;
    }
    for (size_t i = 0; i < size; i++)
        add_fixed(1 + below(255), 1);
    add_fixed(0, form == DWK_FORM_string);
    return size;
}

/* The unit lacks its last null entries, so only its length ends the walk. */
static void write_unit(entry *unit_entries, size_t bytes_cut)
{
    size_t start = info_size;
    add_fixed(0, 4);
    add_fixed(5 | DWK_UT_compile << 16 | 8 << 24, 8);
    uint32_t depth = 0;
    for (entry *e = unit_entries; e < unit_entries + ENTRIES; e++) {
        bool is_null = depth > 1 && below(4) == 0;
        *e = (entry){.offset = info_size, .depth = depth};
        e->code = depth == 0 ? 1 : is_null ? 0 : (uint32_t)(1 + below(CODES - 1));
        while (e == unit_entries + ENTRIES - 1 &&
               (abbrevs[e->code].width == 0 || abbrevs[e->code].forms[0] != DWK_FORM_addr))
            e->code = (uint32_t)(1 + below(CODES - 1));
        add_leb128(e->code);
        for (size_t i = 0; i < abbrevs[e->code].width; i++) {
            e->values[i] = (dwk_attr){.offset = info_size, .form = abbrevs[e->code].forms[i]};
            e->values[i].raw = add_value(e->values[i].form);
        }
        depth = is_null ? depth - 1 : depth + has_children(e->code);
    }
    size_t end = info_size - bytes_cut;
    info_size = start;
    add_fixed(end - start - 4, 4);
    info_size = end;
}

static void compare_values(const entry *e, const dwk_unit *unit, const dwk_attr *found)
{
    for (size_t i = 0; i < abbrevs[e->code].width; i++) {
        if (found[i].unit != unit || found[i].offset != e->values[i].offset ||
            found[i].raw != e->values[i].raw || found[i].name != 0x2000 + i ||
            found[i].form != e->values[i].form)
            ck_abort_msg("value %zu of the DIE at 0x%zx", i, e->offset);
    }
}

/* Returns the entry after those of the batch. */
static const entry *compare_batch(const entry *e, const dwk_unit *unit, const dwk_die_batch *batch,
                                  bool keeps_nulls)
{
    size_t attr_count = 0;
    for (size_t i = 0; i < batch->die_count; i++, e++) {
        while (e->code == 0 && !keeps_nulls)
            e++;
        const dwk_die *die = &batch->dies[i];
        size_t width = abbrevs[e->code].width;
        if (die->unit != unit || die->offset != e->offset || die->depth != e->depth ||
            die->tag != (e->code ? 0x4000 + e->code : 0) || dwk_die_attr_count(die) != width ||
            (batch->attr_counts && batch->attr_counts[i] != width))
            ck_abort_msg("the DIE at 0x%zx", e->offset);
        if (batch->attrs) {
            compare_values(e, unit, batch->attrs + attr_count);
            attr_count += width;
        }
    }
    if (attr_count != batch->attr_count)
        ck_abort_msg("the count of attributes before 0x%zx", e[-1].offset);
    return e;
}

/* The arrays are of the exact size, so that a sanitizer sees any write past them. */
static void compare_unit(const dwk_unit *unit, const entry *first, unsigned mode, bool is_cut)
{
    bool keeps_nulls = mode & 1, decodes = mode & 6, counts = mode & 4;
    dwk_die_batch batch = {.die_capacity = 1 + below(below(2) ? 4 : 200),
                           .attr_capacity = MAX_WIDTH + below(below(2) ? 4 : 600)};
    batch.dies = calloc(batch.die_capacity, sizeof *batch.dies);
    batch.attrs = decodes ? calloc(batch.attr_capacity, sizeof *batch.attrs) : NULL;
    batch.attr_counts = counts ? calloc(batch.die_capacity, sizeof *batch.attr_counts) : NULL;
    dwk_die_iter iter = dwk_die_begin(unit, keeps_nulls ? DWK_WALK_NULLS : 0);
    const entry *next = first;
    dwk_status status;
    while ((status = decodes ? dwk_die_next_with_attrs(&iter, &batch, NULL)
                             : dwk_die_next_batch(&iter, batch.dies, batch.die_capacity,
                                                  &batch.die_count, NULL)) == DWK_OK)
        next = compare_batch(next, unit, &batch, keeps_nulls);
    while (next < first + ENTRIES && next->code == 0 && !keeps_nulls)
        next++;
    free(batch.dies);
    free(batch.attrs);
    free(batch.attr_counts);
    assert_status(status, is_cut ? DWK_E_TRUNCATED : DWK_END);
    ck_assert_int_eq(next - first, ENTRIES - is_cut);
}

/* The last DIE of the middle unit runs one byte into the next unit. */
START_TEST(batches_give_what_was_written)
{
    seed = (uint64_t)_i;
    write_abbrevs();
    info_size = 0;
    for (size_t i = 0; i < UNITS; i++)
        write_unit(entries[i], i == 1);
    uint8_t *info = malloc(info_size);
    ck_assert_ptr_nonnull(info);
    dwk_section_bytes sections[] = {
        {.id = DWK_SECTION_INFO, .bytes = {memcpy(info, info_bytes, info_size), info_size}},
        {.id = DWK_SECTION_ABBREV, .bytes = {abbrev_bytes, abbrev_size}},
    };
    dwk_context *context;
    assert_ok(dwk_context_open_sections(sections, COUNT(sections), &(dwk_target){.address_size = 8},
                                        NULL, &context, NULL));
    for (size_t i = 0; i < UNITS; i++) {
        const dwk_unit *unit;
        assert_ok(dwk_unit_by_index(context, i, &unit, NULL));
        for (unsigned mode = 0; mode < 8; mode++)
            compare_unit(unit, entries[i], mode, i == 1);
    }
    dwk_context_close(context);
    free(info);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("batches of DIEs");
    tcase_add_loop_test(tests, batches_give_what_was_written, 0, 12);
    return run_tests(tests);
}
