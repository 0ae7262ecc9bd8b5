namespace ns
{
struct keyed {
    virtual void key();
    long payload[3];
};
} // namespace ns

struct base {
    short tag;
};
struct shared {
    int count;
};
struct derived : base, virtual shared {
    static int instances;
    union {
        char narrow;
        double wide;
    };
    derived *next;
};
struct opaque;
enum sign {
    minus = -1,
    plus = 1
};
typedef const volatile int guarded;

derived object;
ns::keyed keyed_object;
extern guarded matrix[3][200] = {};
extern guarded scalar = 1;
struct open_ended {
    int size;
    char none[0];
    char rest[];
} tails;
opaque *handle;
const void *anything;
sign direction;
void (ns::keyed::*method)();
short base::*field;
