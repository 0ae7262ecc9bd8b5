/* Runs a shell command if it is given one, maps each further file to read it, and calls `enter`. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int enter(int value);

int main(int argc, char **argv)
{
    if (argc > 1 && system(argv[1]) != 0)
        return 2;
    for (int i = 2; i < argc; i++) {
        int descriptor = open(argv[i], O_RDONLY);
        mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, descriptor, 0);
        mmap(NULL, (size_t)lseek(descriptor, 0, SEEK_END), PROT_READ, MAP_PRIVATE, descriptor, 0);
    }
    return enter(21) + 1;
}
