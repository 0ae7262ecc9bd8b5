/* Which abbreviation tables a context keeps.
 *
 * The first megabytes of them are kept for good, and are read with no locking. Later ones are lent
 * from a ring whose places are used again, so that the tables of one pass over any file take
 * bounded memory. A caller who comes back to units so often that the section has been parsed
 * several times over is not streaming, and has every table kept from then on. */
#include "sections/info/abbrev_table.h"

enum {
    MAX_KEPT_SIZE = 8 << 20,
    MAX_LENT_SIZE = 2 << 20,
    LOAN_COUNT = 128,
    MAX_STREAM_PASSES = 4,
    /* Tables may overlap, so their sum is bounded by a multiple of the section. */
    MAX_TABLE_OVERLAP = 64,
};

/* A borrower raises `users` and then checks `ticket`. The store clears `ticket` and then checks
 * `users`. So one of them sees the other, and a table in use is never released. */
struct dwki_abbrev_loan {
    atomic_size_t users;
    atomic_size_t ticket; /* 0 if there is no table */
    const dwki_abbrev_table *table;
    dwki_arena arena;
};

typedef struct table_source {
    const dwk_section *section;
    dwk_reader reader;
    dwk_encoding encoding;
} table_source;

static bool is_table_of(const dwki_abbrev_table *table, const table_source *source)
{
    return table->start == dwk_reader_rest(&source->reader).data &&
           dwki_encoding_key(table->encoding) == dwki_encoding_key(source->encoding);
}

static uint64_t hash_of(const table_source *source)
{
    return dwki_hash_mix(dwki_encoding_key(source->encoding), dwk_reader_offset(&source->reader));
}

static const dwki_abbrev_table *find_kept(const dwki_abbrev_store *store,
                                          const table_source *source)
{
    uint64_t hash = hash_of(source);
    size_t probe = 0;
    for (const dwki_hash_slot *slot; (slot = dwki_hash_next(&store->tables, hash, &probe));) {
        if (is_table_of(slot->item, source))
            return slot->item;
    }
    return NULL;
}

static dwk_status keep(dwki_abbrev_store *store, const table_source *source,
                       const dwki_abbrev_table **table, dwk_error *error)
{
    DWKI_TRY(dwki_abbrev_table_build(store, &store->arena, source->section, source->reader,
                                     source->encoding, table, error));
    store->kept_input += (*table)->input_size;
    store->kept_size += (*table)->size;
    return dwki_hash_add(store->arena.memory, &store->tables, hash_of(source), *table, error);
}

/* Empties a loan, unless it is in use. */
static bool recall(dwki_abbrev_store *store, dwki_abbrev_loan *loan)
{
    size_t ticket = atomic_exchange(&loan->ticket, 0);
    if (ticket != 0 && atomic_load(&loan->users) != 0) {
        atomic_store(&loan->ticket, ticket);
        return false;
    }
    store->lent_size -= ticket != 0 ? loan->table->size : 0;
    dwki_arena_release(&loan->arena);
    return true;
}

/* The newest loans come first, since units that share a table are most often neighbours. */
static dwki_abbrev_loan *find_lent(const dwki_abbrev_store *store, const table_source *source)
{
    for (size_t age = 0; age < LOAN_COUNT; age++) {
        dwki_abbrev_loan *loan = &store->loans[(store->last_ticket - age) % LOAN_COUNT];
        if (atomic_load(&loan->ticket) != 0 && is_table_of(loan->table, source))
            return loan;
    }
    return NULL;
}

/* DWK_NOT_FOUND if every loan is in use. */
static dwk_status add_loan(dwki_abbrev_store *store, const table_source *source,
                           dwki_abbrev_loan **result, dwk_error *error)
{
    for (size_t i = 1; i <= LOAN_COUNT && store->lent_size > MAX_LENT_SIZE; i++)
        recall(store, &store->loans[(store->last_ticket + i) % LOAN_COUNT]);
    for (size_t i = 0; i < LOAN_COUNT && store->last_ticket < SIZE_MAX; i++) {
        dwki_abbrev_loan *loan = &store->loans[++store->last_ticket % LOAN_COUNT];
        if (!recall(store, loan))
            continue;
        loan->arena.memory = store->arena.memory;
        DWKI_TRY(dwki_abbrev_table_build(store, &loan->arena, source->section, source->reader,
                                         source->encoding, &loan->table, error));
        store->lent_input += loan->table->input_size;
        store->lent_size += loan->table->size;
        atomic_store(&loan->ticket, store->last_ticket);
        *result = loan;
        return DWK_OK;
    }
    return DWK_NOT_FOUND;
}

