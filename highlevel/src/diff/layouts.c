/* Compares types: their sizes, the places of their members and the values of their enumerators. */
#include "diff/comparison.h"

#include "query/types/types_internal.h"

#include <string.h>

enum {
    MAX_NESTING = 32, /* of anonymous types in one layout */
    PART_COST = 256,
};

/* A member or an enumerator. */
typedef struct type_part {
    uint64_t key;
    const char *name;
    size_t holder; /* the number of the member of anonymous type that it is in, or 0 */
    size_t partner;
    bool is_enumerator;
    dwk_diff_state state;
} type_part;

typedef struct part_list {
    dwki_inventory *build;
    DWKI_ARRAY(type_part) parts;
    DWKI_ARRAY(dwki_keyed_word) by_key; /* the parts' numbers */
} part_list;

static bool check(part_list *list, dwk_status status)
{
    return dwki_inventory_check(list->build, status) &&
           dwki_inventory_charge(list->build, PART_COST);
}

/* Gives its number. Compilers spell a base's template arguments and `_vptr.T` in their own ways. */
static size_t add_part(part_list *list, type_part part)
{
    part.key = part.holder ? list->parts.items[part.holder - 1].key : 0;
    size_t size = strncmp(part.name, "_vptr", 5) == 0 ? 5 : strcspn(part.name, "<");
    dwki_inventory_charge(list->build, size);
    for (size_t i = 0; i < size; i++)
        part.key = dwki_hash_mix(part.key, (uint8_t)part.name[i]);
    part.key = dwki_hash_mix(part.key, size);
    part.state.is_present = true;
    dwk_status status = DWKI_PUSH(list->build->memory, &list->parts, NULL, part);
    return status == DWK_OK ? list->parts.count : 0;
}

static void add_members(part_list *list, const dwk_die *type, size_t holder, uint64_t base,
                        unsigned depth);

static void add_member(part_list *list, const dwk_member *member, size_t holder, uint64_t base,
                       unsigned depth)
{
    type_part part = {.name = member->name, .holder = holder, .state.amount = member->bit_size};
    part.state.bit_offset = member->flags & DWK_MEMBER_DYNAMIC ? 0 : base + member->bit_offset;
    dwk_die type;
    if (!member->type.unit ||
        !check(list, dwk_type_peel(&member->type, &type, NULL, &list->build->error)))
        return;
    if (member->flags & DWK_MEMBER_BASE_CLASS)
        part.name = dwki_die_name_or_empty(&type);
    /* One build may only declare the class, and to find its definition would index the file. */
    bool is_defined = !dwki_die_flag(&type, DWK_AT_declaration);
    uint64_t size, encoding;
    if (part.state.amount == 0 && is_defined &&
        check(list, dwk_type_size(&type, &size, &list->build->error)))
        part.state.amount = 8 * size;
    if (type.tag == DWK_TAG_base_type &&
        dwk_die_unsigned(&type, DWK_AT_encoding, &encoding, NULL) == DWK_OK)
        part.state.encoding = (uint32_t)encoding;
    if (part.name)
        holder = add_part(list, part);
    if (is_defined && dwki_is_structure(member->type.tag) && dwki_is_anonymous_type(&type))
        add_members(list, &type, holder, part.state.bit_offset, depth + 1);
}

/* Members of anonymous types and of variants count as the type's own. */
static void add_members(part_list *list, const dwk_die *type, size_t holder, uint64_t base,
                        unsigned depth)
{
    dwk_error *error = &list->build->error;
    dwk_type_iter members;
    if (depth > MAX_NESTING) {
        check(list,
              dwki_die_fail(type, DWK_E_LIMIT, "anonymous types nest more than 32 deep", error));
        return;
    }
    if (!check(list, dwk_type_parts(type, &members, error)))
        return;
    dwk_type_iter variants = members;
    for (dwk_member member; check(list, dwk_member_next(&members, &member, error));)
        add_member(list, &member, holder, base, depth);
    /* The walk passes over all that is nested in the type, which nested types then do again. */
    dwki_inventory_charge(list->build,
                          dwki_excess(dwk_die_iter_offset(&members.children_), type->offset));
    for (dwk_variant variant; check(list, dwk_variant_next(&variants, &variant, error));)
        add_members(list, &variant.die, holder, base, depth + 1);
}

