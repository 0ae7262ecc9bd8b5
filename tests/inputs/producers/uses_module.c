#include "point.h"

int main(void)
{
    point corner = {1, 2};
    return corner.x;
}
