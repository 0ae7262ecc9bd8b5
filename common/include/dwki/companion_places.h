/* The paths at which a companion file may lie, in the order in which they are tried. Listing them
 * allocates nothing and touches no file, so `object` and the crash printer share it, each with its
 * own way to open and check a candidate. */
#ifndef DWKI_COMPANION_PLACES_H
#define DWKI_COMPANION_PLACES_H

#include <dwarf/lowlevel/base.h>
#include <dwki/paths.h>

#define DWKI_SYSTEM_DEBUG_ROOT "/usr/lib/debug"

typedef struct dwki_places {
    /* Takes each path as a list of DWKI_PARTS. It ignores those that come after a match. */
    void (*visit)(void *user, const char *const *parts);
    void *user;

    /* Of the file that names the companion. A directory ends in a slash, or is empty. */
    const char *directory;      /* as it was named; NULL if the file has no path */
    const char *real_directory; /* with links resolved; empty if that is unknown */
    const char *real_name;      /* likewise */

    const char *const *directories; /* the caller's debug directories */
    size_t directory_count;
    bool with_system; /* DWKI_SYSTEM_DEBUG_ROOT follows them */
} dwki_places;

/* The lists for each kind of companion. */

/* `link_name` is that of `.gnu_debuglink`, or NULL. */
void dwki_places_of_debug_file(const dwki_places *places, dwk_bytes build_id,
                               const char *link_name);

void dwki_places_of_supplement(const dwki_places *places, const char *name, dwk_bytes id);

/* `owner` is the base name of the file whose `.dwp` is wanted. */
void dwki_places_of_package(const dwki_places *places, const char *owner);

/* A file at the path that the build recorded, such as a `.dwo`. `directory` may be NULL. */
void dwki_places_of_build_output(const dwki_places *places, const char *directory,
                                 const char *name);

/* Their parts, for the companions of other formats. */

/* `name` and `suffix`, in the file's directory. */
void dwki_places_beside(const dwki_places *places, const char *name, const char *suffix);

/* `name` and `suffix`, in the caller's directories. */
void dwki_places_in_directories(const dwki_places *places, const char *name, const char *suffix);

/* `.build-id/xx/yyyy` and `suffix`, under the caller's directories and then the system's. */
void dwki_places_by_build_id(const dwki_places *places, dwk_bytes id, const char *suffix);

#endif
