/* FLASH and RAM come from the command line. As in vendors' scripts, ARM's tables get other names. */
ENTRY(Reset_Handler)
SECTIONS
{
    .text FLASH : { KEEP(*(.vectors)) *(.text*) *(.rodata*) *(.ARM.extab*) }
    .ARM : { *(.ARM.exidx*) }
    .bss RAM (NOLOAD) : { *(.bss*) *(COMMON) }
}
