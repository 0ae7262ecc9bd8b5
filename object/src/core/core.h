/* What the parts of the core file reader share. */
#ifndef DWKI_OBJECT_CORE_H
#define DWKI_OBJECT_CORE_H

#include "core/registers.h"

#include <dwarf/object/core.h>

enum {
    DWKI_COMMAND_SIZE = 80,
};

typedef struct dwki_core_thread {
    dwk_core_thread public;
    dwk_bytes sets[DWKI_REGISTER_SET_COUNT];
} dwki_core_thread;

struct dwk_core {
    const dwk_object *object;
    const dwki_core_layout *layout;
    dwk_core_info info;
    char command[DWKI_COMMAND_SIZE + 1];
    dwk_bytes auxv;
    dwki_arena arena;
    DWKI_ARRAY(dwki_core_thread) threads;
    DWKI_ARRAY(dwk_core_mapping) mappings;
};

#endif
