/* Checks functions against their symbols. A function with no symbol of its own is no fault: it may
 * be a weak one that was overridden, or its symbol may have been stripped or renamed. */
#include "verify/symbols/symbol_table.h"
#include "verify/symbols/symbols.h"

#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/lists.h>

enum {
    MOST_PARTS = 16,   /* of a function, that are read again */
    LARGEST_STUB = 16, /* functions this small often have one size by chance */
    MOST_ORPHANS = 64, /* of a unit, that are tried against its dropped functions */
};

/* The targets whose ABI keeps the mode bit out of DWARF. MIPS leaves it in. */
static const bool forbids_mode_bit[] = {[DWK_ARCH_ARM] = true};

static const char *shown(const char *name)
{
    return name ? name : "the function";
}

static uint64_t size_of(dwk_range range)
{
    return range.end - range.begin;
}

/* Whether some function's DIE starts at the symbol, and has a symbol of its own there. */
static bool is_described(const dwki_symbol_table *table, const dwk_symbol *symbol)
{
    dwk_address_scopes scopes;
    dwk_status status = dwk_address_scopes_find(table->program, symbol->address, &scopes, NULL);
    if (status != DWK_OK || !scopes.function.unit)
        return status < 0;
    dwk_list_iter iter;
    dwk_range range;
    bool starts_there = false;
    (void)dwk_die_ranges(&scopes.function, &iter, NULL);
    for (int i = 0;
         !starts_there && i < MOST_PARTS && dwk_range_next(&iter, &range, NULL) == DWK_OK; i++)
        starts_there = range.begin == symbol->address;
    return starts_there && dwki_symbol_matching(dwki_symbols_at(table->placed, symbol->address),
                                                dwki_symbol_name_of(&scopes.function));
}

/* A function's symbol with that name, which no DIE describes, or NULL. A `size` of 0 is any. */
static const dwk_symbol *undescribed_symbol(const dwki_symbol_table *table, const char *name,
                                            uint64_t size)
{
    size_t probe = 0;
    for (const dwk_symbol *symbol; (symbol = dwki_symbol_named(table, name, &probe)) != NULL;) {
        if (symbol->kind == DWK_SYMBOL_FUNCTION &&
            (size == 0 || symbol->size == 0 || symbol->size == size) &&
            dwk_context_is_live(table->program, symbol->address) && !is_described(table, symbol))
            return symbol;
    }
    return NULL;
}

static void report_address(dwki_unit_state *s, const dwk_die *die, const char *name,
                           dwk_range range, const dwk_symbol *symbol)
{
    DWKI_UNIT_REPORT(s, FUNCTION_ADDRESS, die->offset,
                     "%s starts at " DWKI_ADDRESS ", but its symbol %s is at " DWKI_ADDRESS
                     ", so a debugger would stop in other code",
                     shown(name), range.begin, symbol->name, symbol->address);
}

/* Whether the range goes on from `first` into other parts of the function, with their own symbols.
 */
static bool joins_parts(const dwki_symbol_table *table, const char *name, dwk_range range,
                        const dwk_symbol *first)
{
    const dwk_symbol *last = dwki_symbol_holding(table->placed, DWK_SYMBOL_FUNCTION, range.end - 1);
    return (last && last->address + last->size == range.end) ||
           dwki_symbol_matching(dwki_symbols_at(table->placed, first->address + first->size), name);
}

/* GCC pads a MIPS16 or microMIPS function to a whole word, after the end of its symbol. */
static bool ends_in_padding(const dwki_unit_state *s, dwk_range range, const dwk_symbol *symbol)
{
    return dwk_arch_abi(s->arch)->mode_bits != 0 && size_of(range) == symbol->size + 2 &&
           range.end % 4 == 0 && dwki_symbols_at(s->symbols->placed, range.end - 2).count == 0;
}

