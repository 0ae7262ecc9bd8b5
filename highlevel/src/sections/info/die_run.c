#include "sections/info/die_run.h"

#include "sections/info/value.h"

#include <stdalign.h>

enum {
    /* No DIE of the common shapes takes as many bytes. Each starts at least this far from the
     * section's end, which bounds every read, and is accepted only if it ends within its unit. */
    MARGIN = 520,
    /* The processor does not read ahead across pages by itself. */
    PREFETCH_DISTANCE = 2048,
};

/* A DIE's `tag`, `depth` and `abbrev_` start as a copy of its entry. */
#define DIE_TAIL offsetof(dwk_die, tag)
_Static_assert(offsetof(dwki_abbrev_entry, abbrev) == offsetof(dwk_die, abbrev_) - DIE_TAIL, "");

/* An attribute's `raw`, `name` and `form` are made at once, from the two halves of its spec. */
typedef uint64_t word_pair __attribute__((vector_size(16), aligned(alignof(dwki_spec)), may_alias));
#define ATTR_TAIL offsetof(dwk_attr, raw)
_Static_assert(offsetof(dwki_spec, name) == offsetof(dwk_attr, name) - ATTR_TAIL, "");
_Static_assert(offsetof(dwki_spec, form) == offsetof(dwk_attr, form) - ATTR_TAIL, "");
_Static_assert(offsetof(dwki_spec, mask) == sizeof(word_pair), "");

DWKI_ALWAYS_INLINE void decode_fixed_value(const dwk_unit *unit, const uint8_t *data, size_t offset,
                                           const dwki_spec *spec, dwk_attr *attr)
{
    const word_pair *halves = (const word_pair *)spec;
    word_pair tail = ((word_pair){dwki_load_le64(data + offset), 0} & halves[1]) | halves[0];
    attr->unit = unit;
    memcpy((char *)attr + ATTR_TAIL, &tail, sizeof tail);
    attr->offset = offset;
}

/* Decoding a whole group costs less than the mispredicted end of a loop over attributes. */
DWKI_ALWAYS_INLINE void decode_fixed(const dwk_unit *unit, const uint8_t *data, size_t values,
                                     const dwki_spec *spec, dwk_attr *attr, const dwk_attr *end)
{
    do {
#pragma GCC unroll 8
        for (size_t i = 0; i < DWKI_SPEC_GROUP; i++)
            decode_fixed_value(unit, data, values + spec[i].prefix_offset, &spec[i], &attr[i]);
        attr += DWKI_SPEC_GROUP;
        spec += DWKI_SPEC_GROUP;
    } while (attr < end);
}

/* For a DIE with short blocks, or with one string of `string_size` bytes. */
static DWKI_NOINLINE void decode_varied(const dwk_unit *unit, size_t offset, size_t string_size,
                                        const dwki_spec *spec, dwk_attr *attr, const dwk_attr *end)
{
    const uint8_t *data = unit->info.section->bytes.data;
    for (; attr < end; spec++, attr++) {
        decode_fixed_value(unit, data, offset, spec, attr);
        if (DWKI_LIKELY(spec->layout.kind == DWKI_LAYOUT_FIXED)) {
            offset += spec->layout.size;
        } else {
            size_t size = spec->layout.kind == DWKI_LAYOUT_STRING ? string_size : data[offset];
            attr->raw = size;
            offset += size + 1;
        }
    }
}

/* The size of what a DIE's blocks or string hold, or SIZE_MAX if that is not short. */
DWKI_ALWAYS_INLINE size_t variable_size(unsigned shape, const uint8_t *value)
{
    if (shape == DWKI_SHAPE_STRING) {
        uint64_t zeros = dwki_zero_bytes(dwki_load_le64(value));
        return zeros ? (unsigned)__builtin_ctzll(zeros) / 8 : SIZE_MAX;
    }
    size_t first = value[0];
    if (shape == DWKI_SHAPE_TWO_BLOCKS)
        return first < 0x80 && value[1 + first] < 0x80 ? first + value[1 + first] : SIZE_MAX;
    if (shape == DWKI_SHAPE_BLOCK)
        return first < 0x80 ? first : SIZE_MAX;
    return shape == DWKI_SHAPE_FIXED ? 0 : SIZE_MAX;
}

