/* Tables of an index's unwind rows, for programs that look up a great many.
 *
 * A million rows hold only a few thousand distinct sets of rules. So each set is kept once, and a
 * row takes 6 bytes. Most rows are of one push or pop, while nearly all addresses are in the other
 * rows. So the first table has the long rows alone: it is quick to build, and small enough for the
 * processor's cache. A table of every row follows if look-ups still miss often.
 *
 * The tables only save time: what they leave out is found by running the FDE. */
#include "sections/context/hash_set.h"
#include "sections/frames/frame_index.h"

#include <string.h>

enum {
    MIN_MISSES = 4096,
    /* The sets may take this much for each FDE, and crafted tables cannot make them take more. */
    SET_BYTES_PER_FDE = 256,
    MIN_SET_BYTES = 256 * 1024,
    LEFT_OUT = 0, /* the number of no set */
    MAX_SHIFT = 16,
};

typedef struct table_plan {
    uint64_t shortest_row; /* in bytes of code */
    size_t usual_rows_per_fde;
    size_t fdes_per_bucket;
} table_plan;

static const table_plan long_rows = {16, 2, 2}, all_rows = {1, 10, 1};

/* All of a row but its range and its CFA's offset. A row of 64 KiB or more has a shape of its own,
 * which holds its range too. */
typedef struct row_shape {
    dwk_cfi_row row;
    dwk_cfi_rule rules[];
} row_shape;

typedef struct rule_set {
    const row_shape *shape;
    int64_t cfa_offset;
} rule_set;

typedef struct numbered_set {
    rule_set set;
    uint16_t number;
} numbered_set;

/* A gap is marked by a LEFT_OUT row only where the low bits of an address could not tell it. */
typedef struct packed_row {
    uint16_t begin; /* the low bits of its distance from the index's first address */
    uint16_t last;  /* its size less 1, or UINT16_MAX if that is more */
    uint16_t set;
} packed_row;

typedef struct row_table {
    const packed_row *rows; /* by address; the last is LEFT_OUT */
    const rule_set *sets;
    uint32_t *rows_before; /* for each bucket of `1 << shift` addresses */
    unsigned shift;
} row_table;

typedef struct table_request {
    const dwki_frame_index *index;
    const table_plan *plan;
} table_request;

typedef struct builder {
    const dwki_frame_index *index;
    const table_plan *plan;
    row_table *table;
    dwki_arena *arena;
    DWKI_ARRAY(packed_row) rows;
    dwk_range latest; /* the last row, as distances from the index's first address */
    DWKI_ARRAY(rule_set) sets;
    dwki_hash_set known_shapes, known_sets;
    uint64_t set_bytes_left;
} builder;

static uint64_t hash_shape(const dwk_cfi_row *row)
{
    uint64_t hash = row->cfa.reg ^ row->args_size << 32 ^ (uintptr_t)row->cfa.expression.data;
    for (size_t i = 0; i < row->rule_count; i++) {
        const dwk_cfi_rule *rule = &row->rules[i];
        hash = hash * 31 + (rule->constant << 16 ^ rule->reg ^ (uintptr_t)rule->expression.data);
    }
    return dwki_hash_mix(hash, 0);
}

static bool same_place(dwk_bytes left, dwk_bytes right)
{
    return left.data == right.data && left.size == right.size;
}

static bool has_shape(const dwk_cfi_row *row, const row_shape *shape)
{
    const dwk_cfa_rule *a = &row->cfa, *b = &shape->row.cfa;
    return row->rule_count == shape->row.rule_count && a->kind == b->kind && a->reg == b->reg &&
           same_place(a->expression, b->expression) && a->address_space == b->address_space &&
           a->has_address_space == b->has_address_space && row->args_size == shape->row.args_size &&
           row->ra_state == shape->row.ra_state &&
           memcmp(row->rules, shape->rules, row->rule_count * sizeof *row->rules) == 0;
}

