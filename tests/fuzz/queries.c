/* Exercises what a debugger asks. */
#include "exercise.h"

#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/names.h>
#include <dwarf/highlevel/statics.h>
#include <dwarf/highlevel/type_name.h>
#include <dwarf/highlevel/unwind_table.h>
#include <dwarf/highlevel/variables.h>

/* So that an input's cost stays near its size. */
enum {
    MAX_DIES = 400,
    MAX_STACKS = 12,
    MAX_FRAMES = 6,
    ROOM = 8,
    STACK = 0x7000,
};

static void query_address(const dwk_context *context, uint64_t address, outcome *seen)
{
    dwk_error error = {0};
    dwk_source_frame frames[ROOM];
    dwk_address_scopes scopes;
    size_t count = 0;
    see_status(seen, dwk_address_frames(context, address, frames, ROOM, &count, &error), &error);
    for (size_t i = 0; i < count && i < ROOM; i++) {
        see_string(seen, frames[i].function);
        see_string(seen, frames[i].linkage_name);
        see_string(seen, frames[i].position.file);
        see_number(seen, frames[i].position.line);
    }
    see_status(seen, dwk_address_scopes_find(context, address, &scopes, &error), &error);
}

static void query_type(const dwk_die *die, outcome *seen)
{
    dwk_error error = {0};
    dwk_die type;
    dwk_type_iter parts;
    uint64_t size;
    uint32_t encoding;
    if (!see_status(seen, dwk_type_of(die, &type, &error), &error))
        return;
    see_status(seen, dwk_type_name_print(&type, seeing_sink(seen), &error), &error);
    see_status(seen, dwk_type_encoding(&type, &encoding, &error), &error);
    if (see_status(seen, dwk_type_size(&type, &size, &error), &error))
        see_number(seen, size);
    if (!see_status(seen, dwk_type_parts(&type, &parts, &error), &error))
        return;
    dwk_type_iter dimensions = parts, values = parts;
    for (dwk_member member; see_status(seen, dwk_member_next(&parts, &member, &error), &error);)
        see_number(seen, member.bit_offset);
    for (dwk_dimension each;
         see_status(seen, dwk_dimension_next(&dimensions, &each, &error), &error);)
        see_number(seen, each.count);
    for (dwk_enumerator each;
         see_status(seen, dwk_enumerator_next(&values, &each, &error), &error);)
        see_string(seen, each.name);
}

static void query_name(const dwk_context *context, const dwk_die *die, outcome *seen)
{
    dwk_error error = {0};
    const char *name;
    dwk_die dies[ROOM];
    size_t count;
    dwk_name_options options = {sizeof options, .kinds = DWK_NAME_ANY, .skipped = see_error,
                                .user = seen};
    see_status(seen,
               dwk_die_name_print(die,
                                  DWK_PRINT_QUALIFIED | DWK_PRINT_HOLDER | DWK_PRINT_PARAMETERS,
                                  seeing_sink(seen), &error),
               &error);
    if (see_status(seen, dwk_die_name(die, &name, &error), &error) &&
        see_status(seen, dwk_name_find(context, name, &options, dies, ROOM, &count, &error),
                   &error))
        see_number(seen, count);
}

static bool first_address(const dwk_die *die, uint64_t *address, outcome *seen)
{
    dwk_error error = {0};
    dwk_list_iter ranges;
    dwk_range range;
    if (!see_status(seen, dwk_die_ranges(die, &ranges, &error), &error) ||
        !see_status(seen, dwk_range_next(&ranges, &range, &error), &error))
        return false;
    *address = range.begin + (range.end - range.begin) / 2;
    return true;
}

typedef void die_visitor(const dwk_context *context, const dwk_die *die, size_t *budget,
                         outcome *seen);

static void visit_dies(const dwk_context *context, die_visitor *visit, size_t budget, outcome *seen)
{
    dwk_error error = {0};
    dwk_unit_iter units = dwk_unit_begin(context);
    const dwk_unit *unit;
    for (dwk_status status; (status = dwk_unit_next(&units, &unit, &error)) != DWK_END;) {
        if (!see_status(seen, status, &error) ||
            !see_status(seen, dwk_unit_split(unit, &unit, &error), &error))
            continue;
        dwk_die_iter dies = dwk_die_begin(unit, 0);
        for (dwk_die die;
             budget > 0 && see_status(seen, dwk_die_next(&dies, &die, &error), &error);)
            visit(context, &die, &budget, seen);
    }
}

static void query_die(const dwk_context *context, const dwk_die *die, size_t *budget, outcome *seen)
{
    --*budget;
    query_type(die, seen);
    query_name(context, die, seen);
    uint64_t address;
    dwk_error error = {0};
    dwk_die variable;
    if (see_status(seen, dwk_variable_address(die, &address, &error), &error) &&
        see_status(seen, dwk_address_variable_find(context, address, &variable, &address, &error),
                   &error))
        see_number(seen, address);
    if (!first_address(die, &address, seen))
        return;
    query_address(context, address, seen);
    dwk_source_position place;
    dwk_line_address found[ROOM];
    size_t count;
    if (see_status(seen, dwk_die_declared_at(die, &place, &error), &error) && place.file &&
        see_status(seen,
                   dwk_line_addresses(context, place.file, place.line, found, ROOM, &count, &error),
                   &error))
        see_number(seen, found[0].address);
    if (see_status(seen, dwk_function_breakpoint(context, die, found, &error), &error))
        see_number(seen, found[0].address);
}

