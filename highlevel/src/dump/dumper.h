/* What the section printers share. To add a printer, define it and list it in printers.def. */
#ifndef DWKI_DUMP_DUMPER_H
#define DWKI_DUMP_DUMPER_H

#include "sections/internal.h"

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
    const struct dwk_object *unlinked; /* the file, if its addresses are made up */
    dwk_error first_problem;
} dwki_dumper;

/* Prints one instance of a section, which is not empty, after the framework has written
 * "\nNAME contents:\n". A failure that it returns is reported for it; `error` is never NULL.
 * Problems that it can go on from go to dwki_dump_report. */
typedef dwk_status dwki_printer(dwki_dumper *dumper, const dwk_section *section, dwk_error *error);

#define DWKI_PRINTER(id, function) dwki_printer function;
#include "dump/printers.def"
#undef DWKI_PRINTER

/* Tells the caller of a problem, in order with the text so far. */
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

/* "DWARF32" or "DWARF64". */
static inline const char *dwki_format_name(unsigned offset_size)
{
    return offset_size == 8 ? "DWARF64" : "DWARF32";
}

#endif
