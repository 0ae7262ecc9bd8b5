/* Runs a fuzz target with no fuzzer: on each file, and on seeded damaged copies of it.
 * usage: fuzz_replay TARGET COPIES FILE... */
#include "exercise.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void run_copy(const fuzz_target *target, dwk_bytes original, uint64_t seed)
{
    static const uint8_t edges[] = {0, 1, 0x7f, 0x80, 0xff};
    size_t size = original.size + seed % 2;
    uint8_t *copy = calloc(size, 1);
    if (!copy)
        abort();
    memcpy(copy, original.data, original.size);
    for (uint64_t left = seed == 0 ? 0 : 1 + seed % 16; left > 0; left--) {
        uint64_t value = next_random(&seed);
        copy[next_random(&seed) % size] =
            value & 256 ? (uint8_t)value : edges[value % COUNT(edges)];
    }
    outcome seen = {0};
    fuzz_target_run(target, (dwk_bytes){copy, size}, &seen);
    free(copy);
}

int main(int argc, char **argv)
{
    const fuzz_target *target = argc > 3 ? fuzz_target_named(argv[1]) : NULL;
    if (!target)
        return 2;
    uint64_t copies = strtoull(argv[2], NULL, 10), runs = 0;
    for (int i = 3; i < argc; i++) {
        static uint8_t data[1 << 22];
        FILE *file = fopen(argv[i], "rb");
        if (!file)
            return 2;
        dwk_bytes bytes = {data, fread(data, 1, sizeof data, file)};
        fclose(file);
        fprintf(stderr, "%s\n", argv[i]);
        for (uint64_t copy = 0; copy <= copies; copy++, runs++)
            run_copy(target, bytes, copy == 0 ? 0 : runs);
    }
    printf("%llu runs\n", (unsigned long long)runs);
    return 0;
}
