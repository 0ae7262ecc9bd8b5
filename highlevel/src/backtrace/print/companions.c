#include "backtrace/print/companions.h"

#include "backtrace/machine.h"
#include <dwki/text.h>

#include <libdeflate.h>
#include <string.h>

enum {
    LONGEST_BUILD_ID = 64
};

static dwki_arena arena_of(dwki_module_debug *debug)
{
    return (dwki_arena){.memory = dwki_heap_memory(debug->heap)};
}

dwk_status dwki_open_image(dwki_module_debug *debug, const char *const *parts,
                           dwki_elf_image *image, dwk_error *error)
{
    dwki_arena arena = arena_of(debug);
    const char *path = dwki_arena_join(&arena, parts, error);
    if (!path)
        return DWK_E_NO_MEMORY;
    dwk_bytes file;
    DWKI_TRY(dwki_map_file(path, &file, error));
    DWKI_TRY(dwki_heap_adopt_file(debug->heap, file, error));
    return dwki_elf_parse(file, path, image, error);
}

/* With its last slash. "" if there is none, or no memory. */
static const char *directory_of(dwki_module_debug *debug, const char *path)
{
    dwki_arena arena = arena_of(debug);
    char *copy = dwki_arena_join(&arena, (const char *[]){path, NULL}, NULL);
    char *slash = copy ? strrchr(copy, '/') : NULL;
    if (!slash)
        return "";
    slash[1] = '\0';
    return copy;
}

static bool has_build_id(const dwki_elf_image *image, dwk_bytes id)
{
    dwk_bytes own = dwki_elf_image_build_id(image);
    return id.size > 0 && own.size == id.size && memcmp(own.data, id.data, id.size) == 0;
}

static bool open_by_build_id(dwki_module_debug *debug, dwk_bytes id, dwki_elf_image *found)
{
    if (id.size < 2 || id.size > LONGEST_BUILD_ID)
        return false;
    char name[2 * LONGEST_BUILD_ID + 2] = "";
    dwki_text text = dwki_fixed_text(name, sizeof name);
    for (size_t i = 0; i < id.size; i++) {
        dwki_put_hex_digits(&text, id.data[i], 2);
        if (i == 0)
            dwki_put_char(&text, '/');
    }
    const char *parts[] = {debug->settings->directory, "/.build-id/", name, ".debug", NULL};
    return dwki_open_image(debug, parts, found, NULL) == DWK_OK && has_build_id(found, id);
}

static dwk_status fail_missing(const dwki_elf_image *image, const char *what, const char *name,
                               dwk_error *error)
{
    if (error)
        *error =
            (dwk_error){.status = DWK_E_MISSING, .what = what, .file = image->path, .detail = name};
    return DWK_E_MISSING;
}

dwk_status dwki_find_debug_image(dwki_module_debug *debug, const dwki_elf_image *stripped,
                                 dwki_elf_image *found, dwk_error *error)
{
    dwk_bytes id = dwki_elf_image_build_id(stripped);
    if (open_by_build_id(debug, id, found))
        return DWK_OK;

    dwk_reader link = dwki_native_reader(dwki_elf_named(stripped, ".gnu_debuglink"));
    const char *name = dwk_read_string(&link);
    dwk_reader_seek(&link, (dwk_reader_offset(&link) + 3) / 4 * 4);
    uint32_t checksum = dwk_read_u32(&link);
    if (!dwk_reader_ok(&link))
        return fail_missing(stripped, "no debug information", NULL, error);

    const char *directory = directory_of(debug, stripped->path);
    const char *places[][4] = {{directory, name},
                               {directory, ".debug/", name},
                               {debug->settings->directory, directory, name}};
    for (size_t i = 0; i < DWKI_COUNT(places); i++) {
        /* The link may name the stripped file itself, whose build id matches. */
        Elf64_Shdr info;
        if (dwki_open_image(debug, places[i], found, NULL) == DWK_OK &&
            dwki_elf_find(found, ".debug_info", &info) &&
            (has_build_id(found, id) ||
             libdeflate_crc32(0, found->file.data, found->file.size) == checksum))
            return DWK_OK;
    }
    return fail_missing(stripped, "the debug file is missing or stale", name, error);
}

dwk_status dwki_find_supplement_image(dwki_module_debug *debug, const dwki_elf_image *image,
                                      dwki_elf_image *found, dwk_error *error)
{
    dwk_reader link = dwki_native_reader(dwki_elf_named(image, ".gnu_debugaltlink"));
    const char *name = dwk_read_string(&link);
    dwk_bytes id = dwk_reader_rest(&link);
    if (!dwk_reader_ok(&link))
        return DWK_NOT_FOUND;
    const char *parts[] = {name[0] == '/' ? "" : directory_of(debug, image->path), name, NULL};
    if ((dwki_open_image(debug, parts, found, NULL) == DWK_OK && has_build_id(found, id)) ||
        open_by_build_id(debug, id, found))
        return DWK_OK;
    return fail_missing(image, "the supplementary file is missing or stale", name, error);
}
