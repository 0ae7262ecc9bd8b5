#include <dwarf/lowlevel/base.h>

#include <dwki/text.h>

const char *dwk_version(void)
{
    return DWK_VERSION;
}

const char *dwk_status_name(dwk_status status)
{
    switch (status) {
    case DWK_OK: return "DWK_OK";
    case DWK_END: return "DWK_END";
    case DWK_NOT_FOUND: return "DWK_NOT_FOUND";
    case DWK_NEED_INPUT: return "DWK_NEED_INPUT";
    case DWK_E_TRUNCATED: return "DWK_E_TRUNCATED";
    case DWK_E_OVERFLOW: return "DWK_E_OVERFLOW";
    case DWK_E_MALFORMED: return "DWK_E_MALFORMED";
    case DWK_E_UNSUPPORTED: return "DWK_E_UNSUPPORTED";
    case DWK_E_LIMIT: return "DWK_E_LIMIT";
    case DWK_E_NO_MEMORY: return "DWK_E_NO_MEMORY";
    case DWK_E_IO: return "DWK_E_IO";
    case DWK_E_NOT_OBJECT: return "DWK_E_NOT_OBJECT";
    case DWK_E_MISSING: return "DWK_E_MISSING";
    case DWK_E_ARGUMENT: return "DWK_E_ARGUMENT";
    case DWK_E_UNAVAILABLE: return "DWK_E_UNAVAILABLE";
    default: return "unknown status";
    }
}

static bool is_plain(unsigned char byte)
{
    return byte >= 0x20 && byte < 0x7f;
}

/* The size of the character at `p` if a terminal may show it, or else 0. */
static size_t printable_size(const unsigned char *p)
{
    if (p[0] < 0x80)
        return is_plain(p[0]);
    if (p[0] < 0xc2 || p[0] > 0xf4)
        return 0;
    size_t size = p[0] < 0xe0 ? 2 : p[0] < 0xf0 ? 3 : 4;
    uint32_t code = p[0] & (0x7fu >> size);
    for (size_t i = 1; i < size; i++) {
        if ((p[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (p[i] & 0x3fu);
    }
    uint32_t lowest = size == 2 ? 0xa0 : size == 3 ? 0x800 : 0x10000;
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < lowest || code > 0x10ffff || surrogate || reorders ? 0 : size;
}

dwk_status dwk_text_print(const char *text, dwk_sink sink)
{
    while (*text) {
        const unsigned char *bytes = (const unsigned char *)text;
        size_t run = 0;
        for (size_t size = 1; size > 0; run += size) {
            while (is_plain(bytes[run]) && is_plain(bytes[run + 1]))
                run += 2;
            size = printable_size(bytes + run);
        }
        unsigned byte = (unsigned char)*text;
        char escape[] = {'\\', 'x', "0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
        if (!sink.write(sink.user, run > 0 ? text : escape, run > 0 ? run : sizeof escape))
            return DWK_E_IO;
        text += run > 0 ? run : 1;
    }
    return DWK_OK;
}

static void put_place(dwki_text *text, const dwk_error *error)
{
    if (error->file) {
        dwki_put_untrusted(text, error->file);
        DWKI_PUT(text, ": ");
    }
    if (error->section)
        dwki_put_untrusted(text, error->section);
    if (error->section && error->section_instance > 0) {
        dwki_put_char(text, '[');
        dwki_put_unsigned(text, error->section_instance);
        dwki_put_char(text, ']');
    }
    if (error->flags & DWK_ERROR_HAS_OFFSET) {
        dwki_put(text, error->section ? "+" : "offset ");
        dwki_put_hex(text, error->offset, 0);
    }
    if (error->section || error->flags & DWK_ERROR_HAS_OFFSET)
        DWKI_PUT(text, ": ");
}

dwk_status dwk_error_print(const dwk_error *error, dwk_sink sink)
{
    char buffer[128];
    dwki_text text = dwki_text_begin(sink, buffer, sizeof buffer);
    put_place(&text, error);
    dwki_put(&text, error->what);
    if (error->detail) {
        DWKI_PUT(&text, ": ");
        dwki_put_untrusted(&text, error->detail);
    }
    if (error->flags & DWK_ERROR_HAS_VALUE) {
        DWKI_PUT(&text, " (");
        dwki_put_hex(&text, error->value, 0);
        dwki_put_char(&text, ')');
    }
    return dwki_text_finish(&text, NULL);
}
