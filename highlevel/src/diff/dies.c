/* Takes the functions, variables and types of a unit into an inventory. */
#include "diff/inventory.h"

#include "query/types/types_internal.h"
#include "query/variables/scope_coverage.h"
#include "query/variables/statics.h"
#include "sections/context/live.h"

#include <dwarf/lowlevel/expr.h>

#include <string.h>

/* A DIE whose children are being walked. */
typedef struct open_scope {
    uint32_t function;  /* whose copy this is or lies in, or 0 */
    bool holds_globals; /* it lies in no function or type */
    bool holds_statics; /* it is, or lies in, a function that never had code */
    uint64_t copy_size; /* if it is a copy of a function */
    size_t first_range; /* of the nearest scope that has code, in the walk's `ranges` */
    size_t range_end;
    uint64_t size;        /* of that code */
    size_t first_measure; /* of those made below it */
} open_scope;

/* Of one DIE for a local. Unrolling or a macro can give a local several in one copy. */
typedef struct measure {
    uint64_t local;
    uint64_t covered;
    uint64_t scope;
} measure;

typedef struct die_reader {
    dwki_inventory *build;
    DWKI_ARRAY(open_scope) path; /* from the root down */
    dwki_code_ranges ranges;
    DWKI_ARRAY(measure) measures;
} die_reader;

static bool has_flag(const dwk_die *die, uint32_t name)
{
    return dwk_die_has_attr(die, name) && dwki_die_flag(die, name);
}

static uint64_t number_of(dwki_inventory *build, const dwk_die *die, uint32_t name)
{
    dwk_attr attr;
    return dwki_inventory_check(build, dwk_die_attr_inherited(die, name, &attr, &build->error)) &&
                   (dwk_attr_kind_of(&attr) == DWK_ATTR_CONSTANT ||
                    dwk_attr_kind_of(&attr) == DWK_ATTR_FLAG)
               ? attr.raw
               : 0;
}

/* Sets the item's file and line. */
static void place_item(dwki_inventory *build, const dwk_die *die, dwki_item *item)
{
    dwk_attr file;
    item->line = (uint32_t)number_of(build, die, DWK_AT_decl_line);
    if (dwki_inventory_check(build,
                             dwk_die_attr_inherited(die, DWK_AT_decl_file, &file, &build->error)))
        item->file = dwki_file_by_index(build, file.unit, file.raw);
}

static bool find_origin(dwki_inventory *build, const dwk_die *die, dwk_die *origin)
{
    return dwki_inventory_check(build, dwki_die_origin(die, origin, &build->error));
}

static uint64_t die_key(const dwk_die *die)
{
    return dwki_pointer_key(die->unit, die->offset);
}

static bool has_addresses(const dwk_die *die)
{
    return dwk_die_has_attr(die, DWK_AT_low_pc) || dwk_die_has_attr(die, DWK_AT_ranges);
}

/* Types. */

static bool has_layout(const dwk_die *type)
{
    return (dwki_is_structure(type->tag) || type->tag == DWK_TAG_enumeration_type) &&
           dwk_die_has_attr(type, DWK_AT_byte_size) && !has_flag(type, DWK_AT_declaration);
}

static void add_type(dwki_inventory *build, const dwk_die *named, const dwk_die *type)
{
    const char *name = dwki_inventory_name(build, named, DWK_PRINT_QUALIFIED);
    if (!name || name[0] == '.')
        return;
    dwki_item item = {.die = *named, .name_key = dwki_name_key(name, true)};
    item.size = number_of(build, type, DWK_AT_byte_size);
    place_item(build, named, &item);
    uint64_t place = dwki_line_id(item.file, item.line);
    dwki_inventory_add(build, DWKI_ITEM_TYPE,
                       dwki_hash_mix(dwki_hash_mix(item.name_key, place), item.size), &item);
}

