/* Every unwind row of an index, for programs that look up a great many.
 *
 * A million rows hold only about a thousand distinct sets of rules. So each set is kept once, and a
 * row takes 4 bytes. The table only saves time: what it leaves out is found by running the FDE. */
#include "sections/context/hash_set.h"
#include "sections/frames/frame_index.h"

#include <string.h>

enum {
    MIN_MISSES = 4096,
    USUAL_ROWS_PER_FDE = 10,
    /* The sets may take this much for each FDE, and crafted tables cannot make them take more. */
    SET_BYTES_PER_FDE = 256,
    MIN_SET_BYTES = 256 * 1024,
    LEFT_OUT = 0, /* the number of no set */
    MAX_SHIFT = 16,
    ROWS_PER_CACHE_LINE = 16,
};

typedef struct rule_set {
    dwk_cfi_row row; /* with no range */
    uint16_t number;
    dwk_cfi_rule rules[];
} rule_set;

/* It ends where the next begins. One that is not LEFT_OUT covers less than 64 KiB. */
typedef struct packed_row {
    uint16_t begin; /* the low bits of its distance from the index's first address */
    uint16_t set;
} packed_row;

typedef struct row_table {
    packed_row *rows; /* by address; the last is LEFT_OUT */
    const rule_set **sets;
    uint32_t *rows_before; /* for each bucket of `1 << shift` addresses */
    unsigned shift;
} row_table;

typedef struct builder {
    const dwki_frame_index *index;
    row_table *table;
    dwki_arena *arena;
    DWKI_ARRAY(packed_row) rows;
    uint64_t last_begin; /* the last row's whole distance */
    DWKI_ARRAY(const rule_set *) sets;
    dwki_hash_set known;
    uint64_t set_bytes_left;
} builder;

static uint64_t hash_rules(const dwk_cfi_row *row)
{
    uint64_t hash = (uint64_t)row->cfa.offset << 8 ^ row->cfa.reg ^ row->args_size << 32 ^
                    (uintptr_t)row->cfa.expression.data;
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

static bool same_rules(const dwk_cfi_row *left, const dwk_cfi_row *right)
{
    const dwk_cfa_rule *a = &left->cfa, *b = &right->cfa;
    if (a->kind != b->kind || a->reg != b->reg || a->offset != b->offset ||
        !same_place(a->expression, b->expression) || a->address_space != b->address_space ||
        a->has_address_space != b->has_address_space || left->args_size != right->args_size ||
        left->ra_state != right->ra_state || left->rule_count != right->rule_count)
        return false;
    return left->rule_count == 0 ||
           memcmp(left->rules, right->rules, left->rule_count * sizeof *left->rules) == 0;
}

/* The number of the row's set, or LEFT_OUT if there is no room for another. */
static dwk_status intern(builder *b, const dwk_cfi_row *row, uint16_t *number)
{
    uint64_t hash = hash_rules(row);
    size_t probe = 0;
    for (const dwki_hash_slot *slot; (slot = dwki_hash_next(&b->known, hash, &probe));) {
        const rule_set *known = slot->item;
        *number = known->number;
        if (same_rules(&known->row, row))
            return DWK_OK;
    }
    size_t rules_size = row->rule_count * sizeof *row->rules, size = sizeof(rule_set) + rules_size;
    *number = LEFT_OUT;
    if (size > b->set_bytes_left || b->sets.count > UINT16_MAX)
        return DWK_OK;
    b->set_bytes_left -= size;
    rule_set *set = dwki_arena_allocate(b->arena, 1, size, NULL);
    if (!set)
        return DWK_E_NO_MEMORY;
    set->row = *row;
    set->row.rules = memcpy(set->rules, row->rules, rules_size);
    set->number = *number = (uint16_t)b->sets.count;
    DWKI_TRY(DWKI_PUSH(b->arena->memory, &b->sets, NULL, set));
    return dwki_hash_add(b->arena->memory, &b->known, hash, set, NULL);
}

/* Until the table is finished, `rows_before` counts the rows of the bucket before. */
static void append(builder *b, uint64_t begin, uint16_t set)
{
    b->rows.items[b->rows.count++] = (packed_row){(uint16_t)begin, set};
    b->table->rows_before[(begin >> b->table->shift) + 1]++;
    b->last_begin = begin;
}

static dwk_status add_row(builder *b, dwk_range range, uint16_t set)
{
    uint64_t begin = range.begin - b->index->range.begin;
    DWKI_TRY(DWKI_RESERVE(b->arena->memory, &b->rows, 2, NULL));
    if (begin == b->last_begin)
        b->rows.items[b->rows.count - 1].set = set;
    else
        append(b, begin, set);
    append(b, range.end - b->index->range.begin, LEFT_OUT);
    return DWK_OK;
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
        uint16_t number;
        if (row->range.begin == row->range.end || row->range.end - row->range.begin > UINT16_MAX)
            continue;
        DWKI_TRY(intern(b, row, &number));
        DWKI_TRY(add_row(b, row->range, number));
    }
    return DWK_OK;
}

