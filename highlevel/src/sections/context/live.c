#include "sections/context/layout.h"
#include "sections/context/sharing.h"

#include <dwarf/highlevel/frames.h>

#include <string.h>

enum {
    DIES_AT_ONCE = 16, /* few, since this may run on the stack of a crash handler */
    LONGEST_NAME = 1024,
};

typedef DWKI_ARRAY(dwk_range) range_array;

/* The last of some sorted ranges to begin at or before `address`, if it holds that address. */
static const dwk_range *range_at(const dwk_range *ranges, size_t count, uint64_t address)
{
    size_t before =
        dwki_count_up_to(ranges, count, sizeof *ranges, offsetof(dwk_range, begin), address);
    return before > 0 && address < ranges[before - 1].end ? &ranges[before - 1] : NULL;
}

bool dwk_context_is_live(const dwk_context *context, uint64_t address)
{
    if (context->code_count > 0)
        return range_at(context->code, context->code_count, address);
    return address > 1 && address < dwki_address_mask(context->target.address_size) - 1;
}

bool dwki_is_dropped(const dwk_context *program, uint64_t address, unsigned address_size)
{
    if (address >= dwki_address_mask(address_size) - 1)
        return true;
    if (program->code_count == 0)
        return !program->layout.is_unlinked && !dwk_context_is_live(program, address);
    return address < program->code[0].begin || (address <= 1 && !program->layout.is_unlinked);
}

bool dwki_is_overlaid(const dwk_context *program, uint64_t address)
{
    return range_at(program->layout.overlaid, program->layout.overlaid_count, address);
}

dwk_range dwki_without_mode_bits(const dwk_context *context, dwk_range range)
{
    return (dwk_range){range.begin & ~context->mode_bits, range.end & ~context->mode_bits};
}

dwki_code_layout *dwki_context_layout(const dwk_context *context)
{
    return &dwki_mutable_context(context)->layout;
}

bool dwki_context_is_moved(const dwk_context *context)
{
    const dwk_section *info;
    return dwk_context_section(context, DWK_SECTION_INFO, 0, &info, NULL) == DWK_OK &&
           ((const dwki_section *)info)->bias != 0;
}

bool dwki_is_contested(const dwk_context *program, uint64_t address)
{
    dwk_range overlay = program->layout.chosen_overlay;
    return (address <= 1 && !program->layout.is_unlinked) ||
           (address >= overlay.begin && address < overlay.end);
}

static bool ends_in_code(const dwk_context *program, dwk_range range)
{
    const dwk_range *code = range_at(program->code, program->code_count, range.begin);
    return !code || range.end <= code->end;
}

static int compare_ranges(const void *left, const void *right)
{
    const dwk_range *a = left, *b = right;
    return a->begin != b->begin ? dwki_compare_u64(a->begin, b->begin)
                                : dwki_compare_u64(a->end, b->end);
}

static dwk_status list_frames(const dwk_context *program, dwk_section_id id, range_array *ranges,
                              dwk_error *error)
{
    dwk_frames_iter iter = dwk_frames_begin(program, id);
    dwk_frame_record record;
    dwk_status status;
    while ((status = dwk_frames_next(&iter, &record, error)) != DWK_END) {
        if (status == DWK_E_NO_MEMORY)
            return status;
        if (status == DWK_OK && record.entry.kind == DWK_FRAME_FDE && !record.fde.null_address &&
            !dwki_is_contested(program, record.fde.range.begin) &&
            dwk_context_is_live(program, record.fde.range.begin))
            DWKI_TRY(DWKI_PUSH(dwki_context_memory(program), ranges, error, record.fde.range));
    }
    return DWK_OK;
}

/* The ranges of the FDEs that are not in doubt. */
static dwk_status build_frames(const void *program, dwki_arena *arena, void **result,
                               dwk_error *error)
{
    range_array found = {0}, *kept = *result = dwki_arena_allocate(arena, 1, sizeof *kept, error);
    dwk_status status =
        kept ? list_frames(program, DWK_SECTION_EH_FRAME, &found, error) : DWK_E_NO_MEMORY;
    if (status == DWK_OK)
        status = list_frames(program, DWK_SECTION_FRAME, &found, error);
    if (status == DWK_OK)
        status = dwki_sort(arena->memory, found.items, found.count, sizeof(dwk_range),
                           compare_ranges, error);
    if (status == DWK_OK) {
        kept->items = dwki_arena_keep(arena, found.items, found.count, sizeof(dwk_range), error);
        kept->count = found.count;
        status = kept->items ? DWK_OK : DWK_E_NO_MEMORY;
    }
    dwki_release(arena->memory, found.items);
    return status;
}

