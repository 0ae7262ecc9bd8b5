/* Exception tables, by function: each call site, its landing pad, and what that catches. */
#include "dump/dumper.h"
#include "open/exceptions/tables.h"
#include "query/unwind/sources/source.h"

#include <dwarf/highlevel/exceptions.h>

#include <string.h>

enum {
    LONGEST_DEMANGLED = 1024
};

typedef struct table_printer {
    dwki_dumper *dumper;
    dwki_text *text;
    dwk_exception_table table;
    uint64_t budget;
} table_printer;

static void put_address(table_printer *p, uint64_t number)
{
    dwki_put_hex(p->text, number, 2 * (size_t)dwk_context_target(p->dumper->context)->address_size);
}

/* The function's end may be where the next section of an unlinked object starts. */
static uint64_t code_address(const table_printer *p, uint64_t address)
{
    dwk_range function = p->table.function;
    if (address < function.begin || address > function.end)
        return dwki_dump_address(p->dumper, address);
    return dwki_dump_address(p->dumper, function.begin) + (address - function.begin);
}

static void put_range(table_printer *p, dwk_range range)
{
    uint64_t begin = code_address(p, range.begin);
    dwki_put_char(p->text, '[');
    put_address(p, begin);
    DWKI_PUT(p->text, ", ");
    put_address(p, begin + (range.end - range.begin));
    dwki_put_char(p->text, ')');
}

/* Writes what the caller's demangler makes of `prefix` and `name`, less `unwanted` at its start.
 * False, with nothing written, if it makes nothing of them. */
static bool put_demangled(table_printer *p, const char *prefix, const char *name,
                          const char *unwanted)
{
    const dwk_dump_options *options = &p->dumper->options;
    char symbol[LONGEST_DEMANGLED];
    char readable[LONGEST_DEMANGLED];
    dwki_text in = dwki_fixed_text(symbol, sizeof symbol);
    dwki_text out = dwki_fixed_text(readable, sizeof readable);
    dwki_put(&in, prefix);
    dwki_put_chars(&in, name, strcspn(name, "@"));
    dwki_put_char(&in, '\0');
    if (!options->demangle || in.failed ||
        !options->demangle(options->user, symbol, dwki_text_sink(&out)))
        return false;
    dwki_put_char(&out, '\0');
    if (out.failed)
        return false;
    size_t skipped = strncmp(readable, unwanted, strlen(unwanted)) == 0 ? strlen(unwanted) : 0;
    dwki_put_untrusted(p->text, readable + skipped);
    return true;
}

static void put_symbol(table_printer *p, const char *symbol)
{
    if (!put_demangled(p, "", symbol, ""))
        dwki_put_untrusted(p->text, symbol);
}

static void put_unnamed(table_printer *p, const dwk_exception_target *target)
{
    if (target->address == 0) {
        DWKI_PUT(p->text, "<unknown>");
        return;
    }
    DWKI_PUT(p->text, "<at ");
    put_address(p, dwki_dump_address(p->dumper, target->address));
    dwki_put_char(p->text, '>');
}

static dwk_status put_type(table_printer *p, uint64_t index, dwk_error *error)
{
    dwk_exception_target type;
    DWKI_TRY(dwk_exception_type_by_index(&p->table, index, &type, error));
    if (type.null) {
        DWKI_PUT(p->text, "...");
    } else if (type.mangled_type) {
        if (!put_demangled(p, "_ZTI", type.mangled_type, "typeinfo for ")) {
            DWKI_PUT(p->text, "_ZTI");
            dwki_put_untrusted(p->text, type.mangled_type);
        }
    } else if (type.symbol) {
        if (!put_demangled(p, "", type.symbol, "ClassInfo for "))
            dwki_put_untrusted(p->text, type.symbol);
    } else {
        put_unnamed(p, &type);
    }
    return DWK_OK;
}

static dwk_status put_specification(table_printer *p, int64_t filter, dwk_error *error)
{
    dwk_lsda_iter types = dwk_lsda_specification_begin(&p->table.lsda, filter);
    uint64_t index;
    dwk_status status;
    for (const char *comma = "";
         (status = dwk_lsda_specification_next(&types, &index, error)) == DWK_OK; comma = ", ") {
        DWKI_TRY(dwki_exception_spend(&p->budget, error));
        dwki_put(p->text, comma);
        DWKI_TRY(put_type(p, index, error));
    }
    return status < 0 ? status : DWK_OK;
}

static dwk_status print_action(table_printer *p, int64_t filter, dwk_error *error)
{
    if (filter == 0) {
        DWKI_PUT(p->text, "    cleanup\n");
        return DWK_OK;
    }
    dwki_put(p->text, filter > 0 ? "    catch (" : "    throw(");
    dwk_status status =
        filter > 0 ? put_type(p, (uint64_t)filter, error) : put_specification(p, filter, error);
    dwki_put(p->text, status < 0 ? "<unreadable>), filter " : "), filter ");
    dwki_put_signed(p->text, filter);
    dwki_put_char(p->text, '\n');
    return status;
}