static void add_enumerators(part_list *list, const dwk_die *type, uint64_t size)
{
    dwk_error *error = &list->build->error;
    dwk_type_iter iter;
    if (!check(list, dwk_type_parts(type, &iter, error)))
        return;
    uint32_t encoding;
    bool is_signed = dwk_type_encoding(type, &encoding, NULL) != DWK_OK ||
                     encoding == DWK_ATE_signed || encoding == DWK_ATE_signed_char;
    unsigned width = size < 8 ? 8 * (unsigned)size : 64;
    for (dwk_enumerator value; check(list, dwk_enumerator_next(&iter, &value, error));)
        if (value.name)
            add_part(list, (type_part){.name = value.name,
                                       .is_enumerator = true,
                                       .state.amount = dwki_extend(value.value, width, is_signed)});
    dwki_inventory_charge(list->build,
                          dwki_excess(dwk_die_iter_offset(&iter.children_), type->offset));
}

static void list_parts(part_list *list, const dwki_item *item)
{
    dwki_inventory *build = list->build;
    list->parts.count = list->by_key.count = 0;
    dwk_die type = item->die;
    if (!dwki_is_structure(type.tag) && type.tag != DWK_TAG_enumeration_type &&
        !check(list, dwk_type_of(&item->die, &type, &build->error)))
        return;
    if (type.tag == DWK_TAG_enumeration_type)
        add_enumerators(list, &type, item->size);
    else
        add_members(list, &type, 0, 0, 0);
    for (size_t i = 0; i < list->parts.count; i++)
        (void)DWKI_PUSH(build->memory, &list->by_key, NULL,
                        (dwki_keyed_word){list->parts.items[i].key, i + 1});
    (void)dwki_sort(build->memory, list->by_key.items, list->by_key.count, sizeof(dwki_keyed_word),
                    dwki_compare_first_words, NULL);
}

static void pair_parts(part_list *old, part_list *new)
{
    for (size_t i = 0, j = 0; i < old->by_key.count && j < new->by_key.count;) {
        dwki_keyed_word a = old->by_key.items[i], b = new->by_key.items[j];
        i += a.key <= b.key;
        j += b.key <= a.key;
        if (a.key == b.key) {
            old->parts.items[a.word - 1].partner = (size_t)b.word;
            new->parts.items[b.word - 1].partner = (size_t)a.word;
        }
    }
}

static bool is_same(const type_part *old, const type_part *new)
{
    const dwk_diff_state *a = &old->state, *b = &new->state;
    bool size_is_unknown = !old->is_enumerator && (a->amount == 0 || b->amount == 0);
    return (a->amount == b->amount || size_is_unknown) && a->bit_offset == b->bit_offset &&
           a->encoding == b->encoding;
}

/* Such as `outer.inner`. */
static const char *path_of(part_list *list, const type_part *part)
{
    if (!part->holder)
        return part->name;
    const char *outer = path_of(list, &list->parts.items[part->holder - 1]);
    if (!outer || !dwki_inventory_charge(
                      list->build, PART_COST * (uint64_t)(strlen(outer) + strlen(part->name))))
        return NULL;
    return dwki_arena_join(&list->build->arena, (const char *const[]){outer, ".", part->name, NULL},
                           NULL);
}

