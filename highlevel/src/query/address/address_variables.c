/* Which static variable holds an address. The index has only where each starts, since a size may
 * take a search for a type's definition. */
#include "query/address/address_index.h"

#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/statics.h>
#include <dwarf/highlevel/types.h>
#include <dwarf/lowlevel/expr.h>

typedef struct placed_variable {
    uint64_t address;
    const dwk_unit *unit;
    uint64_t offset;
} placed_variable;

typedef DWKI_ARRAY(placed_variable) placed_variable_array;

typedef struct variable_index {
    const placed_variable *items;
    size_t count;
    dwk_error damage;
} variable_index;

/* An address, to which a compiler that merges variables adds an offset. */
static bool static_address(const dwk_die *die, uint64_t *address)
{
    dwk_attr attr;
    dwk_bytes expression;
    if (dwk_die_attr(die, DWK_AT_location, &attr, NULL) != DWK_OK ||
        dwk_attr_kind_of(&attr) != DWK_ATTR_EXPRESSION ||
        dwk_attr_block(&attr, &expression, NULL) != DWK_OK)
        return false;
    dwk_expr_iter iter = dwk_expr_begin(expression, dwk_unit_get_info(die->unit)->encoding);
    dwk_expr_op op;
    if (dwk_expr_next(&iter, &op, NULL) != DWK_OK)
        return false;
    *address = op.operands[0];
    if (op.opcode != DWK_OP_addr &&
        (dwk_expr_standard_opcode(op.opcode) != DWK_OP_addrx ||
         dwk_unit_address(die->unit, op.operands[0], address, NULL) != DWK_OK))
        return false;
    dwk_status status;
    while ((status = dwk_expr_next(&iter, &op, NULL)) == DWK_OK && op.opcode == DWK_OP_plus_uconst)
        *address += op.operands[0];
    return status == DWK_END;
}

static dwk_status add_unit(const dwk_unit *unit, dwki_memory *memory, placed_variable_array *found,
                           dwk_error *error)
{
    if (!dwki_unit_may_hold_code(unit))
        return DWK_OK;
    DWKI_TRY(dwk_unit_split(unit, &unit, error));
    dwk_die_iter iter = dwk_die_begin(unit, 0);
    dwk_die die;
    dwk_status status;
    uint64_t address;
    while ((status = dwk_die_next(&iter, &die, error)) == DWK_OK) {
        if (die.tag == DWK_TAG_variable && static_address(&die, &address))
            DWKI_TRY(DWKI_PUSH(memory, found, error, (placed_variable){address, unit, die.offset}));
    }
    return status;
}

static int compare_variables(const void *left, const void *right)
{
    return dwki_compare_u64(((const placed_variable *)left)->address,
                            ((const placed_variable *)right)->address);
}

static dwk_status build_variables(const void *context, dwki_arena *arena, void **result,
                                  dwk_error *error)
{
    variable_index *index = *result = dwki_arena_allocate(arena, 1, sizeof *index, error);
    if (!index)
        return DWK_E_NO_MEMORY;
    placed_variable_array found = {0};
    dwk_unit_iter units = dwk_unit_begin(context);
    const dwk_unit *unit;
    dwk_error failure;
    dwk_status status = DWK_OK;
    while (status == DWK_OK && (status = dwk_unit_next(&units, &unit, &failure)) != DWK_END) {
        if (status == DWK_OK)
            status = add_unit(unit, arena->memory, &found, &failure);
        status = dwki_note_damage(status, &failure, &index->damage, error);
    }
    if (status == DWK_END)
        status = dwki_sort(arena->memory, found.items, found.count, sizeof *found.items,
                           compare_variables, error);
    if (status == DWK_OK) {
        index->items = dwki_arena_keep(arena, found.items, found.count, sizeof *found.items, error);
        index->count = found.count;
        status = index->items ? DWK_OK : DWK_E_NO_MEMORY;
    }
    dwki_release(arena->memory, found.items);
    return status;
}

static size_t count_up_to(const variable_index *index, uint64_t address)
{
    return dwki_count_up_to(index->items, index->count, sizeof *index->items,
                            offsetof(placed_variable, address), address);
}

dwk_status dwk_address_variable_find(const dwk_context *context, uint64_t address,
                                     dwk_die *variable, uint64_t *start, dwk_error *error)
{
    static const dwki_cache cache = {build_variables};
    variable_index *index;
    DWKI_TRY(dwki_context_cached(context, &cache, (void **)&index, error));
    size_t end = count_up_to(index, address);
    *start = end > 0 ? index->items[end - 1].address : 0;
    /* Several may start there, as one of no size does before its neighbour. */
    for (size_t i = *start > 0 ? count_up_to(index, *start - 1) : 0; i < end; i++) {
        DWKI_TRY(dwk_unit_die_at(index->items[i].unit, index->items[i].offset, variable, error));
        dwk_die type;
        uint64_t size;
        if (dwk_die_reference(variable, DWK_AT_type, &type, NULL) != DWK_OK ||
            dwk_type_size(&type, &size, NULL) != DWK_OK)
            size = 1;
        if (address - *start < size)
            return DWK_OK;
    }
    return dwki_miss(&index->damage, error);
}
