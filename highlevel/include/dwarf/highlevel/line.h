/* `.debug_line`, versions 2 to 5 (DWARF 5, 6.2). Tables and cursors are plain values, and reading
 * them allocates nothing. To look up an address, see <dwarf/highlevel/address.h>. */
#ifndef DWK_HIGHLEVEL_LINE_H
#define DWK_HIGHLEVEL_LINE_H

#include <dwarf/highlevel/die.h>
#include <dwarf/lowlevel/line_row.h>

DWK_BEGIN_DECLS

/* The fixed part of a table's header. Offsets count from the start of `section`. */
typedef struct dwk_line_table {
    const dwk_context *context; /* of the file that holds `section` */
    const dwk_unit *unit;       /* that refers to the table, or NULL */
    const dwk_section *section;
    uint64_t offset;
    uint64_t length;         /* as the header gives it */
    uint64_t header_length;  /* as the header gives it */
    uint64_t entries_offset; /* of the directories, which the files follow */
    uint64_t program_offset;
    uint64_t end_offset;   /* where the next table starts */
    dwk_encoding encoding; /* before version 5, with the unit's or the file's address size */
    uint8_t segment_size;
    uint8_t min_instruction_length;
    uint8_t max_ops_per_instruction; /* 1 before version 4; a 0 is run as 1 */
    uint8_t default_is_stmt;
    int8_t line_base;
    uint8_t line_range;
    uint8_t opcode_base;
    dwk_bytes standard_opcode_lengths; /* of the opcodes from 1 up */
    uint64_t reserved_[4];
} dwk_line_table;

/* Reads the header at `offset` of a context's DWK_SECTION_LINE or DWK_SECTION_LINE_DWO. `unit` may
 * be NULL. DWK_END at the section's end. After a failure the fields read so far are set, and
 * `end_offset` is the next table's, or the section's size if the length is unusable. */
DWK_API dwk_status dwk_line_table_read(const dwk_context *context, const dwk_section *section,
                                       uint64_t offset, const dwk_unit *unit, dwk_line_table *table,
                                       dwk_error *error);

/* The table that a unit's file indexes refer to, which for a split compilation unit is its
 * skeleton's. DWK_NOT_FOUND if it has none. */
DWK_API dwk_status dwk_unit_line_table(const dwk_unit *unit, dwk_line_table *table,
                                       dwk_error *error);

/* A string of a directory or file entry, and how it is stored. */
typedef struct dwk_line_string {
    const char *text; /* NULL if the entry has none */
    uint64_t raw;     /* the offset or index, for a form that has one */
    uint32_t form;    /* DWK_FORM_string before version 5 */
    uint32_t reserved_;
} dwk_line_string;

/* Which numbers an entry stores. A file before version 5 has all three. */
enum {
    DWK_LINE_ENTRY_HAS_DIRECTORY = 1,
    DWK_LINE_ENTRY_HAS_TIME = 2,
    DWK_LINE_ENTRY_HAS_SIZE = 4,
};

/* A directory or a file. */
typedef struct dwk_line_entry {
    uint64_t offset;
    uint64_t index; /* as rows and DIEs give it: from 0 in version 5, and from 1 before */
    dwk_line_string path;
    dwk_line_string source; /* the file's embedded text; LLVM writes "" for none */
    uint64_t directory;     /* a file's directory, by index */
    uint64_t time;
    uint64_t size;
    const uint8_t *md5; /* 16 bytes, or NULL */
    uint32_t flags;     /* DWK_LINE_ENTRY_HAS_* */
    uint64_t reserved_[3];
} dwk_line_entry;

typedef struct dwk_line_entry_iter {
    const dwk_line_table *table_;
    uint64_t offset_;
    uint64_t formats_;
    uint64_t left_;
    uint64_t index_;
    uint8_t format_count_;
    bool wants_files_;
    bool started_;
    uint64_t reserved_[2];
} dwk_line_entry_iter;

/* The directories or the files of a header. `table` must outlive the iterator. */
DWK_API dwk_line_entry_iter dwk_line_directories_begin(const dwk_line_table *table);
DWK_API dwk_line_entry_iter dwk_line_files_begin(const dwk_line_table *table);

