/* Finds the rules of each frame among a target's modules. */
#include "query/unwind/function_roles.h"
#include "sections/context/services.h"

#include <dwarf/highlevel/frames.h>

#include <string.h>

enum {
    DEFAULT_CACHED_ROWS = 256,
    DEFAULT_MAX_DEPTH = 1 << 20,
    CACHED_RULES = 22, /* a row with more is looked up each time */
    RULE_STORAGE = 4 * DWK_CFI_RULES_ADVISED,
};

typedef struct found_rules {
    dwki_unwind_rules rules;
    dwki_function_role role;
} found_rules;

typedef struct cached_row {
    bool used;
    uint64_t address;
    found_rules found;
    dwk_cfi_rule storage[CACHED_RULES];
} cached_row;

struct dwk_unwinder {
    dwki_memory heap;
    dwki_unwind_machine machine;
    dwk_memory memory;
    dwk_unwinder_options options;
    dwk_module *modules;
    size_t module_count;
    cached_row *cache;
    dwk_cfi_rule storage[RULE_STORAGE];
};

static int compare_modules(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwk_module *)left)->range.begin,
                            ((const dwk_module *)right)->range.begin);
}

static dwk_status fill_unwinder(dwk_unwinder *unwinder, const dwk_module *modules, size_t count,
                                dwk_error *error)
{
    dwki_memory *heap = &unwinder->heap;
    unwinder->cache = dwki_allocate(heap, unwinder->options.cached_rows, sizeof(cached_row), error);
    unwinder->modules = dwki_allocate_raw(heap, count, sizeof *modules, error);
    if (!unwinder->cache || !unwinder->modules)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        unwinder->modules[i] = modules[i];
    unwinder->module_count = count;
    return dwki_sort(heap, unwinder->modules, count, sizeof *modules, compare_modules, error);
}

dwk_status dwk_unwinder_open(const dwk_target *target, const dwk_module *modules, size_t count,
                             dwk_memory memory, const dwk_unwinder_options *options,
                             dwk_unwinder **unwinder, dwk_error *error)
{
    *unwinder = NULL;
    DWKI_TRY(dwki_options_check(options, error));
    dwk_unwinder_options known;
    dwki_options_copy(&known, sizeof known, options);
    known.cached_rows = known.cached_rows ? known.cached_rows : DEFAULT_CACHED_ROWS;
    known.max_depth = known.max_depth ? known.max_depth : DEFAULT_MAX_DEPTH;
    if (!memory.read)
        return dwki_fail(error, DWK_E_ARGUMENT, "an unwinder needs a way to read memory");
    dwki_unwind_machine machine;
    if (!dwki_unwind_machine_init(&machine, target, known.signature_mask))
        return dwki_fail(error, DWK_E_UNSUPPORTED,
                         "only x86-64, x86, AArch64 and RISC-V stacks can be unwound");

    dwk_unwinder *opened = dwki_allocate_owner(known.allocator, 0, sizeof *opened, error);
    if (!opened)
        return DWK_E_NO_MEMORY;
    opened->machine = machine;
    opened->memory = memory;
    opened->options = known;
    dwk_status status = fill_unwinder(opened, modules, count, error);
    if (status == DWK_OK)
        *unwinder = opened;
    else
        dwk_unwinder_close(opened);
    return status;
}

void dwk_unwinder_close(dwk_unwinder *unwinder)
{
    if (!unwinder)
        return;
    dwki_release(&unwinder->heap, unwinder->cache);
    dwki_release(&unwinder->heap, unwinder->modules);
    dwki_release(&unwinder->heap, unwinder);
}

const dwk_target *dwk_unwinder_target(const dwk_unwinder *unwinder)
{
    return &unwinder->machine.target;
}

dwk_memory dwk_unwinder_memory(const dwk_unwinder *unwinder)
{
    return unwinder->memory;
}

const dwk_module *dwk_unwinder_modules(const dwk_unwinder *unwinder, size_t *count)
{
    *count = unwinder->module_count;
    return unwinder->modules;
}

const dwk_module *dwk_unwinder_module_at(const dwk_unwinder *unwinder, uint64_t address)
{
    size_t before = dwki_count_up_to(unwinder->modules, unwinder->module_count, sizeof(dwk_module),
                                     offsetof(dwk_module, range.begin), address);
    const dwk_module *module = before > 0 ? &unwinder->modules[before - 1] : NULL;
    return module && address < module->range.end ? module : NULL;
}

