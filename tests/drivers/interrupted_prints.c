/* Prints stacks while timer signals interrupt, whose handlers print too. Meanwhile one thread loads
 * and unloads plugins, and another forks children that refresh and print. The printer is opened
 * anew now and then, so that signals also land in the loading of debug information.
 *
 * usage: interrupted_prints COUNT PLUGIN PLUGIN
 * It runs until COUNT prints were interrupted, and aborts if any trace is wrong. */
#include <dwarf/highlevel/backtrace.h>

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    PRINTS_IN_A_ROUND = 400,
    PRINTS_IN_A_STEP = 30,
    CAPACITY = 64,
    CHILD_SECONDS = 60,
};

static dwk_backtrace *backtrace;
static dwk_backtrace_printer *printer;
static char **plugins;
static atomic_uint interrupted, loads, forks;
static unsigned round_end;
static _Atomic uintptr_t plugin_entry; /* in a plugin that may be gone */
static _Thread_local timer_t timer;
static _Thread_local atomic_bool is_printing;

static void require(bool condition, const char *problem)
{
    if (condition)
        return;
    (void)!write(STDERR_FILENO, problem, strlen(problem));
    abort();
}

static void print_and_expect(const void *ucontext, const char *expected)
{
    char text[16384];
    int file = memfd_create("trace", 0);
    require(dwk_backtrace_print_stack(printer, ucontext, file, NULL) == DWK_OK, "a print failed\n");
    ssize_t size = pread(file, text, sizeof text - 1, 0);
    text[size > 0 ? size : 0] = '\0';
    require(strstr(text, expected) != NULL, text);
    uintptr_t stale = plugin_entry;
    require(dwk_backtrace_print(printer, &stale, 1, file, NULL) == DWK_OK, "a print failed\n");
    close(file);
}

static void on_tick(int number, siginfo_t *info, void *ucontext)
{
    (void)number;
    (void)info;
    interrupted += is_printing;
    print_and_expect(ucontext, " in print_until_done");
}

/* The delay is spread from a microsecond to two milliseconds, and is mostly short. */
static void print_interrupted(void)
{
    static atomic_uint turns;
    unsigned turn = turns++;
    long delay = (1000L + (long)(turn * 37 % 1000)) << (turn % 8 == 0 ? turn % 11 : turn % 3);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = delay}, NULL);
    is_printing = true;
    print_and_expect(NULL, " in print_until_done at ");
    is_printing = false;
}

static void print_many(void)
{
    for (int i = 0; i < PRINTS_IN_A_STEP; i++)
        print_interrupted();
}

static void print_in_plugin(void)
{
    uintptr_t trace[CAPACITY];
    dwk_backtrace_end end;
    dwk_backtrace_capture(backtrace, NULL, trace, CAPACITY, &end);
    require(end == DWK_BACKTRACE_COMPLETE, "a capture stopped in a plugin\n");
    plugin_entry = trace[1];
    print_interrupted();
    print_and_expect(NULL, " in plugin_call at ");
}

static void use_plugin(void)
{
    unsigned turn = loads++;
    void *handle = dlopen(plugins[turn % 2], RTLD_NOW);
    require(handle != NULL, "cannot load a plugin\n");
    void (*call)(void (*)(void));
    *(void **)&call = dlsym(handle, "plugin_call");
    call(print_in_plugin);
    dlclose(handle);
    if (turn % 3 == 0)
        dwk_backtrace_refresh(backtrace, NULL);
    print_many();
}

static void fork_and_print(void)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(CHILD_SECONDS);
        require(dwk_backtrace_refresh(backtrace, NULL) == DWK_OK, "a child cannot refresh\n");
        print_and_expect(NULL, " in fork_and_print");
        _exit(0);
    }
    int status = -1;
    require(waitpid(child, &status, 0) == child && status == 0, "a child hung or failed\n");
    forks++;
    print_many();
}

static void *print_until_done(void *job)
{
    void (*const *step)(void) = job;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    event._sigev_un._tid = gettid();
    require(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0, "cannot make a timer\n");
    do
        (*step)();
    while (interrupted < round_end);
    timer_delete(timer);
    return NULL;
}

static void run_round(void)
{
    static void (*const steps[])(void) = {print_interrupted, use_plugin, fork_and_print};
    /* The C library's debug file takes too long to load so often. */
    dwk_backtrace_printer_options options = {sizeof options, .debug_directory = "/nonexistent"};
    require(dwk_backtrace_printer_open(backtrace, &options, &printer, NULL) == DWK_OK,
            "cannot open the printer\n");
    round_end = interrupted + PRINTS_IN_A_ROUND;
    pthread_t threads[3];
    for (size_t i = 0; i < 3; i++)
        require(pthread_create(&threads[i], NULL, print_until_done, (void *)&steps[i]) == 0,
                "cannot start a thread\n");
    for (size_t i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    dwk_backtrace_printer_close(printer);
}

int main(int argc, char **argv)
{
    require(argc == 4 && dwk_backtrace_open(NULL, &backtrace, NULL) == DWK_OK, "cannot start\n");
    plugins = argv + 2;
    sigaction(SIGPROF,
              &(struct sigaction){.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    while (interrupted < strtoul(argv[1], NULL, 10))
        run_round();
    printf("%u %u %u\n", (unsigned)interrupted, (unsigned)loads, (unsigned)forks);
    dwk_backtrace_close(backtrace);
    return 0;
}
