/* The header of a Clang module. */
typedef struct point {
    int x, y;
} point;
