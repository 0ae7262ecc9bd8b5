/* A running Linux process, stopped with ptrace. It is described as a core file in memory, so that
 * all else treats it as a dead one. */
#ifndef DWKI_OPEN_TRACEE_H
#define DWKI_OPEN_TRACEE_H

#include <dwki/memory.h>

enum {
    DWKI_PROC_PATH_SIZE = 64,
    DWKI_MAPPED_NAME_SIZE = sizeof "/map_files/-" + 2 * 16,
};

typedef struct dwki_traced_thread {
    int id;
    int signal; /* one that was on its way to the thread, and must still reach it */
    bool is_stopped;
} dwki_traced_thread;

typedef DWKI_ARRAY(uint8_t) dwki_byte_array;

typedef struct dwki_tracee {
    dwki_memory *memory;
    int id;
    DWKI_ARRAY(dwki_traced_thread) threads; /* in the order of the core's */
    /* In /proc, of a thread that is alive: the main one may have exited. */
    char folder[DWKI_PROC_PATH_SIZE];
    int memory_descriptor;
    dwki_byte_array core;
} dwki_tracee;

/* Sets `*attached`, for dwki_tracee_detach, even if it fails. */
dwk_status dwki_tracee_attach(dwki_memory *memory, uint32_t id, dwki_tracee **attached,
                              dwk_error *error);

/* Lets the process go on, and frees the rest. Accepts NULL. */
void dwki_tracee_detach(dwki_tracee *tracee);

bool dwki_tracee_read(const dwki_tracee *tracee, uint64_t address, void *buffer, size_t size);

/* Copies the registers that a core has in the note `type`. Gives their size, or 0. */
size_t dwki_tracee_registers(const dwki_traced_thread *thread, uint32_t type, void *buffer,
                             size_t capacity);

/* Appends at most `limit` bytes of the file `name` in its folder, and a zero that is not counted.
 */
dwk_status dwki_tracee_read_file(const dwki_tracee *tracee, const char *name, size_t limit,
                                 dwki_byte_array *contents, dwk_error *error);

/* The name, in its folder, of the file that is mapped at `range`. */
void dwki_tracee_mapped_name(dwk_range range, char name[DWKI_MAPPED_NAME_SIZE]);

/* A core with its threads and mappings, the vDSO and each library's first page. It lives as long
 * as the tracee. */
dwk_status dwki_tracee_write_core(dwki_tracee *tracee, dwk_bytes *image, dwk_error *error);

#endif
