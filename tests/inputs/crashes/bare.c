/* A program with no C library, whose entry point does not say that it is the outermost frame. */
int enter(int value);

#ifdef IN_ASSEMBLY
__asm__(".globl _start\n_start: mov %rsp, %rbp\n call enter\n hlt");
#else
void _start(void)
{
    for (;;)
        enter(1);
}
#endif
