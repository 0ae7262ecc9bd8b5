/* The test stops `take` at the label `stop`, where the arguments are still in their registers. */
struct halves {
    long first;
    long second;
};

struct flags {
    unsigned top : 3;
    unsigned rest : 9;
};

int in_memory = 0x01020304;
struct flags flags = {5, 0x123};

void take(int number, short small, float single, double twice, long first, long second)
{
    struct halves pair = {first, second};
    const short constant = -300;
    int computed = number + 5;
    double folded = 0.75;
    __asm__ volatile(".globl stop\nstop:" ::"r"(number), "r"(small), "w"(single), "w"(twice),
                     "r"(pair.first), "r"(pair.second));
}
