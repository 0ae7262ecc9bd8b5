/* Reads and writes values by the table of forms. */
#include <dwki/form.h>
#include <dwki/write.h>

uint64_t dwk_read_form(dwk_reader *reader, uint32_t form, dwk_encoding encoding, dwk_bytes *bytes)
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

static bool write_inline_string(dwk_writer *writer, dwk_bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == 0)
            return dwki_misuse(writer, "a string holds a zero byte", i);
    dwki_write_bytes(writer, text.data, text.size);
    return dwk_write_unsigned(writer, 0, 1);
}

bool dwk_write_form(dwk_writer *writer, uint32_t form, uint64_t number, dwk_bytes bytes)
{
    dwki_layout layout = dwki_form_layout(form, writer->encoding);
    switch (layout.kind) {
    case DWKI_LAYOUT_FIXED:
        if (form == DWK_FORM_flag_present && number == 0)
            return dwki_misuse(writer, "DW_FORM_flag_present cannot be false", number);
        return layout.size ? dwk_write_unsigned(writer, number, layout.size)
                           : dwki_writer_ok(writer);
    case DWKI_LAYOUT_ULEB: return dwk_write_uleb128(writer, number);
    case DWKI_LAYOUT_SLEB: return dwk_write_sleb128(writer, (int64_t)number);
    case DWKI_LAYOUT_STRING: return write_inline_string(writer, bytes);
    case DWKI_LAYOUT_BLOCK:
        return (layout.size ? dwk_write_unsigned(writer, bytes.size, layout.size)
                            : dwk_write_uleb128(writer, bytes.size)) &&
               dwk_write_bytes(writer, bytes);
    case DWKI_LAYOUT_DATA16:
        return bytes.size == layout.size
                   ? dwk_write_bytes(writer, bytes)
                   : dwki_misuse(writer, "DW_FORM_data16 takes 16 bytes", bytes.size);
    case DWKI_LAYOUT_ADDRX_OFFSET:
        dwki_write_uleb128(writer, number >> 32);
        return dwk_write_unsigned(writer, number & UINT32_MAX, 4);
    default: return dwki_writer_fail(writer, DWK_E_UNSUPPORTED, "unknown form", form);
    }
}
