/* Checks dwk_backtrace_capture on the machine that it is built for, against the return addresses
 * that each function notes as it is called. Prints the bytes of stack that a capture took. */
#include <dwarf/highlevel/backtrace.h>

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define APART __attribute__((noinline))
#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _Exit(1)))

/* Runs `call` with the function's return address noted. */
#define NOTED(call)                                                                                \
    do {                                                                                           \
        noted[depth++] = (uintptr_t)__builtin_return_address(0);                                   \
        call;                                                                                      \
        depth--;                                                                                   \
    } while (0)

enum {
    CAPACITY = 64,
    STACK_SIZE = 256 * 1024,
    PAINT = 0xa5,
};

typedef void action(void);

static dwk_backtrace *backtrace;
static volatile uintptr_t noted[CAPACITY];
static volatile size_t depth;
static uintptr_t trace[CAPACITY];
static dwk_backtrace_end end;
static sigjmp_buf escape;
static void *volatile sink;

/* The noted addresses must follow the first `skipped` entries. */
static void expect_noted(size_t count, size_t skipped)
{
    EXPECT(count >= skipped + depth);
    for (size_t i = 0; i < depth; i++)
        EXPECT(trace[skipped + i] == noted[depth - 1 - i]);
}

/* The first round fills the cache, and the second runs on it. */
APART static void capture_here(void)
{
    noted[depth++] = (uintptr_t)__builtin_return_address(0);
    for (int round = 0; round < 2; round++) {
        errno = EDOM;
        expect_noted(dwk_backtrace_capture(backtrace, NULL, trace, CAPACITY, &end), 1);
        EXPECT(errno == EDOM);
        EXPECT(trace[0] - (uintptr_t)capture_here < 1024);
    }
    depth--;
}

APART static void with_plain_frame(action *inner)
{
    NOTED(inner());
}

APART static void with_huge_frame(action *inner)
{
    char local[150000];
    sink = local;
    NOTED(with_plain_frame(inner));
}

/* GCC describes this frame with expressions on x86-64, and Clang keeps a base pointer. */
APART static void with_realigned_frame(action *inner, size_t size)
{
    _Alignas(128) char fixed[128];
    sink = fixed;
    sink = __builtin_alloca(size);
    NOTED(with_huge_frame(inner));
}

APART static void with_varying_frame(action *inner)
{
    sink = __builtin_alloca(depth + 40);
    NOTED(with_realigned_frame(inner, depth + 24));
}

#ifdef __x86_64__
/* Its CFA is in rbx, as in the loader's lazy binding: the quick walk does not follow that. */
void with_cfa_in_rbx(action *inner, volatile uintptr_t *own, volatile uintptr_t *callee);
__asm__(".text\n"
        "with_cfa_in_rbx:\n"
        ".cfi_startproc\n"
        "mov (%rsp), %rax; mov %rax, (%rsi); lea 1f(%rip), %rax; mov %rax, (%rdx)\n"
        "push %rbx; .cfi_def_cfa_offset 16; .cfi_offset rbx, -16\n"
        "mov %rsp, %rbx; .cfi_def_cfa_register rbx\n"
        "sub $64, %rsp; call *%rdi\n"
        "1: mov %rbx, %rsp; pop %rbx; .cfi_def_cfa rsp, 8\n"
        "ret\n"
        ".cfi_endproc\n");

APART static void check_unusual_cfa(void)
{
    uintptr_t unused;
    NOTED(with_cfa_in_rbx(capture_here, &noted[depth++], &unused); depth--);
    EXPECT(end == DWK_BACKTRACE_COMPLETE && trace[1] == unused);
}
#else
static void check_unusual_cfa(void)
{
}
#endif

APART static void *check_calls(void *in_thread)
{
    NOTED(with_varying_frame(capture_here));
#ifdef __riscv
    /* Debian 12's C library has no unwind rules for the function that starts a thread. */
    if (in_thread && end == DWK_BACKTRACE_NO_RULES)
        return NULL;
#endif
    EXPECT(end == DWK_BACKTRACE_COMPLETE);
    check_unusual_cfa();
    return in_thread;
}

static void check_capacity(void)
{
    size_t whole = dwk_backtrace_capture(backtrace, NULL, trace, CAPACITY, NULL);
    EXPECT(dwk_backtrace_capture(backtrace, NULL, trace, whole, &end) == whole);
    EXPECT(end == DWK_BACKTRACE_COMPLETE);
    trace[whole - 1] = 0;
    EXPECT(dwk_backtrace_capture(backtrace, NULL, trace, whole - 1, &end) == whole - 1);
    EXPECT(end == DWK_BACKTRACE_FULL && trace[whole - 1] == 0);
    EXPECT(dwk_backtrace_capture(backtrace, NULL, NULL, 0, &end) == 0 && end == DWK_BACKTRACE_FULL);
}

static ucontext_t faulted;
static size_t entries_before_noted;
static unsigned char *alternate_stack;
static size_t stack_used;

