#include "open/file_source.h"

static const dwk_object_section *find_with_bits(const dwk_object *object, dwk_section_id id,
                                                uint32_t instance)
{
    const dwk_object_section *found =
        dwk_object_section_by_name(object, dwk_section_name(id), instance);
    return found && !(found->flags & DWK_OBJECT_SECTION_NO_BITS) ? found : NULL;
}

/* The debug file if it has the section, and else the file named. What stripping leaves behind may
 * be incomplete, but for `.debug_frame`, which is kept so that unwinding needs no other file. */
static dwk_status section_holder(dwki_file_source *file, dwk_section_id id,
                                 const dwk_object **holder, dwk_error *error)
{
    *holder = file->object;
    bool is_loaded = id == DWK_SECTION_EH_FRAME || id == DWK_SECTION_EH_FRAME_HDR ||
                     id == DWK_SECTION_GCC_EXCEPT_TABLE || id == DWK_SECTION_ARM_EXIDX ||
                     id == DWK_SECTION_ARM_EXTAB;
    if (is_loaded || file->flags & DWK_CONTEXT_OWN_SECTIONS ||
        (id == DWK_SECTION_FRAME && find_with_bits(file->object, id, 0)))
        return DWK_OK;
    const dwk_object *debug_file;
    dwk_error problem;
    dwk_status status = dwki_file_debug_file(file, &debug_file, &problem);
    if (status == DWK_OK && find_with_bits(debug_file, id, 0))
        *holder = debug_file;
    return status == DWK_E_NO_MEMORY ? dwki_fail_again(error, &problem) : DWK_OK;
}

static dwk_status keep_problem(dwki_file_source *file, const dwk_error *problem,
                               dwk_section *section, dwk_error *error)
{
    dwki_lock_acquire(&file->lock);
    dwk_error *kept = dwki_arena_allocate(&file->arena, 1, sizeof *kept, error);
    dwki_lock_release(&file->lock);
    if (!kept)
        return DWK_E_NO_MEMORY;
    *kept = *problem;
    section->problem = kept;
    return DWK_OK;
}

static dwk_status load_section(void *state, dwk_section_id id, uint32_t instance,
                               dwki_section *section, dwk_error *error)
{
    dwki_file_source *file = state;
    const dwk_object *holder;
    DWKI_TRY(section_holder(file, id, &holder, error));
    const dwk_object_section *found = find_with_bits(holder, id, instance);
    if (!found)
        return DWK_NOT_FOUND;
    section->holder = holder;
    section->bias = holder == file->object ? 0 : file->debug_file.bias;
    section->index = found->index;
    section->public.address = found->address;
    section->public.file = dwk_object_get_info(holder)->name;
    dwk_error problem;
    if (dwk_object_section_data(holder, found->index, &section->public.bytes, &problem) == DWK_OK)
        return DWK_OK;
    if (section->public.bytes.size == 0 || problem.status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, &problem);
    return keep_problem(file, &problem, &section->public, error);
}

static dwk_status find_bytes(void *state, uint64_t address, dwk_bytes *bytes, dwk_error *error)
{
    return dwk_object_bytes_at(((dwki_file_source *)state)->object, address, bytes, error);
}

static dwk_status follow_relocation(void *state, const dwki_section *section, uint64_t offset,
                                    dwk_section_id *id, uint32_t *instance, dwk_error *error)
{
    (void)state;
    const dwk_object *holder = section->holder;
    if (dwk_object_get_info(holder)->kind != DWK_OBJECT_KIND_RELOCATABLE)
        return DWK_NOT_FOUND;
    dwk_relocation relocation;
    dwk_error problem;
    dwk_status status =
        dwk_object_relocation_at(holder, section->index, offset, &relocation, &problem);
    /* Bad relocations are the section's `problem`, and reported there. */
    if (status != DWK_OK)
        return status == DWK_E_NO_MEMORY ? dwki_fail_again(error, &problem) : DWK_NOT_FOUND;
    const dwk_object_section *target = dwk_object_section_by_index(holder, relocation.section);
    if (!target)
        return DWK_NOT_FOUND;
    *id = dwk_section_from_name(target->canonical_name);
    *instance = target->instance;
    return DWK_OK;
}

static void close_companion(const dwki_companion *companion)
{
    if (companion->context)
        dwk_context_close(companion->context);
    else
        dwk_object_close(companion->object);
}

