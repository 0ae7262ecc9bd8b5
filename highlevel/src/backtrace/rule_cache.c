#include "backtrace/rule_cache.h"

dwki_rule_slot *dwki_rule_store(dwki_rule_cache *cache, uint64_t entry, dwki_quick_rule rule)
{
    uint64_t word = dwki_rule_tag(entry) << DWKI_RULE_TAG_SHIFT |
                    (uint64_t)rule.from_frame_pointer << DWKI_RULE_BASE_SHIFT |
                    rule.frame_below << DWKI_RULE_BELOW_SHIFT |
                    rule.cfa_above << DWKI_RULE_ABOVE_SHIFT | rule.return_slot;
    dwki_quick_rule kept = dwki_rule_unpack(word);
    if (entry >> DWKI_RULE_ADDRESS_BITS || kept.return_slot != rule.return_slot ||
        kept.cfa_above != rule.cfa_above || kept.frame_below != rule.frame_below)
        return NULL;

    size_t bucket = dwki_rule_bucket(entry);
    size_t way = 0;
    while (way < DWKI_RULE_WAYS && cache->ways[way][bucket] != 0)
        way++;
    if (way == DWKI_RULE_WAYS)
        way = cache->evictions++ % DWKI_RULE_WAYS;
    cache->ways[way][bucket] = word;
    return &cache->ways[way][bucket];
}

void dwki_rules_forget(dwki_rule_cache *cache, dwk_range code)
{
    uint64_t first = code.begin + 1;
    bool small = code.end - code.begin < DWKI_RULE_BUCKETS;
    size_t count = small ? code.end - code.begin : DWKI_RULE_BUCKETS;
    for (size_t way = 0; way < DWKI_RULE_WAYS; way++) {
        for (size_t i = 0; i < count; i++) {
            dwki_rule_slot *slot = &cache->ways[way][small ? dwki_rule_bucket(first + i) : i];
            uint64_t tag = *slot >> DWKI_RULE_TAG_SHIFT;
            if (tag >= dwki_rule_tag(first) && tag <= dwki_rule_tag(code.end))
                *slot = 0;
        }
    }
}
