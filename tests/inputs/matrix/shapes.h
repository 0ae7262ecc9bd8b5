// clang-format off
#define LIMIT 100
#define SQUARED(x) ((x) * (x))

enum kind { CIRCLE = -1, SQUARE, TRIANGLE = 300 };

typedef struct shape {
    enum kind kind;
    union {
        int side;
        double radius;
    } size;
    unsigned visible : 1;
    signed layer : 5;
    struct shape *next;
    int (*measure)(const struct shape *);
    char label[8];
} shape;

int area(const shape *item);
double scale(int value, double factor);

static inline int clamp(int value, int low, int high)
{
    if (value < low)
        return low;
    return value > high ? high : value;
}
