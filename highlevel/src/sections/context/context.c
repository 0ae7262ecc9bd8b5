#include "sections/context/layout.h"

/* Stands in the cache for a section that the file lacks. */
static const dwki_section absent;

static int compare_ranges(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwk_range *)left)->begin, ((const dwk_range *)right)->begin);
}

dwk_status dwki_keep_ranges(dwki_arena *arena, const dwk_range *ranges, size_t *count,
                            const dwk_range **result, dwk_error *error)
{
    if (*count == 0)
        return DWK_OK;
    dwk_range *code = dwki_arena_keep(arena, ranges, *count, sizeof *code, error);
    if (!code)
        return DWK_E_NO_MEMORY;
    DWKI_TRY(dwki_sort(arena->memory, code, *count, sizeof *code, compare_ranges, error));
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        if (code[i].begin >= code[i].end)
            continue;
        if (kept == 0 || code[i].begin > code[kept - 1].end)
            code[kept++] = code[i];
        else if (code[i].end > code[kept - 1].end)
            code[kept - 1].end = code[i].end;
    }
    *result = code;
    *count = kept;
    return DWK_OK;
}

dwk_status dwki_context_open_source(const dwki_source *source, void *state,
                                    const dwk_target *target, const dwk_sections_options *given,
                                    dwk_context **result, dwk_error *error)
{
    *result = NULL;
    dwk_sections_options options;
    dwki_options_copy(&options, sizeof options, given);
    DWKI_TRY(dwki_options_check(given, error));
    if (target->address_size < 1 || target->address_size > 8)
        return dwki_fail(error, DWK_E_ARGUMENT, "the target's address size is not 1 to 8");

    dwk_context *context =
        dwki_allocate_owner(options.allocator, options.memory_limit, sizeof *context, error);
    if (!context)
        return DWK_E_NO_MEMORY;
    context->target = *target;
    context->arena.memory = context->abbrevs.arena.memory = &context->memory;
    context->lock = DWKI_LOCK_INIT;
    context->abbrevs.lock = DWKI_LOCK_INIT;

    context->mode_bits = dwk_arch_abi(target->arch)->mode_bits;
    context->code_count = options.code_count;
    dwk_status status = dwki_keep_ranges(&context->arena, options.code, &context->code_count,
                                         &context->code, error);
    if (status == DWK_OK && options.name) {
        context->name = dwki_arena_join(&context->arena, (const char *[]){options.name, 0}, error);
        status = context->name ? DWK_OK : DWK_E_NO_MEMORY;
    }
    if (status != DWK_OK) {
        dwk_context_close(context);
        return status;
    }
    context->source = source;
    context->state = state;
    *result = context;
    return DWK_OK;
}

void dwk_context_close(dwk_context *context)
{
    if (!context)
        return;
    const dwki_source *source = context->source;
    void *state = context->state;
    dwki_memory *memory = &context->memory;
    dwki_cache_list_release(memory, &context->slots);
    for (size_t id = 0; id < DWKI_SECTION_ID_COUNT; id++)
        dwki_release(memory, (void *)context->sections[id].items);
    dwki_abbrev_store_release(&context->abbrevs);
    dwki_arena_release(&context->arena);
    dwki_lock_destroy(&context->abbrevs.lock);
    dwki_lock_destroy(&context->lock);
    dwki_release(memory, context);
    if (source && source->close)
        source->close(state);
}

void *dwki_context_source_state(const dwk_context *context, const dwki_source *source)
{
    return context->source == source ? context->state : NULL;
}

const char *dwk_context_name(const dwk_context *context)
{
    return context->name;
}

const dwk_target *dwk_context_target(const dwk_context *context)
{
    return &context->target;
}

dwki_memory *dwki_context_memory(const dwk_context *context)
{
    return &dwki_mutable_context(context)->memory;
}

const dwk_context *dwki_context_program(const dwk_context *context)
{
    return context->program ? context->program : context;
}

