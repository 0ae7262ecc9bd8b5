/* Captures a trace in each of 100,000 timer signals, while threads allocate, read the clock, and
 * load and unload the library that the argument names. Prints three counts: the traces, those that
 * reached their thread's start, and those of them that began in the vDSO. */
#include <dwarf/highlevel/backtrace.h>

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

enum {
    SIGNALS = 100000,
    THREADS = 4,
    CAPACITY = 128,
    VDSO_SIZE = 2 * 4096,
};

static dwk_backtrace *backtrace;
static const char *library;
static atomic_uint taken, complete, from_vdso;
static _Thread_local timer_t timer;
static _Thread_local uintptr_t outermost;
static _Thread_local void *volatile sink;

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* Each signal asks for the next, so the thread always gets to run in between. */
static void arm_timer(unsigned seed)
{
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 8000 + seed % 64 * 200}, NULL);
}

static void on_tick(int number, siginfo_t *info, void *ucontext)
{
    (void)number;
    (void)info;
    uintptr_t trace[CAPACITY];
    dwk_backtrace_end end;
    size_t count = dwk_backtrace_capture(backtrace, ucontext, trace, CAPACITY, &end);
    if (end == DWK_BACKTRACE_COMPLETE && trace[count - 1] == outermost) {
        complete++;
        from_vdso += trace[0] - getauxval(AT_SYSINFO_EHDR) < VDSO_SIZE;
    }
    unsigned so_far = ++taken;
    if (so_far < SIGNALS)
        arm_timer(so_far);
}

static int compare_slowly(const void *left, const void *right)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    sink = malloc((size_t)now.tv_nsec % 5000 + 1);
    free(sink);
    return strcmp(left, right);
}

static void sort_words(void)
{
    char words[64][16];
    for (int i = 0; i < 64; i++)
        snprintf(words[i], sizeof words[i], "%g", i * 37 % 64 / 7.0);
    qsort(words, 64, sizeof words[0], compare_slowly);
}

static void sort_in_library(void)
{
    void *handle = dlopen(library, RTLD_NOW);
    require(handle && dwk_backtrace_refresh(backtrace, NULL) == DWK_OK);
    void (*call)(void (*)(void));
    *(void **)&call = dlsym(handle, "plugin_call");
    for (int i = 0; i < 20; i++)
        call(sort_words);
    require(dlclose(handle) == 0 && dwk_backtrace_refresh(backtrace, NULL) == DWK_OK);
}

static void *work(void *loads)
{
    uintptr_t trace[CAPACITY];
    outermost = trace[dwk_backtrace_capture(backtrace, NULL, trace, CAPACITY, NULL) - 1];
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    event._sigev_un._tid = gettid();
    require(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    arm_timer(0);
    while (taken < SIGNALS)
        (loads ? sort_in_library : sort_words)();
    timer_delete(timer);
    return NULL;
}

int main(int argc, char **argv)
{
    require(argc == 2 && dwk_backtrace_open(NULL, &backtrace, NULL) == DWK_OK);
    library = argv[1];
    sigaction(SIGPROF,
              &(struct sigaction){.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, work, i == 0 ? argv[1] : NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%u %u %u\n", (unsigned)taken, (unsigned)complete, (unsigned)from_vdso);
    dwk_backtrace_close(backtrace);
    return 0;
}
