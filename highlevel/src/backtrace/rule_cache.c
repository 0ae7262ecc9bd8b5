#include "backtrace/rule_cache.h"

enum {
    WORD = sizeof(uintptr_t)
};

/* A register's slot from the CFA, or 0 if it is unchanged. False for any other rule. */
static bool slot_of(const dwk_cfi_rule *rule, uint64_t *offset)
{
    bool saved = rule && rule->kind == DWK_RULE_OFFSET;
    *offset = saved ? (uint64_t)rule->offset : 0;
    return saved ? rule->offset < 0 && rule->offset % WORD == 0
                 : !rule || rule->kind == DWK_RULE_SAME_VALUE;
}

/* A distance that comes out negative is too large for a slot, which then refuses it. */
bool dwki_rule_make(const dwki_unwind_rules *rules, dwki_quick_rule *quick)
{
    const dwk_cfi_row *row = &rules->row;
    const dwk_cfi_rule *return_rule = dwk_cfi_row_rule(row, rules->return_column);
    *quick = (dwki_quick_rule){0};
    if (return_rule && return_rule->kind == DWK_RULE_UNDEFINED)
        return true;

    uint64_t return_offset;
    uint64_t frame_offset;
    if (rules->signal_frame || rules->return_column != DWKI_RETURN_COLUMN ||
        row->cfa.kind != DWK_CFA_IS_REGISTER || row->cfa.offset < 0 ||
        row->cfa.offset % WORD != 0 || dwk_cfi_row_rule(row, DWKI_STACK_POINTER) ||
        !slot_of(return_rule, &return_offset) ||
        !slot_of(dwk_cfi_row_rule(row, DWKI_FRAME_POINTER), &frame_offset))
        return false;
    *quick = (dwki_quick_rule){
        .return_slot =
            ((uint64_t)row->cfa.offset + return_offset + DWKI_RULE_SLOT_BIAS * WORD) / WORD,
        .cfa_above = -return_offset / WORD,
        .frame_below = frame_offset != 0 ? (return_offset - frame_offset) / WORD : 0,
        .from_frame_pointer = row->cfa.reg == DWKI_FRAME_POINTER};
    return quick->from_frame_pointer || row->cfa.reg == DWKI_STACK_POINTER;
}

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
