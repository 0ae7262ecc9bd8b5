/* Which function of a unit, and which of its inlined calls and blocks, hold an address. */
#include "query/address/address_index.h"

#include "sections/context/sharing.h"

/* Small, since this runs on the stack of a crash handler. */
enum {
    DIES_AT_ONCE = 32,
};

typedef struct function_index {
    dwki_intervals ranges; /* to indexes in `functions` */
    dwki_function *functions;
    dwk_error damage;
} function_index;

typedef struct function_builder {
    const dwk_context *program; /* knows which code is live */
    dwki_memory *memory;
    dwki_interval_array ranges;
    dwki_sharing lists;
    DWKI_ARRAY(uint64_t) offsets;
    dwk_error *damage;
} function_builder;

static bool has_code(const dwk_die *die)
{
    return dwk_die_has_attr(die, DWK_AT_low_pc) || dwk_die_has_attr(die, DWK_AT_ranges);
}

static dwk_status add_function(function_builder *builder, const dwk_die *die, dwk_error *error)
{
    size_t index = builder->offsets.count;
    dwk_list_iter iter;
    dwk_range range;
    dwk_status status;
    DWKI_TRY(dwk_die_ranges(die, &iter, error));
    DWKI_TRY(dwki_sharing_enter_list(&builder->lists, &iter, error));
    DWKI_TRY(DWKI_PUSH(builder->memory, &builder->offsets, error, die->offset));
    while ((status = dwk_range_next(&iter, &range, error)) == DWK_OK)
        if (dwki_function_is_live(builder->program, die, range))
            DWKI_TRY(dwki_interval_add(builder->memory, &builder->ranges, range, index, error));
    dwki_sharing_leave_list(&builder->lists, &iter);
    return status;
}

static dwk_status find_functions(function_builder *builder, const dwk_unit *unit, dwk_error *error)
{
    dwk_die_iter iter = dwk_die_begin(unit, 0);
    dwk_die dies[DIES_AT_ONCE];
    size_t count;
    dwk_error failure;
    dwk_status status;
    while ((status = dwk_die_next_batch(&iter, dies, DIES_AT_ONCE, &count, &failure)) == DWK_OK) {
        for (size_t i = 0; i < count; i++) {
            if (dies[i].tag != DWK_TAG_subprogram || !has_code(&dies[i]))
                continue;
            status = add_function(builder, &dies[i], &failure);
            DWKI_TRY(dwki_note_damage(status, &failure, builder->damage, error));
        }
    }
    return dwki_note_damage(status, &failure, builder->damage, error);
}

static dwk_status keep_functions(function_builder *builder, const dwk_unit *unit, dwki_arena *arena,
                                 function_index *index, dwk_error *error)
{
    size_t count = builder->offsets.count;
    index->functions = dwki_arena_allocate(arena, count, sizeof *index->functions, error);
    if (!index->functions)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        index->functions[i].unit = unit;
        index->functions[i].offset = builder->offsets.items[i];
    }
    return dwki_intervals_build(&builder->ranges, arena, &index->ranges, error);
}

static dwk_status build_functions(const void *unit, dwki_arena *arena, void **result,
                                  dwk_error *error)
{
    function_index *index = *result = dwki_arena_allocate(arena, 1, sizeof *index, error);
    if (!index)
        return DWK_E_NO_MEMORY;
    const dwk_unit *skeleton = dwk_unit_skeleton(unit);
    function_builder builder = {.program = dwk_unit_get_info(skeleton ? skeleton : unit)->context,
                                .memory = arena->memory,
                                .damage = &index->damage};
    dwk_status status = find_functions(&builder, unit, error);
    if (status == DWK_OK)
        status = keep_functions(&builder, unit, arena, index, error);
    dwki_release(builder.memory, builder.ranges.items);
    dwki_release(builder.memory, builder.offsets.items);
    return status;
}

dwk_status dwki_function_among(const dwk_unit *unit, uint64_t address, uint64_t offset,
                               dwki_function **function, dwk_error *error)
{
    static const dwki_cache functions = {build_functions};
    function_index *index;
    DWKI_TRY(dwki_unit_cached(unit, &functions, (void **)&index, error));
    const dwki_interval *range = dwki_interval_first(&index->ranges, address);
    if (!range)
        return dwki_miss(&index->damage, error);
    *function = &index->functions[range->value];
    for (; offset != 0 && range; range = dwki_interval_next(range, address)) {
        if (index->functions[range->value].offset == offset)
            *function = &index->functions[range->value];
    }
    return DWK_OK;
}

dwk_status dwki_function_at(const dwk_unit *unit, uint64_t address, dwki_function **function,
                            dwk_error *error)
{
    return dwki_function_among(unit, address, 0, function, error);
}

typedef struct scope_index {
    dwki_intervals ranges; /* to indexes in `scopes` */
    const dwki_scope *scopes;
    const dwk_error *damage; /* or NULL */
} scope_index;

typedef struct open_call {
    uint32_t depth;
    uint32_t index;
} open_call;

