/* Walking DIEs in the order of the file. */
#include "sections/info/die_run.h"
#include "sections/info/value.h"

/* Beside the caller's flags. */
enum {
    PUBLIC_FLAGS = DWK_WALK_NULLS | DWK_WALK_CHILDREN,
    FINISHED = 1 << 16,
};

static dwk_die_iter begin(const dwk_unit *unit, uint64_t offset, uint32_t flags)
{
    return (dwk_die_iter){.unit_ = unit, .offset_ = offset, .flags_ = flags & PUBLIC_FLAGS};
}

dwk_die_iter dwk_die_begin(const dwk_unit *unit, uint32_t flags)
{
    return begin(unit, unit->info.root_offset, flags);
}

dwk_die_iter dwk_die_begin_at(const dwk_die *die, uint32_t flags)
{
    return begin(die->unit, die->offset, flags);
}

static dwk_status read_code(const dwk_unit *unit, const dwki_abbrev_table *table, size_t *offset,
                            const dwki_abbrev **abbrev, dwk_error *error)
{
    dwk_reader r = dwki_unit_reader(unit, *offset);
    uint64_t code = dwk_read_uleb128(&r);
    DWKI_TRY(dwki_section_status(unit->info.section, &r, error));
    DWKI_TRY(dwki_abbrev_find(unit, table, code, *offset, abbrev, error));
    *offset = (size_t)dwk_reader_offset(&r);
    return DWK_OK;
}

/* What one call of `walk` does. The choices are constants, so each caller gets its own loop. */
typedef struct walk_job {
    bool skips; /* keeps nothing, and stops on rising to `stop_depth` */
    bool decodes;
    uint32_t stop_depth;
    dwk_die_batch *batch;
} walk_job;

/* Reads entries until the batch is full, the walk ends or an entry is bad. A bad entry is not
 * passed, so the next call fails on it again. */
DWKI_ALWAYS_INLINE dwk_status walk(dwk_die_iter *iter, const dwki_abbrev_table *table,
                                   const walk_job job, dwk_error *error)
{
    const dwk_unit *unit = iter->unit_;
    const uint8_t *data = unit->info.section->bytes.data;
    const size_t end = (size_t)unit->info.end_offset, plain_end = dwki_unit_plain_end(unit);
    const uint32_t keeps_nulls = iter->flags_ & DWK_WALK_NULLS;
    const dwk_die_batch batch = job.skips ? (dwk_die_batch){0} : *job.batch;
    size_t offset = (size_t)iter->offset_, die_count = 0, attr_count = 0;
    int64_t depth = iter->depth_;
    dwk_status status = DWK_OK;

    while (job.skips || die_count < batch.die_capacity) {
        if (job.skips || batch.die_capacity > 1) {
            dwki_die_run run = {unit, table, offset, depth, die_count, attr_count};
            if (job.skips)
                dwki_die_run_skip(&run, job.stop_depth);
            else if (job.decodes)
                dwki_die_run_decode(&run, job.batch, keeps_nulls);
            else
                dwki_die_run_keep(&run, job.batch, keeps_nulls);
            offset = run.offset;
            depth = run.depth;
            die_count = run.die_count;
            attr_count = run.attr_count;
            if (!job.skips && die_count == batch.die_capacity)
                break;
        }
        if (DWKI_UNLIKELY(offset >= end)) {
            iter->flags_ |= FINISHED;
            break;
        }
        size_t code = data[offset], after = offset + 1;
        if (DWKI_UNLIKELY(code >= 0x80)) {
            bool has_two_bytes = after < end && data[after] < 0x80;
            code = has_two_bytes ? (code & 0x7f) | (size_t)data[after++] << 7 : SIZE_MAX;
        }
        const dwki_abbrev *abbrev =
            DWKI_LIKELY(code < table->dense_count) ? table->dense[code].abbrev : NULL;
        if (DWKI_UNLIKELY(!abbrev)) {
            size_t position = offset;
            const dwki_abbrev *found = NULL;
            status = read_code(unit, table, &position, &found, error);
            if (status != DWK_OK)
                break;
            after = position;
            abbrev = found;
        }

        const dwki_abbrev_entry *entry = &abbrev->entry;
        if (job.decodes) {
            size_t count = abbrev->spec_count;
            if (DWKI_UNLIKELY(count > batch.attr_capacity - attr_count)) {
                status = dwki_unit_fail(unit, DWK_E_LIMIT, "no room for a DIE's attributes", offset,
                                        count, die_count == 0 ? error : NULL);
                break;
            }
            if (dwki_values_read(unit, data, plain_end, abbrev->specs, count, &after,
                                 batch.attrs + attr_count, &status, error) < count)
                break;
            if (batch.attr_counts)
                batch.attr_counts[die_count] = (uint32_t)count;
            attr_count += count;
        } else {
            size_t values = after;
            after = dwki_values_try_skip(data, values, end, abbrev);
            if (DWKI_UNLIKELY(after > end)) {
                size_t position = values;
                status = dwki_values_skip(unit, abbrev, &position, error);
                if (status != DWK_OK)
                    break;
                after = position;
            }
        }

        if (!job.skips) {
            dwk_die *die = &batch.dies[die_count];
            die->unit = unit;
            die->offset = offset;
            die->tag = entry->tag;
            die->depth = (uint32_t)depth;
            die->abbrev_ = abbrev;
            die_count += (entry->tag | keeps_nulls) != 0;
        }
        offset = after;
        depth += entry->depth_change;
        if (DWKI_UNLIKELY(depth <= job.stop_depth)) {
            iter->flags_ |= depth <= 0 ? FINISHED : 0;
            break;
        }
    }

    iter->offset_ = offset;
    iter->depth_ = depth > 0 ? (uint32_t)depth : 0;
    if (job.skips)
        return status;
    job.batch->die_count = die_count;
    job.batch->attr_count = attr_count;
    if (die_count == 0)
        return status == DWK_OK ? DWK_END : status;
    iter->last_depth_ = batch.dies[die_count - 1].depth;
    return DWK_OK;
}

