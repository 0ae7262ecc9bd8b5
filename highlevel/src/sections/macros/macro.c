#include <dwarf/highlevel/macro.h>

#include "sections/context/record.h"

/* DWARF 5, 6.3.1. */
enum {
    FLAG_64_BIT = 1,
    FLAG_LINE_OFFSET = 2,
    FLAG_OPCODES = 4
};

enum {
    MAX_OPERANDS = 64
};

static bool is_macinfo(const dwk_section *section)
{
    return section->id == DWK_SECTION_MACINFO || section->id == DWK_SECTION_MACINFO_DWO;
}

/* Walks the header's table of opcodes up to `wanted`, and gives the forms of its operands. */
static bool find_forms(dwk_reader *table, int wanted, dwk_bytes *forms)
{
    for (unsigned count = dwk_read_u8(table); count > 0 && dwk_reader_ok(table); count--) {
        uint8_t opcode = dwk_read_u8(table);
        *forms = dwk_read_bytes(table, dwk_read_uleb128(table));
        if (opcode == wanted)
            return true;
    }
    return false;
}

static dwk_status read_header(const dwk_context *context, const dwk_section *section,
                              uint64_t offset, const dwk_unit *unit, dwk_macro_list *list,
                              dwk_error *error)
{
    *list = (dwk_macro_list){.context = context,
                             .section = section,
                             .unit = unit,
                             .offset = offset,
                             .end_offset = offset,
                             .ended_ = true};
    if (offset >= section->bytes.size)
        return dwki_section_fail(section, DWK_E_MALFORMED, "macro list is outside its section",
                                 offset, section->bytes.size, error);
    list->encoding.address_size = dwk_context_target(context)->address_size;
    list->encoding.big_endian = section->big_endian;
    list->encoding.offset_size = 4;
    if (!is_macinfo(section)) {
        dwk_reader r = dwki_section_reader(section, offset);
        list->encoding.version = dwk_read_u16(&r);
        list->flags = dwk_read_u8(&r);
        if (dwk_reader_ok(&r) && list->encoding.version != 4 && list->encoding.version != 5)
            return dwki_section_fail(section, DWK_E_UNSUPPORTED, "unknown macro list version",
                                     offset, list->encoding.version, error);
        if (list->flags & FLAG_64_BIT)
            list->encoding.offset_size = 8;
        list->has_line_offset = list->flags & FLAG_LINE_OFFSET;
        if (list->has_line_offset)
            list->line_offset = dwk_read_offset(&r, list->encoding.offset_size);
        if (list->flags & FLAG_OPCODES) {
            dwk_bytes forms;
            list->opcodes_ = dwk_reader_offset(&r);
            find_forms(&r, -1, &forms);
        }
        DWKI_TRY(dwki_section_status(section, &r, error));
        list->end_offset = dwk_reader_offset(&r);
    }
    list->ended_ = false;
    return DWK_OK;
}

/* Where the unit's own root says that its list is. */
static dwk_status locate_list(const dwk_unit *unit, const dwk_section **section, uint64_t *offset,
                              dwk_error *error)
{
    static const uint32_t names[] = {DWK_AT_macros, DWK_AT_GNU_macros, DWK_AT_macro_info};
    dwk_die root;
    DWKI_TRY(dwk_unit_root(unit, &root, error));
    for (size_t i = 0; i < DWKI_COUNT(names); i++) {
        dwk_attr attr;
        dwk_status status = dwk_die_attr(&root, names[i], &attr, error);
        if (status != DWK_NOT_FOUND)
            return status == DWK_OK ? dwk_attr_section_offset(&attr, section, offset, error)
                                    : status;
    }
    return DWK_NOT_FOUND;
}

dwk_status dwk_unit_macros(const dwk_unit *unit, dwk_macro_list *list, dwk_error *error)
{
    const dwk_section *section;
    uint64_t offset;
    dwk_status status = locate_list(unit, &section, &offset, error);
    if (status == DWK_NOT_FOUND) {
        DWKI_TRY(dwk_unit_split(unit, &unit, error));
        status = locate_list(unit, &section, &offset, error);
    }
    DWKI_TRY(status);
    return read_header(dwk_unit_get_info(unit)->context, section, offset, unit, list, error);
}

typedef struct list_owner {
    uint64_t offset;
    const dwk_unit *unit;
} list_owner;

typedef struct list_owners {
    list_owner *items;
    size_t count;
} list_owners;

static int compare_owners(const void *left, const void *right)
{
    return dwki_compare_u64(((const list_owner *)left)->offset,
                            ((const list_owner *)right)->offset);
}

