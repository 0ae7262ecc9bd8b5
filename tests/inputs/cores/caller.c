int run_chains(void);

int main(void)
{
    return run_chains() + 1;
}
