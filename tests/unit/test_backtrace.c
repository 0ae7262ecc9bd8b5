/* The running program's backtraces, as modules come and go and resources run out. */
#include "support/support.h"

#include <dwarf/highlevel/backtrace.h>

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CAPACITY = 64
};

typedef void caller(void (*inner)(void));

static dwk_backtrace *backtrace;
static dwk_backtrace_printer *printer;
static uintptr_t trace[CAPACITY];
static size_t count;
static dwk_backtrace_end end;
static char text[1 << 16];

static void open_backtrace(void)
{
    assert_ok(dwk_backtrace_open(NULL, &backtrace, NULL));
    assert_ok(dwk_backtrace_printer_open(backtrace, NULL, &printer, NULL));
}

static void close_backtrace(void)
{
    dwk_backtrace_printer_close(printer);
    dwk_backtrace_close(backtrace);
}

__attribute__((noinline)) static void take_trace(void)
{
    count = dwk_backtrace_capture(backtrace, NULL, trace, CAPACITY, &end);
}

static const char *contents_of(int descriptor)
{
    ssize_t size = pread(descriptor, text, sizeof text - 1, 0);
    ck_assert_int_ge(size, 0);
    text[size] = '\0';
    close(descriptor);
    return text;
}

static const char *printed(const uintptr_t *addresses, size_t how_many)
{
    int descriptor = memfd_create("trace", 0);
    assert_ok(dwk_backtrace_print(printer, addresses, how_many, descriptor, NULL));
    return contents_of(descriptor);
}

static size_t occurrences(const char *whole, const char *part)
{
    size_t found = 0;
    for (const char *next = whole; (next = strstr(next, part)); next++)
        found++;
    return found;
}

#define assert_holds(whole, part)                                                                  \
    ck_assert_msg(strstr(whole, part), "no \"%s\" in:\n%.2000s", part, text)

static caller *load(const char *path, void **handle)
{
    *handle = dlopen(path, RTLD_NOW);
    ck_assert_ptr_nonnull(*handle);
    caller *call;
    *(void **)&call = dlsym(*handle, "plugin_call");
    return call;
}

/* The plugins take turns at one address, and have frames of different sizes. */
START_TEST(each_library_is_found_with_or_without_a_refresh)
{
    static const char *const plugins[][2] = {{"plugin.so", "plugin_call"},
                                             {"other-plugin.so", "plugin_call"},
                                             {"unindexed-plugin.so", "plugin_call"},
                                             {"nameless-plugin.so", "plugin_call"},
                                             {"other-nameless-plugin.so", "plugin_next"}};
    size_t reused = 0;
    uintptr_t last = 0;
    for (size_t i = 0; i < 3 * COUNT(plugins); i++) {
        const char *const *plugin = plugins[i % COUNT(plugins)];
        void *handle = dlopen(fixture("inputs/runtime", plugin[0]), RTLD_NOW);
        caller *call;
        *(void **)&call = dlsym(handle, plugin[1]);
        if (_i == 1)
            assert_ok(dwk_backtrace_refresh(backtrace, NULL));
        for (int round = 0; round < 2; round++) {
            call(take_trace);
            ck_assert_uint_eq(end, DWK_BACKTRACE_COMPLETE);
            assert_holds(printed(trace + 2, 1), " in each_library_is_found");
        }
        reused += trace[1] == last;
        last = trace[1];
        assert_holds(printed(trace + 1, 1), plugin[1]);
        assert_holds(text, "plugin.c:8\n");
        dlclose(handle);
        ck_assert_uint_eq(strlen(printed(trace + 1, 1)), strlen("#0  0x0123456789abcdef\n"));
    }
    /* Otherwise nothing stale could have been found. */
    ck_assert_uint_gt(reused, 0);
}
END_TEST

