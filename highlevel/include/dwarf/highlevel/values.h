/* Values in any language. A datum is a type and a place: memory, registers, or pieces of both.
 *
 *     dwk_datum list, count;
 *     int64_t number;
 *     if (dwk_datum_of_variable(&frame, &variable, &list, &error) == DWK_OK &&
 *         dwk_datum_member_by_name(&list, "count", &count, &error) == DWK_OK &&
 *         dwk_datum_signed(&count, &number, &error) == DWK_OK)
 *         ...
 *
 * Make one with dwk_datum_of_variable, dwk_datum_of_global or dwk_datum_at. Go to its members,
 * variant, elements or pointee. Take its number, bytes or text.
 *
 * A datum needs no clean-up, and each call reads what is in memory again. It borrows its
 * frame, which must stay where and as it is, or its program's modules. A result may overwrite the
 * datum that it came from.
 *
 * A call gives DWK_NOT_FOUND if the datum has no such part or is of another kind. One that needs
 * bits which have no value fails with DWK_E_UNAVAILABLE, and the error's `value` is the DWK_GAP_*
 * that says why. */
#ifndef DWK_HIGHLEVEL_VALUES_H
#define DWK_HIGHLEVEL_VALUES_H

#include <dwarf/highlevel/attr.h>
#include <dwarf/highlevel/variables.h>
#include <dwarf/lowlevel/eval.h>

DWK_BEGIN_DECLS

/* All that globals need: no thread, no registers, and any architecture. Zero it, and set the
 * fields. A module needs only its `context` and `bias`. */
typedef struct dwk_program {
    const dwk_module *modules;
    size_t module_count;
    dwk_memory memory;
    uint64_t reserved_[2];
} dwk_program;

/* The modules and memory that an unwinder was opened with. */
DWK_API dwk_program dwk_unwinder_program(const dwk_unwinder *unwinder);

/* The global or static variables that `name` means, as dwk_name_find takes it. Ada's `Pack.Count`
 * and any letter case of Ada's and Fortran's names are understood too.
 *
 * Modules are searched in their load order, and the first that has any answers. One at global scope
 * hides those in namespaces and functions, so there are several only where files or scopes each
 * have their own. `*count` gets how many, and `variables` the first `capacity` of them. */
DWK_API dwk_status dwk_program_variables_by_name(const dwk_program *program, const char *name,
                                                 dwk_die *variables, size_t capacity, size_t *count,
                                                 dwk_error *error);

typedef uint32_t dwk_datum_kind;
enum {
    DWK_DATUM_UNKNOWN = 0, /* its type is incomplete, or is not one that can be decoded */
    DWK_DATUM_INTEGER,
    DWK_DATUM_BOOLEAN,
    DWK_DATUM_CHARACTER, /* of any width */
    DWK_DATUM_ENUMERATION,
    DWK_DATUM_REAL, /* floating or fixed point */
    DWK_DATUM_COMPLEX,
    DWK_DATUM_POINTER,
    /* A pointer that the source does not show, as a C++ reference or a Fortran pointer. */
    DWK_DATUM_REFERENCE,
    DWK_DATUM_MEMBER_POINTER,
    DWK_DATUM_STRUCTURE, /* a class, union or record too, and a Rust enum with data */
    DWK_DATUM_ARRAY,     /* a Fortran string too. With a descriptor, it stands for the data */
    /* A structure that refers to elements, as Rust's `&str` and `Vec`, Go's strings and slices and
     * Ada's unconstrained arrays do. It has the elements, and the structure's members and bytes. */
    DWK_DATUM_SLICE,
    DWK_DATUM_FUNCTION,
};

typedef struct dwk_datum_place {
    dwk_die variable_;
    uint64_t offset_;
    uint64_t held_;
    uint32_t gaps_;
    uint8_t bit_;
    uint8_t held_size_;
} dwk_datum_place;

typedef struct dwk_datum {
    /* As it was declared. Its `unit` is NULL only for a character of a string that names no type
     * for them. */
    dwk_die type;
    dwk_datum_kind kind;
    bool is_text;      /* an array or slice of characters */
    bool may_be_stale; /* as in dwk_variable_bytes, of the variable that it was reached from */
    dwk_program program_;
    const dwk_stack_frame *frame_;
    dwk_die bare_;
    dwk_datum_place place_;
    dwk_datum_place record_;
    uint64_t bit_size_;
    uint64_t length_;
    uint32_t convention_;
    uint64_t reserved_[4];
} dwk_datum;

/* A variable in scope in a frame, or a global of any module as that frame's thread sees it.
 * DWK_NOT_FOUND for a declaration, and for a DIE that has no type. */
DWK_API dwk_status dwk_datum_of_variable(const dwk_stack_frame *frame, const dwk_die *variable,
                                         dwk_datum *datum, dwk_error *error);

/* A global or static variable. DWK_NOT_FOUND for one that needs a frame, as a local or a
 * thread-local one does, and for a declaration. `program` is copied. */
DWK_API dwk_status dwk_datum_of_global(const dwk_program *program, const dwk_die *variable,
                                       dwk_datum *datum, dwk_error *error);

/* An object of `type` at one of the target's addresses. */
DWK_API dwk_status dwk_datum_at(const dwk_program *program, const dwk_die *type, uint64_t address,
                                dwk_datum *datum, dwk_error *error);

typedef struct dwk_datum_iter {
    dwk_datum whole_;
    dwk_die_iter children_;
    uint64_t inside_[16];
    uint32_t depth_;
    bool has_ended_;
    uint64_t reserved_[2];
} dwk_datum_iter;

