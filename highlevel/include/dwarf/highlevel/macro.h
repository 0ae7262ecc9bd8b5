/* Preprocessor macros: `.debug_macro` (DWARF 5, 6.3, and GNU's version 4), `.debug_macinfo`
 * (DWARF 4, 6.3) and their `.dwo` forms, all through one cursor. */
#ifndef DWK_HIGHLEVEL_MACRO_H
#define DWK_HIGHLEVEL_MACRO_H

#include <dwarf/highlevel/unit.h>

DWK_BEGIN_DECLS

/* One list: its header, and a cursor over its entries. */
typedef struct dwk_macro_list {
    const dwk_context *context;
    const dwk_section *section;
    const dwk_unit *unit; /* whose table of string offsets it uses, or NULL */
    uint64_t offset;
    uint64_t end_offset;   /* just past what has been read; after DWK_END, where the next starts */
    uint64_t line_offset;  /* of the line table that numbers its files */
    dwk_encoding encoding; /* the version is 0 in `.debug_macinfo`, which has no headers */
    uint8_t flags;         /* as the header gives them */
    bool has_line_offset;
    bool ended_;
    uint64_t opcodes_;
    uint64_t reserved_[3];
} dwk_macro_list;

/* What an entry does, whatever its opcode. */
typedef uint32_t dwk_macro_kind;
enum {
    DWK_MACRO_KIND_VENDOR = 0,
    DWK_MACRO_KIND_DEFINE,     /* `line`, and dwk_macro_text */
    DWK_MACRO_KIND_UNDEF,      /* the same */
    DWK_MACRO_KIND_START_FILE, /* `line`, and the file's index as `operand` */
    DWK_MACRO_KIND_END_FILE,
    DWK_MACRO_KIND_IMPORT, /* dwk_macro_import */
};

typedef struct dwk_macro {
    uint64_t offset;
    dwk_macro_kind kind;
    uint8_t opcode;   /* DWK_MACRO_* or DWK_MACINFO_* */
    uint64_t line;    /* in DW_MACINFO_vendor_ext, its constant */
    uint64_t operand; /* a file's index, a list's offset, or a string's offset or index */
    const char *text_;
    uint64_t reserved_[3];
} dwk_macro;

/* Starts on a unit's macros, or its split unit's. DWK_NOT_FOUND if it has none. */
DWK_API dwk_status dwk_unit_macros(const dwk_unit *unit, dwk_macro_list *list, dwk_error *error);

/* Starts on the list at `offset` of one of the context's sections; DWK_END at the section's end.
 * Its `unit` is the one whose own list is nearest before it. */
DWK_API dwk_status dwk_macro_list_read(const dwk_context *context, const dwk_section *section,
                                       uint64_t offset, dwk_macro_list *list, dwk_error *error);

/* The next entry, or DWK_END. A cursor that fails stays failed. A vendor's opcode is passed over
 * as the header describes it; one with more than 64 operands is DWK_E_LIMIT. */
DWK_API dwk_status dwk_macro_next(dwk_macro_list *list, dwk_macro *macro, dwk_error *error);

/* The text of an entry, such as "MAX(a,b) ...", wherever it is stored, the supplementary file
 * included. DWK_NOT_FOUND if the entry has none. */
DWK_API dwk_status dwk_macro_text(const dwk_macro_list *list, const dwk_macro *macro,
                                  const char **text, dwk_error *error);

/* Starts on the list that an entry imports. Imports can form a cycle, so bound their depth.
 * DWK_NOT_FOUND if the entry is no import, or has no target: GCC leaves none in `.dwo` files,
 * nor lld for a list that several units share. */
DWK_API dwk_status dwk_macro_import(const dwk_macro_list *list, const dwk_macro *macro,
                                    dwk_macro_list *imported, dwk_error *error);

DWK_END_DECLS

#endif