void dwki_context_set_program(dwk_context *companion, const dwk_context *program)
{
    companion->program = program;
}

/* Passes on what a source gave, which allocates within the context's limit. */
static dwk_status from_source(const dwk_context *context, dwk_status status, dwk_error *error)
{
    return dwki_memory_explain(&context->memory, status, error);
}

static size_t strings_end(dwk_bytes bytes)
{
    while (bytes.size > 0 && bytes.data[bytes.size - 1] != 0)
        bytes.size--;
    return bytes.size;
}

static const dwki_section *loaded_section(dwk_context *context, dwk_section_id id,
                                          uint32_t instance)
{
    if (instance == 0)
        return atomic_load_explicit(&context->first_sections[id], memory_order_acquire);
    dwki_context_lock(context, &context->lock);
    const dwki_section *section =
        instance < context->sections[id].count ? context->sections[id].items[instance] : NULL;
    dwki_context_unlock(context, &context->lock);
    return section;
}

/* With the lock held: keeps a copy of `section`, unless another thread was first. */
static dwk_status keep_section(dwk_context *context, const dwki_section *section,
                               const dwki_section **kept, dwk_error *error)
{
    dwk_section_id id = section->public.id;
    uint32_t instance = section->public.instance;
    while (context->sections[id].count <= instance)
        DWKI_TRY(DWKI_PUSH(&context->memory, &context->sections[id], error, NULL));
    if (!context->sections[id].items[instance]) {
        dwki_section *copy = dwki_arena_allocate(&context->arena, 1, sizeof *copy, error);
        if (!copy)
            return DWK_E_NO_MEMORY;
        *copy = *section;
        context->sections[id].items[instance] = copy;
    }
    *kept = context->sections[id].items[instance];
    return DWK_OK;
}

static dwk_status load_section(dwk_context *context, dwk_section_id id, uint32_t instance,
                               const dwki_section **result, dwk_error *error)
{
    dwki_section section = {.context = context};
    section.public = (dwk_section){.id = id,
                                   .instance = instance,
                                   .name = dwk_section_name(id),
                                   .file = context->name,
                                   .big_endian = context->target.big_endian};
    dwk_status status = context->source->section(context->state, id, instance, &section, error);
    if (status == DWK_NOT_FOUND) {
        *result = &absent;
    } else {
        DWKI_TRY(dwki_in_section(&section.public, from_source(context, status, error), error));
        section.strings_end = strings_end(section.public.bytes);
        dwki_context_lock(context, &context->lock);
        status = keep_section(context, &section, result, error);
        dwki_context_unlock(context, &context->lock);
        DWKI_TRY(status);
    }
    if (instance == 0)
        atomic_store_explicit(&context->first_sections[id], *result, memory_order_release);
    return DWK_OK;
}

dwk_status dwk_context_section(const dwk_context *context, dwk_section_id id, uint32_t instance,
                               const dwk_section **section, dwk_error *error)
{
    if (id == DWK_SECTION_NONE || id >= DWKI_SECTION_ID_COUNT)
        return DWK_NOT_FOUND;
    const dwki_section *found = loaded_section(dwki_mutable_context(context), id, instance);
    if (DWKI_UNLIKELY(!found))
        DWKI_TRY(load_section(dwki_mutable_context(context), id, instance, &found, error));
    if (found == &absent)
        return DWK_NOT_FOUND;
    *section = &found->public;
    return DWK_OK;
}

dwk_status dwki_context_require(const dwk_context *context, dwk_section_id id,
                                const dwk_section **section, dwk_error *error)
{
    dwk_status status = dwk_context_section(context, id, 0, section, error);
    if (status != DWK_NOT_FOUND)
        return status;
    dwki_fail(error, DWK_E_MISSING, "the section is missing");
    if (error) {
        error->file = context->name;
        error->section = dwk_section_name(id);
    }
    return DWK_E_MISSING;
}

