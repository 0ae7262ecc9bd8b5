/* The attributes of the open DIE whose values are in the DIE itself, or are strings. */
#include "builder/state.h"

#include <dwarf/lowlevel/form.h>

/* An attribute that is not known may have any class. */
static DWKI_NOINLINE dwk_classes look_up_classes(dwk_builder *b, uint32_t name)
{
    dwk_classes classes = dwk_attribute_classes(name);
    if (classes == 0 && name != 0 && name <= DWK_AT_hi_user)
        classes = UINT32_MAX;
    if (name < DWKI_CACHED_ATTR_NAMES)
        b->attr_classes[name] = classes;
    return classes;
}

DWKI_ALWAYS_INLINE bool begin_attr(dwk_builder *b, dwki_built_spec spec, dwk_classes classes,
                                   size_t room)
{
    if (DWKI_UNLIKELY(!dwki_builder_ok(b) || !b->takes_attrs))
        return dwki_builder_misuse(b, "no DIE is open, or it has a child, for attribute",
                                   spec.name);
    dwk_classes allowed = spec.name < DWKI_CACHED_ATTR_NAMES ? b->attr_classes[spec.name] : 0;
    if (DWKI_UNLIKELY(!(allowed & classes)) && !(look_up_classes(b, spec.name) & classes))
        return dwki_builder_misuse(b, "that kind of value does not suit attribute", spec.name);
    size_t count = b->spec_count;
    for (size_t i = 0; i < count; i++)
        if (DWKI_UNLIKELY(b->specs[i].name == spec.name))
            return dwki_builder_misuse(b, "the DIE already has attribute", spec.name);
    if (DWKI_UNLIKELY(count == DWKI_MAX_BUILT_ATTRS))
        return dwki_builder_fail(b, DWK_E_LIMIT, "a DIE has too many attributes", count);
    b->specs[count] = spec;
    b->spec_count = count + 1;
    b->spec_hash =
        dwki_hash_mix(b->spec_hash, (uint64_t)spec.constant << 32 ^ spec.name << 16 ^ spec.form);
    return dwki_output_reserve(&b->outputs[DWKI_OUT_INFO], DWKI_FIELD_ROOM + room);
}

bool dwki_builder_begin_attr(dwk_builder *b, uint32_t name, uint32_t form, dwk_classes classes,
                             size_t room)
{
    return begin_attr(b, (dwki_built_spec){name, form, 0}, classes, room);
}

static inline bool write_offset_value(dwk_builder *b, const dwki_output *target, uint64_t offset)
{
    dwki_output *info = &b->outputs[DWKI_OUT_INFO];
    if (!b->options.relocate && b->options.encoding.offset_size == 4 && offset <= UINT32_MAX) {
        dwki_write_unsigned(&info->writer, offset, 4);
        return dwki_builder_ok(b);
    }
    dwk_write_offset(&info->writer, dwk_section_name(target->id), offset);
    return dwki_builder_settle(info);
}

bool dwki_builder_offset_attr(dwk_builder *b, uint32_t name, dwk_classes classes,
                              const dwki_output *target)
{
    return dwki_builder_begin_attr(b, name, DWK_FORM_sec_offset, classes, 0) &&
           write_offset_value(b, target, target->writer.size);
}

/* File 0 means none before version 5. A root's own file is not checked before its table starts. */
static inline bool check_file_number(dwk_builder *b, uint32_t name, uint64_t file)
{
    if ((name != DWK_AT_decl_file && name != DWK_AT_call_file) || file == 0 ||
        (b->has_lines ? file <= b->file_count : b->depth == 1))
        return true;
    return dwki_builder_misuse(b, "the unit's line table has no file", file);
}

bool dwk_builder_string(dwk_builder *builder, uint32_t name, const char *text)
{
    if (!text)
        return dwki_builder_misuse(builder, "a string is NULL, for attribute", name);
    size_t length = strlen(text);
    bool is_short = length < builder->options.encoding.offset_size;
    dwki_built_spec spec = {name, is_short ? DWK_FORM_string : DWK_FORM_strp, 0};
    if (!begin_attr(builder, spec, DWK_CLASSES_STRING, 0))
        return false;
    if (is_short) {
        dwki_write_string(&builder->outputs[DWKI_OUT_INFO].writer, text);
        return true;
    }
    dwki_output *strings = &builder->outputs[DWKI_OUT_STR];
    return write_offset_value(builder, strings, dwki_output_string(strings, text, length));
}

