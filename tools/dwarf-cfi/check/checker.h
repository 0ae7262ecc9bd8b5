/* The state of `dwarf-cfi check` in one file.
 *
 * The checker is no assembler: it expands no macro, and follows both sides of a conditional that it
 * cannot decide. Where either may hide directives, it forgets what they could change, goes on with
 * the rest, and counts a gap for the summary. So what it still believes is true of every build. */
#ifndef CHECKER_H
#define CHECKER_H

#include <dwarf/highlevel/cfi_verify.h>

#include "dwarf-cfi/operand.h"
#include "dwarf-cfi/symbols.h"

enum {
    MAX_OPEN_PROCEDURES = 64,
    MAX_REMEMBERED_OFFSETS = 32,
};

/* What a macro or an included file may do out of sight. */
enum {
    HIDES_RULES = 1,
    HIDES_STACK = 2,     /* remember or restore a state, as any escape may */
    HIDES_PROCEDURE = 4, /* open or close one */
    HIDES_SECTION = 8,
    HIDES_ALL = 15,
    HIDES_UNREAD = 16, /* its definition was not seen, and its name tells nothing */
};

/* How far the count of remembered states can be trusted. */
typedef enum stack_knowledge {
    STACK_UNKNOWN,
    STACK_LIKELY, /* unless a macro that was not seen remembers a state */
    STACK_CERTAIN,
} stack_knowledge;

/* The assembler's offset of the CFA, which `.cfi_rel_offset` counts from. Escapes pass it by. */
typedef struct cfa_offset {
    bool is_known;
    int64_t value;
} cfa_offset;

typedef struct procedure {
    size_t serial;
    const symbol *section;
    place start;
    bool is_implied;    /* by a directive: its start was not seen */
    bool may_be_closed; /* by a macro */
    bool may_be_absent; /* by a conditional */
    bool is_partial;    /* some of its rules have been forgotten */
    bool has_error;
    size_t last_change; /* the checker's `changes` at its last directive */

    dwk_cfi_state state;
    uint32_t return_column;
    bool awaits_initial_row; /* `simple`, and no code has come yet */
    bool row_is_new;         /* no code has come since the last rule */
    bool has_faulty_row;
    place last_rule;

    cfa_offset offset;
    cfa_offset remembered_offsets[MAX_REMEMBERED_OFFSETS];
    size_t depth; /* of the remembered states that were seen */
    stack_knowledge stack;
    place first_remembered;

    size_t first_finding; /* in the checker's `reported` */
    dwk_cfi_rule storage[16 * DWK_CFI_RULES_ADVISED];
} procedure;

/* A finding that the assembled object may draw again. */
typedef struct reported_finding {
    const char *id;
    bool is_error;
    const char *file; /* these three give its procedure */
    size_t first_line;
    size_t last_line;
} reported_finding;

/* Why something was not checked. */
typedef enum gap_kind {
    GAP_SYMBOLIC,
    GAP_UNKNOWN_DIRECTIVE,
    GAP_IN_MACRO,
    GAP_MACRO_USE,
    GAP_PARTIAL,
    GAP_SKIPPED,
    GAP_INCLUDED,
    GAP_UNREAD_INCLUDE,
    GAP_KIND_COUNT
} gap_kind;

typedef struct gap {
    size_t count;
    place first;
} gap;

/* Each is a subsection: a symbol of the checker's `section_names`. */
typedef struct section_pair {
    const symbol *current;
    const symbol *previous;
} section_pair;

