/* What the parts of the PE/COFF reader share. */
#ifndef DWKI_OBJECT_COFF_H
#define DWKI_OBJECT_COFF_H

#include "relocation.h"

typedef struct dwki_coff_machine {
    uint16_t number;
    dwk_arch arch;
    uint8_t address_size;
    const char *format_name;
    dwki_relocation_rules rules;
} dwki_coff_machine;

/* NULL if it is unknown. */
const dwki_coff_machine *dwki_coff_machine_of(uint32_t number);

/* Whether the bytes are a PE image, an object or a big object. */
bool dwki_is_coff(dwk_bytes bytes);

dwk_status dwki_coff_read_symbols(const dwk_object *object, dwk_error *error);

dwk_status dwki_coff_read_relocations(const dwk_object *object, const dwki_object_section *section,
                                      dwki_relocation_visitor visitor, dwk_error *error);

enum {
    DWKI_COFF_NAME_SIZE = 8,
    DWKI_COFF_RELOCATION_SIZE = 10,
    DWKI_COFF_SYMBOL_SIZE = 18,
    DWKI_COFF_BIG_SYMBOL_SIZE = 20,
};

#endif
