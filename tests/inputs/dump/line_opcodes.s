# Every line instruction, known and unknown; a dropped sequence; then VLIW and embedded source.
.section .debug_line
.long 2f-1f
1: .short 4
.long 4f-3f
3: .byte 2,1,1,-5,14,15, 0,1,1,1,1,0,0,0,1,0,0,1,0,2
.asciz "dir"
.byte 0
.asciz "file"
.byte 1,2,3,0
4: .byte 0,9,2
.quad 0x100
.byte 1, 2,3, 3,0x7f, 4,1, 5,9, 6, 7, 8, 9,4,0, 10, 11, 12,3, 13, 14,1,2
.byte 0,2,4,5, 0x50, 0,6,3,0x61,0,1,2,3, 0,3,0x80,1,2, 0,0, 1, 0,1,1
.byte 0,9,2
.quad -1
.byte 0x50, 2,4, 0x50, 0,1,1
2:

.long 2f-1f
1: .short 5
.byte 8,0
.long 4f-3f
3: .byte 2,3,1,-5,14,10, 0,1,1,1,1,0,0,0,1
.byte 1, 1,8, 1
.asciz "dir"
.byte 4, 1,8, 3,0xb, 4,0xb, 0x81,0x40,8, 1
.asciz "file"
.byte 1,2
.asciz "int x;\n"
4: .byte 2,4, 8, 0x66, 0,1,1
2:
