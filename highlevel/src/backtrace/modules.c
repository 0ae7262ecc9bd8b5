/* Keeps the list of modules: the permanent files, and the code that a JIT registers. */
#include "backtrace/internal.h"
#include "backtrace/loader/permanent.h"
#include "backtrace/loader/plugin.h"
#include "backtrace/probe.h"
#include <dwki/paths.h>

static dwki_loaded_module *new_module(dwk_backtrace *backtrace, dwk_range code,
                                      const dwki_mapped_file *file, dwk_error *error)
{
    dwki_arena arena = {.memory = &backtrace->memory};
    dwki_loaded_module *module = dwki_arena_allocate(&arena, 1, sizeof *module, error);
    const char *name = dwki_arena_join(&arena, DWKI_PARTS(file->name), error);
    if (!module || !name) {
        dwki_arena_release(&arena);
        return NULL;
    }
    module->code = code;
    module->file = *file;
    module->file.name = name;
    module->arena = arena;
    return module;
}

static void release_module(dwki_loaded_module *module)
{
    dwki_arena arena = module->arena;
    dwki_arena_release(&arena);
}

/* Lists the module if `status` is DWK_OK, and otherwise releases it. */
static dwk_status finish_module(dwk_backtrace *backtrace, dwki_loaded_module *module,
                                dwk_status status)
{
    if (status == DWK_OK)
        dwki_modules_insert(&backtrace->modules, module);
    else
        release_module(module);
    return status;
}

static void release_retired(dwk_backtrace *backtrace)
{
    dwki_module_list *list = &backtrace->modules;
    while (list->retired && list->readers == 0) {
        dwki_loaded_module *module = list->retired;
        list->retired = module->next_retired;
        release_module(module);
    }
}

static bool overlaps_listed(dwk_backtrace *backtrace, dwk_range range)
{
    dwki_loaded_module *module = dwki_modules_before(&backtrace->modules, range.end - 1);
    return module && module->code.end > range.begin;
}

static dwk_status add_permanent(void *user, const dwki_mapped_file *file, dwk_error *error)
{
    dwk_backtrace *backtrace = user;
    dwk_range code = dwki_loaded_code(file);
    if (code.begin >= code.end || overlaps_listed(backtrace, code))
        return DWK_OK;
    dwki_loaded_module *module = new_module(backtrace, code, file, error);
    if (!module)
        return DWK_E_NO_MEMORY;
    dwki_loaded_find_frames(file, &module->frames);
    bool failed = module->frames.hdr.count == 0 &&
                  dwki_frame_table_index(&module->frames, &module->arena, NULL) == DWK_E_NO_MEMORY;
    return finish_module(backtrace, module,
                         failed ? dwki_fail(error, DWK_E_NO_MEMORY, "out of memory") : DWK_OK);
}

dwk_status dwk_backtrace_refresh(dwk_backtrace *backtrace, dwk_error *error)
{
    (void)error;
    dwki_writer_lock_acquire(&backtrace->lock);
    if (backtrace->printer)
        backtrace->refresh_printer(backtrace->printer);
    release_retired(backtrace);
    dwki_writer_lock_release(&backtrace->lock);
    return DWK_OK;
}

static dwk_status add_generated(dwk_backtrace *backtrace, const char *name, dwk_range code,
                                dwk_bytes eh_frame, dwk_error *error)
{
    if (code.begin >= code.end)
        return dwki_fail(error, DWK_E_ARGUMENT, "the code to register is empty");
    if (overlaps_listed(backtrace, code) || dwki_plugin_has_code_at(code.begin))
        return dwki_fail(error, DWK_E_ARGUMENT, "the code overlaps a module or registered code");
    dwki_loaded_module *module =
        new_module(backtrace, code, &(dwki_mapped_file){.name = name}, error);
    if (!module)
        return DWK_E_NO_MEMORY;
    module->is_generated = true;
    dwk_bytes copy = {dwki_arena_keep(&module->arena, eh_frame.data, eh_frame.size, 1, error),
                      eh_frame.size};
    dwki_frame_table_place(&module->frames, copy, (uintptr_t)eh_frame.data);
    return finish_module(backtrace, module,
                         copy.data ? dwki_frame_table_index(&module->frames, &module->arena, error)
                                   : DWK_E_NO_MEMORY);
}

dwk_status dwk_backtrace_add_code(dwk_backtrace *backtrace, const char *name, const void *code,
                                  size_t code_size, dwk_bytes eh_frame, dwk_error *error)
{
    dwk_range range = {(uintptr_t)code, (uintptr_t)code + code_size};
    dwki_writer_lock_acquire(&backtrace->lock);
    dwk_status status =
        add_generated(backtrace, name ? name : "[generated]", range, eh_frame, error);
    dwki_writer_lock_release(&backtrace->lock);
    return status;
}

dwk_status dwk_backtrace_remove_code(dwk_backtrace *backtrace, const void *code, dwk_error *error)
{
    (void)error;
    dwki_writer_lock_acquire(&backtrace->lock);
    dwki_loaded_module *module = dwki_modules_at(&backtrace->modules, (uintptr_t)code);
    bool found = module && module->is_generated && module->code.begin == (uintptr_t)code;
    if (found) {
        dwki_modules_retire(&backtrace->modules, module);
        dwki_rules_forget(&backtrace->rules, module->code);
    }
    release_retired(backtrace);
    dwki_writer_lock_release(&backtrace->lock);
    return found ? DWK_OK : DWK_NOT_FOUND;
}

dwk_status dwk_backtrace_open(const dwk_backtrace_options *options, dwk_backtrace **backtrace,
                              dwk_error *error)
{
    dwk_backtrace_options known;
    dwki_options_copy(&known, sizeof known, options);
    *backtrace = NULL;
    DWKI_TRY(dwki_options_check(options, error));
    dwk_backtrace *opened = dwki_allocate_owner(known.allocator, 0, sizeof *opened, error);
    if (!opened)
        return DWK_E_NO_MEMORY;
    dwki_probe_prepare();
    dwk_target target = dwki_native_target();
    uint64_t signature_mask = ~dwki_strip_signature(UINT64_MAX >> 9); /* all ones below bit 55 */
    dwki_unwind_machine_init(&opened->machine, &target, signature_mask);

    dwk_status status = dwki_visit_permanent_files(&opened->memory, add_permanent, opened, error);
    if (status == DWK_OK)
        *backtrace = opened;
    else
        dwk_backtrace_close(opened);
    return status;
}

void dwk_backtrace_close(dwk_backtrace *backtrace)
{
    if (!backtrace)
        return;
    while (backtrace->modules.first[0])
        dwki_modules_retire(&backtrace->modules, backtrace->modules.first[0]);
    backtrace->modules.readers = 0; /* a handler may have left a capture by a long jump */
    release_retired(backtrace);
    dwki_release(&backtrace->memory, backtrace);
}