/* A cursor needs no clean-up, so it holds the unit's table only during a call. */
DWKI_ALWAYS_INLINE dwk_status walk_borrowing(dwk_die_iter *iter, const walk_job job,
                                             dwk_error *error)
{
    dwki_abbrevs abbrevs;
    DWKI_TRY(dwki_abbrevs_borrow(iter->unit_, &abbrevs, error));
    dwk_status status = walk(iter, abbrevs.table, job, error);
    dwki_abbrevs_return(abbrevs);
    return status;
}

static dwk_status walk_dies(dwk_die_iter *iter, dwk_die_batch *batch, dwk_error *error)
{
    return walk_borrowing(iter, (walk_job){.batch = batch}, error);
}

static dwk_status walk_attrs(dwk_die_iter *iter, dwk_die_batch *batch, dwk_error *error)
{
    return walk_borrowing(iter, (walk_job){.decodes = true, .batch = batch}, error);
}

/* DW_AT_sibling is not used: it may be wrong, and passing a DIE takes only a few cycles. */
static dwk_status rise_to(dwk_die_iter *iter, uint32_t depth, dwk_error *error)
{
    if (iter->flags_ & FINISHED || iter->depth_ <= depth)
        return DWK_OK;
    return walk_borrowing(iter, (walk_job){.skips = true, .stop_depth = depth}, error);
}

typedef dwk_status walker(dwk_die_iter *iter, dwk_die_batch *batch, dwk_error *error);

/* Gives one child a call, since each is followed by a skip. */
static dwk_status next_child(dwk_die_iter *iter, walker *walk_some, dwk_die_batch *batch,
                             dwk_error *error)
{
    dwk_die_batch one = *batch;
    one.die_capacity = 1;
    if (iter->depth_ == 0)
        DWKI_TRY(walk_dies(iter, &one, error));
    DWKI_TRY(rise_to(iter, 1, error));
    if (iter->flags_ & FINISHED)
        return DWK_END;
    DWKI_TRY(walk_some(iter, &one, error));
    batch->die_count = one.die_count;
    batch->attr_count = one.attr_count;
    return DWK_OK;
}

static dwk_status next(dwk_die_iter *iter, walker *walk_some, dwk_die_batch *batch,
                       dwk_error *error)
{
    batch->die_count = batch->attr_count = 0;
    if (batch->die_capacity == 0)
        return dwki_fail(error, DWK_E_ARGUMENT, "the batch has no room for a DIE");
    if (iter->flags_ & FINISHED)
        return DWK_END;
    return iter->flags_ & DWK_WALK_CHILDREN ? next_child(iter, walk_some, batch, error)
                                            : walk_some(iter, batch, error);
}

dwk_status dwk_die_next_batch(dwk_die_iter *iter, dwk_die *dies, size_t capacity, size_t *count,
                              dwk_error *error)
{
    dwk_die_batch batch = {.dies = dies, .die_capacity = capacity};
    dwk_status status = next(iter, walk_dies, &batch, error);
    *count = batch.die_count;
    return status;
}

dwk_status dwk_die_next(dwk_die_iter *iter, dwk_die *die, dwk_error *error)
{
    dwk_die found;
    size_t count;
    DWKI_TRY(dwk_die_next_batch(iter, &found, 1, &count, error));
    found.reserved_ = 0;
    *die = found;
    return DWK_OK;
}

dwk_status dwk_die_next_with_attrs(dwk_die_iter *iter, dwk_die_batch *batch, dwk_error *error)
{
    return next(iter, walk_attrs, batch, error);
}

dwk_status dwk_die_skip_children(dwk_die_iter *iter, dwk_error *error)
{
    return rise_to(iter, iter->last_depth_, error);
}

uint64_t dwk_die_iter_offset(const dwk_die_iter *iter)
{
    return iter->offset_;
}

uint32_t dwk_die_iter_depth(const dwk_die_iter *iter)
{
    return iter->depth_;
}