static void list_changed_parts(dwki_comparison *comparison, part_list lists[DWKI_SIDES],
                               unsigned side, dwki_change change)
{
    for (size_t i = 0; i < lists[side].parts.count; i++) {
        const type_part *part = &lists[side].parts.items[i];
        const type_part *partner =
            part->partner ? &lists[!side].parts.items[part->partner - 1] : NULL;
        if (partner && (side == DWKI_NEW || is_same(part, partner)))
            continue;
        change.subject = part->is_enumerator ? DWK_DIFF_ENUMERATOR : DWK_DIFF_MEMBER;
        change.effect = partner ? DWK_DIFF_CHANGED : dwki_effect_of_single(side);
        change.name = path_of(&lists[side], part);
        change.states[side] = part->state;
        change.states[!side] = partner ? partner->state : (dwk_diff_state){0};
        dwki_change_add(comparison, &change);
    }
}

static void compare_layouts(dwki_comparison *comparison, part_list lists[DWKI_SIDES],
                            const dwki_item *old)
{
    const dwki_item *new = dwki_item_at(lists[DWKI_NEW].build, DWKI_ITEM_TYPE, old->partner);
    list_parts(&lists[DWKI_OLD], old);
    list_parts(&lists[DWKI_NEW], new);
    pair_parts(&lists[DWKI_OLD], &lists[DWKI_NEW]);
    dwki_change change = dwki_size_change(DWK_DIFF_TYPE, old, new);
    size_t first = comparison->changes.count;
    dwki_change_add(comparison, &change);
    for (unsigned side = 0; side < DWKI_SIDES; side++)
        list_changed_parts(comparison, lists, side, change);
    if (old->size == new->size && comparison->changes.count == first + 1)
        comparison->changes.count = first;
}

/* Notes the type's name and size, and says whether they were noted before. Then it is only a second
 * description, from a unit that knows its file by another path. */
static bool has_twin(dwki_inventory *build, dwki_key_set *noted, const dwki_item *type)
{
    size_t known = noted->count;
    return dwki_key_number(&build->work, noted, dwki_hash_mix(type->name_key, type->size)) <= known;
}

/* Gives how many types of a build have no partner, and sets `*total`. */
static uint64_t list_singles(dwki_comparison *comparison, unsigned side, uint64_t *total)
{
    dwki_inventory *build = &comparison->builds[side];
    dwki_key_set twins = {0};
    uint64_t singles = 0;
    for (uint32_t number = 1; number <= dwki_item_count(build, DWKI_ITEM_TYPE); number++) {
        const dwki_item *type = dwki_item_at(build, DWKI_ITEM_TYPE, number);
        if (type->partner)
            has_twin(build, &twins, type);
    }
    for (uint32_t number = 1; number <= dwki_item_count(build, DWKI_ITEM_TYPE); number++) {
        const dwki_item *type = dwki_item_at(build, DWKI_ITEM_TYPE, number);
        if (type->partner || has_twin(build, &twins, type))
            continue;
        dwki_change change = dwki_size_change(DWK_DIFF_TYPE, side == DWKI_OLD ? type : NULL,
                                              side == DWKI_NEW ? type : NULL);
        dwki_change_add(comparison, &change);
        singles++;
    }
    *total = twins.count;
    dwki_release(build->memory, twins.slots);
    return singles;
}

void dwki_compare_types(dwki_comparison *comparison)
{
    dwki_inventory *old = &comparison->builds[DWKI_OLD], *new = &comparison->builds[DWKI_NEW];
    part_list lists[DWKI_SIDES] = {{.build = old}, {.build = new}};
    old->unit_had_problem = new->unit_had_problem = false;
    for (uint32_t number = 1;
         number <= dwki_item_count(old, DWKI_ITEM_TYPE) && !dwki_comparison_failed(comparison);
         number++) {
        const dwki_item *type = dwki_item_at(old, DWKI_ITEM_TYPE, number);
        if (type->partner)
            compare_layouts(comparison, lists, type);
    }
    for (unsigned side = 0; side < DWKI_SIDES; side++) {
        dwki_release(lists[side].build->memory, lists[side].parts.items);
        dwki_release(lists[side].build->memory, lists[side].by_key.items);
    }
    dwk_diff_total *total = &comparison->summary->types;
    total->lost = list_singles(comparison, DWKI_OLD, &total->before);
    list_singles(comparison, DWKI_NEW, &total->after);
}
