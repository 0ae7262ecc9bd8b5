/* Writes line tables of versions 2 to 5 from rows, with the shortest opcodes (DWARF 5, 6.2):
 *
 *     dwk_line_file file = {.path = "script.js"};
 *     dwk_line_options options = {.struct_size = sizeof options, .files = &file, .file_count = 1};
 *     dwk_line_writer table = dwk_line_writer_begin(&out, &options);
 *     dwk_line_writer_rows(&table, NULL, rows, row_count);
 *     status = dwk_line_writer_end(&table, &error);
 *
 * The version is that of the dwk_writer. In every version files and directories count from 1, and
 * directory 0 is the compilation's. Failures stick to the dwk_writer. */
#ifndef DWK_LOWLEVEL_LINE_WRITER_H
#define DWK_LOWLEVEL_LINE_WRITER_H

#include <dwarf/lowlevel/line_row.h>
#include <dwarf/lowlevel/writer.h>

DWK_BEGIN_DECLS

typedef struct dwk_line_file {
    const char *path;
    uint64_t directory;
    const uint8_t *md5; /* 16 bytes for every file, or NULL for every file; kept in version 5 */
    const char *source; /* the file's text, or NULL; kept in version 5 */
    uint64_t reserved_[2];
} dwk_line_file;

typedef struct dwk_line_options {
    size_t struct_size;
    const char *compilation_directory; /* kept in version 5; by default "." */
    const char *const *directories;
    size_t directory_count;
    const dwk_line_file *files;
    size_t file_count;
    const dwk_line_file *primary_file; /* file 0 of version 5; by default, file 1 again */
    /* In version 5, gives a string's offset in `.debug_line_str`. By default strings are inline. */
    uint64_t (*string_offset)(void *user, const char *text);
    void *user;
    uint8_t min_instruction_length; /* by default 1 */
    /* Special opcodes add from `line_base` to `line_base + line_range - 1` to the line. With a
     * range of 0, these are -5 and 14. */
    int8_t line_base;
    uint8_t line_range;
} dwk_line_options;

typedef struct dwk_line_writer {
    dwk_writer *out_;
    const void *symbol_;
    dwk_line_row row_;
    size_t start_;
    size_t written_;
    size_t file_count_;
    uint8_t min_instruction_length_;
    int8_t line_base_;
    uint8_t line_range_;
    bool in_sequence_;
    bool open_;
    uint64_t reserved_[4];
} dwk_line_writer;

/* Writes a table's header. Nothing else may be written to `out` until dwk_line_writer_end. */
DWK_API dwk_line_writer dwk_line_writer_begin(dwk_writer *out, const dwk_line_options *options);

/* Appends rows, whose addresses count from `symbol` unless that is NULL. A sequence ends with a row
 * that has DWK_LINE_END_SEQUENCE; if its line is 0, only its address counts. False if this or an
 * earlier call was a misuse: an address that goes back, another symbol within a sequence, a file
 * that the table lacks, or an `op_index`. */
DWK_API bool dwk_line_writer_rows(dwk_line_writer *table, const void *symbol,
                                  const dwk_line_row *rows, size_t count);

/* Fills in the table's length, and gives the writer's status. An open sequence is a misuse. */
DWK_API dwk_status dwk_line_writer_end(dwk_line_writer *table, dwk_error *error);

DWK_END_DECLS

#endif
