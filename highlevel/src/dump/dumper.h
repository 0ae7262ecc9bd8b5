/* What the section printers share. To add a printer, define it and list it in printers.def. */
#ifndef DWKI_DUMP_DUMPER_H
#define DWKI_DUMP_DUMPER_H

#include "dump/fast_text.h"
#include "dump/output_limit.h"
#include "sections/context/sharing.h"

#include <dwarf/highlevel/dump.h>
#include <dwki/text.h>

/* One dump in progress, on one thread. */
typedef struct dwki_dumper {
    dwki_text text; /* all output goes here; a long loop should stop once `text.failed` is set */
    const dwk_context *context;
    dwk_dump_options options;
    bool verbose;    /* DWK_DUMP_VERBOSE is set */
    bool has_offset; /* only the item at `offset` is wanted */
    uint64_t offset;
    const struct dwk_object *unlinked; /* the file, if it is unlinked */
    dwki_output_limit limit;
    dwki_sharing lists; /* what units read beyond their own allowance; see dwki_dump_await_turn */
    struct dwki_dump_queue *queue; /* if this is one of several threads */
    dwk_error first_problem;
    dwki_memory_watch watch;
    struct {
        const char *what;
        const char *detail;
    } missing[8]; /* companion files and sections that have been reported */
} dwki_dumper;

/* Prints one instance of a section, which is not empty, after the framework has written
 * "\nNAME contents:\n". A failure that it returns is reported for it; `error` is never NULL.
 * Problems that it can go on from go to dwki_dump_report. The printer of exception tables runs
 * once for a file, with a NULL `section`. */
typedef dwk_status dwki_printer(dwki_dumper *dumper, const dwk_section *section, dwk_error *error);

#define DWKI_PRINTER(id, function) dwki_printer function;
#include "dump/printers.def"
#undef DWKI_PRINTER

/* Starts a dump into `buffer`. */
void dwki_dump_begin(dwki_dumper *dumper, const dwk_context *context,
                     const dwk_dump_options *options, dwk_sink sink, char *buffer, size_t capacity);

/* Goes on in another file, such as a companion. */
void dwki_dump_enter(dwki_dumper *dumper, const dwk_context *context);

/* Counts work that writes nothing against the output's limit, which may end the dump. Not for one
 * of several threads. */
void dwki_dump_charge(dwki_dumper *dumper, uint64_t bytes);

/* Ends it, with what a public call returns: a failure of the sink, the first problem or `status`.
 */
dwk_status dwki_dump_finish(dwki_dumper *dumper, dwk_status status, dwk_error *error);

/* Tells the caller of a problem, in order with the text so far. What is missing is told once. */
void dwki_dump_report(dwki_dumper *dumper, const dwk_error *error);

/* Reports `error` if `status` is a failure. True for DWK_OK alone. */
static inline bool dwki_dump_check(dwki_dumper *dumper, dwk_status status, const dwk_error *error)
{
    if (status < 0)
        dwki_dump_report(dumper, error);
    return status == DWK_OK;
}

/* The number to print for an address: itself, or in an unlinked object its offset in its section.
 * For the end of a range, add the range's size to what its start gives. */
uint64_t dwki_dump_address(const dwki_dumper *dumper, uint64_t address);

/* A string from the file as LLVM shows it between quotes, which are not written: `\\`, `\"`, `\t`
 * and `\n`, and three octal digits for any other byte that is not printable ASCII. */
void dwki_put_escaped(dwki_text *text, const char *string);

/* In a verbose dump of an unlinked object, writes ` ".text"` for the section of `address`. */
void dwki_dump_section_of(dwki_dumper *dumper, uint64_t address);

/* Writes `[0xbegin, 0xend)`, with numbers of `address_size` bytes. */
void dwki_dump_range(dwki_dumper *dumper, dwk_range range, unsigned address_size);

/* `label`, then `value` in hex with `0x` and at least that many digits. */
void dwki_put_field(dwki_text *text, const char *label, uint64_t value, size_t digits);

/* A constant's name or, failing that, `prefix` and its number in hex. */
void dwki_put_constant(dwki_text *text, dwk_family family, const char *prefix, uint64_t value);

/* dwki_put_escaped with the quotes. */
void dwki_put_quoted(dwki_text *text, const char *string);

/* Where a string of that form is stored, as in ` .debug_str[0x00000010] = `. */
void dwki_put_string_origin(dwki_text *text, uint32_t form, uint64_t raw, unsigned offset_size);

/* A split unit that was opened alone has no addresses, and that is no fault of the file. */
static inline bool dwki_lacks_skeleton(const dwk_unit *unit)
{
    return dwk_unit_get_info(unit)->is_split && !dwk_unit_skeleton(unit);
}

/* "DWARF32" or "DWARF64". */
static inline const char *dwki_format_name(unsigned offset_size)
{
    return offset_size == 8 ? "DWARF64" : "DWARF32";
}

#endif
