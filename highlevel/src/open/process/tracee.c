/* Threads are seized and interrupted, and never sent a signal. So whatever becomes of the tracer,
 * the kernel lets them go on as they were, or stay stopped if they were so before. */
#include "open/process/tracee.h"

#include <dwki/host.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    POLL_NANOSECONDS = 200000,
    MAX_POLLS = 10000, /* two seconds */
    MAX_PASSES = 1000,
    READ_SIZE = 16384,
};

typedef struct thread_status {
    bool is_alive;
    long parent;
} thread_status;

/* `stat` has the id, the name in brackets, a letter for the state, and the parent. */
static thread_status status_of(int id)
{
    char path[DWKI_PROC_PATH_SIZE], text[256] = "";
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", id, id);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return (thread_status){0};
    const char *name_end = read(descriptor, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(descriptor);
    if (!name_end || strlen(name_end) < sizeof ") S 1" - 1)
        return (thread_status){0};
    return (thread_status){!strchr("ZX", name_end[2]), strtol(name_end + 3, NULL, 10)};
}

static bool is_seized(const dwki_tracee *tracee, int id)
{
    for (size_t i = 0; i < tracee->threads.count; i++)
        if (tracee->threads.items[i].id == id)
            return true;
    return false;
}

static dwk_status seize(dwki_tracee *tracee, int id, dwk_error *error)
{
    DWKI_TRY(DWKI_RESERVE(tracee->memory, &tracee->threads, 1, error));
    if (ptrace(PTRACE_SEIZE, id, NULL, NULL) != 0) {
        int cause = errno;
        return status_of(id).is_alive ? dwki_fail_system(error, "cannot trace the process", cause)
                                      : DWK_OK;
    }
    ptrace(PTRACE_INTERRUPT, id, NULL, NULL);
    tracee->threads.items[tracee->threads.count++] = (dwki_traced_thread){.id = id};
    return DWK_OK;
}

/* Sets `*found` if there was any. */
static dwk_status seize_new_threads(dwki_tracee *tracee, bool *found, dwk_error *error)
{
    char path[DWKI_PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/task", tracee->id);
    DIR *folder = opendir(path);
    if (!folder)
        return dwki_fail_system(error, "cannot find the process", errno == ENOENT ? ESRCH : errno);
    size_t before = tracee->threads.count;
    dwk_status status = DWK_OK;
    for (const struct dirent *entry; status == DWK_OK && (entry = readdir(folder)) != NULL;) {
        int id = (int)strtol(entry->d_name, NULL, 10);
        if (id > 0 && !is_seized(tracee, id))
            status = seize(tracee, id, error);
    }
    closedir(folder);
    *found = tracee->threads.count > before;
    return status;
}

/* A dead thread waits for its tracer. The status of the caller's own child is the caller's. */
static void release_if_dead(const dwki_tracee *tracee, int id)
{
    siginfo_t info;
    if (id != tracee->id || status_of(id).parent != getpid())
        waitid(P_PID, (id_t)id, &info, WEXITED | WNOHANG | __WALL);
}

/* False if the thread has died. The stop is left unconsumed, for then the kernel itself delivers
 * an intercepted signal if the tracer is killed. */
static bool poll_thread(const dwki_tracee *tracee, dwki_traced_thread *thread)
{
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)thread->id, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) !=
        0)
        return errno == EINTR;
    if (info.si_pid == 0)
        return true;
    if (info.si_code != CLD_TRAPPED && info.si_code != CLD_STOPPED) {
        release_if_dead(tracee, thread->id);
        return false;
    }
    thread->is_stopped = true;
    thread->signal = info.si_status >> 8 == PTRACE_EVENT_STOP ? 0 : info.si_status;
    return true;
}

/* Drops the threads that die meanwhile. */
static void wait_for_stops(dwki_tracee *tracee, unsigned *polls_left)
{
    for (;; --*polls_left) {
        size_t kept = 0;
        bool any_runs = false;
        for (size_t i = 0; i < tracee->threads.count; i++) {
            dwki_traced_thread thread = tracee->threads.items[i];
            if (!thread.is_stopped && !poll_thread(tracee, &thread))
                continue;
            any_runs |= !thread.is_stopped;
            tracee->threads.items[kept++] = thread;
        }
        tracee->threads.count = kept;
        if (!any_runs || *polls_left == 0)
            return;
        nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
    }
}