static dwk_status print_site(table_printer *p, const dwk_lsda_site *site, dwk_error *error)
{
    DWKI_TRY(dwki_exception_spend(&p->budget, error));
    DWKI_PUT(p->text, "  call site ");
    put_range(p, site->range);
    if (site->has_landing_pad) {
        DWKI_PUT(p->text, ": landing pad ");
        put_address(p, code_address(p, site->landing_pad));
    } else {
        DWKI_PUT(p->text, ": no landing pad");
    }
    if (site->action != 0) {
        DWKI_PUT(p->text, ", action ");
        dwki_put_unsigned(p->text, site->action);
    }
    dwki_put_char(p->text, '\n');
    if (site->has_landing_pad && site->action == 0)
        return print_action(p, 0, error);

    dwk_lsda_iter actions = dwk_lsda_actions_begin(&p->table.lsda, site);
    dwk_lsda_action action;
    for (;;) {
        DWKI_TRY(dwk_lsda_action_next(&actions, &action, error));
        DWKI_TRY(dwki_exception_spend(&p->budget, error));
        DWKI_TRY(print_action(p, action.filter, error));
    }
}

static void put_encoding(table_printer *p, const char *label, uint8_t encoding)
{
    dwki_put(p->text, label);
    dwki_put_hex(p->text, encoding, 2);
}

static void print_header(table_printer *p)
{
    const dwk_lsda *lsda = &p->table.lsda;
    if (p->dumper->verbose) {
        put_encoding(p, "  encodings: landing pads ", lsda->landing_pad_encoding);
        put_encoding(p, ", types ", lsda->type_encoding);
        put_encoding(p, ", call sites ", lsda->site_encoding);
        dwki_put_char(p->text, '\n');
    }
    if (lsda->landing_pad_encoding != DWK_EH_PE_omit) {
        DWKI_PUT(p->text, "  landing pads count from ");
        put_address(p, code_address(p, lsda->landing_pad_base));
        dwki_put_char(p->text, '\n');
    }
    if (lsda->sites_offset == lsda->sites_end)
        DWKI_PUT(p->text, "  no call sites: no exception may leave this function\n");
}

static dwk_status print_sites(table_printer *p, dwk_error *error)
{
    dwk_lsda_iter sites = dwk_lsda_sites_begin(&p->table.lsda);
    dwk_lsda_site site;
    dwk_status status;
    while ((status = dwk_lsda_site_next(&sites, &site, error)) == DWK_OK && !p->text->failed) {
        status = print_site(p, &site, error);
        if (status == DWK_E_LIMIT || status == DWK_E_NO_MEMORY)
            break;
        dwki_dump_check(p->dumper, dwki_in_section(&p->table.section, status, error), error);
    }
    return dwki_in_section(&p->table.section, status, error);
}

static void print_function(table_printer *p)
{
    const dwk_exception_table *table = &p->table;
    dwk_symbol_match symbol;
    DWKI_PUT(p->text, "\nfunction ");
    put_range(p, table->function);
    if (dwk_context_symbol_at(table->context, table->function.begin, &symbol, NULL) == DWK_OK) {
        dwki_put_char(p->text, ' ');
        put_symbol(p, symbol.name);
    }
    DWKI_PUT(p->text, "\n  personality ");
    if (table->personality.symbol)
        put_symbol(p, table->personality.symbol);
    else if (table->personality.null)
        DWKI_PUT(p->text, "<none>");
    else
        put_unnamed(p, &table->personality);
    if (table->section.name) {
        DWKI_PUT(p->text, ", data at ");
        dwki_put_untrusted(p->text, table->section.name);
        dwki_put_char(p->text, '+');
        dwki_put_hex(p->text, table->address - table->section.address, 0);
    }
    dwki_put_char(p->text, '\n');
}

static dwk_status print_table(table_printer *p, const dwk_unwind_entry *entry, dwk_error *error)
{
    dwk_status status = dwk_exception_table_of_entry(entry, &p->table, error);
    if (status == DWK_NOT_FOUND)
        return status;
    print_function(p);
    DWKI_TRY(status);
    if (p->table.layout == DWK_LAYOUT_OTHER) {
        DWKI_PUT(p->text, "  not decoded: the data has another layout than GCC's (");
        dwki_put(p->text, p->table.misfit.what);
        DWKI_PUT(p->text, ", at ");
        dwki_put_hex(p->text, p->table.misfit.offset, 0);
        DWKI_PUT(p->text, ")\n");
        return DWK_OK;
    }
    if (p->table.layout == DWK_LAYOUT_ASSUMED)
        DWKI_PUT(p->text,
                 "  unknown personality: GCC's layout is assumed, since the data fits it\n");
    print_header(p);
    return print_sites(p, error);
}

dwk_status dwki_dump_lsda(dwki_dumper *dumper, const dwk_section *section, dwk_error *error)
{
    (void)section;
    const dwk_context *context = dumper->context;
    table_printer p = {
        .dumper = dumper, .text = &dumper->text, .budget = dwki_exception_budget(context)};
    dwk_unwind_entry_iter iter = dwki_loaded_entries_begin(context);
    dwk_unwind_entry entry;
    dwk_status status;
    while ((status = dwk_unwind_entry_next(&iter, &entry, error)) != DWK_END &&
           !dumper->text.failed) {
        if (status == DWK_OK)
            status = print_table(&p, &entry, error);
        if (status == DWK_E_LIMIT || status == DWK_E_NO_MEMORY)
            return status;
        dwki_dump_check(dumper, status, error);
    }
    return DWK_OK;
}
