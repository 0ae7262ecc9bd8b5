/* What one build describes. All DIEs for one thing in the source make one item.
 *
 * Nothing here stops for a failure: damage goes to the caller's `skipped`, and want of memory to
 * the watch. */
#ifndef DWKI_DIFF_INVENTORY_H
#define DWKI_DIFF_INVENTORY_H

#include "dump/key_set.h"

#include <dwarf/highlevel/diff.h>
#include <dwarf/highlevel/type_name.h>

enum {
    DWKI_DIFF_DIE_COST = 16, /* of reading one that the walk does not stand at */
    DWKI_DIFF_MAX_TEXT = 1 << 16,
};

/* In the order in which they are paired: each kind may rely on those before it. */
typedef enum dwki_item_kind {
    DWKI_ITEM_FILE,
    DWKI_ITEM_UNIT,
    DWKI_ITEM_FUNCTION,
    DWKI_ITEM_LOCAL,
    DWKI_ITEM_GLOBAL,
    DWKI_ITEM_TYPE,
    DWKI_ITEM_KINDS,
} dwki_item_kind;

/* Items refer to each other by their numbers, which start at 1. */
typedef struct dwki_item {
    dwk_die die;      /* that gives it its name */
    const char *path; /* of a file */
    uint64_t name_key;
    uint64_t size; /* of a type, a unit, or all of a function's code */
    /* Of a local: its share in each copy of its function, times the size of that copy. */
    uint64_t weighted_share;
    uint32_t function; /* of a local */
    uint32_t file;
    uint32_t line;
    uint32_t partner;       /* in the other build */
    bool is_always_located; /* a variable that is static or constant */
    bool has_rows;          /* a file that line tables have code for */
} dwki_item;

typedef struct dwki_item_list {
    dwki_key_set keys;
    DWKI_ARRAY(dwki_item) all;
} dwki_item_list;

typedef struct dwki_keyed_word {
    uint64_t key;
    uint64_t word;
} dwki_keyed_word;

/* A word for each key. */
typedef struct dwki_word_map {
    dwki_key_set keys;
    DWKI_ARRAY(dwki_keyed_word) words;
} dwki_word_map;

typedef struct dwki_inventory {
    const dwk_context *context;
    const dwk_diff_options *options;
    dwki_memory *memory;
    dwki_memory_watch watch;
    dwki_output_limit work;
    dwki_arena arena;
    char *text; /* room for one name or path */
    dwk_error error;
    bool unit_had_problem;

    dwki_item_list lists[DWKI_ITEM_KINDS];
    dwki_word_map line_bits; /* the lines that can take a breakpoint, by dwki_line_id / 64 */
    uint64_t section_sizes[DWK_SECTION_MACINFO_DWO + 1];
    uint64_t paths_digest; /* differs between builds that were made in different places */

    dwki_word_map statics; /* the origins of static locals that are located outside any copy */
    dwki_word_map seen;    /* companion files, and their units */
    DWKI_ARRAY(const dwk_unit *) imported; /* units of other files that are yet to be read */
    dwki_word_map unit_memo;               /* item numbers by DIE or file index, for one unit */
} dwki_inventory;

static inline dwki_item *dwki_item_at(const dwki_inventory *build, dwki_item_kind kind,
                                      uint32_t number)
{
    return &build->lists[kind].all.items[number - 1];
}

static inline uint32_t dwki_item_count(const dwki_inventory *build, dwki_item_kind kind)
{
    return (uint32_t)build->lists[kind].all.count;
}

static inline bool dwki_inventory_charge(dwki_inventory *build, uint64_t steps)
{
    return dwki_output_limit_charge(&build->work, steps);
}

static inline bool dwki_inventory_failed(const dwki_inventory *build)
{
    return build->work.was_reached || dwki_watch_saw_refusal(build->watch);
}

static inline uint64_t dwki_pointer_key(const void *pointer, uint64_t number)
{
    return dwki_hash_mix(dwki_hash_mix(0, (uintptr_t)pointer), number);
}

static inline uint64_t dwki_line_id(uint32_t file, uint32_t line)
{
    return (uint64_t)file << 32 | line;
}

/* inventory.c */

dwki_inventory dwki_inventory_begin(const dwk_context *context, const dwk_diff_options *options);
dwk_status dwki_inventory_take(dwki_inventory *build, dwk_error *error);

/* Releases it. Gives `status`, or the limit that was reached. */
dwk_status dwki_inventory_end(dwki_inventory *build, dwk_status status, dwk_error *error);

/* For a call that was given `build->error`: passes a failure on. True for DWK_OK alone. */
bool dwki_inventory_check(dwki_inventory *build, dwk_status status);

/* The number of the item with that identity, which is `item` if there was none. 0 on failure. */
uint32_t dwki_inventory_add(dwki_inventory *build, dwki_item_kind kind, uint64_t identity,
                            const dwki_item *item);

/* The word for a key, which starts as 0. It moves when another is added. NULL on failure. */
uint64_t *dwki_word_for(dwki_inventory *build, dwki_word_map *map, uint64_t key);

/* Has a unit of another file read too, once. */
void dwki_inventory_import(dwki_inventory *build, const dwk_unit *unit);

/* Whether the linker kept an address of a unit, if that is in an object of a debug map. */
bool dwki_inventory_keeps(const dwki_inventory *build, const dwk_unit *unit, uint64_t address);

/* dies.c and rows.c */

void dwki_inventory_read_dies(dwki_inventory *build, const dwk_unit *unit);
void dwki_inventory_read_lines(dwki_inventory *build, const dwk_unit *unit);

/* Once all units are read. */
void dwki_inventory_locate_statics(dwki_inventory *build);

/* Of a local or a global, in parts of DWK_DIFF_WHOLE_SCOPE. */
uint64_t dwki_variable_share(const dwki_inventory *build, const dwki_item *variable);

/* names.c */

/* The DIE's name, spelled with DWK_PRINT_* flags, until the next call. NULL if it has none. */
const char *dwki_inventory_name(dwki_inventory *build, const dwk_die *die, uint32_t flags);

/* The same with the flags that suit the item. */
const char *dwki_item_name(dwki_inventory *build, const dwki_item *item);

bool dwki_is_anonymous_type(const dwk_die *type);

/* A key that is the same however a compiler spells the name. Clang names a lambda's type by its
 * place in the source: the path never counts, and the line and column only `with_positions`. */
uint64_t dwki_name_key(const char *name, bool with_positions);

/* The number of a file, by its path or its index in a unit. 0 if there is none. */
uint32_t dwki_file_by_path(dwki_inventory *build, const char *directory, const char *path);
uint32_t dwki_file_by_index(dwki_inventory *build, const dwk_unit *unit, uint64_t index);

#endif
