/* Walks a function's DIEs twice: for its calls and what it is given, then for its variables. */
#include "verify_code/debug_info/audit.h"
#include "verify_code/debug_info/conventions.h"

#include <dwarf/lowlevel/expr.h>

enum {
    MAX_BLOCK_DEPTH = 64
};

static bool is_variable(const dwk_die *die)
{
    return die->tag == DWK_TAG_variable || die->tag == DWK_TAG_formal_parameter;
}

/* The next DIE of the function. A nested function is audited by itself. */
static bool next_die(dwki_audit *a, dwk_die_iter *walk, dwk_die *die)
{
    while (dwki_audit_ok(a, dwk_die_next(walk, die, NULL))) {
        if (die->depth == 0 || die->tag != DWK_TAG_subprogram)
            return dwki_audit_spend(a, 1);
        if (!dwki_audit_ok(a, dwk_die_skip_children(walk, NULL)) ||
            !dwki_audit_spend(a, dwk_die_iter_offset(walk) - die->offset))
            break;
    }
    return false;
}

/* Only these languages' parameters are all listed, and passed as the ABI says. */
static bool is_like_c(const dwki_audit *a)
{
    return a->language == DWK_LNAME_C || a->language == DWK_LNAME_C_plus_plus;
}

/* Bounds on what the parameters take, and the address of a result that is no scalar. */
typedef struct parameter_room {
    uint64_t words;
    uint64_t bytes;
    bool is_known;
    bool are_all_small;
    bool has_result_address;
} parameter_room;

static void add_parameter(dwki_audit *a, parameter_room *room, const dwk_die *die)
{
    unsigned word = a->program->machine->word_size;
    uint64_t size = die->tag == DWK_TAG_formal_parameter ? dwki_audit_size(a, die) : 0;
    room->is_known &= size > 0 && size < INT32_MAX;
    room->are_all_small &= size <= word;
    room->words += size <= word ? 1 : 3; /* a pair of registers may have to start at an even one */
    room->bytes += room->is_known ? 2 * size + word : 0;
}

/* Functions that the compiler has rewritten or made up have parameters that are not listed. */
static bool has_listed_parameters(dwki_audit *a)
{
    const dwki_code_extent *extent = dwki_program_extent_at(a->program, a->body.entry);
    return is_like_c(a) && extent && extent->symbol && !strchr(extent->symbol->name, '.') &&
           !dwk_die_has_attr(&a->function, DWK_AT_calling_convention) &&
           !dwki_audit_flag(a, &a->function, DWK_AT_artificial);
}

static void bound_arguments(dwki_audit *a, const dwki_passing *passing, parameter_room room)
{
    dwki_body *body = &a->body;
    const dwki_machine *machine = a->program->machine;
    room.is_known &= has_listed_parameters(a);
    body->arguments = (room.is_known && !room.has_result_address ? 0 : passing->implicit) |
                      passing->unordered | passing->fixed |
                      dwki_register_bit(machine->stack_pointer) |
                      dwki_register_bit(machine->return_address);
    for (size_t i = 0; i < passing->argument_count && (!room.is_known || i < room.words); i++)
        body->arguments |= dwki_register_bit(passing->arguments[i]);
    if (room.is_known)
        body->argument_bytes =
            room.are_all_small && room.words <= passing->argument_count ? 0 : (int64_t)room.bytes;
}

/* Windows, Go, Swift and functions with an attribute such as `preserve_none` pass values otherwise.
 */
static const dwki_passing *passing_of_function(dwki_audit *a)
{
    uint64_t convention = DWK_CC_normal;
    dwki_audit_ok(a, dwk_die_unsigned(&a->function, DWK_AT_calling_convention, &convention, NULL));
    bool is_usual = convention <= DWK_CC_nocall && a->language != DWK_LNAME_Go &&
                    a->language != DWK_LNAME_Swift && a->language != DWK_LNAME_OCaml &&
                    a->language != DWK_LNAME_Haskell && a->language != 0 &&
                    dwk_object_get_info(a->program->object)->format != DWK_OBJECT_FORMAT_COFF;
    return is_usual ? dwki_passing_for(a->program->machine->arch) : NULL;
}

