/* Works out from a unit's first DIE with an abbreviation what must be checked in each such DIE. */
#include "verify/info/rules.h"
#include "verify/info/shapes.h"

enum {
    MAX_SHARED_PLANS = 8192
};

/* Units declare much the same abbreviations, so a thread keeps the plans of the faultless ones. */
typedef struct shared_plan {
    uint16_t version; /* the abbreviation implies the rest of the encoding */
    dwki_die_plan plan;
} shared_plan;

static const uint8_t keys[] = {
    [DWK_AT_type] = DWKI_KEY_TYPE,
    [DWK_AT_low_pc] = DWKI_KEY_LOW_PC,
    [DWK_AT_high_pc] = DWKI_KEY_HIGH_PC,
    [DWK_AT_ranges] = DWKI_KEY_RANGES,
    [DWK_AT_byte_size] = DWKI_KEY_BYTE_SIZE,
    [DWK_AT_bit_size] = DWKI_KEY_BIT_SIZE,
    [DWK_AT_data_member_location] = DWKI_KEY_MEMBER_LOCATION,
    [DWK_AT_data_bit_offset] = DWKI_KEY_DATA_BIT_OFFSET,
    [DWK_AT_frame_base] = DWKI_KEY_FRAME_BASE,
    [DWK_AT_call_return_pc] = DWKI_KEY_CALL_PC,
    [DWK_AT_call_pc] = DWKI_KEY_CALL_PC,
    [DWK_AT_location] = DWKI_KEY_LOCATION,
};

static dwki_key key_of(uint32_t name)
{
    return name < DWKI_COUNT(keys) ? keys[name] : DWKI_KEY_NONE;
}

static bool holds_locations(const dwk_attr *attr, dwk_attr_kind kind)
{
    return kind == DWK_ATTR_EXPRESSION || kind == DWK_ATTR_LOCATION_LIST ||
           (kind == DWK_ATTR_RANGE_LIST && attr->name != DWK_AT_ranges);
}

static bool is_string_index(uint32_t form)
{
    return form >= DWK_FORM_strx1 && form <= DWK_FORM_strx4;
}

/* The field through which a fast test reads an attribute, or NULL if it cannot read that form. */
static dwki_field *tested_field(dwki_plain_die *plain, dwki_fast_test test, uint32_t form)
{
    switch (test) {
    case DWKI_FAST_STRING:
        return form == DWK_FORM_strp || is_string_index(form)
                   ? &plain->strings[plain->strings[0].present]
                   : NULL;
    case DWKI_FAST_FILE: return &plain->file;
    case DWKI_FAST_TYPE: return form == DWK_FORM_ref4 ? &plain->type : NULL;
    case DWKI_FAST_SIBLING: return form == DWK_FORM_ref4 ? &plain->sibling : NULL;
    default: return NULL;
    }
}

/* Points `field`, which may be NULL, at one of the DIE's values, if that has a fixed place. */
static bool place_field(dwki_field *field, const dwki_plain_die *plain, const dwki_spec *specs,
                        size_t index)
{
    size_t position = 0;
    for (size_t i = plain->starts_with_name; i <= index; i++) {
        if (specs[i].layout.kind != DWKI_LAYOUT_FIXED)
            return false;
        position += i < index ? specs[i].layout.size : 0;
    }
    const dwki_spec *spec = &specs[index];
    if (!field || field->present || position > DWKI_PLAIN_MAX_POSITION ||
        (spec->mask | spec->constant) > UINT32_MAX)
        return false;
    *field = (dwki_field){(uint32_t)spec->mask, (uint32_t)spec->constant, (uint8_t)position, true,
                          is_string_index(spec->form)};
    return true;
}

/* Whether the fast path has a test for each of the plan's steps. */
static bool place_steps(dwki_die_plan *plan, const dwki_spec *specs)
{
    dwki_plain_die *plain = &plan->plain;
    for (size_t i = 0; i < plan->step_count; i++) {
        size_t index = plan->steps[i].position;
        dwki_fast_test test = dwki_attribute_rules[plan->steps[i].rule].fast;
        if (index == 0 && test == DWKI_FAST_STRING && specs[0].form == DWK_FORM_string &&
            specs[0].name == DWK_AT_name)
            plain->starts_with_name = true;
        else if (!place_field(tested_field(plain, test, specs[index].form), plain, specs, index))
            return false;
    }
    return true;
}

/* Whether the fast path can read each attribute that the checks of the whole DIE ask for. */
static bool place_keys(dwki_die_plan *plan, const dwki_entry *entry, const dwki_spec *specs)
{
    dwki_plain_die *plain = &plan->plain;
    for (dwki_key key = DWKI_KEY_NONE + 1; key < DWKI_KEY_COUNT; key++) {
        const dwk_attr *attr = dwki_keyed(entry, key);
        if (!attr || (key == DWKI_KEY_TYPE && plain->type.present))
            continue;
        dwki_field *field = key == DWKI_KEY_MEMBER_LOCATION ? &plain->member_location
                            : key == DWKI_KEY_BYTE_SIZE     ? &plain->byte_size
                                                            : NULL;
        if (!dwki_is_constant(attr) || !place_field(field, plain, specs, plan->keys[key] - 1u))
            return false;
    }
    return true;
}

