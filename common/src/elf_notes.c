#include <dwki/elf_notes.h>

#include <string.h>

enum {
    GNU_BUILD_ID = 3
};

/* The last note may lack its padding. */
static void skip_padding(dwk_reader *reader, uint64_t alignment)
{
    uint64_t padding = (0 - dwk_reader_offset(reader)) & (alignment == 8 ? 7 : 3);
    dwk_reader_skip(reader, padding < dwk_reader_left(reader) ? padding : dwk_reader_left(reader));
}

bool dwki_elf_next_note(dwk_reader *notes, uint64_t alignment, dwki_elf_note *note)
{
    if (dwk_reader_left(notes) == 0)
        return false;
    uint32_t owner_size = dwk_read_u32(notes);
    uint32_t size = dwk_read_u32(notes);
    note->type = dwk_read_u32(notes);
    note->owner = dwk_read_bytes(notes, owner_size);
    skip_padding(notes, alignment);
    note->contents = dwk_read_bytes(notes, size);
    skip_padding(notes, alignment);
    return dwk_reader_ok(notes);
}

dwk_bytes dwki_elf_build_id(dwk_bytes notes, uint64_t alignment, bool big_endian)
{
    dwk_reader reader = dwk_reader_begin(notes, big_endian);
    dwki_elf_note note;
    while (dwki_elf_next_note(&reader, alignment, &note)) {
        if (note.type == GNU_BUILD_ID && note.owner.size >= sizeof "GNU" &&
            memcmp(note.owner.data, "GNU", sizeof "GNU") == 0)
            return note.contents;
    }
    return (dwk_bytes){NULL, 0};
}
