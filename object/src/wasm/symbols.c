/* An object's symbols are in its `linking` section. A module's are its functions, as its `name`
 * section or else its exports name them. */
#include "wasm/wasm.h"

enum {
    LINKING_SYMBOLS = 8,
    NAMES_OF_FUNCTIONS = 1,
    EXPORT_FUNCTION = 0,

    KIND_FUNCTION = 0,
    KIND_DATA = 1,
    KIND_SECTION = 3,

    FLAG_WEAK = 0x1,
    FLAG_LOCAL = 0x2,
    FLAG_UNDEFINED = 0x10,
    FLAG_EXPLICIT_NAME = 0x40,
    FLAG_TLS = 0x100,
    FLAG_ABSOLUTE = 0x200,

    SEGMENT_PASSIVE = 1,
    SEGMENT_MEMORY_INDEX = 2,
};

typedef struct module {
    const dwk_object *object;
    uint64_t imported_functions;
    size_t code_section;
    size_t data_section;
    DWKI_ARRAY(dwk_range) bodies;
    DWKI_ARRAY(uint64_t) data_addresses;
} module;

static size_t section_index(const dwk_object *object, const char *name)
{
    const dwk_object_section *section = dwki_wasm_section(object, name);
    return section ? section->index : DWK_NO_SECTION;
}

/* The count that starts a vector, or 0 for an absent section. */
static uint64_t read_count(dwk_reader *r)
{
    return dwk_reader_left(r) > 0 ? dwk_read_uleb128(r) : 0;
}

/* As in DWARF, a function starts after the number that gives its size. */
static dwk_status read_bodies(module *m, dwk_error *error)
{
    dwk_reader r = dwki_wasm_section_reader(m->object, "CODE");
    uint64_t start = dwk_reader_offset(&r);
    for (uint64_t left = read_count(&r); left > 0 && dwk_reader_ok(&r); left--) {
        uint64_t size = dwk_read_uleb128(&r);
        uint64_t address = dwk_reader_offset(&r) - start;
        dwk_reader_skip(&r, size);
        DWKI_TRY(
            DWKI_PUSH(m->object->memory, &m->bodies, error, (dwk_range){address, address + size}));
    }
    return dwki_check_reader(&r, "a function runs past the end of the code section", error);
}

/* In an object, a segment's address is always one constant instruction. */
static dwk_status read_data_addresses(module *m, dwk_error *error)
{
    dwk_reader r = dwki_wasm_section_reader(m->object, "DATA");
    for (uint64_t left = read_count(&r); left > 0 && dwk_reader_ok(&r); left--) {
        uint64_t flags = dwk_read_uleb128(&r);
        uint64_t address = 0;
        if (flags & SEGMENT_MEMORY_INDEX)
            dwk_read_uleb128(&r);
        if (!(flags & SEGMENT_PASSIVE)) {
            dwk_read_u8(&r);
            address = (uint64_t)dwk_read_sleb128(&r);
            dwk_read_u8(&r);
        }
        dwk_reader_skip(&r, dwk_read_uleb128(&r));
        DWKI_TRY(DWKI_PUSH(m->object->memory, &m->data_addresses, error, address));
    }
    return dwki_check_reader(&r, "a segment runs past the end of the data section", error);
}

static void place_function(const module *m, uint64_t index, dwk_symbol *symbol)
{
    symbol->kind = DWK_SYMBOL_FUNCTION;
    if (index < m->imported_functions || index - m->imported_functions >= m->bodies.count)
        return;
    dwk_range body = m->bodies.items[index - m->imported_functions];
    symbol->address = body.begin;
    symbol->size = body.end - body.begin;
    symbol->section = m->code_section;
    symbol->flags |= DWK_SYMBOL_IS_DEFINED;
}

static dwk_status add_symbol(const module *m, dwk_symbol symbol, dwk_bytes name, dwk_error *error)
{
    dwki_object_caches *caches = m->object->caches;
    symbol.name = symbol.stored_name = dwki_copy_text(&caches->symbol_names, name, error);
    if (!symbol.name)
        return DWK_E_NO_MEMORY;
    return DWKI_PUSH(m->object->memory, &caches->symbols, error, symbol);
}

static void read_data_symbol(const module *m, dwk_reader *r, uint64_t flags, dwk_symbol *symbol)
{
    symbol->kind = flags & FLAG_TLS ? DWK_SYMBOL_TLS : DWK_SYMBOL_DATA;
    if (flags & FLAG_UNDEFINED)
        return;
    uint64_t segment = dwk_read_uleb128(r);
    symbol->address = dwk_read_uleb128(r);
    symbol->size = dwk_read_uleb128(r);
    if (!(flags & FLAG_ABSOLUTE) && segment < m->data_addresses.count) {
        symbol->address += m->data_addresses.items[segment];
        symbol->section = m->data_section;
    }
}

