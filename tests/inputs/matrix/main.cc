// clang-format off
// With boxes.cc, a program that has most of what C++ puts in debug information.
#include "boxes.h"

namespace {
struct counter : store::base {
    int weight() const override { return ++uses; }
    mutable int uses = 0;
};
} // namespace

using store::box;
namespace alias = store::inner;

int store::base::*field = &store::base::id;
int (store::base::*method)() const = &store::base::weight;
void (*handlers[2])(int, ...);
const volatile char *const *(*table)[4];
decltype(nullptr) nothing;
store::list<int, char, box<long, 2>> mixed;
store::tagged<store::colour::green, true, 'x', 7ul> tag;

int main(int argc, char **)
{
    box<int, 3> numbers;
    box<box<const char *, 1>, 2> nested{};
    counter local;
    auto add = [&](int value) { return numbers.put(value + local.weight()); };
    for (int i = 0; i < argc; i++)
        add(i);
    try {
        return alias::total(static_cast<box<int, 3> &&>(numbers), local) + nested.count < 0;
    } catch (int code) {
        return code;
    }
}
