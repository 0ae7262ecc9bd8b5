/* Variable-length integers (DWARF 5, 7.6). Padded encodings are accepted at any length; a value
 * that does not fit 64 bits is an error. */
#ifndef DWK_LOWLEVEL_LEB128_H
#define DWK_LOWLEVEL_LEB128_H

#include <dwarf/lowlevel/base.h>

DWK_BEGIN_DECLS

/* The longest unpadded encoding of a 64-bit value. */
#define DWK_LEB128_MAX_SIZE 10

/* Decodes the number at the start of `bytes`, and gives how many bytes it took. Fails with
 * DWK_E_TRUNCATED or DWK_E_OVERFLOW. */
DWK_API dwk_status dwk_uleb128_decode(dwk_bytes bytes, uint64_t *value, size_t *size,
                                      dwk_error *error);
DWK_API dwk_status dwk_sleb128_decode(dwk_bytes bytes, int64_t *value, size_t *size,
                                      dwk_error *error);

/* Returns the size of the shortest encoding, and writes it if it fits `capacity`. */
DWK_API size_t dwk_uleb128_encode(uint64_t value, uint8_t *out, size_t capacity);
DWK_API size_t dwk_sleb128_encode(int64_t value, uint8_t *out, size_t capacity);

DWK_END_DECLS

#endif
