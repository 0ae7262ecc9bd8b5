// clang-format off
/* With shapes.c, a program that has most of what C puts in debug information. */
#include "shapes.h"

static int calls;
_Thread_local int last_area;
const char *const names[2][3] = {{"a", "b", "c"}, {"d", "e", "f"}};

__attribute__((noinline)) static int sum_squares(int count, ...)
{
    int values[count];
    int total = 0;
    for (int i = 0; i < count; i++) {
        values[i] = clamp(i * i, 1, LIMIT);
        total += values[i] + calls++;
    }
    return total;
}

__attribute__((noinline, cold)) static void complain(const char *restrict why)
{
    last_area = why[0];
}

int main(int argc, char **argv)
{
    shape box = {.kind = SQUARE, .size = {.side = argc}, .visible = 1, .measure = area};
    volatile int result = box.measure(&box);
    if (argc > 5) {
        const char *word = argv[1];
        complain(word);
        result = scale(argc, 2.5) > 3;
    }
    return sum_squares(argc + result) == SQUARED(LIMIT);
}
