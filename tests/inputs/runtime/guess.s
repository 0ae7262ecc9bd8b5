# For x86-64 and x86: a function with unwind rules, and one with none.
    .text
    .globl caller, after_call, bare, after_bare_call
caller:
    .cfi_startproc
    nop
    .cfi_adjust_cfa_offset 16
    call bare
after_call:
    ret
    .cfi_endproc
bare:
    call caller
after_bare_call:
    ret
