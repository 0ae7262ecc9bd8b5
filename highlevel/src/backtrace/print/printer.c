/* Writes a trace as text. Each line is written as soon as it is whole. */
#include "backtrace/print/debug_info.h"
#include <dwki/companion_places.h>
#include <dwki/text.h>

#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/type_name.h>

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    LINE_SIZE = 2048,
    LONGEST_QUALIFIED_NAME = 1024,
};

struct dwk_backtrace_printer {
    dwk_backtrace *backtrace;
    dwki_arena arena; /* holds the printer */
    dwki_debug_settings settings;
};

static void release_printer(dwk_backtrace_printer *printer)
{
    dwki_inflaters_release(&printer->settings.inflaters);
    dwki_arena arena = printer->arena;
    dwki_arena_release(&arena);
}

static dwk_status attach(dwk_backtrace *backtrace, dwk_error *error)
{
    dwki_lock_acquire(&backtrace->lock);
    bool taken = backtrace->close_debug != NULL;
    backtrace->close_debug = dwki_module_debug_close;
    dwki_lock_release(&backtrace->lock);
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
    opened->settings.directory = dwki_arena_join(&arena, parts, error);
    opened->settings.memory_limit = known.memory_limit;
    opened->arena = arena;

    dwk_status status = opened->settings.directory
                            ? dwki_inflaters_make(&opened->settings.inflaters, error)
                            : DWK_E_NO_MEMORY;
    if (status == DWK_OK)
        status = attach(backtrace, error);
    if (status == DWK_OK)
        *printer = opened;
    else
        release_printer(opened);
    return status;
}

static void close_debug_of(dwki_loaded_module *module)
{
    dwki_module_debug *debug = atomic_exchange(&module->debug, NULL);
    if (debug)
        dwki_module_debug_close(debug);
}

void dwk_backtrace_printer_close(dwk_backtrace_printer *printer)
{
    if (!printer)
        return;
    dwk_backtrace *backtrace = printer->backtrace;
    dwki_lock_acquire(&backtrace->lock);
    for (dwki_loaded_module *module = backtrace->modules.first[0]; module; module = module->next[0])
        close_debug_of(module);
    for (dwki_loaded_module *module = backtrace->modules.retired; module;
         module = module->next_retired)
        close_debug_of(module);
    backtrace->close_debug = NULL;
    dwki_lock_release(&backtrace->lock);
    release_printer(printer);
}

/* One print in progress. */
typedef struct trace {
    dwki_text text;
    int descriptor;
    int system_error;
    size_t number; /* of the next line */

    uintptr_t address; /* the entry being printed, and what holds it */
    const dwki_loaded_module *module;
    dwki_module_debug *debug;
} trace;

static bool write_all(void *user, const char *chars, size_t size)
{
    trace *t = user;
    while (size > 0) {
        ssize_t written = write(t->descriptor, chars, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0) {
            t->system_error = errno;
            return false;
        }
        chars += written;
        size -= (size_t)written;
    }
    return true;
}

static void end_line(trace *t)
{
    dwki_put_char(&t->text, '\n');
    dwki_text_flush(&t->text);
}

static void report_once(trace *t, dwk_error problem)
{
    if (atomic_exchange(&t->debug->reported, true))
        return;
    problem.file = problem.file ? problem.file : t->module->name;
    DWKI_PUT(&t->text, "note: ");
    (void)dwk_error_print(&problem, dwki_text_sink(&t->text));
    end_line(t);
}

static void begin_frame(trace *t)
{
    dwki_put_char(&t->text, '#');
    dwki_put_unsigned(&t->text, t->number);
    dwki_put_repeated(&t->text, ' ', t->number++ < 10 ? 2 : 1);
    dwki_put_hex(&t->text, t->address, 2 * sizeof t->address);
}

