/* Two threads each call `keep` in the library that the program links, and in one that it opens. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

void keep(int value, void (*next)(void));

static void (*keep_opened)(int value, void (*next)(void));
static pthread_barrier_t both_inside;
static __thread int own;

static void stop(void)
{
    pthread_barrier_wait(&both_inside);
    while (own == 20)
        pause();
    abort();
}

static void call_opened(void)
{
    keep_opened(own + 2, stop);
}

static void *work(void *number)
{
    own = (int)(long)number;
    keep(own + 1, call_opened);
    return NULL;
}

int main(void)
{
    keep_opened = dlsym(dlopen("./opened.so", RTLD_NOW), "keep");
    pthread_t thread;
    pthread_barrier_init(&both_inside, NULL, 2);
    pthread_create(&thread, NULL, work, (void *)20);
    work((void *)10);
}
