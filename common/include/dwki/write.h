/* The inline steps of a dwk_writer. They check the buffer's end, and leave values to their callers.
 * Freestanding, so every layer may include it. */
#ifndef DWKI_WRITE_H
#define DWKI_WRITE_H

#include <dwarf/lowlevel/writer.h>
#include <dwki/fail.h>
#include <dwki/mem.h>

static inline bool dwki_writer_ok(const dwk_writer *writer)
{
    return writer->status_ == DWK_OK;
}

/* Keeps the first failure. Returns false. */
static inline bool dwki_writer_fail(dwk_writer *writer, dwk_status status, const char *what,
                                    uint64_t value)
{
    if (dwki_writer_ok(writer)) {
        writer->status_ = status;
        writer->what_ = what;
        writer->failed_offset_ = writer->size;
        writer->failed_value_ = value;
    }
    return false;
}

static inline bool dwki_misuse(dwk_writer *writer, const char *what, uint64_t value)
{
    return dwki_writer_fail(writer, DWK_E_ARGUMENT, what, value);
}

/* For the calls that encode one item into a bare buffer. */
static inline dwk_writer dwki_writer_begin(uint8_t *out, size_t capacity, bool big_endian)
{
    return (dwk_writer){.data = out, .capacity = capacity, .encoding.big_endian = big_endian};
}

/* Gives the size that was needed, and DWK_E_LIMIT if the buffer had less. */
static inline dwk_status dwki_writer_finish(const dwk_writer *writer, size_t *size,
                                            dwk_error *error)
{
    *size = writer->size;
    return writer->size <= writer->capacity
               ? DWK_OK
               : dwki_fail(error, DWK_E_LIMIT, "the buffer is too small for the encoding");
}

/* Copies the caller's options, as dwki_options_copy does. False if the writer has failed. */
static inline bool dwki_writer_options(dwk_writer *writer, void *known, size_t size,
                                       const void *given)
{
    dwk_error error;
    dwki_options_copy(known, size, given);
    if (dwki_options_check(given, &error) != DWK_OK)
        dwki_misuse(writer, error.what, 0);
    return dwki_writer_ok(writer);
}

/* The buffer's `size` bytes at `offset`, or NULL if they are past its end. */
static inline uint8_t *dwki_writer_at(const dwk_writer *writer, size_t offset, size_t size)
{
    return size > 0 && offset <= writer->capacity && size <= writer->capacity - offset
               ? writer->data + offset
               : NULL;
}

static inline void dwki_write_bytes(dwk_writer *writer, const void *bytes, size_t size)
{
    uint8_t *field = dwki_writer_at(writer, writer->size, size);
    writer->size += size;
    if (field)
        memcpy(field, bytes, size);
}

static inline void dwki_write_byte(dwk_writer *writer, unsigned byte)
{
    size_t offset = writer->size++;
    if (offset < writer->capacity)
        writer->data[offset] = (uint8_t)byte;
}

/* With its terminator. */
static inline void dwki_write_string(dwk_writer *writer, const char *text)
{
    do
        dwki_write_byte(writer, (uint8_t)*text);
    while (*text++);
}

/* Overwrites a field of 0 to 8 bytes with the low bytes of `value`. */
static inline void dwki_patch_unsigned(dwk_writer *writer, size_t offset, uint64_t value,
                                       unsigned size)
{
    uint8_t *field = dwki_writer_at(writer, offset, size);
    bool big_endian = writer->encoding.big_endian;
    for (unsigned i = 0; field && i < size; i++, value >>= 8)
        field[big_endian ? size - 1 - i : i] = (uint8_t)value;
}

static inline void dwki_write_unsigned(dwk_writer *writer, uint64_t value, unsigned size)
{
    writer->size += size;
    dwki_patch_unsigned(writer, writer->size - size, value, size);
}

static inline unsigned dwki_uleb128_size(uint64_t value)
{
    unsigned size = 1;
    while (value >>= 7)
        size++;
    return size;
}

static inline unsigned dwki_sleb128_size(int64_t value)
{
    return dwki_uleb128_size((uint64_t)(value < 0 ? ~value : value) << 1);
}

/* Overwrites a LEB128 of exactly `size` bytes, padding it if need be. `fill` is the sign, in every
 * bit. */
static inline void dwki_patch_leb128(dwk_writer *writer, size_t offset, uint64_t value,
                                     uint64_t fill, unsigned size)
{
    uint8_t *field = dwki_writer_at(writer, offset, size);
    for (unsigned i = 0; field && i < size; i++, value = value >> 7 | fill << 57)
        field[i] = (uint8_t)((value & 0x7f) | (i + 1 < size ? 0x80 : 0));
}

static inline void dwki_write_uleb128(dwk_writer *writer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        dwki_write_byte(writer, (value & 0x7f) | 0x80);
    dwki_write_byte(writer, (unsigned)value);
}

static inline void dwki_write_padded_sleb128(dwk_writer *writer, int64_t value, unsigned size)
{
    writer->size += size;
    dwki_patch_leb128(writer, writer->size - size, (uint64_t)value, value < 0 ? UINT64_MAX : 0,
                      size);
}

static inline void dwki_write_sleb128(dwk_writer *writer, int64_t value)
{
    dwki_write_padded_sleb128(writer, value, dwki_sleb128_size(value));
}

/* Writes a field that holds its addend, and tells the caller of it. */
static inline bool dwki_write_relocated(dwk_writer *writer, dwk_fixup fixup)
{
    if (!writer->relocate)
        return dwki_misuse(writer, "a symbol needs a relocation callback", 0);
    uint64_t mask = dwki_address_mask(fixup.size);
    if ((uint64_t)fixup.addend > mask && ~(uint64_t)fixup.addend > mask / 2)
        return dwki_writer_fail(writer, DWK_E_OVERFLOW, "an addend does not fit its field",
                                (uint64_t)fixup.addend);
    fixup.offset = writer->size;
    dwki_write_unsigned(writer, (uint64_t)fixup.addend, fixup.size);
    if (dwki_writer_ok(writer) && writer->size <= writer->capacity)
        writer->relocate(writer->user, &fixup);
    return dwki_writer_ok(writer);
}

/* Leaves room for the length that starts a unit, table or record (DWARF 5, 7.4). Returns the offset
 * that the length counts from. */
static inline size_t dwki_length_begin(dwk_writer *writer, unsigned offset_size)
{
    if (offset_size == 8)
        dwki_write_unsigned(writer, UINT32_MAX, 4);
    dwki_write_unsigned(writer, 0, offset_size);
    return writer->size;
}

static inline bool dwki_length_end(dwk_writer *writer, size_t start, unsigned offset_size)
{
    size_t length = writer->size - start;
    if (offset_size == 4 && length >= 0xfffffff0)
        return dwki_writer_fail(writer, DWK_E_OVERFLOW, "a length needs 64-bit DWARF", length);
    dwki_patch_unsigned(writer, start - offset_size, length, offset_size);
    return dwki_writer_ok(writer);
}

#endif
