/* Puts 0x100 plus its DWARF number in each general register, and `marker` in the second vector
 * register and, on x86, 1.0 in st1. Then it runs an illegal instruction at `fault`. */
    .text
    .globl _start, fault, marker
_start:
#if defined(__x86_64__)
    movups marker(%rip), %xmm1
    fld1
    fldz
    .set number, 0
    .irp name, rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15
    mov $0x100 + number, %\name
    .set number, number + 1
    .endr
fault:
    ud2
#elif defined(__i386__)
    movups marker, %xmm1
    fld1
    fldz
    .set number, 0
    .irp name, eax, ecx, edx, ebx, esp, ebp, esi, edi
    mov $0x100 + number, %\name
    .set number, number + 1
    .endr
fault:
    ud2
#else
    .irp number, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
    mov x\number, 0x100 + \number
    .endr
fault:
    udf 0
#endif

    .data
marker:
    .ascii "sixteen bytes..."
