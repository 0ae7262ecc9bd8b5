#include <dwki/companion_links.h>

/* A name, padding to four bytes, and the CRC. */
dwki_companion_link dwki_parse_gnu_debuglink(dwk_reader *section)
{
    dwki_companion_link link = {.name = dwk_read_string(section)};
    dwk_reader_skip(section, (0 - dwk_reader_offset(section)) & 3);
    link.crc = dwk_read_u32(section);
    return link;
}

dwki_companion_link dwki_parse_gnu_debugaltlink(dwk_reader *section)
{
    dwki_companion_link link = {.name = dwk_read_string(section)};
    link.id = dwk_reader_rest(section);
    return link;
}

/* DWARF 5, 7.3.6. */
dwki_companion_link dwki_parse_debug_sup(dwk_reader *section)
{
    dwk_read_u16(section); /* the version */
    dwki_companion_link link = {.is_supplement = dwk_read_u8(section) != 0};
    link.name = dwk_read_string(section);
    link.id = dwk_read_bytes(section, dwk_read_uleb128(section));
    return link;
}
