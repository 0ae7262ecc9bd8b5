/* The index that stands in where a file has no accelerator table. It keeps only hashes and
 * offsets: a look-up reads the DIEs again to compare their names. */
#include "query/names/names.h"
#include "query/types/types_internal.h"
#include "sections/context/hash_set.h"
#include "sections/context/sharing.h"

#include <dwki/host.h>

#include <string.h>

enum {
    MAX_THREADS = 64,
    HASHED_BYTES = 1024, /* of a name, since every DIE may have one that is as long as the file */
    FREE_COPIED_BYTES = 1 << 20,
};

typedef struct index_entry {
    uint32_t hash;
    uint32_t unit;   /* in the index's list */
    uint32_t offset; /* from the start of the unit */
} index_entry;

typedef struct name_index {
    const dwk_unit **units;
    index_entry *entries; /* by bucket */
    uint32_t *starts;     /* of each bucket, and of one past the last */
    uint32_t bucket_mask;
    dwk_error *failures;
    size_t failure_count;
} name_index;

typedef struct index_request {
    const dwk_context *context;
    dwki_index_kind kind;
    uint32_t jobs;
} index_request;

typedef struct unit_failure {
    uint64_t order;
    dwk_error error;
} unit_failure;

/* What one thread gathers. */
typedef struct worker {
    struct builder *builder;
    uint32_t unit;
    DWKI_ARRAY(index_entry) entries;
    DWKI_ARRAY(unit_failure) failures;
    dwk_status status;
} worker;

typedef struct builder {
    dwki_index_kind kind;
    dwki_memory *memory;
    DWKI_ARRAY(const dwk_unit *) units;
    uint64_t unit_bytes, copied_bytes; /* in `units` */
    dwki_hash_set met;                 /* the split files and modules that are listed */
    bool lacks_supplement;             /* which is told once, not for each unit that needs it */
    atomic_size_t next_unit;
    worker workers[MAX_THREADS];
    size_t worker_count;
} builder;

