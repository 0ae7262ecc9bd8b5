/* Runs an x86-64 program and saves samples of its first thread, with what `perf record
 * --call-graph dwarf` takes: the registers, and the stack from the stack pointer up. It uses
 * ptrace, which is allowed in more places than perf's events are.
 *
 * Where no file has rules for the interrupted code, as in the vDSO, each unwinder guesses in its
 * own way. Such samples are counted on standard output, and not saved.
 *
 *     bench-record FILE COUNT STACK_BYTES PROGRAM [ARGUMENT...]
 */
#include "sample_module.h"

#include <dwarf/highlevel/unwind_table.h>

#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    START_UP_NANOSECONDS = 50000000, /* of the program's own time, in which none is taken */
    PAUSE_NANOSECONDS = 20000,
};

static pid_t child;
static sample_file_head totals;
static dwk_module modules[SAMPLE_MAX_MAPPINGS]; /* one for each mapping */

static void require(bool condition, const char *complaint)
{
    if (!condition)
        bench_fail(complaint);
}

/* Signals other than `wanted` are passed on. */
static void wait_for(int wanted)
{
    for (int status;; ptrace(PTRACE_CONT, child, NULL, (long)WSTOPSIG(status))) {
        require(waitpid(child, &status, 0) == child && WIFSTOPPED(status),
                "the program did not start, or ended before there were enough samples");
        if (WSTOPSIG(status) == wanted)
            return;
    }
}

static void run_briefly(void)
{
    ptrace(PTRACE_CONT, child, NULL, NULL);
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
    kill(child, SIGPROF);
    wait_for(SIGPROF);
}

static bool has_started_up(void)
{
    clockid_t clock;
    struct timespec used;
    require(clock_getcpuclockid(child, &clock) == 0 && clock_gettime(clock, &used) == 0,
            "cannot read the program's clock");
    return used.tv_sec > 0 || used.tv_nsec > START_UP_NANOSECONDS;
}

static sample_head read_registers(void)
{
    struct user_regs_struct r;
    require(ptrace(PTRACE_GETREGS, child, NULL, &r) == 0, "cannot read the registers");
    return (sample_head){.registers = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                                       r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip}};
}

static int open_of_child(const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", child, name);
    int descriptor = open(path, O_RDONLY);
    require(descriptor >= 0, "cannot look into the program");
    return descriptor;
}

static const dwk_module *module_at(uint64_t address)
{
    for (size_t i = 0; i < totals.mapping_count; i++)
        if (address >= totals.mappings[i].begin && address < totals.mappings[i].end)
            return &modules[i];
    return NULL;
}

static void add_new_mappings(void)
{
    FILE *maps = fdopen(open_of_child("maps"), "r");
    require(maps != NULL, "cannot list the mappings");
    for (char line[sizeof totals.mappings[0].path]; fgets(line, sizeof line, maps);) {
        line[strcspn(line, "\n")] = '\0';
        char *dash;
        uint64_t begin = strtoull(line, &dash, 16);
        const char *path = strchr(line, '/'), *flags = strstr(line, " r-xp ");
        if (!path || !flags || module_at(begin))
            continue;
        require(totals.mapping_count < SAMPLE_MAX_MAPPINGS, "the program has too many libraries");
        sample_mapping *mapping = &totals.mappings[totals.mapping_count];
        mapping->begin = begin;
        mapping->end = strtoull(dash + 1, NULL, 16);
        mapping->file_offset = strtoull(flags + strlen(" r-xp "), NULL, 16);
        snprintf(mapping->path, sizeof mapping->path, "%s", path);
        modules[totals.mapping_count++] = sample_module_open(mapping);
    }
    fclose(maps);
}

static bool has_rules(uint64_t pc)
{
    if (!module_at(pc))
        add_new_mappings();
    const dwk_module *module = module_at(pc);
    dwk_unwind_entry entry;
    return module &&
           dwk_unwind_entry_at(module->context, pc - module->bias, &entry, NULL) == DWK_OK;
}

/* The stack's copy ends at `stack_end`, or after `limit` bytes. */
static void record(FILE *file, uint64_t count, uint64_t limit, uint64_t stack_end)
{
    static uint8_t stacks[2][SAMPLE_MAX_STACK];
    int memory = open_of_child("mem");
    sample_head before = {0};
    uint64_t without_rules = 0;
    while (totals.sample_count < count) {
        run_briefly();
        sample_head head = read_registers();
        /* On a busy machine, the program may not have run at all. */
        if (memcmp(head.registers, before.registers, sizeof head.registers) == 0)
            continue;
        if (!has_rules(head.registers[SAMPLE_PC])) {
            require(++without_rules <= count, "most of the program has no unwind rules");
            continue;
        }
        uint8_t *stack = stacks[totals.sample_count % 2];
        const uint8_t *stack_before = stacks[(totals.sample_count + 1) % 2];
        uint64_t depth = stack_end - head.registers[SAMPLE_SP];
        ssize_t size =
            pread(memory, stack, depth < limit ? depth : limit, (off_t)head.registers[SAMPLE_SP]);
        require(size > 0, "cannot read the stack");
        head.stack_size = (uint32_t)size;
        while (head.left_out < head.stack_size && head.left_out < before.stack_size &&
               stack[head.stack_size - 1 - head.left_out] ==
                   stack_before[before.stack_size - 1 - head.left_out])
            head.left_out++;
        fwrite(&head, sizeof head, 1, file);
        fwrite(stack, 1, head.stack_size - head.left_out, file);
        totals.sample_count++;
        totals.stack_bytes += head.stack_size;
        before = head;
    }
    close(memory);
    printf("%" PRIu64 " samples had no rules\n", without_rules);
}

int main(int argc, char **argv)
{
    require(argc >= 5, "usage: bench-record FILE COUNT STACK_BYTES PROGRAM [ARGUMENT...]");
    uint64_t count = strtoull(argv[2], NULL, 10), limit = strtoull(argv[3], NULL, 10);
    require(count > 0 && limit > 0 && limit <= SAMPLE_MAX_STACK,
            "COUNT must be positive, and STACK_BYTES from 1 to 65528");
    child = fork();
    require(child >= 0, "cannot start the program");
    if (child == 0) {
        /* The loader's lazy binding has a CFA in rbx, which libdw 0.188 does not keep. */
        setenv("LD_BIND_NOW", "1", 1);
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execvp(argv[4], argv + 4);
        _exit(127);
    }
    wait_for(SIGTRAP);
    ptrace(PTRACE_SETOPTIONS, child, NULL, (long)PTRACE_O_EXITKILL);
    uint64_t stack_end = read_registers().registers[SAMPLE_SP] + 8;
    while (!has_started_up())
        run_briefly();

    FILE *file = fopen(argv[1], "wb");
    require(file && fseek(file, sizeof totals, SEEK_SET) == 0, "cannot create the file");
    record(file, count, limit, stack_end);
    add_new_mappings();
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    require(fseek(file, 0, SEEK_SET) == 0 && fwrite(&totals, sizeof totals, 1, file) == 1 &&
                !ferror(file) && fclose(file) == 0,
            "cannot write the file");
    for (size_t i = 0; i < totals.mapping_count; i++)
        dwk_context_close((dwk_context *)modules[i].context);
    return 0;
}
