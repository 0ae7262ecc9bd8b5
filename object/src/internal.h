/* What the readers of each format share. A reader fills in an object's headers while it is
 * opened, and later decodes symbols and relocations into forms that know no format. */
#ifndef DWKI_OBJECT_INTERNAL_H
#define DWKI_OBJECT_INTERNAL_H

#include "image.h"

#include <dwarf/lowlevel/reader.h>

#include <string.h>

typedef enum dwki_compression {
    DWKI_STORED,
    DWKI_ZLIB,
    DWKI_ZSTD,
    DWKI_UNKNOWN_COMPRESSION,
} dwki_compression;

/* The private copy of a section that is compressed or relocated. */
typedef struct dwki_section_copy {
    dwki_once once;
    uint8_t *data;
    dwki_once index_once;
    DWKI_ARRAY(dwk_relocation) index; /* by offset */
} dwki_section_copy;

typedef struct dwki_object_section {
    dwk_object_section public;
    dwki_section_copy *copy;
    bool relocatable; /* it has relocations, and is of a kind that they are applied to */
    dwki_compression compression;
    uint32_t compression_header_size;
    uint64_t alignment;
    bool holds_slots;    /* it is a Mach-O GOT */
    uint32_t first_slot; /* in the table of indirect symbols */
    union {
        struct {
            uint32_t type;
            uint32_t link;
            uint32_t info;
            /* The list of the sections that relocate this one, by index. 0 ends it. */
            uint32_t first_relocations;
            uint32_t next_relocations;
        } elf;
        struct {
            uint64_t offset;
            uint64_t count;
        } relocations; /* in the other formats */
    };
} dwki_object_section;

typedef DWKI_ARRAY(dwk_symbol) dwki_symbol_array;

/* Where one symbol's cover begins, or with a NULL symbol, a gap. */
typedef struct dwki_symbol_span {
    uint64_t begin;
    const dwk_symbol *symbol;
} dwki_symbol_span;

/* What is built on first need, and so changes in a const object. */
typedef struct dwki_object_caches {
    dwki_memory memory;

    dwki_once symbols_once;
    dwki_symbol_array symbols;
    dwki_arena symbol_names;
    dwki_once spans_once;
    DWKI_ARRAY(dwki_symbol_span) spans;
    dwki_once by_name_once;
    DWKI_ARRAY(const dwk_symbol *) by_name;

    dwki_once pointers_once;
    DWKI_ARRAY(dwk_object_pointer) pointers; /* by place */

    dwki_once map_once;
    DWKI_ARRAY(dwk_debug_map_entry) map;
    DWKI_ARRAY(dwk_debug_map_symbol) map_symbols;

    /* A debug map names one archive's members in a row, so the last archive stays listed. */
    dwki_lock archive_lock;
    struct dwk_archive *mapped_archive;

    dwki_lock kept_lock;
    void *kept_names; /* those that errors point to */
} dwki_object_caches;

typedef struct dwki_relocation dwki_relocation;

/* Takes each relocation of a section. Any status but DWK_OK ends the walk. */
typedef struct dwki_relocation_visitor {
    dwk_status (*visit)(void *user, const dwki_relocation *relocation, dwk_error *error);
    void *user;
} dwki_relocation_visitor;

typedef struct dwki_format {
    /* Fills in `info`, the sections and the segments. */
    dwk_status (*read_headers)(dwk_object *object, dwk_error *error);
    /* Appends to the caches' `symbols`. */
    dwk_status (*read_symbols)(const dwk_object *object, dwk_error *error);
    /* The symbols have been read. */
    dwk_status (*read_relocations)(const dwk_object *object, const dwki_object_section *section,
                                   dwki_relocation_visitor visitor, dwk_error *error);
    /* Adds the pointers that a loader fills in to the caches. May be NULL. */
    dwk_status (*read_pointers)(const dwk_object *object, dwk_error *error);
} dwki_format;

extern const dwki_format dwki_elf_format, dwki_macho_format, dwki_coff_format, dwki_wasm_format;

