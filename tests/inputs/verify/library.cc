// Templates, lambdas, virtual bases and exceptions, for optimisers to rearrange.
#include <algorithm>
#include <vector>

int first_twin(int value);
int second_twin(int value);

struct empty {};
struct named {
    virtual ~named() = default;
    virtual int weight() const = 0;
    [[no_unique_address]] empty tag;
};
struct left : virtual named {
    int count : 3;
};
struct both : left, virtual named {
    std::vector<int> values;
    int weight() const override
    {
        return values.empty() ? throw 1 : values.front();
    }
};

int main(int argc, char **)
{
    both item;
    for (int i = 0; i < argc * 9; i++)
        item.values.push_back(first_twin(i) ^ second_twin(argc));
    std::sort(item.values.begin(), item.values.end(), [&](int a, int b) { return a % argc < b; });
    try {
        return static_cast<named &>(item).weight();
    } catch (int code) {
        return code;
    }
}
