/* Finds the files that hold a module's DWARF, where gdb looks for them. */
#ifndef DWKI_BACKTRACE_COMPANIONS_H
#define DWKI_BACKTRACE_COMPANIONS_H

#include "backtrace/elf_image.h"
#include "backtrace/print/debug_info.h"

/* Maps and parses the file whose path is the strings of a NULL-terminated list, joined. */
dwk_status dwki_open_image(dwki_module_debug *debug, const char *const *parts,
                           dwki_elf_image *image, dwk_error *error);

/* The separate debug file, by build id or by `.gnu_debuglink`. DWK_E_MISSING if there is none. */
dwk_status dwki_find_debug_image(dwki_module_debug *debug, const dwki_elf_image *stripped,
                                 dwki_elf_image *found, dwk_error *error);

/* The file that dwz made. DWK_NOT_FOUND if `image` names none, DWK_E_MISSING if it is absent. */
dwk_status dwki_find_supplement_image(dwki_module_debug *debug, const dwki_elf_image *image,
                                      dwki_elf_image *found, dwk_error *error);

#endif
