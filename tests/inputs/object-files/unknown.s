# A relocation that makes no sense in a debug section, between two that do.
    .section .debug_str, "MS", @progbits, 1
    .skip 5
text:
    .section .debug_info, "", @progbits
    .long text
    .reloc ., R_X86_64_GOTPCREL, text
    .long 0
    .long text + 1
