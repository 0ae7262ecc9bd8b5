/* Works out from a unit's first DIE with an abbreviation what must be checked in each such DIE. */
#include "verify/info/unit_state.h"

#include "sections/info/compiled_abbrev.h"

enum {
    MAX_SHARED_PLANS = 8192
};

/* Units declare much the same abbreviations, so a thread keeps the plans of those that are sound.
 */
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

/* The field that stands for an attribute in a plain DIE, or NULL if none can. */
static dwki_field *field_for(dwki_plain_die *plain, const dwk_attr *attr, dwk_attr_kind kind)
{
    if (attr->form == DWK_FORM_strp || is_string_index(attr->form)) {
        dwki_field *field = &plain->strings[plain->strings[0].present];
        field->is_index = attr->form != DWK_FORM_strp;
        return field;
    }
    if (attr->form == DWK_FORM_ref4)
        return attr->name == DWK_AT_type      ? &plain->type
               : attr->name == DWK_AT_sibling ? &plain->sibling
                                              : NULL;
    if (kind != DWK_ATTR_CONSTANT)
        return NULL;
    return attr->name == DWK_AT_decl_file              ? &plain->file
           : attr->name == DWK_AT_data_member_location ? &plain->member_location
           : attr->name == DWK_AT_byte_size            ? &plain->byte_size
                                                       : NULL;
}

/* Finds the fields, and says whether they are all that the DIE's checks look at. */
static bool find_fields(dwki_die_plan *plan, const dwki_entry *entry)
{
    const dwki_spec *specs = entry->die->abbrev_->specs;
    dwki_plain_die *plain = &plan->plain;
    plain->starts_with_name =
        entry->attr_count > 0 && specs[0].form == DWK_FORM_string && specs[0].name == DWK_AT_name;
    size_t position = 0;
    for (size_t i = plain->starts_with_name; i < entry->attr_count; i++) {
        const dwki_spec *spec = &specs[i];
        const dwk_attr *attr = &entry->attrs[i];
        dwk_attr_kind kind = dwk_attr_kind_of(attr);
        bool is_fixed = spec->layout.kind == DWKI_LAYOUT_FIXED;
        if (key_of(attr->name) != DWKI_KEY_NONE || dwki_value_needs_check(spec, attr, kind)) {
            dwki_field *field = field_for(plain, attr, kind);
            if (!field || field->present || !is_fixed || position > DWKI_PLAIN_MAX_POSITION ||
                (spec->mask | spec->constant) > UINT32_MAX ||
                (kind == DWK_ATTR_STRING && key_of(attr->name) != DWKI_KEY_NONE))
                return false;
            field->mask = (uint32_t)spec->mask;
            field->constant = (uint32_t)spec->constant;
            field->position = (uint8_t)position;
            field->present = true;
        }
        position += is_fixed ? spec->layout.size : DWKI_PLAIN_MAX_POSITION + 1;
    }
    return true;
}

static bool is_plain(const dwki_unit_state *s, dwki_die_plan *plan, const dwki_entry *entry)
{
    if (s->info->encoding.big_endian || dwki_verify_wants(s->v, DWKI_CHECK_STRING_TAIL) ||
        plan->kind == DWKI_UNIT || plan->kind == DWKI_CALL || plan->locations.low != 0 ||
        entry->attr_count > 64 || !find_fields(plan, entry))
        return false;
    return plan->kind != DWKI_MEMBER ||
           (entry->die->tag == DWK_TAG_member && plan->plain.type.present &&
            !plan->plain.byte_size.present && !dwk_die_has_attr(entry->die, DWK_AT_declaration));
}

/* Returns whether the plan holds for every DIE with that abbreviation. */
static bool make_plan(const dwki_unit_state *s, const dwki_entry *entry, dwki_die_plan *plan)
{
    const dwki_spec *specs = entry->die->abbrev_->specs;
    *plan = (dwki_die_plan){.abbrev = entry->die->abbrev_,
                            .tag = entry->die->tag,
                            .has_children = dwk_die_has_children(entry->die),
                            .kind = entry->kind,
                            .parent_kinds = dwki_parent_kinds(entry->kind)};
    bool forms_are_fixed = true;
    for (size_t i = 0; i < entry->attr_count; i++) {
        const dwk_attr *attr = &entry->attrs[i];
        dwk_attr_kind attr_kind = dwk_attr_kind_of(attr);
        forms_are_fixed &= specs[i].form != DWK_FORM_indirect;
        plan->keys[key_of(attr->name)] = (uint16_t)(i + 1);
        if (dwki_value_needs_check(&specs[i], attr, attr_kind))
            dwki_attr_set_add(&plan->values, i);
        if (holds_locations(attr, attr_kind))
            dwki_attr_set_add(&plan->locations, i);
    }
    plan->is_plain = forms_are_fixed && is_plain(s, plan, entry);
    return forms_are_fixed;
}

static const dwki_die_plan *find_shared(const dwki_unit_state *s, const dwk_die *die, uint64_t hash)
{
    size_t probe = 0;
    for (const dwki_hash_slot *slot; (slot = dwki_hash_next(&s->v->worker->plans, hash, &probe));) {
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
        bool holds_for_others = make_plan(s, entry, own);
        uint64_t findings = s->v->finding_count;
        entry->plan = own;
        dwki_check_shape(s, entry);
        if (!holds_for_others || code >= s->plan_count)
            return DWK_OK;
        DWKI_TRY(keep_plan(s, entry, s->v->finding_count == findings, hash, error));
    }
    if (code < s->plan_count)
        s->plans[code] = entry->plan;
    return DWK_OK;
}
