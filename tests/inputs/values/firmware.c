struct in { int mode : 3; unsigned level : 4; };
struct config { unsigned short version; struct in in; char name[6]; double gain; short steps[2]; };
enum state { IDLE };

struct config config = {258, {-2, 9}, "pump", -1.5, {1, -1}};
long long cleared[12];
struct { struct in *first; void (*on_tick)(void); enum state (*old_style)(); } hooks;
int dropped = 3;
const int boot_count = 7;
extern int declared;

void start(void)
{
    __asm__ volatile("" : : "r"(&config), "r"(cleared), "r"(&hooks), "r"(&boot_count) : "memory");
}
