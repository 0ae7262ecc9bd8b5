/* A second thread that shares the work of the first look-up, inflating sections above all. */
#ifndef ADDR2LINE_PRELOAD_H
#define ADDR2LINE_PRELOAD_H

#include "common/workers.h"

#include <dwarf/highlevel/context.h>

/* The caller joins `loader`. A failure is not reported: the look-up meets it again. */
void preload_begin(tool_worker *loader, const dwk_context *context);

#endif
