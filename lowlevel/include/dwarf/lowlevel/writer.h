/* A bounded writer of bytes and numbers, into the caller's buffer. The writers of frames, exception
 * tables and line tables all go through one:
 *
 *     dwk_writer out = dwk_writer_begin(buffer, sizeof buffer, (dwk_encoding){.address_size = 8});
 *     dwk_write_uleb128(&out, 300);
 *     status = dwk_writer_status(&out, &error);
 *
 * Like the reader it is sticky: the first misuse is kept, so a record is written straight down and
 * checked once. A full buffer is no misuse. The writer goes on counting, its status is DWK_E_LIMIT,
 * and `size` is what was needed; so a writer with no buffer measures. */
#ifndef DWK_LOWLEVEL_WRITER_H
#define DWK_LOWLEVEL_WRITER_H

#include <dwarf/lowlevel/base.h>

DWK_BEGIN_DECLS

/* An address that is known, or one that the linker will work out. */
typedef struct dwk_address {
    uint64_t value;     /* the address, or the distance from `symbol` */
    const void *symbol; /* NULL, or whatever stands for a symbol in the caller's program */
} dwk_address;

typedef uint32_t dwk_fixup_kind;
enum {
    DWK_FIXUP_ABSOLUTE = 1,   /* symbol + addend */
    DWK_FIXUP_PC_RELATIVE,    /* symbol + addend - the field's address */
    DWK_FIXUP_SECTION_OFFSET, /* where this object's part of `section` starts, + addend */
    DWK_FIXUP_TLS_OFFSET,     /* the symbol's offset in thread-local storage + addend */
};

/* A field that needs a relocation. The field itself holds the addend, as REL formats need. */
typedef struct dwk_fixup {
    uint64_t offset; /* from the start of the writer's bytes */
    uint32_t size;
    dwk_fixup_kind kind;
    const void *symbol;  /* the caller's; NULL for a section offset */
    const char *section; /* for a section offset, as ELF spells it: static text */
    int64_t addend;
    uint64_t reserved_[2];
} dwk_fixup;

/* Offset 0 is the start of a section. Set `address`, `relocate` and `user` before writing. */
typedef struct dwk_writer {
    uint8_t *data;
    size_t capacity;
    size_t size; /* written so far, or needed so far once that is more than `capacity` */
    dwk_encoding encoding;
    uint64_t address; /* where offset 0 will be loaded, for pc-relative pointers with no symbol */
    /* Gets each field that holds a symbol or a section offset, unless it is past the buffer's end.
     * A JIT needs none. Without one, a symbol is a misuse. */
    void (*relocate)(void *user, const dwk_fixup *fixup);
    void *user;
    dwk_status status_;
    const char *what_;
    uint64_t failed_offset_;
    uint64_t failed_value_;
    uint64_t reserved_[4];
} dwk_writer;

/* A writer at the start of `data`, which may be NULL if `capacity` is 0. `encoding` must have an
 * address size. Its version is 5 and its offset size 4 by default. */
DWK_API dwk_writer dwk_writer_begin(uint8_t *data, size_t capacity, dwk_encoding encoding);

/* DWK_OK; or the first misuse, with its offset and the offending value; or DWK_E_LIMIT if the
 * buffer is too small. After a failure the bytes and relocations are of no use. */
DWK_API dwk_status dwk_writer_status(const dwk_writer *writer, dwk_error *error);

/* Each of these returns false if it, or an earlier call, was a misuse. */

DWK_API bool dwk_write_bytes(dwk_writer *writer, dwk_bytes bytes);

/* A number of 1 to 8 bytes. One that does not fit is DWK_E_OVERFLOW. */
DWK_API bool dwk_write_unsigned(dwk_writer *writer, uint64_t value, unsigned size);

DWK_API bool dwk_write_uleb128(dwk_writer *writer, uint64_t value);
DWK_API bool dwk_write_sleb128(dwk_writer *writer, int64_t value);

/* An address, or an offset in the section that ELF calls `section`, with its relocation. */
DWK_API bool dwk_write_address(dwk_writer *writer, dwk_address address);
DWK_API bool dwk_write_offset(dwk_writer *writer, const char *section, uint64_t offset);

DWK_END_DECLS

#endif
