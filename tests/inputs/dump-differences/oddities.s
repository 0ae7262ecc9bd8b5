# Each part is assembled alone, into an object of its name.

# Starts a unit whose root has the given pairs of attribute and form. Its values follow, then `9:`.
.macro unit version, suffix, pairs:vararg
    .section .debug_abbrev\suffix
    .uleb128 1, 0x11, 0, \pairs, 0, 0, 0
    .section .debug_info\suffix
    .long 9f - . - 4
    .short \version
    .if \version < 5
    .long 0
    .byte 8, 1
    .else
    .byte 1, 8
    .long 0
    .byte 1
    .endif
.endm

.macro cie id, version, column
    .long 8f - . - 4, \id
    .byte \version, 0, 1, 0x78
    .uleb128 \column
    .byte 0x0c, 7, 8, 0x90, 1
8:
.endm

.macro fde cie, start
    .long 8f - . - 4
    .long \cie
    .quad \start, 0x20
    .byte 0x44, 0x0e, 16, 0x86, 2
8:
.endm

# A DWARF 2 line table with one file. Its program follows, then `9:`.
.macro line_table opcode_base, header_length=7f-6f
    .long 9f - . - 4
    .short 2
    .long \header_length
6:  .byte 1, 1, 1, 4, \opcode_base
    .if \opcode_base == 4
    .byte 0, 1, 1
    .else
    .byte 0, 1, 1, 1, 1, 0, 0, 0, 1
    .endif
    .byte 0
    .asciz "a.c"
    .byte 0, 0, 0, 0
7:  .byte 0, 9, 2
    .quad 0x1000
.endm

.ifdef overlong
    unit 4,, 0x02, 0x18
    .byte 12, 0x91
    .fill 10, 1, 0xff
    .byte 0x01
9:
.endif

.ifdef vendor_operation
    unit 4,, 0x02, 0x18
    .byte 1, 0xee
9:
.endif

.ifdef old_call_ref
    unit 2,, 0x02, 0x0a
    .byte 6, 0x9a, 11, 0, 0, 0, 0x96
9:
.endif

.ifdef no_line_table
    unit 4,, 0x03, 0x08, 0x1b, 0x08
    .asciz "a.c", "/src"
9:
.endif

.ifdef old_addresses
    unit 4,, 0x03, 0x08
    .asciz "a.c"
9:
    .section .debug_addr
    .quad 0x1000, 0x2000
.endif

.ifdef late_address_base
    unit 4,, 0x2133, 0x17
    .long 16
9:
    .section .debug_addr
    .quad 0x1000, 0x2000, 0x3000
.endif

.ifdef padded_offsets
    unit 5,, 0x72, 0x17
    .long 12
9:
    .section .debug_str_offsets
    .long 0, 8, 5, 0, 0
    .section .debug_str
    .asciz "a.c"
.endif

# The one table leads to a root, which a search of the units would not take for a definition.
.ifdef apple_names
    unit 4,, 0x03, 0x08
    .asciz "main"
9:
    .section .debug_str
    .asciz "", "main"
    .section .apple_names
    .long 0x48415348, 1, 1, 1, 12, 3, 1
    .short 1, 0x13
    .long 0, 0x7c9a7f6a, 44, 1, 1, 8, 0
.endif

.ifdef vendor
    unit 4,, 0x2108, 0x0b, 0x210c, 0x0b
    .byte 3, 4
9:
.endif

.ifdef lone_split_unit
    unit 5, .dwo, 0x55, 0x23
    .byte 0
9:
.endif

.ifdef authenticated_pointer
    .section .debug_abbrev
    .uleb128 1, 0x11, 1, 0, 0,  2, 0x34, 0, 0x49, 0x11, 0, 0,  3, 0x0f, 0, 0, 0
    .uleb128 4, 0x4300, 0, 0x49, 0x11, 0x3e04, 0x0b, 0x3e09, 0x0b, 0x3e0a, 0x0b, 0, 0, 0
    .section .debug_info
    .long 9f - . - 4
    .short 4
    .long 0
    .byte 8, 1,  3,  4, 12, 2, 0, 1,  4, 12, 2, 1, 2,  4, 12, 2, 0, 3,  2, 13, 2, 18, 2, 23, 0
9:
.endif

.ifdef stray_bytes
    unit 4,, 0x02, 0x17
    .long 6
9:
    .section .debug_loc
    .byte 1, 2, 3, 4, 5, 6
    .quad 0x1000, 0x1010
    .byte 1, 0, 0x55
    .quad 0, 0
.endif

.ifdef dropped
    unit 5,, 0x55, 0x17
    .long 12
9:
    .section .debug_rnglists
    .long 9f - . - 4
    .short 5
    .byte 8, 0
    .long 0
    .byte 7
    .quad -2
    .byte 1, 7
    .quad 0x1000
    .byte 16, 0
9:
.endif

.ifdef small_base
    unit 2,, 0x10, 0x06
    .long 0
9:
    .section .debug_line
    line_table 4
    .byte 8, 9, 13, 0, 1, 1
9:
.endif

.ifdef damaged_lines
    .section .debug_line
    line_table 10, 0x100
    .byte 15, 0, 1, 1
9:
    line_table 10
    .byte 15, 20, 0, 1, 1
9:
.endif

.ifdef cfa_expression
    .cfi_startproc
    .cfi_def_cfa_offset 24
    nop
    .cfi_escape 0x0f, 3, 0x77, 8, 6
    nop
    .cfi_def_cfa_register %rbp
    nop
    .cfi_endproc
.endif

.ifdef cie_version
    .section .eh_frame, "a"
    cie 0, 3, 16
.endif

.ifdef late_cie
    .section .debug_frame
    fde 29, 0x1000
    cie -1, 1, 16
.endif

.ifdef terminator
    .section .eh_frame, "a"
    cie 0, 1, 16
    .long 0
    fde 26, 0x1000
.endif

.ifdef wide
    .section .debug_frame
    cie -1, 3, 0xffffffff
.endif

.ifdef eh_augmentation
    .section .eh_frame, "a"
    .long 24, 0
    .byte 1
    .asciz "eh"
    .quad 0
    .byte 1, 0x78, 16, 0x0c, 7, 8, 0x90, 1
    fde 32, 0x1000
.endif

.ifdef unknown_macro
    .section .debug_macinfo
    .byte 4, 5, 0
.endif

.ifdef macro_table
    .section .debug_macro
    .short 5
    .byte 4, 1, 0xe0, 0
    .byte 1, 7
    .asciz "ONE 1"
    .byte 2, 9
    .asciz "ONE"
    .byte 0
.endif

.ifdef old_index
    .section .gdb_index
    .long 5, 24, 40, 40, 60, 68
    .quad 0, 0x40
    .quad 0x1000, 0x1020
    .long 0
    .long 8, 0
    .long 1, 0
    .asciz "main"
.endif
