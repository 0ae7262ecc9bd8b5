// Throws through a clean-up and past a handler of another type, for personality.cc to steer.
#include <cstdio>
#include <stdexcept>

struct guard {
    const char *name;
    ~guard()
    {
        std::printf("destroyed %s\n", name);
    }
};

[[gnu::noinline]] static void fail(int kind)
{
    guard inner{"inner"};
    if (kind == 0)
        throw std::out_of_range("too far");
    if (kind == 1)
        throw 42;
    throw 2.5;
}

[[gnu::noinline]] static void attempt(int kind)
{
    try {
        fail(kind);
    } catch (int number) {
        std::printf("caught int %d\n", number);
    }
}

int main()
{
    for (int kind = 0; kind < 3; kind++) {
        try {
            attempt(kind);
        } catch (const std::runtime_error &) {
            std::puts("caught runtime_error");
        } catch (const std::logic_error &error) {
            std::printf("caught logic_error %s\n", error.what());
        } catch (...) {
            std::puts("caught something else");
        }
    }
}
