/* Exercises dwk_unwind_sample, which must give the frames and the status that stepping gives. */
#include "exercise.h"

#include <dwarf/highlevel/unwind.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_DEPTH = 12,
    STACK_ADDRESS = 0x7000,
    STACK_SIZE = 1024,
};

typedef struct made_up_stack {
    const dwk_target *target;
    const uint64_t *pcs;
    size_t pc_count;
} made_up_stack;

/* Most words are return addresses, and the others point further up, as frame pointers do. */
static uint64_t word_at(const made_up_stack *stack, uint64_t address)
{
    uint64_t mixed = (address * 0x9e3779b1) >> 16;
    return mixed % 4 == 0 ? address + 48 : stack->pcs[mixed / 4 % stack->pc_count] + 1;
}

static bool read_stack(void *user, uint64_t address, void *buffer, size_t size)
{
    const made_up_stack *stack = user;
    if (address < STACK_ADDRESS || address - STACK_ADDRESS >= STACK_SIZE)
        return false;
    unsigned width = stack->target->address_size == 4 ? 4 : 8;
    for (size_t i = 0; i < size; i++) {
        uint64_t place = (address + i) % width;
        uint64_t shift = 8 * (stack->target->big_endian ? width - 1 - place : place);
        ((uint8_t *)buffer)[i] = (uint8_t)(word_at(stack, address + i - place) >> shift);
    }
    return true;
}

static void compare_walks(dwk_unwinder *unwinder, uint64_t pc, dwk_bytes copy, outcome *seen)
{
    dwk_unwind_frame frame = {.pc = pc};
    for (uint32_t number = 0; number < 48; number++)
        dwk_registers_set(&frame.registers, number, STACK_ADDRESS + number * 8);
    dwk_error error = {0};
    uint64_t addresses[MAX_DEPTH];
    size_t count, depth = 0;
    dwk_status sampled = dwk_unwind_sample(unwinder, &frame, STACK_ADDRESS, copy, addresses,
                                           MAX_DEPTH, &count, &error);
    see_status(seen, sampled, &error);
    bool agrees = true;
    dwk_status stepped;
    do {
        if (depth < count && depth < MAX_DEPTH)
            agrees &= addresses[depth] == dwk_unwind_frame_address(&frame);
        depth++;
        stepped = dwk_unwind_step(unwinder, &frame, &frame, &error);
    } while (see_status(seen, stepped, &error));
    agrees &= depth == count && sampled == (stepped == DWK_END ? DWK_OK : stepped);
    if (!agrees && !seen->out_of_memory) {
        fprintf(stderr, "a sample has %zu frames and status %d, and stepping %zu and %d\n", count,
                (int)sampled, depth, (int)stepped);
        abort();
    }
}

void exercise_samples(const dwk_context *context, const uint64_t *pcs, size_t count, outcome *seen)
{
    made_up_stack stack = {dwk_context_target(context), pcs, count};
    dwk_error error = {0};
    dwk_module module = {.context = context, .range = {0, UINT64_MAX}};
    dwk_unwinder_options options = {sizeof options, .cached_rows = 2, .max_depth = MAX_DEPTH};
    dwk_unwinder *unwinder;
    if (count == 0 ||
        !see_status(seen,
                    dwk_unwinder_open(stack.target, &module, 1, (dwk_memory){read_stack, &stack},
                                      &options, &unwinder, &error),
                    &error))
        return;
    /* It ends within a word, and before the stack does. */
    uint8_t copy[STACK_SIZE / 4 + 3];
    read_stack(&stack, STACK_ADDRESS, copy, sizeof copy);
    for (size_t i = 0; i < count; i++)
        compare_walks(unwinder, pcs[i], (dwk_bytes){copy, sizeof copy}, seen);
    dwk_unwinder_close(unwinder);
}
