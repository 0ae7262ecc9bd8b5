/* Runs the printer of a section, and holds what printers share. */
#include "dump/dumper.h"

#include <dwarf/highlevel/open.h>

#include <string.h>

enum {
    SECTION_BUFFER_SIZE = 128 << 10
};

void dwki_dump_begin(dwki_dumper *dumper, const dwk_context *context,
                     const dwk_dump_options *options, dwk_sink sink, char *buffer, size_t capacity)
{
    dwk_sink limited = dwki_output_limit_sink(&dumper->limit);
    *dumper = (dwki_dumper){.text = dwki_text_begin(limited, buffer, capacity)};
    dwki_options_copy(&dumper->options, sizeof dumper->options, options);
    dumper->options.struct_size = sizeof dumper->options;
    dumper->watch = dwki_context_watch(context);
    dumper->verbose = dumper->options.flags & DWK_DUMP_VERBOSE;
    dumper->limit = dwki_output_limit_begin(context, dumper->options.output_limit, sink);
    dwki_dump_enter(dumper, context);
}

void dwki_dump_enter(dwki_dumper *dumper, const dwk_context *context)
{
    const dwk_object *object = dwk_context_object(context);
    dumper->context = context;
    bool is_unlinked = object && dwk_object_get_info(object)->kind == DWK_OBJECT_KIND_RELOCATABLE;
    dumper->unlinked = is_unlinked ? object : NULL;
}

void dwki_dump_charge(dwki_dumper *dumper, uint64_t bytes)
{
    dwki_text_flush(&dumper->text);
    if (!dumper->text.failed && !dwki_output_limit_charge(&dumper->limit, bytes))
        dumper->text.failed = true;
}

dwk_status dwki_dump_finish(dwki_dumper *dumper, dwk_status status, dwk_error *error)
{
    dwki_text_flush(&dumper->text);
    if (dumper->limit.was_reached) {
        dwk_error excess = dwki_output_limit_error(&dumper->limit);
        dumper->text.failed = false;
        dwki_dump_report(dumper, &excess);
        dumper->first_problem = excess;
    }
    dwk_error shortage;
    if (dwki_watch_end(dumper->watch, DWK_OK, &shortage) != DWK_OK &&
        dumper->first_problem.status != DWK_E_NO_MEMORY) {
        dwki_dump_report(dumper, &shortage);
        dumper->first_problem = shortage;
    }
    DWKI_TRY(dwki_text_finish(&dumper->text, error));
    return dumper->first_problem.status < 0 ? dwki_fail_again(error, &dumper->first_problem)
                                            : status;
}

static bool was_told_missing(dwki_dumper *dumper, const dwk_error *error)
{
    const char *detail = error->detail ? error->detail : "";
    for (size_t i = 0; i < DWKI_COUNT(dumper->missing); i++) {
        if (!dumper->missing[i].what) {
            dumper->missing[i].what = error->what;
            dumper->missing[i].detail = detail;
            return false;
        }
        if (dumper->missing[i].what == error->what && !strcmp(dumper->missing[i].detail, detail))
            return true;
    }
    return false;
}

void dwki_dump_report(dwki_dumper *dumper, const dwk_error *error)
{
    if (error->status == DWK_E_MISSING && was_told_missing(dumper, error))
        return;
    /* The text before it may turn out to be past the limit. */
    dwki_text_flush(&dumper->text);
    if (dumper->text.failed)
        return;
    if (dumper->first_problem.status == DWK_OK)
        dumper->first_problem = *error;
    if (dumper->options.report)
        dumper->options.report(dumper->options.user, error);
}

uint64_t dwki_dump_address(const dwki_dumper *dumper, uint64_t address)
{
    return dumper->unlinked ? dwk_object_file_address(dumper->unlinked, address, NULL) : address;
}

