struct pair {
    char first;
    long second;
};

struct pair pair = {1, 2};

int twice(int number)
{
    return 2 * number;
}

int main(void)
{
    return twice(pair.first);
}
