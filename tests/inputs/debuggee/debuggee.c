/* A program to stop in. Tests find the lines by their comments. Run it with no argument. */
#include <stdio.h>
#include <stdlib.h>

typedef struct point {
    int x;
    short y;
} point;

volatile long total;

__attribute__((always_inline)) static inline void add(int amount)
{
    int doubled = amount * 2;
    total += doubled; /* inlined */
    total += amount;
}

__attribute__((noinline)) void visit(point at, double scale)
{
    add(at.x); /* first add */
    add(at.y); /* second add */
    total += (long)scale;
}

__attribute__((noinline)) int square(int side) /* function */
{
    volatile int area = side * side;
    return area + side;
}

static int compare(const void *left, const void *right)
{
    int difference = *(const int *)left - *(const int *)right;
    total += difference * difference; /* callback */
    return difference;
}

int main(int argc, char **argv)
{
    (void)argv;
    /* no code */
    for (int round = 0; round < argc + 1; round++) {
        point at = {10 + round, (short)(-3 * argc)};
        visit(at, 2.5 * argc); /* visit */
    }
    int pair[] = {5, 2};
    qsort(pair, 2, sizeof pair[0], compare); /* qsort */
    printf("total %ld\n", total + square(argc + 6));
    return 7;
}
