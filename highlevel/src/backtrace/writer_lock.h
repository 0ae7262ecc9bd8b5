/* The lock between the calls that change a backtrace. No handler takes it.
 *
 * It holds its owner's process id, so a forked child can see that the owner is gone, and take it
 * over. What it guards is read with no lock, and so is sound at whatever point the owner stopped.
 */
#ifndef DWKI_BACKTRACE_WRITER_LOCK_H
#define DWKI_BACKTRACE_WRITER_LOCK_H

#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Starts zeroed. */
typedef struct dwki_writer_lock {
    atomic_int process;
} dwki_writer_lock;

static inline void dwki_writer_lock_acquire(dwki_writer_lock *lock)
{
    int self = getpid();
    while (atomic_exchange(&lock->process, self) == self)
        syscall(SYS_futex, &lock->process, FUTEX_WAIT_PRIVATE, self, NULL);
}

static inline void dwki_writer_lock_release(dwki_writer_lock *lock)
{
    lock->process = 0;
    syscall(SYS_futex, &lock->process, FUTEX_WAKE_PRIVATE, 1);
}

#endif
