/* Walks a stack for its addresses alone.
 *
 * Nearly every frame is left by its stack pointer or frame pointer, so a quick walk follows only
 * those. At any other frame, dwk_unwind_step catches up with all the registers and takes one step
 * more. The answer is therefore always the one that stepping gives. */
#include "query/unwind/unwinder.h"

#include <dwarf/lowlevel/reader.h>

#include <string.h>

enum {
    RULE_INDEX_BITS = 14,
    CACHE_LINE = 64,
    PREFETCH_DISTANCE = 1024,
};

/* A rule's flags. With none, the frame needs a full step. */
enum {
    IS_QUICK = 1,
    FROM_FRAME_POINTER = 2, /* otherwise the CFA is from the stack pointer */
    SAVES_FRAME_POINTER = 4,
    IS_OUTERMOST = 8,
    RA_STATE_SHIFT = 4, /* the row's `ra_state` is above the flags */
};

/* What a row says of the CFA, the return address and the frame pointer. */
typedef struct dwki_sample_rule {
    uint64_t address;
    int32_t cfa_offset;
    int16_t return_slot;       /* from the CFA */
    int8_t frame_pointer_slot; /* from the return slot */
    uint8_t flags;
} dwki_sample_rule;

typedef struct sample_walk {
    dwk_unwinder *unwinder;
    uint64_t stack_address;
    dwk_bytes stack;
    size_t native_words_end; /* a word that starts before this in the copy can be loaded as it is */
    dwk_memory elsewhere;
    uint64_t *addresses;
    size_t capacity;
    size_t count;
} sample_walk;

/* All that the quick walk knows of a frame. */
typedef struct slim_frame {
    uint64_t pc;
    uint64_t address;
    uint64_t stack_pointer;
    uint64_t frame_pointer;
    bool has_frame_pointer;
    uint32_t depth;
    uint64_t landmark[2];
} slim_frame;

static bool read_sample(void *user, uint64_t address, void *buffer, size_t size)
{
    const sample_walk *walk = user;
    uint64_t offset = address - walk->stack_address;
    if (offset >= walk->stack.size || size > walk->stack.size - offset)
        return walk->elsewhere.read(walk->elsewhere.user, address, buffer, size);
    memcpy(buffer, walk->stack.data + offset, size);
    return true;
}

static void add_address(sample_walk *walk, uint64_t address)
{
    if (walk->count < walk->capacity)
        walk->addresses[walk->count] = address;
    walk->count++;
}

static bool is_saved_near(const dwk_cfi_rule *rule, int64_t place, int64_t distance)
{
    return rule->kind == DWK_RULE_OFFSET && rule->offset >= place - distance &&
           rule->offset <= place + distance;
}

/* Leaves the rule as it is unless the row can be put so briefly. */
static void abridge(const dwk_abi *abi, const dwki_found_rules *found, dwki_sample_rule *rule)
{
    const dwk_cfi_row *row = &found->rules.row;
    const dwk_cfi_rule *returns = dwk_cfi_row_rule(row, abi->return_column);
    const dwk_cfi_rule *saves = dwk_cfi_row_rule(row, abi->frame_pointer);
    if (!returns || found->rules.return_column != abi->return_column || found->rules.signal_frame ||
        found->at_calls_only || row->cfa.kind != DWK_CFA_IS_REGISTER ||
        row->cfa.offset < INT32_MIN || row->cfa.offset > INT32_MAX ||
        (row->cfa.reg != abi->stack_pointer && row->cfa.reg != abi->frame_pointer))
        return;
    unsigned flags = IS_QUICK | (row->cfa.reg == abi->stack_pointer ? 0 : FROM_FRAME_POINTER);
    if (returns->kind == DWK_RULE_UNDEFINED &&
        (found->role == DWKI_ROLE_NONE || found->role == DWKI_ROLE_ENTRY)) {
        flags |= IS_OUTERMOST;
    } else if (found->role == DWKI_ROLE_NONE && is_saved_near(returns, 0, INT16_MAX) &&
               (!saves || is_saved_near(saves, returns->offset, INT8_MAX)) &&
               !dwk_cfi_row_rule(row, abi->stack_pointer)) {
        rule->return_slot = (int16_t)returns->offset;
        rule->frame_pointer_slot = (int8_t)(saves ? saves->offset - returns->offset : 0);
        flags |= (saves ? SAVES_FRAME_POINTER : 0) | row->ra_state << RA_STATE_SHIFT;
    } else {
        return;
    }
    rule->cfa_offset = (int32_t)row->cfa.offset;
    rule->flags = (uint8_t)flags;
}

