/* One function's instructions and rows, and what following its control flow finds. */
#ifndef DWKI_CODE_FUNCTION_H
#define DWKI_CODE_FUNCTION_H

#include "code/execute.h"
#include "code/program.h"
#include "code/rules.h"

enum {
    DWKI_CODE_RULE_LIMIT = 1024,
    DWKI_FUNCTION_INSTRUCTION_LIMIT = 1 << 18,
    DWKI_FUNCTION_BLOCK_LIMIT = 1 << 16, /* and of rows */
};

#define DWKI_NO_INDEX UINT32_MAX

typedef enum dwki_callee_kind {
    DWKI_ORDINARY_CALLEE, /* keeps to the calling convention */
    DWKI_SHORT_CALLEE,    /* is just its instructions */
    DWKI_SHORT_PREFIX,    /* is its instructions, and then an ordinary callee */
    DWKI_UNSEEN_HELPER,   /* is ordinary, or else saves or restores its caller's registers */
} dwki_callee_kind;

/* What a call does. */
typedef struct dwki_callee {
    uint32_t first; /* of the function's `callee_code` */
    uint8_t count;
    uint8_t kind;
    bool may_pop_any;
    int32_t popped; /* bytes of arguments that it takes off the stack */
} dwki_callee;

/* Steps are in order of address. Between two there may be data, or bytes that are not decoded. */
typedef struct dwki_step {
    dwki_instruction insn;
    dwki_callee callee;
    uint32_t rules;  /* an index of the function's */
    uint32_t target; /* the step that it jumps or branches to, or DWKI_NO_INDEX */
    uint32_t block;  /* the block that it starts, or DWKI_NO_INDEX */
    bool continues;  /* control goes on to the next step */
    /* It is part of an epilogue that runs on a condition. Only the path on which that fails is
     * followed. Past the start of such an epilogue, no one row is right for both. */
    bool is_on_way_out;
    bool has_two_frames;
} dwki_step;

typedef struct dwki_block {
    uint32_t first;
    bool reached;
    bool pending;
    bool is_guessed;  /* to be a jump table's case, with no rules to go by */
    dwki_state state; /* on entry, if it is reached */
} dwki_block;

/* Why a function, or some of it, is not followed or not compared. */
typedef enum dwki_obstacle {
    DWKI_NO_OBSTACLE,
    DWKI_TOO_LARGE,
    DWKI_CALLS_ITS_BODY,
    DWKI_NO_ROWS,
    DWKI_ROWS_AT_CALLS_ONLY,
    DWKI_BAD_ROWS,
    DWKI_SIGNAL_FRAME,
    DWKI_OUTERMOST_FRAME,
    DWKI_SWITCHES_STACKS,
    DWKI_UNKNOWN_INSTRUCTION,
    DWKI_UNKNOWN_MODE,
    DWKI_UNKNOWN_RULE,
    DWKI_UNREACHED,
    DWKI_STACK_LOST,
    DWKI_RETURN_ADDRESS_LOST,
    DWKI_REGISTER_LOST,
    DWKI_UNBALANCED,
    DWKI_TWO_FRAMES,
    DWKI_UNKNOWN_CASES,
    DWKI_COLD_PART,
} dwki_obstacle;

/* A clause, such as "it switches stacks". */
const char *dwki_obstacle_text(dwki_obstacle obstacle);

