# A push that the unwind table lacks, and a reference to no DIE in a second .debug_info section.
	.text
	.type unbalanced, @function
unbalanced:
	.cfi_startproc
	push %rax
	pop %rax
	ret
	.cfi_endproc
	.size unbalanced, . - unbalanced

	.section .debug_abbrev, "", @progbits
	.byte 1, 0x11, 1, 0, 0              # compile_unit, with children
	.byte 2, 0x34, 0, 0x49, 0x13, 0, 0  # variable: type, as ref4
	.byte 3, 0x11, 0, 0, 0              # compile_unit
	.byte 0

	.section .debug_info, "", @progbits, unique, 1
	.long 8
	.short 4
	.long 0
	.byte 8, 3

	.section .debug_info, "", @progbits, unique, 2
	.long 14
	.short 4
	.long 0
	.byte 8, 1, 2
	.long 13
	.byte 0
