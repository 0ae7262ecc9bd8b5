int counter = 41;

int bump(void)
{
    return ++counter;
}

int twice(void)
{
    return bump() + bump();
}
