/* `.debug_info` and `.debug_types`: unit headers and trees of DIEs. */
#include "dump/info/die_printer.h"
#include "dump/lists/list_printer.h"
#include "dump/parallel.h"
#include "query/types/types_internal.h"

#include <string.h>

enum {
    /* Deeper DIEs are not indented further, or the text would grow with the square of the depth. */
    MAX_INDENTED_LEVEL = 256,
    LIST_BYTES_PER_UNIT_BYTE = 16, /* what a unit may read before it must wait for its turn */
    HIDDEN_DIE_COST = 16,          /* in bytes of output */
};

dwki_die_printer dwki_die_printer_begin(dwki_dumper *dumper)
{
    uint32_t flags = dumper->options.flags;
    return (dwki_die_printer){
        .dumper = dumper,
        .text = &dumper->text,
        .shows_forms = flags & (DWK_DUMP_FORMS | DWK_DUMP_VERBOSE),
        .shows_addresses = !(flags & DWK_DUMP_NO_ADDRESSES),
        .has_colour = flags & DWK_DUMP_COLOR,
        .files = {.arena = {.memory = dwki_context_memory(dumper->context)}},
    };
}

void dwki_die_printer_end(dwki_die_printer *printer)
{
    dwki_memory *memory = dwki_context_memory(printer->dumper->context);
    dwki_file_names_clear(&printer->files);
    dwki_release(memory, printer->nesting.nests.items);
    dwki_release(memory, printer->type_names);
    dwki_release(memory, printer->expressions);
}

static void print_encoding_of(dwki_die_printer *printer, const dwk_die *die)
{
    dwki_text *text = printer->text;
    DWKI_PUT(text, " [");
    dwki_put_unsigned(text, dwk_die_abbrev_code(die));
    dwki_put(text, dwk_die_has_children(die) ? "] *" : "]  ");
    dwk_die parent;
    if (dwki_nesting_parent(&printer->nesting, die, &parent, NULL) == DWK_OK) {
        DWKI_PUT(text, " (");
        dwki_put_hex(text, parent.offset, 8);
        dwki_put_char(text, ')');
    }
}

/* False if its attributes cannot be read, so that nothing after it can be. */
static bool print_die(dwki_die_printer *printer, const dwk_die *die, size_t level)
{
    dwki_text *text = printer->text;
    size_t indent = 2 * (level < MAX_INDENTED_LEVEL ? level : MAX_INDENTED_LEVEL);
    if (printer->shows_addresses) {
        dwki_put_char(text, '\n');
        dwki_colour_on(printer, DWKI_COLOUR_ADDRESS);
        dwki_put_wide_hex(text, die->offset, 8);
        DWKI_PUT(text, ": ");
        dwki_colour_off(printer);
    }
    dwki_put_spaces(text, indent);
    if (die->tag == 0) {
        DWKI_PUT(text, "NULL\n");
        return true;
    }
    dwki_colour_on(printer, DWKI_COLOUR_TAG);
    dwki_put_known(text, printer->tag_names, DWK_FAMILY_TAG, "DW_TAG_unknown_", die->tag);
    dwki_colour_off(printer);
    if (printer->dumper->verbose)
        print_encoding_of(printer, die);
    dwki_put_char(text, '\n');

    dwk_attr attrs[16];
    size_t count;
    dwk_error error;
    dwk_status status;
    dwk_attr_iter iter = dwk_attr_begin(die);
    while ((status = dwk_attr_next_batch(&iter, attrs, DWKI_COUNT(attrs), &count, &error)) ==
           DWK_OK)
        for (size_t i = 0; i < count; i++)
            dwki_print_attribute(printer, die, &attrs[i], DWKI_DIE_MARGIN + indent + 2);
    dwki_dump_check(printer->dumper, status, &error);
    return status == DWK_END;
}

static void enter_unit(dwki_die_printer *printer, const dwk_unit *unit)
{
    printer->unit = unit;
    printer->info = dwk_unit_get_info(unit);
    printer->names_past_limits = 0;
    printer->list_allowance = LIST_BYTES_PER_UNIT_BYTE * printer->info->length;
}

