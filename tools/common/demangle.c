#include "demangle.h"

#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    /* libiberty takes some hundred bytes of stack for each byte of a symbol. */
    LONGEST_SYMBOL = 16 << 10,
    LONGEST_NAME = 256 << 10,
    MOST_NANOSECONDS = 100000000, /* of processor time */
    /* Each reference to an earlier part of a symbol can double the work. */
    HARMLESS_REFERENCES = 10,
};

typedef int callback_demangler(const char *symbol, int options, demangle_callbackref put,
                               void *user);

/* Only a jump stops libiberty. Its demangler for C++ calls no malloc, so any point is safe. */
static _Thread_local sigjmp_buf escape;

typedef struct readable_name {
    char *chars;
    size_t size;
} readable_name;

static void append(const char *chars, size_t size, void *user)
{
    readable_name *name = user;
    if (size > LONGEST_NAME - name->size)
        siglongjmp(escape, 1);
    memcpy(name->chars + name->size, chars, size);
    name->size += size;
}

static bool demangle_by(callback_demangler *demangler, const char *symbol, int options,
                        readable_name *name)
{
    name->size = 0;
    if (sigsetjmp(escape, 0) != 0)
        return false;
    return demangler(symbol, options, append, name) != 0;
}

static bool has_many(const char *symbol, char reference)
{
    size_t count = 0;
    for (; *symbol; symbol++)
        count += *symbol == reference;
    return count > HARMLESS_REFERENCES;
}

static _Thread_local volatile sig_atomic_t is_timed;

static void on_timeout(int number)
{
    (void)number;
    if (is_timed)
        siglongjmp(escape, 1);
}

static int demangle_cxx_in_time(const char *symbol, int options, demangle_callbackref put,
                                void *user)
{
    is_timed = true;
    int demangled = cplus_demangle_v3_callback(symbol, options, put, user);
    is_timed = false;
    return demangled;
}

/* libiberty searches the pattern of a pack expansion before it writes any of it, so only a clock
 * can bound that. */
static bool demangle_cxx(const char *symbol, int options, readable_name *name)
{
    bool has_pack = strstr(symbol, "Dp") || strstr(symbol, "sp") || strstr(symbol, "sZ");
    if (!has_pack || !has_many(symbol, 'S'))
        return demangle_by(cplus_demangle_v3_callback, symbol, options, name);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
    event._sigev_un._tid = gettid();
    timer_t timer;
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return false;
    struct sigaction action = {.sa_handler = on_timeout, .sa_flags = SA_NODEFER | SA_RESTART};
    sigaction(SIGVTALRM, &action, NULL);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = MOST_NANOSECONDS}, NULL);
    bool demangled = demangle_by(demangle_cxx_in_time, symbol, options, name);
    is_timed = false;
    timer_delete(timer);
    return demangled;
}

static bool keep(char *text, readable_name *name)
{
    name->size = text ? strlen(text) : 0;
    bool fits = text && name->size <= LONGEST_NAME;
    if (fits)
        memcpy(name->chars, text, name->size);
    free(text);
    return fits;
}

static void fail_at_once(void)
{
    _exit(1);
}

_Noreturn static void demangle_d_in_child(const char *symbol, int options, readable_name *name,
                                          int output)
{
    /* If memory runs out, libiberty complains and calls exit, which would flush the streams. */
    atexit(fail_at_once);
    close(STDERR_FILENO);
    signal(SIGVTALRM, SIG_DFL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = MOST_NANOSECONDS / 1000},
              NULL);
    _exit(!keep(dlang_demangle(symbol, options), name) ||
          write(output, name->chars, name->size) != (ssize_t)name->size);
}

/* The demangler for D builds its result with malloc and cannot be stopped, so a child runs it. */
static bool demangle_d(const char *symbol, int options, readable_name *name)
{
    if (strncmp(symbol, "_D", 2) != 0 || !has_many(symbol, 'Q'))
        return keep(dlang_demangle(symbol, options), name);
    int ends[2];
    if (pipe(ends) != 0)
        return false;
    pid_t child = fork();
    if (child == 0)
        demangle_d_in_child(symbol, options, name, ends[1]);
    close(ends[1]);
    name->size = 0;
    for (ssize_t size;
         (size = read(ends[0], name->chars + name->size, LONGEST_NAME - name->size)) > 0;)
        name->size += (size_t)size;
    close(ends[0]);
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* Rust's older symbols are valid C++ too, so it comes first. */
static bool demangle_bare(const char *symbol, int options, readable_name *name)
{
    int flags = options & ~DMGL_STYLE_MASK;
    return (options & (DMGL_AUTO | DMGL_RUST) &&
            demangle_by(rust_demangle_callback, symbol, flags, name)) ||
           (options & (DMGL_AUTO | DMGL_GNU_V3) && demangle_cxx(symbol, flags, name)) ||
           (options & DMGL_JAVA &&
            demangle_cxx(symbol, DMGL_JAVA | DMGL_PARAMS | DMGL_RET_POSTFIX, name)) ||
           (options & DMGL_DLANG && demangle_d(symbol, flags, name)) ||
           (options & DMGL_GNAT && keep(ada_demangle(symbol, flags), name));
}

char *tool_demangle_as(const char *symbol, int options)
{
    char chars[LONGEST_NAME];
    char bare[LONGEST_SYMBOL + 1];
    size_t size = strcspn(symbol, "@");
    if (size > LONGEST_SYMBOL)
        return NULL;
    memcpy(bare, symbol, size);
    bare[size] = '\0';
    readable_name name = {chars, 0};
    if (!demangle_bare(bare, options, &name))
        return NULL;
    size_t version_size = strlen(symbol + size) + 1;
    char *whole = malloc(name.size + version_size);
    if (whole)
        memcpy(mempcpy(whole, chars, name.size), symbol + size, version_size);
    return whole;
}

char *tool_demangle(const char *symbol, bool with_parameters)
{
    return tool_demangle_as(symbol, DMGL_AUTO | DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0));
}
