; Code in two sections, and data.
global _start
section .text
_start: call leave_now
section .text.exit exec
leave_now:
        mov eax, 60
        mov edi, [rel status]
        syscall
section .data
status: dd 0
