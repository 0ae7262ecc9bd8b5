/* The variables in scope in one function or inlined call. */
#include "query/types/types_internal.h"
#include "query/variables/frame_eval.h"

#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/variables.h>
#include <dwki/mem.h>

enum {
    MAX_BLOCK_DEPTH = 1024,
    MAX_INCLUDED = 100000,
    MAX_OUTER_FRAMES = 256,
};

typedef struct found_variable {
    dwk_variable variable;
    dwk_die origin;   /* the same for every instance of a variable */
    bool is_abstract; /* it was found in the scope's origin */
} found_variable;

typedef struct collector {
    dwki_memory *memory;
    DWKI_ARRAY(found_variable) found;
} collector;

static dwk_status add_variable(collector *variables, const dwk_die *die, uint32_t depth,
                               bool is_abstract, dwk_error *error)
{
    found_variable found = {.variable = {.die = *die, .depth = depth}, .is_abstract = is_abstract};
    DWKI_TRY(dwki_die_origin(die, &found.origin, error));
    if (dwki_die_flag(&found.origin, DWK_AT_declaration))
        return DWK_OK;
    dwk_status status = dwk_die_name(die, &found.variable.name, error);
    return status < 0 ? status : DWKI_PUSH(variables->memory, &variables->found, error, found);
}

/* Moves to the next sibling, or to that of one of the `*level` DIEs that were entered. Unlike a
 * walk that skips children, this stays linear over all the scopes of a deep nest. */
static dwk_status advance(dwk_die *die, size_t *level, dwk_error *error)
{
    for (;; --*level) {
        dwk_die next;
        dwk_status status = dwk_die_sibling(die, &next, error);
        if (status == DWK_OK)
            *die = next;
        if (status != DWK_NOT_FOUND || *level == 0)
            return status;
        DWKI_TRY(dwk_die_parent(die, die, error));
    }
}

static dwk_status enter(dwk_die *die, size_t *level, dwk_error *error)
{
    dwk_die child;
    dwk_status status = dwk_die_child(die, &child, error);
    if (status == DWK_NOT_FOUND)
        return advance(die, level, error);
    if (status == DWK_OK) {
        *die = child;
        ++*level;
    }
    return status;
}

/* A Fortran COMMON block that another function describes. */
static dwk_status add_included_block(collector *variables, const dwk_die *inclusion, uint32_t depth,
                                     dwk_error *error)
{
    dwk_die die;
    DWKI_TRY(dwk_die_reference(inclusion, DWK_AT_common_reference, &die, error));
    dwk_die_iter members = dwk_die_begin_at(&die, DWK_WALK_CHILDREN);
    dwk_status status;
    while ((status = dwk_die_next(&members, &die, error)) == DWK_OK) {
        if (variables->found.count >= MAX_INCLUDED)
            return dwki_die_fail(inclusion, DWK_E_LIMIT, "COMMON blocks bring too many variables",
                                 error);
        if (die.tag == DWK_TAG_variable)
            DWKI_TRY(add_variable(variables, &die, depth, false, error));
    }
    return status;
}

/* Adds the variables of one scope, and gives the block in it that holds `address`, if any. A block
 * with no addresses is part of the scope around it. `inner` is NULL for an abstract scope, whose
 * blocks never have addresses. */
static dwk_status add_scope(collector *variables, const dwk_die *scope, uint32_t depth,
                            uint64_t address, dwk_die *inner, dwk_error *error)
{
    dwk_die die;
    size_t level = 0;
    dwk_status status = dwk_die_child(scope, &die, error);
    while (status == DWK_OK) {
        bool is_block = inner && die.tag == DWK_TAG_lexical_block;
        if (die.tag == DWK_TAG_GNU_formal_parameter_pack || die.tag == DWK_TAG_common_block ||
            (is_block && !dwk_die_has_attr(&die, DWK_AT_low_pc) &&
             !dwk_die_has_attr(&die, DWK_AT_ranges))) {
            status = enter(&die, &level, error);
            continue;
        }
        if (die.tag == DWK_TAG_variable || die.tag == DWK_TAG_formal_parameter ||
            die.tag == DWK_TAG_constant)
            status = add_variable(variables, &die, depth, !inner, error);
        else if (die.tag == DWK_TAG_common_inclusion)
            status = add_included_block(variables, &die, depth, error);
        else if (is_block)
            status = dwk_die_covers(&die, address, error);
        if (is_block && status == DWK_OK)
            *inner = die;
        if (status >= 0)
            status = advance(&die, &level, error);
    }
    return status < 0 ? status : DWK_OK;
}

static int compare_origins(const void *left, const void *right)
{
    const dwk_die *a = &((const found_variable *)left)->origin;
    const dwk_die *b = &((const found_variable *)right)->origin;
    return a->offset != b->offset ? dwki_compare_u64(a->offset, b->offset)
                                  : dwki_compare_u64((uintptr_t)a->unit, (uintptr_t)b->unit);
}

static uint64_t rank_of(const dwk_variable *variable)
{
    return variable->die.tag == DWK_TAG_formal_parameter ? 0 : (uint64_t)variable->depth + 1;
}

static int compare_ranks(const void *left, const void *right)
{
    return dwki_compare_u64(rank_of(left), rank_of(right));
}

/* Keeps each variable's innermost concrete instance, in the order of the declarations, which GCC
 * does not keep in an inlined call. */
