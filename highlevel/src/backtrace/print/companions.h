/* Finds the files that hold a module's DWARF, at the same places as `object` does. */
#ifndef DWKI_BACKTRACE_COMPANIONS_H
#define DWKI_BACKTRACE_COMPANIONS_H

#include "backtrace/elf_image.h"
#include "backtrace/print/debug_info.h"

/* The separate debug file, by build id or by `.gnu_debuglink`. DWK_E_MISSING if there is none. */
dwk_status dwki_find_debug_image(dwki_module_debug *debug, dwki_elf_image *found, dwk_error *error);

/* The file that dwz made. DWK_NOT_FOUND if the DWARF names none, DWK_E_MISSING if it is absent. */
dwk_status dwki_find_supplement_image(dwki_module_debug *debug, dwki_elf_image *found,
                                      dwk_error *error);

/* The `.dwp` file, or DWK_NOT_FOUND. */
dwk_status dwki_find_package_image(dwki_module_debug *debug, dwki_elf_image *found,
                                   dwk_error *error);

typedef bool dwki_image_check(void *user, const dwki_elf_image *candidate);

/* Offers `.dwo` files until one is accepted. DWK_E_MISSING if none is. */
dwk_status dwki_find_split_image(dwki_module_debug *debug, const char *directory, const char *name,
                                 dwki_image_check *accept, void *user, dwk_error *error);

#endif
