# A struct with more members than a name may visit, each through a pointer DIE of its own; then
# function types that double in length at every step.
.section .debug_abbrev
.uleb128 1, 0x11, 1, 0, 0
.uleb128 2, 0x13, 1, 0x03, 0x08, 0, 0
.uleb128 3, 0x0d, 0, 0x49, 0x13, 0, 0
.uleb128 4, 0x0f, 0, 0x49, 0x13, 0, 0
.uleb128 5, 0x15, 1, 0, 0
.uleb128 6, 0x05, 0, 0x49, 0x13, 0, 0
.byte 0

.section .debug_info
.set members, 120000
.long 2f-1f
1: .short 4
.long 0
.byte 8, 1, 2
.asciz "wide"
.set pointer, 19 + 5 * members
.rept members
.byte 3
.long pointer
.set pointer, pointer + 5
.endr
.byte 0
.rept members
.byte 4
.long 12
.endr
.byte 0
2:

.long 2f-1f
1: .short 4
.long 0
.byte 8, 1, 5, 0
.set previous, 12
.set next, 14
.rept 40
.byte 5, 6
.long previous
.byte 6
.long previous
.byte 0
.set previous, next
.set next, next + 12
.endr
.rept 1000
.byte 3
.long previous
.endr
.byte 0
2:
