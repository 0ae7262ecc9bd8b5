/* What sections/, query/, dump/ and verify/ need from a context beyond the public API. */
#ifndef DWKI_SECTIONS_SERVICES_H
#define DWKI_SECTIONS_SERVICES_H

#include <dwarf/highlevel/attr.h>
#include <dwarf/lowlevel/form.h>
#include <dwki/memory.h>

dwki_memory *dwki_context_memory(const dwk_context *context);

/* The context that opened a companion file's, and for any other, itself. */
const dwk_context *dwki_context_program(const dwk_context *context);

static inline dwki_memory_watch dwki_context_watch(const dwk_context *context)
{
    return dwki_watch_begin(dwki_context_memory(context));
}

static inline dwki_memory_watch dwki_die_watch(const dwk_die *die)
{
    return dwki_context_watch(dwk_unit_get_info(die->unit)->context);
}

/* The executable ranges, sorted and merged. None if they are not known. */
const dwk_range *dwki_context_code(const dwk_context *context, size_t *count);

/* Instance 0 of a section that must be there: its absence is DWK_E_MISSING. */
dwk_status dwki_context_require(const dwk_context *context, dwk_section_id id,
                                const dwk_section **section, dwk_error *error);

/* The bytes loaded at `address`, to the end of their section. DWK_NOT_FOUND if none are. */
dwk_status dwki_context_bytes_at(const dwk_context *context, uint64_t address, dwk_bytes *bytes,
                                 dwk_error *error);

/* Where the relocation at `offset` of `section` points, in an unlinked object with several
 * sections of one name: changes `*target` if it is to another with the same id. */
dwk_status dwki_section_retarget(const dwk_section *section, uint64_t offset,
                                 const dwk_section **target, dwk_error *error);

/* The same for work under a memory watch. A failure leaves `*target` as it is. */
static inline void dwki_section_follow(const dwk_section *section, uint64_t offset,
                                       const dwk_section **target)
{
    (void)dwki_section_retarget(section, offset, target, NULL);
}

/* Starts to load the byte at `base + offset`, which need not exist. */
static inline void dwki_prefetch(const void *base, int64_t offset)
{
#ifdef __GNUC__
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)offset));
#else
    (void)base, (void)offset;
#endif
}

static inline dwk_reader dwki_section_reader(const dwk_section *section, uint64_t offset)
{
    dwk_reader reader = dwk_reader_begin(section->bytes, section->big_endian);
    dwk_reader_seek(&reader, offset);
    return reader;
}

/* Adds the file and section to a failure that lacks them. Passes any status through. */
static inline dwk_status dwki_in_section(const dwk_section *section, dwk_status status,
                                         dwk_error *error)
{
    if (status < 0 && error && !error->section) {
        error->file = section->file;
        error->section = section->name;
        error->section_instance = section->instance;
    }
    return status;
}

static inline dwk_status dwki_section_status(const dwk_section *section, const dwk_reader *reader,
                                             dwk_error *error)
{
    if (dwk_reader_ok(reader))
        return DWK_OK;
    /* Only the copy's address escapes, so the caller's reader can stay in registers. */
    dwk_reader failed = *reader;
    return dwki_in_section(section, dwk_reader_status(&failed, error), error);
}

static inline dwk_status dwki_section_fail(const dwk_section *section, dwk_status status,
                                           const char *what, uint64_t offset, uint64_t value,
                                           dwk_error *error)
{
    return dwki_in_section(section, dwki_fail_value(error, status, what, offset, value), error);
}

/* Something built on first need and kept until the context closes. Define one as a static const:
 * its address is the key. `build` allocates from `arena` what is to be kept, and runs with no
 * lock held; if two threads race, one result is dropped. A failure is not remembered, and nor
 * is a result that was built while memory was refused. */
typedef struct dwki_cache {
    dwk_status (*build)(const void *owner, dwki_arena *arena, void **result, dwk_error *error);
} dwki_cache;

/* The cache's value for a context or a unit, which is what `build` gets as `owner`. */
dwk_status dwki_context_cached(const dwk_context *context, const dwki_cache *cache, void **result,
                               dwk_error *error);
dwk_status dwki_unit_cached(const dwk_unit *unit, const dwki_cache *cache, void **result,
                            dwk_error *error);

/* For finer caches: `*slot` (NULL at first, in memory that lives as long as the context) gets
 * what `cache` builds for `owner`. */
dwk_status dwki_slot_cached(const dwk_context *context, _Atomic(void *) *slot,
                            const dwki_cache *cache, const void *owner, void **result,
                            dwk_error *error);

/* A unit's part of a section. */
typedef struct dwki_contribution {
    const dwk_context *context; /* of the file that holds the section */
    const dwk_section *section;
    uint64_t offset; /* what the unit's offsets count from: 0 outside packages */
    uint64_t end;
    uint64_t base; /* where its entries start, from DW_AT_addr_base and the like */
    bool has_base;
} dwki_contribution;

/* Where a unit keeps one kind of data. Name the plain section, such as DWK_SECTION_LOCLISTS: a
 * split unit is led to the `.dwo` one, or to its skeleton's for DWK_SECTION_ADDR and
 * DWK_SECTION_RANGES. DWK_E_MISSING if there is no such section. */
dwk_status dwki_unit_contribution(const dwk_unit *unit, dwk_section_id id, dwki_contribution *part,
                                  dwk_error *error);

/* The mapped object that describes `address`, and the address there. DWK_NOT_FOUND if none. */
dwk_status dwki_context_map_address(const dwk_context *context, uint64_t address,
                                    const dwk_context **object, uint64_t *object_address,
                                    dwk_error *error);

#endif
