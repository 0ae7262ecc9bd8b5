#include "backtrace/probe.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PAGE = 4096, /* no machine has smaller pages */
    WORD = sizeof(uintptr_t),
    /* An address further than this below the known stack is taken to be on another one. */
    STACK_REACH = 16 << 20,
};

/* The part of this thread's stack that is known to be readable, as it stays while the thread
 * lives. A handler may interrupt an update, so each field is sound alone. */
typedef struct known_stack {
    atomic_uintptr_t low;
    atomic_uintptr_t high; /* 0 until the first capture */
    atomic_bool at_guard;  /* the page below `low` is not readable */
} known_stack;

/* Other models of thread-local storage may call malloc on first use. */
static _Thread_local known_stack thread_stack __attribute__((tls_model("initial-exec")));

static uintptr_t page_of(uintptr_t address)
{
    return address & ~(uintptr_t)(PAGE - 1);
}

/* The kernel reads the new signal mask before it refuses the operation, so nothing changes. */
static bool page_is_readable(uintptr_t page)
{
    int saved = errno;
    bool readable =
        syscall(SYS_rt_sigprocmask, -1, page + WORD, NULL, (size_t)WORD) != 0 && errno == EINVAL;
    errno = saved;
    return readable;
}

bool dwki_is_readable(uintptr_t address, size_t size)
{
    if (address > UINTPTR_MAX - PAGE - size)
        return false;
    for (uintptr_t page = page_of(address); page < address + size; page += PAGE) {
        if (!page_is_readable(page))
            return false;
    }
    return true;
}

/* An address near the top of the thread's stack. The kernel puts its random bytes atop the first
 * thread's, and the C library puts thread-local storage atop each of the others. */
static uintptr_t stack_top(void)
{
    return syscall(SYS_gettid) == getpid() ? getauxval(AT_RANDOM) : (uintptr_t)&thread_stack;
}

/* The known stack, grown down to `address` if nothing unreadable lies between. */
static dwki_window stack_window(uintptr_t address)
{
    known_stack *stack = &thread_stack;
    if (stack->high == 0) {
        uintptr_t top = page_of(stack_top());
        stack->low = top;
        stack->high = top + PAGE;
    }
    uintptr_t low = stack->low;
    if (address < low && low - address <= STACK_REACH && !stack->at_guard) {
        while (address < low && page_is_readable(low - PAGE))
            low -= PAGE;
        stack->low = low;
        stack->at_guard = address < low;
    }
    return (dwki_window){low, stack->high - low - (WORD - 1)};
}

dwki_window dwki_window_around(uintptr_t address)
{
    dwki_window stack = stack_window(address);
    if (dwki_window_holds(stack, address))
        return stack;
    if (!dwki_is_readable(address, WORD))
        return (dwki_window){0};
    uintptr_t begin = page_of(address);
    return (dwki_window){begin, page_of(address + WORD - 1) + PAGE - begin - (WORD - 1)};
}

bool dwki_read_memory(void *window, uint64_t address, void *buffer, size_t size)
{
    /* Aligned words never reach into a page that was not asked for. */
    for (size_t done = 0; done < size;) {
        size_t skipped = (address + done) % WORD;
        size_t count = WORD - skipped < size - done ? WORD - skipped : size - done;
        uintptr_t word;
        if (!dwki_read_word(window, address + done - skipped, &word))
            return false;
        memcpy((char *)buffer + done, (const char *)&word + skipped, count);
        done += count;
    }
    return true;
}
