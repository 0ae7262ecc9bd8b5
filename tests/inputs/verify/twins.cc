// Code for linkers to fold, to drop, and to choose one copy of.
#include <vector>

int first_twin(int value)
{
    return value * 7 + 3;
}

int second_twin(int value)
{
    return value * 7 + 3;
}

// Large enough that offsets into it reach the addresses of live code.
int never_called(std::vector<int> &values, int limit)
{
    int total = 0;
#pragma GCC unroll 64
    for (int i = 0; i < 64; i++) {
        int next = first_twin(total) % limit;
        values.push_back(next);
        total += next;
    }
    return total;
}
