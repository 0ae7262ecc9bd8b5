/* A thread's stack for signal handlers, which it needs once its own has overflowed. */
#include <dwarf/highlevel/backtrace.h>
#include <dwki/host.h>

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* It lies atop the mapping that it describes, whose lowest page is a guard. */
typedef struct stack_record {
    dwk_bytes mapping;
    void *base;
} stack_record;

static dwki_once key_once = DWKI_ONCE_STATIC_INIT;
static pthread_key_t key;

/* A stack that a handler is running on cannot be given up, and stays. */
static void release_stack(void *value)
{
    const stack_record *record = value;
    stack_t present;
    if (record && sigaltstack(NULL, &present) == 0 &&
        (present.ss_sp != record->base ||
         sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0))
        dwki_unmap(record->mapping);
}

static dwk_status make_key(dwk_error *error)
{
    int failure = pthread_key_create(&key, release_stack);
    return failure ? dwki_fail_system(error, "cannot make a thread-specific key", failure) : DWK_OK;
}

dwk_status dwk_backtrace_install_stack(size_t extra, dwk_error *error)
{
    if (extra > SIZE_MAX / 2)
        return dwki_fail(error, DWK_E_NO_MEMORY, "out of memory");
    size_t needed = (size_t)SIGSTKSZ + DWK_BACKTRACE_PRINT_STACK + extra;
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && !(present.ss_flags & SS_DISABLE) &&
        present.ss_size >= needed)
        return DWK_OK;
    DWKI_TRY(DWKI_ONCE(&key_once, make_key(&key_once.outcome), error));

    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t size = (needed + sizeof(stack_record) + 2 * page - 1) / page * page;
    uint8_t *pages = dwki_map_pages(size);
    if (!pages)
        return dwki_fail(error, DWK_E_NO_MEMORY, "out of memory");
    stack_record *record = (stack_record *)(pages + size) - 1;
    *record = (stack_record){{pages, size}, pages + page};
    stack_t stack = {.ss_sp = record->base, .ss_size = size - page - sizeof *record};
    if (mprotect(pages, page, PROT_NONE) != 0 || sigaltstack(&stack, NULL) != 0) {
        dwki_fail_system(error, "cannot set the alternate stack", errno);
        dwki_unmap(record->mapping);
        return DWK_E_IO;
    }
    release_stack(pthread_getspecific(key));
    pthread_setspecific(key, record);
    return DWK_OK;
}
