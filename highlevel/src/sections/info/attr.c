/* Finding a DIE's attributes. */
#include "sections/info/value.h"

/* How many DIEs one look-up may visit through origins, specifications and signatures. */
enum {
    MAX_INHERITANCE = 32
};

/* A handle's code was checked when the handle was made. */
static size_t values_offset(const dwk_die *die)
{
    const uint8_t *data = die->unit->info.section->bytes.data;
    size_t offset = (size_t)die->offset;
    while (data[offset++] >= 0x80)
        continue;
    return offset;
}

static dwk_status read_values(const dwk_unit *unit, const dwki_spec *specs, size_t *count,
                              size_t *offset, dwk_attr *attrs, dwk_error *error)
{
    dwk_status status = DWK_OK;
    *count = dwki_values_read(unit, unit->info.section->bytes.data, dwki_unit_plain_end(unit),
                              specs, *count, offset, attrs, &status, error);
    return status;
}

dwk_attr_iter dwk_attr_begin(const dwk_die *die)
{
    return (dwk_attr_iter){.die_ = *die, .offset_ = values_offset(die)};
}

dwk_status dwk_attr_next_batch(dwk_attr_iter *iter, dwk_attr *attrs, size_t capacity, size_t *count,
                               dwk_error *error)
{
    const dwki_abbrev *abbrev = iter->die_.abbrev_;
    size_t left = abbrev->spec_count - iter->next_, offset = (size_t)iter->offset_;
    *count = left < capacity ? left : capacity;
    if (*count == 0)
        return left == 0 ? DWK_END : dwki_fail(error, DWK_E_ARGUMENT, "no room for an attribute");
    dwk_status status =
        read_values(iter->die_.unit, abbrev->specs + iter->next_, count, &offset, attrs, error);
    iter->next_ += *count;
    iter->offset_ = offset;
    return *count > 0 ? DWK_OK : status;
}

dwk_status dwk_attr_next(dwk_attr_iter *iter, dwk_attr *attr, dwk_error *error)
{
    size_t count;
    return dwk_attr_next_batch(iter, attr, 1, &count, error);
}

static size_t spec_index(const dwki_abbrev *abbrev, uint32_t name)
{
    size_t index = 0;
    while (index < abbrev->spec_count && abbrev->specs[index].name != name)
        index++;
    return index;
}

bool dwk_die_has_attr(const dwk_die *die, uint32_t name)
{
    return spec_index(die->abbrev_, name) < die->abbrev_->spec_count;
}

dwk_status dwk_die_attr(const dwk_die *die, uint32_t name, dwk_attr *attr, dwk_error *error)
{
    const dwki_abbrev *abbrev = die->abbrev_;
    size_t wanted = spec_index(abbrev, name);
    if (wanted == abbrev->spec_count)
        return DWK_NOT_FOUND;
    size_t index = wanted < abbrev->prefix_count ? wanted : abbrev->prefix_count;
    const dwki_spec *spec = &abbrev->specs[index];
    size_t offset = values_offset(die) + spec->prefix_offset;
    if (wanted < abbrev->prefix_count && offset < dwki_unit_plain_end(die->unit)) {
        uint64_t bytes = dwki_load_le64(die->unit->info.section->bytes.data + offset);
        *attr = (dwk_attr){.unit = die->unit,
                           .offset = offset,
                           .raw = (bytes & spec->mask) | spec->constant,
                           .name = name,
                           .form = spec->form};
        return DWK_OK;
    }
    for (size_t one = 1; index <= wanted; index++)
        DWKI_TRY(read_values(die->unit, &abbrev->specs[index], &one, &offset, attr, error));
    return DWK_OK;
}

/* The DIE that `die` takes its missing attributes from. */
static dwk_status source_of(const dwk_die *die, dwk_die *source, dwk_error *error)
{
    static const uint32_t links[] = {DWK_AT_abstract_origin, DWK_AT_specification,
                                     DWK_AT_signature};
    for (size_t i = 0; i < DWKI_COUNT(links); i++) {
        dwk_attr link;
        dwk_status status = dwk_die_attr(die, links[i], &link, error);
        if (status != DWK_NOT_FOUND)
            return status == DWK_OK ? dwk_attr_reference(&link, source, error) : status;
    }
    const dwk_unit *skeleton =
        die->offset == die->unit->info.root_offset ? dwk_unit_skeleton(die->unit) : NULL;
    return skeleton ? dwk_unit_root(skeleton, source, error) : DWK_NOT_FOUND;
}

/* Looks for `name`, or else `older_name`, in each DIE of the chain. */
static dwk_status find_inherited(const dwk_die *die, uint32_t name, uint32_t older_name,
                                 dwk_attr *attr, dwk_error *error)
{
    dwk_die current = *die;
    for (unsigned steps = 0; steps < MAX_INHERITANCE; steps++) {
        dwk_status status = dwk_die_attr(&current, name, attr, error);
        if (status == DWK_NOT_FOUND && older_name != name)
            status = dwk_die_attr(&current, older_name, attr, error);
        if (status != DWK_NOT_FOUND || name == DWK_AT_sibling || name == DWK_AT_declaration)
            return status;
        DWKI_TRY(source_of(&current, &current, error));
    }
    return dwki_unit_fail(die->unit, DWK_E_LIMIT,
                          "origins and specifications form a cycle, or pass the limit", die->offset,
                          MAX_INHERITANCE, error);
}

dwk_status dwk_die_attr_inherited(const dwk_die *die, uint32_t name, dwk_attr *attr,
                                  dwk_error *error)
{
    return find_inherited(die, name, name, attr, error);
}

dwk_status dwk_die_name(const dwk_die *die, const char **name, dwk_error *error)
{
    dwk_attr attr;
    DWKI_TRY(dwk_die_attr_inherited(die, DWK_AT_name, &attr, error));
    return dwk_attr_string(&attr, name, error);
}

dwk_status dwk_die_linkage_name(const dwk_die *die, const char **name, dwk_error *error)
{
    dwk_attr attr;
    DWKI_TRY(find_inherited(die, DWK_AT_linkage_name, DWK_AT_MIPS_linkage_name, &attr, error));
    return dwk_attr_string(&attr, name, error);
}

dwk_status dwk_die_unsigned(const dwk_die *die, uint32_t name, uint64_t *value, dwk_error *error)
{
    dwk_attr attr;
    DWKI_TRY(dwk_die_attr_inherited(die, name, &attr, error));
    return dwk_attr_unsigned(&attr, value, error);
}

dwk_status dwk_die_reference(const dwk_die *die, uint32_t name, dwk_die *target, dwk_error *error)
{
    dwk_attr attr;
    DWKI_TRY(dwk_die_attr_inherited(die, name, &attr, error));
    return dwk_attr_reference(&attr, target, error);
}
