/* What an object holds, as far as that bears on the exit status. */
#ifndef CONTENTS_H
#define CONTENTS_H

#include <dwarf/object/object.h>

/* Files of data alone, debug files and `.dwo` files hold none. */
bool holds_code(const dwk_object *object);

/* Whether the file has lost its end, but kept enough headers to be opened. */
bool is_cut_short(const dwk_object *object);

#endif
