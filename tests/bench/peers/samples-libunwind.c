/* Unwinds saved samples with libunwind's remote API. One address space serves them all, with its
 * largest cache, and each file is mapped once. */
#include "../samples.h"

#include <elf.h>
#include <fcntl.h>
#include <libunwind-x86_64.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CACHED_ROWS = 1 << 15,
    EH_FRAME_HDR_SIZE = 12, /* before its table, in the encodings that linkers use */
};

/* No header declares it, but it is how perf and libunwind's own ptrace library find an FDE. */
int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t space, unw_word_t pc, unw_dyn_info_t *table,
                                       unw_proc_info_t *info, int need_unwind_info, void *user);

typedef struct unwind_module {
    unw_dyn_info_t table;
    /* The segment that holds the unwind tables. */
    uint64_t address;
    uint64_t size;
    const uint8_t *bytes;
} unwind_module;

static sample_set recorded;
static unwind_module modules[SAMPLE_MAX_MAPPINGS];

/* Debian's libunwind blocks signals around each use of its cache, at two system calls a frame. This
 * takes the C library's place, so that it runs as if built with --disable-block-signals. */
__attribute__((visibility("default"))) int sigprocmask(int how, const sigset_t *set, sigset_t *oset)
{
    (void)how, (void)set, (void)oset;
    return 0;
}

static void open_module(const sample_mapping *mapping, unwind_module *module)
{
    struct stat status;
    int descriptor = open(mapping->path, O_RDONLY);
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        bench_fail("cannot open a module");
    const uint8_t *file = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (file == MAP_FAILED)
        bench_fail("cannot map a module");
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    const Elf64_Phdr *first = (const Elf64_Phdr *)(file + header->e_phoff), *index = NULL;
    uint64_t bias = 0;
    for (const Elf64_Phdr *each = first; each < first + header->e_phnum; each++) {
        if (each->p_type == PT_LOAD && each->p_flags & PF_X)
            bias = mapping->begin - mapping->file_offset + each->p_offset - each->p_vaddr;
        if (each->p_type == PT_GNU_EH_FRAME)
            index = each;
    }
    for (const Elf64_Phdr *each = first; index && each < first + header->e_phnum; each++)
        if (each->p_type == PT_LOAD && index->p_vaddr - each->p_vaddr < each->p_filesz)
            *module = (unwind_module){
                .table = {.start_ip = mapping->begin,
                          .end_ip = mapping->end,
                          .format = UNW_INFO_FORMAT_REMOTE_TABLE,
                          .u.rti = {.segbase = bias + index->p_vaddr,
                                    .table_data = bias + index->p_vaddr + EH_FRAME_HDR_SIZE,
                                    .table_len = (index->p_filesz - EH_FRAME_HDR_SIZE) / 8}},
                .address = bias + each->p_vaddr,
                .size = each->p_filesz,
                .bytes = file + each->p_offset};
}

static int find_proc_info(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *info,
                          int need_unwind_info, void *sample)
{
    for (unwind_module *module = modules; module < modules + recorded.head.mapping_count; module++)
        if (pc >= module->table.start_ip && pc < module->table.end_ip)
            return UNW_OBJ(dwarf_search_unwind_table)(space, pc, &module->table, info,
                                                      need_unwind_info, sample);
    return -UNW_ENOINFO;
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *sample)
{
    (void)space, (void)info, (void)sample;
}

static int find_no_dynamic_info(unw_addr_space_t space, unw_word_t *list, void *sample)
{
    (void)space, (void)list, (void)sample;
    return -UNW_ENOINFO;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *word, int write,
                         void *sample)
{
    (void)space, (void)write;
    if (sample_read_word(sample, address, word))
        return 0;
    for (const unwind_module *module = modules; module < modules + recorded.head.mapping_count;
         module++)
        if (address - module->address < module->size) {
            memcpy(word, module->bytes + (address - module->address), sizeof *word);
            return 0;
        }
    /* It also reads pointers to personality routines, from data that no sample holds. As in perf,
     * those are 0, and so is a return address past the copy, which ends the walk. */
    *word = 0;
    return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *sample)
{
    (void)space;
    if (write || number < 0 || number >= SAMPLE_REGISTERS)
        return -UNW_EBADREG;
    *value = ((const stack_sample *)sample)->head.registers[number];
    return 0;
}

static void unwind_samples(bench_job *job)
{
    for (size_t i = 0; i < recorded.head.mapping_count; i++)
        open_module(&recorded.head.mappings[i], &modules[i]);
    unw_accessors_t accessors = {.find_proc_info = find_proc_info,
                                 .put_unwind_info = put_unwind_info,
                                 .get_dyn_info_list_addr = find_no_dynamic_info,
                                 .access_mem = access_memory,
                                 .access_reg = access_register};
    unw_addr_space_t space = unw_create_addr_space(&accessors, 0);
    /* libunwind 1.6 ignores the first size that it is given, so it is told twice. */
    if (!space || unw_set_caching_policy(space, UNW_CACHE_GLOBAL) != 0 ||
        unw_set_cache_size(space, CACHED_ROWS, 0) != 0 ||
        unw_set_cache_size(space, CACHED_ROWS, 0) != 0)
        bench_fail("cannot make an address space");
    for (size_t i = 0; i < recorded.head.sample_count; i++) {
        unw_cursor_t cursor;
        if (unw_init_remote(&cursor, space, &recorded.samples[i]) != 0)
            bench_fail("cannot start on a sample");
        /* No sample is in a signal handler, so each caller's is a return address. */
        size_t depth = 0;
        do {
            unw_word_t pc;
            unw_get_reg(&cursor, UNW_REG_IP, &pc);
            job->count++;
            job->checksum += depth == 0 ? pc : pc - 1;
        } while (++depth < SAMPLE_MAX_FRAMES && unw_step(&cursor) > 0);
    }
}

int main(int argc, char **argv)
{
    static const bench_workload workloads[] = {{"samples", unwind_samples}, {NULL, NULL}};
    return samples_main(argc, argv, workloads, &recorded);
}
