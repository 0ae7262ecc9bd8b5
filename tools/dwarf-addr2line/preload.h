/* Loading sections on a second thread, so that compressed ones are inflated side by side. */
#ifndef ADDR2LINE_PRELOAD_H
#define ADDR2LINE_PRELOAD_H

#include <dwarf/highlevel/context.h>

#include <pthread.h>

/* Starts zeroed. */
typedef struct preload {
    pthread_t thread;
    bool started;
} preload;

/* Loads what a look-up needs beside `.debug_info`. A failure is met again by that look-up. */
void preload_begin(preload *loading, const dwk_context *context);

/* Waits for that, if it was begun. */
void preload_end(preload *loading);

#endif