static DWKI_NOINLINE void make_rule(dwk_unwinder *unwinder, uint64_t pc, uint64_t address,
                                    dwki_sample_rule *rule)
{
    dwk_unwind_frame frame = {.pc = pc, .flags = address == pc ? 0 : DWK_UNWIND_AFTER_CALL};
    dwki_found_rules found;
    *rule = (dwki_sample_rule){.address = address};
    if (dwki_find_rules(unwinder, &frame, &found, NULL) == DWK_OK)
        abridge(unwinder->machine.abi, &found, rule);
}

DWKI_ALWAYS_INLINE dwki_sample_rule rule_of(dwk_unwinder *unwinder, const slim_frame *frame)
{
    uint64_t address = frame->address;
    dwki_sample_rule *rule =
        &unwinder->sample_rules[(address ^ address >> RULE_INDEX_BITS) % (1 << RULE_INDEX_BITS)];
    if (DWKI_UNLIKELY(rule->address != address))
        make_rule(unwinder, frame->pc, address, rule);
    return *rule;
}

static DWKI_NOINLINE bool read_any_word(sample_walk *walk, uint64_t address, uint64_t *word)
{
    const dwki_unwind_machine *machine = &walk->unwinder->machine;
    uint8_t bytes[sizeof *word];
    unsigned size = machine->abi->address_size;
    if (!read_sample(walk, address, bytes, size))
        return false;
    dwk_reader reader = dwk_reader_begin((dwk_bytes){bytes, size}, machine->target.big_endian);
    *word = dwk_read_unsigned(&reader, size);
    return true;
}

/* Also starts to load the stack further up, as a sample is seldom in the processor's cache. */
DWKI_ALWAYS_INLINE bool read_word(sample_walk *walk, uint64_t address, uint64_t *word)
{
    uint64_t offset = address - walk->stack_address, value = 0;
    if (DWKI_LIKELY(offset < walk->native_words_end)) {
        const uint8_t *bytes = walk->stack.data + offset;
        dwki_prefetch(bytes, PREFETCH_DISTANCE);
        dwki_prefetch(bytes, PREFETCH_DISTANCE + CACHE_LINE);
        memcpy(word, bytes, sizeof *word);
        return true;
    }
    bool is_read = read_any_word(walk, address, &value);
    *word = value;
    return is_read;
}

/* Why a quick walk stopped at a frame. */
typedef enum walk_stop {
    AT_OUTERMOST,
    AT_DEAD_END, /* its rule is quick, and leads to no caller */
    AT_OTHER_RULE,
} walk_stop;

/* Each test here is one that dwk_unwind_step makes. */
DWKI_ALWAYS_INLINE walk_stop follow_rules(sample_walk *walk, slim_frame *frame)
{
    dwk_unwinder *unwinder = walk->unwinder;
    const dwki_unwind_machine *machine = &unwinder->machine;
    int64_t cfa_above = machine->abi->initial_cfa_offset + machine->abi->return_address_offset;
    uint64_t mask = dwki_address_mask(machine->target.address_size);
    for (;;) {
        dwki_sample_rule rule = rule_of(unwinder, frame);
        if (!(rule.flags & IS_QUICK))
            return AT_OTHER_RULE;
        bool from_frame_pointer = rule.flags & FROM_FRAME_POINTER;
        uint64_t base = from_frame_pointer ? frame->frame_pointer : frame->stack_pointer;
        uint64_t cfa = (base + (uint64_t)rule.cfa_offset) & mask;
        if ((from_frame_pointer && !frame->has_frame_pointer) ||
            frame->depth >= unwinder->options.max_depth ||
            (cfa == frame->landmark[1] && frame->pc == frame->landmark[0] && frame->depth > 0))
            return AT_DEAD_END;
        if (rule.flags & IS_OUTERMOST)
            return AT_OUTERMOST;

        uint64_t slot = cfa + (uint64_t)rule.return_slot;
        uint64_t pc;
        if (!read_word(walk, slot & mask, &pc))
            return AT_DEAD_END;
        pc &= mask;
        if (machine->arch->clean_return_address)
            pc = machine->arch->clean_return_address(pc, (uint32_t)rule.flags >> RA_STATE_SHIFT,
                                                     machine->signature_mask);
        if (pc == 0)
            return AT_DEAD_END;
        if (rule.flags & SAVES_FRAME_POINTER)
            frame->has_frame_pointer = read_word(
                walk, (slot + (uint64_t)rule.frame_pointer_slot) & mask, &frame->frame_pointer);
        if ((frame->depth & (frame->depth - 1)) == 0) {
            frame->landmark[0] = frame->pc;
            frame->landmark[1] = cfa;
        }
        frame->depth++;
        frame->pc = pc;
        frame->address = pc - 1;
        frame->stack_pointer = cfa - (uint64_t)cfa_above;
        add_address(walk, frame->address);
    }
}

