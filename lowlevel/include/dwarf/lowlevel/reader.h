/* A bounded reader of bytes and numbers.
 *
 * The reader is sticky: after a failure it has no bytes left and every read returns zero. So a
 * record is read straight down, and checked once with dwk_reader_status. Offsets always count
 * from the start of the bytes given to dwk_reader_begin, in readers split from it too. */
#ifndef DWK_LOWLEVEL_READER_H
#define DWK_LOWLEVEL_READER_H

#include <dwarf/lowlevel/base.h>
#include <dwarf/lowlevel/leb128.h>

/* C and C++ get the calls inline. The library exports each too, for other languages. */
#ifndef DWK_INLINE
#define DWK_INLINE static inline
#endif

DWK_BEGIN_DECLS

typedef struct dwk_reader {
    const uint8_t *start_;
    size_t position_; /* after a failure, that of the item that failed */
    size_t end_;
    dwk_status status_;
    uint32_t big_endian_; /* a whole word, so that compilers keep a reader in registers */
} dwk_reader;

/* A reader at the start of `bytes`, which it borrows. */
DWK_INLINE dwk_reader dwk_reader_begin(dwk_bytes bytes, bool big_endian)
{
    dwk_reader reader = {bytes.data, 0, bytes.size, DWK_OK, big_endian};
    return reader;
}

/* Whether nothing has failed. */
DWK_INLINE bool dwk_reader_ok(const dwk_reader *reader)
{
    return reader->status_ == DWK_OK;
}

/* Where the next read starts, or where the read that failed did. */
DWK_INLINE uint64_t dwk_reader_offset(const dwk_reader *reader)
{
    return reader->position_;
}

/* How many bytes are left: none after a failure, so a loop on this always ends. */
DWK_INLINE size_t dwk_reader_left(const dwk_reader *reader)
{
    return reader->end_ - reader->position_;
}

/* Fails the reader at its position. The first failure is kept. */
DWK_INLINE void dwk_reader_fail(dwk_reader *reader, dwk_status status)
{
    if (reader->status_ == DWK_OK)
        reader->status_ = status;
    reader->end_ = reader->position_;
}

/* DWK_OK, or the first failure with its offset. */
DWK_API dwk_status dwk_reader_status(const dwk_reader *reader, dwk_error *error);

/* Moves to `offset`, forwards or back. Past the end, the reader fails. */
DWK_INLINE void dwk_reader_seek(dwk_reader *reader, uint64_t offset)
{
    if (dwk_reader_ok(reader) && offset <= reader->end_)
        reader->position_ = (size_t)offset;
    else
        dwk_reader_fail(reader, DWK_E_TRUNCATED);
}

/* Passes over `size` bytes, and says whether they were there. */
DWK_INLINE bool dwk_reader_skip(dwk_reader *reader, uint64_t size)
{
    if (size > dwk_reader_left(reader)) {
        dwk_reader_fail(reader, DWK_E_TRUNCATED);
        return false;
    }
    reader->position_ += (size_t)size;
    return true;
}

/* Passes over `size` bytes, and returns a reader of those alone. If they are not there, both
 * readers fail. */
DWK_INLINE dwk_reader dwk_reader_split(dwk_reader *reader, uint64_t size)
{
    dwk_reader part = *reader;
    if (!dwk_reader_skip(reader, size))
        return *reader;
    part.end_ = reader->position_;
    return part;
}

/* The next `size` bytes, borrowed. */
DWK_INLINE dwk_bytes dwk_read_bytes(dwk_reader *reader, uint64_t size)
{
    dwk_bytes bytes = {NULL, 0};
    size_t position = reader->position_;
    if (dwk_reader_skip(reader, size) && reader->start_) {
        bytes.data = reader->start_ + position;
        bytes.size = (size_t)size;
    }
    return bytes;
}

/* Unsigned numbers in the reader's byte order. One that is cut short is DWK_E_TRUNCATED. */

DWK_INLINE uint8_t dwk_read_u8(dwk_reader *reader)
{
    return dwk_reader_skip(reader, 1) ? reader->start_[reader->position_ - 1] : (uint8_t)0;
}

DWK_INLINE uint16_t dwk_read_u16(dwk_reader *reader)
{
    if (!dwk_reader_skip(reader, 2))
        return 0;
    const uint8_t *p = reader->start_ + (reader->position_ - 2);
    return (uint16_t)(reader->big_endian_ ? p[0] << 8 | p[1] : p[1] << 8 | p[0]);
}

