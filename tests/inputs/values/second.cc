#include "modules.h"

int interposed = 2, second_only = 20;

void stop_inside(void)
{
    interposed += 2;
    second_only++;
    inside(true);
}
