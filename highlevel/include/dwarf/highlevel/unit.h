/* The units of `.debug_info` and `.debug_types` (DWARF 5, 7.5.1). A context owns its units. */
#ifndef DWK_HIGHLEVEL_UNIT_H
#define DWK_HIGHLEVEL_UNIT_H

#include <dwarf/highlevel/context.h>

DWK_BEGIN_DECLS

typedef struct dwk_unit dwk_unit;

/* A unit's header. Offsets count from the start of `section`. */
typedef struct dwk_unit_info {
    const dwk_context *context; /* of the file that holds the unit */
    const dwk_section *section;
    size_t index; /* among the context's units, bad ones included */
    uint64_t offset;
    uint64_t length; /* as the header gives it */
    uint64_t root_offset;
    uint64_t end_offset;
    uint64_t abbrev_offset; /* as the header gives it */
    uint64_t id;            /* the header's type signature or split unit id, or 0 */
    uint64_t type_offset;   /* in a type unit, of the type's DIE from the start of the unit */
    dwk_encoding encoding;
    uint8_t type;  /* DWK_UT_*; before version 5, DWK_UT_compile or DWK_UT_type by the section */
    bool is_split; /* it sits in a `.dwo` section */
} dwk_unit_info;

typedef struct dwk_unit_iter {
    const dwk_context *context_;
    size_t next_;
    uint64_t reserved_[2];
} dwk_unit_iter;

/* The units of one file, in the order `.debug_info`, `.debug_info.dwo`, `.debug_types`,
 * `.debug_types.dwo`. dwk_unit_split leads from a skeleton into its companion file. */
DWK_API dwk_unit_iter dwk_unit_begin(const dwk_context *context);

/* The next unit, or DWK_END. After a failure, call it again for the units that follow. */
DWK_API dwk_status dwk_unit_next(dwk_unit_iter *iter, const dwk_unit **unit, dwk_error *error);

/* How many units there are, bad ones included: the bound of dwk_unit_info's `index`. */
DWK_API dwk_status dwk_unit_count(const dwk_context *context, size_t *count, dwk_error *error);

/* The unit at `index`, or why it is bad. DWK_END past the last. */
DWK_API dwk_status dwk_unit_by_index(const dwk_context *context, size_t index,
                                     const dwk_unit **unit, dwk_error *error);

/* The unit that holds `offset` in a section, header included. DWK_NOT_FOUND if none does. */
DWK_API dwk_status dwk_unit_at(const dwk_context *context, dwk_section_id id, uint32_t instance,
                               uint64_t offset, const dwk_unit **unit, dwk_error *error);

/* The context's type unit with that signature, or DWK_NOT_FOUND. */
DWK_API dwk_status dwk_unit_by_signature(const dwk_context *context, uint64_t signature,
                                         const dwk_unit **unit, dwk_error *error);

/* The unit's header. Never NULL. */
DWK_API const dwk_unit_info *dwk_unit_get_info(const dwk_unit *unit);

/* The unit that holds this one's DIEs: for a skeleton, its split unit in a `.dwo` or `.dwp` file
 * or its Clang module's unit in a `.pcm` file, and for any other, itself. DWK_E_MISSING names a
 * file that is absent or stale. */
DWK_API dwk_status dwk_unit_split(const dwk_unit *unit, const dwk_unit **full, dwk_error *error);

/* The skeleton through which a split unit was reached, or NULL. */
DWK_API const dwk_unit *dwk_unit_skeleton(const dwk_unit *unit);

/* The id that pairs a skeleton with its split unit, in any version. DWK_NOT_FOUND if none. */
DWK_API dwk_status dwk_unit_dwo_id(const dwk_unit *unit, uint64_t *id, dwk_error *error);

/* The unit's language as a DWK_LNAME_*, which is the same for all its editions, whether
 * DW_AT_language or DW_AT_language_name states it. A partial unit has that of the first unit that
 * imports it, directly or not. DWK_NOT_FOUND if there is none, or no such constant for it. */
DWK_API dwk_status dwk_unit_language(const dwk_unit *unit, uint32_t *language, dwk_error *error);

/* The address that the unit's lists start from: its, or its skeleton's, DW_AT_low_pc, or else
 * DW_AT_entry_pc, or else 0. */
DWK_API dwk_status dwk_unit_base_address(const dwk_unit *unit, uint64_t *address, dwk_error *error);

/* An entry of the unit's table in `.debug_addr`. A split unit with no skeleton has none, and
 * fails with DWK_E_MISSING. */
DWK_API dwk_status dwk_unit_address(const dwk_unit *unit, uint64_t index, uint64_t *address,
                                    dwk_error *error);

/* The string that an entry of the unit's table in `.debug_str_offsets` points to. */
DWK_API dwk_status dwk_unit_string(const dwk_unit *unit, uint64_t index, const char **string,
                                   dwk_error *error);

DWK_END_DECLS

#endif