typedef struct dwki_placed_section {
    uint64_t address;
    const dwk_object_section *section;
    const dwk_object_section *furthest; /* of those up to this one, the one that ends last */
} dwki_placed_section;

typedef struct dwki_note_segment {
    dwk_bytes bytes;
    uint64_t alignment;
} dwki_note_segment;

struct dwk_object {
    dwk_object_info info;
    const dwki_format *format;
    const char *path; /* of the file that holds it, or NULL */
    dwki_settings settings;
    dwki_image *image;
    dwki_object_caches *caches;
    dwki_memory *memory;
    dwki_arena arena;     /* for use while opening */
    bool short_addresses; /* its DWARF may give an address in two bytes */

    DWKI_ARRAY(dwki_object_section) sections;
    const dwk_object_section **by_name;
    DWKI_ARRAY(dwki_placed_section) by_address;
    DWKI_ARRAY(dwk_segment) segments;
    DWKI_ARRAY(dwk_range) code;
    DWKI_ARRAY(dwki_note_segment) notes;
    uint64_t note_bytes; /* in the sections and segments seen so far */

    /* Mach-O and COFF keep their symbols outside the sections. */
    struct {
        uint64_t offset;
        uint64_t count;
        unsigned entry_size;
        dwk_bytes strings;
    } symbol_table;

    struct {
        dwk_bytes indirect_symbols;
        dwk_bytes chained_fixups;
    } macho;
};

/* Where an object's bytes are, and what to call it. */
typedef struct dwki_origin {
    dwki_image *image;
    dwk_bytes bytes;
    const char *name; /* may be NULL */
    const char *path; /* may be NULL */
} dwki_origin;

/* Takes its own share of the image. An error's file is the origin's name. */
dwk_status dwki_object_open(const dwki_origin *origin, const dwki_settings *settings,
                            dwk_object **object, dwk_error *error);

/* The reader for a file, or DWK_E_NOT_OBJECT with what the file appears to be. */
dwk_status dwki_identify(dwk_bytes bytes, const dwki_format **format, dwk_error *error);

/* Appends a section, and sets its index. */
dwk_status dwki_add_section(dwk_object *object, dwki_object_section section, dwk_error *error);

/* Gives the sections their canonical names and made-up addresses, and indexes them. */
dwk_status dwki_finish_sections(dwk_object *object, dwk_error *error);

void dwki_place_sections(dwk_object *object);

/* The allocated section that holds `address`, or else the last one before it, or NULL. */
const dwk_object_section *dwki_section_from(const dwk_object *object, uint64_t address);

/* Sets the section's canonical name. */
dwk_status dwki_name_section(dwk_object *object, dwki_object_section *section, dwk_error *error);

/* A section's bytes as the file stores them. */
dwk_status dwki_stored_bytes(const dwk_object *object, const dwk_object_section *section,
                             dwk_bytes *bytes, dwk_error *error);

/* What the file holds from `address` to the end of its segment. */
dwk_bytes dwki_segment_bytes_at(const dwk_object *object, uint64_t address);

/* Fills all `size` bytes at `data`. */
dwk_status dwki_inflate(dwki_compression compression, dwk_bytes packed, uint8_t *data, size_t size,
                        dwk_error *error);

dwk_status dwki_inflate_xz(dwk_bytes packed, const dwki_settings *settings, dwki_image **image,
                           dwk_error *error);

dwk_status dwki_load_symbols(const dwk_object *object, dwk_error *error);

/* A pointer to `addend` bytes past a symbol, with no place yet. */
dwk_object_pointer dwki_pointer_to(const dwk_symbol *symbol, uint64_t addend);

dwk_status dwki_add_pointer(const dwk_object *object, uint64_t place, dwk_object_pointer pointer,
                            dwk_error *error);

/* A copy of `name` that lives as long as the object, for an error. NULL if memory ran out. */
const char *dwki_keep_name(const dwk_object *object, const char *name);

