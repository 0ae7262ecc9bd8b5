/* Work that is done on first need, by one thread, while the others wait. */
#ifndef DWKI_OBJECT_ONCE_H
#define DWKI_OBJECT_ONCE_H

#include <dwki/fail.h>

#include <pthread.h>
#include <stdatomic.h>

typedef struct dwki_object_once {
    pthread_mutex_t lock;
    atomic_bool done;
    dwk_error outcome;
} dwki_object_once;

#define DWKI_OBJECT_ONCE_INIT ((dwki_object_once){.lock = PTHREAD_MUTEX_INITIALIZER})

/* True if the caller is to do the work, with `outcome` for its error, and then call _end. */
static inline bool dwki_object_once_begin(dwki_object_once *once)
{
    if (atomic_load_explicit(&once->done, memory_order_acquire))
        return false;
    pthread_mutex_lock(&once->lock);
    if (!atomic_load_explicit(&once->done, memory_order_relaxed))
        return true;
    pthread_mutex_unlock(&once->lock);
    return false;
}

static inline dwk_status dwki_object_once_outcome(const dwki_object_once *once, dwk_error *error)
{
    return once->outcome.status == DWK_OK ? DWK_OK : dwki_fail_again(error, &once->outcome);
}

/* A lack of memory is not remembered: the next caller tries again. */
static inline dwk_status dwki_object_once_end(dwki_object_once *once, dwk_status status,
                                              dwk_error *error)
{
    once->outcome.status = status;
    dwki_object_once_outcome(once, error);
    atomic_store_explicit(&once->done, status != DWK_E_NO_MEMORY, memory_order_release);
    pthread_mutex_unlock(&once->lock);
    return status;
}

/* Evaluates `work`, which gives a status, unless that has been done. Gives that status. */
#define DWKI_OBJECT_ONCE(once, work, error)                                                        \
    (dwki_object_once_begin(once) ? dwki_object_once_end(once, work, error)                        \
                                  : dwki_object_once_outcome(once, error))

#endif