START_TEST(the_tables_of_an_unloaded_library_are_not_read)
{
    void *handle;
    caller *call = load(fixture("inputs/runtime", "plugin.so"), &handle);
    assert_ok(dwk_backtrace_refresh(backtrace, NULL));
    dlclose(handle);
    ucontext_t context = {0};
    context.uc_mcontext.gregs[REG_RIP] = (greg_t)(uintptr_t)call;
    ck_assert_uint_eq(dwk_backtrace_capture(backtrace, &context, trace, CAPACITY, &end), 1);
    ck_assert_uint_eq(end, DWK_BACKTRACE_NO_RULES);
}
END_TEST

static void copy_file(const char *from, char *name_template)
{
    static char bytes[1 << 17];
    FILE *file = fopen(from, "rb");
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    int descriptor = mkstemp(name_template);
    ck_assert_int_eq(write(descriptor, bytes, size), (ssize_t)size);
    close(descriptor);
}

START_TEST(a_library_that_was_replaced_on_disk_is_not_misread)
{
    char path[] = P_tmpdir "/dwarfkit-plugin-XXXXXX";
    char newer[] = P_tmpdir "/dwarfkit-plugin-XXXXXX";
    copy_file(fixture("inputs/runtime", _i ? "nameless-plugin.so" : "plugin.so"), path);
    copy_file(fixture("inputs/runtime", _i ? "other-nameless-plugin.so" : "other-plugin.so"),
              newer);
    void *handle;
    caller *call = load(path, &handle);
    assert_ok(dwk_backtrace_refresh(backtrace, NULL));
    rename(newer, path);
    call(take_trace);
    printed(trace + 1, 1);
    unlink(path);
    assert_holds(text, "the file has changed since it was loaded");
    ck_assert_ptr_null(strstr(text, " in "));
    ck_assert_ptr_null(strstr(printed(trace + 1, 1), "note:"));
    assert_holds(text, "+0x");
    dlclose(handle);
}
END_TEST

START_TEST(a_library_that_was_renamed_or_installed_again_is_read)
{
    char path[] = P_tmpdir "/dwarfkit-plugin-XXXXXX";
    char other[] = P_tmpdir "/dwarfkit-plugin-XXXXXX";
    copy_file(fixture("inputs/runtime", "nameless-plugin.so"), path);
    copy_file(fixture("inputs/runtime", "nameless-plugin.so"), other);
    void *handle;
    load(path, &handle)(take_trace);
    ck_assert_int_eq(_i ? rename(other, path) : rename(path, other), 0);
    printed(trace + 1, 1);
    unlink(_i ? path : other);
    assert_holds(text, " in plugin_call at ");
    dlclose(handle);
}
END_TEST

static size_t mapped_bytes(void)
{
    size_t total = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char *rest; fgets(text, sizeof text, maps);) {
        uint64_t begin = strtoull(text, &rest, 16);
        total += strstr(text, "plugin.so") ? strtoull(rest + 1, NULL, 16) - begin : 0;
    }
    fclose(maps);
    return total;
}

START_TEST(a_refresh_gives_back_the_files_of_unloaded_libraries)
{
    void *handle;
    load(fixture("inputs/runtime", "plugin.so"), &handle)(take_trace);
    printed(trace + 1, 1);
    size_t loaded = mapped_bytes();
    assert_ok(dwk_backtrace_refresh(backtrace, NULL));
    ck_assert_uint_eq(mapped_bytes(), loaded);
    dlclose(handle);
    ck_assert_uint_gt(mapped_bytes(), 0);
    assert_ok(dwk_backtrace_refresh(backtrace, NULL));
    ck_assert_uint_eq(mapped_bytes(), 0);
}
END_TEST

START_TEST(an_interrupted_frame_is_printed_at_its_own_address)
{
    ucontext_t context = {0};
    context.uc_mcontext.gregs[REG_RIP] = 0x1230;
    ck_assert_uint_eq(dwk_backtrace_capture(backtrace, &context, trace, CAPACITY, &end), 1);
    ck_assert_str_eq(printed(trace, 1), "#0  0x0000000000001230\n");

    int descriptor = memfd_create("trace", 0);
    assert_ok(dwk_backtrace_print_stack(printer, &context, descriptor, NULL));
    assert_holds(
        contents_of(descriptor),
        "#0  0x0000000000001230\nnote: the trace ends early: the last frame has no unwind rules");
}
END_TEST

