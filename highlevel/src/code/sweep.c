/* Tells a function's instructions from its data, by decoding from first byte to last. Wherever it
 * meets data, or bytes that it does not know, it goes on at the next known start of code. */
#include "code/decoder.h"
#include "code/function.h"

/* Of `byte_marks`. */
enum {
    STARTS_CODE = 1,
    STARTS_DATA = 2,
};

enum {
    MAX_SWEEPS = 4,
    TABLE_TO_JUMP = 8, /* the most instructions from naming a jump table to jumping through it */
    BYTES_PER_UNKNOWN_INSTRUCTION = 4,
    LOOKUP_BYTES_PER_CODE_BYTE = 64,
    LEAST_FAR_JUMP = 512, /* in bytes. Compilers overestimate how far they have to jump */
    EPILOGUE_TO_EXIT = 8, /* the most instructions of an epilogue that runs on a condition */
};

typedef struct sweeper {
    dwki_code_function *f;
    dwk_bytes code;
    uint8_t *marks;
    size_t at;
    uint32_t mode;
    size_t next_mark;   /* of the program's */
    bool is_sure;       /* control is known to get here, if only by a return from a call */
    size_t doubt_begin; /* the first of the steps that control is not known to get to */
    bool after_call;    /* which may never return. Apart from `is_sure`, or one load takes both and
                           stalls */
    size_t table, steps_since_table;
    size_t entries_read; /* of tables. There cannot be more than the function has bytes */
    bool met_data;       /* or bytes that may be */
    bool learnt_later;   /* a mark was made behind the sweep */
} sweeper;

static void mark(sweeper *s, uint64_t address, uint8_t flag)
{
    uint64_t offset = address - s->f->range.begin;
    if (offset >= s->code.size || (s->marks[offset] & flag))
        return;
    s->marks[offset] |= flag;
    s->learnt_later |= offset < s->at;
    s->met_data |= flag == STARTS_DATA;
}

/* A table's entries are addresses, or 4-byte distances from its start. It ends where code starts,
 * or at an entry that leads nowhere. */
static void mark_cases(sweeper *s, unsigned entry_size, bool relative)
{
    const dwk_range range = s->f->range;
    dwk_reader reader =
        dwk_reader_begin(s->code, dwk_context_target(s->f->program->context)->big_endian);
    dwk_reader_seek(&reader, s->table);
    for (size_t at = s->table; s->code.size - at >= entry_size && !(s->marks[at] & STARTS_CODE) &&
                               (at == s->table || !s->marks[at]);
         at += entry_size) {
        uint64_t target = dwk_read_unsigned(&reader, entry_size);
        if (relative)
            target = range.begin + s->table + (uint64_t)dwki_sign_extend((uint32_t)target, 32);
        uint64_t offset = target - range.begin;
        if (offset >= s->code.size || (offset >= s->table && offset < at + entry_size) ||
            s->entries_read++ >= s->code.size)
            return;
        mark(s, target, STARTS_CODE);
    }
}

static void mark_references(sweeper *s, const dwki_instruction *insn)
{
    const dwki_code_program *program = s->f->program;
    if (insn->has_target)
        mark(s, insn->target, STARTS_CODE);
    if (program->machine->has_literal_pools && program->has_mapping_symbols)
        return;
    uint64_t offset = insn->target - s->f->range.begin;
    if (insn->names_data && offset < s->code.size && !s->marks[offset]) {
        mark(s, insn->target, STARTS_DATA);
        s->table = (size_t)offset;
        s->steps_since_table = 0;
    }
    if (insn->flow == DWKI_JUMP && insn->is_indirect && s->steps_since_table <= TABLE_TO_JUMP &&
        !program->machine->has_literal_pools) {
        mark_cases(s, s->f->convention.machine->word_size, false);
        mark_cases(s, 4, true);
        s->steps_since_table = TABLE_TO_JUMP;
    }
}

/* What was decoded since control was last sure to get here has turned out not to be code. */
static void drop_doubtful_steps(sweeper *s)
{
    dwki_code_function *f = s->f;
    for (; !s->is_sure && f->steps.count > s->doubt_begin; f->steps.count--)
        f->instruction_count -= f->steps.items[f->steps.count - 1].insn.flow != DWKI_PADDING;
}

