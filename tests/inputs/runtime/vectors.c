/* The vector lives across the call, so the frame's size depends on the vector length. */
#ifdef __aarch64__
#include <arm_sve.h>
void hold_vector(int *data, void (*inner)(void))
{
    svint32_t kept = svld1_s32(svptrue_b32(), data);
    inner();
    svst1_s32(svptrue_b32(), data, kept);
}
#elif defined __riscv
#include <riscv_vector.h>
void hold_vector(int *data, void (*inner)(void))
{
    vint32m1_t kept = __riscv_vle32_v_i32m1(data, 4);
    inner();
    __riscv_vse32_v_i32m1(data, kept, 4);
}
#else
void hold_vector(int *data, void (*inner)(void))
{
    inner();
    *data = 0;
}
#endif
