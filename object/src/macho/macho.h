/* What the parts of the Mach-O reader share. */
#ifndef DWKI_OBJECT_MACHO_H
#define DWKI_OBJECT_MACHO_H

#include "relocation.h"

/* An `nlist` entry. */
typedef struct dwki_macho_symbol {
    const char *name;
    uint8_t type;
    uint8_t section; /* from 1 */
    uint16_t description;
    uint64_t value;
} dwki_macho_symbol;

dwki_macho_symbol dwki_macho_read_symbol(const dwk_object *object, dwk_reader *table);

dwk_status dwki_macho_read_symbols(const dwk_object *object, dwk_error *error);

dwk_status dwki_macho_read_relocations(const dwk_object *object, const dwki_object_section *section,
                                       dwki_relocation_visitor visitor, dwk_error *error);

dwk_status dwki_macho_read_pointers(const dwk_object *object, dwk_error *error);

#endif
