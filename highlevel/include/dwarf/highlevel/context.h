/* A context is the debug information of one program, library or object.
 *
 * Opening one reads no DWARF: sections are inflated, companion files opened and indexes built on
 * first need. Every call on a const context is safe from any thread. A `.dwo`, `.dwp` or
 * supplementary file has a context of its own, which the first one owns. A separate debug file
 * has not: its sections stand in for those that were stripped.
 *
 * To open a file, see <dwarf/highlevel/open.h>. */
#ifndef DWK_HIGHLEVEL_CONTEXT_H
#define DWK_HIGHLEVEL_CONTEXT_H

#include <dwarf/highlevel/section.h>
#include <dwarf/lowlevel/arch.h>

DWK_BEGIN_DECLS

typedef struct dwk_context dwk_context;

/* What holds for a whole file, and for each table that does not say otherwise. */
typedef struct dwk_target {
    dwk_arch arch;
    uint8_t address_size;
    bool big_endian;
    uint8_t reserved_[10];
} dwk_target;

/* One section, from a caller with a loader of its own. */
typedef struct dwk_section_bytes {
    dwk_section_id id;
    dwk_bytes bytes;
    uint64_t address;
    uint64_t reserved_[2];
} dwk_section_bytes;

typedef struct dwk_sections_options {
    size_t struct_size;
    const char *name;               /* stands for the file in errors */
    const dwk_allocator *allocator; /* by default, malloc */
    uint64_t memory_limit;          /* in bytes; by default, none */
    const dwk_range *code;          /* the executable ranges, which tell dropped code from live */
    size_t code_count;
} dwk_sections_options;

/* Opens a context on sections that are already in memory, with no file and no companions. Their
 * bytes are borrowed until it is closed; everything else is copied. */
DWK_API dwk_status dwk_context_open_sections(const dwk_section_bytes *sections, size_t count,
                                             const dwk_target *target,
                                             const dwk_sections_options *options,
                                             dwk_context **context, dwk_error *error);

/* Ends the life of everything that came from the context. Accepts NULL. */
DWK_API void dwk_context_close(dwk_context *context);

/* The file's name as errors give it, or NULL. */
DWK_API const char *dwk_context_name(const dwk_context *context);

/* The file's architecture, address size and byte order. Never NULL. */
DWK_API const dwk_target *dwk_context_target(const dwk_context *context);

/* A section, loaded on first need. Most occur once, as instance 0; an unlinked object may have
 * more. DWK_NOT_FOUND if there is no such instance. */
DWK_API dwk_status dwk_context_section(const dwk_context *context, dwk_section_id id,
                                       uint32_t instance, const dwk_section **section,
                                       dwk_error *error);

/* The string at `offset` in a string section, such as DWK_SECTION_STR. */
DWK_API dwk_status dwk_context_string(const dwk_context *context, dwk_section_id id,
                                      uint64_t offset, const char **string, dwk_error *error);

/* Whether a function or line sequence that starts at `address` is in the program, and was not
 * dropped by the linker. The executable ranges decide; with none known, every address is live
 * but for the tombstones 0, 1, -1 and -2. Where there is code at 0, an address alone cannot tell,
 * and queries go by symbols and FDEs too. */
DWK_API bool dwk_context_is_live(const dwk_context *context, uint64_t address);

/* The supplementary file that dwz made. DWK_NOT_FOUND if the file names none, and DWK_E_MISSING
 * if it is absent or stale. */
DWK_API dwk_status dwk_context_supplement(const dwk_context *context,
                                          const dwk_context **supplement, dwk_error *error);

/* A function or object in the symbol table. */
typedef struct dwk_symbol_match {
    const char *name;
    uint64_t address;
    uint64_t size;
    bool is_data; /* the table says that it is a variable */
    uint8_t reserved_[23];
} dwk_symbol_match;

/* The symbol that covers `address`, from the file, its debug file or its `.gnu_debugdata`.
 * DWK_NOT_FOUND if none does. */
DWK_API dwk_status dwk_context_symbol_at(const dwk_context *context, uint64_t address,
                                         dwk_symbol_match *symbol, dwk_error *error);

/* A defined symbol by name, from the same tables. DWK_NOT_FOUND if there is none. */
DWK_API dwk_status dwk_context_symbol_by_name(const dwk_context *context, const char *name,
                                              dwk_symbol_match *symbol, dwk_error *error);

/* A Mach-O program with no dSYM leaves its DWARF in the objects that its debug map names. This
 * opens the one at `index`; DWK_END past the last. A file that has moved since its debug file was
 * made has one such object, that debug file, and any other file has none. */
DWK_API dwk_status dwk_context_mapped_object_by_index(const dwk_context *context, size_t index,
                                                      const dwk_context **object, dwk_error *error);

/* Where an address in a mapped object went in the program. DWK_NOT_FOUND if it was dropped. */
DWK_API dwk_status dwk_context_unmap_address(const dwk_context *context, const dwk_context *object,
                                             uint64_t object_address, uint64_t *address,
                                             dwk_error *error);

DWK_END_DECLS

#endif
