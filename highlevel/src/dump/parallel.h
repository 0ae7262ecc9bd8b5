/* Formats the parts of a dump side by side, and writes them in order. */
#ifndef DWKI_DUMP_PARALLEL_H
#define DWKI_DUMP_PARALLEL_H

#include "dump/dumper.h"

typedef struct dwki_dump_queue dwki_dump_queue;

typedef struct dwki_dump_work {
    size_t count;
    const void *user;
    /* The size of an item's input, by which items are shared out. */
    uint64_t (*size_of)(const void *user, size_t index);
    /* Runs once on each thread, and prints every item that dwki_dump_take gives it. */
    void (*print)(const void *user, dwki_dumper *dumper, dwki_dump_queue *queue);
} dwki_dump_work;

/* Uses up to the options' `jobs` threads. Each holds a bounded amount of text, and waits for its
 * turn when that is full. Text and reports are the same for any number of them. */
void dwki_dump_in_order(dwki_dumper *dumper, const dwki_dump_work *work);

/* The next item to print, or false when there is none. */
bool dwki_dump_take(dwki_dump_queue *queue, size_t *index);

/* Waits until all items before the caller's are done, and gives the dumper of the whole. What is
 * counted there is thus counted in order, as one thread would. */
dwki_dumper *dwki_dump_await_turn(dwki_dumper *dumper);

#endif
