/* The functions of an ELF symbol table, by address. */
#ifndef DWKI_BACKTRACE_SYMBOLS_H
#define DWKI_BACKTRACE_SYMBOLS_H

#include "backtrace/elf_image.h"

#include <dwarf/highlevel/context.h>
#include <dwki/memory.h>

typedef struct dwki_function_symbols dwki_function_symbols;

/* Indexes the table that has that name, into one block of `memory`. DWK_NOT_FOUND if the image
 * has no such table. */
dwk_status dwki_function_symbols_index(const dwki_elf_image *image, const char *table,
                                       dwki_memory *memory, dwki_function_symbols **symbols,
                                       dwk_error *error);

bool dwki_function_symbol_at(const dwki_function_symbols *symbols, uint64_t address,
                             dwk_symbol_match *match);

#endif
