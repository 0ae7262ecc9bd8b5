/* The members of a structure, and which of its variants is active. */
#include "query/values/datum.h"

#include <dwki/text.h>

enum {
    MAX_NESTING = 32,    /* of base classes, anonymous members or uninhabited types */
    MAX_VISITS = 100000, /* of members, in one search */
    MAX_UNINHABITED_VISITS = 1000,
};

dwk_status dwki_type_own_member(const dwk_die *type, const char *name, dwk_member *member,
                                dwk_error *error)
{
    dwk_die_iter children = dwk_die_begin_at(type, DWK_WALK_CHILDREN);
    dwk_die die;
    dwk_status status;
    while ((status = dwk_die_next(&children, &die, error)) == DWK_OK)
        if (dwki_is_data_member(&die) && strcmp(dwki_die_name_or_empty(&die), name) == 0)
            return dwki_member_read(&die, member, error);
    return status < 0 ? status : DWK_NOT_FOUND;
}

dwk_status dwki_datum_own_member(const dwk_datum *whole, const char *name, dwk_datum *value,
                                 dwki_reading *reading)
{
    dwk_member member;
    DWKI_TRY(dwki_type_own_member(&whole->bare_, name, &member, &reading->error));
    return dwki_datum_member(whole, &member, value, reading);
}

/* gfortran keeps the length of a deferred-length component `text` in one named `_text_length`. */
static uint64_t find_deferred_length(const dwk_datum *whole, const char *name,
                                     dwki_reading *reading)
{
    char buffer[96];
    dwki_text hidden = dwki_fixed_text(buffer, sizeof buffer);
    dwki_put_char(&hidden, '_');
    dwki_put(&hidden, name);
    dwki_put_chars(&hidden, "_length", sizeof "_length");
    dwk_datum length;
    uint64_t count;
    reading->budget.depth++;
    bool is_found = !hidden.failed && dwki_eval_may_start(&reading->budget) &&
                    dwki_datum_own_member(whole, buffer, &length, reading) == DWK_OK &&
                    dwki_datum_word(&length, &count, reading) == DWK_OK;
    reading->budget.depth--;
    return is_found ? count + 1 : 0;
}

dwk_status dwki_datum_member(const dwk_datum *whole, const dwk_member *member, dwk_datum *value,
                             dwki_reading *reading)
{
    dwk_datum_place place = dwki_place_moved(whole->place_, member->bit_offset);
    uint64_t bit_size = member->bit_size;
    dwk_status status = DWK_OK;
    if (member->flags & DWK_MEMBER_DYNAMIC)
        status = dwki_dynamic_member_place(whole, member, &place, reading);
    if (status == DWK_OK && bit_size == 0 && dwk_die_has_attr(&member->die, DWK_AT_bit_size)) {
        dwki_datum_bounds resolver;
        dwki_datum_bounds_begin(&resolver, whole, reading);
        status = dwki_type_number(&member->die, DWK_AT_bit_size, &resolver.bounds, &bit_size,
                                  &reading->error);
    }
    if (status == DWK_E_UNAVAILABLE)
        place = (dwk_datum_place){.gaps_ = (uint32_t)reading->error.value};
    else
        DWKI_TRY(status);
    dwk_datum part;
    DWKI_TRY(dwki_datum_make(whole, &member->type, place, &part, reading));
    part.record_ = whole->place_;
    part.bit_size_ = bit_size;
    if (part.kind == DWK_DATUM_REFERENCE && member->name &&
        dwki_datum_traits(&part) & DWKI_LANGUAGE_HIDDEN_POINTERS)
        part.length_ = find_deferred_length(whole, member->name, reading);
    *value = part;
    return DWK_OK;
}

/* Whether a type has no values at all, as Rust's `!` and an enum with no variants. */
static bool is_uninhabited(const dwk_die *type, unsigned depth, unsigned *visits)
{
    dwk_die child, inner;
    if (type->tag == DWK_TAG_base_type)
        return strcmp(dwki_die_name_or_empty(type), "!") == 0;
    bool is_choice = type->tag == DWK_TAG_variant_part || type->tag == DWK_TAG_enumeration_type;
    if (depth > MAX_NESTING ||
        !(is_choice || type->tag == DWK_TAG_variant || type->tag == DWK_TAG_structure_type))
        return false;
    dwk_die_iter children = dwk_die_begin_at(type, DWK_WALK_CHILDREN);
    while (dwk_die_next(&children, &child, NULL) == DWK_OK) {
        if (++*visits > MAX_UNINHABITED_VISITS || child.tag == DWK_TAG_enumerator)
            return false;
        if (child.tag == DWK_TAG_variant && !is_uninhabited(&child, depth + 1, visits))
            return false;
        inner = child;
        bool is_part = child.tag == DWK_TAG_variant_part ||
                       (child.tag == DWK_TAG_member && dwk_type_of(&child, &inner, NULL) == DWK_OK);
        if (!is_choice && is_part && is_uninhabited(&inner, depth + 1, visits))
            return true;
    }
    return is_choice;
}