/* Starts on the members and base classes of a structure, with those of its active variants. Any
 * other kind of datum has none. */
DWK_API dwk_datum_iter dwk_datum_members_begin(const dwk_datum *datum);

/* The next member and its value, or DWK_END. After a failure, call it again for the others. */
DWK_API dwk_status dwk_datum_member_next(dwk_datum_iter *iter, dwk_member *member, dwk_datum *value,
                                         dwk_error *error);

/* One of those members, or else one of a base class or an anonymous member. Rust's `Some(7)` has a
 * member `Some`, which has a member `__0`. */
DWK_API dwk_status dwk_datum_member_by_name(const dwk_datum *datum, const char *name,
                                            dwk_datum *value, dwk_error *error);

/* The active one of the variants that dwk_variant_next lists. */
DWK_API dwk_status dwk_datum_variant(const dwk_datum *datum, dwk_variant *variant,
                                     dwk_error *error);

/* The dimensions of an array or slice as they are now, in the order of the source. `*rank` gets how
 * many there are, which is at most 16, and `dimensions` the first `capacity` of them. */
DWK_API dwk_status dwk_datum_dimensions(const dwk_datum *datum, dwk_dimension *dimensions,
                                        size_t capacity, size_t *rank, dwk_error *error);

/* An element, by an index for each dimension as the source would give it. DWK_NOT_FOUND outside
 * bounds that are known, and DWK_E_ARGUMENT if `count` is not the rank. A pointer takes one index,
 * as in C. */
DWK_API dwk_status dwk_datum_element(const dwk_datum *datum, const int64_t *indexes, size_t count,
                                     dwk_datum *element, dwk_error *error);

/* What a pointer or reference points to, even if the optimiser left that with no address.
 * DWK_NOT_FOUND for a null pointer, and for a pointer to `void`. */
DWK_API dwk_status dwk_datum_pointee(const dwk_datum *datum, dwk_datum *pointee, dwk_error *error);

/* The number of an integer, boolean, character, enumeration or pointer, with any bias added.
 * DWK_E_OVERFLOW if it does not fit. */
DWK_API dwk_status dwk_datum_signed(const dwk_datum *datum, int64_t *number, dwk_error *error);
DWK_API dwk_status dwk_datum_unsigned(const dwk_datum *datum, uint64_t *number, dwk_error *error);

/* The same, or a floating-point or fixed-point number, rounded to a `double`. */
DWK_API dwk_status dwk_datum_real(const dwk_datum *datum, double *number, dwk_error *error);

/* The target's address of its first byte. DWK_NOT_FOUND unless it is in memory. */
DWK_API dwk_status dwk_datum_address(const dwk_datum *datum, uint64_t *address, dwk_error *error);

/* Its size in bytes, rounded up. DWK_NOT_FOUND if nothing tells it. */
DWK_API dwk_status dwk_datum_size(const dwk_datum *datum, uint64_t *size, dwk_error *error);

/* Its bytes, and which of their bits have a value. Gaps are no failure. A bit-field's bits are
 * moved to the start, and the elements of a strided array are put side by side. */
DWK_API dwk_status dwk_datum_read(const dwk_datum *datum, dwk_variable_bytes *bytes,
                                  dwk_error *error);

typedef struct dwk_datum_print_options {
    size_t struct_size;
    /* Of one array or string; by default, 200. All of the datum may have ten times as many parts,
     * and 20 KiB for each is searched for repeats. */
    uint32_t max_elements;
    uint32_t max_depth; /* by default, 20; at most 64 */
    /* Writes the symbol that a function pointer leads to, and so can demangle it. */
    void (*print_symbol)(void *user, const char *name, dwk_sink sink);
    void *user;
} dwk_datum_print_options;

/* Writes the value on one line, much as gdb does for C: `{x = 1, tag = Some("a"), z = {0 <repeats
 * 40 times>}}`. References are followed, and pointers only to show a string. `...` marks what a
 * limit left out, and words in angle brackets, such as `<optimized out>`, what has no value.
 *
 * A part whose DWARF is damaged is written as `<error>`. The rest is still written, and the first
 * such failure is returned. */
DWK_API dwk_status dwk_datum_print(const dwk_datum *datum, const dwk_datum_print_options *options,
                                   dwk_sink sink, dwk_error *error);

/* Evaluates any attribute of a DIE in a frame. `*count` gets the number of pieces, and `pieces` the
 * first `capacity`. DWK_NOT_FOUND if the DIE lacks it, or its list has no entry for the frame.
 *
 * A location, such as DW_AT_location or DW_AT_data_member_location, gives the pieces that
 * dwk_eval_next would. Any other gives one DWK_PIECE_VALUE whose `number` is the result, whether it
 * is a constant, an expression or a reference to a variable, or else one DWK_PIECE_UNAVAILABLE.
 *
 * `object` is NULL, or the address for DW_OP_push_object_address. It is also pushed first where the
 * attribute calls for that. */
DWK_API dwk_status dwk_stack_evaluate_attr(const dwk_stack_frame *frame, const dwk_die *die,
                                           uint32_t name, const uint64_t *object, dwk_piece *pieces,
                                           size_t capacity, size_t *count, dwk_error *error);

/* The same for the bytes of an expression or location, as if they were in `unit`. */
DWK_API dwk_status dwk_stack_evaluate(const dwk_stack_frame *frame, const dwk_unit *unit,
                                      dwk_bytes expression, const uint64_t *object,
                                      dwk_piece *pieces, size_t capacity, size_t *count,
                                      dwk_error *error);

DWK_END_DECLS

#endif
