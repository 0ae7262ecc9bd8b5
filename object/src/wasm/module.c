/* The sections of a WebAssembly module or object, and an object's relocations. Standard sections
 * have no names in the file, so they get those that LLVM's tools print. */
#include "wasm/wasm.h"

enum {
    HEADER_SIZE = 8,
    SECTION_CUSTOM = 0,
    SECTION_CODE = 10,

    IMPORT_FUNCTION = 0,
    IMPORT_TABLE = 1,
    IMPORT_MEMORY = 2,
    IMPORT_GLOBAL = 3,
    IMPORT_TAG = 4,

    LIMITS_MAXIMUM = 1,
    LIMITS_64_BIT = 4,
    LIMITS_PAGE_SIZE = 8,
    TYPE_NULLABLE_REFERENCE = 0x63,
    TYPE_REFERENCE = 0x64,

    LAST_RELOCATION = 26,
    /* A bit for each type of relocation whose record has an addend. */
    WITH_ADDEND = 1 << 3 | 1 << 4 | 1 << 5 | 1 << 8 | 1 << 9 | 1 << 11 | 1 << 14 | 1 << 15 |
                  1 << 16 | 1 << 17 | 1 << 21 | 1 << 22 | 1 << 23 | 1 << 25,
};

static const char *const standard_names[] = {
    NULL,     "TYPE",  "IMPORT", "FUNCTION", "TABLE", "MEMORY",    "GLOBAL",
    "EXPORT", "START", "ELEM",   "CODE",     "DATA",  "DATACOUNT", "TAG",
};

/* An index is right as it stands until objects are merged. */
static const dwki_rule rules[] = {
    DWKI_RULE_SET(9, 4),  /* R_WASM_SECTION_OFFSET_I32 */
    DWKI_RULE_SET(8, 4),  /* R_WASM_FUNCTION_OFFSET_I32 */
    DWKI_RULE_SET(22, 8), /* R_WASM_FUNCTION_OFFSET_I64 */
    DWKI_RULE_SET(5, 4),  /* R_WASM_MEMORY_ADDR_I32 */
    DWKI_RULE_SET(16, 8), /* R_WASM_MEMORY_ADDR_I64 */
    DWKI_RULE_KEEP(2),    /* R_WASM_TABLE_INDEX_I32 */
    DWKI_RULE_KEEP(19),   /* R_WASM_TABLE_INDEX_I64 */
    DWKI_RULE_KEEP(13),   /* R_WASM_GLOBAL_INDEX_I32 */
    DWKI_RULE_KEEP(26),   /* R_WASM_FUNCTION_INDEX_I32 */
};

const dwk_object_section *dwki_wasm_section(const dwk_object *object, const char *name)
{
    for (size_t i = 0; i < object->sections.count; i++) {
        if (strcmp(object->sections.items[i].public.name, name) == 0)
            return &object->sections.items[i].public;
    }
    return NULL;
}

dwk_reader dwki_wasm_section_reader(const dwk_object *object, const char *name)
{
    const dwk_object_section *section = dwki_wasm_section(object, name);
    return section ? dwki_file_reader(object, section->file_offset, section->stored_size)
                   : dwki_file_reader(object, 0, 0);
}

/* Returns the flags. */
static uint64_t read_limits(dwk_reader *r)
{
    uint64_t flags = dwk_read_uleb128(r);
    dwk_read_uleb128(r);
    if (flags & LIMITS_MAXIMUM)
        dwk_read_uleb128(r);
    if (flags & LIMITS_PAGE_SIZE)
        dwk_read_uleb128(r);
    return flags;
}

static void skip_value_type(dwk_reader *r)
{
    uint8_t type = dwk_read_u8(r);
    if (type == TYPE_REFERENCE || type == TYPE_NULLABLE_REFERENCE)
        dwk_read_sleb128(r);
}

static void read_import(dwk_reader *r, dwki_wasm_imports *imports)
{
    dwki_wasm_read_name(r); /* the module */
    dwki_wasm_read_name(r);
    switch (dwk_read_u8(r)) {
    case IMPORT_FUNCTION:
        dwk_read_uleb128(r);
        imports->function_count++;
        break;
    case IMPORT_TABLE:
        skip_value_type(r);
        read_limits(r);
        break;
    case IMPORT_MEMORY: imports->has_64_bit_memory |= (read_limits(r) & LIMITS_64_BIT) != 0; break;
    case IMPORT_GLOBAL:
        skip_value_type(r);
        dwk_read_u8(r);
        break;
    case IMPORT_TAG:
        dwk_read_u8(r);
        dwk_read_uleb128(r);
        break;
    default: dwk_reader_fail(r, DWK_E_UNSUPPORTED);
    }
}

dwk_status dwki_wasm_read_imports(const dwk_object *object, dwki_wasm_imports *imports,
                                  dwk_error *error)
{
    *imports = (dwki_wasm_imports){0};
    dwk_reader r = dwki_wasm_section_reader(object, "IMPORT");
    if (dwk_reader_left(&r) > 0)
        dwk_read_uleb128(&r); /* the count */
    while (dwk_reader_left(&r) > 0)
        read_import(&r, imports);
    return dwki_check_reader(&r, "cannot read an import", error);
}