DWK_INLINE uint32_t dwk_read_u32(dwk_reader *reader)
{
    if (!dwk_reader_skip(reader, 4))
        return 0;
    const uint8_t *p = reader->start_ + (reader->position_ - 4);
    if (reader->big_endian_)
        return (uint32_t)p[0] << 24 | (uint32_t)p[1] << 16 | (uint32_t)p[2] << 8 | p[3];
    return (uint32_t)p[3] << 24 | (uint32_t)p[2] << 16 | (uint32_t)p[1] << 8 | p[0];
}

DWK_INLINE uint64_t dwk_read_u64(dwk_reader *reader)
{
    dwk_reader halves = dwk_reader_split(reader, 8);
    uint64_t first = dwk_read_u32(&halves);
    uint64_t second = dwk_read_u32(&halves);
    return reader->big_endian_ ? first << 32 | second : second << 32 | first;
}

/* An unsigned number of 1 to 8 bytes, such as an address. Any other size fails the reader with
 * DWK_E_UNSUPPORTED. */
DWK_INLINE uint64_t dwk_read_unsigned(dwk_reader *reader, unsigned size)
{
    if (size == 8)
        return dwk_read_u64(reader);
    if (size == 4)
        return dwk_read_u32(reader);
    if (size == 0 || size > 8)
        dwk_reader_fail(reader, DWK_E_UNSUPPORTED);
    dwk_bytes bytes = dwk_read_bytes(reader, size);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.size; i++)
        value = value << 8 | bytes.data[reader->big_endian_ ? i : bytes.size - 1 - i];
    return value;
}

/* A two's complement number of 1 to 8 bytes. */
DWK_INLINE int64_t dwk_read_signed(dwk_reader *reader, unsigned size)
{
    uint64_t sign = (uint64_t)1 << ((size * 8 - 1) & 63);
    return (int64_t)((dwk_read_unsigned(reader, size) ^ sign) - sign);
}

/* A section offset: `offset_size` is 4, or 8 in 64-bit DWARF. */
DWK_INLINE uint64_t dwk_read_offset(dwk_reader *reader, unsigned offset_size)
{
    return offset_size == 8 ? dwk_read_u64(reader) : dwk_read_u32(reader);
}

/* The bytes that are left, without reading them. */
DWK_INLINE dwk_bytes dwk_reader_rest(const dwk_reader *reader)
{
    dwk_reader copy = *reader;
    return dwk_read_bytes(&copy, dwk_reader_left(reader));
}

/* LEB128 numbers (DWARF 5, 7.6). One that does not fit 64 bits is DWK_E_OVERFLOW. */

DWK_INLINE uint64_t dwk_read_uleb128(dwk_reader *reader)
{
    if (dwk_reader_left(reader) > 0 && reader->start_[reader->position_] < 0x80)
        return reader->start_[reader->position_++];
    uint64_t value = 0;
    size_t size = 0;
    dwk_status status = dwk_uleb128_decode(dwk_reader_rest(reader), &value, &size, NULL);
    if (status != DWK_OK)
        dwk_reader_fail(reader, status);
    reader->position_ += size;
    return value;
}

DWK_INLINE int64_t dwk_read_sleb128(dwk_reader *reader)
{
    if (dwk_reader_left(reader) > 0 && reader->start_[reader->position_] < 0x80)
        return (reader->start_[reader->position_++] ^ 0x40) - 0x40;
    int64_t value = 0;
    size_t size = 0;
    dwk_status status = dwk_sleb128_decode(dwk_reader_rest(reader), &value, &size, NULL);
    if (status != DWK_OK)
        dwk_reader_fail(reader, status);
    reader->position_ += size;
    return value;
}

/* A string that ends in a zero byte, borrowed. "" after a failure, never NULL. */
DWK_INLINE const char *dwk_read_string(dwk_reader *reader)
{
    size_t start = reader->position_;
    for (size_t i = start; i < reader->end_; i++) {
        if (reader->start_[i] == 0) {
            reader->position_ = i + 1;
            return (const char *)reader->start_ + start;
        }
    }
    dwk_reader_fail(reader, DWK_E_TRUNCATED);
    return "";
}

/* The length that starts a unit or table (DWARF 5, 7.4), which also sets `*offset_size` to 4
 * or 8. A reserved value fails the reader with DWK_E_MALFORMED. */
DWK_INLINE uint64_t dwk_read_initial_length(dwk_reader *reader, uint8_t *offset_size)
{
    uint32_t length = dwk_read_u32(reader);
    *offset_size = length == 0xffffffff ? 8 : 4;
    if (length == 0xffffffff)
        return dwk_read_u64(reader);
    if (length < 0xfffffff0)
        return length;
    reader->position_ -= 4;
    dwk_reader_fail(reader, DWK_E_MALFORMED);
    return 0;
}

DWK_END_DECLS

#endif
