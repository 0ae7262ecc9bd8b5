/* The variables that a linked file shares through the dynamic loader, which may bind their names to
 * storage in another file. */
#ifndef DWKI_SECTIONS_EXPORTS_H
#define DWKI_SECTIONS_EXPORTS_H

#include "sections/context/services.h"

typedef struct dwki_export {
    uint64_t address;
    uint64_t size;
    const char *name;
    uint64_t slot; /* where the loader writes the address that this file's code uses, or 0 */
    bool is_copy;  /* a program's copy of a library's variable, made by a copy relocation */
} dwki_export;

typedef struct dwki_export_table {
    dwki_export *items; /* by address */
    size_t count;
} dwki_export_table;

/* Empty for a file that shares none. */
dwk_status dwki_context_exports(const dwk_context *context, const dwki_export_table **table,
                                dwk_error *error);

#endif
