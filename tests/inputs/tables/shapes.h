#define SIDES 4
#define AREA(w, h) ((w) * (h))

namespace geo
{
struct Box {
    int width, height;
    int get() const;
    static int made;
};
template <typename T> struct Pair {
    T first, second;
    T sum() const
    {
        return first + second;
    }
};
enum Colour {
    red,
    green
};
typedef Box Crate;
} // namespace geo

static inline __attribute__((always_inline)) int twice(int value)
{
    return value * 2;
}

int measure(geo::Crate &crate, geo::Colour colour);