/* Walks on from `start` for as long as rules are quick, and gives the frame that it stops at. */
static walk_stop walk_quickly(sample_walk *walk, const dwk_unwind_frame *start, slim_frame *last)
{
    const dwki_unwind_machine *machine = &walk->unwinder->machine;
    const dwk_abi *abi = machine->abi;
    slim_frame frame = {.pc = start->pc,
                        .address = dwk_unwind_frame_address(start),
                        .depth = start->depth,
                        .landmark = {start->landmark_[0], start->landmark_[1]}};
    uint64_t stack_pointer = 0, frame_pointer = 0;
    bool is_plain = !machine->arch->can_return_to && !machine->arch->exception_rules &&
                    !machine->arch->join_registers && abi->frame_pointer < DWKI_VLENB_SLOT &&
                    machine->callee_saved[abi->frame_pointer];
    walk_stop stop = AT_OTHER_RULE;
    if (is_plain && dwk_registers_get(&start->registers, abi->stack_pointer, &stack_pointer)) {
        frame.has_frame_pointer =
            dwk_registers_get(&start->registers, abi->frame_pointer, &frame_pointer);
        frame.stack_pointer = stack_pointer;
        frame.frame_pointer = frame_pointer;
        stop = follow_rules(walk, &frame);
    }
    *last = frame;
    return stop;
}

/* A frame with a quick rule needs no other register, so a step from it says what ends the walk. */
static dwk_status explain_dead_end(dwk_unwinder *unwinder, const slim_frame *last, dwk_error *error)
{
    const dwk_abi *abi = unwinder->machine.abi;
    dwk_unwind_frame frame = {.pc = last->pc,
                              .flags = DWK_UNWIND_AFTER_CALL,
                              .depth = last->depth,
                              .landmark_ = {last->landmark[0], last->landmark[1]}};
    dwk_registers_set(&frame.registers, abi->stack_pointer, last->stack_pointer);
    if (last->has_frame_pointer)
        dwk_registers_set(&frame.registers, abi->frame_pointer, last->frame_pointer);
    return dwk_unwind_step(unwinder, &frame, &frame, error);
}

/* Never DWK_OK: a whole stack ends with DWK_END. */
static dwk_status walk_stack(sample_walk *walk, const dwk_unwind_frame *innermost, dwk_error *error)
{
    dwk_unwind_frame stepped;
    add_address(walk, dwk_unwind_frame_address(innermost));
    for (const dwk_unwind_frame *start = innermost;; start = &stepped) {
        slim_frame last;
        walk_stop stop = walk_quickly(walk, start, &last);
        if (stop == AT_OUTERMOST)
            return DWK_END;
        if (stop == AT_DEAD_END && last.depth > start->depth)
            DWKI_TRY(explain_dead_end(walk->unwinder, &last, error));
        if (start == innermost)
            stepped = *innermost;
        while (stepped.depth <= last.depth)
            DWKI_TRY(dwk_unwind_step(walk->unwinder, &stepped, &stepped, error));
        add_address(walk, dwk_unwind_frame_address(&stepped));
    }
}

/* Whether a saved register is as this host's uint64_t. */
static bool has_native_words(const dwki_unwind_machine *machine)
{
    const uint16_t one = 1;
    bool host_is_big_endian = *(const uint8_t *)&one == 0;
    return machine->abi->address_size == sizeof(uint64_t) &&
           machine->target.big_endian == host_is_big_endian;
}

dwk_status dwk_unwind_sample(dwk_unwinder *unwinder, const dwk_unwind_frame *innermost,
                             uint64_t stack_address, dwk_bytes stack, uint64_t *addresses,
                             size_t capacity, size_t *count, dwk_error *error)
{
    *count = 0;
    if (!unwinder->sample_rules)
        unwinder->sample_rules =
            dwki_allocate(&unwinder->heap, 1 << RULE_INDEX_BITS, sizeof(dwki_sample_rule), error);
    if (!unwinder->sample_rules)
        return DWK_E_NO_MEMORY;
    sample_walk walk = {.unwinder = unwinder,
                        .stack_address = stack_address,
                        .stack = stack,
                        .elsewhere = unwinder->memory,
                        .addresses = addresses,
                        .capacity = capacity};
    if (has_native_words(&unwinder->machine) && stack.size >= sizeof(uint64_t))
        walk.native_words_end = stack.size - sizeof(uint64_t) + 1;
    for (size_t i = 0; i < PREFETCH_DISTANCE && i < stack.size; i += CACHE_LINE)
        dwki_prefetch(stack.data, (int64_t)i);
    unwinder->memory = (dwk_memory){read_sample, &walk};
    dwk_status status = walk_stack(&walk, innermost, error);
    unwinder->memory = walk.elsewhere;
    *count = walk.count;
    return status == DWK_END ? DWK_OK : status;
}
