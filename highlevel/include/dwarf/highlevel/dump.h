/* Sections and DIEs as text, in the format of llvm-dwarfdump. The format is for people and may
 * gain detail between releases.
 *
 * A dump goes on past bad input. Each problem goes to the options' `report`, and the call then
 * returns the first one. It stops early only when the sink refuses, with DWK_E_IO, or at the
 * options' `output_limit`, with DWK_E_LIMIT. */
#ifndef DWK_HIGHLEVEL_DUMP_H
#define DWK_HIGHLEVEL_DUMP_H

#include <dwarf/highlevel/die.h>

DWK_BEGIN_DECLS

enum {
    DWK_DUMP_VERBOSE = 1 << 0,         /* show how everything is encoded */
    DWK_DUMP_FORMS = 1 << 1,           /* show each attribute's form */
    DWK_DUMP_NO_ADDRESSES = 1 << 2,    /* leave out offsets and addresses, for diff */
    DWK_DUMP_COLOR = 1 << 3,           /* with ANSI escape sequences */
    DWK_DUMP_CHILDREN = 1 << 4,        /* with a single DIE, show what is below it */
    DWK_DUMP_PARENTS = 1 << 5,         /* with a single DIE, show what is above it */
    DWK_DUMP_SPLIT_UNITS = 1 << 6,     /* after a skeleton, show its split unit's DIEs */
    DWK_DUMP_SUMMARIZE_TYPES = 1 << 7, /* one line for each type unit, and no other unit */
    DWK_DUMP_EMPTY_SECTIONS = 1 << 8,  /* give an absent or empty section its heading too */
    /* For text that must match LLVM's: its names for registers, such as W29 for X29, and numbers
     * for the files of a split compilation unit. */
    DWK_DUMP_LLVM_NAMES = 1 << 9,
};

typedef struct dwk_dump_options {
    size_t struct_size;
    uint32_t flags;
    uint32_t jobs;          /* threads that format units; by default, the caller's alone */
    uint32_t child_levels;  /* levels of DIEs to show, the first included; by default, all */
    uint32_t parent_levels; /* parents to show with DWK_DUMP_PARENTS; by default, all */
    /* Hears of each problem once the text before it has reached the sink. Like the sink, it is
     * called from one thread at a time, which with several `jobs` may not be the caller's. */
    void (*report)(void *user, const dwk_error *error);
    void *user;
    /* Optional, for the types in exception tables. Writes a symbol's readable name, or returns
     * false with nothing written. */
    bool (*demangle)(void *user, const char *symbol, dwk_sink sink);
    /* In bytes, for one call. By default, 16 MiB and 512 times the size of the DWARF. */
    uint64_t output_limit;
    /* If there are any, a child is shown, with what is below it, only if it has one of these. */
    const uint32_t *child_tags;
    size_t child_tag_count;
} dwk_dump_options;

/* Writes a heading and the contents of every section of the context that has that id.
 * DWK_NOT_FOUND if there is none. */
DWK_API dwk_status dwk_dump_section(const dwk_context *context, dwk_section_id id,
                                    const dwk_dump_options *options, dwk_sink sink,
                                    dwk_error *error);

/* The same, but only the DIE, line table, location list or frame record at `offset`. Sections of
 * other kinds are written whole. */
DWK_API dwk_status dwk_dump_section_at(const dwk_context *context, dwk_section_id id,
                                       uint64_t offset, const dwk_dump_options *options,
                                       dwk_sink sink, dwk_error *error);

/* Writes one DIE with its attributes. */
DWK_API dwk_status dwk_dump_die(const dwk_die *die, const dwk_dump_options *options, dwk_sink sink,
                                dwk_error *error);

/* Writes several as one dump, under one set of limits. What the DIEs of a unit share is read once
 * if they are side by side. */
DWK_API dwk_status dwk_dump_dies(const dwk_die *dies, size_t count, const dwk_dump_options *options,
                                 dwk_sink sink, dwk_error *error);

/* Writes the unit, function, block and line that hold `address`. DWK_NOT_FOUND if no unit does. */
DWK_API dwk_status dwk_dump_lookup(const dwk_context *context, uint64_t address,
                                   const dwk_dump_options *options, dwk_sink sink,
                                   dwk_error *error);

/* Writes the path of every file that a line table names, and of each unit that has no table:
 * sorted, once each, one a line. */
DWK_API dwk_status dwk_dump_sources(const dwk_context *context, const dwk_dump_options *options,
                                    dwk_sink sink, dwk_error *error);

DWK_END_DECLS

#endif
