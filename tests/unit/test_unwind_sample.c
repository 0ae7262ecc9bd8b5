/* dwk_unwind_sample, against stacks made by hand and against dwk_unwind_step on random ones. */
#include "support/support.h"

#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/unwind_table.h>

#include <stdlib.h>
#include <string.h>

enum {
    STACK = 0x7000000,
    STACK_SIZE = 4096,
    MAX_DEPTH = 40,
    RBP = 6,
    RSP = 7,
};

static uint8_t stack[STACK_SIZE];
static size_t readable;    /* how much of it the unwinder's own memory has */
static bool has_no_memory; /* for the context */
static dwk_context *context;
static dwk_unwinder *unwinder;
static dwk_unwind_frame frame;
static uint64_t addresses[MAX_DEPTH + 1];
static size_t count;
static dwk_error error;

static bool read_stack(void *user, uint64_t address, void *buffer, size_t size)
{
    (void)user;
    if (address - STACK >= readable || size > readable - (address - STACK))
        return false;
    memcpy(buffer, stack + (address - STACK), size);
    return true;
}

static void *allocate(void *user, size_t size)
{
    (void)user;
    return has_no_memory ? NULL : malloc(size);
}

static void release(void *user, void *block, size_t size)
{
    (void)user, (void)size;
    free(block);
}

static void open_target(const char *file)
{
    static const dwk_allocator allocator = {allocate, release, NULL};
    dwk_context_options heap = {.struct_size = sizeof heap, .allocator = &allocator};
    assert_ok(dwk_context_open(fixture("inputs/samples", file), &heap, &context, NULL));
    dwk_module module = {.context = context, .range = {0x1000, 0x20000000}};
    dwk_unwinder_options options = {.struct_size = sizeof options, .max_depth = MAX_DEPTH};
    assert_ok(dwk_unwinder_open(dwk_context_target(context), &module, 1,
                                (dwk_memory){read_stack, NULL}, &options, &unwinder, NULL));
    readable = 0;
}

static void close_target(void)
{
    dwk_unwinder_close(unwinder);
    dwk_context_close(context);
}

static size_t word_size(void)
{
    return dwk_arch_abi(dwk_context_target(context)->arch)->address_size;
}

static void store(size_t offset, uint64_t value)
{
    size_t size = word_size();
    for (size_t i = 0; i < size; i++)
        stack[offset + (dwk_context_target(context)->big_endian ? size - 1 - i : i)] =
            (uint8_t)(value >> 8 * i);
}

static uint64_t symbol(const char *name)
{
    dwk_symbol_match found;
    assert_ok(dwk_context_symbol_by_name(context, name, &found, NULL));
    return found.address;
}

/* The copy is on the heap, where a sanitizer sees a read past its end. */
static dwk_status unwind(size_t copied, size_t capacity)
{
    uint8_t *copy = copied ? malloc(copied) : NULL;
    if (copy)
        memcpy(copy, stack, copied);
    memset(addresses, 0, sizeof addresses);
    dwk_status status = dwk_unwind_sample(unwinder, &frame, STACK, (dwk_bytes){copy, copied},
                                          capacity ? addresses : NULL, capacity, &count, &error);
    free(copy);
    return status;
}

/* The fourth frame needs a register that the second saved, and the sixth was interrupted. */
static void make_stack(void)
{
    open_target("rare");
    frame = (dwk_unwind_frame){.pc = symbol("plain")};
    dwk_registers_set(&frame.registers, RSP, STACK);
    store(8, symbol("saves_both") + 1);
    store(16, STACK + 200);
    store(24, STACK + 100);
    store(32, symbol("by_rbp") + 1);
    store(108, symbol("by_rbx") + 1);
    store(200, symbol("handler_return") + 1);
    store(208, symbol("plain"));
    store(224, symbol("outermost") + 1);
}

static void expect_frames(size_t expected)
{
    static const char *const names[] = {"plain",          "saves_both", "by_rbp",   "by_rbx",
                                        "handler_return", "plain",      "outermost"};
    for (size_t i = 0; i < COUNT(names); i++)
        ck_assert_uint_eq(addresses[i], i < expected ? symbol(names[i]) : 0);
}

START_TEST(a_copy_gives_each_frames_address)
{
    make_stack();
    for (int round = 0; round < 2; round++) {
        assert_ok(unwind(232, MAX_DEPTH));
        ck_assert_uint_eq(count, 7);
        expect_frames(7);
    }
    ck_assert(dwk_unwinder_memory(unwinder).read == read_stack);
}
END_TEST

START_TEST(frames_past_the_capacity_are_counted)
{
    make_stack();
    for (size_t capacity = 0; capacity < 7; capacity++) {
        assert_ok(unwind(232, capacity));
        ck_assert_uint_eq(count, 7);
        expect_frames(capacity);
    }
}
END_TEST

