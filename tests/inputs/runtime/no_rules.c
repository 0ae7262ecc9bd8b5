/* Built with no unwind tables, and with frame pointers. */
int *volatile bare_target;

void bare_leaf(void)
{
    *bare_target = 1;
}

/* Its frame holds whatever earlier calls left there. */
void bare_inner(void (*inner)(void))
{
    volatile char unwritten[40];
    if (inner)
        inner();
    else
        *bare_target = 2;
    unwritten[0] = 0;
}

void bare_outer(void (*inner)(void))
{
    bare_inner(inner);
    bare_target = 0;
}