void dwki_release_kept_names(dwki_object_caches *caches);

/* Passes `status` on. If it is a failure, names the file in the error. */
static inline dwk_status dwki_in_file(const char *file, dwk_status status, dwk_error *error)
{
    if (status < 0 && error)
        error->file = file;
    return status;
}

/* The same, and names the section too unless the error has one. */
static inline dwk_status dwki_in_section(const dwk_object *object,
                                         const dwk_object_section *section, dwk_status status,
                                         dwk_error *error)
{
    if (status < 0 && error && !error->section) {
        error->section = section->name;
        error->section_instance = section->instance;
    }
    return dwki_in_file(object->info.name, status, error);
}

/* A reader of `size` bytes at `offset`, which has failed if they are not there. */
static inline dwk_reader dwki_file_reader(const dwk_object *object, uint64_t offset, uint64_t size)
{
    dwk_reader reader = dwk_reader_begin(object->info.bytes, object->info.big_endian);
    dwk_reader_seek(&reader, offset);
    return dwk_reader_split(&reader, size);
}

/* DWK_OK, or the reader's failure in the words given. */
static inline dwk_status dwki_check_reader(const dwk_reader *reader, const char *what,
                                           dwk_error *error)
{
    dwk_status status = dwk_reader_status(reader, error);
    if (status != DWK_OK && error)
        error->what = what;
    return status;
}

/* A reader of the entries of a Mach-O or COFF file's symbol table. */
static inline dwk_status dwki_symbol_table_reader(const dwk_object *object, dwk_reader *table,
                                                  dwk_error *error)
{
    *table = dwki_file_reader(object, object->symbol_table.offset,
                              object->symbol_table.count * object->symbol_table.entry_size);
    return dwki_check_reader(table, "the symbol table runs past the end of the file", error);
}

static inline const char *dwki_without_underscore(const char *name)
{
    return name[0] == '_' ? name + 1 : name;
}

/* As much of the `size` bytes at `offset` as there is. */
static inline dwk_bytes dwki_clip(dwk_bytes bytes, uint64_t offset, uint64_t size)
{
    if (offset >= bytes.size)
        return (dwk_bytes){NULL, 0};
    size_t left = bytes.size - (size_t)offset;
    return (dwk_bytes){bytes.data + offset, size < left ? (size_t)size : left};
}

static inline bool dwki_bytes_start(dwk_bytes bytes, const char *prefix, size_t size)
{
    return bytes.size >= size && memcmp(bytes.data, prefix, size) == 0;
}

#define DWKI_BYTES_START(bytes, literal) dwki_bytes_start(bytes, "" literal, sizeof(literal) - 1)

static inline bool dwki_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

/* Orders names by their starts alone, so that sorting long ones that overlap takes bounded time. */
static inline int dwki_compare_names(const char *left, const char *right)
{
    return strncmp(left, right, 1024);
}

/* Cuts a table of strings after its last terminator, so that each one left has an end. */
static inline dwk_bytes dwki_trim_strings(dwk_bytes table)
{
    while (table.size > 0 && table.data[table.size - 1] != 0)
        table.size--;
    return table;
}

/* A string of a trimmed table, or "" if `offset` is outside it. */
static inline const char *dwki_table_string(dwk_bytes table, uint64_t offset)
{
    return offset < table.size ? (const char *)table.data + offset : "";
}

/* A terminated copy of `text`, or NULL. */
static inline char *dwki_copy_text(dwki_arena *arena, dwk_bytes text, dwk_error *error)
{
    char *copy = dwki_arena_allocate(arena, (uint64_t)text.size + 1, 1, error);
    if (copy && text.size > 0)
        memcpy(copy, text.data, text.size);
    return copy;
}

/* The end of `size` bytes at `address`, or the last address if they wrap. */
static inline uint64_t dwki_end_of(uint64_t address, uint64_t size)
{
    return size > UINT64_MAX - address ? UINT64_MAX : address + size;
}

#endif
