/* Writes into a caller's buffer, and goes on counting once it is full. */
#ifndef DWKI_BYTE_WRITER_H
#define DWKI_BYTE_WRITER_H

#include <dwarf/lowlevel/leb128.h>
#include <dwki/fail.h>
#include <dwki/mem.h>

typedef struct dwki_writer {
    uint8_t *out;
    size_t capacity;
    size_t size;
    bool big_endian;
} dwki_writer;

static inline dwki_writer dwki_writer_begin(uint8_t *out, size_t capacity, bool big_endian)
{
    return (dwki_writer){out, capacity, 0, big_endian};
}

static inline void dwki_write_bytes(dwki_writer *writer, const uint8_t *bytes, size_t size)
{
    if (size > 0 && writer->size <= writer->capacity && size <= writer->capacity - writer->size)
        memcpy(writer->out + writer->size, bytes, size);
    writer->size += size;
}

/* The low `size` bytes of `value`, from 1 to 8. */
static inline void dwki_write_unsigned(dwki_writer *writer, uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++) {
        uint8_t byte = (uint8_t)(value >> 8 * (writer->big_endian ? size - 1 - i : i));
        dwki_write_bytes(writer, &byte, 1);
    }
}

static inline void dwki_write_uleb128(dwki_writer *writer, uint64_t value)
{
    uint8_t bytes[DWK_LEB128_MAX_SIZE];
    dwki_write_bytes(writer, bytes, dwk_uleb128_encode(value, bytes, sizeof bytes));
}

static inline void dwki_write_sleb128(dwki_writer *writer, int64_t value)
{
    uint8_t bytes[DWK_LEB128_MAX_SIZE];
    dwki_write_bytes(writer, bytes, dwk_sleb128_encode(value, bytes, sizeof bytes));
}

/* Gives the size that was needed, and DWK_E_LIMIT if the buffer had less. */
static inline dwk_status dwki_writer_finish(const dwki_writer *writer, size_t *size,
                                            dwk_error *error)
{
    *size = writer->size;
    return writer->size <= writer->capacity
               ? DWK_OK
               : dwki_fail(error, DWK_E_LIMIT, "the buffer is too small for the encoding");
}

#endif
