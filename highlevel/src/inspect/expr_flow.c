/* The checks that follow an expression's paths: branch targets, loops and the stack's depth.
 *
 * The expression is cut into blocks at its branches and their targets. Each block keeps the least
 * depth that any path brings to it, and is walked again whenever that falls. */
#include "expr_check.h"

#include <dwki/fail.h>
#include <dwki/mem.h>

#define ERROR DWK_SEVERITY_ERROR

/* A branch adds two blocks. One more starts the expression, and an empty one ends it. */
enum {
    MAX_BLOCKS = 2 * DWKI_EXPR_VERIFY_MAX_BRANCHES + 2,
    NO_BLOCK = UINT16_MAX
};

/* How many times over the expression may be walked. Only a loop that drains a deep stack
 * needs more than a few. */
enum {
    MAX_PASSES = 64
};

/* After a call or a reported underflow. Being the largest, it loses to any known depth. */
#define UNKNOWN_DEPTH UINT32_MAX

typedef struct block {
    uint32_t offset;
    uint32_t depth;
    uint16_t successors[2];
    bool starts_an_op;
    bool reached;
    bool pending;
    bool can_end;
} block;

typedef struct flow {
    dwki_expr_check *check;
    block *blocks; /* by offset */
    size_t count;
    uint64_t steps_left;
    bool counts_stack;
} flow;

static bool is_branch(const dwk_expr_op *op)
{
    return op->opcode == DWK_OP_bra || op->opcode == DWK_OP_skip;
}

/* Past the end if it is before the start. */
static uint64_t target_of(const dwk_expr_op *branch)
{
    return branch->end + branch->operands[0];
}