/* The extent of what holds `address`: a symbol with a size, or else an FDE. Empty if unknown. */
static dwk_range known_extent(const dwk_context *program, uint64_t address)
{
    static const dwki_cache cache = {build_frames};
    dwk_symbol_match symbol;
    if (dwk_context_symbol_at(program, address, &symbol, NULL) == DWK_OK && symbol.size > 0)
        return (dwk_range){symbol.address, symbol.address + symbol.size};
    range_array *frames;
    const dwk_range *found = dwki_context_cached(program, &cache, (void **)&frames, NULL) == DWK_OK
                                 ? range_at(frames->items, frames->count, address)
                                 : NULL;
    return found ? *found : (dwk_range){0, 0};
}

/* Compilers add to a name: `.cold`, Fortran's underscore, or all of a mangling. */
static bool may_be_symbol_of(const char *symbol, const char *name)
{
    size_t size = strnlen(name, LONGEST_NAME);
    if (strncmp(symbol, "_Z", 2) == 0 && strncmp(name, "_Z", 2) != 0)
        return strpbrk(name, "<~ ") || strncmp(name, "operator", 8) == 0 ||
               memmem(symbol, strnlen(symbol, LONGEST_NAME), name, size);
    return strncmp(symbol, name, size) == 0 &&
           (symbol[size] == '\0' || symbol[size] == '.' || strcmp(symbol + size, "_") == 0);
}

static bool has_symbol_at(const dwk_context *program, const char *name, uint64_t address)
{
    dwk_symbol_match symbol;
    return name && dwk_context_symbol_by_name(program, name, &symbol, NULL) == DWK_OK &&
           symbol.address == address;
}

/* Whether one function can have a contested range. `name` may be NULL. */
static bool fits_function(const dwk_context *program, const char *name, dwk_range range)
{
    dwk_symbol_match symbol = {0};
    bool is_covered = dwk_context_symbol_at(program, range.begin, &symbol, NULL) == DWK_OK;
    if (symbol.is_data || !ends_in_code(program, range))
        return false;
    bool starts_symbol = is_covered && symbol.address == range.begin;
    bool fits = symbol.size > 0 ? starts_symbol && symbol.size == range.end - range.begin
                                : known_extent(program, range.end - 1).begin <= range.begin;
    if (fits && (!name || !starts_symbol || may_be_symbol_of(symbol.name, name)))
        return true;
    return has_symbol_at(program, name, range.begin);
}

bool dwki_frame_is_live(const dwk_context *program, dwk_range range)
{
    return dwk_context_is_live(program, range.begin) &&
           (!dwki_is_contested(program, range.begin) || fits_function(program, NULL, range));
}

/* How far the unit's ranges at address 0 reach, which may be those of dropped sections. */
static dwk_status build_reach(const void *unit, dwki_arena *arena, void **result, dwk_error *error)
{
    uint64_t *end = *result = dwki_arena_allocate(arena, 1, sizeof *end, error);
    dwk_die root;
    dwk_list_iter iter;
    if (!end)
        return DWK_E_NO_MEMORY;
    if (dwk_unit_root(unit, &root, NULL) != DWK_OK || dwk_die_ranges(&root, &iter, NULL) != DWK_OK)
        return DWK_OK;
    for (dwk_range range; dwk_range_next(&iter, &range, NULL) == DWK_OK;) {
        if (range.begin == 0 && range.end > *end)
            *end = range.end;
    }
    return DWK_OK;
}

static bool may_be_in_dropped_section(const dwk_context *program, const dwk_unit *unit,
                                      dwk_range range)
{
    static const dwki_cache cache = {build_reach};
    uint64_t *reach;
    return !program->layout.is_unlinked &&
           dwki_unit_cached(unit, &cache, (void **)&reach, NULL) == DWK_OK && range.end <= *reach;
}

bool dwki_function_is_live(const dwk_context *program, const dwk_die *function, dwk_range range)
{
    if (!dwk_context_is_live(program, range.begin))
        return false;
    bool contested = dwki_is_contested(program, range.begin);
    if (!contested && !may_be_in_dropped_section(program, function->unit, range))
        return true;
    const char *name;
    if (dwk_die_linkage_name(function, &name, NULL) != DWK_OK &&
        dwk_die_name(function, &name, NULL) != DWK_OK)
        name = NULL;
    /* Away from address 0 a chance fit is unlikely, and folded functions have others' names. */
    return fits_function(program, name, range) ||
           (!contested && fits_function(program, NULL, range));
}

/* A function that starts at a contested address. */
typedef struct claimant {
    dwk_range range;
    bool is_live;
    bool follows_live; /* it, or an earlier one with the same start, is live */
} claimant;

