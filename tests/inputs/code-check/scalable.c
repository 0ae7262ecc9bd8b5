/* Frames whose size depends on the vector length, for SVE and for RISC-V's vectors. */
#ifdef __riscv
#include <riscv_vector.h>
typedef vint32m1_t vector;
#define ADD(a, b) __riscv_vadd_vv_i32m1(a, b, 4)
#define KEEPS_VECTORS __attribute__((riscv_vector_cc))
#else
#include <arm_sve.h>
typedef svint32_t vector;
#define ADD(a, b) svadd_s32_x(svptrue_b32(), a, b)
#define KEEPS_VECTORS
#endif

long use(void *);
long use_two(void *, void *);
KEEPS_VECTORS vector transform(vector);

long one_vector(long a)
{
    vector local;
    return use(&local) + a;
}

long vectors_and_bytes(long a, long b)
{
    vector first, second, third;
    char bytes[5000];
    if (a < 0)
        return b;
    return use_two(&first, bytes) * a + use_two(&second, &third) * b;
}

#define FIVE(n) vector n##0, n##1, n##2, n##3, n##4
#define USE_FIVE(n) (use_two(&n##0, &n##1) + use_two(&n##2, &n##3) + use(&n##4))

long many_vectors(void)
{
    FIVE(a);
    FIVE(b);
    FIVE(c);
    FIVE(d);
    FIVE(e);
    FIVE(f);
    FIVE(g);
    return USE_FIVE(a) + USE_FIVE(b) + USE_FIVE(c) + USE_FIVE(d) + USE_FIVE(e) + USE_FIVE(f) +
           USE_FIVE(g);
}

KEEPS_VECTORS vector saves_every_vector(vector a)
{
    use(0);
    return a;
}

KEEPS_VECTORS vector saves_some_vectors(vector a, vector b, vector c)
{
    return ADD(ADD(transform(a), b), ADD(transform(b), c));
}

KEEPS_VECTORS vector with_a_variable_frame(vector a, long count)
{
    char variable[count];
    vector local;
    use_two(variable, &local);
    return ADD(a, local);
}