static bool has_wanted_tag(const dwk_dump_options *options, const dwk_die *die)
{
    for (size_t i = 0; i < options->child_tag_count; i++)
        if (options->child_tags[i] == die->tag)
            return true;
    return options->child_tag_count == 0 || die->depth == 0;
}

uint64_t dwki_print_tree(dwki_die_printer *printer, const dwk_die *die, size_t level,
                         uint32_t levels)
{
    if (printer->unit != die->unit)
        enter_unit(printer, die->unit);
    if (levels == 1) {
        print_die(printer, die, level);
        return 0;
    }
    dwk_die dies[64];
    size_t count;
    uint64_t hidden = 0;
    uint32_t deepest = 0; /* what is deeper lies below a DIE that is hidden */
    dwk_error error;
    dwk_status status;
    dwk_die_iter walk = dwk_die_begin_at(die, DWK_WALK_NULLS);
    while ((status = dwk_die_next_batch(&walk, dies, DWKI_COUNT(dies), &count, &error)) == DWK_OK &&
           !printer->text->failed) {
        for (size_t i = 0; i < count; i++) {
            uint32_t depth = dies[i].depth;
            bool is_shown = depth <= deepest && depth < levels &&
                            has_wanted_tag(&printer->dumper->options, &dies[i]);
            if (depth <= deepest)
                deepest = depth + is_shown;
            if (!is_shown)
                hidden++;
            else if (!print_die(printer, &dies[i], level + depth))
                return hidden;
        }
    }
    dwki_dump_check(printer->dumper, status, &error);
    return hidden;
}

/* Returns how many there were. */
static size_t print_parents(dwki_die_printer *printer, const dwk_die *die, size_t level)
{
    dwki_dumper *dumper = printer->dumper;
    dwki_memory *memory = dwki_context_memory(dumper->context);
    size_t wanted = dumper->options.parent_levels ? dumper->options.parent_levels : SIZE_MAX;
    DWKI_ARRAY(dwk_die) parents = {0};
    dwk_error error;
    dwk_die parent = *die;
    while (parents.count < wanted &&
           dwki_dump_check(dumper, dwk_die_parent(&parent, &parent, &error), &error) &&
           dwki_dump_check(dumper, DWKI_RESERVE(memory, &parents, 1, &error), &error))
        parents.items[parents.count++] = parent;
    for (size_t i = 0; i < parents.count; i++)
        dwki_print_tree(printer, &parents.items[parents.count - 1 - i], level + i, 1);
    dwki_release(memory, parents.items);
    return parents.count;
}

void dwki_print_chosen(dwki_die_printer *printer, const dwk_die *die, size_t level)
{
    uint32_t flags = printer->dumper->options.flags;
    if (flags & DWK_DUMP_PARENTS)
        level += print_parents(printer, die, level);
    bool has_children = die->tag != 0 && (flags & DWK_DUMP_CHILDREN);
    uint32_t levels = has_children ? dwki_child_levels(printer->dumper) : 1;
    uint64_t hidden = dwki_print_tree(printer, die, level, levels);
    if (hidden > 0)
        dwki_dump_charge(printer->dumper, HIDDEN_DIE_COST * hidden);
}

dwk_status dwk_dump_dies(const dwk_die *dies, size_t count, const dwk_dump_options *options,
                         dwk_sink sink, dwk_error *error)
{
    DWKI_TRY(dwki_options_check(options, error));
    if (count == 0)
        return DWK_OK;
    char buffer[4096];
    dwki_dumper dumper;
    const dwk_context *program = dwki_unit_program(dies->unit);
    dwki_dump_begin(&dumper, program, options, sink, buffer, sizeof buffer);
    dwki_die_printer printer = dwki_die_printer_begin(&dumper);
    for (size_t i = 0; i < count && !dumper.text.failed; i++) {
        dwki_dump_enter(&dumper, dwk_unit_get_info(dies[i].unit)->context);
        dwki_print_chosen(&printer, &dies[i], 0);
    }
    dwki_dump_enter(&dumper, program);
    dwki_die_printer_end(&printer);
    return dwki_dump_finish(&dumper, DWK_OK, error);
}

