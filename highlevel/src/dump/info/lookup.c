/* What is at an address. */
#include "dump/info/die_printer.h"

#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/lists.h>

/* Each that is tried has its path joined and kept. */
enum {
    MAX_FILES_TRIED = 64
};

static dwk_status covers(dwki_dumper *dumper, const dwk_die *block, uint64_t address,
                         dwk_error *error)
{
    dwk_list_iter list;
    dwk_range range;
    if (dwk_die_ranges(block, &list, NULL) != DWK_OK)
        return DWK_NOT_FOUND;
    DWKI_TRY(dwki_sharing_enter_list(&dumper->lists, &list, error));
    bool found = false;
    while (!found && dwk_range_next(&list, &range, NULL) == DWK_OK)
        found = range.begin <= address && address < range.end;
    dwki_sharing_leave_list(&dumper->lists, &list);
    return found ? DWK_OK : DWK_NOT_FOUND;
}

/* The outermost lexical block of `function` that holds the address. */
static bool find_block(dwki_dumper *dumper, const dwk_die *function, uint64_t address,
                       dwk_die *block)
{
    dwk_error error;
    dwk_status status = DWK_NOT_FOUND;
    dwk_die_iter walk = dwk_die_begin_at(function, 0);
    while (status == DWK_NOT_FOUND && (status = dwk_die_next(&walk, block, &error)) == DWK_OK)
        status = block->tag == DWK_TAG_lexical_block ? covers(dumper, block, address, &error)
                                                     : DWK_NOT_FOUND;
    return dwki_dump_check(dumper, status, &error);
}

static bool ends_with(const char *path, size_t size, const char *name)
{
    size_t name_size = strnlen(name, size + 1);
    return name_size <= size && memcmp(path + size - name_size, name, name_size) == 0;
}

/* A path as the unit's line table spells it, without its directory. */
static void print_file(dwki_text *text, const char *label, const dwk_unit *unit, const char *path)
{
    if (!path)
        return;
    const char *name = path, *candidate;
    dwk_line_entry file;
    size_t size = strlen(path), tried = 0;
    for (uint64_t index = 0; name == path && tried < MAX_FILES_TRIED; index++) {
        if (dwk_unit_file(unit, index, &file, NULL) != DWK_OK) {
            if (index > 0)
                break;
        } else if (ends_with(path, size, file.path.text)) {
            tried++;
            if (dwk_unit_file_path(unit, index, &candidate, NULL) == DWK_OK && candidate == path)
                name = file.path.text;
        }
    }
    dwki_put(text, label);
    dwki_put_untrusted(text, name);
    DWKI_PUT(text, "', ");
}

static void print_line(dwki_dumper *dumper, const dwk_unit *unit, uint64_t address)
{
    dwki_text *text = &dumper->text;
    dwk_source_frame frame;
    size_t count = 0;
    dwk_error error;
    dwki_dump_check(dumper, dwk_address_frames(dumper->context, address, &frame, 1, &count, &error),
                    &error);
    dwk_source_position start = {0};
    if (count > 0 && frame.die.unit)
        dwki_dump_check(dumper, dwk_die_declared_at(&frame.die, &start, &error), &error);
    if (count == 0 || (!frame.position.file && !start.file))
        return;
    DWKI_PUT(text, "Line info: ");
    print_file(text, "file '", unit, frame.position.file);
    DWKI_PUT(text, "line ");
    dwki_put_unsigned(text, frame.position.line);
    DWKI_PUT(text, ", column ");
    dwki_put_unsigned(text, frame.position.column);
    DWKI_PUT(text, ", ");
    dwk_attr declared;
    if (start.file &&
        dwk_die_attr_inherited(&frame.die, DWK_AT_decl_file, &declared, NULL) == DWK_OK)
        print_file(text, "start file '", declared.unit, start.file);
    DWKI_PUT(text, "start line ");
    dwki_put_unsigned(text, start.line);
    dwki_put_char(text, '\n');
}

static void print_scopes(dwki_dumper *dumper, const dwk_address_scopes *scopes)
{
    dwki_die_printer printer = dwki_die_printer_begin(dumper);
    const dwk_unit *skeleton = dwk_unit_skeleton(scopes->unit);
    bool shows_skeleton = skeleton && !(dumper->options.flags & DWK_DUMP_SPLIT_UNITS);
    dwki_print_unit(&printer, shows_skeleton ? skeleton : scopes->unit, 1);
    const dwk_die *function = scopes->inlined.unit ? &scopes->inlined : &scopes->function;
    dwk_die block;
    if (function->unit) {
        dwki_print_chosen(&printer, function, 1);
        if (find_block(dumper, function, scopes->address, &block))
            dwki_print_chosen(&printer, &block, 2);
    }
    dwki_die_printer_end(&printer);
}

dwk_status dwk_dump_lookup(const dwk_context *context, uint64_t address,
                           const dwk_dump_options *options, dwk_sink sink, dwk_error *error)
{
    DWKI_TRY(dwki_options_check(options, error));
    char buffer[4096];
    dwki_dumper dumper;
    dwki_dump_begin(&dumper, context, options, sink, buffer, sizeof buffer);
    dumper.options.flags &= ~(uint32_t)DWK_DUMP_CHILDREN;
    dwk_address_scopes scopes = {0};
    dwk_error problem;
    dwki_dump_check(&dumper, dwk_address_scopes_find(context, address, &scopes, &problem),
                    &problem);
    if (scopes.unit) {
        print_scopes(&dumper, &scopes);
        print_line(&dumper, scopes.unit, address);
    }
    return dwki_dump_finish(&dumper, scopes.unit ? DWK_OK : DWK_NOT_FOUND, error);
}
