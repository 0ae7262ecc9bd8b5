/* The fast path: tests the fields of a plain DIE straight from its bytes. It makes no finding: a
 * DIE that does not pass here is decoded, and goes through the rules. */
#ifndef DWKI_VERIFY_PLAIN_DIE_H
#define DWKI_VERIFY_PLAIN_DIE_H

#include "sections/info/value.h"
#include "verify/info/unit_state.h"

/* No field of a plain DIE is read further than this from its start. */
#define DWKI_PLAIN_MARGIN 160

#define DWKI_PLAIN_MAX_NAME 16

DWKI_ALWAYS_INLINE uint32_t dwki_field_value(const dwki_field *field, const uint8_t *values)
{
    return ((uint32_t)dwki_load_le64(values + field->position) & field->mask) | field->constant;
}

/* Neither empty nor, by its start, a simplified template name. */
DWKI_ALWAYS_INLINE bool dwki_is_plain_name(const char *name)
{
    return name[0] != 0 && ((uint8_t)name[0] << 8 | (uint8_t)name[1]) != ('_' << 8 | 'S');
}

DWKI_ALWAYS_INLINE bool dwki_is_plain_string(const dwki_unit_state *s, const dwki_field *field,
                                             const uint8_t *values)
{
    uint32_t raw = dwki_field_value(field, values);
    if (!field->is_index)
        return raw < s->strings_end &&
               dwki_is_plain_name((const char *)s->strings->bytes.data + raw);
    const char *string;
    return dwk_unit_string(s->unit, raw, &string, NULL) == DWK_OK && dwki_is_plain_name(string);
}

/* What follows a short name in printable ASCII, or NULL for any other. */
DWKI_ALWAYS_INLINE const uint8_t *dwki_pass_plain_name(const uint8_t *name)
{
    size_t size = 0;
    while (size < DWKI_PLAIN_MAX_NAME && name[size] >= ' ' && name[size] < 0x7f)
        size++;
    return name[size] == 0 && dwki_is_plain_name((const char *)name) ? name + size + 1 : NULL;
}

/* Takes the bytes after the DIE's code. Returns where its fields count from, or NULL if in doubt.
 */
DWKI_ALWAYS_INLINE const uint8_t *
dwki_pass_plain_die(const dwki_unit_state *s, const dwki_plain_die *plain, const uint8_t *values)
{
    if (plain->starts_with_name)
        values = dwki_pass_plain_name(values);
    if (!values)
        return NULL;
    if (plain->strings[0].present &&
        (!dwki_is_plain_string(s, &plain->strings[0], values) ||
         (plain->strings[1].present && !dwki_is_plain_string(s, &plain->strings[1], values))))
        return NULL;
    /* With no such field the file is 0, which passes. */
    if (!dwki_is_sound_file(&s->lines, dwki_field_value(&plain->file, values)))
        return NULL;
    return !plain->type.present || dwki_starts_type(s, dwki_field_value(&plain->type, values))
               ? values
               : NULL;
}

#endif
