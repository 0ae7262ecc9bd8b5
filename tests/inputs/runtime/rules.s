# One x86-64 function for each kind of rule, in .debug_frame alone.
    .cfi_sections .debug_frame
    .text
    .globl every_rule, no_progress, own_caller, no_cfa, endless_expression
every_rule:
    .cfi_startproc
    .cfi_def_cfa_offset 64
    .cfi_offset rbx, -16
    .cfi_val_offset rbp, -24
    .cfi_register r12, rbx
    .cfi_undefined r13
    .cfi_same_value rax
    .cfi_escape 0x16, 14, 2, 0x23, 5     # r14 is the CFA plus 5
    .cfi_offset 23, -48                  # xmm6
    .cfi_offset rsi, 4096                # past the stack
    nop
    .cfi_endproc
no_progress:
    .cfi_startproc
    .cfi_def_cfa_offset 0
    .cfi_offset rip, 0
    nop
    nop
    .cfi_endproc
own_caller:
    .cfi_startproc
    .cfi_same_value rip
    nop
    nop
    .cfi_endproc
no_cfa:
    .cfi_startproc simple
    nop
    .cfi_endproc
endless_expression:
    .cfi_startproc
    .cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff
    nop
    .cfi_endproc