static bool take_set_bytes(builder *b, size_t size)
{
    if (size > b->set_bytes_left)
        return false;
    b->set_bytes_left -= size;
    return true;
}

/* DWK_E_LIMIT if there is no room for another. */
static dwk_status add_shape(builder *b, const dwk_cfi_row *row, dwk_range range,
                            const row_shape **result)
{
    size_t rules_size = row->rule_count * sizeof *row->rules, size = sizeof(row_shape) + rules_size;
    if (!take_set_bytes(b, size))
        return DWK_E_LIMIT;
    row_shape *shape = dwki_arena_allocate(b->arena, 1, size, NULL);
    if (!shape)
        return DWK_E_NO_MEMORY;
    shape->row = *row;
    shape->row.range = range;
    shape->row.rules = memcpy(shape->rules, row->rules, rules_size);
    *result = shape;
    return DWK_OK;
}

static dwk_status intern_shape(builder *b, const dwk_cfi_row *row, const row_shape **result)
{
    if (row->range.end - row->range.begin > UINT16_MAX)
        return add_shape(b, row, row->range, result);
    uint64_t hash = hash_shape(row);
    size_t probe = 0;
    for (const dwki_hash_slot *slot; (slot = dwki_hash_next(&b->known_shapes, hash, &probe));) {
        *result = slot->item;
        if (has_shape(row, *result))
            return DWK_OK;
    }
    DWKI_TRY(add_shape(b, row, (dwk_range){0, 0}, result));
    return dwki_hash_add(b->arena->memory, &b->known_shapes, hash, *result, NULL);
}

/* The number of the row's set. DWK_E_LIMIT if there is no room for another. */
static dwk_status intern_set(builder *b, const dwk_cfi_row *row, uint16_t *number)
{
    rule_set set = {NULL, row->cfa.offset};
    DWKI_TRY(intern_shape(b, row, &set.shape));
    uint64_t hash = dwki_hash_mix((uintptr_t)set.shape, (uint64_t)set.cfa_offset << 20);
    size_t probe = 0;
    for (const dwki_hash_slot *slot; (slot = dwki_hash_next(&b->known_sets, hash, &probe));) {
        const numbered_set *known = slot->item;
        *number = known->number;
        if (known->set.shape == set.shape && known->set.cfa_offset == set.cfa_offset)
            return DWK_OK;
    }
    if (b->sets.count > UINT16_MAX || !take_set_bytes(b, sizeof set + sizeof(numbered_set)))
        return DWK_E_LIMIT;
    numbered_set *added = dwki_arena_allocate(b->arena, 1, sizeof *added, NULL);
    if (!added)
        return DWK_E_NO_MEMORY;
    added->set = set;
    added->number = *number = (uint16_t)b->sets.count;
    DWKI_TRY(DWKI_PUSH(b->arena->memory, &b->sets, NULL, set));
    return dwki_hash_add(b->arena->memory, &b->known_sets, hash, added, NULL);
}

/* Until the table is finished, `rows_before` counts the rows of the bucket before. */
static dwk_status append(builder *b, uint64_t begin, uint64_t last, uint16_t set)
{
    b->table->rows_before[(begin >> b->table->shift) + 1]++;
    packed_row row = {(uint16_t)begin, (uint16_t)(last < UINT16_MAX ? last : UINT16_MAX), set};
    return DWKI_PUSH(b->arena->memory, &b->rows, NULL, row);
}

static dwk_status add_row(builder *b, dwk_range range, uint16_t set)
{
    uint64_t begin = range.begin - b->index->range.begin, size = range.end - range.begin;
    if (begin - b->latest.begin > UINT16_MAX)
        DWKI_TRY(append(b, b->latest.end, 0, LEFT_OUT));
    b->latest = (dwk_range){begin, begin + size};
    return append(b, begin, size - 1, set);
}