/* The unlinked object in which `address` tells a section. WebAssembly has no code at 0. */
static const dwk_object *holder_of_sections(const dwki_dumper *dumper, uint64_t address)
{
    if (!dumper->unlinked)
        return NULL;
    dwk_object_format format = dwk_object_get_info(dumper->unlinked)->format;
    bool tells =
        format == DWK_OBJECT_FORMAT_WASM ? address != 0 : format != DWK_OBJECT_FORMAT_MACHO;
    return tells ? dumper->unlinked : NULL;
}

void dwki_dump_section_of(dwki_dumper *dumper, uint64_t address)
{
    const dwk_object *object = dumper->verbose ? holder_of_sections(dumper, address) : NULL;
    const dwk_object_section *section = object ? dwk_object_section_at(object, address) : NULL;
    if (!section)
        return;
    DWKI_PUT(&dumper->text, " \"");
    dwki_put_untrusted(&dumper->text, section->name);
    dwki_put_char(&dumper->text, '"');
    if (strcmp(section->name, section->canonical_name) == 0 &&
        dwk_object_section_by_name(object, section->name, 1)) {
        DWKI_PUT(&dumper->text, " [");
        dwki_put_unsigned(&dumper->text, section->index);
        dwki_put_char(&dumper->text, ']');
    }
}

void dwki_dump_range(dwki_dumper *dumper, dwk_range range, unsigned address_size)
{
    uint64_t begin = dwki_dump_address(dumper, range.begin);
    dwki_put_char(&dumper->text, '[');
    dwki_put_wide_hex(&dumper->text, begin, address_size * 2);
    DWKI_PUT(&dumper->text, ", ");
    dwki_put_wide_hex(&dumper->text, begin + (range.end - range.begin), address_size * 2);
    dwki_put_char(&dumper->text, ')');
}

void dwki_put_field(dwki_text *text, const char *label, uint64_t value, size_t digits)
{
    dwki_put(text, label);
    dwki_put_hex(text, value, digits);
}

void dwki_put_constant(dwki_text *text, dwk_family family, const char *prefix, uint64_t value)
{
    const char *name = dwk_constant_name(family, value);
    dwki_put_chars(text, name ? name : prefix, strlen(name ? name : prefix));
    if (!name)
        dwki_put_hex_digits(text, value, 0);
}

void dwki_put_escaped(dwki_text *text, const char *string)
{
    while (!text->failed) {
        size_t plain = 0;
        unsigned char c;
        while ((c = (unsigned char)string[plain]) >= ' ' && c <= '~' && c != '"' && c != '\\')
            plain++;
        dwki_put_chars(text, string, plain);
        if (c == 0)
            return;
        string += plain + 1;
        dwki_put_char(text, '\\');
        if (c == '"' || c == '\\')
            dwki_put_char(text, (char)c);
        else if (c == '\t' || c == '\n')
            dwki_put_char(text, c == '\t' ? 't' : 'n');
        else
            for (int shift = 6; shift >= 0; shift -= 3)
                dwki_put_char(text, (char)('0' + (c >> shift & 7)));
    }
}

void dwki_put_quoted(dwki_text *text, const char *string)
{
    dwki_put_char(text, '"');
    dwki_put_escaped(text, string);
    dwki_put_char(text, '"');
}

static dwki_printer *printer_of(dwk_section_id id)
{
    switch (id) {
#define DWKI_PRINTER(name, function)                                                               \
    case DWK_SECTION_##name: return function;
#include "dump/printers.def"
#undef DWKI_PRINTER
    default: return NULL;
    }
}

static void put_heading(dwki_dumper *dumper, dwk_section_id id)
{
    dwki_put_char(&dumper->text, '\n');
    dwki_put(&dumper->text, dwk_section_name(id));
    DWKI_PUT(&dumper->text, " contents:\n");
}

