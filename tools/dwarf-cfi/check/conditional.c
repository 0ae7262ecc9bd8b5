/* Conditionals and repetitions, of the assembler and of the preprocessor. */
#include <stdlib.h>
#include <string.h>

#include "checker.h"

typedef enum block_kind {
    ASSEMBLER_IF,
    PREPROCESSOR_IF,
    REPETITION,
} block_kind;

typedef enum verdict {
    FAILS,
    HOLDS,
    UNDECIDED,
} verdict;

/* What held where a branch started. */
typedef struct branch_start {
    size_t changes;
    size_t open_count;
    size_t serial; /* of the latest open procedure, whose depth follows */
    size_t depth;
    bool may_be_open;
    const symbol *section;
    size_t passing_count;
} branch_start;

typedef struct conditional {
    block_kind kind;
    bool was_skipping;
    bool target_was_unsure;
    bool is_settled;   /* a branch before is known to be taken */
    bool is_undecided; /* so its branches may or may not run */
    branch_start start;
} conditional;

static branch_start here(const checker *c)
{
    const procedure *p = c->open_count > 0 ? c->open[c->open_count - 1] : NULL;
    return (branch_start){
        c->changes,     c->open_count,      p ? p->serial : 0,       p ? p->depth : 0,
        c->may_be_open, c->section.current, c->symbols.passing_count};
}

/* Keeps only what is true whether or not the branch that ends here has run. */
static void merge(checker *c, const branch_start *start)
{
    branch_start now = here(c);
    symbols_forget_since(&c->symbols, start->passing_count);
    c->section_is_unsure |= now.section != start->section;
    bool same_procedures = now.open_count == start->open_count && now.serial == start->serial;
    c->may_be_open |= start->may_be_open || !same_procedures;
    for (size_t i = 0; i < c->open_count; i++) {
        procedure *p = c->open[i];
        if (p->last_change <= start->changes)
            continue;
        forget_rules(c, p);
        p->may_be_absent |= !same_procedures;
        if (p->serial != start->serial || p->depth != start->depth)
            p->stack = STACK_UNKNOWN;
    }
}

/* `text` is a whole statement that starts with `.if`. */
static verdict decide_assembler(const statement *in, const char *text)
{
    /* Whether each holds for a negative value, for zero and for a positive one. */
    static const struct {
        const char *name;
        bool holds[3];
    } tests[] = {{".if", {1, 0, 1}},   {".ifne", {1, 0, 1}}, {".elseif", {1, 0, 1}},
                 {".ifeq", {0, 1, 0}}, {".ifgt", {0, 0, 1}}, {".ifge", {0, 1, 1}},
                 {".iflt", {1, 0, 0}}, {".ifle", {1, 1, 0}}};
    int64_t value;
    for (size_t i = 0; i < sizeof tests / sizeof tests[0]; i++) {
        if (take_word(&text, tests[i].name) && read_constant(in, text, &value))
            return tests[i].holds[(value >= 0) + (value > 0)] ? HOLDS : FAILS;
    }
    return UNDECIDED;
}

static verdict decide(const statement *in, const char *condition)
{
    int64_t value;
    return !read_constant(in, condition, &value) ? UNDECIDED : value != 0 ? HOLDS : FAILS;
}

static void begin_branch(checker *c, conditional *block, verdict condition)
{
    c->is_skipping = block->was_skipping || block->is_settled || condition == FAILS;
    block->is_undecided |= !c->is_skipping && condition == UNDECIDED;
    block->is_settled |= condition == HOLDS;
    block->start = here(c);
    if (!block->is_undecided)
        return;
    suspend_escapes(c);
    if (c->escape.count > 0 && c->splitting_depth == 0)
        c->splitting_depth = c->conditional_count;
}

static void end_branch(checker *c, const conditional *block)
{
    if (!block->is_undecided)
        return;
    suspend_escapes(c);
    merge(c, &block->start);
}

