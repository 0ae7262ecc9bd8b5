#include "modules.h"

namespace left
{
int twin = 1;
}
namespace right
{
int twin = 2;
}

int main()
{
    widget gadget;
    copied = 5;
    copied_unused = 6;
    inside(false);
    work();
    stop_inside();
}