/* The index of the first block that starts at or after `offset`. */
static size_t find_block(const flow *f, uint64_t offset)
{
    size_t low = 0;
    size_t high = f->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (f->blocks[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_block(flow *f, uint64_t offset)
{
    size_t index = find_block(f, offset);
    if (index < f->count && f->blocks[index].offset == offset)
        return;
    memmove(&f->blocks[index + 1], &f->blocks[index], (f->count++ - index) * sizeof(block));
    f->blocks[index] = (block){.offset = (uint32_t)offset, .successors = {NO_BLOCK, NO_BLOCK}};
}

static dwk_expr_iter begin_at(const flow *f, uint64_t offset)
{
    dwk_expr_iter iter = dwk_expr_begin(f->check->bytes, f->check->encoding);
    (void)dwk_expr_seek(&iter, offset);
    return iter;
}

static bool give_up(const flow *f, const char *format, uint64_t limit)
{
    dwki_expr_report(f->check, "expr-too-complex", DWK_SEVERITY_NOTE, &(dwk_expr_op){0}, format,
                     limit, 0);
    return false;
}

static bool check_targets(flow *f)
{
    size_t size = f->check->bytes.size;
    dwk_expr_op op;
    size_t index = 0;
    for (dwk_expr_iter iter = begin_at(f, 0); dwk_expr_next(&iter, &op, NULL) == DWK_OK;) {
        while (f->blocks[index].offset < op.end)
            index++;
        f->blocks[index].starts_an_op = f->blocks[index].offset == op.end;
    }
    f->blocks[0].starts_an_op = true;

    size_t errors = f->check->errors;
    for (dwk_expr_iter iter = begin_at(f, 0); dwk_expr_next(&iter, &op, NULL) == DWK_OK;) {
        if (!is_branch(&op))
            continue;
        uint64_t target = target_of(&op);
        if (target > size)
            dwki_expr_report(f->check, "expr-branch-target", ERROR, &op,
                             "%o goes to byte %d of an expression of %u bytes", target, size);
        else if (!f->blocks[find_block(f, target)].starts_an_op)
            dwki_expr_report(f->check, "expr-branch-target", ERROR, &op,
                             "%o goes to byte %u of the expression, which is inside an operand",
                             target, 0);
    }
    return f->check->errors == errors;
}

/* Returns false if the paths cannot be followed. */
static bool find_blocks(flow *f)
{
    size_t size = f->check->bytes.size;
    if (size >= UINT32_MAX)
        return give_up(f, "the expression has %u bytes or more: its paths are not checked",
                       UINT32_MAX);
    add_block(f, 0);
    add_block(f, size);
    size_t branches = 0;
    dwk_expr_op op;
    for (dwk_expr_iter iter = begin_at(f, 0); dwk_expr_next(&iter, &op, NULL) == DWK_OK;) {
        if (!is_branch(&op))
            continue;
        if (++branches > DWKI_EXPR_VERIFY_MAX_BRANCHES)
            return give_up(f, "the expression has over %u branches: its paths are not checked",
                           DWKI_EXPR_VERIFY_MAX_BRANCHES);
        add_block(f, op.end);
        if (target_of(&op) <= size)
            add_block(f, target_of(&op));
    }
    return branches == 0 || check_targets(f);
}

static uint32_t depth_after(flow *f, const dwk_expr_op *op, uint32_t previous, uint32_t depth)
{
    if (!f->counts_stack || depth == UNKNOWN_DEPTH || op->opcode == DWK_OP_call2 ||
        op->opcode == DWK_OP_call4 || op->opcode == DWK_OP_call_ref)
        return UNKNOWN_DEPTH;
    if (depth < op->needs) {
        dwki_expr_report(f->check, "expr-stack-underflow", ERROR, op,
                         op->needs == 1 ? "%o needs an entry on the stack, which can be empty here"
                                        : "%o needs %u stack entries, but there can be only %u",
                         op->needs, depth);
        f->counts_stack = false;
        return UNKNOWN_DEPTH;
    }
    if (dwki_op_is_register(op->opcode) && dwki_expr_in_cfi(f->check))
        return depth + 1;
    if (dwki_op_is_piece(op->opcode) && depth > 0 && !dwki_op_is_piece(previous) &&
        !dwki_op_ends_location(previous))
        return depth - 1;
    return depth - op->needs + op->leaves;
}

static void reach(flow *f, size_t index, uint32_t depth)
{
    block *b = &f->blocks[index];
    if (b->reached && b->depth <= depth)
        return;
    b->reached = b->pending = true;
    b->depth = depth;
}

/* Whether the operation pushes a number that is known here, and whether that is zero. */
static bool is_constant(const dwk_expr_op *op, bool *is_zero)
{
    *is_zero = op->opcode == DWK_OP_lit0 || (op->kinds[0] && op->operands[0] == 0);
    return (op->opcode >= DWK_OP_lit0 && op->opcode <= DWK_OP_lit31) ||
           (op->opcode >= DWK_OP_const1u && op->opcode <= DWK_OP_consts);
}

static void walk_block(flow *f, size_t index)
{
    block *b = &f->blocks[index];
    uint32_t depth = b->depth;
    dwk_expr_iter iter = begin_at(f, b->offset);
    dwk_expr_op op = {0};
    dwk_expr_op previous = {0};
    while (op.end < f->blocks[index + 1].offset) {
        previous = op;
        (void)dwk_expr_next(&iter, &op, NULL);
        depth = depth_after(f, &op, previous.opcode, depth);
        f->steps_left -= f->steps_left > 0;
    }
    bool is_zero = false;
    bool is_decided = op.opcode == DWK_OP_bra && is_constant(&previous, &is_zero);
    bool may_jump = is_branch(&op) && !(is_decided && is_zero);
    bool must_jump = op.opcode == DWK_OP_skip || (is_decided && !is_zero);
    b->successors[0] = must_jump ? NO_BLOCK : (uint16_t)(index + 1);
    b->successors[1] = may_jump ? (uint16_t)find_block(f, target_of(&op)) : NO_BLOCK;
    for (size_t i = 0; i < 2; i++) {
        if (b->successors[i] != NO_BLOCK)
            reach(f, b->successors[i], depth);
    }
}

static bool walk_paths(flow *f)
{
    const dwk_expr_verify_options *options = &f->check->options;
    reach(f, 0, options->initial_depth + (options->purpose == DWK_EXPR_REGISTER_RULE));
    for (size_t index = 0; index + 1 < f->count;) {
        block *b = &f->blocks[index];
        if (!b->pending) {
            index++;
            continue;
        }
        if (f->steps_left == 0)
            return give_up(f, "the stack's depth does not settle in %u passes", MAX_PASSES);
        b->pending = false;
        walk_block(f, index);
        if (b->successors[1] < index && f->blocks[b->successors[1]].pending)
            index = b->successors[1];
    }
    return true;
}

static bool leads_to_end(const flow *f, const block *b)
{
    return (b->successors[0] != NO_BLOCK && f->blocks[b->successors[0]].can_end) ||
           (b->successors[1] != NO_BLOCK && f->blocks[b->successors[1]].can_end);
}

static void check_loops(flow *f)
{
    f->blocks[f->count - 1].can_end = true;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = f->count; i-- > 0;) {
            if (!f->blocks[i].can_end && leads_to_end(f, &f->blocks[i]))
                changed = f->blocks[i].can_end = true;
        }
    }
    /* The last block that is trapped ends in the branch that goes back. */
    enum {
        BRANCH_SIZE = 3
    };
    for (size_t i = f->count; i-- > 0;) {
        if (f->blocks[i].reached && !f->blocks[i].can_end) {
            dwk_expr_iter iter = begin_at(f, f->blocks[i + 1].offset - BRANCH_SIZE);
            dwk_expr_op op = {0};
            (void)dwk_expr_next(&iter, &op, NULL);
            dwki_expr_report(f->check, "expr-endless-loop", ERROR, &op,
                             "%o closes a loop that has no way out", 0, 0);
            return;
        }
    }
}

static dwk_expr_op last_op(const flow *f)
{
    dwk_expr_op op = {0};
    dwk_expr_iter iter = begin_at(f, 0);
    while (dwk_expr_next(&iter, &op, NULL) == DWK_OK)
        continue;
    return op;
}

void dwki_expr_check_flow(dwki_expr_check *check, bool counts_stack, bool needs_result)
{
    block blocks[MAX_BLOCKS];
    flow f = {check, blocks, 0, (uint64_t)MAX_PASSES * check->bytes.size, counts_stack};
    if (!find_blocks(&f) || !walk_paths(&f))
        return;
    check_loops(&f);
    const block *end = &blocks[f.count - 1];
    if (needs_result && f.counts_stack && end->reached && end->depth == 0) {
        dwk_expr_op op = last_op(&f);
        dwki_expr_report(check, "expr-no-result", ERROR, &op,
                         "the expression can end with nothing on the stack", 0, 0);
    }
}
