/* Values in the forms of attributes (DWARF 5, 7.5.5), as DIEs, line tables, macros and name indexes
 * store them.
 *
 * A value is a number and bytes. The bytes are those of a block, an expression, a DW_FORM_data16 or
 * an inline string without its terminator, and the number is then their size. Otherwise the number
 * is as stored, sign-extended for DW_FORM_sdata. DW_FORM_LLVM_addrx_offset has its index in the
 * upper half. DW_FORM_flag_present reads as 1. DW_FORM_implicit_const takes no bytes and reads as
 * 0, since its value is in the abbreviation. DW_FORM_indirect is the caller's to follow. */
#ifndef DWK_LOWLEVEL_FORM_H
#define DWK_LOWLEVEL_FORM_H

#include <dwarf/lowlevel/constants.h>
#include <dwarf/lowlevel/reader.h>
#include <dwarf/lowlevel/writer.h>

DWK_BEGIN_DECLS

/* Reads a value. An unknown form fails the reader with DWK_E_UNSUPPORTED. */
DWK_API uint64_t dwk_read_form(dwk_reader *reader, uint32_t form, dwk_encoding encoding,
                               dwk_bytes *bytes);

/* Writes `number` or `bytes`, whichever the form holds, with no relocation. False if the writer
 * has failed: with DWK_E_OVERFLOW if the value does not fit, DWK_E_UNSUPPORTED for an unknown form,
 * or DWK_E_ARGUMENT for a string with a zero byte. */
DWK_API bool dwk_write_form(dwk_writer *writer, uint32_t form, uint64_t number, dwk_bytes bytes);

DWK_END_DECLS

#endif