static dwk_status read_linking_symbol(const module *m, dwk_reader *r, dwk_error *error)
{
    uint8_t kind = dwk_read_u8(r);
    uint64_t flags = dwk_read_uleb128(r);
    dwk_symbol symbol = {.section = DWK_NO_SECTION,
                         .flags = (uint8_t)((flags & FLAG_UNDEFINED ? 0 : DWK_SYMBOL_IS_DEFINED) |
                                            (flags & FLAG_LOCAL ? 0 : DWK_SYMBOL_IS_GLOBAL) |
                                            (flags & FLAG_WEAK ? DWK_SYMBOL_IS_WEAK : 0))};
    dwk_bytes name = {NULL, 0};
    if (kind == KIND_DATA) {
        name = dwki_wasm_read_name(r);
        read_data_symbol(m, r, flags, &symbol);
    } else if (kind == KIND_SECTION) {
        uint64_t index = dwk_read_uleb128(r);
        symbol.kind = DWK_SYMBOL_SECTION;
        symbol.section = index < m->object->sections.count ? (size_t)index : DWK_NO_SECTION;
    } else {
        uint64_t index = dwk_read_uleb128(r);
        if (!(flags & FLAG_UNDEFINED) || (flags & FLAG_EXPLICIT_NAME))
            name = dwki_wasm_read_name(r);
        if (kind == KIND_FUNCTION)
            place_function(m, index, &symbol);
    }
    return add_symbol(m, symbol, name, error);
}

/* A reader of one subsection, which is empty if there is none. */
static dwk_reader find_subsection(dwk_reader r, uint8_t wanted)
{
    while (dwk_reader_left(&r) > 0) {
        uint8_t id = dwk_read_u8(&r);
        dwk_reader contents = dwk_reader_split(&r, dwk_read_uleb128(&r));
        if (id == wanted)
            return contents;
    }
    return r;
}

static dwk_status read_linking(module *m, dwk_error *error)
{
    DWKI_TRY(read_data_addresses(m, error));
    dwk_reader section = dwki_wasm_section_reader(m->object, "linking");
    dwk_read_uleb128(&section); /* the version */
    dwk_reader r = find_subsection(section, LINKING_SYMBOLS);
    for (uint64_t left = read_count(&r); left > 0 && dwk_reader_ok(&r); left--)
        DWKI_TRY(read_linking_symbol(m, &r, error));
    return dwki_check_reader(&r, "the symbol table is cut short", error);
}

static dwk_status add_function(const module *m, uint64_t index, dwk_bytes name, uint8_t flags,
                               dwk_error *error)
{
    dwk_symbol symbol = {.section = DWK_NO_SECTION, .flags = flags};
    place_function(m, index, &symbol);
    return add_symbol(m, symbol, name, error);
}

static dwk_status read_names(const module *m, dwk_error *error)
{
    dwk_reader r = find_subsection(dwki_wasm_section_reader(m->object, "name"), NAMES_OF_FUNCTIONS);
    for (uint64_t left = read_count(&r); left > 0 && dwk_reader_ok(&r); left--) {
        uint64_t index = dwk_read_uleb128(&r);
        DWKI_TRY(add_function(m, index, dwki_wasm_read_name(&r), 0, error));
    }
    return dwki_check_reader(&r, "the name section is cut short", error);
}

static dwk_status read_exports(const module *m, dwk_error *error)
{
    dwk_reader r = dwki_wasm_section_reader(m->object, "EXPORT");
    for (uint64_t left = read_count(&r); left > 0 && dwk_reader_ok(&r); left--) {
        dwk_bytes name = dwki_wasm_read_name(&r);
        uint8_t kind = dwk_read_u8(&r);
        uint64_t index = dwk_read_uleb128(&r);
        if (kind == EXPORT_FUNCTION)
            DWKI_TRY(add_function(m, index, name, DWK_SYMBOL_IS_GLOBAL, error));
    }
    return dwki_check_reader(&r, "the export section is cut short", error);
}

static dwk_status read_all(module *m, dwk_error *error)
{
    dwki_wasm_imports imports;
    DWKI_TRY(dwki_wasm_read_imports(m->object, &imports, error));
    m->imported_functions = imports.function_count;
    DWKI_TRY(read_bodies(m, error));
    if (m->object->info.kind == DWK_OBJECT_KIND_RELOCATABLE)
        return read_linking(m, error);
    DWKI_TRY(read_names(m, error));
    return m->object->caches->symbols.count > 0 ? DWK_OK : read_exports(m, error);
}

dwk_status dwki_wasm_read_symbols(const dwk_object *object, dwk_error *error)
{
    module m = {.object = object,
                .code_section = section_index(object, "CODE"),
                .data_section = section_index(object, "DATA")};
    dwk_status status = read_all(&m, error);
    dwki_release(object->memory, m.bodies.items);
    dwki_release(object->memory, m.data_addresses.items);
    return status;
}
