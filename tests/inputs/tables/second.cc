#include "shapes.h"

namespace geo
{
namespace
{
volatile int hidden;
}
namespace deep
{
thread_local int total;
}
} // namespace geo

volatile int größe;

int measure(geo::Crate &crate, geo::Colour colour)
{
    geo::Pair<int> pair = {crate.get(), geo::hidden};
    int local = twice(pair.sum());
    if (colour == geo::red)
        goto done;
    local += geo::deep::total + geo::Box::made + crate.get();
done:
    return local + größe;
}
