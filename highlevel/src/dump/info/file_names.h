/* The paths that DW_AT_decl_file and DW_AT_call_file stand for. The context would keep each
 * unit's until it closes; a dump needs them for one unit at a time. */
#ifndef DWKI_DUMP_FILE_NAMES_H
#define DWKI_DUMP_FILE_NAMES_H

#include "sections/line/line_internal.h"

#include <dwki/text.h>

typedef struct dwki_file_name {
    dwki_file_parts parts;
    const char *path; /* joined and escaped on first need */
    size_t path_size;
} dwki_file_name;

/* Starts as {.arena = {memory}}. */
typedef struct dwki_file_names {
    dwki_arena arena;
    const dwk_unit *unit;
    const struct dwki_file_names *borrowed; /* if set, it holds the files, and has no paths */
    uint64_t first_index;                   /* 0 from version 5 on, and 1 before */
    DWKI_ARRAY(dwki_file_name) files;
} dwki_file_names;

/* Adds the files of a table's header. After a failure, those before it are known. */
dwk_status dwki_file_names_read(dwki_file_names *names, const dwk_line_table *table,
                                dwk_error *error);

/* Makes the files those of a unit. A header that is large beside the unit is borrowed from the
 * context, which reads it once for all units that share it. */
dwk_status dwki_file_names_load(dwki_file_names *names, const dwk_unit *unit, dwk_error *error);

/* The file at an index as DIEs give it. DWK_NOT_FOUND if there is none. */
dwk_status dwki_file_names_get(dwki_file_names *names, uint64_t index, dwki_file_name *file,
                               dwk_error *error);

/* Sets the `path` of one of the files. */
dwk_status dwki_file_name_join(dwki_file_names *names, dwki_file_name *file, dwk_error *error);

void dwki_put_file_name(dwki_text *text, const dwki_file_name *file);

/* Forgets the files, and gives back the memory. */
void dwki_file_names_clear(dwki_file_names *names);

#endif
