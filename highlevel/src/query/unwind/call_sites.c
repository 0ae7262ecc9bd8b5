#include "query/unwind/call_sites.h"

#include "query/types/types_internal.h"
#include "sections/context/live.h"

#include <dwarf/highlevel/lists.h>

enum {
    MAX_CHAIN_LENGTH = 16,
    MAX_SITES_FOLLOWED = 1000,
};

/* A function that is split into hot and cold parts lists the part with its entry first. */
static bool read_entry(const dwk_die *function, uint64_t *entry)
{
    dwk_attr attr;
    dwk_list_iter iter;
    dwk_range range;
    if (dwk_die_attr(function, DWK_AT_entry_pc, &attr, NULL) == DWK_OK &&
        dwk_attr_address(&attr, entry, NULL) == DWK_OK)
        return true;
    if (dwk_die_ranges(function, &iter, NULL) != DWK_OK ||
        dwk_range_next(&iter, &range, NULL) != DWK_OK)
        return false;
    *entry = range.begin;
    return dwki_function_is_live(dwki_unit_program(function->unit), function, range);
}

dwki_routine dwki_routine_at(const dwk_unwinder *unwinder, uint64_t address)
{
    dwki_routine routine = {.module = dwk_unwinder_module_at(unwinder, address)};
    if (!routine.module)
        return routine;
    routine.bias = routine.module->bias;
    const dwk_context *context = routine.module->context;
    if (!context)
        return routine;

    uint64_t in_file = address - routine.bias, entry;
    dwk_address_scopes scopes;
    dwk_symbol_match symbol;
    (void)dwk_address_scopes_find(context, in_file, &scopes, NULL);
    if (scopes.function.unit) {
        routine.die = scopes.function;
        routine.bias = address - scopes.address;
        routine.entry = read_entry(&routine.die, &entry) ? entry + routine.bias : 0;
    } else if (dwk_context_symbol_at(context, in_file, &symbol, NULL) == DWK_OK) {
        routine.entry = symbol.address + routine.bias;
    }
    return routine;
}

bool dwki_call_attr(const dwk_die *die, uint32_t name, uint32_t gnu_name, dwk_attr *attr)
{
    return dwk_die_attr(die, name, attr, NULL) == DWK_OK ||
           dwk_die_attr(die, gnu_name, attr, NULL) == DWK_OK;
}

static bool call_flag(const dwk_die *die, uint32_t name, uint32_t gnu_name)
{
    return dwki_die_flag(die, name) || dwki_die_flag(die, gnu_name);
}

static bool next_site(dwk_die_iter *iter, uint64_t bias, dwki_call_site *site)
{
    dwk_die *die = &site->die;
    while (dwk_die_next(iter, die, NULL) == DWK_OK) {
        if (die->tag == DWK_TAG_subprogram && die->depth > 0 &&
            dwk_die_skip_children(iter, NULL) != DWK_OK)
            return false;
        if (die->tag != DWK_TAG_call_site && die->tag != DWK_TAG_GNU_call_site)
            continue;
        dwk_attr attr;
        site->is_tail_call = call_flag(die, DWK_AT_call_tail_call, DWK_AT_GNU_tail_call);
        site->pc_is_after_call = dwki_call_attr(die, DWK_AT_call_return_pc, DWK_AT_low_pc, &attr);
        if ((site->pc_is_after_call || dwk_die_attr(die, DWK_AT_call_pc, &attr, NULL) == DWK_OK) &&
            dwk_attr_address(&attr, &site->pc, NULL) == DWK_OK) {
            site->pc += bias;
            return true;
        }
    }
    return false;
}

bool dwki_call_site_at(const dwki_routine *caller, uint64_t pc, bool pc_is_after_call,
                       dwki_call_site *site)
{
    if (!caller->die.unit)
        return false;
    dwk_die_iter iter = dwk_die_begin_at(&caller->die, 0);
    while (next_site(&iter, caller->bias, site))
        if (site->pc == pc && site->pc_is_after_call == pc_is_after_call)
            return true;
    return false;
}

static bool find_symbol_in(const dwk_module *module, const char *name, uint64_t *address)
{
    dwk_symbol_match symbol;
    if (!module->context ||
        dwk_context_symbol_by_name(module->context, name, &symbol, NULL) != DWK_OK)
        return false;
    *address = symbol.address + module->bias;
    return true;
}

static bool find_symbol(const dwk_unwinder *unwinder, const dwk_module *first, const char *name,
                        uint64_t *address)
{
    size_t count;
    const dwk_module *modules = dwk_unwinder_modules(unwinder, &count);
    bool found = find_symbol_in(first, name, address);
    for (size_t i = 0; i < count && !found; i++)
        found = find_symbol_in(&modules[i], name, address);
    return found;
}

static bool is_instance_of(const dwk_die *function, const dwk_die *declared)
{
    dwk_die left, right;
    return function->unit && dwki_die_origin(function, &left, NULL) == DWK_OK &&
           dwki_die_origin(declared, &right, NULL) == DWK_OK && left.unit == right.unit &&
           left.offset == right.offset;
}

