int first_global = 11;
static int twin = 12;
int common_count;
int *second(void);

int main(void)
{
    static int calls = 13;
    return ++calls + ++twin + first_global + common_count + *second();
}
