/* Checks static and thread-local variables against their symbols. */
#include "verify/info/types.h"
#include "verify/symbols/symbol_table.h"
#include "verify/symbols/symbols.h"

#include <string.h>

enum {
    NEAR = 64, /* bytes from a variable's symbol, within which an address was meant for it */
    MOST_QUALIFIERS = 16,
    GUARD_GRANULE = 16, /* that sanitizers round a variable's symbol up to */
};

typedef struct static_variable {
    const dwki_entry *entry;
    const char *name;
    uint64_t address; /* or its offset in thread-local storage */
    bool is_thread_local;
    dwki_symbol_list symbols;
} static_variable;

/* False unless the expression is an address, an address plus a constant, or a thread-local one. */
static bool read_place(const dwki_unit_state *s, dwk_bytes expression, static_variable *variable)
{
    dwk_reader r = dwk_reader_begin(expression, s->info->encoding.big_endian);
    uint8_t first = dwk_read_u8(&r);
    switch (first) {
    case DWK_OP_addr:
        variable->address = dwk_read_unsigned(&r, s->info->encoding.address_size);
        break;
    case DWK_OP_const4u: variable->address = dwk_read_u32(&r); break;
    case DWK_OP_const8u: variable->address = dwk_read_u64(&r); break;
    case DWK_OP_addrx:
    case DWK_OP_GNU_addr_index:
        if (dwk_unit_address(s->unit, dwk_read_uleb128(&r), &variable->address, NULL) != DWK_OK)
            return false;
        break;
    default: return false;
    }
    bool is_address = first != DWK_OP_const4u && first != DWK_OP_const8u;
    uint8_t next = dwk_reader_left(&r) > 0 ? dwk_read_u8(&r) : DWK_OP_nop;
    if (next == DWK_OP_plus_uconst)
        variable->address += dwk_read_uleb128(&r);
    else if (next == DWK_OP_form_tls_address || next == DWK_OP_GNU_push_tls_address)
        variable->is_thread_local = true;
    else if (next != DWK_OP_nop)
        return false;
    return dwk_reader_ok(&r) && dwk_reader_left(&r) == 0 && is_address != variable->is_thread_local;
}

static uint64_t type_size(dwki_unit_state *s, const static_variable *variable, dwk_attr *type)
{
    const dwk_attr *own = dwki_keyed(variable->entry, DWKI_KEY_TYPE);
    if (own)
        *type = *own;
    else if (dwk_die_attr_inherited(variable->entry->die, DWK_AT_type, type, NULL) != DWK_OK)
        return DWKI_UNKNOWN_SIZE;
    return dwki_referenced_size(s, type);
}

/* A structure may end in an array whose length only its initializer gives. */
static bool may_be_extended(const dwk_attr *type)
{
    dwk_die die;
    dwk_attr next = *type;
    for (int links = 0; links < MOST_QUALIFIERS; links++) {
        if (dwk_attr_reference(&next, &die, NULL) != DWK_OK ||
            dwki_tag_kind(die.tag) == DWKI_RECORD)
            return true;
        if (die.tag == DWK_TAG_array_type || die.tag == DWK_TAG_pointer_type ||
            dwk_die_attr(&die, DWK_AT_type, &next, NULL) != DWK_OK)
            return false;
    }
    return true;
}

static bool is_sanitized(const dwki_symbol_table *table)
{
    static const char *const marks[] = {"asan.module_ctor", "hwasan.module_ctor", "__asan_init"};
    for (size_t i = 0; i < DWKI_COUNT(marks); i++) {
        if (dwki_symbol_named(table, marks[i], &(size_t){0}))
            return true;
    }
    return false;
}

static void check_size(dwki_unit_state *s, const static_variable *variable,
                       const dwk_symbol *symbol)
{
    dwk_attr type, artificial;
    uint64_t size = symbol->size > 0 ? type_size(s, variable, &type) : DWKI_UNKNOWN_SIZE;
    if (size == DWKI_UNKNOWN_SIZE || size == symbol->size || size == 0)
        return;
    /* Clang gives a table of virtual functions the type of one entry. On a target that is not
     * known, a type's bytes may be wider than a symbol's, as on TI's C2000. */
    if (dwk_die_attr_inherited(variable->entry->die, DWK_AT_artificial, &artificial, NULL) ==
            DWK_OK ||
        (!s->arch && symbol->size % size == 0))
        return;
    /* Variables of one name and different sizes may share a start, as after merging constants. */
    dwki_symbol_list here = dwki_symbols_at(variable->symbols, variable->address);
    for (size_t i = 0; i < here.count; i++) {
        if (here.items[i].symbol->size == size)
            return;
    }
    if (size < symbol->size &&
        (may_be_extended(&type) || (symbol->size % GUARD_GRANULE == 0 && is_sanitized(s->symbols))))
        return;
    DWKI_UNIT_REPORT(s, VARIABLE_SIZE, variable->entry->die->offset,
                     "the type of %s has " DWKI_DEC " bytes, but its symbol has " DWKI_DEC
                     ", so a debugger would show %s",
                     variable->name, size, symbol->size,
                     size < symbol->size ? "only part of it" : "its neighbours as part of it");
}

/* gold leaves a dropped variable at its offset in its section, which may be any small address. */
static bool may_be_dropped(const dwki_unit_state *s, const static_variable *variable)
{
    const dwk_object *holder = s->symbols->holder;
    if (dwki_is_tombstone(s, variable->address))
        return true;
    if (!variable->is_thread_local && dwki_is_dropped(s->program, variable->address, 8) &&
        !dwk_object_section_at(holder, variable->address))
        return true;
    const dwk_object_section *bss = dwk_object_section_by_name(holder, ".bss", 0);
    return dwk_object_section_by_name(holder, ".note.gnu.gold-version", 0) &&
           !dwki_symbol_holding(variable->symbols, DWK_SYMBOL_DATA, variable->address) && bss &&
           variable->address < bss->address + bss->size;
}

