int counts[4] = {1};
int total = 2;
long last = 3;

#ifndef DATA_ONLY
extern void use(double, long);

static void scale(int *count, double factor)
{
    use(factor * 2.5, *count);
}

int first(int count, float factor)
{
    int next = count + 1;
    scale(&next, factor);
    for (int i = 0; i < count; i++)
        use(factor + 1.5, i + total);
    return counts[1];
}

long second(void)
{
    return last + first(3, 4);
}
#endif
