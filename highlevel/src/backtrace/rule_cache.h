/* The unwind rules of a trace's entries, shared by all threads and handlers with no lock. A rule
 * and its tag are one word, so a reader sees the whole of it or none.
 *
 * Each frame's look-up waits for the one before, so what counts is the time from an entry to the
 * place of the next: the index is the entry's low bits, and that place is the rule's low bits. */
#ifndef DWKI_BACKTRACE_RULE_CACHE_H
#define DWKI_BACKTRACE_RULE_CACHE_H

#include "backtrace/machine.h"
#include "query/unwind/unwind_step.h"

#include <dwki/fail.h>

#include <stdatomic.h>

/* Keeps the compiler from sharing or merging what is computed from `value`, where that would
 * lengthen this chain. */
#define DWKI_OPAQUE(value) __asm__ volatile("" : "+r"(value))

/* What nearly every row comes to when only the return address is wanted. Distances are in words.
 * All zeros stand for the outermost frame. */
typedef struct dwki_quick_rule {
    uint64_t return_slot;    /* from the base, plus DWKI_RULE_SLOT_BIAS */
    uint64_t cfa_above;      /* from that slot; 0 if the return address is in the link register */
    uint64_t frame_below;    /* from that slot to the frame pointer's; 0 if that is unchanged */
    bool from_frame_pointer; /* otherwise the base is the stack pointer */
} dwki_quick_rule;

enum {
    DWKI_RULE_SLOT_BIAS = 16, /* RISC-V saves its return address below the frame pointer */
    DWKI_RULE_INDEX_BITS = 13,
    DWKI_RULE_BUCKETS = 1 << DWKI_RULE_INDEX_BITS,
    DWKI_RULE_WAYS = 2,
    DWKI_RULE_ADDRESS_BITS = 48,

    /* A word's fields, from the lowest. */
    DWKI_RULE_ABOVE_SHIFT = DWKI_RETURN_SLOT_BITS,
    DWKI_RULE_BELOW_SHIFT = 25,
    DWKI_RULE_BASE_SHIFT = 28,
    DWKI_RULE_TAG_SHIFT = 64 - (DWKI_RULE_ADDRESS_BITS - DWKI_RULE_INDEX_BITS),
};

typedef _Atomic uint64_t dwki_rule_slot;

/* Starts zeroed: an empty slot has the tag of the first pages, where no code is. */
typedef struct dwki_rule_cache {
    dwki_rule_slot ways[DWKI_RULE_WAYS][DWKI_RULE_BUCKETS];
    atomic_uint evictions; /* so that a bucket's slots take turns */
} dwki_rule_cache;

static inline uint64_t dwki_rule_tag(uint64_t entry)
{
    return entry >> DWKI_RULE_INDEX_BITS;
}

/* Where instructions are aligned, the low bits alone would leave buckets unused. */
static inline size_t dwki_rule_bucket(uint64_t entry)
{
    return (DWKI_INSTRUCTIONS_ARE_ALIGNED ? entry ^ dwki_rule_tag(entry) : entry) %
           DWKI_RULE_BUCKETS;
}

static inline uint64_t dwki_rule_field(uint64_t word, unsigned shift, unsigned next_shift)
{
    return (uint32_t)word >> shift & ((1U << (next_shift - shift)) - 1);
}

static inline dwki_quick_rule dwki_rule_unpack(uint64_t word)
{
    return (dwki_quick_rule){
        .return_slot = dwki_rule_field(word, 0, DWKI_RULE_ABOVE_SHIFT),
        .cfa_above = dwki_rule_field(word, DWKI_RULE_ABOVE_SHIFT, DWKI_RULE_BELOW_SHIFT),
        .frame_below = dwki_rule_field(word, DWKI_RULE_BELOW_SHIFT, DWKI_RULE_BASE_SHIFT),
        .from_frame_pointer = word >> DWKI_RULE_BASE_SHIFT & 1};
}

/* The packed rule of an entry, or 0. */
DWKI_ALWAYS_INLINE uint64_t dwki_rule_find(dwki_rule_cache *cache, uint64_t entry)
{
    size_t bucket = dwki_rule_bucket(entry);
    uint64_t word = atomic_load_explicit(&cache->ways[0][bucket], memory_order_relaxed);
    if (DWKI_LIKELY(word >> DWKI_RULE_TAG_SHIFT == dwki_rule_tag(entry)))
        return word;
    DWKI_OPAQUE(bucket);
    word = atomic_load_explicit(&cache->ways[1][bucket], memory_order_relaxed);
    return word >> DWKI_RULE_TAG_SHIFT == dwki_rule_tag(entry) ? word : 0;
}

/* A plugin's rules are kept under its entries XOR this salt, made from a hash of the plugin.
 * Another plugin at the same address has another salt, and so never finds them. */
static inline uint64_t dwki_rule_salt(uint64_t plugin_hash)
{
    return plugin_hash >> (64 - DWKI_RULE_ADDRESS_BITS);
}

/* False if the row needs more than a quick rule can say. */
bool dwki_rule_make(const dwki_unwind_rules *rules, dwki_quick_rule *quick);

/* Returns the slot used, or NULL if the rule does not fit one. */
dwki_rule_slot *dwki_rule_store(dwki_rule_cache *cache, uint64_t entry, dwki_quick_rule rule);

/* Forgets the rules of some code, whose entries are its addresses plus 1. */
void dwki_rules_forget(dwki_rule_cache *cache, dwk_range code);

#endif