static uint64_t address_in_file(const dwk_unwinder *unwinder, const dwk_module *module,
                                uint64_t address)
{
    return (address - module->bias) & dwki_address_mask(unwinder->machine.target.address_size);
}

/* Reads from a module's file what the target's memory lacks, as a core file lacks most code. */
static bool read_code(void *user, uint64_t address, void *buffer, size_t size)
{
    const dwk_unwinder *unwinder = user;
    if (unwinder->memory.read(unwinder->memory.user, address, buffer, size))
        return true;
    const dwk_module *module = dwk_unwinder_module_at(unwinder, address);
    dwk_bytes bytes;
    if (!module || !module->context ||
        dwki_context_bytes_at(module->context, address_in_file(unwinder, module, address), &bytes,
                              NULL) != DWK_OK ||
        bytes.size < size)
        return false;
    memcpy(buffer, bytes.data, size);
    return true;
}

static dwk_status look_up_rules(dwk_unwinder *unwinder, uint64_t address, found_rules *found,
                                dwk_error *error)
{
    const dwk_module *module = dwk_unwinder_module_at(unwinder, address);
    if (!module || !module->context)
        return DWK_NOT_FOUND;
    *found = (found_rules){.rules.bias = module->bias};
    address = address_in_file(unwinder, module, address);
    dwk_frame_record record;
    DWKI_TRY(dwk_frames_row_at(module->context, address, unwinder->storage, RULE_STORAGE,
                               &found->rules.row, &record, error));
    dwki_unwind_rules_use_cie(&found->rules, record.cie);
    /* Go writes `.debug_frame` alone, so other programs need not have their symbols read. */
    if (record.section->id == DWK_SECTION_FRAME)
        found->role = dwki_function_role_at(module->context, address);
    uint64_t entry = address_in_file(unwinder, module, module->entry);
    if (module->entry != 0 && entry >= record.fde.range.begin && entry < record.fde.range.end)
        found->role = DWKI_ROLE_ENTRY;
    return DWK_OK;
}

/* A signal trampoline is told by its code first, where the kernel's rules for it are incomplete. */
static dwk_status find_rules(dwk_unwinder *unwinder, const dwk_unwind_frame *frame,
                             found_rules *found, dwk_error *error)
{
    uint64_t address = dwk_unwind_frame_address(frame);
    cached_row *cached = &unwinder->cache[(address ^ address >> 8) % unwinder->options.cached_rows];
    if (cached->used && cached->address == address) {
        *found = cached->found;
        return DWK_OK;
    }
    dwk_memory code = {read_code, unwinder};
    dwki_unwind_rules *rules = &found->rules;
    found->role = DWKI_ROLE_NONE;
    bool rules_first = unwinder->machine.arch->trusts_trampoline_rules;
    if (!rules_first &&
        dwki_trampoline_rules(&unwinder->machine, code, frame, unwinder->storage, rules))
        return DWK_OK;
    dwk_status status = look_up_rules(unwinder, address, found, error);
    if (status != DWK_OK)
        return rules_first && dwki_trampoline_rules(&unwinder->machine, code, frame,
                                                    unwinder->storage, rules)
                   ? DWK_OK
                   : status;

    if (rules->row.rule_count <= CACHED_RULES) {
        *cached = (cached_row){.used = true, .address = address, .found = *found};
        for (size_t i = 0; i < rules->row.rule_count; i++)
            cached->storage[i] = rules->row.rules[i];
        cached->found.rules.row.rules = cached->storage;
    }
    return DWK_OK;
}

static bool has_fde(const dwk_unwinder *unwinder, uint64_t address)
{
    const dwk_module *module = dwk_unwinder_module_at(unwinder, address);
    dwk_frame_record record;
    return module && module->context &&
           dwk_frames_find(module->context, address_in_file(unwinder, module, address), &record,
                           NULL) == DWK_OK;
}

/* A stub, or a call through a bad pointer, has made no frame. A link register that is stale points
 * into the function itself, which has no FDE. */
static bool guess_entry(dwk_unwinder *unwinder, const dwk_unwind_frame *frame,
                        dwki_unwind_rules *rules)
{
    *rules = dwki_entry_rules(&unwinder->machine, unwinder->storage);
    uint64_t pc;
    return !(frame->flags & DWK_UNWIND_AFTER_CALL) &&
           dwki_unwind_peek(&unwinder->machine, unwinder->memory, rules, frame, &pc) &&
           has_fde(unwinder, pc - 1);
}