/* Leaves out an FDE that another overlaps, and the rows after a failure. */
static dwk_status add_fde(builder *b, size_t position)
{
    const dwki_frame_piece *piece = &b->index->pieces[position];
    dwk_frame_record record;
    dwk_cfi_rule storage[DWK_CFI_RULES_ADVISED];
    dwk_cfi_rows rows;
    if (dwki_frame_index_read(b->index, piece->fde, &record, NULL) != DWK_OK ||
        dwki_cached_cie_of(record.cie)->failure || record.fde.range.begin != piece->begin ||
        (position + 1 < b->index->count && record.fde.range.end > piece[1].begin) ||
        dwk_cfi_rows_begin(&rows, record.cie, &record.fde, storage, DWK_CFI_RULES_ADVISED, NULL) !=
            DWK_OK)
        return DWK_OK;
    for (const dwk_cfi_row *row; dwk_cfi_rows_next(&rows, &row, NULL) == DWK_OK;) {
        if (row->range.end - row->range.begin < b->plan->shortest_row)
            continue;
        uint16_t number = LEFT_OUT;
        dwk_status status = intern_set(b, row, &number);
        if (status == DWK_E_LIMIT)
            continue;
        DWKI_TRY(status);
        DWKI_TRY(add_row(b, row->range, number));
    }
    return DWK_OK;
}

static dwk_status finish(const builder *b, size_t bucket_count)
{
    row_table *table = b->table;
    table->rows =
        dwki_arena_keep(b->arena, b->rows.items, b->rows.count, sizeof *table->rows, NULL);
    table->sets = dwki_arena_keep(b->arena, b->sets.items, b->sets.count, sizeof(rule_set), NULL);
    if (!table->rows || !table->sets)
        return DWK_E_NO_MEMORY;
    for (size_t i = 1; i <= bucket_count; i++)
        table->rows_before[i] += table->rows_before[i - 1];
    return DWK_OK;
}

static dwk_status fill(builder *b)
{
    const dwki_frame_index *index = b->index;
    row_table *table = b->table;
    uint64_t extent = index->range.end - index->range.begin;
    while (table->shift < MAX_SHIFT &&
           extent >> table->shift > index->count / b->plan->fdes_per_bucket)
        table->shift++;
    size_t bucket_count = (size_t)(extent >> table->shift) + 1;
    table->rows_before = dwki_arena_allocate(b->arena, bucket_count + 1, sizeof(uint32_t), NULL);
    if (!table->rows_before)
        return DWK_E_NO_MEMORY;
    DWKI_TRY(DWKI_PUSH(b->arena->memory, &b->sets, NULL, (rule_set){NULL, 0}));
    DWKI_TRY(
        DWKI_RESERVE(b->arena->memory, &b->rows, index->count * b->plan->usual_rows_per_fde, NULL));
    DWKI_TRY(append(b, 0, 0, LEFT_OUT));
    for (size_t i = 0; i < index->count; i++)
        DWKI_TRY(add_fde(b, i));
    DWKI_TRY(append(b, b->latest.end, 0, LEFT_OUT));
    return b->rows.count <= UINT32_MAX ? finish(b, bucket_count) : DWK_E_LIMIT;
}

static dwk_status build_table(const void *owner, dwki_arena *arena, void **result, dwk_error *error)
{
    const table_request *request = owner;
    const dwki_frame_index *index = request->index;
    builder b = {.index = index,
                 .plan = request->plan,
                 .arena = arena,
                 .set_bytes_left = MIN_SET_BYTES + (uint64_t)index->count * SET_BYTES_PER_FDE};
    *result = b.table = dwki_arena_allocate(arena, 1, sizeof *b.table, error);
    dwk_status status = b.table ? fill(&b) : DWK_E_NO_MEMORY;
    dwki_release(arena->memory, b.rows.items);
    dwki_release(arena->memory, b.sets.items);
    dwki_release(arena->memory, b.known_shapes.slots);
    dwki_release(arena->memory, b.known_sets.slots);
    return status;
}

