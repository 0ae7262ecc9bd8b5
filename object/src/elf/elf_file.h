/* What the parts of the ELF reader share. */
#ifndef DWKI_OBJECT_ELF_FILE_H
#define DWKI_OBJECT_ELF_FILE_H

#include "relocation.h"

#include <dwki/elf_notes.h>

#include <elf.h>

enum {
    DWKI_SHT_CREL = 0x40000014,
};

typedef struct dwki_elf_machine {
    uint16_t number;
    dwk_arch arch[2];           /* in a 32-bit and in a 64-bit file */
    const char *format_name[4]; /* 32-bit little- and big-endian, then 64-bit; NULL if unknown */
    dwki_relocation_rules rules;
} dwki_elf_machine;

/* Never NULL. */
const dwki_elf_machine *dwki_elf_machine_of(uint32_t number);

/* The data of a section that holds symbols, strings or relocations. */
dwk_status dwki_elf_table(const dwk_object *object, size_t index, dwk_bytes *data,
                          dwk_error *error);

/* Adds `.eh_frame_hdr` and `.eh_frame` to a file whose section headers are gone. */
dwk_status dwki_elf_add_frame_sections(dwk_object *object, const dwk_segment *header,
                                       const dwk_segment *arm_index, dwk_error *error);

typedef struct dwki_elf_symbol_table {
    size_t count;
    dwk_bytes entries;
    dwk_bytes large_indexes; /* SHT_SYMTAB_SHNDX, an entry for each symbol */
    dwk_bytes names;
} dwki_elf_symbol_table;

/* The first table of that type. It is empty if there is none. */
dwk_status dwki_elf_symbol_table_open(const dwk_object *object, uint32_t type,
                                      dwki_elf_symbol_table *table, dwk_error *error);

/* `position` is less than the table's count. */
dwk_symbol dwki_elf_symbol(const dwk_object *object, const dwki_elf_symbol_table *table,
                           size_t position);

dwk_status dwki_elf_read_symbols(const dwk_object *object, dwk_error *error);

/* Moves the function symbols that have just been read from `.opd` to their code. */
dwk_status dwki_elf_follow_descriptors(const dwk_object *object, dwk_error *error);

static inline bool dwki_elf_holds_relocations(const dwki_object_section *section)
{
    uint32_t type = section->elf.type;
    return type == SHT_REL || type == SHT_RELA || type == DWKI_SHT_CREL;
}

/* Those that the section at `index` holds. */
dwk_status dwki_elf_visit_relocations(const dwk_object *object, size_t index,
                                      dwki_relocation_visitor visitor, dwk_error *error);

dwk_status dwki_elf_read_pointers(const dwk_object *object, dwk_error *error);

dwk_status dwki_elf_read_relocations(const dwk_object *object, const dwki_object_section *section,
                                     dwki_relocation_visitor visitor, dwk_error *error);

#endif
