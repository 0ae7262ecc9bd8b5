/* Compiling each distinct abbreviation once. */
#include "sections/info/value.h"

#include <dwarf/highlevel/abbrev.h>

static void compile_specs(dwk_abbrev *source, dwk_encoding encoding, dwki_abbrev *abbrev,
                          dwki_skip_step *steps)
{
    uint16_t *fixed_run = &abbrev->prefix_size;
    for (dwk_abbrev_spec read; dwk_abbrev_spec_next(source, &read); abbrev->spec_count++) {
        dwki_layout layout = dwki_form_layout(read.form, encoding);
        abbrev->specs[abbrev->spec_count] = (dwki_spec){
            .name = read.name,
            .form = read.form,
            .mask = dwki_address_mask(layout.size),
            .constant = read.form == DWK_FORM_flag_present ? 1 : (uint64_t)read.implicit_const,
            .layout = layout,
            .prefix_offset = abbrev->prefix_size,
        };
        if (layout.kind == DWKI_LAYOUT_FIXED) {
            *fixed_run = (uint16_t)(*fixed_run + layout.size);
            if (abbrev->step_count == 0)
                abbrev->prefix_count++;
        } else {
            steps[abbrev->step_count] = (dwki_skip_step){0, layout};
            fixed_run = &steps[abbrev->step_count++].fixed_after;
        }
    }
}

static bool is_short_block(const dwki_skip_step *step)
{
    return step->layout.kind == DWKI_LAYOUT_BLOCK && step->layout.size <= 1;
}

static unsigned shape_of(const dwki_skip_step *steps, size_t count)
{
    if (count == 0)
        return DWKI_SHAPE_FIXED;
    if (count == 1 && steps[0].layout.kind == DWKI_LAYOUT_STRING)
        return DWKI_SHAPE_STRING;
    if (count == 1 && is_short_block(&steps[0]))
        return DWKI_SHAPE_BLOCK;
    bool is_pair = count == 2 && is_short_block(&steps[0]) && steps[0].fixed_after == 0 &&
                   is_short_block(&steps[1]);
    return is_pair ? DWKI_SHAPE_TWO_BLOCKS : DWKI_SHAPE_OTHER;
}

static dwki_abbrev_entry entry_for(const dwki_abbrev *abbrev, const dwk_abbrev *source)
{
    unsigned shape = shape_of(abbrev->steps, abbrev->step_count);
    unsigned variable = 1u + abbrev->prefix_size, size = variable;
    for (size_t i = 0; i < abbrev->step_count; i++)
        size += 1u + abbrev->steps[i].fixed_after;
    return (dwki_abbrev_entry){.abbrev = abbrev,
                               .tag = source->tag,
                               .shape = (uint8_t)(size > UINT8_MAX ? DWKI_SHAPE_OTHER : shape),
                               .size = (uint8_t)size,
                               .variable = (uint8_t)variable,
                               .depth_change = (int8_t)(source->children != 0)};
}

static dwk_status compile(dwki_arena *arena, const dwk_section *section, uint64_t offset,
                          dwk_encoding encoding, dwki_abbrev **result, dwk_error *error)
{
    dwk_abbrev source;
    DWKI_TRY(dwk_abbrev_read(section, offset, &source, error));
    if (source.tag == 0)
        return dwki_section_fail(section, DWK_E_MALFORMED, "abbreviation has no tag", offset,
                                 source.code, error);
    if (source.spec_count > DWKI_MAX_ATTRIBUTES)
        return dwki_section_fail(section, DWK_E_LIMIT, "past the limit on attributes in a DIE",
                                 offset, DWKI_MAX_ATTRIBUTES, error);
    size_t size = source.spec_count * (sizeof(dwki_spec) + sizeof(dwki_skip_step));
    dwki_abbrev *abbrev = dwki_arena_allocate(arena, 1, sizeof *abbrev + size, error);
    if (!abbrev)
        return DWK_E_NO_MEMORY;
    dwki_skip_step *steps = (dwki_skip_step *)(abbrev->specs + source.spec_count);
    compile_specs(&source, encoding, abbrev, steps);
    abbrev->steps = steps;
    abbrev->entry = entry_for(abbrev, &source);
    abbrev->encoding_key = dwki_encoding_key(encoding);
    dwk_reader r = dwki_section_reader(section, offset);
    dwk_read_uleb128(&r);
    abbrev->declaration = dwk_read_bytes(&r, source.end_offset - dwk_reader_offset(&r));
    *result = abbrev;
    return DWK_OK;
}

/* Hashes up to the first two zero bytes. They are at or before the declaration's end, so equal
 * declarations hash alike, with no need to parse them. */
static uint64_t hash_declaration(dwk_bytes rest, uint64_t hash)
{
    for (size_t i = 0; i + 8 <= rest.size; i += 7) {
        uint64_t word = dwki_load_le64(rest.data + i);
        uint64_t pairs = dwki_zero_bytes(word | word >> 8 | (uint64_t)0xff << 56);
        if (pairs)
            return dwki_hash_mix(hash, word & (pairs ^ (pairs - 1)));
        hash = dwki_hash_mix(hash, word);
    }
    return hash;
}

dwk_status dwki_abbrev_intern(dwki_abbrev_store *store, const dwk_section *section, dwk_reader *r,
                              dwk_encoding encoding, uint64_t *code, const dwki_abbrev **abbrev,
                              dwk_error *error)
{
    uint64_t offset = dwk_reader_offset(r);
    *code = dwk_reader_left(r) > 0 ? dwk_read_uleb128(r) : 0;
    if (*code == 0)
        return dwk_reader_ok(r) ? DWK_END : dwki_section_status(section, r, error);
    dwk_bytes rest = dwk_reader_rest(r);
    uint32_t key = dwki_encoding_key(encoding);
    uint64_t hash = hash_declaration(rest, key);
    size_t probe = 0;
    for (const dwki_hash_slot *slot; (slot = dwki_hash_next(&store->abbrevs, hash, &probe));) {
        const dwki_abbrev *known = slot->item;
        dwk_bytes bytes = known->declaration;
        if (known->encoding_key == key && bytes.size <= rest.size &&
            memcmp(bytes.data, rest.data, bytes.size) == 0) {
            *abbrev = known;
            dwk_reader_skip(r, bytes.size);
            return DWK_OK;
        }
    }
    dwki_abbrev *compiled = NULL;
    DWKI_TRY(compile(&store->arena, section, offset, encoding, &compiled, error));
    *abbrev = compiled;
    dwk_reader_skip(r, compiled->declaration.size);
    return dwki_hash_add(store->arena.memory, &store->abbrevs, hash, compiled, error);
}
