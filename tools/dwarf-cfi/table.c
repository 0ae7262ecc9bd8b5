/* dwarf-cfi table: a file's unwind rows as formulas. */
#include <dwarf/highlevel/formula.h>
#include <dwarf/highlevel/open.h>
#include <dwarf/highlevel/unwind_table.h>

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "commands.h"
#include "common/tool.h"

typedef struct table {
    const dwk_object *object;
    const dwk_context *context;
    bool marks_address;
    uint64_t address;
} table;

static int fail(const table *t, const char *what, const char *detail)
{
    tool_report("error", &(dwk_error){.status = DWK_E_MISSING,
                                      .what = what,
                                      .detail = detail,
                                      .file = dwk_object_get_info(t->object)->name});
    return TOOL_BAD_INPUT;
}

/* Prints the entry's heading, and returns the address that its rows are shown from. */
static uint64_t print_heading(const table *t, const dwk_unwind_entry *entry)
{
    dwk_range range = entry->range;
    dwk_symbol_match symbol;
    if (dwk_context_symbol_at(t->context, range.begin, &symbol, NULL) == DWK_OK) {
        dwk_text_print(symbol.name, tool_sink(stdout));
        if (symbol.address != range.begin)
            printf("+0x%" PRIx64, range.begin - symbol.address);
        fputs(": ", stdout);
    }
    const dwk_object_section *section;
    uint64_t base = range.begin - dwk_object_file_address(t->object, range.begin, &section);
    printf("0x%" PRIx64 " to 0x%" PRIx64, range.begin - base, range.end - base);
    if (section) {
        fputs(" in ", stdout);
        dwk_text_print(section->name, tool_sink(stdout));
    }
    fputs(entry->flags & DWK_UNWIND_ENTRY_SIGNAL_FRAME ? ", a signal frame" : "", stdout);
    puts(entry->flags & DWK_UNWIND_ENTRY_CANNOT_UNWIND   ? ", which cannot be unwound"
         : entry->flags & DWK_UNWIND_ENTRY_AT_CALLS_ONLY ? ", at calls only"
                                                         : "");
    return base;
}

static void print_row(const table *t, const dwk_cfi_row *row, const dwk_cfi_params *params,
                      uint64_t base)
{
    bool marked = t->marks_address && t->address >= row->range.begin && t->address < row->range.end;
    printf("%c 0x%" PRIx64 "  ", marked ? '>' : ' ', row->range.begin - base);
    (void)dwk_formula_print_row(row, params, tool_sink(stdout), NULL);
    if (row->args_size != 0)
        printf("  # %" PRIu64 " bytes of arguments", row->args_size);
    putchar('\n');
}

static int print_function(const table *t, const dwk_unwind_entry *entry)
{
    static dwk_cfi_rule storage[16 * DWK_CFI_RULES_ADVISED];
    uint64_t base = print_heading(t, entry);
    const dwk_target *target = dwk_context_target(t->context);
    dwk_cfi_params params = {.arch = target->arch,
                             .address_size = target->address_size,
                             .big_endian = target->big_endian};
    if (entry->record.cie)
        params = entry->record.cie->params;
    dwk_unwind_rows rows;
    const dwk_cfi_row *row;
    dwk_error error;
    dwk_status status =
        dwk_unwind_rows_begin(&rows, entry, storage, sizeof storage / sizeof storage[0], &error);
    while (status == DWK_OK && (status = dwk_unwind_rows_next(&rows, &row, &error)) == DWK_OK)
        print_row(t, row, &params, base);
    if (status == DWK_END)
        return TOOL_SUCCESS;
    tool_report("error", &error);
    return TOOL_BAD_INPUT;
}

static int print_all(const table *t)
{
    int code = TOOL_SUCCESS;
    size_t count = 0;
    dwk_unwind_entry_iter iter = dwk_unwind_entries_begin(t->context);
    dwk_unwind_entry entry;
    dwk_error error;
    dwk_status status;
    while (!ferror(stdout) && (status = dwk_unwind_entry_next(&iter, &entry, &error)) != DWK_END) {
        if (status != DWK_OK) {
            tool_report("error", &error);
            code = TOOL_BAD_INPUT;
        } else {
            fputs(count++ > 0 ? "\n" : "", stdout);
            code = tool_worse(code, print_function(t, &entry));
        }
    }
    if (count == 0 && code == TOOL_SUCCESS)
        return fail(
            t, "no function has call frame information in .eh_frame, .debug_frame or .ARM.exidx",
            NULL);
    return code;
}

static bool find_symbol(table *t, const char *name)
{
    dwk_symbol_match symbol;
    if (dwk_context_for_symbol(t->context, name, &symbol, &t->context, NULL) != DWK_OK)
        return false;
    t->address = symbol.address;
    return true;
}

/* In hex. In an unlinked object, it counts from the start of `.text`. */
static bool parse_address(table *t, const char *text)
{
    char *end;
    errno = 0;
    t->address = strtoull(text, &end, 16);
    const dwk_object_section *code = dwk_object_section_by_name(t->object, ".text", 0);
    if (code && dwk_object_get_info(t->object)->made_up_addresses)
        t->address = t->address < code->size ? code->address + t->address : UINT64_MAX;
    t->marks_address = true;
    return isdigit((unsigned char)*text) && errno == 0 && *end == '\0';
}

static int print_one(table *t, const char *name)
{
    if (!find_symbol(t, name) && !parse_address(t, name))
        return fail(t, "no such symbol", name);
    dwk_unwind_entry entry;
    dwk_error error;
    dwk_status status = dwk_unwind_entry_at(t->context, t->address, &entry, &error);
    if (status == DWK_OK)
        return print_function(t, &entry);
    if (status == DWK_NOT_FOUND)
        return fail(t, "no call frame information covers it", name);
    tool_report("error", &error);
    return TOOL_BAD_INPUT;
}

static int print_table(const dwk_context *context, const char *name)
{
    table t = {.object = dwk_context_object(context), .context = context};
    return name ? print_one(&t, name) : print_all(&t);
}

int run_table(const command_line *command)
{
    return run_on_file(command, print_table);
}