static bool is_plain(const dwki_unit_state *s, dwki_die_plan *plan, const dwki_entry *entry)
{
    const dwki_spec *specs = entry->die->abbrev_->specs;
    for (size_t i = 0; dwki_die_rules[i].check; i++) {
        if ((plan->die_rules >> i & 1) && !dwki_die_rules[i].has_fast_test)
            return false;
    }
    if (s->info->encoding.big_endian || plan->kind == DWKI_UNIT || plan->end_location != 0 ||
        !plan->has_steps || !place_steps(plan, specs) || !place_keys(plan, entry, specs))
        return false;
    return plan->kind != DWKI_MEMBER ||
           (entry->die->tag == DWK_TAG_member && plan->plain.type.present &&
            !plan->plain.byte_size.present && !dwk_die_has_attr(entry->die, DWK_AT_declaration));
}

static void plan_attribute(const dwki_unit_state *s, const dwki_entry *entry, uint16_t position,
                           dwki_die_plan *plan)
{
    const dwki_spec *spec = &entry->die->abbrev_->specs[position];
    const dwk_attr *attr = &entry->attrs[position];
    dwk_attr_kind kind = dwk_attr_kind_of(attr);
    plan->keys[key_of(attr->name)] = (uint16_t)(position + 1);
    if (holds_locations(attr, kind)) {
        if (plan->end_location == 0)
            plan->first_location = position;
        plan->end_location = (uint16_t)(position + 1);
    }
    for (const dwki_attribute_rule *rule = NULL; (rule = dwki_next_rule(rule, attr, kind));) {
        if (rule->is_settled && rule->is_settled(s, spec, attr))
            continue;
        plan->has_steps &= plan->step_count < DWKI_MAX_STEPS;
        if (plan->has_steps)
            plan->steps[plan->step_count++] =
                (dwki_plan_step){position, (uint16_t)(rule - dwki_attribute_rules)};
    }
}

/* Fills `plan`, which is the entry's. Returns whether it holds for all DIEs of that abbreviation.
 */
static bool make_plan(const dwki_unit_state *s, const dwki_entry *entry, dwki_die_plan *plan)
{
    *plan = (dwki_die_plan){.abbrev = entry->die->abbrev_,
                            .tag = entry->die->tag,
                            .has_children = dwk_die_has_children(entry->die),
                            .kind = entry->kind,
                            .parent_kinds = dwki_parent_kinds(entry->kind),
                            .has_steps = s->takes_shortcuts};
    bool forms_are_fixed = true;
    for (size_t i = 0; i < entry->attr_count; i++) {
        forms_are_fixed &= plan->abbrev->specs[i].form != DWK_FORM_indirect;
        plan_attribute(s, entry, (uint16_t)i, plan);
    }
    for (size_t i = 0; dwki_die_rules[i].check; i++)
        plan->die_rules |= (uint32_t)dwki_die_rules[i].applies(entry) << i;
    plan->is_plain = forms_are_fixed && is_plain(s, plan, entry);
    return forms_are_fixed;
}

static const dwki_die_plan *find_shared(const dwki_unit_state *s, const dwk_die *die, uint64_t hash)
{
    const dwki_worker *worker = s->v->worker;
    size_t probe = 0;
    for (const dwki_hash_slot *slot; (slot = dwki_hash_next(&worker->plans, hash, &probe));) {
        const shared_plan *shared = slot->item;
        if (shared->plan.abbrev == die->abbrev_ && shared->version == s->info->encoding.version)
            return &shared->plan;
    }
    return NULL;
}

/* Copies the entry's plan to where it lasts for the unit or, if its shape was sound, the thread. */
static dwk_status keep_plan(dwki_unit_state *s, dwki_entry *entry, bool is_sound, uint64_t hash,
                            dwk_error *error)
{
    dwki_worker *worker = s->v->worker;
    bool is_shared = is_sound && worker->plans.count < MAX_SHARED_PLANS;
    shared_plan *kept =
        dwki_arena_allocate(is_shared ? &worker->arena : &s->arena, 1, sizeof *kept, error);
    if (!kept)
        return DWK_E_NO_MEMORY;
    *kept = (shared_plan){s->info->encoding.version, *entry->plan};
    entry->plan = &kept->plan;
    return is_shared ? dwki_hash_add(s->v->memory, &worker->plans, hash, kept, error) : DWK_OK;
}

dwk_status dwki_plan_first_die(dwki_unit_state *s, dwki_entry *entry, uint64_t code,
                               dwki_die_plan *own, dwk_error *error)
{
    uint64_t hash = dwki_hash_mix(s->info->encoding.version, (uintptr_t)entry->die->abbrev_);
    entry->kind = dwki_tag_kind(entry->die->tag);
    entry->plan = find_shared(s, entry->die, hash);
    if (!entry->plan) {
        entry->plan = own;
        bool holds_for_others = make_plan(s, entry, own);
        uint64_t findings = s->v->finding_count;
        dwki_check_shape(s, entry);
        if (!holds_for_others || code >= s->plan_count)
            return DWK_OK;
        DWKI_TRY(keep_plan(s, entry, s->v->finding_count == findings, hash, error));
    }
    if (code < s->plan_count)
        s->plans[code] = entry->plan;
    return DWK_OK;
}
