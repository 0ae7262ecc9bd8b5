int first_import(int);
int second_import(int);

int calls(int value)
{
    return first_import(value) + second_import(value);
}

#ifdef VERSIONS
__attribute__((symver("work@V1"))) int old_work(void) { return 1; }
__attribute__((symver("work@@V2"))) int new_work(void) { return 2; }
#endif
