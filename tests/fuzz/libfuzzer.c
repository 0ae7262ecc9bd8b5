/* The libFuzzer program. DWARFKIT_FUZZ_TARGET names the target; tests/fuzz/run sets it. */
#include "exercise.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const fuzz_target *target = fuzz_target_named(getenv("DWARFKIT_FUZZ_TARGET"));
    if (!target) {
        fputs("DWARFKIT_FUZZ_TARGET names no target\n", stderr);
        _Exit(2);
    }
    outcome seen = {0};
    fuzz_target_run(target, (dwk_bytes){data, size}, &seen);
    return 0;
}
