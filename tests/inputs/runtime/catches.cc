// clang-format off
// Every kind of clause that an exception table holds. It needs no headers, so it cross-compiles.
struct base { virtual ~base(); };
struct derived : base { ~derived() override; };
struct guard { ~guard(); };
namespace { struct hidden { int value; }; }
namespace space { template <class T> struct box { T value; }; }
void work(int);

void cleans_up() { guard outer; work(1); guard inner; work(2); }

int catches()
{
    try { guard local; work(3); }
    catch (const derived &) { return 1; }
    catch (base &) { return 2; }
    catch (int) { return 3; }
    catch (const char *) { return 4; }
    catch (hidden &) { return 5; }
    catch (space::box<long> &) { return 6; }
    catch (...) { return 7; }
    return 0;
}

int nested(int count)
{
    try {
        for (int i = 0; i < count; i++)
            try { work(i); } catch (long) { work(-i); throw; }
    } catch (double) { return 1; }
    return 0;
}

void specified() throw(int, base) { guard local; work(4); }
void sealed() noexcept { work(5); }
inline int grouped() { try { work(6); } catch (char) { return 1; } return 0; }
int (*keep)() = grouped;

#ifdef WHOLE_PROGRAM
base::~base() {}
derived::~derived() {}
guard::~guard() {}
__attribute__((weak)) void work(int number) { if (number > 100) throw number; }
int main() { return catches(); }
#endif