/* `here` are the symbols at the start of the range. */
static void check_size(dwki_unit_state *s, const dwki_entry *entry, const char *name,
                       dwk_range range, dwki_symbol_list here)
{
    const dwk_symbol *sized = NULL;
    for (size_t i = 0; i < here.count; i++) {
        const dwk_symbol *symbol = here.items[i].symbol;
        if (symbol->size == size_of(range))
            return;
        if (symbol->size > 0 && symbol->kind == DWK_SYMBOL_FUNCTION)
            sized = symbol;
    }
    const dwk_symbol *own = dwki_symbol_matching(here, name);
    sized = own ? own : sized;
    if (!sized || sized->size == 0 || ends_in_padding(s, range, sized))
        return;
    if (dwki_keyed(entry, DWKI_KEY_RANGES) && size_of(range) > sized->size &&
        joins_parts(s->symbols, name, range, sized))
        return;
    DWKI_UNIT_REPORT(s, FUNCTION_SIZE, entry->die->offset,
                     "%s has " DWKI_DEC " bytes at " DWKI_ADDRESS
                     ", but its symbol %s has " DWKI_DEC ", so a debugger would %s",
                     shown(name), size_of(range), range.begin, sized->name, sized->size,
                     size_of(range) < sized->size ? "not know its last instructions"
                                                  : "take the code after it for its own");
}

static bool overlaps(const dwk_symbol *symbol, dwk_range range)
{
    return symbol->kind == DWK_SYMBOL_FUNCTION && symbol->size > 0 && symbol->address < range.end &&
           range.begin < symbol->address + symbol->size;
}

/* For a range at which no symbol of the function starts. `is_entry` if no other range has one. */
static void check_stray_range(dwki_unit_state *s, const dwki_entry *entry, const char *name,
                              dwk_range range, bool is_entry)
{
    const dwki_symbol_table *table = s->symbols;
    const dwk_die *die = entry->die;
    if (dwki_is_overlaid(s->program, range.begin) || !dwki_function_is_live(s->program, die, range))
        return;
    dwki_symbol_list here = dwki_symbols_at(table->placed, range.begin);
    dwki_symbol_list near = dwki_symbols_around(table->placed, range.begin);
    const dwk_symbol *crossed = NULL;
    bool fills_symbol = false;
    for (size_t i = 0; i < near.count; i++) {
        const dwk_symbol *symbol = near.items[i].symbol;
        if (!overlaps(symbol, range))
            continue;
        /* A later range may be a part from the middle of the function. */
        if (dwki_symbol_is_of(symbol, name) && (is_entry || range.begin < symbol->address ||
                                                range.end > symbol->address + symbol->size)) {
            report_address(s, die, name, range, symbol);
            return;
        }
        fills_symbol |= symbol->address == range.begin && symbol->size == size_of(range);
        crossed = crossed ? crossed : symbol;
    }
    if (!is_entry)
        return;
    /* Where the range could be another function's too, only an equal size tells that it is not. */
    bool is_misfit = crossed && !fills_symbol;
    const dwk_symbol *own = is_misfit || fills_symbol || size_of(range) > LARGEST_STUB
                                ? undescribed_symbol(table, name, is_misfit ? 0 : size_of(range))
                                : NULL;
    if (own)
        report_address(s, die, name, range, own);
    else if (is_misfit && here.count == 0)
        DWKI_UNIT_REPORT(s, FUNCTION_ADDRESS, die->offset,
                         "%s is at " DWKI_RANGE ", across the symbol %s at " DWKI_ADDRESS
                         ", so a debugger would stop in other code",
                         shown(name), range.begin, range.end, crossed->name, crossed->address);
    else if (is_misfit)
        check_size(s, entry, name, range, here);
}

static void note_absent(dwki_unit_state *s, const dwki_entry *entry)
{
    dwk_list_iter iter;
    dwk_range range = {UINT64_MAX, UINT64_MAX};
    if (!dwki_keyed(entry, DWKI_KEY_RANGES) && dwk_die_ranges(entry->die, &iter, NULL) == DWK_OK)
        (void)dwk_range_next(&iter, &range, NULL);
    dwki_ranges_add(s->v, &s->absent_functions, range, entry->die->offset);
}

static void check_mode_bit(dwki_unit_state *s, const dwki_entry *entry)
{
    const dwk_attr *low = dwki_keyed(entry, DWKI_KEY_LOW_PC);
    uint64_t address;
    if (low && s->arch < DWKI_COUNT(forbids_mode_bit) && forbids_mode_bit[s->arch] &&
        dwk_attr_address(low, &address, NULL) == DWK_OK && address % 2 != 0)
        DWKI_UNIT_REPORT(s, FUNCTION_THUMB_BIT, low->offset, "%s starts at the odd " DWKI_ADDRESS,
                         shown(dwki_symbol_name_of(entry->die)), address);
}

