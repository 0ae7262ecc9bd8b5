/* Demangled names, spelled as LLVM spells them. */
#ifndef SYMBOLIZER_NAMES_H
#define SYMBOLIZER_NAMES_H

#include <dwarf/object/object.h>

/* To be freed. NULL if the symbol is not mangled. */
char *symbolizer_demangle(const dwk_object *object, const char *symbol);

#endif
