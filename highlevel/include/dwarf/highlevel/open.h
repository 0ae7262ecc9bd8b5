/* Contexts on files. This is all that joins highlevel to the object readers. */
#ifndef DWK_HIGHLEVEL_OPEN_H
#define DWK_HIGHLEVEL_OPEN_H

#include <dwarf/highlevel/context.h>
#include <dwarf/highlevel/unwind.h>
#include <dwarf/object/companion.h>
#include <dwarf/object/object.h>

DWK_BEGIN_DECLS

enum {
    /* Read the sections of the file named even if it is stripped, not those of its debug file. */
    DWK_CONTEXT_OWN_SECTIONS = 1,
    /* Open no other file at all. */
    DWK_CONTEXT_NO_COMPANIONS = 2,
};

typedef struct dwk_context_options {
    size_t struct_size;
    uint32_t flags;
    const dwk_allocator *allocator;   /* by default, malloc */
    uint64_t memory_limit;            /* in bytes, companions included; by default, none */
    const dwk_object_options *object; /* how files are opened */
    const dwk_search_options *search; /* where companion files are looked for */
} dwk_context_options;

/* Opens a file's debug information, wherever it is stored. The options are copied. A stripped file
 * whose debug file cannot be found opens with no units, and dwk_context_debug_file says why. */
DWK_API dwk_status dwk_context_open(const char *path, const dwk_context_options *options,
                                    dwk_context **context, dwk_error *error);

/* The same on an object that is open already, and stays so until the context is closed. Companion
 * files are then opened with that object's allocator and memory limit. */
DWK_API dwk_status dwk_context_open_object(const dwk_object *object,
                                           const dwk_context_options *options,
                                           dwk_context **context, dwk_error *error);

/* The object that the context was opened on, or NULL if it was opened on sections. */
DWK_API const dwk_object *dwk_context_object(const dwk_context *context);

/* The memory that the file starts with, at its own addresses: what it stores, and zeros for `.bss`.
 * No relocation is applied, so the pointers of an object or a position-independent file may be 0. A
 * context that was opened on sections has none. */
DWK_API dwk_memory dwk_context_initial_memory(const dwk_context *context);

/* The separate debug file or dSYM of a stripped file. DWK_NOT_FOUND if the file has units of its
 * own or names no other; DWK_E_MISSING, with the name looked for, if that is absent or stale. */
DWK_API dwk_status dwk_context_debug_file(const dwk_context *context, const dwk_object **debug_file,
                                          dwk_error *error);

/* Overlays share addresses, so that an address alone is ambiguous. This gives a context in which
 * those addresses are that section's: every query then passes over its rivals. It belongs to
 * `context`, and is `context` itself if the section is NULL or no overlay. */
DWK_API dwk_status dwk_context_for_section(const dwk_context *context,
                                           const dwk_object_section *section,
                                           const dwk_context **view, dwk_error *error);

/* Finds a symbol as dwk_context_symbol_by_name does, and gives the context for its section. */
DWK_API dwk_status dwk_context_for_symbol(const dwk_context *context, const char *name,
                                          dwk_symbol_match *symbol, const dwk_context **view,
                                          dwk_error *error);

/* Works out the module of a linked ELF or Mach-O file from one executable mapping of it, such as a
 * line of `/proc/PID/maps`. Its range covers every segment. DWK_NOT_FOUND if that part of the file
 * holds no code, and DWK_E_ARGUMENT if the context was opened on sections. */
DWK_API dwk_status dwk_module_from_mapping(const dwk_context *context, dwk_range mapping,
                                           uint64_t file_offset, dwk_module *module,
                                           dwk_error *error);

DWK_END_DECLS

#endif
