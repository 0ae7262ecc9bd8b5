int NAME(int value)
{
    return value * FACTOR;
}
