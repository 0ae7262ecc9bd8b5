/* Comparing names that people type. */
#ifndef DWKI_NAMES_H
#define DWKI_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* Whether `size` characters spell `known`, which is in lower case, in any case. */
static inline bool dwki_name_is(const char *name, size_t size, const char *known)
{
    for (size_t i = 0; i < size; i++) {
        int lower = name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i];
        if (known[i] == '\0' || lower != known[i])
            return false;
    }
    return known[size] == '\0';
}

#endif
