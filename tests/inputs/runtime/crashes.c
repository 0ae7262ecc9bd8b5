/* Installs the crash handler, and crashes in the way that its argument names. */
#include <dwarf/highlevel/backtrace.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef void action(void);

void bare_leaf(void);
void bare_outer(action *inner);
void hold_vector(int *data, action *inner);

static char **arguments;
static int *volatile nowhere = (int *)16;
static volatile int result;

static void fault(void)
{
    *nowhere = 1;
}

static void bad_call(void)
{
    ((action *)nowhere)();
}

static void aborts(void)
{
    abort();
}

static void on_user_signal(int number)
{
    fault();
    result = number;
}

static void in_handler(void)
{
    signal(SIGUSR1, on_user_signal);
    raise(SIGUSR1);
}

static void through_bare(void)
{
    bare_outer(fault);
}

static void in_bare_leaf(void)
{
    bare_outer(bare_leaf);
}

/* Fills the stack below with return addresses of its own. */
static void litter(void)
{
    void *volatile words[64];
    for (int i = 0; i < 64; i++)
        words[i] = __builtin_return_address(0);
    result = words[0] != NULL;
}

static void in_bare_frame(void)
{
    litter();
    bare_outer(NULL);
}

static void through_vectors(void)
{
    static int data[1024];
    hold_vector(data, fault);
}

/* The plugin is named by a relative path, and the program then leaves its directory. */
static void in_plugin(void)
{
    void *handle = strcmp(arguments[3], "dlmopen") == 0 ? dlmopen(LM_ID_NEWLM, arguments[2], RTLD_NOW)
                                                        : dlopen(arguments[2], RTLD_NOW);
    if (handle && chdir("/") == 0)
        ((void (*)(action *))dlsym(handle, "plugin_call"))(fault);
}

static void pong(void);

static void ping(void)
{
    if (!result)
        pong();
}

static void pong(void)
{
    if (!result)
        ping();
}

static void *overflow_thread(void *unused)
{
    if (dwk_backtrace_install_stack(0, NULL) == DWK_OK)
        ping();
    return unused;
}

static void thread_overflow(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, overflow_thread, NULL);
    pthread_join(thread, NULL);
}

static void *fault_at_barrier(void *barrier)
{
    pthread_barrier_wait(barrier);
    fault();
    return NULL;
}

static void many_threads(void)
{
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 8);
    pthread_t thread;
    for (int i = 0; i < 8; i++)
        pthread_create(&thread, NULL, fault_at_barrier, &barrier);
    pthread_join(thread, NULL);
}

static void lose_stack(void)
{
#if defined __x86_64__
    __asm__ volatile("mov $64, %rsp; mov $64, %rbp; push %rax");
#elif defined __aarch64__
    __asm__ volatile("mov x29, 64; mov sp, x29; str x0, [sp]");
#else
    __asm__ volatile("li sp, 64; li s0, 64; sd a0, 0(sp)");
#endif
    fault();
}

static void redirect_to_pipe(int *ends)
{
    if (pipe(ends) != 0 || dup2(ends[1], STDERR_FILENO) < 0)
        exit(2);
}

static void to_closed_pipe(void)
{
    int ends[2];
    redirect_to_pipe(ends);
    close(ends[0]);
    fault();
}

static void to_full_pipe(void)
{
    static char filling[4096];
    int ends[2];
    redirect_to_pipe(ends);
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    while (write(ends[1], filling, sizeof filling) > 0) {
    }
    fcntl(ends[1], F_SETFL, 0);
    fault();
}

static void on_earlier_fault(int number, siginfo_t *info, void *ucontext)
{
    _exit(number == SIGSEGV && info->si_addr == nowhere && ucontext ? 42 : 1);
}

int main(int argc, char **argv)
{
#define WAY(name) {#name, name}
    static const struct {
        const char *name;
        action *run;
    } ways[] = {WAY(fault),           WAY(bad_call),     WAY(aborts),         WAY(in_handler),
                WAY(through_bare),    WAY(in_bare_leaf), WAY(in_bare_frame),  WAY(through_vectors),
                WAY(in_plugin),       WAY(lose_stack),   WAY(to_closed_pipe), WAY(to_full_pipe),
                WAY(thread_overflow), WAY(many_threads)};
    arguments = argv;
    if (argc == 3)
        sigaction(SIGSEGV,
                  &(struct sigaction){.sa_sigaction = on_earlier_fault, .sa_flags = SA_SIGINFO}, NULL);
    if (dwk_backtrace_install_handler(NULL, NULL) != DWK_OK ||
        dwk_backtrace_install_handler(NULL, NULL) != DWK_E_ARGUMENT)
        return 2;
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(argv[1], ways[i].name) == 0)
            ways[i].run();
    }
    return 3;
}
