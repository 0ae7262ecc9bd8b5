/* Turns what a check has to say into a finding. */
#include "runner/runner.h"

#include <dwarf/highlevel/open.h>
#include <dwki/text.h>

#include <stdarg.h>

#define MAX_MESSAGE 600
#define MAX_QUOTED 200 /* bytes of one %s */

typedef struct message {
    char chars[MAX_MESSAGE + 1];
    size_t size;
} message;

static bool append(void *user, const char *chars, size_t size)
{
    message *m = user;
    size_t kept = size < MAX_MESSAGE - m->size ? size : MAX_MESSAGE - m->size;
    memcpy(m->chars + m->size, chars, kept);
    m->size += kept;
    m->chars[m->size] = 0;
    return true;
}

static void put_quoted(dwki_text *text, const char *string)
{
    size_t size = string ? strnlen(string, MAX_QUOTED + 1) : 0;
    bool cut = size > MAX_QUOTED;
    if (cut) {
        /* Cut before a character, not inside one. */
        size = MAX_QUOTED;
        while (size > MAX_QUOTED - 3 && ((unsigned char)string[size] & 0xc0) == 0x80)
            size--;
    }
    if (size > 0)
        dwki_put_chars(text, string, size);
    if (cut)
        DWKI_PUT(text, "...");
}

/* How a message shows addresses. */
typedef struct address_style {
    const dwk_object *object; /* or NULL */
    uint64_t base;            /* what was taken from the last address */
} address_style;

/* The end of a range counts from the same section as its start, unless it lies before that. */
static void put_address(dwki_text *text, address_style *style, uint64_t address, bool is_end)
{
    if (style->object && (!is_end || address < style->base)) {
        const dwk_object_section *section;
        style->base = address - dwk_object_file_address(style->object, address, &section);
        if (section) {
            put_quoted(text, section->name);
            dwki_put_char(text, '+');
        }
    }
    dwki_put_hex(text, address - style->base, 0);
}

/* Writes the conversion that starts just past a `%`, and returns where the format goes on. */
static const char *put_conversion(dwki_text *text, address_style *style, const char *format,
                                  va_list *arguments)
{
    bool prefixed = *format == '#';
    format += prefixed;
    bool is_size = *format == 'z';
    format += is_size;
    size_t longs = strspn(format, "l");
    format += longs;

    if (*format == 's') {
        put_quoted(text, va_arg(*arguments, const char *));
    } else if (*format == 'X') {
        put_address(text, style, va_arg(*arguments, uint64_t), !prefixed);
    } else if (*format == 'd') {
        dwki_put_signed(text, longs == 2   ? va_arg(*arguments, long long)
                              : longs == 1 ? va_arg(*arguments, long)
                              : is_size    ? va_arg(*arguments, ptrdiff_t)
                                           : va_arg(*arguments, int));
    } else if (*format == 'u' || *format == 'x') {
        uint64_t value = longs == 2   ? va_arg(*arguments, unsigned long long)
                         : longs == 1 ? va_arg(*arguments, unsigned long)
                         : is_size    ? va_arg(*arguments, size_t)
                                      : va_arg(*arguments, unsigned);
        if (prefixed)
            DWKI_PUT(text, "0x");
        if (*format == 'u')
            dwki_put_unsigned(text, value);
        else
            dwki_put_hex_digits(text, value, 0);
    } else {
        dwki_put_char(text, '%');
        return format + (*format == '%');
    }
    return format + 1;
}

static dwk_finding finding_at(const dwki_verifier *v, dwki_check check, const dwk_section *section,
                              uint64_t offset)
{
    return (dwk_finding){.check = dwk_check_by_index(check),
                         .file = section ? section->file : dwk_context_name(v->context),
                         .section = section ? section->name : NULL,
                         .offset = offset,
                         .section_instance = section ? section->instance : 0,
                         .flags = (v->unit && v->die_offset ? DWK_FINDING_HAS_DIE : 0u) |
                                  (v->has_address ? DWK_FINDING_HAS_ADDRESS : 0u),
                         .unit = v->unit,
                         .die_offset = v->unit ? v->die_offset : 0,
                         .address = v->has_address ? v->address : 0};
}

