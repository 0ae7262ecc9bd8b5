// clang-format off
/* Dies with variables of every kind live in its frames. */
#include <stdbool.h>
#include <stdlib.h>

#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

enum colour { RED = -1, GREEN, BLUE = 200 };
enum access { READ = 1, WRITE = 2, RUN = 4 };
struct pair { long first, second; };
struct record {
    char name[8];
    int level : 5;
    unsigned wide : 20;
    enum colour colour;
    union { int whole; unsigned char bytes[4]; };
    float grid[2][2];
    struct pair *link;
};

int *volatile nowhere;
volatile int seed = 7;

static inline int store(int amount, const int *through)
{
    int doubled = amount * 2;
    *nowhere = doubled + *through;
    return doubled;
}

APART int innermost(int count, double ratio, float small)
{
    int hidden = count + 1;
    int result = store(count, &hidden);
    return result + (int)(ratio * small);
}

APART int forgets(int given, long other)
{
    KEEP(given);
    KEEP(other);
    int result = innermost(seed, 0.1, 2.5F);
    return result + seed;
}

APART long in_pieces(long start)
{
    struct pair split = {start, start * 3};
    struct pair half = {start + 1, seed};
    const int constant = -42;
    int result = forgets(1234, start);
    return split.first * result + split.second + half.first * constant;
}

APART int with_array(int length)
{
    int squares[length];
    for (int i = 0; i < length; i++)
        squares[i] = i * i;
    KEEP(&squares[0]);
    int result = 1;
    {
        int result = length * 100;
        KEEP(&result);
        result += (int)in_pieces(seed + 4);
        KEEP(result);
    }
    KEEP(&squares[0]);
    return result + length;
}

int main(void)
{
    static int calls = 3;
    static __thread short per_thread = -9;
    struct pair pair = {-1, 1L << 40};
    struct record record = {"a\"b\n", -3, 70000, RED, {0x01020304}, {{1, 2}, {3, 4.5F}}, &pair};
    enum access access = READ | RUN;
    enum colour unnamed = 5;
    bool flag = true;
    char letter = '\'';
    const char *text = "caf\xc3\xa9\033[0m";
    long double extended = 1.0L / 3;
    __int128 huge = -((__int128)1 << 100);
    _Complex double complex = 1.5 + 2.0 * __extension__ 1.0i;
    int (*callback)(int) = with_array;
    KEEP(&calls); KEEP(&per_thread); KEEP(&record); KEEP(&access); KEEP(&unnamed); KEEP(&flag);
    KEEP(&letter); KEEP(&text); KEEP(&extended); KEEP(&huge); KEEP(&complex); KEEP(&callback);
    int result = callback(seed - 3);
    KEEP(&record);
    return result;
}
