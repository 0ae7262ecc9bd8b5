/* A plugin is any library that can be unloaded. Nothing tells when that happens, so plugins are
 * never listed: the loader is asked about an address each time, with no lock. */
#ifndef DWKI_BACKTRACE_PLUGIN_H
#define DWKI_BACKTRACE_PLUGIN_H

#include "backtrace/loader/loaded_file.h"

typedef struct dwki_plugin_place {
    dwk_range range; /* it starts with the ELF header */
    uintptr_t link_map;
} dwki_plugin_place;

/* False if the loader has nothing there, in any namespace. */
bool dwki_plugin_place_at(uintptr_t address, dwki_plugin_place *place);

/* The next two read the plugin with no probe, which is safe while it has a live frame. */

/* A hash of the plugin's build id and address, or 0 if it has no build id. */
uint64_t dwki_plugin_hash(const dwki_plugin_place *place);

/* For a plugin with none: a hash of the unwind records for one address, or 0. */
uint64_t dwki_plugin_frame_hash(const dwki_plugin_place *place, uintptr_t address);

typedef struct dwki_plugin {
    dwki_mapped_file file; /* points at the next */
    Elf64_Phdr segments[40];
} dwki_plugin;

/* Copies the program headers. False unless the plugin's code holds `address`. */
bool dwki_plugin_read(const dwki_plugin_place *place, uintptr_t address, dwk_memory memory,
                      dwki_plugin *plugin);

bool dwki_plugin_has_code_at(uintptr_t address);

#endif
