/* The libFuzzer program. DWARFKIT_FUZZ_TARGET names the target; tests/fuzz/run sets it. */
#include "exercise.h"
#include "files.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static const fuzz_target *chosen_target(void)
{
    const fuzz_target *target = fuzz_target_named(getenv("DWARFKIT_FUZZ_TARGET"));
    if (!target) {
        fputs("DWARFKIT_FUZZ_TARGET names no target\n", stderr);
        _Exit(2);
    }
    return target;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    outcome seen = {0};
    fuzz_target_run(chosen_target(), (dwk_bytes){data, size}, &seen);
    return 0;
}

/* Where one of a file's sections of DWARF, or else of code, lies in it; or all of the file. */
static dwk_range pick_section(dwk_bytes file, bool of_code, unsigned seed)
{
    dwk_range picked = {0, file.size};
    dwk_object_options options = {sizeof options, .flags = DWK_OBJECT_NO_RELOCATION,
                                  .inflated_limit = 1};
    dwk_object *object;
    if (dwk_object_open_memory(file, "input", &options, &object, NULL) != DWK_OK)
        return picked;
    const dwk_object_section *section;
    unsigned total_weight = 0;
    for (size_t i = 0; (section = dwk_object_section_by_index(object, i)); i++) {
        dwk_section_id id = dwk_section_from_name(section->canonical_name);
        dwk_bytes bytes;
        bool suits = of_code ? section->flags & DWK_OBJECT_SECTION_CODE : id != DWK_SECTION_NONE;
        if (!suits || dwk_object_section_data(object, i, &bytes, NULL) != DWK_OK)
            continue;
        uint64_t offset = (uintptr_t)bytes.data - (uintptr_t)file.data;
        if (bytes.size == 0 || offset >= file.size)
            continue;
        unsigned weight = id == DWK_SECTION_INFO ? 4 : 1;
        total_weight += weight;
        if ((unsigned)rand_r(&seed) % total_weight < weight)
            picked = (dwk_range){offset, offset + bytes.size};
    }
    dwk_object_close(object);
    return picked;
}

/* A mutation that moves bytes spoils every offset after it, and the file no longer opens. So most
 * stay within a short stretch of a file, and that mostly within its DWARF. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    const fuzz_target *target = chosen_target();
    dwk_bytes file = {data, size};
    if (target->shape == INPUT_PAIR) {
        file_pair pair = file_pair_of(file);
        file = rand_r(&seed) % 2 ? pair.first : pair.second;
    }
    if (target->shape == INPUT_BYTES || file.size == 0 || rand_r(&seed) % 16 == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    dwk_range area = {0, file.size};
    bool of_code = target->on_file == exercise_code && rand_r(&seed) % 2;
    if (target->shape != INPUT_CONTAINER && rand_r(&seed) % 8 != 0)
        area = pick_section(file, of_code, seed);
    area.begin += (size_t)(file.data - data);
    area.end += (size_t)(file.data - data);
    size_t start = (size_t)(area.begin + (unsigned)rand_r(&seed) % (area.end - area.begin));
    size_t stretch = (size_t)1 << rand_r(&seed) % 6;
    stretch = stretch < size - start ? stretch : size - start;
    LLVMFuzzerMutate(data + start, stretch, stretch);
    return size;
}
