/* Checks of the string sections, and of text wherever it is stored. */
#include "verify/tables/strings.h"

#include <string.h>

/* Unmerged strings can leave a few empty ones in a row. */
#define MAX_EMPTY_STRINGS 3

/* The size of the character at `text`, or 0 if it is not one that source text holds. */
static size_t character_size(const unsigned char *text)
{
    if (text[0] < 0x80)
        return (text[0] >= ' ' && text[0] != 0x7f) || (text[0] >= '\t' && text[0] <= '\r');
    size_t size = text[0] >= 0xf5 ? 0 : text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    }
    return text[0] >= 0xc2 ? size : 0;
}

void dwki_check_text(dwki_verifier *v, const dwk_section *section, uint64_t offset,
                     const char *string)
{
    const unsigned char *text = (const unsigned char *)string;
    for (size_t size; *text; text += size) {
        size = *text >= ' ' && *text < 0x7f ? 1 : character_size(text);
        if (size == 0) {
            dwki_report(v, DWKI_CHECK_STRING_GARBLED, section, offset,
                        "the string \"%s\" holds the byte %#x", string, *text);
            return;
        }
    }
}

static void check_string_section(dwki_verifier *v, const dwk_section *section)
{
    const char *chars = (const char *)section->bytes.data;
    size_t size = section->bytes.size;
    size_t empty = 0;
    for (size_t offset = 0; offset < size && !v->stopped;) {
        size_t length = strnlen(chars + offset, size - offset);
        if (length == size - offset) {
            dwki_report(v, DWKI_CHECK_STRING_UNTERMINATED, section, offset,
                        "the last string runs to the end of the section");
            return;
        }
        if (length > 0 && empty > MAX_EMPTY_STRINGS)
            dwki_report(v, DWKI_CHECK_STRAY_BYTES, section, offset - empty,
                        "%zu zero bytes lie between two strings", empty);
        empty = length == 0 ? empty + 1 : 0;
        dwki_check_text(v, section, offset, chars + offset);
        offset += length + 1;
    }
}

void dwki_verify_strings(dwki_verifier *v)
{
    static const dwk_section_id ids[] = {DWK_SECTION_STR, DWK_SECTION_LINE_STR,
                                         DWK_SECTION_STR_DWO};
    for (size_t i = 0; i < DWKI_COUNT(ids); i++) {
        const dwk_section *section;
        for (uint32_t instance = 0; (section = dwki_verify_section(v, ids[i], instance));
             instance++)
            check_string_section(v, section);
    }
}
