#include "modules.h"

#include "common/inputs.h"
#include "common/preload.h"
#include "common/text.h"

#include <dwarf/lowlevel/reader.h>
#include <dwarf/object/archive.h>

#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_MODULES = 1024,
    USES_BETWEEN_MEASURES = 256,
};

bool symbolizer_check(symbolizer_module *module, dwk_status status, const dwk_error *error)
{
    if (status < 0) {
        pthread_mutex_lock(&module->lock);
        tool_warn_once(&module->warnings, error);
        pthread_mutex_unlock(&module->lock);
    }
    return status == DWK_OK;
}

static void keep_problem(void *user, const dwk_error *error)
{
    symbolizer_module *module = user;
    struct stat about;
    bool is_folder = stat(module->name, &about) == 0 && S_ISDIR(about.st_mode);
    int cause = is_folder ? EISDIR : error->system_error;
    if (!module->problem)
        module->problem = tool_format("%s", cause != 0 ? strerror(cause) : error->what);
}

static bool has_uuid(const char *path, dwk_bytes uuid)
{
    dwk_object *object;
    if (dwk_object_open(path, NULL, &object, NULL) != DWK_OK)
        return false;
    dwk_bytes own = dwk_object_get_info(object)->build_id;
    bool same =
        uuid.size > 0 && own.size == uuid.size && memcmp(own.data, uuid.data, own.size) == 0;
    dwk_object_close(object);
    return same;
}

/* The last resort of a search: the files that options name, and then any server. */
static bool find_named(void *user, const dwk_companion_request *request, char *path, size_t size)
{
    const symbolizer_options *options = user;
    const char *found = request->kind == DWK_COMPANION_PACKAGE ? options->package : NULL;
    for (size_t i = 0; request->kind == DWK_COMPANION_DEBUG_FILE && i < options->dsym_hint_count;
         i++) {
        if (has_uuid(options->dsym_hints[i], request->build_id))
            found = options->dsym_hints[i];
    }
    if (found)
        return (size_t)snprintf(path, size, "%s", found) < size;
    const dwk_search_options *search = tool_context_options().search;
    return search->find && search->find(search->user, request, path, size);
}

/* The path of the debug file whose build id is `hex`, to be freed, or NULL. */
static char *find_by_build_id(const char *hex)
{
    uint8_t id[64];
    char name[2 * sizeof id + 1];
    size_t size = strlen(hex) / 2;
    if (size < 2 || size > sizeof id || hex[2 * size] != '\0')
        return NULL;
    for (size_t i = 0; i < size; i++) {
        id[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
        snprintf(name + 2 * i, 3, "%02x", id[i]);
    }
    const dwk_search_options *search = tool_context_options().search;
    for (size_t i = 0; i <= search->directory_count; i++) {
        const char *root = i < search->directory_count ? search->directories[i] : "/usr/lib/debug";
        char *path = tool_format("%s/.build-id/%.2s/%s.debug", root, name, name + 2);
        if (access(path, F_OK) == 0)
            return path;
        free(path);
    }
    char path[PATH_MAX];
    dwk_companion_request request = {.kind = DWK_COMPANION_DEBUG_FILE, .build_id = {id, size}};
    bool fetched = search->find && search->find(search->user, &request, path, sizeof path);
    return fetched ? tool_format("%s", path) : NULL;
}

static bool has_several_slices(const char *path)
{
    dwk_archive *archive = NULL;
    const dwk_archive_entry *second;
    bool has_second = dwk_archive_open(path, NULL, &archive, NULL) == DWK_OK &&
                      dwk_archive_member_by_index(archive, 1, &second, NULL) == DWK_OK;
    dwk_archive_close(archive);
    return has_second;
}

static void open_object(symbolizer_module *module, const char *arch)
{
    char *path =
        module->by_build_id ? find_by_build_id(module->name) : tool_format("%s", module->name);
    if (!path) {
        module->problem = tool_format("could not find build ID");
        return;
    }
    char *colon = strrchr(path, ':');
    if (colon && !strchr(colon, '/') && access(path, F_OK) != 0) {
        *colon = '\0';
        arch = colon + 1;
    }
    tool_inputs inputs = {
        .archs = &arch, .arch_count = arch != NULL, .report = keep_problem, .user = module};
    struct stat about;
    /* A request must not make the command wait on a pipe, least of all on its own input. */
    if (strcmp(path, "-") == 0 ||
        (stat(path, &about) == 0 && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode)))
        module->problem = tool_format("not a regular file");
    else
        module->object = tool_open_one(path, &inputs);
    if (module->object && !arch && dwk_object_get_info(module->object)->arch_name &&
        has_several_slices(path))
        module->problem = tool_format("Unknown architecture: give FILE:ARCH, or --default-arch");
    free(path);
}