static const dwk_symbol *symbol_nearby(const static_variable *variable)
{
    dwki_symbol_list near = dwki_symbols_around(variable->symbols, variable->address);
    for (size_t i = 0; i < near.count; i++) {
        const dwk_symbol *symbol = near.items[i].symbol;
        if (symbol->kind != DWK_SYMBOL_FUNCTION &&
            variable->address + NEAR - symbol->address < symbol->size + 2 * (uint64_t)NEAR &&
            dwki_symbol_is_of(symbol, variable->name))
            return symbol;
    }
    return NULL;
}

static bool is_in_a_section(const dwki_unit_state *s, const static_variable *variable)
{
    const dwk_object *holder = s->symbols->holder;
    return variable->is_thread_local || dwk_object_section_at(holder, variable->address);
}

/* The symbol that must be this variable's, wherever it is, or NULL. Many files may have a static
 * variable of one name, so its address has to be wrong in itself too. */
static const dwk_symbol *symbol_elsewhere(dwki_unit_state *s, const static_variable *variable,
                                          bool dropped)
{
    dwk_attr attr;
    bool is_external =
        dwk_die_attr_inherited(variable->entry->die, DWK_AT_external, &attr, NULL) == DWK_OK;
    dwk_symbol_kind kind = variable->is_thread_local ? DWK_SYMBOL_TLS : DWK_SYMBOL_DATA;
    bool is_misplaced =
        !dropped && (dwki_symbol_holding(variable->symbols, kind, variable->address) ||
                     !is_in_a_section(s, variable));
    /* Linkers drop the other copies of what C++ defines in headers. */
    if (dropped && (!is_external || !(s->language.traits & DWKI_LANGUAGE_DISJOINT_MEMBERS)))
        return NULL;
    uint64_t size = type_size(s, variable, &attr);
    size_t probe = 0;
    for (const dwk_symbol *symbol;
         (symbol = dwki_symbol_named(s->symbols, variable->name, &probe));) {
        bool is_strong =
            (symbol->flags & (DWK_SYMBOL_IS_GLOBAL | DWK_SYMBOL_IS_WEAK)) == DWK_SYMBOL_IS_GLOBAL;
        if (symbol->kind == kind &&
            ((is_external && is_strong) || (is_misplaced && (is_external || symbol->size == size))))
            return symbol;
    }
    return NULL;
}

/* Firmware describes a device's registers as variables: volatile ones, or in a unit of their own.
 */
static bool may_be_register(const dwki_unit_state *s, const static_variable *variable)
{
    dwk_die type;
    return s->scopes.items[0].end_range == s->scopes.items[0].first_range ||
           (dwk_die_reference(variable->entry->die, DWK_AT_type, &type, NULL) == DWK_OK &&
            type.tag == DWK_TAG_volatile_type);
}

static void check_address(dwki_unit_state *s, const static_variable *variable)
{
    const dwk_die *die = variable->entry->die;
    const dwki_die_scope *scope = dwki_scope_of(s, variable->entry);
    bool dropped = may_be_dropped(s, variable);
    /* An automatic variable may be a copy of any static one, and be placed there. */
    bool may_be_alias = scope->function > 0;
    const dwk_symbol *own = may_be_alias ? NULL : symbol_elsewhere(s, variable, dropped);
    if (!own && !dropped &&
        !(may_be_alias && dwki_symbols_at(variable->symbols, variable->address).count > 0))
        own = symbol_nearby(variable);
    /* A linker script may redefine a reserved name, as MinGW's does. */
    if (own && own->size == 0 && strncmp(variable->name, "__", 2) == 0)
        return;
    if (own)
        DWKI_UNIT_REPORT(s, VARIABLE_ADDRESS, die->offset,
                         "%s is at " DWKI_ADDRESS ", but its symbol %s is at " DWKI_ADDRESS
                         ", so a debugger would show other bytes as its value",
                         variable->name, variable->address, own->name, own->address);
    else if (!dropped && !is_in_a_section(s, variable) && !may_be_register(s, variable) &&
             dwk_object_section_by_name(s->symbols->holder, ".text", 0) &&
             dwki_symbols_at(variable->symbols, variable->address).count == 0)
        DWKI_UNIT_REPORT(s, VARIABLE_OUTSIDE_PROGRAM, die->offset,
                         "%s is at " DWKI_ADDRESS
                         ", in no section, where a debugger could not read it",
                         variable->name, variable->address);
}

void dwki_check_variable_symbol(dwki_unit_state *s, const dwki_entry *entry)
{
    static_variable variable = {.entry = entry};
    dwk_bytes expression;
    if (dwk_attr_block(dwki_keyed(entry, DWKI_KEY_LOCATION), &expression, NULL) != DWK_OK ||
        !read_place(s, expression, &variable) || !dwki_unit_symbols(s) ||
        dwki_scope_of(s, entry)[-1].tag == DWK_TAG_common_block)
        return;
    variable.name = dwki_symbol_name_of(entry->die);
    if (!variable.name)
        return;
    variable.symbols = variable.is_thread_local ? s->symbols->thread_locals : s->symbols->placed;
    const dwk_symbol *own =
        dwki_symbol_matching(dwki_symbols_at(variable.symbols, variable.address), variable.name);
    if (!own)
        check_address(s, &variable);
    else if (dwki_symbol_is_of(own, variable.name))
        check_size(s, &variable, own);
}
