/* Single steps of the unwinder, on real unwind tables and a made-up stack. */
#include "support/support.h"

#include <dwarf/highlevel/exceptions.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/unwind.h>

#include <string.h>

enum {
    STACK = 0x7000000,
    BIAS = 0x10000000,
    RAX = 0,
    RCX = 2,
    RBX = 3,
    RSI = 4,
    RBP = 6,
    RSP = 7,
    R12 = 12,
    R13,
    R14,
    R15,
    RIP,
    XMM6 = 23,
    X19 = 19,
    X29 = 29,
    X30,
    SP,
    VG = 46,
    V8 = 72,
};

static uint8_t stack[1024];
static dwk_context *context;
static dwk_unwinder *unwinder;
static dwk_unwind_frame frame, caller;
static dwk_error error;

static bool read_stack(void *user, uint64_t address, void *buffer, size_t size)
{
    (void)user;
    if (address < STACK || address - STACK > sizeof stack - size)
        return false;
    memcpy(buffer, stack + (address - STACK), size);
    return true;
}

static void store(size_t offset, uint64_t value)
{
    for (size_t i = 0; i < 8; i++)
        stack[offset + i] = (uint8_t)(value >> 8 * i);
}

static void close_target(void)
{
    dwk_unwinder_close(unwinder);
    dwk_context_close(context);
    unwinder = NULL;
    context = NULL;
}

/* The file is loaded at BIAS, between two modules whose files are missing. */
static void open_target(const char *folder, const char *file, dwk_unwinder_options options)
{
    close_target();
    assert_ok(dwk_context_open(fixture(folder, file), NULL, &context, NULL));
    dwk_module modules[] = {{.range = {0x30000000, 0x30001000}},
                            {.context = context, .range = {BIAS, 0x30000000}, .bias = BIAS},
                            {.range = {0x1000, 0x2000}}};
    options.struct_size = sizeof options;
    assert_ok(dwk_unwinder_open(dwk_context_target(context), modules, COUNT(modules),
                                (dwk_memory){read_stack, NULL}, &options, &unwinder, NULL));
    memset(stack, 0x11, sizeof stack);
}

static const dwk_unwinder_options defaults;
static const dwk_unwinder_options no_guesses = {.flags = DWK_UNWINDER_NO_GUESSES};

static uint64_t symbol(const char *name)
{
    const dwk_symbol *found;
    assert_ok(dwk_object_symbol_by_name(dwk_context_object(context), name, &found, NULL));
    return found->address + BIAS;
}

static void set(uint32_t number, uint64_t value)
{
    ck_assert(dwk_registers_set(&frame.registers, number, value));
}

static void start_at(uint64_t pc)
{
    frame = (dwk_unwind_frame){.pc = pc};
    set(dwk_arch_abi(dwk_context_target(context)->arch)->stack_pointer, STACK);
}

static dwk_status step(void)
{
    return dwk_unwind_step(unwinder, &frame, &caller, &error);
}

#define UNKNOWN UINT64_MAX

static uint64_t in_caller(uint32_t number)
{
    uint64_t value;
    return dwk_registers_get(&caller.registers, number, &value) ? value : UNKNOWN;
}

static void expect_failure(dwk_status status, const char *words)
{
    assert_status(step(), status);
    ck_assert_msg(strstr(error.what, words), "\"%s\" lacks \"%s\"", error.what, words);
}

