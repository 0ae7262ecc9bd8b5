#include <dwarf/lowlevel/leb128.h>

#include <dwki/fail.h>
#include <dwki/mem.h>

/* Bits past the 64th must repeat the sign, or be zero in an unsigned number. */
DWKI_ALWAYS_INLINE dwk_status decode(dwk_bytes bytes, bool is_signed, uint64_t *value, size_t *size,
                                     dwk_error *error)
{
    uint64_t result = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        uint64_t bits = bytes.data[i] & 0x7f;
        if (i < DWK_LEB128_MAX_SIZE)
            result |= bits << (i * 7);
        if (i >= DWK_LEB128_MAX_SIZE - 1) {
            uint64_t fill = is_signed && result >> 63 ? 0x7f : 0;
            unsigned kept = i == DWK_LEB128_MAX_SIZE - 1;
            if (bits >> kept != fill >> kept)
                return dwki_fail_at(error, DWK_E_OVERFLOW, "LEB128 does not fit 64 bits", 0);
        }
        if (bytes.data[i] < 0x80) {
            if (is_signed && i < DWK_LEB128_MAX_SIZE - 1 && bits & 0x40)
                result |= UINT64_MAX << (i * 7 + 7);
            *value = result;
            *size = i + 1;
            return DWK_OK;
        }
    }
    return dwki_fail_at(error, DWK_E_TRUNCATED, "LEB128 is cut short", 0);
}

dwk_status dwk_uleb128_decode(dwk_bytes bytes, uint64_t *value, size_t *size, dwk_error *error)
{
    return decode(bytes, false, value, size, error);
}

dwk_status dwk_sleb128_decode(dwk_bytes bytes, int64_t *value, size_t *size, dwk_error *error)
{
    return decode(bytes, true, (uint64_t *)value, size, error);
}

static size_t encode(uint64_t value, bool is_signed, uint8_t *out, size_t capacity)
{
    uint64_t fill = is_signed && value >> 63 ? UINT64_MAX : 0;
    uint8_t encoded[DWK_LEB128_MAX_SIZE];
    size_t size = 0;
    for (bool more = true; more;) {
        uint64_t bits = value & 0x7f;
        value = value >> 7 | fill << 57;
        more = value != fill || (is_signed && (bits ^ fill) & 0x40);
        encoded[size++] = (uint8_t)(more ? bits | 0x80 : bits);
    }
    if (size <= capacity)
        memcpy(out, encoded, size);
    return size;
}

size_t dwk_uleb128_encode(uint64_t value, uint8_t *out, size_t capacity)
{
    return encode(value, false, out, capacity);
}

size_t dwk_sleb128_encode(int64_t value, uint8_t *out, size_t capacity)
{
    return encode((uint64_t)value, true, out, capacity);
}
