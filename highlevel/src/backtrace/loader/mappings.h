/* What the kernel says of this process's mappings. Safe in a signal handler, and keeps errno. */
#ifndef DWKI_BACKTRACE_MAPPINGS_H
#define DWKI_BACKTRACE_MAPPINGS_H

#include <dwarf/lowlevel/base.h>

typedef struct dwki_own_mapping {
    dwk_range range;
    uint64_t inode;      /* 0 if it is of no file */
    uint64_t file_start; /* where that file's first byte is mapped below, or 0 */
    bool is_executable;
    bool is_deleted; /* the path no longer leads to the file */
} dwki_own_mapping;

/* False if nothing is mapped there, or /proc cannot be read. Unless `path` is NULL, it has
 * PATH_MAX bytes, and gets the file's absolute path as it is now. */
bool dwki_own_mapping_at(uintptr_t address, dwki_own_mapping *mapping, char *path);

#endif
