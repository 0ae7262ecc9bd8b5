/* Guesses from ARM and Thumb code. They matter, as the C library says that most of its functions
 * cannot be unwound, `abort` among them. Instructions are little-endian whatever the data is. */
#include "query/unwind/arch/arm.h"

enum {
    PROLOGUE_LENGTH = 48, /* in instructions, with those that were scheduled among its own */
    ARGUMENT_REGISTERS = 0xf,
};

/* What one instruction does, as far as a guess cares. */
typedef struct arm_effect {
    uint32_t size;
    uint32_t pushed;  /* a bit for each core register */
    uint32_t lowered; /* bytes taken from sp, the pushed ones included */
    bool is_call;
    bool ends_prologue;
} arm_effect;

static bool read_half(dwk_memory code, uint64_t address, uint32_t *half)
{
    uint8_t bytes[2];
    if (!code.read(code.user, address, bytes, sizeof bytes))
        return false;
    *half = (uint32_t)bytes[1] << 8 | bytes[0];
    return true;
}

static arm_effect pushing(uint32_t size, uint32_t registers)
{
    arm_effect effect = {.size = size, .pushed = registers};
    for (; registers != 0; registers &= registers - 1)
        effect.lowered += 4;
    return effect;
}

static uint32_t rotated(uint32_t value, uint32_t right)
{
    return right == 0 ? value : value >> right | value << (32 - right);
}

static arm_effect narrow_thumb_effect(uint32_t half)
{
    if ((half & 0xfe00) == 0xb400) /* push */
        return pushing(2, (half & 0xff) | (half & 0x100) << 6);
    return (arm_effect){.size = 2,
                        .lowered = (half & 0xff80) == 0xb080 ? 4 * (half & 0x7f) : 0, /* sub sp */
                        .is_call = (half & 0xff87) == 0x4780,                         /* blx */
                        .ends_prologue =
                            (half & 0xf800) == 0xe000 || (half & 0xfe00) == 0xbc00}; /* b, pop */
}

/* The two states share these encodings, with Thumb's first half as the upper one. */
static arm_effect shared_effect(uint32_t word)
{
    if ((word & 0xffffa000) == 0xe92d0000) /* push */
        return pushing(4, word & 0xffff);
    return (arm_effect){.size = 4,
                        .lowered =
                            (word & 0xffbf0e00) == 0xed2d0a00 ? 4 * (word & 0xff) : 0, /* vpush */
                        .ends_prologue = (word & 0xffff0000) == 0xe8bd0000};           /* pop */
}

static arm_effect wide_thumb_effect(uint32_t word)
{
    if ((word & 0xffff0fff) == 0xf84d0d04) /* str rN, [sp, #-4]! */
        return pushing(4, 1U << (word >> 12 & 15));
    arm_effect effect = shared_effect(word);
    uint32_t immediate = (word >> 15 & 0x800) | (word >> 4 & 0x700) | (word & 0xff);
    if ((word & 0xfbff8f00) == 0xf2ad0d00) /* subw sp */
        effect.lowered = immediate;
    if ((word & 0xfbff8f00) == 0xf1ad0d00) /* sub.w sp */
        effect.lowered =
            immediate < 0x100 ? immediate : rotated(0x80 | (immediate & 0x7f), immediate >> 7);
    effect.is_call = (word & 0xf800c000) == 0xf000c000; /* bl, blx */
    return effect;
}

static arm_effect arm_state_effect(uint32_t word)
{
    if ((word & 0xffff0fff) == 0xe52d0004) /* str rN, [sp, #-4]! */
        return pushing(4, 1U << (word >> 12 & 15));
    arm_effect effect = shared_effect(word);
    if ((word & 0xfffff000) == 0xe24dd000) /* sub sp */
        effect.lowered = rotated(word & 0xff, 2 * (word >> 8 & 15));
    effect.is_call = (word & 0x0f000000) == 0x0b000000 || (word & 0xfe000000) == 0xfa000000 ||
                     (word & 0x0ffffff0) == 0x012fff30;        /* bl, and both forms of blx */
    effect.ends_prologue |= (word & 0xff000000) == 0xea000000; /* b */
    return effect;
}

/* An odd address is Thumb's. The size is 0 if the code cannot be read. */
static arm_effect effect_at(dwk_memory code, uint64_t address)
{
    bool is_thumb = address & 1;
    uint32_t first, second;
    if (!read_half(code, address - is_thumb, &first))
        return (arm_effect){0};
    if (is_thumb && first < 0xe800)
        return narrow_thumb_effect(first);
    if (!read_half(code, address - is_thumb + 2, &second))
        return (arm_effect){0};
    return is_thumb ? wide_thumb_effect(first << 16 | second)
                    : arm_state_effect(second << 16 | first);
}

static bool is_call_of_size(dwk_memory code, uint64_t address, uint32_t size)
{
    arm_effect effect = effect_at(code, address - size);
    return effect.is_call && effect.size == size;
}

bool dwki_arm_can_return_to(dwk_memory code, uint64_t pc)
{
    return dwki_arm_is_exception_return(pc | 1) || is_call_of_size(code, pc | 1, 4) ||
           is_call_of_size(code, pc | 1, 2) || (pc % 4 == 0 && is_call_of_size(code, pc, 4));
}

/* A variadic function pushes its last arguments first. */
static uint32_t arguments_before(dwk_memory code, uint64_t push)
{
    arm_effect effect = effect_at(code, push - (push & 1 ? 2 : 4));
    bool ends_with_r3 = (effect.pushed & ~(uint32_t)ARGUMENT_REGISTERS) == 0 && effect.pushed & 8;
    return ends_with_r3 ? effect.lowered : 0;
}

static uint64_t lowered_until(dwk_memory code, uint64_t address, uint64_t pc)
{
    uint64_t lowered = 0;
    for (int i = 0; i < PROLOGUE_LENGTH && address < pc; i++) {
        arm_effect effect = effect_at(code, address);
        if (effect.size == 0 || effect.is_call || effect.ends_prologue)
            break;
        lowered += effect.lowered;
        address += effect.size;
    }
    return lowered;
}

/* A prologue starts by pushing lr. `before->end` is odd if it was found in Thumb state. */
bool dwki_arm_find_prologue(dwk_memory code, dwk_range *before, uint64_t pc, dwk_cfi_rule *storage,
                            dwki_unwind_rules *rules)
{
    while (before->end > before->begin) {
        uint64_t address = --before->end;
        if (address % 4 == 2)
            continue;
        arm_effect push = effect_at(code, address);
        if (push.size == 0)
            return false;
        if (!(push.pushed >> DWKI_ARM_LR & 1))
            continue;
        int64_t above = address >= before->begin + 2 ? arguments_before(code, address) : 0;
        *rules = dwki_rules_with_cfa(DWKI_ARM_SP, above + (int64_t)lowered_until(code, address, pc),
                                     DWKI_ARM_LR, storage);
        for (uint32_t reg = DWKI_ARM_LR; reg >= 4; reg--)
            if (push.pushed >> reg & 1)
                dwki_rules_add_slot(rules, storage, reg, -(above += 4));
        rules->guessed = true;
        return true;
    }
    return false;
}
