#include "backtrace/elf_image.h"

#include "backtrace/machine.h"
#include <dwki/elf_notes.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static dwk_status fail_in_file(dwk_error *error, dwk_status status, const char *what,
                               const char *path, int system_error)
{
    if (error)
        *error =
            (dwk_error){.status = status, .what = what, .file = path, .system_error = system_error};
    return status;
}

dwk_status dwki_map_file(const char *path, dwk_bytes *file, dwk_error *error)
{
    /* Without O_NONBLOCK, a named pipe in a debug file's place would hang the program. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return fail_in_file(error, DWK_E_IO, "cannot open the file", path, errno);
    struct stat status;
    bool mapped = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
                  dwki_map_descriptor(descriptor, (size_t)status.st_size, file, NULL) == DWK_OK;
    close(descriptor);
    return mapped ? DWK_OK : fail_in_file(error, DWK_E_IO, "cannot map the file", path, 0);
}

dwk_bytes dwki_elf_slice(dwk_bytes bytes, uint64_t offset, uint64_t size)
{
    dwk_reader reader = dwki_native_reader(bytes);
    dwk_reader_seek(&reader, offset);
    return dwk_read_bytes(&reader, size);
}

static bool copy_out(dwk_bytes bytes, uint64_t offset, void *item, size_t size)
{
    dwk_bytes part = dwki_elf_slice(bytes, offset, size);
    if (part.data)
        memcpy(item, part.data, size);
    return part.data != NULL;
}

dwk_status dwki_elf_parse(dwk_bytes file, const char *path, dwki_elf_image *image, dwk_error *error)
{
    Elf64_Ehdr header;
    if (!copy_out(file, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_machine != DWKI_ELF_MACHINE)
        return fail_in_file(error, DWK_E_NOT_OBJECT, "not an ELF file for this machine", path, 0);

    Elf64_Shdr first;
    if (header.e_shoff == 0 || header.e_shentsize != sizeof first ||
        !copy_out(file, header.e_shoff, &first, sizeof first))
        return fail_in_file(error, DWK_E_MISSING, "no section headers", path, 0);

    /* Numbers that do not fit the file's header are in the first section's. */
    uint32_t count = header.e_shnum != 0 ? header.e_shnum : (uint32_t)first.sh_size;
    uint32_t names_index = header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first.sh_link;
    dwki_elf_image parsed = {.path = path,
                             .file = file,
                             .headers = dwki_elf_slice(file, header.e_shoff, count * sizeof first)};
    Elf64_Shdr names;
    if (!dwki_elf_header_at(&parsed, names_index, &names))
        return fail_in_file(error, DWK_E_MALFORMED, "damaged section headers", path, 0);
    parsed.names = dwki_elf_stored(&parsed, &names);
    *image = parsed;
    return DWK_OK;
}

bool dwki_elf_header_at(const dwki_elf_image *image, size_t index, Elf64_Shdr *header)
{
    return copy_out(image->headers, index * sizeof *header, header, sizeof *header);
}

const char *dwki_elf_string(dwk_bytes table, uint64_t offset)
{
    if (offset >= table.size || table.data[table.size - 1] != 0)
        return "";
    return (const char *)table.data + offset;
}

bool dwki_elf_is_zdebug(const dwki_elf_image *image, const Elf64_Shdr *header)
{
    return strncmp(dwki_elf_string(image->names, header->sh_name), ".zdebug_", 8) == 0;
}

static bool has_name(const dwki_elf_image *image, const Elf64_Shdr *header, const char *name)
{
    const char *own = dwki_elf_string(image->names, header->sh_name);
    return dwki_elf_is_zdebug(image, header) ? strcmp(own + 2, name + 1) == 0
                                             : strcmp(own, name) == 0;
}

bool dwki_elf_find_instance(const dwki_elf_image *image, const char *name, uint32_t instance,
                            Elf64_Shdr *header)
{
    for (size_t i = 1; dwki_elf_header_at(image, i, header); i++) {
        if (header->sh_type != SHT_NOBITS && has_name(image, header, name) && instance-- == 0)
            return true;
    }
    return false;
}

bool dwki_elf_find(const dwki_elf_image *image, const char *name, Elf64_Shdr *header)
{
    return dwki_elf_find_instance(image, name, 0, header);
}

void dwki_elf_narrow_to_code(const dwki_elf_image *image, dwk_range *code)
{
    uint64_t first = code->end;
    Elf64_Shdr header;
    for (size_t i = 1; dwki_elf_header_at(image, i, &header); i++) {
        if (header.sh_flags & SHF_EXECINSTR && header.sh_addr < first)
            first = header.sh_addr;
    }
    if (first > code->begin && first < code->end)
        code->begin = first;
}

dwk_bytes dwki_elf_stored(const dwki_elf_image *image, const Elf64_Shdr *header)
{
    return dwki_elf_slice(image->file, header->sh_offset, header->sh_size);
}

dwk_bytes dwki_elf_named(const dwki_elf_image *image, const char *name)
{
    Elf64_Shdr header;
    return dwki_elf_find(image, name, &header) ? dwki_elf_stored(image, &header) : (dwk_bytes){0};
}

dwk_bytes dwki_elf_image_build_id(const dwki_elf_image *image)
{
    dwk_bytes id = {0};
    Elf64_Shdr header;
    for (size_t i = 1; id.size == 0 && dwki_elf_header_at(image, i, &header); i++) {
        if (header.sh_type == SHT_NOTE)
            id = dwki_elf_build_id(dwki_elf_stored(image, &header), header.sh_addralign,
                                   DWKI_BIG_ENDIAN);
    }
    return id;
}