/* Its arrays are reused from one function to the next. */
typedef struct dwki_code_function {
    const dwki_code_program *program;
    dwki_memory *memory;
    dwk_cfi_rule *storage;
    dwki_decode_memo *memo; /* or NULL */
    uint64_t lookup_budget; /* bytes of other FDEs that may still be run, to check jumps to them */

    const dwki_code_extent *extent;
    dwki_convention convention;
    dwk_range range;
    DWKI_ARRAY(uint8_t) byte_marks; /* for the decoding */
    DWKI_ARRAY(dwki_step) steps;
    DWKI_ARRAY(dwki_instruction) callee_code;
    DWKI_ARRAY(dwki_code_rules) rules;
    DWKI_ARRAY(dwki_block) blocks;
    DWKI_ARRAY(uint32_t) pending; /* a heap of blocks to run again */
    uint64_t flow_budget;         /* instructions that settling may still run */
    /* Padding and data aside. It goes past the limit, and has a guess for what is not decoded. */
    uint64_t instruction_count;
    bool has_undecoded; /* some bytes are neither known instructions nor known data */
    uint64_t first_undecoded;
    bool may_have_data;      /* so what no direct branch reaches may only look like code */
    bool has_hidden_entries; /* it may be entered where no direct branch leads */
    dwki_obstacle obstacle;  /* to following it at all. Once it is set, later stages do nothing */
} dwki_code_function;

/* Release it after a failure too. */
dwk_status dwki_function_init(dwki_code_function *f, const dwki_code_program *program,
                              dwk_error *error);

void dwki_function_release(dwki_code_function *f);

/* Finds a function's instructions. DWK_NOT_FOUND if the file does not hold its code. */
dwk_status dwki_function_decode(dwki_code_function *f, const dwki_code_extent *extent,
                                dwk_error *error);

/* Gives each step the rules of its row. Without this, there are none. */
dwk_status dwki_function_read_rules(dwki_code_function *f, dwk_error *error);

/* Links the steps, and divides them into blocks. */
dwk_status dwki_function_link(dwki_code_function *f, dwk_error *error);

/* Whether it never leaves, on a machine where it then need keep no register. Link it first. */
bool dwki_function_may_save_nothing(const dwki_code_function *f);

/* Looks into callees, which are otherwise taken to be ordinary. Sets `*found` if one is short
 * enough to follow, or may be a helper. Link the function again afterwards. */
dwk_status dwki_function_read_callees(dwki_code_function *f, bool *found, dwk_error *error);

/* For a function whose stack does not add up: takes each call after which it moves the stack
 * pointer down, with no new row, to have popped as much. False if there is none. */
bool dwki_function_assume_pops(dwki_code_function *f);

/* If it still does not: loses the stack pointer at each call where no row has to say what is
 * popped, as the CFA counts from a frame pointer. False if there is none. */
bool dwki_function_allow_any_pops(dwki_code_function *f);

/* The part of dwki_step_execute for calls and conditional steps. */
uint64_t dwki_step_execute_rest(const dwki_code_function *f, const dwki_step *step,
                                dwki_state *state);

/* Applies a step, and if it is a call, all that the callee does. Gives what dwki_state_execute
 * does. */
DWKI_ALWAYS_INLINE uint64_t dwki_step_execute(const dwki_code_function *f, const dwki_step *step,
                                              dwki_state *state)
{
    const dwki_instruction *insn = &step->insn;
    if (insn->condition || insn->flow == DWKI_CALL || insn->flow == DWKI_HELPER_CALL)
        return dwki_step_execute_rest(f, step, state);
    return dwki_state_execute(state, &f->convention, insn, insn->address);
}

/* Makes unknown the registers that a call to a short callee writes, but for the stack pointer. */
void dwki_function_forget_callees_writes(const dwki_code_function *f, const dwki_step *call,
                                         dwki_state *state);

/* The step that starts at `address`, or NULL. */
const dwki_step *dwki_function_step_at(const dwki_code_function *f, uint64_t address);

/* Whether the next step starts where this one ends. */
static inline bool dwki_step_has_neighbour(const dwki_code_function *f, const dwki_step *step)
{
    return step + 1 < f->steps.items + f->steps.count &&
           step[1].insn.address == step->insn.address + step->insn.size;
}

/* A tail call, or a jump between the hot and cold parts of a function. */
bool dwki_jumps_out(const dwki_code_function *f, const dwki_instruction *insn);

#endif
