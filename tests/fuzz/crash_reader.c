/* Exercises the ELF reader that crash printing has of its own. No public call takes it bytes. */
#include "exercise.h"

#include "backtrace/print/inflate.h"
#include "backtrace/print/symbols.h"

#include <stdlib.h>

static void read_section(const dwki_elf_image *image, const Elf64_Shdr *header, dwki_memory *memory,
                         outcome *seen)
{
    static dwki_inflaters inflaters;
    if (!inflaters.pool[0].zlib && dwki_inflaters_make(&inflaters, NULL) != DWK_OK)
        abort();
    dwk_error error = {0};
    dwk_bytes bytes = dwki_elf_stored(image, header);
    see_string(seen, dwki_elf_string(image->names, header->sh_name));
    see_bytes(seen, bytes);
    if (header->sh_flags & SHF_COMPRESSED &&
        see_status(seen, dwki_inflate_section(&inflaters, memory, bytes, &bytes, &error), &error)) {
        see_bytes(seen, bytes);
        dwki_release(memory, (void *)bytes.data);
    }
}

static void read_symbols(const dwki_elf_image *image, const char *table, uint64_t address,
                         dwki_memory *memory, outcome *seen)
{
    dwk_error error = {0};
    dwki_function_symbols *symbols;
    dwk_symbol_match match;
    if (!see_status(seen, dwki_function_symbols_index(image, table, memory, &symbols, &error),
                    &error))
        return;
    for (uint64_t offset = 0; offset < 1024; offset += 64) {
        if (dwki_function_symbol_at(symbols, address + offset, &match))
            see_string(seen, match.name);
    }
    dwki_release(memory, symbols);
}

void exercise_crash_reader(dwk_bytes input, outcome *seen)
{
    dwk_error error = {0};
    dwki_elf_image image;
    if (!see_status(seen, dwki_elf_parse(input, "input", &image, &error), &error))
        return;
    dwki_memory memory;
    dwki_memory_init(&memory, NULL, 1 << 20);
    Elf64_Shdr header;
    for (size_t i = 0; dwki_elf_header_at(&image, i, &header); i++)
        read_section(&image, &header, &memory, seen);
    see_bytes(seen, dwki_elf_image_build_id(&image));
    dwk_range code = {0, UINT64_MAX};
    dwki_elf_narrow_to_code(&image, &code);
    read_symbols(&image, ".symtab", code.begin, &memory, seen);
    read_symbols(&image, ".dynsym", code.begin, &memory, seen);
}