/* An anonymous type goes by the name of its typedef or global variable. */
static void add_type_named_by(dwki_inventory *build, const dwk_die *die)
{
    dwk_die type;
    if (dwki_inventory_check(build, dwk_type_of(die, &type, &build->error)) && has_layout(&type) &&
        dwki_is_anonymous_type(&type))
        add_type(build, die, &type);
}

/* Variables. */

/* NULL for what the compiler made up, other than `this` and its like. */
static const char *variable_name(dwki_inventory *build, const dwk_die *origin, uint32_t flags)
{
    const char *name = dwki_inventory_name(build, origin, flags);
    bool is_made_up = name && number_of(build, origin, DWK_AT_artificial) &&
                      (origin->tag != DWK_TAG_formal_parameter || strncmp(name, "__", 2) == 0);
    return is_made_up ? NULL : name;
}

/* False if the linker dropped the variable. */
static bool is_kept(dwki_inventory *build, const dwk_die *variable, dwk_bytes expression)
{
    dwk_encoding encoding = dwk_unit_get_info(variable->unit)->encoding;
    dwk_expr_iter iter = dwk_expr_begin(expression, encoding);
    dwk_expr_op op;
    if (!dwki_inventory_check(build, dwk_expr_next(&iter, &op, &build->error)))
        return false;
    uint64_t address = op.operands[0];
    bool is_indexed = op.opcode == DWK_OP_addrx || op.opcode == DWK_OP_GNU_addr_index;
    if ((!is_indexed && op.opcode != DWK_OP_addr) ||
        dwki_context_layout(build->context)->is_unlinked)
        return true;
    if (is_indexed && !dwki_inventory_check(build, dwk_unit_address(variable->unit, address,
                                                                    &address, &build->error)))
        return false;
    return dwki_inventory_check(build, dwki_static_address(&(dwk_program){0}, &(dwk_module){0},
                                                           variable->unit, variable, &address,
                                                           &build->error));
}

/* For a variable that is in no copy of a function. */
static bool is_always_located(dwki_inventory *build, const dwk_die *variable)
{
    dwk_attr location;
    dwk_bytes expression;
    if (dwk_die_has_attr(variable, DWK_AT_const_value))
        return true;
    if (!dwki_inventory_check(build,
                              dwk_die_attr(variable, DWK_AT_location, &location, &build->error)))
        return false;
    return dwk_attr_block(&location, &expression, NULL) != DWK_OK ||
           is_kept(build, variable, expression);
}

static void add_global(dwki_inventory *build, const dwk_die *die)
{
    dwk_die origin;
    const char *name = find_origin(build, die, &origin)
                           ? variable_name(build, &origin, DWK_PRINT_QUALIFIED)
                           : NULL;
    if (!name)
        return;
    dwki_item item = {.die = origin, .name_key = dwki_name_key(name, true)};
    place_item(build, die, &item);
    uint32_t number =
        dwki_inventory_add(build, DWKI_ITEM_GLOBAL, dwki_hash_mix(item.name_key, item.file), &item);
    if (number && is_always_located(build, die))
        dwki_item_at(build, DWKI_ITEM_GLOBAL, number)->is_always_located = true;
    add_type_named_by(build, die);
}

/* With LTO, GCC locates a static local under a DIE that only points to its function. */
static void note_static(dwki_inventory *build, const dwk_die *die)
{
    dwk_die origin;
    if (!dwk_die_has_attr(die, DWK_AT_abstract_origin) || !is_always_located(build, die) ||
        !find_origin(build, die, &origin))
        return;
    uint64_t *noted = dwki_word_for(build, &build->statics, die_key(&origin));
    if (noted)
        *noted = true;
}

void dwki_inventory_locate_statics(dwki_inventory *build)
{
    uint32_t count = build->statics.words.count ? dwki_item_count(build, DWKI_ITEM_LOCAL) : 0;
    for (uint32_t number = 1; number <= count && !dwki_inventory_failed(build); number++) {
        dwki_item *local = dwki_item_at(build, DWKI_ITEM_LOCAL, number);
        const uint64_t *noted = dwki_word_for(build, &build->statics, die_key(&local->die));
        local->is_always_located |= noted && *noted;
    }
}

