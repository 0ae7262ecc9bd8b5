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

/* An attribute. A fixed-size value is `(next 8 bytes & mask) | constant` in a little-endian
 * file, which also covers the forms that take no bytes. */
typedef struct dwki_spec {
    uint32_t name;
    uint32_t form;
    uint64_t mask;
    uint64_t constant;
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
    DWKI_SHAPE_FIXED,
    DWKI_SHAPE_BLOCK,      /* fixed but for one block with a length of one byte */
    DWKI_SHAPE_TWO_BLOCKS, /* the same with two in a row, as in a call site's parameter */
    DWKI_SHAPE_STRING,     /* fixed but for one string */
    DWKI_SHAPE_OTHER,
};

/* What a walk needs of an abbreviation, so that most DIEs cost one load. */
typedef struct dwki_abbrev_entry {
    const struct dwki_abbrev *abbrev; /* NULL for a code that the table lacks */
    uint32_t tag;
    uint8_t shape;
    uint8_t size;     /* with a code of one byte, and an empty block or string */
    uint8_t variable; /* where the block or string is in such a DIE */
    int8_t depth_change;
} dwki_abbrev_entry;

typedef struct dwki_abbrev {
    dwki_abbrev_entry entry;
    uint16_t spec_count;
    uint16_t prefix_count; /* of the fixed-size attributes at the start */
    uint16_t prefix_size;
    uint16_t step_count;
    const dwki_skip_step *steps;
    uint32_t encoding_key;
    dwk_bytes declaration; /* its bytes after the code */
    dwki_spec specs[];
} dwki_abbrev;

typedef struct dwki_sparse_abbrev {
    uint64_t code;
    dwki_abbrev_entry entry;
} dwki_sparse_abbrev;

typedef struct dwki_abbrev_table {
    const dwki_abbrev_entry *dense; /* by code; entry 0 is the null entry's */
    size_t dense_count;
    const dwki_sparse_abbrev *sparse; /* the larger codes, sorted */
    size_t sparse_count;
    const dwk_error *problem; /* what ended the table early, if anything */
    const uint8_t *start;
    dwk_encoding encoding;
} dwki_abbrev_table;

/* With the store's lock held: the compiled form of the abbreviation at the reader, which is moved
 * past it. DWK_END at the table's end. */
dwk_status dwki_abbrev_intern(dwki_abbrev_store *store, const dwk_section *section, dwk_reader *r,
                              dwk_encoding encoding, uint64_t *code, const dwki_abbrev **abbrev,
                              dwk_error *error);

/* All of an encoding that the sizes of forms depend on. */
static inline uint32_t dwki_encoding_key(dwk_encoding encoding)
{
    return (uint32_t)encoding.address_size << 16 | (uint32_t)encoding.offset_size << 8 |
           (encoding.version <= 2);
}

dwk_status dwki_unit_load_abbrevs(const dwk_unit *unit, const dwki_abbrev_table **table,
                                  dwk_error *error);

static inline dwk_status dwki_unit_abbrevs(const dwk_unit *unit, const dwki_abbrev_table **table,
                                           dwk_error *error)
{
    *table = atomic_load_explicit(&unit->abbrevs, memory_order_acquire);
    return *table ? DWK_OK : dwki_unit_load_abbrevs(unit, table, error);
}

/* The entry for the code of the DIE at `offset`, or why there is none. */
dwk_status dwki_abbrev_find(const dwk_unit *unit, const dwki_abbrev_table *table, uint64_t code,
                            uint64_t offset, const dwki_abbrev_entry **entry, dwk_error *error);

/* The abbreviation of a root DIE, found with no table where that is cheaper. DWK_NOT_FOUND
 * means that the table must decide. */
dwk_status dwki_abbrev_search(const dwk_unit *unit, uint64_t code, const dwki_abbrev **abbrev,
                              dwk_error *error);

#endif