dwk_status dwki_section_retarget(const dwk_section *section, uint64_t offset,
                                 const dwk_section **target, dwk_error *error)
{
    const dwki_section *from = (const dwki_section *)section;
    const dwk_context *context = from->context;
    if (!context->source->follow)
        return DWK_OK;
    dwk_section_id id;
    uint32_t instance;
    dwk_status status =
        context->source->follow(context->state, from, offset, &id, &instance, error);
    if (status == DWK_OK && id == (*target)->id)
        status = dwk_context_section(context, id, instance, target, error);
    return status < 0 ? from_source(context, status, error) : DWK_OK;
}

dwk_status dwk_context_string(const dwk_context *context, dwk_section_id id, uint64_t offset,
                              const char **string, dwk_error *error)
{
    const dwk_section *section;
    DWKI_TRY(dwki_context_require(context, id, &section, error));
    if (offset < ((const dwki_section *)section)->strings_end) {
        *string = (const char *)section->bytes.data + offset;
        return DWK_OK;
    }
    if (offset >= section->bytes.size)
        return dwki_section_fail(section, DWK_E_MALFORMED, "string offset is past the section",
                                 offset, offset, error);
    return dwki_in_section(
        section, dwki_fail_at(error, DWK_E_TRUNCATED, "string has no end", offset), error);
}

const dwk_range *dwki_context_code(const dwk_context *context, size_t *count)
{
    *count = context->code_count;
    return context->code;
}

dwk_status dwk_context_supplement(const dwk_context *context, const dwk_context **supplement,
                                  dwk_error *error)
{
    const dwki_source *source = context->source;
    if (!source->supplement)
        return DWK_NOT_FOUND;
    return from_source(context, source->supplement(context->state, supplement, error), error);
}

dwk_status dwk_context_symbol_at(const dwk_context *context, uint64_t address,
                                 dwk_symbol_match *symbol, dwk_error *error)
{
    const dwki_source *source = context->source;
    if (!source->symbol_at)
        return DWK_NOT_FOUND;
    dwki_memory_watch watch = dwki_context_watch(context);
    dwk_status status = source->symbol_at(context->state, address, symbol, error);
    return dwki_watch_end(watch, from_source(context, status, error), error);
}

dwk_status dwk_context_symbol_by_name(const dwk_context *context, const char *name,
                                      dwk_symbol_match *symbol, dwk_error *error)
{
    const dwki_source *source = context->source;
    if (!source->symbol_named)
        return DWK_NOT_FOUND;
    dwki_memory_watch watch = dwki_context_watch(context);
    dwk_status status = source->symbol_named(context->state, name, symbol, error);
    return dwki_watch_end(watch, from_source(context, status, error), error);
}

dwk_status dwki_context_bytes_at(const dwk_context *context, uint64_t address, dwk_bytes *bytes,
                                 dwk_error *error)
{
    const dwki_source *source = context->source;
    if (!source->bytes_at)
        return DWK_NOT_FOUND;
    return from_source(context, source->bytes_at(context->state, address, bytes, error), error);
}

dwk_status dwk_context_mapped_object_by_index(const dwk_context *context, size_t index,
                                              const dwk_context **object, dwk_error *error)
{
    const dwki_source *source = context->source;
    if (!source->mapped_object)
        return DWK_END;
    return from_source(context, source->mapped_object(context->state, index, object, error), error);
}

dwk_status dwki_context_map_address(const dwk_context *context, uint64_t address,
                                    const dwk_context **object, uint64_t *object_address,
                                    dwk_error *error)
{
    const dwki_source *source = context->source;
    if (!source->map_address)
        return DWK_NOT_FOUND;
    return from_source(context,
                       source->map_address(context->state, address, object, object_address, error),
                       error);
}

dwk_status dwk_context_unmap_address(const dwk_context *context, const dwk_context *object,
                                     uint64_t object_address, uint64_t *address, dwk_error *error)
{
    const dwki_source *source = context->source;
    if (!source->unmap_address)
        return DWK_NOT_FOUND;
    return from_source(
        context, source->unmap_address(context->state, object, object_address, address, error),
        error);
}