static bool is_variable(const dwk_die *die)
{
    return (die->tag == DWK_TAG_variable || die->tag == DWK_TAG_formal_parameter ||
            die->tag == DWK_TAG_constant) &&
           !has_flag(die, DWK_AT_declaration);
}

/* The line tells a local from one that it shadows. */
static uint32_t local_number(dwki_inventory *build, uint32_t function, const dwk_die *origin)
{
    const char *name = variable_name(build, origin, 0);
    if (!name)
        return 0;
    dwki_item item = {
        .die = *origin, .name_key = dwki_key_mix_text(&build->work, 0, name), .function = function};
    place_item(build, origin, &item);
    uint64_t identity = dwki_hash_mix(item.name_key, (uint64_t)function << 32 | item.line);
    return dwki_inventory_add(build, DWKI_ITEM_LOCAL, identity, &item);
}

static void measure_local(die_reader *reader, const dwk_die *die, const open_scope *scope)
{
    dwki_inventory *build = reader->build;
    dwki_scope_code code = {reader->ranges.items + scope->first_range,
                            scope->range_end - scope->first_range, scope->size};
    dwki_scope_coverage coverage;
    dwki_inventory_check(build, dwki_scope_coverage_measure(die, &code, &coverage, &build->error));
    dwki_inventory_charge(build, coverage.steps);
    dwk_die origin;
    if (!find_origin(build, die, &origin))
        return;
    measure made = {local_number(build, scope->function, &origin),
                    coverage.covered_bytes < code.size ? coverage.covered_bytes : code.size,
                    code.size};
    if (made.local)
        (void)DWKI_PUSH(build->memory, &reader->measures, NULL, made);
}

/* A local that a copy leaves out adds nothing here, while the copy adds to its function's size. */
static void close_copy(die_reader *reader, const open_scope *copy)
{
    size_t count = reader->measures.count - copy->first_measure;
    if (count == 0)
        return;
    measure *measures = reader->measures.items + copy->first_measure;
    reader->measures.count = copy->first_measure;
    (void)dwki_sort(reader->build->memory, measures, count, sizeof *measures,
                    dwki_compare_first_words, NULL);
    for (size_t i = 0; i < count;) {
        uint64_t local = measures[i].local;
        double covered = 0, scope = 0;
        for (; i < count && measures[i].local == local; i++) {
            covered += (double)measures[i].covered;
            scope += (double)measures[i].scope;
        }
        uint64_t share = (uint64_t)((double)DWK_DIFF_WHOLE_SCOPE * covered / scope + 0.5);
        dwki_item_at(reader->build, DWKI_ITEM_LOCAL, (uint32_t)local)->weighted_share +=
            (share == 0 && covered > 0 ? 1 : share) * copy->copy_size;
    }
}

uint64_t dwki_variable_share(const dwki_inventory *build, const dwki_item *variable)
{
    uint64_t size =
        variable->function ? dwki_item_at(build, DWKI_ITEM_FUNCTION, variable->function)->size : 1;
    if (variable->is_always_located)
        return DWK_DIFF_WHOLE_SCOPE;
    return variable->weighted_share ? (variable->weighted_share - 1) / size + 1 : 0;
}

/* Functions. */

/* An abstract function has the locals that its copies may all leave out, and the static ones. */
static void add_abstract_locals(dwki_inventory *build, uint32_t function, const dwk_die *abstract)
{
    dwk_die die;
    uint32_t deepest = 0; /* below this, DIEs lie in something other than a block */
    dwk_die_iter walk = dwk_die_begin_at(abstract, 0);
    while (dwki_inventory_check(build, dwk_die_next(&walk, &die, &build->error)) &&
           dwki_inventory_charge(build, DWKI_DIFF_DIE_COST)) {
        if (die.depth > deepest)
            continue;
        deepest = die.depth + (die.depth == 0 || die.tag == DWK_TAG_lexical_block);
        uint32_t number = is_variable(&die) ? local_number(build, function, &die) : 0;
        if (number && is_always_located(build, &die))
            dwki_item_at(build, DWKI_ITEM_LOCAL, number)->is_always_located = true;
    }
}