static void close_source(void *state)
{
    dwki_file_source *file = state;
    for (size_t i = 0; i < file->children.count; i++)
        dwk_context_close(file->children.items[i]);
    dwki_release(&file->memory, (void *)file->children.items);
    dwki_release(&file->memory, file->split_searches.slots);
    close_companion(&file->package);
    close_companion(&file->supplement);
    close_companion(&file->embedded);
    close_companion(&file->debug_file);
    dwk_object_close(file->owned_object);
    dwki_arena_release(&file->arena);
    dwki_lock_destroy(&file->search_lock);
    dwki_lock_destroy(&file->lock);
    dwki_release(&file->memory, file);
}

static const dwki_source file_source = {
    .section = load_section,
    .symbol_at = dwki_file_symbol_at,
    .symbol_named = dwki_file_symbol_named,
    .bytes_at = find_bytes,
    .follow = follow_relocation,
    .supplement = dwki_file_supplement,
    .package = dwki_file_package,
    .split_file = dwki_file_split,
    .mapped_object = dwki_file_mapped_object,
    .map_address = dwki_file_map_address,
    .unmap_address = dwki_file_unmap_address,
    .exports = dwki_file_exports,
    .close = close_source,
};

static dwk_status copy_search(dwki_file_source *file, const dwk_search_options *given,
                              dwk_error *error)
{
    dwk_search_options *search = &file->search;
    dwki_options_copy(search, sizeof *search, given);
    search->struct_size = sizeof *search;
    if (file->flags & DWK_CONTEXT_NO_COMPANIONS)
        search->flags |= DWK_SEARCH_OFF;
    const char **copies = (const char **)dwki_arena_allocate(&file->arena, search->directory_count,
                                                             sizeof *copies, error);
    for (size_t i = 0; copies && i < search->directory_count; i++) {
        copies[i] =
            dwki_arena_join(&file->arena, (const char *[]){search->directories[i], 0}, error);
        if (!copies[i])
            return DWK_E_NO_MEMORY;
    }
    search->directories = copies;
    return copies ? DWK_OK : DWK_E_NO_MEMORY;
}

static dwk_status open_object(dwki_file_source *file, const char *path,
                              const dwk_object_options *given, dwk_error *error)
{
    dwk_object_options options;
    dwki_options_copy(&options, sizeof options, given);
    options.struct_size = sizeof options;
    dwk_allocator allocator = dwki_memory_allocator(&file->memory);
    if (!options.allocator)
        options.allocator = &allocator;
    if (options.memory_limit == 0)
        options.memory_limit = file->memory.limit;
    DWKI_TRY(dwk_object_open(path, &options, &file->owned_object, error));
    file->object = file->owned_object;
    return DWK_OK;
}

static dwk_status open_context(dwki_file_source *file, dwk_error *error)
{
    const dwk_object_info *info = dwk_object_get_info(file->object);
    dwk_target target = {
        .arch = info->arch, .address_size = info->address_size, .big_endian = info->big_endian};
    dwk_allocator allocator = dwki_memory_allocator(&file->memory);
    dwk_sections_options options = {.struct_size = sizeof options,
                                    .name = info->name,
                                    .allocator = &allocator,
                                    .memory_limit = file->memory.limit};
    options.code = dwk_object_code_ranges(file->object, &options.code_count);
    dwki_code_layout layout = {.is_unlinked = info->kind == DWK_OBJECT_KIND_RELOCATABLE};
    if (layout.is_unlinked && !info->made_up_addresses && options.code_count > 0)
        layout.text_base = options.code[0].begin;
    const uint32_t code = DWK_OBJECT_SECTION_ALLOCATED | DWK_OBJECT_SECTION_CODE;
    if (file->overlay) {
        layout.chosen_overlay =
            (dwk_range){file->overlay->address, file->overlay->address + file->overlay->size};
        DWKI_TRY(dwki_file_section_ranges(file, code, &options.code, &options.code_count, error));
    }
    DWKI_TRY(dwki_file_section_ranges(file, DWK_OBJECT_SECTION_OVERLAY, &layout.overlaid,
                                      &layout.overlaid_count, error));
    DWKI_TRY(
        dwki_context_open_source(&file_source, file, &target, &options, &file->context, error));
    *dwki_context_layout(file->context) = layout;
    return DWK_OK;
}

