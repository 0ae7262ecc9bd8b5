/* A search structure for address ranges that may nest or overlap. */
#ifndef DWKI_QUERY_INTERVALS_H
#define DWKI_QUERY_INTERVALS_H

#include "sections/context/services.h"

typedef struct dwki_interval {
    uint64_t begin;
    uint64_t end;
    uint32_t value;
    uint32_t outer; /* how far back the nearest interval is that holds `begin`, or 0 */
} dwki_interval;

typedef DWKI_ARRAY(dwki_interval) dwki_interval_array;

typedef struct dwki_intervals {
    const dwki_interval *items;
    size_t count;
} dwki_intervals;

dwk_status dwki_interval_add(dwki_memory *memory, dwki_interval_array *array, dwk_range range,
                             size_t value, dwk_error *error);

/* Sorts `array`, and copies it to `arena` ready for searching. */
dwk_status dwki_intervals_build(dwki_interval_array *array, dwki_arena *arena,
                                dwki_intervals *intervals, dwk_error *error);

/* The intervals that hold `address`, or NULL after the last. Those that begin later come first,
 * and of those that begin together, the ones with smaller values. */
const dwki_interval *dwki_interval_first(const dwki_intervals *intervals, uint64_t address);
const dwki_interval *dwki_interval_next(const dwki_interval *interval, uint64_t address);

#endif
