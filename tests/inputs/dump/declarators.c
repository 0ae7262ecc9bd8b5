/* Each variable's type is spelled again in test_type_name.c. */
struct point {
    int x;
};

int grid[2][3];
int (*row)[3];
void (*handlers[2])(int, ...);
int (*(*nested)(void))[4];
const char *const words[2] = {"a", "b"};
char *restrict unique;
char *const restrict fixed = 0;
const volatile struct point *port;
_Atomic int counter;
struct {
    int y;
} unnamed;
void *anything;
