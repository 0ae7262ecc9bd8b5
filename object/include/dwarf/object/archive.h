/* Files that hold objects: GNU, BSD, COFF and thin archives, and Mach-O universal files, whose
 * slices may be archives in turn. A plain object opens as an archive with itself for the one
 * member, so a tool reads any input with one loop. Every call on a const archive is safe from any
 * thread. */
#ifndef DWK_OBJECT_ARCHIVE_H
#define DWK_OBJECT_ARCHIVE_H

#include <dwarf/object/object.h>

DWK_BEGIN_DECLS

typedef struct dwk_archive dwk_archive;

typedef struct dwk_archive_entry {
    const char *name;      /* "x.o", or NULL if it is not in an archive */
    const char *full_name; /* "lib.a(x.o)", "universal(arm64)", or a plain object's path */
    const char *slice;     /* "arm64" in a universal file, or else NULL */
    dwk_arch arch;         /* of that slice */
    uint64_t modified;     /* in seconds since 1970, or 0 */
} dwk_archive_entry;

/* These open as the dwk_object_open calls do, and the options are those of the members. Every
 * slice is listed, whatever `arch` says. */
DWK_API dwk_status dwk_archive_open(const char *path, const dwk_object_options *options,
                                    dwk_archive **archive, dwk_error *error);
DWK_API dwk_status dwk_archive_open_descriptor(int descriptor, const char *name,
                                               const dwk_object_options *options,
                                               dwk_archive **archive, dwk_error *error);
DWK_API dwk_status dwk_archive_open_memory(dwk_bytes bytes, const char *name,
                                           const dwk_object_options *options, dwk_archive **archive,
                                           dwk_error *error);

/* Objects that were opened from it stay usable. Accepts NULL. */
DWK_API void dwk_archive_close(dwk_archive *archive);

/* The member at `index`, symbol and name tables aside. DWK_END past the last. A damaged archive
 * gives the members before the damage, and then the failure in place of DWK_END. */
DWK_API dwk_status dwk_archive_member_by_index(const dwk_archive *archive, size_t index,
                                               const dwk_archive_entry **member, dwk_error *error);

/* Opens the member at `index`, for the caller to close. An error's names belong to the archive. */
DWK_API dwk_status dwk_archive_open_member(const dwk_archive *archive, size_t index,
                                           dwk_object **object, dwk_error *error);

DWK_END_DECLS

#endif
