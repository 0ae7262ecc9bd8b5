/* What the parts of the core file reader share. */
#ifndef DWKI_OBJECT_CORE_H
#define DWKI_OBJECT_CORE_H

#include "core/core_arch.h"

enum {
    DWKI_COMMAND_SIZE = 80,
    DWKI_REGISTER_NOTES = 6, /* the most that one architecture has */
};

typedef struct dwki_register_note {
    uint32_t type; /* 0 in a slot that is unused */
    dwk_bytes contents;
} dwki_register_note;

typedef struct dwki_core_thread {
    dwk_core_thread public;
    dwki_register_note notes[DWKI_REGISTER_NOTES];
} dwki_core_thread;

struct dwk_core {
    const dwk_object *object;
    const dwki_core_arch *arch;
    dwk_core_info info;
    char command[DWKI_COMMAND_SIZE + 1];
    dwk_bytes auxv;
    dwk_bytes signal_info;
    dwki_arena arena;
    DWKI_ARRAY(dwki_core_thread) threads;
    DWKI_ARRAY(dwk_core_mapping) mappings;
};

static inline dwk_reader dwki_core_reader(const dwk_core *core, dwk_bytes bytes)
{
    return dwk_reader_begin(bytes, core->object->info.big_endian);
}

/* Keeps a note, if the architecture has registers in it. */
void dwki_thread_keep_note(const dwk_core *core, dwki_core_thread *thread, uint32_t type,
                           dwk_bytes contents);

/* The register at `index` of a run, or no bytes if the thread's notes lack it. */
dwk_bytes dwki_thread_register(const dwki_core_thread *thread, const dwki_register_run *run,
                               uint32_t index);

#endif
