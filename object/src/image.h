/* A file's bytes, shared by an archive and the objects that were opened from it. */
#ifndef DWKI_OBJECT_IMAGE_H
#define DWKI_OBJECT_IMAGE_H

#include <dwarf/object/object.h>
#include <dwki/host.h>
#include <dwki/memory.h>
#include <dwki/paths.h>

typedef struct dwki_image {
    dwki_memory memory;
    dwk_bytes bytes;
    uint64_t modified; /* in seconds since 1970, or 0 if it is not from a file */
    bool mapped;
    uint8_t *buffer;
    size_t buffer_size;
    atomic_size_t users;
} dwki_image;

/* The caller's options with the defaults filled in, and no pointer back to them. */
typedef struct dwki_settings {
    uint32_t flags;
    dwk_arch arch;
    dwk_allocator allocator;
    uint64_t memory_limit;
    uint64_t inflated_limit;
} dwki_settings;

dwki_settings dwki_settings_from(const dwk_object_options *options);

/* Takes any kind of file. For a `.dSYM` bundle, it writes the path of the file inside into the
 * PATH_MAX bytes at `inner`, and points `*path` there. */
dwk_status dwki_image_open(const char **path, char *inner, const dwki_settings *settings,
                           dwki_image **image, dwk_error *error);

/* For a path that came from a file: refuses a device or a pipe without opening it. */
dwk_status dwki_image_open_regular(const char *path, const dwki_settings *settings,
                                   dwki_image **image, dwk_error *error);

dwk_status dwki_image_from_descriptor(int descriptor, const dwki_settings *settings,
                                      dwki_image **image, dwk_error *error);

dwk_status dwki_image_borrow(dwk_bytes bytes, const dwki_settings *settings, dwki_image **image,
                             dwk_error *error);

/* Makes room in `buffer` after `bytes`, for an image that is filled piece by piece. */
dwk_status dwki_image_grow(dwki_image *image, size_t extra, dwk_error *error);

dwki_image *dwki_image_share(dwki_image *image);

/* Accepts NULL. */
void dwki_image_release(dwki_image *image);

/* Writes the path of a file in a `.dSYM` bundle: the one named `preferred`, or else the first.
 * False if `path` is no such bundle. */
bool dwki_bundle_file(const char *path, const char *preferred, char *file, size_t size);

#endif
