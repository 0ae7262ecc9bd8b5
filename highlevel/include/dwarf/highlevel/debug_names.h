/* `.debug_names` (DWARF 5, 6.1.1): one index for each unit, or one for many. A bucket leads to
 * names, and a name to entries, each of which stands for a DIE. For look-ups that work on any
 * file, see <dwarf/highlevel/names.h>. */
#ifndef DWK_HIGHLEVEL_DEBUG_NAMES_H
#define DWK_HIGHLEVEL_DEBUG_NAMES_H

#include <dwarf/highlevel/die.h>

DWK_BEGIN_DECLS

/* An index's header. The context owns it. Offsets count from the start of the section. */
typedef struct dwk_name_index {
    const dwk_context *context;
    const dwk_section *section;
    uint64_t offset;
    uint64_t length; /* as the header gives it */
    uint64_t units_offset;
    uint64_t buckets_offset;
    uint64_t strings_offset; /* of the names' offsets in `.debug_str` */
    uint64_t entries_offset;
    uint64_t end_offset;
    dwk_encoding encoding;
    uint32_t compile_unit_count;
    uint32_t local_type_unit_count;
    uint32_t foreign_type_unit_count;
    uint32_t bucket_count; /* 0 if there is no hash table */
    uint32_t name_count;
    uint32_t abbrevs_size; /* in bytes */
    dwk_bytes augmentation;
} dwk_name_index;

typedef struct dwk_name_spec {
    uint32_t name; /* DWK_IDX_* */
    uint32_t form;
} dwk_name_spec;

/* The context owns it. */
typedef struct dwk_name_abbrev {
    uint64_t offset;
    uint64_t code;
    uint32_t tag;
    uint32_t spec_count;
    const dwk_name_spec *specs;
} dwk_name_abbrev;

typedef struct dwk_indexed_name {
    uint32_t number; /* from 1, as in the file */
    uint32_t hash;   /* 0 if there is no hash table */
    uint64_t string_offset;
    uint64_t entry_offset; /* of its first entry, in the section */
    const char *text;
    uint64_t reserved_[2];
} dwk_indexed_name;

typedef struct dwk_name_entry {
    uint64_t offset;
    uint64_t end_offset; /* where the name's next entry is */
    const dwk_name_abbrev *abbrev;
    uint64_t values_;
    uint64_t reserved_[2];
} dwk_name_entry;

/* The context's index with that number, from 0, or why it is bad. DWK_END past the last. An
 * abbreviation with more than 32 attributes is DWK_E_LIMIT. */
DWK_API dwk_status dwk_name_index_by_index(const dwk_context *context, size_t number,
                                           const dwk_name_index **index, dwk_error *error);

/* A unit's offset in `.debug_info`, or a foreign type unit's signature; 0 past the last.
 * Compilation units are numbered first, then local type units, then foreign ones. */
DWK_API uint64_t dwk_name_index_unit(const dwk_name_index *index, uint64_t number);

/* An abbreviation, in the order of the file. NULL past the last. */
DWK_API const dwk_name_abbrev *dwk_name_index_abbrev(const dwk_name_index *index, size_t number);

/* The number of a bucket's first name, or 0 if it is empty. */
DWK_API uint32_t dwk_name_index_bucket(const dwk_name_index *index, uint32_t bucket);

/* The name with that number, or DWK_END. A failure concerns its `text` alone. */
DWK_API dwk_status dwk_name_index_name(const dwk_name_index *index, uint32_t number,
                                       dwk_indexed_name *name, dwk_error *error);

/* The name with exactly that text, or DWK_NOT_FOUND. */
DWK_API dwk_status dwk_name_index_find(const dwk_name_index *index, const char *text,
                                       dwk_indexed_name *name, dwk_error *error);

/* Reads the entry at `offset`. DWK_END at the zero that follows a name's last entry, with
 * `end_offset` just past it. */
DWK_API dwk_status dwk_name_entry_read(const dwk_name_index *index, uint64_t offset,
                                       dwk_name_entry *entry, dwk_error *error);

/* The value of an attribute, such as DWK_IDX_parent. Gives its form, or 0 if it is absent. */
DWK_API uint32_t dwk_name_entry_value(const dwk_name_index *index, const dwk_name_entry *entry,
                                      uint32_t name, uint64_t *value);

/* The unit that holds an entry's DIE, which is never a skeleton. DWK_NOT_FOUND for a type unit
 * that the linker dropped. */
DWK_API dwk_status dwk_name_entry_unit(const dwk_name_index *index, const dwk_name_entry *entry,
                                       const dwk_unit **unit, dwk_error *error);

/* The DIE itself. DWK_NOT_FOUND too if the entry has no DIE offset, as in gdb 13's indexes. */
DWK_API dwk_status dwk_name_entry_die(const dwk_name_index *index, const dwk_name_entry *entry,
                                      dwk_die *die, dwk_error *error);

DWK_END_DECLS

#endif
