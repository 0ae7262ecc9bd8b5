/* What a callee is seen to destroy. A compiler that sees that a function spares a register may keep
 * a variable there across calls to it, so only writes that are found count. */
#include "verify_code/debug_info/audit.h"

#include <string.h>

enum {
    MAX_CALLEES = 16 /* functions that are read for one call */
};

bool dwki_audit_is_stub(const dwki_audit *a, uint64_t address)
{
    const dwk_object_section *section = dwk_object_section_at(a->program->object, address);
    return section && (strncmp(section->name, ".plt", 4) == 0 ||
                       strcmp(section->name, ".iplt") == 0 || strstr(section->name, "__stubs"));
}

/* The registers that a function stores before it writes them or branches, and so may restore. */
static uint64_t saved_on_entry(const dwki_code_function *f)
{
    uint64_t saved = 0, written = 0;
    for (const dwki_step *step = f->steps.items;
         step < f->steps.items + f->steps.count && step->insn.flow <= DWKI_PADDING; step++) {
        const dwki_instruction *insn = &step->insn;
        for (const dwki_effect *e = insn->effects; e < insn->effects + insn->effect_count; e++) {
            if (e->kind == DWKI_STORE_LIST)
                saved |= insn->list & ~written;
            else if (e->kind == DWKI_STORE && e->sum.base == f->program->machine->stack_pointer)
                saved |= dwki_register_bit(e->stored) & ~written;
        }
        written |= dwki_written_registers(insn);
    }
    return saved;
}

typedef struct callee_queue {
    uint64_t addresses[MAX_CALLEES];
    uint64_t saved[MAX_CALLEES]; /* by the functions on the way to it */
    size_t count;
} callee_queue;

static void enqueue(callee_queue *queue, uint64_t address, uint64_t saved)
{
    for (size_t i = 0; i < queue->count; i++)
        if (queue->addresses[i] == address)
            return;
    if (queue->count < MAX_CALLEES) {
        queue->addresses[queue->count] = address;
        queue->saved[queue->count++] = saved;
    }
}

dwki_callee_effects dwki_audit_callee(dwki_audit *a, uint64_t address)
{
    const dwki_code_function *f = a->decoded;
    dwki_callee_effects effects = {0, false};
    callee_queue queue = {{address}, {0}, 1};
    for (size_t i = 0; i < queue.count; i++) {
        const dwki_code_extent *extent = dwki_program_extent_at(a->program, queue.addresses[i]);
        if (dwki_audit_is_stub(a, queue.addresses[i])) {
            effects.destroyed |= ~queue.saved[i];
            continue;
        }
        if (!extent || extent->range.begin != queue.addresses[i] || !dwki_audit_decode(a, extent) ||
            f->may_have_data)
            continue;
        uint64_t saved = queue.saved[i] | saved_on_entry(f);
        for (const dwki_step *step = f->steps.items; step < f->steps.items + f->steps.count;
             step++) {
            const dwki_instruction *insn = &step->insn;
            effects.destroyed |= dwki_written_registers(insn) & ~saved;
            effects.returns |=
                i == 0 && (insn->flow == DWKI_RETURN || insn->flow == DWKI_RETURN_OR_NEXT);
            if ((insn->flow == DWKI_CALL && insn->has_target) || dwki_jumps_out(f, insn))
                enqueue(&queue, insn->target, saved);
        }
    }
    return effects;
}
