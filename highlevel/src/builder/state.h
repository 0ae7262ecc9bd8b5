/* The insides of a builder. Bytes are written once, in order, so a DIE's offset is final when it
 * opens; a reference to a later DIE gets a field of a fixed size, which is filled in afterwards. */
#ifndef DWKI_BUILDER_STATE_H
#define DWKI_BUILDER_STATE_H

#include "sections/context/hash_set.h"

#include <dwarf/highlevel/builder.h>
#include <dwarf/lowlevel/reader.h>
#include <dwki/write.h>

enum {
    DWKI_MAX_BUILT_ATTRS = 255,
    DWKI_CACHED_ATTR_NAMES = 0x100,
    DWKI_FIELD_ROOM = 32,    /* holds any one header, entry or value but for its bytes */
    DWKI_LATE_ULEB_SIZE = 4, /* of an operand that names a later base type */
};

typedef enum dwki_output_index {
    DWKI_OUT_INFO,
    DWKI_OUT_ABBREV,
    DWKI_OUT_STR,
    DWKI_OUT_LINE,
    DWKI_OUT_LINE_STR,
    DWKI_OUT_RANGES,
    DWKI_OUT_LOCATIONS,
    DWKI_OUT_COUNT
} dwki_output_index;

typedef struct dwki_output {
    dwk_writer writer;
    dwk_builder *builder;
    dwk_section_id id;
    DWKI_ARRAY(dwk_fixup) fixups;
    dwki_hash_set strings; /* of a string section: each item is an offset plus 1 */
    size_t length_start;   /* of the open unit's part, or 0 if it has none */
} dwki_output;

typedef struct dwki_built_spec {
    uint32_t name;
    uint32_t form;
    int64_t constant;
} dwki_built_spec;

typedef enum dwki_reference_kind {
    DWKI_IN_UNIT,
    DWKI_IN_UNIT_ULEB,
    DWKI_IN_SECTION,
} dwki_reference_kind;

/* A field that waits for a label. */
typedef struct dwki_late_reference {
    size_t field;
    dwk_label label;
    uint8_t output;
    uint8_t kind;
    uint8_t size;
} dwki_late_reference;

typedef struct dwki_op_place {
    size_t to_end; /* bytes from the operation's start to the expression's end */
    size_t holder; /* 1 plus the index of the DW_OP_entry_value that holds it, or 0 */
} dwki_op_place;

struct dwk_builder {
    dwki_memory memory;
    dwk_builder_options options;
    dwk_error failure;
    dwki_output outputs[DWKI_OUT_COUNT];
    dwk_section_bytes sections[DWKI_OUT_COUNT];
    dwk_classes attr_classes[DWKI_CACHED_ATTR_NAMES]; /* 0 until asked for */

    dwki_arena arena;
    dwki_hash_set abbrevs;
    uint64_t abbrev_count;
    DWKI_ARRAY(uint64_t) labels; /* by label - 1: twice the DIE's offset or 0, plus its flag */
    DWKI_ARRAY(dwki_late_reference) late; /* those of the open unit start at `unit_late` */
    DWKI_ARRAY(dwki_op_place) op_places;

    /* The open unit. */
    size_t unit_offset;
    size_t unit_late;
    size_t depth;
    dwk_address base;
    bool has_base;
    bool has_lines;
    size_t file_count;
    dwk_line_writer lines;

    /* The open DIE, until it gets a child. */
    bool takes_attrs;
    uint32_t tag;
    size_t die_offset;
    size_t die_late;
    uint64_t spec_hash;
    size_t spec_count;
    dwki_built_spec specs[DWKI_MAX_BUILT_ATTRS];
};

static inline bool dwki_builder_ok(const dwk_builder *b)
{
    return b->failure.status == DWK_OK;
}

/* Keeps the first failure, at the present end of `.debug_info`. Returns false. */
bool dwki_builder_fail(dwk_builder *b, dwk_status status, const char *what, uint64_t value);

static inline bool dwki_builder_misuse(dwk_builder *b, const char *what, uint64_t value)
{
    return dwki_builder_fail(b, DWK_E_ARGUMENT, what, value);
}

/* Takes over the failure of a section's writer, if it has one. False after any failure. */
bool dwki_builder_settle(dwki_output *output);

bool dwki_output_grow(dwki_output *output, size_t room);

static inline bool dwki_output_reserve(dwki_output *output, size_t room)
{
    return DWKI_LIKELY(room <= output->writer.capacity - output->writer.size) ||
           dwki_output_grow(output, room);
}

/* The offset of a string of `length` bytes in a string section, where it is added if it is new. */
uint64_t dwki_output_string(dwki_output *output, const char *text, size_t length);

/* Gives the open DIE its abbreviation code, after which it takes no attribute. */
bool dwki_builder_seal_die(dwk_builder *b, bool has_children);

/* Declares an attribute of one of `classes`, with DWKI_FIELD_ROOM and `room` more for its value. */
bool dwki_builder_begin_attr(dwk_builder *b, uint32_t name, uint32_t form, dwk_classes classes,
                             size_t room);

/* Adds an attribute that points at the present end of another section. */
bool dwki_builder_offset_attr(dwk_builder *b, uint32_t name, dwk_classes classes,
                              const dwki_output *target);

static inline bool dwki_label_exists(dwk_builder *b, dwk_label label)
{
    return (label != 0 && label <= b->labels.count) ||
           dwki_builder_misuse(b, "no such label", label);
}

/* The offset of a label's DIE in `.debug_info`, or 0 if it is not defined yet. */
static inline uint64_t dwki_label_offset(const dwk_builder *b, dwk_label label)
{
    return b->labels.items[label - 1] / 2;
}

/* Writes a field of `size` bytes that refers to a label, for which there is room. */
bool dwki_write_reference(dwki_output *output, dwk_label label, dwki_reference_kind kind,
                          unsigned size);

/* Fills in the references from `first` on. Those to other units may wait, unless `final`. */
bool dwki_resolve_references(dwk_builder *b, size_t first, bool final);

/* Works out an expression's size. dwki_write_built_expression then writes it, given the room. */
bool dwki_lay_out_expression(dwk_builder *b, const dwk_builder_op *ops, size_t count, size_t *size);
bool dwki_write_built_expression(dwki_output *output, const dwk_builder_op *ops, size_t count);

#endif
