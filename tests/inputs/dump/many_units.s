# Enough units to share among threads. Every 150th has a string offset that leads nowhere.
.section .debug_abbrev
.uleb128 1, 0x11, 1, 0x03, 0x0e, 0, 0
.uleb128 2, 0x34, 0, 0x3b, 0x05, 0, 0
.byte 0
.section .debug_str
.asciz "unit"
.section .debug_info
.set index, 0
.rept 600
.long 2f-1f
1: .short 4
.long 0
.byte 8, 1
.long (index % 150 == 149) & (0x1000 + index)
.rept 200
.byte 2
.short index
.endr
.byte 0
2:
.set index, index + 1
.endr
