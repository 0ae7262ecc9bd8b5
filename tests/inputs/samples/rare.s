# x86-64 frames with chosen rules.
    .macro function name, rules:vararg
    .globl \name
\name:
    .cfi_startproc
    .irp rule, \rules
    \rule
    .endr
    nop
    nop
    .cfi_endproc
    .endm

    function plain, ".cfi_def_cfa_offset 16"
    function saves_both, ".cfi_def_cfa_offset 24", ".cfi_offset rbp, -16", ".cfi_offset rbx, -24"
    function by_rbp, ".cfi_def_cfa rbp, 16", ".cfi_offset rbp, -16"
    function by_rbx, ".cfi_def_cfa rbx, 8"
    function outermost, ".cfi_undefined rip"
    function handler_return, .cfi_signal_frame
    function no_progress, ".cfi_def_cfa_offset 0", ".cfi_offset rip, 0"
    function loses_rbp, ".cfi_undefined rbp"
    function moves_rbp, ".cfi_register rbp, rbx"
    function saves_rbp_far, ".cfi_def_cfa_offset 272", ".cfi_offset rbp, -264"
    function saves_rsp, ".cfi_def_cfa_offset 16", ".cfi_offset rsp, -16"
    function returns_far, ".cfi_def_cfa_offset 65560", ".cfi_offset rip, -65544"
    function returns_by_rbx, ".cfi_return_column rbx"
    function huge, ".cfi_def_cfa_offset 0x100000010"