START_TEST(every_kind_of_rule_reads_the_callees_registers)
{
    open_target("inputs/runtime", "rules", defaults);
    for (int round = 0; round < 2; round++) {
        start_at(symbol("every_rule"));
        for (uint32_t i = 0; i < 16; i++)
            set(i, i == RSP ? STACK : 100 + i);
        store(56, 0x1234);
        store(48, 77);
        store(16, 1);
        store(24, 2);
        assert_ok(step());
        ck_assert_uint_eq(frame.cfa, STACK + 64);
        ck_assert_uint_eq(frame.flags, DWK_UNWIND_HAS_CFA);
        ck_assert(caller.pc == 0x1234 && caller.depth == 1 &&
                  caller.flags == DWK_UNWIND_AFTER_CALL);
        ck_assert_uint_eq(dwk_unwind_frame_address(&caller), 0x1233);
        static const uint64_t expected[][2] = {
            {RSP, STACK + 64}, {RBX, 77},  {RBP, STACK + 40}, {R12, 100 + RBX}, {R13, UNKNOWN},
            {R14, STACK + 69}, {R15, 115}, {RAX, 100},        {RCX, UNKNOWN},   {RSI, UNKNOWN}};
        for (size_t i = 0; i < COUNT(expected); i++)
            ck_assert_uint_eq(in_caller((uint32_t)expected[i][0]), expected[i][1]);
        uint8_t bytes[32];
        ck_assert_uint_eq(dwk_registers_get_bytes(&caller.registers, XMM6, bytes, 32, false), 16);
        ck_assert_mem_eq(bytes, stack + 16, 16);
    }
}
END_TEST

START_TEST(a_damaged_stack_ends_with_a_reason)
{
    open_target("inputs/runtime", "rules", no_guesses);
    start_at(symbol("every_rule"));
    set(RSP, 0x5000);
    expect_failure(DWK_E_UNAVAILABLE, "cannot read the stack");
    ck_assert(error.value == 0x5038 && frame.cfa == 0x5040);

    frame.registers = (dwk_registers){0};
    expect_failure(DWK_E_UNAVAILABLE, "CFA needs a register");
    start_at(symbol("no_cfa"));
    expect_failure(DWK_E_MALFORMED, "no rule gives the CFA");
    start_at(symbol("endless_expression"));
    expect_failure(DWK_E_LIMIT, "");
    start_at(0x2000);
    expect_failure(DWK_E_MISSING, "in no module");
    start_at(0x1fff);
    expect_failure(DWK_E_MISSING, "file that holds");
    start_at(BIAS);
    expect_failure(DWK_E_MISSING, "no call frame information");

    start_at(symbol("no_progress") + 1);
    store(0, frame.pc);
    assert_ok(dwk_unwind_step(unwinder, &frame, &frame, NULL));
    expect_failure(DWK_E_MALFORMED, "loops");

    start_at(symbol("own_caller") + 1);
    set(RIP, frame.pc);
    assert_ok(dwk_unwind_step(unwinder, &frame, &frame, NULL));
    expect_failure(DWK_E_MALFORMED, "returns to itself");

    start_at(symbol("every_rule"));
    store(56, 0);
    assert_status(step(), DWK_END);
}
END_TEST

START_TEST(depth_is_limited)
{
    open_target("inputs/runtime", "rules",
                (dwk_unwinder_options){.max_depth = 3, .cached_rows = 1});
    start_at(symbol("every_rule"));
    for (size_t i = 0; i < 3; i++) {
        store(56 + 64 * i, symbol("every_rule") + 1);
        assert_ok(dwk_unwind_step(unwinder, &frame, &frame, NULL));
    }
    expect_failure(DWK_E_LIMIT, "max_depth");
}
END_TEST

START_TEST(code_with_no_rules_is_guessed_at)
{
    size_t word = _i ? 8 : 4;
    uint32_t frame_pointer = _i ? RBP : 5;
    uint32_t stack_pointer = _i ? RSP : 4;
    open_target("inputs/runtime", _i ? "guess-x86_64" : "guess-x86", defaults);

    start_at(symbol("bare"));
    store(0, symbol("after_call"));
    store(word + 16, 0x4321);
    assert_ok(step());
    ck_assert(caller.pc == symbol("after_call") && caller.flags & DWK_UNWIND_GUESSED);
    frame = caller;
    assert_ok(step());
    ck_assert(caller.pc == 0x4321 && caller.flags == DWK_UNWIND_AFTER_CALL);

    start_at(symbol("after_bare_call"));
    frame.flags = DWK_UNWIND_AFTER_CALL;
    set(RBX, 5);
    set(frame_pointer, STACK + 128);
    store(128, STACK + 256);
    store(128 + word, 0x5678);
    assert_ok(step());
    ck_assert(caller.pc == 0x5678 && caller.flags & DWK_UNWIND_GUESSED);
    ck_assert_uint_eq(in_caller(frame_pointer), STACK + 256);
    ck_assert_uint_eq(in_caller(stack_pointer), STACK + 128 + 2 * word);
    ck_assert_uint_eq(in_caller(RBX), UNKNOWN);

    set(stack_pointer, STACK + 136);
    expect_failure(DWK_E_MISSING, "no call frame information");
}
END_TEST

