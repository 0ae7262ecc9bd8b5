/* llvm-symbolizer's command line and protocol, which dwarf-symbolizer speaks, and dwarf-addr2line
 * when it is asked to. The commands that call this link libiberty and Jansson. */
#ifndef TOOL_SYMBOLIZER_H
#define TOOL_SYMBOLIZER_H

#include <stdbool.h>

/* Runs the whole command, and gives its exit code. llvm-addr2line differs in its defaults. */
int symbolizer_main(int argc, char **argv, bool as_addr2line);

/* Whether a word of a command line is one of LLVM's options that GNU addr2line lacks. */
bool symbolizer_owns_option(const char *word);

#endif
