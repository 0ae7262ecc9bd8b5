/* Classes of ASCII characters, which unlike those of <ctype.h> ignore the locale. Freestanding. */
#ifndef DWKI_ASCII_H
#define DWKI_ASCII_H

#include <stdbool.h>

static inline bool dwki_is_digit(int c)
{
    return c >= '0' && c <= '9';
}

/* A letter, a digit or an underscore. */
static inline bool dwki_is_word(int c)
{
    return c == '_' || dwki_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

#endif
