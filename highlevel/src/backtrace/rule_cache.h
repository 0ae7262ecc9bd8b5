/* The unwind rules of return addresses, shared by all threads and handlers with no lock.
 *
 * A rule takes two words, and each carries the whole tag. So a reader that meets a half-written
 * slot sees a miss, or else two halves of the same rule. */
#ifndef DWKI_BACKTRACE_RULE_CACHE_H
#define DWKI_BACKTRACE_RULE_CACHE_H

#include <dwki/fail.h>

#include <stdatomic.h>

enum {
    DWKI_RULE_FROM_FRAME_POINTER = 1, /* the CFA's base; otherwise it is the stack pointer */
    DWKI_RULE_OUTERMOST = 2,
    DWKI_RULE_SIGNED = 4, /* the return address is */
};

/* What nearly every row comes to when only the return address is wanted. */
typedef struct dwki_quick_rule {
    uint32_t flags;
    uint32_t cfa_offset;
    uint32_t return_slot; /* in words below the CFA; 0 if it is still in the link register */
    uint32_t frame_slot;  /* the same for the frame pointer; 0 if it is unchanged */
} dwki_quick_rule;

enum {
    DWKI_RULE_INDEX_BITS = 12,
    DWKI_RULE_BUCKETS = 1 << DWKI_RULE_INDEX_BITS,
    DWKI_RULE_WAYS = 2,
    DWKI_RULE_ADDRESS_BITS = 48,
    DWKI_RULE_TAG_SHIFT = 64 - DWKI_RULE_ADDRESS_BITS + DWKI_RULE_INDEX_BITS,
    DWKI_RULE_OFFSET_BITS = 24,
    DWKI_RULE_SLOT_BITS = 14,
};

typedef struct dwki_rule_slot {
    _Atomic uint64_t cfa;
    _Atomic uint64_t saves;
} dwki_rule_slot;

/* Starts zeroed. */
typedef struct dwki_rule_cache {
    dwki_rule_slot buckets[DWKI_RULE_BUCKETS][DWKI_RULE_WAYS];
    atomic_uint evictions; /* so that a bucket's slots take turns */
} dwki_rule_cache;

/* Complemented, so that an empty slot stands for an address that is never code. */
static inline uint64_t dwki_rule_tag(uint64_t address)
{
    return (address >> DWKI_RULE_INDEX_BITS) ^ (UINT64_MAX >> DWKI_RULE_TAG_SHIFT);
}

static inline size_t dwki_rule_bucket(uint64_t address)
{
    return (address ^ address >> DWKI_RULE_INDEX_BITS) % DWKI_RULE_BUCKETS;
}

static inline uint32_t dwki_rule_field(uint64_t word, unsigned shift, unsigned bits)
{
    return (uint32_t)(word >> shift) & ((1U << bits) - 1);
}

DWKI_ALWAYS_INLINE bool dwki_rule_slot_read(dwki_rule_slot *slot, uint64_t tag,
                                            dwki_quick_rule *rule)
{
    uint64_t cfa = atomic_load_explicit(&slot->cfa, memory_order_relaxed);
    uint64_t saves = atomic_load_explicit(&slot->saves, memory_order_relaxed);
    rule->flags =
        dwki_rule_field(cfa, DWKI_RULE_OFFSET_BITS, DWKI_RULE_TAG_SHIFT - DWKI_RULE_OFFSET_BITS);
    rule->cfa_offset = dwki_rule_field(cfa, 0, DWKI_RULE_OFFSET_BITS);
    rule->return_slot = dwki_rule_field(saves, 0, DWKI_RULE_SLOT_BITS);
    rule->frame_slot = dwki_rule_field(saves, DWKI_RULE_SLOT_BITS, DWKI_RULE_SLOT_BITS);
    return cfa >> DWKI_RULE_TAG_SHIFT == tag && saves >> DWKI_RULE_TAG_SHIFT == tag;
}

DWKI_ALWAYS_INLINE bool dwki_rule_find(dwki_rule_cache *cache, uint64_t address,
                                       dwki_quick_rule *rule)
{
    dwki_rule_slot *bucket = cache->buckets[dwki_rule_bucket(address)];
    uint64_t tag = dwki_rule_tag(address);
    return DWKI_LIKELY(dwki_rule_slot_read(&bucket[0], tag, rule)) ||
           dwki_rule_slot_read(&bucket[1], tag, rule);
}

/* Returns the slot used, or NULL if the rule does not fit one. */
dwki_rule_slot *dwki_rule_store(dwki_rule_cache *cache, uint64_t address, dwki_quick_rule rule);

void dwki_rule_slot_clear(dwki_rule_slot *slot);

/* Forgets the rules of some code. */
void dwki_rules_forget(dwki_rule_cache *cache, dwk_range code);

#endif
