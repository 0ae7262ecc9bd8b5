#include "backtrace/print/trace_text.h"

#include "backtrace/step.h"

#include <dwarf/highlevel/address.h>
#include <dwarf/highlevel/type_name.h>

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_NAME = 1536,
};

static bool is_writable(const dwki_trace_text *t)
{
    struct pollfd wanted = {.fd = t->descriptor, .events = POLLOUT};
    return t->patience == 0 || poll(&wanted, 1, t->patience) != 0;
}

static bool write_all(void *user, const char *chars, size_t size)
{
    dwki_trace_text *t = user;
    while (size > 0 && is_writable(t)) {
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
    return size == 0;
}

void dwki_trace_begin(dwki_trace_text *t, dwk_backtrace_printer *printer, int descriptor)
{
    *t = (dwki_trace_text){.printer = printer, .descriptor = descriptor, .saved_errno = errno};
    t->text = dwki_text_begin((dwk_sink){write_all, t}, t->line, sizeof t->line);
    printer->backtrace->modules.readers++;
}

dwk_status dwki_trace_finish(dwki_trace_text *t, dwk_error *error)
{
    dwki_reader_give_back(t->reader);
    t->printer->backtrace->modules.readers--;
    dwk_status status = dwki_text_finish(&t->text, error);
    if (status < 0 && error)
        error->system_error = t->system_error;
    errno = t->saved_errno;
    return status;
}

void dwki_trace_end_line(dwki_trace_text *t)
{
    dwki_put_char(&t->text, '\n');
    dwki_text_flush(&t->text);
}

static void report_once(dwki_trace_text *t, dwk_error problem)
{
    if (atomic_exchange(&t->module.debug->reported, true))
        return;
    problem.file = problem.file ? problem.file : t->module.name;
    DWKI_PUT(&t->text, "note: ");
    (void)dwk_error_print(&problem, dwki_text_sink(&t->text));
    dwki_trace_end_line(t);
}

static void enter_module(dwki_trace_text *t, uintptr_t address)
{
    if (dwki_range_has(t->module.code, address))
        return;
    dwki_reader_give_back(t->reader);
    t->reader = NULL;
    t->module = dwki_printer_module_at(t->printer, address);
    dwki_module_debug *debug = t->module.debug;
    dwk_error problem;
    if (debug && dwki_reader_take(debug, &t->reader, &problem) < 0)
        report_once(t, problem);
    if (debug && debug->problem.status < 0)
        report_once(t, debug->problem);
}

/* The offset is in the file's own addresses, as dwarf-addr2line takes them. */
static void put_module(dwki_trace_text *t, uintptr_t address, bool with_build_id)
{
    const dwki_printed_module *module = &t->module;
    if (!module->name)
        return;
    DWKI_PUT(&t->text, " (");
    dwki_put_untrusted(&t->text, module->name);
    dwki_put_char(&t->text, '+');
    dwki_put_hex(&t->text, address - module->base, 0);
    dwki_put_char(&t->text, ')');
    if (!with_build_id || !module->debug || module->debug->build_id.size == 0)
        return;
    DWKI_PUT(&t->text, " (BuildId: ");
    for (size_t i = 0; i < module->debug->build_id.size; i++)
        dwki_put_hex_digits(&t->text, module->debug->build_id.bytes[i], 2);
    dwki_put_char(&t->text, ')');
}

/* A name is spelled aside first, so that a failure leaves no half of it. */
static bool spell_die(const dwk_die *die, uint32_t flags, char *name)
{
    dwki_text text = dwki_fixed_text(name, LONGEST_NAME - 1);
    bool whole = dwk_die_name_print(die, flags, dwki_text_sink(&text), NULL) == DWK_OK;
    name[text.used] = '\0';
    return whole;
}

static bool put_demangled(dwki_trace_text *t, const char *symbol)
{
    const dwk_backtrace_printer_options *options = &t->printer->options;
    char name[LONGEST_NAME];
    dwki_text text = dwki_fixed_text(name, sizeof name - 1);
    if (!symbol || !options->demangle ||
        !options->demangle(options->user, symbol, dwki_text_sink(&text)) || text.failed ||
        text.used == 0)
        return false;
    name[text.used] = '\0';
    dwki_put_untrusted(&t->text, name);
    return true;
}

static void put_function(dwki_trace_text *t, const dwk_source_frame *frame)
{
    char name[LONGEST_NAME];
    uint32_t scoped = DWK_PRINT_QUALIFIED | DWK_PRINT_HOLDER;
    bool is_spelled = frame->die.unit && !(frame->flags & DWK_SOURCE_FROM_SYMBOL) &&
                      (spell_die(&frame->die, scoped | DWK_PRINT_PARAMETERS, name) ||
                       spell_die(&frame->die, scoped, name));
    DWKI_PUT(&t->text, " in ");
    /* With -g1, only the linkage name has the scopes and the parameters. */
    if ((!is_spelled || !strpbrk(name, ":(")) && put_demangled(t, frame->linkage_name))
        return;
    if (is_spelled)
        dwki_put(&t->text, name);
    else
        dwki_put_untrusted(&t->text, frame->function ? frame->function : frame->linkage_name);
}

static void put_position(dwki_trace_text *t, const dwk_source_position *position)
{
    DWKI_PUT(&t->text, " at ");
    dwki_put_untrusted(&t->text, position->file);
    if (position->line != 0) {
        dwki_put_char(&t->text, ':');
        dwki_put_unsigned(&t->text, position->line);
    }
}

static void put_line(dwki_trace_text *t, dwki_trace_entry entry, const dwk_source_frame *frame)
{
    dwki_put_char(&t->text, '#');
    dwki_put_unsigned(&t->text, t->number);
    dwki_put_repeated(&t->text, ' ', t->number++ < 10 ? 2 : 1);
    dwki_put_hex(&t->text, entry.address, 2 * sizeof entry.address);
    if (entry.is_signal_return)
        DWKI_PUT(&t->text, " <signal handler called>");
    if (frame->function || frame->linkage_name)
        put_function(t, frame);
    if (frame->position.file)
        put_position(t, &frame->position);
    bool is_inlined = frame->flags & DWK_SOURCE_INLINED;
    bool with_build_id = t->printer->options.flags & DWK_BACKTRACE_PRINTER_BUILD_IDS && !is_inlined;
    if (!frame->position.file || with_build_id)
        put_module(t, entry.address, with_build_id);
    if (is_inlined)
        DWKI_PUT(&t->text, " (inlined)");
    if (entry.is_guessed)
        DWKI_PUT(&t->text, " (guessed)");
    dwki_trace_end_line(t);
}

static void put_source_frames(dwki_trace_text *t, dwki_trace_entry entry, uint64_t address)
{
    dwk_source_frame_iter iter = dwk_source_frame_begin(t->reader->context, address);
    dwk_source_frame frame;
    dwk_error problem;
    dwk_status status;
    while ((status = dwk_source_frame_next(&iter, &frame, &problem)) <= DWK_OK) {
        if (status == DWK_OK)
            put_line(t, entry, &frame);
        else
            report_once(t, problem);
    }
}

void dwki_trace_put_entry(dwki_trace_text *t, dwki_trace_entry entry)
{
    uintptr_t address = entry.address - !(entry.is_interrupted || entry.is_signal_return);
    size_t first_number = t->number;
    enter_module(t, address);
    if (t->reader && !entry.is_signal_return)
        put_source_frames(t, entry, address - t->module.base);
    if (t->number == first_number)
        put_line(t, entry, &(dwk_source_frame){0});
}

dwk_status dwk_backtrace_print(dwk_backtrace_printer *printer, const uintptr_t *addresses,
                               size_t count, int descriptor, dwk_error *error)
{
    uintptr_t interrupted = dwki_interrupted_entry;
    dwki_trace_text t;
    dwki_trace_begin(&t, printer, descriptor);
    for (size_t i = 0; i < count && !t.text.failed; i++) {
        bool is_interrupted = interrupted != 0 && addresses[i] == interrupted;
        dwki_trace_put_entry(&t, (dwki_trace_entry){.address = addresses[i] - is_interrupted,
                                                    .is_interrupted = is_interrupted});
    }
    return dwki_trace_finish(&t, error);
}
