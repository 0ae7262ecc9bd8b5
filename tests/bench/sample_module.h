#ifndef BENCH_SAMPLE_MODULE_H
#define BENCH_SAMPLE_MODULE_H

#include "samples.h"

#include <dwarf/highlevel/open.h>

/* The caller closes the module's context. As with the peers, no debug file is looked for. */
static inline dwk_module sample_module_open(const sample_mapping *mapping)
{
    dwk_context_options options = {.struct_size = sizeof options,
                                   .flags = DWK_CONTEXT_NO_COMPANIONS};
    dwk_context *context;
    dwk_module module;
    dwk_error error;
    if (dwk_context_open(mapping->path, &options, &context, &error) != DWK_OK)
        bench_fail(error.what);
    if (dwk_module_from_mapping(context, (dwk_range){mapping->begin, mapping->end},
                                mapping->file_offset, &module, NULL) != DWK_OK)
        bench_fail("a file has changed since the samples were taken");
    return module;
}

#endif
