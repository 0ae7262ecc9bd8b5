/* What the parts of the WebAssembly reader share. */
#ifndef DWKI_OBJECT_WASM_H
#define DWKI_OBJECT_WASM_H

#include "relocation.h"

static inline dwk_bytes dwki_wasm_read_name(dwk_reader *reader)
{
    return dwk_read_bytes(reader, dwk_read_uleb128(reader));
}

/* The first section of that name, or NULL. It works while the file is being opened. */
const dwk_object_section *dwki_wasm_section(const dwk_object *object, const char *name);

/* A reader of that section's contents, which is empty if there is none. */
dwk_reader dwki_wasm_section_reader(const dwk_object *object, const char *name);

typedef struct dwki_wasm_imports {
    uint64_t function_count;
    bool has_64_bit_memory;
} dwki_wasm_imports;

dwk_status dwki_wasm_read_imports(const dwk_object *object, dwki_wasm_imports *imports,
                                  dwk_error *error);

dwk_status dwki_wasm_read_symbols(const dwk_object *object, dwk_error *error);

#endif