typedef struct selection {
    uint64_t value;
    bool is_signed;
    bool is_selected;
} selection;

static void try_range(void *user, dwk_variant_range range)
{
    selection *choice = user;
    uint64_t flip = choice->is_signed ? (uint64_t)1 << 63 : 0, value = choice->value ^ flip;
    choice->is_selected |= (range.first ^ flip) <= value && value <= (range.last ^ flip);
}

/* Rust gives no values to the variants that cannot occur, so they look like defaults. */
static dwk_status find_default(const dwk_die *part, size_t defaults, dwk_variant *variant,
                               dwki_reading *reading)
{
    dwk_variant each = *variant;
    size_t possible = 0;
    unsigned visits = 0;
    for (each.die.unit = NULL; dwki_variant_advance(part, &each, NULL) == DWK_OK;) {
        if (each.is_default && (defaults == 1 || !is_uninhabited(&each.die, 0, &visits))) {
            *variant = each;
            possible++;
        }
    }
    return possible == 1 ? DWK_OK : dwki_fail_gap(reading, DWK_GAP_NO_VARIANT);
}

static dwk_status read_discriminant(const dwk_datum *whole, const dwk_die *die, dwki_number *number,
                                    dwki_reading *reading)
{
    dwk_member member;
    dwk_datum value;
    dwki_scalar_type scalar;
    DWKI_TRY(dwki_member_read(die, &member, &reading->error));
    DWKI_TRY(dwki_datum_member(whole, &member, &value, reading));
    dwk_status status = dwki_datum_integer(&value, &scalar, number, reading);
    return status > 0 ? dwki_fail_gap(reading, DWK_GAP_NO_VARIANT) : status;
}

/* Leaves the variant's `name` unset. */
static dwk_status select_variant(const dwk_datum *whole, const dwk_die *part, dwk_variant *variant,
                                 dwki_reading *reading)
{
    DWKI_TRY(dwki_variant_of_part(part, variant, &reading->error));
    dwki_number number = {0};
    if (variant->discriminant.unit)
        DWKI_TRY(read_discriminant(whole, &variant->discriminant, &number, reading));
    bool can_match = variant->discriminant.unit && number.high == 0 - (uint64_t)number.is_negative;
    selection choice = {number.low, variant->is_signed, false};
    size_t defaults = 0;
    dwk_status status;
    while ((status = dwki_variant_advance(part, variant, &reading->error)) == DWK_OK) {
        defaults += variant->is_default;
        if (can_match)
            DWKI_TRY(dwki_variant_each_range(variant, try_range, &choice, &reading->error));
        if (choice.is_selected)
            return DWK_OK;
    }
    return status < 0 ? status : find_default(part, defaults, variant, reading);
}

static bool has_members(const dwk_datum *datum)
{
    return datum->kind == DWK_DATUM_STRUCTURE || datum->kind == DWK_DATUM_SLICE;
}

dwk_status dwki_datum_variant(const dwk_datum *datum, dwk_variant *variant, dwki_reading *reading)
{
    dwk_die_iter children = dwk_die_begin_at(&datum->bare_, DWK_WALK_CHILDREN);
    dwk_die part;
    dwk_status status = has_members(datum) ? DWK_OK : DWK_END;
    while (status == DWK_OK &&
           (status = dwk_die_next(&children, &part, &reading->error)) == DWK_OK) {
        if (part.tag == DWK_TAG_variant_part) {
            DWKI_TRY(select_variant(datum, &part, variant, reading));
            dwki_variant_name(variant);
            return DWK_OK;
        }
    }
    return status < 0 ? status : DWK_NOT_FOUND;
}

dwk_status dwk_datum_variant(const dwk_datum *datum, dwk_variant *variant, dwk_error *error)
{
    dwki_reading reading;
    dwki_reading_begin(&reading, &datum->bare_);
    return dwki_reading_end(&reading, dwki_datum_variant(datum, variant, &reading), error);
}

dwk_datum_iter dwk_datum_members_begin(const dwk_datum *datum)
{
    return (dwk_datum_iter){.whole_ = *datum,
                            .children_ = dwk_die_begin_at(&datum->bare_, DWK_WALK_CHILDREN),
                            .has_ended_ = !has_members(datum)};
}

/* The next child of the structure, or of the variant that the walk is in. For each variant part
 * that is open, `inside_` has the offset of the child of its active variant to give next, or 0. */
