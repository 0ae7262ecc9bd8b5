/* Encoded pointers, as `.eh_frame`, its index and exception tables hold them (LSB 5.0, 10.5).
 * An encoding is a DWK_EH_PE_* format, plus what it is relative to, plus the indirect bit. */
#ifndef DWK_LOWLEVEL_POINTER_H
#define DWK_LOWLEVEL_POINTER_H

#include <dwarf/lowlevel/constants.h>
#include <dwarf/lowlevel/reader.h>

DWK_BEGIN_DECLS

/* Which of the optional bases are known. */
enum {
    DWK_BASE_TEXT = 1,
    DWK_BASE_DATA = 2,
    DWK_BASE_FUNCTION = 4,
};

/* What pointers are relative to. */
typedef struct dwk_pointer_bases {
    uint64_t section; /* the address of the reader's offset 0, for `pcrel` and `aligned` */
    uint64_t text;
    uint64_t data;
    uint64_t function;
    uint32_t known; /* DWK_BASE_* */
    uint8_t address_size;
    uint8_t reserved_[11];
} dwk_pointer_bases;

typedef struct dwk_pointer {
    uint64_t value; /* with its base added, and cut to the address size */
    bool indirect;  /* `value` is where the pointer is stored: the caller loads it */
    bool null;      /* omitted or stored as zero, which runtimes read as no pointer at all */
    uint8_t reserved_[6];
} dwk_pointer;

/* Reads a pointer. DWK_EH_PE_omit reads nothing. The reader fails with DWK_E_UNSUPPORTED on an
 * unknown encoding, and with DWK_E_UNAVAILABLE if a pointer needs a base that is not known. */
DWK_API dwk_pointer dwk_read_pointer(dwk_reader *reader, uint8_t encoding,
                                     const dwk_pointer_bases *bases);

/* Whether `encoding` is a known one. DWK_EH_PE_omit is. */
DWK_API bool dwk_pointer_encoding_is_valid(uint8_t encoding);

/* How many bytes a pointer takes, or 0 if that varies or the encoding is unknown or omitted. */
DWK_API size_t dwk_pointer_size(uint8_t encoding, uint8_t address_size);

/* Encodes `value` for storing at `offset` from the section's base, and gives the size. Fails with
 * DWK_E_OVERFLOW if the format cannot hold it, and DWK_E_LIMIT if `capacity` is too small. */
DWK_API dwk_status dwk_pointer_encode(uint64_t value, uint8_t encoding,
                                      const dwk_pointer_bases *bases, uint64_t offset,
                                      bool big_endian, uint8_t *out, size_t capacity, size_t *size,
                                      dwk_error *error);

DWK_END_DECLS

#endif