static bool has_64_bit_memory(const dwk_object *object)
{
    /* Only the symbols depend on sound imports, and reading those reports a failure. */
    dwki_wasm_imports imports;
    dwki_wasm_read_imports(object, &imports, NULL);
    dwk_reader memories = dwki_wasm_section_reader(object, "MEMORY");
    return imports.has_64_bit_memory ||
           (dwk_read_uleb128(&memories) > 0 && (read_limits(&memories) & LIMITS_64_BIT));
}

static dwk_status read_section(dwk_object *object, dwk_reader *file, dwk_error *error)
{
    uint8_t id = dwk_read_u8(file);
    dwk_reader r = dwk_reader_split(file, dwk_read_uleb128(file));
    dwk_bytes custom_name = id == SECTION_CUSTOM ? dwki_wasm_read_name(&r) : (dwk_bytes){NULL, 0};
    DWKI_TRY(dwki_check_reader(&r, "a section is cut short", error));
    if (id >= DWKI_COUNT(standard_names))
        return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unknown kind of section",
                               dwk_reader_offset(&r), id);
    dwk_object_section section = {
        .name = id == SECTION_CUSTOM ? dwki_copy_text(&object->arena, custom_name, error)
                                     : standard_names[id],
        .flags = id == SECTION_CODE ? DWK_OBJECT_SECTION_ALLOCATED | DWK_OBJECT_SECTION_CODE : 0,
        .size = dwk_reader_left(&r),
        .stored_size = dwk_reader_left(&r),
        .file_offset = dwk_reader_offset(&r),
    };
    if (!section.name)
        return DWK_E_NO_MEMORY;
    return dwki_add_section(object, (dwki_object_section){.public = section}, error);
}

static dwk_status link_relocations(dwk_object *object, dwk_error *error)
{
    for (size_t i = 0; i < object->sections.count; i++) {
        const dwk_object_section *section = &object->sections.items[i].public;
        if (!dwki_starts_with(section->name, "reloc."))
            continue;
        dwk_reader r = dwki_file_reader(object, section->file_offset, section->stored_size);
        uint64_t index = dwk_read_uleb128(&r);
        uint64_t count = dwk_read_uleb128(&r);
        if (!dwk_reader_ok(&r) || index >= object->sections.count)
            return dwki_fail_value(error, DWK_E_MALFORMED, "relocations are for no section",
                                   section->file_offset, index);
        dwki_object_section *target = &object->sections.items[index];
        target->public.flags |= DWK_OBJECT_SECTION_RELOCATED;
        target->relocations.offset = dwk_reader_offset(&r);
        target->relocations.count = count;
    }
    return DWK_OK;
}

static dwk_status read_headers(dwk_object *object, dwk_error *error)
{
    dwk_object_info *info = &object->info;
    info->format = DWK_OBJECT_FORMAT_WASM;
    info->format_name = "WASM";
    dwk_reader file = dwk_reader_begin(info->bytes, false);
    dwk_reader_skip(&file, HEADER_SIZE);
    while (dwk_reader_left(&file) > 0)
        DWKI_TRY(read_section(object, &file, error));

    bool wide = has_64_bit_memory(object);
    info->arch = wide ? DWK_ARCH_WASM64 : DWK_ARCH_WASM32;
    info->address_size = wide ? 8 : 4;
    dwk_reader build_id = dwki_wasm_section_reader(object, "build_id");
    info->build_id = dwki_wasm_read_name(&build_id);
    /* `wasm-ld --emit-relocs` keeps the linking section too, but only linking adds a memory. */
    if (dwki_wasm_section(object, "dylink.0"))
        info->kind = DWK_OBJECT_KIND_SHARED;
    else if (dwki_wasm_section(object, "linking") && !dwki_wasm_section(object, "MEMORY"))
        info->kind = DWK_OBJECT_KIND_RELOCATABLE;
    else
        info->kind = DWK_OBJECT_KIND_EXECUTABLE;
    return info->kind == DWK_OBJECT_KIND_RELOCATABLE ? link_relocations(object, error) : DWK_OK;
}

static dwk_status read_relocations(const dwk_object *object, const dwki_object_section *section,
                                   dwki_relocation_visitor visitor, dwk_error *error)
{
    dwk_reader r = dwk_reader_begin(object->info.bytes, false);
    dwk_reader_seek(&r, section->relocations.offset);
    for (uint64_t i = 0; i < section->relocations.count; i++) {
        dwki_relocation relocation = {.type = dwk_read_u8(&r)};
        relocation.offset = dwk_read_uleb128(&r);
        relocation.symbol = dwk_read_uleb128(&r);
        /* The record's length is unknown too, so the rest cannot be read. */
        if (relocation.type > LAST_RELOCATION)
            return dwki_fail_value(error, DWK_E_UNSUPPORTED, "unknown relocation type",
                                   relocation.offset, relocation.type);
        if (WITH_ADDEND >> relocation.type & 1)
            relocation.addend = dwk_read_sleb128(&r);
        if (!dwk_reader_ok(&r))
            return dwki_fail(error, DWK_E_TRUNCATED, "the section's relocations are cut short");
        relocation.rule = dwki_find_rule((dwki_relocation_rules)DWKI_RULES(rules), relocation.type);
        DWKI_TRY(visitor.visit(visitor.user, &relocation, error));
    }
    return DWK_OK;
}

const dwki_format dwki_wasm_format = {read_headers, dwki_wasm_read_symbols, read_relocations, NULL};
