/* Prints the stack when the program crashes, and then crashes in the way that its argument names:
 * null, overflow or malloc. */
#include <dwarf/highlevel/backtrace.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static dwk_backtrace *backtrace;
static dwk_backtrace_printer *printer;

static void on_crash(int number, siginfo_t *info, void *ucontext)
{
    (void)info;
    uintptr_t addresses[64];
    size_t count = dwk_backtrace_capture(backtrace, ucontext, addresses, 64, NULL);
    dwk_backtrace_print(printer, addresses, count, STDERR_FILENO, NULL);
    raise(number); /* SA_RESETHAND has put the default action back */
}

static bool install_crash_handler(void)
{
    if (dwk_backtrace_open(NULL, &backtrace, NULL) != DWK_OK ||
        dwk_backtrace_printer_open(backtrace, NULL, &printer, NULL) != DWK_OK)
        return false;

    /* After an overflow, the handler needs a stack of its own. Each thread sets one. */
    stack_t stack = {.ss_size = (size_t)SIGSTKSZ + DWK_BACKTRACE_PRINT_STACK};
    stack.ss_sp = malloc(stack.ss_size);
    struct sigaction action = {.sa_sigaction = on_crash,
                               .sa_flags = (int)(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND)};
    return stack.ss_sp && sigaltstack(&stack, NULL) == 0 &&
           sigaction(SIGSEGV, &action, NULL) == 0 && sigaction(SIGABRT, &action, NULL) == 0;
}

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
    if (argc != 2 || !install_crash_handler()) {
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
