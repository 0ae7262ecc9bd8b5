#include "backtrace/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    PAGE = DWKI_PAGE,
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

static _Thread_local known_stack thread_stack DWKI_SIGNAL_SAFE_TLS;

/* Valgrind reports a system call that is given unwritten or unmapped bytes, unless the call takes
 * them for another process's. */
static atomic_bool under_valgrind;

void dwki_probe_prepare(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    if (preloaded && strstr(preloaded, "/vgpreload_core-"))
        under_valgrind = true;
}

static bool copy_as_from_another_process(uintptr_t address, void *buffer, size_t size)
{
    struct iovec local = {buffer, size};
    struct iovec remote = {(void *)address, size};
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static uintptr_t page_of(uintptr_t address)
{
    return address & ~(uintptr_t)(PAGE - 1);
}

/* The kernel reads the new signal mask before it refuses the operation, so nothing changes. */
static bool page_is_readable(uintptr_t page)
{
    int saved = errno;
    char byte;
    bool readable = under_valgrind
                        ? copy_as_from_another_process(page, &byte, 1)
                        : syscall(SYS_rt_sigprocmask, -1, page + WORD, NULL, (size_t)WORD) != 0 &&
                              errno == EINVAL;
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

/* Sandboxes and emulators that refuse process_vm_readv allow a pipe. A sanitizer would check the
 * bytes that `write` is given. */
bool dwki_copy_memory(void *unused, uint64_t address, void *buffer, size_t size)
{
    (void)unused;
    if (under_valgrind)
        return copy_as_from_another_process(address, buffer, size);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return dwki_read_memory(&(dwki_window){0}, address, buffer, size);
    bool copied = syscall(SYS_write, ends[1], address, size) == (long)size &&
                  read(ends[0], buffer, size) == (ssize_t)size;
    close(ends[0]);
    close(ends[1]);
    return copied;
}