/* The next entry, or DWK_END. Then `entry->offset` is just past the list, which for the files of a
 * sound table is `program_offset`. An iterator that fails stays failed. */
DWK_API dwk_status dwk_line_entry_next(dwk_line_entry_iter *iter, dwk_line_entry *entry,
                                       dwk_error *error);

/* A running line program. It can be copied, to come back to the same place. */
typedef struct dwk_line_iter {
    const dwk_line_table *table_;
    uint64_t offset_;
    dwk_line_row row_;
    uint64_t reserved_[4];
} dwk_line_iter;

/* Starts a table's program. `table` must outlive the iterator. */
DWK_API dwk_line_iter dwk_line_begin(const dwk_line_table *table);

/* The next row, those of dropped code included, or DWK_END. An iterator that fails stays failed.
 * A row's address has no Thumb or microMIPS bit; dwk_line_next_op gives it as it is stored. */
DWK_API dwk_status dwk_line_next(dwk_line_iter *iter, dwk_line_row *row, dwk_error *error);

/* Up to `capacity` rows of one sequence at once, which is much faster. DWK_OK means at least one;
 * DWK_END or a failure comes with none, after the rows before it. */
DWK_API dwk_status dwk_line_next_batch(dwk_line_iter *iter, dwk_line_row *rows, size_t capacity,
                                       size_t *count, dwk_error *error);

typedef uint8_t dwk_line_op_kind;
enum {
    DWK_LINE_OP_STANDARD = 0,
    DWK_LINE_OP_EXTENDED,
    DWK_LINE_OP_SPECIAL,
};

/* One instruction of a line program, and what it did. */
typedef struct dwk_line_op {
    uint64_t offset;
    uint64_t end_offset;
    dwk_line_op_kind kind;
    uint8_t opcode;       /* DWK_LNS_*, DWK_LNE_* or the special opcode, by `kind` */
    bool emits_row;       /* `row` is a row of the table */
    uint64_t length;      /* of an extended instruction, as it gives it; may be 0 */
    dwk_bytes operands;   /* all that follows the opcode, for unknown ones too */
    uint64_t operand;     /* the number that a known opcode takes, sign-extended if signed */
    uint64_t unused_size; /* how much of `operands` a known extended opcode left unread */
    uint64_t address_advance;
    int64_t line_advance;
    int32_t op_index_advance;
    dwk_line_row row;    /* the registers afterwards, before emitting a row resets any */
    dwk_line_entry file; /* of DW_LNE_define_file, with an `index` of 0 */
    uint64_t reserved_[2];
} dwk_line_op;

/* Runs one instruction, or gives DWK_END. A failure sets `op->offset`, and the iterator stays
 * failed. Calls for rows and for instructions can be mixed. */
DWK_API dwk_status dwk_line_next_op(dwk_line_iter *iter, dwk_line_op *op, dwk_error *error);

/* The file that a row's `file`, a DW_AT_decl_file or a DW_AT_call_file of `unit` names, from the
 * header or from DW_LNE_define_file. DWK_NOT_FOUND if the unit has no table or no such file. */
DWK_API dwk_status dwk_unit_file(const dwk_unit *unit, uint64_t index, dwk_line_entry *file,
                                 dwk_error *error);

/* That file's path, joined to its directory and the unit's. It lives as long as the context. */
DWK_API dwk_status dwk_unit_file_path(const dwk_unit *unit, uint64_t index, const char **path,
                                      dwk_error *error);

/* A place in a source file. What is not known is NULL or 0. */
typedef struct dwk_source_position {
    const char *file;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
    uint32_t reserved_[3];
} dwk_source_position;

/* Where a DIE, or the one that it inherits from, is declared. DWK_NOT_FOUND if neither a file nor
 * a line is known. */
DWK_API dwk_status dwk_die_declared_at(const dwk_die *die, dwk_source_position *position,
                                       dwk_error *error);

DWK_END_DECLS

#endif
