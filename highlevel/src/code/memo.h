/* Remembers what instructions' bytes decode to, for a machine whose decoder is slow. Programs
 * repeat a few thousand instructions, but for their displacements. For one thread. */
#ifndef DWKI_CODE_MEMO_H
#define DWKI_CODE_MEMO_H

#include "code/machine.h"

#include <dwki/memory.h>

typedef struct dwki_decode_memo dwki_decode_memo;

/* One that suits a program of so many functions, to be freed by dwki_release. NULL if the machine
 * needs none, or there is no memory to spare. */
dwki_decode_memo *dwki_memo_create(dwki_memory *memory, const dwki_machine *machine,
                                   size_t function_count);

/* Gives what the machine's decoder would, or false. It sets all of `insn`. */
bool dwki_memo_recall(const dwki_decode_memo *memo, dwk_bytes code, uint64_t address,
                      dwki_instruction *insn);

/* Keeps what the decoder made of `code`, if it gave a layout. */
void dwki_memo_keep(dwki_decode_memo *memo, dwk_bytes code, const dwki_instruction *insn);

#endif
