/* The statistics of a unit's functions and variables. */
#include "dump/dumper.h"
#include "dump/statistics/census.h"

#include <dwarf/highlevel/line.h>

#include <string.h>

enum {
    MAX_LINKS = 16, /* from a DIE to those that it inherits from */
    DIE_COST = 8,   /* of reading one again */
};

/* A DIE whose children are being walked. */
typedef struct open_die {
    size_t function;      /* its number in the census, or 0 outside functions */
    uint64_t place;       /* the key of the way here from the function, through numbered blocks */
    uint64_t scope_size;  /* of the nearest function or block that has code */
    size_t first_range;   /* its own code is what the walk's `ranges` hold from here on */
    size_t first_located; /* likewise in `located` */
    uint32_t blocks;      /* among its children so far */
    uint32_t parameters;
    bool is_inlined; /* it is an inlined copy, or lies in one */
    dwk_die origin;  /* if it is a copy of an abstract function; else `unit` is NULL */
} open_die;

typedef struct die_counter {
    dwki_census *census;
    dwk_statistics *totals;
    open_die outside;          /* stands for the root's parent */
    DWKI_ARRAY(open_die) path; /* from the root down */
    dwki_code_ranges ranges;
    DWKI_ARRAY(uint64_t) located; /* offsets of abstract variables that open copies give a place */
    dwk_error error;
} die_counter;

/* What a DIE says of its source, itself or by inheritance. An absent attribute has no `unit`. */
typedef struct source_facts {
    dwk_attr name;
    dwk_attr linkage_name;
    dwk_attr file;
    dwk_attr line;
    bool has_type;
    dwk_die origin;          /* its DW_AT_abstract_origin, or else itself */
    bool is_origin_absolute; /* the reference holds its offset in the section */
} source_facts;

static bool check(die_counter *counter, dwk_status status)
{
    return dwki_census_check(counter->census, status, &counter->error);
}

/* A split unit that is opened alone has none. */
static bool lacks_addresses(const dwk_die *die, dwk_status status)
{
    return status == DWK_E_MISSING && dwki_lacks_skeleton(die->unit);
}

/* Adds the DIE's attributes that are not known yet. Returns the one that it inherits through. */
static dwk_attr gather_own(die_counter *counter, const dwk_die *die, source_facts *facts)
{
    dwk_attr attrs[16], link = {0};
    size_t count;
    dwk_attr_iter iter = dwk_attr_begin(die);
    dwki_census_charge(counter->census, dwk_die_attr_count(die));
    while (check(counter,
                 dwk_attr_next_batch(&iter, attrs, DWKI_COUNT(attrs), &count, &counter->error))) {
        for (size_t i = 0; i < count; i++) {
            dwk_attr *fact = NULL;
            switch (attrs[i].name) {
            case DWK_AT_name: fact = &facts->name; break;
            case DWK_AT_linkage_name:
            case DWK_AT_MIPS_linkage_name: fact = &facts->linkage_name; break;
            case DWK_AT_decl_file: fact = &facts->file; break;
            case DWK_AT_decl_line: fact = &facts->line; break;
            case DWK_AT_type: facts->has_type = true; break;
            case DWK_AT_abstract_origin: link = attrs[i]; break;
            case DWK_AT_specification: fact = &link; break;
            }
            if (fact && !fact->unit)
                *fact = attrs[i];
        }
    }
    return link;
}

static source_facts gather(die_counter *counter, const dwk_die *die)
{
    source_facts facts = {.origin = *die};
    dwk_die from = *die;
    for (unsigned links = 0; links < MAX_LINKS; links++) {
        dwk_attr link = gather_own(counter, &from, &facts);
        if (!link.unit || !check(counter, dwk_attr_reference(&link, &from, &counter->error)))
            break;
        if (links == 0 && link.name == DWK_AT_abstract_origin) {
            facts.origin = from;
            facts.is_origin_absolute = link.raw == from.offset;
        }
    }
    return facts;
}

static uint64_t mix_name(die_counter *counter, uint64_t key, const source_facts *facts)
{
    const dwk_attr *attr = facts->linkage_name.unit ? &facts->linkage_name : &facts->name;
    const char *name;
    if (!attr->unit || !check(counter, dwk_attr_string(attr, &name, &counter->error)))
        name = NULL;
    return dwki_key_mix_text(&counter->census->work, key, name);
}