static void *refresh_in_child(void *status)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(20);
        _exit(dwk_backtrace_refresh(backtrace, NULL));
    }
    waitpid(child, status, 0);
    return NULL;
}

static int fork_from_another_thread(struct dl_phdr_info *info, size_t size, void *status)
{
    (void)info, (void)size;
    pthread_t thread;
    pthread_create(&thread, NULL, refresh_in_child, status);
    return pthread_join(thread, NULL) == 0;
}

START_TEST(a_child_that_was_forked_under_the_loaders_lock_can_refresh)
{
    int status = -1;
    dl_iterate_phdr(fork_from_another_thread, &status);
    ck_assert_int_eq(status, 0);
}
END_TEST

static void *note_alternate_stack(void *stack)
{
    stack_t first;
    if (dwk_backtrace_install_stack(0, NULL) == DWK_OK && sigaltstack(NULL, &first) == 0 &&
        dwk_backtrace_install_stack(first.ss_size, NULL) == DWK_OK)
        sigaltstack(NULL, stack);
    return NULL;
}

START_TEST(an_alternate_stack_grows_and_goes_with_its_thread)
{
    stack_t stack = {0};
    pthread_t thread;
    pthread_create(&thread, NULL, note_alternate_stack, &stack);
    pthread_join(thread, NULL);
    ck_assert_uint_gt(stack.ss_size, (size_t)2 * DWK_BACKTRACE_PRINT_STACK);
    ck_assert_int_eq(msync(stack.ss_sp, 1, MS_ASYNC), -1);
}
END_TEST

/* Writes a function with a frame of `frame` bytes that calls its argument, and its `.eh_frame`. */
static dwk_bytes generate(uint8_t *page, uint8_t frame)
{
    // clang-format off
    const uint8_t code[] = {0x48, 0x83, 0xec, frame, 0xff, 0xd7, 0x48, 0x83, 0xc4, frame, 0xc3};
    const uint8_t records[] = {
        20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0,
        16, 0, 0, 0, 28, 0, 0, 0, 0xd0, 0xff, 0xff, 0xff, sizeof code, 0, 0, 0, 0,
        0x44, 0x0e, (uint8_t)(frame + 8),
    };
    // clang-format on
    memcpy(page, code, sizeof code);
    return (dwk_bytes){memcpy(page + 16, records, sizeof records), sizeof records};
}

