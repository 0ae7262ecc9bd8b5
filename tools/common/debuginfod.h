/* Debug files from the servers that DEBUGINFOD_URLS names, through libdebuginfod. */
#ifndef TOOL_DEBUGINFOD_H
#define TOOL_DEBUGINFOD_H

#include <dwarf/object/companion.h>

/* Makes `search` ask the servers for what it cannot find on this machine. Gives NULL, or why that
 * cannot be done. */
const char *tool_use_debuginfod(dwk_search_options *search);

#endif