dwk_status dwk_dump_die(const dwk_die *die, const dwk_dump_options *options, dwk_sink sink,
                        dwk_error *error)
{
    return dwk_dump_dies(die, 1, options, sink, error);
}

/* Unit headers. */

static bool is_type_unit(const dwk_unit_info *info)
{
    return info->type == DWK_UT_type || info->type == DWK_UT_split_type;
}

static void print_type_identity(dwki_text *text, const dwk_unit *unit)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    dwk_die type;
    const char *name;
    DWKI_PUT(text, "name = '");
    if (dwk_unit_die_at(unit, info->offset + info->type_offset, &type, NULL) == DWK_OK &&
        dwk_die_name(&type, &name, NULL) == DWK_OK)
        dwki_put_untrusted(text, name);
    dwki_put_field(text, "', type_signature = ", info->id, 16);
}

static void print_unit_header(dwki_text *text, const dwk_unit *unit)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    dwki_put_hex(text, info->offset, 8);
    dwki_put(text, is_type_unit(info) ? ": Type Unit:" : ": Compile Unit:");
    dwki_put_field(text, " length = ", info->length, info->encoding.offset_size * 2u);
    DWKI_PUT(text, ", format = ");
    dwki_put(text, dwki_format_name(info->encoding.offset_size));
    dwki_put_field(text, ", version = ", info->encoding.version, 4);
    if (info->encoding.version >= 5) {
        DWKI_PUT(text, ", unit_type = ");
        dwki_put_constant(text, DWK_FAMILY_UT, "DW_UT_unknown_", info->type);
    }
    dwki_contribution abbreviations;
    if (dwki_unit_contribution(unit, DWK_SECTION_ABBREV, &abbreviations, NULL) != DWK_OK)
        abbreviations = (dwki_contribution){0};
    dwki_put_field(text, ", abbr_offset = ", abbreviations.offset + info->abbrev_offset, 4);
    if (!abbreviations.section || info->abbrev_offset >= abbreviations.end - abbreviations.offset)
        DWKI_PUT(text, " (invalid)");
    dwki_put_field(text, ", addr_size = ", info->encoding.address_size, 2);
    if (is_type_unit(info)) {
        DWKI_PUT(text, ", ");
        print_type_identity(text, unit);
        dwki_put_field(text, ", type_offset = ", info->type_offset, 4);
    } else if (info->encoding.version >= 5 &&
               (info->type == DWK_UT_skeleton || info->type == DWK_UT_split_compile)) {
        dwki_put_field(text, ", DWO_id = ", info->id, 16);
    }
    dwki_put_field(text, " (next unit at ", info->end_offset, 8);
    DWKI_PUT(text, ")\n");
}

static bool print_root(dwki_die_printer *printer, const dwk_unit *unit, uint32_t levels)
{
    dwk_die root;
    dwk_error error;
    dwk_status status = dwk_unit_root(unit, &root, &error);
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    if (status == DWK_NOT_FOUND && info->root_offset < info->end_offset)
        dwki_print_tree(printer, &(dwk_die){.unit = unit, .offset = info->root_offset}, 0, 1);
    else if (status != DWK_OK)
        dwki_put(printer->text, is_type_unit(info) ? "<type unit can't be parsed!>\n\n"
                                                   : "<compile unit can't be parsed!>\n\n");
    if (!dwki_dump_check(printer->dumper, status, &error))
        return false;
    if (levels > 1)
        dwki_nesting_index(&printer->nesting, unit, dwki_context_memory(printer->dumper->context));
    dwki_print_tree(printer, &root, 0, levels);
    return true;
}