static void on_fault(int number, siginfo_t *info, void *ucontext)
{
    (void)number;
    (void)info;
    for (int round = 0; round < 2; round++) {
        expect_noted(dwk_backtrace_capture(backtrace, ucontext, trace, CAPACITY, &end),
                     entries_before_noted);
        EXPECT(end == DWK_BACKTRACE_COMPLETE);
        uintptr_t interrupted = trace[0];

        /* From here, the handler and the signal's trampoline come first. */
        expect_noted(dwk_backtrace_capture(backtrace, NULL, trace, CAPACITY, &end),
                     2 + entries_before_noted);
        EXPECT(end == DWK_BACKTRACE_COMPLETE && trace[2] == interrupted);
    }
    size_t untouched = 0;
    while (alternate_stack[untouched] == PAINT)
        untouched++;
    stack_used = (size_t)((unsigned char *)&untouched - alternate_stack) - untouched;
    faulted = *(ucontext_t *)ucontext;
    siglongjmp(escape, 1);
}

APART static void store_to_null(void)
{
    static int *volatile nowhere;
    NOTED(*nowhere = 1);
}

APART static void call_null(void)
{
    static action *volatile nothing;
    NOTED(nothing());
}

static void check_fault(action *fault, size_t entries_before)
{
    entries_before_noted = entries_before;
    if (sigsetjmp(escape, 1) == 0)
        with_varying_frame(fault);
    EXPECT(depth > 0);
    depth = 0;
}

static void check_signals(void)
{
    alternate_stack = memset(malloc(STACK_SIZE), PAINT, STACK_SIZE);
    stack_t stack = {.ss_sp = alternate_stack, .ss_size = STACK_SIZE};
    struct sigaction handler = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    EXPECT(sigaltstack(&stack, NULL) == 0 && sigaction(SIGSEGV, &handler, NULL) == 0);
    check_fault(call_null, 2);
    check_fault(store_to_null, 1);
    signal(SIGSEGV, SIG_DFL);
}

static uint64_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 20;
}

/* Captures from a page of noise between two that fault. The noise is made of real return
 * addresses and of pointers in and around the page, so that walks get somewhere. */
static void check_smashed_stacks(void)
{
    const size_t size = 65536;
    char *pages = mmap(NULL, 3 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(pages != MAP_FAILED && mprotect(pages + size, size, PROT_READ | PROT_WRITE) == 0);
    uintptr_t *words = (uintptr_t *)(pages + size);
    for (size_t i = 0; i < size / sizeof *words; i++)
        words[i] = next_random() % 4 != 0 ? noted[next_random() % 5]
                                          : (uintptr_t)pages + next_random() % (3 * size);
    size_t ends[4] = {0};
    size_t longest = 0;
    for (int round = 0; round < 3000; round++) {
        uintptr_t pc = noted[next_random() % 5];
        uintptr_t stack_pointer = (uintptr_t)words + next_random() % (size + 512) / 8 * 8;
        uintptr_t frame_pointer = round % 3 ? stack_pointer + 64 : next_random();
        mcontext_t *registers = &faulted.uc_mcontext;
#if defined(__x86_64__)
        registers->gregs[REG_RIP] = (greg_t)pc;
        registers->gregs[REG_RSP] = (greg_t)stack_pointer;
        registers->gregs[REG_RBP] = (greg_t)frame_pointer;
#elif defined(__aarch64__)
        registers->pc = pc;
        registers->sp = stack_pointer;
        registers->regs[29] = frame_pointer;
#else
        registers->__gregs[0] = pc;
        registers->__gregs[2] = stack_pointer;
        registers->__gregs[8] = frame_pointer;
#endif
        size_t count = dwk_backtrace_capture(backtrace, &faulted, trace, CAPACITY, &end);
        EXPECT(count >= 1 && trace[0] == pc + 1 && end < 4);
        ends[end]++;
        longest = count > longest ? count : longest;
    }
    EXPECT(ends[DWK_BACKTRACE_BAD_STACK] > 100 && ends[DWK_BACKTRACE_NO_RULES] > 100 &&
           longest > 3);
}

static void run_in_fiber(void)
{
    with_varying_frame(capture_here);
}

static void check_fiber(void)
{
    ucontext_t back;
    ucontext_t fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE};
    fiber.uc_link = &back;
    makecontext(&fiber, run_in_fiber, 0);
    EXPECT(swapcontext(&back, &fiber) == 0);
}

int main(void)
{
    EXPECT(dwk_backtrace_open(NULL, &backtrace, NULL) == DWK_OK);
    check_signals();
    check_smashed_stacks();
    check_calls(NULL);
    check_capacity();
    check_fiber();
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, check_calls, trace) == 0 &&
           pthread_join(thread, NULL) == 0);
    dwk_backtrace_close(backtrace);
    printf("%zu\n", stack_used);
    return 0;
}
