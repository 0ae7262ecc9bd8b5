/* Exercises the value layer on every variable and type, over memory that is made up. */
#include "exercise.h"

#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/type_name.h>
#include <dwarf/highlevel/values.h>

/* So that an input's cost stays near its size. */
enum {
    MAX_DATUMS = 300,
    MAX_LEVELS = 2,
    ROOM = 4,
};

/* Mostly small numbers, which make sense as lengths and discriminants, and as pointers too. */
static bool read_memory(void *user, uint64_t address, void *buffer, size_t size)
{
    static const uint64_t words[] = {0, 1, 2, 3, 8, 100, 0x7010, UINT64_MAX};
    (void)user;
    for (size_t i = 0; i < size; i++) {
        uint64_t at = address + i;
        ((uint8_t *)buffer)[i] = (uint8_t)(words[at / 8 * 0x9e3779b97f4a7c15 >> 61] >> at % 8 * 8);
    }
    return address % 0x10000 < 0xf000;
}

static void see_contents(const dwk_datum *datum, outcome *seen)
{
    static const dwk_datum_print_options options = {sizeof options, .max_elements = 12};
    dwk_error error = {0};
    uint8_t data[24], known[24];
    dwk_variable_bytes bytes = {.data = data, .size = sizeof data, .known = known};
    uint64_t number;
    double real;
    see_status(seen, dwk_datum_print(datum, &options, seeing_sink(seen), &error), &error);
    if (see_status(seen, dwk_datum_read(datum, &bytes, &error), &error))
        see_bytes(seen, (dwk_bytes){data, sizeof data});
    if (see_status(seen, dwk_datum_unsigned(datum, &number, &error), &error))
        see_number(seen, number);
    if (see_status(seen, dwk_datum_size(datum, &number, &error), &error))
        see_number(seen, number);
    if (see_status(seen, dwk_datum_address(datum, &number, &error), &error))
        see_number(seen, number);
    see_status(seen, dwk_datum_real(datum, &real, &error), &error);
}

static void see_datum(const dwk_datum *datum, int level, outcome *seen)
{
    dwk_error error = {0};
    dwk_datum part;
    dwk_member member;
    dwk_variant variant;
    dwk_dimension dimensions[ROOM];
    int64_t indexes[ROOM];
    size_t rank;
    see_contents(datum, seen);
    if (level == MAX_LEVELS)
        return;
    see_status(seen, dwk_datum_variant(datum, &variant, &error), &error);
    see_status(seen, dwk_datum_member_by_name(datum, "y", &part, &error), &error);
    dwk_datum_iter members = dwk_datum_members_begin(datum);
    for (int i = 0; i < ROOM; i++)
        if (see_status(seen, dwk_datum_member_next(&members, &member, &part, &error), &error))
            see_datum(&part, level + 1, seen);
    if (see_status(seen, dwk_datum_pointee(datum, &part, &error), &error))
        see_datum(&part, level + 1, seen);
    if (!see_status(seen, dwk_datum_dimensions(datum, dimensions, ROOM, &rank, &error), &error) ||
        rank > ROOM)
        return;
    for (size_t i = 0; i < rank; i++)
        indexes[i] = dimensions[i].lower_bound;
    if (see_status(seen, dwk_datum_element(datum, indexes, rank, &part, &error), &error))
        see_datum(&part, level + 1, seen);
}

static void see_type(const dwk_die *type, outcome *seen)
{
    dwk_error error = {0};
    dwk_type_iter parts;
    dwk_variant variant;
    dwk_variant_range ranges[ROOM];
    uint64_t alignment;
    size_t count;
    see_status(seen,
               dwk_type_name_print_with(type, DWK_PRINT_OWN_LANGUAGE, seeing_sink(seen), &error),
               &error);
    if (see_status(seen, dwk_type_alignment(type, &alignment, &error), &error))
        see_number(seen, alignment);
    if (!see_status(seen, dwk_type_parts(type, &parts, &error), &error))
        return;
    while (see_status(seen, dwk_variant_next(&parts, &variant, &error), &error)) {
        see_string(seen, variant.name);
        if (see_status(seen, dwk_variant_ranges(&variant, ranges, ROOM, &count, &error), &error))
            see_number(seen, count);
    }
}

