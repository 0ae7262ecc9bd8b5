#include "dump/owners.h"

#include <dwarf/highlevel/line.h>
#include <dwarf/highlevel/lists.h>

static dwk_status add_owner(dwki_owners *owners, dwki_owner owner, dwk_error *error)
{
    return DWKI_PUSH(owners->memory, &owners->list, error, owner);
}

static dwk_status add_lists_of_die(dwki_owners *owners, const dwk_die *die,
                                   const dwk_section *section, dwk_error *error)
{
    dwk_attr attr;
    dwk_attr_iter attrs = dwk_attr_begin(die);
    while (dwk_attr_next(&attrs, &attr, NULL) == DWK_OK) {
        dwk_list_iter list;
        bool is_views = attr.name == DWK_AT_GNU_locviews;
        dwk_status status = is_views ? dwk_die_view_list(die, &list, NULL)
                            : dwk_attr_kind_of(&attr) == DWK_ATTR_LOCATION_LIST
                                ? dwk_attr_list(&attr, &list, NULL)
                                : DWK_NOT_FOUND;
        if (status != DWK_OK || dwk_list_iter_section(&list) != section)
            continue;
        dwki_owner owner = {dwk_list_iter_offset(&list), die->unit, is_views ? die->offset : 0};
        dwk_list_entry first;
        if (!is_views || dwk_list_next(&list, &first, NULL) == DWK_OK)
            DWKI_TRY(add_owner(owners, owner, error));
    }
    return DWK_OK;
}

static dwk_status add_location_lists(dwki_owners *owners, const dwk_unit *unit,
                                     const dwk_section *section, dwk_error *error)
{
    dwk_die die;
    dwk_die_iter walk = dwk_die_begin(unit, 0);
    while (dwk_die_next(&walk, &die, NULL) == DWK_OK)
        DWKI_TRY(add_lists_of_die(owners, &die, section, error));
    return DWK_OK;
}

static dwk_status add_table(dwki_owners *owners, const dwk_unit *unit, dwk_section_id plain_id,
                            const dwk_section *section, dwk_error *error)
{
    dwki_contribution part;
    if (dwki_unit_contribution(unit, plain_id, &part, NULL) != DWK_OK || part.section != section ||
        !(part.has_base || dwk_unit_get_info(unit)->is_split))
        return DWK_OK;
    return add_owner(owners, (dwki_owner){part.base, unit, 0}, error);
}

/* GCC gives no DW_AT_rnglists_base, so the root's own list has to show whose a table is. */
static dwk_status add_root_ranges(dwki_owners *owners, const dwk_unit *unit,
                                  const dwk_section *section, dwk_error *error)
{
    dwk_die root;
    dwk_attr ranges;
    const dwk_section *holder;
    uint64_t offset;
    if (dwk_unit_root(unit, &root, NULL) != DWK_OK ||
        dwk_die_attr(&root, DWK_AT_ranges, &ranges, NULL) != DWK_OK ||
        dwk_attr_section_offset(&ranges, &holder, &offset, NULL) != DWK_OK || holder != section)
        return add_table(owners, unit, DWK_SECTION_RNGLISTS, section, error);
    return add_owner(owners, (dwki_owner){offset, unit, 0}, error);
}

static dwk_status add_unit(dwki_owners *owners, const dwk_unit *unit, const dwk_section *section,
                           dwk_error *error)
{
    dwk_line_table table;
    switch (section->id) {
    case DWK_SECTION_LINE:
    case DWK_SECTION_LINE_DWO:
        if (dwk_unit_line_table(unit, &table, NULL) != DWK_OK || table.section != section)
            return DWK_OK;
        return add_owner(owners, (dwki_owner){table.offset, unit, 0}, error);
    case DWK_SECTION_LOC:
    case DWK_SECTION_LOC_DWO:
    case DWK_SECTION_LOCLISTS:
    case DWK_SECTION_LOCLISTS_DWO: return add_location_lists(owners, unit, section, error);
    case DWK_SECTION_STR_OFFSETS_DWO:
        return add_table(owners, unit, DWK_SECTION_STR_OFFSETS, section, error);
    case DWK_SECTION_RNGLISTS: return add_root_ranges(owners, unit, section, error);
    case DWK_SECTION_RANGES:
    case DWK_SECTION_RNGLISTS_DWO: return DWK_OK;
    default: return add_table(owners, unit, section->id, section, error);
    }
}

static int compare_owners(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwki_owner *)left)->offset,
                            ((const dwki_owner *)right)->offset);
}

static dwk_status find_owners(dwki_owners *owners, const dwk_context *context,
                              const dwk_section *section, dwk_error *error)
{
    *owners = (dwki_owners){.memory = dwki_context_memory(context),
                            .fallback = {.version = 4,
                                         .address_size = dwk_context_target(context)->address_size,
                                         .offset_size = 4,
                                         .big_endian = section->big_endian}};
    bool is_first = true;
    const dwk_unit *unit;
    dwk_status status;
    dwk_unit_iter units = dwk_unit_begin(context);
    while ((status = dwk_unit_next(&units, &unit, NULL)) != DWK_END) {
        if (status != DWK_OK)
            continue;
        if (is_first)
            owners->fallback = dwk_unit_get_info(unit)->encoding;
        is_first = false;
        uint16_t version = dwk_unit_get_info(unit)->encoding.version;
        owners->newest_version =
            version > owners->newest_version ? version : owners->newest_version;
        DWKI_TRY(add_unit(owners, unit, section, error));
    }
    return dwki_sort(owners->memory, owners->list.items, owners->list.count, sizeof(dwki_owner),
                     compare_owners, error);
}

dwk_status dwki_dump_with_owners(dwki_dumper *dumper, const dwk_section *section,
                                 dwki_owned_printer *print, dwk_error *error)
{
    dwki_owners owners;
    dwk_status status = find_owners(&owners, dumper->context, section, error);
    if (status == DWK_OK)
        status = print(dumper, section, &owners, error);
    dwki_release(owners.memory, owners.list.items);
    return status;
}

static size_t count_up_to(const dwki_owners *owners, uint64_t offset)
{
    return dwki_count_up_to(owners->list.items, owners->list.count, sizeof(dwki_owner),
                            offsetof(dwki_owner, offset), offset);
}

const dwki_owner *dwki_owner_before(const dwki_owners *owners, uint64_t offset)
{
    size_t count = count_up_to(owners, offset);
    return count > 0 ? &owners->list.items[count - 1] : NULL;
}

const dwk_unit *dwki_owner_at(const dwki_owners *owners, uint64_t offset)
{
    const dwki_owner *owner = dwki_owner_before(owners, offset);
    return owner && owner->offset == offset ? owner->unit : NULL;
}

uint64_t dwki_owner_after(const dwki_owners *owners, uint64_t offset, uint64_t end)
{
    size_t count = count_up_to(owners, offset);
    return count < owners->list.count && owners->list.items[count].offset < end
               ? owners->list.items[count].offset
               : end;
}
