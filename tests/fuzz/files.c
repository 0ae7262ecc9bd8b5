#include "files.h"

#include <dwarf/lowlevel/reader.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

memory_file memory_file_of(dwk_bytes bytes)
{
    memory_file file = {.descriptor = memfd_create("input", MFD_CLOEXEC)};
    if (file.descriptor < 0 ||
        write(file.descriptor, bytes.data, bytes.size) != (ssize_t)bytes.size)
        abort();
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

file_pair file_pair_of(dwk_bytes input)
{
    dwk_reader r = dwk_reader_begin(input, false);
    uint32_t size = dwk_read_u32(&r);
    file_pair pair = {.choice = dwk_read_u32(&r) & 0xff};
    pair.first = dwk_read_bytes(&r, size);
    pair.second = dwk_reader_rest(&r);
    return pair;
}