/* Lambdas of one function share a name, so their place tells them apart. GCC gives it only to
 * their class. */
static uint64_t place_lambda(dwki_inventory *build, const dwk_die *origin, dwki_item *item)
{
    dwk_die placed = *origin;
    if (item->line == 0) {
        if (dwk_die_reference(origin, DWK_AT_specification, &placed, NULL) != DWK_OK)
            placed = *origin;
        if (!dwki_inventory_check(build, dwk_die_parent(&placed, &placed, &build->error)))
            return 0;
        place_item(build, &placed, item);
    }
    return number_of(build, &placed, DWK_AT_decl_column) << 32 | item->line;
}

static uint32_t add_function(dwki_inventory *build, const dwk_die *copy, const dwk_die *origin)
{
    dwki_item item = {.die = *copy};
    const char *name = dwki_item_name(build, &item);
    if (!name)
        return 0;
    bool is_lambda = strstr(name, "{lambda}") != NULL;
    item.name_key = dwki_name_key(name, true);
    place_item(build, origin, &item);
    uint64_t place = is_lambda ? place_lambda(build, origin, &item) : 0;
    return dwki_inventory_add(build, DWKI_ITEM_FUNCTION,
                              dwki_hash_mix(dwki_hash_mix(item.name_key, item.file), place), &item);
}

static uint32_t function_number(dwki_inventory *build, const dwk_die *copy)
{
    dwk_die origin;
    uint64_t *known = find_origin(build, copy, &origin)
                          ? dwki_word_for(build, &build->unit_memo, die_key(&origin))
                          : NULL;
    if (!known || *known)
        return known ? (uint32_t)*known : 0;
    uint32_t number = add_function(build, copy, &origin);
    if (number && !has_addresses(&origin))
        add_abstract_locals(build, number, &origin);
    known = dwki_word_for(build, &build->unit_memo, die_key(&origin));
    if (known)
        *known = number;
    return number;
}

/* Makes the DIE's code the scope's, if it has any. */
static bool read_code(die_reader *reader, const dwk_die *die, open_scope *scope)
{
    dwki_inventory *build = reader->build;
    size_t first = reader->ranges.count;
    dwki_scope_code code;
    dwk_status status =
        dwki_scope_code_read(die, build->memory, &reader->ranges, &code, &build->error);
    dwki_inventory_charge(build, DWKI_DIFF_DIE_COST * (uint64_t)(reader->ranges.count - first));
    if (!dwki_inventory_check(build, status) || code.size == 0)
        return false;
    scope->first_range = first;
    scope->range_end = reader->ranges.count;
    scope->size = code.size;
    return true;
}

static bool is_live(const die_reader *reader, const dwk_die *function, const open_scope *scope)
{
    for (size_t i = scope->first_range; i < scope->range_end; i++) {
        dwk_range range = reader->ranges.items[i];
        if (dwki_function_is_live(dwki_unit_program(function->unit), function, range) &&
            dwki_inventory_keeps(reader->build, function->unit, range.begin))
            return true;
    }
    return false;
}

static void open_copy(die_reader *reader, const dwk_die *die, open_scope *scope)
{
    bool is_inlined = die->tag == DWK_TAG_inlined_subroutine;
    bool is_wanted = !is_inlined || scope->function;
    scope->function = 0;
    scope->holds_globals = false;
    scope->holds_statics = !is_inlined && !has_addresses(die);
    if (!is_wanted || !read_code(reader, die, scope) ||
        !(is_inlined || is_live(reader, die, scope)))
        return;
    scope->function = function_number(reader->build, die);
    if (!scope->function)
        return;
    scope->copy_size = scope->size < UINT32_MAX ? scope->size : UINT32_MAX;
    dwki_item_at(reader->build, DWKI_ITEM_FUNCTION, scope->function)->size += scope->copy_size;
}

