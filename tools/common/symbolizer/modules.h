/* The open modules. The least recently used are closed to keep within the cache's size. */
#ifndef SYMBOLIZER_MODULES_H
#define SYMBOLIZER_MODULES_H

#include "common/symbolize.h"
#include "common/workers.h"
#include "request.h"
#include "symbols.h"

#include <dwarf/highlevel/context.h>

#include <pthread.h>

typedef struct symbolizer_module {
    char *name;
    bool by_build_id;
    char *problem; /* why it cannot be opened, or NULL */
    bool is_reported;
    dwk_object *object;
    dwk_context *context;
    symbol_list symbols;
    uint64_t image_base;
    uint64_t file_bytes;
    tool_worker loader;
    pthread_mutex_t lock; /* guards the next */
    tool_warnings warnings;
    struct symbolizer_module *older;
} symbolizer_module;

/* Starts zeroed, but for its options. */
typedef struct module_cache {
    const symbolizer_options *options;
    symbolizer_module *newest;
    size_t uses; /* since the size was last looked at */
} module_cache;

/* Never NULL. It stays open until the next call, and is to answer `count` requests. */
symbolizer_module *symbolizer_module_for(module_cache *cache, const symbolizer_request *request,
                                         size_t count);

void symbolizer_close_modules(module_cache *cache);

/* Reports a failure, once. Gives whether `status` is DWK_OK. Safe from any thread. */
bool symbolizer_check(symbolizer_module *module, dwk_status status, const dwk_error *error);

#endif
