/* Compiling an abbreviation. */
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
    if (shape == DWKI_SHAPE_FIXED)
        variable = abbrev->spec_count;
    if (size > UINT8_MAX || variable > UINT8_MAX)
        shape = DWKI_SHAPE_OTHER;
    return (dwki_abbrev_entry){.abbrev = abbrev,
                               .tag = source->tag,
                               .shape = (uint8_t)shape,
                               .size = (uint8_t)size,
                               .variable = (uint8_t)variable,
                               .depth_change = (int8_t)(source->children != 0)};
}

dwk_status dwki_abbrev_compile(dwki_arena *arena, const dwk_section *section, uint64_t offset,
                               dwk_encoding encoding, const dwki_abbrev **result, dwk_error *error)
{
    dwk_abbrev source;
    DWKI_TRY(dwk_abbrev_read(section, offset, &source, error));
    if (source.tag == 0)
        return dwki_section_fail(section, DWK_E_MALFORMED, "abbreviation has no tag", offset,
                                 source.code, error);
    if (source.spec_count > DWKI_MAX_ATTRIBUTES)
        return dwki_section_fail(section, DWK_E_LIMIT, "past the limit on attributes in a DIE",
                                 offset, DWKI_MAX_ATTRIBUTES, error);
    size_t groups = source.spec_count ? (source.spec_count - 1) / DWKI_SPEC_GROUP + 1 : 1;
    size_t spec_room = groups * DWKI_SPEC_GROUP;
    size_t size = spec_room * sizeof(dwki_spec) + source.spec_count * sizeof(dwki_skip_step);
    dwk_reader r = dwki_section_reader(section, offset);
    dwk_read_uleb128(&r);
    dwk_bytes declaration = dwk_read_bytes(&r, source.end_offset - dwk_reader_offset(&r));
    size_t before = (declaration.size / _Alignof(dwki_abbrev) + 1) * _Alignof(dwki_abbrev);
    uint8_t *block = dwki_arena_allocate(arena, 1, before + sizeof(dwki_abbrev) + size, error);
    if (!block)
        return DWK_E_NO_MEMORY;
    dwki_abbrev *abbrev = (dwki_abbrev *)(block + before);
    abbrev->declaration =
        (dwk_bytes){memcpy(block, declaration.data, declaration.size), declaration.size};
    dwki_skip_step *steps = (dwki_skip_step *)(abbrev->specs + spec_room);
    compile_specs(&source, encoding, abbrev, steps);
    abbrev->steps = steps;
    abbrev->entry = entry_for(abbrev, &source);
    abbrev->encoding_key = dwki_encoding_key(encoding);
    *result = abbrev;
    return DWK_OK;
}
