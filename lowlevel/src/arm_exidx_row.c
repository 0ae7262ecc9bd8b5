/* Runs a program of ARM's tables on symbols in place of values, to get a row. */
#include <dwarf/lowlevel/arm_exidx.h>

#include <dwarf/lowlevel/constants.h>
#include <dwarf/lowlevel/leb128.h>
#include <dwki/fail.h>

enum {
    EXIDX_SP = 13,
    EXIDX_LR = 14,
    EXIDX_PC = 15,
    EXIDX_MAX_POPPED = 16 + 4 + 16 + 1 + 32, /* every register that an instruction can name */
};

/* A register of the callee plus an offset. If it `is_loaded`, the word there plus `after`. */
typedef struct exidx_address {
    uint8_t base;
    bool is_loaded;
    int32_t offset;
    int32_t after;
} exidx_address;

typedef struct exidx_popped {
    uint32_t reg;
    exidx_address slot;
} exidx_popped;

typedef struct exidx_machine {
    exidx_address vsp;
    exidx_popped popped[EXIDX_MAX_POPPED]; /* in order of register */
    size_t count;
} exidx_machine;

/* Addresses wrap round at 32 bits. */
static void exidx_move(exidx_address *address, int64_t distance)
{
    int32_t *last = address->is_loaded ? &address->after : &address->offset;
    *last = (int32_t)(uint32_t)(*last + distance);
}

static exidx_popped *exidx_find(exidx_machine *machine, uint32_t reg)
{
    for (size_t i = 0; i < machine->count; i++)
        if (machine->popped[i].reg == reg)
            return &machine->popped[i];
    return NULL;
}

static void exidx_record(exidx_machine *machine, uint32_t reg, exidx_address slot)
{
    exidx_popped *place = exidx_find(machine, reg);
    if (!place) {
        place = &machine->popped[machine->count++];
        for (; place > machine->popped && place[-1].reg > reg; place--)
            place[0] = place[-1];
    }
    *place = (exidx_popped){reg, slot};
}

static bool exidx_load_vsp(exidx_machine *machine, exidx_address slot)
{
    machine->vsp = slot;
    machine->vsp.is_loaded = true;
    return !slot.is_loaded;
}

/* False if vsp would be loaded a second time. */
static bool exidx_apply(exidx_machine *machine, const dwk_exidx_insn *insn)
{
    if (insn->operation == DWK_EXIDX_OP_SET) {
        const exidx_popped *popped = exidx_find(machine, insn->first);
        machine->vsp = (exidx_address){.base = (uint8_t)insn->first};
        return !popped || exidx_load_vsp(machine, popped->slot);
    }
    exidx_address stack_slot = {0};
    bool pops_stack = false;
    for (uint32_t bit = 0; bit < 32; bit++) {
        if (!(insn->mask >> bit & 1))
            continue;
        if (insn->first + bit == EXIDX_SP) {
            pops_stack = true;
            stack_slot = machine->vsp;
        } else {
            exidx_record(machine, insn->first + bit, machine->vsp);
        }
        exidx_move(&machine->vsp, insn->register_size);
    }
    exidx_move(&machine->vsp, insn->addend);
    return !pops_stack || exidx_load_vsp(machine, stack_slot);
}

/* Writes at most 14 bytes over a rule that is not in use. */
static dwk_bytes exidx_expression(exidx_address address, dwk_cfi_rule *spare)
{
    uint8_t *start = (uint8_t *)spare, *end = start;
    *end++ = (uint8_t)(DWK_OP_breg0 + address.base);
    end += dwk_sleb128_encode(address.offset, end, DWK_LEB128_MAX_SIZE);
    if (address.is_loaded)
        *end++ = DWK_OP_deref;
    if (address.after != 0) {
        *end++ = DWK_OP_consts;
        end += dwk_sleb128_encode(address.after, end, DWK_LEB128_MAX_SIZE);
        *end++ = DWK_OP_plus;
    }
    return (dwk_bytes){start, (size_t)(end - start)};
}

/* Whether two addresses are a constant apart. */
static bool exidx_distance(exidx_address from, exidx_address to, int64_t *distance)
{
    *distance = from.is_loaded ? (int64_t)to.after - from.after : (int64_t)to.offset - from.offset;
    return from.base == to.base && from.is_loaded == to.is_loaded &&
           (!from.is_loaded || from.offset == to.offset);
}

static bool exidx_make_row(exidx_machine *machine, dwk_cfi_rule *storage, size_t capacity,
                           dwk_cfi_row *row)
{
    exidx_popped *pc = exidx_find(machine, EXIDX_PC);
    if (pc && !exidx_find(machine, EXIDX_LR))
        pc->reg = EXIDX_LR;
    exidx_address cfa = machine->vsp;
    size_t used = machine->count;
    if (used + cfa.is_loaded > capacity)
        return false;
    *row =
        (dwk_cfi_row){.cfa = {.kind = DWK_CFA_IS_REGISTER, .reg = cfa.base, .offset = cfa.offset},
                      .rules = storage,
                      .rule_count = machine->count};
    if (cfa.is_loaded)
        row->cfa = (dwk_cfa_rule){.kind = DWK_CFA_IS_EXPRESSION,
                                  .expression = exidx_expression(cfa, &storage[used++])};
    for (size_t i = 0; i < machine->count; i++) {
        const exidx_popped *popped = &machine->popped[i];
        storage[i] = (dwk_cfi_rule){.reg = popped->reg, .kind = DWK_RULE_OFFSET};
        if (exidx_distance(cfa, popped->slot, &storage[i].offset))
            continue;
        if (used == capacity)
            return false;
        storage[i] = (dwk_cfi_rule){.reg = popped->reg,
                                    .kind = DWK_RULE_EXPRESSION,
                                    .expression = exidx_expression(popped->slot, &storage[used++])};
    }
    return true;
}

dwk_status dwk_exidx_row(const dwk_exidx_program *program, dwk_cfi_rule *storage, size_t capacity,
                         dwk_cfi_row *row, dwk_error *error)
{
    exidx_machine machine = {.vsp.base = EXIDX_SP};
    dwk_exidx_program cursor = *program;
    dwk_exidx_insn insn;
    dwk_status status;
    while ((status = dwk_exidx_insn_next(&cursor, &insn, error)) == DWK_OK &&
           insn.operation != DWK_EXIDX_OP_FINISH) {
        if (insn.operation == DWK_EXIDX_OP_REFUSE)
            return DWK_NOT_FOUND;
        if (!exidx_apply(&machine, &insn))
            return dwki_fail_at(error, DWK_E_UNSUPPORTED,
                                "the program loads its stack pointer from the stack twice",
                                insn.offset);
    }
    if (status < 0)
        return status;
    if (!exidx_make_row(&machine, storage, capacity, row))
        return dwki_fail_at(error, DWK_E_LIMIT, "there is no room for the row's rules",
                            program->offset);
    return DWK_OK;
}
