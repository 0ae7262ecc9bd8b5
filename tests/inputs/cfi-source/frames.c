/* Frames that make compilers write escapes, remembered states and several epilogues. */
void use(void *, ...);
int test(int);

int realigned(int count)
{
    _Alignas(64) char aligned[64];
    char sized[count];
    use(aligned, sized, 1, 2, 3, 4, 5, 6, 7, 8, "a ; .cfi_escape 1 # /* \" string");
    return aligned[0];
}

int several_exits(int a, int b)
{
    if (a == 0)
        return b;
    for (int i = 0; i < a; i++) {
        if (test(i))
            return test(a + b);
    }
    return test(b) + a;
}

#if defined(__ARM_FEATURE_SVE)
#include <arm_sve.h>
svint32_t scalable(svint32_t vector)
{
    use(&vector);
    return vector;
}
#elif defined(__riscv_vector) && defined(__clang__)
typedef __rvv_int32m8_t vector_type;
__attribute__((riscv_vector_cc)) vector_type scalable(vector_type vector)
{
    use(&vector);
    return vector;
}
#endif
