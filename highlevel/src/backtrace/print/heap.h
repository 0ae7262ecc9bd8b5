/* Memory from mmap for any thread or handler, which never waits. Closing the heap gives back all
 * that came from it, so what lives there needs no clean-up of its own. */
#ifndef DWKI_BACKTRACE_HEAP_H
#define DWKI_BACKTRACE_HEAP_H

#include <dwki/memory.h>

typedef struct dwki_heap dwki_heap;

/* NULL if there is no memory. */
dwki_heap *dwki_heap_open(void);

/* Accepts NULL. */
void dwki_heap_close(dwki_heap *heap);

dwki_memory *dwki_heap_memory(dwki_heap *heap);

/* Has the heap unmap a file when it is closed. On failure, it is unmapped at once. */
dwk_status dwki_heap_adopt_file(dwki_heap *heap, dwk_bytes file, dwk_error *error);

#endif