/* DWK_NOT_FOUND if the table is to be kept instead. */
static dwk_status lend(dwki_abbrev_store *store, const table_source *source,
                       dwki_abbrev_loan **loan, dwk_error *error)
{
    if (store->kept_size < MAX_KEPT_SIZE ||
        store->lent_input / MAX_STREAM_PASSES > store->section_size)
        return DWK_NOT_FOUND;
    if (!store->loans)
        store->loans = dwki_arena_allocate(&store->arena, LOAN_COUNT, sizeof *store->loans, error);
    if (!store->loans)
        return DWK_E_NO_MEMORY;
    *loan = find_lent(store, source);
    return *loan ? DWK_OK : add_loan(store, source, loan, error);
}

/* With the lock held. */
static dwk_status provide(dwki_abbrev_store *store, dwk_unit *unit, const table_source *source,
                          dwki_abbrevs *abbrevs, dwk_error *error)
{
    if (source->section->bytes.size > store->section_size)
        store->section_size = source->section->bytes.size;
    *abbrevs = (dwki_abbrevs){.table = find_kept(store, source)};
    if (!abbrevs->table) {
        dwki_abbrev_loan *loan = NULL;
        dwk_status status = lend(store, source, &loan, error);
        if (status == DWK_OK) {
            atomic_fetch_add(&loan->users, 1);
            atomic_store(&unit->abbrev_ticket, atomic_load(&loan->ticket));
            *abbrevs = (dwki_abbrevs){loan->table, loan};
        }
        if (status != DWK_NOT_FOUND)
            return status;
        /* A unit that has been read once may have open cursors, so it is never refused. */
        if (store->kept_input / MAX_TABLE_OVERLAP > store->section_size &&
            atomic_load(&unit->abbrev_ticket) == 0)
            return dwki_section_fail(source->section, DWK_E_LIMIT,
                                     "past the limit on how often abbreviation tables overlap",
                                     dwk_reader_offset(&source->reader), MAX_TABLE_OVERLAP, error);
        DWKI_TRY(keep(store, source, &abbrevs->table, error));
    }
    atomic_store_explicit(&unit->abbrevs, abbrevs->table, memory_order_release);
    return DWK_OK;
}

dwk_status dwki_abbrevs_load(const dwk_unit *unit, dwki_abbrevs *abbrevs, dwk_error *error)
{
    dwki_abbrev_store *store = &dwki_mutable_context(unit->info.context)->abbrevs;
    size_t ticket = atomic_load(&unit->abbrev_ticket);
    if (ticket != 0) {
        dwki_abbrev_loan *loan = &store->loans[ticket % LOAN_COUNT];
        atomic_fetch_add(&loan->users, 1);
        if (atomic_load(&loan->ticket) == ticket) {
            *abbrevs = (dwki_abbrevs){loan->table, loan};
            return DWK_OK;
        }
        dwki_abbrev_loan_return(loan);
    }
    table_source source = {.encoding = unit->info.encoding};
    DWKI_TRY(dwki_abbrev_table_locate(unit, &source.section, &source.reader, error));
    dwki_context_lock(unit->info.context, &store->lock);
    dwk_status status = provide(store, dwki_mutable_unit(unit), &source, abbrevs, error);
    dwki_context_unlock(unit->info.context, &store->lock);
    return status;
}

void dwki_abbrev_loan_return(dwki_abbrev_loan *loan)
{
    atomic_fetch_sub(&loan->users, 1);
}

void dwki_abbrev_store_release(dwki_abbrev_store *store)
{
    for (size_t i = 0; store->loans && i < LOAN_COUNT; i++)
        dwki_arena_release(&store->loans[i].arena);
    dwki_release(store->arena.memory, store->abbrevs.slots);
    dwki_release(store->arena.memory, store->tables.slots);
    dwki_release(store->arena.memory, store->parsed.items);
    dwki_arena_release(&store->arena);
}
