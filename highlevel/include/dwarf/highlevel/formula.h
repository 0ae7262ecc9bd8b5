/* Unwind rules as formulas, both ways. Part of dwarfkit::inspect, which needs lowlevel alone.
 *
 *     cfa = sp + 32 + 16*vlenb        rbp saved at [cfa - 16]        x18 = x18 - 8
 *     cfa = [rsp + 8] + 8             rip undefined                  rbx unchanged
 *     cfa offset = 16                 cfa register = rbp             rbx restored
 *
 * Values are as wide as an address, and wrap. A register is its name, or `reg` and its number.
 * `[x]` reads an address-sized value from memory, and `u8[x]` to `u64[x]` a narrower one. The
 * operators and their precedence are C's: `* / % + - << >> < <= > >= == != & ^ | ~`. Division and
 * comparisons are signed; `%` and `>>` are unsigned. `sar(x, n)` is the signed shift, and `abs(x)`
 * the magnitude. Case and spacing do not matter. A formula has at most 128 terms. */
#ifndef DWK_HIGHLEVEL_FORMULA_H
#define DWK_HIGHLEVEL_FORMULA_H

#include <dwarf/lowlevel/cfi_row.h>

DWK_BEGIN_DECLS

/* Writes what an instruction means, with no newline. DWK_NOT_FOUND, with nothing written, if it
 * sets no rule or its expression has no formula: one that branches, is faulty or is too long. */
DWK_API dwk_status dwk_formula_print(const dwk_cfi_insn *insn, const dwk_cfi_params *params,
                                     dwk_sink sink, dwk_error *error);

/* Writes a row's rules with `; ` between them, and no newline. An expression that has no formula
 * is shown as its operations, in braces. */
DWK_API dwk_status dwk_formula_print_row(const dwk_cfi_row *row, const dwk_cfi_params *params,
                                         dwk_sink sink, dwk_error *error);

/* Encodes one formula as one short instruction, and gives its size. That is given with
 * DWK_E_LIMIT too, when `capacity` is too small. A fault in the text, which needs no terminator,
 * is DWK_E_MALFORMED with the offset of the character.
 *
 * Assemblers differ in the data alignment that they put in the CIE, except on x86. So elsewhere
 * the bytes depend on it only if `params` states it. */
DWK_API dwk_status dwk_formula_encode(const char *text, size_t text_size,
                                      const dwk_cfi_params *params, uint8_t *out, size_t capacity,
                                      size_t *size, dwk_error *error);

DWK_END_DECLS

#endif
