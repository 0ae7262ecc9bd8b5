#include <csignal>

extern int copied, copied_unused;
void work(void), stop_inside(void);

/* Only the library that has its virtual table describes it. */
struct widget {
    widget();
    virtual ~widget();
    int size;
};

__attribute__((always_inline)) inline void inside(bool stops)
{
    static int calls = 39;
    calls++;
    if (stops)
        std::raise(SIGABRT);
    __asm__ volatile("" : : "r"(&calls) : "memory");
}
