// Functions whose plain names do not tell them apart. The test finds each by its line.
namespace app {
struct widget {
    int draw(char, ...) const & { return 1; }
    widget(long) {}
};
int parse(const int depth)
{
    auto outer = [](char *) {
        return [] { return 2; }();
    };
    struct local { static int get() { return 3; } };
    return outer(nullptr) + local::get() + depth;
}
static int parse(widget &, double) { return 4; }
template <class... T> int many(int, T...) { return 5; }
}
extern "C" int plain(int) { return 6; }
int main(int, char **)
{
    app::widget w(1);
    return w.draw('a') + app::parse(w, 1) + app::many(1, 'a', 2L) + plain(1);
}
