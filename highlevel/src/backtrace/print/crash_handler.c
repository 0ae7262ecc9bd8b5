/* The process's handler for fatal signals. */
#include "backtrace/print/trace_text.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>

enum {
    WRITE_PATIENCE = 3000, /* milliseconds */
    TURN_PATIENCE = 30000,
    TURN_INTERVAL = 10,
    DELAYED_TAG_FAULT = 8, /* SEGV_MTEAERR, which older C libraries lack */
};

static const struct fatal_signal {
    int number;
    char name[8];
    bool has_address;
} fatal_signals[] = {{SIGSEGV, "SIGSEGV", true},  {SIGBUS, "SIGBUS", true},
                     {SIGILL, "SIGILL", true},    {SIGFPE, "SIGFPE", true},
                     {SIGABRT, "SIGABRT", false}, {SIGTRAP, "SIGTRAP", false},
                     {SIGSYS, "SIGSYS", false}};

static struct {
    atomic_int is_installed;
    dwk_backtrace_printer *printer;
    int descriptor;
    struct sigaction previous[DWKI_COUNT(fatal_signals)];
    atomic_int printing_thread; /* or 0 */
} handler;

/* Threads that crash together print in turn, since the first to finish ends the process. False if
 * this thread has crashed while it prints. */
static bool take_turn(int thread)
{
    for (int waited = 0; waited < TURN_PATIENCE; waited += TURN_INTERVAL) {
        int holder = 0;
        if (atomic_compare_exchange_strong(&handler.printing_thread, &holder, thread))
            return true;
        if (holder == thread)
            return false;
        /* In a forked child, the holder is gone. */
        if (syscall(SYS_tgkill, getpid(), holder, 0) != 0)
            atomic_compare_exchange_strong(&handler.printing_thread, &holder, 0);
        poll(NULL, 0, TURN_INTERVAL);
    }
    return true;
}

/* Whether the interrupted instruction raised the signal, which then has an address. */
static bool is_fault(const struct fatal_signal *fatal, const siginfo_t *info)
{
    bool is_delayed = (fatal->number == SIGSEGV && info->si_code == DELAYED_TAG_FAULT) ||
                      (fatal->number == SIGBUS && info->si_code == BUS_MCEERR_AO);
    return fatal->has_address && info->si_code > 0 && info->si_code != SI_KERNEL && !is_delayed;
}

/* SIGPIPE is blocked in the handler, and would otherwise be the cause of death after it. */
static void discard_broken_pipe(void)
{
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
}

static void print_crash(const struct fatal_signal *fatal, const siginfo_t *info,
                        const void *ucontext, int thread)
{
    dwki_trace_text t;
    dwki_trace_begin(&t, handler.printer, handler.descriptor);
    t.patience = WRITE_PATIENCE;
    dwki_put(&t.text, fatal->name);
    if (is_fault(fatal, info)) {
        DWKI_PUT(&t.text, " at address ");
        dwki_put_hex(&t.text, (uintptr_t)info->si_addr, 0);
    }
    DWKI_PUT(&t.text, " in thread ");
    dwki_put_signed(&t.text, thread);
    dwki_trace_end_line(&t);
    dwki_trace_put_stack(&t, ucontext, 0);
    if (dwki_trace_finish(&t, NULL) != DWK_OK && t.system_error == EPIPE)
        discard_broken_pipe();
}

static void on_fatal_signal(int number, siginfo_t *info, void *ucontext)
{
    int saved_errno = errno;
    int thread = (int)syscall(SYS_gettid);
    size_t index = 0;
    while (fatal_signals[index].number != number)
        index++;
    bool prints = take_turn(thread);
    if (prints)
        print_crash(&fatal_signals[index], info, ucontext, thread);

    /* The signal comes again once this returns, so the earlier handler or the core dump sees it as
     * it was. A fault does that by itself. */
    sigaction(number, &handler.previous[index], NULL);
    if (!is_fault(&fatal_signals[index], info) &&
        syscall(SYS_rt_tgsigqueueinfo, getpid(), thread, number, info) != 0)
        raise(number);
    if (prints && handler.previous[index].sa_handler != SIG_DFL)
        handler.printing_thread = 0;
    errno = saved_errno;
}

static dwk_status open_own_printer(const dwk_backtrace_printer_options *options, dwk_error *error)
{
    dwk_backtrace *backtrace;
    DWKI_TRY(dwk_backtrace_open(NULL, &backtrace, error));
    dwk_status status = dwk_backtrace_printer_open(backtrace, options, &handler.printer, error);
    if (status != DWK_OK)
        dwk_backtrace_close(backtrace);
    return status;
}

static dwk_status prepare(const dwk_backtrace_handler_options *options, dwk_error *error)
{
    handler.descriptor = options->descriptor != 0 ? options->descriptor : STDERR_FILENO;
    handler.printer = options->printer;
    DWKI_TRY(dwk_backtrace_install_stack(options->extra_stack, error));
    return handler.printer ? DWK_OK : open_own_printer(options->printer_options, error);
}

dwk_status dwk_backtrace_install_handler(const dwk_backtrace_handler_options *options,
                                         dwk_error *error)
{
    DWKI_TRY(dwki_options_check(options, error));
    dwk_backtrace_handler_options known;
    dwki_options_copy(&known, sizeof known, options);
    if (known.printer && known.printer_options)
        return dwki_fail(error, DWK_E_ARGUMENT, "both a printer and options for one are given");
    if (atomic_exchange(&handler.is_installed, true))
        return dwki_fail(error, DWK_E_ARGUMENT, "the crash handler is installed already");
    dwk_status status = prepare(&known, error);
    handler.is_installed = status == DWK_OK;
    DWKI_TRY(status);

    /* A fault in the handler ends the process at once. */
    struct sigaction action = {.sa_sigaction = on_fatal_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, SIGPIPE);
    for (size_t i = 0; i < DWKI_COUNT(fatal_signals); i++)
        sigaddset(&action.sa_mask, fatal_signals[i].number);
    for (size_t i = 0; i < DWKI_COUNT(fatal_signals); i++)
        sigaction(fatal_signals[i].number, &action, &handler.previous[i]);
    return DWK_OK;
}