static dwk_status open_in_folder(const dwki_tracee *tracee, const char *name, int *descriptor,
                                 dwk_error *error)
{
    char path[2 * DWKI_PROC_PATH_SIZE];
    snprintf(path, sizeof path, "%s/%s", tracee->folder, name);
    *descriptor = open(path, O_RDONLY | O_CLOEXEC);
    return *descriptor < 0 ? dwki_fail_system(error, "cannot read the process", errno) : DWK_OK;
}

dwk_status dwki_tracee_attach(dwki_memory *memory, uint32_t id, dwki_tracee **attached,
                              dwk_error *error)
{
    dwki_tracee *tracee = *attached = dwki_allocate(memory, 1, sizeof *tracee, error);
    if (!tracee)
        return DWK_E_NO_MEMORY;
    *tracee = (dwki_tracee){.memory = memory, .id = (int)id, .memory_descriptor = -1};
    /* A thread that has yet to stop may start another. */
    unsigned polls_left = MAX_POLLS;
    bool found = true;
    for (unsigned pass = 0; found && pass < MAX_PASSES; pass++) {
        dwk_status status = seize_new_threads(tracee, &found, error);
        wait_for_stops(tracee, &polls_left); /* only one that has stopped can be let go */
        DWKI_TRY(status);
    }
    if (tracee->threads.count == 0)
        return dwki_fail_system(error, "the process has ended", ESRCH);
    snprintf(tracee->folder, sizeof tracee->folder, "/proc/%d", tracee->threads.items[0].id);
    return open_in_folder(tracee, "mem", &tracee->memory_descriptor, error);
}

void dwki_tracee_detach(dwki_tracee *tracee)
{
    if (!tracee)
        return;
    /* Backwards, since a main thread that was killed waits for all the others. */
    for (size_t i = tracee->threads.count; i-- > 0;) {
        dwki_traced_thread *thread = &tracee->threads.items[i];
        if ((thread->is_stopped || poll_thread(tracee, thread)) &&
            ptrace(PTRACE_DETACH, thread->id, NULL, (void *)(intptr_t)thread->signal) != 0)
            release_if_dead(tracee, thread->id);
    }
    if (tracee->memory_descriptor >= 0)
        close(tracee->memory_descriptor);
    dwki_release(tracee->memory, tracee->threads.items);
    dwki_release(tracee->memory, tracee->core.items);
    dwki_release(tracee->memory, tracee);
}

bool dwki_tracee_read(const dwki_tracee *tracee, uint64_t address, void *buffer, size_t size)
{
    return address <= INT64_MAX &&
           pread(tracee->memory_descriptor, buffer, size, (off_t)address) == (ssize_t)size;
}

size_t dwki_tracee_registers(const dwki_traced_thread *thread, uint32_t type, void *buffer,
                             size_t capacity)
{
    struct iovec registers = {buffer, capacity};
    return thread->is_stopped &&
                   ptrace(PTRACE_GETREGSET, thread->id, (void *)(uintptr_t)type, &registers) == 0
               ? registers.iov_len
               : 0;
}

static dwk_status read_all(dwki_memory *memory, int descriptor, size_t limit,
                           dwki_byte_array *contents, dwk_error *error)
{
    for (;;) {
        DWKI_TRY(DWKI_RESERVE(memory, contents, READ_SIZE + 1, error));
        uint8_t *end = contents->items + contents->count;
        ssize_t size = read(descriptor, end, limit < READ_SIZE ? limit : READ_SIZE);
        if (size < 0)
            return dwki_fail_system(error, "cannot read the process", errno);
        end[size] = '\0';
        if (size == 0)
            return DWK_OK;
        contents->count += (size_t)size;
        limit -= (size_t)size;
    }
}

dwk_status dwki_tracee_read_file(const dwki_tracee *tracee, const char *name, size_t limit,
                                 dwki_byte_array *contents, dwk_error *error)
{
    int descriptor;
    DWKI_TRY(open_in_folder(tracee, name, &descriptor, error));
    dwk_status status = read_all(tracee->memory, descriptor, limit, contents, error);
    close(descriptor);
    return status;
}

void dwki_tracee_mapped_name(dwk_range range, char name[DWKI_MAPPED_NAME_SIZE])
{
    snprintf(name, DWKI_MAPPED_NAME_SIZE, "/map_files/%" PRIx64 "-%" PRIx64, range.begin,
             range.end);
}
