#include "modules.h"

int copied = 1, copied_unused = 2, private_count = 111, interposed = 1;
thread_local int thread_count = 7;

widget::widget() : size(4) {}
widget::~widget() {}

void work(void)
{
    private_count += copied / 5;
    thread_count++;
}