/* Constants are LEB128, since readers differ on the sign of DW_FORM_data1 to data8. */

bool dwk_builder_unsigned(dwk_builder *builder, uint32_t name, uint64_t value)
{
    if (!begin_attr(builder, (dwki_built_spec){name, DWK_FORM_udata, 0}, DWK_CLASSES_CONSTANT, 0))
        return false;
    dwki_write_uleb128(&builder->outputs[DWKI_OUT_INFO].writer, value);
    return check_file_number(builder, name, value);
}

bool dwk_builder_signed(dwk_builder *builder, uint32_t name, int64_t value)
{
    if (!dwki_builder_begin_attr(builder, name, DWK_FORM_sdata, DWK_CLASSES_CONSTANT, 0))
        return false;
    dwki_write_sleb128(&builder->outputs[DWKI_OUT_INFO].writer, value);
    return check_file_number(builder, name, (uint64_t)value);
}

bool dwk_builder_flag(dwk_builder *builder, uint32_t name)
{
    return begin_attr(builder, (dwki_built_spec){name, DWK_FORM_flag_present, 0}, DWK_CLASSES_FLAG,
                      0);
}

bool dwk_builder_address(dwk_builder *builder, uint32_t name, dwk_address address)
{
    if (!dwki_builder_begin_attr(builder, name, DWK_FORM_addr, DWK_CLASSES_ADDRESS, 0))
        return false;
    if (builder->depth == 1 && name == DWK_AT_low_pc) {
        builder->base = address;
        builder->has_base = true;
    }
    dwk_write_address(&builder->outputs[DWKI_OUT_INFO].writer, address);
    return dwki_builder_settle(&builder->outputs[DWKI_OUT_INFO]);
}

bool dwk_builder_reference(dwk_builder *builder, uint32_t name, dwk_label target)
{
    if (!dwki_label_exists(builder, target))
        return false;
    dwki_output *info = &builder->outputs[DWKI_OUT_INFO];
    uint64_t offset = dwki_label_offset(builder, target), in_unit = offset - builder->unit_offset;
    bool is_near = offset > builder->unit_offset && in_unit <= UINT16_MAX;
    bool is_far = offset != 0 ? offset < builder->unit_offset
                              : builder->labels.items[target - 1] & DWK_LABEL_ANY_UNIT;
    uint32_t form = is_far ? DWK_FORM_ref_addr : is_near ? DWK_FORM_ref2 : DWK_FORM_ref4;
    if (!begin_attr(builder, (dwki_built_spec){name, form, 0}, DWK_CLASSES_REFERENCE, 0))
        return false;
    if (is_near) {
        dwki_write_unsigned(&info->writer, in_unit, 2);
        return true;
    }
    return is_far ? dwki_write_reference(info, target, DWKI_IN_SECTION,
                                         builder->options.encoding.offset_size)
                  : dwki_write_reference(info, target, DWKI_IN_UNIT, 4);
}

bool dwk_builder_form(dwk_builder *builder, uint32_t name, uint32_t form, uint64_t number,
                      dwk_bytes bytes)
{
    const dwk_classes self_contained =
        DWK_CLASSES_CONSTANT | DWK_CLASSES_FLAG | DWK_CLASSES_BLOCK | DWK_CLASSES_EXPRLOC;
    uint32_t version = builder->options.encoding.version;
    dwk_classes classes = dwk_form_classes(form, version);
    if (!(classes & self_contained) && form != DWK_FORM_string && form != DWK_FORM_ref_sig8)
        return dwki_builder_misuse(builder, "only the builder can lay out a value of form", form);
    if (version < 5 && dwk_constant_version(DWK_FAMILY_FORM, form) > version)
        return dwki_builder_misuse(builder, "version 4 lacks form", form);
    dwki_built_spec spec = {name, form, form == DWK_FORM_implicit_const ? (int64_t)number : 0};
    dwki_output *info = &builder->outputs[DWKI_OUT_INFO];
    return begin_attr(builder, spec, classes, bytes.size) &&
           check_file_number(builder, name, number) &&
           (dwk_write_form(&info->writer, form, number, bytes) || dwki_builder_settle(info));
}