/* Functions and global variables of one name differ by their line, and their file's last name. As
 * in LLVM, the file's index counts in the DIE's own unit, and a split unit has no files. */
static uint64_t mix_position(die_counter *counter, uint64_t key, const dwk_unit *unit,
                             const source_facts *facts)
{
    const char *path = NULL;
    dwk_line_entry file;
    if (facts->file.unit && !dwk_unit_get_info(unit)->is_split &&
        dwk_unit_file(unit, facts->file.raw, &file, NULL) == DWK_OK)
        path = file.path.text;
    const char *slash = path ? strrchr(path, '/') : NULL;
    dwki_census_charge(counter->census, slash ? (uint64_t)(slash - path) : 0);
    key = dwki_key_mix_text(&counter->census->work, key, slash ? slash + 1 : path);
    return dwki_hash_mix(key, facts->line.raw);
}

/* Variables. */

static size_t coverage_class(uint64_t covered, uint64_t scope)
{
    if (covered == 0 || covered >= scope)
        return covered == 0 ? 0 : DWK_COVERAGE_CLASSES - 1;
    uint64_t tenths =
        covered <= UINT64_MAX / 10 ? covered * 10 / scope : covered / (scope / 10 + 1);
    return (size_t)tenths + 1;
}

/* The totals that a DIE adds to, up to a NULL. */
typedef struct totals_list {
    dwk_variable_totals *each[3];
} totals_list;

static totals_list totals_for(dwk_statistics *totals, uint32_t tag)
{
    return (totals_list){{&totals->all, tag == DWK_TAG_formal_parameter ? &totals->parameters
                                        : tag == DWK_TAG_variable       ? &totals->variables
                                                                        : NULL}};
}

static void classify(dwk_statistics *totals, uint32_t tag, const dwki_scope_coverage *coverage,
                     uint64_t scope_size)
{
    totals_list list = totals_for(totals, tag);
    uint64_t plain = coverage->covered_bytes - coverage->entry_value_bytes;
    for (dwk_variable_totals **group = list.each; *group; group++) {
        (*group)->by_coverage[coverage_class(coverage->covered_bytes, scope_size)]++;
        (*group)->by_plain_coverage[coverage_class(plain, scope_size)]++;
    }
}

static void add_to_totals(dwk_statistics *totals, uint32_t tag, const source_facts *facts,
                          const dwki_scope_coverage *coverage, uint64_t scope_size)
{
    totals_list list = totals_for(totals, tag);
    bool is_in_source = !dwk_die_has_attr(&facts->origin, DWK_AT_artificial);
    for (dwk_variable_totals **group = list.each; *group; group++) {
        if (scope_size > 0) {
            dwki_tally(&(*group)->scope_bytes, scope_size);
            dwki_tally(&(*group)->covered_bytes, coverage->covered_bytes);
            dwki_tally(&(*group)->entry_value_bytes, coverage->entry_value_bytes);
        }
        if (is_in_source) {
            (*group)->count++;
            (*group)->with_source_position += facts->file.unit && facts->line.unit;
            (*group)->with_type += facts->has_type;
            (*group)->with_location += coverage->has_location;
        }
    }
    totals->located_variables += coverage->has_location;
    if (scope_size > 0)
        dwki_tally(&totals->location_bytes, coverage->listed_bytes);
}

static void identify_variable(die_counter *counter, const open_die *here, const source_facts *facts)
{
    dwki_census *census = counter->census;
    uint64_t key = mix_name(counter, dwki_hash_mix(here->place, here->function), facts);
    if (here->place == 0)
        key = mix_position(counter, key, facts->origin.unit, facts);
    size_t known = census->variable_keys.count;
    bool is_new = dwki_key_number(&census->work, &census->variable_keys, key) > known;
    if (here->function == 0)
        counter->totals->expected_variables++;
    else
        census->functions.items[here->function - 1].variables += is_new;
}