void dwki_check_function_symbol(dwki_unit_state *s, const dwki_entry *entry)
{
    const dwki_die_scope *scope = dwki_scope_of(s, entry);
    const dwki_owned_range *ranges = s->ranges.items + scope->first_range;
    size_t count = scope->end_range - scope->first_range;
    if (count > 0)
        check_mode_bit(s, entry);
    if (!dwki_unit_symbols(s) || s->symbols->placed.count == 0)
        return;
    if (scope->dropped || (count == 1 && !dwk_context_is_live(s->program, ranges[0].range.begin))) {
        note_absent(s, entry);
        return;
    }
    const char *name = dwki_symbol_name_of(entry->die);
    size_t matched = 0;
    for (size_t i = 0; i < count; i++) {
        dwki_symbol_list here = dwki_symbols_at(s->symbols->placed, ranges[i].range.begin);
        if (dwki_symbol_matching(here, name)) {
            matched++;
            check_size(s, entry, name, ranges[i].range, here);
        }
    }
    uint64_t findings = s->v->finding_count;
    for (size_t i = 0; matched < count && i < count && s->v->finding_count == findings; i++) {
        if (!dwki_symbol_matching(dwki_symbols_at(s->symbols->placed, ranges[i].range.begin), name))
            check_stray_range(s, entry, name, ranges[i].range, matched == 0);
    }
}

/* The symbols in the unit's own ranges that none of its live functions holds. */
static size_t list_orphans(const dwki_unit_state *s, const dwk_symbol **orphans)
{
    const dwki_die_scope *root = &s->scopes.items[0];
    size_t count = 0, budget = (size_t)s->info->length; /* since units may share their ranges */
    for (size_t i = root->first_range; i < root->end_range; i++) {
        dwk_range range = s->ranges.items[i].range;
        dwki_symbol_list rest = dwki_symbols_from(s->symbols->placed, range.begin);
        for (size_t j = 0; j < rest.count && rest.items[j].address < range.end &&
                           count < MOST_ORPHANS && budget > 0;
             j++, budget--) {
            const dwk_symbol *symbol = rest.items[j].symbol;
            dwk_range first_byte = {symbol->address, symbol->address + 1};
            if (symbol->kind == DWK_SYMBOL_FUNCTION && symbol->size > 0 && range.begin > 1 &&
                !dwki_ranges_holding(s->functions.items, s->functions.count, first_byte))
                orphans[count++] = symbol;
        }
    }
    return count;
}

/* A live symbol with a dropped function's name is most often that of another copy. It is this
 * function's if it lies in this unit, or if the function's address is none that linkers give. */
void dwki_check_absent_functions(dwki_unit_state *s)
{
    if (s->absent_functions.count == 0)
        return;
    const dwk_symbol *orphans[MOST_ORPHANS];
    size_t orphan_count = list_orphans(s, orphans);
    /* gold leaves the other functions of a dropped section at their offsets from its first. */
    bool has_dropped_section = false;
    for (size_t i = 0; i < s->absent_functions.count; i++)
        has_dropped_section |= dwki_is_tombstone(s, s->absent_functions.items[i].range.begin);

    for (size_t i = 0; i < s->absent_functions.count && !s->v->stopped; i++) {
        const dwki_owned_range *absent = &s->absent_functions.items[i];
        dwk_die die;
        if ((has_dropped_section && orphan_count == 0) ||
            dwk_unit_die_at(s->unit, absent->owner, &die, NULL) != DWK_OK)
            continue;
        const char *name = dwki_symbol_name_of(&die);
        const dwk_symbol *own =
            has_dropped_section ? NULL : undescribed_symbol(s->symbols, name, 0);
        for (size_t j = 0; !own && j < orphan_count; j++) {
            if (orphans[j]->size == size_of(absent->range) && dwki_symbol_is_of(orphans[j], name) &&
                !is_described(s->symbols, orphans[j]))
                own = orphans[j];
        }
        s->v->die_offset = die.offset;
        if (own)
            DWKI_UNIT_REPORT(s, FUNCTION_LEFT_BEHIND, die.offset,
                             "%s starts at " DWKI_ADDRESS
                             ", in no code, but its symbol is at " DWKI_ADDRESS
                             ", where a debugger would know nothing of it",
                             name, absent->range.begin, own->address);
    }
}
