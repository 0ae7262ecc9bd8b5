#include "relocation.h"

enum {
    LONGEST_ULEB128 = 16,
};

/* One pass over the relocations of a section. */
typedef struct pass {
    const dwk_object *object;
    const dwki_object_section *section;
    uint8_t *data;
    dwk_error first_failure;
} pass;

dwki_rule dwki_find_rule(dwki_relocation_rules rules, uint32_t type)
{
    for (size_t i = 0; i < rules.count; i++) {
        if (rules.items[i].type == type)
            return rules.items[i];
    }
    return (dwki_rule){.action = DWKI_UNKNOWN};
}

/* How many bytes the relocation's field has, or 0 if the section does not hold it. */
static size_t field_size(const pass *p, const dwki_relocation *relocation)
{
    dwk_bytes section = {p->data, (size_t)p->section->public.size};
    dwk_bytes rest = dwki_clip(section, relocation->offset, LONGEST_ULEB128);
    size_t size = relocation->rule.field > 8 ? 1 : relocation->rule.field;
    if (relocation->rule.field == DWKI_LOW_31_BITS)
        size = 4;
    if (relocation->rule.field == DWKI_ULEB128) {
        while (size <= rest.size && rest.data[size - 1] >= 0x80)
            size++;
    }
    return size <= rest.size ? size : 0;
}

/* Sign-extended, if it is whole bytes. */
static uint64_t read_field(const uint8_t *at, size_t size, uint8_t field, bool big_endian)
{
    dwk_reader reader = dwk_reader_begin((dwk_bytes){at, size}, big_endian);
    if (field == DWKI_LOW_6_BITS)
        return *at & 0x3fU;
    if (field == DWKI_LOW_31_BITS)
        return (uint64_t)((dwk_read_u32(&reader) & INT32_MAX) ^ 0x40000000) - 0x40000000;
    if (field == DWKI_ULEB128)
        return dwk_read_uleb128(&reader);
    return (uint64_t)dwk_read_signed(&reader, field);
}

/* What does not fit is cut off. */
static void write_field(uint8_t *at, size_t size, uint8_t field, bool big_endian, uint64_t value)
{
    if (field == DWKI_LOW_31_BITS)
        value = (value & INT32_MAX) | (at[big_endian ? 0 : 3] & 0x80U) << 24;
    if (field == DWKI_LOW_6_BITS) {
        *at = (uint8_t)((*at & 0xc0U) | (value & 0x3f));
    } else if (field == DWKI_ULEB128) {
        for (size_t i = 0; i < size; i++, value >>= 7)
            at[i] = (uint8_t)((value & 0x7f) | (i + 1 < size ? 0x80 : 0));
    } else {
        for (size_t i = 0; i < size; i++, value >>= 8)
            at[big_endian ? size - 1 - i : i] = (uint8_t)value;
    }
}

static const dwk_symbol *symbol_of(const dwk_object *object, const dwki_relocation *relocation)
{
    const dwki_symbol_array *symbols = &object->caches->symbols;
    return relocation->symbol < symbols->count ? &symbols->items[relocation->symbol] : NULL;
}

static uint64_t value_of(const pass *p, const dwki_relocation *relocation, const dwk_symbol *symbol)
{
    const dwki_rule *rule = &relocation->rule;
    uint64_t value = (symbol ? symbol->address : 0) + (uint64_t)relocation->addend;
    if (rule->base == DWKI_FROM_PLACE)
        value -= p->section->public.address + relocation->offset;
    if (rule->base == DWKI_FROM_SECTION && symbol && symbol->kind != DWK_SYMBOL_TLS &&
        symbol->section != DWK_NO_SECTION)
        value -= p->object->sections.items[symbol->section].public.address;
    return value + (uint64_t)(int64_t)rule->bias;
}

/* DWARF adds offsets to an address, so all of a section must be within reach of a field that points
 * into it, and below the two addresses that mark dropped code. */
static bool reaches_section(const dwk_object *object, const dwki_rule *rule,
                            const dwk_symbol *symbol)
{
    if (rule->base != DWKI_ABSOLUTE || !symbol || symbol->section == DWK_NO_SECTION ||
        symbol->kind == DWK_SYMBOL_TLS)
        return true;
    const dwk_object_section *section = &object->sections.items[symbol->section].public;
    return !(section->flags & DWK_OBJECT_SECTION_MADE_UP) ||
           dwki_end_of(section->address, section->size) < dwki_address_mask(rule->field) - 1;
}

/* A field as wide as an address wraps as addresses do. */
static bool holds_value(const dwk_object *object, const dwki_rule *rule, uint64_t value)
{
    uint64_t mask = dwki_address_mask(rule->field);
    return rule->field >= object->info.address_size || value + mask / 2 + 1 <= mask ||
           (rule->base != DWKI_FROM_PLACE && value <= mask);
}

static dwk_status check_fit(const dwk_object *object, const dwki_relocation *relocation,
                            const dwk_symbol *symbol, uint64_t value, dwk_error *error)
{
    if (!reaches_section(object, &relocation->rule, symbol))
        return dwki_fail_value(
            error, DWK_E_LIMIT,
            "the sections, laid end to end, outgrow addresses of this many bytes",
            relocation->offset, relocation->rule.field);
    if (!holds_value(object, &relocation->rule, value))
        return dwki_fail_at(error, DWK_E_OVERFLOW, "a relocation's value does not fit its field",
                            relocation->offset);
    return DWK_OK;
}