void exercise_query(const dwk_context *context, outcome *seen)
{
    visit_dies(context, query_die, MAX_DIES, seen);
}

/* Every word of the target's memory holds the same code address. */
static bool read_memory(void *word, uint64_t address, void *buffer, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)buffer)[i] = (uint8_t)(*(uint64_t *)word >> (address + i) % 8 * 8);
    return address % 4096 < 4000;
}

static void read_variables(const dwk_stack_frame *frame, outcome *seen)
{
    dwk_error error = {0};
    dwk_variable variables[ROOM];
    size_t count;
    if (!see_status(seen, dwk_stack_variables(frame, variables, ROOM, &count, &error), &error))
        return;
    for (size_t i = 0; i < count && i < ROOM; i++) {
        uint8_t data[24], known[24];
        uint64_t size;
        dwk_die type;
        dwk_variable_bytes bytes = {.data = data, .size = sizeof data, .known = known};
        if (see_status(seen, dwk_stack_variable_read(frame, &variables[i].die, &bytes, &error),
                       &error))
            see_bytes(seen, (dwk_bytes){data, sizeof data});
        if (see_status(seen, dwk_type_of(&variables[i].die, &type, &error), &error))
            see_status(seen, dwk_stack_type_size(frame, &type, &size, &error), &error);
    }
}

/* The copy is shorter than the stack, so that the unwinder's memory is read too. */
static void walk_sample(dwk_unwinder *unwinder, const dwk_unwind_frame *innermost, outcome *seen)
{
    dwk_error error = {0};
    uint8_t copy[501];
    uint64_t pc = innermost->pc, addresses[MAX_FRAMES];
    size_t count;
    read_memory(&pc, STACK, copy, sizeof copy);
    see_status(seen,
               dwk_unwind_sample(unwinder, innermost, STACK, (dwk_bytes){copy, sizeof copy},
                                 addresses, MAX_FRAMES, &count, &error),
               &error);
    for (size_t i = 0; i < count && i < MAX_FRAMES; i++)
        see_number(seen, addresses[i]);
}

static void walk_stack(const dwk_context *context, uint64_t pc, outcome *seen)
{
    dwk_error error = {0};
    dwk_module module = {.context = context, .range = {0, UINT64_MAX}};
    dwk_unwinder_options options = {sizeof options, .cached_rows = 2, .max_depth = 2 * MAX_FRAMES};
    dwk_unwinder *unwinder;
    if (!see_status(seen,
                    dwk_unwinder_open(dwk_context_target(context), &module, 1,
                                      (dwk_memory){read_memory, &pc}, &options, &unwinder, &error),
                    &error))
        return;
    dwk_unwind_frame innermost = {.pc = pc};
    for (uint32_t number = 0; number < 48; number++)
        dwk_registers_set(&innermost.registers, number, STACK + number * 16);
    walk_sample(unwinder, &innermost, seen);
    dwk_stack_frame frame;
    dwk_stack_begin(unwinder, &innermost, NULL, &frame);
    for (int depth = 0; depth < MAX_FRAMES; depth++) {
        see_status(seen, frame.damage.status, &frame.damage);
        read_variables(&frame, seen);
        if (!see_status(seen, dwk_stack_step(&frame, &error), &error))
            break;
    }
    dwk_unwinder_close(unwinder);
}

static void unwind_from(const dwk_context *context, const dwk_die *die, size_t *budget,
                        outcome *seen)
{
    uint64_t address;
    if (die->depth > 0 && first_address(die, &address, seen)) {
        --*budget;
        walk_stack(context, address, seen);
    }
}

void exercise_unwind(const dwk_context *context, outcome *seen)
{
    visit_dies(context, unwind_from, MAX_STACKS, seen);
    dwk_error error = {0};
    dwk_unwind_entry_iter entries = dwk_unwind_entries_begin(context);
    dwk_unwind_entry entry;
    uint64_t pcs[2 * MAX_STACKS];
    size_t pc_count = 0;
    for (int i = 0; i < MAX_STACKS; i++) {
        if (!see_status(seen, dwk_unwind_entry_next(&entries, &entry, &error), &error))
            continue;
        walk_stack(context, entry.range.end - 1, seen);
        pcs[pc_count++] = entry.range.begin;
        pcs[pc_count++] = entry.range.begin + (entry.range.end - entry.range.begin) / 2;
        dwk_cfi_rule storage[32];
        dwk_unwind_rows rows;
        const dwk_cfi_row *row;
        dwk_status status = dwk_unwind_rows_begin(&rows, &entry, storage, 32, &error);
        while (see_status(seen, status, &error) &&
               (status = dwk_unwind_rows_next(&rows, &row, &error)) == DWK_OK)
            see_bytes(seen, row->cfa.expression);
    }
    exercise_samples(context, pcs, pc_count, seen);
}
