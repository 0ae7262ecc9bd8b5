// clang-format off
#include "boxes.h"

store::base::~base() = default;

int store::inner::total(box<int, 3> &&numbers, const base &extra)
{
    int sum = extra.weight() + base::version;
    for (int i = 0; i < numbers.count && i < 3; i++)
        sum += numbers[i];
    if (sum > 1000)
        throw sum;
    return sum;
}