/* The offset is the entry's, in the file's own addresses, as dwarf-addr2line takes them. */
static void put_module(trace *t)
{
    const dwki_loaded_module *module = t->module;
    uint64_t base = module->kind == DWKI_MODULE_GENERATED ? module->code.begin : module->bias;
    DWKI_PUT(&t->text, " (");
    dwki_put_untrusted(&t->text, module->name);
    dwki_put_char(&t->text, '+');
    dwki_put_hex(&t->text, t->address - base, 0);
    dwki_put_char(&t->text, ')');
}

/* A name is spelled aside first, so that a failure leaves no half of it. */
static void put_function(trace *t, const dwk_source_frame *frame)
{
    char buffer[LONGEST_QUALIFIED_NAME];
    dwki_text name = dwki_fixed_text(buffer, sizeof buffer);
    DWKI_PUT(&t->text, " in ");
    if (frame->die.unit && !(frame->flags & DWK_SOURCE_FROM_SYMBOL) &&
        dwk_die_name_print(&frame->die, DWK_PRINT_QUALIFIED, dwki_text_sink(&name), NULL) == DWK_OK)
        dwki_put_chars(&t->text, buffer, name.used);
    else
        dwki_put_untrusted(&t->text, frame->function ? frame->function : frame->linkage_name);
}

static void put_position(trace *t, const dwk_source_position *position)
{
    DWKI_PUT(&t->text, " at ");
    dwki_put_untrusted(&t->text, position->file);
    if (position->line != 0) {
        dwki_put_char(&t->text, ':');
        dwki_put_unsigned(&t->text, position->line);
    }
}

static void print_source_frame(trace *t, const dwk_source_frame *frame)
{
    begin_frame(t);
    if (frame->function || frame->linkage_name)
        put_function(t, frame);
    if (frame->position.file)
        put_position(t, &frame->position);
    else
        put_module(t);
    if (frame->flags & DWK_SOURCE_INLINED)
        DWKI_PUT(&t->text, " (inlined)");
    end_line(t);
}

static void print_source_frames(trace *t)
{
    dwk_source_frame_iter iter =
        dwk_source_frame_begin(t->debug->context, t->address - 1 - t->module->bias);
    dwk_source_frame frame;
    dwk_error problem;
    dwk_status status;
    while ((status = dwk_source_frame_next(&iter, &frame, &problem)) <= DWK_OK) {
        if (status == DWK_OK)
            print_source_frame(t, &frame);
        else
            report_once(t, problem);
    }
}

static void print_entry(trace *t, dwk_backtrace_printer *printer, uintptr_t address)
{
    dwki_loaded_module *module = dwki_modules_at(&printer->backtrace->modules, address - 1);
    bool has_file = module && module->kind != DWKI_MODULE_GENERATED;
    size_t first_number = t->number;
    t->address = address;
    t->module = module;
    t->debug = has_file ? dwki_module_debug_of(module, &printer->settings) : NULL;
    if (t->debug && t->debug->problem.status < 0)
        report_once(t, t->debug->problem);
    if (t->debug && t->debug->context)
        print_source_frames(t);
    if (t->number > first_number)
        return;
    begin_frame(t);
    if (module)
        put_module(t);
    end_line(t);
}

dwk_status dwk_backtrace_print(dwk_backtrace_printer *printer, const uintptr_t *addresses,
                               size_t count, int descriptor, dwk_error *error)
{
    int saved_errno = errno;
    char line[LINE_SIZE];
    trace t = {.descriptor = descriptor};
    t.text = dwki_text_begin((dwk_sink){write_all, &t}, line, sizeof line);
    printer->backtrace->modules.readers++;
    for (size_t i = 0; i < count && !t.text.failed; i++)
        print_entry(&t, printer, addresses[i]);
    printer->backtrace->modules.readers--;
    dwk_status status = dwki_text_finish(&t.text, error);
    if (status < 0 && error)
        error->system_error = t.system_error;
    errno = saved_errno;
    return status;
}
