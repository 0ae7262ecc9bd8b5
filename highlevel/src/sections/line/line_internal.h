/* What the readers of `.debug_line` share. */
#ifndef DWKI_SECTIONS_LINE_INTERNAL_H
#define DWKI_SECTIONS_LINE_INTERNAL_H

#include "sections/context/services.h"

#include <dwarf/highlevel/line.h>

#define DWKI_MAX_SPECIAL_OPCODE 255

/* Reads from `offset` up to `end`, a part of the table. */
static inline dwk_reader dwki_line_reader(const dwk_line_table *table, uint64_t offset,
                                          uint64_t end)
{
    dwk_bytes bytes = {table->section->bytes.data, (size_t)end};
    dwk_reader reader = dwk_reader_begin(bytes, table->encoding.big_endian);
    dwk_reader_seek(&reader, offset);
    return reader;
}

/* The unit whose DW_AT_stmt_list serves `unit`: itself, or its skeleton. */
const dwk_unit *dwki_line_owner(const dwk_unit *unit);

/* The three numbers after a file's name, in an old header or a DW_LNE_define_file. */
void dwki_line_read_file_numbers(dwk_reader *reader, dwk_line_entry *file);

/* Starts the program at the first instruction of one of its sequences. */
dwk_line_iter dwki_line_begin_at(const dwk_line_table *table, uint64_t offset);

/* Runs the instructions that are common and cannot be faulty, and returns how many rows they gave.
 * It stops at `capacity` rows, or before any other instruction, such as a sequence's first or
 * last. */
size_t dwki_line_run_common_ops(dwk_line_iter *iter, dwk_line_row *rows, size_t capacity);

/* A file's path in three parts, any of which may be "". Joining those that are not, with a slash
 * between them, gives dwk_unit_file_path. */
typedef struct dwki_file_parts {
    const char *parts[3];
} dwki_file_parts;

/* Calls `visit` for each file of a table's header, keeping nothing. */
dwk_status dwki_line_visit_files(const dwk_line_table *table,
                                 dwk_status (*visit)(void *user, uint64_t index,
                                                     const dwki_file_parts *path, dwk_error *error),
                                 void *user, dwk_error *error);

/* The file that an index attribute of `die`, or of what it inherits from, names. NULL if none. */
dwk_status dwki_die_file(const dwk_die *die, uint32_t name, const char **path, dwk_error *error);

/* A unit's DW_AT_comp_dir, or DWK_NOT_FOUND. */
dwk_status dwki_unit_directory(const dwk_unit *unit, const char **directory, dwk_error *error);

#endif