START_TEST(generated_code_is_registered_and_replaced)
{
    enum {
        ROOM = 64,
        FUNCTIONS = 1000
    };
    /* Before an indirect call, UBSan reads the bytes ahead of the function. */
    uint8_t *mapping = mmap(NULL, ROOM * (FUNCTIONS + 1), PROT_READ | PROT_WRITE | PROT_EXEC,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(mapping != MAP_FAILED);
    uint8_t *pages = mapping + ROOM;
    for (uint8_t frame = 24; frame <= 56; frame += 32) {
        for (size_t i = 0; i < FUNCTIONS; i++) {
            uint8_t *code = pages + i * 7 % FUNCTIONS * ROOM;
            assert_ok(
                dwk_backtrace_add_code(backtrace, "jit\n", code, 11, generate(code, frame), NULL));
            memset(code + 16, 0, ROOM - 16);
        }
        assert_ok(dwk_backtrace_refresh(backtrace, NULL));
        for (uint8_t *code = pages; code < pages + ROOM * FUNCTIONS; code += ROOM) {
            caller *call;
            *(void **)&call = code;
            call(take_trace);
            ck_assert(end == DWK_BACKTRACE_COMPLETE && trace[1] == (uintptr_t)code + 6 &&
                      count > 4);
            if (code == pages)
                assert_holds(printed(trace + 1, 1), " (jit\\x0a+0x6)\n");
            assert_ok(dwk_backtrace_remove_code(backtrace, code, NULL));
            call(take_trace);
            ck_assert(count == 2 && end == DWK_BACKTRACE_NO_RULES);
        }
    }
    dwk_bytes records = generate(pages, 8);
    assert_status(dwk_backtrace_remove_code(backtrace, pages, NULL), DWK_NOT_FOUND);
    assert_status(dwk_backtrace_add_code(backtrace, NULL, pages, 0, records, NULL), DWK_E_ARGUMENT);
    assert_ok(dwk_backtrace_add_code(backtrace, NULL, pages + 8, 8, records, NULL));
    assert_status(dwk_backtrace_add_code(backtrace, NULL, pages, 9, records, NULL), DWK_E_ARGUMENT);
    records.size--;
    assert_status(dwk_backtrace_add_code(backtrace, NULL, pages, 8, records, NULL),
                  DWK_E_TRUNCATED);
    munmap(mapping, ROOM * (FUNCTIONS + 1));
}
END_TEST

static int shared_descriptor;

static void *print_in_thread(void *status)
{
    *(dwk_status *)status = dwk_backtrace_print(printer, trace, count, shared_descriptor, NULL);
    return NULL;
}

START_TEST(threads_print_at_once)
{
    take_trace();
    int pipe_ends[2];
    ck_assert_int_eq(pipe(pipe_ends), 0);
    shared_descriptor = pipe_ends[1];
    pthread_t threads[4];
    dwk_status statuses[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_create(&threads[i], NULL, print_in_thread, &statuses[i]);
    for (size_t i = 0; i < COUNT(threads); i++) {
        pthread_join(threads[i], NULL);
        assert_ok(statuses[i]);
    }
    memset(text, 0, sizeof text);
    ck_assert_int_gt(read(pipe_ends[0], text, sizeof text - 1), 0);
    close(pipe_ends[0]);
    close(pipe_ends[1]);
    ck_assert_uint_eq(occurrences(text, " in take_trace at "), COUNT(threads));
    ck_assert_uint_eq(occurrences(text, "libc_start_call_main.h:"), COUNT(threads));
}
END_TEST

static uintptr_t handler_frame;

static void print_in_handler(int number)
{
    (void)number;
    handler_frame = (uintptr_t)__builtin_frame_address(0);
    take_trace();
    dwk_backtrace_print(printer, trace, count, shared_descriptor, NULL);
}

/* Counted in GCC's builds, unless ThreadSanitizer needs to see the calls itself. */
static _Atomic size_t locks_taken;
#if !defined __SANITIZE_THREAD__ && !defined __clang__
int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    locks_taken++;
    while (pthread_mutex_trylock(mutex) == EBUSY)
        sched_yield();
    return 0;
}
#endif

/* The C library's debug file is compressed, so this takes every step of loading. */
START_TEST(printing_takes_no_lock_no_malloc_and_the_stated_stack)
{
    static uint8_t stack[8 * DWK_BACKTRACE_PRINT_STACK];
    memset(stack, 0xa5, sizeof stack);
    stack_t before_stack;
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, &before_stack);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = print_in_handler, .sa_flags = SA_ONSTACK},
              NULL);
    shared_descriptor = memfd_create("trace", 0);
    struct mallinfo2 before = mallinfo2();
    size_t locks_before = locks_taken;
    raise(SIGUSR1);
    size_t locks_in_handler = locks_taken - locks_before;
    struct mallinfo2 after = mallinfo2();
    ck_assert_uint_eq(locks_in_handler, 0);
    sigaltstack(&before_stack, NULL);
    ck_assert_mem_eq(&before, &after, sizeof before);
    assert_holds(contents_of(shared_descriptor), "pthread_kill.c:");

    size_t untouched = 0;
    while (stack[untouched] == 0xa5)
        untouched++;
    size_t used = handler_frame - (uintptr_t)(stack + untouched);
    printf("printing took %zu bytes of stack\n", used);
    ck_assert_uint_lt(used, DWK_BACKTRACE_PRINT_STACK);
}
END_TEST