static bool has_location_list(dwki_audit *a, const dwk_die *variable)
{
    dwk_attr location;
    return dwki_audit_ok(a, dwk_die_attr(variable, DWK_AT_location, &location, NULL)) &&
           dwk_attr_kind_of(&location) == DWK_ATTR_LOCATION_LIST;
}

static void audit_calls_and_scopes(dwki_audit *a)
{
    dwki_body *body = &a->body;
    dwk_attr result;
    bool by_address =
        dwki_audit_ok(a, dwk_die_attr_inherited(&a->function, DWK_AT_type, &result, NULL)) &&
        (!dwki_audit_is_scalar(a, &a->function) ||
         dwki_audit_size(a, &a->function) > a->program->machine->word_size);
    /* A C++ constructor may be given a table of virtual bases that it does not list. */
    uint64_t extra = by_address || a->language != DWK_LNAME_C;
    parameter_room room = {extra, a->program->machine->word_size, true, true, extra != 0};
    bool is_optimised = !a->may_be_unoptimised;
    dwk_die_iter walk = dwk_die_begin_at(&a->function, 0);
    for (dwk_die die; next_die(a, &walk, &die);) {
        switch (die.tag) {
        case DWK_TAG_call_site:
        case DWK_TAG_GNU_call_site: dwki_audit_call_site(a, &die); break;
        case DWK_TAG_subprogram:
        case DWK_TAG_inlined_subroutine:
        case DWK_TAG_lexical_block:
        case DWK_TAG_label: dwki_audit_scope(a, &die); break;
        case DWK_TAG_formal_parameter:
        case DWK_TAG_unspecified_parameters:
        case DWK_TAG_GNU_formal_parameter_pack:
            if (die.depth == 1)
                add_parameter(a, &room, &die);
            break;
        default: break;
        }
        is_optimised = is_optimised || (is_variable(&die) && has_location_list(a, &die));
    }
    body->lists_calls = dwk_die_has_attr(&a->function, DWK_AT_call_all_calls) ||
                        dwk_die_has_attr(&a->function, DWK_AT_GNU_all_call_sites);
    /* Clang lists a function's calls just when it optimises. */
    body->is_unoptimised = !is_optimised && is_like_c(a) && body->is_whole &&
                           (a->by_gcc || !(body->lists_calls ||
                                           dwk_die_has_attr(&a->function, DWK_AT_APPLE_optimized)));
    body->argument_bytes = INT64_MAX;
    const dwki_passing *passing = passing_of_function(a);
    if (passing && body->is_whole) {
        bound_arguments(a, passing, room);
        dwki_body_follow_registers(a);
    }
}

static dwk_expr_iter begin_ops(const dwki_audit *a, dwk_bytes expression)
{
    return dwk_expr_begin(expression, dwk_unit_get_info(a->unit)->encoding);
}

/* The integer register that an operation reads, or DWKI_UNTRACKED. */
static unsigned register_of(const dwki_audit *a, const dwk_expr_op *op)
{
    uint64_t column;
    bool is_integer =
        dwk_expr_op_register(op, &column) && column < a->program->machine->first_float;
    return is_integer ? (unsigned)column : DWKI_UNTRACKED;
}

static bool is_based_register(const dwk_expr_op *op)
{
    return op->opcode >= DWK_OP_breg0 && op->opcode <= DWK_OP_breg31;
}

void dwki_audit_frame_base(dwki_audit *a)
{
    const dwki_machine *machine = a->program->machine;
    dwk_attr attr;
    dwk_bytes bytes;
    dwk_expr_op op;
    a->body.base = DWKI_UNTRACKED;
    a->body.frame_pointer = machine->frame_pointer;
    if (!dwki_audit_ok(a, dwk_die_attr(&a->function, DWK_AT_frame_base, &attr, NULL)) ||
        !dwki_audit_ok(a, dwk_attr_block(&attr, &bytes, NULL)))
        return;
    dwk_expr_iter ops = begin_ops(a, bytes);
    if (dwk_expr_next(&ops, &op, NULL) != DWK_OK || op.end != bytes.size)
        return;
    a->body.base = op.opcode == DWK_OP_call_frame_cfa ? DWKI_THE_CFA : register_of(a, &op);
    a->body.base_offset = is_based_register(&op) ? (int32_t)op.operands[0] : 0;
    if (a->body.base < machine->first_float && a->body.base != machine->stack_pointer)
        a->body.frame_pointer = a->body.base;
}

