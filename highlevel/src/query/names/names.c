#include "query/names/names.h"
#include "sections/context/live.h"
#include "sections/context/sharing.h"

#include <dwarf/highlevel/lists.h>

#include <string.h>

/* Matches sort by file, by group, by the unit's key in that group, and by offset. */
enum {
    GROUP_UNITS,
    GROUP_SPLIT_TYPES,
    GROUP_SUPPLEMENT
};

/* Scopes between an inlined call and its function. */
enum {
    MAX_CLIMB = 1024
};

typedef struct match {
    uint64_t order[4];
    dwk_die die;
} match;

typedef struct lookup {
    dwki_name_search search;
    const dwk_context *program;
    dwki_name_part name;
    char *plain; /* room for any part of the name, as a string */
    DWKI_ARRAY(match) matches;
    dwki_sharing lists;
    /* The file at hand: the program, or one of its mapped objects. */
    const dwk_context *file;
    size_t file_number;
    bool ignores_spacing; /* as a second try, since it takes an index of its own */
    bool ignores_tables;
    bool file_reported; /* what it lacks was told while looking for another spelling */
} lookup;

dwk_status dwki_name_skip(dwki_name_search *search, const dwk_error *failure, dwk_error *error)
{
    if (failure->status == DWK_E_NO_MEMORY)
        return dwki_fail_again(error, failure);
    if (search->first_skipped.status == DWK_OK)
        search->first_skipped = *failure;
    if (search->options.skipped)
        search->options.skipped(search->options.user, failure);
    return DWK_OK;
}

static bool is_live(const lookup *l, const dwk_die *function, dwk_range range)
{
    uint64_t address;
    if (l->file == l->program)
        return dwki_function_is_live(l->file, function, range);
    return dwk_context_unmap_address(l->program, l->file, range.begin, &address, NULL) == DWK_OK;
}

/* Code whose addresses cannot be read, as in a lone `.dwo` file or past a limit, is taken to be
 * there. */
static bool is_dropped(lookup *l, dwk_die code)
{
    /* The function decides: gold leaves its inner parts at small addresses. */
    for (int climbed = 0; code.tag != DWK_TAG_subprogram && code.tag != DWK_TAG_entry_point;
         climbed++) {
        if (climbed == MAX_CLIMB || dwk_die_parent(&code, &code, NULL) != DWK_OK)
            return false;
    }
    dwk_list_iter ranges;
    dwk_range range;
    if (dwk_die_ranges(&code, &ranges, NULL) != DWK_OK ||
        dwki_sharing_enter_list(&l->lists, &ranges, NULL) != DWK_OK)
        return false;
    dwk_status status;
    bool has_range = false;
    while ((status = dwk_range_next(&ranges, &range, NULL)) == DWK_OK && !is_live(l, &code, range))
        has_range = true;
    dwki_sharing_leave_list(&l->lists, &ranges);
    if (status != DWK_END)
        return false;
    /* A function with no instructions has no range, and yet a place. */
    dwk_attr low;
    return has_range || dwk_die_attr(&code, DWK_AT_low_pc, &low, NULL) != DWK_OK ||
           dwk_attr_address(&low, &range.begin, NULL) != DWK_OK ||
           !is_live(l, &code, (dwk_range){range.begin, range.begin});
}

static bool is_wanted(lookup *l, const dwk_die *die)
{
    uint32_t kinds = l->search.options.kinds;
    uint32_t kind = dwki_name_kind(die->tag);
    if (kind == 0 || dwk_die_has_attr(die, DWK_AT_declaration))
        return kinds & DWK_NAME_OTHER;
    bool as_live = kinds & kind;
    bool as_dropped = kinds & DWK_NAME_OTHER;
    if ((kind != DWK_NAME_FUNCTION && kind != DWK_NAME_INLINED) || as_live == as_dropped)
        return as_live;
    return is_dropped(l, *die) ? as_dropped : as_live;
}

static match match_of(const lookup *l, const dwk_die *die)
{
    const dwk_unit_info *unit = dwk_unit_get_info(die->unit);
    const dwk_unit *skeleton = dwk_unit_skeleton(die->unit);
    match m = {{l->file_number, GROUP_UNITS, unit->index, die->offset - unit->offset}, *die};
    if (unit->is_split && (unit->type == DWK_UT_type || unit->type == DWK_UT_split_type)) {
        /* Every `.dwo` file that uses a type has a copy of its unit. */
        m.order[1] = GROUP_SPLIT_TYPES;
        m.order[2] = unit->id;
    } else if (skeleton && unit->context != l->file) {
        m.order[2] = dwk_unit_get_info(skeleton)->index;
    } else if (unit->context != l->file) {
        m.order[1] = GROUP_SUPPLEMENT;
    }
    return m;
}

static int compare_places(const match *a, const match *b)
{
    size_t i = 0;
    while (i + 1 < DWKI_COUNT(a->order) && a->order[i] == b->order[i])
        i++;
    return dwki_compare_u64(a->order[i], b->order[i]);
}

/* Of a split type's copies, the one that is kept must not depend on the order of finding. */
static int compare_matches(const void *left, const void *right)
{
    const match *a = left;
    const match *b = right;
    int order = compare_places(a, b);
    const char *a_file = dwk_unit_get_info(a->die.unit)->section->file;
    const char *b_file = dwk_unit_get_info(b->die.unit)->section->file;
    return order != 0 || !a_file || !b_file ? order : strcmp(a_file, b_file);
}

