/* Labels, and the fields that refer to them. */
#include "builder/state.h"

dwk_label dwk_builder_label(dwk_builder *builder, uint32_t flags)
{
    if (flags & ~(uint32_t)DWK_LABEL_ANY_UNIT)
        dwki_builder_misuse(builder, "unknown flags for a label", flags);
    if (builder->labels.count == UINT32_MAX)
        dwki_builder_fail(builder, DWK_E_LIMIT, "too many labels", UINT32_MAX);
    if (!dwki_builder_ok(builder) ||
        DWKI_RESERVE(&builder->memory, &builder->labels, 1, &builder->failure) != DWK_OK)
        return 0;
    builder->labels.items[builder->labels.count++] = flags;
    return (dwk_label)builder->labels.count;
}

static bool fill_reference(dwk_builder *b, dwki_late_reference reference)
{
    dwk_writer *out = &b->outputs[reference.output].writer;
    uint64_t offset = dwki_label_offset(b, reference.label);
    if (reference.kind != DWKI_IN_SECTION) {
        if (offset < b->unit_offset)
            return dwki_builder_misuse(b, "this reference cannot leave its unit, for label",
                                       reference.label);
        offset -= b->unit_offset;
    }
    bool is_uleb = reference.kind == DWKI_IN_UNIT_ULEB;
    if (is_uleb ? dwki_uleb128_size(offset) > reference.size
                : offset > dwki_address_mask(reference.size))
        return dwki_builder_fail(b, DWK_E_OVERFLOW, "a reference does not reach label",
                                 reference.label);
    if (is_uleb)
        dwki_patch_leb128(out, reference.field, offset, 0, reference.size);
    else
        dwki_patch_unsigned(out, reference.field, offset, reference.size);
    return true;
}

bool dwki_write_reference(dwki_output *output, dwk_label label, dwki_reference_kind kind,
                          unsigned size)
{
    dwk_builder *b = output->builder;
    dwki_late_reference reference = {output->writer.size, label, (uint8_t)(output - b->outputs),
                                     (uint8_t)kind, (uint8_t)size};
    if (kind != DWKI_IN_SECTION)
        output->writer.size += size;
    else if (!dwk_write_offset(&output->writer, dwk_section_name(DWK_SECTION_INFO), 0) ||
             !dwki_builder_ok(b))
        return dwki_builder_settle(output);
    if (dwki_label_offset(b, label) != 0)
        return fill_reference(b, reference);
    dwk_status status = DWKI_PUSH(&b->memory, &b->late, &b->failure, reference);
    return status == DWK_OK;
}

bool dwki_resolve_references(dwk_builder *b, size_t first, bool final)
{
    size_t waiting = first;
    for (size_t i = first; i < b->late.count; i++) {
        dwki_late_reference reference = b->late.items[i];
        bool may_wait = !final && reference.kind == DWKI_IN_SECTION &&
                        b->labels.items[reference.label - 1] & DWK_LABEL_ANY_UNIT;
        if (dwki_label_offset(b, reference.label) != 0) {
            if (!fill_reference(b, reference))
                return false;
        } else if (may_wait) {
            b->late.items[waiting++] = reference;
        } else {
            return dwki_builder_misuse(
                b, final ? "no DIE defines label" : "no DIE of the unit defines label",
                reference.label);
        }
    }
    b->late.count = waiting;
    return true;
}