/* The walk. */

/* A supplementary file also has the units of other programs. */
static void import_unit(dwki_inventory *build, const dwk_die *die)
{
    const dwk_context *supplement;
    dwk_die root;
    if (dwki_inventory_check(build, dwk_die_reference(die, DWK_AT_import, &root, &build->error)) &&
        dwk_context_supplement(build->context, &supplement, NULL) == DWK_OK &&
        dwk_unit_get_info(root.unit)->context == supplement)
        dwki_inventory_import(build, root.unit);
}

/* `scope` starts as its parent's. */
static void read_die(die_reader *reader, const dwk_die *die, open_scope *scope)
{
    dwki_inventory *build = reader->build;
    switch (die->tag) {
    case DWK_TAG_subprogram:
    case DWK_TAG_inlined_subroutine: open_copy(reader, die, scope); break;
    case DWK_TAG_lexical_block:
    case DWK_TAG_try_block:
    case DWK_TAG_catch_block:
        if (scope->function)
            read_code(reader, die, scope);
        break;
    case DWK_TAG_variable:
    case DWK_TAG_formal_parameter:
    case DWK_TAG_constant:
        if (scope->function && is_variable(die))
            measure_local(reader, die, scope);
        else if (scope->holds_globals && is_variable(die))
            add_global(build, die);
        else if (scope->holds_statics)
            note_static(build, die);
        break;
    case DWK_TAG_typedef: add_type_named_by(build, die); break;
    case DWK_TAG_structure_type:
    case DWK_TAG_class_type:
    case DWK_TAG_union_type:
    case DWK_TAG_enumeration_type:
    case DWK_TAG_subroutine_type:
        if (has_layout(die))
            add_type(build, die, die);
        scope->function = 0;
        scope->holds_globals = false;
        break;
    case DWK_TAG_imported_unit: import_unit(build, die); break;
    }
}

static void close_down_to(die_reader *reader, size_t depth)
{
    while (reader->path.count > depth) {
        const open_scope *last = &reader->path.items[--reader->path.count];
        if (last->copy_size > 0)
            close_copy(reader, last);
    }
}

static void visit(die_reader *reader, const dwk_die *die)
{
    close_down_to(reader, die->depth);
    if (die->tag == DWK_TAG_member || die->tag == DWK_TAG_enumerator ||
        die->depth > reader->path.count)
        return;
    open_scope scope =
        die->depth > 0 ? reader->path.items[die->depth - 1] : (open_scope){.holds_globals = true};
    scope.copy_size = 0;
    scope.first_measure = reader->measures.count;
    reader->ranges.count = scope.range_end;
    read_die(reader, die, &scope);
    if (dwk_die_has_children(die))
        (void)DWKI_PUSH(reader->build->memory, &reader->path, NULL, scope);
}

void dwki_inventory_read_dies(dwki_inventory *build, const dwk_unit *unit)
{
    die_reader reader = {.build = build};
    dwk_die dies[64];
    size_t count;
    dwk_die_iter walk = dwk_die_begin(unit, 0);
    while (!dwki_inventory_failed(build) &&
           dwki_inventory_check(
               build, dwk_die_next_batch(&walk, dies, DWKI_COUNT(dies), &count, &build->error)))
        for (size_t i = 0; i < count; i++)
            visit(&reader, &dies[i]);
    close_down_to(&reader, 0);
    dwki_release(build->memory, reader.path.items);
    dwki_release(build->memory, reader.ranges.items);
    dwki_release(build->memory, reader.measures.items);
}
