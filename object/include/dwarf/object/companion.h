/* Finding the files that hold the rest of an object's debug information.
 *
 * Each dwk_companion_open call looks for one, checks its id, and opens it with the options of the
 * object that names it. The caller closes it. Only regular files are opened, and the network is
 * never used. The calls give DWK_NOT_FOUND if the object names no such file. If it does, and none
 * that fits is found, they give DWK_E_MISSING: `what` says whether the file is absent, stale or
 * unreadable, and `detail` names it. An error's names belong to the object. */
#ifndef DWK_OBJECT_COMPANION_H
#define DWK_OBJECT_COMPANION_H

#include <dwarf/object/object.h>

DWK_BEGIN_DECLS

typedef uint32_t dwk_companion_kind;
enum {
    DWK_COMPANION_DEBUG_FILE = 1,
    DWK_COMPANION_SUPPLEMENT,
    DWK_COMPANION_PACKAGE,
    DWK_COMPANION_SPLIT_FILE,
    DWK_COMPANION_MAPPED_OBJECT,
    DWK_COMPANION_LOADED_FILE, /* a program or library that a core names */
};

/* In the flags of a DWK_E_MISSING. With neither, there was no such file at all. */
enum {
    DWK_ERROR_STALE = 0x100, /* the file is from another build */
    DWK_ERROR_UNREADABLE = 0x200,
};

/* What a search is for. */
typedef struct dwk_companion_request {
    dwk_companion_kind kind;
    const dwk_object *object; /* the one that names it */
    const char *name;         /* as that object gives it, or NULL */
    const char *directory;    /* a split unit's compilation directory, or NULL */
    dwk_bytes build_id;       /* the build id, UUID or checksum that it must have, or empty */
} dwk_companion_request;

enum {
    /* Open no other file. One that is named is reported as missing. */
    DWK_SEARCH_OFF = 1,
    /* Leave out /usr/lib/debug. */
    DWK_SEARCH_NO_SYSTEM = 2,
    /* `find` does not replace the search, and is called only when that has found nothing. */
    DWK_SEARCH_FIND_LAST = 4,
};

typedef struct dwk_search_options {
    size_t struct_size;
    uint32_t flags;
    /* Each is searched as /usr/lib/debug is, before it, and also for the file's bare name. */
    const char *const *directories;
    size_t directory_count;
    /* Replaces the search, as for debuginfod. It writes a path with its terminator into the `size`
     * bytes at `path` and returns true, or returns false. That file's id is still checked. It is
     * called from any thread that needs a companion. */
    bool (*find)(void *user, const dwk_companion_request *request, char *path, size_t size);
    void *user;
} dwk_search_options;

/* The separate debug file: by build id, by `.gnu_debuglink` and its CRC, a dSYM by its UUID, or by
 * WebAssembly's `external_debug_info`. A build id or UUID alone does not show that one was ever
 * made, so with no other link a search that finds no file at all gives DWK_NOT_FOUND. */
DWK_API dwk_status dwk_companion_open_debug_file(const dwk_object *object,
                                                 const dwk_search_options *search,
                                                 dwk_object **companion, dwk_error *error);

/* The file that `.gnu_debugaltlink` or `.debug_sup` names. `object` is the one with the DWARF. */
DWK_API dwk_status dwk_companion_open_supplement(const dwk_object *object,
                                                 const dwk_search_options *search,
                                                 dwk_object **companion, dwk_error *error);

/* The symbol file that is packed in `.gnu_debugdata`. */
DWK_API dwk_status dwk_companion_open_embedded(const dwk_object *object, dwk_object **companion,
                                               dwk_error *error);

/* The `.dwp` file that is named after the object, or DWK_NOT_FOUND. Its units' ids are the
 * caller's to check. */
DWK_API dwk_status dwk_companion_open_package(const dwk_object *object,
                                              const dwk_search_options *search,
                                              dwk_object **companion, dwk_error *error);

/* A `.dwo` file, as a skeleton unit names it. Its id is in its DWARF, so `accept`, unless NULL,
 * judges each candidate: DWK_OK makes it the companion, and DWK_NOT_FOUND or a failure has it
 * closed. DWK_E_NO_MEMORY also ends the search. */
typedef struct dwk_split_file_query {
    const char *directory; /* may be NULL */
    const char *name;
    dwk_status (*accept)(void *user, const dwk_object *candidate);
    void *user;
    uint64_t reserved_[2];
} dwk_split_file_query;

DWK_API dwk_status dwk_companion_open_split_file(const dwk_object *object,
                                                 const dwk_split_file_query *query,
                                                 const dwk_search_options *search,
                                                 dwk_object **companion, dwk_error *error);

/* The program or library with that build id, which `core` knows as `name`: in the directories by
 * its bare name, or under `.build-id`. Failing that, its separate debug file, which has its symbols
 * and DWARF but neither code nor `.eh_frame`. DWK_NOT_FOUND if there is no such file at all. */
DWK_API dwk_status dwk_companion_open_loaded_file(const dwk_object *core, const char *name,
                                                  dwk_bytes build_id,
                                                  const dwk_search_options *search,
                                                  dwk_object **companion, dwk_error *error);

/* The object at `index` of a Mach-O debug map. It must have the time of modification that the map
 * gives, or else the same functions with the same sizes. DWK_END past the last. */
DWK_API dwk_status dwk_companion_open_mapped_object(const dwk_object *object, size_t index,
                                                    const dwk_search_options *search,
                                                    dwk_object **companion, dwk_error *error);

DWK_END_DECLS

#endif
