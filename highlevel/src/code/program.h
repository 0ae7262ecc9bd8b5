/* A program's code, divided into functions by its FDEs and symbols. Once open it does not change,
 * so any number of threads may analyse its functions. */
#ifndef DWKI_CODE_PROGRAM_H
#define DWKI_CODE_PROGRAM_H

#include "code/memo.h"

#include <dwarf/highlevel/unwind_table.h>
#include <dwarf/object/object.h>
#include <dwki/memory.h>

/* The code of one FDE, or of a function that has none. */
typedef struct dwki_code_extent {
    dwk_range range;
    const dwk_unwind_entry *entry;      /* its FDE, or NULL */
    const dwk_unwind_entry *call_entry; /* one that holds only at calls, or NULL */
    const dwk_symbol *symbol;           /* a function that starts there, or NULL */
    bool has_landing_pads;
    bool is_global;          /* so it may have callers in other files */
    bool follows_empty_part; /* a cold part of size 0 has the same address */
} dwki_code_extent;

/* Where a symbol says that data starts, or code. */
typedef struct dwki_code_mark {
    uint64_t address;
    uint32_t mode; /* of the decoder, from here on */
    bool is_data;
} dwki_code_mark;

/* Code that is in no file, as a JIT has it. */
typedef struct dwki_loose_code {
    dwk_bytes bytes;
    uint64_t address; /* with any bit that tells its mode */
} dwki_loose_code;

typedef struct dwki_code_program {
    const dwk_context *context;
    const dwk_object *object; /* NULL if the code is `loose` */
    dwki_loose_code loose;
    const dwki_machine *machine;
    dwki_memory *memory;
    uint64_t callee_saved; /* by the ABI */
    uint32_t mode;         /* of the decoder, where no mark gives one */
    bool has_mapping_symbols;
    bool has_unlinked_addends; /* in its instructions */
    bool is_go;
    bool has_unseen_helpers; /* outlined code, which calls may reach through relocations */
    bool takes_no_shortcuts; /* for the test of them: see verify/shortcuts.h */
    /* Each is in order of address. */
    DWKI_ARRAY(dwk_unwind_entry) fdes;
    DWKI_ARRAY(dwk_unwind_entry) call_entries;
    DWKI_ARRAY(dwk_symbol) symbols; /* the functions */
    DWKI_ARRAY(dwki_code_mark) marks;
    DWKI_ARRAY(dwki_code_extent) extents;
} dwki_code_program;

/* `loose` is NULL if the context has a file. DWK_E_UNSUPPORTED if the target has no decoder. Close
 * it after a failure too. */
dwk_status dwki_program_open(dwki_code_program *program, const dwk_context *context,
                             const dwki_loose_code *loose, dwki_memory *memory, dwk_error *error);

void dwki_program_close(dwki_code_program *program);

/* As much of `range` as the program holds, or DWK_NOT_FOUND if that is nothing. */
dwk_status dwki_program_code(const dwki_code_program *program, dwk_range range, dwk_bytes *code,
                             dwk_error *error);

/* The function that holds `address`, or NULL. */
const dwki_code_extent *dwki_program_extent_at(const dwki_code_program *program, uint64_t address);

/* How many marks are at or before `address`. */
size_t dwki_program_marks_up_to(const dwki_code_program *program, uint64_t address);

uint32_t dwki_program_mode_at(const dwki_code_program *program, uint64_t address);

/* The last part of dwki_program_decode, for an instruction that has a target. */
void dwki_program_link_target(const dwki_code_program *program, dwk_bytes code,
                              dwki_instruction *insn);

/* Decodes the instruction at `address`, which `code` starts with, as it will run once linked.
 * `memo` may be NULL. */
static inline void dwki_program_decode(const dwki_code_program *program, dwki_decode_memo *memo,
                                       dwk_bytes code, uint64_t address, uint32_t *mode,
                                       dwki_instruction *insn)
{
    if (!memo || !dwki_memo_recall(memo, code, address, insn)) {
        *insn = (dwki_instruction){.address = address};
        program->machine->decode(code, mode, insn);
        if (memo)
            dwki_memo_keep(memo, code, insn);
    }
    if (insn->has_target || insn->names_data)
        dwki_program_link_target(program, code, insn);
}

/* The registers that a function must keep for its caller, the return address among them. */
uint64_t dwki_program_preserved(const dwki_code_program *program, const dwki_code_extent *extent);

/* What compilers call the part of a function that they move out of its way, and a run of
 * instructions that clang has made into a function. */
bool dwki_is_cold_part(const dwk_symbol *symbol);
bool dwki_is_outlined(const dwk_symbol *symbol);

#endif
