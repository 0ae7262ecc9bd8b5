/* Printing expressions as llvm-dwarfdump does: `DW_OP_breg7 RSP+8, DW_OP_deref`. Part of
 * dwarfkit::inspect, which needs lowlevel alone. */
#ifndef DWK_HIGHLEVEL_EXPR_PRINT_H
#define DWK_HIGHLEVEL_EXPR_PRINT_H

#include <dwarf/lowlevel/arch.h>
#include <dwarf/lowlevel/expr.h>

DWK_BEGIN_DECLS

typedef struct dwk_expr_print_options {
    size_t struct_size;
    dwk_arch arch; /* for register names */
    bool verbose;
    /* Optional. Whether a DW_TAG_base_type starts `offset` bytes into the unit. It may set
     * `*name`, which starts as NULL. */
    bool (*base_type)(void *user, uint64_t offset, const char **name);
    void *user;
    uint64_t unit_offset; /* in its section, which references to base types are shown from */
    /* Optional. The number to show for the operand of DW_OP_addr. */
    uint64_t (*address)(void *user, uint64_t address);
} dwk_expr_print_options;

/* Writes the operations on one line, with no newline. What cannot be decoded is shown as
 * `<decoding error>` and its bytes, and that failure is returned once all is written. */
DWK_API dwk_status dwk_expr_print(dwk_bytes expression, dwk_encoding encoding,
                                  const dwk_expr_print_options *options, dwk_sink sink,
                                  dwk_error *error);

DWK_END_DECLS

#endif
