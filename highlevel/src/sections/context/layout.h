/* The insides of contexts and units, for the files that implement them. */
#ifndef DWKI_SECTIONS_LAYOUT_H
#define DWKI_SECTIONS_LAYOUT_H

#include "sections/context/hash_set.h"
#include "sections/context/live.h"
#include "sections/context/source.h"

#include <dwki/host.h>

#define DWKI_SECTION_ID_COUNT (DWK_SECTION_ARM_EXTAB + 1)

typedef _Atomic(struct dwki_cache_node *) dwki_cache_list;

/* The compiled abbreviations that a context's units share. */
typedef struct dwki_abbrev_store {
    dwki_lock lock;
    dwki_arena arena;
    dwki_hash_set abbrevs;
    dwki_hash_set tables;                        /* those that are kept */
    DWKI_ARRAY(struct dwki_coded_abbrev) parsed; /* room for the table that is being built */
    struct dwki_abbrev_loan *loans;
    size_t last_ticket;
    size_t kept_size, lent_size;     /* of the tables in memory */
    uint64_t kept_input, lent_input; /* bytes that were parsed for them, and for past loans */
    uint64_t section_size;           /* of the largest section that a table came from */
    atomic_size_t root_search_bytes; /* searched for root DIEs so far */
} dwki_abbrev_store;

void dwki_abbrev_store_release(dwki_abbrev_store *store);

struct dwk_context {
    dwki_memory memory;
    const dwki_source *source;
    void *state;
    const dwk_context *program; /* of a companion, the context that opened it */
    dwk_target target;
    const char *name;
    const dwk_range *code;
    size_t code_count;
    dwki_code_layout layout;
    uint64_t mode_bits;

    _Atomic(const dwki_section *) first_sections[DWKI_SECTION_ID_COUNT];
    dwki_lock lock; /* guards the next two */
    DWKI_ARRAY(const dwki_section *) sections[DWKI_SECTION_ID_COUNT];
    dwki_arena arena;

    dwki_abbrev_store abbrevs;
    _Atomic(void *) units;
    dwki_cache_list caches;
    dwki_cache_list slots; /* what dwki_slot_cached built */
};

struct dwk_unit {
    dwk_unit_info info;
    const dwk_error *problem;                /* why a bad unit is bad */
    const struct dwk_package_index *package; /* the index that lists it, in a .dwp file */
    uint32_t package_row;
    uint64_t package_id;
    _Atomic(const dwk_unit *) skeleton;
    _Atomic(const struct dwki_abbrev_table *) abbrevs; /* if its table is kept */
    atomic_size_t abbrev_ticket;                       /* of the last loan of its table, if any */
    _Atomic(const struct dwki_abbrev *) root_abbrev;
    atomic_size_t bytes_passed; /* by searches for siblings */
    atomic_size_t base_address; /* plus 1, once it is known and if that fits */
    _Atomic(void *) addresses;
    _Atomic(void *) strings;
    dwki_cache_list caches;
};

/* Owners are const to callers, but fill their caches as they go. */
static inline dwk_context *dwki_mutable_context(const dwk_context *context)
{
    return (dwk_context *)context;
}

static inline dwk_unit *dwki_mutable_unit(const dwk_unit *unit)
{
    return (dwk_unit *)unit;
}

/* For each of a context's locks. */
static inline void dwki_context_lock(const dwk_context *context, dwki_lock *lock)
{
    if (!context->source->is_unshared)
        dwki_lock_acquire(lock);
}

static inline void dwki_context_unlock(const dwk_context *context, dwki_lock *lock)
{
    if (!context->source->is_unshared)
        dwki_lock_release(lock);
}

static inline bool dwki_is_type_unit(const dwk_unit *unit)
{
    return unit->info.type == DWK_UT_type || unit->info.type == DWK_UT_split_type;
}

/* Reads from `offset` to the end of the unit. */
static inline dwk_reader dwki_unit_reader(const dwk_unit *unit, uint64_t offset)
{
    dwk_bytes bytes = {unit->info.section->bytes.data, (size_t)unit->info.end_offset};
    dwk_reader reader = dwk_reader_begin(bytes, unit->info.encoding.big_endian);
    dwk_reader_seek(&reader, offset);
    return reader;
}

static inline dwk_status dwki_unit_fail(const dwk_unit *unit, dwk_status status, const char *what,
                                        uint64_t offset, uint64_t value, dwk_error *error)
{
    return dwki_section_fail(unit->info.section, status, what, offset, value, error);
}

void dwki_cache_list_release(dwki_memory *memory, dwki_cache_list *list);

/* Reads the header at `offset`. `end_offset` is right even on failure: where to go on. */
dwk_status dwki_unit_header_read(const dwk_section *section, uint64_t offset, dwk_unit_info *info,
                                 dwk_error *error);

/* The context's units, bad ones included, in the order of dwk_unit_begin. */
typedef struct dwki_unit_table {
    dwk_unit *units;
    size_t count;
} dwki_unit_table;

dwk_status dwki_context_units(const dwk_context *context, const dwki_unit_table **table,
                              dwk_error *error);

/* Gives the units of a .dwp file their rows in its indexes. */
dwk_status dwki_package_attach(const dwk_context *context, dwki_unit_table *table,
                               dwki_arena *arena, dwk_error *error);

/* Pairs the skeletons and split units that one file holds, as with `-gsplit-dwarf=single`. */
dwk_status dwki_skeletons_attach(const dwki_unit_table *table, dwki_arena *arena, dwk_error *error);

/* A packaged unit's part of a section, if the index has a column for it. */
bool dwki_package_unit_part(const dwk_unit *unit, dwk_section_id id, uint64_t *offset,
                            uint64_t *size);

/* The section that a unit uses for `id`, and its part of it; no base is looked up. */
dwk_status dwki_unit_part(const dwk_unit *unit, dwk_section_id id, dwki_contribution *part,
                          dwk_error *error);

/* Whether the context holds the split unit with that id. */
dwk_status dwki_context_split_unit(const dwk_context *context, uint64_t id, const dwk_unit **unit,
                                   dwk_error *error);

/* Where the offset at `index` of a unit's table of lists points. DWK_NOT_FOUND past the table. */
dwk_status dwki_list_offset(const dwk_unit *unit, const dwki_contribution *part, uint64_t index,
                            uint64_t *offset);

/* From the index of parents: the offset of the entry that follows the DIE's children, or 0 if the
 * unit has none. DWK_NOT_FOUND if the index cannot tell. */
dwk_status dwki_die_indexed_sibling(const dwk_die *die, uint64_t first_child, uint64_t *offset,
                                    dwk_error *error);

#endif
