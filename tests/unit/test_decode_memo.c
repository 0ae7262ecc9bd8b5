/* Whatever the memo of instructions has seen, it gives what the decoder would, or nothing. */
#include "code/memo.h"
#include "support/support.h"

#include <stdio.h>
#include <string.h>

enum {
    CODE_SIZE = 24,
    TAILS = 6,
};

static const dwki_machine *const machines[] = {&dwki_x86_64, &dwki_i386};

typedef struct trial {
    const dwki_machine *machine;
    dwki_memory memory;
    dwki_decode_memo *memo;
    uint64_t seed;
    size_t recalled;
} trial;

static void begin(trial *t, const dwki_machine *machine, size_t function_count)
{
    *t = (trial){.machine = machine, .seed = 1};
    dwki_memory_init(&t->memory, NULL, 0);
    t->memo = dwki_memo_create(&t->memory, machine, function_count);
    ck_assert_ptr_nonnull(t->memo);
}

static bool same_effect(const dwki_effect *a, const dwki_effect *b)
{
    return a->kind == b->kind && a->target == b->target && a->stored == b->stored &&
           a->size == b->size && a->sum.base == b->sum.base && a->sum.index == b->sum.index &&
           a->sum.scale == b->sum.scale && a->sum.number == b->sum.number;
}

static bool same_instruction(const dwki_instruction *a, const dwki_instruction *b)
{
    for (size_t i = 0; i < COUNT(a->effects); i++)
        if (!same_effect(&a->effects[i], &b->effects[i]))
            return false;
    return a->address == b->address && a->target == b->target && a->overwritten == b->overwritten &&
           a->list == b->list && a->seams == b->seams && a->popped == b->popped &&
           a->condition == b->condition && a->effect_count == b->effect_count &&
           a->size == b->size && a->flow == b->flow && a->has_target == b->has_target &&
           a->is_indirect == b->is_indirect && a->names_data == b->names_data;
}

/* Whether the memo knew the instruction. If not, it is told. */
static bool recalls(trial *t, dwk_bytes code)
{
    dwki_instruction decoded = {.address = next_random(&t->seed)}, recalled;
    uint32_t mode = 0;
    t->machine->decode(code, &mode, &decoded);
    if (!dwki_memo_recall(t->memo, code, decoded.address, &recalled)) {
        dwki_memo_keep(t->memo, code, &decoded);
        return false;
    }
    if (!same_instruction(&decoded, &recalled)) {
        char text[3 * CODE_SIZE + 1] = "";
        for (size_t i = 0; i < code.size; i++)
            snprintf(text + 3 * i, 4, " %02x", code.data[i]);
        ck_abort_msg("recalled wrongly:%s", text);
    }
    t->recalled++;
    return true;
}

/* Random bytes, or four that make a small number: 0, say, or the instruction's size negated. */
static void fill_tail(trial *t, uint8_t *code, size_t from)
{
    for (size_t at = from; at < CODE_SIZE; at += 4) {
        uint64_t bits = next_random(&t->seed);
        uint64_t choices[] = {bits >> 8, bits >> 16, 0, 0 - (bits >> 8) % 12};
        for (size_t i = 0; i < 4 && at + i < CODE_SIZE; i++)
            code[at + i] = (uint8_t)(choices[bits % COUNT(choices)] >> 8 * i);
    }
}

/* Keeps the first `head` bytes, and varies what follows, where the code ends too. */
static void try_tails(trial *t, uint8_t *code, size_t head)
{
    for (int i = 0; i < TAILS; i++) {
        fill_tail(t, code, head);
        recalls(t, (dwk_bytes){code, i < TAILS - 1 ? CODE_SIZE
                                                   : 1 + (size_t)(next_random(&t->seed) % 15)});
    }
}

static void try_opcodes_after(trial *t, dwk_bytes lead)
{
    static const uint8_t bases[] = {3, 4, 5}; /* a register, a SIB byte, and rbp or rip */
    uint8_t code[CODE_SIZE];
    memcpy(code, lead.data, lead.size);
    for (unsigned opcode = 0; opcode < 256; opcode++) {
        code[lead.size] = (uint8_t)opcode;
        try_tails(t, code, lead.size + 1);
        for (unsigned i = 0; i < 32 * COUNT(bases); i++) {
            code[lead.size + 1] = (uint8_t)(i % 32 << 3 | bases[i / 32]);
            code[lead.size + 2] = (uint8_t)next_random(&t->seed);
            try_tails(t, code, lead.size + 2 + (bases[i / 32] == 4));
        }
    }
}