static void count_variable(die_counter *counter, const dwk_die *die, const open_die *parent,
                           const open_die *here)
{
    size_t count = counter->ranges.count - parent->first_range;
    dwki_scope_code scope = {count ? counter->ranges.items + parent->first_range : NULL, count,
                             here->scope_size};
    dwki_scope_coverage coverage;
    dwk_status status = dwki_scope_coverage_measure(die, &scope, &coverage, &counter->error);
    if (!lacks_addresses(die, status))
        check(counter, status);
    dwki_census_charge(counter->census, coverage.steps);
    source_facts facts = gather(counter, die);
    bool is_copy = dwk_die_has_attr(die, DWK_AT_abstract_origin);
    bool is_located =
        dwk_die_has_attr(die, DWK_AT_location) || dwk_die_has_attr(die, DWK_AT_const_value);
    if (is_copy && is_located)
        check(counter, DWKI_PUSH(counter->census->memory, &counter->located, &counter->error,
                                 facts.origin.offset));
    /* A copy with no location is classed with those that are left out, once its function ends. */
    if (scope.size > 0 && (is_located || !is_copy))
        classify(counter->totals, die->tag, &coverage, scope.size);
    add_to_totals(counter->totals, die->tag, &facts, &coverage, scope.size);
    identify_variable(counter, here, &facts);
}

static bool holds_offset(const uint64_t *sorted, size_t count, uint64_t offset)
{
    size_t before = dwki_count_up_to(sorted, count, sizeof offset, 0, offset);
    return before > 0 && sorted[before - 1] == offset;
}

/* Classes the variables of an abstract function to which this copy gave no location. */
static void count_lost_variables(die_counter *counter, const open_die *copy)
{
    size_t count = counter->located.count - copy->first_located;
    uint64_t *located = count ? counter->located.items + copy->first_located : NULL;
    counter->located.count = copy->first_located;
    if (!check(counter, dwki_sort(counter->census->memory, located, count, sizeof *located,
                                  dwki_compare_first_words, &counter->error)))
        return;
    dwk_die die;
    uint32_t deepest = 0; /* below this, DIEs lie in something other than a block */
    dwk_die_iter walk = dwk_die_begin_at(&copy->origin, 0);
    while (check(counter, dwk_die_next(&walk, &die, &counter->error)) &&
           dwki_census_charge(counter->census, DIE_COST)) {
        if (die.depth > deepest)
            continue;
        deepest = die.depth + (die.depth == 0 || die.tag == DWK_TAG_lexical_block);
        if ((die.tag != DWK_TAG_variable && die.tag != DWK_TAG_formal_parameter) ||
            holds_offset(located, count, die.offset))
            continue;
        totals_list list = totals_for(counter->totals, die.tag);
        for (dwk_variable_totals **group = list.each; *group; group++)
            (*group)->by_coverage[0]++;
    }
}

/* Functions and blocks. */

static bool count_function(die_counter *counter, const dwk_die *die, open_die *here, uint64_t size)
{
    dwki_census *census = counter->census;
    dwk_statistics *totals = counter->totals;
    source_facts facts = gather(counter, die);
    uint64_t key = mix_position(counter, mix_name(counter, 0, &facts), die->unit, &facts);
    if (!check(counter, DWKI_RESERVE(census->memory, &census->functions, 1, &counter->error)))
        return false;
    here->function = dwki_key_number(&census->work, &census->function_keys, key);
    if (here->function == 0)
        return false;
    if (here->function > census->functions.count)
        census->functions.items[census->functions.count++] = (dwki_function_tally){0};
    dwki_function_tally *function = &census->functions.items[here->function - 1];
    function->copies++;
    function->has_source_position |= facts.file.unit && facts.line.unit;

    if (die->tag == DWK_TAG_subprogram) {
        totals->out_of_line_copies++;
        dwki_tally(&totals->function_bytes, size);
    } else {
        totals->inlined_copies++;
        totals->inlined_copies_with_origin += dwk_die_has_attr(die, DWK_AT_abstract_origin);
        dwki_tally(&totals->inlined_bytes, here->is_inlined ? 0 : size);
    }
    here->is_inlined = die->tag == DWK_TAG_inlined_subroutine;
    here->place = 1;
    if (facts.is_origin_absolute && dwk_die_has_attr(&facts.origin, DWK_AT_inline) &&
        !dwk_die_has_attr(&facts.origin, DWK_AT_declaration))
        here->origin = facts.origin;
    return true;
}

