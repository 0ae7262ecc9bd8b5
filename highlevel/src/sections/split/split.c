/* From a skeleton to its split unit (DWARF 5, 3.1.2 and 7.3.2). */
#include "sections/context/layout.h"

/* A failed search is kept too, so that the disk is searched once. */
typedef struct split_link {
    const dwk_unit *full;
    dwk_error problem;
} split_link;

static dwk_status optional_string(const dwk_die *root, uint32_t name, const char **string,
                                  dwk_error *error)
{
    dwk_attr attr;
    dwk_status status = dwk_die_attr(root, name, &attr, error);
    if (status == DWK_OK)
        return dwk_attr_string(&attr, string, error);
    return status == DWK_NOT_FOUND ? DWK_OK : status;
}

/* DWK_NOT_FOUND if there is no package. */
static dwk_status find_in_package(const dwk_unit *skeleton, uint64_t id, const dwk_unit **full,
                                  dwk_error *error)
{
    const dwk_context *context = skeleton->info.context, *package;
    if (!context->source->package)
        return DWK_NOT_FOUND;
    DWKI_TRY(context->source->package(context->state, &package, error));
    dwk_status status = dwki_context_split_unit(package, id, full, error);
    if (status != DWK_NOT_FOUND)
        return status;
    dwki_unit_fail(skeleton, DWK_E_MISSING, "the split unit is in no .dwo file, nor in the package",
                   skeleton->info.offset, id, error);
    error->detail = package->name;
    return DWK_E_MISSING;
}

static dwk_status find_in_file(const dwk_die *root, uint64_t id, const dwk_unit **full,
                               dwk_error *error)
{
    const dwk_context *context = root->unit->info.context, *file;
    const char *name = NULL, *directory = NULL;
    DWKI_TRY(optional_string(root, DWK_AT_GNU_dwo_name, &name, error));
    DWKI_TRY(optional_string(root, DWK_AT_dwo_name, &name, error));
    DWKI_TRY(optional_string(root, DWK_AT_comp_dir, &directory, error));
    dwk_status status = DWK_NOT_FOUND;
    if (name && context->source->split_file)
        status = context->source->split_file(context->state, directory, name, id, &file, error);
    if (status == DWK_OK)
        status = dwki_context_split_unit(file, id, full, error);
    if (status != DWK_NOT_FOUND)
        return status;
    dwki_unit_fail(root->unit, DWK_E_MISSING, "cannot find the split unit", root->unit->info.offset,
                   id, error);
    error->detail = name;
    return DWK_E_MISSING;
}

static dwk_status find_split(const dwk_unit *skeleton, const dwk_unit **full, dwk_error *error)
{
    dwk_die root;
    uint64_t id;
    dwk_status status = dwk_unit_root(skeleton, &root, error);
    if (status == DWK_OK)
        status = dwk_unit_dwo_id(skeleton, &id, error);
    /* A Clang module has an id, and its DIEs in place. */
    if (status == DWK_NOT_FOUND || (status == DWK_OK && skeleton->info.type != DWK_UT_skeleton &&
                                    !dwk_die_has_attr(&root, DWK_AT_GNU_dwo_name) &&
                                    !dwk_die_has_attr(&root, DWK_AT_dwo_name))) {
        *full = skeleton;
        return DWK_OK;
    }
    DWKI_TRY(status);
    status = dwki_context_split_unit(skeleton->info.context, id, full, error);
    if (status == DWK_NOT_FOUND)
        status = find_in_package(skeleton, id, full, error);
    if (status == DWK_OK || status == DWK_E_NO_MEMORY)
        return status;
    if (status == DWK_NOT_FOUND)
        return find_in_file(&root, id, full, error);
    /* A program with a package seldom has .dwo files too, so the package's fault is the news. */
    dwk_error problem;
    dwk_status file_status = find_in_file(&root, id, full, &problem);
    if (file_status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &problem);
    return file_status == DWK_OK ? DWK_OK : status;
}

/* Two skeletons with one id have addresses of their own, so the second gets a copy of the unit. */
static const dwk_unit *adopt(const dwk_unit *skeleton, const dwk_unit *full, dwki_arena *arena,
                             dwk_error *error)
{
    const dwk_unit *owner = NULL;
    if (atomic_compare_exchange_strong(&dwki_mutable_unit(full)->skeleton, &owner, skeleton) ||
        owner == skeleton)
        return full;
    dwk_unit *copy = dwki_arena_allocate(arena, 1, sizeof *copy, error);
    if (copy) {
        copy->info = full->info;
        copy->package = full->package;
        copy->package_id = full->package_id;
        copy->package_row = full->package_row;
        atomic_init(&copy->skeleton, skeleton);
    }
    return copy;
}

static dwk_status build_link(const void *skeleton, dwki_arena *arena, void **result,
                             dwk_error *error)
{
    split_link *link = dwki_arena_allocate(arena, 1, sizeof *link, error);
    if (!link)
        return DWK_E_NO_MEMORY;
    *result = link;
    const dwk_unit *full = NULL;
    dwk_status status = find_split(skeleton, &full, &link->problem);
    if (status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &link->problem);
    if (status != DWK_OK)
        return DWK_OK;
    /* A Clang module stands on its own, and takes nothing from the units that name it. */
    link->full = full->info.is_split ? adopt(skeleton, full, arena, error) : full;
    return link->full ? DWK_OK : DWK_E_NO_MEMORY;
}

dwk_status dwk_unit_split(const dwk_unit *unit, const dwk_unit **full, dwk_error *error)
{
    static const dwki_cache cache = {build_link};
    dwk_die root;
    bool may_be_skeleton = unit->info.type == DWK_UT_skeleton;
    if (unit->info.type == DWK_UT_compile) {
        dwk_status status = dwk_unit_root(unit, &root, error);
        if (status < 0)
            return status;
        may_be_skeleton = status == DWK_OK && dwk_die_has_attr(&root, DWK_AT_GNU_dwo_id);
    }
    if (unit->info.is_split || !may_be_skeleton) {
        *full = unit;
        return DWK_OK;
    }
    void *cached;
    dwk_status status = dwki_unit_cached(unit, &cache, &cached, error);
    DWKI_TRY(dwki_memory_explain(&unit->info.context->memory, status, error));
    const split_link *link = cached;
    if (!link->full)
        return dwki_fail_again(error, &link->problem);
    *full = link->full;
    return DWK_OK;
}
