/* The state of `dwarf-cfi check` in one file. */
#ifndef CHECKER_H
#define CHECKER_H

#include <dwarf/highlevel/cfi_verify.h>

#include "operand.h"

typedef enum procedure_state {
    OUTSIDE_PROCEDURE,
    INSIDE_PROCEDURE,
    MAYBE_IN_PROCEDURE, /* a macro or a conditional may have opened or closed one */
} procedure_state;

typedef struct checker {
    source input;
    dwk_cfi_params params;
    size_t errors;

    procedure_state procedure;
    place procedure_start;
    place first_remembered;
    bool knows_state;
    dwk_cfi_state state;
    dwk_cfi_rule storage[16 * DWK_CFI_RULES_ADVISED];

    /* The escapes whose last instruction is unfinished. */
    byte_list escape;
    size_t escape_finished; /* how many of the bytes are whole instructions */
    bool escape_is_symbolic;

    void *macros;             /* their names, in a tsearch tree */
    size_t macro_depth;       /* of definitions */
    size_t conditional_depth; /* of `.if` and `.rept` and their like */
    size_t splitting_depth;   /* that of a conditional that split an instruction, or 0 */
    bool has_unseen_macros;   /* from an include or the C preprocessor */
} checker;

void checker_report(checker *c, place at, dwk_severity severity, const char *id,
                    const char *message);

/* Checks an instruction in the current state, and applies it. Findings point at `places[offset]`
 * or, for one that a directive made, at `*places`. */
void checker_apply(checker *c, const dwk_cfi_insn *insn, const place *places);

/* Takes the operands of a `.cfi_escape`. */
void check_escape(checker *c, const statement *in, const char *operands);

/* Says that whatever comes next is no part of the escapes so far. */
void end_escapes(checker *c);

/* Checks any other `.cfi_` directive inside a procedure. */
void check_directive(checker *c, const statement *in, const char *directive);

#endif
