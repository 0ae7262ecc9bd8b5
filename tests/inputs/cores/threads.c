// clang-format off
/* Aborts in a signal handler while another thread spins. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

static volatile int started;

static void *spin(void *argument)
{
    static __thread long mine;
    mine = (long)argument;
    __asm__ volatile("" : : "g"(&mine) : "memory");
    for (;;) started = 1;
}

static void handler(int number)
{
    if (number == SIGUSR1)
        abort();
}

int main(void)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    pthread_create(&thread, &small, spin, (void *)77);
    while (!started) {}
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    return 0;
}
