// Each variable's type is spelled again in test_type_name.c.
template <auto... Values> struct values {
};
template <class... Types> struct types {
};
template <template <class...> class Template> struct holder {
};
enum colour {
    red,
    green
};

namespace outer
{
namespace
{
struct hidden {
};
} // namespace
template <class T> struct box {
    struct lid;
    template <class U> int put(U) const;
    int size;
};
template <class T> struct box<T>::lid {
};
template <class T> template <class U> int box<T>::put(U) const
{
    return size;
}
} // namespace outer

values<(short)-1, (unsigned short)2, -3, 4u, 5l, 6ul, 7ll, 8ull, true, green> integers;
values<'a', '\n', '\'', (char)200, (unsigned char)7> characters;
values<L'w', u'\u20ac'> wide;
values<> empty;
types<types<>, void, int(int) const, int[2], outer::box<int>> mixed;
holder<types> held;
outer::box<long>::lid lid;
outer::hidden secret;
int outer::box<int>::*field;
int (outer::box<int>::*method)(char) const &&;
void(__attribute__((ms_abi)) * foreign)();
decltype(nullptr) nothing;

int use(const outer::box<int> &box)
{
    return box.put('c') + sizeof secret + (&secret != nullptr);
}
