/* `.gdb_index`, versions 4 to 9 (the GDB manual, appendix J). It leads from qualified names and
 * from addresses to units, not to DIEs. */
#ifndef DWK_HIGHLEVEL_GDB_INDEX_H
#define DWK_HIGHLEVEL_GDB_INDEX_H

#include <dwarf/highlevel/pubnames.h>

DWK_BEGIN_DECLS

typedef struct dwk_gdb_index {
    const dwk_section *section;
    uint32_t version;
    uint32_t units_offset;
    uint32_t type_units_offset;
    uint32_t addresses_offset;
    uint32_t slots_offset;
    uint32_t pool_offset;
    uint32_t unit_count; /* type units aside, which are numbered after these */
    uint32_t type_unit_count;
    uint32_t address_count;
    uint32_t slot_count;
    uint64_t reserved_[4];
} dwk_gdb_index;

typedef struct dwk_gdb_unit {
    uint64_t offset;      /* in `.debug_info`, or in the section that holds a type unit */
    uint64_t size;        /* not of a type unit */
    uint64_t type_offset; /* of a type unit */
    uint64_t signature;   /* of a type unit */
    uint64_t reserved_[2];
} dwk_gdb_unit;

typedef struct dwk_gdb_symbol {
    const char *name;
    uint32_t slot;
    uint32_t name_offset; /* from the start of the pool */
    uint32_t uses_offset; /* the same */
    uint32_t use_count;
    uint64_t reserved_[2];
} dwk_gdb_symbol;

/* A unit that has a symbol. */
typedef struct dwk_gdb_use {
    uint32_t raw;
    uint32_t unit;
    dwk_gdb_kind kind; /* from version 7 */
    bool is_static;
    uint8_t reserved_[6];
} dwk_gdb_use;

/* Reads the header, and checks that the tables fit. */
DWK_API dwk_status dwk_gdb_index_read(const dwk_section *section, dwk_gdb_index *index,
                                      dwk_error *error);

/* A unit, or an address range with its unit's number. False past the last. */
DWK_API bool dwk_gdb_index_unit(const dwk_gdb_index *index, uint32_t number, dwk_gdb_unit *unit);
DWK_API bool dwk_gdb_index_address(const dwk_gdb_index *index, uint32_t number, dwk_range *range,
                                   uint32_t *unit);

/* The symbol in a slot. DWK_NOT_FOUND if it is empty, and DWK_END past the last. */
DWK_API dwk_status dwk_gdb_index_slot(const dwk_gdb_index *index, uint32_t slot,
                                      dwk_gdb_symbol *symbol, dwk_error *error);

/* The symbol with that name, or DWK_NOT_FOUND. More than 1,024 collisions are DWK_E_LIMIT. */
DWK_API dwk_status dwk_gdb_index_find(const dwk_gdb_index *index, const char *name,
                                      dwk_gdb_symbol *symbol, dwk_error *error);

/* One of a symbol's uses. False past the last. */
DWK_API bool dwk_gdb_symbol_use(const dwk_gdb_index *index, const dwk_gdb_symbol *symbol,
                                uint32_t number, dwk_gdb_use *use);

DWK_END_DECLS

#endif
