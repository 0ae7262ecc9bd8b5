/* Each variable has the compiler's alignment of its type beside it. */
#define ALIGNED(name, ...)                                                                         \
    __typeof__(__VA_ARGS__) name;                                                                  \
    int name##_alignment = _Alignof(__typeof__(name))

typedef int four __attribute__((vector_size(16)));
typedef int raised __attribute__((aligned(32)));
struct pair { char tag; double value; };

ALIGNED(letter, char);
ALIGNED(wide, long long);
ALIGNED(extended, long double);
ALIGNED(complex_number, _Complex float);
ALIGNED(pointer, void *);
ALIGNED(shorts, short[5]);
ALIGNED(pairs, const struct pair[2]);
ALIGNED(choice, enum { ONLY });
ALIGNED(either, union { char bytes[8]; int number; });
ALIGNED(bits, struct { char first; int field : 3; });
ALIGNED(packed, struct __attribute__((packed)) { char tag; int number; char rest[3]; });
ALIGNED(stated, struct { _Alignas(64) char line; });
ALIGNED(by_typedef, struct { raised number; });
ALIGNED(lanes, four);
ALIGNED(shared, _Atomic long long);