typedef struct scope_builder {
    dwki_memory *memory;
    dwki_interval_array ranges;
    dwki_sharing lists;
    DWKI_ARRAY(dwki_scope) scopes;
    DWKI_ARRAY(open_call) calls; /* those around the DIE being read */
    uint32_t nested_depth;       /* of a function inside this one, while its DIEs are passed over */
    dwk_error damage;
} scope_builder;

/* The function is live, so its scopes are too, wherever they point. */
static dwk_status add_scope(scope_builder *builder, const dwk_die *die, dwk_error *error)
{
    uint32_t index = (uint32_t)builder->scopes.count;
    dwki_scope scope = {.offset = die->offset, .is_call = die->tag == DWK_TAG_inlined_subroutine};
    if (builder->calls.count > 0)
        scope.caller = index - builder->calls.items[builder->calls.count - 1].index;
    DWKI_TRY(DWKI_PUSH(builder->memory, &builder->scopes, error, scope));
    if (scope.is_call)
        DWKI_TRY(
            DWKI_PUSH(builder->memory, &builder->calls, error, (open_call){die->depth, index}));

    dwk_list_iter iter;
    dwk_range range;
    dwk_status status;
    DWKI_TRY(dwk_die_ranges(die, &iter, error));
    DWKI_TRY(dwki_sharing_enter_list(&builder->lists, &iter, error));
    while ((status = dwk_range_next(&iter, &range, error)) == DWK_OK)
        DWKI_TRY(dwki_interval_add(builder->memory, &builder->ranges, range, index, error));
    dwki_sharing_leave_list(&builder->lists, &iter);
    return status;
}

static dwk_status visit_die(scope_builder *builder, const dwk_die *die, dwk_error *error)
{
    if (die->depth > builder->nested_depth)
        return DWK_OK;
    builder->nested_depth =
        die->tag == DWK_TAG_subprogram && die->depth > 0 ? die->depth : UINT32_MAX;
    while (builder->calls.count > 0 &&
           builder->calls.items[builder->calls.count - 1].depth >= die->depth)
        builder->calls.count--;
    if (die->tag != DWK_TAG_inlined_subroutine && die->tag != DWK_TAG_lexical_block)
        return DWK_OK;
    dwk_error failure;
    return dwki_note_damage(add_scope(builder, die, &failure), &failure, &builder->damage, error);
}

static dwk_status find_scopes(scope_builder *builder, const dwki_function *function,
                              dwk_error *error)
{
    dwk_die dies[DIES_AT_ONCE];
    DWKI_TRY(dwk_unit_die_at(function->unit, function->offset, dies, error));
    dwk_die_iter iter = dwk_die_begin_at(dies, 0);
    size_t count;
    dwk_error failure;
    dwk_status status;
    while ((status = dwk_die_next_batch(&iter, dies, DIES_AT_ONCE, &count, &failure)) == DWK_OK)
        for (size_t i = 0; i < count; i++)
            DWKI_TRY(visit_die(builder, &dies[i], error));
    return dwki_note_damage(status, &failure, &builder->damage, error);
}

static dwk_status keep_scopes(scope_builder *builder, dwki_arena *arena, void **result,
                              dwk_error *error)
{
    scope_index *index = *result = dwki_arena_allocate(arena, 1, sizeof *index, error);
    if (!index)
        return DWK_E_NO_MEMORY;
    if (builder->damage.status < 0) {
        index->damage = dwki_arena_keep(arena, &builder->damage, 1, sizeof builder->damage, error);
        if (!index->damage)
            return DWK_E_NO_MEMORY;
    }
    index->scopes = dwki_arena_keep(arena, builder->scopes.items, builder->scopes.count,
                                    sizeof *index->scopes, error);
    if (!index->scopes)
        return DWK_E_NO_MEMORY;
    return dwki_intervals_build(&builder->ranges, arena, &index->ranges, error);
}

static dwk_status build_scopes(const void *function, dwki_arena *arena, void **result,
                               dwk_error *error)
{
    scope_builder builder = {.memory = arena->memory, .nested_depth = UINT32_MAX};
    dwk_status status = find_scopes(&builder, function, error);
    if (status == DWK_OK)
        status = keep_scopes(&builder, arena, result, error);
    dwki_release(builder.memory, builder.ranges.items);
    dwki_release(builder.memory, builder.scopes.items);
    dwki_release(builder.memory, builder.calls.items);
    return status;
}

dwk_status dwki_scopes_at(dwki_function *function, uint64_t address, dwki_scopes *scopes,
                          dwk_error *error)
{
    static const dwki_cache cache = {build_scopes};
    scope_index *index;
    *scopes = (dwki_scopes){0};
    DWKI_TRY(dwki_slot_cached(dwk_unit_get_info(function->unit)->context, &function->scopes, &cache,
                              function, (void **)&index, error));
    /* A scope's DIE follows those of the scopes around it. */
    for (const dwki_interval *range = dwki_interval_first(&index->ranges, address); range;
         range = dwki_interval_next(range, address)) {
        const dwki_scope *scope = &index->scopes[range->value];
        const dwki_scope **innermost = scope->is_call ? &scopes->call : &scopes->block;
        scopes->count++;
        if (!*innermost || scope > *innermost)
            *innermost = scope;
    }
    return index->damage ? dwki_fail_again(error, index->damage) : DWK_OK;
}