static dwk_status apply(const pass *p, const dwki_relocation *relocation, dwk_error *error)
{
    const dwki_rule *rule = &relocation->rule;
    if (rule->action == DWKI_KEEP || (rule->action == DWKI_GOT_SLOT &&
                                      (p->section->public.flags & DWK_OBJECT_SECTION_ALLOCATED)))
        return DWK_OK;
    if (rule->action == DWKI_UNKNOWN || rule->action == DWKI_GOT_SLOT)
        return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unknown relocation type",
                               relocation->offset, relocation->type);
    const dwk_symbol *symbol = symbol_of(p->object, relocation);
    if (!symbol && relocation->symbol != DWKI_NO_SYMBOL)
        return dwki_fail_value(error, DWK_E_MALFORMED, "a relocation's symbol does not exist",
                               relocation->offset, relocation->symbol);
    size_t size = field_size(p, relocation);
    if (size == 0)
        return dwki_fail_at(error, DWK_E_MALFORMED, "a relocation is outside its section",
                            relocation->offset);

    bool big_endian = p->object->info.big_endian;
    uint8_t *at = p->data + relocation->offset;
    uint64_t value = value_of(p, relocation, symbol);
    if (rule->action == DWKI_SUBTRACT)
        value = 0 - value;
    if (rule->action == DWKI_ADD || rule->action == DWKI_SUBTRACT || relocation->addend_in_place)
        value += read_field(at, size, rule->field, big_endian);
    dwk_status status =
        rule->action == DWKI_SET ? check_fit(p->object, relocation, symbol, value, error) : DWK_OK;
    /* What cannot be placed reads as dropped, and not as something else. */
    if (status != DWK_OK)
        value = rule->base == DWKI_FROM_PLACE ? 0 : UINT64_MAX;
    write_field(at, size, rule->field, big_endian, value);
    return status;
}

static dwk_status apply_and_go_on(void *user, const dwki_relocation *relocation, dwk_error *error)
{
    (void)error;
    pass *p = user;
    apply(p, relocation, p->first_failure.status == DWK_OK ? &p->first_failure : NULL);
    return DWK_OK;
}

dwk_status dwki_relocate(const dwk_object *object, const dwki_object_section *section,
                         uint8_t *data, dwk_error *error)
{
    pass p = {.object = object, .section = section, .data = data};
    DWKI_TRY(object->format->read_relocations(
        object, section, (dwki_relocation_visitor){apply_and_go_on, &p}, error));
    return p.first_failure.status == DWK_OK ? DWK_OK : dwki_fail_again(error, &p.first_failure);
}

static dwk_status add_to_index(void *user, const dwki_relocation *relocation, dwk_error *error)
{
    const pass *p = user;
    const dwk_symbol *symbol = symbol_of(p->object, relocation);
    dwk_relocation entry = {.offset = relocation->offset,
                            .type = relocation->type,
                            .symbol = symbol,
                            .section = symbol ? symbol->section : DWK_NO_SECTION,
                            .addend = relocation->addend};
    size_t size = relocation->addend_in_place ? field_size(p, relocation) : 0;
    if (size > 0)
        entry.addend = (int64_t)((uint64_t)entry.addend + read_field(p->data + relocation->offset,
                                                                     size, relocation->rule.field,
                                                                     p->object->info.big_endian));
    return DWKI_PUSH(p->object->memory, &p->section->copy->index, error, entry);
}

static int compare_offsets(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwk_relocation *)left)->offset,
                            ((const dwk_relocation *)right)->offset);
}

static dwk_status fill_index(pass *p, dwk_error *error)
{
    const dwk_object *object = p->object;
    dwki_section_copy *copy = p->section->copy;
    copy->index.count = 0;
    DWKI_TRY(dwki_load_symbols(object, error));
    DWKI_TRY(dwki_copy_section(object, p->section, &p->data, error));
    DWKI_TRY(object->format->read_relocations(object, p->section,
                                              (dwki_relocation_visitor){add_to_index, p}, error));
    return dwki_sort(object->memory, copy->index.items, copy->index.count, sizeof(dwk_relocation),
                     compare_offsets, error);
}

static dwk_status build_index(const dwk_object *object, const dwki_object_section *section,
                              dwk_error *error)
{
    pass p = {.object = object, .section = section};
    dwk_status status = fill_index(&p, error);
    dwki_release(object->memory, p.data);
    return dwki_in_section(object, &section->public, status, error);
}

dwk_status dwk_object_relocation_at(const dwk_object *object, size_t index, uint64_t offset,
                                    dwk_relocation *relocation, dwk_error *error)
{
    if (index >= object->sections.count)
        return dwki_fail(error, DWK_E_ARGUMENT, "no section has that index");
    const dwki_object_section *section = &object->sections.items[index];
    if (!section->relocatable || section->public.stored_size == 0)
        return DWK_NOT_FOUND;
    dwki_section_copy *copy = section->copy;
    DWKI_TRY(DWKI_ONCE(&copy->index_once, build_index(object, section, &copy->index_once.outcome),
                       error));
    size_t before =
        offset == 0 ? 0
                    : dwki_count_up_to(copy->index.items, copy->index.count, sizeof(dwk_relocation),
                                       offsetof(dwk_relocation, offset), offset - 1);
    if (before == copy->index.count || copy->index.items[before].offset != offset)
        return DWK_NOT_FOUND;
    *relocation = copy->index.items[before];
    return DWK_OK;
}
