/* A second thread that shares the work of the first look-up, inflating sections above all. */
#ifndef TOOL_PRELOAD_H
#define TOOL_PRELOAD_H

#include "workers.h"

#include <dwarf/highlevel/context.h>

/* The caller joins `loader`. A failure is not reported: the look-up meets it again. */
void tool_preload(tool_worker *loader, const dwk_context *context);

#endif
