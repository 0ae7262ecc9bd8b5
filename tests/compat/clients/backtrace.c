/* Captures its own stack, and prints the function of each of its two frames. */
#define _POSIX_C_SOURCE 200809L
#include <dwarf/highlevel/backtrace.h>

#include <stdio.h>
#include <string.h>

static dwk_backtrace *backtrace;
static uintptr_t addresses[2];
static dwk_backtrace_end end;

static size_t capture_here(void)
{
    return dwk_backtrace_capture(backtrace, NULL, addresses, 2, &end);
}

int main(void)
{
    dwk_backtrace_printer *printer;
    FILE *text = tmpfile();
    if (!text || dwk_backtrace_open(NULL, &backtrace, NULL) != DWK_OK ||
        dwk_backtrace_printer_open(backtrace, NULL, &printer, NULL) != DWK_OK)
        return 1;
    size_t count = capture_here();
    printf("%zu frames, full: %d\n", count, end == DWK_BACKTRACE_FULL);
    if (dwk_backtrace_print(printer, addresses, count, fileno(text), NULL) != DWK_OK ||
        fseek(text, 0, SEEK_SET) != 0)
        return 1;
    for (char line[4096]; fgets(line, sizeof line, text);)
        puts(strstr(line, " capture_here ") ? "capture_here"
             : strstr(line, " main ")       ? "main"
                                            : "?");
    dwk_backtrace_printer_close(printer);
    dwk_backtrace_close(backtrace);
    return fclose(text);
}
