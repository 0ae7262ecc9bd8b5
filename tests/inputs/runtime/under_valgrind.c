/* Captures and prints through a plugin, below stack pages that were never written. */
#include <dwarf/highlevel/backtrace.h>

#include <dlfcn.h>

static dwk_backtrace *backtrace;
static dwk_backtrace_printer *printer;
static dwk_backtrace_end end = DWK_BACKTRACE_FULL;

static void report(void)
{
    uintptr_t addresses[16];
    dwk_backtrace_capture(backtrace, NULL, addresses, 16, &end);
    dwk_backtrace_print_stack(printer, NULL, 1, NULL);
}

int main(int argc, char **argv)
{
    volatile char unwritten[20000];
    unwritten[0] = 0;
    dwk_backtrace_printer_options options = {sizeof options, .debug_directory = "/nonexistent"};
    if (argc != 2 || dwk_backtrace_open(NULL, &backtrace, NULL) != DWK_OK ||
        dwk_backtrace_printer_open(backtrace, &options, &printer, NULL) != DWK_OK)
        return 2;
    ((void (*)(void (*)(void)))dlsym(dlopen(argv[1], RTLD_NOW), "plugin_call"))(report);
    dwk_backtrace_printer_close(printer);
    dwk_backtrace_close(backtrace);
    return end == DWK_BACKTRACE_COMPLETE ? unwritten[0] : 3;
}
