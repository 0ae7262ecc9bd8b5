#include <dwarf/lowlevel/pointer.h>

#include <dwki/write.h>

enum {
    FORMAT_MASK = 0x0f,
    SIGNED_BIT = 0x08,
    WIDTH_MASK = 0x07,
    RELATIVE_TO_MASK = 0x70,
};

static bool is_aligned(uint8_t encoding)
{
    return (encoding & RELATIVE_TO_MASK) == DWK_EH_PE_aligned;
}

bool dwk_pointer_encoding_is_valid(uint8_t encoding)
{
    if (is_aligned(encoding))
        return (encoding & FORMAT_MASK) == DWK_EH_PE_absptr;
    return encoding == DWK_EH_PE_omit || ((encoding & WIDTH_MASK) <= DWK_EH_PE_udata8 &&
                                          (encoding & RELATIVE_TO_MASK) <= DWK_EH_PE_funcrel);
}

/* Of the number alone, without padding. 0 for a LEB128. */
static unsigned stored_size(uint8_t encoding, uint8_t address_size)
{
    unsigned width = encoding & WIDTH_MASK;
    if (width == DWK_EH_PE_absptr)
        return address_size;
    return width == DWK_EH_PE_uleb128 ? 0 : 1u << (width - 1);
}

size_t dwk_pointer_size(uint8_t encoding, uint8_t address_size)
{
    if (encoding == DWK_EH_PE_omit || is_aligned(encoding) ||
        !dwk_pointer_encoding_is_valid(encoding))
        return 0;
    return stored_size(encoding, address_size);
}

static bool is_usable(uint8_t encoding, const dwk_pointer_bases *bases)
{
    return dwk_pointer_encoding_is_valid(encoding) && bases->address_size >= 1 &&
           bases->address_size <= 8;
}

/* The base of a pointer that is stored at `offset`. False if it is not known. */
static bool find_base(uint8_t encoding, const dwk_pointer_bases *bases, uint64_t offset,
                      uint64_t *base)
{
    switch (encoding & RELATIVE_TO_MASK) {
    case DWK_EH_PE_pcrel: *base = bases->section + offset; return true;
    case DWK_EH_PE_textrel: *base = bases->text; return bases->known & DWK_BASE_TEXT;
    case DWK_EH_PE_datarel: *base = bases->data; return bases->known & DWK_BASE_DATA;
    case DWK_EH_PE_funcrel: *base = bases->function; return bases->known & DWK_BASE_FUNCTION;
    default: *base = 0; return true;
    }
}

static size_t padding(uint8_t encoding, const dwk_pointer_bases *bases, uint64_t offset)
{
    if (!is_aligned(encoding))
        return 0;
    size_t excess = (size_t)((bases->section + offset) % bases->address_size);
    return excess ? bases->address_size - excess : 0;
}

dwk_pointer dwk_read_pointer(dwk_reader *reader, uint8_t encoding, const dwk_pointer_bases *bases)
{
    const dwk_pointer none = {.null = true};
    if (encoding == DWK_EH_PE_omit)
        return none;
    if (!is_usable(encoding, bases)) {
        dwk_reader_fail(reader, DWK_E_UNSUPPORTED);
        return none;
    }
    uint64_t base, stored;
    if (!find_base(encoding, bases, dwk_reader_offset(reader), &base))
        dwk_reader_fail(reader, DWK_E_UNAVAILABLE);
    dwk_reader_skip(reader, padding(encoding, bases, dwk_reader_offset(reader)));

    unsigned size = stored_size(encoding, bases->address_size);
    if (encoding & SIGNED_BIT)
        stored = (uint64_t)(size ? dwk_read_signed(reader, size) : dwk_read_sleb128(reader));
    else
        stored = size ? dwk_read_unsigned(reader, size) : dwk_read_uleb128(reader);
    if (!dwk_reader_ok(reader))
        return none;
    return (dwk_pointer){.value = (base + stored) & dwki_address_mask(bases->address_size),
                         .indirect = encoding & DWK_EH_PE_indirect,
                         .null = stored == 0};
}

static uint64_t sign_extend(uint64_t value, unsigned size)
{
    uint64_t sign = (uint64_t)1 << (size * 8 - 1);
    return ((value & dwki_address_mask(size)) ^ sign) - sign;
}

dwk_status dwk_pointer_encode(uint64_t value, uint8_t encoding, const dwk_pointer_bases *bases,
                              uint64_t offset, bool big_endian, uint8_t *out, size_t capacity,
                              size_t *size, dwk_error *error)
{
    *size = 0;
    if (encoding == DWK_EH_PE_omit)
        return DWK_OK;
    if (!is_usable(encoding, bases))
        return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unknown pointer encoding", offset,
                               encoding);
    uint64_t base;
    if (!find_base(encoding, bases, offset, &base))
        return dwki_fail_value(error, DWK_E_UNAVAILABLE, "the pointer's base is not known", offset,
                               encoding);

    bool is_signed = encoding & SIGNED_BIT;
    unsigned width = stored_size(encoding, bases->address_size);
    uint64_t mask = dwki_address_mask(bases->address_size);
    uint64_t stored =
        is_signed ? sign_extend(value - base, bases->address_size) : (value - base) & mask;
    bool fits = width == 0 || stored == (is_signed ? sign_extend(stored, width)
                                                   : stored & dwki_address_mask(width));
    if (value > mask || !fits)
        return dwki_fail_value(error, DWK_E_OVERFLOW, "the pointer does not fit its encoding",
                               offset, value);

    dwk_writer writer = dwki_writer_begin(out, capacity, big_endian);
    for (size_t i = padding(encoding, bases, offset); i > 0; i--)
        dwki_write_unsigned(&writer, 0, 1);
    if (width)
        dwki_write_unsigned(&writer, stored, width);
    else if (is_signed)
        dwki_write_sleb128(&writer, (int64_t)stored);
    else
        dwki_write_uleb128(&writer, stored);
    return dwki_writer_finish(&writer, size, error);
}