/* Eight bytes at a time, since linkage names are long. */
static uint32_t hash_text(const char *text)
{
    const uint64_t multiplier = 0x9e3779b97f4a7c15;
    size_t size = strnlen(text, HASHED_BYTES);
    uint64_t hash = size;
    uint64_t word;
    for (; size >= sizeof word; text += sizeof word, size -= sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = (hash ^ word) * multiplier;
        hash ^= hash >> 32;
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | (unsigned char)text[size - 1];
    return (uint32_t)(((hash ^ word) * multiplier) >> 32);
}

static uint32_t hash_name(dwki_index_kind kind, const char *text)
{
    if (kind != DWKI_INDEX_TEMPLATES)
        return hash_text(text);
    char unspaced[HASHED_BYTES + 1];
    size_t size = 0;
    for (size_t i = 0; text[i] != '\0' && size < HASHED_BYTES && i < 4 * HASHED_BYTES; i++)
        if (!dwki_is_space(text[i]))
            unspaced[size++] = text[i];
    unspaced[size] = '\0';
    return hash_text(unspaced);
}

static dwk_status note_failure(worker *w, uint64_t order, const dwk_error *failure)
{
    if (failure->status == DWK_E_NO_MEMORY)
        return DWK_E_NO_MEMORY;
    if (w->failures.count > 0 && w->failures.items[w->failures.count - 1].order == order)
        return DWK_OK;
    return DWKI_PUSH(w->builder->memory, &w->failures, NULL, (unit_failure){order, *failure});
}

/* Failures in making the list of units sort before those in reading them. */
static dwk_status note_listing_failure(builder *b, const dwk_error *failure)
{
    return note_failure(b->workers, b->workers->failures.count, failure);
}

/* Only a unit's first is kept. */
static dwk_status note_unit_failure(worker *w, const dwk_error *failure)
{
    if (failure->status == DWK_E_MISSING && w->builder->lacks_supplement)
        return DWK_OK;
    return note_failure(w, ((uint64_t)1 << 63) | w->unit, failure);
}

static dwk_status add_name(worker *w, const dwk_die *die, const char *text, dwk_error *error)
{
    const dwk_unit_info *unit = dwk_unit_get_info(die->unit);
    if (die->offset - unit->offset > UINT32_MAX)
        return dwki_section_fail(unit->section, DWK_E_LIMIT,
                                 "names past the first 4 GiB of a unit are not indexed",
                                 unit->offset, unit->length, error);
    index_entry entry = {hash_name(w->builder->kind, text), w->unit,
                         (uint32_t)(die->offset - unit->offset)};
    return DWKI_PUSH(w->builder->memory, &w->entries, error, entry);
}

static dwk_status add_die(void *user, const dwk_die *die, dwk_error *error)
{
    worker *w = user;
    const char *name = NULL;
    dwk_status status = dwk_die_name(die, &name, error);
    bool wants_all = w->builder->kind != DWKI_INDEX_TEMPLATES;
    if (status == DWK_OK && (wants_all || memchr(name, '<', strnlen(name, HASHED_BYTES))))
        DWKI_TRY(add_name(w, die, name, error));
    if (status >= 0 && wants_all && dwki_name_kind(die->tag) != DWK_NAME_TYPE) {
        const char *linkage_name;
        status = dwk_die_linkage_name(die, &linkage_name, error);
        if (status == DWK_OK && linkage_name != name)
            DWKI_TRY(add_name(w, die, linkage_name, error));
    }
    return status < 0 ? note_unit_failure(w, error) : DWK_OK;
}

static void work(void *user)
{
    /* A copy, so that threads do not write to one cache line. */
    worker w = *(worker *)user;
    builder *b = w.builder;
    size_t next;
    while (w.status == DWK_OK && (next = atomic_fetch_add(&b->next_unit, 1)) < b->units.count) {
        dwk_error failure;
        w.unit = (uint32_t)next;
        if (dwki_name_walk(b->units.items[next], add_die, &w, &failure) != DWK_OK)
            w.status = note_unit_failure(&w, &failure);
    }
    *(worker *)user = w;
}

static dwk_status index_units(builder *b)
{
    size_t count = b->worker_count < b->units.count ? b->worker_count : b->units.count;
    dwki_run_workers(count, work, b->workers, sizeof *b->workers);
    dwk_status status = DWK_OK;
    for (size_t i = 0; i < count; i++) {
        if (b->workers[i].status != DWK_OK)
            status = b->workers[i].status;
    }
    return status;
}

static dwk_status list_type_units(builder *b, const dwk_context *split_file)
{
    dwk_unit_iter iter = dwk_unit_begin(split_file);
    const dwk_unit *unit;
    dwk_error failure;
    dwk_status status;
    while ((status = dwk_unit_next(&iter, &unit, &failure)) != DWK_END) {
        uint8_t type = status == DWK_OK ? dwk_unit_get_info(unit)->type : 0;
        if (status != DWK_OK)
            DWKI_TRY(note_listing_failure(b, &failure));
        else if (type == DWK_UT_type || type == DWK_UT_split_type)
            DWKI_TRY(DWKI_PUSH(b->memory, &b->units, NULL, unit));
    }
    return DWK_OK;
}

/* Many skeletons may name one file, or one Clang module. DWK_END if `item` was met before. */
static dwk_status meet(builder *b, const void *item)
{
    uint64_t hash = dwki_hash_mix(0, (uintptr_t)item);
    const dwki_hash_slot *slot;
    for (size_t probe = 0; (slot = dwki_hash_next(&b->met, hash, &probe)) != NULL;) {
        if (slot->item == item)
            return DWK_END;
    }
    return dwki_hash_add(b->memory, &b->met, hash, item, NULL);
}

static dwk_status list_unit(builder *b, const dwk_context *context, const dwk_unit *unit)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    if (info->context != context && !info->is_split)
        DWKI_TRY(meet(b, unit));
    DWKI_TRY(DWKI_PUSH(b->memory, &b->units, NULL, unit));
    if (info->context == context)
        return DWK_OK;
    DWKI_TRY(meet(b, info->context));
    return list_type_units(b, info->context);
}

