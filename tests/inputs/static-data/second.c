int unused = 20, second_global = 21;
static int twin = 22;

int *second(void)
{
    return ++twin ? &second_global : &twin;
}
