/* What the Fortran and Ada programs call, where their compilers cannot see it. */
#include <signal.h>

void stop_here_(void)
{
    raise(SIGABRT);
}

void keep(void *place)
{
    (void)place;
}