static dwk_status count_unit(builder *b, const dwk_unit *unit, dwk_error *error)
{
    const dwk_unit_info *info = dwk_unit_get_info(unit);
    bool is_copy = dwki_is_copy_of_unit(unit);
    *(is_copy ? &b->copied_bytes : &b->unit_bytes) += info->length;
    if (is_copy && b->copied_bytes > FREE_COPIED_BYTES + DWKI_MAX_SHARING * b->unit_bytes)
        return dwki_section_fail(info->section, DWK_E_LIMIT,
                                 "past the limit on how many skeletons share a split unit",
                                 info->offset, DWKI_MAX_SHARING, error);
    return DWK_OK;
}

static dwk_status list_units(builder *b, const dwk_context *context, size_t count,
                             const bool *covered)
{
    for (size_t i = 0; i < count; i++) {
        if (covered && covered[i])
            continue;
        const dwk_unit *unit;
        dwk_error failure;
        if (dwk_unit_by_index(context, i, &unit, &failure) != DWK_OK ||
            dwk_unit_split(unit, &unit, &failure) != DWK_OK ||
            count_unit(b, unit, &failure) != DWK_OK) {
            DWKI_TRY(note_listing_failure(b, &failure));
            continue;
        }
        dwk_status status = list_unit(b, context, unit);
        if (status < 0)
            return status;
    }
    return DWK_OK;
}

/* All of the supplementary file counts, since dwz does not import every unit that it refers to. */
static dwk_status list_supplement(builder *b, const dwk_context *context)
{
    const dwk_context *supplement;
    size_t count;
    dwk_error failure;
    dwk_status status = dwk_context_supplement(context, &supplement, &failure);
    if (status == DWK_OK)
        status = dwk_unit_count(supplement, &count, &failure);
    if (status == DWK_OK)
        return list_units(b, supplement, count, NULL);
    b->lacks_supplement = status == DWK_E_MISSING;
    return status == DWK_NOT_FOUND ? DWK_OK : note_listing_failure(b, &failure);
}

static dwk_status gather(builder *b, const index_request *request, dwk_error *error)
{
    size_t count;
    const bool *covered = NULL;
    DWKI_TRY(dwk_unit_count(request->context, &count, error));
    if (request->kind == DWKI_INDEX_UNCOVERED)
        DWKI_TRY(dwki_name_tables_coverage(request->context, &covered, error));
    bool done = list_units(b, request->context, count, covered) == DWK_OK &&
                list_supplement(b, request->context) == DWK_OK && index_units(b) == DWK_OK;
    return done ? DWK_OK : dwki_fail(error, DWK_E_NO_MEMORY, "out of memory");
}

static dwk_status keep_entries(const builder *b, name_index *index, dwki_arena *arena,
                               dwk_error *error)
{
    const worker *end = b->workers + b->worker_count;
    uint64_t total = 0;
    for (const worker *w = b->workers; w < end; w++)
        total += w->entries.count;
    if (total > UINT32_MAX || b->units.count > UINT32_MAX)
        return dwki_fail(error, DWK_E_LIMIT, "more than 2^32 names or units to index");
    uint64_t buckets = 1;
    while (buckets * 16 < total)
        buckets *= 2;
    index->bucket_mask = (uint32_t)(buckets - 1);
    index->starts = dwki_arena_allocate(arena, buckets + 1, sizeof *index->starts, error);
    index->entries = dwki_arena_allocate(arena, total + 1, sizeof *index->entries, error);
    index->units = dwki_arena_allocate(arena, b->units.count + 1, sizeof(void *), error);
    if (!index->starts || !index->entries || !index->units)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < b->units.count; i++)
        index->units[i] = b->units.items[i];

    /* A counting sort. Each bucket is filled from its end, which leaves `starts` at its start. */
    for (const worker *w = b->workers; w < end; w++) {
        for (size_t i = 0; i < w->entries.count; i++)
            index->starts[w->entries.items[i].hash & index->bucket_mask]++;
    }
    for (uint64_t i = 1; i <= buckets; i++)
        index->starts[i] += index->starts[i - 1];
    for (const worker *w = b->workers; w < end; w++) {
        for (size_t i = w->entries.count; i-- > 0;) {
            index_entry entry = w->entries.items[i];
            index->entries[--index->starts[entry.hash & index->bucket_mask]] = entry;
        }
    }
    return DWK_OK;
}