bool dwki_call_site_target(const dwk_unwinder *unwinder, const dwki_routine *caller,
                           const dwki_call_site *site, uint64_t *entry)
{
    dwk_attr attr;
    dwk_die callee;
    if (!dwki_call_attr(&site->die, DWK_AT_call_origin, DWK_AT_abstract_origin, &attr) ||
        dwk_attr_reference(&attr, &callee, NULL) != DWK_OK || callee.tag != DWK_TAG_subprogram)
        return false;
    if (read_entry(&callee, entry)) {
        *entry += caller->bias;
        return true;
    }
    const char *name;
    if ((dwk_die_linkage_name(&callee, &name, NULL) != DWK_OK &&
         dwk_die_name(&callee, &name, NULL) != DWK_OK) ||
        !find_symbol(unwinder, caller->module, name, entry))
        return false;
    if (dwk_die_attr_inherited(&callee, DWK_AT_external, &attr, NULL) == DWK_OK ||
        dwki_die_flag(&callee, DWK_AT_declaration))
        return true;
    /* Static functions of different units may share a name. */
    dwki_routine found = dwki_routine_at(unwinder, *entry);
    return is_instance_of(&found.die, &callee);
}

/* A depth-first search of the tail calls that lead to `goal`. */
typedef struct chain_search {
    const dwk_unwinder *unwinder;
    uint64_t goal;
    unsigned sites_left;
    size_t length;
    dwki_call_site path[MAX_CHAIN_LENGTH];
    bool found;
    size_t first_length;
    dwki_call_site first[MAX_CHAIN_LENGTH]; /* the first chain found */
    size_t shared_start;                    /* how many of its calls every chain starts with */
    size_t shared_end;                      /* and how many every chain ends with */
} chain_search;

static void record_chain(chain_search *search)
{
    if (!search->found) {
        search->found = true;
        search->first_length = search->shared_start = search->shared_end = search->length;
        for (size_t i = 0; i < search->length; i++)
            search->first[i] = search->path[i];
    }
    size_t start = 0, end = 0;
    while (start < search->shared_start && start < search->length &&
           search->path[start].pc == search->first[start].pc)
        start++;
    while (end < search->shared_end && end < search->length &&
           search->path[search->length - 1 - end].pc ==
               search->first[search->first_length - 1 - end].pc)
        end++;
    search->shared_start = start;
    search->shared_end = end;
}

static bool is_on_path(const chain_search *search, const dwki_call_site *site)
{
    for (size_t i = 0; i < search->length; i++)
        if (search->path[i].pc == site->pc)
            return true;
    return false;
}

/* False if some tail call from the function at `entry` could lead anywhere. */
static bool search_from(chain_search *search, uint64_t entry)
{
    dwki_routine routine = dwki_routine_at(search->unwinder, entry);
    if (!routine.die.unit || routine.entry != entry)
        return false;
    if (!call_flag(&routine.die, DWK_AT_call_all_calls, DWK_AT_GNU_all_call_sites) &&
        !call_flag(&routine.die, DWK_AT_call_all_tail_calls, DWK_AT_GNU_all_tail_call_sites))
        return true;

    dwk_die_iter iter = dwk_die_begin_at(&routine.die, 0);
    dwki_call_site site;
    while (next_site(&iter, routine.bias, &site)) {
        if (!site.is_tail_call || is_on_path(search, &site))
            continue;
        uint64_t target;
        if (search->length == MAX_CHAIN_LENGTH || search->sites_left-- == 0 ||
            !dwki_call_site_target(search->unwinder, &routine, &site, &target))
            return false;
        search->path[search->length++] = site;
        if (target == search->goal)
            record_chain(search);
        else if (!search_from(search, target))
            return false;
        search->length--;
    }
    return true;
}

bool dwki_tail_call_between(const dwk_unwinder *unwinder, uint64_t return_address, uint64_t callee,
                            size_t index, dwki_call_site *site)
{
    dwki_routine caller = dwki_routine_at(unwinder, return_address - 1);
    uint64_t called;
    if (callee == 0 || !dwki_call_site_at(&caller, return_address, true, site) ||
        !dwki_call_site_target(unwinder, &caller, site, &called) || called == callee)
        return false;
    chain_search search = {.unwinder = unwinder, .goal = callee, .sites_left = MAX_SITES_FOLLOWED};
    if (!search_from(&search, called))
        return false;
    for (size_t i = search.first_length; i-- > 0;) {
        bool is_certain = i < search.shared_start || i >= search.first_length - search.shared_end;
        if (is_certain && index-- == 0) {
            *site = search.first[i];
            return true;
        }
    }
    return false;
}

bool dwki_may_tail_call_itself(const dwk_unwinder *unwinder, uint64_t entry)
{
    chain_search search = {.unwinder = unwinder, .goal = entry, .sites_left = MAX_SITES_FOLLOWED};
    return !search_from(&search, entry) || search.found;
}