typedef DWKI_ARRAY(claimant) claimant_array;

/* Of equal ranges, a live one comes last. */
static int compare_claimants(const void *left, const void *right)
{
    const claimant *a = left, *b = right;
    int order = compare_ranges(&a->range, &b->range);
    return order != 0 ? order : a->is_live - b->is_live;
}

static dwk_status add_claimant(const dwk_context *program, const dwk_die *function,
                               dwki_sharing *lists, claimant_array *found, dwk_error *error)
{
    dwk_list_iter iter;
    if (dwk_die_ranges(function, &iter, NULL) != DWK_OK ||
        dwki_sharing_enter_list(lists, &iter, NULL) != DWK_OK)
        return DWK_OK;
    for (dwk_range range; dwk_range_next(&iter, &range, NULL) == DWK_OK;) {
        if (!dwki_is_contested(program, range.begin))
            continue;
        claimant next = {range, .is_live = dwki_function_is_live(program, function, range)};
        DWKI_TRY(DWKI_PUSH(dwki_context_memory(program), found, error, next));
    }
    dwki_sharing_leave_list(lists, &iter);
    return DWK_OK;
}

static dwk_status list_claimants(const dwk_unit *unit, claimant_array *found, dwk_error *error)
{
    const dwk_context *program = unit->info.context;
    const dwk_unit *full;
    dwk_die_iter iter = dwk_die_begin(dwk_unit_split(unit, &full, NULL) == DWK_OK ? full : unit, 0);
    dwk_die dies[DIES_AT_ONCE];
    dwki_sharing lists = {0};
    size_t count;
    while (dwk_die_next_batch(&iter, dies, DIES_AT_ONCE, &count, NULL) == DWK_OK) {
        for (size_t i = 0; i < count; i++) {
            if (dies[i].tag == DWK_TAG_subprogram)
                DWKI_TRY(add_claimant(program, &dies[i], &lists, found, error));
        }
    }
    return dwki_sort(dwki_context_memory(program), found->items, found->count, sizeof(claimant),
                     compare_claimants, error);
}

static dwk_status build_claimants(const void *unit, dwki_arena *arena, void **result,
                                  dwk_error *error)
{
    claimant_array found = {0},
                   *kept = *result = dwki_arena_allocate(arena, 1, sizeof *kept, error);
    dwk_status status = kept ? list_claimants(unit, &found, error) : DWK_E_NO_MEMORY;
    for (size_t i = 0; i < found.count; i++) {
        claimant *next = &found.items[i];
        next->follows_live = next->is_live || (i > 0 && next[-1].follows_live &&
                                               next[-1].range.begin == next->range.begin);
    }
    if (status == DWK_OK) {
        kept->items = dwki_arena_keep(arena, found.items, found.count, sizeof(claimant), error);
        kept->count = found.count;
        status = kept->items ? DWK_OK : DWK_E_NO_MEMORY;
    }
    dwki_release(arena->memory, found.items);
    return status;
}

/* A range is as live as the unit's function that has just that range, or else that starts it. */
static bool fits_functions_of(const dwk_unit *unit, dwk_range range)
{
    static const dwki_cache cache = {build_claimants};
    claimant_array *all;
    if (dwki_unit_cached(unit, &cache, (void **)&all, NULL) != DWK_OK)
        return true;
    const size_t begins = offsetof(claimant, range.begin), ends = offsetof(claimant, range.end);
    size_t end = dwki_count_up_to(all->items, all->count, sizeof(claimant), begins, range.begin);
    size_t first = range.begin == 0 ? 0
                                    : dwki_count_up_to(all->items, end, sizeof(claimant), begins,
                                                       range.begin - 1);
    size_t inside =
        dwki_count_up_to(all->items + first, end - first, sizeof(claimant), ends, range.end);
    if (inside == 0)
        return first == end;
    const claimant *longest = &all->items[first + inside - 1];
    return longest->range.end == range.end ? longest->is_live : longest->follows_live;
}

bool dwki_range_is_live(const dwk_context *program, const dwk_unit *unit, dwk_range range)
{
    if (!dwk_context_is_live(program, range.begin))
        return false;
    if (!dwki_is_contested(program, range.begin))
        return true;
    dwk_symbol_match first = {0};
    (void)dwk_context_symbol_at(program, range.begin, &first, NULL);
    /* A table of vectors is data, but the assembly that has it may have code after it. */
    bool holds_data = first.is_data && first.size >= range.end - range.begin;
    return !holds_data && ends_in_code(program, range) &&
           known_extent(program, range.end - 1).end <= range.end &&
           (!unit || fits_functions_of(unit, range));
}
