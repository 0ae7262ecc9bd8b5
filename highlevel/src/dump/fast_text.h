/* Text for the inner loops of a dump. While the buffer has room, each of these stores a fixed
 * number of bytes, some of which the next will overwrite, instead of looping or calling memcpy. */
#ifndef DWKI_DUMP_FAST_TEXT_H
#define DWKI_DUMP_FAST_TEXT_H

#include <dwki/text.h>

enum {
    DWKI_SHORT_TEXT = 48
};

static inline bool dwki_text_has_room(const dwki_text *text, size_t size)
{
    return DWKI_LIKELY(size <= text->capacity - text->used);
}

/* The first `size` of DWKI_SHORT_TEXT readable bytes. */
static inline void dwki_put_short(dwki_text *text, const char *chars, size_t size)
{
    if (!dwki_text_has_room(text, DWKI_SHORT_TEXT)) {
        dwki_put_chars(text, chars, size);
        return;
    }
    memcpy(text->buffer + text->used, chars, DWKI_SHORT_TEXT);
    text->used += size;
}

static inline void dwki_put_spaces(dwki_text *text, size_t count)
{
    static const char spaces[DWKI_SHORT_TEXT + 1] =
        "                                                ";
    for (; count > DWKI_SHORT_TEXT; count -= DWKI_SHORT_TEXT)
        dwki_put_short(text, spaces, DWKI_SHORT_TEXT);
    dwki_put_short(text, spaces, count);
}

/* Spreads the nibbles over the bytes of a word, and turns them into digits all at once. */
static inline void dwki_store_hex32(char *digits, uint32_t value)
{
    uint64_t word = value;
    word = (word >> 16 | word << 32) & 0x0000ffff0000ffff;
    word = (word >> 8 | word << 16) & 0x00ff00ff00ff00ff;
    word = (word >> 4 | word << 8) & 0x0f0f0f0f0f0f0f0f;
    uint64_t letters = (word + 0x0606060606060606) >> 4 & 0x0101010101010101;
    word += 0x3030303030303030 + letters * ('a' - '0' - 10);
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    memcpy(digits, &word, sizeof word);
#else
    for (int i = 0; i < 8; i++)
        digits[i] = (char)(word >> 8 * i);
#endif
}

/* dwki_put_hex, for offsets and addresses, which mostly have 8 or 16 digits. */
static inline void dwki_put_wide_hex(dwki_text *text, uint64_t value, size_t digits)
{
    if (!(digits == 16 || (digits == 8 && value <= UINT32_MAX)) || !dwki_text_has_room(text, 18)) {
        dwki_put_hex(text, value, digits);
        return;
    }
    char *start = text->buffer + text->used;
    text->used += 2 + digits;
    start[0] = '0';
    start[1] = 'x';
    if (digits == 16)
        dwki_store_hex32(start + 2, (uint32_t)(value >> 32));
    dwki_store_hex32(start + 2 + digits - 8, (uint32_t)value);
}

#endif
