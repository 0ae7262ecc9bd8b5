/* Writing the encoded pointers of frame records and exception tables. */
#ifndef DWKI_WRITE_POINTERS_H
#define DWKI_WRITE_POINTERS_H

#include <dwarf/lowlevel/pointer.h>
#include <dwki/write.h>

static inline bool dwki_address_is_null(dwk_address address)
{
    return address.value == 0 && !address.symbol;
}

/* The size of a pointer that is absolute or pc-relative, and of a fixed size. Any other encoding
 * fails the writer, and gives 0. */
unsigned dwki_written_pointer_size(dwk_writer *writer, uint8_t encoding);

bool dwki_write_pointer(dwk_writer *writer, uint8_t encoding, dwk_address address);

/* The same, but a null address is stored as zero whatever the encoding's base. */
bool dwki_write_optional_pointer(dwk_writer *writer, uint8_t encoding, dwk_address address);

#endif
