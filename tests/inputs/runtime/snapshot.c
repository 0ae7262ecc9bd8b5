// clang-format off
/* Faults, and faults again inside the handler. It then writes that second fault's registers, the
 * code that the first handler would return to, and the stack, for tests/drivers/unwind_target.c. */
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static struct { uint64_t registers[32], pc, vg, code_address; char code[16]; uint64_t stack; } saved;
static char *stack_top;
static volatile int *volatile nowhere;
static void *volatile sink;

static void save(int number, siginfo_t *info, void *ucontext)
{
    const mcontext_t *registers = &((ucontext_t *)ucontext)->uc_mcontext;
#ifdef __aarch64__
    memcpy(saved.registers, registers->regs, 31 * 8);
    saved.stack = saved.registers[31] = registers->sp;
    saved.pc = registers->pc;
#ifdef __ARM_FEATURE_SVE
    __asm__("cntd %0" : "=r"(saved.vg));
#endif
#else
    memcpy(saved.registers + 1, registers->__gregs + 1, 31 * 8);
    saved.stack = saved.registers[2];
    saved.pc = registers->__gregs[0];
#endif
    memcpy(saved.code, (void *)saved.code_address, sizeof saved.code);
    _exit(write(1, &saved, sizeof saved) < 0 || write(1, (void *)saved.stack, stack_top - (char *)saved.stack) < 0);
}

APART static void leaf(void) { *nowhere = 1; }

APART static void handler(int number)
{
    saved.code_address = (uintptr_t)__builtin_return_address(0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = save, .sa_flags = SA_SIGINFO}, 0);
    leaf();
    sink = 0;
}

APART static void victim(void) { *nowhere = 2; }

APART static void varying(int size)
{
    sink = __builtin_alloca(size);
    victim();
    sink = 0;
}

APART static void scalable(int size)
{
#ifdef __ARM_FEATURE_SVE
    __SVInt32_t vector;
    sink = &vector;
#endif
    varying(size);
    sink = 0;
}

int main(int argc, char **argv)
{
    stack_top = (char *)argv;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_NODEFER}, 0);
    scalable(argc * 100);
    return 1;
}
