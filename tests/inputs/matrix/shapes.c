// clang-format off
#include "shapes.h"

_Atomic long measured;

__attribute__((noinline)) double scale(int value, double factor)
{
    double wide = value;
    float narrow = (float)factor;
    return wide * factor + narrow;
}

int area(const shape *item)
{
    int total = 0;
    for (; item; item = item->next) {
        int side = clamp(item->size.side, 0, LIMIT);
        measured++;
        total += item->kind == CIRCLE ? (int)scale(side, 3.14) : SQUARED(side);
    }
    return total;
}