START_TEST(plt_entries_have_a_cfa_that_depends_on_the_address)
{
    open_target("cases/cfi-plt-expression", "bfd.so", no_guesses);
    uint64_t plt =
        dwk_object_section_by_name(dwk_context_object(context), ".plt", 0)->address + BIAS;
    static const uint64_t expected[][2] = {{0, 16}, {6, 24}, {0x10, 8}, {0x1a, 8}, {0x1b, 16}};
    for (size_t i = 0; i < COUNT(expected); i++) {
        start_at(plt + expected[i][0]);
        assert_ok(step());
        ck_assert_uint_eq(frame.cfa - STACK, expected[i][1]);
    }
    open_target("cases/cfi-plt-expression", "lld.so", no_guesses);
    start_at(dwk_object_section_by_name(dwk_context_object(context), ".plt", 0)->address + BIAS);
    assert_status(step(), DWK_E_MISSING);
}
END_TEST

START_TEST(signed_return_addresses_are_stripped)
{
    static const char *const files[] = {"akey", "bkey", "withpc"};
    const uint64_t signed_address = 0x003b000000401234;
    for (size_t i = 0; i < COUNT(files); i++) {
        open_target("cases/cfi-aarch64-pauth", files[i], no_guesses);
        for (uint64_t offset = 0; offset <= 4; offset += 4) {
            start_at(BIAS + 0x401000 + offset);
            set(X30, signed_address);
            assert_ok(step());
            ck_assert_uint_eq(caller.pc, offset == 4 ? 0x401234 : signed_address);
        }
    }
    open_target("cases/cfi-aarch64-pauth", "akey",
                (dwk_unwinder_options){.signature_mask = UINT64_MAX << 39});
    start_at(BIAS + 0x401004);
    set(X30, 0x123456c000000010);
    assert_ok(step());
    ck_assert_uint_eq(caller.pc, 0x4000000010);
    set(X30, 0x12b456c000000010);
    assert_ok(step());
    ck_assert_uint_eq(caller.pc, 0xffffffc000000010);
}
END_TEST

START_TEST(a_scalable_frame_needs_the_vector_length)
{
    open_target("cases/cfi-aarch64-pauth", "sve", no_guesses);
    start_at(BIAS + 0x401008);
    expect_failure(DWK_E_UNAVAILABLE, "");
    set(VG, 4);
    set(X19, 19);
    ck_assert(dwk_registers_set_bytes(&frame.registers, V8, (dwk_bytes){stack, 64}, false));
    assert_ok(step());
    ck_assert_uint_eq(frame.cfa, STACK + 16 + 8 * 4);
    ck_assert(in_caller(VG) == 4 && in_caller(X19) == 19 && in_caller(X30) == UNKNOWN);
    uint8_t bytes[16];
    ck_assert_uint_eq(dwk_registers_get_bytes(&caller.registers, V8, bytes, 16, false), 8);
}
END_TEST

START_TEST(an_aarch64_frame_record_leads_back_to_rules)
{
    open_target("cases/cfi-aarch64-pauth", "sve", defaults);
    start_at(0x1800);
    set(X29, STACK + 32);
    store(32, STACK + 512);
    store(40, BIAS + 0x401008);
    store(520, 0x9999);
    assert_ok(step());
    ck_assert(!(frame.flags & DWK_UNWIND_HAS_CFA) && in_caller(SP) == UNKNOWN);
    frame = caller;
    assert_ok(step());
    ck_assert(caller.pc == 0x9999 && in_caller(SP) == STACK + 528);
}
END_TEST

