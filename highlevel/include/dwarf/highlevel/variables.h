/* The variables in scope at an address, and their values in a stopped thread. This header gives
 * bytes; <dwarf/highlevel/values.h> gives members, numbers and text, and finds globals. */
#ifndef DWK_HIGHLEVEL_VARIABLES_H
#define DWK_HIGHLEVEL_VARIABLES_H

#include <dwarf/highlevel/stack.h>
#include <dwarf/highlevel/types.h>

DWK_BEGIN_DECLS

typedef struct dwk_variable {
    dwk_die die;      /* a DW_TAG_formal_parameter, DW_TAG_variable or DW_TAG_constant */
    const char *name; /* or NULL */
    uint32_t depth;   /* how many blocks of the function are around it */
    uint64_t reserved_[2];
} dwk_variable;

/* The parameters and locals of a subprogram or inlined subroutine that are in scope at `address`,
 * those optimised out included. Parameters come first, then locals from the outermost block in, so
 * a later one hides an earlier one of its name. `*count` is how many there are, of which the first
 * `capacity` are written. */
DWK_API dwk_status dwk_scope_variables(const dwk_die *function, uint64_t address,
                                       dwk_variable *variables, size_t capacity, size_t *count,
                                       dwk_error *error);

/* The same for a frame. One that no DIE describes has none, and gives its `damage` if it has any.
 */
DWK_API dwk_status dwk_stack_variables(const dwk_stack_frame *frame, dwk_variable *variables,
                                       size_t capacity, size_t *count, dwk_error *error);

/* The parameter or local that `name` means in a frame, or DWK_NOT_FOUND. */
DWK_API dwk_status dwk_stack_variable_by_name(const dwk_stack_frame *frame, const char *name,
                                              dwk_die *variable, dwk_error *error);

/* Why some of the bits that were asked for have no value. */
enum {
    DWK_GAP_OPTIMIZED_OUT = 1,    /* the program no longer holds them */
    DWK_GAP_UNAVAILABLE = 2,      /* the target's memory could not be read */
    DWK_GAP_IMPLICIT_POINTER = 4, /* they are a pointer to something that has no address */
    DWK_GAP_NOT_ALLOCATED = 8,    /* they belong to an array or slice that has no storage now */
    DWK_GAP_NOT_ASSOCIATED = 16,  /* the same, of a Fortran pointer */
    DWK_GAP_NO_VARIANT = 32,      /* the discriminant selects none of the type's variants */
    DWK_GAP_PAST_END = 64,        /* the datum is smaller than what was asked for */
};

/* A part of a variable to read. Zero it, and set the first four fields. */
typedef struct dwk_variable_bytes {
    void *data;      /* gets the bytes in the target's order, with 0 for bits that have no value */
    size_t size;     /* of `data`; dwk_type_size tells the whole variable's */
    uint64_t offset; /* in the variable */
    uint8_t *known;  /* NULL, or `size` bytes that get a 1 for each bit that has a value */
    uint32_t gaps;   /* DWK_GAP_*, or 0 if every bit has a value */
    /* Some bits come from a register that a later call was free to change, and may be wrong. */
    bool may_be_stale;
    bool has_address;
    uint64_t address;       /* of the variable's start, if all of it is in one place in memory */
    dwk_die pointee;        /* what the first implicit pointer points into, if that is known... */
    int64_t pointee_offset; /* ...and where */
    uint64_t reserved_[4];
} dwk_variable_bytes;

/* Reads a variable of a frame, or a global one of any of its unwinder's modules. Gaps are no
 * failure. Of an array with a descriptor, it reads the elements.
 *
 * A value on entry to the function comes from its caller's call-site entry, provided that the site
 * calls this function and that tail calls cannot have entered it again. Values that depend on one
 * another more than 32 deep, or on more than 1,000 others, count as optimised out. */
DWK_API dwk_status dwk_stack_variable_read(const dwk_stack_frame *frame, const dwk_die *variable,
                                           dwk_variable_bytes *bytes, dwk_error *error);

/* The address of a global or static variable as its program was linked, through a debug map too.
 * DWK_NOT_FOUND for any other variable, a thread-local one, and one that the linker dropped. In a
 * running program, dwk_datum_address tells where it is. */
DWK_API dwk_status dwk_variable_address(const dwk_die *variable, uint64_t *address,
                                        dwk_error *error);

/* dwk_type_size and dwk_dimension_next, with bounds that are known only at run time taken from a
 * frame. */
DWK_API dwk_status dwk_stack_type_size(const dwk_stack_frame *frame, const dwk_die *type,
                                       uint64_t *size, dwk_error *error);
DWK_API dwk_status dwk_stack_dimension_next(const dwk_stack_frame *frame, dwk_type_iter *iter,
                                            dwk_dimension *dimension, dwk_error *error);

/* The address of a DWK_MEMBER_DYNAMIC member of the object at `object_address`. DWK_NOT_FOUND if
 * the memory that tells it cannot be read. */
DWK_API dwk_status dwk_stack_member_address(const dwk_stack_frame *frame, const dwk_member *member,
                                            uint64_t object_address, uint64_t *address,
                                            dwk_error *error);

DWK_END_DECLS

#endif
