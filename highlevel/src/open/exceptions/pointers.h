/* What an ELF file's pointers lead to where its bytes alone do not say: the linker or the loader
 * has yet to fill them in. A file of another format has none of these. */
#ifndef DWKI_EXCEPTIONS_POINTERS_H
#define DWKI_EXCEPTIONS_POINTERS_H

#include "sections/context/services.h"

typedef struct dwki_relocated_pointer {
    uint64_t place;
    const char *symbol; /* NULL if it is to no symbol's own address */
    uint64_t target;    /* 0 if `imported` */
    bool imported;      /* the symbol is in another file */
} dwki_relocated_pointer;

/* The first relocation of data that lies in `places`, or DWK_NOT_FOUND. */
dwk_status dwki_relocated_pointer_in(const dwk_context *context, dwk_range places,
                                     dwki_relocated_pointer *pointer, dwk_error *error);

/* The imported function that a program calls through its PLT entry at `address`, if it also takes
 * that function's address. Otherwise DWK_NOT_FOUND. */
dwk_status dwki_import_at(const dwk_context *context, uint64_t address, const char **symbol,
                          dwk_error *error);

#endif
