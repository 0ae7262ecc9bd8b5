// Given an argument, it reads freed memory or races with another thread.
#include <pthread.h>

namespace shop {
template <class T> struct box { T item; };
box<box<int>> stock[4];
static long sold;

__attribute__((noinline)) int price(int count) { return count * 3; }
__attribute__((noinline)) int price(box<box<int>> *nested, decltype(nullptr)) { return nested->item.item; }
__attribute__((noinline)) int operator+(box<int> left, int right) { return left.item + right; }

static inline int inlined(box<box<int>> *nested) { return price(nested, nullptr) + 1; }

__attribute__((noinline)) int misuse(int count)
{
    char label[24] = {};
    auto *nested = new box<box<int>>[count];
    auto first = [](box<box<int>> *gone) __attribute__((noinline)) { delete[] gone; };
    auto second = [&](int index) __attribute__((noinline)) { return inlined(nested) + label[index]; };
    first(nested);
    return second(count) + 1;
}

void *sell(void *) { sold++; return nullptr; }
}

int main(int argc, char **argv)
{
    if (argc == 2)
        return shop::misuse(argc);
    pthread_t thread;
    pthread_create(&thread, nullptr, shop::sell, argv);
    shop::sell(nullptr);
    pthread_join(thread, nullptr);
    return shop::price(argc) + (shop::stock[argc].item + 1) + shop::sold < 0;
}
