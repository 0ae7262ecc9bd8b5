/* Gives bytes a path, for code that opens its input itself. */
#ifndef FUZZ_FILES_H
#define FUZZ_FILES_H

#include <dwarf/lowlevel/base.h>

typedef struct memory_file {
    int descriptor; /* to be closed */
    char path[32];
} memory_file;

memory_file memory_file_of(dwk_bytes bytes);

/* The input of a target that takes two files: a header, the first file, and the second. The header
 * has 8 bytes, and starts with the first file's size in 4, little-endian, and a byte of `choice`.
 */
typedef struct file_pair {
    dwk_bytes first, second;
    unsigned choice;
} file_pair;

file_pair file_pair_of(dwk_bytes input);

#endif
