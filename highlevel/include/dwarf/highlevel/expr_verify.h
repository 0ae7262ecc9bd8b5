/* Checking an expression without running it. Part of dwarfkit::inspect, which needs lowlevel
 * alone. The checks, which are errors unless marked:
 *
 *   expr-truncated         an operand is cut short by the end of the bytes
 *   expr-block-length      a block is longer than what is left
 *   expr-unknown-opcode    (a warning in the vendors' range, outside CFI)
 *   expr-bad-operand       a number that overflows, or a size that cannot be read
 *   expr-stack-underflow   on any path
 *   expr-no-result         the stack can be empty at the end
 *   expr-branch-target     out of range, or into an operand
 *   expr-endless-loop      a loop with no way out
 *   expr-not-in-cfi        an operation that CFI does not allow
 *   expr-register-in-cfi   DW_OP_regN in CFI, which libgcc accepts (a warning)
 *   expr-unknown-register  the target has no such register
 *   expr-after-location    something other than a piece follows a register or an implicit location
 *   expr-unfinished-piece  operations follow the last piece (a warning)
 *   expr-not-a-value       a location where a value is wanted (a warning)
 *   expr-piece-size        the pieces are larger than the object (a warning)
 *   expr-base-type         a reference to no base type, or a constant of another size
 *   expr-reference         a reference to no DIE, or an index past the address table
 *   expr-no-frame-base     DW_OP_fbreg where there is no frame base
 *   expr-too-complex       past 512 branches or 4 levels, so not fully checked (a note) */
#ifndef DWK_HIGHLEVEL_EXPR_VERIFY_H
#define DWK_HIGHLEVEL_EXPR_VERIFY_H

#include <dwarf/highlevel/severity.h>
#include <dwarf/lowlevel/arch.h>
#include <dwarf/lowlevel/expr.h>

DWK_BEGIN_DECLS

/* A fault in an expression or in CFI. Only the library makes these, so fields may be added. */
typedef struct dwk_bytecode_finding {
    const char *id; /* stable and static, such as "expr-stack-underflow" */
    dwk_severity severity;
    uint64_t offset;     /* of the operation or instruction, in the bytes given */
    const char *message; /* plain ASCII, valid during the callback */
} dwk_bytecode_finding;

/* Where findings go. `report` may be NULL. */
typedef struct dwk_bytecode_reporter {
    void (*report)(void *user, const dwk_bytecode_finding *finding);
    void *user;
} dwk_bytecode_reporter;

/* What an expression is for. */
enum {
    DWK_EXPR_LOCATION = 0,      /* a location description, which may be empty */
    DWK_EXPR_VALUE = 1,         /* a bound, a size, a call site's value */
    DWK_EXPR_CFA_RULE = 2,      /* CFI, starting with an empty stack */
    DWK_EXPR_REGISTER_RULE = 3, /* CFI, starting with the CFA on the stack */
};

/* Each callback is optional, and its check is left out without it. */
typedef struct dwk_expr_verify_options {
    size_t struct_size;
    dwk_arch arch;
    uint32_t purpose;       /* DWK_EXPR_* */
    uint32_t initial_depth; /* entries pushed first: 1 for DW_AT_data_member_location */
    bool lacks_frame_base;
    uint64_t object_bit_size; /* of the object whose location it is, or 0 if unknown */
    uint64_t base_offset;     /* added to the offset of each finding */
    void *user;
    /* Whether a DW_TAG_base_type starts `offset` bytes into the unit. It may set `*byte_size`. */
    bool (*base_type)(void *user, uint64_t offset, uint64_t *byte_size);
    /* Whether a DIE starts at `offset`, which counts from the section or else from the unit. */
    bool (*has_die)(void *user, uint64_t offset, bool in_section);
    /* Whether the unit's part of .debug_addr has that entry. */
    bool (*has_address)(void *user, uint64_t index);
} dwk_expr_verify_options;

/* Reports each fault, and returns how many of them are errors. */
DWK_API size_t dwk_expr_verify(dwk_bytes expression, dwk_encoding encoding,
                               const dwk_expr_verify_options *options,
                               dwk_bytecode_reporter reporter);

DWK_END_DECLS

#endif
