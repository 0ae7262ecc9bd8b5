/* Apple's hash tables of names: `.apple_names`, `.apple_types`, `.apple_namespaces` and
 * `.apple_objc`. A bucket leads to hashes, a hash to names, and a name to entries, each of which
 * has a value for every atom. For look-ups that work on any file, see <dwarf/highlevel/names.h>. */
#ifndef DWK_HIGHLEVEL_APPLE_H
#define DWK_HIGHLEVEL_APPLE_H

#include <dwarf/highlevel/context.h>

DWK_BEGIN_DECLS

typedef struct dwk_apple_table {
    const dwk_context *context;
    const dwk_section *section;
    uint32_t magic;
    uint16_t version;
    uint16_t hash_function;
    uint32_t bucket_count;
    uint32_t hash_count;
    uint32_t header_data_size;
    uint32_t die_offset_base;
    uint32_t atom_count;
    uint32_t entry_size;
    uint64_t buckets_offset;
    uint64_t names_offset; /* just past the tables of fixed size */
    uint64_t reserved_[3];
} dwk_apple_table;

typedef struct dwk_apple_atom {
    uint16_t type; /* DWK_ATOM_* */
    uint16_t form;
} dwk_apple_atom;

typedef struct dwk_apple_name {
    uint64_t offset;
    uint64_t end_offset; /* where the next name with the same hash is */
    uint64_t string_offset;
    const char *text;
    uint32_t entry_count;
    uint64_t reserved_[2];
} dwk_apple_name;

/* Reads the header, and checks that the tables of fixed size fit. Every atom must have a form of
 * fixed size, and more than 16 atoms are DWK_E_LIMIT. */
DWK_API dwk_status dwk_apple_table_read(const dwk_context *context, const dwk_section *section,
                                        dwk_apple_table *table, dwk_error *error);

/* An atom. False past the last. */
DWK_API bool dwk_apple_table_atom(const dwk_apple_table *table, uint32_t number,
                                  dwk_apple_atom *atom);

/* The number of a bucket's first hash, or UINT32_MAX if it is empty. */
DWK_API uint32_t dwk_apple_table_bucket(const dwk_apple_table *table, uint32_t bucket);

/* A hash, and the offset of its first name. False past the last. */
DWK_API bool dwk_apple_table_hash(const dwk_apple_table *table, uint32_t number, uint32_t *hash,
                                  uint64_t *offset);

/* Reads the name at `offset`. DWK_END at the zero that follows a hash's last name, with
 * `end_offset` just past it. */
DWK_API dwk_status dwk_apple_name_read(const dwk_apple_table *table, uint64_t offset,
                                       dwk_apple_name *name, dwk_error *error);

/* The name with that text, or DWK_NOT_FOUND. */
DWK_API dwk_status dwk_apple_table_find(const dwk_apple_table *table, const char *text,
                                        dwk_apple_name *name, dwk_error *error);

/* The value of an atom, by its number, in one of a name's entries; 0 if there is none. */
DWK_API uint64_t dwk_apple_name_value(const dwk_apple_table *table, const dwk_apple_name *name,
                                      uint32_t entry, uint32_t atom);

/* An entry's DIE, as an offset in `.debug_info`. False if it has none. */
DWK_API bool dwk_apple_name_die_offset(const dwk_apple_table *table, const dwk_apple_name *name,
                                       uint32_t entry, uint64_t *offset);

DWK_END_DECLS

#endif
