/* One function's instructions and rows, and what following its control flow finds. */
#ifndef DWKI_CODE_FUNCTION_H
#define DWKI_CODE_FUNCTION_H

#include "code/program.h"
#include "code/rules.h"

enum {
    DWKI_CODE_RULE_LIMIT = 1024,
    DWKI_FUNCTION_INSTRUCTION_LIMIT = 1 << 18,
};

#define DWKI_NO_INDEX UINT32_MAX

typedef struct dwki_step {
    dwki_instruction insn;
    uint32_t rules;  /* an index of the function's */
    uint32_t target; /* the step that it jumps or branches to, or DWKI_NO_INDEX */
    uint32_t block;  /* the block that it starts, or DWKI_NO_INDEX */
    bool continues;  /* control goes on to the next step */
} dwki_step;

typedef struct dwki_block {
    dwki_state state; /* on entry */
    uint32_t first;
    bool reached;
    bool pending;
} dwki_block;

/* Its arrays are reused from one function to the next. */
typedef struct dwki_code_function {
    const dwki_code_program *program;
    dwki_memory *memory;
    dwk_cfi_rule *storage;
    uint64_t lookup_budget; /* bytes of other FDEs that may still be run, to check jumps to them */

    const dwki_code_extent *extent;
    dwki_convention convention;
    dwk_range range;
    DWKI_ARRAY(dwki_step) steps;
    DWKI_ARRAY(dwki_code_rules) rules;
    DWKI_ARRAY(dwki_block) blocks;
    DWKI_ARRAY(uint32_t) pending; /* a heap of blocks to run again */
    uint64_t instruction_count;   /* padding aside; counted past the limit too */
    bool has_data;                /* some of its bytes are not instructions */
    bool has_hidden_entries;      /* it may be entered where no direct branch leads */
    bool unconventional;          /* it calls into itself, as retpolines do, or is too long */
    bool settled;                 /* the blocks have their states */
} dwki_code_function;

/* Release it after a failure too. */
dwk_status dwki_function_init(dwki_code_function *f, const dwki_code_program *program,
                              dwk_error *error);

/* Decodes a function from first byte to last. DWK_NOT_FOUND if the file does not hold its code. */
dwk_status dwki_function_decode(dwki_code_function *f, const dwki_code_extent *extent,
                                dwk_error *error);

/* Adds its FDE's rows to the decoded function, and divides it into blocks. DWK_NOT_FOUND if the
 * rows cannot be read. */
dwk_status dwki_function_prepare(dwki_code_function *f, dwk_error *error);

void dwki_function_release(dwki_code_function *f);

/* The CFA rule on entry to a function. */
static inline dwki_cfa dwki_entry_cfa(const dwki_machine *machine)
{
    return (dwki_cfa){machine->stack_pointer, dwk_arch_abi(machine->arch)->initial_cfa_offset};
}

#endif