/* A PE file's optional header has it at a place that depends on the size of an address. */
static uint64_t image_base_of(const dwk_object_info *info)
{
    enum {
        HEADER_POINTER = 0x3c,
        OPTIONAL_HEADER = 24,
        BASE_END = 32
    };
    if (info->format != DWK_OBJECT_FORMAT_COFF || info->kind == DWK_OBJECT_KIND_RELOCATABLE)
        return 0;
    dwk_reader reader = dwk_reader_begin(info->bytes, false);
    dwk_reader_seek(&reader, HEADER_POINTER);
    dwk_reader_seek(&reader, (uint64_t)dwk_read_u32(&reader) + OPTIONAL_HEADER + BASE_END -
                                 info->address_size);
    return dwk_read_unsigned(&reader, info->address_size);
}

static void open_context(symbolizer_module *module, const symbolizer_options *options)
{
    dwk_context_options open_options = tool_context_options();
    dwk_search_options search = *open_options.search;
    search.flags |= DWK_SEARCH_FIND_LAST;
    search.find = find_named;
    search.user = (void *)options;
    open_options.search = &search;
    dwk_error error;
    if (dwk_context_open_object(module->object, &open_options, &module->context, &error) !=
        DWK_OK) {
        keep_problem(module, &error);
        return;
    }
    if (options->jobs > 1)
        tool_preload(&module->loader, module->context);
    symbolizer_check(
        module, symbolizer_list_symbols(module->object, options->untag, &module->symbols, &error),
        &error);
    const dwk_object_info *info = dwk_object_get_info(module->object);
    const dwk_object *debug_file;
    module->image_base = image_base_of(info);
    module->file_bytes = info->bytes.size;
    if (dwk_context_debug_file(module->context, &debug_file, NULL) == DWK_OK)
        module->file_bytes += dwk_object_get_info(debug_file)->bytes.size;
}

static symbolizer_module *open_module(const symbolizer_options *options,
                                      const symbolizer_request *request)
{
    symbolizer_module *module = tool_must_have(calloc(1, sizeof *module));
    module->name = tool_format("%s", request->module);
    module->by_build_id = request->by_build_id;
    pthread_mutex_init(&module->lock, NULL);
    open_object(module, options->default_arch);
    if (!module->problem)
        open_context(module, options);
    return module;
}

static void close_module(symbolizer_module *module)
{
    tool_worker_join(&module->loader);
    tool_warnings_finish(&module->warnings);
    pthread_mutex_destroy(&module->lock);
    dwk_context_close(module->context);
    dwk_object_close(module->object);
    free(module->symbols.items);
    free(module->problem);
    free(module->name);
    free(module);
}

/* The size is that of the mapped files and of the heap, nearly all of which the modules hold. */
static void trim_cache(module_cache *cache)
{
    cache->uses = 0;
    while (cache->newest->older) {
        struct mallinfo2 heap = mallinfo2();
        uint64_t size = (uint64_t)heap.uordblks + heap.hblkhd + cache->newest->file_bytes;
        size_t count = 1;
        symbolizer_module **oldest = &cache->newest;
        for (; (*oldest)->older; count++) {
            oldest = &(*oldest)->older;
            size += (*oldest)->file_bytes;
        }
        if (size <= cache->options->cache_size && count <= MOST_MODULES)
            return;
        close_module(*oldest);
        *oldest = NULL;
    }
}

symbolizer_module *symbolizer_module_for(module_cache *cache, const symbolizer_request *request,
                                         size_t count)
{
    symbolizer_module **link = &cache->newest;
    while (*link && ((*link)->by_build_id != request->by_build_id ||
                     strcmp((*link)->name, request->module) != 0))
        link = &(*link)->older;
    bool is_new = *link == NULL;
    symbolizer_module *module = is_new ? open_module(cache->options, request) : *link;
    *link = module->older;
    module->older = cache->newest;
    cache->newest = module;
    if (is_new || cache->uses >= USES_BETWEEN_MEASURES)
        trim_cache(cache);
    cache->uses += count;
    return module;
}

void symbolizer_close_modules(module_cache *cache)
{
    while (cache->newest) {
        symbolizer_module *module = cache->newest;
        cache->newest = module->older;
        close_module(module);
    }
}