/* Fills `search.found` with what the file at hand lists under a plain name. */
static dwk_status find_plain(lookup *l, dwki_name_part name, dwk_error *error)
{
    dwki_name_search *search = &l->search;
    memcpy(l->plain, name.text, name.size);
    l->plain[name.size] = '\0';
    search->found.count = 0;
    dwk_status status =
        l->ignores_tables ? DWK_OK : dwki_name_tables_find(search, l->file, l->plain, error);
    if (status < 0)
        return status;
    if (status == DWK_NOT_FOUND) {
        l->ignores_tables = true;
        l->file_reported = false;
        search->found.count = 0;
    }
    dwk_name_options options = search->options;
    if (l->file_reported)
        search->options.skipped = NULL;
    l->file_reported = true;
    dwki_index_kind kind = l->ignores_spacing  ? DWKI_INDEX_TEMPLATES
                           : l->ignores_tables ? DWKI_INDEX_WHOLE
                                               : DWKI_INDEX_UNCOVERED;
    status = dwki_name_index_find(search, l->file, kind, l->plain, error);
    search->options = options;
    return status;
}

/* Keeps the DIEs listed under `plain` that have that spelling and those scopes, if given. */
static dwk_status find_spelling(lookup *l, dwki_name_part plain, const dwki_name_part *spelling,
                                const dwki_name_part *scopes, dwk_error *error)
{
    DWKI_TRY(find_plain(l, plain, error));
    for (size_t i = 0; i < l->search.found.count; i++) {
        const dwk_die *die = &l->search.found.items[i];
        if (is_wanted(l, die) && (!spelling || dwki_name_is_spelled(die, *spelling)) &&
            (!scopes || dwki_name_is_within(die, *scopes)))
            DWKI_TRY(DWKI_PUSH(l->search.memory, &l->matches, error, match_of(l, die)));
    }
    return DWK_OK;
}

static dwk_status search_file(lookup *l, dwk_error *error)
{
    l->ignores_tables = l->ignores_spacing || l->search.options.flags & DWK_FIND_IGNORE_TABLES;
    l->file_reported = false;
    /* As it stands first: in some languages a DIE's own name has `::` in it. */
    DWKI_TRY(find_spelling(l, l->name, NULL, NULL, error));

    dwki_name_part scopes;
    dwki_name_part last;
    bool is_qualified = dwki_name_split(l->name, &scopes, &last);
    if (is_qualified)
        DWKI_TRY(find_spelling(l, last, NULL, &scopes, error));

    /* With -gsimple-template-names, `box<int>` is listed as `box`. */
    const char *arguments = memchr(last.text, '<', last.size);
    if (!arguments)
        return DWK_OK;
    dwki_name_part base = {last.text, (size_t)(arguments - last.text)};
    return find_spelling(l, dwki_name_trim(base), &last, is_qualified ? &scopes : NULL, error);
}

static dwk_status search_files(lookup *l, dwk_error *error)
{
    l->file = l->program;
    for (l->file_number = dwki_context_is_moved(l->program) ? 1 : 0;; l->file_number++) {
        dwk_error failure;
        dwk_status status = DWK_OK;
        if (l->file_number > 0)
            status = dwk_context_mapped_object_by_index(l->program, l->file_number - 1, &l->file,
                                                        &failure);
        if (status == DWK_END)
            break;
        if (status == DWK_OK)
            status = search_file(l, &failure);
        if (status < 0)
            DWKI_TRY(dwki_name_skip(&l->search, &failure, error));
    }
    return dwki_sort(l->search.memory, l->matches.items, l->matches.count, sizeof(match),
                     compare_matches, error);
}

static dwk_status find_name(const dwk_context *context, const char *name,
                            const dwk_name_options *options, dwk_die *dies, size_t capacity,
                            size_t *count, dwk_error *error)
{
    *count = 0;
    DWKI_TRY(dwki_options_check(options, error));
    lookup l = {.program = context, .name = dwki_name_trim((dwki_name_part){name, strlen(name)})};
    dwki_options_copy(&l.search.options, sizeof l.search.options, options);
    if (l.search.options.kinds == 0)
        l.search.options.kinds = DWK_NAME_FUNCTION | DWK_NAME_VARIABLE | DWK_NAME_TYPE;
    dwki_memory *memory = l.search.memory = dwki_context_memory(context);
    l.plain = dwki_allocate_raw(memory, l.name.size + 1, 1, error);
    dwk_status status = l.plain ? search_files(&l, error) : DWK_E_NO_MEMORY;
    if (status == DWK_OK && l.matches.count == 0 && strchr(name, '<') &&
        !(l.search.options.flags & DWKI_FIND_AS_SPACED)) {
        l.ignores_spacing = true;
        l.search.options.skipped = NULL;
        status = search_files(&l, error);
    }

    for (size_t i = 0; status == DWK_OK && i < l.matches.count; i++) {
        const match *m = &l.matches.items[i];
        if (i > 0 && compare_places(m - 1, m) == 0)
            continue;
        if (*count < capacity)
            dies[*count] = m->die;
        ++*count;
    }
    dwki_release(memory, l.plain);
    dwki_release(memory, l.matches.items);
    dwki_release(memory, l.search.found.items);
    if (status != DWK_OK || *count > 0)
        return status;
    return l.search.first_skipped.status < 0 ? dwki_fail_again(error, &l.search.first_skipped)
                                             : DWK_NOT_FOUND;
}

dwk_status dwk_name_find(const dwk_context *context, const char *name,
                         const dwk_name_options *options, dwk_die *dies, size_t capacity,
                         size_t *count, dwk_error *error)
{
    dwki_memory_watch watch = dwki_context_watch(context);
    return dwki_watch_end(watch, find_name(context, name, options, dies, capacity, count, error),
                          error);
}
