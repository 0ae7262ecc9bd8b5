/* The notes of an ELF section or segment. Nothing is allocated. */
#ifndef DWKI_ELF_NOTES_H
#define DWKI_ELF_NOTES_H

#include <dwarf/lowlevel/reader.h>

typedef struct dwki_elf_note {
    dwk_bytes owner; /* with its terminator */
    uint32_t type;
    dwk_bytes contents;
} dwki_elf_note;

/* False at the end, or if the reader has failed. */
bool dwki_elf_next_note(dwk_reader *notes, uint64_t alignment, dwki_elf_note *note);

/* The build id among some notes, or no bytes. */
dwk_bytes dwki_elf_build_id(dwk_bytes notes, uint64_t alignment, bool big_endian);

#endif