/* Gives the number of bytes passed over. */
static size_t skip_to_code(sweeper *s)
{
    size_t from = s->at;
    do
        s->at++;
    while (s->at < s->code.size && !(s->marks[s->at] & STARTS_CODE));
    s->met_data = true;
    s->mode = dwki_program_mode_at(s->f->program, s->f->range.begin + s->at);
    return s->at - from;
}

static void skip_unknown(sweeper *s)
{
    dwki_code_function *f = s->f;
    if (!f->has_undecoded)
        f->first_undecoded = f->range.begin + s->at;
    f->has_undecoded = true;
    f->may_have_data |= !s->is_sure;
    f->instruction_count += (skip_to_code(s) - 1) / BYTES_PER_UNKNOWN_INSTRUCTION + 1;
}

/* The offset of the first mark inside an instruction, or 0. */
static size_t mark_inside(const sweeper *s, const dwki_instruction *insn)
{
    for (size_t i = 1; i < insn->size; i++)
        if (s->marks[s->at + i])
            return i;
    return 0;
}

static bool leads_inside(const dwki_code_function *f, const dwki_instruction *insn)
{
    return insn->has_target && insn->target > f->range.begin && insn->target < f->range.end;
}

static void find_far_jump(const dwki_code_function *f, dwki_instruction *insn)
{
    if (f->convention.machine->jumps_far_by_calls && !insn->condition && leads_inside(f, insn) &&
        insn->target - insn->address + LEAST_FAR_JUMP > (uint64_t)2 * LEAST_FAR_JUMP) {
        insn->flow = DWKI_JUMP;
        dwki_overwrite(insn, f->convention.machine->return_address);
    }
}

/* Code moves the stack pointer on a condition only to leave on the same one. */
static void find_epilogue(dwki_code_function *f, dwki_step *exit)
{
    const dwki_instruction *insn = &exit->insn;
    uint64_t stack_pointer = dwki_register_bit(f->convention.machine->stack_pointer);
    exit->is_on_way_out = insn->flow == DWKI_RETURN_OR_NEXT;
    if (!exit->is_on_way_out && (insn->flow != DWKI_BRANCH || leads_inside(f, insn)))
        return;
    for (size_t back = 1; back <= f->steps.count && back <= EPILOGUE_TO_EXIT; back++) {
        size_t i = f->steps.count - back;
        dwki_step *step = &f->steps.items[i];
        if (step->insn.flow > DWKI_PADDING)
            break;
        if (step->insn.condition == insn->condition &&
            (dwki_written_registers(&step->insn) & stack_pointer)) {
            step->is_on_way_out = exit->has_two_frames = true;
            for (size_t later = i + 1; later < f->steps.count; later++)
                f->steps.items[later].has_two_frames = true;
        }
    }
}

/* Keeps the step that has been put just past the function's others. */
static void take_step(sweeper *s, dwki_step *step)
{
    dwki_code_function *f = s->f;
    if (step->insn.flow == DWKI_CALL)
        find_far_jump(f, &step->insn);
    if (step->insn.condition)
        find_epilogue(f, step);
    dwki_flow flow = step->insn.flow;
    s->at += step->insn.size;
    s->steps_since_table++;
    if (step->insn.has_target || step->insn.names_data || step->insn.is_indirect)
        mark_references(s, &step->insn);
    f->instruction_count += flow != DWKI_PADDING;
    if (f->steps.count < DWKI_FUNCTION_INSTRUCTION_LIMIT)
        f->steps.count++;
    else
        f->obstacle = DWKI_TOO_LARGE;
    if (flow != DWKI_PADDING)
        s->after_call = flow == DWKI_CALL;
    if (flow > DWKI_BRANCH)
        s->is_sure = false;
    if (flow > DWKI_BRANCH || s->is_sure || s->after_call)
        s->doubt_begin = f->steps.count;
}

static void follow_modes(sweeper *s)
{
    const dwki_code_program *program = s->f->program;
    for (; s->next_mark < program->marks.count &&
           program->marks.items[s->next_mark].address <= s->f->range.begin + s->at;
         s->next_mark++)
        if (!program->marks.items[s->next_mark].is_data)
            s->mode = program->marks.items[s->next_mark].mode;
}