/* What a loop does beside passing DIEs. Each caller gives constants, and so gets its own loop. */
typedef struct run_job {
    bool keeps;
    bool keeps_nulls;
    bool decodes;
    bool counts;
    uint32_t stop_depth;
} run_job;

/* Where a loop stands, and where it must stop. */
typedef struct cursor {
    const dwk_unit *unit;
    const uint8_t *data;
    size_t at;
    size_t first_byte; /* of the DIE there */
    size_t limit;
    int64_t height; /* above the depth to stop at */
    dwk_die *die;
    dwk_attr *attr;
    uintptr_t last_group;
    uint32_t *attr_count;
} cursor;

/* The DIE at a cursor. */
typedef struct found_die {
    size_t code;
    size_t code_size;
    const dwki_abbrev_entry *entry;
    size_t size;
    bool is_fixed;
    size_t variable_size;
} found_die;

/* False if the DIE is left for the general walk. */
DWKI_ALWAYS_INLINE bool take(cursor *c, const found_die found, const run_job job)
{
    const dwki_abbrev_entry *entry = found.entry;
    int64_t next_height = c->height + entry->depth_change;
    if (DWKI_UNLIKELY(c->at + found.size > c->limit || next_height <= 0))
        return false;
    size_t count = found.is_fixed ? entry->fixed_count : entry->abbrev->spec_count;
    /* A difference, since the sum may wrap near the top of a 32-bit address space. */
    uintptr_t attrs_end = (uintptr_t)c->attr + count * sizeof *c->attr;
    if (job.decodes && DWKI_UNLIKELY((intptr_t)(c->last_group - attrs_end) < 0))
        return false;
    size_t kept = job.keeps_nulls || found.code != 0, values = c->at + found.code_size;
    if (job.keeps) {
        c->die->unit = c->unit;
        memcpy((char *)c->die + DIE_TAIL, entry, sizeof *entry);
        c->die->offset = c->at;
        c->die->depth = (uint32_t)c->height;
        c->die = (dwk_die *)((char *)c->die + (-kept & sizeof *c->die));
    }
    if (job.counts) {
        *c->attr_count = (uint32_t)count;
        c->attr_count += kept;
    }
    c->height = next_height;
    c->at += found.size;
    if (job.decodes) {
        dwk_attr *first = c->attr;
        c->attr += count;
        if (found.is_fixed)
            decode_fixed(c->unit, c->data, values, entry->abbrev->specs, first, c->attr);
        else
            decode_varied(c->unit, values, found.variable_size, entry->abbrev->specs, first,
                          c->attr);
    }
    return true;
}

/* `bytes` is at the last byte of the DIE's code. */
DWKI_ALWAYS_INLINE bool take_sized(cursor *c, const uint8_t *bytes, found_die found,
                                   const run_job job)
{
    if (DWKI_UNLIKELY(found.variable_size == SIZE_MAX))
        return false;
    found.size = found.code_size - 1 + found.entry->size + found.variable_size;
    c->first_byte = (bytes + found.entry->size)[found.variable_size];
    return take(c, found, job);
}

DWKI_ALWAYS_INLINE bool take_hinted(cursor *c, const dwki_abbrev_entry *dense, unsigned shape,
                                    size_t variable, const run_job job)
{
    const uint8_t *bytes = c->data + c->at;
    found_die found = {.code = c->first_byte,
                       .code_size = 1,
                       .entry = &dense[c->first_byte],
                       .variable_size = variable_size(shape, bytes + variable)};
    return take_sized(c, bytes, found, job);
}

DWKI_ALWAYS_INLINE bool take_unhinted(cursor *c, const dwki_abbrev_entry *dense, size_t dense_count,
                                      const run_job job)
{
    const uint8_t *bytes = c->data + c->at;
    found_die found = {.code = c->first_byte, .code_size = 1};
    if (DWKI_UNLIKELY(found.code >= 0x80)) {
        if (DWKI_UNLIKELY(*++bytes >= 0x80))
            return false;
        found.code = (found.code & 0x7f) | (size_t)*bytes << 7;
        found.code_size++;
    }
    if (DWKI_UNLIKELY(found.code >= dense_count))
        return false;
    found.entry = &dense[found.code];
    found.variable_size = variable_size(found.entry->shape, bytes + found.entry->variable);
    return take_sized(c, bytes, found, job);
}

