/* The LSDA reader, on tables written out byte by byte. */
#include "support/support.h"

#include <dwarf/lowlevel/lsda.h>

#include <stdlib.h>
#include <string.h>

enum {
    FUNCTION = 0x1000,
    SECTION = 0x8000,
};

static const dwk_pointer_bases bases = {
    .section = SECTION, .function = FUNCTION, .address_size = 8};

// clang-format off
static const uint8_t whole_table[] = {
    0xff, 0x9b, 28,             /* no base; indirect pc-relative types, which end at 31 */
    0x01, 12,
    0x10, 0x05, 0x40, 5,        /* 5: call sites */
    0x15, 0x08, 0x00, 0,
    0x30, 0x02, 0x50, 0,
    0x7f, 0x00,                 /* 17: a specification */
    0x00, 0x7d,                 /* 19: a clean-up, and on to 17 */
    0x02, 0x7d,                 /* 21: type 2, and on to 19 */
    0x00, 0x01, 0x00, 0x00,     /* 23: type 2 */
    0x00, 0x00, 0x00, 0x00,     /* 27: type 1 */
    2, 1, 0,                    /* 31: the specification's types */
};
// clang-format on

static dwk_lsda read_table(dwk_bytes bytes)
{
    dwk_lsda lsda;
    assert_ok(dwk_lsda_read(bytes, 0, &bases, false, &lsda, NULL));
    return lsda;
}

static dwk_lsda read_whole_table(void)
{
    return read_table((dwk_bytes){whole_table, sizeof whole_table});
}

static void expect_error(dwk_status status, const dwk_error *error, dwk_status expected,
                         uint64_t offset, const char *words)
{
    assert_status(status, expected);
    ck_assert_uint_eq(error->offset, offset);
    ck_assert_msg(strstr(error->what, words), "\"%s\" lacks \"%s\"", error->what, words);
}

START_TEST(a_site_is_found_by_each_of_its_addresses)
{
    dwk_lsda lsda = read_whole_table();
    for (uint64_t place = 0; place < 0x40; place++) {
        uint64_t offset = place >= 0x10 && place < 0x15   ? 5
                          : place >= 0x15 && place < 0x1d ? 9
                          : place >= 0x30 && place < 0x32 ? 13
                                                          : 0;
        dwk_lsda_site site;
        assert_status(dwk_lsda_site_at(&lsda, FUNCTION + place, &site, NULL),
                      offset ? DWK_OK : DWK_NOT_FOUND);
        if (offset == 0)
            continue;
        ck_assert_uint_eq(site.offset, offset);
        ck_assert_int_eq(site.has_landing_pad, offset != 9);
        ck_assert_uint_eq(site.landing_pad, offset == 5 ? 0x1040 : offset == 13 ? 0x1050 : 0);
    }
}
END_TEST

START_TEST(actions_lead_to_types_and_specifications)
{
    dwk_lsda lsda = read_whole_table();
    dwk_lsda_site site;
    dwk_lsda_action action;
    assert_ok(dwk_lsda_site_at(&lsda, 0x1010, &site, NULL));
    dwk_lsda_iter iter = dwk_lsda_actions_begin(&lsda, &site);
    static const int64_t filters[] = {2, 0, -1};
    for (size_t i = 0; i < COUNT(filters); i++) {
        assert_ok(dwk_lsda_action_next(&iter, &action, NULL));
        ck_assert_int_eq(action.filter, filters[i]);
        ck_assert_uint_eq(action.offset, 21 - 2 * i);
    }
    assert_status(dwk_lsda_action_next(&iter, &action, NULL), DWK_END);

    assert_ok(dwk_lsda_site_at(&lsda, 0x1030, &site, NULL));
    iter = dwk_lsda_actions_begin(&lsda, &site);
    assert_status(dwk_lsda_action_next(&iter, &action, NULL), DWK_END);

    dwk_lsda_type type;
    assert_ok(dwk_lsda_type_by_index(&lsda, 2, &type, NULL));
    ck_assert(type.pointer.indirect && !type.pointer.null);
    ck_assert_uint_eq(type.pointer.value, SECTION + 23 + 0x100);
    assert_ok(dwk_lsda_type_by_index(&lsda, 1, &type, NULL));
    ck_assert(type.pointer.null);

    uint64_t index;
    iter = dwk_lsda_specification_begin(&lsda, -1);
    for (uint64_t expected = 2; expected > 0; expected--) {
        assert_ok(dwk_lsda_specification_next(&iter, &index, NULL));
        ck_assert_uint_eq(index, expected);
    }
    assert_status(dwk_lsda_specification_next(&iter, &index, NULL), DWK_END);
    assert_status(dwk_lsda_specification_next(&iter, &index, NULL), DWK_END);
}
END_TEST

