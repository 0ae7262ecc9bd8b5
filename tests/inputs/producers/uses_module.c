#include "line.h"

int main(void)
{
    struct line edge = {{1, 2}, {3, 4}};
    return edge.to.x;
}
