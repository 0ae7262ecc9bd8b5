/* What the libraries need of the operating system: locks, work that is done once, worker threads
 * and mapped files. A port to another host changes this header and common/src/host. */
#ifndef DWKI_HOST_H
#define DWKI_HOST_H

#include <dwki/fail.h>

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

typedef struct dwki_lock {
    pthread_mutex_t mutex;
} dwki_lock;

#define DWKI_LOCK_INIT ((dwki_lock){PTHREAD_MUTEX_INITIALIZER})

static inline void dwki_lock_acquire(dwki_lock *lock)
{
    pthread_mutex_lock(&lock->mutex);
}

static inline void dwki_lock_release(dwki_lock *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}

static inline void dwki_lock_destroy(dwki_lock *lock)
{
    pthread_mutex_destroy(&lock->mutex);
}

/* Lets threads sleep until something that a lock guards has changed. */
typedef struct dwki_condition {
    pthread_cond_t variable;
} dwki_condition;

#define DWKI_CONDITION_INIT ((dwki_condition){PTHREAD_COND_INITIALIZER})

/* The caller holds `lock`. This may return with no change, so call it in a loop. */
static inline void dwki_condition_wait(dwki_condition *condition, dwki_lock *lock)
{
    pthread_cond_wait(&condition->variable, &lock->mutex);
}

static inline void dwki_condition_wake_all(dwki_condition *condition)
{
    pthread_cond_broadcast(&condition->variable);
}

static inline void dwki_condition_destroy(dwki_condition *condition)
{
    pthread_cond_destroy(&condition->variable);
}

/* Work that is done on first need, by one thread, while the others wait. */
typedef struct dwki_once {
    dwki_lock lock;
    atomic_bool done;
    dwk_error outcome;
} dwki_once;

/* For a static one. Others are assigned DWKI_ONCE_INIT. */
#define DWKI_ONCE_STATIC_INIT                                                                      \
    {                                                                                              \
        .lock = { PTHREAD_MUTEX_INITIALIZER }                                                      \
    }
#define DWKI_ONCE_INIT ((dwki_once)DWKI_ONCE_STATIC_INIT)

/* Evaluates `work` unless that has been done, and gives its status either way. `work` puts its
 * error in the once's `outcome`. A lack of memory is not remembered: the next caller tries again.
 */
#define DWKI_ONCE(once, work, error)                                                               \
    (dwki_once_begin(once) ? dwki_once_end(once, work, error) : dwki_once_outcome(once, error))

/* True if the caller is to do the work, and then call dwki_once_end. */
static inline bool dwki_once_begin(dwki_once *once)
{
    if (atomic_load_explicit(&once->done, memory_order_acquire))
        return false;
    dwki_lock_acquire(&once->lock);
    if (!atomic_load_explicit(&once->done, memory_order_relaxed))
        return true;
    dwki_lock_release(&once->lock);
    return false;
}

static inline dwk_status dwki_once_outcome(const dwki_once *once, dwk_error *error)
{
    return once->outcome.status == DWK_OK ? DWK_OK : dwki_fail_again(error, &once->outcome);
}

static inline dwk_status dwki_once_end(dwki_once *once, dwk_status status, dwk_error *error)
{
    once->outcome.status = status;
    dwki_once_outcome(once, error);
    atomic_store_explicit(&once->done, status != DWK_E_NO_MEMORY, memory_order_release);
    dwki_lock_release(&once->lock);
    return status;
}

enum {
    DWKI_MAX_WORKERS = 256,
};

/* Calls `work` on up to `count` threads at once, and waits for them all. Worker `i` is given
 * `states + i * stride`, so a stride of 0 shares one state. Worker 0 always runs, on the caller's
 * thread. Any other may not, if its thread cannot be started: so workers take their tasks from a
 * shared queue. */
void dwki_run_workers(size_t count, void (*work)(void *state), void *states, size_t stride);

/* The next three are safe in a signal handler. */

/* Maps the first `size` bytes of an open file, read-only. The descriptor may then be closed. */
dwk_status dwki_map_descriptor(int descriptor, size_t size, dwk_bytes *bytes, dwk_error *error);

/* Zeroed, writable pages, or NULL. */
void *dwki_map_pages(size_t size);

/* Gives back what either of those gave. */
void dwki_unmap(dwk_bytes bytes);

/* Hints that a block is about to be filled from end to end. */
void dwki_prefer_huge_pages(void *block, size_t size);

/* DWK_E_IO, with the system's error `number`. */
static inline dwk_status dwki_fail_system(dwk_error *error, const char *what, int number)
{
    dwk_status status = number == ENOMEM ? dwki_fail(error, DWK_E_NO_MEMORY, "out of memory")
                                         : dwki_fail(error, DWK_E_IO, what);
    if (error)
        error->system_error = number;
    return status;
}

#endif