START_TEST(big_endian_udata4_sites_count_from_the_given_base)
{
    dwk_bytes bytes =
        BYTES(0xee, 0x00, 0, 0, 0x20, 0, 0xff, 0x03, 13, 0, 0, 1, 0, 0, 0, 0, 4, 0, 0, 0, 9, 0);
    dwk_pointer_bases narrow = {.function = FUNCTION, .address_size = 4};
    dwk_lsda lsda;
    dwk_lsda_site site;
    assert_ok(dwk_lsda_read(bytes, 1, &narrow, true, &lsda, NULL));
    assert_ok(dwk_lsda_site_at(&lsda, 0x1103, &site, NULL));
    ck_assert_uint_eq(site.range.begin, 0x1100);
    ck_assert_uint_eq(site.range.end, 0x1104);
    ck_assert_uint_eq(site.landing_pad, 0x2009);
}
END_TEST

START_TEST(padding_before_the_next_part_is_not_a_site)
{
    dwk_lsda lsda = read_table(BYTES(0xff, 0xff, 1, 11, 1, 2, 3, 0, 0, 0, 0, 0xff, 0xff, 1, 0));
    lsda.sites_end = 11;
    dwk_lsda_iter iter = dwk_lsda_sites_begin(&lsda);
    dwk_lsda_site site;
    assert_ok(dwk_lsda_site_next(&iter, &site, NULL));
    assert_status(dwk_lsda_site_next(&iter, &site, NULL), DWK_END);
}
END_TEST

