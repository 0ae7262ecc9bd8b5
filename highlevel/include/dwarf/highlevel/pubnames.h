/* `.debug_pubnames` and `.debug_pubtypes` (DWARF 4, 6.1.1), and GNU's forms of them. */
#ifndef DWK_HIGHLEVEL_PUBNAMES_H
#define DWK_HIGHLEVEL_PUBNAMES_H

#include <dwarf/highlevel/section.h>

DWK_BEGIN_DECLS

/* One unit's set: its header, and a cursor over its entries. */
typedef struct dwk_pubname_set {
    const dwk_section *section;
    uint64_t offset;
    uint64_t length; /* as the header gives it */
    uint64_t end_offset;
    uint64_t unit_offset; /* in `.debug_info` */
    uint64_t unit_size;
    dwk_encoding encoding; /* with no address size */
    bool is_gnu;           /* its entries have `kind` and `is_static` */
    uint64_t next_;
    uint64_t reserved_[3];
} dwk_pubname_set;

/* What a name is, in GNU's tables and in `.gdb_index`. */
typedef uint8_t dwk_gdb_kind;
enum {
    DWK_GDB_KIND_NONE = 0,
    DWK_GDB_KIND_TYPE,
    DWK_GDB_KIND_VARIABLE,
    DWK_GDB_KIND_FUNCTION,
    DWK_GDB_KIND_OTHER,
};

typedef struct dwk_pubname {
    uint64_t offset;
    uint64_t die_offset; /* from the start of the unit, or of its split unit if it has one */
    const char *name;
    dwk_gdb_kind kind;
    bool is_static;
    uint64_t reserved_[2];
} dwk_pubname;

/* Reads the header at `offset`; DWK_END at the section's end. Even after a failure, `end_offset`
 * is where to go on: past `offset` in any case. */
DWK_API dwk_status dwk_pubname_set_read(const dwk_section *section, uint64_t offset,
                                        dwk_pubname_set *set, dwk_error *error);

/* The set's next entry, or DWK_END; `offset` is then that of the zero that ends the set. */
DWK_API dwk_status dwk_pubname_next(dwk_pubname_set *set, dwk_pubname *entry, dwk_error *error);

DWK_END_DECLS

#endif