DWKI_ALWAYS_INLINE void pass_dies(dwki_die_run *run, const dwk_die_batch *batch, const run_job job)
{
    const dwk_bytes section = run->unit->info.section->bytes;
    const size_t end = (size_t)run->unit->info.end_offset;
    if (section.size - run->offset <= MARGIN)
        return;
    cursor c = {.unit = run->unit,
                .data = section.data,
                .at = run->offset,
                .limit = section.size - end < MARGIN ? section.size - MARGIN : end,
                .height = run->depth - job.stop_depth};
    const dwk_die *dies_end = job.keeps ? batch->dies + batch->die_capacity : NULL;
    if (job.keeps)
        c.die = batch->dies + run->die_count;
    if (job.counts)
        c.attr_count = batch->attr_counts + run->die_count;
    if (job.decodes) {
        c.attr = batch->attrs + run->attr_count;
        c.last_group = (uintptr_t)(batch->attrs + batch->attr_capacity - DWKI_SPEC_GROUP);
    }

    const dwki_abbrev_table *table = run->table;
    const dwki_abbrev_entry *dense = table->dense;
    c.first_byte = c.data[c.at];
    for (size_t hint = table->hints[c.first_byte]; !job.keeps || c.die < dies_end;) {
        const uint8_t *bytes = c.data + c.at;
        if (DWKI_LIKELY((int8_t)hint > 0)) {
            found_die found = {c.first_byte, 1, &dense[c.first_byte], hint, true, 0};
            /* These two loads are all that the next turn waits for, so they start first. */
            c.first_byte = bytes[found.size];
            hint = table->hints[c.first_byte];
            dwki_prefetch(bytes, PREFETCH_DISTANCE);
            if (!take(&c, found, job))
                break;
        } else if (hint >= DWKI_HINT_STRING) {
            if (!take_hinted(&c, dense, DWKI_SHAPE_STRING, hint - DWKI_HINT_STRING, job))
                break;
            hint = table->hints[c.first_byte];
        } else if (hint >= DWKI_HINT_TWO_BLOCKS) {
            if (!take_hinted(&c, dense, DWKI_SHAPE_TWO_BLOCKS, hint - DWKI_HINT_TWO_BLOCKS, job))
                break;
            hint = table->hints[c.first_byte];
        } else {
            if (!take_unhinted(&c, dense, table->dense_count, job))
                break;
            hint = table->hints[c.first_byte];
        }
    }
    run->offset = c.at;
    run->depth = c.height + job.stop_depth;
    if (job.keeps)
        run->die_count = (size_t)(c.die - batch->dies);
    if (job.decodes)
        run->attr_count = (size_t)(c.attr - batch->attrs);
}

void dwki_die_run_skip(dwki_die_run *run, uint32_t stop_depth)
{
    pass_dies(run, NULL, (run_job){.stop_depth = stop_depth});
}

void dwki_die_run_keep(dwki_die_run *run, const dwk_die_batch *batch, bool keeps_nulls)
{
    if (keeps_nulls)
        pass_dies(run, batch, (run_job){.keeps = true, .keeps_nulls = true});
    else
        pass_dies(run, batch, (run_job){.keeps = true});
}

void dwki_die_run_decode(dwki_die_run *run, const dwk_die_batch *batch, bool keeps_nulls)
{
    if (run->unit->info.encoding.big_endian || batch->attr_capacity < DWKI_SPEC_GROUP)
        return;
    run_job job = {.keeps = true, .keeps_nulls = keeps_nulls, .decodes = true};
    job.counts = batch->attr_counts != NULL;
    if (job.counts || keeps_nulls)
        pass_dies(run, batch, job);
    else
        pass_dies(run, batch, (run_job){.keeps = true, .decodes = true});
}