START_TEST(bad_headers_are_refused_at_their_field)
{
    const struct {
        dwk_bytes bytes;
        dwk_status status;
        uint64_t offset;
        const char *words;
    } cases[] = {
        {{NULL, 0}, DWK_E_TRUNCATED, 0, "starts past"},
        {BYTES(0x07), DWK_E_UNSUPPORTED, 0, "landing pads"},
        {BYTES(0x83, 0, 0, 0, 0), DWK_E_UNSUPPORTED, 0, "landing pads"},
        {BYTES(0x03, 0, 0), DWK_E_TRUNCATED, 1, ""},
        {BYTES(0xff, 0x01, 0), DWK_E_UNSUPPORTED, 1, "type table"},
        {BYTES(0xff, 0x03, 3, 1, 0), DWK_E_TRUNCATED, 2, "type table"},
        {BYTES(0xff, 0xff, 0x1b, 0), DWK_E_UNSUPPORTED, 2, "call sites"},
        {BYTES(0xff, 0xff, 0x01, 1), DWK_E_TRUNCATED, 3, "call sites"},
        {BYTES(0xff, 0x03, 3, 1, 4, 0, 0, 0, 0), DWK_E_MALFORMED, 0, "run into"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        dwk_lsda lsda;
        dwk_error error;
        expect_error(dwk_lsda_read(cases[i].bytes, 0, &bases, false, &lsda, &error), &error,
                     cases[i].status, cases[i].offset, cases[i].words);
    }
}
END_TEST

START_TEST(a_site_that_is_cut_short_stays_failed)
{
    dwk_lsda lsda = read_table(BYTES(0xff, 0xff, 1, 3, 1, 2, 3, 0));
    dwk_lsda_iter iter = dwk_lsda_sites_begin(&lsda);
    dwk_lsda_site site;
    dwk_error error;
    for (int i = 0; i < 2; i++)
        expect_error(dwk_lsda_site_next(&iter, &site, &error), &error, DWK_E_TRUNCATED, 4, "site");
    assert_status(dwk_lsda_site_at(&lsda, FUNCTION, &site, NULL), DWK_E_TRUNCATED);
}
END_TEST

START_TEST(bad_chains_end)
{
    const struct {
        dwk_bytes bytes;
        dwk_status status;
        uint64_t offset;
        const char *words;
    } cases[] = {
        {BYTES(0xff, 0xff, 1, 4, 0, 1, 1, 3, 0, 0), DWK_E_MALFORMED, 4, "outside"},
        {BYTES(0xff, 0xff, 1, 4, 0, 1, 1, 1, 0, 0x7d), DWK_E_MALFORMED, 8, "outside"},
        {BYTES(0xff, 0xff, 1, 4, 0, 1, 1, 1, 0, 0x7f), DWK_E_MALFORMED, 8, "loops"},
        {BYTES(0xff, 0xff, 1, 4, 0, 1, 1, 1, 0, 1, 0, 1, 0, 0x7d), DWK_E_MALFORMED, 12, "loops"},
        {BYTES(0xff, 0xff, 1, 4, 0, 1, 1, 1, 0), DWK_E_TRUNCATED, 8, "unreadable"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        dwk_lsda lsda = read_table(cases[i].bytes);
        dwk_lsda_site site;
        assert_ok(dwk_lsda_site_at(&lsda, FUNCTION, &site, NULL));
        dwk_lsda_iter iter = dwk_lsda_actions_begin(&lsda, &site);
        dwk_lsda_action action;
        dwk_error error;
        for (int steps = 0; dwk_lsda_action_next(&iter, &action, NULL) == DWK_OK; steps++)
            ck_assert_int_lt(steps, 8);
        expect_error(dwk_lsda_action_next(&iter, &action, &error), &error, cases[i].status,
                     cases[i].offset, cases[i].words);
    }
}
END_TEST

START_TEST(types_outside_their_table_are_refused)
{
    dwk_lsda lsda = read_whole_table();
    dwk_lsda_type type;
    dwk_error error;
    static const uint64_t indexes[] = {0, 4, UINT64_C(1) << 62};
    for (size_t i = 0; i < COUNT(indexes); i++)
        expect_error(dwk_lsda_type_by_index(&lsda, indexes[i], &type, &error), &error,
                     DWK_E_MALFORMED, 0, "type index");
    uint64_t index;
    dwk_lsda_iter iter = dwk_lsda_specification_begin(&lsda, -4);
    expect_error(dwk_lsda_specification_next(&iter, &index, &error), &error, DWK_E_TRUNCATED, 0,
                 "specification");

    lsda = read_table(BYTES(0xff, 0xff, 1, 0));
    expect_error(dwk_lsda_type_by_index(&lsda, 1, &type, &error), &error, DWK_E_MALFORMED, 0,
                 "none");
    iter = dwk_lsda_specification_begin(&lsda, -1);
    assert_status(dwk_lsda_specification_next(&iter, &index, NULL), DWK_E_MALFORMED);
}
END_TEST

static void walk_filter(const dwk_lsda *lsda, int64_t filter, size_t size)
{
    dwk_lsda_type type;
    uint64_t index = (uint64_t)filter;
    dwk_lsda_iter types = dwk_lsda_specification_begin(lsda, filter);
    for (size_t i = 0; filter < 0 && dwk_lsda_specification_next(&types, &index, NULL) == DWK_OK;
         i++)
        ck_assert_uint_lt(i, size);
    if (dwk_lsda_type_by_index(lsda, index, &type, NULL) == DWK_OK)
        ck_assert_uint_lt(type.offset, size);
}

START_TEST(damaged_tables_are_read_within_their_bytes)
{
    uint64_t seed = 6;
    size_t sites_read = 0;
    for (int round = 0; round < 3000; round++) {
        size_t size = sizeof whole_table - next_random(&seed) % 4;
        uint8_t *bytes = memcpy(malloc(size), whole_table, size);
        for (int i = 0; i < 2; i++)
            bytes[next_random(&seed) % size] = (uint8_t)next_random(&seed);
        dwk_lsda lsda;
        dwk_lsda_site site;
        dwk_lsda_action action;
        bool readable = dwk_lsda_read((dwk_bytes){bytes, size}, 0, &bases, false, &lsda, NULL) == 0;
        dwk_lsda_iter sites = dwk_lsda_sites_begin(&lsda);
        for (; readable && dwk_lsda_site_next(&sites, &site, NULL) == DWK_OK; sites_read++) {
            dwk_lsda_iter actions = dwk_lsda_actions_begin(&lsda, &site);
            for (size_t i = 0; dwk_lsda_action_next(&actions, &action, NULL) == DWK_OK; i++) {
                ck_assert(i < 3 * size && action.offset < size);
                walk_filter(&lsda, action.filter, size);
            }
        }
        free(bytes);
    }
    ck_assert_uint_gt(sites_read, 3000);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("lsda");
    tcase_add_test(tests, a_site_is_found_by_each_of_its_addresses);
    tcase_add_test(tests, actions_lead_to_types_and_specifications);
    tcase_add_test(tests, big_endian_udata4_sites_count_from_the_given_base);
    tcase_add_test(tests, padding_before_the_next_part_is_not_a_site);
    tcase_add_test(tests, bad_headers_are_refused_at_their_field);
    tcase_add_test(tests, a_site_that_is_cut_short_stays_failed);
    tcase_add_test(tests, bad_chains_end);
    tcase_add_test(tests, types_outside_their_table_are_refused);
    tcase_add_test(tests, damaged_tables_are_read_within_their_bytes);
    return run_tests(tests);
}
