#include "backtrace/print/printer.h"

#include "backtrace/loader/plugin.h"
#include "backtrace/probe.h"
#include <dwki/companion_places.h>

/* Another thread may unload the plugin of a trace that was captured earlier. */
static const dwk_memory loaded_memory = {dwki_copy_memory, NULL};

static dwki_module_debug *find_known(dwki_module_debug *first, uint64_t identity)
{
    while (first && first->identity != identity)
        first = first->next;
    return first;
}

/* If another print has added the same module meanwhile, that one is given. */
static dwki_module_debug *add_known(dwk_backtrace_printer *printer, dwki_origin_search *origin,
                                    uint64_t identity)
{
    dwki_module_debug *made = dwki_module_debug_open(origin, &printer->settings);
    if (!made)
        return NULL;
    made->identity = identity;
    dwki_module_debug *first = printer->known;
    do {
        dwki_module_debug *earlier = find_known(first, identity);
        if (earlier) {
            dwki_module_debug_close(made);
            return earlier;
        }
        made->next = first;
    } while (!atomic_compare_exchange_weak(&printer->known, &first, made));
    return made;
}

__attribute__((noinline)) static dwki_module_debug *
debug_of_permanent(dwk_backtrace_printer *printer, const dwki_loaded_module *module)
{
    dwki_module_debug *debug = find_known(printer->known, (uintptr_t)module);
    if (debug)
        return debug;
    dwki_origin_search origin;
    dwki_origin_begin(&origin, &module->file, loaded_memory);
    return add_known(printer, &origin, (uintptr_t)module);
}

/* Its identity, or 0 if there is no plugin. */
static uint64_t identify_plugin(uintptr_t address, dwki_plugin *plugin, dwki_origin_search *origin)
{
    dwki_plugin_place place;
    if (!dwki_plugin_place_at(address, &place) ||
        !dwki_plugin_read(&place, address, loaded_memory, plugin))
        return 0;
    dwki_origin_begin(origin, &plugin->file, loaded_memory);
    return dwki_origin_identity(origin);
}

__attribute__((noinline)) static dwki_printed_module plugin_at(dwk_backtrace_printer *printer,
                                                               uintptr_t address)
{
    dwki_plugin plugin;
    dwki_origin_search origin;
    uint64_t identity = identify_plugin(address, &plugin, &origin);
    dwki_module_debug *debug = find_known(printer->known, identity);
    if (!debug && identity != 0)
        debug = add_known(printer, &origin, identity);
    if (!debug)
        return (dwki_printed_module){0};
    debug->plugin_address = address;
    return (dwki_printed_module){dwki_loaded_code(&plugin.file), plugin.file.bias, debug->name,
                                 debug};
}

dwki_printed_module dwki_printer_module_at(dwk_backtrace_printer *printer, uintptr_t address)
{
    const dwki_loaded_module *module = dwki_modules_at(&printer->backtrace->modules, address);
    if (!module)
        return plugin_at(printer, address);
    if (module->is_generated)
        return (dwki_printed_module){module->code, module->code.begin, module->file.name, NULL};
    dwki_module_debug *debug = debug_of_permanent(printer, module);
    return (dwki_printed_module){module->code, module->file.bias,
                                 debug ? debug->name : module->file.name, debug};
}

static bool is_unloaded(const dwki_module_debug *debug)
{
    dwki_plugin plugin;
    dwki_origin_search origin;
    uintptr_t address = debug->plugin_address;
    return address != 0 && identify_plugin(address, &plugin, &origin) != debug->identity;
}

/* A print may put a new item at the front at any time, and changes no other link. */
static void retire(dwk_backtrace_printer *printer, dwki_module_debug *debug)
{
    dwki_module_debug *before = debug;
    if (!atomic_compare_exchange_strong(&printer->known, &before, debug->next)) {
        while (before->next != debug)
            before = before->next;
        before->next = debug->next;
    }
    debug->next_retired = printer->retired;
    printer->retired = debug;
}

static void close_first_retired(dwk_backtrace_printer *printer)
{
    dwki_module_debug *debug = printer->retired;
    printer->retired = debug->next_retired;
    dwki_module_debug_close(debug);
}

static void forget_unloaded(dwk_backtrace_printer *printer)
{
    for (dwki_module_debug *debug = printer->known; debug; debug = debug->next) {
        if (is_unloaded(debug))
            retire(printer, debug);
    }
    while (printer->retired && printer->backtrace->modules.readers == 0)
        close_first_retired(printer);
}

static void release_printer(dwk_backtrace_printer *printer)
{
    dwki_inflaters_release(&printer->settings.inflaters);
    dwki_arena arena = printer->arena;
    dwki_arena_release(&arena);
}

static dwk_status attach(dwk_backtrace_printer *printer, dwk_error *error)
{
    dwk_backtrace *backtrace = printer->backtrace;
    dwki_writer_lock_acquire(&backtrace->lock);
    bool taken = backtrace->printer != NULL;
    backtrace->refresh_printer = forget_unloaded;
    if (!taken)
        backtrace->printer = printer;
    dwki_writer_lock_release(&backtrace->lock);
    return taken ? dwki_fail(error, DWK_E_ARGUMENT, "the backtrace has a printer already") : DWK_OK;
}

dwk_status dwk_backtrace_printer_open(dwk_backtrace *backtrace,
                                      const dwk_backtrace_printer_options *options,
                                      dwk_backtrace_printer **printer, dwk_error *error)
{
    *printer = NULL;
    DWKI_TRY(dwki_options_check(options, error));
    dwk_backtrace_printer_options known;
    dwki_options_copy(&known, sizeof known, options);
    dwki_arena arena = {.memory = &backtrace->memory};
    dwk_backtrace_printer *opened = dwki_arena_allocate(&arena, 1, sizeof *opened, error);
    if (!opened)
        return DWK_E_NO_MEMORY;
    const char *parts[] = {known.debug_directory ? known.debug_directory : DWKI_SYSTEM_DEBUG_ROOT,
                           NULL};
    opened->backtrace = backtrace;
    opened->options = known;
    opened->settings.directory = dwki_arena_join(&arena, parts, error);
    opened->settings.memory_limit = known.memory_limit;
    opened->arena = arena;

    dwk_status status = opened->settings.directory
                            ? dwki_inflaters_make(&opened->settings.inflaters, error)
                            : DWK_E_NO_MEMORY;
    if (status == DWK_OK)
        status = attach(opened, error);
    if (status == DWK_OK)
        *printer = opened;
    else
        release_printer(opened);
    return status;
}

void dwk_backtrace_printer_close(dwk_backtrace_printer *printer)
{
    if (!printer)
        return;
    dwk_backtrace *backtrace = printer->backtrace;
    dwki_writer_lock_acquire(&backtrace->lock);
    backtrace->printer = NULL;
    dwki_writer_lock_release(&backtrace->lock);
    while (printer->known)
        retire(printer, printer->known);
    while (printer->retired)
        close_first_retired(printer);
    release_printer(printer);
}