static dwk_status build_owners(const void *context, dwki_arena *arena, void **result,
                               dwk_error *error)
{
    size_t unit_count = 0;
    DWKI_TRY(dwk_unit_count(context, &unit_count, error));
    list_owners *owners = dwki_arena_allocate(arena, 1, sizeof *owners, error);
    list_owner *items = dwki_arena_allocate(arena, unit_count + 1, sizeof *items, error);
    if (!owners || !items)
        return DWK_E_NO_MEMORY;
    owners->items = items;
    for (size_t i = 0; i < unit_count; i++) {
        list_owner *owner = &items[owners->count];
        const dwk_section *section;
        dwk_status status = dwk_unit_by_index(context, i, &owner->unit, error);
        if (status == DWK_OK)
            status = locate_list(owner->unit, &section, &owner->offset, error);
        if (status == DWK_E_NO_MEMORY)
            return status;
        if (status == DWK_OK && !is_macinfo(section))
            owners->count++;
    }
    *result = owners;
    return dwki_sort(arena->memory, items, owners->count, sizeof *items, compare_owners, error);
}

dwk_status dwk_macro_list_read(const dwk_context *context, const dwk_section *section,
                               uint64_t offset, dwk_macro_list *list, dwk_error *error)
{
    static const dwki_cache owners_cache = {build_owners};
    if (offset == section->bytes.size)
        return DWK_END;
    const dwk_unit *unit = NULL;
    if (!is_macinfo(section)) {
        void *cached;
        DWKI_TRY(dwki_context_cached(context, &owners_cache, &cached, error));
        const list_owners *owners = cached;
        size_t before = dwki_count_up_to(owners->items, owners->count, sizeof(list_owner),
                                         offsetof(list_owner, offset), offset);
        if (owners->count > 0)
            unit = owners->items[before > 0 ? before - 1 : 0].unit;
    }
    return read_header(context, section, offset, unit, list, error);
}

/* Split DWARF 4 had no opcodes for string indexes, so GCC used those for offsets. */
static bool has_string_index(const dwk_macro_list *list, uint8_t opcode)
{
    return opcode == DWK_MACRO_define_strx || opcode == DWK_MACRO_undef_strx ||
           (list->encoding.version == 4 && list->section->id == DWK_SECTION_MACRO_DWO &&
            (opcode == DWK_MACRO_define_strp || opcode == DWK_MACRO_undef_strp));
}

static dwk_macro_kind kind_of(const dwk_macro_list *list, uint8_t opcode)
{
    if (is_macinfo(list->section) && opcode > DWK_MACINFO_end_file)
        return DWK_MACRO_KIND_VENDOR;
    switch (opcode) {
    case DWK_MACRO_define:
    case DWK_MACRO_define_strp:
    case DWK_MACRO_define_sup:
    case DWK_MACRO_define_strx: return DWK_MACRO_KIND_DEFINE;
    case DWK_MACRO_undef:
    case DWK_MACRO_undef_strp:
    case DWK_MACRO_undef_sup:
    case DWK_MACRO_undef_strx: return DWK_MACRO_KIND_UNDEF;
    case DWK_MACRO_start_file: return DWK_MACRO_KIND_START_FILE;
    case DWK_MACRO_end_file: return DWK_MACRO_KIND_END_FILE;
    case DWK_MACRO_import:
    case DWK_MACRO_import_sup: return DWK_MACRO_KIND_IMPORT;
    default: return DWK_MACRO_KIND_VENDOR;
    }
}

static dwk_status read_vendor_entry(const dwk_macro_list *list, dwk_reader *r, dwk_macro *macro,
                                    dwk_error *error)
{
    if (is_macinfo(list->section) && macro->opcode == DWK_MACINFO_vendor_ext) {
        macro->line = dwk_read_uleb128(r);
        macro->text_ = dwk_read_string(r);
        return DWK_OK;
    }
    dwk_reader table = dwki_section_reader(list->section, list->opcodes_);
    dwk_bytes forms;
    if (list->opcodes_ == 0 || !find_forms(&table, macro->opcode, &forms))
        return dwki_section_fail(list->section, DWK_E_UNSUPPORTED, "unknown macro opcode",
                                 macro->offset, macro->opcode, error);
    if (forms.size > MAX_OPERANDS)
        return dwki_section_fail(list->section, DWK_E_LIMIT,
                                 "macro opcode has more than 64 operands", macro->offset,
                                 forms.size, error);
    for (size_t i = 0; i < forms.size; i++) {
        dwk_bytes block;
        dwk_read_form(r, forms.data[i], list->encoding, &block);
    }
    return DWK_OK;
}

