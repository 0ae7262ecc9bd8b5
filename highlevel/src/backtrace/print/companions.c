#include "backtrace/print/companions.h"

#include "backtrace/machine.h"
#include <dwki/companion_links.h>
#include <dwki/companion_places.h>

#include <libdeflate.h>
#include <limits.h>

typedef struct image_search {
    dwki_module_debug *debug;
    dwki_places places;
    dwki_image_check *accept;
    void *user;
    bool is_found;
    dwki_elf_image found;
    dwk_error refusal; /* a lack of memory, which ends the search */
} image_search;

static char *keep_path(image_search *search, const char *path)
{
    size_t size = strlen(path) + 1;
    char *copy = dwki_allocate(dwki_heap_memory(search->debug->heap), size, 1, &search->refusal);
    return copy ? memcpy(copy, path, size) : NULL;
}

static void try_path(void *user, const char *const *parts)
{
    image_search *search = user;
    char path[PATH_MAX];
    dwk_bytes file;
    if (search->is_found || search->refusal.status < 0 ||
        !dwki_join_path(path, sizeof path, parts) || dwki_map_file(path, &file, NULL) != DWK_OK ||
        dwki_heap_adopt_file(search->debug->heap, file, &search->refusal) != DWK_OK)
        return;
    const char *kept = keep_path(search, path);
    search->is_found = kept && dwki_elf_parse(file, kept, &search->found, NULL) == DWK_OK &&
                       search->accept(search->user, &search->found);
}

static void begin_search(image_search *search, dwki_module_debug *debug,
                         const dwki_elf_image *owner, dwki_image_check *accept, void *user)
{
    *search = (image_search){.debug = debug, .accept = accept, .user = user};
    char *directory = keep_path(search, owner->path);
    if (directory)
        dwki_cut_to_directory(directory);
    search->places = (dwki_places){.visit = try_path,
                                   .user = search,
                                   .directory = directory,
                                   .real_directory = directory ? directory : "",
                                   .real_name = dwki_base_name(owner->path),
                                   .directories = &debug->settings->directory,
                                   .directory_count = 1};
}

static dwk_status end_search(const image_search *search, const dwki_elf_image *owner,
                             const char *what, const char *name, dwk_error *error)
{
    if (search->is_found)
        return DWK_OK;
    dwk_error missing = {
        .status = DWK_E_MISSING, .what = what, .file = owner->path, .detail = name};
    return dwki_fail_again(error, search->refusal.status < 0 ? &search->refusal : &missing);
}

static bool read_link(const dwki_elf_image *image, const char *section, dwki_link_parser *parse,
                      dwki_companion_link *link)
{
    dwk_reader reader = dwki_native_reader(dwki_elf_named(image, section));
    *link = parse(&reader);
    if (!dwk_reader_ok(&reader))
        *link = (dwki_companion_link){0};
    return link->name != NULL;
}

/* The link may name the stripped file itself, whose build id matches. */
static bool is_debug_file(void *user, const dwki_elf_image *candidate)
{
    const dwki_companion_link *link = user;
    dwk_bytes id = dwki_elf_image_build_id(candidate);
    Elf64_Shdr info;
    if (!dwki_elf_find(candidate, ".debug_info", &info))
        return false;
    if (link->id.size > 0 && id.size > 0)
        return dwki_same_bytes(link->id, id);
    return link->name &&
           libdeflate_crc32(0, candidate->file.data, candidate->file.size) == link->crc;
}

dwk_status dwki_find_debug_image(dwki_module_debug *debug, dwki_elf_image *found, dwk_error *error)
{
    const dwki_elf_image *stripped = &debug->program;
    dwki_companion_link link;
    bool linked = read_link(stripped, ".gnu_debuglink", dwki_parse_gnu_debuglink, &link);
    link.id = debug->build_id.size > 0 ? (dwk_bytes){debug->build_id.bytes, debug->build_id.size}
                                       : dwki_elf_image_build_id(stripped);
    image_search search;
    begin_search(&search, debug, stripped, is_debug_file, &link);
    dwki_places_of_debug_file(&search.places, link.id, link.name);
    *found = search.found;
    return end_search(&search, stripped,
                      linked ? "the debug file is missing or stale" : "no debug information",
                      link.name, error);
}

static bool is_supplement(void *user, const dwki_elf_image *candidate)
{
    const dwki_companion_link *link = user;
    dwki_companion_link own;
    return dwki_same_bytes(link->id, dwki_elf_image_build_id(candidate)) ||
           (read_link(candidate, ".debug_sup", dwki_parse_debug_sup, &own) && own.is_supplement &&
            dwki_same_bytes(link->id, own.id));
}

dwk_status dwki_find_supplement_image(dwki_module_debug *debug, dwki_elf_image *found,
                                      dwk_error *error)
{
    const dwki_elf_image *image = &debug->dwarf;
    dwki_companion_link link;
    if (!(read_link(image, ".gnu_debugaltlink", dwki_parse_gnu_debugaltlink, &link) ||
          read_link(image, ".debug_sup", dwki_parse_debug_sup, &link)) ||
        link.is_supplement)
        return DWK_NOT_FOUND;
    image_search search;
    begin_search(&search, debug, image, is_supplement, &link);
    dwki_places_of_supplement(&search.places, link.name, link.id);
    *found = search.found;
    return end_search(&search, image, "the supplementary file is missing or stale", link.name,
                      error);
}

static bool is_package(void *user, const dwki_elf_image *candidate)
{
    (void)user;
    Elf64_Shdr index;
    return dwki_elf_find(candidate, ".debug_cu_index", &index);
}

dwk_status dwki_find_package_image(dwki_module_debug *debug, dwki_elf_image *found,
                                   dwk_error *error)
{
    image_search search;
    begin_search(&search, debug, &debug->program, is_package, NULL);
    dwki_places_of_package(&search.places, dwki_base_name(debug->name));
    *found = search.found;
    if (search.refusal.status < 0)
        return dwki_fail_again(error, &search.refusal);
    return search.is_found ? DWK_OK : DWK_NOT_FOUND;
}

dwk_status dwki_find_split_image(dwki_module_debug *debug, const char *directory, const char *name,
                                 dwki_image_check *accept, void *user, dwk_error *error)
{
    image_search search;
    begin_search(&search, debug, &debug->program, accept, user);
    dwki_places_of_build_output(&search.places, directory, name);
    return end_search(&search, &debug->program, "the .dwo file is missing or stale", name, error);
}
