/* One thread waits, while the other faults in a signal handler. With an argument, nothing faults:
 * the program says that it is ready, and both threads wait. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

int enter(int value);

static pthread_barrier_t started;
static volatile int only_waits, result;

__attribute__((noinline)) static void wait_here(int mark)
{
    volatile int seen = mark;
    while (seen)
        pause();
}

static void *idle(void *unused)
{
    pthread_barrier_wait(&started);
    wait_here(7);
    return unused;
}

static void handler(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    if (only_waits && write(STDOUT_FILENO, "ready\n", 6) > 0)
        wait_here(8);
    result = enter(number);
}

__attribute__((noinline)) static void interrupted(void)
{
    raise(SIGUSR1);
    result++;
}

int main(int argc, char **argv)
{
    (void)argv;
    only_waits = argc > 1;
#ifdef PLAIN_HANDLER
    struct sigaction action = {.sa_sigaction = handler};
#else
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
#endif
    sigaction(SIGUSR1, &action, NULL);
    pthread_t thread;
    pthread_barrier_init(&started, NULL, 2);
    pthread_create(&thread, NULL, idle, NULL);
    pthread_barrier_wait(&started);
    usleep(50000);
    interrupted();
    return result;
}
