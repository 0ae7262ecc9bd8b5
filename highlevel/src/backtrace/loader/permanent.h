/* Tells the files that can never be unloaded from plugins. */
#ifndef DWKI_BACKTRACE_PERMANENT_H
#define DWKI_BACKTRACE_PERMANENT_H

#include "backtrace/loader/loaded_file.h"

typedef dwk_status dwki_loaded_visitor(void *user, const dwki_mapped_file *file, dwk_error *error);

/* Visits the program, the vDSO, the libraries that were loaded with them, and the file that holds
 * this code, which may come twice. A name lasts for its visit. It waits for the loader's lock. */
dwk_status dwki_visit_permanent_files(dwki_memory *memory, dwki_loaded_visitor *visit, void *user,
                                      dwk_error *error);

#endif
