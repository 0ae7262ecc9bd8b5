/* A process that is hard to attach to, in the way that its argument names. It prints "ready", and
 * at the end of its input, how many real-time signals it has had. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_int signals;

static void count(int number)
{
    (void)number;
    signals++;
}

static void *serve(void *unused)
{
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF) {}
    printf("%d\n", signals);
    exit(0);
    return unused;
}

static void *nothing(void *unused)
{
    return unused;
}

static void *churn(void *unused)
{
    for (pthread_t thread; pthread_create(&thread, NULL, nothing, NULL) == 0;)
        pthread_join(thread, NULL);
    return unused;
}

/* The parent of a vfork cannot be stopped. */
static void *stay_in_kernel(void *unused)
{
    if (vfork() == 0) {
        sleep(4);
        _exit(0);
    }
    for (;;)
        pause();
    return unused;
}

__attribute__((noinline)) static int descend(int depth)
{
    volatile int kept = depth;
    return (depth > 0 ? descend(depth - 1) : serve(NULL) != NULL) + kept;
}

int main(int argc, char **argv)
{
    const char *way = argv[argc - 1];
    pthread_t thread;
    signal(SIGRTMIN, count);
    if (strcmp(way, "exited") == 0) {
        pthread_create(&thread, NULL, serve, NULL);
        pthread_exit(NULL);
    }
    if (strcmp(way, "churn") == 0)
        pthread_create(&thread, NULL, churn, NULL);
    if (strcmp(way, "vfork") == 0)
        pthread_create(&thread, NULL, stay_in_kernel, NULL);
    return descend(strcmp(way, "deep") == 0 ? 5000 : 0);
}