void dwki_print_unit(dwki_die_printer *printer, const dwk_unit *unit, uint32_t levels)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    uint32_t flags = printer->dumper->options.flags;
    if (flags & DWK_DUMP_SUMMARIZE_TYPES) {
        if (!is_type_unit(info))
            return;
        print_type_identity(printer->text, unit);
        dwki_put_field(printer->text, ", length = ", info->length, info->encoding.offset_size * 2u);
        dwki_put_char(printer->text, '\n');
        return;
    }
    print_unit_header(printer->text, unit);
    const dwk_unit *split;
    dwk_error error;
    if (print_root(printer, unit, levels) && (flags & DWK_DUMP_SPLIT_UNITS) &&
        dwki_dump_check(printer->dumper, dwk_unit_split(unit, &split, &error), &error) &&
        split != unit)
        print_root(printer, split, levels);
}

/* Whole sections. */

typedef struct unit_section {
    const dwk_context *context;
    const dwk_section *section;
} unit_section;

/* The unit at `index`. DWK_NOT_FOUND if it, or its failure, belongs to a section of another id. */
static dwk_status unit_in(const unit_section *where, size_t index, const dwk_unit **unit,
                          dwk_error *error)
{
    dwk_status status = dwk_unit_by_index(where->context, index, unit, error);
    bool belongs = status == DWK_OK ? dwk_unit_get_info(*unit)->section->id == where->section->id
                                    : status < 0 && (!error->section ||
                                                     !strcmp(error->section, where->section->name));
    return belongs ? status : DWK_NOT_FOUND;
}

static uint64_t size_of_unit(const void *user, size_t index)
{
    const dwk_unit *unit;
    dwk_error error;
    return unit_in(user, index, &unit, &error) == DWK_OK ? dwk_unit_get_info(unit)->length : 0;
}

static void print_units(const void *user, dwki_dumper *dumper, dwki_dump_queue *queue)
{
    dwki_die_printer printer = dwki_die_printer_begin(dumper);
    dwki_memory *memory = dwki_context_memory(dumper->context);
    printer.type_names = dwki_type_names_create(memory);
    printer.expressions =
        dwki_allocate(memory, 1 << DWKI_KNOWN_EXPRESSION_BITS, sizeof *printer.expressions, NULL);
    for (size_t index; dwki_dump_take(queue, &index);) {
        const dwk_unit *unit;
        dwk_error error;
        if (dwki_dump_check(dumper, unit_in(user, index, &unit, &error), &error))
            dwki_print_unit(&printer, unit, dwki_child_levels(dumper));
    }
    dwki_die_printer_end(&printer);
}

/* Walks up to the offset, since one in the middle of a DIE would read as another. */
static void print_die_at_offset(dwki_dumper *dumper, const dwk_unit *unit)
{
    dwk_die die;
    dwk_error error;
    dwk_die_iter walk = dwk_die_begin(unit, DWK_WALK_NULLS);
    do {
        if (!dwki_dump_check(dumper, dwk_die_next(&walk, &die, &error), &error))
            return;
    } while (die.offset < dumper->offset);
    if (die.offset == dumper->offset) {
        dwki_die_printer printer = dwki_die_printer_begin(dumper);
        dwki_print_chosen(&printer, &die, 0);
        dwki_die_printer_end(&printer);
    }
}

static void print_dies_at_offset(dwki_dumper *dumper, const unit_section *where, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        const dwk_unit *unit, *split;
        dwk_error error;
        if (!dwki_dump_check(dumper, unit_in(where, index, &unit, &error), &error))
            continue;
        const dwk_unit_info *info = dwk_unit_get_info(unit);
        if (info->offset <= dumper->offset && dumper->offset < info->end_offset)
            print_die_at_offset(dumper, unit);
        if ((dumper->options.flags & DWK_DUMP_SPLIT_UNITS) &&
            dwki_dump_check(dumper, dwk_unit_split(unit, &split, &error), &error) && split != unit)
            print_die_at_offset(dumper, split);
    }
}

dwk_status dwki_dump_units(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    unit_section where = {dumper->context, section};
    dwki_dump_work work = {.user = &where, .size_of = size_of_unit, .print = print_units};
    DWKI_TRY(dwk_unit_count(dumper->context, &work.count, error));
    if (dumper->has_offset)
        print_dies_at_offset(dumper, &where, work.count);
    else
        dwki_dump_in_order(dumper, &work);
    return DWK_OK;
}
