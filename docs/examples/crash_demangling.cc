// A crash handler that demangles the frames that have only a symbol, and prints build ids.
// Link it with -liberty, and build it without -g to see the effect.
#include <dwarf/highlevel/backtrace.h>

#define HAVE_DECL_BASENAME 1 // or libiberty.h declares one that clashes with the C library's
#include <libiberty/demangle.h>

#include <csetjmp>

// libiberty's callback interface calls no malloc, and works on the stack instead. It refuses
// symbols of over 1,024 bytes, and needs up to this much for the others.
constexpr size_t demangler_stack = 512 * 1024;

struct demangling {
    dwk_sink sink;
    sigjmp_buf escape;
};

// A short symbol can stand for gigabytes of text, and only a jump stops libiberty.
static void put_text(const char *text, size_t size, void *state)
{
    auto *job = static_cast<demangling *>(state);
    if (!job->sink.write(job->sink.user, text, size))
        siglongjmp(job->escape, 1);
}

static bool demangle(void *, const char *symbol, dwk_sink sink)
{
    demangling job;
    job.sink = sink;
    if (sigsetjmp(job.escape, 0) != 0)
        return false;
    return cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI, put_text, &job) != 0;
}

namespace app
{
__attribute__((noinline)) int parse(const int *text)
{
    return *text;
}
} // namespace app

int main()
{
    dwk_backtrace_printer_options printing = {};
    printing.struct_size = sizeof printing;
    printing.flags = DWK_BACKTRACE_PRINTER_BUILD_IDS;
    printing.demangle = demangle;

    dwk_backtrace_handler_options options = {};
    options.struct_size = sizeof options;
    options.printer_options = &printing;
    options.extra_stack = demangler_stack;
    if (dwk_backtrace_install_handler(&options, nullptr) != DWK_OK)
        return 2;
    static const int *volatile nowhere;
    return app::parse(nowhere) + 1;
}
