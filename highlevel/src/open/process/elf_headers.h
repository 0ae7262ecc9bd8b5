/* The headers at the start of a program or library, in its file or in a process's memory. A core
 * has only the first page of each, which is too little to open as an object. */
#ifndef DWKI_OPEN_ELF_HEADERS_H
#define DWKI_OPEN_ELF_HEADERS_H

#include <dwarf/highlevel/context.h>

#include <elf.h>

typedef struct dwki_elf_headers {
    dwk_bytes table; /* of program headers; empty if there are none */
    size_t count;
    uint64_t entry;
    uint8_t word; /* the size of an address */
    bool big_endian;
} dwki_elf_headers;

typedef struct dwki_program_header {
    uint32_t type; /* PT_NULL if there is no such header */
    uint32_t flags;
    uint64_t offset;
    uint64_t address;
    uint64_t file_size;
    uint64_t size;
    uint64_t alignment;
} dwki_program_header;

/* None, unless `start` has all the headers of a linked file in the target's class and order. */
dwki_elf_headers dwki_elf_headers_read(dwk_bytes start, const dwk_target *target);

/* The next header of that type from `*index` on, which it moves past it. */
dwki_program_header dwki_program_header_next(const dwki_elf_headers *headers, uint32_t type,
                                             size_t *index);

static inline dwki_program_header dwki_program_header_first(const dwki_elf_headers *headers,
                                                            uint32_t type)
{
    return dwki_program_header_next(headers, type, &(size_t){0});
}

/* From the file's first byte to the end of its last segment, if it is loaded with no bias. */
dwk_range dwki_elf_headers_extent(const dwki_elf_headers *headers);

#endif
