# The unit and its function start at a plain 0. The line table has the assembler's relocation.
    .file 1 "bare.c"
    .text
    .loc 1 7
    nop
    .loc 1 8
    ret

    .section .debug_abbrev
    .byte 1, 0x11, 1, 0x10, 0x17, 0x11, 0x01, 0x12, 0x0b, 0, 0 # stmt_list, low_pc, high_pc
    .byte 2, 0x2e, 0, 0x03, 0x08, 0x11, 0x01, 0x12, 0x0b, 0, 0 # name, low_pc, high_pc
    .byte 0

    .section .debug_info
    .long 2f - 1f
1:  .short 4
    .long 0
    .byte 8, 1
    .long 0
    .quad 0
    .byte 2, 2
    .asciz "bare"
    .quad 0
    .byte 2, 0
2:
