/* The tree of DIEs, and the unit around it (DWARF 5, 7.5.1). */
#include "builder/state.h"

static bool is_unit_tag(uint32_t tag)
{
    return tag == DWK_TAG_compile_unit || tag == DWK_TAG_partial_unit || tag == DWK_TAG_type_unit ||
           tag == DWK_TAG_skeleton_unit;
}

static bool begin_unit(dwk_builder *b, uint32_t tag)
{
    dwki_output *info = &b->outputs[DWKI_OUT_INFO];
    dwk_writer *out = &info->writer;
    if (tag != DWK_TAG_compile_unit && tag != DWK_TAG_partial_unit)
        return dwki_builder_misuse(b, "a root must be a compilation or partial unit, not tag", tag);
    if (!dwki_output_reserve(info, DWKI_FIELD_ROOM))
        return false;
    b->unit_offset = out->size;
    b->unit_late = b->late.count;
    b->has_base = b->has_lines = false;
    info->length_start = dwki_length_begin(out, out->encoding.offset_size);
    dwki_write_unsigned(out, out->encoding.version, 2);
    if (out->encoding.version >= 5) {
        dwki_write_byte(out, tag == DWK_TAG_partial_unit ? DWK_UT_partial : DWK_UT_compile);
        dwki_write_byte(out, out->encoding.address_size);
    }
    dwk_write_offset(out, dwk_section_name(DWK_SECTION_ABBREV), 0);
    if (out->encoding.version < 5)
        dwki_write_byte(out, out->encoding.address_size);
    return dwki_builder_settle(info);
}

static bool end_unit(dwk_builder *b)
{
    if (b->has_lines)
        dwk_line_writer_end(&b->lines, NULL);
    b->has_lines = false;
    for (size_t i = 0; i < DWKI_OUT_COUNT; i++) {
        dwki_output *output = &b->outputs[i];
        if (output->length_start != 0)
            dwki_length_end(&output->writer, output->length_start, b->options.encoding.offset_size);
        output->length_start = 0;
        dwki_builder_settle(output);
    }
    return dwki_builder_ok(b) && dwki_resolve_references(b, b->unit_late, false);
}

static bool define_label(dwk_builder *b, dwk_label label, uint64_t offset)
{
    if (!dwki_label_exists(b, label))
        return false;
    if (dwki_label_offset(b, label) != 0)
        return dwki_builder_misuse(b, "two DIEs define label", label);
    b->labels.items[label - 1] += offset * 2;
    return true;
}

bool dwk_builder_die(dwk_builder *builder, uint32_t tag, dwk_label label)
{
    dwk_builder *b = builder;
    dwki_output *info = &b->outputs[DWKI_OUT_INFO];
    if (!dwki_builder_ok(b) || (b->takes_attrs && !dwki_builder_seal_die(b, true)))
        return false;
    if (b->depth > 0 && (tag == 0 || tag > DWK_TAG_hi_user || is_unit_tag(tag)))
        return dwki_builder_misuse(b, "a child cannot have tag", tag);
    if ((b->depth == 0 && !begin_unit(b, tag)) || !dwki_output_reserve(info, 1) ||
        (label != 0 && !define_label(b, label, info->writer.size)))
        return false;
    b->depth++;
    b->takes_attrs = true;
    b->tag = tag;
    b->die_offset = info->writer.size++;
    b->die_late = b->late.count;
    b->spec_hash = 0;
    b->spec_count = 0;
    return true;
}

bool dwk_builder_end(dwk_builder *builder)
{
    dwki_output *info = &builder->outputs[DWKI_OUT_INFO];
    if (!dwki_builder_ok(builder) || builder->depth == 0)
        return dwki_builder_misuse(builder, "no DIE is open", 0);
    if (builder->takes_attrs)
        dwki_builder_seal_die(builder, false);
    else if (dwki_output_reserve(info, 1))
        dwki_write_byte(&info->writer, 0);
    return dwki_builder_ok(builder) && (--builder->depth > 0 || end_unit(builder));
}
