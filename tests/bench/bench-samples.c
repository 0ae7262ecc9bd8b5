/* Unwinds saved samples: `samples` as a profiler should, and `steps` with every register. */
#include "sample_module.h"

static sample_set set;

static bool read_nothing(void *user, uint64_t address, void *buffer, size_t size)
{
    (void)user, (void)address, (void)buffer, (void)size;
    return false;
}

static bool read_stack(void *current, uint64_t address, void *buffer, size_t size)
{
    const stack_sample *sample = *(const stack_sample **)current;
    uint64_t offset = address - sample->head.registers[SAMPLE_SP];
    if (offset >= sample->head.stack_size || size > sample->head.stack_size - offset)
        return false;
    memcpy(buffer, sample->stack + offset, size);
    return true;
}

static dwk_unwinder *open_unwinder(dwk_memory memory)
{
    dwk_module modules[SAMPLE_MAX_MAPPINGS];
    size_t count = (size_t)set.head.mapping_count;
    for (size_t i = 0; i < count; i++)
        modules[i] = sample_module_open(&set.head.mappings[i]);
    dwk_target target = {.arch = DWK_ARCH_X86_64};
    dwk_unwinder *unwinder;
    dwk_error error;
    if (dwk_unwinder_open(&target, modules, count, memory, NULL, &unwinder, &error) != DWK_OK)
        bench_fail(error.what);
    return unwinder;
}

static void close_unwinder(dwk_unwinder *unwinder)
{
    size_t count;
    const dwk_module *modules = dwk_unwinder_modules(unwinder, &count);
    for (size_t i = 0; i < count; i++)
        dwk_context_close((dwk_context *)modules[i].context);
    dwk_unwinder_close(unwinder);
}

static void set_registers(dwk_unwind_frame *frame, const stack_sample *sample)
{
    frame->pc = sample->head.registers[SAMPLE_PC];
    for (uint32_t i = 0; i < SAMPLE_PC; i++)
        dwk_registers_set(&frame->registers, i, sample->head.registers[i]);
}

static void unwind_samples(bench_job *job)
{
    static uint64_t addresses[SAMPLE_MAX_FRAMES];
    dwk_unwinder *unwinder = open_unwinder((dwk_memory){read_nothing, NULL});
    dwk_unwind_frame frame = {0};
    for (size_t i = 0; i < set.head.sample_count; i++) {
        const stack_sample *sample = &set.samples[i];
        size_t count;
        set_registers(&frame, sample);
        dwk_unwind_sample(unwinder, &frame, sample->head.registers[SAMPLE_SP],
                          (dwk_bytes){sample->stack, sample->head.stack_size}, addresses,
                          SAMPLE_MAX_FRAMES, &count, NULL);
        job->count += count;
        for (size_t j = 0; j < count && j < SAMPLE_MAX_FRAMES; j++)
            job->checksum += addresses[j];
    }
    close_unwinder(unwinder);
}

static void step_samples(bench_job *job)
{
    const stack_sample *sample = NULL;
    dwk_unwinder *unwinder = open_unwinder((dwk_memory){read_stack, (void *)&sample});
    for (size_t i = 0; i < set.head.sample_count; i++) {
        sample = &set.samples[i];
        dwk_unwind_frame frame = {0};
        set_registers(&frame, sample);
        do {
            job->count++;
            job->checksum += dwk_unwind_frame_address(&frame);
        } while (dwk_unwind_step(unwinder, &frame, &frame, NULL) == DWK_OK);
    }
    close_unwinder(unwinder);
}

int main(int argc, char **argv)
{
    static const bench_workload workloads[] = {
        {"samples", unwind_samples}, {"steps", step_samples}, {NULL, NULL}};
    return samples_main(argc, argv, workloads, &set);
}