/* A return address outside every module may be generated code's, so it is not judged. */
static bool guess_frame_pointer(dwk_unwinder *unwinder, const dwk_unwind_frame *frame,
                                dwki_unwind_rules *rules)
{
    const dwk_abi *abi = unwinder->machine.abi;
    uint64_t frame_pointer;
    uint64_t stack_pointer = 0;
    uint64_t pc;
    dwk_registers_get(&frame->registers, abi->stack_pointer, &stack_pointer);
    *rules = dwki_frame_pointer_rules(&unwinder->machine, unwinder->storage);
    return dwk_registers_get(&frame->registers, abi->frame_pointer, &frame_pointer) &&
           frame_pointer >= stack_pointer && frame_pointer % abi->address_size == 0 &&
           dwki_unwind_peek(&unwinder->machine, unwinder->memory, rules, frame, &pc);
}

static dwk_status fail_without_rules(const dwk_unwinder *unwinder, const dwk_unwind_frame *frame,
                                     dwk_error *error)
{
    const dwk_module *module = dwk_unwinder_module_at(unwinder, dwk_unwind_frame_address(frame));
    if (error)
        *error = (dwk_error){
            .status = DWK_E_MISSING,
            .flags = DWK_ERROR_HAS_VALUE,
            .what = !module           ? "the frame's address is in no module"
                    : module->context ? "no call frame information covers the frame's address"
                                      : "the file that holds the frame's address is missing",
            .file = module && module->context ? dwk_context_name(module->context) : NULL,
            .value = frame->pc};
    return DWK_E_MISSING;
}

/* The frame is completed even where its role says that it has no caller. */
static dwk_status step_by_role(const dwk_unwinder *unwinder, const found_rules *found,
                               dwk_unwind_frame *frame, dwk_unwind_frame *caller, dwk_error *error)
{
    const dwki_unwind_machine *machine = &unwinder->machine;
    dwk_unwind_frame next = {0};
    dwk_status status =
        dwki_unwind_apply(machine, unwinder->memory, &found->rules, frame, &next, error);
    bool has_called = frame->flags & DWK_UNWIND_AFTER_CALL;
    if (found->role == DWKI_ROLE_ENTRY &&
        (status != DWK_OK || !dwk_unwinder_module_at(unwinder, next.pc)))
        return DWK_END;
    if (found->role == DWKI_ROLE_STARTS_STACK && has_called)
        return DWK_END;
    if (found->role == DWKI_ROLE_SWITCHES_STACK && has_called)
        return dwki_fail(error, DWK_E_UNSUPPORTED,
                         "Go's runtime came here from a goroutine's stack, which is not followed");
    DWKI_TRY(status);
    if (found->role == DWKI_ROLE_FAKED_CALL)
        dwki_undo_faked_call(machine, unwinder->memory, &next);
    *caller = next;
    return DWK_OK;
}

/* Whether a frame that has no rules is known to have no caller. */
static bool is_outermost(const dwk_unwinder *unwinder, const dwk_unwind_frame *frame)
{
    uint64_t address = dwk_unwind_frame_address(frame);
    const dwk_module *module = dwk_unwinder_module_at(unwinder, address);
    if (module && dwki_frame_is_at_entry(module, frame))
        return true;
    return module && module->context && (frame->flags & DWK_UNWIND_AFTER_CALL) &&
           dwki_function_role_at(module->context, address_in_file(unwinder, module, address)) ==
               DWKI_ROLE_STARTS_STACK;
}

dwk_status dwk_unwind_step(dwk_unwinder *unwinder, dwk_unwind_frame *frame,
                           dwk_unwind_frame *caller, dwk_error *error)
{
    if (frame->depth >= unwinder->options.max_depth)
        return dwki_fail(error, DWK_E_LIMIT, "the stack is deeper than the unwinder's max_depth");
    found_rules found;
    dwk_error problem;
    dwk_status status = find_rules(unwinder, frame, &found, &problem);
    if (status == DWK_OK && found.role != DWKI_ROLE_NONE)
        return step_by_role(unwinder, &found, frame, caller, error);
    if (status != DWK_OK && is_outermost(unwinder, frame))
        return DWK_END;
    bool may_guess = !(unwinder->options.flags & DWK_UNWINDER_NO_GUESSES);
    if (status == DWK_OK || (may_guess && (guess_entry(unwinder, frame, &found.rules) ||
                                           guess_frame_pointer(unwinder, frame, &found.rules))))
        return dwki_unwind_apply(&unwinder->machine, unwinder->memory, &found.rules, frame, caller,
                                 error);
    return status < 0 ? dwki_fail_again(error, &problem)
                      : fail_without_rules(unwinder, frame, error);
}
