/* Prints what a file's DWARF says of each function and global variable, with addresses counted
 * from symbols, so that an object and the file linked from it give the same text. */
#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/cfi_print.h>
#include <dwarf/highlevel/frames.h>
#include <dwarf/highlevel/lists.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/lowlevel/expr.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static dwk_error error;

static bool write_text(void *stream, const char *text, size_t size)
{
    return fwrite(text, 1, size, stream) == size;
}

static bool found(dwk_status status)
{
    if (status < 0) {
        dwk_error_print(&error, (dwk_sink){write_text, stderr});
        _Exit(1);
    }
    return status == DWK_OK;
}

static void print_lines(const dwk_context *context, const char *name, dwk_range range)
{
    dwk_source_position last = {0};
    for (uint64_t address = range.begin; address < range.end; address++) {
        dwk_source_frame frames[4];
        size_t count = 0;
        if (!found(dwk_address_frames(context, address, frames, 4, &count, &error)) ||
            (frames[0].position.line == last.line && frames[0].position.column == last.column))
            continue;
        last = frames[0].position;
        printf("line %s %" PRIu64 " %s %" PRIu32 " %s\n", name, address - range.begin,
               frames[0].function, last.line, frames[count - 1].function);
    }
}

static void print_rows(const dwk_context *context, const char *name, dwk_range range)
{
    dwk_cfi_rule rules[DWK_CFI_RULES_ADVISED];
    dwk_cfi_row row;
    dwk_frame_record record;
    for (uint64_t address = range.begin; address < range.end; address = row.range.end) {
        if (!found(dwk_frames_row_at(context, address, rules, DWK_CFI_RULES_ADVISED, &row, &record,
                                     &error)))
            return;
        printf("row %s %" PRIu64 " %" PRIu64 " %" PRId64 " ", name, row.range.begin - range.begin,
               row.range.end - range.begin, row.cfa.offset);
        found(dwk_cfi_print_row(&row, &record.cie->params, (dwk_sink){write_text, stdout}, &error));
        putchar('\n');
    }
}

static void print_function(const dwk_context *context, const dwk_die *die, const char *name)
{
    const dwk_object *object = dwk_context_object(context);
    dwk_list_iter ranges;
    dwk_range range;
    found(dwk_die_ranges(die, &ranges, &error));
    while (found(dwk_range_next(&ranges, &range, &error))) {
        const dwk_symbol *symbol;
        if (!found(dwk_object_symbol_at(object, range.end - 1, &symbol, &error)))
            continue;
        printf("function %s %" PRIu64 " %s%+" PRId64 "\n", name, range.end - range.begin,
               symbol->name, (int64_t)(range.begin - symbol->address));
        print_lines(context, name, range);
        print_rows(context, name, range);
    }
}

static void print_variable(const dwk_context *context, const dwk_die *die, const char *name)
{
    dwk_attr attr;
    dwk_bytes expression;
    dwk_expr_op op;
    const dwk_symbol *symbol;
    if (!found(dwk_die_attr(die, DWK_AT_location, &attr, &error)) ||
        !found(dwk_attr_block(&attr, &expression, &error)) ||
        !found(dwk_object_symbol_by_name(dwk_context_object(context), name, &symbol, &error)))
        return;
    dwk_expr_iter ops = dwk_expr_begin(expression, dwk_unit_get_info(die->unit)->encoding);
    if (!found(dwk_expr_next(&ops, &op, &error)))
        return;
    uint64_t value = op.operands[0];
    if (op.opcode == DWK_OP_addrx)
        found(dwk_unit_address(die->unit, value, &value, &error));
    printf("variable %s %+" PRId64 "\n", name, (int64_t)(value - symbol->address));
}

static void print_unit(const dwk_context *context, const dwk_unit *unit)
{
    dwk_die_iter dies = dwk_die_begin(unit, 0);
    dwk_die die;
    const char *name;
    while (found(dwk_die_next(&dies, &die, &error))) {
        if (die.depth != 1 || !found(dwk_die_name(&die, &name, &error)))
            continue;
        if (die.tag == DWK_TAG_subprogram)
            print_function(context, &die, name);
        else if (die.tag == DWK_TAG_variable)
            print_variable(context, &die, name);
    }
}

static void print_container(const dwk_object *object)
{
    const dwk_object_info *info = dwk_object_get_info(object);
    printf("format %s\n", info->format_name);
    for (uint32_t bit = 1; dwk_unread_unwind_name(bit); bit *= 2) {
        if (info->unread_unwind & bit)
            printf("unread %s\n", dwk_unread_unwind_name(bit));
    }
    dwk_bytes data;
    for (size_t i = 0; i < dwk_object_section_count(object); i++)
        found(dwk_object_section_data(object, i, &data, &error));
}

int main(int argc, char **argv)
{
    dwk_context *context;
    if (argc != 2 || !found(dwk_context_open(argv[1], NULL, &context, &error)))
        return 2;
    print_container(dwk_context_object(context));
    dwk_unit_iter units = dwk_unit_begin(context);
    const dwk_unit *unit;
    while (found(dwk_unit_next(&units, &unit, &error)))
        print_unit(context, unit);
    dwk_context_close(context);
    return 0;
}
