/* Text that stays in its buffer. */
#ifndef DWKI_QUERY_FIXED_TEXT_H
#define DWKI_QUERY_FIXED_TEXT_H

#include <dwki/text.h>

static inline bool dwki_refuse_text(void *user, const char *chars, size_t size)
{
    (void)user;
    (void)chars;
    (void)size;
    return false;
}

/* `failed` is set once the text does not fit. */
static inline dwki_text dwki_fixed_text(char *buffer, size_t capacity)
{
    return dwki_text_begin((dwk_sink){dwki_refuse_text, NULL}, buffer, capacity);
}

#endif
