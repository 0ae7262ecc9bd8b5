/* An archive's list of members. */
#ifndef DWKI_OBJECT_ARCHIVE_H
#define DWKI_OBJECT_ARCHIVE_H

#include "internal.h"

#include <dwarf/object/archive.h>

typedef struct dwki_member {
    dwk_archive_entry public;
    dwk_bytes bytes;
    /* In a thin archive: the member's file and, if that is an archive, its header's offset there.
     */
    const char *path;
    uint64_t nested_offset;
} dwki_member;

struct dwk_archive {
    dwki_memory memory;
    dwki_settings settings;
    dwki_image *image;
    dwki_arena arena;
    const char *name;
    const char *path; /* may be NULL */
    DWKI_ARRAY(dwki_member) members;
    dwk_error damage; /* what ended the list early */
};

/* Takes its own share of the image. An error's file is the origin's name. */
dwk_status dwki_archive_open(const dwki_origin *origin, const dwki_settings *settings,
                             dwk_archive **archive, dwk_error *error);

bool dwki_is_ar(dwk_bytes bytes);

/* Appends the members of `whole`, which is a file or a slice in `ar` format. */
dwk_status dwki_list_ar(dwk_archive *archive, const dwki_member *whole, dwk_error *error);

/* The contents of the member whose header is at `offset`. */
dwk_status dwki_ar_contents_at(dwk_bytes file, uint64_t offset, dwk_bytes *contents,
                               dwk_error *error);

#endif