/* `scope` is 0 inside an inlined call. False if a finding was made. */
static bool audit_expression(dwki_audit *a, const dwk_die *variable, dwk_bytes expression,
                             const dwk_range *range, uint64_t scope)
{
    dwk_expr_iter ops = begin_ops(a, expression);
    dwk_expr_op op, next;
    bool starts_piece = true, has_op = dwk_expr_next(&ops, &op, NULL) == DWK_OK;
    for (bool has_next; has_op; op = next, has_op = has_next) {
        has_next = dwk_expr_next(&ops, &next, NULL) == DWK_OK;
        bool is_framed = op.opcode == DWK_OP_fbreg;
        unsigned reg = is_framed ? a->body.base : register_of(a, &op);
        if (reg < a->program->machine->first_float &&
            !(has_next && next.opcode == DWK_OP_GNU_uninit) &&
            !dwki_audit_register(a, variable, reg, range))
            return false;
        if (starts_piece && (is_framed || is_based_register(&op)) &&
            (!has_next || next.opcode == DWK_OP_piece)) {
            reg = is_framed ? DWKI_FRAME_BASE : reg;
            if (!dwki_audit_slot(a, variable, reg, (int64_t)op.operands[0], range))
                return false;
            if (a->body.is_unoptimised && scope != 0 && op.offset == 0 && !has_next)
                dwki_audit_keep_slot(a, variable, reg, (int64_t)op.operands[0], scope);
        }
        starts_piece = op.opcode == DWK_OP_piece;
    }
    return true;
}

/* A variable draws one warning at most. */
static void audit_variable(dwki_audit *a, const dwk_die *variable, uint64_t scope)
{
    dwk_attr attr;
    dwk_list_iter locations;
    dwk_location_entry entry;
    if (!dwki_audit_ok(a, dwk_die_attr(variable, DWK_AT_location, &attr, NULL)) ||
        !dwki_audit_ok(a, dwk_attr_locations(&attr, &locations, NULL)))
        return;
    while (dwki_audit_ok(a, dwk_location_next(&locations, &entry, NULL)) &&
           dwki_audit_spend(a, 1 + entry.expression.size / 8)) {
        const dwk_range *range = entry.is_default ? NULL : &entry.range;
        if ((range && !dwki_audit_location_bounds(a, variable, *range)) ||
            !audit_expression(a, variable, entry.expression, range, scope))
            return;
    }
}

static void audit_variables(dwki_audit *a)
{
    /* By depth: the offset of the block there, and its first slot. */
    uint64_t scopes[MAX_BLOCK_DEPTH] = {a->function.offset};
    size_t first_slots[MAX_BLOCK_DEPTH] = {0}, open = 1;
    uint64_t last_block = a->function.offset;
    a->slots.count = 0;
    dwk_die_iter walk = dwk_die_begin_at(&a->function, 0);
    dwk_die die;
    for (bool more = next_die(a, &walk, &die); more;) {
        more = next_die(a, &walk, &die);
        for (; open > (more ? die.depth : 0); open--)
            for (size_t i = first_slots[open - 1]; i < a->slots.count; i++)
                if (a->slots.items[i].scope == scopes[open - 1])
                    a->slots.items[i].scope_last = last_block;
        if (more && is_variable(&die)) {
            audit_variable(a, &die, open == die.depth ? scopes[open - 1] : 0);
        } else if (more && die.tag == DWK_TAG_lexical_block && open == die.depth &&
                   open < MAX_BLOCK_DEPTH) {
            first_slots[open] = a->slots.count;
            scopes[open++] = last_block = die.offset;
        }
    }
    dwki_audit_slots(a);
}

void dwki_audit_function(dwki_audit *a)
{
    audit_calls_and_scopes(a);
    audit_variables(a);
}