/* The smallest memo, so that entries and guesses collide all the time. */
START_TEST(every_opcode_is_recalled_as_it_is_decoded)
{
    const dwk_bytes leads[] = {
        {(const uint8_t *)"", 0},
        BYTES(0x48),
        BYTES(0x66),
        BYTES(0x67),
        BYTES(0x64, 0x4d),
        BYTES(0x0f),
        BYTES(0x66, 0x48, 0x0f),
        BYTES(0xf3, 0x0f),
        BYTES(0x66, 0x0f, 0x3a),
        BYTES(0xc5, 0xf9),             /* VEX */
        BYTES(0x62, 0xf1, 0xfd, 0x48), /* EVEX */
        BYTES(0x62, 0xf4, 0x7c, 0x18), /* push2 and pop2 */
        BYTES(0xd5, 0x08),             /* REX2 */
        BYTES(0xd5, 0x58),             /* with r16 and up */
        BYTES(0x2e, 0x2e, 0x2e, 0x2e, 0x2e, 0x2e, 0x2e, 0x2e, 0x2e, 0x2e, 0x48),
    };
    trial t;
    begin(&t, machines[_i], 1);
    for (size_t i = 0; i < COUNT(leads); i++)
        try_opcodes_after(&t, leads[i]);
    ck_assert_uint_gt(t.recalled, 500000);
    dwki_release(&t.memory, t.memo);
}
END_TEST

START_TEST(random_bytes_are_recalled_as_they_are_decoded)
{
    trial t;
    begin(&t, machines[_i], 100000);
    for (int i = 0; i < 50000; i++) {
        uint8_t code[CODE_SIZE];
        for (size_t at = 0; at < CODE_SIZE; at++)
            code[at] = (uint8_t)next_random(&t.seed);
        try_tails(&t, code, 1 + (size_t)(next_random(&t.seed) % 5));
    }
    ck_assert_uint_gt(t.recalled, 100000);
    dwki_release(&t.memory, t.memo);
}
END_TEST

START_TEST(one_entry_serves_every_displacement)
{
    trial t;
    begin(&t, &dwki_x86_64, 1);
    ck_assert(!recalls(&t, BYTES(0x48, 0x8b, 0x43, 8))); /* mov 8(%rbx), %rax */
    ck_assert(recalls(&t, BYTES(0x48, 0x8b, 0x43, 0xf0)));
    ck_assert(!recalls(&t, BYTES(0x48, 0x8b, 0x43)));
    ck_assert(!recalls(&t, BYTES(0xe8, 1, 2, 3, 4))); /* call */
    ck_assert(recalls(&t, BYTES(0xe8, 4, 3, 2, 0xff)));
    ck_assert(!recalls(&t, BYTES(0xe8, 0, 0, 0, 0)));
    ck_assert(!recalls(&t, BYTES(0xe8, 0xfb, 0xff, 0xff, 0xff)));
    dwki_release(&t.memory, t.memo);
}
END_TEST

START_TEST(there_is_none_without_need_or_memory)
{
    dwki_memory memory;
    dwki_memory_init(&memory, NULL, 1024);
    dwki_memory_watch watch = dwki_watch_begin(&memory);
    ck_assert_ptr_null(dwki_memo_create(&memory, &dwki_x86_64, 1));
    ck_assert(!dwki_watch_saw_refusal(watch));
    dwki_memory_init(&memory, NULL, 0);
    ck_assert_ptr_null(dwki_memo_create(&memory, &dwki_arm, 1));
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("decode_memo");
    tcase_add_loop_test(tests, every_opcode_is_recalled_as_it_is_decoded, 0, COUNT(machines));
    tcase_add_loop_test(tests, random_bytes_are_recalled_as_they_are_decoded, 0, COUNT(machines));
    tcase_add_test(tests, one_entry_serves_every_displacement);
    tcase_add_test(tests, there_is_none_without_need_or_memory);
    return run_tests(tests);
}
