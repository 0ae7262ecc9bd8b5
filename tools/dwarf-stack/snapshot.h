/* Firmware's state, from the files that a command line names. */
#ifndef STACK_SNAPSHOT_H
#define STACK_SNAPSHOT_H

#include <dwarf/highlevel/process.h>

/* Starts zeroed. */
typedef struct snapshot_files {
    const char *registers;
    dwk_memory_dump *dumps;
    size_t dump_count;
} snapshot_files;

/* Reads the dump that "FILE@ADDRESS" names. Reports why not, and returns false. */
bool snapshot_add_dump(snapshot_files *files, const char *argument);

/* Reports why not, and returns NULL. */
dwk_process *snapshot_open(const snapshot_files *files, const char *executable,
                           const dwk_process_options *options);

/* Once the process has been closed. */
void snapshot_release(snapshot_files *files);

#endif
