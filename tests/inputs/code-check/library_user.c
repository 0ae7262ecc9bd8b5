/* Puts dwarfkit's freestanding libraries through some work, for stepping through them. */
#include <dwarf/highlevel/formula.h>

void *memmove(void *to, const void *from, size_t size)
{
    volatile char *out = to;
    const char *in = from;
    for (size_t i = 0; i < size; i++)
        out[out < in ? i : size - 1 - i] = in[out < in ? i : size - 1 - i];
    return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
    return memmove(to, from, size);
}

void *memset(void *to, int byte, size_t size)
{
    for (volatile char *out = to; size > 0; size--)
        *out++ = (char)byte;
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    const unsigned char *a = left, *b = right;
    for (; size > 0; size--, a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

static bool discard(void *user, const char *text, size_t size)
{
    return !user && text && size;
}

void exercise_library(void)
{
    static const char text[] = "rbx saved at [[rsp + 8*r9 + 8] - 16]";
    static const dwk_cfi_params params = {.arch = DWK_ARCH_X86_64};
    uint8_t bytes[32];
    size_t size;
    dwk_formula_encode(text, sizeof text - 1, &params, bytes, sizeof bytes, &size, NULL);
    dwk_cfi_iter iter = dwk_cfi_begin((dwk_bytes){bytes, size}, &params);
    dwk_cfi_insn insn;
    while (dwk_cfi_next(&iter, &insn, NULL) == DWK_OK)
        dwk_formula_print(&insn, &params, (dwk_sink){discard, NULL}, NULL);
}
