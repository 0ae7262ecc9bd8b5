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
inline namespace v1
{
struct Tag {
    operator geo::Colour() const;
    bool operator<(int other) const;
};
Tag::operator geo::Colour() const
{
    return static_cast<Colour>(hidden);
}
bool Tag::operator<(int other) const
{
    return hidden < other;
}
} // namespace v1
} // namespace geo

int unused(int value)
{
    return twice(value + geo::hidden);
}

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