typedef struct value_walk {
    dwk_program program;
    dwk_unwinder *unwinder; /* or NULL */
    dwk_stack_frame frame;  /* in the last function that was met, if its `module` is set */
    outcome *seen;
} value_walk;

static void enter_function(value_walk *walk, const dwk_die *function)
{
    dwk_error error = {0};
    dwk_list_iter ranges;
    dwk_range range;
    if (!walk->unwinder ||
        !see_status(walk->seen, dwk_die_ranges(function, &ranges, &error), &error) ||
        !see_status(walk->seen, dwk_range_next(&ranges, &range, &error), &error))
        return;
    dwk_unwind_frame innermost = {.pc = range.begin + (range.end - range.begin) / 2};
    for (uint32_t number = 0; number < 48; number++)
        dwk_registers_set(&innermost.registers, number, 0x7000 + number * 16);
    dwk_stack_begin(walk->unwinder, &innermost, NULL, &walk->frame);
    see_status(walk->seen, walk->frame.damage.status, &walk->frame.damage);
}

static void see_variable(value_walk *walk, const dwk_die *variable)
{
    outcome *seen = walk->seen;
    dwk_error error = {0};
    dwk_datum datum;
    dwk_die die;
    dwk_piece pieces[ROOM];
    size_t count;
    const char *name;
    dwk_status status = walk->frame.module
                            ? dwk_datum_of_variable(&walk->frame, variable, &datum, &error)
                            : dwk_datum_of_global(&walk->program, variable, &datum, &error);
    if (see_status(seen, status, &error))
        see_datum(&datum, 0, seen);
    if (walk->frame.module)
        see_status(seen,
                   dwk_stack_evaluate_attr(&walk->frame, variable, DWK_AT_location, NULL, pieces,
                                           ROOM, &count, &error),
                   &error);
    if (variable->depth == 1 && see_status(seen, dwk_die_name(variable, &name, &error), &error) &&
        see_status(seen,
                   dwk_program_variables_by_name(&walk->program, name, &die, 1, &count, &error),
                   &error))
        see_number(seen, count);
    if (!see_status(seen, dwk_type_of(variable, &die, &error), &error))
        return;
    see_type(&die, seen);
    if (see_status(seen, dwk_datum_at(&walk->program, &die, variable->offset * 8, &datum, &error),
                   &error))
        see_contents(&datum, seen);
}

void exercise_values(const dwk_context *context, outcome *seen)
{
    /* The second module makes the first a library, whose variables the loader may have moved. */
    dwk_module modules[] = {{context, .range = {0, UINT32_MAX}},
                            {context, .range = {UINT32_MAX, UINT64_MAX}}};
    value_walk walk = {{modules, 2, .memory = {read_memory, NULL}}, .seen = seen};
    dwk_error error = {0};
    see_status(seen,
               dwk_unwinder_open(dwk_context_target(context), modules, 2, walk.program.memory, NULL,
                                 &walk.unwinder, &error),
               &error);
    size_t left = MAX_DATUMS;
    dwk_unit_iter units = dwk_unit_begin(context);
    const dwk_unit *unit;
    for (dwk_status status; (status = dwk_unit_next(&units, &unit, &error)) != DWK_END;) {
        if (!see_status(seen, status, &error) ||
            !see_status(seen, dwk_unit_split(unit, &unit, &error), &error))
            continue;
        dwk_die_iter dies = dwk_die_begin(unit, 0);
        for (dwk_die die;
             left > 0 && see_status(seen, dwk_die_next(&dies, &die, &error), &error);) {
            if (die.tag == DWK_TAG_subprogram && dwk_die_has_children(&die))
                enter_function(&walk, &die);
            if (die.tag == DWK_TAG_variable || die.tag == DWK_TAG_formal_parameter) {
                see_variable(&walk, &die);
                left--;
            }
        }
    }
    dwk_unwinder_close(walk.unwinder);
}
