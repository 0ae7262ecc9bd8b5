#include <csignal>

template <typename T> inline void keep_one(T &value) { __asm__ volatile("" : : "r"(&value) : "memory"); }
template <typename... T> inline void keep(T &...values) { (keep_one(values), ...); }

namespace shapes {
enum class colour : unsigned char { red, green = 200 };
enum plain { first = -1, second };
struct point { int x, y; static int made; };
struct named { const char *name; };
struct spot : point, named { float weight; };
struct base { int id; virtual int area() { return id; } virtual int sides() { return 0; } int plain_method(); };
struct left : virtual point { int l; };
struct right : virtual point { int r; };
struct diamond : left, right { int d; };
struct empty {};
template <typename T, int N> struct box { T items[N]; };
struct holder { int &target; };
int point::made = 5;
int base::plain_method() { return 1; }
box<box<const char *, 1>, 2> nested_boxes = {{{{"a"}}, {{"b"}}}};
}
using namespace shapes;

int twice(int number) { return 2 * number; }

__attribute__((noinline)) void show(const point &given, int count)
{
    int whole = -42;
    bool yes = true;
    double real = 0.5;
    char16_t unit16 = u'é';
    char32_t unit32 = U'😀';
    wchar_t broad_letter = L'w';
    const char8_t *utf8 = u8"grüß";
    const char16_t *utf16 = u"a😀";
    wchar_t broad[8] = L"wide";
    colour hue = colour::green;
    plain order = first;
    point place = {1, -2};
    spot child = {{3, 4}, {"spot"}, 0.25f};
    base shape;
    shape.id = 8;
    diamond both;
    both.x = 1, both.y = 2, both.l = 3, both.r = 4, both.d = 5;
    empty nothing;
    box<short, 3> shorts = {{1, 2, 3}};
    box<point, 20> points = {};
    int &alias = whole;
    point &&moved = static_cast<point &&>(place);
    holder holds = {whole};
    decltype(nullptr) null = nullptr;
    int point::*field = &point::y, point::*no_field = nullptr;
    const char *spot::*inherited = &spot::name;
    int (base::*method)() = &base::plain_method, (base::*no_method)() = nullptr;
    int (base::*virtual_method)() = &base::sides;
    int (*function)(int) = twice;
    int (&function_alias)(int) = twice;
    union { int number; char letter; } either = {65};
    constexpr long constant = -7;
#define ALL                                                                                        \
    keep(whole, yes, real, unit16, unit32, broad_letter, utf8, utf16, broad, hue, order, place,    \
         child, shape, both, nothing, shorts, points, alias, moved, holds, null, field, no_field,  \
         inherited, method, no_method, virtual_method, function, either, constant, given, count)
    ALL;
    std::raise(SIGABRT);
    ALL;
    function_alias(1);
}

int main(int argc, char **)
{
    show({argc, 9}, argc + 2);
}
