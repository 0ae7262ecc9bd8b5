// clang-format off
// Dies in a member function, under a template and a lambda.
namespace zoo {
struct animal {
    int legs = 4;
    virtual ~animal() = default;
};
struct tagged {
    enum class kind : unsigned char { wild, tame = 200 } tag = kind::tame;
    static int made;
};
struct pet : virtual animal, tagged {
    double weight = 3.25;
    __attribute__((noinline)) int feed(const int &grams, bool twice);
};
int *volatile nowhere;

int pet::feed(const int &grams, bool twice)
{
    *nowhere = grams + twice;
    return legs;
}

template <typename Action> inline int repeat(int times, Action action)
{
    int total = 0;
    for (int turn = 0; turn < times; turn++)
        total += action(turn);
    return total;
}
} // namespace zoo

int main(int argc, char **)
{
    zoo::pet rex;
    zoo::pet *same = &rex;
    __asm__ volatile("" : : "g"(same) : "memory");
    int portion = 50 * argc;
    return zoo::repeat(argc + 2, [=](int turn) { return same->feed(portion, turn == argc); }) + 1;
}
