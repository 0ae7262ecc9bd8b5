/* The sections by which an ELF file names its companions. The parsers allocate nothing, and leave
 * the reader failed if the section is cut short. */
#ifndef DWKI_COMPANION_LINKS_H
#define DWKI_COMPANION_LINKS_H

#include <dwarf/lowlevel/reader.h>

#include <string.h>

typedef struct dwki_companion_link {
    const char *name;
    dwk_bytes id;       /* the supplementary file's build id or checksum */
    uint32_t crc;       /* of the separate debug file */
    bool is_supplement; /* the section is the supplementary file's own */
} dwki_companion_link;

typedef dwki_companion_link dwki_link_parser(dwk_reader *section);

dwki_companion_link dwki_parse_gnu_debuglink(dwk_reader *section);
dwki_companion_link dwki_parse_gnu_debugaltlink(dwk_reader *section);
dwki_companion_link dwki_parse_debug_sup(dwk_reader *section);

static inline bool dwki_same_bytes(dwk_bytes left, dwk_bytes right)
{
    return left.size == right.size &&
           (left.size == 0 || memcmp(left.data, right.data, left.size) == 0);
}

#endif
