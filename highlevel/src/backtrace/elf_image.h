/* The sections of an ELF file made for this machine. Allocates nothing, so it works in a crash. */
#ifndef DWKI_BACKTRACE_ELF_IMAGE_H
#define DWKI_BACKTRACE_ELF_IMAGE_H

#include <dwki/host.h>

#include <elf.h>

/* Starts zeroed, with no sections. */
typedef struct dwki_elf_image {
    const char *path;
    dwk_bytes file;
    dwk_bytes headers;
    dwk_bytes names;
} dwki_elf_image;

/* Maps a regular file, for the caller to unmap. */
dwk_status dwki_map_file(const char *path, dwk_bytes *file, dwk_error *error);

/* Empty unless all of it is there. */
dwk_bytes dwki_elf_slice(dwk_bytes bytes, uint64_t offset, uint64_t size);

dwk_status dwki_elf_parse(dwk_bytes file, const char *path, dwki_elf_image *image,
                          dwk_error *error);

/* False past the last section. */
bool dwki_elf_header_at(const dwki_elf_image *image, size_t index, Elf64_Shdr *header);

bool dwki_elf_is_zdebug(const dwki_elf_image *image, const Elf64_Shdr *header);

/* The first section of that name that has bytes in the file. `.debug_x` finds `.zdebug_x` too. */
bool dwki_elf_find(const dwki_elf_image *image, const char *name, Elf64_Shdr *header);

/* The same for a later one: a `.dwo` file has a `.debug_info.dwo` for each type unit. */
bool dwki_elf_find_instance(const dwki_elf_image *image, const char *name, uint32_t instance,
                            Elf64_Shdr *header);

/* Starts `code` at the first executable section. A segment may start at 0 with the file's headers,
 * where dropped functions claim to be. */
void dwki_elf_narrow_to_code(const dwki_elf_image *image, dwk_range *code);

/* A section's bytes as they are stored. Empty if they are not all in the file. */
dwk_bytes dwki_elf_stored(const dwki_elf_image *image, const Elf64_Shdr *header);

/* The same by name. */
dwk_bytes dwki_elf_named(const dwki_elf_image *image, const char *name);

/* The string at `offset` of a string table, or "" if there is none. */
const char *dwki_elf_string(dwk_bytes table, uint64_t offset);

/* Empty if the file has none. */
dwk_bytes dwki_elf_image_build_id(const dwki_elf_image *image);

#endif
