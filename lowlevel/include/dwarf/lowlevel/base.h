/* What every part of dwarfkit shares: statuses, errors, byte spans, sinks and allocators.
 *
 * Conventions of the whole API:
 * - A call that can fail returns a dwk_status and takes a `dwk_error *` last, which may be NULL.
 *   The error is written only when the status is negative. A call that takes none gives no
 *   negative status, unless a sink refuses.
 * - An `_open` call that fails sets its result to NULL, which `_close` accepts.
 * - Where a call fills an array and gives the full count, the array may be NULL if `capacity` is 0.
 * - `_at` looks up by an address or offset, `_by_index` by an index, and `_by_name` by a name.
 * - Fields that end in `_` are private. Zero a struct that you fill in yourself.
 * - Options start with `struct_size`: set it to the struct's sizeof. Any other zero means the
 *   default, and NULL means all defaults. A `struct_size` of 0 is DWK_E_ARGUMENT or, for
 *   dwk_stack_begin and dwk_expr_verify, which give no status, all defaults. Fields that are newer
 *   than the library are ignored.
 * - Options may grow at the end, and so may structs that only the library makes and that it gives
 *   one at a time by pointer. Any other struct keeps its size: it grows into its reserved space or,
 *   if it has none, is closed for good.
 * - Strings and bytes that the library returns are borrowed, and live as long as their owner. */
#ifndef DWK_LOWLEVEL_BASE_H
#define DWK_LOWLEVEL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define DWK_BEGIN_DECLS extern "C" {
#define DWK_END_DECLS }
#else
#define DWK_BEGIN_DECLS
#define DWK_END_DECLS
#endif

#ifdef __GNUC__
#define DWK_API __attribute__((visibility("default")))
#else
#define DWK_API
#endif

#define DWK_VERSION "1.1.0"
#define DWK_VERSION_NUMBER 10100 /* major * 10000 + minor * 100 + patch */

DWK_BEGIN_DECLS

/* Zero is success, positive values are ordinary outcomes, negative values are failures. */
typedef int32_t dwk_status;
enum {
    DWK_OK = 0,
    DWK_END = 1,        /* an iterator has no more items */
    DWK_NOT_FOUND = 2,  /* the input is sound, and does not hold what was asked for */
    DWK_NEED_INPUT = 3, /* the evaluator waits for an answer */

    DWK_E_TRUNCATED = -1,   /* an item runs past the end of what holds it */
    DWK_E_OVERFLOW = -2,    /* a number does not fit */
    DWK_E_MALFORMED = -3,   /* the bytes break a rule of their format */
    DWK_E_UNSUPPORTED = -4, /* an unknown version, opcode, form or relocation */
    DWK_E_LIMIT = -5,       /* past a stated limit, or the caller's storage is too small */
    DWK_E_NO_MEMORY = -6,
    DWK_E_IO = -7,           /* the system or a sink refused; see `system_error` */
    DWK_E_NOT_OBJECT = -8,   /* not a kind of file that dwarfkit reads */
    DWK_E_MISSING = -9,      /* a needed section or companion file is absent or stale */
    DWK_E_ARGUMENT = -10,    /* the caller broke the call's contract */
    DWK_E_UNAVAILABLE = -11, /* a register, memory or other input was not supplied */
};

/* Which numbers of a dwk_error mean something. */
enum {
    DWK_ERROR_HAS_OFFSET = 1,
    DWK_ERROR_HAS_VALUE = 2,
};

/* Why a call failed. A plain value that needs no clean-up. `file`, `section` and `detail` may be
 * NULL, may hold text from the input, and are borrowed from the owner that failed or, when an
 * open call fails, from its arguments. */
typedef struct dwk_error {
    dwk_status status;
    uint32_t flags;
    const char *what;    /* static text, never NULL */
    const char *file;    /* `lib.a(x.o)` for an archive's member */
    const char *section; /* the section's name */
    const char *detail;  /* a name that completes `what`, such as the file that was looked for */
    uint64_t offset;     /* of the bad item, in the section or else in the bytes given */
    uint64_t value;      /* the offending value */
    uint32_t section_instance; /* which of the file's sections of that name, from 0 */
    int32_t system_error;      /* an errno value, or 0 */
    uint64_t reserved_[4];
} dwk_error;

/* Borrowed bytes. */
typedef struct dwk_bytes {
    const uint8_t *data;
    size_t size;
} dwk_bytes;

/* The addresses from `begin` up to but not including `end`. */
typedef struct dwk_range {
    uint64_t begin;
    uint64_t end;
} dwk_range;

/* How a unit or table writes its numbers. */
typedef struct dwk_encoding {
    uint16_t version;     /* of DWARF */
    uint8_t address_size; /* 1 to 8 */
    uint8_t offset_size;  /* 4, or 8 in 64-bit DWARF */
    bool big_endian;
    uint8_t reserved_byte_; /* no array, which would keep the struct out of registers */
    uint16_t reserved_;
} dwk_encoding;

/* Where printers write. Text comes in pieces, with no terminator. If `write` returns false, the
 * printer stops with DWK_E_IO. */
typedef struct dwk_sink {
    bool (*write)(void *user, const char *text, size_t size);
    void *user;
} dwk_sink;

/* Memory for the layers above lowlevel. `allocate` returns memory aligned as malloc's is, or
 * NULL. Both are called from any thread that uses the owner. */
typedef struct dwk_allocator {
    void *(*allocate)(void *user, size_t size);
    void (*release)(void *user, void *memory, size_t size);
    void *user;
} dwk_allocator;

/* The version of the library that is linked. DWK_VERSION is that of the headers. */
DWK_API const char *dwk_version(void);

/* A status's name, such as "DWK_E_TRUNCATED". Never NULL. */
DWK_API const char *dwk_status_name(dwk_status status);

/* Writes `file: section+0xoffset: what: detail (0xvalue)` with no newline, leaving out the parts
 * that the error lacks. Text from the input is escaped as by dwk_text_print. */
DWK_API dwk_status dwk_error_print(const dwk_error *error, dwk_sink sink);

/* Writes untrusted text so that it is safe on a terminal: well-formed UTF-8 passes, while control
 * characters, direction overrides and stray bytes become `\xNN`. */
DWK_API dwk_status dwk_text_print(const char *text, dwk_sink sink);

DWK_END_DECLS

#endif
