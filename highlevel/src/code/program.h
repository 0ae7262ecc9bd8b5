/* A program's code, divided into functions by its FDEs and symbols. Once open it does not change,
 * so any number of threads may analyse its functions. */
#ifndef DWKI_CODE_PROGRAM_H
#define DWKI_CODE_PROGRAM_H

#include "code/machine.h"

#include <dwarf/highlevel/frames.h>
#include <dwarf/object/object.h>
#include <dwki/memory.h>

/* The code of one FDE, or of a function symbol that has none. */
typedef struct dwki_code_extent {
    dwk_range range;
    const dwk_frame_record *record; /* NULL if it has no FDE */
    const dwk_symbol *symbol;       /* NULL if it has one */
} dwki_code_extent;

typedef struct dwki_code_program {
    const dwk_context *context;
    const dwk_object *object;
    const dwki_machine *machine;
    dwki_memory *memory;
    uint64_t callee_saved;             /* by the ABI */
    DWKI_ARRAY(dwk_frame_record) fdes; /* each of these three is in order of address */
    DWKI_ARRAY(dwk_symbol) symbols;    /* the functions */
    DWKI_ARRAY(uint64_t) data_marks;
    DWKI_ARRAY(dwki_code_extent) extents; /* those with an FDE, then those with none */
    size_t described_count;
} dwki_code_program;

/* DWK_E_UNSUPPORTED if the target has no decoder. Close it after a failure too. */
dwk_status dwki_program_open(dwki_code_program *program, const dwk_context *context,
                             dwki_memory *memory, dwk_error *error);

void dwki_program_close(dwki_code_program *program);

/* As much of `range` as the file holds, or DWK_NOT_FOUND if that is nothing. */
dwk_status dwki_program_code(const dwki_code_program *program, dwk_range range, dwk_bytes *code,
                             dwk_error *error);

/* Whether a symbol says that some of `range` is data. */
bool dwki_program_has_data(const dwki_code_program *program, dwk_range range);

/* The registers that a function must keep for its caller, the return address among them. */
uint64_t dwki_program_preserved(const dwki_code_program *program, const dwki_code_extent *extent);

#endif