START_TEST(pushed_arguments_leave_the_cfa_alone)
{
    open_target("cases/cfi-args-size", "push.so", no_guesses);
    uint64_t guarded = symbol("guarded");
    start_at(guarded + 0x28);
    set(RBP, STACK + 64);
    assert_ok(step());
    ck_assert_uint_eq(frame.cfa, STACK + 80);

    dwk_frame_record record;
    dwk_exception_table table;
    dwk_lsda_site site;
    dwk_exception_target type;
    assert_ok(dwk_frames_find(context, guarded - BIAS, &record, NULL));
    assert_ok(dwk_exception_table_read(context, &record, &table, NULL));
    ck_assert_str_eq(table.personality.symbol, "__gxx_personality_v0");
    assert_ok(dwk_lsda_site_at(&table.lsda, guarded - BIAS + 0x28, &site, NULL));
    ck_assert(site.range.begin == guarded - BIAS + 0x28 && site.range.end == site.range.begin + 5);
    ck_assert(site.landing_pad == guarded - BIAS + 0x33 && site.action == 3);
    assert_ok(dwk_exception_type_by_index(&table, 1, &type, NULL));
    ck_assert_str_eq(type.mangled_type, "i");
    assert_ok(dwk_exception_type_by_index(&table, 2, &type, NULL));
    ck_assert(type.null);

    uint64_t cold = symbol("guarded.cold") - BIAS;
    assert_ok(dwk_frames_find(context, cold, &record, NULL));
    assert_ok(dwk_exception_table_read(context, &record, &table, NULL));
    assert_ok(dwk_lsda_site_at(&table.lsda, cold + 0x1f, &site, NULL));
    ck_assert(site.range.begin == cold + 0x1f && site.range.end == cold + 0x24);
    ck_assert(!site.has_landing_pad);
}
END_TEST

START_TEST(registers_convert_between_bytes_and_numbers)
{
    dwk_registers registers = {0};
    uint64_t value;
    uint8_t bytes[2];
    ck_assert(dwk_registers_set_bytes(&registers, 1, BYTES(1, 2, 3), true));
    ck_assert(dwk_registers_get(&registers, 1, &value) && value == 0x010203);
    ck_assert_uint_eq(dwk_registers_get_bytes(&registers, 1, bytes, 2, true), 2);
    ck_assert_mem_eq(bytes, "\2\3", 2);
    ck_assert(dwk_registers_set(&registers, 0x1c22, 16));
    ck_assert(!dwk_registers_set(&registers, 128, 1) &&
              !dwk_registers_get(&registers, 128, &value));
    ck_assert(dwk_registers_get(&registers, 0x1c22, &value) && value == 16);

    dwk_unwinder *refused;
    assert_status(dwk_unwinder_open(&(dwk_target){.arch = DWK_ARCH_AVR}, NULL, 0,
                                    (dwk_memory){read_stack, NULL}, NULL, &refused, NULL),
                  DWK_E_UNSUPPORTED);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("unwind");
    tcase_add_checked_fixture(tests, NULL, close_target);
    tcase_add_test(tests, every_kind_of_rule_reads_the_callees_registers);
    tcase_add_test(tests, a_damaged_stack_ends_with_a_reason);
    tcase_add_test(tests, depth_is_limited);
    tcase_add_loop_test(tests, code_with_no_rules_is_guessed_at, 0, 2);
    tcase_add_test(tests, plt_entries_have_a_cfa_that_depends_on_the_address);
    tcase_add_test(tests, signed_return_addresses_are_stripped);
    tcase_add_test(tests, a_scalable_frame_needs_the_vector_length);
    tcase_add_test(tests, an_aarch64_frame_record_leads_back_to_rules);
    tcase_add_test(tests, pushed_arguments_leave_the_cfa_alone);
    tcase_add_test(tests, registers_convert_between_bytes_and_numbers);
    return run_tests(tests);
}
