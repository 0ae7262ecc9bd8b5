#include "pointers.h"

enum {
    OTHER_BASES = DWK_EH_PE_textrel | DWK_EH_PE_funcrel
};

unsigned dwki_written_pointer_size(dwk_writer *writer, uint8_t encoding)
{
    size_t size =
        encoding & OTHER_BASES ? 0 : dwk_pointer_size(encoding, writer->encoding.address_size);
    if (size == 0)
        dwki_writer_fail(writer, DWK_E_UNSUPPORTED,
                         "a pointer must be absolute or pc-relative, and of a fixed size",
                         encoding);
    return (unsigned)size;
}

bool dwki_write_pointer(dwk_writer *writer, uint8_t encoding, dwk_address address)
{
    unsigned size = dwki_written_pointer_size(writer, encoding);
    if (size == 0)
        return false;
    if (address.symbol)
        return dwki_write_relocated(writer, (dwk_fixup){.size = size,
                                                        .kind = encoding & DWK_EH_PE_pcrel
                                                                    ? DWK_FIXUP_PC_RELATIVE
                                                                    : DWK_FIXUP_ABSOLUTE,
                                                        .symbol = address.symbol,
                                                        .addend = (int64_t)address.value});
    dwk_pointer_bases bases = {.section = writer->address,
                               .address_size = writer->encoding.address_size};
    uint8_t bytes[8];
    dwk_bytes encoded = {bytes, 0};
    dwk_error error;
    if (dwk_pointer_encode(address.value, encoding, &bases, writer->size,
                           writer->encoding.big_endian, bytes, sizeof bytes, &encoded.size,
                           &error) != DWK_OK)
        return dwki_writer_fail(writer, error.status, error.what, address.value);
    return dwk_write_bytes(writer, encoded);
}

bool dwki_write_optional_pointer(dwk_writer *writer, uint8_t encoding, dwk_address address)
{
    if (dwki_address_is_null(address))
        encoding &= (uint8_t)~DWK_EH_PE_pcrel;
    return dwki_write_pointer(writer, encoding, address);
}
