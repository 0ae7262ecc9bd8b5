#include "open/process/elf_headers.h"

#include <dwarf/lowlevel/reader.h>

#include <string.h>

enum {
    MAX_TABLE_SIZE = 65536, /* Linux runs no program with more */
};

static size_t header_size(unsigned word)
{
    return word == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
}

dwki_elf_headers dwki_elf_headers_read(dwk_bytes start, const dwk_target *target)
{
    unsigned word = target->address_size;
    if (start.size < EI_NIDENT || memcmp(start.data, ELFMAG, SELFMAG) != 0 ||
        start.data[EI_CLASS] != (word == 8 ? ELFCLASS64 : ELFCLASS32) ||
        start.data[EI_DATA] != (target->big_endian ? ELFDATA2MSB : ELFDATA2LSB))
        return (dwki_elf_headers){0};
    dwki_elf_headers headers = {.word = target->address_size, .big_endian = target->big_endian};
    dwk_reader r = dwk_reader_begin(start, target->big_endian);
    dwk_reader_seek(&r, offsetof(Elf32_Ehdr, e_entry));
    headers.entry = dwk_read_unsigned(&r, word);
    uint64_t table = dwk_read_unsigned(&r, word);
    dwk_reader_skip(&r, word + 8); /* e_shoff, e_flags, e_ehsize, e_phentsize */
    headers.count = dwk_read_u16(&r);
    dwk_reader_seek(&r, table);
    headers.table = dwk_read_bytes(&r, headers.count * header_size(word));
    return dwk_reader_ok(&r) && headers.table.size <= MAX_TABLE_SIZE ? headers
                                                                     : (dwki_elf_headers){0};
}

dwki_program_header dwki_program_header_next(const dwki_elf_headers *headers, uint32_t type,
                                             size_t *index)
{
    unsigned word = headers->word;
    dwk_reader r = dwk_reader_begin(headers->table, headers->big_endian);
    while (*index < headers->count) {
        dwk_reader_seek(&r, (*index)++ * header_size(word));
        dwki_program_header header = {.type = dwk_read_u32(&r)};
        if (header.type != type)
            continue;
        if (word == 8)
            header.flags = dwk_read_u32(&r);
        header.offset = dwk_read_unsigned(&r, word);
        header.address = dwk_read_unsigned(&r, word);
        dwk_reader_skip(&r, word); /* p_paddr */
        header.file_size = dwk_read_unsigned(&r, word);
        header.size = dwk_read_unsigned(&r, word);
        if (word == 4)
            header.flags = dwk_read_u32(&r);
        header.alignment = dwk_read_unsigned(&r, word);
        return header;
    }
    return (dwki_program_header){.type = PT_NULL};
}

dwk_range dwki_elf_headers_extent(const dwki_elf_headers *headers)
{
    dwki_program_header segment = dwki_program_header_first(headers, PT_LOAD);
    dwk_range extent = {segment.address - segment.offset, 0};
    for (size_t i = 0; (segment = dwki_program_header_next(headers, PT_LOAD, &i)).type;)
        if (segment.address + segment.size > extent.end)
            extent.end = segment.address + segment.size;
    return extent;
}