static dwk_status sweep(sweeper *s, dwk_error *error)
{
    dwki_code_function *f = s->f;
    f->steps.count = 0;
    f->instruction_count = 0;
    f->has_undecoded = f->may_have_data = false;
    while (s->at < s->code.size) {
        uint8_t here = s->marks[s->at];
        if (here & STARTS_CODE) {
            s->is_sure = true;
            s->after_call = false;
        }
        bool may_be_data = !s->is_sure || s->after_call;
        if (may_be_data && here) {
            drop_doubtful_steps(s);
            skip_to_code(s);
            continue;
        }
        follow_modes(s);
        dwki_step surplus, *step = &surplus;
        if (f->steps.count < DWKI_FUNCTION_INSTRUCTION_LIMIT) {
            DWKI_TRY(DWKI_RESERVE(f->memory, &f->steps, 1, error));
            step = &f->steps.items[f->steps.count];
        }
        memset(&step->callee, 0, sizeof *step - offsetof(dwki_step, callee));
        dwki_program_decode(f->program, f->memo,
                            (dwk_bytes){s->code.data + s->at, s->code.size - s->at},
                            f->range.begin + s->at, &s->mode, &step->insn);
        bool invalid = step->insn.flow == DWKI_INVALID || step->insn.size > s->code.size - s->at;
        size_t inside = may_be_data && !invalid ? mark_inside(s, &step->insn) : 0;
        if (invalid || inside)
            drop_doubtful_steps(s);
        if (invalid)
            skip_unknown(s);
        else if (inside)
            s->at += inside;
        else
            take_step(s, step);
    }
    return DWK_OK;
}

/* i386's code learns its address from a function that returns it in any register. */
static uint64_t result_of_pc_thunk(const dwki_code_function *f)
{
    const dwki_step *steps = f->steps.items;
    if (f->steps.count < 2 || steps[1].insn.flow != DWKI_RETURN || steps->insn.effect_count != 1 ||
        dwki_entry_cfa(f->convention.machine).offset == 0)
        return 0;
    const dwki_effect *load = &steps->insn.effects[0];
    bool is_thunk = load->kind == DWKI_LOAD && load->sum.scale == 0 && load->sum.number == 0 &&
                    load->sum.base == f->convention.machine->stack_pointer;
    return is_thunk ? dwki_register_bit(load->target) : 0;
}

dwk_status dwki_function_decode(dwki_code_function *f, const dwki_code_extent *extent,
                                dwk_error *error)
{
    const dwki_code_program *program = f->program;
    dwk_bytes code;
    DWKI_TRY(dwki_program_code(program, extent->range, &code, error));
    uint64_t begin = extent->range.begin;
    f->extent = extent;
    f->range = (dwk_range){begin, begin + code.size};
    f->convention = (dwki_convention){program->machine, dwki_program_preserved(program, extent),
                                      .takes_no_shortcuts = program->takes_no_shortcuts};
    f->lookup_budget += (uint64_t)LOOKUP_BYTES_PER_CODE_BYTE * code.size;
    f->rules.count = f->blocks.count = f->callee_code.count = 0;
    f->obstacle = DWKI_NO_OBSTACLE;
    DWKI_TRY(DWKI_RESERVE(f->memory, &f->byte_marks, code.size, error));
    memset(f->byte_marks.items, 0, code.size);

    sweeper start = {f,
                     code,
                     f->byte_marks.items,
                     .mode = dwki_program_mode_at(program, begin),
                     .next_mark = dwki_program_marks_up_to(program, begin),
                     .steps_since_table = TABLE_TO_JUMP};
    mark(&start, begin, STARTS_CODE);
    for (size_t i = start.next_mark;
         i < program->marks.count && program->marks.items[i].address < f->range.end; i++)
        mark(&start, program->marks.items[i].address,
             program->marks.items[i].is_data ? STARTS_DATA : STARTS_CODE);
    for (int sweeps = 1;; sweeps++) {
        sweeper s = start;
        DWKI_TRY(sweep(&s, error));
        if (!s.met_data || !s.learnt_later || sweeps == MAX_SWEEPS)
            break;
    }
    if (f->steps.count == 0 || f->steps.items[0].insn.address != begin)
        f->obstacle = start.mode == 0 && program->machine->modes_by_address[0]
                          ? DWKI_UNKNOWN_MODE
                          : DWKI_UNKNOWN_INSTRUCTION;
    f->may_have_data |= program->machine->has_literal_pools && !program->has_mapping_symbols;
    f->convention.preserved &= ~result_of_pc_thunk(f);
    return DWK_OK;
}
