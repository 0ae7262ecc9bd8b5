#include <dwki/write.h>

dwk_writer dwk_writer_begin(uint8_t *data, size_t capacity, dwk_encoding encoding)
{
    dwk_writer writer = {.data = data, .capacity = data ? capacity : 0, .encoding = encoding};
    if (encoding.version == 0)
        writer.encoding.version = 5;
    else if (encoding.version < 2 || encoding.version > 5)
        dwki_writer_fail(&writer, DWK_E_UNSUPPORTED, "unknown DWARF version", encoding.version);
    if (encoding.offset_size != 8)
        writer.encoding.offset_size = 4;
    if (encoding.offset_size != 0 && encoding.offset_size != writer.encoding.offset_size)
        dwki_misuse(&writer, "the offset size is not 4 or 8", encoding.offset_size);
    if (encoding.address_size < 1 || encoding.address_size > 8) {
        dwki_misuse(&writer, "the address size is not from 1 to 8", encoding.address_size);
        writer.encoding.address_size = 8;
    }
    return writer;
}

dwk_status dwk_writer_status(const dwk_writer *writer, dwk_error *error)
{
    if (!dwki_writer_ok(writer))
        return dwki_fail_value(error, writer->status_, writer->what_, writer->failed_offset_,
                               writer->failed_value_);
    if (writer->size > writer->capacity)
        return dwki_fail_value(error, DWK_E_LIMIT, "the buffer is too small for this many bytes",
                               writer->capacity, writer->size);
    return DWK_OK;
}

bool dwk_write_bytes(dwk_writer *writer, dwk_bytes bytes)
{
    dwki_write_bytes(writer, bytes.data, bytes.size);
    return dwki_writer_ok(writer);
}

bool dwk_write_unsigned(dwk_writer *writer, uint64_t value, unsigned size)
{
    if (size < 1 || size > 8)
        return dwki_misuse(writer, "a number's size is not from 1 to 8", size);
    if (value > dwki_address_mask(size))
        return dwki_writer_fail(writer, DWK_E_OVERFLOW, "a number does not fit its field", value);
    dwki_write_unsigned(writer, value, size);
    return dwki_writer_ok(writer);
}

bool dwk_write_uleb128(dwk_writer *writer, uint64_t value)
{
    dwki_write_uleb128(writer, value);
    return dwki_writer_ok(writer);
}

bool dwk_write_sleb128(dwk_writer *writer, int64_t value)
{
    dwki_write_sleb128(writer, value);
    return dwki_writer_ok(writer);
}

bool dwk_write_address(dwk_writer *writer, dwk_address address)
{
    if (!address.symbol)
        return dwk_write_unsigned(writer, address.value, writer->encoding.address_size);
    return dwki_write_relocated(writer, (dwk_fixup){.size = writer->encoding.address_size,
                                                    .kind = DWK_FIXUP_ABSOLUTE,
                                                    .symbol = address.symbol,
                                                    .addend = (int64_t)address.value});
}

bool dwk_write_offset(dwk_writer *writer, const char *section, uint64_t offset)
{
    if (!writer->relocate)
        return dwk_write_unsigned(writer, offset, writer->encoding.offset_size);
    return dwki_write_relocated(writer, (dwk_fixup){.size = writer->encoding.offset_size,
                                                    .kind = DWK_FIXUP_SECTION_OFFSET,
                                                    .section = section,
                                                    .addend = (int64_t)offset});
}