static dwk_status next_child(dwk_datum_iter *iter, dwk_die *die, dwk_error *error)
{
    while (iter->depth_ > 0 && iter->inside_[iter->depth_ - 1] == 0)
        iter->depth_--;
    if (iter->depth_ == 0)
        return dwk_die_next(&iter->children_, die, error);
    dwk_die next;
    DWKI_TRY(dwk_unit_die_at(iter->whole_.bare_.unit, iter->inside_[iter->depth_ - 1], die, error));
    dwk_status status = dwk_die_sibling(die, &next, error);
    iter->inside_[iter->depth_ - 1] = status == DWK_OK ? next.offset : 0;
    return status < 0 ? status : DWK_OK;
}

/* Opens the active variant. `die` becomes the discriminant, if the part holds one that the source
 * names. */
static dwk_status enter_variant_part(dwk_datum_iter *iter, dwk_die *die, dwki_reading *reading)
{
    dwk_variant variant;
    dwk_die first;
    if (iter->depth_ == DWKI_COUNT(iter->inside_))
        return dwki_die_fail(die, DWK_E_LIMIT, "variant parts nest more than 16 deep",
                             &reading->error);
    DWKI_TRY(select_variant(&iter->whole_, die, &variant, reading));
    dwk_status status = dwk_die_child(&variant.die, &first, &reading->error);
    iter->inside_[iter->depth_++] = status == DWK_OK ? first.offset : 0;
    const dwk_die *discriminant = &variant.discriminant;
    if (discriminant->unit == die->unit && discriminant->offset > die->offset &&
        discriminant->offset < variant.die.offset && dwk_die_has_attr(discriminant, DWK_AT_name))
        *die = *discriminant;
    return status < 0 ? status : DWK_OK;
}

dwk_status dwki_datum_member_next(dwk_datum_iter *iter, dwk_member *member, dwk_datum *value,
                                  dwki_reading *reading)
{
    *member = (dwk_member){0};
    dwk_die die;
    do {
        dwk_status status = iter->has_ended_ ? DWK_END : next_child(iter, &die, &reading->error);
        iter->has_ended_ = status != DWK_OK;
        DWKI_TRY(status);
        if (die.tag == DWK_TAG_variant_part)
            DWKI_TRY(enter_variant_part(iter, &die, reading));
    } while (!dwki_is_data_member(&die));
    DWKI_TRY(dwki_member_read(&die, member, &reading->error));
    return dwki_datum_member(&iter->whole_, member, value, reading);
}

dwk_status dwk_datum_member_next(dwk_datum_iter *iter, dwk_member *member, dwk_datum *value,
                                 dwk_error *error)
{
    dwki_reading reading;
    dwki_reading_begin(&reading, &iter->whole_.bare_);
    return dwki_reading_end(&reading, dwki_datum_member_next(iter, member, value, &reading), error);
}

typedef struct member_search {
    const char *name;
    dwk_datum *found;
    unsigned visits;
    dwk_error first_failure;
    dwki_reading reading;
} member_search;

/* Whether the members of a member count as the structure's own. */
static bool is_transparent(const dwk_member *member)
{
    /* The last two are how GNAT and Go mark what a type extends. */
    return !member->name || member->flags & DWK_MEMBER_BASE_CLASS ||
           strcmp(member->name, "_parent") == 0 ||
           dwki_die_flag(&member->die, DWK_AT_GO_embedded_field);
}

/* Searches a structure's own members, and then those that they hide. */
static bool find_member(member_search *search, const dwk_datum *whole, unsigned depth)
{
    for (int looks_inside = 0; looks_inside <= (depth < MAX_NESTING); looks_inside++) {
        dwk_datum_iter members = dwk_datum_members_begin(whole);
        dwk_member member;
        dwk_datum value;
        dwk_status status;
        while (++search->visits <= MAX_VISITS &&
               (status = dwki_datum_member_next(&members, &member, &value, &search->reading)) !=
                   DWK_END) {
            search->reading.budget.started = 0;
            if (status < 0 && search->first_failure.status == DWK_OK)
                search->first_failure = search->reading.error;
            if (status != DWK_OK)
                continue;
            if (member.name && strcmp(member.name, search->name) == 0) {
                *search->found = value;
                return true;
            }
            if (looks_inside && is_transparent(&member) && find_member(search, &value, depth + 1))
                return true;
        }
    }
    return false;
}

dwk_status dwk_datum_member_by_name(const dwk_datum *datum, const char *name, dwk_datum *value,
                                    dwk_error *error)
{
    member_search search = {.name = name, .found = value};
    dwki_reading *reading = &search.reading;
    dwki_reading_begin(reading, &datum->bare_);
    dwk_status status = DWK_NOT_FOUND;
    if (find_member(&search, datum, 0))
        status = DWK_OK;
    else if (search.visits > MAX_VISITS)
        status = dwki_die_fail(&datum->bare_, DWK_E_LIMIT, "too many members to search",
                               &reading->error);
    else if (search.first_failure.status < 0)
        status = dwki_fail_again(&reading->error, &search.first_failure);
    return dwki_reading_end(reading, status, error);
}
