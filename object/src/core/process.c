/* The state of the process in an open core file. */
#include "core/core.h"
#include "elf/elf_file.h"

const dwk_core_info *dwk_core_get_info(const dwk_core *core)
{
    return &core->info;
}

const dwk_core_thread *dwk_core_thread_by_index(const dwk_core *core, size_t index)
{
    return index < core->threads.count ? &core->threads.items[index].public : NULL;
}

const dwk_core_mapping *dwk_core_mapping_by_index(const dwk_core *core, size_t index)
{
    return index < core->mappings.count ? &core->mappings.items[index] : NULL;
}

dwk_status dwk_core_memory_at(const dwk_core *core, uint64_t address, dwk_bytes *bytes)
{
    *bytes = dwki_segment_bytes_at(core->object, address);
    return bytes->size > 0 ? DWK_OK : DWK_NOT_FOUND;
}

dwk_status dwk_core_read(const dwk_core *core, uint64_t address, void *buffer, size_t size,
                         dwk_error *error)
{
    for (size_t done = 0; done < size;) {
        dwk_bytes part =
            dwki_clip(dwki_segment_bytes_at(core->object, address + done), 0, size - done);
        if (part.size == 0) {
            dwki_fail_value(error, DWK_E_UNAVAILABLE, "the core file lacks the memory", 0,
                            address + done);
            if (error)
                error->flags = DWK_ERROR_HAS_VALUE;
            return dwki_in_file(core->object->info.name, DWK_E_UNAVAILABLE, error);
        }
        memcpy((uint8_t *)buffer + done, part.data, part.size);
        done += part.size;
    }
    return DWK_OK;
}

/* libelf is of no use here: it wants the whole file, and a core has only the first page. */
dwk_status dwk_core_build_id_at(const dwk_core *core, uint64_t address, dwk_bytes *build_id)
{
    bool big_endian = core->object->info.big_endian;
    unsigned word = core->arch->address_size;
    bool wide = word == 8;
    dwk_bytes start = dwki_segment_bytes_at(core->object, address);
    if (!DWKI_BYTES_START(start, ELFMAG))
        return DWK_NOT_FOUND;
    dwk_reader r = dwk_reader_begin(start, big_endian);
    dwk_reader_seek(&r, wide ? offsetof(Elf64_Ehdr, e_phoff) : offsetof(Elf32_Ehdr, e_phoff));
    uint64_t table = dwk_read_unsigned(&r, word);
    dwk_reader_seek(&r, wide ? offsetof(Elf64_Ehdr, e_phnum) : offsetof(Elf32_Ehdr, e_phnum));
    uint16_t count = dwk_read_u16(&r);
    dwk_reader_seek(&r, table);
    uint64_t budget =
        start.size; /* so that segments over the same bytes cannot multiply the work */
    for (uint16_t i = 0; i < count; i++) {
        uint32_t type = dwk_read_u32(&r);
        dwk_reader_skip(&r, word - 4);
        uint64_t offset = dwk_read_unsigned(&r, word);
        dwk_reader_skip(&r, 2 * word);
        dwk_bytes notes = dwki_clip(start, offset, dwk_read_unsigned(&r, word));
        dwk_reader_skip(&r, 8);
        uint64_t alignment = dwk_read_unsigned(&r, word);
        if (type != PT_NOTE || notes.size > budget)
            continue;
        budget -= notes.size;
        *build_id = dwki_elf_build_id(notes, alignment, big_endian);
        if (build_id->size > 0)
            return DWK_OK;
    }
    return DWK_NOT_FOUND;
}

dwk_status dwk_core_auxv(const dwk_core *core, uint64_t type, uint64_t *value)
{
    dwk_reader r = dwk_reader_begin(core->auxv, core->object->info.big_endian);
    for (;;) {
        uint64_t found = dwk_read_unsigned(&r, core->arch->address_size);
        uint64_t number = dwk_read_unsigned(&r, core->arch->address_size);
        if (found == AT_NULL || !dwk_reader_ok(&r))
            return DWK_NOT_FOUND;
        if (found == type) {
            *value = number;
            return DWK_OK;
        }
    }
}

dwk_status dwk_core_vdso(const dwk_core *core, uint64_t *address, dwk_bytes *image)
{
    DWKI_TRY(dwk_core_auxv(core, AT_SYSINFO_EHDR, address));
    return dwk_core_memory_at(core, *address, image);
}