static void deliver(dwki_verifier *v, dwk_finding finding, const char *format, va_list *arguments)
{
    char buffer[128];
    message m;
    m.size = 0;
    m.chars[0] = 0;
    dwki_text text = dwki_text_begin((dwk_sink){append, &m}, buffer, sizeof buffer);
    const dwk_unit *skeleton = v->unit ? dwk_unit_skeleton(v->unit) : NULL;
    address_style style = {
        dwk_context_object(skeleton ? dwk_unit_get_info(skeleton)->context : v->context), 0};
    while (*format) {
        if (*format == '%')
            format = put_conversion(&text, &style, format + 1, arguments);
        else
            dwki_put_char(&text, *format++);
    }
    dwki_text_flush(&text);
    finding.message = m.chars;
    dwki_run_deliver(v, &finding);
}

void dwki_report(dwki_verifier *v, dwki_check check, const dwk_section *section, uint64_t offset,
                 const char *format, ...)
{
    if (!v->enabled[check] || v->stopped)
        return;
    va_list arguments;
    va_start(arguments, format);
    deliver(v, finding_at(v, check, section, offset), format, &arguments);
    va_end(arguments);
}

void dwki_report_message(dwki_verifier *v, dwki_check check, const dwk_section *section,
                         uint64_t offset, const char *whole_message)
{
    if (!v->enabled[check] || v->stopped)
        return;
    dwk_finding finding = finding_at(v, check, section, offset);
    finding.message = whole_message;
    dwki_run_deliver(v, &finding);
}

DWKI_FORMAT(3)
static void report_finding(dwki_verifier *v, dwk_finding finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    deliver(v, finding, format, &arguments);
    va_end(arguments);
}

void dwki_report_error(dwki_verifier *v, dwki_check check, const dwk_section *section,
                       uint64_t offset, const dwk_error *error)
{
    if (error->status == DWK_E_NO_MEMORY)
        dwki_verify_out_of_memory(v);
    if (error->status == DWK_E_LIMIT)
        check = DWKI_CHECK_LIMIT_REACHED;
    if (!v->enabled[check] || v->stopped)
        return;

    dwk_finding finding = finding_at(v, check, section, offset);
    bool has_offset = error->flags & DWK_ERROR_HAS_OFFSET;
    if (error->section && (has_offset || !section)) {
        finding.file = error->file ? error->file : finding.file;
        finding.section = error->section;
        finding.section_instance = error->section_instance;
    }
    if (has_offset)
        finding.offset = error->offset;

    const char *colon = error->detail ? ": " : "";
    if (error->flags & DWK_ERROR_HAS_VALUE)
        report_finding(v, finding, "%s%s%s (" DWKI_HEX ")", error->what, colon,
                       error->detail ? error->detail : "", error->value);
    else
        report_finding(v, finding, "%s%s%s", error->what, colon,
                       error->detail ? error->detail : "");
}

void dwki_report_bytecode(dwki_verifier *v, const dwk_section *section,
                          const dwk_bytecode_finding *finding)
{
    const dwk_check *check = dwk_check_find(finding->id);
    bool is_error = finding->severity == DWK_SEVERITY_ERROR;
    dwki_check index = check ? (dwki_check)check->index : DWKI_CHECK_EXPR_BAD_OPERAND;
    /* A check has one severity, so the milder kind of unknown opcode has an id of its own. */
    if (index == DWKI_CHECK_EXPR_UNKNOWN_OPCODE && !is_error)
        index = DWKI_CHECK_EXPR_VENDOR_OPCODE;
    dwki_report(v, index, section, finding->offset, "%s", finding->message);
}