START_TEST(a_short_copy_gives_the_frames_in_it_and_memory_gives_the_rest)
{
    make_stack();
    assert_status(unwind(231, MAX_DEPTH), DWK_E_UNAVAILABLE);
    ck_assert(count == 6 && error.value == STACK + 224);
    expect_frames(6);
    assert_status(unwind(0, MAX_DEPTH), DWK_E_UNAVAILABLE);
    ck_assert(count == 1 && error.value == STACK + 8);
    readable = STACK_SIZE;
    for (size_t copied = 0; copied < 232; copied += 29) {
        assert_ok(unwind(copied, MAX_DEPTH));
        expect_frames(7);
    }
}
END_TEST

START_TEST(a_loop_is_reported)
{
    make_stack();
    store(100, STACK + 100);
    store(108, symbol("by_rbp") + 1);
    assert_status(unwind(232, MAX_DEPTH), DWK_E_MALFORMED);
    ck_assert(strstr(error.what, "loops") && count == 4);
}
END_TEST

START_TEST(a_lack_of_memory_is_reported_and_not_guessed_past)
{
    make_stack();
    dwk_registers_set(&frame.registers, RBP, STACK + 200); /* from which a guess would succeed */
    has_no_memory = true;
    dwk_status status = unwind(232, MAX_DEPTH);
    has_no_memory = false;
    assert_status(status, DWK_E_NO_MEMORY);
    ck_assert_uint_eq(count, 1);
    assert_ok(unwind(232, MAX_DEPTH));
    expect_frames(7);
}
END_TEST

static dwk_range functions[32];
static size_t function_count;

/* Mostly a return address; otherwise a place in the stack, or junk. */
static uint64_t random_word(uint64_t *seed, unsigned stack_percent)
{
    uint64_t kind = next_random(seed) % 100, number = next_random(seed);
    if (kind < stack_percent)
        return STACK + number % (STACK_SIZE / 2) / word_size() * word_size();
    if (kind >= 98)
        return kind == 98 ? 0 : number;
    dwk_range function = functions[next_random(seed) % function_count];
    uint64_t signature = kind == 97 ? (uint64_t)0x3b << 48 : 0;
    return (function.begin + 1 + number % (function.end - function.begin)) | signature;
}

static void make_random_sample(uint64_t *seed)
{
    for (size_t i = 0; i < STACK_SIZE; i += word_size())
        store(i, random_word(seed, 20));
    frame = (dwk_unwind_frame){.pc = random_word(seed, 0)};
    uint32_t link = dwk_arch_abi(dwk_context_target(context)->arch)->return_column;
    for (uint32_t number = 0; number < 66; number++)
        if (next_random(seed) % 16 != 0)
            dwk_registers_set(&frame.registers, number, random_word(seed, number == link ? 0 : 95));
}

static const char *const programs[] = {"rare",    "x86_64",     "x32",     "i686",
                                       "aarch64", "aarch64_be", "arm",     "riscv64",
                                       "riscv32", "powerpc64",  "powerpc", "s390x"};

START_TEST(random_stacks_give_what_stepping_gives)
{
    open_target(programs[_i]);
    dwk_unwind_entry_iter entries = dwk_unwind_entries_begin(context);
    dwk_unwind_entry entry;
    for (function_count = 0; function_count < COUNT(functions) &&
                             dwk_unwind_entry_next(&entries, &entry, NULL) == DWK_OK;)
        if (entry.range.end > entry.range.begin)
            functions[function_count++] = entry.range;
    ck_assert_uint_ge(function_count, 7);

    uint64_t seed = 1;
    size_t deep = 0;
    for (int round = 0; round < 3000; round++) {
        make_random_sample(&seed);
        size_t copied = (size_t)(next_random(&seed) % STACK_SIZE);
        readable = round % 2 ? STACK_SIZE : 0;
        dwk_status status = unwind(copied, COUNT(addresses));

        readable = round % 2 ? STACK_SIZE : copied;
        uint64_t expected[COUNT(addresses)] = {0};
        dwk_error reason;
        dwk_status outcome;
        do
            expected[frame.depth] = dwk_unwind_frame_address(&frame);
        while ((outcome = dwk_unwind_step(unwinder, &frame, &frame, &reason)) == DWK_OK);
        bool ends_alike = outcome == DWK_END ? status == DWK_OK
                                             : status == outcome && error.value == reason.value &&
                                                   strcmp(error.what, reason.what) == 0;
        ck_assert_msg(ends_alike && count == frame.depth + 1 &&
                          memcmp(addresses, expected, sizeof expected) == 0,
                      "%s differs in round %d", programs[_i], round);
        deep += count > 2;
    }
    ck_assert_uint_ge(deep, 100);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("unwind_sample");
    tcase_add_checked_fixture(tests, NULL, close_target);
    tcase_add_test(tests, a_copy_gives_each_frames_address);
    tcase_add_test(tests, frames_past_the_capacity_are_counted);
    tcase_add_test(tests, a_short_copy_gives_the_frames_in_it_and_memory_gives_the_rest);
    tcase_add_test(tests, a_loop_is_reported);
    tcase_add_test(tests, a_lack_of_memory_is_reported_and_not_guessed_past);
    tcase_add_loop_test(tests, random_stacks_give_what_stepping_gives, 0, (int)COUNT(programs));
    return run_tests(tests);
}
