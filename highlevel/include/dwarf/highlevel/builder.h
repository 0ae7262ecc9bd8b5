/* Builds units of DWARF 4 or 5, with their abbreviations, strings, lists and line tables. DIEs are
 * given in the order of the file: open one, add its attributes, then its children, and end it.
 *
 *     dwk_label type = dwk_builder_label(b, 0);
 *     dwk_builder_die(b, DWK_TAG_compile_unit, 0);
 *         dwk_builder_die(b, DWK_TAG_variable, 0);
 *         dwk_builder_reference(b, DWK_AT_type, type);
 *         dwk_builder_end(b);
 *         dwk_builder_die(b, DWK_TAG_base_type, type);
 *         dwk_builder_string(b, DWK_AT_name, "int");
 *         dwk_builder_end(b);
 *     dwk_builder_end(b);
 *     status = dwk_builder_finish(b, &sections, &count, &error);
 *
 * A call that is a misuse, or runs out of memory, returns false, and so does every later one.
 * dwk_builder_finish then says why, and gives no sections. All arguments are copied. A builder is
 * for one thread at a time. */
#ifndef DWK_HIGHLEVEL_BUILDER_H
#define DWK_HIGHLEVEL_BUILDER_H

#include <dwarf/highlevel/context.h>
#include <dwarf/lowlevel/constants.h>
#include <dwarf/lowlevel/line_writer.h>

DWK_BEGIN_DECLS

typedef struct dwk_builder dwk_builder;

typedef struct dwk_builder_options {
    size_t struct_size;
    dwk_encoding encoding; /* by default version 5, with 8-byte addresses and 4-byte offsets */
    const dwk_allocator *allocator; /* by default, malloc */
    uint64_t memory_limit;          /* in bytes; by default, none */
    /* dwk_builder_finish gives this each field of `section` that holds a symbol or a section
     * offset. A JIT needs none. Without one, a symbol is a misuse. */
    void (*relocate)(void *user, dwk_section_id section, const dwk_fixup *fixup);
    void *user;
} dwk_builder_options;

DWK_API dwk_status dwk_builder_open(const dwk_builder_options *options, dwk_builder **builder,
                                    dwk_error *error);

/* Accepts NULL. */
DWK_API void dwk_builder_close(dwk_builder *builder);

/* Gives the sections that are not empty, which live until the builder is closed; or else the first
 * failure. They suit dwk_context_open_sections and dwk_jit_object_write. Call it once. */
DWK_API dwk_status dwk_builder_finish(dwk_builder *builder, const dwk_section_bytes **sections,
                                      size_t *count, dwk_error *error);

/* Stands for a DIE, perhaps before that is built. 0 stands for none. */
typedef uint32_t dwk_label;

enum {
    /* Units before the DIE's own may refer to it. Later units always may. */
    DWK_LABEL_ANY_UNIT = 1,
};

/* A new label, or 0 after a failure. */
DWK_API dwk_label dwk_builder_label(dwk_builder *builder, uint32_t flags);

/* Opens a child of the open DIE, and defines `label` as it. With none open, this starts a unit, and
 * the tag is DWK_TAG_compile_unit or DWK_TAG_partial_unit. */
DWK_API bool dwk_builder_die(dwk_builder *builder, uint32_t tag, dwk_label label);

/* Ends the open DIE. Ending a unit's root fails if a label that the unit needs is not defined. */
DWK_API bool dwk_builder_end(dwk_builder *builder);

/* Each of these adds an attribute to the open DIE, in a short form. It is a misuse if the DIE has a
 * child or that attribute already, or if the attribute takes no such value. */

DWK_API bool dwk_builder_string(dwk_builder *builder, uint32_t name, const char *text);
DWK_API bool dwk_builder_unsigned(dwk_builder *builder, uint32_t name, uint64_t value);
DWK_API bool dwk_builder_signed(dwk_builder *builder, uint32_t name, int64_t value);
DWK_API bool dwk_builder_flag(dwk_builder *builder, uint32_t name);
DWK_API bool dwk_builder_address(dwk_builder *builder, uint32_t name, dwk_address address);
DWK_API bool dwk_builder_reference(dwk_builder *builder, uint32_t name, dwk_label target);

/* A value in a chosen form, as dwk_write_form takes it: a constant (DW_FORM_implicit_const too),
 * flag, block, encoded expression, inline string or type signature. */
DWK_API bool dwk_builder_form(dwk_builder *builder, uint32_t name, uint32_t form, uint64_t number,
                              dwk_bytes bytes);

/* An operation of an expression, as in dwk_expr_op but for what depends on the layout:
 * - An operand that is a DIE is given as `die`.
 * - DW_OP_skip and DW_OP_bra take the index of the operation to go to, or the count for the end.
 * - DW_OP_entry_value takes the number of operations after it that it holds.
 * - With `symbol`, DW_OP_addr is its address, and DW_OP_const4u or DW_OP_const8u its offset in
 *   thread-local storage. The operand is added. */
typedef struct dwk_builder_op {
    uint32_t opcode;
    dwk_label die;
    uint64_t operands[2];
    dwk_bytes block;
    const void *symbol;
    uint64_t reserved_;
} dwk_builder_op;

DWK_API bool dwk_builder_expression(dwk_builder *builder, uint32_t name, const dwk_builder_op *ops,
                                    size_t count);

/* An entry of a range list, or of a location list. Version 4 leaves out those that are empty. */
typedef struct dwk_builder_entry {
    dwk_range range;
    const void *symbol; /* that the range counts from, or NULL */
    const dwk_builder_op *ops;
    size_t op_count;
    uint32_t views[2]; /* GCC's location views at the range's ends */
    uint64_t reserved_;
} dwk_builder_entry;

DWK_API bool dwk_builder_ranges(dwk_builder *builder, uint32_t name,
                                const dwk_builder_entry *entries, size_t count);

/* As DW_AT_GNU_locviews this writes the entries' views, which go just before their locations. */
DWK_API bool dwk_builder_locations(dwk_builder *builder, uint32_t name,
                                   const dwk_builder_entry *entries, size_t count);

/* Starts the unit's line table, as its root's DW_AT_stmt_list. DW_AT_decl_file and DW_AT_call_file
 * count its files. The options' `string_offset` is not used. */
DWK_API bool dwk_builder_line_table(dwk_builder *builder, const dwk_line_options *options);

/* Adds rows to that table as dwk_line_writer_rows does, at any time before the unit ends. */
DWK_API bool dwk_builder_rows(dwk_builder *builder, const void *symbol, const dwk_line_row *rows,
                              size_t count);

DWK_END_DECLS

#endif
