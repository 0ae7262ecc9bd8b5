/* Reading this process's memory without a fault. The kernel is asked about each page, except for
 * those of the thread's own stack, which are asked about once in the thread's life. */
#ifndef DWKI_BACKTRACE_PROBE_H
#define DWKI_BACKTRACE_PROBE_H

#include <dwki/fail.h>

/* Other models of thread-local storage may call malloc on first use. */
#define DWKI_SIGNAL_SAFE_TLS __attribute__((tls_model("initial-exec")))

enum {
    DWKI_PAGE = 4096 /* no machine has smaller pages */
};

/* Picks the way to ask. Call it before the others, and not in a handler. */
void dwki_probe_prepare(void);

/* Readable memory: a word may be loaded from `begin` and up to `span - 1` bytes above it. Starts
 * zeroed, and holds for one capture. */
typedef struct dwki_window {
    uintptr_t begin;
    uintptr_t span;
} dwki_window;

bool dwki_is_readable(uintptr_t address, size_t size);

/* A window that holds the word at `address`, or else an empty one. */
dwki_window dwki_window_around(uintptr_t address);

static inline bool dwki_window_holds(dwki_window window, uintptr_t address)
{
    return address - window.begin < window.span;
}

/* A smashed stack may point anywhere, a sanitizer's red zones and other threads' data included. */
__attribute__((no_sanitize("address", "thread"))) static inline uintptr_t
dwki_load_word(uintptr_t address)
{
    typedef uintptr_t unaligned_word __attribute__((aligned(1), may_alias));
    return *(const unaligned_word *)address;
}

static inline bool dwki_read_word(dwki_window *window, uintptr_t address, uintptr_t *word)
{
    if (DWKI_UNLIKELY(!dwki_window_holds(*window, address))) {
        *window = dwki_window_around(address);
        if (window->span == 0)
            return false;
    }
    *word = dwki_load_word(address);
    return true;
}

/* The `read` of a dwk_memory whose `user` is a dwki_window. */
bool dwki_read_memory(void *window, uint64_t address, void *buffer, size_t size);

/* The `read` of a dwk_memory for what another thread may unmap at any moment. It has the kernel
 * make the copy, and so is slow. It takes no `user`, and at most a page. */
bool dwki_copy_memory(void *unused, uint64_t address, void *buffer, size_t size);

#endif
