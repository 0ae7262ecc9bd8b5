/* From addresses to source and back.
 *
 * Addresses are the file's own: subtract a module's load bias first, and look up a caller at its
 * return address minus 1. Code that the linker dropped never answers. Only the units and functions
 * that are asked about get indexed, and strings live as long as the context. */
#ifndef DWK_HIGHLEVEL_ADDRESS_H
#define DWK_HIGHLEVEL_ADDRESS_H

#include <dwarf/highlevel/line.h>

DWK_BEGIN_DECLS

enum {
    DWK_SOURCE_INLINED = 1,     /* the function was inlined into that of the next frame */
    DWK_SOURCE_FROM_SYMBOL = 2, /* no DIE names the function: both names are its symbol's */
};

/* A function that is running at an address, and where in its source. */
typedef struct dwk_source_frame {
    const char *function;     /* or NULL */
    const char *linkage_name; /* or NULL */
    dwk_source_position position;
    dwk_die die;    /* the subprogram or inlined subroutine; its `unit` is NULL if there is none */
    uint32_t flags; /* DWK_SOURCE_* */
    uint64_t reserved_[4];
} dwk_source_frame;

/* The frames at an address, innermost first. `*count` is how many there are, of which the first
 * `capacity` are written. DWK_NOT_FOUND if neither DWARF nor a symbol covers the address. After a
 * failure, such as a missing `.dwo` file, they are the frames that could still be told. */
DWK_API dwk_status dwk_address_frames(const dwk_context *context, uint64_t address,
                                      dwk_source_frame *frames, size_t capacity, size_t *count,
                                      dwk_error *error);

typedef struct dwk_source_frame_iter {
    const dwk_context *context_;
    uint64_t address_;
    const void *function_;
    const void *call_;
    dwk_source_position position_;
    uint32_t state_;
    uint64_t reserved_[4];
} dwk_source_frame_iter;

/* The same frames one at a time, for a caller with no array. */
DWK_API dwk_source_frame_iter dwk_source_frame_begin(const dwk_context *context, uint64_t address);

/* The next frame, or DWK_END. After a failure, call it again for what can still be told. */
DWK_API dwk_status dwk_source_frame_next(dwk_source_frame_iter *iter, dwk_source_frame *frame,
                                         dwk_error *error);

/* The DIEs around an address. One that is absent has a NULL `unit`. */
typedef struct dwk_address_scopes {
    const dwk_unit *unit; /* the split unit, where there is one */
    uint64_t address;     /* as the unit knows it, which differs in an object of a debug map */
    dwk_die function;     /* the subprogram that owns the code */
    dwk_die inlined;      /* the innermost inlined subroutine */
    dwk_die block;        /* the innermost lexical block, inside inlined calls too */
    uint64_t reserved_[4];
} dwk_address_scopes;

/* DWK_NOT_FOUND if no unit covers the address. If a split unit's file is missing, this fails with
 * `unit` set to the skeleton. */
DWK_API dwk_status dwk_address_scopes_find(const dwk_context *context, uint64_t address,
                                           dwk_address_scopes *scopes, dwk_error *error);

/* Where a breakpoint goes. */
typedef struct dwk_line_address {
    uint64_t address;
    dwk_source_position position;
    uint64_t reserved_[2];
} dwk_line_address;

/* The addresses of a source line in rising order: its first statement in each function and each
 * inlined call. A line with no code stands for the next one in that file that has some, and the
 * line that opens a function for what dwk_function_breakpoint gives. `file` is
 * a path, or its last components. `*count` is how many there are, of which the first `capacity`
 * are written; DWK_NOT_FOUND if none. After a failure, they are those of the sound units. */
DWK_API dwk_status dwk_line_addresses(const dwk_context *context, const char *file, uint32_t line,
                                      dwk_line_address *addresses, size_t capacity, size_t *count,
                                      dwk_error *error);

/* Where a function's body starts: past the prologue, so that its parameters can be read. That is
 * its row with DWK_LINE_PROLOGUE_END or else its second statement; for an inlined call or assembly,
 * it is the entry. `function` is a DIE that was reached from `context`, as by dwk_name_find.
 * DWK_NOT_FOUND if it is no function, or has no code in the program. */
DWK_API dwk_status dwk_function_breakpoint(const dwk_context *context, const dwk_die *function,
                                           dwk_line_address *breakpoint, dwk_error *error);

DWK_END_DECLS

#endif