typedef struct checker {
    const command_line *command;
    dwk_cfi_params params; /* with a data alignment of 0 if the assembler is not known */
    bool is_for_apple;
    bool has_object; /* that the source was assembled into, which fills its gaps */
    source input;

    size_t errors;
    size_t procedures_seen;
    size_t directives_checked;
    size_t escapes_checked;
    gap gaps[GAP_KIND_COUNT];
    reported_finding *reported;
    size_t reported_count;

    procedure *open[MAX_OPEN_PROCEDURES]; /* one for each subsection, the latest last */
    size_t open_count;
    procedure *current; /* that of the last directive, while it is open */
    size_t serials;
    size_t changes;           /* counts all that may affect a procedure */
    bool may_be_open;         /* a procedure whose start was not seen */
    bool may_have_remembered; /* anywhere so far, in sight or in a macro that says so */

    symbol_table section_names;
    section_pair section;
    section_pair *pushed_sections;
    size_t pushed_count;
    bool section_is_unsure;

    /* The escapes whose last instruction is unfinished. */
    byte_list escape;
    size_t escape_finished; /* how many of the bytes are whole instructions */
    bool escape_is_symbolic;
    size_t splitting_depth; /* that of a conditional that split an instruction, or 0 */

    symbol_table symbols;
    symbol_table included_files;
    size_t macro_depth; /* of definitions */
    struct conditional *conditionals;
    size_t conditional_count;
    bool is_skipping;      /* a branch that is not assembled */
    bool target_is_unsure; /* the branch may be for another architecture or word size */
} checker;

/* report.c */

void checker_report(checker *c, place at, dwk_severity severity, const char *id,
                    const char *message);

/* The same for a finding in the object. `line` is 0 if it is not known; `function` may be NULL. */
void checker_report_line(checker *c, const char *file, size_t line, const char *function,
                         dwk_severity severity, const char *id, const char *message);

void checker_count_gap(checker *c, gap_kind kind, place at);

/* Counts a gap, and points at it with a note. */
void checker_note_gap(checker *c, gap_kind kind, place at, const char *message);

/* Starts a line of the summary on standard error. */
void checker_begin_line(const checker *c);

/* Says what was checked in the source and, unless the object fills the gaps, what was not. */
void checker_summarize(const checker *c);

/* procedure.c */

void start_procedure(checker *c, place at, bool is_simple);

/* Sets `current` for a directive, reporting it if it is outside any procedure. */
void enter_procedure(checker *c, place at);

void end_procedure(checker *c, place at);

/* At the end of the file. */
void end_all_procedures(checker *c);

/* Checks an instruction in the current procedure, and applies it. Findings point at
 * `places[offset]` or, for one that a directive made, at `*places`. */
void apply_instruction(checker *c, const dwk_cfi_insn *insn, const place *places);

/* The same for bytes that are no whole instructions. */
void report_undecodable(checker *c, dwk_bytes bytes, const place *places);

/* For a state that is restored where none was seen to be remembered. */
void report_likely_no_state(checker *c, place at);

/* Replaces the rules so far with ones that can draw no finding. */
void forget_rules(const checker *c, procedure *p);

/* Checks the row that code now comes under. */
void meet_code(checker *c);

/* Allows for what a macro may have done. */
void allow_for(checker *c, unsigned hides);

/* directive.c and escape.c */

/* Checks a `.cfi_` directive other than an escape or a procedure's start or end. In a macro's
 * definition, that is only for the alignment of a constant offset. Returns whether all of it
 * could be checked. */
bool check_directive(checker *c, const statement *in, const char *directive);

/* Takes the operands of a `.cfi_escape`. Returns whether they could be checked. */
bool check_escape(checker *c, const statement *in, const char *operands);

/* Says that whatever comes next is no part of the escapes so far. */
void end_escapes(checker *c);

/* Says that a macro or a conditional comes next, which may go on with them. */
void suspend_escapes(checker *c);

/* definitions.c */

/* Learns the constants and macros of -D, the source and the files that it includes. */
void survey_definitions(checker *c);

/* These return whether the statement is of their kind. The first keeps `*depth`. */
bool follow_macro_nesting(const char *text, size_t *depth);
bool follow_assignment(checker *c, const statement *in, const char *text);
bool is_include(const char *text);

/* macros.c */

/* What the macros in a statement may hide, as HIDES_* bits. */
unsigned hidden_by(checker *c, const statement *in, const char *text);

/* conditional.c and section.c: each returns whether the statement is of its kind. */

bool follow_conditional(checker *c, const statement *in, const char *text);
bool follow_section(checker *c, const statement *in, const char *text);

/* Starts in `.text`. */
void begin_sections(checker *c);

/* object.c */

/* Checks the frame records and the code of the object that `source_path` was assembled into. */
int check_object(checker *c, const char *path, const char *source_path);

/* Sets the target and the CIE's factors from an object. False, with a message, on failure. */
bool learn_target(command_line *command, const char *path);

#endif
