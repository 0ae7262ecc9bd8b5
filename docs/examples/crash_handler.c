/* Prints the stack when the program crashes, and then crashes in the way that its argument names:
 * null, overflow or malloc. */
#include <dwarf/highlevel/backtrace.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile int result;

static inline int load(const int *pointer)
{
    return *pointer + 1;
}

__attribute__((noinline)) static void follow_null(void)
{
    static const int *volatile nowhere;
    result = load(nowhere);
}

__attribute__((noinline)) static void overflow(int depth)
{
    if (depth != result)
        overflow(depth + 1);
    result = depth;
}

/* Writing to a freed block makes the next malloc follow a bad link. */
__attribute__((noinline)) static void break_malloc(void)
{
    static void *volatile blocks[3];
    blocks[0] = malloc(5000);
    blocks[1] = malloc(5000);
    free(blocks[0]);
    memset(blocks[0], 1, 16);
    blocks[2] = malloc(6000);
    result = blocks[2] != NULL;
}

int main(int argc, char **argv)
{
    /* Each other thread would call dwk_backtrace_install_stack, for a trace of its overflow. */
    if (argc != 2 || dwk_backtrace_install_handler(NULL, NULL) != DWK_OK) {
        fputs("usage: crash_handler null|overflow|malloc\n", stderr);
        return 2;
    }
    if (strcmp(argv[1], "null") == 0)
        follow_null();
    if (strcmp(argv[1], "overflow") == 0)
        overflow(1);
    if (strcmp(argv[1], "malloc") == 0)
        break_malloc();
    return result;
}
