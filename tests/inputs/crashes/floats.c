/* Values that live across calls, in the registers that calls keep. */
#include <stdlib.h>

volatile double source = 2.5;
volatile int number = 11;
int enter(int value);

__attribute__((noipa)) static double inner(int count, ...)
{
    double ratio = source * 3;
    float part = (float)source + 1;
    int tripled = number * 3;
    __builtin_va_list rest;
    __builtin_va_start(rest, count);
    volatile char room[700] = {(char)__builtin_va_arg(rest, int)};
    __builtin_va_end(rest);
#ifdef ABORTS
    if (room[0])
        abort();
#endif
    int result = enter(room[0]);
    return ratio * result + part + tripled * result;
}

__attribute__((noipa)) static double outer(int length)
{
    double ratio = source * 5;
    float part = (float)source + 2;
    int doubled = number * 2;
    volatile char varying[length];
    varying[0] = 1;
    double result = inner(1, varying[0]);
    return ratio * result + part + doubled * number;
}

int main(void)
{
    return (int)outer(number) + 1;
}
