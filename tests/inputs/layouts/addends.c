// clang-format off
/* gold drops `.text` here, and leaves `ghost` at its offset there, which is inside `entry`. */
void filler(void) { __asm__ volatile(".skip 0x300, 0x90"); }
void ghost(void) { __asm__ volatile(".skip 0x10, 0x90"); }
__attribute__((section(".text.kept"))) void entry(void) { __asm__ volatile(".skip 0x400, 0x90"); }
