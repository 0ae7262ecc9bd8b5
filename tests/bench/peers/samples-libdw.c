/* Unwinds saved samples with libdw. One Dwfl serves them all, and each sample is a thread of it. */
#include "../samples.h"

#include <elfutils/libdwfl.h>

static sample_set set;
static const stack_sample *current;

static pid_t next_thread(Dwfl *dwfl, void *user, void **thread)
{
    (void)dwfl, (void)user, (void)thread;
    current = current ? current + 1 : set.samples;
    return current < set.samples + set.head.sample_count;
}

static bool read_memory(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *user)
{
    (void)dwfl, (void)user;
    return sample_read_word(current, address, word);
}

static bool set_registers(Dwfl_Thread *thread, void *user)
{
    (void)user;
    return dwfl_thread_state_registers(thread, 0, SAMPLE_REGISTERS, current->head.registers);
}

static int count_frame(Dwfl_Frame *frame, void *user)
{
    bench_job *job = user;
    Dwarf_Addr pc;
    bool is_interrupted;
    if (!dwfl_frame_pc(frame, &pc, &is_interrupted))
        return DWARF_CB_ABORT;
    job->count++;
    job->checksum += is_interrupted ? pc : pc - 1;
    return DWARF_CB_OK;
}

static int unwind_thread(Dwfl_Thread *thread, void *job)
{
    dwfl_thread_getframes(thread, count_frame, job);
    return DWARF_CB_OK;
}

/* Debug files are not needed, so no time goes on looking for them. */
static int find_no_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word crc, char **found)
{
    (void)module, (void)user, (void)name, (void)base, (void)file, (void)link, (void)crc,
        (void)found;
    return -1;
}

static void unwind_samples(bench_job *job)
{
    static const Dwfl_Callbacks files = {.find_debuginfo = find_no_debug_file};
    static const Dwfl_Thread_Callbacks threads = {.next_thread = next_thread,
                                                  .memory_read = read_memory,
                                                  .set_initial_registers = set_registers};
    Dwfl *dwfl = dwfl_begin(&files);
    for (size_t i = 0; i < set.head.mapping_count; i++) {
        const sample_mapping *mapping = &set.head.mappings[i];
        if (!dwfl_report_elf(dwfl, mapping->path, mapping->path, -1,
                             mapping->begin - mapping->file_offset, false))
            bench_fail(dwfl_errmsg(-1));
    }
    if (dwfl_report_end(dwfl, NULL, NULL) != 0 ||
        !dwfl_attach_state(dwfl, NULL, 1, &threads, NULL) ||
        dwfl_getthreads(dwfl, unwind_thread, job) != 0)
        bench_fail(dwfl_errmsg(-1));
}

int main(int argc, char **argv)
{
    static const bench_workload workloads[] = {{"samples", unwind_samples}, {NULL, NULL}};
    return samples_main(argc, argv, workloads, &set);
}
