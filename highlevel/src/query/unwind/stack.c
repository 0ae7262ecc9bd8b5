#include "query/address/address_index.h"
#include "query/unwind/call_sites.h"
#include "query/unwind/unwinder.h"

#include "sections/context/services.h"

/* Watches the memory of the module at `address`, if it has a context. */
static dwki_memory_watch watch_module(const dwk_stack_frame *frame, uint64_t address)
{
    const dwk_module *module = dwk_unwinder_module_at(frame->unwinder_, address);
    return module && module->context ? dwki_context_watch(module->context) : (dwki_memory_watch){0};
}

/* A frame that was worked out while memory was refused may lack a part, and says so. */
static void note_shortage(dwk_stack_frame *frame, dwki_memory_watch watch)
{
    if (watch.outermost)
        (void)dwki_watch_end(watch, DWK_OK, &frame->damage);
}

/* Finds the module and function of the machine frame. */
static void locate(dwk_stack_frame *frame)
{
    uint64_t address = dwki_frame_address(frame);
    dwki_memory_watch watch = watch_module(frame, address);
    dwki_routine routine = dwki_routine_at(frame->unwinder_, address);
    note_shortage(frame, watch);
    frame->module = routine.module;
    frame->address = address - routine.bias;
    frame->function_ = routine.die;
    frame->entry_ = routine.entry;
}

/* Only a step from a frame tells its CFA, and whether it is a signal's. */
static void enter_machine_frame(dwk_stack_frame *frame)
{
    dwk_unwind_frame caller;
    frame->flags = 0;
    dwki_memory_watch watch = watch_module(frame, dwki_frame_address(frame));
    (void)dwk_unwind_step(frame->unwinder_, &frame->machine, &caller, NULL);
    note_shortage(frame, watch);
    locate(frame);
}

static void read_source(dwk_stack_frame *frame)
{
    dwk_error *error = frame->damage.status == DWK_E_NO_MEMORY ? NULL : &frame->damage;
    dwk_status status;
    while ((status = dwk_source_frame_next(&frame->inlined_, &frame->source, error)) < 0)
        error = NULL;
    if (status != DWK_OK)
        frame->source = (dwk_source_frame){0};
}

static void read_innermost_source(dwk_stack_frame *frame)
{
    frame->source = (dwk_source_frame){0};
    if (!frame->module || !frame->module->context)
        return;
    const dwk_context *context = frame->module->context;
    uint64_t address = dwki_frame_address(frame) - frame->module->bias;
    bool is_in_call =
        (frame->machine.flags & DWK_UNWIND_AFTER_CALL) || (frame->flags & DWK_STACK_TAIL_CALL);
    frame->inlined_ = is_in_call ? dwk_source_frame_begin(context, address)
                                 : dwki_source_frame_begin_stopped(context, address);
    read_source(frame);
}

void dwk_stack_begin(dwk_unwinder *unwinder, const dwk_unwind_frame *innermost,
                     const dwk_stack_options *options, dwk_stack_frame *frame)
{
    dwk_stack_options known;
    dwki_options_copy(&known, sizeof known, options);
    *frame = (dwk_stack_frame){.machine = *innermost,
                               .damage = {.what = ""},
                               .unwinder_ = unwinder,
                               .thread_local_address_ = known.thread_local_address,
                               .user_ = known.user};
    if (unwinder->machine.arch->join_registers)
        unwinder->machine.arch->join_registers(&frame->machine.registers, NULL);
    enter_machine_frame(frame);
    read_innermost_source(frame);
}

/* `machine` holds the registers of the caller that the chain started from. Each function of a
 * chain had the CFA of the last. */
static void enter_next_of_chain(dwk_stack_frame *frame)
{
    dwki_call_site site;
    dwk_unwind_frame *machine = &frame->machine;
    dwki_memory_watch caller = watch_module(frame, frame->chain_return_ - 1);
    dwki_memory_watch callee = watch_module(frame, frame->chain_callee_);
    bool has_site = dwki_tail_call_between(frame->unwinder_, frame->chain_return_,
                                           frame->chain_callee_, frame->chain_index_++, &site);
    note_shortage(frame, caller);
    note_shortage(frame, callee);
    if (has_site) {
        machine->pc = site.pc;
        machine->flags &= ~(uint32_t)DWK_UNWIND_AFTER_CALL;
        machine->flags |= site.pc_is_after_call ? DWK_UNWIND_AFTER_CALL : 0;
        frame->flags = DWK_STACK_TAIL_CALL;
        locate(frame);
        return;
    }
    machine->pc = frame->chain_return_;
    machine->flags = (machine->flags & ~(uint32_t)DWK_UNWIND_HAS_CFA) | DWK_UNWIND_AFTER_CALL;
    enter_machine_frame(frame);
}

/* No rule recovers a register that calls may change. But a callee may have left it alone, as GCC's
 * -fipa-ra arranges, so the last value seen is worth keeping. */
static void inherit_registers(dwk_stack_frame *frame, const dwk_unwind_frame *callee)
{
    if (callee->flags & DWK_UNWIND_SIGNAL_FRAME)
        frame->inherited_ = (dwk_registers){0};
    else if (!(callee->flags & DWK_UNWIND_AFTER_CALL))
        frame->inherited_ = callee->registers;
}

dwk_status dwki_stack_step_out(dwk_stack_frame *frame, dwk_error *error)
{
    dwk_unwind_frame *machine = &frame->machine;
    if (!(frame->flags & DWK_STACK_TAIL_CALL)) {
        uint64_t cfa = machine->cfa;
        uint32_t has_cfa = machine->flags & DWK_UNWIND_HAS_CFA;
        inherit_registers(frame, machine);
        DWKI_TRY(dwk_unwind_step(frame->unwinder_, machine, machine, error));
        if (!(machine->flags & DWK_UNWIND_AFTER_CALL)) {
            enter_machine_frame(frame);
            return DWK_OK;
        }
        machine->cfa = cfa;
        machine->flags |= has_cfa;
        frame->chain_callee_ = frame->entry_;
        frame->chain_return_ = machine->pc;
        frame->chain_index_ = 0;
    }
    enter_next_of_chain(frame);
    return DWK_OK;
}

dwk_status dwk_stack_step(dwk_stack_frame *frame, dwk_error *error)
{
    if (frame->source.flags & DWK_SOURCE_INLINED) {
        read_source(frame);
        return DWK_OK;
    }
    dwk_error damage = frame->damage;
    frame->damage = (dwk_error){.what = ""};
    dwk_status status = dwki_stack_step_out(frame, error);
    if (status != DWK_OK) {
        frame->damage = damage;
        return status;
    }
    read_innermost_source(frame);
    return DWK_OK;
}
