/* A second thread that shares the work of the first look-up, inflating sections above all. */
#ifndef ADDR2LINE_PRELOAD_H
#define ADDR2LINE_PRELOAD_H

#include <dwarf/highlevel/context.h>

#include <pthread.h>

/* Starts zeroed. */
typedef struct preload {
    pthread_t thread;
    bool started;
} preload;

/* A failure is not reported: the look-up meets it again. */
void preload_begin(preload *loading, const dwk_context *context);

/* Waits for that, if it was begun. */
void preload_end(preload *loading);

#endif
