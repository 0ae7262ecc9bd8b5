# A reference from one .debug_info section into another, as only a relocation can say.
    .section .debug_abbrev,"",@progbits
    .byte 1, 0x11, 1, 0, 0              # a compile unit with children
    .byte 2, 0x34, 0, 0x49, 0x10, 0, 0  # a variable with DW_AT_type as DW_FORM_ref_addr
    .byte 3, 0x24, 0, 0, 0              # a base type
    .byte 0

    .macro header
    .long 2f - 1f
1:  .short 4
    .long 0
    .byte 8
    .endm

    .section .debug_info,"",@progbits,unique,1
    header
    .byte 1
type:
    .byte 3, 0
2:
    .section .debug_info,"",@progbits,unique,2
    header
    .byte 1, 2
    .long type
    .byte 0
2:
