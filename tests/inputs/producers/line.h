/* The header of a Clang module that imports another. */
#include "point.h"

struct line {
    point from, to;
};
