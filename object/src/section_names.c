/* From each container's name for a section to the one that plain ELF uses. */
#include "internal.h"

#include <elf.h>

enum {
    MACHO_NAME_SIZE = 16,
};

/* Those that outgrow Mach-O's field, if only as `__zdebug_`. */
static const char *const long_names[] = {
    ".debug_str_offsets", ".debug_line_str",   ".debug_rnglists",     ".debug_loclists",
    ".debug_pubnames",    ".debug_pubtypes",   ".debug_gnu_pubnames", ".debug_gnu_pubtypes",
    ".apple_namespaces",  ".gcc_except_table",
};

static const char *restore_long_name(const char *cut)
{
    for (size_t i = 0; i < DWKI_COUNT(long_names); i++) {
        if (dwki_starts_with(long_names[i], cut))
            return long_names[i];
    }
    return cut;
}

static const char *macho_name(dwki_arena *arena, const char *name, dwk_error *error)
{
    if (!dwki_starts_with(name, "__"))
        return name;
    const char *stem = name + (dwki_starts_with(name, "__zdebug_") ? 3 : 2);
    const char *dotted = dwki_arena_join(arena, DWKI_PARTS(".", stem), error);
    return dotted && strlen(name) == MACHO_NAME_SIZE ? restore_long_name(dotted) : dotted;
}

/* The linker merges `.text$f` into `.text`, and may cut an image's names to 8 bytes. */
static const char *coff_name(dwki_arena *arena, const char *name, dwk_error *error)
{
    if (strcmp(name, ".eh_fram") == 0)
        return ".eh_frame";
    if (strcmp(name, ".gcc_exc") == 0)
        return ".gcc_except_table";
    const char *dollar = memchr(name, '$', strnlen(name, 32));
    if (!dollar)
        return name;
    return dwki_copy_text(arena, (dwk_bytes){(const uint8_t *)name, (size_t)(dollar - name)},
                          error);
}

/* Firmware's linker scripts give it names such as `.ARM`. */
static bool is_arm_index(const dwk_object *object, const dwki_object_section *section)
{
    return object->info.format == DWK_OBJECT_FORMAT_ELF && object->info.machine == EM_ARM &&
           section->elf.type == SHT_ARM_EXIDX;
}

dwk_status dwki_name_section(dwk_object *object, dwki_object_section *section, dwk_error *error)
{
    const char *name = section->public.name;
    if (dwki_starts_with(name, ".zdebug_") && strnlen(name, 64) < 64)
        name = dwki_arena_join(&object->arena, DWKI_PARTS(".", name + 2), error);
    else if (dwki_starts_with(name, ".gcc_except_table."))
        name = ".gcc_except_table";
    else if (is_arm_index(object, section))
        name = ".ARM.exidx";
    else if (dwki_starts_with(name, ".ARM.extab"))
        name = ".ARM.extab";
    else if (object->info.format == DWK_OBJECT_FORMAT_MACHO)
        name = macho_name(&object->arena, name, error);
    else if (object->info.format == DWK_OBJECT_FORMAT_COFF)
        name = coff_name(&object->arena, name, error);
    section->public.canonical_name = name;
    return name ? DWK_OK : DWK_E_NO_MEMORY;
}
