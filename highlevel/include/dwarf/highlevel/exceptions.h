/* A file's exception tables: from an FDE to its personality routine, its LSDA and the types that
 * it catches, in unlinked objects too. <dwarf/lowlevel/lsda.h> reads the sites and actions. */
#ifndef DWK_HIGHLEVEL_EXCEPTIONS_H
#define DWK_HIGHLEVEL_EXCEPTIONS_H

#include <dwarf/highlevel/unwind_table.h>
#include <dwarf/lowlevel/lsda.h>

DWK_BEGIN_DECLS

/* What a table points at, once indirection and relocations have been followed. */
typedef struct dwk_exception_target {
    const char *symbol; /* as the file spells it, such as "_ZTISt9exception"; or NULL */
    /* A C++ type's mangled name, such as "St9exception", or NULL. A stripped file has it too. */
    const char *mangled_type;
    uint64_t address; /* 0 if it is in another file, or cannot be told */
    bool null;        /* there is no pointer: as a type, it catches anything */
    uint8_t reserved_[23];
} dwk_exception_target;

/* Whether a personality routine's data is an LSDA as GCC and LLVM write it. */
typedef uint32_t dwk_exception_layout;
enum {
    DWK_LAYOUT_KNOWN = 1, /* the routine is known to read that layout */
    DWK_LAYOUT_ASSUMED,   /* the routine is not known, but its data fits that layout */
    DWK_LAYOUT_OTHER,     /* the routine is known to read another, or its data does not fit */
};

typedef struct dwk_exception_table {
    const dwk_context *context;
    dwk_range function; /* the FDE's range */
    dwk_exception_target personality;
    dwk_exception_layout layout;
    uint64_t address;    /* of the data */
    dwk_section section; /* what holds the data, and what the LSDA's offsets count from */
    dwk_lsda lsda;       /* unless the layout is DWK_LAYOUT_OTHER */
    dwk_error misfit;    /* if it is, why */
    uint64_t reserved_[4];
} dwk_exception_table;

/* The table of an FDE from dwk_frames_next or dwk_frames_find. DWK_NOT_FOUND if it has none, or
 * the record is not an FDE. After a failure, the fields read so far are set. */
DWK_API dwk_status dwk_exception_table_read(const dwk_context *context,
                                            const dwk_frame_record *record,
                                            dwk_exception_table *table, dwk_error *error);

/* The same for an entry of any unwind table, ARM's included. */
DWK_API dwk_status dwk_exception_table_of_entry(const dwk_unwind_entry *entry,
                                                dwk_exception_table *table, dwk_error *error);

/* The type at `index`, as a positive filter or an exception specification gives it. */
DWK_API dwk_status dwk_exception_type_by_index(const dwk_exception_table *table, uint64_t index,
                                               dwk_exception_target *type, dwk_error *error);

DWK_END_DECLS

#endif
