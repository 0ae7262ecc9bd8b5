/* Abbreviations compiled for the DIE readers.
 *
 * The units of a program declare much the same abbreviations, so each distinct one is compiled
 * once for the context, and a table only maps its codes to those. */
#ifndef DWKI_SECTIONS_COMPILED_ABBREV_H
#define DWKI_SECTIONS_COMPILED_ABBREV_H

#include "sections/context/layout.h"

#include <dwki/form.h>

/* Attributes can take no bytes, so this bounds the work per byte of DIEs. */
#define DWKI_MAX_ATTRIBUTES 1024

/* Fixed-size values are decoded this many at a time, so specs are padded to a multiple of it. */
#define DWKI_SPEC_GROUP 3

/* An attribute. A fixed-size value is `(next 8 bytes & mask) | constant` in a little-endian
 * file, which also covers the forms that take no bytes. */
typedef struct dwki_spec {
    _Alignas(max_align_t) uint64_t constant;
    uint32_t name;
    uint32_t form;
    uint64_t mask;
    dwki_layout layout;
    uint16_t prefix_offset; /* of the value, if only fixed-size ones come before it */
} dwki_spec;

/* To skip a DIE: pass the fixed prefix, then for each step one value and a run of fixed ones. */
typedef struct dwki_skip_step {
    uint16_t fixed_after;
    dwki_layout layout;
} dwki_skip_step;

/* The shapes of DIE that a walk passes with no look at the abbreviation. */
enum {
    DWKI_SHAPE_OTHER,
    DWKI_SHAPE_FIXED,
    DWKI_SHAPE_BLOCK,      /* fixed but for one block with a length of one byte */
    DWKI_SHAPE_TWO_BLOCKS, /* the same with two in a row, as in a call site's parameter */
    DWKI_SHAPE_STRING,     /* fixed but for one string */
};

/* What a walk needs of an abbreviation, so that most DIEs cost one load. */
typedef struct dwki_abbrev_entry {
    uint32_t tag;
    uint8_t shape;
    uint8_t size; /* with a code of one byte, and an empty block or string */
    union {
        uint8_t variable;    /* where the block or string is in such a DIE */
        uint8_t fixed_count; /* or how many attributes a DIE of fixed shape has */
    };
    int8_t depth_change;
    const struct dwki_abbrev *abbrev; /* NULL for a code that the table lacks */
} dwki_abbrev_entry;

typedef struct dwki_abbrev {
    dwki_abbrev_entry entry;
    dwk_bytes declaration; /* a copy of its bytes after the code, just before this struct */
    uint32_t encoding_key;
    uint16_t spec_count;
    uint16_t prefix_count; /* of the fixed-size attributes at the start */
    uint16_t prefix_size;
    uint16_t step_count;
    const dwki_skip_step *steps;
    dwki_spec specs[];
} dwki_abbrev;

typedef struct dwki_coded_abbrev {
    uint64_t code;
    const dwki_abbrev *abbrev;
} dwki_coded_abbrev;

/* What a code of one byte tells of its DIE: nothing if 0, or else the sum of a kind and a number.
 */
enum {
    DWKI_HINT_FIXED = 0,         /* and the DIE's size */
    DWKI_HINT_TWO_BLOCKS = 0x80, /* and where they are in it */
    DWKI_HINT_STRING = 0xc0,     /* and where that is */
    DWKI_HINT_END = 0x100,
};

typedef struct dwki_abbrev_table {
    /* By a DIE's first byte. They come first, since a load with no displacement is a cycle faster
     * on AMD's processors. */
    uint8_t hints[256];
    const dwki_abbrev_entry *dense; /* by code; entry 0 is the null entry's */
    size_t dense_count;
    const dwki_coded_abbrev *sparse; /* the larger codes, sorted */
    size_t sparse_count;
    const dwk_error *problem; /* what ended the table early, if anything */
    const uint8_t *start;
    dwk_encoding encoding;
    uint64_t input_size; /* what was read to build it */
    size_t size;         /* what it takes in memory */
} dwki_abbrev_table;

dwk_status dwki_abbrev_compile(dwki_arena *arena, const dwk_section *section, uint64_t offset,
                               dwk_encoding encoding, const dwki_abbrev **result, dwk_error *error);

/* All of an encoding that the sizes of forms depend on. */
static inline uint32_t dwki_encoding_key(dwk_encoding encoding)
{
    return (uint32_t)encoding.address_size << 16 | (uint32_t)encoding.offset_size << 8 |
           (encoding.version <= 2);
}

typedef struct dwki_abbrev_loan dwki_abbrev_loan;

/* A unit's table, which may be used until it is returned. What its entries point to lasts as long
 * as the context. */
typedef struct dwki_abbrevs {
    const dwki_abbrev_table *table;
    dwki_abbrev_loan *loan; /* NULL if the table is kept */
} dwki_abbrevs;

dwk_status dwki_abbrevs_load(const dwk_unit *unit, dwki_abbrevs *abbrevs, dwk_error *error);
void dwki_abbrev_loan_return(dwki_abbrev_loan *loan);

static inline dwk_status dwki_abbrevs_borrow(const dwk_unit *unit, dwki_abbrevs *abbrevs,
                                             dwk_error *error)
{
    *abbrevs = (dwki_abbrevs){atomic_load_explicit(&unit->abbrevs, memory_order_acquire), NULL};
    return DWKI_LIKELY(abbrevs->table) ? DWK_OK : dwki_abbrevs_load(unit, abbrevs, error);
}

static inline void dwki_abbrevs_return(dwki_abbrevs abbrevs)
{
    if (DWKI_UNLIKELY(abbrevs.loan))
        dwki_abbrev_loan_return(abbrevs.loan);
}

/* The abbreviation for the code of the DIE at `offset`, or why there is none. */
dwk_status dwki_abbrev_find(const dwk_unit *unit, const dwki_abbrev_table *table, uint64_t code,
                            uint64_t offset, const dwki_abbrev **abbrev, dwk_error *error);

/* The abbreviation of a root DIE, found with no table where that is cheaper. DWK_NOT_FOUND
 * means that the table must decide. */
dwk_status dwki_abbrev_search(const dwk_unit *unit, uint64_t code, const dwki_abbrev **abbrev,
                              dwk_error *error);

#endif
