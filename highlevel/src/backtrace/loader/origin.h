/* Finds the file that a module was loaded from, and never takes another for it. */
#ifndef DWKI_BACKTRACE_ORIGIN_H
#define DWKI_BACKTRACE_ORIGIN_H

#include "backtrace/loader/loaded_file.h"
#include "backtrace/loader/mappings.h"

#include <limits.h>

typedef struct dwki_origin_search {
    const dwki_mapped_file *file;
    dwk_memory memory;
    dwki_loaded_id build_id;
    dwki_own_mapping mapping;   /* zeroed if /proc cannot tell */
    char path[PATH_MAX];        /* the kernel's, or else the loader's; it may be empty */
    char loader_path[PATH_MAX]; /* which may be relative to a directory that was left */
} dwki_origin_search;

/* `memory` reads the loaded file. */
void dwki_origin_begin(dwki_origin_search *search, const dwki_mapped_file *file, dwk_memory memory);

/* A hash that differs for another file, and stays for the same one at another address. */
uint64_t dwki_origin_identity(const dwki_origin_search *search);

/* Maps the file, for the caller to unmap. The error names no file. */
dwk_status dwki_origin_map(dwki_origin_search *search, dwk_bytes *contents, dwk_error *error);

#endif