static int compare_failures(const void *left, const void *right)
{
    return dwki_compare_u64(((const unit_failure *)left)->order,
                            ((const unit_failure *)right)->order);
}

static dwk_status keep_failures(builder *b, name_index *index, dwki_arena *arena, dwk_error *error)
{
    worker *first = b->workers;
    for (const worker *w = first + 1; w < first + b->worker_count; w++) {
        for (size_t i = 0; i < w->failures.count; i++)
            DWKI_TRY(DWKI_PUSH(b->memory, &first->failures, error, w->failures.items[i]));
    }
    size_t count = index->failure_count = first->failures.count;
    DWKI_TRY(dwki_sort(b->memory, first->failures.items, count, sizeof(unit_failure),
                       compare_failures, error));
    index->failures = dwki_arena_allocate(arena, count + 1, sizeof *index->failures, error);
    if (!index->failures)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        index->failures[i] = first->failures.items[i].error;
    return DWK_OK;
}

static dwk_status build_index(const void *owner, dwki_arena *arena, void **result, dwk_error *error)
{
    const index_request *request = owner;
    name_index *index = dwki_arena_allocate(arena, 1, sizeof *index, error);
    if (!index)
        return DWK_E_NO_MEMORY;
    *result = index;
    builder b = {.kind = request->kind, .memory = dwki_context_memory(request->context)};
    do {
        b.workers[b.worker_count++].builder = &b;
    } while (b.worker_count < request->jobs && b.worker_count < MAX_THREADS);

    dwk_status status = gather(&b, request, error);
    if (status == DWK_OK)
        status = keep_entries(&b, index, arena, error);
    if (status == DWK_OK)
        status = keep_failures(&b, index, arena, error);
    for (worker *w = b.workers; w < b.workers + b.worker_count; w++) {
        dwki_release(b.memory, w->entries.items);
        dwki_release(b.memory, w->failures.items);
    }
    dwki_release(b.memory, b.units.items);
    dwki_release(b.memory, b.met.slots);
    return status;
}

typedef struct index_slots {
    _Atomic(void *) slots[DWKI_INDEX_KINDS];
} index_slots;

static dwk_status build_slots(const void *context, dwki_arena *arena, void **result,
                              dwk_error *error)
{
    (void)context;
    *result = dwki_arena_allocate(arena, 1, sizeof(index_slots), error);
    return *result ? DWK_OK : DWK_E_NO_MEMORY;
}

dwk_status dwki_name_index_find(dwki_name_search *search, const dwk_context *context,
                                dwki_index_kind kind, const char *text, dwk_error *error)
{
    static const dwki_cache slots_cache = {build_slots};
    static const dwki_cache index_cache = {build_index};
    const index_request request = {context, kind, search->options.jobs};
    void *cached;
    DWKI_TRY(dwki_context_cached(context, &slots_cache, &cached, error));
    DWKI_TRY(dwki_slot_cached(context, &((index_slots *)cached)->slots[kind], &index_cache,
                              &request, &cached, error));
    const name_index *index = cached;
    for (size_t i = 0; i < index->failure_count; i++)
        DWKI_TRY(dwki_name_skip(search, &index->failures[i], error));

    uint32_t hash = hash_name(kind, text);
    const uint32_t *start = &index->starts[hash & index->bucket_mask];
    for (uint32_t i = start[0]; i < start[1]; i++) {
        index_entry entry = index->entries[i];
        if (entry.hash != hash)
            continue;
        const dwk_unit *unit = index->units[entry.unit];
        dwk_die die;
        DWKI_TRY(
            dwk_unit_die_at(unit, dwk_unit_get_info(unit)->offset + entry.offset, &die, error));
        if (kind == DWKI_INDEX_TEMPLATES
                ? dwki_name_is_spelled(&die, (dwki_name_part){text, strlen(text)})
                : dwki_name_is_exact(&die, text))
            DWKI_TRY(DWKI_PUSH(search->memory, &search->found, error, die));
    }
    return DWK_OK;
}
