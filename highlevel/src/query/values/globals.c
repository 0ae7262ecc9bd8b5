/* From a name to the global variables that it means in a program. */
#include "query/names/names.h"
#include "query/values/datum.h"

enum {
    MAX_CANDIDATES = 4096,
};

typedef struct candidate {
    dwk_die die;
    uint64_t address;
    unsigned rank; /* only those of the highest are given */
} candidate;

/* A variable that exists hides one that does not, and one at global scope those in others. */
static candidate rank_candidate(const dwk_die *die)
{
    candidate ranked = {.die = *die, .address = UINT64_MAX};
    bool has_address = dwk_variable_address(die, &ranked.address, NULL) == DWK_OK;
    bool is_global = dwki_name_is_within(die, (dwki_name_part){"", 0});
    /* A thread-local variable has no address here, but unlike a dropped one it has a symbol. */
    dwk_symbol_match symbol;
    const char *name = dwki_die_name_or_empty(die);
    (void)dwk_die_linkage_name(die, &name, NULL);
    const dwk_context *file = dwki_context_program(dwk_unit_get_info(die->unit)->context);
    bool exists = has_address || !dwk_die_has_attr(die, DWK_AT_location) ||
                  dwk_context_symbol_by_name(file, name, &symbol, NULL) == DWK_OK;
    ranked.address = has_address ? ranked.address : UINT64_MAX;
    ranked.rank = 2U * exists + is_global;
    return ranked;
}

/* Units that share a definition each describe it. */
static bool is_repeat(const candidate *earlier, const candidate *later)
{
    dwk_attr first, second;
    if (later->address != UINT64_MAX)
        return earlier->address == later->address;
    if (dwk_die_attr(&earlier->die, DWK_AT_const_value, &first, NULL) == DWK_OK &&
        dwk_die_attr(&later->die, DWK_AT_const_value, &second, NULL) == DWK_OK)
        return dwk_attr_kind_of(&first) == DWK_ATTR_CONSTANT && first.raw == second.raw;
    return false;
}

typedef struct global_search {
    const char *name;
    dwk_die *variables;
    size_t capacity;
    size_t count;
    dwk_error first_failure;
} global_search;

static void keep_best(global_search *search, candidate *candidates, size_t count)
{
    unsigned best = 0;
    for (size_t i = 0; i < count; i++)
        best = candidates[i].rank > best ? candidates[i].rank : best;
    for (size_t i = 0; i < count; i++) {
        bool is_wanted = candidates[i].rank == best;
        for (size_t j = 0; is_wanted && j < search->count; j++)
            is_wanted = !is_repeat(&candidates[j], &candidates[i]);
        if (!is_wanted)
            continue;
        if (search->count < search->capacity)
            search->variables[search->count] = candidates[i].die;
        candidates[search->count++] = candidates[i];
    }
}

/* Searches for one spelling, among the variables whose language has `traits`. */
static dwk_status search_spelling(global_search *search, const dwk_context *file, const char *name,
                                  uint32_t traits, dwk_error *error)
{
    dwki_memory *memory = dwki_context_memory(file);
    dwk_name_options options = {sizeof options, .kinds = DWK_NAME_VARIABLE};
    size_t count, kept = 0;
    DWKI_TRY(dwk_name_find(file, name, &options, NULL, 0, &count, error));
    size_t room = count < MAX_CANDIDATES ? count : MAX_CANDIDATES;
    dwk_die *dies = dwki_allocate(memory, room, sizeof *dies, error);
    candidate *candidates = dwki_allocate(memory, room, sizeof *candidates, error);
    dwk_status status = dies && candidates
                            ? dwk_name_find(file, name, &options, dies, room, &count, error)
                            : DWK_E_NO_MEMORY;
    for (size_t i = 0; status == DWK_OK && i < room && i < count; i++)
        if ((dwki_unit_language(dies[i].unit).traits & traits) == traits)
            candidates[kept++] = rank_candidate(&dies[i]);
    keep_best(search, candidates, kept);
    dwki_release(memory, dies);
    dwki_release(memory, candidates);
    return status == DWK_OK && kept == 0 ? DWK_NOT_FOUND : status;
}

/* Writes a name in lower case, and with `__` for each dot. Gives the traits that allow the change.
 */
static uint32_t fold_name(const char *name, char *folded)
{
    uint32_t traits = 0;
    for (; *name; name++) {
        if (*name == '.') {
            traits |= DWKI_LANGUAGE_FLAT_NAMES;
            *folded++ = '_';
            *folded++ = '_';
        } else if (*name >= 'A' && *name <= 'Z') {
            traits |= DWKI_LANGUAGE_IGNORES_CASE;
            *folded++ = (char)(*name - 'A' + 'a');
        } else {
            *folded++ = *name;
        }
    }
    *folded = '\0';
    return traits;
}

static dwk_status search_module(global_search *search, const dwk_context *file, dwk_error *error)
{
    dwk_status status = search_spelling(search, file, search->name, 0, error);
    if (status == DWK_OK || status == DWK_E_NO_MEMORY)
        return status;
    dwki_memory *memory = dwki_context_memory(file);
    char *folded = dwki_allocate(memory, strlen(search->name) + 1, 2, error);
    if (!folded)
        return DWK_E_NO_MEMORY;
    uint32_t traits = fold_name(search->name, folded);
    if (traits != 0)
        status = search_spelling(search, file, folded, traits, error);
    dwki_release(memory, folded);
    return status;
}

/* Modules whose place is not known come last, as they were given. */
static uint64_t turn_of(const dwk_program *program, size_t index)
{
    return (uint64_t)(uint32_t)(program->modules[index].load_order - 1) << 32 | (uint32_t)index;
}

dwk_status dwk_program_variables_by_name(const dwk_program *program, const char *name,
                                         dwk_die *variables, size_t capacity, size_t *count,
                                         dwk_error *error)
{
    global_search search = {.name = name, .variables = variables, .capacity = capacity};
    *count = 0;
    for (uint64_t done = 0, next = 0; done < program->module_count; done++) {
        uint64_t turn = UINT64_MAX;
        for (size_t i = 0; i < program->module_count; i++)
            if (turn_of(program, i) >= next && turn_of(program, i) < turn)
                turn = turn_of(program, i);
        next = turn + 1;
        const dwk_context *file = program->modules[(uint32_t)turn].context;
        if (!file)
            continue;
        dwk_error failure;
        dwki_memory_watch watch = dwki_context_watch(file);
        dwk_status status = dwki_watch_end(watch, search_module(&search, file, &failure), &failure);
        if (status == DWK_E_NO_MEMORY)
            return dwki_fail_again(error, &failure);
        if (status == DWK_OK) {
            *count = search.count;
            return DWK_OK;
        }
        if (status < 0 && search.first_failure.status == DWK_OK)
            search.first_failure = failure;
    }
    return search.first_failure.status < 0 ? dwki_fail_again(error, &search.first_failure)
                                           : DWK_NOT_FOUND;
}
