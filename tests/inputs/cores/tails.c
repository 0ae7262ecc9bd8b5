// clang-format off
/* Dies under chains of tail calls: one that is unique, one that forks, one that may loop, and one
 * through a pointer. Each function has lost its argument by then. */
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
#define USE(value) (sink = (value))

volatile int sink, choice = 1;
int *volatile nowhere;

APART int die(void) { return *nowhere; }

APART int unique_end(int last) { USE(last); return die() + sink; }
APART int unique_second(int second) { return unique_end(second + 1); }
APART int unique_first(int first) { return unique_second(first * 2); }

APART int fork_end(int joined) { USE(joined); return unique_first(10) + sink; }
APART int fork_join(int value) { USE(1); return fork_end(value + 5); }
APART int fork_left(int value) { USE(2); return fork_join(value + 100); }
APART int fork_right(int value) { USE(3); return fork_join(value + 200); }
APART int fork_start(int value) { if (choice) return fork_left(value); return fork_right(value); }

APART int ping(int rounds);
APART int pong(int rounds) { USE(4); return ping(rounds - 1); }
APART int ping(int rounds) { if (rounds > 0) return pong(rounds); return fork_start(1) + sink; }

APART int pointed_to(int passed) { USE(passed); return ping(3) + sink; }
int (*volatile pointer)(int) = pointed_to;
APART int through_pointer(int value) { return pointer(value + 1); }

int main(void) { return through_pointer(500) + sink; }
