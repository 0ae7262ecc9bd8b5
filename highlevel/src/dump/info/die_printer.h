/* Printing units, DIEs and their attributes. */
#ifndef DWKI_DUMP_DIE_PRINTER_H
#define DWKI_DUMP_DIE_PRINTER_H

#include "dump/dumper.h"
#include "dump/info/file_names.h"
#include "query/names/nesting.h"

#include <string.h>

/* The columns before a DIE's tag, as wide as "0x0000000b: ". */
enum {
    DWKI_DIE_MARGIN = 12
};

/* A constant's name, kept because looking it up and measuring it is a fifth of a dump's time. */
typedef struct dwki_known_name {
    char text[DWKI_SHORT_TEXT];
    uint32_t value;
    uint32_t size; /* 0 until it is known */
} dwki_known_name;

enum {
    DWKI_KNOWN_NAMES = 128
};

/* A dumper, and what it remembers of the unit that it is in. */
typedef struct dwki_die_printer {
    dwki_dumper *dumper;
    dwki_text *text;
    bool shows_forms;
    bool shows_addresses;
    bool has_colour;
    const dwk_unit *unit;
    const dwk_unit_info *info;
    dwki_nesting nesting;
    dwki_file_names files;
    uint64_t list_allowance;            /* the bytes that this unit's long lists may still take */
    struct dwki_type_names *type_names; /* NULL when there are too few DIEs to gain by it */
    struct dwki_known_expression *expressions; /* NULL like `type_names` */
    unsigned names_past_limits;                /* in this unit */
    dwki_known_name tag_names[DWKI_KNOWN_NAMES];
    dwki_known_name attribute_names[DWKI_KNOWN_NAMES];
} dwki_die_printer;

dwki_die_printer dwki_die_printer_begin(dwki_dumper *dumper);
void dwki_die_printer_end(dwki_die_printer *printer);

/* Writes a unit's header line, and then its root with up to `levels` levels of DIEs. */
void dwki_print_unit(dwki_die_printer *printer, const dwk_unit *unit, uint32_t levels);

/* Writes a DIE at `level` of indentation, with up to `levels` levels of DIEs. Returns how many
 * deeper ones it passed over. */
uint64_t dwki_print_tree(dwki_die_printer *printer, const dwk_die *die, size_t level,
                         uint32_t levels);

/* Writes a DIE that was asked for, with the parents and children that the options want. */
void dwki_print_chosen(dwki_die_printer *printer, const dwk_die *die, size_t level);

/* Writes one line, or more for a list. `column` is where the attribute's name starts. */
void dwki_print_attribute(dwki_die_printer *printer, const dwk_die *die, const dwk_attr *attr,
                          size_t column);

/* Writes a value by its form alone. */
void dwki_print_form(dwki_die_printer *printer, const dwk_attr *attr);

/* Writes an address of the printer's unit. */
void dwki_print_address(dwki_die_printer *printer, uint64_t address);

/* The SGR codes that LLVM uses. */
typedef enum dwki_colour {
    DWKI_COLOUR_STRING = '2',
    DWKI_COLOUR_ADDRESS = '3',
    DWKI_COLOUR_TAG = '4',
    DWKI_COLOUR_CONSTANT = '5',
    DWKI_COLOUR_ATTRIBUTE = '6',
} dwki_colour;

static inline void dwki_colour_on(dwki_die_printer *printer, dwki_colour colour)
{
    if (DWKI_UNLIKELY(printer->has_colour)) {
        char sequence[] = {'\033', '[', '0', ';', '3', (char)colour, 'm'};
        dwki_put_chars(printer->text, sequence, sizeof sequence);
    }
}

static inline void dwki_colour_off(dwki_die_printer *printer)
{
    if (DWKI_UNLIKELY(printer->has_colour))
        DWKI_PUT(printer->text, "\033[0m");
}

/* dwki_put_constant, by way of the names of that family that are `known`. */
static inline void dwki_put_known(dwki_text *text, dwki_known_name *known, dwk_family family,
                                  const char *prefix, uint32_t value)
{
    dwki_known_name *slot = &known[value % DWKI_KNOWN_NAMES];
    if (DWKI_UNLIKELY(slot->size == 0 || slot->value != value)) {
        const char *name = dwk_constant_name(family, value);
        size_t size = name ? strlen(name) : 0;
        if (size == 0 || size > sizeof slot->text) {
            dwki_put_constant(text, family, prefix, value);
            return;
        }
        *slot = (dwki_known_name){.value = value, .size = (uint32_t)size};
        memcpy(slot->text, name, size);
    }
    dwki_put_short(text, slot->text, slot->size);
}

/* The levels of DIEs that the options allow. */
static inline uint32_t dwki_child_levels(const dwki_dumper *dumper)
{
    return dumper->options.child_levels ? dumper->options.child_levels : UINT32_MAX;
}

/* languages.c: such as "C++20". Never NULL. */
const char *dwki_language_title(uint64_t language, uint64_t version);

/* type_names.c: writes a type's name, which is remembered if `type_names` is set. */
void dwki_print_type_name(dwki_die_printer *printer, const dwk_die *type, bool as_llvm);
struct dwki_type_names *dwki_type_names_create(dwki_memory *memory);

#endif
