#include "sections/info/value.h"

dwk_status dwki_value_read(const dwk_unit *unit, const dwki_spec *spec, size_t *offset,
                           dwk_attr *attr, dwk_error *error)
{
    dwk_reader r = dwki_unit_reader(unit, *offset);
    uint64_t form = spec->form;
    while (form == DWK_FORM_indirect)
        form = dwk_read_uleb128(&r);
    *attr = (dwk_attr){.unit = unit,
                       .offset = dwk_reader_offset(&r),
                       .name = spec->name,
                       .form = form > UINT32_MAX ? 0 : (uint32_t)form};
    /* The number of an implicit constant follows its form, wherever that is (DWARF 6 draft, 7.5.3).
     */
    uint32_t stored_form =
        form == DWK_FORM_implicit_const && spec->form != form ? DWK_FORM_sdata : attr->form;
    dwk_bytes bytes;
    attr->raw = dwk_read_form(&r, stored_form, unit->info.encoding, &bytes) | spec->constant;

    dwk_status status = dwk_reader_status(&r, NULL);
    if (status == DWK_OK) {
        *offset = (size_t)dwk_reader_offset(&r);
        return DWK_OK;
    }
    const char *what = status == DWK_E_UNSUPPORTED ? "unknown form"
                       : status == DWK_E_OVERFLOW  ? "attribute does not fit 64 bits, in form"
                                                   : "attribute runs past the unit, in form";
    return dwki_unit_fail(unit, status, what, *offset, form, error);
}

dwk_status dwki_values_skip(const dwk_unit *unit, const dwki_abbrev *abbrev, size_t *offset,
                            dwk_error *error)
{
    size_t end = (size_t)unit->info.end_offset;
    size_t after = dwki_values_try_skip(unit->info.section->bytes.data, *offset, end, abbrev);
    if (after <= end) {
        *offset = after;
        return DWK_OK;
    }
    dwk_attr attr;
    for (size_t i = 0; i < abbrev->spec_count; i++)
        DWKI_TRY(dwki_value_read(unit, &abbrev->specs[i], offset, &attr, error));
    return DWK_OK;
}
