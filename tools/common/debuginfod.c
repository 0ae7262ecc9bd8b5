/* The library is loaded only when it is asked for: with libcurl and all that this links, it would
 * take longer to load than most commands take to run. */
#include "debuginfod.h"
#include "tool.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As <elfutils/debuginfod.h> declares them. A look-up gives a descriptor or a negative errno. */
typedef struct debuginfod_client debuginfod_client;
typedef int debuginfod_lookup(debuginfod_client *client, const unsigned char *build_id, int size,
                              char **path);

static struct {
    debuginfod_client *(*begin)(void);
    void (*end)(debuginfod_client *client);
    debuginfod_lookup *find_debuginfo;
    debuginfod_lookup *find_executable;
} library;

/* After one failure, each further file would wait out the same time limit. */
static atomic_bool servers_failed;

static void report_failure(int cause)
{
    if (!atomic_exchange(&servers_failed, true))
        tool_report("warning", &(dwk_error){.status = DWK_E_IO,
                                            .what = "cannot download from DEBUGINFOD_URLS",
                                            .system_error = cause});
}

/* Any thread may call this, and a client belongs to one. */
static bool download(void *user, const dwk_companion_request *request, char *path, size_t size)
{
    (void)user;
    dwk_bytes id = request->build_id;
    if (id.size == 0 || id.size > INT_MAX || atomic_load(&servers_failed))
        return false;
    debuginfod_lookup *find = request->kind == DWK_COMPANION_LOADED_FILE ? library.find_executable
                                                                         : library.find_debuginfo;
    debuginfod_client *client = library.begin();
    char *cached = NULL;
    int descriptor = client ? find(client, id.data, (int)id.size, &cached) : -ENOMEM;
    if (client)
        library.end(client);
    if (descriptor < 0) {
        /* A build id that is too long for the protocol is no server's fault. */
        if (descriptor != -ENOENT && descriptor != -EINVAL)
            report_failure(-descriptor);
        return false;
    }
    close(descriptor);
    bool fits = (size_t)snprintf(path, size, "%s", cached) < size;
    free(cached);
    return fits;
}

/* ISO C has no cast from dlsym's pointer to a function's. */
static bool load(void *handle, const char *name, void *function)
{
    void *address = dlsym(handle, name);
    memcpy(function, (const void *)&address, sizeof address);
    return address != NULL;
}

const char *tool_use_debuginfod(dwk_search_options *search)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    if (!urls || urls[strspn(urls, " ")] == '\0')
        return "DEBUGINFOD_URLS names no server";
    void *handle = dlopen("libdebuginfod.so.1", RTLD_NOW);
    if (!handle || !load(handle, "debuginfod_begin", (void *)&library.begin) ||
        !load(handle, "debuginfod_end", (void *)&library.end) ||
        !load(handle, "debuginfod_find_debuginfo", (void *)&library.find_debuginfo) ||
        !load(handle, "debuginfod_find_executable", (void *)&library.find_executable))
        return dlerror();
    search->flags |= DWK_SEARCH_FIND_LAST;
    search->find = download;
    return NULL;
}