/* Opens on `object`, or on `path` if that is NULL. */
static dwk_status open_file(const dwk_object *object, const char *path,
                            const dwk_object_section *overlay, const dwk_context_options *given,
                            dwk_context **context, dwk_error *error)
{
    *context = NULL;
    dwk_context_options options;
    dwki_options_copy(&options, sizeof options, given);
    DWKI_TRY(dwki_options_check(given, error));
    DWKI_TRY(dwki_options_check(options.object, error));
    DWKI_TRY(dwki_options_check(options.search, error));
    dwki_file_source *file =
        dwki_allocate_owner(options.allocator, options.memory_limit, sizeof *file, error);
    if (!file)
        return DWK_E_NO_MEMORY;
    file->arena.memory = &file->memory;
    file->object = object;
    file->flags = options.flags;
    file->overlay = overlay;
    file->lock = DWKI_LOCK_INIT;
    file->search_lock = DWKI_LOCK_INIT;

    dwk_status status = copy_search(file, options.search, error);
    if (status == DWK_OK && !object)
        status = open_object(file, path, options.object, error);
    if (status == DWK_OK)
        status = open_context(file, error);
    if (dwki_memory_explain(&file->memory, status, error) == DWK_OK)
        *context = file->context;
    else
        close_source(file);
    return status;
}

dwk_status dwk_context_open(const char *path, const dwk_context_options *options,
                            dwk_context **context, dwk_error *error)
{
    return open_file(NULL, path, NULL, options, context, error);
}

dwk_status dwk_context_open_object(const dwk_object *object, const dwk_context_options *options,
                                   dwk_context **context, dwk_error *error)
{
    return open_file(object, NULL, NULL, options, context, error);
}

dwki_file_source *dwki_file_of(const dwk_context *context)
{
    return dwki_context_source_state(context, &file_source);
}

dwk_status dwki_file_context_open_child(dwki_file_source *parent, const dwk_object *object,
                                        dwk_context **context, dwk_error *error)
{
    dwk_allocator allocator = dwki_memory_allocator(&parent->memory);
    dwk_context_options options = {.struct_size = sizeof options,
                                   .flags = DWK_CONTEXT_OWN_SECTIONS | DWK_CONTEXT_NO_COMPANIONS,
                                   .allocator = &allocator,
                                   .memory_limit = parent->memory.limit};
    DWKI_TRY(open_file(object, NULL, NULL, &options, context, error));
    dwki_context_set_program(*context, parent->context);
    return DWK_OK;
}

dwk_status dwki_file_open_view(dwki_file_source *parent, const dwk_object *object, uint32_t flags,
                               const dwk_object_section *overlay, const dwk_context **view,
                               dwk_error *error)
{
    dwk_allocator allocator = dwki_memory_allocator(&parent->memory);
    dwk_context_options options = {.struct_size = sizeof options,
                                   .flags = flags,
                                   .allocator = &allocator,
                                   .memory_limit = parent->memory.limit,
                                   .search = &parent->search};
    dwk_context *opened;
    DWKI_TRY(open_file(object, NULL, overlay, &options, &opened, error));
    DWKI_TRY(dwki_file_keep_child(parent, opened, error));
    *view = opened;
    return DWK_OK;
}

void dwki_file_context_own(dwk_context *context, dwk_object *object)
{
    dwki_file_of(context)->owned_object = object;
}

dwk_status dwki_file_keep_child(dwki_file_source *parent, dwk_context *child, dwk_error *error)
{
    dwki_lock_acquire(&parent->lock);
    dwk_status status = DWKI_PUSH(&parent->memory, &parent->children, error, child);
    dwki_lock_release(&parent->lock);
    if (status != DWK_OK)
        dwk_context_close(child);
    return status;
}

const dwk_object *dwk_context_object(const dwk_context *context)
{
    const dwki_file_source *file = dwki_file_of(context);
    return file ? file->object : NULL;
}

dwk_status dwk_context_debug_file(const dwk_context *context, const dwk_object **debug_file,
                                  dwk_error *error)
{
    dwki_file_source *file = dwki_file_of(context);
    if (!file)
        return DWK_NOT_FOUND;
    return dwki_memory_explain(&file->memory, dwki_file_debug_file(file, debug_file, error), error);
}
