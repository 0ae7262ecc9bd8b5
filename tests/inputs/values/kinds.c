#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <uchar.h>

/* Makes an optimised build keep each value somewhere, without forcing it into memory. */
#define KEEP(value) __asm__ volatile("" : : "g"(value))
#define KEEP_IN_MEMORY(value) __asm__ volatile("" : : "r"(&(value)) : "memory")

enum colour { RED, GREEN = 5, BLUE = -1 };
enum access { READ = 1, WRITE = 2, RUN = 4 };
struct point { int x, y; };
struct fields { int low : 3; unsigned high : 9; bool set : 1; enum colour hue : 4; };
struct __attribute__((packed)) tight { char tag; long wide : 40; short last; };
struct node { struct node *next; union { short half; unsigned char bytes[2]; }; };
struct message { int size; char body[]; };
typedef int four __attribute__((vector_size(16)));

int counter = 77;
static const struct point origin = {-1, 1};
_Thread_local int per_thread = 3;

static int twice(int number) { return 2 * number; }

__attribute__((noinline)) void show(int count, struct point given)
{
    int whole = -42;
    unsigned long long wide = ~0ULL;
    __int128 huge = -((__int128)1 << 100);
    signed char letter = 'x';
    bool yes = true;
    float single = 1.5f;
    double real = -0.25;
    long double extended = 2.5L;
    _Complex double pair = __builtin_complex(1.0, -2.0);
    enum colour hue = BLUE, odd_hue = 3;
    enum access rights = READ | RUN;
    struct point place = {count, -2};
    struct fields bits = {-3, 300, true, GREEN};
    struct tight packed = {'t', -5000000000, 7};
    struct node cycle = {&cycle, {.half = 0x4142}};
    struct message header = {0};
    const char *text = "caf\303\251\n", *null = NULL, *wild = (const char *)8;
    char buffer[4096] = "hi", padded[50] = "a                                        b";
    char names[2][4] = {"ab", "cde"};
    const wchar_t *broad = L"wïde";
    char16_t utf16[] = u"a😀";
    char32_t utf32[] = U"😀";
    wchar_t broad_letter = L'é';
    int grid[2][3] = {{1, 2, 3}, {4, 5, 6}}, zeros[1000] = {[999] = 1}, rows[20][2] = {{1}};
    struct point places[12] = {{0}};
    four lanes = {1, 2, 3, 4};
    _Atomic int shared = 6;
    int (*function)(int) = twice;
    static short kept = 9;
    int sized[count];
    for (int i = 0; i < count; i++)
        sized[i] = i * i;
    per_thread += count;
#define ALL                                                                                        \
    KEEP(whole); KEEP(wide); KEEP_IN_MEMORY(huge); KEEP(letter); KEEP(yes); KEEP(single); KEEP(real); \
    KEEP_IN_MEMORY(extended); KEEP_IN_MEMORY(pair); KEEP(hue); KEEP(odd_hue); KEEP(rights);        \
    KEEP(place.x); KEEP(given.x); KEEP(given.y); KEEP_IN_MEMORY(bits); KEEP_IN_MEMORY(packed);     \
    KEEP_IN_MEMORY(cycle); KEEP_IN_MEMORY(header); KEEP(text); KEEP(null); KEEP(wild);             \
    KEEP_IN_MEMORY(buffer); KEEP_IN_MEMORY(padded); KEEP_IN_MEMORY(names); KEEP(broad);            \
    KEEP_IN_MEMORY(utf16); KEEP_IN_MEMORY(utf32); KEEP(broad_letter); KEEP_IN_MEMORY(grid);        \
    KEEP_IN_MEMORY(zeros); KEEP_IN_MEMORY(rows); KEEP_IN_MEMORY(places); KEEP_IN_MEMORY(lanes);    \
    KEEP_IN_MEMORY(shared); KEEP(function); KEEP_IN_MEMORY(kept); KEEP_IN_MEMORY(sized[0]);        \
    KEEP(count); KEEP_IN_MEMORY(origin)
    ALL;
    raise(SIGABRT);
    ALL;
}

int main(int argc, char **argv)
{
    (void)argv;
    show(argc + 2, (struct point){argc, argc + 1});
    return 0;
}