/* False if what lies below it is not to be counted. */
static bool count_scope(die_counter *counter, const dwk_die *die, open_die *here)
{
    bool is_block = die->tag == DWK_TAG_lexical_block;
    if (dwk_die_has_attr(die, DWK_AT_declaration) ||
        (!is_block && dwk_die_has_attr(die, DWK_AT_inline)))
        return false;
    counter->totals->call_positions +=
        dwk_die_has_attr(die, DWK_AT_call_file) && dwk_die_has_attr(die, DWK_AT_call_line);
    dwki_scope_code code;
    dwk_status status = dwki_scope_code_read(die, counter->census->memory, &counter->ranges, &code,
                                             &counter->error);
    dwki_census_charge(counter->census, DIE_COST * (counter->ranges.count - here->first_range));
    if (status != DWK_OK) {
        counter->ranges.count = here->first_range;
        if (!lacks_addresses(die, status))
            check(counter, status);
        /* With no table of addresses, a scope has no code but still has its variables. */
        if (status != DWK_E_MISSING)
            return false;
    }
    if (code.size > 0)
        here->scope_size = code.size;
    return is_block || count_function(counter, die, here, code.size);
}

/* The walk. */

static bool count_die(die_counter *counter, const dwk_die *die, open_die *parent, open_die *here)
{
    switch (die->tag) {
    case DWK_TAG_lexical_block:
        here->place = dwki_hash_mix(here->place, 2 * (uint64_t)parent->blocks++ + 2);
        return count_scope(counter, die, here);
    case DWK_TAG_subprogram:
    case DWK_TAG_inlined_subroutine: return count_scope(counter, die, here);
    case DWK_TAG_formal_parameter:
        here->place = dwki_hash_mix(here->place, 2 * (uint64_t)parent->parameters++ + 3);
        count_variable(counter, die, parent, here);
        break;
    case DWK_TAG_variable:
        if (!dwk_die_has_attr(die, DWK_AT_declaration))
            count_variable(counter, die, parent, here);
        break;
    case DWK_TAG_member:
        if (dwk_die_has_attr(die, DWK_AT_const_value))
            count_variable(counter, die, parent, here);
        break;
    case DWK_TAG_call_site:
    case DWK_TAG_GNU_call_site: counter->totals->call_sites++; break;
    case DWK_TAG_call_site_parameter:
    case DWK_TAG_GNU_call_site_parameter: counter->totals->call_site_parameters++; break;
    case DWK_TAG_subroutine_type: return false;
    }
    return true;
}

static void close_down_to(die_counter *counter, size_t depth)
{
    while (counter->path.count > depth) {
        const open_die *last = &counter->path.items[--counter->path.count];
        counter->ranges.count = last->first_range;
        if (last->origin.unit)
            count_lost_variables(counter, last);
    }
}

static void visit(die_counter *counter, const dwk_die *die)
{
    if (die->depth > counter->path.count)
        return;
    close_down_to(counter, die->depth);
    open_die *parent = die->depth > 0 ? &counter->path.items[die->depth - 1] : &counter->outside;
    open_die here = {.function = parent->function,
                     .place = parent->place,
                     .scope_size = parent->scope_size,
                     .first_range = counter->ranges.count,
                     .first_located = counter->located.count,
                     .is_inlined = parent->is_inlined};
    if (count_die(counter, die, parent, &here) &&
        check(counter, DWKI_RESERVE(counter->census->memory, &counter->path, 1, &counter->error)))
        counter->path.items[counter->path.count++] = here;
    else
        counter->ranges.count = here.first_range;
}

void dwki_census_count_dies(dwki_census *census, const dwk_unit *unit)
{
    die_counter counter = {.census = census, .totals = census->totals};
    dwk_die dies[64];
    size_t count;
    dwk_die_iter walk = dwk_die_begin(unit, 0);
    while (check(&counter,
                 dwk_die_next_batch(&walk, dies, DWKI_COUNT(dies), &count, &counter.error)) &&
           !census->work.was_reached)
        for (size_t i = 0; i < count; i++)
            visit(&counter, &dies[i]);
    close_down_to(&counter, 0);
    dwki_release(census->memory, counter.path.items);
    dwki_release(census->memory, counter.ranges.items);
    dwki_release(census->memory, counter.located.items);
}
