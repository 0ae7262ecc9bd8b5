/* Which row of a unit's line table holds an address. No rows are stored: the index keeps the line
 * machine's state at every few rows, and a look-up runs the program from the nearest. */
#include "query/address/address_index.h"

#include "sections/line/line_internal.h"

#include <dwki/mem.h>

enum {
    ROWS_PER_CHECKPOINT = 16,
};

#define BEFORE_ZERO UINT64_MAX

typedef struct checkpoint {
    uint64_t address; /* of the first row that follows */
    uint64_t offset;
    dwk_line_row registers;
} checkpoint;

typedef struct sequence {
    size_t first_checkpoint;
    size_t checkpoint_count;
    uint32_t first_file;
    uint32_t first_line;
} sequence;

typedef struct row_index {
    dwk_line_table table;
    dwki_intervals ranges; /* to indexes in `sequences` */
    const sequence *sequences;
    const checkpoint *checkpoints;
    dwk_error damage;
} row_index;

typedef struct row_builder {
    dwki_memory *memory;
    dwki_interval_array ranges;
    DWKI_ARRAY(sequence) sequences;
    DWKI_ARRAY(checkpoint) checkpoints;
} row_builder;

static dwk_status end_sequence(row_builder *builder, const dwk_line_table *table,
                               const sequence *ended, uint64_t end, dwk_error *error)
{
    dwk_range range = {builder->checkpoints.items[ended->first_checkpoint].address, end};
    if (range.begin >= range.end || !dwki_range_is_live(table->context, table->unit, range)) {
        builder->checkpoints.count = ended->first_checkpoint;
        return DWK_OK;
    }
    DWKI_TRY(DWKI_PUSH(builder->memory, &builder->sequences, error, *ended));
    return dwki_interval_add(builder->memory, &builder->ranges, range, builder->sequences.count - 1,
                             error);
}

static dwk_status find_sequences(row_builder *builder, const dwk_line_table *table,
                                 dwk_error *error)
{
    dwk_line_iter iter = dwk_line_begin(table);
    dwk_line_row rows[ROWS_PER_CHECKPOINT];
    sequence open = {0};
    for (;;) {
        checkpoint before = {.offset = iter.offset_, .registers = iter.row_};
        size_t count;
        DWKI_TRY(dwk_line_next_batch(&iter, rows, ROWS_PER_CHECKPOINT, &count, error));
        before.address = rows[0].address;
        if (open.checkpoint_count == 0)
            open = (sequence){builder->checkpoints.count, 0, rows[0].file, rows[0].line};
        DWKI_TRY(DWKI_PUSH(builder->memory, &builder->checkpoints, error, before));
        open.checkpoint_count++;
        if (rows[count - 1].flags & DWK_LINE_END_SEQUENCE) {
            DWKI_TRY(end_sequence(builder, table, &open, rows[count - 1].address, error));
            open.checkpoint_count = 0;
        }
    }
}

static dwk_status keep_sequences(row_builder *builder, dwki_arena *arena, row_index *index,
                                 dwk_error *error)
{
    index->sequences = dwki_arena_keep(arena, builder->sequences.items, builder->sequences.count,
                                       sizeof(sequence), error);
    index->checkpoints = dwki_arena_keep(arena, builder->checkpoints.items,
                                         builder->checkpoints.count, sizeof(checkpoint), error);
    if (!index->sequences || !index->checkpoints)
        return DWK_E_NO_MEMORY;
    return dwki_intervals_build(&builder->ranges, arena, &index->ranges, error);
}

static dwk_status build_rows(const void *unit, dwki_arena *arena, void **result, dwk_error *error)
{
    row_index *index = *result = dwki_arena_allocate(arena, 1, sizeof *index, error);
    if (!index)
        return DWK_E_NO_MEMORY;
    row_builder builder = {.memory = arena->memory};
    dwk_error failure;
    dwk_status status = dwk_unit_line_table(unit, &index->table, &failure);
    if (status == DWK_OK)
        status = find_sequences(&builder, &index->table, &failure);
    status = dwki_note_damage(status, &failure, &index->damage, error);
    if (status == DWK_OK)
        status = keep_sequences(&builder, arena, index, error);
    dwki_release(builder.memory, builder.ranges.items);
    dwki_release(builder.memory, builder.sequences.items);
    dwki_release(builder.memory, builder.checkpoints.items);
    return status;
}