static dwk_status put_in_order(collector *variables, dwk_error *error)
{
    found_variable *items = variables->found.items;
    DWKI_TRY(dwki_sort(variables->memory, items, variables->found.count, sizeof *items,
                       compare_origins, error));
    size_t kept = 0;
    for (size_t i = 0; i < variables->found.count; i++) {
        if (kept == 0 || compare_origins(&items[kept - 1], &items[i]) != 0)
            items[kept++] = items[i];
        else if (!items[i].is_abstract)
            items[kept - 1] = items[i];
    }
    variables->found.count = kept;
    return dwki_sort(variables->memory, items, kept, sizeof *items, compare_ranks, error);
}

/* A concrete instance may leave out the variables that are static or optimised out. */
static dwk_status collect(collector *variables, const dwk_die *function, uint64_t address,
                          dwk_error *error)
{
    variables->memory = dwki_context_memory(dwk_unit_get_info(function->unit)->context);
    dwk_die scope = *function;
    for (uint32_t depth = 0; scope.unit; depth++) {
        if (depth > MAX_BLOCK_DEPTH)
            return dwki_die_fail(&scope, DWK_E_LIMIT, "blocks nest more than 1,024 deep", error);
        dwk_die inner = {0}, origin;
        DWKI_TRY(add_scope(variables, &scope, depth, address, &inner, error));
        DWKI_TRY(dwki_die_origin(&scope, &origin, error));
        if (dwk_die_has_attr(&scope, DWK_AT_abstract_origin))
            DWKI_TRY(add_scope(variables, &origin, depth, address, NULL, error));
        scope = inner;
    }
    return put_in_order(variables, error);
}

dwk_status dwk_scope_variables(const dwk_die *function, uint64_t address, dwk_variable *variables,
                               size_t capacity, size_t *count, dwk_error *error)
{
    collector all = {0};
    dwki_memory_watch watch = dwki_die_watch(function);
    dwk_status status = dwki_watch_end(watch, collect(&all, function, address, error), error);
    *count = status == DWK_OK ? all.found.count : 0;
    for (size_t i = 0; i < *count && i < capacity; i++)
        variables[i] = all.found.items[i].variable;
    dwki_release(all.memory, all.found.items);
    return status;
}

dwk_status dwk_stack_variables(const dwk_stack_frame *frame, dwk_variable *variables,
                               size_t capacity, size_t *count, dwk_error *error)
{
    if (frame->source.die.unit)
        return dwk_scope_variables(&frame->source.die, frame->address, variables, capacity, count,
                                   error);
    *count = 0;
    return frame->damage.status < 0 ? dwki_fail_again(error, &frame->damage) : DWK_OK;
}

dwk_status dwk_stack_variable_by_name(const dwk_stack_frame *frame, const char *name,
                                      dwk_die *variable, dwk_error *error)
{
    if (!frame->source.die.unit)
        return frame->damage.status < 0 ? dwki_fail_again(error, &frame->damage) : DWK_NOT_FOUND;
    collector all = {0};
    dwki_memory_watch watch = dwki_die_watch(&frame->source.die);
    dwk_status status = collect(&all, &frame->source.die, frame->address, error);
    status = dwki_watch_end(watch, status, error);
    status = status == DWK_OK ? DWK_NOT_FOUND : status;
    for (size_t i = all.found.count; i-- > 0 && status == DWK_NOT_FOUND;) {
        const dwk_variable *candidate = &all.found.items[i].variable;
        if (candidate->name && strcmp(candidate->name, name) == 0) {
            *variable = candidate->die;
            status = DWK_OK;
        }
    }
    dwki_release(all.memory, all.found.items);
    return status;
}

dwk_status dwki_variable_instance(const dwk_stack_frame *frame, dwk_die *variable, dwk_error *error)
{
    if (dwk_die_has_attr(variable, DWK_AT_location) ||
        dwk_die_has_attr(variable, DWK_AT_const_value) || !frame->source.die.unit ||
        !dwk_die_has_attr(&frame->source.die, DWK_AT_abstract_origin))
        return DWK_OK;
    collector all = {0};
    dwk_status status = collect(&all, &frame->source.die, frame->address, error);
    for (size_t i = 0; status == DWK_OK && i < all.found.count; i++) {
        if (dwki_is_same_die(&all.found.items[i].origin, variable)) {
            *variable = all.found.items[i].variable.die;
            break;
        }
    }
    dwki_release(all.memory, all.found.items);
    return status;
}

static bool is_frame_of(const dwk_stack_frame *frame, const dwk_die *function)
{
    dwk_die origin;
    return dwki_is_same_die(&frame->function_, function) ||
           (frame->source.die.unit &&
            dwki_die_origin(&frame->source.die, &origin, NULL) == DWK_OK &&
            dwki_is_same_die(&origin, function));
}

const dwk_stack_frame *dwki_frame_of(const dwki_eval_scope *scope, const dwk_die *die,
                                     dwk_stack_frame *storage)
{
    const dwk_stack_frame *frame = scope->frame;
    dwk_die function = *die;
    for (unsigned depth = 0; function.tag != DWK_TAG_subprogram; depth++)
        if (depth > MAX_BLOCK_DEPTH || dwk_die_parent(&function, &function, NULL) != DWK_OK)
            return frame;
    if (is_frame_of(frame, &function))
        return frame;
    *storage = *frame;
    for (unsigned i = 0; i < MAX_OUTER_FRAMES && dwki_eval_may_start(scope->budget) &&
                         dwk_stack_step(storage, NULL) == DWK_OK;
         i++)
        if (is_frame_of(storage, &function))
            return storage;
    return NULL;
}
