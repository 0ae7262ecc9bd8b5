/* One table of abbreviations for all of a builder's units, numbered by first use. */
#include "builder/state.h"

typedef struct built_abbrev {
    uint64_t code;
    uint32_t tag;
    bool has_children;
    size_t spec_count;
    dwki_built_spec specs[];
} built_abbrev;

static void write_abbrev(dwk_writer *out, const built_abbrev *abbrev)
{
    dwki_write_uleb128(out, abbrev->code);
    dwki_write_uleb128(out, abbrev->tag);
    dwki_write_byte(out, abbrev->has_children);
    for (size_t i = 0; i < abbrev->spec_count; i++) {
        dwki_write_uleb128(out, abbrev->specs[i].name);
        dwki_write_uleb128(out, abbrev->specs[i].form);
        if (abbrev->specs[i].form == DWK_FORM_implicit_const)
            dwki_write_sleb128(out, abbrev->specs[i].constant);
    }
    dwki_write_unsigned(out, 0, 2);
}

/* The open DIE's abbreviation, or NULL if out of memory. */
static const built_abbrev *abbrev_of_die(dwk_builder *b, bool has_children)
{
    uint64_t hash = dwki_hash_mix(b->spec_hash, (uint64_t)b->tag * 2 + has_children);
    size_t specs_size = b->spec_count * sizeof *b->specs, probe = 0;
    for (const dwki_hash_slot *slot; (slot = dwki_hash_next(&b->abbrevs, hash, &probe));) {
        const built_abbrev *known = slot->item;
        if (known->tag == b->tag && known->has_children == has_children &&
            known->spec_count == b->spec_count && memcmp(known->specs, b->specs, specs_size) == 0)
            return known;
    }
    dwki_output *table = &b->outputs[DWKI_OUT_ABBREV];
    built_abbrev *added =
        dwki_arena_allocate(&b->arena, sizeof *added + specs_size, 1, &b->failure);
    if (!added || !dwki_output_reserve(table, (b->spec_count + 1) * DWKI_FIELD_ROOM) ||
        dwki_hash_add(&b->memory, &b->abbrevs, hash, added, &b->failure) != DWK_OK)
        return NULL;
    *added = (built_abbrev){++b->abbrev_count, b->tag, has_children, b->spec_count};
    memcpy(added->specs, b->specs, specs_size);
    write_abbrev(&table->writer, added);
    return added;
}

/* A DIE opens with one byte for its code. A longer code moves its values, and all that points at
 * their fields. */
static bool widen_code(dwk_builder *b, unsigned extra)
{
    dwki_output *info = &b->outputs[DWKI_OUT_INFO];
    if (!dwki_output_reserve(info, extra))
        return false;
    uint8_t *die = info->writer.data + b->die_offset;
    memmove(die + extra, die, info->writer.size - b->die_offset);
    info->writer.size += extra;
    for (size_t i = b->die_late; i < b->late.count; i++)
        if (b->late.items[i].output == DWKI_OUT_INFO)
            b->late.items[i].field += extra;
    for (size_t i = info->fixups.count; i > 0 && info->fixups.items[i - 1].offset > b->die_offset;
         i--)
        info->fixups.items[i - 1].offset += extra;
    return true;
}

bool dwki_builder_seal_die(dwk_builder *b, bool has_children)
{
    b->takes_attrs = false;
    const built_abbrev *abbrev = abbrev_of_die(b, has_children);
    if (!abbrev)
        return false;
    unsigned size = dwki_uleb128_size(abbrev->code);
    if (size > 1 && !widen_code(b, size - 1))
        return false;
    dwki_patch_leb128(&b->outputs[DWKI_OUT_INFO].writer, b->die_offset, abbrev->code, 0, size);
    return true;
}
