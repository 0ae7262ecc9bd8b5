/* Cortex-M firmware whose interrupt handler faults. The interrupt comes in `main`'s own calls or,
 * with IN_TASK, in a task on the process stack. */
#include <stdint.h>

#define KEPT __attribute__((noinline, used))
#define ICSR (*(volatile uint32_t *)0xe000ed04)
#define CPACR (*(volatile uint32_t *)0xe000ed88)

uint64_t main_stack[128], task_stack[128];
volatile uint32_t saved_msp, saved_psp;
volatile int seed;

/* The tables name it, and no exception is thrown. */
void __aeabi_unwind_cpp_pr0(void) {}
void __aeabi_unwind_cpp_pr1(void) __attribute__((alias("__aeabi_unwind_cpp_pr0")));

KEPT void halt(void)
{
    for (;;)
        seed++;
}

KEPT void HardFault_Handler(void)
{
    __asm__ volatile("mrs %0, msp; mrs %1, psp" : "=r"(saved_msp), "=r"(saved_psp));
    halt();
    seed = 0;
}

KEPT int breaks(int code)
{
    seed = code;
    __asm__ volatile("udf #0" : : "r"(code));
    return seed;
}

KEPT void PendSV_Handler(void)
{
    seed = breaks(seed + 40) + 1;
}

/* It pushes one word, so the processor must skip another to align its frame. */
void pend(volatile uint32_t *icsr, uint32_t bit);
__asm__(".text; .thumb_func; .type pend, %function\n"
        "pend: .fnstart; .cfi_startproc\n"
#ifdef MISALIGNED
        "push {r4}; .save {r4}; .cfi_def_cfa_offset 4; .cfi_offset r4, -4\n"
#endif
        "str r1, [r0]; dsb; isb; 1: b 1b\n"
        ".cfi_endproc; .fnend; .size pend, . - pend");

KEPT int work(int amount)
{
    volatile int on_stack = amount * 3;
#ifdef __ARM_FP
    float kept = (float)seed + 1.5f;
    __asm__ volatile("" : "+t"(kept));
#else
    int kept = 1;
#endif
    pend(&ICSR, 1 << 28);
    return on_stack + (int)kept;
}

KEPT void task(void)
{
    seed = work(seed + 7);
}

KEPT void task_exit(void)
{
    halt();
}

KEPT int main(void)
{
#ifdef IN_TASK
    __asm__ volatile("msr psp, %0; msr control, %1; isb; mov lr, %2; bx %3"
                     :
                     : "r"(task_stack + 128), "r"(2), "r"(task_exit), "r"(task)
                     : "lr");
#endif
    return work(seed + 5) + 1;
}

void Reset_Handler(void)
{
#ifdef __ARM_FP
    CPACR = 0xf << 20;
    __asm__ volatile("dsb; isb");
#endif
    seed = 0;
    seed = main();
}

__attribute__((section(".vectors"))) void (*const vectors[16])(void) = {
    (void (*)(void))(main_stack + 128), Reset_Handler, [3] = HardFault_Handler, [14] = PendSV_Handler};
