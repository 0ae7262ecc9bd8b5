// clang-format off
namespace store {

enum class colour : unsigned char { red, green };

struct base {
    virtual ~base();
    virtual int weight() const = 0;
    int id = 1;
    static constexpr int version = 4;
};

template <typename T, int N> class box {
public:
    struct slot {
        T value;
    };
    int put(const T &value)
    {
        slots[count % N].value = value;
        return ++count;
    }
    const T &operator[](int index) const & { return slots[index].value; }
    int count = 0;

private:
    slot slots[N] = {};
};

template <typename... Items> struct list {};
template <colour C, bool B, char L, unsigned long U> struct tagged {};

inline namespace inner {
int total(box<int, 3> &&numbers, const base &extra);
}

} // namespace store