/* What LLVM writes under the heading of a section that is absent or empty. */
static void put_emptiness(dwki_dumper *dumper, dwk_section_id id)
{
    const dwk_section *section;
    dwk_status status = dwk_context_section(dumper->context, id, 0, &section, NULL);
    if (status < 0 || (status == DWK_OK && section->bytes.size > 0))
        return;
    if (id == DWK_SECTION_ABBREV)
        DWKI_PUT(&dumper->text, "< EMPTY >\n");
    if ((id == DWK_SECTION_FRAME || id == DWK_SECTION_EH_FRAME) && !dumper->has_offset)
        dwki_put_char(&dumper->text, '\n');
}

static dwk_status dump_instances(dwki_dumper *dumper, dwk_section_id id, dwki_printer *print)
{
    bool has_heading = dumper->options.flags & DWK_DUMP_EMPTY_SECTIONS;
    if (has_heading) {
        put_heading(dumper, id);
        put_emptiness(dumper, id);
    }
    for (uint32_t instance = 0; !dumper->text.failed; instance++) {
        const dwk_section *section;
        dwk_error error;
        dwk_status status = dwk_context_section(dumper->context, id, instance, &section, &error);
        if (!dwki_dump_check(dumper, status, &error))
            return instance == 0 ? status : DWK_OK;
        if (section->bytes.size == 0)
            continue;
        if (!has_heading)
            put_heading(dumper, id);
        has_heading = true;
        if (section->problem && print != dwki_dump_units)
            dwki_dump_report(dumper, section->problem);
        status = dwki_in_section(section, print(dumper, section, &error), &error);
        dwki_dump_check(dumper, status, &error);
        /* Units are numbered across a file, so their printer takes all instances at once. */
        if (print == dwki_dump_units)
            break;
    }
    return DWK_OK;
}

/* Exception tables are found from the frames, in whatever sections they lie. */
static dwk_status dump_exception_tables(dwki_dumper *dumper, dwki_printer *print)
{
    dwk_error error;
    put_heading(dumper, DWK_SECTION_GCC_EXCEPT_TABLE);
    dwki_dump_check(dumper, print(dumper, NULL, &error), &error);
    return DWK_OK;
}

static dwk_status dump_section(const dwk_context *context, dwk_section_id id,
                               const uint64_t *offset, const dwk_dump_options *options,
                               dwk_sink sink, dwk_error *error)
{
    dwki_printer *print = printer_of(id);
    if (!print)
        return dwki_fail(error, DWK_E_ARGUMENT, "there is no printer for that section");
    char fallback[256];
    dwki_memory *memory = dwki_context_memory(context);
    const dwk_section *first;
    bool is_absent = dwk_context_section(context, id, 0, &first, NULL) == DWK_NOT_FOUND;
    char *buffer = is_absent ? NULL : dwki_allocate_spare(memory, SECTION_BUFFER_SIZE);
    dwki_dumper dumper;
    dwki_dump_begin(&dumper, context, options, sink, buffer ? buffer : fallback,
                    buffer ? SECTION_BUFFER_SIZE : sizeof fallback);
    dumper.has_offset = offset != NULL;
    dumper.offset = offset ? *offset : 0;
    dwk_status status = id == DWK_SECTION_GCC_EXCEPT_TABLE ? dump_exception_tables(&dumper, print)
                                                           : dump_instances(&dumper, id, print);
    status = dwki_dump_finish(&dumper, status, error);
    dwki_release(memory, buffer);
    return status;
}

dwk_status dwk_dump_section(const dwk_context *context, dwk_section_id id,
                            const dwk_dump_options *options, dwk_sink sink, dwk_error *error)
{
    DWKI_TRY(dwki_options_check(options, error));
    return dump_section(context, id, NULL, options, sink, error);
}

dwk_status dwk_dump_section_at(const dwk_context *context, dwk_section_id id, uint64_t offset,
                               const dwk_dump_options *options, dwk_sink sink, dwk_error *error)
{
    DWKI_TRY(dwki_options_check(options, error));
    return dump_section(context, id, &offset, options, sink, error);
}