static void open_block(checker *c, block_kind kind, verdict condition)
{
    size_t count = c->conditional_count++;
    if ((count & (count - 1)) == 0)
        c->conditionals =
            tool_must_have(reallocarray(c->conditionals, 2 * count + 1, sizeof(conditional)));
    c->conditionals[count] = (conditional){
        .kind = kind, .was_skipping = c->is_skipping, .target_was_unsure = c->target_is_unsure};
    /* Values that change may differ in each round. */
    if (kind == REPETITION && !c->is_skipping)
        symbols_forget_since(&c->symbols, 0);
    begin_branch(c, &c->conditionals[count], condition);
}

/* The innermost block, if it is of that kind. The kinds may interleave, as where `#if` chooses
 * between two `.if`: nothing is sure after that. */
static conditional *innermost(checker *c, block_kind kind)
{
    if (c->conditional_count == 0)
        return NULL;
    conditional *block = &c->conditionals[c->conditional_count - 1];
    if (block->kind != kind && !c->is_skipping)
        allow_for(c, HIDES_ALL);
    return block;
}

static void next_branch(checker *c, block_kind kind, verdict condition)
{
    conditional *block = innermost(c, kind);
    if (block) {
        end_branch(c, block);
        begin_branch(c, block, condition);
    }
}

static void close_block(checker *c, block_kind kind)
{
    const conditional *block = innermost(c, kind);
    if (!block)
        return;
    end_branch(c, block);
    c->is_skipping = block->was_skipping;
    c->target_is_unsure = block->target_was_unsure;
    if (c->splitting_depth == c->conditional_count--)
        c->splitting_depth = 0;
}

/* Whether a condition looks like `__x86_64__`, `__s390x__` or `__riscv_xlen == 32`. */
static bool names_target(const char *condition)
{
    static const char *const marks[] = {"64", "32", "86", "390", "arm"};
    for (size_t i = 0; i < sizeof marks / sizeof marks[0]; i++) {
        if (strstr(condition, marks[i]))
            return true;
    }
    return false;
}

static bool follow_preprocessor(checker *c, const statement *in, const char *text)
{
    if (take_directive(&text, "if"))
        open_block(c, PREPROCESSOR_IF, decide(in, text));
    else if (take_directive(&text, "ifdef") || take_directive(&text, "ifndef"))
        open_block(c, PREPROCESSOR_IF, UNDECIDED);
    else if (take_directive(&text, "elif"))
        next_branch(c, PREPROCESSOR_IF, decide(in, text));
    else if (take_directive(&text, "else"))
        next_branch(c, PREPROCESSOR_IF, HOLDS);
    else if (take_directive(&text, "endif"))
        close_block(c, PREPROCESSOR_IF);
    else
        return false;
    c->target_is_unsure |= c->conditional_count > 0 && names_target(text);
    return true;
}

bool follow_conditional(checker *c, const statement *in, const char *text)
{
    static const char *const repeat[] = {".rept", ".rep", ".irp", ".irpc", NULL};
    if (*text == '#')
        return follow_preprocessor(c, in, text);
    /* What the preprocessor drops need not be in balance for the assembler. */
    if (c->is_skipping && c->conditionals[c->conditional_count - 1].kind == PREPROCESSOR_IF)
        return false;
    if (strncmp(text, ".if", 3) == 0)
        open_block(c, ASSEMBLER_IF, decide_assembler(in, text));
    else if (strncmp(text, ".elseif", 7) == 0)
        next_branch(c, ASSEMBLER_IF, decide_assembler(in, text));
    else if (take_word(&text, ".else"))
        next_branch(c, ASSEMBLER_IF, HOLDS);
    else if (take_word(&text, ".endif"))
        close_block(c, ASSEMBLER_IF);
    else if (take_any(&text, repeat))
        open_block(c, REPETITION, decide(in, text) == FAILS ? FAILS : UNDECIDED);
    else if (take_word(&text, ".endr"))
        close_block(c, REPETITION);
    else
        return false;
    return true;
}
