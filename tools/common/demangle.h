/* Demangling within bounds: a short symbol can stand for gigabytes of text. The commands that call
 * this link libiberty. */
#ifndef TOOL_DEMANGLE_H
#define TOOL_DEMANGLE_H

#include <libiberty/demangle.h>
#include <stdbool.h>

/* The readable form of a symbol, to be freed. NULL if it is not mangled, or is past the bounds.
 * `options` has libiberty's flags, with one or more of its styles. A version such as `@@V1` stays.
 */
char *tool_demangle_as(const char *symbol, int options);

/* For C++ and Rust. */
char *tool_demangle(const char *symbol, bool with_parameters);

#endif