static const dwki_cache unit_rows = {build_rows};

dwk_status dwki_unit_sequences(const dwk_unit *unit, const dwki_intervals **sequences,
                               dwk_error *error)
{
    row_index *index;
    DWKI_TRY(dwki_unit_cached(unit, &unit_rows, (void **)&index, error));
    *sequences = &index->ranges;
    return DWK_OK;
}

/* How unlike a function's declaration the start of a sequence is. */
static uint64_t distance_from(const dwk_source_position *declared, const dwk_unit *unit,
                              const sequence *candidate)
{
    const char *file;
    bool same_file = declared->file &&
                     dwk_unit_file_path(unit, candidate->first_file, &file, NULL) == DWK_OK &&
                     strcmp(file, declared->file) == 0;
    /* A function's code starts at or after its name, so an earlier line wraps to a long way. */
    return (uint64_t)!same_file << 32 | (uint32_t)(candidate->first_line - declared->line);
}

/* Folded functions each keep a sequence at their one address, even if just one keeps its DIE. */
static const dwki_interval *sequence_of(const dwki_function *function, const row_index *index,
                                        const dwki_interval *first, uint64_t address)
{
    dwk_die die;
    dwk_source_position declared;
    if (dwk_unit_die_at(function->unit, function->offset, &die, NULL) != DWK_OK ||
        dwk_die_declared_at(&die, &declared, NULL) != DWK_OK)
        return first;
    const dwki_interval *best = first;
    uint64_t least = UINT64_MAX;
    for (const dwki_interval *range = first; range && range->begin == first->begin && least > 0;
         range = dwki_interval_next(range, address)) {
        uint64_t distance =
            distance_from(&declared, index->table.unit, &index->sequences[range->value]);
        if (distance < least) {
            least = distance;
            best = range;
        }
    }
    return best;
}

/* A cursor in the sequence that holds `address`, at its last checkpoint up to `start`. */
static dwk_status seek(const dwk_unit *unit, uint64_t address, const dwki_function *function,
                       uint64_t start, dwk_line_iter *iter, dwk_error *error)
{
    row_index *index;
    DWKI_TRY(dwki_unit_cached(unit, &unit_rows, (void **)&index, error));
    const dwki_interval *range = dwki_interval_first(&index->ranges, address);
    if (!range)
        return dwki_miss(&index->damage, error);
    if (function && dwki_interval_next(range, address))
        range = sequence_of(function, index, range, address);
    const sequence *found = &index->sequences[range->value];
    const checkpoint *first = &index->checkpoints[found->first_checkpoint];
    const checkpoint *from = first;
    if (start != BEFORE_ZERO)
        from += dwki_count_up_to(first + 1, found->checkpoint_count - 1, sizeof *first,
                                 offsetof(checkpoint, address), start);
    *iter = dwki_line_begin_at(&index->table, from->offset);
    iter->row_ = from->registers;
    return DWK_OK;
}

dwk_status dwki_row_at(const dwk_unit *unit, uint64_t address, const dwki_function *function,
                       dwk_line_row *row, dwk_error *error)
{
    dwk_line_iter iter;
    dwk_line_row rows[ROWS_PER_CHECKPOINT];
    size_t count;
    DWKI_TRY(seek(unit, address, function, address, &iter, error));
    DWKI_TRY(dwk_line_next_batch(&iter, rows, ROWS_PER_CHECKPOINT, &count, error));
    while (count > 1 && rows[count - 1].address > address)
        count--;
    *row = rows[count - 1];
    return DWK_OK;
}

dwk_status dwki_rows_before(const dwk_unit *unit, uint64_t address, const dwki_function *function,
                            dwk_line_iter *iter, dwk_error *error)
{
    return seek(unit, address, function, address - 1, iter, error);
}

dwk_status dwki_row_position(const dwk_unit *unit, const dwk_line_row *row,
                             dwk_source_position *position, dwk_error *error)
{
    *position = (dwk_source_position){
        .line = row->line, .column = row->column, .discriminator = row->discriminator};
    return dwk_unit_file_path(unit, row->file, &position->file, error);
}
