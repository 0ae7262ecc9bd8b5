// Member functions, templates and exceptions, with no header, for targets that have no library here.
struct shape {
    virtual ~shape() {}
    virtual int area() const = 0;
    static int count;
    unsigned kind : 3;
};
int shape::count;

template <typename T, int N> struct box : virtual shape {
    T sides[N];
    int area() const override
    {
        T product = 1;
        for (T side : sides)
            product *= side;
        if (product < 0)
            throw product;
        return product;
    }
};

int measure(const shape &item, int (shape::*how)() const);

int main(int argc, char **)
{
    box<int, 3> item;
    for (int i = 0; i < 3; i++)
        item.sides[i] = [&] { return argc - i; }();
    try {
        return measure(item, &shape::area);
    } catch (int code) {
        return code + shape::count;
    } catch (...) {
        return 1;
    }
}