void dwki_row_table_note_miss(const dwk_context *context, dwki_frame_index *index)
{
    static const dwki_cache cache = {build_table};
    /* Each table waits until the misses have cost a fair part of what building it would. */
    size_t for_long_rows = MIN_MISSES + index->count / 8,
           for_all_rows = for_long_rows + MIN_MISSES + index->count;
    if (index->range.end - index->range.begin >= UINT32_MAX ||
        atomic_load_explicit(&index->misses, memory_order_relaxed) > for_all_rows)
        return;
    /* One thread builds a table, and only tries once. Meanwhile the others go on without it. */
    size_t misses = atomic_fetch_add_explicit(&index->misses, 1, memory_order_relaxed);
    if (misses != for_long_rows && misses != for_all_rows)
        return;
    bool all = misses == for_all_rows;
    table_request request = {index, all ? &all_rows : &long_rows};
    void *table;
    (void)dwki_slot_cached(context, all ? &index->all_rows : &index->long_rows, &cache, &request,
                           &table, NULL);
}

/* Keeps the half of `*count` rows that may hold `distance`. A single row stays as it is. */
static inline const packed_row *halve(const packed_row *rows, size_t *count, uint16_t distance)
{
    size_t half = *count / 2;
    *count -= half;
    return rows[half].begin <= distance ? rows + half : rows;
}

/* The last row to begin by `distance`: one of its bucket's, or the one before them. Nearly every
 * bucket takes the same four steps, so that no branch waits for memory. */
static inline const packed_row *packed_row_at(const row_table *table, uint64_t distance)
{
    const uint32_t *before = &table->rows_before[distance >> table->shift];
    size_t first = before[0] - (before[0] > 0), count = before[1] - first;
    const packed_row *rows = table->rows + first;
    dwki_prefetch(rows, 0); /* they often lie in two cache lines */
    dwki_prefetch(rows + count, 0);
    do {
        rows = halve(rows, &count, (uint16_t)distance);
        rows = halve(rows, &count, (uint16_t)distance);
        rows = halve(rows, &count, (uint16_t)distance);
        rows = halve(rows, &count, (uint16_t)distance);
    } while (count > 1);
    return rows;
}

DWKI_ALWAYS_INLINE bool find_in_table(const row_table *table, uint64_t address, uint64_t distance,
                                      dwk_cfi_rule *storage, dwk_cfi_row *row)
{
    if (!table)
        return false;
    const packed_row *found = packed_row_at(table, distance);
    uint16_t into_row = (uint16_t)(distance - found->begin);
    if (into_row > found->last || found->set == LEFT_OUT)
        return false;
    const rule_set *set = &table->sets[found->set];
    const row_shape *shape = set->shape;
    *row = shape->row;
    row->cfa.offset = set->cfa_offset;
    if (DWKI_LIKELY(shape->row.range.end == 0)) {
        row->range.begin = address - into_row;
        row->range.end = row->range.begin + found->last + 1;
    }
    row->rules = storage;
    memcpy(storage, shape->rules, shape->row.rule_count * sizeof *storage);
    return true;
}

bool dwki_row_table_find(const dwki_frame_index *index, uint64_t address, dwk_cfi_rule *storage,
                         size_t capacity, dwk_cfi_row *row)
{
    /* With less storage than the tables were built with, running the FDE might fail. */
    if (capacity < DWK_CFI_RULES_ADVISED || address < index->range.begin ||
        address >= index->range.end)
        return false;
    uint64_t distance = address - index->range.begin;
    return find_in_table(atomic_load_explicit(&index->long_rows, memory_order_acquire), address,
                         distance, storage, row) ||
           find_in_table(atomic_load_explicit(&index->all_rows, memory_order_acquire), address,
                         distance, storage, row);
}