static dwk_status finish(const builder *b, size_t bucket_count)
{
    row_table *table = b->table;
    table->rows =
        dwki_arena_keep(b->arena, b->rows.items, b->rows.count, sizeof *table->rows, NULL);
    table->sets = (const rule_set **)dwki_arena_keep(b->arena, (const void *)b->sets.items,
                                                     b->sets.count, sizeof(void *), NULL);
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
    while (table->shift < MAX_SHIFT && extent >> table->shift > index->count)
        table->shift++;
    size_t bucket_count = (size_t)(extent >> table->shift) + 1;
    table->rows_before = dwki_arena_allocate(b->arena, bucket_count + 1, sizeof(uint32_t), NULL);
    if (!table->rows_before)
        return DWK_E_NO_MEMORY;
    DWKI_TRY(DWKI_PUSH(b->arena->memory, &b->sets, NULL, NULL));
    DWKI_TRY(DWKI_RESERVE(b->arena->memory, &b->rows, index->count * USUAL_ROWS_PER_FDE, NULL));
    append(b, 0, LEFT_OUT);
    for (size_t i = 0; i < index->count; i++)
        DWKI_TRY(add_fde(b, i));
    return b->rows.count <= UINT32_MAX ? finish(b, bucket_count) : DWK_E_LIMIT;
}

static dwk_status build_table(const void *owner, dwki_arena *arena, void **result, dwk_error *error)
{
    const dwki_frame_index *index = owner;
    builder b = {.index = index,
                 .arena = arena,
                 .set_bytes_left = MIN_SET_BYTES + (uint64_t)index->count * SET_BYTES_PER_FDE};
    *result = b.table = dwki_arena_allocate(arena, 1, sizeof *b.table, error);
    dwk_status status = b.table ? fill(&b) : DWK_E_NO_MEMORY;
    dwki_release(arena->memory, b.rows.items);
    dwki_release(arena->memory, (void *)b.sets.items);
    dwki_release(arena->memory, b.known.slots);
    return status;
}

void dwki_row_table_note_miss(const dwk_context *context, dwki_frame_index *index)
{
    static const dwki_cache cache = {build_table};
    size_t enough = MIN_MISSES + index->count / 8;
    void *table;
    /* One thread builds it, and only tries once. Meanwhile the others go on without it. */
    if (index->range.end - index->range.begin < UINT32_MAX &&
        atomic_load_explicit(&index->misses, memory_order_relaxed) <= enough &&
        atomic_fetch_add_explicit(&index->misses, 1, memory_order_relaxed) == enough)
        (void)dwki_slot_cached(context, &index->row_table, &cache, index, &table, NULL);
}

/* The first of a bucket's rows that begins after `distance`. Counting them has no branch that
 * waits for memory, so it is quicker than bisecting a few. */
static const packed_row *row_after(const packed_row *rows, size_t count, uint16_t distance)
{
    while (count > (size_t)4 * ROWS_PER_CACHE_LINE) {
        size_t half = count / 2;
        rows += rows[half].begin <= distance ? half : 0;
        count -= half;
    }
    size_t before = 0;
    for (size_t i = 0; i < count; i++)
        before += rows[i].begin <= distance;
    return rows + before;
}

bool dwki_row_table_find(const dwki_frame_index *index, uint64_t address, dwk_cfi_rule *storage,
                         size_t capacity, dwk_cfi_row *row)
{
    const row_table *table = atomic_load_explicit(&index->row_table, memory_order_acquire);
    /* With less storage than the table was built with, running the FDE might fail. */
    if (!table || capacity < DWK_CFI_RULES_ADVISED || address < index->range.begin ||
        address >= index->range.end)
        return false;
    uint64_t distance = address - index->range.begin;
    const uint32_t *before = &table->rows_before[distance >> table->shift];
    const packed_row *next =
        row_after(table->rows + before[0], before[1] - before[0], (uint16_t)distance);
    const rule_set *set = table->sets[next[-1].set];
    if (!set)
        return false;
    *row = set->row;
    row->range.begin = address - (uint16_t)(distance - next[-1].begin);
    row->range.end = address + (uint16_t)(next[0].begin - distance);
    row->rules = memcpy(storage, set->rules, set->row.rule_count * sizeof *storage);
    return true;
}
