#include "sections/info/form.h"

static dwki_layout fixed(uint8_t size)
{
    return (dwki_layout){DWKI_LAYOUT_FIXED, size};
}

dwki_layout dwki_form_layout(uint32_t form, dwk_encoding encoding)
{
    switch (form) {
    case DWK_FORM_flag_present:
    case DWK_FORM_implicit_const: return fixed(0);
    case DWK_FORM_data1:
    case DWK_FORM_ref1:
    case DWK_FORM_flag:
    case DWK_FORM_strx1:
    case DWK_FORM_addrx1: return fixed(1);
    case DWK_FORM_data2:
    case DWK_FORM_ref2:
    case DWK_FORM_strx2:
    case DWK_FORM_addrx2: return fixed(2);
    case DWK_FORM_strx3:
    case DWK_FORM_addrx3: return fixed(3);
    case DWK_FORM_data4:
    case DWK_FORM_ref4:
    case DWK_FORM_ref_sup4:
    case DWK_FORM_strx4:
    case DWK_FORM_addrx4: return fixed(4);
    case DWK_FORM_data8:
    case DWK_FORM_ref8:
    case DWK_FORM_ref_sup8:
    case DWK_FORM_ref_sig8: return fixed(8);
    case DWK_FORM_addr: return fixed(encoding.address_size);
    case DWK_FORM_ref_addr:
        return fixed(encoding.version <= 2 ? encoding.address_size : encoding.offset_size);
    case DWK_FORM_strp:
    case DWK_FORM_line_strp:
    case DWK_FORM_strp_sup:
    case DWK_FORM_sec_offset:
    case DWK_FORM_GNU_ref_alt:
    case DWK_FORM_GNU_strp_alt: return fixed(encoding.offset_size);
    case DWK_FORM_udata:
    case DWK_FORM_ref_udata:
    case DWK_FORM_strx:
    case DWK_FORM_addrx:
    case DWK_FORM_loclistx:
    case DWK_FORM_rnglistx:
    case DWK_FORM_GNU_addr_index:
    case DWK_FORM_GNU_str_index: return (dwki_layout){DWKI_LAYOUT_ULEB, 0};
    case DWK_FORM_sdata: return (dwki_layout){DWKI_LAYOUT_SLEB, 0};
    case DWK_FORM_string: return (dwki_layout){DWKI_LAYOUT_STRING, 0};
    case DWK_FORM_block:
    case DWK_FORM_exprloc: return (dwki_layout){DWKI_LAYOUT_BLOCK, 0};
    case DWK_FORM_block1: return (dwki_layout){DWKI_LAYOUT_BLOCK, 1};
    case DWK_FORM_block2: return (dwki_layout){DWKI_LAYOUT_BLOCK, 2};
    case DWK_FORM_block4: return (dwki_layout){DWKI_LAYOUT_BLOCK, 4};
    case DWK_FORM_data16: return (dwki_layout){DWKI_LAYOUT_DATA16, 16};
    case DWK_FORM_LLVM_addrx_offset: return (dwki_layout){DWKI_LAYOUT_ADDRX_OFFSET, 0};
    case DWK_FORM_indirect: return (dwki_layout){DWKI_LAYOUT_INDIRECT, 0};
    default: return (dwki_layout){DWKI_LAYOUT_UNKNOWN, 0};
    }
}

uint64_t dwki_form_read(dwk_reader *reader, uint32_t form, dwk_encoding encoding, dwk_bytes *bytes)
{
    dwki_layout layout = dwki_form_layout(form, encoding);
    *bytes = (dwk_bytes){NULL, 0};
    switch (layout.kind) {
    case DWKI_LAYOUT_FIXED:
        return layout.size ? dwk_read_unsigned(reader, layout.size) : form == DWK_FORM_flag_present;
    case DWKI_LAYOUT_ULEB: return dwk_read_uleb128(reader);
    case DWKI_LAYOUT_SLEB: return (uint64_t)dwk_read_sleb128(reader);
    case DWKI_LAYOUT_STRING: {
        uint64_t start = dwk_reader_offset(reader);
        bytes->data = (const uint8_t *)dwk_read_string(reader);
        bytes->size = dwk_reader_ok(reader) ? (size_t)(dwk_reader_offset(reader) - start - 1) : 0;
        return bytes->size;
    }
    case DWKI_LAYOUT_BLOCK:
        *bytes = dwk_read_bytes(reader, layout.size ? dwk_read_unsigned(reader, layout.size)
                                                    : dwk_read_uleb128(reader));
        return bytes->size;
    case DWKI_LAYOUT_DATA16: *bytes = dwk_read_bytes(reader, layout.size); return bytes->size;
    case DWKI_LAYOUT_ADDRX_OFFSET: {
        uint64_t index = dwk_read_uleb128(reader);
        if (index > UINT32_MAX)
            dwk_reader_fail(reader, DWK_E_OVERFLOW);
        return index << 32 | dwk_read_u32(reader);
    }
    default: dwk_reader_fail(reader, DWK_E_UNSUPPORTED); return 0;
    }
}
