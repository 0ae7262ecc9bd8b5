/* A target's modules and memory. */
#include "query/unwind/unwinder.h"

#include <string.h>

enum {
    DEFAULT_CACHED_ROWS = 256,
    DEFAULT_MAX_DEPTH = 1 << 20,
};

static int compare_modules(const void *left, const void *right)
{
    return dwki_compare_u64(((const dwk_module *)left)->range.begin,
                            ((const dwk_module *)right)->range.begin);
}

static bool read_code(void *user, uint64_t address, void *buffer, size_t size)
{
    const dwk_unwinder *unwinder = user;
    if (unwinder->memory.read(unwinder->memory.user, address, buffer, size))
        return true;
    const dwk_module *module = dwk_unwinder_module_at(unwinder, address);
    dwk_bytes bytes;
    if (!module || !module->context ||
        dwki_context_bytes_at(module->context, dwki_address_in_file(unwinder, module, address),
                              &bytes, NULL) != DWK_OK ||
        bytes.size < size)
        return false;
    memcpy(buffer, bytes.data, size);
    return true;
}

static dwk_status fill_unwinder(dwk_unwinder *unwinder, const dwk_module *modules, size_t count,
                                dwk_error *error)
{
    dwki_memory *heap = &unwinder->heap;
    unwinder->cache =
        dwki_allocate(heap, unwinder->options.cached_rows, sizeof(dwki_cached_row), error);
    unwinder->modules = dwki_allocate_raw(heap, count, sizeof *modules, error);
    if (!unwinder->cache || !unwinder->modules)
        return DWK_E_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        unwinder->modules[i] = modules[i];
        unwinder->modules[i].entry &= ~(uint64_t)unwinder->machine.abi->mode_bits;
    }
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
        return dwki_fail(error, DWK_E_UNSUPPORTED, "stacks of this architecture cannot be unwound");

    dwk_unwinder *opened = dwki_allocate_owner(known.allocator, 0, sizeof *opened, error);
    if (!opened)
        return DWK_E_NO_MEMORY;
    opened->machine = machine;
    opened->memory = memory;
    opened->code = (dwk_memory){read_code, opened};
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
    dwki_release(&unwinder->heap, unwinder->sample_rules);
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

bool dwki_unwinder_symbol_start(const dwk_unwinder *unwinder, uint64_t address, uint64_t *start)
{
    const dwk_module *module = dwk_unwinder_module_at(unwinder, address);
    dwk_symbol_match symbol;
    if (!module || !module->context ||
        dwk_context_symbol_at(module->context, dwki_address_in_file(unwinder, module, address),
                              &symbol, NULL) != DWK_OK)
        return false;
    *start = symbol.address + module->bias;
    return true;
}

bool dwki_unwinder_is_trampoline(const dwk_unwinder *unwinder, uint64_t pc)
{
    return dwki_trampoline_at(&unwinder->machine, unwinder->code, pc, false) != NULL;
}