START_TEST(every_memory_limit_leaves_a_trace)
{
    take_trace();
    size_t whole = 0;
    size_t reported = 0;
    for (uint64_t limit = 1; limit < 100000000; limit += limit / 4 + 50) {
        dwk_backtrace_printer_close(printer);
        dwk_backtrace_printer_options options = {sizeof options, .memory_limit = limit};
        assert_ok(dwk_backtrace_printer_open(backtrace, &options, &printer, NULL));
        uintptr_t twice[] = {trace[0], trace[0]};
        assert_holds(printed(twice, 2), "#1 ");
        ck_assert_uint_le(occurrences(text, "note: "), 1);
        whole += occurrences(text, " in take_trace at ") == 2;
        reported += occurrences(text, "past the memory limit");
    }
    ck_assert(whole > 0 && reported > 0);
}
END_TEST

static size_t allocations_left;

static void *allocate_few(void *user, size_t size)
{
    (void)user;
    return allocations_left-- != 0 ? malloc(size) : NULL;
}

static void release_block(void *user, void *block, size_t size)
{
    (void)user;
    (void)size;
    free(block);
}

START_TEST(each_allocation_of_set_up_may_fail)
{
    dwk_allocator allocator = {allocate_few, release_block, NULL};
    dwk_backtrace_options options = {sizeof options, &allocator};
    dwk_status status = DWK_E_NO_MEMORY;
    size_t allowed = 0;
    for (; status == DWK_E_NO_MEMORY; allowed++) {
        dwk_backtrace *opened;
        dwk_backtrace_printer *opened_printer = NULL;
        allocations_left = allowed;
        status = dwk_backtrace_open(&options, &opened, NULL);
        if (status == DWK_OK)
            status = dwk_backtrace_printer_open(opened, NULL, &opened_printer, NULL);
        dwk_backtrace_printer_close(opened_printer);
        dwk_backtrace_close(opened);
    }
    assert_ok(status);
    ck_assert_uint_gt(allowed, 5);
}
END_TEST

START_TEST(misuse_is_reported)
{
    dwk_backtrace_printer *second;
    assert_status(dwk_backtrace_printer_open(backtrace, NULL, &second, NULL), DWK_E_ARGUMENT);
    take_trace();
    dwk_error error;
    errno = EDOM;
    dwk_status status = dwk_backtrace_print(printer, trace, count, -1, &error);
    ck_assert(errno == EDOM && status == DWK_E_IO && error.system_error == EBADF);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("backtrace");
    tcase_add_checked_fixture(tests, open_backtrace, close_backtrace);
    tcase_add_loop_test(tests, each_library_is_found_with_or_without_a_refresh, 0, 2);
    tcase_add_loop_test(tests, a_library_that_was_renamed_or_installed_again_is_read, 0, 2);
    tcase_add_test(tests, a_refresh_gives_back_the_files_of_unloaded_libraries);
    tcase_add_test(tests, an_interrupted_frame_is_printed_at_its_own_address);
    tcase_add_test(tests, a_child_that_was_forked_under_the_loaders_lock_can_refresh);
    tcase_add_test(tests, an_alternate_stack_grows_and_goes_with_its_thread);
    tcase_add_test(tests, the_tables_of_an_unloaded_library_are_not_read);
    tcase_add_loop_test(tests, a_library_that_was_replaced_on_disk_is_not_misread, 0, 2);
    tcase_add_test(tests, generated_code_is_registered_and_replaced);
    tcase_add_test(tests, threads_print_at_once);
    tcase_add_test(tests, printing_takes_no_lock_no_malloc_and_the_stated_stack);
    tcase_add_test(tests, every_memory_limit_leaves_a_trace);
    tcase_add_test(tests, each_allocation_of_set_up_may_fail);
    tcase_add_test(tests, misuse_is_reported);
    return run_tests(tests);
}
