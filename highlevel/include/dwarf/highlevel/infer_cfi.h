/* Works out, from a function's instructions alone, the `.cfi_` directives that describe it. This is
 * part of dwarfkit::verify_code, and reads the same targets. */
#ifndef DWK_HIGHLEVEL_INFER_CFI_H
#define DWK_HIGHLEVEL_INFER_CFI_H

#include <dwarf/highlevel/context.h>

DWK_BEGIN_DECLS

typedef struct dwk_inferred_directive {
    uint64_t address;    /* of the instruction that it goes before, or of the function's end */
    const char *text;    /* as assemblers take it, such as ".cfi_def_cfa_offset 16" */
    const char *formula; /* what an escape says; NULL for any other directive */
    uint64_t reserved_[2];
} dwk_inferred_directive;

typedef struct dwk_inferred_function {
    const char *name; /* text from the file */
    dwk_range range;
    /* From `.cfi_startproc` to `.cfi_endproc`. There are none if there is an obstacle. */
    const dwk_inferred_directive *directives;
    size_t directive_count;
    const char *obstacle; /* NULL, or why they cannot be told, such as "it switches stacks" */
    uint64_t obstacle_address;
    uint64_t reserved_[4];
} dwk_inferred_function;

/* What it is given lives until it returns. Returning false stops the run with DWK_END. */
typedef bool (*dwk_inference_callback)(void *user, const dwk_inferred_function *function);

typedef struct dwk_infer_options {
    size_t struct_size;
    const char *symbol;             /* by default, every function and global label in the code */
    const dwk_allocator *allocator; /* by default, malloc */
    uint64_t memory_limit;          /* in bytes; by default, none */
} dwk_infer_options;

/* Calls `take` for each function, in order of address. The file's own unwind tables play no part.
 * DWK_NOT_FOUND if it holds the code of no such function, and DWK_E_UNSUPPORTED for a target whose
 * code is not read. */
DWK_API dwk_status dwk_infer_cfi(const dwk_context *context, const dwk_infer_options *options,
                                 dwk_inference_callback take, void *user, dwk_error *error);

DWK_END_DECLS

#endif
