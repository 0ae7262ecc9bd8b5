#include "shapes.h"
#undef SIDES

int total;
const int limit = 7;

int geo::Box::made;

__attribute__((noinline)) int geo::Box::get() const
{
    return AREA(width, height);
}

__attribute__((noinline)) int get()
{
    static volatile int calls;
    return calls + twice(total);
}

int main(int argc, char **)
{
    geo::Crate crate = {argc, limit};
    return measure(crate, geo::green) + get();
}
