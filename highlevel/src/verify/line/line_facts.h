/* What DIEs need to know of their line table. */
#ifndef DWKI_VERIFY_LINE_FACTS_H
#define DWKI_VERIFY_LINE_FACTS_H

#include "verify/lists/range_sets.h"

typedef struct dwki_line_facts {
    bool files_known;
    bool sequences_known;
    uint64_t first_file;
    uint64_t end_file;
    const dwk_section *section;
    dwki_owned_range *covered; /* by the live sequences; sorted and merged */
    size_t covered_count;
    uint64_t *sequence_offsets; /* rising */
    size_t sequence_count;
} dwki_line_facts;

/* The first file is 0 or 1, and where it is 1, a 0 stands for none. */
static inline bool dwki_is_sound_file(const dwki_line_facts *lines, uint64_t index)
{
    return index < lines->end_file || index == 0 || !lines->files_known;
}

#endif