dwk_status dwk_macro_next(dwk_macro_list *list, dwk_macro *macro, dwk_error *error)
{
    if (list->ended_)
        return DWK_END;
    dwk_reader r = dwki_section_reader(list->section, list->end_offset);
    *macro = (dwk_macro){.offset = list->end_offset, .opcode = dwk_read_u8(&r)};
    macro->kind = kind_of(list, macro->opcode);
    switch (macro->kind) {
    case DWK_MACRO_KIND_DEFINE:
    case DWK_MACRO_KIND_UNDEF:
        macro->line = dwk_read_uleb128(&r);
        if (macro->opcode <= DWK_MACRO_undef)
            macro->text_ = dwk_read_string(&r);
        else if (has_string_index(list, macro->opcode))
            macro->operand = dwk_read_uleb128(&r);
        else
            macro->operand = dwk_read_offset(&r, list->encoding.offset_size);
        break;
    case DWK_MACRO_KIND_START_FILE:
        macro->line = dwk_read_uleb128(&r);
        macro->operand = dwk_read_uleb128(&r);
        break;
    case DWK_MACRO_KIND_IMPORT:
        macro->operand = dwk_read_offset(&r, list->encoding.offset_size);
        break;
    case DWK_MACRO_KIND_VENDOR:
        if (macro->opcode != 0)
            DWKI_TRY(read_vendor_entry(list, &r, macro, error));
        break;
    }
    DWKI_TRY(dwki_section_status(list->section, &r, error));
    list->end_offset = dwk_reader_offset(&r);
    list->ended_ = macro->opcode == 0;
    return list->ended_ ? DWK_END : DWK_OK;
}

static dwk_status open_supplement(const dwk_macro_list *list, const dwk_macro *macro,
                                  const dwk_context **supplement, dwk_error *error)
{
    dwk_status status = dwk_context_supplement(list->context, supplement, error);
    if (status != DWK_NOT_FOUND)
        return status;
    return dwki_section_fail(list->section, DWK_E_MALFORMED,
                             "macro needs a supplementary file, and none is named", macro->offset,
                             macro->opcode, error);
}

dwk_status dwk_macro_text(const dwk_macro_list *list, const dwk_macro *macro, const char **text,
                          dwk_error *error)
{
    if (macro->text_) {
        *text = macro->text_;
        return DWK_OK;
    }
    if (macro->kind != DWK_MACRO_KIND_DEFINE && macro->kind != DWK_MACRO_KIND_UNDEF)
        return DWK_NOT_FOUND;
    if (has_string_index(list, macro->opcode)) {
        if (!list->unit)
            return dwki_section_fail(list->section, DWK_E_MALFORMED,
                                     "macro has a string index, and belongs to no unit",
                                     macro->offset, macro->operand, error);
        return dwk_unit_string(list->unit, macro->operand, text, error);
    }
    const dwk_context *context = list->context;
    dwk_section_id strings = DWK_SECTION_STR;
    if (macro->opcode == DWK_MACRO_define_sup || macro->opcode == DWK_MACRO_undef_sup)
        DWKI_TRY(open_supplement(list, macro, &context, error));
    else if (list->section->id == DWK_SECTION_MACRO_DWO)
        strings = DWK_SECTION_STR_DWO;
    return dwk_context_string(context, strings, macro->operand, text, error);
}

dwk_status dwk_macro_import(const dwk_macro_list *list, const dwk_macro *macro,
                            dwk_macro_list *imported, dwk_error *error)
{
    if (macro->kind != DWK_MACRO_KIND_IMPORT)
        return DWK_NOT_FOUND;
    const dwk_context *context = list->context;
    const dwk_section *section = list->section;
    uint64_t offset = macro->operand;
    if (macro->opcode == DWK_MACRO_import_sup) {
        DWKI_TRY(open_supplement(list, macro, &context, error));
        DWKI_TRY(dwki_context_require(context, DWK_SECTION_MACRO, &section, error));
    } else if (section->id != DWK_SECTION_MACRO_DWO) {
        DWKI_TRY(dwki_section_retarget(list->section, macro->offset + 1, &section, error));
    } else if (offset == 0) {
        /* The target has a section of its own, and a `.dwo` file no relocations to say which. */
        return DWK_NOT_FOUND;
    } else if (list->unit) {
        dwki_contribution part;
        DWKI_TRY(dwki_unit_contribution(list->unit, DWK_SECTION_MACRO, &part, error));
        offset += part.offset;
    }
    DWKI_TRY(read_header(context, section, offset, list->unit, imported, error));
    /* For a dropped copy of a list, lld writes 0, which is where the first unit's own list is. */
    return offset == 0 && imported->has_line_offset && context == list->context ? DWK_NOT_FOUND
                                                                                : DWK_OK;
}
