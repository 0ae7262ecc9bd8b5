#include "backtrace/rule_cache.h"

dwki_rule_slot *dwki_rule_store(dwki_rule_cache *cache, uint64_t address, dwki_quick_rule rule)
{
    if (address >> DWKI_RULE_ADDRESS_BITS || rule.cfa_offset >> DWKI_RULE_OFFSET_BITS ||
        (rule.return_slot | rule.frame_slot) >> DWKI_RULE_SLOT_BITS)
        return NULL;

    dwki_rule_slot *bucket = cache->buckets[dwki_rule_bucket(address)];
    size_t way = bucket[0].cfa == 0   ? 0
                 : bucket[1].cfa == 0 ? 1
                                      : cache->evictions++ % DWKI_RULE_WAYS;

    uint64_t tag = dwki_rule_tag(address) << DWKI_RULE_TAG_SHIFT;
    bucket[way].cfa = tag | rule.flags << DWKI_RULE_OFFSET_BITS | rule.cfa_offset;
    bucket[way].saves = tag | rule.frame_slot << DWKI_RULE_SLOT_BITS | rule.return_slot;
    return &bucket[way];
}

void dwki_rule_slot_clear(dwki_rule_slot *slot)
{
    slot->cfa = 0;
    slot->saves = 0;
}

void dwki_rules_forget(dwki_rule_cache *cache, dwk_range code)
{
    uint64_t highest_tag = dwki_rule_tag(code.begin);
    uint64_t lowest_tag = dwki_rule_tag(code.end - 1);
    bool small = code.end - code.begin < DWKI_RULE_BUCKETS;
    size_t count = small ? code.end - code.begin : DWKI_RULE_BUCKETS;
    for (size_t i = 0; i < count; i++) {
        dwki_rule_slot *bucket = cache->buckets[small ? dwki_rule_bucket(code.begin + i) : i];
        for (size_t way = 0; way < DWKI_RULE_WAYS; way++) {
            uint64_t first = bucket[way].cfa >> DWKI_RULE_TAG_SHIFT;
            uint64_t second = bucket[way].saves >> DWKI_RULE_TAG_SHIFT;
            if ((first >= lowest_tag && first <= highest_tag) ||
                (second >= lowest_tag && second <= highest_tag))
                dwki_rule_slot_clear(&bucket[way]);
        }
    }
}
