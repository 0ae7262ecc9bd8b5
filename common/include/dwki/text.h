/* Buffered text on its way to a sink, formatted with no printf. Freestanding. */
#ifndef DWKI_TEXT_H
#define DWKI_TEXT_H

#include <dwki/fail.h>
#include <dwki/mem.h>

/* Sticky: once the sink refuses, later text is dropped and dwki_text_finish says so. */
typedef struct dwki_text {
    dwk_sink sink;
    char *buffer;
    size_t capacity;
    size_t used;
    bool failed;
} dwki_text;

static inline dwki_text dwki_text_begin(dwk_sink sink, char *buffer, size_t capacity)
{
    return (dwki_text){.sink = sink, .buffer = buffer, .capacity = capacity};
}

static inline bool dwki_refuse_text(void *user, const char *chars, size_t size)
{
    (void)user;
    (void)chars;
    (void)size;
    return false;
}

/* Text that stays in its buffer: `failed` is set once the text does not fit. */
static inline dwki_text dwki_fixed_text(char *buffer, size_t capacity)
{
    return dwki_text_begin((dwk_sink){dwki_refuse_text, NULL}, buffer, capacity);
}

static inline void dwki_text_send(dwki_text *text, const char *chars, size_t size)
{
    if (size > 0 && !text->failed && !text->sink.write(text->sink.user, chars, size))
        text->failed = true;
}

static inline void dwki_text_flush(dwki_text *text)
{
    dwki_text_send(text, text->buffer, text->used);
    text->used = 0;
}

static inline dwk_status dwki_text_finish(dwki_text *text, dwk_error *error)
{
    dwki_text_flush(text);
    return text->failed ? dwki_fail(error, DWK_E_IO, "cannot write the output") : DWK_OK;
}

static inline void dwki_put_chars(dwki_text *text, const char *chars, size_t size)
{
    if (DWKI_UNLIKELY(size > text->capacity - text->used)) {
        dwki_text_flush(text);
        if (size > text->capacity) {
            dwki_text_send(text, chars, size);
            return;
        }
    }
    memcpy(text->buffer + text->used, chars, size);
    text->used += size;
}

static inline void dwki_put_char(dwki_text *text, char c)
{
    if (DWKI_UNLIKELY(text->used == text->capacity))
        dwki_text_flush(text);
    text->buffer[text->used++] = c;
}

/* A string literal. */
#define DWKI_PUT(text, literal) dwki_put_chars(text, "" literal, sizeof(literal) - 1)

/* One of the library's own strings. Text from a file goes through dwki_put_untrusted. */
static inline void dwki_put(dwki_text *text, const char *string)
{
    for (; *string; string++)
        dwki_put_char(text, *string);
}

static inline void dwki_put_repeated(dwki_text *text, char c, size_t count)
{
    while (count-- > 0)
        dwki_put_char(text, c);
}

/* Right-aligned in `width` columns. */
static inline void dwki_put_unsigned_padded(dwki_text *text, uint64_t value, size_t width, char pad)
{
    char digits[20];
    size_t count = 0;
    do {
        digits[sizeof digits - ++count] = (char)('0' + value % 10);
        value /= 10;
    } while (value != 0);
    if (width > count)
        dwki_put_repeated(text, pad, width - count);
    dwki_put_chars(text, digits + sizeof digits - count, count);
}

static inline void dwki_put_unsigned(dwki_text *text, uint64_t value)
{
    dwki_put_unsigned_padded(text, value, 0, ' ');
}

static inline void dwki_put_signed(dwki_text *text, int64_t value)
{
    if (value < 0)
        dwki_put_char(text, '-');
    dwki_put_unsigned(text, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

/* Always with a sign, as in `rsp+8`. */
static inline void dwki_put_displacement(dwki_text *text, int64_t value)
{
    if (value >= 0)
        dwki_put_char(text, '+');
    dwki_put_signed(text, value);
}

/* Lower-case hex with no prefix, zero-padded to `width` digits (at most 16). */
static inline void dwki_put_hex_digits(dwki_text *text, uint64_t value, size_t width)
{
    char digits[16];
    size_t count = 0;
    do {
        digits[sizeof digits - ++count] = "0123456789abcdef"[value & 15];
        value >>= 4;
    } while (count < sizeof digits && (value != 0 || count < width));
    dwki_put_chars(text, digits + sizeof digits - count, count);
}

static inline void dwki_put_hex(dwki_text *text, uint64_t value, size_t width)
{
    DWKI_PUT(text, "0x");
    dwki_put_hex_digits(text, value, width);
}

static inline bool dwki_text_append(void *text, const char *chars, size_t size)
{
    dwki_put_chars(text, chars, size);
    return !((dwki_text *)text)->failed;
}

/* Lets a public printer write into `text`. */
static inline dwk_sink dwki_text_sink(dwki_text *text)
{
    return (dwk_sink){dwki_text_append, text};
}

static inline void dwki_put_untrusted(dwki_text *text, const char *string)
{
    if (!text->failed)
        (void)dwk_text_print(string, dwki_text_sink(text));
}

#endif
